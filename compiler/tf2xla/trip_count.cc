#include "compiler/tf2xla/trip_count.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "hlo/ir/computation.h"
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

class Search {
 public:
  Search(XlaBuilder* builder, absl::Span<const Counter> counters,
         ValueRanges& ranges)
      : builder_(builder), counters_(counters), ranges_(ranges) {}

  // Of the statement that the predicate has the value `wanted`.
  Range While(Instruction* predicate, bool wanted) {
    if (--steps_left_ < 0) return kUnknown;
    const Instruction* x = Outer(predicate).instruction();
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
  // What a branch was passed, or else `x` itself.
  XlaOp Outer(Instruction* x) const {
    while (x->is(Opcode::kGetTupleElement)) {
      const auto passed = operands_.find(x->operand(0));
      if (passed == operands_.end()) break;
      x = passed->second->operand(x->Get(field::kTupleIndex));
    }
    return {builder_, x};
  }

  // AutoGraph makes a conditional of Python's `and`, `or` and `break`.
  Range OfBranches(const Instruction* element, bool wanted) {
    const Instruction* choice = element->operand(0);
    if (!choice->is(Opcode::kConditional) ||
        choice->operand(0)->type() != ElementType::kPred)
      return kUnknown;
    Instruction* selector = choice->operand(0);
    Range any = kNever;
    for (const int branch : {0, 1}) {
      const bool selects = branch == 0;
      const Computation* callee = choice->callee(branch);
      const Instruction* operands = choice->operand(1 + branch);
      if (!callee->root()->is(Opcode::kTuple) || !operands->is(Opcode::kTuple))
        return kUnknown;
      operands_[callee->parameter(0)] = operands;
      Instruction* result =
          callee->root()->operand(element->Get(field::kTupleIndex));
      const bool is_selector = Outer(result).IsIdenticalTo(Outer(selector));
      if (is_selector && selects != wanted) continue;
      any = Either(any, Both(While(selector, selects), While(result, wanted)));
    }
    return any;
  }

  Range OfComparison(const Instruction* compare, bool wanted) {
    const XlaOp a = Outer(compare->operand(0));
    const XlaOp b = Outer(compare->operand(1));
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
  const absl::Span<const Counter> counters_;
  ValueRanges& ranges_;
  // By the parameter of a branch, the tuple that it is given.
  absl::flat_hash_map<const Instruction*, const Instruction*> operands_;
  // Bounds the work and the recursion, whatever the condition computes.
  int steps_left_ = 256;
};

}  // namespace

Range TripCount(XlaOp predicate, absl::Span<const Counter> counters,
                ValueRanges& ranges) {
  const Range trips = Search(predicate.builder(), counters, ranges)
                          .While(predicate.instruction(), true);
  // A condition that is always true may only seem so under what is assumed.
  return std::isinf(trips.low) ? kUnknown : trips;
}

}  // namespace hlopipe::internal
