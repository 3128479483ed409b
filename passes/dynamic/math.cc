// The rules for products, transforms, factorizations and normalizations.

#include <cstddef>
#include <cstdint>
#include <iterator>

#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/ops/window.h"
#include "passes/dynamic/rules.h"

namespace hlopipe::dynamic_internal {
namespace {

using enum FactorKind;

// The statistics of a batch normalization, over its real elements.
class Batch {
 public:
  explicit Batch(const Site& site)
      : sizes_(site.operands[0].sizes),
        feature_(site.old->Get(field::kFeatureIndex)),
        others_(OtherDims(sizes_.size(), {feature_})),
        x_(Widen(site.operands[0].array)) {
    for (const int64_t dim : others_) {
      const XlaOp size = Like(site.operands[0].Size(dim));
      count_ = count_.valid() ? count_ * size : size;
    }
  }

  XlaOp x() const { return x_; }
  // In the type of the arithmetic.
  XlaOp Like(XlaOp value) const { return ConvertElementType(value, x_.type()); }
  // A value for each feature, as one for each element.
  XlaOp Spread(XlaOp features) const {
    return BroadcastInDim(Like(features), x_.dims(), {feature_});
  }
  XlaOp Sum(XlaOp elements) const {
    return Reduce(ZeroPadding({elements, sizes_}, others_), ScalarLike(x_, 0),
                  CreateScalarAddComputation(x_.type(), x_.builder()), others_);
  }
  XlaOp Mean(XlaOp sum) const { return sum / count_; }

 private:
  Sizes sizes_;
  int64_t feature_;
  DimVector others_;
  XlaOp x_, count_;
};

}  // namespace

XlaOpOr PadBatchNorm(Site& site) {
  if (site.DynamicDims(0, kNeedsReplication).empty()) return site.Copy();
  const Batch batch(site);
  const double epsilon = site.old->Get(field::kEpsilon);
  const XlaOp scale = batch.Like(site.operands[1].array);
  XlaOp results[3];
  if (site.old->is(Opcode::kBatchNormTraining)) {
    const XlaOp mean = batch.Mean(batch.Sum(batch.x()));
    const XlaOp centered = batch.x() - batch.Spread(mean);
    const XlaOp variance = batch.Mean(batch.Sum(Square(centered)));
    results[0] = centered * batch.Spread(scale / Sqrt(variance + epsilon)) +
                 batch.Spread(site.operands[2].array);
    results[1] = mean;
    results[2] = variance;
  } else {
    const XlaOp deviation = Sqrt(batch.Like(site.operands[3].array) + epsilon);
    const XlaOp normalized =
        (batch.x() - batch.Spread(site.operands[2].array)) /
        batch.Spread(deviation);
    const XlaOp gradient = batch.Like(site.operands[4].array);
    results[1] = batch.Sum(gradient * normalized);
    results[2] = batch.Sum(gradient);
    results[0] = batch.Spread(scale / deviation) *
                 (gradient - batch.Spread(batch.Mean(results[2])) -
                  normalized * batch.Spread(batch.Mean(results[1])));
  }
  for (size_t i = 0; i < std::size(results); ++i) {
    results[i] =
        ConvertElementType(results[i], site.old->shape().element(i).type());
  }
  return Tuple(&site.builder, results);
}

// Past its size, the input reads as the zeros of the window's own padding.
XlaOpOr PadConvolution(Site& site) {
  const ConvolutionView view(site.old);
  Padded& input = site.operands[0];
  for (size_t i = 0; i < view.input().spatial.size(); ++i) {
    const int64_t dim = view.input().spatial[i];
    if (!input.is_dynamic(dim) || view.window().IsPointwise(i)) continue;
    site.results[0][view.output().spatial[i]] =
        WindowedSize(input.sizes[dim], view.window().dims()[i]);
    input.array = ZeroPadding(input, {dim});
  }
  return PadDot(site);
}

// Both sides get zeros, since 0 times junk may be NaN.
XlaOpOr PadDot(Site& site) {
  HLOPIPE_RETURN_IF_ERROR(site.ExpectStatic(kNeedsReplication));
  for (size_t i = 0; i < site.operands.size(); ++i) {
    site.operands[i].array =
        ZeroPadding(site.operands[i], site.DynamicDims(i, kReduction));
  }
  return site.Copy();
}

// The length of the transform is static, and a shorter signal ends in zeros.
XlaOpOr PadFft(Site& site) {
  Padded& x = site.operands[0];
  const int64_t count = std::ssize(site.old->Get(field::kFftLength));
  const DimVector dims = Sequence(count, x.array.rank() - count);
  x.array = ZeroPadding(x, dims);
  for (const int64_t dim : dims) site.results[0][dim] = {};
  return site.Copy();
}

// The matrix goes on as the identity, and a right-hand side as zeros.
XlaOpOr PadMatrixOperation(Site& site) {
  Padded& a = site.operands[0];
  const int64_t rows = a.array.rank() - 2;
  const XlaOp is_real = IsReal(a, {rows, rows + 1});
  if (!is_real.valid()) return site.Copy();
  const XlaOp identity =
      Select(Eq(IndicesLike(a.array, rows), IndicesLike(a.array, rows + 1)),
             ScalarLike(a.array, 1), ScalarLike(a.array, 0));
  a.array = Select(is_real, a.array, identity);
  if (site.operands.size() > 1) {
    site.operands[1].array =
        ZeroPadding(site.operands[1], site.DynamicDims(1, kNeedsReplication));
  }
  return site.Copy();
}

}  // namespace hlopipe::dynamic_internal
