#include "hlo/stablehlo/precision.h"

#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/types/span.h"
#include "hlo/ir/computation.h"
#include "hlo/ops/dot.h"
#include "hlo/stablehlo/types.h"

namespace hlopipe::stablehlo_internal {
namespace {

using enum Opcode;
using Types = std::vector<ElementType>;

bool WorksInOnePrecision(Opcode opcode) {
  // StableHLO's dots may mix types too. The others are never converted, since
  // their results do not pair up with their operands.
  if (DotView::Accepts(opcode) || opcode == kRaggedAllToAll ||
      FinishesAsync(opcode) ||
      (StartsAsync(opcode) && opcode != kAllReduceStart))
    return false;
  return AllowsMixedPrecision(opcode);
}

// Of all leaves, those that are floats or complex numbers.
Types InexactTypes(absl::Span<const Instruction* const> values) {
  Types types;
  for (const Instruction* value : values) {
    for (const Shape leaf : LeafShapes(value->shape())) {
      if (IsFloat(ComponentType(leaf.type()))) types.push_back(leaf.type());
    }
  }
  return types;
}

Types InexactTypes(const Instruction* value) {
  return InexactTypes(absl::MakeConstSpan(&value, 1));
}

Types Joined(Types first, const Types& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// An op on several arrays may have another type for each of them.
bool AgreesArrayByArray(const Instruction* instruction, const Types& operands,
                        const Types& results) {
  if (instruction->callees().empty()) return operands == results;
  const Computation* callee = instruction->callee();
  const Types parameters = InexactTypes(callee->parameters());
  if (instruction->is(kSort)) {
    Types pairs;
    for (const ElementType type : operands) pairs.insert(pairs.end(), 2, type);
    return operands == results && parameters == pairs;
  }
  if (parameters != operands || InexactTypes(callee->root()) != results)
    return false;
  return instruction->is(kMap) ||
         (instruction->callees().size() == 1 && !instruction->is(kScan) &&
          operands == Joined(results, results));
}

ElementType HoldingBoth(ElementType a, ElementType b) {
  if (ConvertsExactly(a, b)) return b;
  return ConvertsExactly(b, a) ? a : ElementType::kF32;
}

}  // namespace

std::optional<ElementType> CommonPrecision(const Instruction* instruction) {
  if (!WorksInOnePrecision(instruction->opcode())) return std::nullopt;
  const Types operands = InexactTypes(instruction->operands()),
              results = InexactTypes(instruction);
  if (AgreesArrayByArray(instruction, operands, results)) return std::nullopt;
  const auto is_uniform = [](const Types& types) {
    return absl::c_all_of(types, [&](ElementType type) {
      return ComponentType(type) == ComponentType(types[0]);
    });
  };
  // StableHLO too lets a convolution sum in another type.
  if (instruction->is(kConvolution) && is_uniform(operands))
    return std::nullopt;
  Types all = Joined(operands, results);
  for (const Computation* callee : instruction->callees())
    all = Joined(Joined(all, InexactTypes(callee->parameters())),
                 InexactTypes(callee->root()));
  if (is_uniform(all)) return std::nullopt;
  // The parts of a complex number have its precision.
  if (const auto complex = absl::c_find_if(all, IsComplex);
      complex != all.end() && instruction->callees().empty())
    return ComponentType(*complex);
  ElementType common = ComponentType(all[0]);
  for (const ElementType type : all)
    common = HoldingBoth(common, ComponentType(type));
  return common;
}

Shape InPrecision(Shape shape, std::optional<ElementType> precision) {
  if (!precision) return shape;
  if (!shape.is_tuple())
    return IsFloat(shape.type()) ? shape.WithElementType(*precision) : shape;
  std::vector<Shape> elements;
  for (const Shape element : shape.elements())
    elements.push_back(InPrecision(element, precision));
  return Shape::Tuple(shape.context(), elements);
}

}  // namespace hlopipe::stablehlo_internal
