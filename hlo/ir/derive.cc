#include "hlo/ir/derive.h"

#include <vector>

#include "absl/container/flat_hash_set.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/context.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"

namespace hlopipe {
namespace {

bool SameDims(Shape a, Shape b) {
  if (a.is_tuple() != b.is_tuple() ||
      a.elements().size() != b.elements().size())
    return false;
  for (size_t i = 0; i < a.elements().size(); ++i) {
    if (!SameDims(a.element(i), b.element(i))) return false;
  }
  return a.dims() == b.dims();
}

// The members of a shard group must have equal dimensions.
bool DependsOnDims(Sharding sharding) {
  return !sharding.SuitsAnyShape() || sharding.group().has_value();
}

}  // namespace

Annotations DeriveAnnotations(const Annotations& annotations, Shape source,
                              Shape derived) {
  Annotations result = annotations;
  if (!result.sharding.empty() && DependsOnDims(result.sharding) &&
      !SameDims(source, derived))
    result.sharding = {};
  return result;
}

AttributeSet HintsForCallees(Context& context, const Instruction* caller) {
  AttributeSet hints = caller->attributes();
  if (!caller->is(Opcode::kFusion)) return hints;
  AttributeSet last_seen;
  absl::flat_hash_set<const Computation*> nested;
  for (std::vector<const Computation*> bodies = {caller->callee()};
       !bodies.empty() && !hints.empty();) {
    const Computation* body = bodies.back();
    bodies.pop_back();
    for (const Instruction* member : body->instructions()) {
      if (member->is(Opcode::kFusion) && nested.insert(member->callee()).second)
        bodies.push_back(member->callee());
      if (IsPlumbing(member->opcode()) || member->attributes() == last_seen)
        continue;
      last_seen = member->attributes();
      for (const Attribute& attribute : last_seen)
        hints = hints.Without(context, attribute.key.view());
    }
  }
  return hints;
}

}  // namespace hlopipe
