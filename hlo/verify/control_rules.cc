// Tuples, calls and control flow.

#include <cstddef>
#include <cstdint>
#include <iterator>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/shape.h"
#include "hlo/ops/dynamic_sizes.h"
#include "hlo/verify/operation.h"
#include "hlo/verify/rules.h"

namespace hlopipe::verify_internal {
namespace {

// That the operands from `first` on are the parameters of a callee.
absl::Status ExpectArguments(const Operation& op, size_t callee_index,
                             size_t first, size_t count) {
  const Computation* callee = op.callee(callee_index);
  if (callee->parameters().size() != count)
    return InvalidArgument("computation ", callee->name(), " must have ", count,
                           " parameters, but has ",
                           callee->parameters().size());
  for (size_t i = 0; i < count; ++i) {
    const Shape parameter = callee->parameter(i)->shape();
    if (!parameter || !Matches(op.operand(first + i), parameter))
      return op.Blame(
          first + i, absl::StrCat("must be ", parameter, ", like parameter ", i,
                                  " of computation ", callee->name()));
  }
  return absl::OkStatus();
}

}  // namespace

ShapeOr InferTuple(const Operation& op) { return op.Tuple(op.operands()); }

ShapeOr InferGetTupleElement(const Operation& op) {
  const Shape tuple = op.operand(0);
  if (!tuple.is_tuple()) return op.Blame(0, "must be a tuple");
  const int64_t index = op.Get(field::kTupleIndex);
  if (index < 0 || index >= std::ssize(tuple.elements()))
    return op.Blame(0, absl::StrCat("has no element with index ", index));
  return tuple.element(index);
}

ShapeOr InferCall(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(ExpectArguments(op, 0, 0, op.num_operands()));
  return op.callee_result(0);
}

ShapeOr InferWhile(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(ExpectArguments(op, 0, 0, 1));
  HLOPIPE_RETURN_IF_ERROR(ExpectArguments(op, 1, 0, 1));
  HLOPIPE_RETURN_IF_ERROR(
      op.ExpectResult(0, op.Scalar(ElementType::kPred), Types::kSame));
  HLOPIPE_RETURN_IF_ERROR(op.ExpectResult(1, op.operand(0), Types::kSame));
  return DynamicWhereEitherIs(op.callee_result(1), op.operand(0));
}

ShapeOr InferConditional(const Operation& op) {
  const size_t branches = op.num_callees();
  if (branches == 0) return InvalidArgument("needs at least one branch");
  if (op.num_operands() != branches + 1)
    return InvalidArgument("takes a selector and one operand for each of its ",
                           branches, " branches, not ", op.num_operands(),
                           " operands");
  const Shape selector = op.operand(0);
  if (!selector.is_scalar() ||
      (selector.type() != ElementType::kS32 &&
       (selector.type() != ElementType::kPred || branches != 2)))
    return op.Blame(0, "must be s32[] or, for two branches, pred[]");
  Shape result = op.callee_result(0);
  for (size_t i = 0; i < branches; ++i) {
    HLOPIPE_RETURN_IF_ERROR(ExpectArguments(op, i, i + 1, 1));
    HLOPIPE_RETURN_IF_ERROR(op.ExpectResult(i, result, Types::kSame));
    result = DynamicWhereEitherIs(result, op.callee_result(i));
  }
  return result;
}

ShapeOr InferCustomCall(const Operation& op) {
  const Shape constraints = op.Get(field::kOperandLayoutConstraints);
  if (!constraints) return op.Declared();
  HLOPIPE_RETURN_IF_ERROR(constraints.Validate());
  if (constraints.elements().size() != op.num_operands())
    return InvalidArgument(
        "operand_layout_constraints must have one shape for each of the ",
        op.num_operands(), " operands, but has ",
        constraints.elements().size());
  for (size_t i = 0; i < op.num_operands(); ++i)
    HLOPIPE_RETURN_IF_ERROR(op.ExpectShape(i, constraints.element(i)));
  return op.Declared();
}

// It may wait for any value, not only for tokens.
ShapeOr InferAfterAll(const Operation& op) { return op.Token(); }

ShapeOr InferAddDependency(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(op.ExpectToken(1));
  return op.operand(0);
}

}  // namespace hlopipe::verify_internal
