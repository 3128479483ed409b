// Convolutions, as dots.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/ops/window.h"
#include "passes/expand/expansion.h"
#include "passes/expand/families.h"
#include "passes/expand/windows.h"

namespace hlopipe {
namespace {

// Brings the arrays into one order of dimensions, and the result back. Feature
// and batch groups both become a dimension G, which is left out if it is 1.
class Convolution {
 public:
  explicit Convolution(Expansion& e)
      : e_(e),
        view_(e.root()),
        groups_(view_.feature_groups() * view_.batch_groups()),
        group_dims_(groups_ > 1 ? 1 : 0, groups_),
        output_(e.root()->shape()),
        slides_(
            SlidesOf(view_.window().dims(),
                     Pick(view_.input_shape().dims(), view_.input().spatial),
                     Pick(output_.dims(), view_.output().spatial))) {}

  // All windows as the rows of a matrix, times the kernel.
  bool ToDot() {
    const bool is_pointwise = absl::c_all_of(
        slides_, [](const Slide& slide) { return slide.taps == 1; });
    if (!is_pointwise && PatchElements() > e_.room()) return false;
    const XlaOp input = Input();
    XlaOp patches = PadFor(input, ScalarLike(input, 0), slides_,
                           Sequence(slides_.size(), first_spatial()));
    for (size_t i = slides_.size(); i-- > 0;)
      patches = ReadAllTaps(patches, first_spatial() + i, slides_[i]);
    const XlaOp kernel = Reshape(
        Kernel(), JoinDims({{view_.terms()}, group_dims_, {group_outputs()}}));
    return Finish(Contract(patches, kernel, 0, output_.type()));
  }

  // For an input with holes: each element times the whole kernel, and those
  // products added up where they belong. So no hole is multiplied.
  bool ToOverlappingSums() {
    if (!view_.window().DilatesInput()) return false;
    double elements_per_position = 1, products = output_.element_count();
    for (size_t i = 0; i < slides_.size(); ++i) {
      elements_per_position *=
          1.0 * view_.input_shape().dim(view_.input().spatial[i]) /
          slides_[i].positions;
      products *= slides_[i].taps;
    }
    // A weight gradient has far fewer positions than elements.
    if (elements_per_position > 2 ||
        products * elements_per_position > e_.room())
      return false;
    const int64_t rank = slides_.size();
    // [G, batch, elements..., taps..., output feature]
    XlaOp sums =
        Contract(Input(), Kernel(), rank, AccumulatorType(output_.type()));
    for (int64_t i = 0; i < rank; ++i)
      sums = SumOfTaps(sums, first_spatial() + i, first_spatial() + rank,
                       slides_[i]);
    return Finish(sums);
  }

  // A loop over parts of the kernel's longest dimension, each of which is a
  // smaller convolution.
  bool ToLoop() {
    const auto longest = absl::c_max_element(
        slides_,
        [](const Slide& a, const Slide& b) { return a.taps < b.taps; });
    if (longest == slides_.end() || longest->taps == 1) return false;
    const size_t split = longest - slides_.begin();
    Slide part = *longest;
    // Parts are equal, since a padded weight of 0 would make NaN of infinity.
    constexpr double kLongestPart = 4096;
    part.taps = std::clamp(part.taps * (e_.room() / PatchElements()), 1.0,
                           std::min(kLongestPart, part.taps / 2.0));
    while (longest->taps % part.taps != 0) --part.taps;

    std::vector<WindowDim> window;
    for (const Slide& slide : slides_)
      window.push_back({.size = slide.taps,
                        .stride = slide.stride,
                        .window_dilation = slide.dilation});
    window[split].size = part.taps;
    const Properties properties =
        PropertiesBuilder(e_.builder()->context(), e_.root()->properties())
            .Set(field::kWindow, window)
            .Clear(Field::kBackendConfig)
            .Build();
    const Shape total = output_.WithDefaultLayout().WithElementType(
        AccumulatorType(output_.type()));
    const XlaOp input = e_.Operand(0);
    return e_.Finish(e_.Repeat(
        {"taps",
         longest->taps / part.taps,
         {PadFor(input, ScalarLike(input, 0), slides_, view_.input().spatial),
          UnreversedKernel()},
         {Zeros(e_.builder(), total)}},
        [&](Index trip, XlaOps inputs, XlaOps sum) -> XlaOpVector {
          const Index tap = trip * part.taps;
          const XlaOp operands[] = {
              SliceAlong(inputs[0], view_.input().spatial[split],
                         tap * part.dilation, part.extent()),
              SliceAlong(inputs[1], view_.kernel().spatial[split], tap,
                         part.taps)};
          return {sum[0] +
                  sum[0].builder()->AddInstruction(
                      Opcode::kConvolution, operands, properties, total)};
        }));
  }

