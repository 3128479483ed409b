#include "passes/control_flow/trip_count.h"

#include <cstdint>
#include <limits>
#include <optional>

#include "absl/numeric/int128.h"
#include "hlo/ir/literal.h"
#include "hlo/ops/control_flow.h"
#include "passes/control_flow/iteration.h"
#include "passes/control_flow/loop.h"

namespace hlopipe {
namespace {

absl::int128 WideInteger(const Literal& scalar) {
  return IsSigned(scalar.type())
             ? absl::int128(scalar.GetInt())
             : absl::int128(static_cast<uint64_t>(scalar.GetInt()));
}

// The value of an integer that is constant throughout the loop.
std::optional<absl::int128> ConstantInteger(const Loop& loop,
                                            const Instruction* value) {
  if (const auto element = Loop::ElementReadBy(value);
      element && loop.IsPassedThrough(*element))
    value = loop.initial(*element);
  if (value == nullptr || value->literal() == nullptr ||
      !IsInteger(value->type()))
    return std::nullopt;
  return WideInteger(*value->literal());
}

// What an element gains in each iteration.
std::optional<absl::int128> StepOf(const Loop& loop, int64_t element) {
  const Instruction* next = loop.next(element);
  if (!next->is(Opcode::kAdd) && !next->is(Opcode::kSubtract))
    return std::nullopt;
  const bool swapped = next->is(Opcode::kAdd) &&
                       Loop::ElementReadBy(next->operand(1)) == element;
  const std::optional<absl::int128> step =
      ConstantInteger(loop, next->operand(swapped ? 0 : 1));
  if (!step || Loop::ElementReadBy(next->operand(swapped ? 1 : 0)) != element)
    return std::nullopt;
  return next->is(Opcode::kAdd) ? *step : -*step;
}

// For `counter < bound` and its kin, with the counter on the given side.
std::optional<int64_t> CountedTrips(const Loop& loop, int side) {
  const Instruction* test = loop.condition()->root();
  if (!test->is(Opcode::kCompare)) return std::nullopt;
  const std::optional<int64_t> counter =
      Loop::ElementReadBy(test->operand(side));
  const std::optional<absl::int128> bound =
      ConstantInteger(loop, test->operand(1 - side));
  if (!counter || !bound || loop.initial(*counter) == nullptr ||
      loop.initial(*counter)->literal() == nullptr)
    return std::nullopt;
  const std::optional<absl::int128> step = StepOf(loop, *counter);
  const Direction direction = test->Get(field::kDirection);
  if (!step || direction == Direction::kEq || direction == Direction::kNe)
    return std::nullopt;

  const Literal& start = *loop.initial(*counter)->literal();
  const int sign = (direction == Direction::kLt ||
                    direction == Direction::kLe) == (side == 0)
                       ? 1
                       : -1;
  const bool inclusive =
      direction == Direction::kLe || direction == Direction::kGe;
  const absl::int128 distance =
      sign * (*bound - WideInteger(start)) + (inclusive ? 1 : 0);
  const absl::int128 stride = sign * *step;
  if (distance <= 0) return 0;
  if (stride <= 0) return std::nullopt;
  const absl::int128 trips = (distance + stride - 1) / stride;
  const absl::int128 last = WideInteger(start) + trips * *step;
  const bool wraps = last < WideInteger(Literal::Lowest(start.type())) ||
                     last > WideInteger(Literal::Highest(start.type()));
  if (wraps || trips > std::numeric_limits<int64_t>::max()) return std::nullopt;
  return static_cast<int64_t>(trips);
}

// Runs the part of a loop that its condition depends on. What cannot be known
// is left out, so that a condition may be decided before it matters.
class Simulation {
 public:
  Simulation(const Loop& loop, const CallGraph& call_graph)
      : loop_(loop),
        call_graph_(call_graph),
        needed_(loop.DependenciesOf({loop.condition()->root()})) {
    for (int64_t i = 0; i < loop.size(); ++i) {
      const Instruction* initial = loop.initial(i);
      if (needed_.elements[i] && initial != nullptr &&
          initial->literal() != nullptr)
        state_[i] = *initial->literal();
    }
  }

  std::optional<int64_t> Run(int64_t max_trips) {
    for (int64_t trips = 0;; ++trips) {
      const KnownValues tested = Evaluate(loop_.condition());
      const auto goes_on = tested.find(loop_.condition()->root()->id());
      if (goes_on == tested.end()) return std::nullopt;
      if (goes_on->second.GetInt() == 0) return trips;
      if (trips == max_trips) return std::nullopt;
      const KnownValues computed = Evaluate(loop_.body());
      state_.clear();
      for (int64_t i = 0; i < loop_.size(); ++i) {
        if (const auto next = computed.find(loop_.next(i)->id());
            next != computed.end())
          state_[i] = next->second;
      }
    }
  }

 private:
  KnownValues Evaluate(const Computation* computation) const {
    return EvaluateIteration(
        computation, state_, call_graph_, [&](const Instruction* instruction) {
          return needed_.instruction_ids.contains(instruction->id());
        });
  }

  const Loop& loop_;
  const CallGraph& call_graph_;
  const Loop::Dependencies needed_;
  KnownValues state_;
};

}  // namespace

std::optional<int64_t> TripCount(Instruction* instruction,
                                 const CallGraph& call_graph,
                                 int64_t max_simulated_trips) {
  const Computation* condition = WhileView(instruction).condition();
  if (call_graph.HasSideEffect(condition)) return std::nullopt;
  if (const Literal* goes_on = condition->root()->literal())
    return goes_on->GetInt() == 0 ? std::optional<int64_t>(0) : std::nullopt;
  const std::optional<Loop> loop = Loop::Of(instruction);
  if (!loop) return std::nullopt;
  for (int side : {0, 1}) {
    if (const std::optional<int64_t> trips = CountedTrips(*loop, side))
      return trips;
  }
  return Simulation(*loop, call_graph).Run(max_simulated_trips);
}

}  // namespace hlopipe
