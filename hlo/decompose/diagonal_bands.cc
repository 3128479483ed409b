#include "hlo/decompose/diagonal_bands.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/ops_internal.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/checks.h"
#include "hlo/decompose/indexing.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/shape.h"

namespace hlopipe {
namespace {

using internal::WithBuilder;

constexpr ElementType kIndexType = ElementType::kS64;

absl::Status CheckBand(const DiagonalBand& band) {
  if (CheckedElementCount({band.rows, band.columns}) < 0)
    return InvalidArgument("no matrix has ", band.rows, " rows and ",
                           band.columns, " columns");
  if (band.low > band.high || band.low < -kMaxElementCount ||
      band.high > kMaxElementCount)
    return InvalidArgument("there are no diagonals from ", band.low, " to ",
                           band.high);
  return absl::OkStatus();
}

DimVector PackedDims(const DiagonalBand& band, Dims batch) {
  return band.count() == 1 ? JoinDims({batch, {band.length()}})
                           : JoinDims({batch, {band.count(), band.length()}});
}

// The row and the column of each element of a matrix.
std::pair<XlaOp, XlaOp> Grid(XlaBuilder* builder, int64_t rows,
                             int64_t columns) {
  const Shape shape = builder->MakeShape(kIndexType, {rows, columns});
  return {Iota(builder, shape, 0), Iota(builder, shape, 1)};
}

XlaOp LengthOf(const DiagonalBand& band, XlaOp d) {
  return Min(Min(d, 0) + IntLike(d, band.rows),
             IntLike(d, band.columns) - Max(d, 0));
}

// Where the diagonals `d` start in their packed rows.
XlaOp StartOf(const DiagonalBand& band, XlaOp d) {
  if (!band.upper_at_right && !band.lower_at_right) return IntLike(d, 0);
  const XlaOp slack = IntLike(d, band.length()) - LengthOf(band, d);
  if (band.upper_at_right && band.lower_at_right) return slack;
  return Select(band.upper_at_right ? Gt(d, 0) : Lt(d, 0), slack, 0);
}

XlaOp Flattened(XlaOp matrices) {
  return Collapse(matrices, {matrices.rank() - 2, matrices.rank() - 1});
}

XlaOp Pack(XlaOp matrices, const DiagonalBand& band, XlaOp padding) {
  const DimVector dims =
      PackedDims(band, matrices.dims().first(matrices.rank() - 2));
  if (matrices.shape().is_empty_array() || band.length() == 0)
    return Broadcast(padding, dims);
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

XlaOp Unpack(XlaOp packed, const DiagonalBand& band, Dims batch, XlaOp others) {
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

}  // namespace

int64_t DiagonalBand::length() const {
  return std::max<int64_t>(0, std::min(rows + std::min<int64_t>(high, 0),
                                       columns - std::max<int64_t>(low, 0)));
}

XlaOp PackDiagonals(XlaOp matrices, const DiagonalBand& band, XlaOp padding) {
  return WithBuilder(
      {matrices, padding}, [&](XlaBuilder&) -> absl::StatusOr<XlaOp> {
        HLOPIPE_RETURN_IF_ERROR(CheckBand(band));
        HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(matrices, 2, "a matrix"));
        const Dims batch = matrices.dims().first(matrices.rank() - 2);
        HLOPIPE_RETURN_IF_ERROR(
            ExpectDims(matrices, JoinDims({batch, {band.rows, band.columns}}),
                       "the matrices"));
        HLOPIPE_RETURN_IF_ERROR(ExpectRank(padding, 0, "the padding"));
        return Pack(matrices, band, padding);
      });
}

XlaOp UnpackDiagonals(XlaOp packed, const DiagonalBand& band, Dims batch,
                      XlaOp others) {
  return WithBuilder(
      {packed, others}, [&](XlaBuilder&) -> absl::StatusOr<XlaOp> {
        HLOPIPE_RETURN_IF_ERROR(CheckBand(band));
        HLOPIPE_RETURN_IF_ERROR(
            ExpectDims(packed, PackedDims(band, batch), "diagonal"));
        return Unpack(packed, band, batch, others);
      });
}

}  // namespace hlopipe
