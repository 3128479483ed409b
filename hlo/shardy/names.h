// The hints and the custom calls by which HLO says what Shardy's ops and
// attributes do. JAX's HLO text has them.

#ifndef HLOPIPE_HLO_SHARDY_NAMES_H_
#define HLOPIPE_HLO_SHARDY_NAMES_H_

#include <string_view>

namespace hlopipe::shardy {

// --- Hints of the module.

inline constexpr std::string_view kMeshesHint = "xla.sdy.meshes";
// The shardings of the entry's results.
inline constexpr std::string_view kResultsHint =
    "xla.sdy.tuple_results_shardings";

// --- Hints of instructions.

inline constexpr std::string_view kShardingHint = "xla.sdy.sharding";
inline constexpr std::string_view kRuleHint = "xla.sdy.sharding_rule";
inline constexpr std::string_view kGroupHint = "xla.sdy.sharding_group_id";
// Which way shardings may pass: 0 for neither, 1 forward and 2 backward.
inline constexpr std::string_view kDirectionHint = "xla.sdy.allowed_direction";
inline constexpr std::string_view kManualAxesHint = "xla.sdy.manual_axes";
inline constexpr std::string_view kInShardingsHint = "xla.sdy.in_shardings";
inline constexpr std::string_view kOutShardingsHint = "xla.sdy.out_shardings";

// --- Targets of custom calls.

inline constexpr std::string_view kResultTarget = "xla.sdy.FuncResultSharding";
inline constexpr std::string_view kGroupTarget = "xla.sdy.ShardingGroup";
inline constexpr std::string_view kBarrierTarget = "xla.sdy.PropagationBarrier";
inline constexpr std::string_view kToLocalTarget = "xla.sdy.GlobalToLocalShape";
inline constexpr std::string_view kToGlobalTarget =
    "xla.sdy.LocalToGlobalShape";

// Those of the classic partitioner.
inline constexpr std::string_view kConstraintTarget = "Sharding";
inline constexpr std::string_view kToShardTarget = "SPMDFullToShardShape";
inline constexpr std::string_view kToFullTarget = "SPMDShardToFullShape";

// Shardy knows the body of a manual computation by this part of its name.
inline constexpr std::string_view kManualBodyName =
    "xla.sdy.manual_computation_body";

}  // namespace hlopipe::shardy

#endif  // HLOPIPE_HLO_SHARDY_NAMES_H_
