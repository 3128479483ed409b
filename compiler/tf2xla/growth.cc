#include "compiler/tf2xla/growth.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "compiler/tf2xla/branch_values.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"

namespace hlopipe::internal {
namespace {

constexpr double kNoLimit = std::numeric_limits<double>::infinity();

// --- The arithmetic of limits.

Growth Constant(double most) { return {0, -kNoLimit, most}; }

bool IsConstant(const Growth& limit) { return limit.factor == 0; }

Growth Larger(const Growth& a, const Growth& b) {
  return {std::max(a.factor, b.factor), std::max(a.offset, b.offset),
          std::max(a.floor, b.floor)};
}

Growth Plus(const Growth& a, double amount) {
  return {a.factor, a.offset + amount, a.floor + amount};
}

Growth Times(const Growth& a, double scale) {
  return {a.factor * scale, a.offset * scale, a.floor * scale};
}

// Whether a sum or a product of numbers in that range is sure not to wrap.
bool IsExact(Range result) {
  return result.low >= std::numeric_limits<int32_t>::min() &&
         result.high <= std::numeric_limits<int32_t>::max();
}

bool IsWideInteger(const Instruction* x) {
  return x->type() == ElementType::kS32 || x->type() == ElementType::kS64;
}

// Whatever it cannot follow counts as the top of its range, which is true too.
class Prover {
 public:
  Prover(XlaOp x, ValueRanges& ranges)
      : x_(x), x_range_(ranges.Of(x)), ranges_(ranges) {}

  // Of a scalar integer.
  Growth LimitOf(Instruction* y) {
    y = branches_.Outer(y);
    if (const auto known = limits_.find(y); known != limits_.end())
      return known->second;
    const std::optional<Growth> limit =
        IsWideInteger(y) && --steps_left_ >= 0 ? Follow(y) : std::nullopt;
    const bool follows = limit && !IsConstant(*limit) &&
                         (limit->factor == 1 || x_range_.low >= 0);
    return limits_[y] = follows ? *limit : Constant(RangeOf(y).high);
  }

 private:
  XlaOp OpOf(Instruction* y) const {
    return {x_.builder(), branches_.Outer(y)};
  }
  Range RangeOf(Instruction* y) const { return ranges_.Of(OpOf(y)); }

  // The most that `y` is ahead of `base`, if the two move together.
  std::optional<double> Lead(Instruction* y, Instruction* base) const {
    const std::optional<Range> offset = ranges_.Offset(OpOf(y), OpOf(base));
    const Range from = RangeOf(base);
    if (!offset || !IsExact({from.low + offset->low, from.high + offset->high}))
      return std::nullopt;
    return offset->high;
  }

  std::optional<Growth> Follow(Instruction* y) {
    if (const std::optional<double> lead = Lead(y, x_.instruction()))
      return Growth{.offset = *lead};
    if (const Instruction* choice = BranchValues::ConditionalOf(y)) {
      Growth limit = Constant(-kNoLimit);
      for (size_t branch = 0; branch < choice->callees().size(); ++branch)
        limit = Larger(limit, LimitOf(branches_.ResultOf(y, branch)));
      return limit;
    }
    const auto operand = [&](int i) { return LimitOf(y->operand(i)); };
    switch (y->opcode()) {
      case Opcode::kAdd:
      case Opcode::kSubtract:
        return OfSum(y);
      case Opcode::kMultiply:
      case Opcode::kDivide:
        return OfProduct(y);
      case Opcode::kMaximum:
        return Larger(operand(0), operand(1));
      case Opcode::kSelect:
        return Larger(operand(1), operand(2));
      case Opcode::kMinimum:
        return Smaller(operand(0), operand(1));
      case Opcode::kClamp:
        return Smaller(Larger(operand(0), operand(1)), operand(2));
      case Opcode::kConvert:
        if (!IsExact(RangeOf(y->operand(0)))) return std::nullopt;
        return operand(0);
      case Opcode::kReduce:
      case Opcode::kReshape:
        return ThroughVectors(y);
      default:
        return std::nullopt;
    }
  }

  // Either is true. A constant that is no lower may only be the bound that `x`
  // has at present.
  Growth Smaller(const Growth& a, const Growth& b) const {
    const auto rank = [&](const Growth& limit) {
      return std::pair(std::floor(limit.Of(x_range_.high)), IsConstant(limit));
    };
    return rank(a) <= rank(b) ? a : b;
  }

