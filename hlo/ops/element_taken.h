// The instructions that only take one element out of a tuple.

#ifndef HLOPIPE_HLO_OPS_ELEMENT_TAKEN_H_
#define HLOPIPE_HLO_OPS_ELEMENT_TAKEN_H_

#include <cstdint>
#include <optional>

#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"

namespace hlopipe {

// Which element of its operand it yields, if that is all it does.
inline std::optional<int64_t> ElementTaken(const Instruction* instruction) {
  switch (instruction->opcode()) {
    case Opcode::kGetTupleElement:
      return instruction->Get(field::kTupleIndex);
    case Opcode::kCopyDone:
      return 0;
    case Opcode::kAllGatherDone:
    case Opcode::kCollectivePermuteDone:
      return 1;
    default:
      return std::nullopt;
  }
}

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_OPS_ELEMENT_TAKEN_H_
