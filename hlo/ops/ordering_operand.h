// PyTorch/XLA for AWS Neuron keeps collectives in order by giving each one more
// operand, which comes back as the last element of the result:
//
//     g = (bf16[8,6], bf16[]) all-gather(x, order), dimensions={0}
//
// It is a scalar or a token. XLA itself does not take it.

#ifndef HLOPIPE_HLO_OPS_ORDERING_OPERAND_H_
#define HLOPIPE_HLO_OPS_ORDERING_OPERAND_H_

#include "hlo/ir/element_type.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

// Of a collective with several operands, whose first and last are given as
// shapes or as literals. A scalar counts only where it could not be data: an
// all-reduce just reduces it with the rest.
template <typename Value>
bool EndsInOrderingOperand(Opcode opcode, const Value& first,
                           const Value& last) {
  const bool is_token = last.type() == ElementType::kToken;
  switch (opcode) {
    case Opcode::kAllGather:
    case Opcode::kAllGatherStart:
    case Opcode::kAllToAll:
    case Opcode::kReduceScatter:
      return is_token ||
             (IsArrayType(last.type()) && last.rank() == 0 && first.rank() > 0);
    case Opcode::kAllReduce:
    case Opcode::kAllReduceStart:
      return is_token;
    default:
      return false;
  }
}

inline bool HasOrderingOperand(const InstructionSpec& spec) {
  return spec.operands.size() > 1 &&
         EndsInOrderingOperand(spec.opcode, spec.operands.front()->shape(),
                               spec.operands.back()->shape());
}

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_OPS_ORDERING_OPERAND_H_
