#include "compiler/tf2xla/number_facts.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/ir/field.h"
#include "hlo/ir/literal.h"

namespace hlopipe::internal {
namespace {

constexpr double kNoLimit = std::numeric_limits<double>::infinity();
// A double holds every integer up to here.
constexpr double kMaxExact = 0x1p52;
// Within these, the arithmetic on forms is quick and does not overflow.
constexpr int kMaxTerms = 4;
constexpr int64_t kMaxFactor = int64_t{1} << 30;

bool IsFinite(Range x) { return std::isfinite(x.low) && std::isfinite(x.high); }

Range LimitsOf(ElementType type) {
  if (type == ElementType::kPred) return {0, 1};
  if (!IsInteger(type)) return {};
  const double count = std::ldexp(1, BitWidth(type));
  return IsSigned(type) ? Range{-count / 2, count / 2 - 1}
                        : Range{0, count - 1};
}

bool Fits(Range x, ElementType type) {
  const Range limits = LimitsOf(type);
  return x.low >= std::max(limits.low, -kMaxExact) &&
         x.high <= std::min(limits.high, kMaxExact);
}

// `x` as Range describes the values of a type.
Range Normalized(Range x, ElementType type) {
  if (IsFloat(type)) {
    if (std::isnan(x.low) || std::isnan(x.high)) return {};
    return {std::isinf(x.low) ? -kNoLimit
                              : Literal::FromDouble(type, x.low).GetDouble(),
            std::isinf(x.high) ? kNoLimit
                               : Literal::FromDouble(type, x.high).GetDouble()};
  }
  const Range limits = LimitsOf(type);
  x = Intersection(x, limits);
  if (BitWidth(type) < 32) return x;
  const bool has_no_low =
      x.low < -kMaxExact || (x.low == limits.low && IsSigned(type));
  const bool has_no_high = x.high > kMaxExact || x.high == limits.high;
  return {has_no_low ? -kNoLimit : std::min(x.low, kMaxExact),
          has_no_high ? kNoLimit : std::max(x.high, -kMaxExact)};
}

template <typename Function>
Range Corners(Range a, Range b, Function f) {
  const auto [low, high] = std::minmax(
      {f(a.low, b.low), f(a.low, b.high), f(a.high, b.low), f(a.high, b.high)});
  return {low, high};
}

// Anything, if the operation that gave `x` may have wrapped around.
Range UnlessWrapped(Range x, ElementType type) {
  return IsFloat(type) || Fits(x, type) ? x : Range();
}

Range SumRange(Range a, Range b, ElementType type) {
  const Range sum = {a.low + b.low, a.high + b.high};
  if (IsFloat(type)) return sum;
  // A term without a limit is safe as long as the other leads away from it.
  const Range checked = {std::max(a.low, b.low) >= 0 ? 0 : sum.low,
                         std::min(a.high, b.high) <= 0 ? 0 : sum.high};
  return Fits(checked, type) ? sum : Range();
}

Range DifferenceRange(Range a, Range b, ElementType type) {
  if (IsUnsigned(type) && a.low < b.high) return {};
  if (b.low == -kNoLimit) return {};
  return SumRange(a, {-b.high, -b.low},
                  IsFloat(type) || IsSigned(type) ? type : ElementType::kS64);
}

Range QuotientRange(Range a, Range b, ElementType type) {
  if (!IsFinite(b) || (b.low <= 0 && b.high >= 0)) return {};
  if (IsFloat(type))
    return Corners(a, b, [](double x, double y) { return x / y; });
  const Range quotient =
      Corners(a, b, [](double x, double y) { return std::trunc(x / y); });
  return b.low > 0 ? quotient : UnlessWrapped(quotient, type);
}

Range ArithmeticRange(Opcode opcode, ElementType type, Range a, Range b) {
  switch (opcode) {
    case Opcode::kAdd:
      return SumRange(a, b, type);
    case Opcode::kSubtract:
      return DifferenceRange(a, b, type);
    case Opcode::kMultiply:
      if (!IsFinite(a) || !IsFinite(b)) return {};
      return UnlessWrapped(
          Corners(a, b, [](double x, double y) { return x * y; }), type);
    case Opcode::kDivide:
      return QuotientRange(a, b, type);
    case Opcode::kRemainder:
      if (IsFloat(type) || b.low <= 0) return {};
      return Intersection(Hull(a, {0, 0}), {1 - b.high, b.high - 1});
    case Opcode::kAnd:
      if (a.low < 0 && b.low < 0) return {};
      return {type == ElementType::kPred ? std::min(a.low, b.low) : 0,
              std::min(a.low < 0 ? kNoLimit : a.high,
                       b.low < 0 ? kNoLimit : b.high)};
    case Opcode::kOr:
      if (type != ElementType::kPred) return {};
      return {std::max(a.low, b.low), std::max(a.high, b.high)};
    default:
      return {};
  }
}

Range UnaryRange(Opcode opcode, ElementType type, Range x) {
  switch (opcode) {
    case Opcode::kAbs:
      if (!IsFloat(type) && x.low <= LimitsOf(type).low) return {};
      return {std::max({x.low, -x.high, 0.0}), std::max(-x.low, x.high)};
    case Opcode::kFloor:
    case Opcode::kCeil:
    case Opcode::kRoundNearestAfz:
    case Opcode::kRoundNearestEven:
      return {std::floor(x.low), std::ceil(x.high)};
    case Opcode::kNot:
      if (type != ElementType::kPred) return {};
      return {1 - x.high, 1 - x.low};
    default:
      return {};
  }
}

bool IsSmall(int64_t x) { return std::abs(x) <= kMaxFactor; }

bool IsSmall(const LinearForm& form) {
  return form.terms.size() <= kMaxTerms && IsSmall(form.constant) &&
         absl::c_all_of(form.terms,
                        [](const auto& term) { return IsSmall(term.second); });
}

// a + factor * b
std::optional<LinearForm> Combined(LinearForm a, int64_t factor,
                                   const LinearForm& b) {
  if (!IsSmall(a) || !IsSmall(factor) || !IsSmall(b)) return std::nullopt;
  a.constant += factor * b.constant;
  for (const auto& [unknown, times] : b.terms) {
    auto term = absl::c_find_if(
        a.terms, [&](const auto& other) { return other.first >= unknown; });
    if (term == a.terms.end() || term->first != unknown)
      term = a.terms.insert(term, {unknown, 0});
    term->second += factor * times;
    if (term->second == 0) a.terms.erase(term);
  }
  return a;
}

std::optional<LinearForm> DividedEvenly(LinearForm form, int64_t divisor) {
  if (divisor <= 0 || form.constant % divisor != 0) return std::nullopt;
  form.constant /= divisor;
  for (auto& [unknown, factor] : form.terms) {
    if (factor % divisor != 0) return std::nullopt;
    factor /= divisor;
  }
  return form;
}

bool IsMultipleOfOneUnknown(const LinearForm& form) {
  return form.terms.size() == 1 && form.constant == 0 && IsSmall(form);
}

}  // namespace

Range Hull(Range a, Range b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

// Ranges that do not meet belong to a run that fails. Any answer serves there.
Range Intersection(Range a, Range b) {
  return {std::clamp(a.low, b.low, b.high), std::clamp(a.high, b.low, b.high)};
}

Fact FactAlgebra::Fresh(Range range, ElementType type) {
  range = Normalized(range, type);
  if (range.is_exact() && !IsFloat(type))
    return {range, {.constant = static_cast<int64_t>(range.low)}};
  unknowns_.push_back(range);
  return {range, {.terms = {{static_cast<int>(unknowns_.size()) - 1, 1}}}};
}

Fact FactAlgebra::Named(std::vector<int64_t> key, Range range,
                        ElementType type) {
  const auto [entry, is_new] = named_.try_emplace(std::move(key));
  if (is_new) entry->second = Fresh(range, type);
  return entry->second;
}

Fact FactAlgebra::Opaque(Opcode opcode, ElementType type,
                         absl::Span<const Fact> operands, Range range) {
  std::vector<int64_t> key = {static_cast<int64_t>(opcode),
                              static_cast<int64_t>(type)};
  for (const Fact& operand : operands) {
    key.insert(key.end(),
               {std::ssize(operand.form.terms), operand.form.constant});
    for (const auto& [unknown, factor] : operand.form.terms)
      key.insert(key.end(), {unknown, factor});
  }
  return Named(std::move(key), range, type);
}

Range FactAlgebra::RangeOf(const LinearForm& form) const {
  Range sum = {1.0 * form.constant, 1.0 * form.constant};
  for (const auto& [unknown, factor] : form.terms) {
    const Range term = Corners(unknowns_[unknown], {1.0 * factor, 1.0 * factor},
                               [](double x, double y) { return x * y; });
    sum = {sum.low + term.low, sum.high + term.high};
  }
  return sum;
}

std::optional<Fact> FactAlgebra::Linear(const LinearForm& form, Range range,
                                        ElementType type) const {
  if (!IsSmall(form)) return std::nullopt;
  range =
      Normalized(Intersection(range, UnlessWrapped(RangeOf(form), type)), type);
  if (!range.is_exact()) return Fact{range, form};
  return Fact{range, {.constant = static_cast<int64_t>(range.low)}};
}

// Of integers, without wrapping.
Range FactAlgebra::Difference(const Fact& a, const Fact& b) const {
  if (a.form == b.form) return {0, 0};
  const Range plain = {a.range.low - b.range.high, a.range.high - b.range.low};
  const auto is_true = [&](const Fact& x) {
    const Range formal = RangeOf(x.form);
    return Fits(formal, ElementType::kS32) && formal.low <= x.range.low &&
           x.range.high <= formal.high;
  };
  const std::optional<LinearForm> form = Combined(a.form, -1, b.form);
  return form && is_true(a) && is_true(b) ? Intersection(plain, RangeOf(*form))
                                          : plain;
}

std::optional<Range> FactAlgebra::Offset(const Fact& sum,
                                         const Fact& base) const {
  const auto is_in_sum = [&](const auto& term) {
    return absl::c_linear_search(sum.form.terms, term);
  };
  if (base.form.terms.empty() || !absl::c_all_of(base.form.terms, is_in_sum))
    return std::nullopt;
  const std::optional<LinearForm> rest = Combined(sum.form, -1, base.form);
  if (!rest || !IsFinite(RangeOf(*rest))) return std::nullopt;
  return RangeOf(*rest);
}

std::optional<LinearForm> FactAlgebra::Product(const Fact& a, const Fact& b) {
  if (a.form.terms.empty()) return Combined({}, a.form.constant, b.form);
  if (b.form.terms.empty()) return Combined({}, b.form.constant, a.form);
  if (!IsMultipleOfOneUnknown(a.form) || !IsMultipleOfOneUnknown(b.form))
    return std::nullopt;
  const auto [x, y] = std::minmax(a.form.terms[0], b.form.terms[0]);
  const Range range = ArithmeticRange(Opcode::kMultiply, ElementType::kS64,
                                      unknowns_[x.first], unknowns_[y.first]);
  if (!IsFinite(range)) return std::nullopt;
  const Fact product =
      Named({static_cast<int64_t>(Opcode::kMultiply), x.first, y.first}, range,
            ElementType::kS64);
  return Combined({}, x.second * y.second, product.form);
}

Fact FactAlgebra::Extreme(Opcode opcode, ElementType type, const Fact& a,
                          const Fact& b) {
  const bool is_max = opcode == Opcode::kMaximum;
  if (!IsFloat(type)) {
    const Range lead = Difference(a, b);
    if (lead.low >= 0) return is_max ? a : b;
    if (lead.high <= 0) return is_max ? b : a;
  }
  return Opaque(opcode, type, {a, b},
                Corners(a.range, b.range, [&](double x, double y) {
                  return is_max ? std::max(x, y) : std::min(x, y);
                }));
}

Fact FactAlgebra::Apply(Opcode opcode, ElementType type, const Fact& a,
                        const Fact& b) {
  if (opcode == Opcode::kMaximum || opcode == Opcode::kMinimum)
    return Extreme(opcode, type, a, b);
  Range range = ArithmeticRange(opcode, type, a.range, b.range);
  // Narrow types wrap too soon for their forms to tell anything.
  if (!IsSigned(type) || BitWidth(type) < 32)
    return Opaque(opcode, type, {a, b}, range);
  std::optional<LinearForm> form;
  if (opcode == Opcode::kAdd || opcode == Opcode::kSubtract) {
    form = Combined(a.form, opcode == Opcode::kAdd ? 1 : -1, b.form);
  } else if (opcode == Opcode::kMultiply) {
    form = Product(a, b);
  } else if (b.form.terms.empty() && Fits(RangeOf(a.form), type)) {
    const auto quotient = DividedEvenly(a.form, b.form.constant);
    if (opcode == Opcode::kDivide) form = quotient;
    if (opcode == Opcode::kRemainder && quotient) range = {0, 0};
  }
  const std::optional<Fact> linear =
      form ? Linear(*form, range, type) : std::nullopt;
  return linear ? *linear : Opaque(opcode, type, {a, b}, range);
}

Fact FactAlgebra::Converted(const Fact& x, ElementType from, ElementType to) {
  Range range = x.range;
  if (to == ElementType::kPred) {
    range = {range.low > 0 || range.high < 0 ? 1.0 : 0.0, 1};
  } else if (IsFloat(from) && !IsFloat(to)) {
    // It saturates, and NaN becomes 0.
    range = Hull({std::trunc(range.low), std::trunc(range.high)}, {0, 0});
  } else if (!IsFloat(to)) {
    const bool keeps_value = Fits(range, to) || ConvertsExactly(from, to);
    const bool is_unknown_itself =
        IsMultipleOfOneUnknown(x.form) && x.form.terms[0].second == 1;
    if (keeps_value && (is_unknown_itself || Fits(RangeOf(x.form), from)))
      return x;
    if (!keeps_value) range = {};
  }
  return Opaque(Opcode::kConvert, to, {x}, range);
}

Range FactAlgebra::Compared(const Instruction* compare, const Fact& a,
                            const Fact& b) const {
  if (IsFloat(compare->operand(0)->type())) return {0, 1};
  const Range lead = Difference(a, b);
  const bool may_be_less = lead.low < 0;
  const bool may_be_equal = lead.low <= 0 && lead.high >= 0;
  const bool may_be_more = lead.high > 0;
  const auto outcome = [](bool may_hold, bool may_fail) {
    return Range{may_fail ? 0.0 : 1.0, may_hold ? 1.0 : 0.0};
  };
  switch (compare->Get(field::kDirection)) {
    case Direction::kEq:
      return outcome(may_be_equal, may_be_less || may_be_more);
    case Direction::kNe:
      return outcome(may_be_less || may_be_more, may_be_equal);
    case Direction::kLt:
      return outcome(may_be_less, may_be_equal || may_be_more);
    case Direction::kLe:
      return outcome(may_be_less || may_be_equal, may_be_more);
    case Direction::kGt:
      return outcome(may_be_more, may_be_less || may_be_equal);
    default:
      return outcome(may_be_equal || may_be_more, may_be_less);
  }
}

bool FactAlgebra::Knows(Opcode opcode) {
  using enum Opcode;
  constexpr Opcode kKnown[] = {kAbs,
                               kAdd,
                               kAnd,
                               kCeil,
                               kClamp,
                               kCompare,
                               kConvert,
                               kDivide,
                               kFloor,
                               kMaximum,
                               kMinimum,
                               kNegate,
                               kMultiply,
                               kNot,
                               kOr,
                               kSelect,
                               kSubtract,
                               kRemainder,
                               kRoundNearestAfz,
                               kRoundNearestEven};
  return absl::c_linear_search(kKnown, opcode);
}

Fact FactAlgebra::Apply(const Instruction* instruction,
                        absl::Span<const Fact> x) {
  const Opcode opcode = instruction->opcode();
  const ElementType type = instruction->type();
  switch (opcode) {
    case Opcode::kConvert:
      return Converted(x[0], instruction->operand(0)->type(), type);
    case Opcode::kCompare: {
      // The form of the result tells the directions apart.
      const Fact direction = {
          .form = {.constant = static_cast<int64_t>(
                       instruction->Get(field::kDirection))}};
      return Opaque(opcode, type, {x[0], x[1], direction},
                    Compared(instruction, x[0], x[1]));
    }
    case Opcode::kSelect:
      if (x[0].range.is_exact()) return x[0].range.low != 0 ? x[1] : x[2];
      if (x[1].form == x[2].form) return x[1];
      return Opaque(opcode, type, x, Hull(x[1].range, x[2].range));
    case Opcode::kClamp:
      return Extreme(Opcode::kMinimum, type,
                     Extreme(Opcode::kMaximum, type, x[1], x[0]), x[2]);
    case Opcode::kNegate:
      return Apply(Opcode::kSubtract, type, Fresh({0, 0}, type), x[0]);
    default:
      if (x.size() == 2) return Apply(opcode, type, x[0], x[1]);
      return Opaque(opcode, type, x, UnaryRange(opcode, type, x[0].range));
  }
}

}  // namespace hlopipe::internal
