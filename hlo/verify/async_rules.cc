// A computation that runs beside its caller: async-start, any number of
// async-update, and async-done.
//
// The steps hand on a state, ((operands...), result, context...). An update may
// bring further operands, so the state has only the start of what is still to
// be bound, and `()` for a result that has no place yet.

#include <algorithm>
#include <cstddef>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/shape.h"
#include "hlo/verify/operation.h"
#include "hlo/verify/rules.h"

namespace hlopipe::verify_internal {
namespace {

// Whether binding more can turn `bound` into `whole`.
bool IsPrefix(Shape bound, Shape whole) {
  if (!bound.is_tuple()) return Matches(bound, whole);
  const Shapes parts = bound.elements();
  return parts.empty() ||
         (whole.is_tuple() && parts.size() <= whole.elements().size() &&
          std::equal(parts.begin(), parts.end(), whole.elements().begin(),
                     IsPrefix));
}

absl::Status ExpectUnderWay(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(op.ExpectAtLeast(1));
  const Instruction* previous = op.producer(0);
  if ((!previous->is(Opcode::kAsyncStart) &&
       !previous->is(Opcode::kAsyncUpdate)) ||
      op.operand(0).elements().size() < 2)
    return op.Blame(0, "must come from async-start or async-update");
  return absl::OkStatus();
}

absl::Status WrongState(Shape state, Shape operands, Shape result) {
  return InvalidArgument("the result must be a tuple that starts with ",
                         operands, " and ", result, ", not ", state);
}

}  // namespace

ShapeOr InferAsyncStart(const Operation& op) {
  const Computation* callee = op.callee(0);
  if (callee->parameters().size() < op.num_operands())
    return InvalidArgument("computation ", callee->name(), " must have ",
                           op.num_operands(), " parameters, but has ",
                           callee->parameters().size());
  for (size_t i = 0; i < op.num_operands(); ++i) {
    const Shape parameter = callee->parameter(i)->shape();
    if (!parameter || !IsPrefix(op.operand(i), parameter))
      return op.Blame(
          i, absl::StrCat("must be ", parameter, ", like parameter ", i,
                          " of computation ", callee->name()));
  }
  HLOPIPE_ASSIGN_OR_RETURN(const Shape state, op.Declared());
  const Shape operands = op.Tuple(op.operands());
  if (state.elements().size() < 2 || !Matches(state.element(0), operands) ||
      !IsPrefix(state.element(1), op.callee_result(0)))
    return WrongState(state, operands, op.callee_result(0));
  return state;
}

ShapeOr InferAsyncUpdate(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(ExpectUnderWay(op));
  const Shapes before = op.operand(0).elements();
  ShapeVector bound(before[0].elements().begin(), before[0].elements().end());
  for (size_t i = 1; i < op.num_operands(); ++i) bound.push_back(op.operand(i));
  const Shape operands = op.Tuple(bound);
  if (!op.is_declared()) {
    ShapeVector state(before.begin(), before.end());
    state[0] = operands;
    return op.Tuple(state);
  }
  HLOPIPE_ASSIGN_OR_RETURN(const Shape state, op.Declared());
  if (state.elements().size() < 2 || !state.element(0).is_tuple() ||
      state.element(0).elements().size() != bound.size() ||
      !IsPrefix(operands, state.element(0)) ||
      !IsPrefix(before[1], state.element(1)))
    return WrongState(state, operands, before[1]);
  return state;
}

// Only here is the state compared with the computation again, so that a long
// chain of updates is walked once.
ShapeOr InferAsyncDone(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(ExpectUnderWay(op));
  const Instruction* start = op.producer(0);
  while (start->is(Opcode::kAsyncUpdate) && start->num_operands() > 0)
    start = start->operand(0);
  if (!start->is(Opcode::kAsyncStart) || start->callees().size() != 1)
    return op.Blame(0, "must go back to an async-start");
  const Computation* callee = start->callee();
  ShapeVector parameters;
  for (const Instruction* parameter : callee->parameters())
    parameters.push_back(parameter->shape().WithDefaultLayout());
  const Shape operands = op.Tuple(parameters);
  const Shape result = callee->root()->shape().WithDefaultLayout();
  const Shape state = op.operand(0);
  if (!Matches(state.element(0), operands) ||
      !IsPrefix(state.element(1), result))
    return op.Blame(0,
                    absl::StrCat("must start with ", operands, " and ", result,
                                 ", like computation ", callee->name()));
  return Matches(state.element(1), result) ? state.element(1) : result;
}

}  // namespace hlopipe::verify_internal
