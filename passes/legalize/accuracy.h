// What `legalize` does about a function's `result_accuracy`, where the target
// lacks the function and a formula must stand in.

#ifndef HLOPIPE_PASSES_LEGALIZE_ACCURACY_H_
#define HLOPIPE_PASSES_LEGALIZE_ACCURACY_H_

#include "hlo/ir/instruction.h"

namespace hlopipe {

class Rewriter;

// Whether it states a tolerance that a formula in its own type might exceed.
bool IsTooExactingForFormulas(const Instruction* function);

// A rule for such a root, or one that asks for the highest accuracy:
//
//     f32[] tanh(x)  =>  f32[] convert(f64[] tanh(f64[] convert(x)))
bool ComputeInDoublePrecision(Instruction* root, Rewriter& rewriter);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_LEGALIZE_ACCURACY_H_
