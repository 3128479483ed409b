#include "passes/core/match.h"

namespace hlopipe {

bool AreSame(const Instruction* a, const Instruction* b) {
  if (a == b) return true;
  const Literal* first = SplatOf(a);
  const Literal* second = first != nullptr ? SplatOf(b) : nullptr;
  return second != nullptr && first->type() == second->type() &&
         first->bytes() == second->bytes();
}

namespace match::internal {

void Absorb(Instruction* value, Trail& trail) {
  trail.insert(trail.begin(), value);
}

void DropRoot(const Instruction* root, Trail& trail) {
  while (!trail.empty() && trail.front() == root) trail.erase(trail.begin());
}

}  // namespace match::internal
}  // namespace hlopipe
