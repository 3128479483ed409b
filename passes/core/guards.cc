#include "passes/core/guards.h"

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "hlo/ops/algebra.h"
#include "hlo/ops/constants.h"
#include "passes/core/markers.h"

namespace hlopipe {

using enum Opcode;

bool SaysMoreThanItsValue(const Instruction* instruction) {
  const Properties properties = instruction->properties();
  return properties.Has(Field::kBackendConfig) ||
         properties.Has(Field::kResultAccuracy) ||
         properties.Has(Field::kUnknownFields) ||
         IsOffloadedUpdate(instruction) || IsUnreducedDot(instruction);
}

bool IsOpaque(const Instruction* instruction) {
  const auto is_dynamic = [](const Instruction* operand) {
    return operand->shape().is_dynamic();
  };
  return SaysMoreThanItsValue(instruction) || MixesPrecisions(instruction) ||
         absl::c_any_of(instruction->operands(), is_dynamic);
}

bool ReadsPlacedConstant(const Instruction* instruction) {
  const auto is_placed = [&](const Instruction* value) {
    // Every device has any constant, so `replicated` asks for nothing.
    const Sharding sharding = value->sharding();
    return !sharding.empty() && sharding != instruction->sharding() &&
           (sharding.kind() != Sharding::Kind::kReplicated || sharding.group());
  };
  return absl::c_any_of(instruction->operands(),
                        [&](const Instruction* operand) {
                          const Instruction* source = BeforeBroadcast(operand);
                          return (source->is(kConstant) || source->is(kIota)) &&
                                 (is_placed(operand) || is_placed(source));
                        });
}

absl::InlinedVector<Instruction*, 4> WithoutConstants(Instructions matched) {
  absl::InlinedVector<Instruction*, 4> absorbed;
  for (Instruction* instruction : matched) {
    if (ConstantOf(instruction) == nullptr &&
        (absorbed.empty() || absorbed.back() != instruction))
      absorbed.push_back(instruction);
  }
  return absorbed;
}

}  // namespace hlopipe
