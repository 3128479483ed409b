#include "hlo/builder/helpers.h"

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/ops_internal.h"
#include "hlo/ir/literal.h"

namespace hlopipe {
namespace {

using internal::Join;
using internal::WithBuilder;

XlaOp Scalar(XlaBuilder* builder, ElementType type,
             absl::FunctionRef<Literal()> make) {
  if (IsArrayType(type)) return ConstantLiteral(builder, make());
  return builder->ReportError(InvalidArgument("no number has the type ", type));
}

XlaOp Bound(XlaBuilder* builder, ElementType type,
            Literal (*bound)(ElementType)) {
  if (IsComplex(type))
    return builder->ReportError(InvalidArgument(type, " has no order"));
  return Scalar(builder, type, [&] { return bound(type); });
}

XlaComputation Reducer(XlaBuilder* builder, ElementType type, Opcode numeric,
                       Opcode logical) {
  return builder->ScalarComputation(
      type == ElementType::kPred ? logical : numeric, type);
}

std::vector<XlaOp> Untuple(XlaOp tuple, size_t size) {
  std::vector<XlaOp> elements;
  for (size_t i = 0; i < size; ++i)
    elements.push_back(GetTupleElement(tuple, i));
  return elements;
}

}  // namespace

XlaOp ConstantR0WithType(XlaBuilder* builder, ElementType type, double value) {
  return Scalar(builder, type,
                [&] { return Literal::FromDouble(type, value); });
}

XlaOp IntConstant(XlaBuilder* builder, ElementType type, int64_t value) {
  return Scalar(builder, type, [&] { return Literal::FromInt(type, value); });
}

XlaOp Zero(XlaBuilder* builder, ElementType type) {
  return IntConstant(builder, type, 0);
}

XlaOp One(XlaBuilder* builder, ElementType type) {
  return IntConstant(builder, type, 1);
}

XlaOp MinValue(XlaBuilder* builder, ElementType type) {
  return Bound(builder, type, Literal::Lowest);
}

XlaOp MaxValue(XlaBuilder* builder, ElementType type) {
  return Bound(builder, type, Literal::Highest);
}

XlaOp ScalarLike(XlaOp prototype, double value) {
  return WithBuilder({prototype}, [&](XlaBuilder& builder) {
    return ConstantR0WithType(&builder, prototype.type(), value);
  });
}

XlaOp Zeros(XlaBuilder* builder, Shape shape) {
  if (!shape) return builder->ReportError(InvalidArgument("zeros: no shape"));
  return Broadcast(Zero(builder, shape.type()), shape.dims());
}

XlaOp ZerosLike(XlaOp prototype) { return FullLike(prototype, 0); }

XlaOp FullLike(XlaOp prototype, double value) {
  return WithBuilder({prototype}, [&](XlaBuilder&) {
    return Broadcast(ScalarLike(prototype, value), prototype.dims());
  });
}

XlaComputation CreateScalarAddComputation(ElementType type,
                                          XlaBuilder* builder) {
  return Reducer(builder, type, Opcode::kAdd, Opcode::kOr);
}

XlaComputation CreateScalarMultiplyComputation(ElementType type,
                                               XlaBuilder* builder) {
  return Reducer(builder, type, Opcode::kMultiply, Opcode::kAnd);
}

XlaComputation CreateScalarMaxComputation(ElementType type,
                                          XlaBuilder* builder) {
  return Reducer(builder, type, Opcode::kMaximum, Opcode::kOr);
}

XlaComputation CreateScalarMinComputation(ElementType type,
                                          XlaBuilder* builder) {
  return Reducer(builder, type, Opcode::kMinimum, Opcode::kAnd);
}

XlaComputation CreateScalarAndComputation(ElementType type,
                                          XlaBuilder* builder) {
  return builder->ScalarComputation(Opcode::kAnd, type);
}

XlaComputation CreateScalarOrComputation(ElementType type,
                                         XlaBuilder* builder) {
  return builder->ScalarComputation(Opcode::kOr, type);
}

XlaComputation CreateScalarGeComputation(ElementType type,
                                         XlaBuilder* builder) {
  const Shape scalar = builder->MakeShape(type);
  return BuildComputation(builder, absl::StrCat("ge_", type), {scalar, scalar},
                          [](XlaOps x, XlaBuilder*) { return Ge(x[0], x[1]); });
}

XlaComputation BuildComputation(XlaBuilder* builder, std::string_view name,
                                absl::Span<const Shape> parameters,
                                XlaBuilder::Body body) {
  return builder->MakeComputation(name, parameters, body);
}

std::vector<XlaOp> WhileLoopHelper(
    absl::FunctionRef<XlaOp(XlaOps, XlaBuilder*)> condition,
    absl::FunctionRef<std::vector<XlaOp>(XlaOps, XlaBuilder*)> body,
    XlaOps initial_values, std::string_view name, XlaBuilder* builder) {
  const size_t size = initial_values.size();
  const XlaOp init = Tuple(builder, initial_values);
  const XlaOp loop = WithBuilder({init}, [&](XlaBuilder&) {
    const XlaComputation test =
        BuildComputation(builder, absl::StrCat(name, "_condition"),
                         {init.shape()}, [&](XlaOps state, XlaBuilder* sub) {
                           return condition(Untuple(state[0], size), sub);
                         });
    const XlaComputation step = BuildComputation(
        builder, absl::StrCat(name, "_body"), {init.shape()},
        [&](XlaOps state, XlaBuilder* sub) {
          return Tuple(sub, body(Untuple(state[0], size), sub));
        });
    return While(test, step, init);
  });
  return Untuple(loop, size);
}

std::vector<XlaOp> ForEachIndex(
    int64_t num_iterations, ElementType index_type,
    absl::FunctionRef<std::vector<XlaOp>(XlaOp, XlaOps, XlaBuilder*)> body,
    XlaOps initial_values, std::string_view name, XlaBuilder* builder) {
  std::vector<XlaOp> results = WhileLoopHelper(
      [&](XlaOps state, XlaBuilder* sub) {
        return Lt(state[0], IntConstant(sub, index_type, num_iterations));
      },
      [&](XlaOps state, XlaBuilder* sub) {
        std::vector<XlaOp> next = body(state[0], state.subspan(1), sub);
        next.insert(next.begin(), state[0] + One(sub, index_type));
        return next;
      },
      Join({{Zero(builder, index_type)}, initial_values}), name, builder);
  results.erase(results.begin());
  return results;
}

}  // namespace hlopipe
