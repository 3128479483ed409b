#include "passes/algebraic/testing/cases.h"

#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace hlopipe::algebraic {

std::vector<RuleCase> ModuleCases() {
  std::vector<RuleCase> cases;
  for (const auto table : {MovementCases, IndexingCases, ReductionCases}) {
    for (RuleCase& row : table()) {
      if (!absl::StrContains(row.hlo, "ENTRY"))
        row.hlo = absl::StrCat("ENTRY main {", row.hlo, "\n}");
      cases.push_back(std::move(row));
    }
  }
  return cases;
}

}  // namespace hlopipe::algebraic
