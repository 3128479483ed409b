// Between Shardy's shardings and XLA's classic ones, which instructions have.
//
// A classic sharding knows no axes, open dimensions or priorities. So it keeps
// the one that it was made of as a *note* in its metadata, which XLA carries
// along and ignores:
//
//     {devices=[2]<=[2] metadata={op_type="sdy<[\"x\"=2]>, [{\"x\", ?}p1]"}}
//
// That is the mesh and the rest, as in `#sdy.sharding<mesh<...>, ...>`. In a
// manual region a second entry has the manual axes. Notes are part of the
// sharding, so a pass that keeps the one cannot lose the other.

#ifndef HLOPIPE_HLO_SHARDY_CLASSIC_H_
#define HLOPIPE_HLO_SHARDY_CLASSIC_H_

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "hlo/ir/context.h"
#include "hlo/ir/sharding.h"
#include "hlo/shardy/axis_sharding.h"

namespace hlopipe::shardy {

// What a classic sharding makes of unreduced axes, along which each device has
// a part of a sum.
enum class Unreduced : uint8_t {
  // Each has all of it. XLA's classic partitioner would never add the parts up.
  kReplicated,
  // For the entry's arguments and results, whose form is not ours to choose.
  kKept,
};

// With its note, and in the form that XLA would give it. Unless the mesh lists
// its devices, the cost does not depend on their number.
absl::StatusOr<Sharding> ToClassic(
    Context& context, const AxisSharding& sharding,
    Unreduced unreduced = Unreduced::kReplicated);

// What `classic`, which is no tuple, was made of. Nothing if it has no note, or
// if someone has changed it since, so that the note is no longer true.
std::optional<AxisSharding> AxesOf(Context& context, Sharding classic);

// `{unknown shard_as GROUP}`
absl::StatusOr<Sharding> InGroup(Context& context, int64_t group);

}  // namespace hlopipe::shardy

#endif  // HLOPIPE_HLO_SHARDY_CLASSIC_H_
