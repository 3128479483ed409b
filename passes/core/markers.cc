#include "passes/core/markers.h"

#include <cstddef>
#include <initializer_list>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "hlo/shardy/names.h"

namespace hlopipe {
namespace {

using enum Opcode;

bool Calls(const Instruction* instruction,
           std::initializer_list<std::string_view> targets) {
  return instruction->is(kCustomCall) &&
         absl::c_linear_search(targets,
                               instruction->Get(field::kCustomCallTarget));
}

// Shardy's notation is in a hint, or in the note of a classic sharding.
bool SaysUnreduced(const Instruction* instruction) {
  const auto says = [](std::string_view text) {
    return absl::StrContains(text, "unreduced=");
  };
  const Sharding sharding = instruction->sharding();
  return sharding.Involves(Sharding::Kind::kUnreduced) ||
         (!sharding.metadata().empty() &&
          says(sharding.metadata()[0].fields().op_type)) ||
         says(instruction->attributes()
                  .Find(shardy::kShardingHint)
                  .value_or(""));
}

}  // namespace

bool IsShardingConstraint(const Instruction* instruction) {
  return Calls(instruction, {shardy::kConstraintTarget, shardy::kResultTarget,
                             shardy::kGroupTarget, shardy::kBarrierTarget}) &&
         instruction->num_operands() == 1;
}

bool HasUnusedConstraint(const Instruction* value) {
  constexpr size_t kManyUses = 16;
  return value->num_uses() > 1 && value->num_uses() < kManyUses &&
         absl::c_any_of(
             value->users(),
             [](const Instruction* user) {
               return user->num_uses() == 0 && !user->is_root() &&
                      IsShardingConstraint(user);
             });
}

bool IsManualBoundary(const Instruction* instruction) {
  return Calls(instruction, {shardy::kToShardTarget, shardy::kToFullTarget,
                             shardy::kToLocalTarget, shardy::kToGlobalTarget});
}

bool IsMemoryTransfer(const Instruction* instruction) {
  return Calls(instruction, {"MoveToHost", "MoveToDevice", "PinToDevice",
                             "PinToDeviceSram", "annotate_device_placement"});
}

bool IsOffloadedUpdate(const Instruction* instruction) {
  if (!instruction->is(kDynamicUpdateSlice)) return false;
  const Instruction* update = instruction->operand(1);
  while (update->is(kReshape) || update->is(kBitcast) || update->is(kCopy))
    update = update->operand(0);
  return IsMemoryTransfer(update);
}

bool IsUnreducedDot(const Instruction* instruction) {
  if (!instruction->is(kDot)) return false;
  const Instruction* user =
      instruction->has_one_use() ? instruction->first_use()->user() : nullptr;
  return SaysUnreduced(instruction) ||
         (user != nullptr && IsShardingConstraint(user) && SaysUnreduced(user));
}

bool WaivesSideEffect(const Instruction* instruction) {
  return Calls(instruction, {"tpu_custom_call"}) &&
         instruction->attributes().Find("xla_allow_dce_side_effecting_op") ==
             "true";
}

}  // namespace hlopipe
