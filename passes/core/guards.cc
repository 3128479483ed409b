#include "passes/core/guards.h"

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/ir/error_site.h"
#include "hlo/ops/algebra.h"
#include "hlo/ops/constants.h"
#include "passes/core/markers.h"
#include "passes/core/target.h"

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

bool NeedsAnyShape(const Instruction* root) {
  const Shape shape = root->shape();
  const Opcode opcode = root->opcode();
  const bool changes_type = opcode == kConvert || opcode == kBitcastConvert;
  ElementType float_type = IsFloat(shape.type()) && !changes_type &&
                                   opcode != kDot && opcode != kConvolution
                               ? shape.type()
                               : ElementType::kInvalid;
  for (const Instruction* operand : root->operands()) {
    if (operand->shape() == shape) continue;
    if (operand->shape().is_dynamic()) return true;
    if (!IsFloat(operand->type()) || shape.is_tuple()) continue;
    if (float_type != ElementType::kInvalid && float_type != operand->type())
      return true;
    float_type = operand->type();
  }
  return shape.is_dynamic();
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

absl::Status CheckCustomCall(const Instruction* instruction,
                             const Target& target) {
  const CustomCallDefinition* definition =
      target.custom_calls().Find(instruction);
  if (definition == nullptr || !definition->check) return absl::OkStatus();
  const absl::Status status = definition->check(instruction);
  if (status.ok()) return absl::OkStatus();
  return AtInstruction(
      WithContext(status,
                  absl::StrCat("the custom call \"",
                               instruction->Get(field::kCustomCallTarget),
                               "\" of ", instruction->name(), " in ",
                               instruction->parent()->name())),
      instruction);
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
