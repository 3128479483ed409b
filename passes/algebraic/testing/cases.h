// The tables that say what each rule does, and where it must do nothing,
// under fast numerics.

#ifndef HLOPIPE_PASSES_ALGEBRAIC_TESTING_CASES_H_
#define HLOPIPE_PASSES_ALGEBRAIC_TESTING_CASES_H_

#include <string>
#include <string_view>
#include <vector>

namespace hlopipe::algebraic {

// In place of what is expected: the rule must not fire.
inline constexpr std::string_view kDoesNotFire;

struct RuleCase {
  std::string_view rule;
  std::string hlo;
  std::string_view expected;  // As PassRun::expression gives it.
};

// A case that is written as a term; see term.h.
struct TermCase {
  std::string_view rule;
  std::string_view type;
  std::string_view term;
  std::string_view expected;
};

std::vector<TermCase> ElementwiseCases();
std::vector<RuleCase> MovementCases();
std::vector<RuleCase> IndexingCases();
std::vector<RuleCase> ReductionCases();

// The last three, each as a whole module.
std::vector<RuleCase> ModuleCases();

}  // namespace hlopipe::algebraic

#endif  // HLOPIPE_PASSES_ALGEBRAIC_TESTING_CASES_H_
