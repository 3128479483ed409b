#include "passes/legalize/types/carrier_conversion.h"

#include <cstdint>
#include <iterator>
#include <vector>

#include "absl/algorithm/container.h"

namespace hlopipe::types_internal {

using enum Opcode;

Parts CarrierConversion::Split(XlaOp whole) {
  return {ConvertElementType(whole, PartType(whole.type()))};
}

XlaOp CarrierConversion::Join(XlaOps parts, ElementType type) {
  return ConvertElementType(parts[0], type);
}

bool CarrierConversion::IsSplit(const Instruction* instruction) const {
  return instruction->is(kConvert) &&
         instruction->type() == PartType(instruction->operand(0)->type());
}

bool CarrierConversion::IsJoin(const Instruction* instruction) const {
  return instruction->is(kConvert) &&
         instruction->operand(0)->type() == PartType(instruction->type());
}

// An integer that does not fit becomes the nearest that does, so that the ends
// of a demoted type's range stay the ends.
Literal CarrierConversion::PartOf(const Literal& elements, int /*part*/) const {
  const ElementType type = ComponentType(elements.type());
  const int64_t count = std::ssize(elements.bytes()) / ByteWidth(type);
  const Literal from = Literal::FromBytes(type, {count}, elements.bytes());
  Literal to =
      Literal::Uninitialized(ComponentType(PartType(elements.type())), {count});
  for (int64_t i = 0; i < count; ++i) to.SetDouble(i, from.GetDouble(i));
  return to;
}

bool CarrierConversion::CanLower(const Instruction* old) {
  if (absl::c_linear_search(old->Get(field::kOperandPrecision),
                            Precision::kPackedNibble) ||
      old->properties().Has(Field::kSparsityConfig))
    return false;
  if (CallsOnArrays(old->opcode())) return true;
  // A reducer of another precision hides a conversion, which its edges do.
  const auto rounds_argument = [&](const Instruction* parameter) {
    return Replaces(parameter->type()) &&
           absl::c_none_of(old->operands(), [&](const Instruction* operand) {
             return operand->type() == parameter->type();
           });
  };
  return absl::c_none_of(old->callees(), [&](const Computation* callee) {
    return absl::c_any_of(callee->parameters(), rounds_argument);
  });
}

XlaOp CarrierConversion::CopyOnCarriers(Site& site) {
  std::vector<XlaOp> operands = site.AllParts();
  Shape shape = Lowered(site.old->shape());
  if (IsProduct(site.old->opcode())) {
    // Factors need one type, and their sums one that is no narrower.
    ElementType common = operands[0].type();
    if (!ConvertsExactly(operands[1].type(), common))
      common = operands[1].type();
    if (!ConvertsExactly(operands[0].type(), common)) common = shape.type();
    operands[0] = ConvertElementType(operands[0], common);
    operands[1] = ConvertElementType(operands[1], common);
    if (BitWidth(shape.type()) < BitWidth(common) &&
        IsFloat(common) == IsFloat(shape.type()))
      shape = shape.WithElementType(common);
  }
  return site.Copy(operands, shape);
}

}  // namespace hlopipe::types_internal
