// Convolutions with HLO's meaning. oneDNN skips padding, which counts as zeros,
// and has to be given zeros for the holes of a dilated input, which don't
// count. Either shows only where a weight is not finite, and such features are
// computed again here.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/cpu/runtime/onednn.h"
#include "compiler/cpu/runtime/runtime.h"
#include "compiler/cpu/runtime/weight_gradient.h"
#include "compiler/cpu/runtime/window_axes.h"

namespace hlopipe::cpu_runtime {
namespace {

// The offset of an output position whose window is clear of the padding.
std::optional<int64_t> InnerPosition(const Axes& axes) {
  int64_t offset = 0;
  for (const Axis& axis : axes) {
    const int64_t at = (axis.padding_low + axis.stride - 1) / axis.stride;
    if (at >= axis.outputs || axis.Source(at, axis.taps - 1) < 0)
      return std::nullopt;
    offset += at * axis.output_stride;
  }
  return offset;
}

// `position` is in the output. If oneDNN applied every weight there, finite
// results prove that the weights are finite, and spare reading them all.
bool IsFiniteAt(const Convolution& c, const float* position) {
  for (int64_t feature = 0; feature < c.output.sizes[1]; ++feature) {
    if (!std::isfinite(position[feature * c.output.strides[1]])) return false;
  }
  return true;
}

std::vector<int64_t> FeaturesWithNonFiniteWeights(const Convolution& c,
                                                  const float* kernel) {
  int64_t count = 1;
  for (int64_t d = 0; d < 2 + c.spatial_rank; ++d) count *= c.kernel.sizes[d];
  int non_finite = 0;
#pragma omp parallel for simd reduction(| : non_finite)
  for (int64_t i = 0; i < count; ++i) non_finite |= !std::isfinite(kernel[i]);
  if (!non_finite) return {};

  std::vector<bool> found(c.kernel.sizes[0]);
  std::vector<int64_t> features;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t feature = i / c.kernel.strides[0] % c.kernel.sizes[0];
    if (std::isfinite(kernel[i]) || found[feature]) continue;
    found[feature] = true;
    features.push_back(feature);
  }
  return features;
}

// One element of the output. `input` starts at its batch and group, and
// `weights` at its feature.
float SumOfTerms(const Convolution& c, const Axes& axes, bool pads_with_zeros,
                 int64_t position, const float* input, const float* weights) {
  float sum = 0;
  const int64_t taps = axes[0].taps * axes[1].taps * axes[2].taps;
  for (int64_t tap = 0; tap < taps && !std::isnan(sum); ++tap) {
    int64_t from = 0, weight = 0, tap_rest = tap, position_rest = position;
    bool exists = true;
    for (const Axis& axis : axes) {
      const int64_t source =
          axis.Source(position_rest % axis.outputs, tap_rest % axis.taps);
      exists &= source >= 0;
      from += source * axis.input_stride;
      weight += tap_rest % axis.taps * axis.kernel_stride;
      tap_rest /= axis.taps;
      position_rest /= axis.outputs;
    }
    if (!exists && !pads_with_zeros) continue;
    for (int64_t i = 0; i < c.kernel.sizes[1]; ++i)
      sum += (exists ? input[from + i * c.input.strides[1]] : 0) *
             weights[weight + i * c.kernel.strides[1]];
  }
  return sum;
}

void RedoNonFiniteFeatures(const Convolution& c, bool pads_with_zeros,
                           const float* input, const float* kernel,
                           float* output) {
  const Axes axes = AxesOf(c);
  const int64_t positions = axes[0].outputs * axes[1].outputs * axes[2].outputs;
  for (int64_t feature : FeaturesWithNonFiniteWeights(c, kernel)) {
    const int64_t group = feature / (c.output.sizes[1] / c.groups);
#pragma omp parallel for collapse(2)
    for (int64_t batch = 0; batch < c.output.sizes[0]; ++batch) {
      for (int64_t position = 0; position < positions; ++position) {
        int64_t to =
            batch * c.output.strides[0] + feature * c.output.strides[1];
        int64_t rest = position;
        for (const Axis& axis : axes) {
          to += rest % axis.outputs * axis.output_stride;
          rest /= axis.outputs;
        }
        output[to] =
            SumOfTerms(c, axes, pads_with_zeros, position,
                       input + batch * c.input.strides[0] +
                           group * c.kernel.sizes[1] * c.input.strides[1],
                       kernel + feature * c.kernel.strides[0]);
      }
    }
  }
}

// Writes the input out with zeros in its holes and its padding, features last.
// Returns the convolution that reads it from there.
Convolution Spread(const Convolution& c, const float* input, float* spread) {
  Convolution plain = c;
  const int64_t features = c.input.sizes[1];
  plain.input.strides[1] = 1;
  plain.input.strides[0] = features;
  for (int64_t d = c.spatial_rank - 1; d >= 0; --d) {
    plain.input.sizes[2 + d] = c.SpreadSize(d);
    plain.input.strides[2 + d] = plain.input.strides[0];
    plain.input.strides[0] *= c.SpreadSize(d);
    plain.input_dilations[d] = 1;
    plain.padding_low[d] = plain.padding_high[d] = 0;
  }

  const Axes axes = AxesOf(c);
  const int64_t slab = axes[1].spread * axes[2].spread * features;
#pragma omp parallel for collapse(2)
  for (int64_t batch = 0; batch < c.input.sizes[0]; ++batch) {
    for (int64_t place = 0; place < axes[0].spread; ++place) {
      float* to = spread + (batch * axes[0].spread + place) * slab;
      std::fill_n(to, slab, 0.0f);
      const int64_t i = axes[0].IndexAt(place);
      if (i < 0) continue;
      for (int64_t j = 0; j < axes[1].inputs; ++j) {
        for (int64_t k = 0; k < axes[2].inputs; ++k) {
          const int64_t y = axes[1].PlaceOf(j), z = axes[2].PlaceOf(k);
          if (y < 0 || z < 0) continue;
          const float* from =
              input + batch * c.input.strides[0] + i * axes[0].input_stride +
              j * axes[1].input_stride + k * axes[2].input_stride;
          float* row = to + (y * axes[2].spread + z) * features;
          for (int64_t f = 0; f < features; ++f)
            row[f] = from[f * c.input.strides[1]];
        }
      }
    }
  }
  return plain;
}

}  // namespace

int hlopipe_cpu_convolve(const Convolution* convolution, const float* input,
                         const float* kernel, float* output) {
  const Convolution& c = *convolution;
  if (IsWeightGradient(c)) return SumWeightGradient(c, input, kernel, output);
  if (const int failure = ConvolveWithOneDnn(c, input, kernel, output))
    return failure;
  const std::optional<int64_t> inner = InnerPosition(AxesOf(c));
  if (!inner || !IsFiniteAt(c, output + *inner))
    RedoNonFiniteFeatures(c, /*pads_with_zeros=*/true, input, kernel, output);
  return 0;
}

int hlopipe_cpu_convolve_dilated(const Convolution* convolution,
                                 const float* input, const float* kernel,
                                 float* output, float* scratch) {
  const Convolution& c = *convolution;
  if (const int failure = IsWeightGradient(c)
                              ? SumWeightGradient(c, input, kernel, output)
                              : ConvolveWithOneDnn(Spread(c, input, scratch),
                                                   scratch, kernel, output))
    return failure;
  if (!IsFiniteAt(c, output))
    RedoNonFiniteFeatures(c, /*pads_with_zeros=*/false, input, kernel, output);
  return 0;
}

}  // namespace hlopipe::cpu_runtime
