#include "hlo/eval/closeness.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/text/printer.h"

namespace hlopipe {
namespace {

bool IsClose(double want, double got, double tolerance, double least_size) {
  if (std::isnan(want) || std::isnan(got))
    return std::isnan(want) && std::isnan(got);
  if (tolerance == 0)
    return want == got && std::signbit(want) == std::signbit(got);
  return want == got ||
         (std::isfinite(want) && std::isfinite(got) &&
          std::abs(want - got) <=
              tolerance * (1 + std::max(std::abs(want), least_size)));
}

double LargestFiniteSize(const Literal& array, int64_t count) {
  double largest = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (const double size = std::abs(array.GetComplex(i)); std::isfinite(size))
      largest = std::max(largest, size);
  }
  return largest;
}

}  // namespace

absl::Status CheckClose(const Literal& want, const Literal& got,
                        Closeness closeness) {
  if (want.type() != got.type() || want.dims() != got.dims() ||
      want.elements().size() != got.elements().size())
    return Internal("the result has another shape");
  for (size_t i = 0; i < want.elements().size(); ++i)
    HLOPIPE_RETURN_IF_ERROR(WithContext(
        CheckClose(want.elements()[i], got.elements()[i], closeness),
        absl::StrCat("result ", i)));
  const ElementType type = ComponentType(want.type());
  const double tolerance =
      closeness == Closeness::kExact
          ? 0
          : std::max(1e-4, std::ldexp(8.0, -Info(type).mantissa_bits));
  const int64_t count =
      want.is_splat() && got.is_splat() ? 1 : want.element_count();
  const double least_size =
      closeness == Closeness::kByArray ? LargestFiniteSize(want, count) : 0;
  for (int64_t i = 0; i < count; ++i) {
    const std::complex<double> a = want.GetComplex(i), b = got.GetComplex(i);
    if (IsFloat(type) ? IsClose(a.real(), b.real(), tolerance, least_size) &&
                            IsClose(a.imag(), b.imag(), tolerance, least_size)
                      : want.GetInt(i) == got.GetInt(i))
      continue;
    return Internal("element ", i, " was ", PrintLiteral(want.At(i)),
                    " and is now ", PrintLiteral(got.At(i)));
  }
  return absl::OkStatus();
}

}  // namespace hlopipe
