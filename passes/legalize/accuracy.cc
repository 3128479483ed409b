#include "passes/legalize/accuracy.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "hlo/ir/field_records.h"
#include "passes/core/rewriter.h"
#include "passes/core/target.h"

namespace hlopipe {
namespace {

// Bounds on the error, in units in the last place, if the target's own
// functions are good to about one. See passes/expand/math/functions_test.cc.
constexpr double kErrorOfFormula = 32;
constexpr double kErrorOfWiderFormula = 1;

// In those units. An absolute tolerance is no help with large results.
double ToleranceOf(const Instruction* function) {
  const ResultAccuracy* accuracy = function->Get(field::kResultAccuracy);
  if (accuracy == nullptr || !accuracy->tolerance)
    return std::numeric_limits<double>::infinity();
  const int mantissa_bits = Info(ComponentType(function->type())).mantissa_bits;
  return std::max(static_cast<double>(accuracy->tolerance->ulps),
                  std::ldexp(accuracy->tolerance->rtol.value, mantissa_bits));
}

}  // namespace

bool IsTooExactingForFormulas(const Instruction* function) {
  // Formulas compute narrow floats in f32.
  const bool is_narrow = BitWidth(ComponentType(function->type())) < 32;
  return ToleranceOf(function) <
         (is_narrow ? kErrorOfWiderFormula : kErrorOfFormula);
}

bool ComputeInDoublePrecision(Instruction* root, Rewriter& rewriter) {
  const ResultAccuracy* accuracy = root->Get(field::kResultAccuracy);
  if (accuracy == nullptr || ComponentType(root->type()) != ElementType::kF32 ||
      !(accuracy->highest || IsTooExactingForFormulas(root)) ||
      ToleranceOf(root) < kErrorOfWiderFormula)
    return false;
  // Most formulas are built on the exponential.
  const Target* target = rewriter.target();
  if (target == nullptr || !target->Has(Opcode::kExp, ElementType::kF64))
    return false;
  Instruction* wide = rewriter.Convert(
      root->operand(0),
      IsComplex(root->type()) ? ElementType::kC128 : ElementType::kF64);
  return rewriter.ReplaceUnguarded(
      rewriter.Convert(rewriter.Unary(root->opcode(), wide), root->type()));
}

}  // namespace hlopipe
