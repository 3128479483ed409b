#include "compiler/tf2xla/trip_count.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "compiler/tf2xla/branch_values.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"

namespace hlopipe::internal {
namespace {

// Here a range says of a statement that it holds in each of the first `low`
// iterations, and in none after the first `high`.
constexpr double kNoLimit = std::numeric_limits<double>::infinity();
constexpr Range kNever = {0, 0};
constexpr Range kAlways = {kNoLimit, kNoLimit};
constexpr Range kUnknown = {0, kNoLimit};

Range Both(Range a, Range b) {
  return {std::min(a.low, b.low), std::min(a.high, b.high)};
}

Range Either(Range a, Range b) {
  return {std::max(a.low, b.low), std::max(a.high, b.high)};
}

Range Negated(Range x) { return {-x.high, -x.low}; }

// How long `k * step < gap` holds, for k = 0, 1, ...
Range StepsWithin(Range gap, Range step) {
  if (step.low <= 0) return kUnknown;
  return {std::max(std::ceil(gap.low / step.high), 0.0),
          std::max(std::ceil(gap.high / step.low), 0.0)};
}

// Looks into the conditionals that AutoGraph makes of Python's `and`, `or` and
// `break`.
class Paths {
 public:
  // The values that some predicates are taken to have.
  using Facts = absl::flat_hash_map<const Instruction*, bool>;

  // Bounds the work and the recursion, whatever the loop computes.
  bool IsExhausted() { return --steps_left_ < 0; }

  Instruction* Outer(Instruction* x) const { return branches_.Outer(x); }

  // Null unless `x` is a result of a conditional on a predicate.
  static Instruction* SelectorOf(const Instruction* x) {
    const Instruction* choice = BranchValues::ConditionalOf(x);
    return choice != nullptr && choice->operand(0)->type() == ElementType::kPred
               ? choice->operand(0)
               : nullptr;
  }

  // What such a result is if the selector has that value.
  Instruction* ResultIf(const Instruction* x, bool selector) {
    return branches_.ResultOf(x, selector ? 0 : 1);
  }

  // The same value, from inside the branches that the facts select.
  Instruction* Resolve(Instruction* x, const Facts& facts) {
    x = Outer(x);
    while (SelectorOf(x) != nullptr) {
      const std::optional<bool> selector = ValueOf(SelectorOf(x), facts);
      if (!selector) break;
      x = ResultIf(x, *selector);
    }
    return x;
  }

  std::optional<bool> ValueOf(Instruction* predicate, const Facts& facts) {
    if (IsExhausted()) return std::nullopt;
    const Instruction* x = Resolve(predicate, facts);
    if (x->literal() != nullptr) return x->literal()->GetInt() != 0;
    if (const auto fact = facts.find(x); fact != facts.end())
      return fact->second;
    if (!x->is(Opcode::kNot)) return std::nullopt;
    const std::optional<bool> operand = ValueOf(x->operand(0), facts);
    return operand ? std::optional(!*operand) : std::nullopt;
  }

  // Adds that a scalar predicate has the value, and what follows. False if that
  // cannot be.
  bool Suppose(Instruction* predicate, bool value, Facts& facts) {
    if (const std::optional<bool> known = ValueOf(predicate, facts))
      return *known == value;
    if (IsExhausted()) return true;
    const Instruction* x = Resolve(predicate, facts);
    facts[x] = value;
    if (x->is(Opcode::kNot)) return Suppose(x->operand(0), !value, facts);
    if (x->is(value ? Opcode::kAnd : Opcode::kOr)) {
      return Suppose(x->operand(0), value, facts) &&
             Suppose(x->operand(1), value, facts);
    }
    if (SelectorOf(x) == nullptr) return true;
    std::vector<Facts> possible;
    for (const bool selector : {true, false}) {
      Facts then = facts;
      if (Suppose(SelectorOf(x), selector, then) &&
          Suppose(ResultIf(x, selector), value, then))
        possible.push_back(std::move(then));
    }
    if (possible.size() == 1) facts = std::move(possible[0]);
    return !possible.empty();
  }

 private:
  BranchValues branches_;
  int steps_left_ = 1024;
};

struct Counter {
  XlaOp initial;
  XlaOp in_condition;
  Range step;
};

// A `break` skips the step of a counter, but only the iterations that another
// one follows matter.
std::vector<Counter> FindCounters(XlaOp predicate,
                                  absl::Span<const LoopScalar> scalars,
                                  ValueRanges& ranges) {
  Paths paths;
  Paths::Facts in_condition;
  paths.Suppose(predicate.instruction(), true, in_condition);
  Paths::Facts in_body;
  for (const LoopScalar& scalar : scalars) {
    const auto flag = in_condition.find(scalar.in_condition.instruction());
    if (flag != in_condition.end() && scalar.next.valid())
      paths.Suppose(scalar.next.instruction(), flag->second, in_body);
  }
  std::vector<Counter> counters;
  for (const LoopScalar& scalar : scalars) {
    std::optional<Range> step = scalar.step;
    if (!step && !in_body.empty() && IsInteger(scalar.next.type())) {
      step = ranges.Offset({scalar.next.builder(),
                            paths.Resolve(scalar.next.instruction(), in_body)},
                           scalar.in_body);
    }
    if (step) counters.push_back({scalar.initial, scalar.in_condition, *step});
  }
  return counters;
}

class Search {
 public:
  Search(XlaBuilder* builder, std::vector<Counter> counters,
         ValueRanges& ranges)
      : builder_(builder), counters_(std::move(counters)), ranges_(ranges) {}

