// The view of a dot, a ragged dot or a scaled dot; see view.h.
//
// The result has the batch dimensions, then the free ones of the left operand,
// then those of the right. A ragged dot that cuts a contracting dimension into
// groups has one more in front, for the groups.

#ifndef HLOPIPE_HLO_OPS_DOT_H_
#define HLOPIPE_HLO_OPS_DOT_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/properties.h"
#include "hlo/ir/shape.h"
#include "hlo/ops/view.h"

namespace hlopipe {

// The dimensions of the left operand (side 0) or the right (1), by their role.
struct DotRoles {
  // By side.
  static constexpr std::array kBatchFields = {field::kLhsBatchDims,
                                              field::kRhsBatchDims};
  static constexpr std::array kContractingFields = {field::kLhsContractingDims,
                                                    field::kRhsContractingDims};

  DotRoles(Properties properties, size_t side, int64_t rank);

  // These two pair up with the other side's, in order.
  Dims batch;
  Dims contracting;
  // Of a ragged dot's right operand: the one that counts its groups, if any.
  Dims groups;
  // All others, ascending.
  DimVector free;
};

struct DotOperand : DotRoles {
  DotOperand(const Instruction* dot, size_t side)
      : DotRoles(dot->properties(), side, dot->operand(side)->shape().rank()),
        value(dot->operand(side)) {}

  // The product of the sizes of these dimensions, as CheckedElementCount.
  int64_t SizeOf(Dims dims) const {
    return CheckedElementCount(Pick(value->shape().dims(), dims));
  }

  Instruction* value;
};

class DotView : public InstructionView {
 public:
  using InstructionView::InstructionView;
  static bool Accepts(Opcode opcode) {
    return IsProduct(opcode) && opcode != Opcode::kConvolution;
  }

  DotOperand operand(size_t side) const { return {instruction(), side}; }
  DotOperand lhs() const { return operand(0); }
  DotOperand rhs() const { return operand(1); }

  // How many products an element of the result sums, at most.
  int64_t terms() const;

  // Of a ragged dot: the dimension of the left operand that is cut into groups.
  int64_t ragged_dim() const {
    return instruction()->Get(field::kLhsRaggedDims)[0];
  }
  // Of a ragged dot: the dimensions of the left operand that the leading ones
  // of the group sizes stand for, unless one list of sizes serves throughout.
  // They are the batch, then those of the ragged one's role, up to that one.
  DimVector DimsOfGroupSizes() const;
  // Whether the group sizes have one of those two forms.
  bool HasFittingGroupSizes() const;
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_OPS_DOT_H_
