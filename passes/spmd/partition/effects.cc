// A side effect happens as often as in the whole module: once, or in a manual
// region once for each value there. So one device runs it, on whole arrays,
// inside a conditional, and the others learn the result from that one.

#include <cstddef>
#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/base/errors.h"
#include "passes/core/call_graph.h"
#include "passes/spmd/partition/arrays.h"
#include "passes/spmd/partition/rules.h"

namespace hlopipe::spmd::partition {
namespace {

using enum Opcode;

// What the other devices have for a value, such that it can be summed. `token`
// may be null. Shape::Validate bounds the nesting of tuples.
Instruction* Nothing(Emitter& emit, Shape shape, Instruction* token) {
  if (shape.is_token())
    return token != nullptr ? token : emit.Emit({kAfterAll});
  if (!shape.is_tuple()) {
    return emit.Broadcast(Identity(emit, SumOf(shape.type()), shape.type()),
                          shape.dims());
  }
  Operands elements;
  for (const Shape element : shape.elements())
    elements.push_back(Nothing(emit, element, token));
  return emit.Tuple(elements);
}

// `like`, with no dimension cut, for each array of `splits`.
std::vector<const Split*> Uncut(Splits& interned, Leaves splits, Split like) {
  std::vector<const Split*> uncut;
  for (const Split* split : splits) {
    like.dims.assign(split->dims.size(), {});
    uncut.push_back(interned.Intern(like));
  }
  return uncut;
}

// Only a whole operation can go into a branch.
Instruction* EndOf(Instruction* operation) {
  if (!StartsAsync(operation->opcode())) return operation;
  Instruction* const user =
      operation->has_one_use() ? operation->first_use()->user() : nullptr;
  return user != nullptr && FinishesAsync(user->opcode()) ? user : nullptr;
}

Instruction* Guarded(Step& step, Instruction* runs, Instructions operands,
                     Instruction* end) {
  Rewriter& emit = step.emit;
  Instruction* const argument = emit.Tuple(operands);
  Computation* const here =
      emit.NewComputation("once", {argument->shape()}, [&](Instructions tuple) {
        Operands elements;
        for (size_t i = 0; i < operands.size(); ++i)
          elements.push_back(emit.GetTupleElement(tuple[0], i));
        Instruction* const copy = step.Copy(elements, step.old->shape());
        return end == step.old ? copy : emit.Copy(end, {copy});
      });
  Computation* const elsewhere = emit.NewComputation(
      "elsewhere", {argument->shape()}, [&](Instructions tuple) {
        const auto token = absl::c_find_if(operands, [](Instruction* operand) {
          return operand->shape().is_token();
        });
        return Nothing(
            emit, end->shape(),
            token == operands.end()
                ? nullptr
                : emit.GetTupleElement(tuple[0], token - operands.begin()));
      });
  return emit.Emit(
      {kConditional, {}, {runs, argument, argument}, {}, {here, elsewhere}});
}

}  // namespace

bool MustRunOnce(const Step& step, const Instruction* instruction) {
  const Opcode opcode = instruction->opcode();
  const CallGraph& calls = step.emit.call_graph();
  const Placements& placements = step.shop.placements;
  if (!calls.HasSideEffect(instruction) ||
      placements.StaysWhole(instruction->parent()))
    return false;
  if (opcode == kSend || opcode == kRecv)
    return instruction->Get(field::kIsHostTransfer);
  // All devices take part in a collective, and other callees see to their own.
  return !ContinuesAsync(opcode) &&
         !calls.Holds(instruction, CallGraph::kDeviceDependent) &&
         absl::c_all_of(instruction->callees(), [&](const Computation* callee) {
           return placements.StaysWhole(callee);
         });
}

// For an asynchronous operation, this returns what stands for its end.
Instruction* RunOnce(Step& step) {
  Splits& splits = step.shop.splits;
  Instruction* const end = EndOf(step.old);
  if (end == nullptr)
    return step.Fail(Unimplemented(
        "it has a side effect, and so must be awaited by its only user"));

  // In a manual region the result is the first term of a sum.
  Split place = step.Scope();
  const Line others = {OtherAxes(splits.device_count(), place.manual),
                       place.order};
  if (place.manual.empty() && !others.axes.empty())
    place.owner = std::max(place.owner, 0);
  Operands operands;
  for (size_t i = 0; i < step.old->num_operands(); ++i) {
    const Value value = step.operand(i);
    if (absl::c_any_of(value.splits, [](auto split) { return IsCut(*split); }))
      step.WarnOfGathering(i);
    operands.push_back(
        step.resharder.Reshard(value, Uncut(splits, value.splits, place)));
  }
  Instruction* result = nullptr;
  if (others.axes.empty()) {
    result = step.Copy(operands, step.old->shape());
    if (end != step.old) result = step.emit.Copy(end, {result});
  } else if (place.manual.empty()) {
    result =
        Guarded(step, step.coordinates.IsDevice(place.owner), operands, end);
  } else {
    result = Guarded(step, step.coordinates.IsFirst(others), operands, end);
    place.unreduced = others.axes;
  }
  const Leaves wanted = step.shop.placements.Of(end);
  const std::vector<const Split*> made = Uncut(splits, wanted, place);
  return step.resharder.Reshard(Value{result, end->shape(), made}, wanted);
}

}  // namespace hlopipe::spmd::partition