  std::optional<Growth> OfSum(const Instruction* sum) {
    const Range left = RangeOf(sum->operand(0));
    Range right = RangeOf(sum->operand(1));
    const bool subtracts = sum->is(Opcode::kSubtract);
    if (subtracts) right = {-right.high, -right.low};
    if (!IsExact({left.low + right.low, left.high + right.high}))
      return std::nullopt;
    const Growth a = LimitOf(sum->operand(0));
    if (subtracts) return Plus(a, right.high);
    const Growth b = LimitOf(sum->operand(1));
    if (IsConstant(a)) return Plus(b, left.high);
    // A term that has stopped growing, as `min(x, 3)` does, is no doubling.
    const auto has_stopped = [&](const Growth& term, Range range) {
      return range.high < std::floor(term.Of(x_range_.high));
    };
    if (IsConstant(b) || has_stopped(b, right)) return Plus(a, right.high);
    if (has_stopped(a, left)) return Plus(b, left.high);
    if (x_range_.low < 0) return std::nullopt;
    return Growth{a.factor + b.factor,
                  std::max(a.offset, a.floor) + std::max(b.offset, b.floor)};
  }

  std::optional<Growth> OfProduct(const Instruction* product) {
    const Range left = RangeOf(product->operand(0));
    const Range right = RangeOf(product->operand(1));
    if (left.low < 0 || right.low < 0) return std::nullopt;
    const Growth a = LimitOf(product->operand(0));
    if (product->is(Opcode::kDivide)) {
      if (right.low == 0) return std::nullopt;
      return Growth{a.factor / right.low, a.offset / right.low,
                    a.floor / right.low};
    }
    if (left.high == 0 || right.high == 0 ||
        !IsExact({0, left.high * right.high}))
      return std::nullopt;
    return IsConstant(a) ? Times(LimitOf(product->operand(1)), left.high)
                         : Times(a, right.high);
  }

  // A size often passes through a shape. This looks for the scalar that went
  // in.
  std::optional<Growth> ThroughVectors(Instruction* y) {
    std::vector<Instruction*> pending = {y->operand(0)};
    while (!pending.empty() && --steps_left_ >= 0) {
      Instruction* source = branches_.Outer(pending.back());
      pending.pop_back();
      if (!IsWideInteger(source) || source->shape().rank() > 1) continue;
      if (source->shape().rank() == 1) {
        pending.insert(pending.end(), source->operands().begin(),
                       source->operands().end());
      } else if (const std::optional<double> lead = Lead(y, source)) {
        return Plus(LimitOf(source), *lead);
      }
    }
    return std::nullopt;
  }

  const XlaOp x_;
  const Range x_range_;
  ValueRanges& ranges_;
  BranchValues branches_;
  absl::flat_hash_map<const Instruction*, Growth> limits_;
  // Bounds the work and the recursion, whatever the loop computes.
  int steps_left_ = 1024;
};

}  // namespace

double Growth::Of(double x) const {
  return std::max(floor, factor * x + offset);
}

Growth Growth::Within(double iterations) const {
  // Finite, so that it still makes nothing of 0, and far beyond any size.
  constexpr double kMaxPower = 0x1p100;
  const auto repeated = [&](double count) {
    const double gain = std::max(offset, 0.0);
    if (factor == 1) return Growth{.offset = gain == 0 ? 0 : count * gain};
    const double power = std::min(std::pow(factor, count), kMaxPower);
    return Growth{power, gain * (power - 1) / (factor - 1)};
  };
  if (iterations < 1) return {};
  Growth all = repeated(iterations);
  if (floor > -kNoLimit) all.floor = repeated(iterations - 1).Of(floor);
  return all;
}

std::optional<Growth> ProveGrowth(XlaOp next, XlaOp x, ValueRanges& ranges) {
  if (!IsExact(ranges.Of(x))) return std::nullopt;
  const Growth limit = Prover(x, ranges).LimitOf(next.instruction());
  if (IsConstant(limit) || !std::isfinite(limit.Of(0))) return std::nullopt;
  return Growth{std::ceil(limit.factor), std::ceil(limit.offset),
                std::ceil(limit.floor)};
}

}  // namespace hlopipe::internal
