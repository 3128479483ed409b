// A sliding window, one dimension at a time, in slices and pads. A *tap* is a
// place within the window, and a *position* a place of the window.

#ifndef HLOPIPE_PASSES_EXPAND_WINDOWS_H_
#define HLOPIPE_PASSES_EXPAND_WINDOWS_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/field.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

// Tap k at position p reads element p * stride + k * dilation of the padded
// array.
struct Slide {
  Slide(const WindowDim& window, int64_t input_size, int64_t num_positions);

  // How much of the padded array one tap reads, from its first to its last.
  int64_t span() const { return (positions - 1) * stride + 1; }
  // The same for all taps, which is the size of the padded array.
  int64_t extent() const { return span() + (taps - 1) * dilation; }
  // Whether some tap may read padding or a hole.
  bool reads_padding() const {
    return padding.low > 0 || padding.high > 0 || padding.interior > 0;
  }
  // Whether the windows lie side by side, and cover the padded array.
  bool tiles() const {
    return (taps == 1 || dilation == 1) && (positions == 1 || stride == taps);
  }

  int64_t taps;
  int64_t positions;
  int64_t stride;
  int64_t dilation;
  PaddingDim padding;
};

// One for each dimension of `window`. There must be at least one position.
std::vector<Slide> SlidesOf(absl::Span<const WindowDim> window, Dims input,
                            Dims positions);
// Whether padding `input` for them leaves sizes that can be computed with.
bool HasModestPadding(absl::Span<const Slide> slides, Shape input);

// Pads dimension `dimensions[i]` for `slides[i]`.
XlaOp PadFor(XlaOp x, XlaOp fill, absl::Span<const Slide> slides,
             Dims dimensions);
XlaOp PadAlong(XlaOp x, XlaOp fill, int64_t dimension, PaddingDim padding);

// `x` with two dimensions of these sizes in place of one.
XlaOp SplitDim(XlaOp x, int64_t dimension, int64_t major, int64_t minor);

// What a tap reads of a padded array at each position.
XlaOp ReadTap(XlaOp padded, int64_t dimension, const Slide& slide, int64_t tap);

// The same for all taps, which become the major part of the last dimension. It
// takes few instructions however many taps there are.
XlaOp ReadAllTaps(XlaOp padded, int64_t dimension, const Slide& slide);

// The sum over the taps of what each reads of its own slice of `x`. Dimension
// `taps_dimension`, a later one, counts those slices and is gone. `x` is not
// padded yet.
XlaOp SumOfTaps(XlaOp x, int64_t dimension, int64_t taps_dimension,
                const Slide& slide);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_EXPAND_WINDOWS_H_
