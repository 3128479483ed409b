#include "hlo/decompose/matrix_batch.h"

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/ops_internal.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/checks.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

using internal::WithBuilder;

MatrixBatch::MatrixBatch(std::string_view name, XlaOp matrices, Form form)
    : original_(matrices) {
  flat_ = WithBuilder({matrices}, [&](XlaBuilder&) -> absl::StatusOr<XlaOp> {
    HLOPIPE_RETURN_IF_ERROR(
        ExpectFloats(matrices, Domain::kRealOrComplex, name));
    if (matrices.rank() < 2)
      return InvalidArgument(name, " takes matrices, not ", matrices.shape());
    const Dims inner = matrices.dims().last(2);
    if (form == kSquare && inner[0] != inner[1])
      return InvalidArgument(name, " takes square matrices, not ",
                             matrices.shape());
    const int64_t count =
        CheckedElementCount(matrices.dims().first(matrices.rank() - 2));
    return Reshape(Widen(matrices), {count, inner[0], inner[1]});
  });
  ok_ = flat_.valid() && flat_.builder()->first_error().ok();
}

XlaOp MatrixBatch::Restore(XlaOp result) const {
  return WithBuilder({result}, [&](XlaBuilder&) {
    const Dims batch = original_.dims().first(original_.rank() - 2);
    const XlaOp batched =
        Reshape(result, JoinDims({batch, result.dims().subspan(1)}));
    return IsFloat(result.type())
               ? ConvertElementType(batched, ComponentType(original_.type()))
               : batched;
  });
}

}  // namespace hlopipe