  bool is_modest() const {
    return HasModestPadding(slides_, view_.input_shape());
  }

 private:
  int64_t first_spatial() const { return group_dims_.size() + 1; }
  int64_t group_outputs() const {
    return output_.dim(view_.output().feature) / groups_;
  }
  double PatchElements() const {
    return 1.0 * output_.element_count() / group_outputs() * view_.terms();
  }

  // [G, batch, spatial..., feature]
  XlaOp Input() {
    const auto [batch, feature, spatial] = view_.input();
    const XlaOp input =
        Transpose(e_.Operand(0), JoinDims({{batch}, spatial, {feature}}));
    if (groups_ == 1) return input;
    if (view_.batch_groups() > 1)
      return SplitDim(input, 0, groups_, input.dim(0) / groups_);
    const int64_t last = input.rank() - 1;
    return Transpose(SplitDim(input, last, groups_, input.dim(last) / groups_),
                     JoinDims({{last}, Sequence(last), {last + 1}}));
  }

  XlaOp UnreversedKernel() {
    DimVector reversed;
    for (size_t i = 0; i < slides_.size(); ++i) {
      if (view_.window().dims()[i].reversed)
        reversed.push_back(view_.kernel().spatial[i]);
    }
    return Rev(e_.Operand(1), reversed);
  }

  // [taps..., input feature, G, output feature]
  XlaOp Kernel() {
    const auto [output_feature, input_feature, spatial] = view_.kernel();
    const XlaOp kernel =
        Transpose(UnreversedKernel(),
                  JoinDims({spatial, {input_feature, output_feature}}));
    return groups_ == 1
               ? kernel
               : SplitDim(kernel, kernel.rank() - 1, groups_, group_outputs());
  }

  // The input's last dimension with that one of the kernel, which G follows.
  XlaOp Contract(XlaOp input, XlaOp kernel, int64_t dimension,
                 ElementType type) const {
    return e_.Dot(input, kernel,
                  {{input.rank() - 1},
                   {dimension},
                   Sequence(group_dims_.size()),
                   Sequence(group_dims_.size(), dimension + 1)},
                  type);
  }

  // From [G, batch, spatial..., feature].
  bool Finish(XlaOp result) {
    const auto [batch, feature, spatial] = view_.output();
    const DimVector order = JoinDims({{batch}, spatial, {feature}});
    if (groups_ > 1) {
      const int64_t last = result.rank() - 1;
      result = Reshape(
          Transpose(result, JoinDims({Sequence(last - 1, 1), {0, last}})),
          Pick(output_.dims(), order));
    }
    return e_.Finish({Transpose(result, InversePermutation(order))});
  }

  Expansion& e_;
  const ConvolutionView view_;
  const int64_t groups_;
  const DimVector group_dims_;
  const Shape output_;
  const std::vector<Slide> slides_;
};

template <bool (Convolution::*kForm)()>
bool Convolve(Expansion& e) {
  const Instruction* root = e.root();
  if (root->properties().Has(Field::kSparsityConfig)) return false;
  if (root->shape().is_empty_array() ||
      root->operand(0)->shape().is_empty_array() ||
      root->operand(1)->shape().is_empty_array())
    return e.FinishWithZeros();
  Convolution convolution(e);
  return convolution.is_modest() && (convolution.*kForm)();
}

// convolution(x, w), lhs_dilate => the sum of shifted slices of dot(x, w)
constexpr RuleDefinition kToOverlappingSums = {
    .name = "convolution-to-overlapping-sums",
    .roots = {Opcode::kConvolution},
    .may_change = kOrderOfTerms,
    .traits = Rule::kAnyShape,
    .rewrite = Expand<Convolve<&Convolution::ToOverlappingSums>>};

// convolution(x, w) => dot(the windows of x, w)
constexpr RuleDefinition kToDot = {
    .name = "convolution-to-dot",
    .roots = {Opcode::kConvolution},
    .may_change = kOrderOfTerms,
    .traits = Rule::kAnyShape,
    .rewrite = Expand<Convolve<&Convolution::ToDot>>};

// convolution(x, w) => a loop that adds convolution(a part of x, a part of w)
constexpr RuleDefinition kToLoop = {
    .name = "convolution-to-loop",
    .roots = {Opcode::kConvolution},
    .may_change = kOrderOfTerms,
    .traits = Rule::kAnyShape,
    .rewrite = Expand<Convolve<&Convolution::ToLoop>>};

}  // namespace

std::vector<Rule> ConvolutionExpansions() {
  return MakeRules<kToOverlappingSums, kToDot, kToLoop>();
}

}  // namespace hlopipe
