// Select-and-scatter, as two rounds over the taps of the window. The first
// finds the tap that each position selects, and the second hands the source to
// those. Both work on all positions at once.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/ops/window.h"
#include "passes/expand/expansion.h"
#include "passes/expand/families.h"
#include "passes/expand/windows.h"

namespace hlopipe {
namespace {

// A 2x2 window needs no loop.
constexpr int64_t kFewTaps = 4;

// Splits each dimension of the padded operand into [quotient, remainder] of the
// stride. What a tap reads is then a box, which a dynamic slice can take.
class Phases {
 public:
  explicit Phases(const Instruction* root)
      : operand_(root->operand(0)->shape()),
        positions_(root->operand(1)->shape().dims()),
        slides_(SlidesOf(WindowView(root).dims(), operand_.dims(), positions_)),
        taps_(WindowView(root).sizes()) {
    for (Slide& slide : slides_) {
      // One position reads as well with the stride that makes it a tile.
      if (slide.tiles()) slide.stride = slide.taps;
      const int64_t rows = (slide.extent() + slide.stride - 1) / slide.stride;
      slide.padding.high += rows * slide.stride - slide.extent();
      padded_.push_back(rows * slide.stride);
      split_.insert(split_.end(), {rows, slide.stride});
      box_.insert(box_.end(), {slide.positions, 1});
    }
  }

  bool is_modest() const { return HasModestPadding(slides_, operand_); }
  int64_t num_taps() const { return CheckedElementCount(taps_); }
  Dims dims() const { return split_; }
  bool reads_padding() const {
    return absl::c_any_of(
        slides_, [](const Slide& slide) { return slide.reads_padding(); });
  }
  // Whether each element is under just one tap at one position.
  bool tiles() const {
    return absl::c_all_of(slides_,
                          [](const Slide& slide) { return slide.tiles(); });
  }

  XlaOp Split(XlaOp x, XlaOp fill) const {
    return Reshape(PadFor(x, fill, slides_, Sequence(slides_.size())), split_);
  }
  // Its inverse. `fill` is for what negative padding has cut off.
  XlaOp Join(XlaOp x, XlaOp fill) const {
    PaddingConfig config;
    DimVector strides;
    for (const Slide& slide : slides_) {
      config.push_back({-slide.padding.low, -slide.padding.high});
      strides.push_back(slide.padding.interior + 1);
    }
    x = Pad(Reshape(x, padded_), fill, config);
    return Slice(x, DimVector(x.rank(), 0), x.dims(), strides);
  }

  std::vector<Index> StartsOf(Index tap) const {
    const DimVector steps = RowMajorStrides(taps_);
    std::vector<Index> starts;
    for (size_t i = 0; i < slides_.size(); ++i) {
      const Slide& slide = slides_[i];
      const Index offset = tap / steps[i] % slide.taps * slide.dilation;
      starts.insert(starts.end(),
                    {offset / slide.stride, offset % slide.stride});
    }
    return starts;
  }
  XlaOp Read(XlaOp split, absl::Span<const Index> starts) const {
    return Reshape(SliceBox(split, starts, box_), positions_);
  }
  XlaOp Write(XlaOp split, XlaOp values, absl::Span<const Index> starts) const {
    return UpdateBox(split, Reshape(values, box_), starts);
  }

  // If it tiles, these give each element the value of its position, and the
  // number of its tap.
  XlaOp OfPosition(XlaOp values) const {
    return BroadcastInDim(values, split_, EverySecond(0));
  }
  XlaOp TapNumbers(XlaBuilder* builder, ElementType type) const {
    return BroadcastInDim(Reshape(Iota(builder, type, num_taps()), taps_),
                          split_, EverySecond(1));
  }

 private:
  DimVector EverySecond(int64_t first) const {
    DimVector dimensions = Sequence(slides_.size());
    for (int64_t& dimension : dimensions) dimension = 2 * dimension + first;
    return dimensions;
  }

