// A complex number as its real and its imaginary part.

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "hlo/base/errors.h"
#include "passes/legalize/types/complex_math.h"
#include "passes/legalize/types/conversions.h"
#include "passes/legalize/types/pair_conversion.h"

namespace hlopipe::types_internal {
namespace {

using enum Opcode;

// An operand of any type, with parts of the type `part`.
ComplexPair AsPair(XlaOps parts, ElementType part) {
  const auto convert = [&](XlaOp x) { return ConvertElementType(x, part); };
  if (parts.size() == 2) return {convert(parts[0]), convert(parts[1])};
  const XlaOp x = parts[0];
  if (IsComplex(x.type())) return {convert(Real(x)), convert(Imag(x))};
  return {convert(x), ZerosLike(convert(x))};
}

class ComplexPairs final : public PairConversion {
 public:
  ComplexPairs(Rewriter& rewriter, const Target& target)
      : PairConversion(rewriter, target) {
    for (const ElementType type : {ElementType::kC64, ElementType::kC128}) {
      if (!target.Has(type) && !IsDemoted(type, target))
        Replace(type, ComponentType(type));
    }
  }

 private:
  Parts Split(XlaOp whole) override { return {Real(whole), Imag(whole)}; }
  XlaOp Join(XlaOps parts, ElementType) override {
    return Complex(parts[0], parts[1]);
  }
  bool IsSplit(const Instruction* instruction) const override {
    return instruction->is(kReal) || instruction->is(kImag);
  }
  bool IsJoin(const Instruction* instruction) const override {
    return instruction->is(kComplex);
  }
  bool WorksOnEachPart(Opcode opcode) const override {
    return opcode == kAdd || opcode == kSubtract || opcode == kNegate;
  }

  bool CanLower(const Instruction* old) override {
    // A demoted c128 has an edge of its own, which must stay as it is.
    const bool is_other_edge = IsConversion(old->opcode()) &&
                               (IsDemoted(old->type(), target()) ||
                                IsDemoted(old->operand(0)->type(), target())) &&
                               IsComplex(old->type()) &&
                               IsComplex(old->operand(0)->type());
    return !is_other_edge && PairConversion::CanLower(old);
  }

  Parts Compute(Site& site) override {
    const ElementType type = site.old->type();
    if (!IsComplex(type)) return {ConvertElementType(RealResult(site), type)};
    const auto [re, im] = ComplexResult(site, ComponentType(type));
    if (Replaces(type)) return {re, im};
    return {Complex(re, im)};
  }

  XlaOp RealResult(Site& site) {
    const Instruction* old = site.old;
    if (IsProduct(old->opcode())) {
      std::vector<XlaOp> operands;
      for (const Parts& parts : site.operands) operands.push_back(parts[0]);
      return site.Copy(operands, old->shape());
    }
    const ComplexPair z = {site.operands[0].front(), site.operands[0].back()};
    switch (old->opcode()) {
      case kAbs:
        return Magnitude(z);
      case kCompare:
        return Compare(z, {site.operands[1][0], site.operands[1][1]},
                       old->Get(field::kDirection));
      case kImag:
        return z.im;
      default:  // A real or a convert.
        return old->type() == ElementType::kPred ? Ne(z.re, 0) | Ne(z.im, 0)
                                                 : z.re;
    }
  }

  ComplexPair ComplexResult(Site& site, ElementType part) {
    const Instruction* old = site.old;
    if (old->is(kIota)) {
      const XlaOp counts = site.Copy({}, Lowered(old->shape()));
      return {counts, ZerosLike(counts)};
    }
    if (old->is(kBitcastConvert)) {
      const auto [re, im] =
          AsPair(site.operands[0], ComponentType(old->operand(0)->type()));
      if (re.type() == part) return {re, im};
      const XlaOp stack = BitcastConvertType(Stack({re, im}), part);
      return {Unstack(stack, 0), Unstack(stack, 1)};
    }
    std::vector<ComplexPair> operands;
    for (const Parts& parts : site.operands)
      operands.push_back(AsPair(parts, part));
    if (IsProduct(old->opcode()))
      return Product(site, operands[0], operands[1]);
    if (old->is(kComplex)) return {operands[0].re, operands[1].re};
    if (old->is(kConvert)) return operands[0];
    if (const auto result = Apply(old->opcode(), operands)) return *result;
    site.formula.ReportError(Unimplemented(old->opcode(), " of ", old->type()));
    return operands[0];
  }

  // Of four real products, since three would lose accuracy.
  static ComplexPair Product(Site& site, ComplexPair x, ComplexPair y) {
    const auto times = [&](XlaOp lhs, XlaOp rhs) {
      std::vector<XlaOp> operands = {lhs, rhs};
      if (site.old->is(kRaggedDot)) operands.push_back(site.operands[2][0]);
      return site.Copy(operands, site.old->shape().WithElementType(lhs.type()));
    };
    const auto is_real = [&](size_t side) {
      return !IsComplex(site.old->operand(side)->type());
    };
    if (is_real(0)) return {times(x.re, y.re), times(x.re, y.im)};
    if (is_real(1)) return {times(x.re, y.re), times(x.im, y.re)};
    return {times(x.re, y.re) - times(x.im, y.im),
            times(x.re, y.im) + times(x.im, y.re)};
  }
};

}  // namespace

absl::Status SplitComplexNumbers(Rewriter& rewriter, const Target& target) {
  return ComplexPairs(rewriter, target).Run("split-complex");
}

}  // namespace hlopipe::types_internal
