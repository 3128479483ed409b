// The ways in which this package's rules end. Each returns whether the rewrite
// was done.

#ifndef HLOPIPE_PASSES_ALGEBRAIC_REPLACE_H_
#define HLOPIPE_PASSES_ALGEBRAIC_REPLACE_H_

#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "passes/core/analyses.h"
#include "passes/core/rewriter.h"

namespace hlopipe::algebraic {

// Whether `identity` is one for `opcode`, and the numerics let the root do
// without `opcode(x, identity)`. For a rule with Rule::kAsksAboutZeros.
bool MayDropIdentity(Opcode opcode, const Instruction* identity,
                     Analyses& analyses);

// Replaces the root by an array that is `scalar` everywhere.
bool ReplaceBySplat(Rewriter& rewriter, const Literal& scalar,
                    Instructions matched = {});

// op(move(x), ...) => move(op(x, ...)), for an elementwise root. `operands` are
// its new ones, and `moves` the broadcasts, reshapes or transposes that they
// bypass. Several become one, with `opcode` and `properties`; a single one that
// has these already is only moved.
bool SinkMoves(Rewriter& rewriter, Opcode opcode, Properties properties,
               Instructions operands, Instructions moves);

// An array that is `scalar` everywhere, in the form that folding gives it.
Instruction* Fill(Rewriter& rewriter, const Literal& scalar, Dims dims);

// The scalar that a value repeats, if it is a splat or a scalar's broadcast;
// else null. It may make a constant.
Instruction* RepeatedScalar(Rewriter& rewriter, Instruction* value);

}  // namespace hlopipe::algebraic

#endif  // HLOPIPE_PASSES_ALGEBRAIC_REPLACE_H_
