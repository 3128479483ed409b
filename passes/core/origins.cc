#include "passes/core/origins.h"

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "hlo/ir/origin.h"

namespace hlopipe {
namespace {

using Node = OriginalValue::Node;

const OriginalValue* OriginOf(const Instruction* instruction) {
  return instruction->Get(field::kOriginalValue);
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
const OriginalValue* OriginOutside(const Instruction* original,
                                   const Instruction* caller) {
  const OriginalValue& outer = OrDefault(OriginOf(caller));
  if (caller->is(Opcode::kFusion) || outer.is_synthetic_call)
    return OriginOf(original);
  const std::optional<std::string> name =
      outer.root ? FirstName(*outer.root) : std::nullopt;
  // A value in a loop or a map is one of many by that name.
  if (!name || !(caller->is(Opcode::kCall) || caller->is(Opcode::kConditional)))
    return nullptr;
  OriginalValue origin = *OriginOf(original);
  if (origin.root) PrefixNames(*origin.root, *name);
  return original->shape().context().InternRecord(std::move(origin));
}

}  // namespace

Properties WithOrigin(Context& context, Properties properties,
                      const OriginalValue* origin) {
  return PropertiesBuilder(context, properties)
      .Set(field::kOriginalValue, origin)
      .Build();
}

const OriginalValue* OriginOfCopy(const Instruction* original,
                                  const InstructionSpec& spec,
                                  const Computation* destination,
                                  const Instruction* scope) {
  // Beside the original, a copy with other operands is another value.
  if (!HasOrigin(original) || !Compatible(spec.shape, original->shape()) ||
      (destination == original->parent() &&
       spec.operands != original->operands()))
    return nullptr;
  return scope != nullptr ? OriginOutside(original, scope) : OriginOf(original);
}

const OriginalValue* OriginOfStandIn(const Instruction* old) {
  return OrDefault(OriginOf(old)).is_synthetic_call ? nullptr : OriginOf(old);
}

const OriginalValue* OriginOfElements(const Instruction* old, Shape shape,
                                      Dims new_indices) {
  const OriginalValue& before = OrDefault(OriginOf(old));
  if (!before.root) return OriginOf(old);
  if (before.root->elements.size() != new_indices.size()) return nullptr;
  Node after = UnknownOrigin(shape);
  // Of equal elements the first gives its name.
  for (size_t i = new_indices.size(); i-- > 0;) {
    if (new_indices[i] >= 0)
      after.elements[new_indices[i]] = before.root->elements[i];
  }
  return shape.context().InternRecord(OriginalValue{.root = std::move(after)});
}

}  // namespace hlopipe
