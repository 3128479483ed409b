// How the whole arguments and results of a partitioned module relate to the
// pieces that its devices hold.
//
//     HLOPIPE_ASSIGN_OR_RETURN(ProgramShape whole, WholeSignatureOf(module));
//     HLOPIPE_ASSIGN_OR_RETURN(
//         std::vector<Literal> pieces,
//         SplitIntoPieces(argument, parameter->sharding(), partitions));
//
// The entry's parameters and root have the shapes of one device, and keep the
// shardings of the whole values. An uneven split pads the pieces to
// ceil(size / n), which loses the whole size. Then, and only then, the module
// has a frontend attribute that gives it:
//
//     hlopipe_whole_signature="(f32[13,4], s32[])->(f32[13], f32[])"
//
//     sharding        the pieces are
//     none, unknown   as if replicated
//     replicated      copies; the first device's is the result
//     maximal         copies; the owner's is the result
//     tiled, named    tiles; no result may depend on their padding
//     unreduced       terms; the first device gets the argument, and the
//                     others what changes nothing
//     manual          of the whole shape, and unrelated: each device gets the
//                     argument, and results that differ cannot be joined

#ifndef HLOPIPE_HLO_EVAL_PIECES_H_
#define HLOPIPE_HLO_EVAL_PIECES_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "hlo/ir/module_config.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"
#include "hlo/ops/device_groups.h"

namespace hlopipe {

// For a partitioner, once the entry of `module` has the shapes of one device
// and its shardings. Sets the attribute, or removes it if `whole` follows from
// those.
void RecordWholeSignature(const ProgramShape& whole, Module& module);

// Without layouts. Fails if the attribute is malformed, or if its shapes do not
// split into those of the entry.
absl::StatusOr<ProgramShape> WholeSignatureOf(const Module& module);

// One piece for each partition, by its id. `whole` may be a tuple. Fails if
// `sharding` does not suit it, or names a partition that there is not.
absl::StatusOr<std::vector<Literal>> SplitIntoPieces(const Literal& whole,
                                                     Sharding sharding,
                                                     int64_t num_partitions,
                                                     double padding = 0);

// The same for all arguments of a module, which are checked: a list for each
// device. All replicas get the same.
absl::StatusOr<std::vector<std::vector<Literal>>> SplitArguments(
    const Module& module, absl::Span<const Literal> whole, DeviceGrid grid,
    double padding = 0);

// The inverse of SplitIntoPieces. Of the partitions that have one tile, counted
// from 0 and round again, it takes that of number `copy`.
absl::StatusOr<Literal> JoinPieces(absl::Span<const Literal> pieces,
                                   Sharding sharding, Shape whole,
                                   int64_t copy = 0);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_EVAL_PIECES_H_
