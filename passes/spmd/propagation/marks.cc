#include "passes/spmd/propagation/marks.h"

#include <optional>
#include <string_view>

#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/sharding.h"
#include "passes/core/markers.h"

namespace hlopipe::spmd {

bool IsGroupMark(const Instruction* instruction) {
  const Sharding sharding = instruction->sharding();
  return !sharding.empty() && sharding.kind() == Sharding::Kind::kUnknown &&
         sharding.group() && IsShardingConstraint(instruction) &&
         !instruction->is_root();
}

std::optional<std::string_view> UnspecifiedDimsOf(
    const Instruction* instruction) {
  constexpr std::string_view kStart = "unspecified_dims=";
  if (!instruction->is(Opcode::kCustomCall)) return std::nullopt;
  const std::string_view config = instruction->Get(field::kBackendConfig);
  if (!config.starts_with(kStart) ||
      (!IsShardingConstraint(instruction) && !IsManualBoundary(instruction)))
    return std::nullopt;
  return config.substr(kStart.size());
}

}  // namespace hlopipe::spmd
