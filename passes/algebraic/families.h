// The rules of this package, a function and a file for each family.
//
// So that no rule undoes another, all lean the same way:
// - Constants go to the right of commutative operations and comparisons.
// - Broadcasts, reshapes and transposes go down, towards their users. One goes
//   up only to vanish there, or to rise above a broadcast.
// - A rule that rebuilds an operand asks that nothing else needs it.
//
// No rule relies on a value being finite, an intermediate one included, and the
// only NaN bits that count are those that make it a NaN. Whatever else a rule
// changes about floats, its definition says (passes/rules/definition.h).

#ifndef HLOPIPE_PASSES_ALGEBRAIC_FAMILIES_H_
#define HLOPIPE_PASSES_ALGEBRAIC_FAMILIES_H_

#include <vector>

#include "passes/core/rules.h"

namespace hlopipe::algebraic {

std::vector<Rule> BroadcastRules();
std::vector<Rule> CompareRules();
std::vector<Rule> ComplexRules();
std::vector<Rule> ConcatenateRules();
std::vector<Rule> ConvertRules();
std::vector<Rule> CopyRules();
std::vector<Rule> DivisionRules();
std::vector<Rule> DotRules();
std::vector<Rule> DynamicSliceRules();
std::vector<Rule> ExtremumRules();
std::vector<Rule> GatherRules();
std::vector<Rule> IdentityRules();
std::vector<Rule> IotaRules();
std::vector<Rule> LogicRules();
std::vector<Rule> MagnitudeRules();
std::vector<Rule> NegationRules();
std::vector<Rule> PadRules();
std::vector<Rule> ReduceRules();
std::vector<Rule> RegroupRules();
std::vector<Rule> ReshapeRules();
std::vector<Rule> ReverseRules();
std::vector<Rule> SelectRules();
std::vector<Rule> SliceRules();
std::vector<Rule> TransposeRules();

// All of the above, in the order in which `algsimp` tries them.
std::vector<Rule> SimplifierRules();

// Passes of their own.
std::vector<Rule> ReshapeMoverRules();
std::vector<Rule> TransposeFoldingRules();
std::vector<Rule> ZeroSizedRules();

}  // namespace hlopipe::algebraic

#endif  // HLOPIPE_PASSES_ALGEBRAIC_FAMILIES_H_
