// Random numbers. The generators are Threefry-2x32-20 and Philox-4x32-10, with
// their words laid out as in hlo/eval/random.cc, and so as in XLA. Only the
// state, and results of 64 bits, need wider integers than u32.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>
#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/shape.h"
#include "passes/expand/math/bits.h"
#include "passes/expand/math/families.h"

namespace hlopipe::math_expansions {
namespace {

using enum ElementType;
// The u32 digits of numbers, the lowest first.
using Words = std::vector<XlaOp>;

Words Split(XlaOps numbers) {
  Words words;
  for (const XlaOp number : numbers) {
    words.push_back(ConvertElementType(number, kU32));
    words.push_back(ConvertElementType(number >> 32, kU32));
  }
  return words;
}

XlaOp Joined(XlaOp low, XlaOp high) {
  const XlaOp upper = ConvertElementType(high, kU64) << 32;
  return upper | ConvertElementType(low, kU64);
}

// Vectors of the `count` counters from the scalar `first` on.
Words Counters(const Words& first, int64_t count) {
  Words words;
  XlaOp carry = Iota(first[0].builder(), kU32, count);
  for (const XlaOp word : first) {
    words.push_back(carry + word);
    carry = ConvertElementType(Lt(words.back(), carry), kU32);
  }
  return words;
}

Words ThreeFry(const Words& key, const Words& counters) {
  enum { kX, kY, kKey0, kKey1, kKey2 };
  // Four rounds, and then the next two of the keys.
  const auto group = [](XlaOp i, XlaOps state, XlaBuilder*) -> Words {
    constexpr int kRotations[4][2] = {{13, 17}, {15, 29}, {26, 16}, {6, 24}};
    const XlaOp is_even = Eq(i & 1, 0);
    XlaOp x = state[kX];
    XlaOp y = state[kY];
    for (const auto [even, odd] : kRotations) {
      const XlaOp amount = Select(is_even, ScalarLike(i, even), odd);
      const XlaOp upper = ShiftLeft(y, amount);
      x = x + y;
      y = (upper | ShiftRightLogical(y, 32 - amount)) ^ x;
    }
    return {x + state[kKey1], y + (state[kKey2] + i + 1), state[kKey1],
            state[kKey2], state[kKey0]};
  };
  Words state =
      ForEachIndex(5, kU32, group,
                   {counters[0] + key[0], counters[1] + key[1], key[0], key[1],
                    key[0] ^ key[1] ^ IntLike(key[0], 0x1bd11bda)},
                   "threefry", key[0].builder());
  state.resize(2);
  return state;
}

Words Philox(const Words& key, Words counters) {
  enum { kKey0 = 4, kKey1 };
  const auto round = [](XlaOp, XlaOps x, XlaBuilder*) -> Words {
    const XlaOp first = IntLike(x[0], 0xd2511f53);
    const XlaOp second = IntLike(x[0], 0xcd9e8d57);
    return {MultiplyHigh(x[2], second) ^ x[1] ^ x[kKey0],
            x[2] * second,
            MultiplyHigh(x[0], first) ^ x[3] ^ x[kKey1],
            x[0] * first,
            x[kKey0] + 0x9e3779b9,
            x[kKey1] + 0xbb67ae85};
  };
  counters.insert(counters.end(), key.begin(), key.end());
  Words state =
      ForEachIndex(10, kU32, round, counters, "philox", key[0].builder());
  state.resize(4);
  return state;
}

struct Drawn {
  XlaOp words;     // u32 or u64, in the order of the result's elements.
  int64_t blocks;  // How many counters that took.
};

Drawn DrawThreeFry(XlaOps state, Shape shape) {
  const auto blocks_of = [&](int64_t count) {
    const Words key = Split({state[0]});
    return ThreeFry(key, Counters(Split({state[1]}), count));
  };
  if (BitWidth(shape.type()) == 64) {
    const Words words = blocks_of(shape.element_count());
    return {Joined(words[0], words[1]), shape.element_count()};
  }
  // The two words of a block are neighbours along the first even dimension, or
  // else the longest.
  const DimVector dims =
      shape.is_scalar() ? DimVector{1} : JoinDims({shape.dims()});
  auto split =
      absl::c_find_if(dims, [](int64_t size) { return size % 2 == 0; });
  if (split == dims.end()) split = absl::c_max_element(dims);
  const int64_t outer =
      CheckedElementCount(Dims(dims).first(split - dims.begin()));
  const int64_t pairs = (*split + 1) / 2;
  const int64_t inner = shape.element_count() / outer / *split;
  Words words = blocks_of(outer * pairs * inner);
  for (XlaOp& word : words) word = Reshape(word, {outer, pairs, 1, inner});
  const XlaOp paired = Reshape(ConcatInDim(words[0].builder(), words, 2),
                               {outer, 2 * pairs, inner});
  return {SliceInDim(paired, 0, *split, 1, 1), outer * pairs * inner};
}

Drawn DrawPhilox(XlaOps state, Shape shape) {
  const int64_t per_block = BitWidth(shape.type()) == 64 ? 2 : 4;
  const int64_t blocks = (shape.element_count() + per_block - 1) / per_block;
  const Words key = Split({state[0]});
  // A short state lends its key to the counter.
  const Words first = Split({state[1], state[state.size() == 3 ? 2 : 0]});
  Words words = Philox(key, Counters(first, blocks));
  if (per_block == 2)
    words = {Joined(words[0], words[1]), Joined(words[2], words[3])};
  return {SliceInDim(Reshape(StackLast(words), {blocks * per_block}), 0,
                     shape.element_count(), 1, 0),
          blocks};
}

// The default algorithm is Philox, as on XLA's CPU backend.
XlaOp ExpandRngBitGenerator(const Instruction* root, XlaOps operands) {
  XlaBuilder* builder = operands[0].builder();
  const bool gives_state = root->shape().is_tuple();
  const Shape shape = gives_state ? root->shape().element(1) : root->shape();
  const ElementType type = shape.type();
  const bool is_three_fry =
      root->Get(field::kRngAlgorithm) == RngAlgorithm::kThreeFry;
  if (operands[0].type() != kU64) return {};
  const int64_t size = operands[0].shape().element_count();
  if (size < 2 || size > (is_three_fry ? 2 : 3) || BitWidth(type) < 8 ||
      !(IsInteger(type) || IsFloat(type)) ||
      shape.element_count() > std::numeric_limits<uint32_t>::max())
    return {};
  if (shape.is_empty_array()) {
    const XlaOp none = Zeros(builder, shape);
    return gives_state ? Tuple(builder, {operands[0], none}) : none;
  }

  const XlaOp flat = Reshape(operands[0], {size});
  std::vector<XlaOp> state;
  for (int64_t i = 0; i < size; ++i) state.push_back(SliceAt(flat, 0, i));
  const auto [words, blocks] =
      (is_three_fry ? DrawThreeFry : DrawPhilox)(state, shape);
  const XlaOp bits =
      BitcastConvertType(ConvertElementType(Reshape(words, shape.dims()),
                                            UnsignedTypeAsWideAs(type)),
                         type);
  if (!gives_state) return bits;
  const XlaOp step = IntLike(flat, blocks);
  state[1] = state[1] + step;
  if (size == 3)
    state[2] = state[2] + ConvertElementType(Lt(state[1], step), kU64);
  return Tuple(builder, {Reshape(StackLast(state), operands[0].dims()), bits});
}

// The two words for each element, from the state that the module keeps.
Words DrawFromModule(XlaBuilder* builder, Shape shape) {
  const int64_t count = shape.element_count();
  const XlaOp counter = builder->AddInstruction(
      Opcode::kRngGetAndUpdateState, {},
      Properties::Of(builder->context(), field::kDelta, (count + 1) / 2),
      builder->MakeShape(kU64, {2}));
  const XlaOp keyed = PadInDim(counter, Zero(builder, kU64), 0, 1, 0);
  const XlaOp pairs =
      GetTupleElement(RngBitGenerator(RngAlgorithm::kPhilox, keyed,
                                      builder->MakeShape(kU32, {count, 2})),
                      1);
  return {Reshape(SliceAt(pairs, 1, 0), shape.dims()),
          Reshape(SliceAt(pairs, 1, 1), shape.dims())};
}

XlaOp UniformIntegers(const Words& words, XlaOp low, XlaOp high) {
  const XlaOp first = ConvertElementType(low, kU64);
  const XlaOp range = Max(ConvertElementType(high, kU64) - first, 1);
  return Joined(words[0], words[1]) % range + first;
}

XlaOp UniformFloats(const Words& words, XlaOp low, XlaOp high,
                    ElementType type) {
  const XlaOp fraction =
      low.type() == kF64
          ? ConvertElementType(Joined(words[0], words[1]) >> 11, kF64) * 0x1p-53
          : ConvertElementType(words[1] >> 8, kF32) * 0x1p-24;
  const XlaOp upper_share = high * fraction;
  const XlaOp drawn =
      Widen(ConvertElementType(low * (1 - fraction) + upper_share, type));
  // Rounding must not leave the range.
  const XlaOp too_high = Ge(drawn, high);
  return Select(too_high | Lt(drawn, low), low, drawn);
}

// By the Box-Muller transform.
XlaOp Normals(const Words& words, XlaOp mean, XlaOp deviation) {
  const XlaOp fraction =
      (ConvertElementType(words[0], mean.type()) + 0.5) * 0x1p-32;
  const XlaOp radius = Sqrt(Log(fraction) * -2) * deviation;
  const XlaOp angle = ConvertElementType(words[1], mean.type()) *
                      (2 * std::numbers::pi * 0x1p-32);
  return radius * Cos(angle) + mean;
}

// Draws what the evaluator does, but for rounding.
XlaOp ExpandRng(const Instruction* root, XlaOps operands) {
  const ElementType type = root->type();
  const Words words = DrawFromModule(operands[0].builder(), root->shape());
  if (!IsFloat(type)) return UniformIntegers(words, operands[0], operands[1]);
  const ElementType wide = type == kF64 ? kF64 : kF32;
  const XlaOp first = ConvertElementType(operands[0], wide);
  const XlaOp second = ConvertElementType(operands[1], wide);
  return root->Get(field::kDistribution) == Distribution::kNormal
             ? Normals(words, first, second)
             : UniformFloats(words, first, second, type);
}

}  // namespace

Rule RngBitGeneratorExpansion() {
  return Expansion("expand-rng-bit-generator", Opcode::kRngBitGenerator, kExact,
                   ExpandRngBitGenerator);
}

Rule RngExpansion() {
  return Expansion("expand-rng", Opcode::kRng, kRounds, ExpandRng);
}

}  // namespace hlopipe::math_expansions
