// Brings each device the parts of one dimension that it needs from others.
//
// That takes a few rounds, each one collective-permute. Their number depends on
// how the pieces overlap, and not on how many there are.

#ifndef HLOPIPE_PASSES_SPMD_PARTITION_HALO_H_
#define HLOPIPE_PASSES_SPMD_PARTITION_HALO_H_

#include <cstdint>

#include "absl/types/span.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/shape.h"
#include "passes/spmd/partition/piece.h"
#include "passes/spmd/partition/step.h"

namespace hlopipe::spmd::partition {

// One dimension of an array, which the devices of a line need parts of.
struct Strip {
  static Strip Of(const Piece& piece, int64_t dim, Line line) {
    return {piece.local, dim, piece.whole.dim(dim), std::move(line),
            piece.IsCut(dim)};
  }

  Instruction* local;
  int64_t dim;
  int64_t size;  // What lies beyond is padding.
  Line line;
  bool is_cut;               // Along `line`. Otherwise each device has it all.
  bool is_mirrored = false;  // The last device has the first piece.
};

// The device at `coordinate` wants `length` elements of the strip, beginning
// with element `from`, to lie at `to` in its result.
struct Run {
  int64_t coordinate;
  int64_t from;
  int64_t to;
  int64_t length;
};

// More rounds than this give way to an all-gather.
inline constexpr int64_t kMaxHaloRounds = 6;

// An array that has `length` elements along the strip. Where no run goes it has
// those of `base`, or anything if that is null.
Instruction* Assemble(Step& step, const Strip& strip,
                      absl::Span<const Run> runs, int64_t length,
                      Instruction* base = nullptr);

// Each device gets `length` elements, from its entry in `starts` on. For those
// outside the strip it gets the scalar `fill`, or anything if that is null.
Instruction* Fetch(Step& step, const Strip& strip, Dims starts, int64_t length,
                   Instruction* fill);

// A range of a strip that has `dilation` - 1 holes between its elements.
struct Stretch {
  int64_t first;  // On the first device.
  int64_t step;   // From one device to the next.
  int64_t length;
  int64_t dilation = 1;
};

// The same for a stretch, whose holes are `fill` too. If `rest` is not null,
// the caller can apply some padding itself, and gets that there.
Instruction* FetchStretch(Step& step, const Strip& strip, Stretch stretch,
                          Instruction* fill, PaddingDim* rest = nullptr);

}  // namespace hlopipe::spmd::partition

#endif  // HLOPIPE_PASSES_SPMD_PARTITION_HALO_H_
