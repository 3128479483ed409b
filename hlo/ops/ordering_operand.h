// PyTorch/XLA for AWS Neuron keeps collectives in order by giving each one more
// operand, which comes back as the last element of the result:
//
//     g = (bf16[8,6], bf16[]) all-gather(x, order), dimensions={0}
//
// It is a scalar or a token. XLA itself does not take it.

#ifndef HLOPIPE_HLO_OPS_ORDERING_OPERAND_H_
#define HLOPIPE_HLO_OPS_ORDERING_OPERAND_H_

#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

// A scalar counts only where it could not be data: an all-reduce just reduces
// it with the rest.
inline bool HasOrderingOperand(const InstructionSpec& spec) {
  if (spec.operands.size() < 2) return false;
  const Shape last = spec.operands.back()->shape();
  switch (spec.opcode) {
    case Opcode::kAllGather:
    case Opcode::kAllGatherStart:
    case Opcode::kAllToAll:
    case Opcode::kReduceScatter:
      return last.is_token() ||
             (last.is_scalar() && spec.operands[0]->shape().rank() > 0);
    case Opcode::kAllReduce:
    case Opcode::kAllReduceStart:
      return last.is_token();
    default:
      return false;
  }
}

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_OPS_ORDERING_OPERAND_H_
