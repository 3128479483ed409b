// Reductions under a window, as slices that are combined element by element.
//
// The initial value counts once, and padding and holes not at all. So they are
// filled with the reducer's identity or, if it has none, masked.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "hlo/ir/literal.h"
#include "hlo/ops/algebra.h"
#include "hlo/ops/constants.h"
#include "hlo/ops/reduction.h"
#include "hlo/ops/window.h"
#include "passes/expand/expansion.h"
#include "passes/expand/families.h"
#include "passes/expand/windows.h"

namespace hlopipe {
namespace {

// The most taps that are folded in one by one. A reducer that is not one
// operation gets more, since it may round or choose by the order of its terms.
constexpr int64_t kFewTaps = 3;
constexpr int64_t kFewTapsOfAnyReducer = 32;

class WindowReduction {
 public:
  explicit WindowReduction(Expansion& e)
      : e_(e),
        reducer_(e.root()->callee()),
        inputs_(e.OperandsLikeResults(0)),
        initial_(e.OperandsLikeResults(inputs_.size())),
        positions_(e.results()[0].dims()),
        slides_(SlidesOf(WindowView(e.root()).dims(), inputs_[0].dims(),
                         positions_)),
        fills_(initial_) {
    if (const std::optional<Opcode> opcode = ReducerOpcode(reducer_))
      identity_ = IdentityElement(*opcode, inputs_[0].type());
    if (identity_) {
      fills_ = {ConstantLiteral(e.builder(), *identity_)};
    } else if (absl::c_any_of(slides_, [](const Slide& slide) {
                 return slide.reads_padding();
               })) {
      inputs_.push_back(
          Broadcast(ConstantR0(e.builder(), true), inputs_[0].dims()));
      fills_.push_back(ConstantR0(e.builder(), false));
    }
  }

  bool is_modest() const {
    return HasModestPadding(slides_, inputs_[0].shape());
  }

  // In the order of the taps, so it suits any reducer.
  bool ByTaps() {
    double count = 1;
    for (const Slide& slide : slides_) count *= slide.taps;
    if (count > (identity_ ? kFewTaps : kFewTapsOfAnyReducer)) return false;
    const DimVector dimensions = Sequence(slides_.size());
    const Terms padded = Each(inputs_, [&](XlaOp x, XlaOp fill) {
      return PadFor(x, fill, slides_, dimensions);
    });
    const DimVector steps = RowMajorStrides(WindowView(e_.root()).sizes());
    XlaOpVector totals;
    for (int64_t tap = 0; tap < count; ++tap) {
      DimVector starts, limits, strides;
      for (const Slide& slide : slides_) {
        starts.push_back(tap / steps[starts.size()] % slide.taps *
                         slide.dilation);
        limits.push_back(starts.back() + slide.span());
        strides.push_back(slide.stride);
      }
      const Terms terms = Each(padded, [&](XlaOp x, XlaOp) {
        return Slice(x, starts, limits, strides);
      });
      totals = tap == 0 ? Begin(terms) : Fold(totals, terms);
    }
    return e_.Finish(totals);
  }

  // The last dimension first, which keeps the terms in order. It brackets them
  // otherwise, as HLO allows.
  bool ByDimensions() {
    Terms terms = inputs_;
    for (size_t dimension = slides_.size(); dimension-- > 0;)
      terms = Along(terms, dimension);
    return e_.Finish(Begin(terms));
  }

 private:
  // An array for each input and, if there are masks, one that says which of
  // their elements count.
  using Terms = XlaOpVector;

  bool has_masks() const { return inputs_.size() > initial_.size(); }
  XlaOps ValuesOf(const Terms& terms) const {
    return XlaOps(terms).first(initial_.size());
  }

  Terms Each(const Terms& terms,
             absl::FunctionRef<XlaOp(XlaOp x, XlaOp fill)> change) const {
    Terms changed;
    for (size_t i = 0; i < terms.size(); ++i)
      changed.push_back(change(terms[i], fills_[i]));
    return changed;
  }
  Terms Padded(const Terms& terms, int64_t dimension,
               PaddingDim padding) const {
    return Each(terms, [&](XlaOp x, XlaOp fill) {
      return PadAlong(x, fill, dimension, padding);
    });
  }
  Terms Sliced(const Terms& terms, int64_t dimension, int64_t start,
               int64_t length, int64_t stride = 1) const {
    return Each(terms, [&](XlaOp x, XlaOp) {
      return SliceInDim(x, start, start + length, stride, dimension);
    });
  }

