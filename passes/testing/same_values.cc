#include "passes/testing/same_values.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <random>
#include <string>
#include <string_view>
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
#include "hlo/eval/devices.h"
#include "hlo/eval/evaluator.h"
#include "hlo/eval/pieces.h"
#include "hlo/ir/literal.h"
#include "hlo/shardy/names.h"
#include "hlo/text/printer.h"
#include "passes/testing/stand_ins.h"

namespace hlopipe {
namespace {

constexpr EvaluationOptions kLimits = {.max_work = int64_t{1} << 24,
                                       .max_bytes = int64_t{1} << 28};
// Of a piece that many devices have, so many copies are compared.
constexpr std::ptrdiff_t kMaxCopies = 16;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Draws the arrays of one round after another.
class RandomArrays {
 public:
  // Floats are eighths, whose sums and products are mostly exact. With
  // `full_precision`, two rounds in four use every bit, so that rounding shows.
  RandomArrays(uint64_t seed, bool full_precision)
      : random_(seed), full_precision_(full_precision) {}

  int round() const { return round_; }
  void NextRound() { ++round_; }

  absl::StatusOr<Literal> Draw(Shape shape) {
    if (absl::c_linear_search(shape.dims(), kUnboundedSize))
      return Unimplemented("a ", shape, " has no bound");
    if (shape.is_dynamic() && round_ > 0) shape = WithAnySizes(shape);
    // A splat costs nothing in many operations.
    const bool is_large = shape.ByteSize() > kLimits.max_work;
    const bool awkward = round_ % 2 == 1 && !IsComplex(shape.type());
    const Literal drawn = GenerateArray(
        is_large ? Shape::Scalar(shape.context(), shape.type()) : shape,
        [&](Literal& parts, int64_t i) { Set(parts, i, awkward); });
    return is_large ? drawn.Splat(shape.dims()) : drawn;
  }

 private:
  // Mostly the same ones for all arrays of a round, since many must agree.
  Shape WithAnySizes(Shape shape) {
    DimVector dims(shape.dims().begin(), shape.dims().end());
    for (int64_t d = 0; d < shape.rank(); ++d) {
      const int64_t less = round_ % 3 == 0 ? random_() % 64 : round_ / 2 + 1;
      if (shape.is_dynamic_dim(d)) dims[d] -= less % (dims[d] + 1);
    }
    return shape.WithDims(dims);
  }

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

// One list for each device.
using Arguments = std::vector<std::vector<Literal>>;

absl::StatusOr<Arguments> DrawArguments(const Computation* entry,
                                        RandomArrays& arrays, int64_t devices,
                                        bool alike) {
  Arguments arguments(devices);
  for (int64_t device = 0; device < devices; ++device) {
    HLOPIPE_ASSIGN_OR_RETURN(arguments[device],
                             alike && device > 0
                                 ? arguments[0]
                                 : MakeArguments(entry, [&](Shape shape) {
                                     return arrays.Draw(shape);
                                   }));
  }
  return arguments;
}

// A way to compare, on one set of arguments after another.
struct Comparison {
  int64_t devices = 1;
  bool takes_whole_arguments = false;
  // An error of the first is an obstacle, and so is a FailedPrecondition of the
  // second, which gets what the first gave.
  absl::FunctionRef<absl::StatusOr<Literal>(const Arguments&)> reference;
  absl::FunctionRef<absl::Status(const Literal&, const Arguments&)> compare;
};

absl::Status CompareRounds(const Computation* entry, RandomArrays& arrays,
                           int rounds, const Comparison& comparison) {
  absl::Status obstacle;
  bool compared = false;
  for (int round = 0; round < rounds; ++round, arrays.NextRound()) {
    // Devices whose arguments differ may part ways, and never meet.
    const bool alike = comparison.takes_whole_arguments || round % 4 == 3;
    const absl::StatusOr<Arguments> arguments =
        DrawArguments(entry, arrays, comparison.devices, alike);
    const absl::StatusOr<Literal> want =
        arguments.ok() ? comparison.reference(*arguments) : arguments.status();
    const absl::Status status =
        want.ok() ? comparison.compare(*want, *arguments) : want.status();
    compared |= status.ok();
    if (status.ok()) continue;
    if (!want.ok() || absl::IsFailedPrecondition(status)) {
      obstacle.Update(status);
      continue;
    }
    std::string shown;
    for (int64_t i = 0; i < (alike ? 1 : comparison.devices); ++i)
      absl::StrAppend(&shown, " ",
                      Abbreviated(Literal::Tuple((*arguments)[i])));
    return Internal(status.message(), ", for the arguments",
                    shown.substr(0, 2000));
  }
  return compared ? absl::OkStatus()
                  : absl::FailedPreconditionError(absl::StrCat(
                        "no values were compared: ", obstacle.message()));
}

bool Communicates(const Module& module) {
  for (const Computation* computation : module.computations()) {
    for (const Instruction* instruction : computation->instructions()) {
      const std::string_view target =
          instruction->Get(field::kCustomCallTarget);
      if (IsCollective(instruction->opcode()) || HasPairs(instruction) ||
          target == shardy::kToFullTarget || target == shardy::kToGlobalTarget)
        return true;
    }
  }
  return false;
}

// What tells a caller how to split and join the values of a partitioned module.
std::string PlacementOf(const Module& module) {
  std::string text;
  const auto append = [&](const Instruction* value) {
    for (const Sharding leaf : value->sharding().OfLeaves(value->shape()))
      text += leaf.empty() ? "{}" : leaf.ToString();
  };
  absl::c_for_each(module.entry()->parameters(), append);
  text += " -> ";
  append(module.entry()->root());
  return text;
}

class ModuleComparer {
 public:
  ModuleComparer(const Module& before, const Module& after, Tolerance tolerance,
                 uint64_t seed, int rounds, const CustomCalls* custom_calls)
      : before_(before),
        after_(after),
        tolerance_(tolerance),
        rounds_(rounds),
        custom_calls_(custom_calls),
        arrays_(seed, tolerance != Tolerance::kRounding) {}

