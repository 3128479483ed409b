// Makes a Sharding from its parts, and takes one apart.
//
//   ShardingParts parts = {.type = ShardingParts::Type::kTiled,
//                          .tile_dims = {2, 1},
//                          .devices = {0, 1}};
//   HLOPIPE_ASSIGN_OR_RETURN(Sharding rows, MakeSharding(context, parts));
//   HLOPIPE_ASSIGN_OR_RETURN(parts, FromText<ShardingParts>(rows.text()));

#ifndef HLOPIPE_HLO_TEXT_SHARDING_PARTS_H_
#define HLOPIPE_HLO_TEXT_SHARDING_PARTS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/ir/context.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"
#include "hlo/text/codec.h"
#include "hlo/text/mesh.h"
#include "hlo/text/scanner.h"

namespace hlopipe {

// `mesh['x'=2,'y'=4], [{'x'}, {?}], unreduced={'y'}`
struct NamedSharding {
  struct Dimension {
    std::vector<MeshAxisRef> axes;
    bool is_closed = true;  // An open one ends in `?`.
  };
  // The numbers are those of XLA's `ReductionOpProto`.
  enum class Reduction : uint8_t { kSum, kMax, kMin };

  Mesh mesh;
  std::vector<Dimension> dimensions;
  std::vector<MeshAxisRef> replicated_axes;
  std::vector<MeshAxisRef> unreduced_axes;
  std::vector<MeshAxisRef> manual_axes;
  // What is still to be done along the unreduced axes.
  Reduction reduction = Reduction::kSum;
};

struct ShardingParts {
  // The numbers are those of XLA's `OpSharding.Type`.
  enum class Type : uint8_t {
    kReplicated,
    kMaximal,
    kTuple,
    kTiled,
    kManual,
    kUnknown,
    kUnreduced
  };
  enum class Group : uint8_t { kNone, kShardAs, kShardLike };

  Type type = Type::kReplicated;
  // Of kTiled: how often each dimension is split, and then the subgroups.
  std::vector<int64_t> tile_dims;
  // The one device of kMaximal. kTiled has either these or `iota`.
  std::vector<int64_t> devices;
  IotaDevices iota;
  // Of kTiled: what the last of `tile_dims` stand for. At most one is set.
  bool replicate_on_last_tile_dim = false;
  std::vector<Type> last_tile_dims;
  // Of kTuple: one for each leaf, and none of them a tuple.
  std::vector<ShardingParts> elements;
  // If it is set, all of the above is ignored.
  std::optional<NamedSharding> named;

  Group group = Group::kNone;
  int64_t group_id = 0;
  // Each as metadata_text.h writes it: `{op_name="x"}`.
  std::vector<std::string> metadata;
};

// Fails if the parts contradict each other.
absl::StatusOr<Sharding> MakeSharding(Context& context,
                                      const ShardingParts& parts);
// `text` has its braces: `{devices=[2,1]<=[2]}`.
absl::StatusOr<Sharding> ParseSharding(Context& context, std::string_view text);

// As in XLA, a tiled sharding that a file gives a tuple is that of each leaf.
// Any other is returned as it is.
Sharding SpreadOverLeaves(Sharding sharding, Shape shape);

void ReadText(text_internal::Scanner& scanner, ShardingParts& parts);
void AppendText(const ShardingParts& parts, std::string& out);

// The parts of field::kDomain: the shardings on the two sides of a `domain`.
struct ShardingDomain {
  ShardingParts entry;
  ShardingParts exit;
};

void ReadText(text_internal::Scanner& scanner, ShardingDomain& domain);
void AppendText(const ShardingDomain& domain, std::string& out);

namespace text_internal {

Sharding ReadSharding(Scanner& scanner, Context& context);

}  // namespace text_internal
}  // namespace hlopipe

#endif  // HLOPIPE_HLO_TEXT_SHARDING_PARTS_H_
