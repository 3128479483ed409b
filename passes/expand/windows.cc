#include "passes/expand/windows.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "hlo/builder/helpers.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/reductions.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/limits.h"

namespace hlopipe {
namespace {

// Up to this many slices are plainer, and move less, than the skewed copies.
constexpr int64_t kFewSlices = 16;

// `x` with one dimension in place of `dimension` and the next.
XlaOp MergeDims(XlaOp x, int64_t dimension) {
  return Collapse(x, {dimension, dimension + 1});
}

XlaOp MoveDim(XlaOp x, int64_t from, int64_t to) {
  DimVector order = OtherDims(x.rank(), {from});
  order.insert(order.begin() + to, from);
  return Transpose(x, order);
}

// Splits `dimension` into `count` rows of `length`. Its end is cut or padded.
XlaOp IntoRows(XlaOp x, int64_t dimension, int64_t count, int64_t length) {
  return SplitDim(PadAlong(x, ScalarLike(x, 0), dimension,
                           {.high = count * length - x.dim(dimension)}),
                  dimension, count, length);
}

// Moves row r, of those along `dimension`, left by r * step: read as rows that
// are `step` longer, each starts that much later than the one before.
XlaOp Skew(XlaOp x, int64_t dimension, int64_t step) {
  return IntoRows(MergeDims(x, dimension), dimension, x.dim(dimension),
                  x.dim(dimension + 1) + step);
}

struct Progression {
  int64_t span() const { return (count - 1) * step + 1; }

  int64_t count;
  int64_t step;
};

// Splits `dimension` so that element (i, j) is that at i * rows.step +
// j * columns.step.
XlaOp Grid(XlaOp x, int64_t dimension, Progression rows, Progression columns) {
  const auto columns_from = [&](XlaOp lines, int64_t start) {
    return SliceInDim(lines, start, start + columns.span(), columns.step,
                      dimension + 1);
  };
  if (columns.span() <= rows.step && rows.count > 1)
    return columns_from(IntoRows(x, dimension, rows.count, rows.step), 0);
  if (rows.count <= kFewSlices) {
    const XlaOp line = SplitDim(x, dimension, 1, x.dim(dimension));
    std::vector<XlaOp> slices;
    for (int64_t row = 0; row < rows.count; ++row)
      slices.push_back(columns_from(line, row * rows.step));
    return ConcatInDim(x.builder(), slices, dimension);
  }
  DimVector dims(x.dims().begin(), x.dims().end());
  dims.insert(dims.begin() + dimension, rows.count);
  const XlaOp copies =
      BroadcastInDim(x, dims, OtherDims(dims.size(), {dimension}));
  return columns_from(Skew(copies, dimension, rows.step), 0);
}

}  // namespace

Slide::Slide(const WindowDim& window, int64_t input_size, int64_t num_positions)
    : taps(window.size),
      positions(num_positions),
      stride(num_positions == 1 ? 1 : window.stride),
      dilation(window.size == 1 ? 1 : window.window_dilation),
      padding{.low = window.padding_low,
              .interior = input_size > 1 ? window.base_dilation - 1 : 0} {
  padding.high =
      extent() - padding.low - input_size - (input_size - 1) * padding.interior;
}

std::vector<Slide> SlidesOf(absl::Span<const WindowDim> window, Dims input,
                            Dims positions) {
  std::vector<Slide> slides;
  for (size_t i = 0; i < window.size(); ++i)
    slides.emplace_back(window[i], input[i], positions[i]);
  return slides;
}

bool HasModestPadding(absl::Span<const Slide> slides, Shape input) {
  double count = std::max<int64_t>(input.element_count(), 1);
  for (const Slide& slide : slides) {
    const double kept =
        1.0 * slide.extent() - slide.padding.low - slide.padding.high;
    count *= (1.0 + slide.padding.interior) *
             std::max(1.0, slide.extent() / std::max(kept, 1.0));
  }
  return count <= kMaxElementCount >> 12;
}

XlaOp PadFor(XlaOp x, XlaOp fill, absl::Span<const Slide> slides,
             Dims dimensions) {
  PaddingConfig config(x.rank());
  for (size_t i = 0; i < slides.size(); ++i)
    config[dimensions[i]] = slides[i].padding;
  return Pad(x, fill, config);
}

XlaOp PadAlong(XlaOp x, XlaOp fill, int64_t dimension, PaddingDim padding) {
  PaddingConfig config(x.rank());
  config[dimension] = padding;
  return Pad(x, fill, config);
}

XlaOp SplitDim(XlaOp x, int64_t dimension, int64_t major, int64_t minor) {
  return Reshape(x, JoinDims({x.dims().first(dimension),
                              {major, minor},
                              x.dims().subspan(dimension + 1)}));
}

XlaOp ReadTap(XlaOp padded, int64_t dimension, const Slide& slide,
              int64_t tap) {
  const int64_t start = tap * slide.dilation;
  return SliceInDim(padded, start, start + slide.span(), slide.stride,
                    dimension);
}

XlaOp ReadAllTaps(XlaOp padded, int64_t dimension, const Slide& slide) {
  const int64_t last = padded.rank() - 1;
  if (slide.taps <= std::min(kFewSlices, slide.positions) &&
      (slide.taps == 1 || !slide.tiles())) {
    std::vector<XlaOp> slices;
    for (int64_t tap = 0; tap < slide.taps; ++tap)
      slices.push_back(ReadTap(padded, dimension, slide, tap));
    return ConcatInDim(padded.builder(), slices, last);
  }
  // Taps and positions play the same part, so the fewer make the rows.
  const Progression taps = {slide.taps, slide.dilation};
  const Progression positions = {slide.positions, slide.stride};
  const bool by_position = slide.tiles() || slide.positions < slide.taps;
  const XlaOp grid = by_position ? Grid(padded, dimension, positions, taps)
                                 : Grid(padded, dimension, taps, positions);
  return MergeDims(MoveDim(grid, dimension + (by_position ? 1 : 0), last),
                   last);
}

XlaOp SumOfTaps(XlaOp x, int64_t dimension, int64_t taps_dimension,
                const Slide& slide) {
  const XlaOp zero = ScalarLike(x, 0);
  XlaOp sum;
  if (slide.taps > kFewSlices) {
    const XlaOp rows = MoveDim(PadAlong(x, zero, dimension, slide.padding),
                               taps_dimension, dimension);
    sum = SumOver(SliceInDim(Skew(rows, dimension, slide.dilation), 0,
                             slide.span(), 1, dimension + 1),
                  {dimension});
  } else {
    for (int64_t tap = 0; tap < slide.taps; ++tap) {
      PaddingDim padding = slide.padding;
      padding.low -= tap * slide.dilation;
      padding.high -= (slide.taps - 1 - tap) * slide.dilation;
      const XlaOp term =
          PadAlong(SliceAt(x, taps_dimension, tap), zero, dimension, padding);
      sum = tap == 0 ? term : sum + term;
    }
  }
  return ReadTap(sum, dimension, slide, 0);
}

}  // namespace hlopipe
