// The instructions of a computation that matter, and where a frame keeps their
// values. The arguments are in the first slots.

#ifndef HLOPIPE_HLO_EVAL_PLAN_H_
#define HLOPIPE_HLO_EVAL_PLAN_H_

#include <cstdint>
#include <vector>

#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"

namespace hlopipe::eval_internal {

struct Plan {
  struct Read {
    uint32_t slot;
    bool is_last;
  };
  struct Step {
    const Instruction* instruction;
    uint32_t slot;
    uint32_t first_read;  // It has one for each operand.
  };

  explicit Plan(const Computation* computation);

  std::vector<Step> steps;  // Last first.
  std::vector<Read> reads;
  uint32_t num_slots;
  uint32_t root_slot;
};

}  // namespace hlopipe::eval_internal

#endif  // HLOPIPE_HLO_EVAL_PLAN_H_
