// Follows values into and out of the conditionals that Branches has emitted.

#ifndef HLOPIPE_COMPILER_TF2XLA_BRANCH_VALUES_H_
#define HLOPIPE_COMPILER_TF2XLA_BRANCH_VALUES_H_

#include "absl/container/flat_hash_map.h"
#include "hlo/ir/instruction.h"

namespace hlopipe::internal {

class BranchValues {
 public:
  // Null unless `x` is a result of a conditional that takes and gives tuples.
  static const Instruction* ConditionalOf(const Instruction* x);
  // What such a result is if that branch runs.
  Instruction* ResultOf(const Instruction* x, int branch);
  // What was passed for `x` to a branch that ResultOf has entered, or else `x`.
  Instruction* Outer(Instruction* x) const;

 private:
  // By the parameter of a branch, the tuple that it is given.
  absl::flat_hash_map<const Instruction*, const Instruction*> operands_;
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_BRANCH_VALUES_H_
