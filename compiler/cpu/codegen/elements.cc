#include "compiler/cpu/codegen/elements.h"

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "compiler/cpu/codegen/folds.h"
#include "compiler/cpu/codegen/movement.h"
#include "compiler/cpu/codegen/numbers.h"
#include "compiler/cpu/codegen/scalar_ops.h"
#include "compiler/cpu/plan/plan.h"

namespace hlopipe::cpu_internal {
namespace {

using enum Opcode;

// Above the size of a fusion, and within a thread's stack.
constexpr int kMaxDepth = 300;
// The code of a pinned fusion or call may grow exponentially with its size.
constexpr int64_t kMaxElements = 1 << 16;

bool IsAllScalars(Shape shape) {
  return absl::c_all_of(LeavesOf(shape),
                        [](Shape leaf) { return leaf.element_count() == 1; });
}

Value Map(Elements& elements, const Instruction* map, const Index& position) {
  const Computation* function = map->callee();
  Values arguments;
  for (size_t i = 0; i < map->num_operands(); ++i)
    arguments.push_back(
        elements.At(map->operand(i), position, function->parameter(i)->type()));
  return Convert(elements.builder(), elements.Apply(function, arguments)[0],
                 function->root()->type(), map->type());
}

}  // namespace

Values Elements::LeavesAt(const Instruction* instruction,
                          const Index& position) {
  if (instruction->shape().is_empty_array() ||
      !builder().program().status().ok())
    return Zeros(instruction->shape());
  std::pair key(instruction, position.Key());
  if (const auto known = known_.find(key);
      known != known_.end() && builder().IsOpen(known->second.scope))
    return known->second.leaves;
  if (effort_.depth >= kMaxDepth)
    return Refuse(instruction,
                  "operations on scalars that are nested so deeply");
  if (++effort_.elements > kMaxElements)
    return Refuse(instruction, "a loop that needs so much code");
  ++effort_.depth;
  Values leaves = Compute(instruction, position);
  --effort_.depth;
  known_[std::move(key)] = {leaves, builder().scope()};
  return leaves;
}

Value Elements::At(const Instruction* array, const Index& position,
                   ElementType type) {
  return Convert(builder(), At(array, position), array->type(), type);
}

Values Elements::Apply(const Computation* computation,
                       const Values& arguments) {
  Elements inside(indexer_, effort_);
  const Value* next = arguments.begin();
  for (const Instruction* parameter : computation->parameters()) {
    const Value* first =
        std::exchange(next, next + parameter->shape().leaf_count());
    inside.Bind(parameter, Values(first, next));
  }
  // In order, so that a long chain is not followed by recursion.
  for (const Instruction* instruction : computation->instructions()) {
    if (instruction->has_own_side_effect()) Refuse(instruction);
    if (IsAllScalars(instruction->shape())) inside.LeavesAt(instruction, 0);
  }
  return inside.LeavesAt(computation->root(), 0);
}

Values Elements::Refuse(const Instruction* instruction, std::string_view what) {
  builder().program().Fail(CannotCompile(instruction, what));
  return Zeros(instruction->shape());
}

Values Elements::Zeros(Shape shape) {
  Values zeros;
  for (Shape leaf : LeavesOf(shape))
    zeros.push_back(builder().Scalar(Literal::FromInt(
        leaf.is_array() ? leaf.type() : ElementType::kPred, 0)));
  return zeros;
}

// Of operands that are scalars, their one element.
Values Elements::OperandsAt(const Instruction* instruction,
                            const Index& position) {
  Values operands;
  for (const Instruction* operand : instruction->operands())
    operands.append(
        LeavesAt(operand, IsAllScalars(operand->shape()) ? 0 : position));
  return operands;
}

Values Elements::Compute(const Instruction* instruction,
                         const Index& position) {
  if (const auto bound = bound_.find(instruction); bound != bound_.end()) {
    Values leaves = bound->second;
    for (Value& leaf : leaves) leaf = indexer_.Load(leaf, position);
    return leaves;
  }
  const Opcode opcode = instruction->opcode();
  if (IsElementwise(opcode)) {
    if (const Value value = EmitElementwise(builder(), instruction,
                                            OperandsAt(instruction, position)))
      return {value};
    return Refuse(instruction, absl::StrCat(opcode, " from ",
                                            instruction->operand(0)->type(),
                                            " to ", instruction->type()));
  }
  if (const std::optional<Fold> fold = AsFold(*this, instruction))
    return RunFold(indexer_, *fold, position);
  if (const Value value = MoveElement(*this, instruction, position))
    return {value};
  if (opcode == kMap) return {Map(*this, instruction, position)};
  if (opcode == kConstant && instruction->shape().is_array()) {
    const Literal* literal = instruction->literal();
    if (literal == nullptr) return Refuse(instruction, "an elided constant");
    return {indexer_.Load(literal->is_splat() ? builder().Scalar(*literal)
                                              : builder().Buffer(*literal),
                          position)};
  }
  // Tuples and calls get here only inside a computation on scalars.
  if (opcode == kGetTupleElement) {
    const Shape tuple = instruction->operand(0)->shape();
    int64_t first = 0;
    for (Shape element :
         tuple.elements().first(instruction->Get(field::kTupleIndex)))
      first += element.leaf_count();
    if (IsAllScalars(tuple) || !instruction->operand(0)->is(kTuple))
      return Values(llvm::ArrayRef(LeavesAt(instruction->operand(0), position))
                        .slice(first, instruction->shape().leaf_count()));
  }
  const bool on_scalars =
      IsAllScalars(instruction->shape()) &&
      absl::c_all_of(instruction->operands(), [](const Instruction* operand) {
        return IsAllScalars(operand->shape());
      });
  if (on_scalars && (opcode == kTuple || opcode == kOptimizationBarrier))
    return OperandsAt(instruction, 0);
  if (on_scalars && opcode == kCall)
    return Apply(instruction->callee(), OperandsAt(instruction, 0));
  return Refuse(instruction);
}

}  // namespace hlopipe::cpu_internal