  XlaOpVector Fold(XlaOps totals, const Terms& terms) const {
    XlaOpVector next = e_.Apply(reducer_, JoinOps(totals, ValuesOf(terms)));
    for (size_t i = 0; has_masks() && i < next.size(); ++i)
      next[i] = Select(terms.back(), next[i], totals[i]);
    return next;
  }

  // Folds them into the initial values.
  XlaOpVector Begin(const Terms& terms) const {
    const Literal* initial = SplatOf(initial_[0].instruction());
    if (identity_ && initial != nullptr &&
        initial->bytes() == identity_->bytes())
      return terms;
    XlaOpVector totals;
    for (const XlaOp scalar : initial_)
      totals.push_back(Broadcast(scalar, positions_));
    return Fold(totals, terms);
  }

  Terms Combine(const Terms& earlier, const Terms& later) const {
    Terms both = Fold(ValuesOf(earlier), later);
    if (!has_masks()) return both;
    for (size_t i = 0; i < both.size(); ++i)
      both[i] = Select(earlier.back(), both[i], later[i]);
    both.push_back(earlier.back() | later.back());
    return both;
  }

  Terms Along(Terms terms, int64_t dimension) const {
    const Slide& slide = slides_[dimension];
    const int64_t length = terms[0].dim(dimension);
    const bool is_running = slide.positions == length && length > 1 &&
                            slide.taps >= length && slide.stride == 1 &&
                            slide.dilation == 1 &&
                            slide.padding.interior == 0 &&
                            (slide.padding.low == 0 || slide.padding.high == 0);
    if (is_running)
      return RunningTotals(terms, dimension, slide.padding.low == 0);
    terms = Padded(terms, dimension, slide.padding);
    if (!identity_ || !slide.tiles() || slide.taps == 1)
      return ByDoubling(terms, dimension);
    return {Reduce(SplitDim(terms[0], dimension, slide.positions, slide.taps),
                   fills_[0], RewriteBuilder::Callee(reducer_),
                   {dimension + 1})};
  }

  // After each step a total covers twice as many elements.
  Terms RunningTotals(Terms totals, int64_t dimension, bool from_end) const {
    for (int64_t step = 1; step < totals[0].dim(dimension); step *= 2) {
      totals = from_end
                   ? Combine(totals, Padded(totals, dimension, {-step, step}))
                   : Combine(Padded(totals, dimension, {step, -step}), totals);
    }
    return totals;
  }

  // Makes the totals of runs of 1, 2, 4, ... taps. A window is one run for each
  // bit of its size.
  Terms ByDoubling(Terms runs, int64_t dimension) const {
    const Slide& slide = slides_[dimension];
    Terms totals;
    for (int64_t run = 1; run <= slide.taps; run *= 2) {
      if ((slide.taps & run) != 0) {
        const Terms part =
            Sliced(runs, dimension, (slide.taps & (run - 1)) * slide.dilation,
                   slide.span(), slide.stride);
        totals = totals.empty() ? part : Combine(totals, part);
      }
      if (2 * run > slide.taps) break;
      const int64_t shift = run * slide.dilation;
      const int64_t length = runs[0].dim(dimension) - shift;
      const Terms earlier = Sliced(runs, dimension, 0, length);
      runs = Combine(earlier, Sliced(runs, dimension, shift, length));
    }
    return totals;
  }

  Expansion& e_;
  Computation* const reducer_;
  Terms inputs_;
  const XlaOpVector initial_;
  const Dims positions_;
  const std::vector<Slide> slides_;
  XlaOpVector fills_;  // A scalar for each array of the terms.
  std::optional<Literal> identity_;
};

template <bool (WindowReduction::*kForm)()>
bool ReduceWindows(Expansion& e) {
  if (e.results()[0].is_empty_array()) return e.FinishWithZeros();
  WindowReduction reduction(e);
  return reduction.is_modest() && (reduction.*kForm)();
}

// reduce-window(x, a) => f(f(f(a, slice(x)), slice(x)), ...)
constexpr RuleDefinition kByTaps = {
    .name = "reduce-window-by-taps",
    .roots = {Opcode::kReduceWindow},
    .traits = Rule::kAnyShape,
    .rewrite = Expand<ReduceWindows<&WindowReduction::ByTaps>>};

// reduce-window(x, a) => for each dimension, steps that double the taps covered
constexpr RuleDefinition kByDimensions = {
    .name = "reduce-window-by-dimensions",
    .roots = {Opcode::kReduceWindow},
    .may_change = kOrderOfTerms,
    .traits = Rule::kAnyShape,
    .rewrite = Expand<ReduceWindows<&WindowReduction::ByDimensions>>};

}  // namespace

std::vector<Rule> ReduceWindowExpansions() {
  return MakeRules<kByTaps, kByDimensions>();
}

}  // namespace hlopipe
