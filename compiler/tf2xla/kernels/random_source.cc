#include "compiler/tf2xla/kernels/random_source.h"

#include <cmath>
#include <cstdint>
#include <numbers>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/special_functions.h"
#include "hlo/ir/element_type.h"

namespace hlopipe::kernels {
namespace {

using enum ElementType;
using std::numbers::sqrt2;

// The bridge makes a bf16 by dropping the low bits of an f32.
XlaOp Narrowed(XlaOp x, ElementType type) {
  if (type != kBF16) return x;
  const XlaOp high =
      BitcastConvertType(x, kU32) & ConstantR0(x.builder(), 0xffff0000U);
  return ConvertElementType(BitcastConvertType(high, kF32), kBF16);
}

// TruncatedQuantile by the bridge's steps, in the type of `uniform`.
XlaOp CompiledQuantile(XlaOp uniform, const Truncation& truncation) {
  const auto [mean, deviation, low, high] = truncation;
  const auto share_below = [&](XlaOp bound) {
    return (Erf((bound - mean) / deviation / sqrt2) + 1) / 2;
  };
  const XlaOp first = share_below(low);
  const XlaOp share = first + (share_below(high) - first) * uniform;
  const double limit = 1 - Epsilon(uniform.type());
  const XlaOp standard = Erfinv(Clamp(-limit, share * 2 - 1, limit));
  return Clamp(low, mean + deviation * sqrt2 * standard, high);
}

}  // namespace

absl::StatusOr<RngAlgorithm> AlgorithmInput(const KernelContext& ctx, int i) {
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t id, ctx.ConstantInt(i));
  if (id == kThreeFryId) return RngAlgorithm::kThreeFry;
  if (id == kPhiloxId || id == kAutomaticId) return RngAlgorithm::kPhilox;
  return InvalidArgument("unknown algorithm ", id);
}

absl::StatusOr<Shape> ShapeInput(const KernelContext& ctx, int i) {
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector dims, ctx.ConstantInts(i));
  const Shape shape =
      ctx.builder()->MakeShape(ctx.OutputType(ctx.num_outputs() - 1), dims);
  if (CheckedElementCount(dims) < 0)
    return InvalidArgument("[", absl::StrJoin(dims, ","), "] is not a shape");
  HLOPIPE_RETURN_IF_ERROR(shape.Validate());
  return shape;
}

XlaOp TruncatedQuantile(XlaOp uniform, const Truncation& truncation) {
  const XlaOp mean = Widen(truncation.mean);
  const XlaOp low = Widen(truncation.low);
  const XlaOp high = Widen(truncation.high);
  // Small shares are exact and those near 1 are not, so a range above the mean
  // is mirrored.
  const XlaOp scale = NegateIf(Gt(low, mean), Widen(truncation.deviation));
  const auto share_below = [&](XlaOp bound) {
    return Erfc((mean - bound) / scale / sqrt2) / 2;
  };
  const XlaOp first = share_below(low);
  // The middle of the number's step is neither 0 nor 1.
  const XlaOp fraction = Widen(uniform) + Epsilon(uniform.type()) / 2;
  const XlaOp share = first + (share_below(high) - first) * fraction;
  const XlaOp nearest = Clamp(low, mean, high);
  return ConvertElementType(
      Select(Gt(share, 0), Clamp(low, mean + scale * Ndtri(share), high),
             BroadcastTo(nearest, uniform.dims())),
      truncation.mean.type());
}

void RandomSource::Skip(XlaOp numbers) {
  const XlaOp blocks = numbers * ConstantR0(state_.builder(), kBlocksPerNumber);
  const XlaOp key = SliceAt(state_, 0, 0);
  const XlaOp low = SliceAt(state_, 0, 1) + blocks;
  if (CounterWords(algorithm_) == 1) {
    state_ = StackLast({key, low});
    return;
  }
  const XlaOp carry = ConvertElementType(Lt(low, blocks), kU64);
  state_ = StackLast({key, low, SliceAt(state_, 0, 2) + carry});
}

XlaOp RandomSource::Ordinary(FlatDraw draw, Shape shape) {
  const XlaOp flat = (bits().*draw)(shape.type(), shape.element_count());
  Skip(IntConstant(state_.builder(), kU64, shape.element_count()));
  return Reshape(flat, shape.dims());
}

