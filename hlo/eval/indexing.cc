// Gather and scatter. Both pair each index vector with a window of the operand,
// and with a slice of an array that holds all the windows: the result of a
// gather, the updates of a scatter.

#include <cstddef>
#include <cstdint>
#include <iterator>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/base/status_macros.h"
#include "hlo/eval/arrays.h"
#include "hlo/eval/kernels.h"
#include "hlo/eval/scalar_function.h"
#include "hlo/eval/strided.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ops/gather_scatter.h"

namespace hlopipe::eval_internal {
namespace {

class Windows {
 public:
  enum OutOfRange { kClamp, kSkip };

  Windows(const Operation& op, Dims operand, int64_t indices_rank, Dims windows)
      : dims_(op.opcode, op.properties, std::ssize(operand), indices_rank),
        operand_(operand),
        windows_(windows) {}

  DimVector sizes() const { return Pick(windows_, dims_.window); }
  DimVector operand_strides() const {
    return Pick(RowMajorStrides(operand_), dims_.spanned);
  }
  DimVector window_strides() const {
    return Pick(RowMajorStrides(windows_), dims_.window);
  }

  // Visits where each window starts, in the operand and among the windows.
  void ForEach(const Literal& indices, OutOfRange out_of_range,
               absl::FunctionRef<void(int64_t, int64_t)> visit) const;

 private:
  GatherScatterRoles dims_;
  Dims operand_, windows_;
};

void Windows::ForEach(const Literal& indices, OutOfRange out_of_range,
                      absl::FunctionRef<void(int64_t, int64_t)> visit) const {
  const DimVector strides = RowMajorStrides(operand_);
  DimVector last_start(operand_.begin(), operand_.end());
  for (int64_t d : dims_.collapsed) --last_start[d];
  for (size_t i = 0; i < dims_.spanned.size(); ++i)
    last_start[dims_.spanned[i]] -= windows_[dims_.window[i]];

  // Each of these has a stride for each batch dimension.
  const DimVector& batch = dims_.indices_batch;
  const DimVector index_strides = RowMajorStrides(indices.dims());
  const DimVector in_indices = Pick(index_strides, batch);
  const DimVector in_windows = Pick(RowMajorStrides(windows_), dims_.batch);
  DimVector in_operand(indices.rank(), 0);
  for (size_t i = 0; i < dims_.indices_batching.size(); ++i)
    in_operand[dims_.indices_batching[i]] = strides[dims_.operand_batching[i]];
  in_operand = Pick(in_operand, batch);

  const int64_t component_stride = dims_.index_vector < indices.rank()
                                       ? index_strides[dims_.index_vector]
                                       : 0;
  const int64_t margin = out_of_range == kSkip;
  const DimVector batch_sizes = Pick(indices.dims(), batch);
  DimVector index(batch.size(), 0);
  do {
    int64_t start = OffsetOf(index, in_operand);
    int64_t component = OffsetOf(index, in_indices);
    bool inside = true;
    for (int64_t d : dims_.indexed) {
      const int64_t at =
          ClampedIndex(indices, component, -margin, last_start[d] + margin);
      inside &= at >= 0 && at <= last_start[d];
      start += at * strides[d];
      component += component_stride;
    }
    if (inside) visit(start, OffsetOf(index, in_windows));
  } while (NextIndex(index, batch_sizes));
}

}  // namespace

Literal EvaluateGather(const Operation& op) {
  if (op[0].is_splat()) return op[0].Splat(op.shape.dims());
  if (op[0].element_count() == 0)
    return NewZeros(op[0].type(), op.shape.dims());
  const Windows windows(op, op[0].dims(), op[1].rank(), op.shape.dims());
  Literal result = Literal::Uninitialized(op[0].type(), op.shape.dims());
  const Walk walk(windows.sizes(), windows.window_strides(),
                  windows.operand_strides());
  windows.ForEach(op[1], Windows::kClamp, [&](int64_t from, int64_t to) {
    walk.Run(to, from, [&](const Row& row) { CopyRow(row, result, op[0]); });
  });
  return result;
}

absl::StatusOr<Literal> EvaluateScatter(const Operation& op) {
  const size_t count = op.values.size() / 2;
  Values results, updates;
  for (size_t i = 0; i < count; ++i) {
    results.push_back(NewCopy(Convert(op[i], op.result(i).type())));
    updates.push_back(op[count + 1 + i].Dense());
  }
  if (updates[0].element_count() == 0 || results[0].element_count() == 0)
    return op.Pack(results);
  const Windows windows(op, results[0].dims(), op[count].rank(),
                        updates[0].dims());
  Reducer reducer(op.callees[0], absl::MakeSpan(results), updates,
                  updates[0].element_count(), op.runtime);
  HLOPIPE_RETURN_IF_ERROR(reducer.status());
  const Walk walk(windows.sizes(), windows.operand_strides(),
                  windows.window_strides());
  windows.ForEach(op[count], Windows::kSkip, [&](int64_t to, int64_t from) {
    walk.Run(to, from, [&](const Row& row) { reducer.Fold(row); });
  });
  HLOPIPE_RETURN_IF_ERROR(reducer.status());
  return op.Pack(results);
}

}  // namespace hlopipe::eval_internal
