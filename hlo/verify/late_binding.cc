#include "hlo/verify/late_binding.h"

#include "absl/algorithm/container.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/shape.h"

namespace hlopipe {
namespace {

// Only tuples can be bound in part.
bool IsWhole(Shape bound, Shape whole) {
  return bound.is_tuple() == whole.is_tuple() &&
         absl::c_equal(bound.elements(), whole.elements(), IsWhole);
}

}  // namespace

bool IsFullyBound(const InstructionSpec& start) {
  const Computation* callee = start.callees[0];
  return IsWhole(start.shape.element(1), callee->root()->shape()) &&
         absl::c_equal(start.shape.element(0).elements(), callee->parameters(),
                       [](Shape bound, const Instruction* parameter) {
                         return IsWhole(bound, parameter->shape());
                       });
}

}  // namespace hlopipe