XlaOp RandomSource::Words(int bits, Dims dims) {
  XlaBuilder* builder = state_.builder();
  const Shape shape =
      builder->MakeShape(IntegerType(bits, /*is_signed=*/false), dims);
  if (shape.is_empty_array()) return Zeros(builder, shape);
  const XlaOp both = RngBitGenerator(algorithm_, state_, shape);
  state_ = GetTupleElement(both, 0);
  return GetTupleElement(both, 1);
}

XlaOp RandomSource::Integers(Shape shape) {
  if (!compiled_ || !IsInteger(shape.type()) || BitWidth(shape.type()) < 32)
    return Ordinary(&RandomBits::Integers, shape);
  return BitcastConvertType(Words(BitWidth(shape.type()), shape.dims()),
                            shape.type());
}

XlaOp RandomSource::IntegersBetween(XlaOp low, XlaOp high, Shape shape) {
  const XlaOp any = Integers(shape);
  if (!state_.builder()->first_error().ok()) return any;
  const ElementType word =
      IntegerType(BitWidth(shape.type()), /*is_signed=*/false);
  const XlaOp offsets =
      BitcastConvertType(any, word) % BitcastConvertType(high - low, word);
  return BitcastConvertType(offsets, shape.type()) + low;
}

XlaOp RandomSource::CompiledUniform(ElementType type, Dims dims) {
  if (type == kF16) {
    // The low bits become the mantissa of a number in [1, 2).
    const XlaOp words = Words(16, dims);
    const XlaOp mantissa = words & IntLike(words, 0x3ff);
    return BitcastConvertType(mantissa | IntLike(words, 0x3c00), kF16) - 1;
  }
  if (type == kBF16) type = kF32;
  if (type != kF32 && type != kF64) {
    return state_.builder()->ReportError(
        InvalidArgument("cannot draw floats of the type ", type));
  }
  const int kept = Info(type).mantissa_bits;
  const XlaOp words = Words(BitWidth(type), dims);
  return ConvertElementType(words >> IntLike(words, BitWidth(type) - kept),
                            type) *
         std::ldexp(1.0, -kept);
}

XlaOp RandomSource::Uniform(Shape shape) {
  if (!compiled_) return Ordinary(&RandomBits::Uniform, shape);
  return Narrowed(CompiledUniform(shape.type(), shape.dims()), shape.type());
}

// The bridge takes the two numbers of each Box-Muller transform from neighbours
// along the first even dimension, or else the longest.
XlaOp RandomSource::Normal(Shape shape) {
  if (!compiled_ || shape.is_empty_array())
    return Ordinary(&RandomBits::Normal, shape);
  DimVector dims(shape.dims().begin(), shape.dims().end());
  if (dims.empty()) dims.push_back(1);
  auto split =
      absl::c_find_if(dims, [](int64_t size) { return size % 2 == 0; });
  if (split == dims.end()) split = absl::c_max_element(dims);
  const int64_t along = split - dims.begin();
  const int64_t size = *split;
  *split += size % 2;
  DimVector in_pairs = dims;
  in_pairs[along] /= 2;
  in_pairs.insert(in_pairs.begin() + along + 1, 2);

  const XlaOp pairs = CompiledUniform(shape.type(), in_pairs);
  const XlaOp radius =
      Sqrt(Log(Max(SliceInDim(pairs, 0, 1, 1, along + 1), 1e-7)) * -2);
  const XlaOp angle =
      SliceInDim(pairs, 1, 2, 1, along + 1) * (2 * std::numbers::pi);
  const XlaOp both = ConcatInDim(
      state_.builder(), {Sin(angle) * radius, Cos(angle) * radius}, along + 1);
  return Narrowed(
      Reshape(SliceInDim(Reshape(both, dims), 0, size, 1, along), shape.dims()),
      shape.type());
}

XlaOp RandomSource::TruncatedNormal(Shape shape) {
  if (!compiled_) return Ordinary(&RandomBits::TruncatedNormal, shape);
  const XlaOp uniform = CompiledUniform(shape.type(), shape.dims());
  const auto number = [&](double value) { return ScalarLike(uniform, value); };
  return Narrowed(
      CompiledQuantile(uniform, {number(0), number(1), number(-2), number(2)}),
      shape.type());
}

XlaOp RandomSource::TruncatedNormal(const Truncation& truncation, Shape shape) {
  if (compiled_ && shape.type() != kBF16)
    return CompiledQuantile(Uniform(shape), truncation);
  return TruncatedQuantile(
      Uniform(shape.type() == kF64 ? shape : shape.WithElementType(kF32)),
      truncation);
}

}  // namespace hlopipe::kernels