  absl::Status OnOneDevice() {
    const auto reference = [&](const Arguments& arguments) {
      return NewStandIns(1).Record(before_, arguments[0]);
    };
    const auto compare = [&](const Literal& want, const Arguments& arguments) {
      const absl::StatusOr<Literal> got =
          stand_ins_->Replay(after_, arguments[0]);
      return got.ok() ? CheckWithin(tolerance_, want, *got) : got.status();
    };
    return Run({.reference = reference, .compare = compare});
  }

  absl::Status OnEachDevice(DeviceGrid grid) {
    const auto reference = [&](const Arguments& arguments) {
      return Record(grid, arguments);
    };
    const auto compare = [&](const Literal& want, const Arguments& arguments) {
      HLOPIPE_ASSIGN_OR_RETURN(
          const std::vector<Literal> got,
          stand_ins_->Replay(after_, grid, arguments, /*partitioned=*/false));
      for (int64_t i = 0; i < grid.count(); ++i)
        HLOPIPE_RETURN_IF_ERROR(
            WithContext(CheckWithin(tolerance_, want.elements()[i], got[i]),
                        absl::StrCat("on device ", i)));
      return absl::OkStatus();
    };
    return Run({grid.count(), false, reference, compare});
  }

  absl::Status WholeAgainstPieces() {
    const absl::StatusOr<DeviceGrid> grid = DevicesToEvaluate(after_);
    if (!grid.ok())
      return absl::FailedPreconditionError(grid.status().message());
    // Unless the partitions of the whole module differ, one stands for all.
    const DeviceGrid of_whole = {grid->replicas,
                                 Communicates(before_) ? grid->partitions : 1};
    const auto reference = [&](const Arguments& arguments) {
      return Record(of_whole, arguments);
    };
    const auto compare = [&](const Literal& want, const Arguments& arguments) {
      const double padding = arrays_.round() % 4 < 2 ? kInfinity : -kInfinity;
      HLOPIPE_ASSIGN_OR_RETURN(
          const Arguments pieces,
          SplitArguments(after_, arguments[0], *grid, padding));
      HLOPIPE_ASSIGN_OR_RETURN(
          const std::vector<Literal> got,
          stand_ins_->Replay(after_, *grid, pieces, /*partitioned=*/true));
      for (int64_t replica = 0; replica < grid->replicas; ++replica)
        HLOPIPE_RETURN_IF_ERROR(
            CheckPieces(want.elements()[replica * of_whole.partitions],
                        absl::MakeSpan(got).subspan(replica * grid->partitions,
                                                    grid->partitions)));
      return absl::OkStatus();
    };
    return Run({of_whole.count(), true, reference, compare});
  }

