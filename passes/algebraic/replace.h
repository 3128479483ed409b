// What several of this package's rules build their replacements with. Those
// that replace the root return whether the rewrite was done.

#ifndef HLOPIPE_PASSES_ALGEBRAIC_REPLACE_H_
#define HLOPIPE_PASSES_ALGEBRAIC_REPLACE_H_

#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "passes/core/analyses.h"
#include "passes/core/rewriter.h"

namespace hlopipe::algebraic {

// Whether `identity` is neutral for `opcode`, and the numerics let the root use
// x in place of `opcode(x, identity)`. The rule must declare kSignOfZero.
bool MayDropIdentity(Opcode opcode, const Instruction* identity,
                     Analyses& analyses);

// Replaces the root by an array that is `scalar` everywhere.
bool ReplaceBySplat(Rewriter& rewriter, const Literal& scalar,
                    Instructions matched = {});

// op(move(x), ...) => move(op(x, ...)), for an elementwise root. `operands` are
// the root's new operands, and `moves` the broadcasts, reshapes or transposes
// that they bypass. The moves merge into one, with `opcode` and `properties`. A
// single move that has these already keeps its own attributes.
bool SinkMoves(Rewriter& rewriter, Opcode opcode, Properties properties,
               Instructions operands, Instructions moves);

// An array that is `scalar` everywhere, in the form that folding gives it.
Instruction* Fill(Rewriter& rewriter, const Literal& scalar, Dims dims);

// opcode(x, an array that is `scalar` everywhere)
Instruction* WithSplat(Rewriter& rewriter, Opcode opcode, Instruction* x,
                       const Literal& scalar);

// The scalar that a value repeats, if it is a splat or a scalar's broadcast;
// else null. It may make a constant.
Instruction* RepeatedScalar(Rewriter& rewriter, Instruction* value);

}  // namespace hlopipe::algebraic

#endif  // HLOPIPE_PASSES_ALGEBRAIC_REPLACE_H_
