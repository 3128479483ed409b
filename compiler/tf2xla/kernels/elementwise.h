// Makes kernels of formulas.
//
//     kernels.Add("Square", Unary([](XlaOp x) { return x * x; }));

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_ELEMENTWISE_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_ELEMENTWISE_H_

#include "compiler/tf2xla/kernel.h"
#include "hlo/builder/xla_builder.h"

namespace hlopipe::kernels {

using UnaryFormula = XlaOp (*)(XlaOp);
using BinaryFormula = XlaOp (*)(XlaOp, XlaOp);

Kernel Unary(UnaryFormula formula);
// The formula gets operands that have been broadcast to one shape.
Kernel Binary(BinaryFormula formula);

// For a formula of several steps: narrow floats are computed in f32.
Kernel WideUnary(UnaryFormula formula);

}  // namespace hlopipe::kernels

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_ELEMENTWISE_H_
