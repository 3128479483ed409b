#include "passes/algebraic/families.h"

#include <vector>

namespace hlopipe::algebraic {

std::vector<Rule> SimplifierRules() {
  std::vector<Rule> rules;
  // Broadcasts come last: sinking one would hide a constant from the others.
  for (const auto family :
       {IdentityRules,    NegationRules, RegroupRules,      DivisionRules,
        MagnitudeRules,   LogicRules,    CompareRules,      ExtremumRules,
        SelectRules,      ConvertRules,  ComplexRules,      ReshapeRules,
        TransposeRules,   ReverseRules,  IotaRules,         SliceRules,
        ConcatenateRules, PadRules,      DynamicSliceRules, GatherRules,
        ReduceRules,      DotRules,      CopyRules,         BroadcastRules}) {
    const std::vector<Rule> members = family();
    rules.insert(rules.end(), members.begin(), members.end());
  }
  return rules;
}

}  // namespace hlopipe::algebraic
