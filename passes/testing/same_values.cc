#include "passes/testing/same_values.h"

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/eval/arguments.h"
#include "hlo/eval/closeness.h"
#include "hlo/eval/evaluator.h"
#include "hlo/ir/literal.h"
#include "hlo/text/printer.h"
#include "passes/testing/stand_ins.h"

namespace hlopipe {
namespace {

constexpr EvaluationOptions kLimits = {.max_work = int64_t{1} << 24,
                                      .max_bytes = int64_t{1} << 28};
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Draws the arrays of one round after another.
class RandomArrays {
 public:
  // Floats are eighths, whose sums and products are mostly exact. With
  // `full_precision`, two rounds in four use every bit, so that rounding shows.
  RandomArrays(uint64_t seed, bool full_precision)
      : random_(seed), full_precision_(full_precision) {}

  void NextRound() { ++round_; }

  absl::StatusOr<Literal> Draw(Shape shape) {
    if (absl::c_linear_search(shape.dims(), kUnboundedSize))
      return Unimplemented("a ", shape, " has no bound");
    // A splat costs nothing in many operations.
    const bool is_large = shape.ByteSize() > kLimits.max_work;
    const bool awkward = round_ % 2 == 1 && !IsComplex(shape.type());
    const Literal drawn = GenerateArray(
        is_large ? Shape::Scalar(shape.context(), shape.type()) : shape,
        [&](Literal& parts, int64_t i) { Set(parts, i, awkward); });
    return is_large ? drawn.Splat(shape.dims()) : drawn;
  }

 private:
  void Set(Literal& parts, int64_t i, bool awkward) {
    const double float_extremes[] = {
        std::nan(""), kInfinity, -kInfinity, -0.0, 0, 1, -1};
    const double integer_extremes[] = {kInfinity, -kInfinity, -1, 0, 1};
    const ElementType type = parts.type();
    if (awkward && random_() % 3 == 0) {
      parts.SetDouble(
          i, IsFloat(type)
                 ? float_extremes[random_() % std::size(float_extremes)]
                 : integer_extremes[random_() % std::size(integer_extremes)]);
    } else if (!IsFloat(type)) {
      parts.SetInt(i, type == ElementType::kPred
                          ? random_() % 2
                          : static_cast<int>(random_() % 17) - 8);
    } else if (full_precision_ && round_ % 4 >= 2) {
      parts.SetDouble(i, std::ldexp(random_() >> 11, -50) - 4);
    } else {
      parts.SetDouble(i, (static_cast<int>(random_() % 65) - 32) / 8.0);
    }
  }

  std::mt19937_64 random_;
  const bool full_precision_;
  int round_ = 0;
};

Literal WithoutNegativeZeros(const Literal& value) {
  if (value.is_tuple()) {
    std::vector<Literal> elements;
    for (const Literal& element : value.elements())
      elements.push_back(WithoutNegativeZeros(element));
    return Literal::Tuple(std::move(elements));
  }
  const ElementType type = ComponentType(value.type());
  if (!IsFloat(type) || value.element_count() == 0) return value;
  Literal parts = Literal::FromBytes(
      type, {std::ssize(value.bytes()) / ByteWidth(type)}, value.bytes());
  for (int64_t i = 0; i < parts.element_count(); ++i) {
    if (parts.GetDouble(i) == 0) parts.SetDouble(i, 0);
  }
  return Literal::FromBytes(value.type(), value.dims(), parts.bytes());
}

std::string Abbreviated(const Literal& value) {
  if (!value.is_tuple())
    return value.element_count() > 256 ? "{...}" : PrintLiteral(value);
  const auto append = [](std::string* text, const Literal& element) {
    *text += Abbreviated(element);
  };
  return absl::StrCat("(", absl::StrJoin(value.elements(), ", ", append), ")");
}

// `compare` gets what `reference` gives, and the arguments.
absl::Status CompareRounds(
    const Computation* entry, RandomArrays& arrays, int rounds,
    RunFunction reference,
    absl::FunctionRef<absl::Status(const Literal&, absl::Span<const Literal>)>
        compare) {
  absl::Status obstacle;
  bool compared = false;
  for (int round = 0; round < rounds; ++round, arrays.NextRound()) {
    const absl::StatusOr<std::vector<Literal>> arguments =
        MakeArguments(entry, [&](Shape shape) { return arrays.Draw(shape); });
    const absl::StatusOr<Literal> want =
        arguments.ok() ? reference(*arguments) : arguments.status();
    obstacle.Update(want.status());
    if (!want.ok()) continue;
    const absl::Status status = compare(*want, *arguments);
    if (!status.ok())
      return Internal(status.message(), ", for the arguments ",
                      Abbreviated(Literal::Tuple(*arguments)).substr(0, 2000));
    compared = true;
  }
  return compared ? absl::OkStatus()
                  : absl::FailedPreconditionError(absl::StrCat(
                        "no values were compared: ", obstacle.message()));
}

}  // namespace

absl::Status CheckWithin(Tolerance tolerance, const Literal& want,
                         const Literal& got) {
  if (tolerance == Tolerance::kRounding)
    return CheckClose(want, got, Closeness::kByElement);
  if (want == got) return absl::OkStatus();
  return tolerance == Tolerance::kNone
             ? CheckClose(want, got, Closeness::kExact)
             : CheckClose(WithoutNegativeZeros(want), WithoutNegativeZeros(got),
                          Closeness::kExact);
}

absl::Status CheckSameValues(const Module& before, const Module& after,
                             Tolerance tolerance, uint64_t seed, int rounds) {
  RandomArrays arrays(seed, tolerance != Tolerance::kRounding);
  const auto same_operands = [&](const Instruction* user, const Literal& a,
                                 const Literal& b) {
    // An unknown function may tell the zeros apart; a collective does not.
    const bool exactly =
        tolerance == Tolerance::kSignOfZero && !IsCollective(user->opcode());
    return CheckWithin(exactly ? Tolerance::kNone : tolerance, a, b).ok();
  };
  std::optional<StandIns> stand_ins;
  return CompareRounds(
      before.entry(), arrays, rounds,
      [&](absl::Span<const Literal> arguments) {
        stand_ins.emplace([&](Shape shape) { return arrays.Draw(shape); },
                          same_operands, kLimits);
        return stand_ins->Record(before, arguments);
      },
      [&](const Literal& want, absl::Span<const Literal> arguments) {
        const absl::StatusOr<Literal> got = stand_ins->Replay(after, arguments);
        return got.ok() ? CheckWithin(tolerance, want, *got) : got.status();
      });
}

absl::Status CheckSameValues(const Module& before, RunFunction after,
                             Closeness closeness, uint64_t seed, int rounds) {
  RandomArrays arrays(seed, /*full_precision=*/false);
  return CompareRounds(
      before.entry(), arrays, rounds,
      [&](absl::Span<const Literal> arguments) {
        return EvaluateModule(before, arguments, kLimits);
      },
      [&](const Literal& want, absl::Span<const Literal> arguments) {
        const absl::StatusOr<Literal> got = after(arguments);
        return got.ok() ? CheckClose(want, *got, closeness) : got.status();
      });
}

}  // namespace hlopipe
