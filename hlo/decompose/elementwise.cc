#include "hlo/decompose/elementwise.h"

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/ops_internal.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/ir/element_type.h"

namespace hlopipe {
namespace {

using internal::WithBuilder;

// Whether a division that rounds towards zero has rounded up.
XlaOp RoundedUp(XlaOp remainder, XlaOp y) {
  return Ne(remainder, 0) & Ne(Lt(remainder, 0), Lt(y, 0));
}

ElementType SignedTypeAsWideAs(ElementType type) {
  return IntegerType(BitWidth(type), /*is_signed=*/true);
}

absl::Status ExpectSignAndMagnitude(XlaOp x) {
  if (HasSignAndMagnitude(x.type())) return absl::OkStatus();
  return InvalidArgument("the bits of ", x.shape(),
                         " are not a float's sign and magnitude");
}

}  // namespace

XlaOp FloorDiv(XlaOp x, XlaOp y) {
  return WithBuilder({x, y}, [&](XlaBuilder&) {
    const XlaOp quotient = x / y;
    if (IsUnsigned(x.type())) return quotient;
    if (!IsSigned(x.type())) return Floor(quotient);
    return quotient - ConvertElementType(RoundedUp(x % y, y), x.type());
  });
}

XlaOp FloorMod(XlaOp x, XlaOp y) {
  return WithBuilder({x, y}, [&](XlaBuilder&) {
    const XlaOp remainder = x % y;
    if (IsUnsigned(x.type())) return remainder;
    return Select(RoundedUp(remainder, y), remainder + y, remainder);
  });
}

// Floats of one sign are ordered as their bits are.
XlaOp NextAfter(XlaOp from, XlaOp to) {
  return WithBuilder(
      {from, to}, [&](XlaBuilder& builder) -> absl::StatusOr<XlaOp> {
        const ElementType type = from.type();
        const bool has_one_zero =
            IsFloat(type) &&
            Info(type).non_finite == NonFinite::kNegativeZeroIsNan;
        if (!has_one_zero)
          HLOPIPE_RETURN_IF_ERROR(ExpectSignAndMagnitude(from));
        const ElementType integer = SignedTypeAsWideAs(type);
        const XlaOp bits = BitcastConvertType(from, integer);
        const XlaOp sign =
            BitcastConvertType(to, integer) & MinValue(&builder, integer);
        const XlaOp outwards = Eq(Lt(from, to), Gt(from, 0));
        XlaOp next =
            Select(Eq(from, 0), sign + 1, Select(outwards, bits + 1, bits - 1));
        if (has_one_zero)
          next = Select(Eq(next, MinValue(&builder, integer)), 0, next);
        return Select(IsNan(from) | IsNan(to), kNan,
                      Select(Eq(from, to), to, BitcastConvertType(next, type)));
      });
}

bool HasSignAndMagnitude(ElementType type) {
  return IsFloat(type) && SignedTypeAsWideAs(type) != ElementType::kInvalid &&
         type != ElementType::kF8E8M0FNU &&
         Info(type).non_finite != NonFinite::kNegativeZeroIsNan;
}

// As integers, negative floats grow the wrong way, so all their bits but the
// sign are flipped.
XlaOp TotalOrderKey(XlaOp x) {
  return WithBuilder({x}, [&](XlaBuilder&) -> absl::StatusOr<XlaOp> {
    HLOPIPE_RETURN_IF_ERROR(ExpectSignAndMagnitude(x));
    const XlaOp bits = BitcastConvertType(x, SignedTypeAsWideAs(x.type()));
    const XlaOp is_negative = Lt(bits, 0);
    return Select(is_negative, bits ^ HighestFinite(bits), bits);
  });
}

}  // namespace hlopipe
