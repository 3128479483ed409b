// Fourier transforms of as many signals at once as a vector has lanes. All
// lanes do the same, so nothing is shuffled.

#ifndef HLOPIPE_COMPILER_CPU_RUNTIME_FOURIER_LANES_H_
#define HLOPIPE_COMPILER_CPU_RUNTIME_FOURIER_LANES_H_

#include <complex>
#include <cstdint>
#include <utility>

#include "compiler/cpu/runtime/fourier_plan.h"
#include "compiler/cpu/runtime/vectors.h"

namespace hlopipe::cpu_runtime {

// One element of each signal.
template <typename T>
struct Sample {
  HLOPIPE_INLINED Sample operator+(const Sample& y) const {
    return {real + y.real, imaginary + y.imaginary};
  }
  HLOPIPE_INLINED Sample operator-(const Sample& y) const {
    return {real - y.real, imaginary - y.imaginary};
  }
  HLOPIPE_INLINED Sample operator*(T y) const {
    return {real * y, imaginary * y};
  }
  HLOPIPE_INLINED Sample operator*(const Sample& y) const {
#pragma clang fp contract(fast)
    return {real * y.real - imaginary * y.imaginary,
            real * y.imaginary + imaginary * y.real};
  }
  HLOPIPE_INLINED Sample operator*(std::complex<T> y) const {
    return *this * Sample{y.real(), y.imag()};
  }
  HLOPIPE_INLINED Sample Conjugate() const { return {real, -imaginary}; }
  HLOPIPE_INLINED Sample TimesI() const { return {-imaginary, real}; }

  Vector<T> real, imaginary;
};

// Each step reads the signals and writes the spare array, and then the two
// change places.
template <typename T>
class Signals {
 public:
  using Plan = FourierPlan<T>;

  Signals(Sample<T>* samples, Sample<T>* spare) : x_(samples), y_(spare) {}

  Sample<T>* samples() const { return x_; }

  // The forward one. Both arrays have the plan's room.
  HLOPIPE_INLINED void Transform(const Plan& plan) {
    const Plan& own = plan.padded ? *plan.padded : plan;
    // A loop, so that the steps' code is there once.
    for (int round = 0; round < (plan.padded ? 2 : 1); ++round) {
      if (plan.padded && round == 0) {
        for (int64_t k = 0; k < own.length; ++k)
          x_[k] = k < plan.length ? x_[k] * plan.chirp[k] : Sample<T>{};
      } else if (plan.padded) {
        for (int64_t k = 0; k < own.length; ++k)
          x_[k] = (x_[k] * plan.chirp_spectrum[k]).Conjugate();
      }
      TransformByFactors(own);
    }
    if (!plan.padded) return;
    for (int64_t k = 0; k < plan.length; ++k)
      x_[k] = x_[k].Conjugate() * plan.chirp[k];
  }

  // A real signal of the plan's even length is transformed as a complex one of
  // half that. This goes from the spectrum of the latter to the former's half.
  HLOPIPE_INLINED void UnpackSpectrum(const Plan& plan) {
    const int64_t half = plan.length / 2;
    x_[half] = x_[0];
    for (int64_t k = 0; k <= half; ++k) {
      const Sample<T> a = x_[k], b = x_[half - k].Conjugate();
      y_[k] = (a + b - ((a - b) * plan.roots[k]).TimesI()) * T{0.5};
    }
    std::swap(x_, y_);
  }

  // The reverse, times 2.
  HLOPIPE_INLINED void PackSpectrum(const Plan& plan) {
    const int64_t half = plan.length / 2;
    // These have no effect on a real signal, unless they are not finite.
    x_[0].imaginary *= 0;
    x_[half].imaginary *= 0;
    for (int64_t k = 0; k < half; ++k) {
      const Sample<T> a = x_[k], b = x_[half - k].Conjugate();
      y_[k] = a + b + ((a - b) * std::conj(plan.roots[k])).TimesI();
    }
    std::swap(x_, y_);
  }

 private:
  static constexpr int kAnyOdd = 0;

  HLOPIPE_INLINED void TransformByFactors(const Plan& plan) {
    int64_t done = 1;
    for (const int radix : plan.radices) {
      switch (radix) {
        case 2:
          Step<2>(plan, radix, done);
          break;
        case 3:
          Step<3>(plan, radix, done);
          break;
        case 4:
          Step<4>(plan, radix, done);
          break;
        case 5:
          Step<5>(plan, radix, done);
          break;
        default:
          Step<kAnyOdd>(plan, radix, done);
      }
      done *= radix;
    }
  }

  // Splits each of `done` interleaved transforms into `radix` shorter ones, in
  // Stockham's order, which needs no reversal of bits.
  template <int kRadix>
  HLOPIPE_INLINED void Step(const Plan& plan, int any_radix, int64_t done) {
    constexpr int kRoom = kRadix == kAnyOdd ? Plan::kMaxRadix : kRadix;
    const int radix = kRadix == kAnyOdd ? any_radix : kRadix;
    const int64_t part = plan.length / radix;
    std::complex<T> own_roots[kRoom], twiddles[kRoom];
    for (int j = 0; j < radix; ++j) own_roots[j] = plan.roots[j * part];
    for (int64_t first = 0; first < part; first += done) {
      for (int j = 1; j < radix; ++j) twiddles[j] = plan.roots[j * first];
      for (int64_t i = 0; i < done; ++i) {
        Sample<T> a[kRoom], b[kRoom];
        for (int j = 0; j < radix; ++j) a[j] = x_[first + i + j * part];
        Butterfly<kRadix>(radix, own_roots, a, b);
        Sample<T>* to = y_ + first * radix + i;
        to[0] = b[0];
        for (int j = 1; j < radix; ++j) to[j * done] = b[j] * twiddles[j];
      }
    }
    std::swap(x_, y_);
  }

  // The transform of `radix` elements, from `a` to `b`.
  template <int kRadix>
  HLOPIPE_INLINED static void Butterfly(int radix, const std::complex<T>* roots,
                                        const Sample<T>* a, Sample<T>* b) {
    if constexpr (kRadix == 2) {
      b[0] = a[0] + a[1];
      b[1] = a[0] - a[1];
    } else if constexpr (kRadix == 4) {
      const Sample<T> even = a[0] + a[2], odd = a[1] + a[3],
                      straight = a[0] - a[2], turned = (a[1] - a[3]).TimesI();
      b[0] = even + odd;
      b[1] = straight - turned;
      b[2] = even - odd;
      b[3] = straight + turned;
    } else {
      // Opposite elements share a cosine, and but for its sign a sine.
      b[0] = a[0];
      for (int j = 1; j < radix; ++j) b[0] = b[0] + a[j];
      for (int k = 1; 2 * k < radix; ++k) {
        Sample<T> cosines = a[0], sines = {};
        for (int j = 1, power = k; 2 * j < radix; ++j) {
          cosines = cosines + (a[j] + a[radix - j]) * roots[power].real();
          sines = sines + (a[j] - a[radix - j]) * roots[power].imag();
          power += power + k < radix ? k : k - radix;
        }
        b[k] = cosines + sines.TimesI();
        b[radix - k] = cosines - sines.TimesI();
      }
    }
  }

  Sample<T>*x_, *y_;
};

}  // namespace hlopipe::cpu_runtime

#endif  // HLOPIPE_COMPILER_CPU_RUNTIME_FOURIER_LANES_H_
