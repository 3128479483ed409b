// Random numbers. The generators are Threefry-2x32-20 and Philox-4x32-10, from
// "Parallel Random Numbers: As Easy as 1, 2, 3"; rng-bit-generator lays their
// words out as XLA does, and so gives the same bits.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <numbers>

#include "absl/algorithm/container.h"
#include "absl/numeric/int128.h"
#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/eval/arrays.h"
#include "hlo/eval/kernels.h"

namespace hlopipe::eval_internal {
namespace {

using enum ElementType;

uint32_t Low(uint64_t x) { return static_cast<uint32_t>(x); }
uint32_t High(uint64_t x) { return x >> 32; }

uint64_t ThreeFry(uint64_t key, uint64_t counter) {
  constexpr int kRotations[2][4] = {{13, 15, 26, 6}, {17, 29, 16, 24}};
  const uint32_t keys[] = {Low(key), High(key),
                           Low(key) ^ High(key) ^ 0x1bd11bda};
  uint32_t x = Low(counter) + keys[0], y = High(counter) + keys[1];
  for (uint32_t group = 0; group < 5; ++group) {
    for (int rotation : kRotations[group % 2]) {
      x += y;
      y = std::rotl(y, rotation) ^ x;
    }
    x += keys[(group + 1) % 3];
    y += keys[(group + 2) % 3] + group + 1;
  }
  return uint64_t{y} << 32 | x;
}

std::array<uint32_t, 4> Philox(uint64_t key, absl::uint128 counter) {
  const uint64_t low = absl::Uint128Low64(counter),
                 high = absl::Uint128High64(counter);
  std::array<uint32_t, 4> x = {Low(low), High(low), Low(high), High(high)};
  for (uint32_t round = 0; round < 10; ++round) {
    const uint64_t first = uint64_t{0xd2511f53} * x[0],
                   second = uint64_t{0xcd9e8d57} * x[2];
    x = {High(second) ^ x[1] ^ (Low(key) + round * 0x9e3779b9), Low(second),
         High(first) ^ x[3] ^ (High(key) + round * 0xbb67ae85), Low(first)};
  }
  return x;
}

// These two give an array of u32 or u64, and advance the counter.

Literal PhiloxWords(ElementType type, Dims dims, uint64_t key,
                    absl::uint128& counter) {
  Literal words = Literal::Uninitialized(type, dims);
  const size_t size = words.bytes().size();
  for (size_t first = 0; first < size; first += 16)
    std::memcpy(words.mutable_data() + first, Philox(key, counter++).data(),
                std::min<size_t>(16, size - first));
  return words;
}

// Two u32 of a block are neighbours along the first even dimension, or else the
// longest.
Literal ThreeFryWords(ElementType type, Dims dims, uint64_t key,
                      uint64_t& counter) {
  Literal words = Literal::Uninitialized(type, dims);
  if (type == kU64) {
    for (int64_t i = 0; i < words.element_count(); ++i)
      words.mutable_data<uint64_t>()[i] = ThreeFry(key, counter++);
    return words;
  }
  auto split =
      absl::c_find_if(dims, [](int64_t size) { return size % 2 == 0; });
  if (split == dims.end()) split = absl::c_max_element(dims);
  const int64_t length = dims.empty() ? 1 : *split;
  const int64_t inner =
      dims.empty()
          ? 1
          : CheckedElementCount(dims.subspan(split - dims.begin() + 1));
  for (int64_t first = 0; first < words.element_count();
       first += length * inner) {
    uint32_t* out = words.mutable_data<uint32_t>() + first;
    for (int64_t k = 0; k < length; k += 2) {
      for (int64_t i = 0; i < inner; ++i) {
        const uint64_t block = ThreeFry(key, counter++);
        out[k * inner + i] = Low(block);
        if (k + 1 < length) out[(k + 1) * inner + i] = High(block);
      }
    }
  }
  return words;
}

// In [0, 1).
double Fraction(uint64_t bits) {
  return static_cast<double>(bits >> 11) * 0x1p-53;
}

Literal UniformIntegers(const Literal& low, const Literal& high, Literal bits) {
  const uint64_t first = low.GetInt(), range = high.GetInt() - first;
  for (uint64_t& x :
       absl::MakeSpan(bits.mutable_data<uint64_t>(), bits.element_count()))
    x = first + (range == 0 ? 0 : x % range);
  return bits;
}

Literal UniformFloats(double low, double high, const Literal& bits,
                      ElementType type) {
  Literal result = Literal::Uninitialized(type, bits.dims());
  for (int64_t i = 0; i < bits.element_count(); ++i) {
    const double fraction = Fraction(bits.stored<uint64_t>()[i]);
    result.SetDouble(i, low * (1 - fraction) + high * fraction);
    // Rounding must not reach the bound.
    if (result.GetDouble(i) >= high) result.SetDouble(i, low);
  }
  return result;
}

// By the Box-Muller transform, from the halves of each word.
Literal Normals(double mean, double deviation, const Literal& bits) {
  Literal result = Literal::Uninitialized(kF64, bits.dims());
  for (int64_t i = 0; i < bits.element_count(); ++i) {
    const uint64_t word = bits.stored<uint64_t>()[i];
    const double radius = std::sqrt(-2 * std::log((Low(word) + 0.5) * 0x1p-32));
    result.mutable_data<double>()[i] =
        mean + deviation * radius *
                   std::cos(2 * std::numbers::pi * High(word) * 0x1p-32);
  }
  return result;
}

}  // namespace

absl::StatusOr<Literal> EvaluateRng(const Operation& op) {
  const ElementType type = op.shape.type();
  if (op.values.size() != 2 || IsComplex(type))
    return Unimplemented("rng takes two real operands");
  const Literal bits = PhiloxWords(kU64, op.shape.dims(), /*key=*/0,
                                   op.runtime.device().rng_state);
  if (op.Get(field::kDistribution) == Distribution::kNormal)
    return Normals(op[0].GetDouble(), op[1].GetDouble(), bits);
  return IsFloat(type)
             ? UniformFloats(op[0].GetDouble(), op[1].GetDouble(), bits, type)
             : UniformIntegers(op[0], op[1], bits);
}

// The default algorithm is Philox, as on XLA's CPU backend.
absl::StatusOr<Literal> EvaluateRngBitGenerator(const Operation& op) {
  const Shape shape = op.result(1);
  const bool three_fry =
      op.Get(field::kRngAlgorithm) == RngAlgorithm::kThreeFry;
  const int64_t state_size = op[0].element_count();
  if (op[0].type() != kU64 || state_size < 2 ||
      state_size > (three_fry ? 2 : 3))
    return Unimplemented("the state must be u64[2], or u64[3] for Philox");
  if (BitWidth(shape.type()) < 8 || IsComplex(shape.type()))
    return Unimplemented("random bits of type ", shape.type(),
                         " have no meaning");
  Literal new_state = NewCopy(op[0]);
  uint64_t* state = new_state.mutable_data<uint64_t>();
  const ElementType word = BitWidth(shape.type()) == 64 ? kU64 : kU32;
  Literal words;
  if (three_fry) {
    words = ThreeFryWords(word, shape.dims(), state[0], state[1]);
  } else {
    // A short state lends its key to the counter.
    absl::uint128 counter =
        absl::MakeUint128(state[state_size == 3 ? 2 : 0], state[1]);
    words = PhiloxWords(word, shape.dims(), state[0], counter);
    state[1] = absl::Uint128Low64(counter);
    if (state_size == 3) state[2] = absl::Uint128High64(counter);
  }
  const Literal bits = Literal::FromBytes(
      shape.type(), shape.dims(),
      Convert(words, IntegerType(BitWidth(shape.type()), /*is_signed=*/false))
          .bytes());
  return op.shape.is_tuple() ? Literal::Tuple({new_state, bits}) : bits;
}

absl::StatusOr<Literal> EvaluateRngGetAndUpdateState(const Operation& op) {
  if (op.shape.type() != kU64 || op.shape.element_count() != 2)
    return Unimplemented("the state must be u64[2]");
  const absl::uint128 old = op.runtime.device().rng_state;
  op.runtime.device().rng_state += op.Get(field::kDelta);
  return Literal::Array<uint64_t>(
      op.shape.dims(), {absl::Uint128Low64(old), absl::Uint128High64(old)});
}

}  // namespace hlopipe::eval_internal
