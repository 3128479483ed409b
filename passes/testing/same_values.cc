#include "passes/testing/same_values.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <random>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/eval/arguments.h"
#include "hlo/eval/evaluator.h"
#include "hlo/ir/literal.h"
#include "hlo/text/printer.h"

namespace hlopipe {
namespace {

constexpr EvaluationLimits kLimits = {.max_work = int64_t{1} << 24,
                                      .max_bytes = int64_t{1} << 28};
constexpr double kInfinity = std::numeric_limits<double>::infinity();

Literal RandomArray(Shape shape, bool awkward, std::mt19937_64& random) {
  const double float_extremes[] = {
      std::nan(""), kInfinity, -kInfinity, -0.0, 0, 1, -1};
  const double integer_extremes[] = {kInfinity, -kInfinity, -1, 0, 1};
  return GenerateArray(shape, [&](Literal& parts, int64_t i) {
    const ElementType type = parts.type();
    if (awkward && !IsComplex(shape.type()) && random() % 3 == 0) {
      parts.SetDouble(
          i, IsFloat(type)
                 ? float_extremes[random() % std::size(float_extremes)]
                 : integer_extremes[random() % std::size(integer_extremes)]);
    } else if (IsFloat(type)) {
      // Eighths, whose sums and products are mostly exact.
      parts.SetDouble(i, (static_cast<int>(random() % 65) - 32) / 8.0);
    } else {
      parts.SetInt(i, type == ElementType::kPred
                          ? random() % 2
                          : static_cast<int>(random() % 17) - 8);
    }
  });
}

bool IsClose(double a, double b, double tolerance) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) && std::isnan(b);
  if (tolerance == 0) return a == b && std::signbit(a) == std::signbit(b);
  return a == b || (std::isfinite(a) && std::isfinite(b) &&
                    std::abs(a - b) <= tolerance * (1 + std::abs(a)));
}

absl::Status Compare(const Literal& want, const Literal& got,
                     Numerics numerics) {
  if (want.type() != got.type() || want.dims() != got.dims() ||
      want.elements().size() != got.elements().size())
    return Internal("the result has another shape");
  for (size_t i = 0; i < want.elements().size(); ++i) {
    HLOPIPE_RETURN_IF_ERROR(
        WithContext(Compare(want.elements()[i], got.elements()[i], numerics),
                    absl::StrCat("result ", i)));
  }
  const ElementType type = ComponentType(want.type());
  const double tolerance =
      numerics == Numerics::kStrict
          ? 0
          : std::max(1e-4, std::ldexp(8.0, -Info(type).mantissa_bits));
  const int64_t count =
      want.is_splat() && got.is_splat() ? 1 : want.element_count();
  for (int64_t i = 0; i < count; ++i) {
    const std::complex<double> a = want.GetComplex(i), b = got.GetComplex(i);
    if (IsFloat(type) ? IsClose(a.real(), b.real(), tolerance) &&
                            IsClose(a.imag(), b.imag(), tolerance)
                      : want.GetInt(i) == got.GetInt(i))
      continue;
    return Internal("element ", i, " was ", PrintLiteral(want.At(i)),
                    " and is now ", PrintLiteral(got.At(i)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckSameValues(const Module& before, const Module& after,
                             Numerics numerics, uint64_t seed, int rounds) {
  for (const Instruction* parameter : before.entry()->parameters()) {
    if (parameter->shape().is_dynamic() ||
        parameter->shape().ByteSize() > kLimits.max_work)
      return absl::OkStatus();
  }
  std::mt19937_64 random(seed);
  for (int round = 0; round < rounds; ++round) {
    const absl::StatusOr<std::vector<Literal>> arguments =
        MakeArguments(before.entry(), [&](Shape shape) {
          return RandomArray(shape, /*awkward=*/round % 2 == 1, random);
        });
    if (!arguments.ok()) continue;
    const absl::StatusOr<Literal> want =
        EvaluateModule(before, *arguments, kLimits);
    if (!want.ok()) continue;
    HLOPIPE_ASSIGN_OR_RETURN(const Literal got,
                             EvaluateModule(after, *arguments));
    const absl::Status status = Compare(*want, got, numerics);
    if (!status.ok())
      return Internal(status.message(), ", for the arguments ",
                      PrintLiteral(Literal::Tuple(*arguments)).substr(0, 2000));
  }
  return absl::OkStatus();
}

}  // namespace hlopipe
