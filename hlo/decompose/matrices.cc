#include "hlo/decompose/matrices.h"

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/ops_internal.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/checks.h"
#include "hlo/decompose/reductions.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/shape.h"

namespace hlopipe {
namespace {

using internal::WithBuilder;

// Calls `make` with the dimensions of the rows and of the columns.
XlaOp WithMatrices(
    XlaOp matrices,
    absl::FunctionRef<XlaOp(int64_t rows, int64_t columns)> make) {
  return WithBuilder({matrices}, [&](XlaBuilder&) -> absl::StatusOr<XlaOp> {
    HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(matrices, 2, "a matrix"));
    return make(matrices.rank() - 2, matrices.rank() - 1);
  });
}

}  // namespace

XlaOp Adjoints(XlaOp matrices) {
  return WithMatrices(matrices, [&](int64_t rows, int64_t columns) {
    return Conj(
        Transpose(matrices, JoinDims({Sequence(rows), {columns, rows}})));
  });
}

XlaOp OnDiagonal(XlaOp matrices) {
  return WithMatrices(matrices, [&](int64_t rows, int64_t columns) {
    return Eq(IndicesLike(matrices, rows), IndicesLike(matrices, columns));
  });
}

XlaOp Diagonals(XlaOp matrices) {
  return WithMatrices(matrices, [&](int64_t, int64_t columns) {
    return SumOver(Select(OnDiagonal(matrices), matrices, 0), {columns});
  });
}

XlaOp IdentityMatrices(XlaOp prototype, Dims batch, int64_t size) {
  const XlaOp ones =
      Broadcast(ScalarLike(prototype, 1), JoinDims({batch, {size, size}}));
  return Select(OnDiagonal(ones), ones, 0);
}

}  // namespace hlopipe
