// A backend's own custom calls: what one means, and how a rule makes one.
//
//     XlaOp Axpy(XlaOps in) { return in[0] * in[1] + in[2]; }
//     chip.custom_calls().Add("chip.axpy", DefineByFormula(3, Axpy));
//
//     bool UseAxpy(Instruction* root, Rewriter& rewriter) {
//       Var a, x, y;
//       const auto matched = Match(root, Op(kAdd, Op(kMultiply, a, x), y));
//       return matched && ReplaceByCustomCall(rewriter, "chip.axpy", {a, x, y},
//                                             matched.absorbed());
//     }

#ifndef HLOPIPE_PASSES_BUILDER_BACKEND_CALLS_H_
#define HLOPIPE_PASSES_BUILDER_BACKEND_CALLS_H_

#include <cstddef>
#include <functional>
#include <string_view>

#include "hlo/builder/xla_builder.h"
#include "hlo/ir/instruction.h"
#include "hlo/ops/custom_calls.h"
#include "passes/core/rewriter.h"

namespace hlopipe {

// The `check`, the `flops` and the `evaluate` of a call that computes what
// `formula` builds of its operands. A call is well formed if the builder takes
// its operands and gives its shape. `formula` keeps no state.
CustomCallDefinition DefineByFormula(size_t operand_count,
                                     std::function<XlaOp(XlaOps)> formula);

// As Rewriter::Replace, with a call of the root's shape.
bool ReplaceByCustomCall(Rewriter& rewriter, std::string_view target,
                         Instructions operands, Instructions matched = {});

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_BUILDER_BACKEND_CALLS_H_
