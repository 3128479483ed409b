// The one view of a gather and a scatter; see view.h.
//
// Both have an operand, and indices that hold a batch of index vectors. Each
// vector gives the start of a window in the operand. A third array, the stack,
// holds all those windows: it is the result of a gather and the updates of a
// scatter.
//
//     rows = f32[5,8] gather(table, ids), offset_dims={1},
//         collapsed_slice_dims={0}, start_index_map={0}, ...
//
// Here dimension 0 of the table is indexed and collapsed, and 1 is spanned.
// Dimension 0 of the stack is its batch, and 1 its window.

#ifndef HLOPIPE_HLO_OPS_GATHER_SCATTER_H_
#define HLOPIPE_HLO_OPS_GATHER_SCATTER_H_

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/properties.h"
#include "hlo/ir/shape.h"
#include "hlo/ops/view.h"

namespace hlopipe {

// What a gather or a scatter calls the field for each of the roles below.
struct GatherScatterFields {
  static const GatherScatterFields& Of(Opcode opcode);

  FieldKey<Dims> window;
  FieldKey<Dims> collapsed;
  FieldKey<Dims> indexed;
  FieldKey<Dims> operand_batching;
  FieldKey<Dims> indices_batching;
};

// The dimensions of the three arrays, by their role.
struct GatherScatterRoles {
  GatherScatterRoles(Opcode opcode, Properties properties, int64_t operand_rank,
                     int64_t indices_rank);

  // Where in the batch operand_batching[i] is.
  int64_t BatchPositionOf(size_t i) const {
    return indices_batching[i] - (indices_batching[i] > index_vector ? 1 : 0);
  }

  // Of the operand. Each is in just one of the first three lists.
  Dims collapsed;         // A window has one element, and the stack drops it.
  Dims operand_batching;  // Likewise, but the place in the batch picks it.
  DimVector spanned;      // The stack keeps it; pairs up with `window`.
  Dims indexed;           // For each entry of a vector, where it is a start.

  // Of the indices.
  int64_t index_vector;     // Their rank if each element is a whole vector.
  DimVector indices_batch;  // All others; pairs up with `batch`.
  Dims indices_batching;    // Those that pair up with `operand_batching`.

  // Of the stack.
  Dims window;
  DimVector batch;
};

class GatherScatterView : public InstructionView {
 public:
  using InstructionView::InstructionView;
  static bool Accepts(Opcode opcode) {
    return opcode == Opcode::kGather || opcode == Opcode::kScatter;
  }

  // A scatter may have several, all with the same dimensions.
  absl::Span<Instruction* const> operands() const {
    return instruction()->operands().first(count());
  }
  Instruction* indices() const { return instruction()->operand(count()); }
  // A scatter has one for each operand, and a gather none.
  absl::Span<Instruction* const> updates() const {
    return instruction()->operands().subspan(count() + 1);
  }

  Shape operand_shape() const { return operands()[0]->shape(); }
  Shape stack_shape() const {
    return updates().empty() ? instruction()->shape() : updates()[0]->shape();
  }

  GatherScatterRoles roles() const {
    return {instruction()->opcode(), instruction()->properties(),
            operand_shape().rank(), indices()->shape().rank()};
  }
  // The size of a window in each dimension of the operand. It is 1 in those
  // that are not spanned, even where a gather's slice_sizes say 0.
  DimVector WindowSizes() const;

 private:
  size_t count() const { return instruction()->num_operands() / 2; }
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_OPS_GATHER_SCATTER_H_
