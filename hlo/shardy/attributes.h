// Shardy's attributes, as values and as text.

#ifndef HLOPIPE_HLO_SHARDY_ATTRIBUTES_H_
#define HLOPIPE_HLO_SHARDY_ATTRIBUTES_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/tree.h"
#include "hlo/shardy/axis_sharding.h"

namespace hlopipe::shardy {

// By the names of their symbols.
using Meshes = absl::flat_hash_map<std::string, Mesh>;

// --- Reading. An attribute that is null, or of another kind, is an error.

// `#sdy.mesh<["x"=2, "y"=4]>`
absl::StatusOr<Mesh> ReadMesh(const mir::Attribute* attribute);
// `#sdy.sharding<@mesh, [{"x"}, {?}]>`. The result fits its mesh.
absl::StatusOr<AxisSharding> ReadSharding(const mir::Attribute* attribute,
                                          const Meshes& meshes);
// `#sdy<manual_axes{"x"}>`
absl::StatusOr<std::vector<std::string_view>> ReadManualAxes(
    const mir::Attribute* attribute);
// The entries of a `#sdy.sharding_per_value`; anything else is its only one.
std::vector<const mir::Attribute*> EachSharding(
    const mir::Attribute* attribute);

// Whether a value of that rank may have it. A token has the rank 0.
absl::Status CheckRank(const AxisSharding& sharding, size_t rank);
// The same for an attribute, at a cost that does not depend on the mesh.
absl::Status CheckRank(const mir::Attribute* sharding, const Meshes& meshes,
                       size_t rank);
// Whether a `#sdy.op_sharding_rule` fits operands and results of these ranks.
absl::Status CheckRule(const mir::Attribute* rule, Dims operand_ranks,
                       Dims result_ranks);

// --- Writing.

// `#sdy.sharding<mesh<["x"=2]>, [{"x"}]>`, which holds its mesh, but not the
// manual axes.
std::string ShardingText(const AxisSharding& sharding);
std::string ManualAxesText(const AxisSharding& sharding);
std::string PerValueText(absl::Span<const AxisSharding> shardings);

}  // namespace hlopipe::shardy

#endif  // HLOPIPE_HLO_SHARDY_ATTRIBUTES_H_
