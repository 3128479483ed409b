// For each of some numbered things, a list of numbers, in two flat arrays.

#ifndef HLOPIPE_PASSES_SPMD_PROPAGATION_ADJACENCY_H_
#define HLOPIPE_PASSES_SPMD_PROPAGATION_ADJACENCY_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"

namespace hlopipe::spmd {

class Adjacency {
 public:
  // `for_each(add)` calls `add(key, item)` for each entry. It is run twice.
  template <typename ForEach>
  Adjacency(size_t keys, ForEach for_each) : starts_(keys + 2) {
    for_each([&](uint32_t key, uint32_t) { ++starts_[key + 2]; });
    for (size_t i = 2; i < starts_.size(); ++i) starts_[i] += starts_[i - 1];
    items_.resize(starts_.back());
    for_each([&](uint32_t key, uint32_t item) {
      items_[starts_[key + 1]++] = item;
    });
  }

  absl::Span<const uint32_t> operator[](uint32_t key) const {
    return {items_.data() + starts_[key], starts_[key + 1] - starts_[key]};
  }

 private:
  std::vector<uint32_t> starts_;
  std::vector<uint32_t> items_;
};

}  // namespace hlopipe::spmd

#endif  // HLOPIPE_PASSES_SPMD_PROPAGATION_ADJACENCY_H_
