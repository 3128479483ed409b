// Ops that read or write the diagonals of matrices.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/arithmetic.h"
#include "compiler/tf2xla/kernels/array_operands.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/indexing.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "compiler/tf2xla/kernels/subject.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

constexpr ElementType kIndexType = ElementType::kS64;

// Some neighbouring diagonals of matrices. Diagonal d has the elements whose
// column is d past their row. Packed, they are rows of one length, the highest
// first, and the shorter ones are padded on one side.
struct Band {
  int64_t count() const { return high - low + 1; }
  int64_t length() const {
    return std::max<int64_t>(0, std::min(rows + std::min<int64_t>(high, 0),
                                         columns - std::max<int64_t>(low, 0)));
  }
  DimVector PackedDims(Dims batch) const {
    return low == high ? JoinDims({batch, {length()}})
                       : JoinDims({batch, {count(), length()}});
  }

  int64_t low = 0;
  int64_t high = 0;
  bool upper_at_right = false;
  bool lower_at_right = false;
  int64_t rows = 0;
  int64_t columns = 0;
};

// All but the size of the matrices. The first versions have no input `k`.
absl::StatusOr<Band> ReadBand(const KernelContext& ctx, int k_input) {
  Band band;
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

absl::StatusOr<Band> ReadBandOf(const KernelContext& ctx, int k_input,
                                XlaOp matrices) {
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(matrices, 2, "input"));
  HLOPIPE_ASSIGN_OR_RETURN(Band band, ReadBand(ctx, k_input));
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

// The row and the column of each element of a matrix.
std::pair<XlaOp, XlaOp> Grid(XlaBuilder* builder, int64_t rows,
                             int64_t columns) {
  const Shape shape = builder->MakeShape(kIndexType, {rows, columns});
  return {Iota(builder, shape, 0), Iota(builder, shape, 1)};
}

XlaOp LengthOf(const Band& band, XlaOp d) {
  return Min(Min(d, 0) + IntLike(d, band.rows),
             IntLike(d, band.columns) - Max(d, 0));
}

// Where the diagonals `d` start in their packed rows.
XlaOp StartOf(const Band& band, XlaOp d) {
  if (!band.upper_at_right && !band.lower_at_right) return IntLike(d, 0);
  const XlaOp slack = IntLike(d, band.length()) - LengthOf(band, d);
  if (band.upper_at_right && band.lower_at_right) return slack;
  return Select(band.upper_at_right ? Gt(d, 0) : Lt(d, 0), slack, 0);
}

XlaOp Flattened(XlaOp matrices) {
  return Collapse(matrices, {matrices.rank() - 2, matrices.rank() - 1});
}

absl::StatusOr<XlaOp> Pack(XlaOp matrices, const Band& band, XlaOp padding) {
  const DimVector dims =
      band.PackedDims(matrices.dims().first(matrices.rank() - 2));
  if (matrices.shape().is_empty_array()) return Broadcast(padding, dims);
  const int64_t last = matrices.rank() - 2;
  if (band.count() == 1) {
    const int64_t first = band.low >= 0 ? band.low : -band.low * band.columns;
    const int64_t step = band.columns + 1;
    return SliceInDim(Flattened(matrices), first,
                      first + (band.length() - 1) * step + 1, step, last);
  }
  const auto [packed_row, place] =
      Grid(matrices.builder(), band.count(), band.length());
  const XlaOp d = IntLike(place, band.high) - packed_row;
  const XlaOp along = place - StartOf(band, d);
  const XlaOp source =
      (along - Min(d, 0)) * IntLike(d, band.columns) + along + Max(d, 0);
  const XlaOp packed = GatherAlong(Flattened(matrices), source, last);
  return Select(BroadcastTo(Ge(along, 0) & Lt(along, LengthOf(band, d)), dims),
                packed, padding);
}

// Matrices with those diagonals, and elsewhere what `others` has.
absl::StatusOr<XlaOp> Unpack(XlaOp packed, const Band& band, Dims batch,
                             XlaOp others) {
  HLOPIPE_RETURN_IF_ERROR(
      ExpectDims(packed, band.PackedDims(batch), "diagonal"));
  const DimVector dims = JoinDims({batch, {band.rows, band.columns}});
  if (packed.shape().is_empty_array()) return BroadcastTo(others, dims);
  const auto [row, column] = Grid(packed.builder(), band.rows, band.columns);
  const XlaOp d = column - row;
  const int64_t last = batch.size();
  if (band.count() == 1) {
    const int64_t before = std::max<int64_t>(band.low, 0);
    const XlaOp by_column = PadInDim(packed, IntLike(packed, 0), last, before,
                                     band.columns - before - band.length());
    const XlaOp spread =
        BroadcastInDim(by_column, dims, OtherDims(dims.size(), {last}));
    return Select(
        BroadcastTo(band.low == 0 ? Eq(row, column) : Eq(d, band.low), dims),
        spread, others);
  }
  const XlaOp source = (IntLike(d, band.high) - d) * IntLike(d, band.length()) +
                       Min(row, column) + StartOf(band, d);
  const XlaOp spread = GatherAlong(Flattened(packed), source, last);
  return Select(BroadcastTo(Ge(d, band.low) & Le(d, band.high), dims), spread,
                others);
}

absl::StatusOr<XlaOp> MatrixDiagPart(const KernelContext& ctx, XlaOp matrices) {
  HLOPIPE_ASSIGN_OR_RETURN(const Band band, ReadBandOf(ctx, 1, matrices));
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp padding, PaddingValue(ctx));
  return Pack(matrices, band, padding);
}

