// Ops that read or write the diagonals of matrices.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/subject.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/checks.h"
#include "hlo/decompose/diagonal_bands.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

constexpr ElementType kIndexType = ElementType::kS64;

// All but the size of the matrices. The first versions have no input `k`.
absl::StatusOr<DiagonalBand> ReadBand(const KernelContext& ctx, int k_input) {
  DiagonalBand band;
  if (k_input >= ctx.num_inputs()) return band;
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector k, ctx.ConstantInts(k_input));
  if (k.empty() || k.size() > 2 || k.front() > k.back())
    return InvalidArgument(
        "k must be one diagonal, or a lower and an upper one");
  band.low = k.front();
  band.high = k.back();
  if (ctx.HasAttr("align")) {
    const auto align = ctx.Attr<std::string_view>("align");
    band.upper_at_right = align.starts_with("RIGHT");
    band.lower_at_right = align.ends_with("RIGHT");
  }
  return band;
}

absl::StatusOr<DiagonalBand> ReadBandOf(const KernelContext& ctx, int k_input,
                                        XlaOp matrices) {
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(matrices, 2, "input"));
  HLOPIPE_ASSIGN_OR_RETURN(DiagonalBand band, ReadBand(ctx, k_input));
  band.rows = matrices.dim(matrices.rank() - 2);
  band.columns = matrices.dims().back();
  for (const int64_t d : {band.low, band.high}) {
    if (d != 0 && (d <= -band.rows || d >= band.columns))
      return InvalidArgument(matrices.shape(), " has no diagonal ", d);
  }
  return band;
}

absl::StatusOr<XlaOp> PaddingValue(const KernelContext& ctx) {
  if (ctx.num_inputs() == 1) return IntLike(ctx.Input(0), 0);
  const XlaOp value = ctx.Input(ctx.num_inputs() - 1);
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(value, 0, "padding_value"));
  return value;
}

absl::StatusOr<XlaOp> MatrixDiagPart(const KernelContext& ctx, XlaOp matrices) {
  HLOPIPE_ASSIGN_OR_RETURN(const DiagonalBand band,
                           ReadBandOf(ctx, 1, matrices));
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp padding, PaddingValue(ctx));
  return PackDiagonals(matrices, band, padding);
}

absl::StatusOr<XlaOp> MatrixSetDiag(const KernelContext& ctx, XlaOp matrices) {
  HLOPIPE_ASSIGN_OR_RETURN(const DiagonalBand band,
                           ReadBandOf(ctx, 2, matrices));
  return UnpackDiagonals(ctx.Input(1), band,
                         matrices.dims().first(matrices.rank() - 2), matrices);
}

// A size of -1 is the least that fits; if both are, the matrices are square.
absl::Status ReadMatrixSize(const KernelContext& ctx, int64_t length,
                            DiagonalBand& band) {
  band.rows = band.columns = -1;
  if (ctx.num_inputs() > 1) {
    HLOPIPE_ASSIGN_OR_RETURN(band.rows, ctx.ConstantInt(2));
    HLOPIPE_ASSIGN_OR_RETURN(band.columns, ctx.ConstantInt(3));
  }
  const int64_t min_rows = length - std::min<int64_t>(band.high, 0);
  const int64_t min_columns = length + std::max<int64_t>(band.low, 0);
  if (band.rows == -1 && band.columns == -1)
    band.rows = band.columns = std::max(min_rows, min_columns);
  if (band.rows == -1) band.rows = min_rows;
  if (band.columns == -1) band.columns = min_columns;
  if (band.rows >= min_rows && band.columns >= min_columns &&
      band.length() == length)
    return absl::OkStatus();
  return InvalidArgument("diagonals of length ", length, " do not fit ",
                         band.rows, " rows and ", band.columns, " columns");
}

absl::StatusOr<XlaOp> MatrixDiag(const KernelContext& ctx, XlaOp packed) {
  HLOPIPE_ASSIGN_OR_RETURN(DiagonalBand band, ReadBand(ctx, 1));
  const int64_t packed_rank = band.count() == 1 ? 1 : 2;
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(packed, packed_rank, "diagonal"));
  HLOPIPE_RETURN_IF_ERROR(ReadMatrixSize(ctx, packed.dims().back(), band));
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp padding, PaddingValue(ctx));
  return UnpackDiagonals(
      packed, band, packed.dims().first(packed.rank() - packed_rank), padding);
}

absl::StatusOr<XlaOp> Diag(const KernelContext&, XlaOp x) {
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(x, 1, "diagonal"));
  const int64_t size = x.shape().element_count();
  const XlaOp matrix = UnpackDiagonals(
      Reshape(x, {size}), {.rows = size, .columns = size}, {}, IntLike(x, 0));
  return Reshape(matrix, JoinDims({x.dims(), x.dims()}));
}

absl::StatusOr<XlaOp> DiagPart(const KernelContext&, XlaOp x) {
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(x, 2, "input"));
  const Dims half = x.dims().first(x.rank() / 2);
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(x, JoinDims({half, half}), "input"));
  const int64_t size = CheckedElementCount(half);
  const XlaOp diagonal = PackDiagonals(
      Reshape(x, {size, size}), {.rows = size, .columns = size}, IntLike(x, 0));
  return Reshape(diagonal, half);
}

absl::StatusOr<XlaOp> MatrixBandPart(const KernelContext& ctx, XlaOp x) {
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(x, 2, "input"));
  const Shape grid = ctx.builder()->MakeShape(kIndexType, x.dims().last(2));
  const XlaOp row = Iota(ctx.builder(), grid, 0);
  const XlaOp column = Iota(ctx.builder(), grid, 1);
  XlaOp kept;
  for (const int i : {1, 2}) {
    const XlaOp limit = ConvertElementType(ctx.Input(i), kIndexType);
    HLOPIPE_RETURN_IF_ERROR(
        ExpectRank(limit, 0, i == 1 ? "num_lower" : "num_upper"));
    // A negative limit keeps the whole triangle.
    const std::optional<Literal> known = ctx.TryConstantInput(i);
    if (known && known->GetInt() < 0) continue;
    XlaOp inside = Le(i == 1 ? row - column : column - row, limit);
    if (!known) inside = inside | Lt(limit, 0);
    kept = kept.valid() ? kept & inside : inside;
  }
  return kept.valid() ? Select(BroadcastTo(kept, x.dims()), x, 0) : x;
}

}  // namespace

void AddDiagonalKernels(KernelRegistry& kernels) {
  kernels.Add("Diag", OnTensor(Diag));
  kernels.Add("DiagPart", OnTensor(DiagPart));
  kernels.Add("MatrixBandPart", OnTensor(MatrixBandPart));
  for (const std::string_view version : {"", "V2", "V3"}) {
    kernels.Add(absl::StrCat("MatrixDiag", version), OnTensor(MatrixDiag));
    kernels.Add(absl::StrCat("MatrixDiagPart", version),
                OnTensor(MatrixDiagPart));
    kernels.Add(absl::StrCat("MatrixSetDiag", version),
                OnTensor(MatrixSetDiag));
  }
}

}  // namespace hlopipe::kernels
