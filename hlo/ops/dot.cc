#include "hlo/ops/dot.h"

#include <cstddef>
#include <cstdint>

#include "absl/algorithm/container.h"
#include "hlo/ir/dim_lists.h"

namespace hlopipe {

DotRoles::DotRoles(Properties properties, size_t side, int64_t rank)
    : batch(properties.Get(kBatchFields[side])),
      contracting(properties.Get(kContractingFields[side])),
      groups(side == 1 ? properties.Get(field::kRhsGroupDims) : Dims()),
      free(OtherDims(rank, JoinDims({batch, groups}), contracting)) {}

int64_t DotView::terms() const {
  return CheckedElementCount(
      Pick(instruction()->operand(0)->shape().dims(),
           instruction()->Get(field::kLhsContractingDims)));
}

DimVector DotView::DimsOfGroupSizes() const {
  const DotOperand left = lhs();
  const bool is_summed = absl::c_linear_search(left.contracting, ragged_dim());
  DimVector dims =
      JoinDims({left.batch, is_summed ? left.contracting : Dims(left.free)});
  dims.erase(absl::c_find(dims, ragged_dim()), dims.end());
  return dims;
}

bool DotView::HasFittingGroupSizes() const {
  const Dims sizes = instruction()->operand(2)->shape().dims();
  return sizes.size() == 1 ||
         Pick(instruction()->operand(0)->shape().dims(), DimsOfGroupSizes()) ==
             sizes.first(sizes.size() - 1);
}

}  // namespace hlopipe
