#include "passes/legalize/forms.h"

#include <cstdint>

#include "absl/algorithm/container.h"
#include "absl/types/span.h"
#include "hlo/ops/dot.h"
#include "hlo/ops/window.h"

namespace hlopipe {
namespace {

using enum Opcode;

bool IsMatrixProduct(const Instruction* dot) {
  const DotOperand lhs(dot, 0), rhs(dot, 1);
  const int64_t batch_rank = lhs.batch.size();
  return lhs.batch == Sequence(batch_rank) && rhs.batch == lhs.batch &&
         lhs.free == DimVector{batch_rank} &&
         lhs.contracting == Dims{batch_rank + 1} &&
         rhs.contracting == Dims{batch_rank} && rhs.free.size() == 1;
}

bool IsUngrouped(const Instruction* convolution) {
  const ConvolutionView view(convolution);
  return view.feature_groups() == 1 && view.batch_groups() == 1;
}

bool IsUndilated(const Instruction* instruction) {
  return absl::c_all_of(
      WindowView(instruction).dims(), [](const WindowDim& dim) {
        return dim.base_dilation == 1 && dim.window_dilation == 1;
      });
}

bool IsUnstable(const Instruction* sort) {
  return !sort->Get(field::kIsStable);
}

bool IsPartialOrder(const Instruction* compare) {
  return compare->Get(field::kComparisonType) != ComparisonType::kTotalOrder;
}

constexpr NamedForm kForms[] = {
    {kCompare, "partial-order", "no comparisons in total order",
     IsPartialOrder},
    {kConvolution, "undilated", "no dilated convolutions", IsUndilated},
    {kConvolution, "ungrouped", "no grouped convolutions", IsUngrouped},
    {kDot, "matrix-product", "dots of [..., m, k] and [..., k, n] only",
     IsMatrixProduct},
    {kReduceWindow, "undilated", "no dilated windows", IsUndilated},
    {kSort, "unstable", "no stable sorts", IsUnstable},
};

}  // namespace

absl::Span<const NamedForm> NamedForms() { return kForms; }

}  // namespace hlopipe
