// Where the window of a convolution reads its input.

#ifndef HLOPIPE_COMPILER_CPU_RUNTIME_WINDOW_AXES_H_
#define HLOPIPE_COMPILER_CPU_RUNTIME_WINDOW_AXES_H_

#include <array>
#include <cstdint>

#include "compiler/cpu/runtime/runtime.h"

namespace hlopipe::cpu_runtime {

// One spatial dimension. The defaults stand for one that the arrays lack.
struct Axis {
  // Between the indices of the input and its places among the holes and the
  // padding. Both give -1 if there is none.
  int64_t PlaceOf(int64_t index) const {
    const int64_t place = index * dilation + padding_low;
    return place >= 0 && place < spread ? place : -1;
  }
  int64_t IndexAt(int64_t place) const {
    place -= padding_low;
    return place >= 0 && place % dilation == 0 && place / dilation < inputs
               ? place / dilation
               : -1;
  }
  // The index under a tap of the window at an index of the output.
  int64_t Source(int64_t at, int64_t tap) const {
    return IndexAt(at * stride + tap * tap_distance);
  }

  int64_t inputs = 1, taps = 1, outputs = 1;
  int64_t input_stride = 0, kernel_stride = 0, output_stride = 0;
  int64_t stride = 1, tap_distance = 1, dilation = 1, padding_low = 0;
  int64_t spread = 1;  // The size of the input with its holes and padding.
};

using Axes = std::array<Axis, Convolution::kMaxSpatialRank>;

inline Axes AxesOf(const Convolution& c) {
  Axes axes;
  for (int64_t d = 0; d < c.spatial_rank; ++d) {
    axes[d] = {.inputs = c.input.sizes[2 + d],
               .taps = c.kernel.sizes[2 + d],
               .outputs = c.output.sizes[2 + d],
               .input_stride = c.input.strides[2 + d],
               .kernel_stride = c.kernel.strides[2 + d],
               .output_stride = c.output.strides[2 + d],
               .stride = c.strides[d],
               .tap_distance = c.gaps[d] + 1,
               .dilation = c.input_dilations[d],
               .padding_low = c.padding_low[d],
               .spread = c.SpreadSize(d)};
  }
  return axes;
}

}  // namespace hlopipe::cpu_runtime

#endif  // HLOPIPE_COMPILER_CPU_RUNTIME_WINDOW_AXES_H_