absl::StatusOr<XlaOp> MatrixSetDiag(const KernelContext& ctx, XlaOp matrices) {
  HLOPIPE_ASSIGN_OR_RETURN(const Band band, ReadBandOf(ctx, 2, matrices));
  return Unpack(ctx.Input(1), band, matrices.dims().first(matrices.rank() - 2),
                matrices);
}

// A size of -1 is the least that fits; if both are, the matrices are square.
absl::Status ReadMatrixSize(const KernelContext& ctx, int64_t length,
                            Band& band) {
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
  HLOPIPE_ASSIGN_OR_RETURN(Band band, ReadBand(ctx, 1));
  const int64_t packed_rank = band.count() == 1 ? 1 : 2;
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(packed, packed_rank, "diagonal"));
  HLOPIPE_RETURN_IF_ERROR(ReadMatrixSize(ctx, packed.dims().back(), band));
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp padding, PaddingValue(ctx));
  return Unpack(packed, band, packed.dims().first(packed.rank() - packed_rank),
                padding);
}

absl::StatusOr<XlaOp> Diag(const KernelContext&, XlaOp x) {
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(x, 1, "diagonal"));
  const int64_t size = x.shape().element_count();
  HLOPIPE_ASSIGN_OR_RETURN(
      const XlaOp matrix,
      Unpack(Reshape(x, {size}), {.rows = size, .columns = size}, {},
             IntLike(x, 0)));
  return Reshape(matrix, JoinDims({x.dims(), x.dims()}));
}

absl::StatusOr<XlaOp> DiagPart(const KernelContext&, XlaOp x) {
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(x, 2, "input"));
  const Dims half = x.dims().first(x.rank() / 2);
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(x, JoinDims({half, half}), "input"));
  const int64_t size = CheckedElementCount(half);
  HLOPIPE_ASSIGN_OR_RETURN(
      const XlaOp diagonal,
      Pack(Reshape(x, {size, size}), {.rows = size, .columns = size},
           IntLike(x, 0)));
  return Reshape(diagonal, half);
}

absl::StatusOr<XlaOp> MatrixBandPart(const KernelContext& ctx, XlaOp x) {
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(x, 2, "input"));
  const auto [row, column] =
      Grid(ctx.builder(), x.dim(x.rank() - 2), x.dims().back());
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
