#include "compiler/cpu/runtime/weight_gradient.h"

#include <cblas.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <new>
#include <vector>

#include "compiler/cpu/runtime/openblas.h"
#include "compiler/cpu/runtime/runtime.h"
#include "compiler/cpu/runtime/window_axes.h"

namespace hlopipe::cpu_runtime {
namespace {

// So many terms are gathered at a time.
constexpr int64_t kTermsAtOnce = 256;
// The most floats for the partial sums of all threads, and in one term.
constexpr int64_t kMostPartialSums = 1 << 22, kMostRows = 1 << 15;

// Whether the spatial dimensions stand in order, right in front of `inner`
// elements. That grows by their sizes.
bool HasDenseImage(const Convolution::Array& array, int64_t spatial_rank,
                   int64_t& inner) {
  for (int64_t d = 1 + spatial_rank; d >= 2; inner *= array.sizes[d--]) {
    if (array.sizes[d] > 1 && array.strides[d] != inner) return false;
  }
  return true;
}

bool StepsBy(const Convolution::Array& array, int64_t d, int64_t stride) {
  return array.sizes[d] == 1 || array.strides[d] == stride;
}

// What one element of the kernel multiplies: the channels of one place of the
// input for each position of the output.
class Patches {
 public:
  Patches(const Convolution& c, const float* input)
      : c_(c), axes_(AxesOf(c)), input_(input) {
    for (size_t d = 0; d < axes_.size(); ++d) {
      for (int64_t tap = 0; tap < axes_[d].taps; ++tap) {
        for (int64_t at = 0; at < axes_[d].outputs; ++at)
          sources_[d].push_back(axes_[d].Source(at, tap));
      }
    }
  }

  int64_t count() const {
    return c_.kernel.sizes[1] * axes_[0].taps * axes_[1].taps * axes_[2].taps;
  }

  // Returns the end of what it wrote.
  float* Write(int64_t term, float* to) const {
    const int64_t* sources[Convolution::kMaxSpatialRank];
    for (size_t d = axes_.size(); d-- > 0; term /= axes_[d].taps)
      sources[d] = &sources_[d][term % axes_[d].taps * axes_[d].outputs];
    const float* image = input_ + term * c_.input.strides[1];
    const int64_t channels = c_.input.sizes[0];
    for (int64_t i = 0; i < axes_[0].outputs; ++i) {
      for (int64_t j = 0; j < axes_[1].outputs; ++j) {
        for (int64_t k = 0; k < axes_[2].outputs; ++k) {
          const int64_t x = sources[0][i], y = sources[1][j], z = sources[2][k];
          to = std::min({x, y, z}) < 0
                   ? std::fill_n(to, channels, 0.0f)
                   : std::copy_n(image + x * axes_[0].input_stride +
                                     y * axes_[1].input_stride +
                                     z * axes_[2].input_stride,
                                 channels, to);
        }
      }
    }
    return to;
  }

 private:
  const Convolution& c_;
  const Axes axes_;
  const float* input_;
  // By axis, then by tap and by position of the output: Axis::Source.
  std::vector<int64_t> sources_[Convolution::kMaxSpatialRank];
};

int64_t RowsOf(const Convolution& c) {
  int64_t rows = c.output.sizes[0];
  for (int64_t d = 0; d < c.spatial_rank; ++d) rows *= c.output.sizes[2 + d];
  return rows;
}

}  // namespace

bool IsWeightGradient(const Convolution& c) {
  const int64_t columns = c.output.sizes[1];
  int64_t kernel_image = columns, output_image = c.output.sizes[0] * columns;
  return c.groups == 1 && RowsOf(c) <= kMostRows && columns <= kMostRows &&
         StepsBy(c.input, 0, 1) && StepsBy(c.kernel, 0, 1) &&
         HasDenseImage(c.kernel, c.spatial_rank, kernel_image) &&
         StepsBy(c.kernel, 1, kernel_image) && StepsBy(c.output, 1, 1) &&
         StepsBy(c.output, 0, columns) &&
         HasDenseImage(c.output, c.spatial_rank, output_image) &&
         // A batch of one image may pass for all that, but has a small window.
         kernel_image / columns >= RowsOf(c) / c.output.sizes[0];
}

int SumWeightGradient(const Convolution& c, const float* input,
                      const float* kernel, float* output) {
  const Patches patches(c, input);
  const int64_t rows = RowsOf(c), columns = c.output.sizes[1],
                size = rows * columns, terms = patches.count();
  const int64_t parts = std::max<int64_t>(
      1, std::min({ThreadCount(), terms, kMostPartialSums / size}));
  const int64_t room = size + kTermsAtOnce * rows;
  const std::unique_ptr<float[]> memory(new (std::nothrow) float[parts * room]);
  if (memory == nullptr) return 1;
  ForEachMatrix(parts, [&](int64_t part) {
    float *own = memory.get() + part * room, *gathered = own + size;
    const int64_t begin = terms * part / parts,
                  end = terms * (part + 1) / parts;
    for (int64_t first = begin; first < end; first += kTermsAtOnce) {
      const int64_t count = std::min(kTermsAtOnce, end - first);
      float* next = gathered;
      for (int64_t i = 0; i < count; ++i) next = patches.Write(first + i, next);
      cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, rows, columns, count,
                  1, gathered, rows, kernel + first * columns, columns,
                  first == begin ? 0 : 1, part == 0 ? output : own, columns);
    }
  });
  for (int64_t part = 1; part < parts; ++part) {
    for (int64_t i = 0; i < size; ++i) output[i] += memory[part * room + i];
  }
  return 0;
}

}  // namespace hlopipe::cpu_runtime