 private:
  absl::Status Run(const Comparison& comparison) {
    return CompareRounds(before_.entry(), arrays_, rounds_, comparison);
  }

  StandIns& NewStandIns(int64_t devices) {
    const auto same_operands = [this](const Instruction* user, const Literal& a,
                                      const Literal& b) {
      // An unknown function may tell the zeros apart; a collective does not.
      const bool exactly =
          tolerance_ == Tolerance::kSignOfZero && !IsCollective(user->opcode());
      return CheckWithin(exactly ? Tolerance::kNone : tolerance_, a, b).ok();
    };
    return stand_ins_.emplace(
        [this](Shape shape) { return arrays_.Draw(shape); }, same_operands,
        EvaluationOptions{kLimits.max_work * devices, kLimits.max_bytes,
                          custom_calls_});
  }

  // A tuple of the devices' results.
  absl::StatusOr<Literal> Record(DeviceGrid grid, const Arguments& arguments) {
    HLOPIPE_ASSIGN_OR_RETURN(
        std::vector<Literal> results,
        NewStandIns(grid.count()).Record(before_, grid, arguments));
    return Literal::Tuple(std::move(results));
  }

  absl::Status CheckPieces(const Literal& want,
                           absl::Span<const Literal> pieces) const {
    HLOPIPE_ASSIGN_OR_RETURN(const ProgramShape whole,
                             WholeSignatureOf(after_));
    for (int64_t copy = 0; copy < std::min(std::ssize(pieces), kMaxCopies);
         ++copy) {
      HLOPIPE_ASSIGN_OR_RETURN(
          const Literal got,
          JoinPieces(pieces, after_.entry()->root()->sharding(), whole.result,
                     copy));
      HLOPIPE_RETURN_IF_ERROR(
          WithContext(CheckWithin(tolerance_, want, got),
                      absl::StrCat("in copy ", copy, " of the joined result")));
    }
    return absl::OkStatus();
  }

  const Module& before_;
  const Module& after_;
  const Tolerance tolerance_;
  const int rounds_;
  const CustomCalls* const custom_calls_;
  RandomArrays arrays_;
  std::optional<StandIns> stand_ins_;
};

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
                             Tolerance tolerance, uint64_t seed, int rounds,
                             const CustomCalls* custom_calls) {
  const bool partitions = after.is_partitioned() && !before.is_partitioned();
  ModuleComparer comparer(before, after,
                          partitions ? Tolerance::kRounding : tolerance, seed,
                          rounds, custom_calls);
  if (partitions) return comparer.WholeAgainstPieces();
  if (before.is_partitioned() && PlacementOf(before) != PlacementOf(after))
    return Internal("the entry had the shardings ", PlacementOf(before),
                    ", and now has ", PlacementOf(after));
  const DeviceGrid grid = Communicates(before)
                              ? DevicesToEvaluate(before).value_or(DeviceGrid())
                              : DeviceGrid();
  if (grid.count() > 1) {
    const absl::Status same = comparer.OnEachDevice(grid);
    // If its devices cannot run together, collectives get stand-ins too.
    if (!absl::IsFailedPrecondition(same)) return same;
  }
  return comparer.OnOneDevice();
}

absl::Status CheckSameValues(const Module& before, RunFunction after,
                             Closeness closeness, uint64_t seed, int rounds) {
  RandomArrays arrays(seed, /*full_precision=*/false);
  const auto reference = [&](const Arguments& arguments) {
    return EvaluateModule(before, arguments[0], kLimits);
  };
  const auto compare = [&](const Literal& want, const Arguments& arguments) {
    const absl::StatusOr<Literal> got = after(arguments[0]);
    return got.ok() ? CheckClose(want, *got, closeness)
                    : Internal(got.status().message());
  };
  return CompareRounds(before.entry(), arrays, rounds,
                       {.reference = reference, .compare = compare});
}

}  // namespace hlopipe