  const Shape operand_;
  const Dims positions_;
  std::vector<Slide> slides_;
  const DimVector taps_;
  DimVector padded_, split_, box_;
};

// For each position the number of its tap, or -1 if it has only padding.
XlaOp SelectTaps(Expansion& e, const Phases& phases) {
  const ElementType type = IndexTypeFor(phases.num_taps());
  const XlaOp operand = e.Operand(0);
  XlaOpVector split = {phases.Split(operand, ScalarLike(operand, 0))};
  const std::vector<Index> first = phases.StartsOf(0);
  const XlaOp best = phases.Read(split[0], first);
  XlaOp chosen = Broadcast(Zero(e.builder(), type), best.dims());
  if (phases.reads_padding()) {
    split.push_back(
        phases.Split(Broadcast(ConstantR0(e.builder(), true), operand.dims()),
                     ConstantR0(e.builder(), false)));
    chosen = Select(phases.Read(split[1], first), chosen, -1.0);
  }
  return e.Repeat(
      {"select", phases.num_taps() - 1, split, {best, chosen}, kFewTaps - 1},
      [&](Index trip, XlaOps inputs, XlaOps state) -> XlaOpVector {
        const Index tap = trip + 1;
        const std::vector<Index> starts = phases.StartsOf(tap);
        const XlaOp other = phases.Read(inputs[0], starts);
        XlaOp stays = e.Apply(e.root()->callee(0), {state[0], other})[0];
        if (phases.reads_padding()) {
          stays = stays & Ge(state[1], 0.0);
          stays = stays | ~phases.Read(inputs[1], starts);
        }
        return {Select(stays, state[0], other),
                Select(stays, state[1], tap.Beside(other, type))};
      })[1];
}

bool SelectThenScatter(Expansion& e) {
  const XlaOp source = e.Operand(1);
  const Computation* combiner = e.root()->callee(1);
  const XlaOp initial = ConvertElementType(e.Operand(2), e.root()->type());
  if (source.shape().is_empty_array() || e.root()->shape().is_empty_array())
    return e.Finish({Broadcast(initial, e.root()->shape().dims())});
  const Phases phases(e.root());
  if (!phases.is_modest()) return false;
  const XlaOp chosen = SelectTaps(e, phases);
  const auto scatter = [&](XlaOp is_chosen, XlaOp totals, XlaOp values) {
    return Select(is_chosen,
                  ConvertElementType(e.Apply(combiner, {totals, values})[0],
                                     totals.type()),
                  totals);
  };
  XlaOp result = Broadcast(initial, phases.dims());
  if (phases.tiles()) {
    const XlaOp taps = phases.TapNumbers(e.builder(), chosen.type());
    const XlaOp is_chosen = Eq(phases.OfPosition(chosen), taps);
    result = scatter(is_chosen, result, phases.OfPosition(source));
  } else {
    // The last tap first, so that an element gets its terms in their order.
    result = e.Repeat(
        {"scatter", phases.num_taps(), {chosen, source}, {result}, kFewTaps},
        [&](Index trip, XlaOps inputs, XlaOps state) -> XlaOpVector {
          const Index tap = trip * -1 + (phases.num_taps() - 1);
          const std::vector<Index> starts = phases.StartsOf(tap);
          const XlaOp is_chosen =
              Eq(inputs[0], tap.Beside(inputs[0], chosen.type()));
          return {phases.Write(
              state[0],
              scatter(is_chosen, phases.Read(state[0], starts), inputs[1]),
              starts)};
        })[0];
  }
  return e.Finish({phases.Join(result, initial)});
}

// select-and-scatter(x, source, a) => selects over the taps of the window
constexpr RuleDefinition kByTaps = {.name = "select-and-scatter-by-taps",
                                    .roots = {Opcode::kSelectAndScatter},
                                    .traits = Rule::kAnyShape,
                                    .rewrite = Expand<SelectThenScatter>};

}  // namespace

std::vector<Rule> SelectAndScatterExpansions() { return MakeRules<kByTaps>(); }

}  // namespace hlopipe
