// Fourier transforms in O(n log n), for any length.
//
// Cooley and Tukey's method takes one small factor of the length at a time, as
// a dot. What has no small factor becomes a convolution, whose length is a
// power of two (Bluestein's method).

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <numbers>
#include <utility>

#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/shape.h"
#include "passes/expand/math/families.h"

namespace hlopipe::math_expansions {
namespace {

constexpr int64_t kLargestRadix = 64;
// Up to here one dot costs less than the three transforms of a convolution.
constexpr int64_t kLargestPlainPrime = 256;

// The sign of the exponent.
enum Turn { kForward = -1, kBackward = 1 };

// The factor of `n` for the next stage, or 1 if it has no small one.
int64_t RadixOf(int64_t n) {
  int64_t radix = std::min(n, kLargestRadix);
  while (n % radix != 0) --radix;
  return radix == 1 && n <= kLargestPlainPrime ? n : radix;
}

// i * j at [i, j], or i * i at [i].
XlaOp IndexProducts(XlaBuilder* builder, Dims dims) {
  // Half the range leaves room for RootsOfUnity to add to them.
  const bool fits =
      dims.front() <= std::numeric_limits<int32_t>::max() / 2 / dims.back();
  const Shape shape =
      builder->MakeShape(fits ? ElementType::kS32 : ElementType::kS64, dims);
  const XlaOp first = Iota(builder, shape, 0);
  return first * (dims.size() == 1 ? first : Iota(builder, shape, 1));
}

// exp(turn * 2 pi i * powers / n), in the complex type of `like`. The angles
// are reduced to half a turn while they are still exact.
XlaOp RootsOfUnity(XlaOp powers, int64_t n, Turn turn, XlaOp like) {
  const XlaOp half = IntLike(powers, n / 2);
  const XlaOp reduced = (powers + half) % IntLike(powers, n) - half;
  const XlaOp angles =
      ConvertElementType(reduced, ComponentType(like.type())) *
      (int{turn} * 2 * std::numbers::pi / static_cast<double>(n));
  const XlaOp cosines = Cos(angles);
  return Complex(cosines, Sin(angles));
}

XlaOp DividedBy(XlaOp z, int64_t n) {
  const XlaOp real = Real(z) / static_cast<double>(n);
  return Complex(real, Imag(z) / static_cast<double>(n));
}

// These transform the rows of a complex matrix, and do not scale them.

XlaOp TransformRows(XlaOp x, Turn turn);

// Since 2 j k = j^2 + k^2 - (k - j)^2, it is a convolution with a chirp.
XlaOp TransformByConvolution(XlaOp x, Turn turn) {
  XlaBuilder* builder = x.builder();
  const int64_t n = x.dim(1);
  const int64_t padded = std::bit_ceil(static_cast<uint64_t>(2 * n - 1));
  const XlaOp chirp = RootsOfUnity(IndexProducts(builder, {n}), 2 * n, turn, x);
  const XlaOp zero = ScalarLike(x, 0);
  const XlaOp ahead = PadInDim(chirp, zero, 0, 0, padded - (2 * n - 1));
  const XlaOp behind = Rev(SliceInDim(chirp, 1, n, 1, 0), {0});
  const XlaOp filter =
      Reshape(DividedBy(Conj(ConcatInDim(builder, {ahead, behind}, 0)), padded),
              {1, padded});
  const XlaOp signals = PadInDim(Mul(x, chirp, {1}), zero, 1, 0, padded - n);
  // The filter is transformed as one more row.
  const int64_t rows = x.dim(0);
  const XlaOp spectra =
      TransformRows(ConcatInDim(builder, {signals, filter}, 0), kForward);
  const XlaOp response = SliceInDim(spectra, rows, rows + 1, 1, 0);
  const XlaOp convolved =
      TransformRows(SliceInDim(spectra, 0, rows, 1, 0) * response, kBackward);
  return Mul(SliceInDim(convolved, 0, n, 1, 1), chirp, {1});
}

XlaOp TransformRows(XlaOp x, Turn turn) {
  XlaBuilder* builder = x.builder();
  if (!builder->first_error().ok() || x.dim(1) == 1) return x;
  const int64_t rows = x.dim(0);
  const int64_t n = x.dim(1);
  const int64_t radix = RadixOf(n);
  if (radix == 1) return TransformByConvolution(x, turn);

  const XlaOp matrix =
      RootsOfUnity(IndexProducts(builder, {radix, radix}), radix, turn, x);
  const auto times_matrix = [&](XlaOp y) {
    return DotGeneral(y, matrix, {{1}, {0}},
                      {Precision::kHighest, Precision::kHighest});
  };
  if (radix == n) return times_matrix(x);
  const int64_t rest = n / radix;
  const XlaOp mixed =
      Transpose(times_matrix(Reshape(x, {rows, radix, rest})), {0, 2, 1});
  const XlaOp twiddles =
      RootsOfUnity(IndexProducts(builder, {radix, rest}), n, turn, x);
  const XlaOp parts = TransformRows(
      Reshape(Mul(mixed, twiddles, {1, 2}), {rows * radix, rest}), turn);
  return Reshape(Transpose(Reshape(parts, {rows, radix, rest}), {0, 2, 1}),
                 {rows, n});
}

XlaOp TransformAlong(XlaOp x, int64_t dimension, Turn turn) {
  if (!x.builder()->first_error().ok()) return x;
  // Exchanging two dimensions is its own inverse.
  DimVector order = Sequence(x.rank());
  std::swap(order[dimension], order.back());
  const int64_t n = x.dim(dimension);
  const XlaOp last = Transpose(x, order);
  const XlaOp rows = Reshape(last, {x.shape().element_count() / n, n});
  return Transpose(Reshape(TransformRows(rows, turn), last.dims()), order);
}

// All `n` frequencies of a real signal, from their first half.
XlaOp WholeSpectrum(XlaOp half, int64_t n) {
  const int64_t last = half.rank() - 1;
  const int64_t missing = n - (n / 2 + 1);
  if (missing == 0) return half;
  const XlaOp mirrored = Rev(SliceInDim(half, 1, missing + 1, 1, last), {last});
  return ConcatInDim(half.builder(), {half, Conj(mirrored)}, last);
}

XlaOp ExpandFft(const Instruction* root, XlaOps operands) {
  XlaOp x = operands[0];
  if (x.shape().is_empty_array() || root->shape().is_empty_array())
    return Zeros(x.builder(), root->shape());
  const FftType type = root->Get(field::kFftType);
  const Dims lengths = root->Get(field::kFftLength);
  const int64_t last = x.rank() - 1;
  const int64_t first = x.rank() - std::ssize(lengths);

  // The halved dimension is the last, and is short while the others are done.
  if (type == FftType::kFft || type == FftType::kRfft) {
    x = ConvertElementType(x, ComplexType(ComponentType(x.type())));
    x = SliceInDim(TransformAlong(x, last, kForward), 0,
                   root->shape().dim(last), 1, last);
    for (int64_t d = first; d < last; ++d) x = TransformAlong(x, d, kForward);
    return x;
  }
  for (int64_t d = first; d < last; ++d) x = TransformAlong(x, d, kBackward);
  if (type == FftType::kIrfft) x = WholeSpectrum(x, lengths.back());
  x = TransformAlong(x, last, kBackward);
  const int64_t count = CheckedElementCount(lengths);
  return type == FftType::kIrfft ? Real(x) / static_cast<double>(count)
                                 : DividedBy(x, count);
}

}  // namespace

Rule FftExpansion() {
  return Expansion("expand-fft", Opcode::kFft, kRounds, ExpandFft);
}

}  // namespace hlopipe::math_expansions
