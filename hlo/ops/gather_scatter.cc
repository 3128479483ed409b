#include "hlo/ops/gather_scatter.h"

#include <cstddef>
#include <cstdint>
#include <iterator>

namespace hlopipe {

const GatherScatterFields& GatherScatterFields::Of(Opcode opcode) {
  static constexpr GatherScatterFields kOfGather = {
      field::kOffsetDims, field::kCollapsedSliceDims, field::kStartIndexMap,
      field::kOperandBatchingDims, field::kStartIndicesBatchingDims};
  static constexpr GatherScatterFields kOfScatter = {
      field::kUpdateWindowDims, field::kInsertedWindowDims,
      field::kScatterDimsToOperandDims, field::kInputBatchingDims,
      field::kScatterIndicesBatchingDims};
  return opcode == Opcode::kGather ? kOfGather : kOfScatter;
}

GatherScatterRoles::GatherScatterRoles(Opcode opcode, Properties properties,
                                       int64_t operand_rank,
                                       int64_t indices_rank)
    : index_vector(properties.Get(field::kIndexVectorDim)) {
  const GatherScatterFields& fields = GatherScatterFields::Of(opcode);
  collapsed = properties.Get(fields.collapsed);
  operand_batching = properties.Get(fields.operand_batching);
  spanned = OtherDims(operand_rank, collapsed, operand_batching);
  indexed = properties.Get(fields.indexed);
  indices_batch = OtherDims(indices_rank, {index_vector});
  indices_batching = properties.Get(fields.indices_batching);
  window = properties.Get(fields.window);
  batch = OtherDims(std::ssize(window) + std::ssize(indices_batch), window);
}

DimVector GatherScatterView::WindowSizes() const {
  const GatherScatterRoles dims = roles();
  DimVector sizes(operand_shape().rank(), 1);
  for (size_t i = 0; i < dims.spanned.size(); ++i)
    sizes[dims.spanned[i]] = stack_shape().dim(dims.window[i]);
  return sizes;
}

}  // namespace hlopipe
