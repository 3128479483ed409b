// Which values may have a 0 turned into -0, or back, without changing anything
// but the signs of other zeros.
//
//   a = subtract(0, x)   // matters: 1 / 0 is inf, and 1 / -0 is -inf
//   b = multiply(a, y)   // matters
//   c = divide(1, b)     // does not
//
// It follows values through tuples, element by element, and into and out of
// callees. An operation that it does not know can tell the zeros apart; the
// module's caller cannot. Time and memory are linear in the module's size.

#ifndef HLOPIPE_PASSES_CORE_ZERO_SIGNS_H_
#define HLOPIPE_PASSES_CORE_ZERO_SIGNS_H_

#include <vector>

#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"

namespace hlopipe {

class ZeroSigns {
 public:
  explicit ZeroSigns(const Module& module);

  // Rewrites keep values, so the answer stays right as they change the module.
  // Of an instruction that they made it is yes.
  bool MatterIn(const Instruction* value) const {
    return value->id() >= matter_.size() || matter_[value->id()];
  }

 private:
  std::vector<bool> matter_;  // By instruction.
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_ZERO_SIGNS_H_
