// Convolution, as matrix products: a block of windows is laid out as rows, and
// multiplied by the kernel.
//
// Padding is zeros, which make NaN with an infinite weight. But a convolution
// that dilates its input has terms only for the input's own elements. XLA's CPU
// backend does the same in f32.

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/types/span.h"
#include "hlo/eval/arrays.h"
#include "hlo/eval/kernels.h"
#include "hlo/eval/lane_kernels.h"
#include "hlo/eval/matmul.h"
#include "hlo/eval/strided.h"
#include "hlo/eval/window.h"
#include "hlo/ir/dim_lists.h"

namespace hlopipe::eval_internal {
namespace {

// {batch, feature, spatial...} as {batch, spatial..., feature}.
DimVector FeatureLast(Dims labels) {
  return JoinDims({{labels[0]}, labels.subspan(2), {labels[1]}});
}

// As {spatial..., input feature, output feature}, with reversals undone.
Literal KernelMatrix(const Literal& kernel, Dims labels,
                     absl::Span<const WindowDim> window) {
  const DimVector order = JoinDims({labels.subspan(2), {labels[1], labels[0]}});
  const DimVector dims = Pick(kernel.dims(), order);
  View view = {Pick(StridesOf(kernel), order)};
  for (size_t d = 0; d < window.size(); ++d) {
    if (!window[d].reversed) continue;
    view.offset += (dims[d] - 1) * view.strides[d];
    view.strides[d] = -view.strides[d];
  }
  return Extract(kernel, dims, view);
}

// Copies `features` elements from each offset after `first`, or zeros for -1.
void LayOutWindows(absl::Span<const int64_t> offsets, const Literal& input,
                   int64_t first, int64_t features, Literal& rows) {
  VisitComputeType(input.type(), [&]<typename T>(T) {
    const T* from = input.stored<T>().data() + first;
    T* to = rows.mutable_data<T>();
    for (int64_t offset : offsets) {
      if (features == 1) {  // Depthwise: not worth a call.
        *to++ = offset < 0 ? T{} : from[offset];
      } else {
        to = offset < 0 ? std::fill_n(to, features, T{})
                        : std::copy_n(from + offset, features, to);
      }
    }
  });
}

bool IsFinite(const Literal& array) {
  return VisitComputeType(array.type(), [&]<typename T>(T) {
    return absl::c_all_of(array.stored<T>(), [](T x) {
      return std::isfinite(std::real(x)) && std::isfinite(std::imag(x));
    });
  });
}

// As AddProduct, without the parts of each row whose offset is -1.
void AddExistingTerms(const MatrixProduct& whole,
                      absl::Span<const int64_t> offsets, int64_t features,
                      const Literal& windows, const Literal& kernel,
                      Literal& output) {
  const int64_t taps = whole.depth / features;
  for (int64_t i = 0; i < std::ssize(offsets); ++i) {
    if (offsets[i] < 0) continue;
    MatrixProduct part = whole;
    part.rows = 1;
    part.depth = features;
    part.lhs.offset += i * features;
    part.rhs.offset += i % taps * features * whole.rhs.row_stride;
    part.sum.offset += i / taps * whole.sum.row_stride;
    AddProduct(part, windows, kernel, output);
  }
}

}  // namespace

Literal EvaluateConvolution(const Operation& op) {
  const ElementType type = ComputeType(op.shape.type());
  if (op[0].element_count() == 0 || op[1].element_count() == 0)
    return NewZeros(type, op.shape.dims());
  const ConvolutionDims labels = op.Get(field::kDimLabels);
  const absl::Span<const WindowDim> window_dims = op.Get(field::kWindow);
  const Literal input =
      Convert(Transpose(op[0], FeatureLast(labels.input)), type).Dense();
  const Literal kernel =
      Convert(KernelMatrix(op[1], labels.kernel, window_dims), type).Dense();
  const DimVector output_order = FeatureLast(labels.output);
  Literal output = NewZeros(type, Pick(op.shape.dims(), output_order));

  const DimVector strides = RowMajorStrides(input.dims());
  Window window(window_dims, input.dims().subspan(1), Dims(strides).subspan(1));
  const int64_t features = op[1].dims()[labels.kernel[1]];
  const int64_t outputs = output.dims().back();
  const int64_t batch_groups = op.Get(field::kBatchGroupCount);
  const int64_t groups = op.Get(field::kFeatureGroupCount) * batch_groups;
  // From the inputs of one group to those of the next.
  const int64_t group_stride =
      batch_groups > 1 ? output.dims()[0] * strides[0] : features;
  const int64_t depth = window.size() * features, columns = outputs / groups;
  // With finite weights, a term of 0 is as good as none.
  const bool skips_zeros = absl::c_any_of(window_dims,
                                          [](const WindowDim& dim) {
                                            return dim.base_dilation > 1;
                                          }) &&
                           !IsFinite(kernel);

  const Dims positions = output.dims().first(output.rank() - 1);
  const int64_t total_rows = output.element_count() / outputs;
  const int64_t block_rows = std::min(kConvolutionBlockRows, total_rows);
  Literal windows = Literal::Uninitialized(type, {block_rows, depth});
  std::vector<int64_t> offsets;
  DimVector position(positions.size(), 0);
  for (int64_t first = 0; first < total_rows; first += block_rows) {
    const int64_t rows = std::min(block_rows, total_rows - first);
    offsets.clear();
    for (int64_t i = 0; i < rows; ++i, NextIndex(position, positions)) {
      for (int64_t offset : window.OffsetsAt(Dims(position).subspan(1)))
        offsets.push_back(offset < 0 ? -1 : offset + position[0] * strides[0]);
    }
    for (int64_t group = 0; group < groups; ++group) {
      LayOutWindows(offsets, input, group * group_stride, features, windows);
      const MatrixProduct product = {
          .rows = rows,
          .depth = depth,
          .columns = columns,
          .lhs = {0, depth},
          .rhs = {group * columns, outputs},
          .sum = {first * outputs + group * columns, outputs}};
      if (skips_zeros) {
        AddExistingTerms(product, offsets, features, windows, kernel, output);
      } else {
        AddProduct(product, windows, kernel, output);
      }
    }
  }
  return Transpose(output, InversePermutation(output_order));
}

}  // namespace hlopipe::eval_internal
