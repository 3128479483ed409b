#include "hlo/decompose/checks.h"

#include <cstdint>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/ops_internal.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

absl::Status ExpectRank(XlaOp x, int64_t rank, std::string_view what) {
  if (x.rank() == rank) return absl::OkStatus();
  return InvalidArgument(what, " must have rank ", rank, ", not be ",
                         x.shape());
}

absl::Status ExpectMinRank(XlaOp x, int64_t rank, std::string_view what) {
  if (x.rank() >= rank) return absl::OkStatus();
  return InvalidArgument(what, " must have at least rank ", rank, ", not be ",
                         x.shape());
}

absl::Status ExpectDims(XlaOp x, Dims dims, std::string_view what) {
  if (x.dims() == dims) return absl::OkStatus();
  return InvalidArgument(what, " must have the shape [",
                         absl::StrJoin(dims, ","), "], not ", x.shape());
}

absl::Status ExpectDimension(XlaOp x, int64_t dimension) {
  if (dimension >= 0 && dimension < x.rank()) return absl::OkStatus();
  return InvalidArgument(x.shape(), " has no dimension ", dimension);
}

absl::Status ExpectFloats(XlaOp x, Domain domain, std::string_view what) {
  const bool takes_complex = domain == Domain::kRealOrComplex;
  if (IsFloat(x.type()) || (takes_complex && IsComplex(x.type())))
    return absl::OkStatus();
  return InvalidArgument(what, " takes floats",
                         takes_complex ? " or complex numbers" : "", ", not ",
                         x.shape());
}

XlaOp ApplyWidened(std::string_view name, Domain domain, XlaOps operands,
                   absl::FunctionRef<XlaOp(XlaOps)> formula) {
  return internal::WithBuilder(
      operands, [&](XlaBuilder&) -> absl::StatusOr<XlaOp> {
        HLOPIPE_RETURN_IF_ERROR(ExpectFloats(operands[0], domain, name));
        absl::InlinedVector<XlaOp, 3> wide;
        for (const XlaOp operand : operands) {
          if (!Compatible(operand.shape(), operands[0].shape())) {
            return InvalidArgument(name, " takes operands of one shape, not ",
                                   operands[0].shape(), " and ",
                                   operand.shape());
          }
          wide.push_back(Widen(operand));
        }
        return ConvertElementType(formula(wide), operands[0].type());
      });
}

}  // namespace hlopipe
