// Reads an index such as `[i, 1:n, ..., None]` from the masks and the strides
// of StridedSlice and the ops like it.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_SLICE_INDEX_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_SLICE_INDEX_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"

namespace hlopipe::kernels {

struct IndexEntry {
  enum Kind : uint8_t { kWhole, kNewAxis, kElement, kRange };

  Kind kind = kWhole;
  // Of an element or a range: its place in the inputs `begin` and `end`.
  int position = 0;
  int64_t step = 1;
  bool is_open_at_begin = false;
  bool is_open_at_end = false;
};

// An entry for each dimension of an array of that rank, and for each new axis.
// Without a rank, there are none of the kind kWhole.
absl::StatusOr<std::vector<IndexEntry>> ReadSliceIndex(
    const KernelContext& ctx, std::optional<int64_t> rank);

}  // namespace hlopipe::kernels

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_SLICE_INDEX_H_
