#include "passes/algebraic/integer_range.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "absl/numeric/int128.h"
#include "passes/algebraic/match.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;

// See rules.h: a rule does not hear of changes farther down.
constexpr int kLevels = 3;
// Larger literals are not searched for their extremes.
constexpr int64_t kMaxElementsRead = 256;

IntegerRange RangeOfType(ElementType type) {
  if (type == ElementType::kPred) return {0, 1};
  const absl::int128 end = absl::int128(1) << (BitWidth(type) - IsSigned(type));
  return {IsSigned(type) ? -end : 0, end - 1};
}

std::optional<IntegerRange> RangeOfLiteral(const Literal* literal) {
  if (literal == nullptr) return std::nullopt;
  const int64_t count = literal->is_splat() ? 1 : literal->element_count();
  if (count == 0 || count > kMaxElementsRead) return std::nullopt;
  IntegerRange range = {absl::Int128Max(), absl::Int128Min()};
  for (int64_t i = 0; i < count; ++i) {
    const int64_t bits = literal->GetInt(i);
    const absl::int128 element =
        IsSigned(literal->type()) ? absl::int128(bits)
                                  : absl::int128(static_cast<uint64_t>(bits));
    range = {std::min(range.low, element), std::max(range.high, element)};
  }
  return range;
}

// As if integers did not wrap.
std::optional<IntegerRange> RangeOfBinary(Opcode opcode, IntegerRange a,
                                          IntegerRange b) {
  switch (opcode) {
    case kAdd:
      return {{a.low + b.low, a.high + b.high}};
    case kSubtract:
      return {{a.low - b.high, a.high - b.low}};
    case kMaximum:
      return {{std::max(a.low, b.low), std::max(a.high, b.high)}};
    case kMinimum:
      return {{std::min(a.low, b.low), std::min(a.high, b.high)}};
    case kAnd:
      if (b.low < 0) return std::nullopt;
      return {{0, b.high}};
    case kDivide:
      if (a.low < 0 || b.low <= 0) return std::nullopt;
      return {{a.low / b.high, a.high / b.low}};
    case kRemainder:
      if (b.low <= 0) return std::nullopt;
      return {{a.low < 0 ? 1 - b.high : 0, b.high - 1}};
    default:
      return std::nullopt;
  }
}

IntegerRange Range(const Instruction* value, int levels);

std::optional<IntegerRange> UnwrappedRange(const Instruction* value,
                                           int levels) {
  if (value->is(kConstant)) return RangeOfLiteral(value->literal());
  if (value->is(kIota) && value->shape().element_count() > 0 &&
      !value->shape().is_dynamic())
    return {{0, value->shape().dim(value->Get(field::kIotaDimension)) - 1}};
  if (levels == 1) return std::nullopt;
  const auto operand = [&](int i) {
    return Range(value->operand(i), levels - 1);
  };
  // A gather from an empty array yields zeros.
  if (RearrangesOperand(value->opcode()) &&
      !value->operand(0)->shape().is_empty_array())
    return operand(0);
  switch (value->opcode()) {
    case kConvert:
      if (!IsDiscrete(value->operand(0)->type())) return std::nullopt;
      return operand(0);
    case kSelect: {
      const IntegerRange a = operand(1);
      const IntegerRange b = operand(2);
      return {{std::min(a.low, b.low), std::max(a.high, b.high)}};
    }
    case kClamp:
      return RangeOfBinary(kMinimum,
                           *RangeOfBinary(kMaximum, operand(0), operand(1)),
                           operand(2));
    default:
      if (!IsElementwise(value->opcode()) || value->num_operands() != 2 ||
          value->operand(0)->type() != value->type())
        return std::nullopt;
      return RangeOfBinary(value->opcode(), operand(0), operand(1));
  }
}

IntegerRange Range(const Instruction* value, int levels) {
  const IntegerRange all = RangeOfType(value->type());
  const std::optional<IntegerRange> range = UnwrappedRange(value, levels);
  return range && range->low >= all.low && range->high <= all.high ? *range
                                                                   : all;
}

}  // namespace

IntegerRange RangeOf(const Instruction* value) { return Range(value, kLevels); }

bool AlwaysHolds(Direction direction, IntegerRange a, IntegerRange b) {
  using enum Direction;
  switch (direction) {
    case kEq:
      return a.low == b.high && a.high == b.low;
    case kNe:
      return a.high < b.low || a.low > b.high;
    case kGe:
      return a.low >= b.high;
    case kGt:
      return a.low > b.high;
    case kLe:
      return a.high <= b.low;
    case kLt:
      return a.high < b.low;
  }
  return false;
}

}  // namespace hlopipe::algebraic
