// What gather and scatter share: a loop over the index vectors, each of which
// gives the start of a window in the operand.

#ifndef HLOPIPE_PASSES_EXPAND_INDEX_LOOP_H_
#define HLOPIPE_PASSES_EXPAND_INDEX_LOOP_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"
#include "hlo/ops/gather_scatter.h"

namespace hlopipe {

class IndexLoop {
 public:
  IndexLoop(XlaOp indices, GatherScatterView view);

  // The sizes of the indices' dimensions but for the vectors'.
  Dims batch_dims() const { return batch_dims_; }
  int64_t trips() const { return CheckedElementCount(batch_dims_); }

  // Emits the loop, and returns the last values of `state`. `step` is given the
  // iteration's number, its start in each operand dimension, all of one signed
  // type, and the state; it returns the next state.
  using Step = absl::FunctionRef<std::vector<XlaOp>(
      XlaOp iteration, XlaOps starts, XlaOps state)>;
  std::vector<XlaOp> Run(XlaOps state, Step step) const;

 private:
  XlaOp IndexMatrix() const;
  std::vector<XlaOp> Starts(XlaOp matrix, XlaOp iteration) const;

  XlaOp indices_;
  GatherScatterRoles roles_;
  int64_t operand_rank_;
  DimVector batch_dims_;
  ElementType index_type_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_EXPAND_INDEX_LOOP_H_
