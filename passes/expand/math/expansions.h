// Spells out mathematics for a target that lacks it: factorizations, Fourier
// transforms, random numbers and elementwise functions.
//
//   y = tan(x), frontend_attributes={a="1"}
// =>
//   y = divide(sine(x), cosine(x))  each with frontend_attributes={a="1"}
//
// The number of new instructions does not grow with the operands, but for an
// FFT's, which grows with the logarithm of its length. None of them gathers,
// scatters, sorts or has a window. An expansion may use an operation that
// another one expands, but no chain of them leads back to its start.
//
// Those that round are Rule::kInexact, and compute narrow floats in f32.

#ifndef HLOPIPE_PASSES_EXPAND_MATH_EXPANSIONS_H_
#define HLOPIPE_PASSES_EXPAND_MATH_EXPANSIONS_H_

#include <vector>

#include "passes/core/registry.h"
#include "passes/core/rules.h"

namespace hlopipe {

// Each expands every root that it can, whether or not the target has it.
std::vector<Rule> MathExpansions();

// A pass for each family of them.
void RegisterMathExpanders(PassRegistry& registry);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_EXPAND_MATH_EXPANSIONS_H_
