// Sets of the numbers from 0 on, which can only be joined.

#ifndef HLOPIPE_PASSES_ALIAS_DISJOINT_SETS_H_
#define HLOPIPE_PASSES_ALIAS_DISJOINT_SETS_H_

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

namespace hlopipe {

class DisjointSets {
 public:
  int32_t size() const { return static_cast<int32_t>(parents_.size()); }

  // Adds sets of one number each, and returns the first.
  int32_t Add(int64_t count) {
    const int32_t first = size();
    parents_.resize(first + count);
    std::iota(parents_.begin() + first, parents_.end(), first);
    return first;
  }

  // The smallest member of its set, which names that.
  int32_t Find(int32_t member) {
    while (parents_[member] != member) {
      parents_[member] = parents_[parents_[member]];
      member = parents_[member];
    }
    return member;
  }

  void Join(int32_t a, int32_t b) {
    a = Find(a);
    b = Find(b);
    parents_[std::max(a, b)] = std::min(a, b);
  }

 private:
  std::vector<int32_t> parents_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_ALIAS_DISJOINT_SETS_H_
