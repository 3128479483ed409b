// The families of MathExpansions, and the form in which they are written.

#ifndef HLOPIPE_PASSES_EXPAND_MATH_FAMILIES_H_
#define HLOPIPE_PASSES_EXPAND_MATH_FAMILIES_H_

#include <functional>
#include <string_view>
#include <vector>

#include "hlo/builder/xla_builder.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "passes/core/rules.h"

namespace hlopipe::math_expansions {

enum Accuracy { kExact = 0, kRounds = Rule::kInexact };

// The value of `root`, in any element type, from its operands, whose sizes are
// static. An uninitialized XlaOp leaves the root as it is.
using Formula = std::function<XlaOp(const Instruction* root, XlaOps operands)>;
Rule Expansion(std::string_view name, Opcode opcode, Accuracy accuracy,
               Formula formula);

// For elementwise opcodes. The formula gets floats as f32 or f64.
Rule Expansion(std::string_view name, Opcode opcode, Accuracy accuracy,
               XlaOp (*formula)(XlaOp));
Rule Expansion(std::string_view name, Opcode opcode, Accuracy accuracy,
               XlaOp (*formula)(XlaOp, XlaOp));

bool HasStaticSizes(const Instruction* root);

// Of opcodes.
Rule CholeskyExpansion();
Rule TriangularSolveExpansion();
Rule FftExpansion();
Rule RngExpansion();
Rule RngBitGeneratorExpansion();
Rule ReducePrecisionExpansion();
Rule StochasticConvertExpansion();
std::vector<Rule> ExactFunctionExpansions();
std::vector<Rule> SpecialFunctionExpansions();

// Of custom calls.
std::vector<Rule> CholeskyCallExpansions();
std::vector<Rule> TriangularSolveCallExpansions();
std::vector<Rule> LuCallExpansions();
std::vector<Rule> QrCallExpansions();
std::vector<Rule> EighCallExpansions();
std::vector<Rule> SvdCallExpansions();

}  // namespace hlopipe::math_expansions

#endif  // HLOPIPE_PASSES_EXPAND_MATH_FAMILIES_H_