  // Of the statement that the predicate has the value `wanted`.
  Range While(Instruction* predicate, bool wanted) {
    if (paths_.IsExhausted()) return kUnknown;
    const Instruction* x = paths_.Outer(predicate);
    if (x->type() != ElementType::kPred || x->shape().element_count() != 1)
      return kUnknown;
    switch (x->opcode()) {
      case Opcode::kConstant:
        return (x->literal()->GetInt() != 0) == wanted ? kAlways : kNever;
      case Opcode::kNot:
        return While(x->operand(0), !wanted);
      case Opcode::kReshape:
        return While(x->operand(0), wanted);
      case Opcode::kAnd:
      case Opcode::kOr: {
        const Range a = While(x->operand(0), wanted);
        const Range b = While(x->operand(1), wanted);
        return x->is(Opcode::kAnd) == wanted ? Both(a, b) : Either(a, b);
      }
      case Opcode::kCompare:
        return OfComparison(x, wanted);
      case Opcode::kGetTupleElement:
        return OfBranches(x, wanted);
      default:
        return kUnknown;
    }
  }

 private:
  Range OfBranches(const Instruction* x, bool wanted) {
    Instruction* selector = Paths::SelectorOf(x);
    if (selector == nullptr) return kUnknown;
    Range any = kNever;
    for (const bool selects : {true, false}) {
      Instruction* result = paths_.ResultIf(x, selects);
      if (result == paths_.Outer(selector) && selects != wanted) continue;
      any = Either(any, Both(While(selector, selects), While(result, wanted)));
    }
    return any;
  }

  Range OfComparison(const Instruction* compare, bool wanted) {
    const XlaOp a = {builder_, paths_.Outer(compare->operand(0))};
    const XlaOp b = {builder_, paths_.Outer(compare->operand(1))};
    if (!IsSigned(a.type()) || !IsInteger(a.type())) return kUnknown;
    switch (compare->Get(field::kDirection)) {
      case Direction::kLt:
        return wanted ? WhileLess(a, b, 0) : WhileLess(b, a, 1);
      case Direction::kLe:
        return wanted ? WhileLess(a, b, 1) : WhileLess(b, a, 0);
      case Direction::kGt:
        return wanted ? WhileLess(b, a, 0) : WhileLess(a, b, 1);
      case Direction::kGe:
        return wanted ? WhileLess(b, a, 1) : WhileLess(a, b, 0);
      default:
        return kUnknown;
    }
  }

  // Of `a < b + margin`.
  Range WhileLess(XlaOp a, XlaOp b, double margin) {
    Range known = kUnknown;
    for (const Counter& counter : counters_) {
      for (const bool rises : {true, false}) {
        const std::optional<Range> offset =
            ranges_.Offset(rises ? a : b, counter.in_condition);
        if (!offset) continue;
        const Range distance = Distance(counter, rises ? b : a);
        const Range gap = {distance.low - offset->high,
                           distance.high - offset->low};
        const Range lead = rises ? gap : Negated(gap);
        const Range steps =
            StepsWithin({lead.low + margin, lead.high + margin},
                        rises ? counter.step : Negated(counter.step));
        known = {std::max(known.low, steps.low),
                 std::min(known.high, steps.high)};
      }
    }
    return known;
  }

  // The limit minus the counter's initial value.
  Range Distance(const Counter& counter, XlaOp limit) {
    const Range end = ranges_.Of(limit);
    const Range start = ranges_.Of(counter.initial);
    const Range plain = {end.low - start.high, end.high - start.low};
    return Intersection(plain,
                        ranges_.Offset(limit, counter.initial).value_or(plain));
  }

  XlaBuilder* const builder_;
  const std::vector<Counter> counters_;
  ValueRanges& ranges_;
  Paths paths_;
};

}  // namespace

Range TripCount(XlaOp predicate, absl::Span<const LoopScalar> scalars,
                ValueRanges& ranges) {
  const Range trips = Search(predicate.builder(),
                             FindCounters(predicate, scalars, ranges), ranges)
                          .While(predicate.instruction(), true);
  // A condition that is always true may only seem so under what is assumed.
  return std::isinf(trips.low) ? kUnknown : trips;
}

}  // namespace hlopipe::internal
