#include "compiler/cpu/plan/library.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "compiler/cpu/plan/lapack.h"
#include "compiler/cpu/runtime/runtime.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ops/dot.h"
#include "hlo/ops/window.h"

namespace hlopipe::cpu_internal {
namespace {

using cpu_runtime::Convolution;
using cpu_runtime::MatrixProducts;
using cpu_runtime::Number;

// Several dimensions that step through memory as one.
struct Axis {
  int64_t size = 1;
  int64_t stride = 0;
};

std::optional<Axis> Coalesce(Shape shape, Dims dimensions) {
  const DimVector strides = RowMajorStrides(shape.dims());
  Axis axis;
  for (int64_t d : dimensions) {
    if (shape.dim(d) == 1) continue;
    if (axis.size > 1 && axis.stride != strides[d] * shape.dim(d))
      return std::nullopt;
    axis = {axis.size * shape.dim(d), strides[d]};
  }
  if (axis.size > kMaxLibrarySize || axis.stride > kMaxLibrarySize)
    return std::nullopt;
  return axis;
}

std::optional<MatrixProducts::Operand> AsMatrices(Shape shape, Dims batch,
                                                  Dims row_dims,
                                                  Dims column_dims) {
  const std::optional<Axis> rows = Coalesce(shape, row_dims),
                            columns = Coalesce(shape, column_dims);
  if (!rows || !columns || (rows->stride != 1 && columns->stride != 1))
    return std::nullopt;
  const bool transposed = columns->stride != 1;
  MatrixProducts::Operand operand = {
      transposed, transposed ? columns->stride : rows->stride};
  absl::c_copy(Pick(RowMajorStrides(shape.dims()), batch),
               operand.batch_strides);
  return operand;
}

std::optional<LibraryCall> Dot(const Instruction* dot, Number number) {
  const DotOperand lhs(dot, 0), rhs(dot, 1);
  if (lhs.batch.size() > MatrixProducts::kMaxBatchRank) return std::nullopt;
  const auto a = AsMatrices(lhs.value->shape(), lhs.batch, lhs.free,
                            lhs.contracting),
             b = AsMatrices(rhs.value->shape(), rhs.batch, rhs.contracting,
                            rhs.free);
  if (!a || !b) return std::nullopt;
  MatrixProducts products = {.number = number,
                             .m = lhs.SizeOf(lhs.free),
                             .n = rhs.SizeOf(rhs.free),
                             .k = TermsOfProduct(dot),
                             .batch_rank = std::ssize(lhs.batch),
                             .lhs = *a,
                             .rhs = *b};
  absl::c_copy(Pick(lhs.value->shape().dims(), lhs.batch),
               products.batch_sizes);
  return LibraryCall::Of("hlopipe_cpu_multiply", products);
}

// oneDNN fails at run time on huge steps, and the holes of a dilated input have
// to be written out for it.
bool IsModest(const WindowDim& dim) {
  constexpr int64_t kMaxStep = 1 << 12, kMaxBaseDilation = 32;
  return std::max({dim.stride, dim.window_dilation, dim.padding_low,
                   dim.padding_high}) <= kMaxStep &&
         dim.base_dilation <= kMaxBaseDilation;
}

Convolution::Array InOrder(Shape shape, Dims order) {
  Convolution::Array array = {};
  absl::c_copy(Pick(shape.dims(), order), array.sizes);
  absl::c_copy(Pick(RowMajorStrides(shape.dims()), order), array.strides);
  return array;
}

std::optional<LibraryCall> Convolve(const Instruction* instruction) {
  const absl::Span<const WindowDim> window = instruction->Get(field::kWindow);
  const ConvolutionDims dims = instruction->Get(field::kDimLabels);
  const bool dilates = WindowView(instruction).DilatesInput();
  Convolution convolution = {
      .spatial_rank = std::ssize(window),
      .groups = instruction->Get(field::kFeatureGroupCount),
      .input = InOrder(instruction->operand(0)->shape(), dims.input),
      .kernel = InOrder(instruction->operand(1)->shape(), dims.kernel),
      .output = InOrder(instruction->shape(), dims.output)};
  for (size_t d = 0; d < window.size(); ++d) {
    const WindowDim& dim = window[d];
    if (dim.reversed ||
        (!dilates && std::min(dim.padding_low, dim.padding_high) < 0))
      return std::nullopt;
    convolution.strides[d] = dim.stride;
    convolution.gaps[d] = dim.window_dilation - 1;
    convolution.input_dilations[d] = dim.base_dilation;
    convolution.padding_low[d] = dim.padding_low;
    convolution.padding_high[d] = dim.padding_high;
  }
  if (!dilates) return LibraryCall::Of("hlopipe_cpu_convolve", convolution);
  // No machine has this much, and it is still exact as a double.
  constexpr double kTooManyFloats = 0x1p50;
  double floats = static_cast<double>(convolution.input.sizes[0]) *
                  static_cast<double>(convolution.input.sizes[1]);
  for (int64_t d = 0; d < convolution.spatial_rank; ++d)
    floats *= static_cast<double>(convolution.SpreadSize(d));
  if (floats >= kTooManyFloats) return std::nullopt;
  LibraryCall call =
      LibraryCall::Of("hlopipe_cpu_convolve_dilated", convolution);
  call.scratch_floats = static_cast<int64_t>(floats);
  return call;
}

std::optional<LibraryCall> Triangular(std::string_view function,
                                      const Instruction* instruction,
                                      Number number) {
  const Dims dims = instruction->shape().dims();
  const TransposeKind transpose = instruction->Get(field::kTransposeA);
  if (std::ranges::max(dims.last(2)) > kMaxLibrarySize) return std::nullopt;
  return LibraryCall::Of(
      function, cpu_runtime::Triangles{
                    .number = number,
                    .batch = CheckedElementCount(dims.first(dims.size() - 2)),
                    .rows = dims.end()[-2],
                    .columns = dims.back(),
                    .lower = instruction->Get(field::kLower),
                    .left_side = instruction->Get(field::kLeftSide),
                    .unit_diagonal = instruction->Get(field::kUnitDiagonal),
                    .transposed = transpose != TransposeKind::kNone,
                    .conjugated = transpose == TransposeKind::kAdjoint &&
                                  IsComplex(instruction->type())});
}

std::optional<LibraryCall> Fourier(const Instruction* fft, Number number) {
  const Shape from = fft->operand(0)->shape();
  const std::optional<Number> from_number = NumberOf(from.type());
  const int64_t rank = fft->Get(field::kFftLength).size();
  if (!from_number || rank > cpu_runtime::Fourier::kMaxRank)
    return std::nullopt;
  const FftType type = fft->Get(field::kFftType);
  cpu_runtime::Fourier fourier = {
      *from_number, number, from.element_count(), rank,
      type == FftType::kIfft || type == FftType::kIrfft};
  absl::c_copy(from.dims().last(rank), fourier.from);
  absl::c_copy(fft->shape().dims().last(rank), fourier.to);
  return LibraryCall::Of("hlopipe_cpu_fourier", fourier);
}

}  // namespace

std::optional<Number> NumberOf(ElementType type) {
  switch (type) {
    case ElementType::kF32:
      return Number::kF32;
    case ElementType::kF64:
      return Number::kF64;
    case ElementType::kC64:
      return Number::kC64;
    case ElementType::kC128:
      return Number::kC128;
    default:
      return std::nullopt;
  }
}

std::optional<LibraryCall> AsLibraryCall(const Instruction* instruction) {
  if (instruction->is(Opcode::kCustomCall)) return AsLapackCall(instruction);
  const std::optional<Number> number = NumberOf(instruction->type());
  if (!number) return std::nullopt;
  bool has_one_type = true;
  for (const Instruction* operand : instruction->operands()) {
    if (operand->shape().is_empty_array()) return std::nullopt;
    has_one_type &= operand->type() == instruction->type();
  }
  if (instruction->is(Opcode::kFft)) return Fourier(instruction, *number);
  if (!has_one_type) return std::nullopt;
  switch (instruction->opcode()) {
    case Opcode::kDot:
      return IsLargeProduct(instruction) ? Dot(instruction, *number)
                                         : std::nullopt;
    case Opcode::kConvolution:
      return IsLargeProduct(instruction) && number == Number::kF32
                 ? Convolve(instruction)
                 : std::nullopt;
    case Opcode::kCholesky:
      return Triangular("hlopipe_cpu_cholesky", instruction, *number);
    case Opcode::kTriangularSolve:
      return Triangular("hlopipe_cpu_solve", instruction, *number);
    default:
      return std::nullopt;
  }
}

bool IsLargeProduct(const Instruction* instruction) {
  const int64_t terms = TermsOfProduct(instruction),
                count = instruction->shape().element_count();
  const double work = static_cast<double>(terms) * static_cast<double>(count);
  if (instruction->is(Opcode::kConvolution)) {
    const int64_t spatial_rank = instruction->Get(field::kWindow).size();
    return work >= 1 << 18 && !IsFilter(instruction) && spatial_rank >= 1 &&
           spatial_rank <= Convolution::kMaxSpatialRank &&
           instruction->Get(field::kBatchGroupCount) == 1 &&
           absl::c_all_of(instruction->Get(field::kWindow), IsModest);
  }
  if (work < 1 << 12 || terms == 1) return false;
  // A matrix times a vector reads each element once, so packing it for a
  // library would only cost.
  const DotOperand lhs(instruction, 0);
  const int64_t batch = lhs.SizeOf(lhs.batch);
  return work >= 512.0 * batch &&
         absl::c_all_of(
             instruction->operands(), [&](const Instruction* operand) {
               return operand->shape().element_count() / terms > batch;
             });
}

bool IsFilter(const Instruction* instruction) {
  constexpr int64_t kMostFeatures = 2, kLeastWidth = 16;
  const ConvolutionView view(instruction);
  const Shape output = instruction->shape();
  const Dims spatial = view.output().spatial;
  const int64_t last = LastLongDimension(output),
                d = absl::c_find(spatial, last) - spatial.begin();
  return d < std::ssize(spatial) && output.dim(last) >= kLeastWidth &&
         view.input().spatial[d] == LastLongDimension(view.input_shape()) &&
         view.window().dims()[d].stride == 1 && !view.window().DilatesInput() &&
         view.batch_groups() == 1 &&
         output.dim(view.output().feature) <=
             kMostFeatures * view.feature_groups();
}

int64_t LastLongDimension(Shape shape) {
  int64_t d = shape.rank() - 1;
  while (d > 0 && shape.dim(d) == 1) --d;
  return d;
}

int64_t TermsOfProduct(const Instruction* instruction) {
  return instruction->is(Opcode::kDot) ? DotView(instruction).terms()
                                       : ConvolutionView(instruction).terms();
}

}  // namespace hlopipe::cpu_internal
