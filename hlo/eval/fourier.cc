#include "hlo/eval/fourier.h"

#include <bit>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <span>
#include <utility>
#include <vector>

#include "hlo/eval/plain_product.h"

namespace hlopipe {
namespace {

using Complex = std::complex<double>;
using Signal = std::vector<Complex>;

// exp(-2 pi i k / n), exact at the quarters.
Complex Root(size_t k, size_t n) {
  constexpr Complex kQuarters[] = {{1, 0}, {0, -1}, {-1, 0}, {0, 1}};
  if (4 * k % n == 0) return kQuarters[4 * k / n];
  return std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(k) /
                             static_cast<double>(n));
}

// The forward transform. A length that is no power of two becomes a convolution
// with a chirp, of a length that is (Bluestein's algorithm).
class Transform {
 public:
  explicit Transform(size_t length)
      : length_(length),
        padded_(std::has_single_bit(length) ? length
                                            : std::bit_ceil(2 * length)) {
    for (size_t k = 0; k < padded_ / 2; ++k) roots_.push_back(Root(k, padded_));
    if (padded_ == length) return;
    filter_.resize(padded_);
    for (size_t k = 0, square = 0; k < length; ++k) {
      chirp_.push_back(Root(square, 2 * length));
      filter_[k] = filter_[(padded_ - k) % padded_] =
          std::conj(chirp_[k]) / static_cast<double>(padded_);
      square = (square + 2 * k + 1) % (2 * length);
    }
    PowerOfTwo(filter_);
  }

  void Run(Signal& signal) const {
    if (padded_ == length_) return PowerOfTwo(signal);
    for (size_t k = 0; k < length_; ++k)
      signal[k] = PlainProduct(signal[k], chirp_[k]);
    signal.resize(padded_);
    PowerOfTwo(signal);
    for (size_t k = 0; k < padded_; ++k)
      signal[k] = std::conj(PlainProduct(signal[k], filter_[k]));
    PowerOfTwo(signal);
    signal.resize(length_);
    for (size_t k = 0; k < length_; ++k)
      signal[k] = PlainProduct(std::conj(signal[k]), chirp_[k]);
  }

 private:
  void PowerOfTwo(Signal& signal) const {
    for (size_t i = 1, reversed = 0; i < padded_; ++i) {
      size_t bit = padded_ / 2;
      for (; reversed & bit; bit /= 2) reversed ^= bit;
      reversed ^= bit;
      if (i < reversed) std::swap(signal[i], signal[reversed]);
    }
    for (size_t half = 1; half < padded_; half *= 2) {
      const size_t step = padded_ / (2 * half);
      for (size_t first = 0; first < padded_; first += 2 * half) {
        for (size_t k = 0; k < half; ++k) {
          const Complex odd =
              PlainProduct(signal[first + half + k], roots_[k * step]);
          signal[first + half + k] = signal[first + k] - odd;
          signal[first + k] += odd;
        }
      }
    }
  }

  size_t length_, padded_;
  Signal roots_, chirp_, filter_;
};

// Transforms lines of `given` elements that lie `stride` apart, and keeps
// `kept` of each. An input that is shorter than the result is half of a real
// signal's spectrum.
Signal TransformAxis(const Signal& array, int64_t stride, int64_t given,
                     int64_t kept, bool inverse) {
  const int64_t length = inverse ? kept : given,
                lines = std::ssize(array) / given;
  const Transform transform(length);
  Signal result(lines * kept), signal(length);
  for (int64_t line = 0; line < lines; ++line) {
    const int64_t outer = line / stride * stride, inner = line % stride;
    const Complex* from = array.data() + outer * given + inner;
    for (int64_t k = 0; k < length; ++k) {
      const Complex x =
          k < given ? from[k * stride] : std::conj(from[(length - k) * stride]);
      signal[k] = inverse ? std::conj(x) : x;
    }
    transform.Run(signal);
    Complex* to = result.data() + outer * kept + inner;
    for (int64_t k = 0; k < kept; ++k)
      to[k * stride] = inverse
                           ? std::conj(signal[k]) / static_cast<double>(length)
                           : signal[k];
  }
  return result;
}

}  // namespace

Signal FourierTransform(Signal array, std::span<const int64_t> from,
                        std::span<const int64_t> to, bool inverse) {
  // The real signal is along the last axis, so that comes first or last.
  for (size_t step = 0; step < from.size(); ++step) {
    const size_t axis = inverse ? step : from.size() - 1 - step;
    int64_t stride = 1;
    for (int64_t size : (inverse ? from : to).subspan(axis + 1)) stride *= size;
    array = TransformAxis(array, stride, from[axis], to[axis], inverse);
  }
  return array;
}

}  // namespace hlopipe
