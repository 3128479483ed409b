// Shorthands over ops.h: typed constants, reducers, small computations and
// loops.
//
//     XlaComputation add = CreateScalarAddComputation(x.type(), builder);
//     XlaOp sum = Reduce(x, Zero(builder, x.type()), add, {0});
//
// Errors go to the builder, as those of ops.h do.

#ifndef HLOPIPE_HLO_BUILDER_HELPERS_H_
#define HLOPIPE_HLO_BUILDER_HELPERS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

// --- Scalars.

XlaOp ConstantR0WithType(XlaBuilder* builder, ElementType type, double value);
// Exact for every int64_t, which a double is not.
XlaOp IntConstant(XlaBuilder* builder, ElementType type, int64_t value);
XlaOp Zero(XlaBuilder* builder, ElementType type);
XlaOp One(XlaBuilder* builder, ElementType type);
// The ends of a real type's range: its infinities if it has them.
XlaOp MinValue(XlaBuilder* builder, ElementType type);
XlaOp MaxValue(XlaBuilder* builder, ElementType type);
// A scalar with the element type of `prototype`.
XlaOp ScalarLike(XlaOp prototype, double value);

// --- Arrays.

XlaOp Zeros(XlaBuilder* builder, Shape shape);
XlaOp ZerosLike(XlaOp prototype);
XlaOp FullLike(XlaOp prototype, double value);

// --- Computations.

// For pred, Add and Max are Or, and Multiply and Min are And.
XlaComputation CreateScalarAddComputation(ElementType type,
                                          XlaBuilder* builder);
XlaComputation CreateScalarMultiplyComputation(ElementType type,
                                               XlaBuilder* builder);
XlaComputation CreateScalarMaxComputation(ElementType type,
                                          XlaBuilder* builder);
XlaComputation CreateScalarMinComputation(ElementType type,
                                          XlaBuilder* builder);
XlaComputation CreateScalarAndComputation(ElementType type,
                                          XlaBuilder* builder);
XlaComputation CreateScalarOrComputation(ElementType type, XlaBuilder* builder);
XlaComputation CreateScalarGeComputation(ElementType type, XlaBuilder* builder);

// What `body` makes of parameters of those shapes, in the scope of `builder`.
XlaComputation BuildComputation(XlaBuilder* builder, std::string_view name,
                                absl::Span<const Shape> parameters,
                                XlaBuilder::Body body);

// --- Loops. They return as many values as they are given. The functions see
// only their arguments: what they need from outside must be among the values.

std::vector<XlaOp> WhileLoopHelper(
    absl::FunctionRef<XlaOp(XlaOps values, XlaBuilder*)> condition,
    absl::FunctionRef<std::vector<XlaOp>(XlaOps values, XlaBuilder*)> body,
    XlaOps initial_values, std::string_view name, XlaBuilder* builder);

// Runs `body` with the indices 0, 1, ... below `num_iterations`.
std::vector<XlaOp> ForEachIndex(int64_t num_iterations, ElementType index_type,
                                absl::FunctionRef<std::vector<XlaOp>(
                                    XlaOp index, XlaOps values, XlaBuilder*)>
                                    body,
                                XlaOps initial_values, std::string_view name,
                                XlaBuilder* builder);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_BUILDER_HELPERS_H_
