// Operations that fold many elements into one. Each result starts from its
// initial value, and takes its elements in row-major order.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/base/status_macros.h"
#include "hlo/eval/arrays.h"
#include "hlo/eval/kernels.h"
#include "hlo/eval/scalar_function.h"
#include "hlo/eval/strided.h"
#include "hlo/eval/window.h"
#include "hlo/ir/dim_lists.h"

namespace hlopipe::eval_internal {
namespace {

// The arrays of a reduce or a reduce-window, whose operands are the inputs and
// then their initial values.
struct Reduction {
  explicit Reduction(const Operation& op) {
    const size_t count = op.values.size() / 2;
    for (size_t i = 0; i < count; ++i) {
      inputs.push_back(op[i].Dense());
      totals.push_back(NewFilled(Convert(op[count + i], op.result(i).type()),
                                 op.result(i).dims()));
    }
  }

  Values inputs, totals;
};

// With `across_results`, rows run along the longest dimension that is kept, so
// that their lanes are independent.
Walk ReductionWalk(Dims dims, Dims reduced, bool across_results) {
  const DimVector kept = OtherDims(dims.size(), reduced);
  const DimVector kept_strides = RowMajorStrides(Pick(dims, kept));
  DimVector to_strides(dims.size(), 0);
  for (size_t i = 0; i < kept.size(); ++i)
    to_strides[kept[i]] = kept_strides[i];
  DimVector order = Sequence(dims.size());
  if (across_results && !kept.empty()) {
    const int64_t longest = *absl::c_max_element(
        kept, [&](int64_t a, int64_t b) { return dims[a] < dims[b]; });
    std::rotate(order.begin() + longest, order.begin() + longest + 1,
                order.end());
  }
  return Walk(Pick(dims, order), Pick(to_strides, order),
              Pick(RowMajorStrides(dims), order));
}

bool IsSumOfFloats(const Operation& op) {
  const Instruction* sole = SoleOperation(op.callees[0], 0, 1);
  return sole != nullptr && sole->is(Opcode::kAdd) && IsFloat(sole->type());
}

// As in XLA's evaluator, so that a long sum does not lose its small terms.
Literal SumInDoubles(const Operation& op) {
  const Literal input = Convert(op[0], ElementType::kF64).Dense();
  Literal sums =
      NewFilled(Convert(op[1], ElementType::kF64), op.result(0).dims());
  const FoldKernel add = FindFoldKernel(Opcode::kAdd, ElementType::kF64);
  ReductionWalk(input.dims(), op.dimensions(), /*across_results=*/false)
      .Run(0, 0, [&](const Row& row) {
        add(row, sums.mutable_data(), input.bytes().data());
      });
  return op.Pack({Convert(sums, op.result(0).type())});
}

// The dimensions from the result on are merely carried along.
size_t WindowedRank(absl::Span<const WindowDim> window) {
  size_t rank = window.size();
  while (rank > 0 && window[rank - 1] == WindowDim()) --rank;
  return rank;
}

}  // namespace

absl::StatusOr<Literal> EvaluateReduce(const Operation& op) {
  if (IsSumOfFloats(op)) return SumInDoubles(op);
  Reduction arrays(op);
  Reducer reducer(op.callees[0], absl::MakeSpan(arrays.totals), arrays.inputs,
                  op[0].element_count(), op.runtime);
  HLOPIPE_RETURN_IF_ERROR(reducer.status());
  ReductionWalk(op[0].dims(), op.dimensions(), !reducer.folds_quickly())
      .Run(0, 0, [&](const Row& row) { reducer.Fold(row); });
  HLOPIPE_RETURN_IF_ERROR(reducer.status());
  return op.Pack(arrays.totals);
}

// Padding and holes are skipped, as XLA's backends do.
absl::StatusOr<Literal> EvaluateReduceWindow(const Operation& op) {
  Reduction arrays(op);
  const int64_t count = arrays.totals[0].element_count();
  if (count == 0) return op.Pack(arrays.totals);
  const absl::Span<const WindowDim> dims = op.Get(field::kWindow);
  const size_t rank = WindowedRank(dims);
  Window window(dims.first(rank), op[0].dims(), RowMajorStrides(op[0].dims()));
  Reducer reducer(op.callees[0], absl::MakeSpan(arrays.totals), arrays.inputs,
                  1.0 * count * window.size(), op.runtime);
  Row row = {.count = CheckedElementCount(op[0].dims().subspan(rank)),
             .to_stride = 1,
             .from_stride = 1};
  DimVector position(rank, 0);
  do {
    HLOPIPE_RETURN_IF_ERROR(reducer.status());
    for (int64_t offset : window.OffsetsAt(position)) {
      row.from = offset;
      if (offset >= 0) reducer.Fold(row);
    }
    row.to += row.count;
  } while (NextIndex(position, op.result(0).dims().first(rank)));
  HLOPIPE_RETURN_IF_ERROR(reducer.status());
  return op.Pack(arrays.totals);
}

absl::StatusOr<Literal> EvaluateSelectAndScatter(const Operation& op) {
  const Literal operand = op[0].Dense(), source = op[1].Dense();
  Literal result = NewFilled(Convert(op[2], op.shape.type()), operand.dims());
  if (source.element_count() == 0) return result;
  Window window(op.Get(field::kWindow), operand.dims(),
                RowMajorStrides(operand.dims()));
  ScalarFunction select(
      op.callees[0], {operand.type(), operand.type()}, {ElementType::kPred},
      1.0 * source.element_count() * window.size(), op.runtime);
  Reducer scatter(op.callees[1], {&result, 1}, {&source, 1},
                  source.element_count(), op.runtime);
  DimVector position(source.rank(), 0);
  for (int64_t i = 0; i < source.element_count() && select.status().ok() &&
                      scatter.status().ok();
       ++i, NextIndex(position, source.dims())) {
    int64_t chosen = -1;
    for (int64_t offset : window.OffsetsAt(position)) {
      if (offset < 0) continue;
      char keep = 0;
      if (chosen >= 0)
        select.Run({LanesOf(operand, chosen), LanesOf(operand, offset)},
                   {{&keep, 1}}, 1);
      if (!keep) chosen = offset;
    }
    if (chosen >= 0) scatter.Fold({.count = 1, .to = chosen, .from = i});
  }
  HLOPIPE_RETURN_IF_ERROR(select.status());
  HLOPIPE_RETURN_IF_ERROR(scatter.status());
  return result;
}

}  // namespace hlopipe::eval_internal
