// A 64-bit integer as its low and its high word.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "hlo/base/errors.h"
#include "hlo/ops/constants.h"
#include "hlo/ops/dot.h"
#include "passes/legalize/types/conversions.h"
#include "passes/legalize/types/int64_math.h"
#include "passes/legalize/types/pair_conversion.h"

namespace hlopipe::types_internal {
namespace {

using enum Opcode;
using Type = ElementType;

// Beyond it 32 bits hold no index, and no sum of products of single bits.
constexpr int64_t kMaxSize = INT32_MAX / 2;
// Sums of pieces this wide are exact on up to 65536 devices.
constexpr int kSummandBits = 16;

bool Is64BitInteger(ElementType type) {
  return type == Type::kS64 || type == Type::kU64;
}

// Of any type whose last dimension, or each element, has 64 bits.
Words Reinterpreted(XlaOp x, Shape result) {
  if (BitWidth(x.type()) < 32) {
    x = ReshapeLike(x,
                    WithLastDim(WithLastDim(result, 2), x.dims().back() / 2));
  }
  const XlaOp stack = BitcastConvertType(x, Type::kU32);
  return {Unstack(stack, 0), Unstack(stack, 1)};
}

XlaOp Reinterpreted(Words x, Shape result) {
  return ReshapeLike(BitcastConvertType(Stack({x.low, x.high}), result.type()),
                     result);
}

// How many products an element of the result sums, at most.
int64_t CountTerms(const Instruction* product) {
  if (!product->is(kConvolution)) return DotView(product).terms();
  const Shape kernel = product->operand(1)->shape();
  return CheckedElementCount(
      Pick(kernel.dims(), product->Get(field::kDimLabels).kernel.subspan(1)));
}

class Int64Pairs final : public PairConversion {
 public:
  Int64Pairs(Rewriter& rewriter, const Target& target)
      : PairConversion(rewriter, target) {
    for (const ElementType type : {Type::kS64, Type::kU64}) {
      if (!target.Has(type) && !target.Demotes(type)) Replace(type, Type::kU32);
    }
  }

 private:
  Int64Math MathOf(ElementType type) const {
    return {IsSigned(type), target().Has(kMulhi, Type::kU32)};
  }

  Parts Split(XlaOp whole) override {
    const auto [low, high] = Reinterpreted(whole, whole.shape());
    return {low, high};
  }
  XlaOp Join(XlaOps parts, ElementType type) override {
    return BitcastConvertType(Stack(parts), type);
  }
  bool IsSplit(const Instruction* instruction) const override {
    return instruction->is(kBitcastConvert) &&
           instruction->type() == Type::kU32;
  }
  bool IsJoin(const Instruction* instruction) const override {
    return instruction->is(kBitcastConvert) &&
           instruction->operand(0)->type() == Type::kU32;
  }
  bool WorksOnEachPart(Opcode opcode) const override {
    return opcode == kAnd || opcode == kOr || opcode == kXor || opcode == kNot;
  }

  bool CanLower(const Instruction* old) override {
    const auto is_too_long = [](Shape shape) {
      return absl::c_any_of(shape.dims(),
                            [](int64_t size) { return size > INT32_MAX; });
    };
    if (!PairConversion::CanLower(old)) return false;
    if (IsProduct(old->opcode())) return CountTerms(old) <= kMaxSize;
    switch (old->opcode()) {
      case kIota:
        return !is_too_long(old->shape());
      case kDynamicSlice:
      case kDynamicUpdateSlice:
      case kGather:
      case kRaggedAllToAll:
      case kScatter:
        return !is_too_long(old->operand(0)->shape());
      default:
        return true;
    }
  }

  XlaOp AsIndex(const Site& site, size_t operand) override {
    const Instruction* index = site.old->operand(operand);
    const Words words = {site.operands[operand][0], site.operands[operand][1]};
    const Literal* splat = SplatOf(index);
    if (splat != nullptr && splat->GetInt() >= 0 &&
        splat->GetInt() <= INT32_MAX && !index->shape().is_dynamic()) {
      return Broadcast(IntConstant(&site.formula, Type::kS32, splat->GetInt()),
                       index->shape().dims());
    }
    if (index->is(kConvert) && IsSigned(index->type()) &&
        ConvertsExactly(index->operand(0)->type(), Type::kS32)) {
      Instruction* low = words.low.instruction();
      return low->is(kBitcastConvert) && low->operand(0)->type() == Type::kS32
                 ? site.formula.ValueOf(low->operand(0))
                 : BitcastConvertType(words.low, Type::kS32);
    }
    return MathOf(index->type()).Saturated(words);
  }

  int CountSummands() const override { return 3; }
  // The high word may wrap.
  std::vector<XlaOp> ToSummands(XlaOps parts) override {
    return {parts[0] & LowMask(kSummandBits), parts[0] >> kSummandBits,
            parts[1]};
  }
  Parts FromSums(XlaOps sums) override {
    const auto [low, high] =
        Words{sums[0], sums[2]} + (Extend(sums[1]) << kSummandBits);
    return {low, high};
  }

