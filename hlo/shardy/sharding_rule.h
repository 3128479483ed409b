// The hint `xla.sdy.sharding_rule`, by which a custom call says how the
// dimensions of its operands and results hang together.
//
//     #sdy.op_sharding_rule<([i, j])->([i]) {i=8, j=4} reduction={j}, custom>

#ifndef HLOPIPE_HLO_SHARDY_SHARDING_RULE_H_
#define HLOPIPE_HLO_SHARDY_SHARDING_RULE_H_

#include "absl/status/statusor.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/shape.h"
#include "hlo/ops/dimension_map.h"

namespace hlopipe::shardy {

struct ShardingRule {
  DimensionMap map;
  // The factors of `map` along which no sharding may pass.
  DimVector blocked;
};

// `call` must have the hint. Fails if it does not fit the call.
absl::StatusOr<ShardingRule> ShardingRuleOf(const Instruction* call);

}  // namespace hlopipe::shardy

#endif  // HLOPIPE_HLO_SHARDY_SHARDING_RULE_H_
