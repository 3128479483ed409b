#include "passes/core/target.h"

#include <bitset>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "passes/core/markers.h"

namespace hlopipe {
namespace {

using enum Opcode;
using TypeSet = std::bitset<kNumElementTypes>;

// Tuples nest no deeper than hlo/ir/limits.h allows.
std::optional<ElementType> FirstOf(const TypeSet& types, Shape shape) {
  if (types[static_cast<size_t>(shape.type())]) return shape.type();
  for (const Shape element : shape.elements()) {
    if (const auto found = FirstOf(types, element)) return found;
  }
  return std::nullopt;
}

// Among the types of its result and its operands.
std::optional<ElementType> FirstOf(const TypeSet& types,
                                   const Instruction* instruction) {
  if (types.none()) return std::nullopt;
  for (const Instruction* operand : instruction->operands()) {
    if (const auto found = FirstOf(types, operand->shape())) return found;
  }
  return FirstOf(types, instruction->shape());
}

bool IsComposite(const Instruction* instruction) {
  return instruction->is(kCall) && instruction->Get(field::kIsComposite);
}

std::string_view CompositeName(const Instruction* call) {
  return call->attributes().Find("composite.name").value_or("");
}

}  // namespace

bool IsEdge(Opcode opcode) {
  switch (opcode) {
    case kBitcastConvert:
    case kComplex:
    case kConvert:
    case kImag:
    case kReal:
    // A value may have to get to its place, such as a parameter that is also a
    // result. These two do not look at its bytes.
    case kBitcast:
    case kCopy:
    case kCustomCall:
    case kInfeed:
    case kOutfeed:
    case kRecv:
    case kRecvDone:
    case kRngGetAndUpdateState:
    case kSend:
    case kSendDone:
      return true;
    default:
      return IsPlumbing(opcode);
  }
}

std::string Illegality::ToString() const {
  const Opcode opcode = instruction->opcode();
  switch (kind) {
    case Kind::kOpcode:
      return absl::StrCat("the target has no ", opcode);
    case Kind::kForm:
      return absl::StrCat("the target has ", form);
    case Kind::kOpcodeForType:
      return absl::StrCat("the target has no ", opcode, " of ", type);
    case Kind::kType:
      return absl::StrCat("the target has no ", type);
    case Kind::kCustomCall:
      return absl::StrCat("the target has no custom call \"",
                          instruction->Get(field::kCustomCallTarget), "\"");
    case Kind::kComposite:
      return absl::StrCat("the target has no composite \"",
                          CompositeName(instruction), "\"");
  }
  return "";
}

bool Target::KeepsWhole(const Instruction* instruction) const {
  return IsComposite(instruction) &&
         composites_.contains(CompositeName(instruction));
}

std::optional<ElementType> Target::MissingTypeOf(Shape shape) const {
  return lacks_type_.none() ? std::nullopt : FirstOf(lacks_type_, shape);
}

std::optional<Illegality> Target::WhyIllegal(
    const Instruction* instruction) const {
  using Kind = Illegality::Kind;
  const Opcode opcode = instruction->opcode();
  if (IsPlumbing(opcode)) return std::nullopt;
  const OpcodeRow& row = Row(opcode);
  if (IsComposite(instruction)) {
    if (!KeepsWhole(instruction))
      return Illegality{Kind::kComposite, instruction};
  } else if (row.lacks && opcode != kCustomCall) {
    return Illegality{Kind::kOpcode, instruction};
  } else if (row.lacks && custom_calls_.Find(instruction) == nullptr &&
             !IsMarkerCall(instruction)) {
    return Illegality{Kind::kCustomCall, instruction};
  }
  for (const Form& form : row.forms) {
    if (!form.accepts(instruction))
      return Illegality{Kind::kForm, instruction, {}, form.words};
  }
  if (!IsEdge(opcode)) {
    if (const auto type = FirstOf(lacks_type_, instruction))
      return Illegality{Kind::kType, instruction, *type};
  }
  if (const auto type = FirstOf(row.lacks_type, instruction))
    return Illegality{Kind::kOpcodeForType, instruction, *type};
  return std::nullopt;
}

}  // namespace hlopipe
