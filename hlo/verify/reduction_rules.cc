// Operations that apply a computation to elements.

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/shape.h"
#include "hlo/verify/operation.h"
#include "hlo/verify/rules.h"

namespace hlopipe::verify_internal {
namespace {

// Operand 0, dynamic also where another of the first `count` is.
Shape FirstWithSharedSizes(const Operation& op, size_t count) {
  Shape first = op.operand(0);
  for (size_t i = 1; i < count; ++i) {
    const Shape other = op.operand(i);
    if (!other.is_dynamic()) continue;
    Extents extents(first);
    for (int64_t d = 0; d < other.rank(); ++d) extents.Refine(d, other);
    first = op.Array(first.type(), extents);
  }
  return first;
}

// Checks arrays followed by as many initial values, and their reducer.
absl::Status CheckReduction(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(op.ExpectAtLeast(2));
  if (op.num_operands() % 2 != 0)
    return InvalidArgument("takes arrays and one initial value for each, not ",
                           op.num_operands(), " operands");
  const size_t count = op.num_operands() / 2;
  ShapeVector initial;
  for (size_t i = 0; i < count; ++i) {
    HLOPIPE_RETURN_IF_ERROR(op.ExpectAlike(i, 0, Types::kAny));
    HLOPIPE_RETURN_IF_ERROR(op.ExpectScalarOf(count + i, i));
    initial.push_back(op.operand(count + i));
  }
  return ExpectReducer(op, 0, initial);
}

// One array for each scalar that the reducer returns.
Shape ReducedShape(const Operation& op, const Extents& extents) {
  const Shape returned = op.callee_result(0);
  if (!returned.is_tuple()) return op.Array(returned.type(), extents);
  ShapeVector results;
  for (Shape scalar : returned.elements())
    results.push_back(op.Array(scalar.type(), extents));
  return op.Tuple(results);
}

absl::StatusOr<Extents> WindowPositions(const Operation& op, Shape input) {
  const absl::Span<const WindowDim> window = op.Get(field::kWindow);
  HLOPIPE_RETURN_IF_ERROR(op.ExpectOnePerDimension("window", window.size()));
  Extents extents;
  for (int64_t i = 0; i < input.rank(); ++i) {
    HLOPIPE_ASSIGN_OR_RETURN(const int64_t size,
                             WindowedSize(window[i], input.dim(i)));
    extents.Add(size, input.is_dynamic_dim(i));
  }
  return extents;
}

// Checks that the operands have the same dimensions, and gives a scalar of
// each, `times` in a row.
absl::StatusOr<ShapeVector> ElementsOfOperands(const Operation& op,
                                               size_t times) {
  HLOPIPE_RETURN_IF_ERROR(op.ExpectAtLeast(1));
  ShapeVector scalars;
  for (size_t i = 0; i < op.num_operands(); ++i) {
    HLOPIPE_RETURN_IF_ERROR(op.ExpectAlike(i, 0, Types::kAny));
    scalars.insert(scalars.end(), times, op.Scalar(op.operand(i).type()));
  }
  return scalars;
}

// What a scan's computation is given: a slice of each input, then the carries.
absl::StatusOr<ShapeVector> ScanArguments(const Operation& op, size_t inputs,
                                          int64_t dimension) {
  ShapeVector arguments = op.operands();
  for (size_t i = 0; i < inputs; ++i) {
    const Shape input = op.operand(i);
    HLOPIPE_RETURN_IF_ERROR(op.ExpectRankAtLeast(i, dimension + 1));
    if (!SizesMatch(input.dim(dimension), op.operand(0).dim(dimension)))
      return op.BlameAgainst(i, "be as long as", 0);
    Extents slice;
    slice.AddFrom(input, OtherDims(input.rank(), {dimension}));
    arguments[i] = op.Array(input.type(), slice);
  }
  return arguments;
}

}  // namespace

absl::Status ExpectReducer(const Operation& op, size_t callee, Shapes scalars) {
  ShapeVector arguments(scalars.begin(), scalars.end());
  arguments.insert(arguments.end(), scalars.begin(), scalars.end());
  HLOPIPE_RETURN_IF_ERROR(
      op.ExpectParameters(callee, arguments, Types::kAnyPrecision));
  return op.ExpectResult(callee, op.OneOrTuple(scalars), Types::kAnyPrecision);
}

ShapeOr InferReduce(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(CheckReduction(op));
  const Shape input = FirstWithSharedSizes(op, op.num_operands() / 2);
  const Dims reduced = op.Get(field::kDimensions);
  HLOPIPE_RETURN_IF_ERROR(
      ExpectDimensions("dimensions", input.rank(), reduced));
  Extents extents;
  extents.AddFrom(input, OtherDims(input.rank(), reduced));
  return ReducedShape(op, extents);
}

ShapeOr InferReduceWindow(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(CheckReduction(op));
  HLOPIPE_ASSIGN_OR_RETURN(
      const Extents extents,
      WindowPositions(op, FirstWithSharedSizes(op, op.num_operands() / 2)));
  return ReducedShape(op, extents);
}

ShapeOr InferSelectAndScatter(const Operation& op) {
  const ElementType type = op.operand(0).type();
  HLOPIPE_ASSIGN_OR_RETURN(const Extents positions,
                           WindowPositions(op, op.operand(0)));
  HLOPIPE_RETURN_IF_ERROR(
      op.ExpectShape(1, op.Array(type, positions), Types::kAnyPrecision));
  HLOPIPE_RETURN_IF_ERROR(op.ExpectScalarOf(2, 0));
  const Shape element = op.Scalar(type);
  HLOPIPE_RETURN_IF_ERROR(
      op.ExpectParameters(0, {element, element}, Types::kAnyPrecision));
  HLOPIPE_RETURN_IF_ERROR(
      op.ExpectResult(0, op.Scalar(ElementType::kPred), Types::kSame));
  HLOPIPE_RETURN_IF_ERROR(ExpectReducer(op, 1, {element}));
  return op.operand(0);
}

ShapeOr InferMap(const Operation& op) {
  HLOPIPE_ASSIGN_OR_RETURN(const ShapeVector arguments,
                           ElementsOfOperands(op, 1));
  const Dims dimensions = op.Get(field::kDimensions);
  if (!dimensions.empty() && dimensions != Sequence(op.operand(0).rank()))
    return InvalidArgument("dimensions=", Braced(dimensions),
                           " must name all dimensions, in order");
  HLOPIPE_RETURN_IF_ERROR(
      op.ExpectParameters(0, arguments, Types::kAnyPrecision));
  const Shape returned = op.callee_result(0);
  if (!returned.is_scalar())
    return InvalidArgument("computation ", op.callee(0)->name(),
                           " must return a scalar, but returns ", returned);
  return op.Retyped(FirstWithSharedSizes(op, op.num_operands()),
                    returned.type());
}

ShapeOr InferSort(const Operation& op) {
  HLOPIPE_ASSIGN_OR_RETURN(const ShapeVector arguments,
                           ElementsOfOperands(op, 2));
  HLOPIPE_RETURN_IF_ERROR(op.OneDimension().status());
  HLOPIPE_RETURN_IF_ERROR(
      op.ExpectParameters(0, arguments, Types::kAnyPrecision));
  HLOPIPE_RETURN_IF_ERROR(
      op.ExpectResult(0, op.Scalar(ElementType::kPred), Types::kSame));
  const Shape keys = FirstWithSharedSizes(op, op.num_operands());
  ShapeVector results = op.operands();
  if (keys.is_dynamic()) {
    for (Shape& result : results) result = op.Retyped(keys, result.type());
  }
  return op.OneOrTuple(results);
}

ShapeOr InferTopK(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(op.ExpectRankAtLeast(0, 1));
  const Shape input = op.operand(0);
  const int64_t k = op.Get(field::kK);
  if (k < 0 || !SizeFits(k, input.dims().back()))
    return op.Blame(
        0, absl::StrCat("has no k=", k, " elements in its last dimension"));
  Extents extents(input);
  extents.Set(input.rank() - 1, k, /*dynamic=*/false);
  return op.Tuple(
      {op.Array(input.type(), extents), op.Array(ElementType::kS32, extents)});
}

// The computation returns a slice of each output, then the next carries.
ShapeOr InferScan(const Operation& op) {
  const int64_t carries = op.Get(field::kNumCarries);
  if (carries < 0 || std::cmp_greater_equal(carries, op.num_operands()))
    return InvalidArgument("num_carries=", carries,
                           " must leave at least one of the ",
                           op.num_operands(), " operands to scan");
  const size_t inputs = op.num_operands() - carries;
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t dimension, op.OneDimension());
  HLOPIPE_ASSIGN_OR_RETURN(const ShapeVector arguments,
                           ScanArguments(op, inputs, dimension));
  HLOPIPE_RETURN_IF_ERROR(
      op.ExpectParameters(0, arguments, Types::kAnyPrecision));
  const Shape returned = op.callee_result(0);
  ShapeVector results = {returned};
  if (returned.is_tuple())
    results.assign(returned.elements().begin(), returned.elements().end());
  if (std::ssize(results) < carries)
    return InvalidArgument("computation ", op.callee(0)->name(),
                           " must return ", carries, " carries, but returns ",
                           returned);
  const size_t outputs = results.size() - carries;
  for (int64_t i = 0; i < carries; ++i)
    HLOPIPE_RETURN_IF_ERROR(
        op.ExpectShape(inputs + i, results[outputs + i], Types::kAnyPrecision));
  for (Shape& output : absl::MakeSpan(results).first(outputs)) {
    if (!output.is_array() || output.rank() < dimension)
      return InvalidArgument("outputs of shape ", output,
                             " cannot be stacked along dimension ", dimension);
    Extents stacked;
    stacked.AddFrom(output, Sequence(dimension));
    stacked.AddFrom(op.operand(0), dimension);
    stacked.AddFrom(output, Sequence(output.rank() - dimension, dimension));
    output = op.Array(output.type(), stacked);
  }
  return returned.is_tuple() ? op.Tuple(results) : results[0];
}

}  // namespace hlopipe::verify_internal
