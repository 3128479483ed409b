// Iotas, which cost the same in any shape.

#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "passes/algebraic/dims.h"
#include "passes/algebraic/families.h"
#include "passes/algebraic/match.h"
#include "passes/algebraic/replace.h"
#include "passes/rules/definition.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;

// The dimension along which the root's operand counts, if it is an iota.
std::optional<int64_t> CountedDim(const Instruction* root) {
  const Instruction* iota = root->operand(0);
  if (!iota->is(kIota) || root->shape().is_empty_array()) return std::nullopt;
  return iota->Get(field::kIotaDimension);
}

bool ReplaceByIota(Instruction* root, Rewriter& rewriter, int64_t dim) {
  return rewriter.Replace(rewriter.Iota(root->shape().WithDefaultLayout(), dim),
                          {root->operand(0)});
}

// iota => 0, where it counts to one
constexpr RuleDefinition kUnitIota = {
    .name = "unit-iota",
    .roots = {kIota},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      return root->shape().dim(root->Get(field::kIotaDimension)) == 1 &&
             ReplaceBySplat(rewriter, Literal::FromInt(root->type(), 0));
    }};

// broadcast(iota) => iota
constexpr RuleDefinition kBroadcastOfIota = {
    .name = "broadcast-of-iota",
    .roots = {kBroadcast},
    .needs_operand = {kIota},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const std::optional<int64_t> dim = CountedDim(root);
      return dim && ReplaceByIota(root, rewriter, root->dimensions()[*dim]);
    }};

// transpose(iota) => iota
constexpr RuleDefinition kTransposeOfIota = {
    .name = "transpose-of-iota",
    .roots = {kTranspose},
    .needs_operand = {kIota},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const std::optional<int64_t> dim = CountedDim(root);
      return dim && ReplaceByIota(root, rewriter,
                                  PositionOf(root->dimensions(), *dim));
    }};

// reshape(iota) => iota, where the counted dimension survives
constexpr RuleDefinition kReshapeOfIota = {
    .name = "reshape-of-iota",
    .roots = {kReshape},
    .needs_operand = {kIota},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const std::optional<int64_t> dim = CountedDim(root);
      if (!dim) return false;
      const std::optional<DimVector> place = TrackDims(
          root->operand(0)->shape().dims(), root->shape().dims(), {*dim});
      return place && ReplaceByIota(root, rewriter, place->front());
    }};

// slice(iota) => iota, where it still counts from 0 by 1
constexpr RuleDefinition kSliceOfIota = {
    .name = "slice-of-iota",
    .roots = {kSlice},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const std::optional<int64_t> dim = CountedDim(root);
      if (!dim) return false;
      const SliceDim slice = root->Get(field::kSlice)[*dim];
      return slice.start == 0 && slice.stride == 1 &&
             ReplaceByIota(root, rewriter, *dim);
    }};

// Whether the type holds each of 0 .. count - 1.
bool CanCount(ElementType type, int64_t count) {
  if (!IsInteger(type) && !IsWideFloat(type)) return false;
  const int bits = IsFloat(type) ? Info(type).mantissa_bits + 1
                                 : BitWidth(type) - IsSigned(type);
  return bits >= 63 || count <= int64_t{1} << bits;
}

// convert(iota) => iota, where both types count that far
constexpr RuleDefinition kConvertOfIota = {
    .name = "convert-of-iota",
    .roots = {kConvert},
    .needs_operand = {kIota},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const std::optional<int64_t> dim = CountedDim(root);
      return dim && CanCount(root->type(), root->shape().dim(*dim)) &&
             CanCount(root->operand(0)->type(), root->shape().dim(*dim)) &&
             ReplaceByIota(root, rewriter, *dim);
    }};

// broadcast({0, 1, 2, ...}) => iota
constexpr RuleDefinition kBroadcastOfCount = {
    .name = "broadcast-of-count",
    .roots = {kBroadcast},
    .needs_operand = {kConstant},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const Literal* count = root->operand(0)->literal();
      if (count == nullptr || count->rank() != 1 ||
          count->element_count() < 2 ||
          !CanCount(count->type(), count->element_count()))
        return false;
      for (int64_t i = 0; i < count->element_count(); ++i) {
        const double element = count->GetDouble(i);
        if (element != static_cast<double>(i) || std::signbit(element))
          return false;
      }
      return ReplaceByIota(root, rewriter, root->dimensions()[0]);
    }};

}  // namespace

std::vector<Rule> IotaRules() {
  return MakeRules<kUnitIota, kBroadcastOfIota, kBroadcastOfCount,
                   kTransposeOfIota, kReshapeOfIota, kSliceOfIota,
                   kConvertOfIota>();
}

}  // namespace hlopipe::algebraic
