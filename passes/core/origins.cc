#include "passes/core/origins.h"

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "hlo/text/codec.h"
#include "hlo/text/origin.h"

namespace hlopipe {
namespace {

using Node = OriginalValue::Node;

OriginalValue OriginOf(const Instruction* instruction) {
  return FromText<OriginalValue>(instruction->Get(field::kOriginalValue))
      .value_or(OriginalValue());
}

// The trees are as deep as shapes, whose depth is limited.

std::optional<std::string> FirstName(const Node& node) {
  if (node.array) return node.array->instruction;
  for (const Node& element : node.elements) {
    if (std::optional<std::string> name = FirstName(element)) return name;
  }
  return std::nullopt;
}

void PrefixNames(Node& node, std::string_view caller) {
  if (node.array)
    node.array->instruction =
        absl::StrCat(caller, "/", node.array->instruction);
  for (Node& element : node.elements) PrefixNames(element, caller);
}

Node UnknownOrigin(Shape shape) {
  Node node = {.is_tuple = shape.is_tuple()};
  for (Shape element : shape.elements())
    node.elements.push_back(UnknownOrigin(element));
  return node;
}

// A callee runs once for each call, so outside it a value is `caller/name`.
std::string OriginOutside(const Instruction* original,
                          const Instruction* caller) {
  OriginalValue origin = OriginOf(original);
  const OriginalValue outer = OriginOf(caller);
  if (caller->is(Opcode::kFusion) || outer.is_synthetic_call)
    return ToText(origin);
  const std::optional<std::string> name = FirstName(outer.root);
  // A value in a loop or a map is one of many by that name.
  if (!name || !(caller->is(Opcode::kCall) || caller->is(Opcode::kConditional)))
    return "";
  PrefixNames(origin.root, *name);
  return ToText(origin);
}

}  // namespace

Properties WithOrigin(Context& context, Properties properties,
                      const std::string& origin) {
  return PropertiesBuilder(context, properties)
      .Set(field::kOriginalValue, origin)
      .Build();
}

std::string OriginOfCopy(const Instruction* original,
                         const InstructionSpec& spec,
                         const Computation* destination,
                         const Instruction* scope) {
  // Beside the original, a copy with other operands is another value.
  if (!HasOrigin(original) || !Compatible(spec.shape, original->shape()) ||
      (destination == original->parent() &&
       spec.operands != original->operands()))
    return "";
  return scope != nullptr ? OriginOutside(original, scope)
                          : std::string(original->Get(field::kOriginalValue));
}

std::string OriginOfStandIn(const Instruction* old) {
  return OriginOf(old).is_synthetic_call
             ? ""
             : std::string(old->Get(field::kOriginalValue));
}

std::string OriginOfElements(const Instruction* old, Shape shape,
                             Dims new_indices) {
  const OriginalValue before = OriginOf(old);
  if (before.is_synthetic_call) return ToText(before);
  if (before.root.elements.size() != new_indices.size()) return "";
  OriginalValue after = {.root = UnknownOrigin(shape)};
  // Of equal elements the first gives its name.
  for (size_t i = new_indices.size(); i-- > 0;) {
    if (new_indices[i] >= 0)
      after.root.elements[new_indices[i]] = before.root.elements[i];
  }
  return ToText(after);
}

}  // namespace hlopipe
