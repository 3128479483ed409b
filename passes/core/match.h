// Patterns, with which a rule says what it looks for.
//
//   using enum Opcode;
//   using match::Match, match::Op, match::Var;
//
//   // -x * -y => x * y
//   bool CancelSigns(Instruction* root, Rewriter& rewriter) {
//     Var x, y;
//     const auto matched =
//         Match(root, Op(kMultiply, Op(kNegate, x), Op(kNegate, y)));
//     return matched && rewriter.Replace(rewriter.Binary(kMultiply, x, y),
//                                        matched.absorbed());
//   }
//
// A match knows which instructions it looked through, so the rule cannot forget
// to tell the Rewriter whose attributes to merge. Matching changes nothing in
// the module. A pattern refers to its variables, and must not outlive them.

#ifndef HLOPIPE_PASSES_CORE_MATCH_H_
#define HLOPIPE_PASSES_CORE_MATCH_H_

#include <cstddef>
#include <tuple>

#include "absl/base/attributes.h"
#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/opcode.h"
#include "hlo/ops/constants.h"  // IWYU pragma: export

namespace hlopipe {

// Whether they are one instruction, or splats of the same bits. Their
// dimensions may differ.
bool AreSame(const Instruction* a, const Instruction* b);

// Whether swapping its two operands changes at most which NaN comes out. The
// order of complex numbers has no place for a NaN, nor for -0.
inline bool OperandsCommute(const Instruction* value) {
  return IsCommutative(value->opcode()) &&
         !(IsComplex(value->type()) &&
           (value->is(Opcode::kMaximum) || value->is(Opcode::kMinimum)));
}

// Most matches fail at once, and must cost no more than tests written by hand.
// So every part of a pattern is inlined.
#define HLOPIPE_INLINE ABSL_ATTRIBUTE_ALWAYS_INLINE

namespace match {
namespace internal {

struct Access;
using Trail = absl::InlinedVector<Instruction*, 4>;

// Puts `value` first in the trail.
void Absorb(Instruction* value, Trail& trail);
void DropRoot(const Instruction* root, Trail& trail);

}  // namespace internal

// As a pattern it matches any value, and then stands for it. Once it has a
// value it matches only the same, by AreSame, in later patterns too. A match
// that fails leaves it as it was.
class Var {
 public:
  Var() = default;
  Var(const Var&) = delete;
  Var& operator=(const Var&) = delete;

  // Null while it has no value.
  operator Instruction*() const { return value_; }  // NOLINT(*-explicit-*)
  Instruction* operator->() const { return value_; }

 private:
  friend struct internal::Access;

  Instruction* value_ = nullptr;
};

class [[nodiscard]] Matched {
 public:
  explicit operator bool() const { return matched_; }
  // For Rewriter::Replace: what each `Op` but the root's matched, in the order
  // of the operands.
  absl::Span<Instruction* const> absorbed() const { return trail_; }

 private:
  friend struct internal::Access;

  bool matched_ = false;
  internal::Trail trail_;
};

namespace internal {

// A pattern is a function of a value, the trail and `rest`. It tries each way
// in which the value fits until `rest()`, the remainder of the match, holds.
// So a choice is taken back when a later variable disagrees with it. The trail
// is written only on the way back from a match that is complete.
struct Access {
  static auto PatternOf(Var& var) {
    return [&var](Instruction* value, Trail&, const auto& rest)
               HLOPIPE_INLINE -> bool {
                 if (var.value_ != nullptr)
                   return AreSame(var.value_, value) && rest();
                 var.value_ = value;
                 if (rest()) return true;
                 var.value_ = nullptr;
                 return false;
               };
  }
  template <typename Pattern>
  static Pattern PatternOf(const Pattern& pattern) {
    return pattern;
  }