  // That operand, converted to the 64-bit integer `type`.
  Words AsWords(const Site& site, size_t operand, ElementType type) const {
    const Parts& parts = site.operands[operand];
    if (parts.size() == 2) return {parts[0], parts[1]};
    const XlaOp x = parts[0];
    if (Is64BitInteger(x.type())) return Reinterpreted(x, x.shape());
    return MathOf(type).From(IsComplex(x.type()) ? Real(x) : x);
  }

  // That operand, converted to `type`, which is no 64-bit integer.
  XlaOp AsArray(const Site& site, size_t operand, ElementType type) const {
    const Parts& parts = site.operands[operand];
    return ConvertElementType(
        parts.size() == 1 ? parts[0]
                          : MathOf(site.old->operand(operand)->type())
                                .To({parts[0], parts[1]}, ComponentType(type)),
        type);
  }

  Parts Compute(Site& site) override {
    const Instruction* old = site.old;
    if (old->is(kRaggedDot) && site.operands[2].size() == 2)
      site.operands[2] = {AsIndex(site, 2)};
    if (!Is64BitInteger(old->type())) return {OtherResult(site)};
    const Words result = WideResult(site);
    if (Replaces(old->type())) return {result.low, result.high};
    return {Reinterpreted(result, old->shape())};
  }

  XlaOp OtherResult(Site& site) const {
    const Instruction* old = site.old;
    const ElementType type = old->operand(0)->type();
    if (old->is(kConvert)) return AsArray(site, 0, old->type());
    if (old->is(kBitcastConvert))
      return Reinterpreted(AsWords(site, 0, type), old->shape());
    if (old->is(kCompare)) {
      return MathOf(type).Compare(AsWords(site, 0, type),
                                  AsWords(site, 1, type),
                                  old->Get(field::kDirection));
    }
    // A product, in the type of its result.
    const auto factor = [&](size_t side) {
      return site.operands[0].size() + site.operands[1].size() == 2
                 ? site.operands[side][0]
                 : AsArray(site, side, old->type());
    };
    return Product(site, factor(0), factor(1), old->type());
  }

  Words WideResult(Site& site) const {
    const Instruction* old = site.old;
    if (old->is(kIota))
      return Extend(site.Copy({}, old->shape().WithElementType(Type::kU32)));
    if (old->is(kBitcastConvert) && site.operands[0].size() == 1)
      return Reinterpreted(site.operands[0][0], old->shape());
    if (IsProduct(old->opcode())) return WideProduct(site);
    std::vector<Words> operands;
    for (size_t i = 0; i < old->num_operands(); ++i)
      operands.push_back(AsWords(site, i, old->type()));
    if (IsConversion(old->opcode())) return operands[0];
    if (const auto result = MathOf(old->type()).Apply(old->opcode(), operands))
      return *result;
    site.formula.ReportError(Unimplemented(old->opcode(), " of ", old->type()));
    return operands[0];
  }

  static XlaOp Product(Site& site, XlaOp lhs, XlaOp rhs, ElementType type) {
    std::vector<XlaOp> operands = {lhs, rhs};
    if (site.old->is(kRaggedDot)) operands.push_back(site.operands[2][0]);
    return site.Copy(operands, site.old->shape().WithElementType(type));
  }

  // The low words are cut into pieces so short that sums of their products are
  // exact. What involves a high word may wrap.
  Words WideProduct(Site& site) const {
    const Words x = AsWords(site, 0, site.old->type());
    const Words y = AsWords(site, 1, site.old->type());
    const uint64_t terms = std::max<int64_t>(CountTerms(site.old), 1);
    const int bits = (32 - static_cast<int>(std::bit_width(terms - 1))) / 2;
    const auto piece = [&](XlaOp word, int start) {
      return start + bits >= 32 ? word >> start
                                : (word >> start) & LowMask(bits);
    };
    Words sum = {Product(site, piece(x.low, 0), piece(y.low, 0), Type::kU32),
                 Product(site, x.low, y.high, Type::kU32) +
                     Product(site, x.high, y.low, Type::kU32)};
    for (int i = 0; i < 32; i += bits) {
      for (int j = i == 0 ? bits : 0; j < 32; j += bits) {
        const XlaOp term =
            Product(site, piece(x.low, i), piece(y.low, j), Type::kU32);
        if (i + j < 32) {
          sum = sum + (Extend(term) << (i + j));
        } else {
          sum.high = sum.high + (term << (i + j - 32));
        }
      }
    }
    return sum;
  }
};

}  // namespace

absl::Status Split64BitIntegers(Rewriter& rewriter, const Target& target) {
  return Int64Pairs(rewriter, target).Run("split-int64");
}

}  // namespace hlopipe::types_internal
