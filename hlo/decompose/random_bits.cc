#include "hlo/decompose/random_bits.h"

#include <array>
#include <cstdint>
#include <limits>
#include <numbers>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/ops_internal.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/reductions.h"
#include "hlo/decompose/special_functions.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/shape.h"

namespace hlopipe {
namespace {

using internal::WithBuilder;

using enum ElementType;

// The type in which normal numbers of `type` are made.
ElementType WideType(ElementType type) { return type == kF64 ? kF64 : kF32; }

// The low bits of each unsigned word become the mantissa of a number in [1, 2),
// from which 1 is taken.
XlaOp UnitInterval(XlaOp words, ElementType type) {
  XlaBuilder* builder = words.builder();
  const ElementTypeInfo& info = Info(type);
  const ElementType word = IntegerType(info.bits, /*is_signed=*/false);
  const int64_t unit = int64_t{1} << info.mantissa_bits;
  const XlaOp mantissa =
      ConvertElementType(words, word) & IntConstant(builder, word, unit - 1);
  return BitcastConvertType(
             mantissa | IntConstant(builder, word, info.exponent_bias * unit),
             type) -
         1;
}

// Two normal numbers from two uniform ones.
std::array<XlaOp, 2> BoxMuller(XlaOp first, XlaOp second) {
  const XlaOp radius = Sqrt(Log(Max(first, 1e-7)) * -2);
  const XlaOp angle = second * (2 * std::numbers::pi);
  return {Sin(angle) * radius, Cos(angle) * radius};
}

// The four words, each in a u64, of Philox-4x32-10 for each of the counters
// that lie `offsets` past that of `state`. It is spelled out because the
// counters of a rng-bit-generator are consecutive.
std::array<XlaOp, 4> PhiloxAt(XlaOp state, XlaOp offsets) {
  const auto number = [&](int64_t value) {
    return IntConstant(state.builder(), kU64, value);
  };
  const XlaOp mask = number(0xffffffff);
  const XlaOp half = number(32);
  const XlaOp key = SliceAt(state, 0, 0);
  const XlaOp low = offsets + SliceAt(state, 0, 1);
  const XlaOp high =
      ConvertElementType(Lt(low, offsets), kU64) + SliceAt(state, 0, 2);
  std::array<XlaOp, 4> x = {low & mask, low >> half, high & mask, high >> half};
  for (int64_t round = 0; round < 10; ++round) {
    const XlaOp first = x[0] * number(0xd2511f53);
    const XlaOp second = x[2] * number(0xcd9e8d57);
    const XlaOp low_key = (key + number(round * 0x9e3779b9)) & mask;
    const XlaOp high_key = ((key >> half) + number(round * 0xbb67ae85)) & mask;
    x = {(second >> half) ^ x[1] ^ low_key, second & mask,
         (first >> half) ^ x[3] ^ high_key, first & mask};
  }
  return x;
}

// What one block of Philox gives: four floats, or two doubles.
std::vector<XlaOp> NormalsOf(const std::array<XlaOp, 4>& words,
                             ElementType type) {
  std::vector<XlaOp> uniform;
  for (int i = 0; i < 4; i += type == kF64 ? 2 : 1) {
    uniform.push_back(UnitInterval(
        type == kF64 ? words[i] << ScalarLike(words[i], 32) | words[i + 1]
                     : words[i],
        type));
  }
  std::vector<XlaOp> normals;
  for (int i = 0; i < uniform.size(); i += 2) {
    for (const XlaOp normal : BoxMuller(uniform[i], uniform[i + 1]))
      normals.push_back(normal);
  }
  return normals;
}

// As in TensorFlow, the results come in groups of one block's size. Each group
// has a stretch of counters to itself, and takes the first normal numbers from
// it that are in range.
XlaOp PhiloxTruncatedNormal(XlaOp state, ElementType type, int64_t count) {
  const ElementType wide = WideType(type);
  XlaBuilder* builder = state.builder();
  const int64_t size = wide == kF64 ? 2 : 4;
  const int64_t groups = count / size + (count % size != 0);
  const int64_t stretch = 64 * size;
  enum { kState, kOffsets, kFound, kResults };
  const std::vector<XlaOp> last = WhileLoopHelper(
      [&](XlaOps x, XlaBuilder*) {
        return AnyOf(Lt(x[kFound], static_cast<double>(size)));
      },
      [&](XlaOps x, XlaBuilder*) -> std::vector<XlaOp> {
        XlaOp found = x[kFound];
        XlaOp results = x[kResults];
        const XlaOp place = IndicesLike(results, 1);
        for (const XlaOp normal :
             NormalsOf(PhiloxAt(x[kState], x[kOffsets]), wide)) {
          // A number out of range is overwritten by the next one.
          results =
              Select(Eq(place, found, {0}),
                     BroadcastInDim(normal, {groups, size}, {0}), results);
          found = found + ConvertElementType(Lt(Abs(normal), 2), kS32);
        }
        return {x[kState], x[kOffsets] + 1, found, results};
      },
      {state, Iota(builder, kU64, groups) * static_cast<double>(stretch),
       Zeros(builder, builder->MakeShape(kS32, {groups})),
       Zeros(builder, builder->MakeShape(wide, {groups, size}))},
      "truncated_normal", builder);
  return ConvertElementType(
      SliceInDim(Reshape(last[kResults], {groups * size}), 0, count, 1, 0),
      type);
}

// Swaps each element in turn with one that does not come before it.
XlaOp Shuffle(const RandomBits& bits, int64_t count) {
  XlaBuilder* builder = bits.state().builder();
  const XlaOp own = Iota(builder, kU32, count - 1);
  const XlaOp others = own + bits.Integers(kU32, count - 1) %
                                 (IntConstant(builder, kU32, count) - own);
  return ForEachIndex(
      count - 1, kU32,
      [](XlaOp i, XlaOps x, XlaBuilder*) -> std::vector<XlaOp> {
        const XlaOp j = Reshape(DynamicSlice(x[1], {i}, {1}), {});
        const XlaOp at_i = DynamicSlice(x[0], {i}, {1});
        const XlaOp at_j = DynamicSlice(x[0], {j}, {1});
        return {
            DynamicUpdateSlice(DynamicUpdateSlice(x[0], at_j, {i}), at_i, {j}),
            x[1]};
      },
      {Iota(builder, kS32, count), others}, "shuffle", builder)[0];
}

absl::Status ExpectFloatType(ElementType type) {
  if (type == kF16 || type == kBF16 || type == kF32 || type == kF64)
    return absl::OkStatus();
  return InvalidArgument("cannot draw floats of the type ", type);
}

}  // namespace

XlaOp TruncatedNormalQuantile(XlaOp uniform) {
  constexpr double kMass = 0.9544997361036416;  // Of the normal one in [-2, 2].
  return Clamp(-2, Erfinv(uniform * (2 * kMass) - kMass) * std::numbers::sqrt2,
               2);
}

XlaOp RandomBits::Checked(
    int64_t count, absl::FunctionRef<absl::StatusOr<XlaOp>()> draw) const {
  return WithBuilder({state_}, [&](XlaBuilder&) -> absl::StatusOr<XlaOp> {
    const int64_t words = algorithm_ == RngAlgorithm::kPhilox ? 3 : 2;
    if (state_.type() != kU64 || state_.dims() != Dims{words})
      return InvalidArgument("the state must be u64[", words, "], not ",
                             state_.shape());
    if (CheckedElementCount({count}) < 0)
      return InvalidArgument("cannot draw ", count, " numbers");
    return draw();
  });
}

XlaOp RandomBits::Integers(ElementType type, int64_t count) const {
  return Checked(count, [&]() -> absl::StatusOr<XlaOp> {
    if (!IsInteger(type) || BitWidth(type) < 32)
      return InvalidArgument("cannot draw integers of the type ", type);
    XlaBuilder* builder = state_.builder();
    if (count == 0) return Zeros(builder, builder->MakeShape(type, {0}));
    const Shape shape = builder->MakeShape(
        IntegerType(BitWidth(type), /*is_signed=*/false), {count});
    return BitcastConvertType(
        GetTupleElement(RngBitGenerator(algorithm_, state_, shape), 1), type);
  });
}

XlaOp RandomBits::Uniform(ElementType type, int64_t count) const {
  return Checked(count, [&]() -> absl::StatusOr<XlaOp> {
    HLOPIPE_RETURN_IF_ERROR(ExpectFloatType(type));
    if (type != kF64) return UnitInterval(Integers(kU32, count), type);
    // Of the two words of a double, the first is the high one.
    const XlaOp bits = Integers(kU64, count);
    const XlaOp half = ScalarLike(bits, 32);
    return UnitInterval(bits << half | bits >> half, type);
  });
}

XlaOp RandomBits::Normal(ElementType type, int64_t count) const {
  return Checked(count, [&]() -> absl::StatusOr<XlaOp> {
    HLOPIPE_RETURN_IF_ERROR(ExpectFloatType(type));
    const int64_t pairs = (count + 1) / 2;
    const XlaOp uniform =
        Reshape(Uniform(WideType(type), 2 * pairs), {pairs, 2});
    const XlaOp both = Reshape(
        StackLast(BoxMuller(SliceAt(uniform, 1, 0), SliceAt(uniform, 1, 1))),
        {2 * pairs});
    return ConvertElementType(SliceInDim(both, 0, count, 1, 0), type);
  });
}

XlaOp RandomBits::TruncatedNormal(ElementType type, int64_t count) const {
  return Checked(count, [&]() -> absl::StatusOr<XlaOp> {
    HLOPIPE_RETURN_IF_ERROR(ExpectFloatType(type));
    if (algorithm_ == RngAlgorithm::kPhilox)
      return PhiloxTruncatedNormal(state_, type, count);
    return ConvertElementType(
        TruncatedNormalQuantile(Uniform(WideType(type), count)), type);
  });
}

XlaOp RandomBits::Permutation(int64_t count) const {
  return Checked(count, [&]() -> absl::StatusOr<XlaOp> {
    if (count > std::numeric_limits<int32_t>::max())
      return InvalidArgument("s32 does not have ", count,
                             " numbers to shuffle");
    return count < 2 ? Iota(state_.builder(), kS32, count)
                     : Shuffle(*this, count);
  });
}

}  // namespace hlopipe