  template <typename Pattern>
  HLOPIPE_INLINE static Matched Run(Instruction* root, const Pattern& pattern) {
    Matched result;
    Trail& trail = result.trail_;
    result.matched_ = pattern(root, trail, [] { return true; });
    if (result.matched_) DropRoot(root, trail);
    return result;
  }
};

// Matches the operands of `user` from the i-th on.
template <size_t i, typename Patterns, typename Rest>
HLOPIPE_INLINE inline bool MatchOperands(const Instruction* user,
                                         const Patterns& patterns, Trail& trail,
                                         const Rest& rest) {
  if constexpr (i == std::tuple_size_v<Patterns>) {
    return rest();
  } else {
    return std::get<i>(patterns)(user->operand(i), trail, [&]() HLOPIPE_INLINE {
      return MatchOperands<i + 1>(user, patterns, trail, rest);
    });
  }
}

}  // namespace internal

template <typename Pattern>
HLOPIPE_INLINE inline Matched Match(Instruction* root, Pattern&& pattern) {
  return internal::Access::Run(root, internal::Access::PatternOf(pattern));
}

// An instruction with that opcode and exactly those operands, whose work the
// rewrite takes over. Those of a commutative opcode may come in either order.
template <typename... Patterns>
auto Op(Opcode opcode, Patterns&&... operands) {
  return [opcode,
          patterns = std::make_tuple(internal::Access::PatternOf(operands)...)](
             Instruction* value, internal::Trail& trail,
             const auto& rest) HLOPIPE_INLINE -> bool {
    if (!value->is(opcode) || value->num_operands() != sizeof...(Patterns))
      return false;
    bool matched = internal::MatchOperands<0>(value, patterns, trail, rest);
    if constexpr (sizeof...(Patterns) == 2) {
      const auto swapped =
          std::tie(std::get<1>(patterns), std::get<0>(patterns));
      matched =
          matched || (OperandsCommute(value) &&
                      internal::MatchOperands<0>(value, swapped, trail, rest));
    }
    if (matched) internal::Absorb(value, trail);
    return matched;
  };
}

// A value of which `predicate(const Instruction*)` holds. This and the next
// four only read their value: it is not absorbed.
template <typename Predicate>
auto Where(Predicate predicate) {
  return [predicate](Instruction* value, internal::Trail&, const auto& rest)
             HLOPIPE_INLINE -> bool { return predicate(value) && rest(); };
}

inline auto Any() {
  return Where([](const Instruction*) { return true; });
}

// Whatever its operands.
inline auto Is(Opcode opcode) {
  return Where(
      [opcode](const Instruction* value) { return value->is(opcode); });
}

// See ConstantOf.
inline auto AnyConstant() {
  return Where(
      [](const Instruction* value) { return ConstantOf(value) != nullptr; });
}

// See IsSplatOf.
inline auto Splat(double number) {
  return Where(
      [number](const Instruction* value) { return IsSplatOf(value, number); });
}

// A value that fits both. `Both(dot, Op(kDot, a, b))` gives it a name.
template <typename First, typename Second>
auto Both(First&& first, Second&& second) {
  return [one = internal::Access::PatternOf(first),
          other = internal::Access::PatternOf(second)](
             Instruction* value, internal::Trail& trail,
             const auto& rest) HLOPIPE_INLINE -> bool {
    return one(value, trail,
               [&]() HLOPIPE_INLINE { return other(value, trail, rest); });
  };
}

// A value that fits the first, or else the second.
template <typename First, typename Second>
auto Either(First&& first, Second&& second) {
  return [one = internal::Access::PatternOf(first),
          other = internal::Access::PatternOf(second)](
             Instruction* value, internal::Trail& trail, const auto& rest)
             HLOPIPE_INLINE -> bool {
               return one(value, trail, rest) || other(value, trail, rest);
             };
}

// A value that fits and has no other use, so that it goes when its user does.
template <typename Pattern>
auto Sole(Pattern&& pattern) {
  return Both(
      Where([](const Instruction* value) { return value->has_one_use(); }),
      pattern);
}

}  // namespace match

#undef HLOPIPE_INLINE

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_MATCH_H_
