// Iotas, which cost the same in any shape.

#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "passes/algebraic/dims.h"
#include "passes/algebraic/families.h"
#include "passes/algebraic/match.h"
#include "passes/algebraic/replace.h"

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
bool UnitIota(Instruction* root, Rewriter& rewriter) {
  return root->shape().dim(root->Get(field::kIotaDimension)) == 1 &&
         ReplaceBySplat(rewriter, Literal::FromInt(root->type(), 0));
}

// broadcast(iota) => iota
bool BroadcastOfIota(Instruction* root, Rewriter& rewriter) {
  const std::optional<int64_t> dim = CountedDim(root);
  return dim && ReplaceByIota(root, rewriter, root->dimensions()[*dim]);
}

// transpose(iota) => iota
bool TransposeOfIota(Instruction* root, Rewriter& rewriter) {
  const std::optional<int64_t> dim = CountedDim(root);
  return dim &&
         ReplaceByIota(root, rewriter, PositionOf(root->dimensions(), *dim));
}

// reshape(iota) => iota, where the counted dimension survives
bool ReshapeOfIota(Instruction* root, Rewriter& rewriter) {
  const std::optional<int64_t> dim = CountedDim(root);
  if (!dim) return false;
  const std::optional<DimVector> place =
      TrackDims(root->operand(0)->shape().dims(), root->shape().dims(), {*dim});
  return place && ReplaceByIota(root, rewriter, place->front());
}

// slice(iota) => iota, where it still counts from 0 by 1
bool SliceOfIota(Instruction* root, Rewriter& rewriter) {
  const std::optional<int64_t> dim = CountedDim(root);
  if (!dim) return false;
  const SliceDim slice = root->Get(field::kSlice)[*dim];
  return slice.start == 0 && slice.stride == 1 &&
         ReplaceByIota(root, rewriter, *dim);
}

// Whether the type holds each of 0 .. count - 1.
bool CanCount(ElementType type, int64_t count) {
  if (!IsInteger(type) && !IsWideFloat(type)) return false;
  const int bits = IsFloat(type) ? Info(type).mantissa_bits + 1
                                 : BitWidth(type) - IsSigned(type);
  return bits >= 63 || count <= int64_t{1} << bits;
}

// convert(iota) => iota, where both types count that far
bool ConvertOfIota(Instruction* root, Rewriter& rewriter) {
  const std::optional<int64_t> dim = CountedDim(root);
  return dim && CanCount(root->type(), root->shape().dim(*dim)) &&
         CanCount(root->operand(0)->type(), root->shape().dim(*dim)) &&
         ReplaceByIota(root, rewriter, *dim);
}

// broadcast({0, 1, 2, ...}) => iota
bool BroadcastOfCount(Instruction* root, Rewriter& rewriter) {
  const Literal* count = root->operand(0)->literal();
  if (count == nullptr || count->rank() != 1 || count->element_count() < 2 ||
      !CanCount(count->type(), count->element_count()))
    return false;
  for (int64_t i = 0; i < count->element_count(); ++i) {
    const double element = count->GetDouble(i);
    if (element != static_cast<double>(i) || std::signbit(element))
      return false;
  }
  return ReplaceByIota(root, rewriter, root->dimensions()[0]);
}

}  // namespace

std::vector<Rule> IotaRules() {
  return {
      {"unit-iota", {kIota}, UnitIota},
      {"broadcast-of-iota", {kBroadcast}, BroadcastOfIota},
      {"broadcast-of-count", {kBroadcast}, BroadcastOfCount},
      {"transpose-of-iota", {kTranspose}, TransposeOfIota},
      {"reshape-of-iota", {kReshape}, ReshapeOfIota},
      {"slice-of-iota", {kSlice}, SliceOfIota},
      {"convert-of-iota", {kConvert}, ConvertOfIota},
  };
}

}  // namespace hlopipe::algebraic
