// Removes the element types that a target lacks.
//
//     y = c64[4] add(a, b), frontend_attributes={k="v"}
//     =>
//     re = f32[4] add(a_re, b_re), frontend_attributes={k="v"}
//     im = f32[4] add(a_im, b_im), frontend_attributes={k="v"}
//
// - A complex number becomes its two parts.
// - A 64-bit integer becomes two u32 words, exactly.
// - A float of fewer than 32 bits is held in f32, and each result rounded as it
//   was. An integer of fewer is held in the next wider type, and wraps as it
//   did.
// - A 64-bit type that the target demotes is computed in its 32-bit kin.
//
// The entry keeps its signature, and foreign custom calls, feeds and transfers
// to the host their types, with conversions around them. So does what has no
// form in the new types, such as an fft of pairs or a pinned multiplication:
// once that is expanded, another run removes the types there too.

#ifndef HLOPIPE_PASSES_LEGALIZE_TYPES_TYPES_H_
#define HLOPIPE_PASSES_LEGALIZE_TYPES_TYPES_H_

#include "absl/status/status.h"

namespace hlopipe {

class Instruction;
class PassRegistry;
class Rewriter;
class Target;

// It may emit opcodes that the target lacks, such as `reduce-precision`. It
// fails if there is a type to remove and the module's layouts are fixed.
absl::Status LegalizeTypes(Rewriter& rewriter, const Target& target);

// A rule for a root whose opcode and types the target has, but not together:
//
//     f16[] tanh(x)  =>  f16[] convert(f32[] tanh(f32[] convert(x)))
//
// It takes the narrowest type that gives the same values.
bool ComputeInWiderType(Instruction* root, Rewriter& rewriter,
                        const Target& target);

// A pass for each kind of type, which removes all of that kind.
void RegisterTypePasses(PassRegistry& registry);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_LEGALIZE_TYPES_TYPES_H_
