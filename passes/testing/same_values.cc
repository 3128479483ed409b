#include "passes/testing/same_values.h"

#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/eval/arguments.h"
#include "hlo/eval/closeness.h"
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

}  // namespace

absl::Status CheckSameValues(const Module& before, const Module& after,
                             Numerics numerics, uint64_t seed, int rounds) {
  return CheckSameValues(
      before,
      [&](absl::Span<const Literal> arguments) {
        return EvaluateModule(after, arguments);
      },
      numerics == Numerics::kStrict ? Closeness::kExact : Closeness::kByElement,
      seed, rounds);
}

absl::Status CheckSameValues(const Module& before, RunFunction after,
                             Closeness closeness, uint64_t seed, int rounds) {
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
    HLOPIPE_ASSIGN_OR_RETURN(const Literal got, after(*arguments));
    const absl::Status status = CheckClose(*want, got, closeness);
    if (!status.ok())
      return Internal(status.message(), ", for the arguments ",
                      PrintLiteral(Literal::Tuple(*arguments)).substr(0, 2000));
  }
  return absl::OkStatus();
}

}  // namespace hlopipe
