// The tables of a Fourier transform of one length.

#ifndef HLOPIPE_COMPILER_CPU_RUNTIME_FOURIER_PLAN_H_
#define HLOPIPE_COMPILER_CPU_RUNTIME_FOURIER_PLAN_H_

#include <complex>
#include <cstdint>
#include <memory>
#include <vector>

namespace hlopipe::cpu_runtime {

// T is float or double.
template <typename T>
struct FourierPlan {
  using Table = std::vector<std::complex<T>>;
  static constexpr int kMaxRadix = 31;

  // Each thread keeps the last few that it asked for.
  static std::shared_ptr<const FourierPlan> Of(int64_t length);

  // How many elements the transform works on.
  int64_t room() const { return padded ? padded->length : length; }

  int64_t length;
  Table roots;  // exp(-2 pi i k / length), for each k below the length.

  // The factors of the length, unless one is above kMaxRadix.
  std::vector<int> radices;

  // Without such factors, the transform is a convolution with a chirp, done by
  // two longer transforms (Bluestein's algorithm).
  std::shared_ptr<const FourierPlan> padded;
  Table chirp, chirp_spectrum;
};

}  // namespace hlopipe::cpu_runtime

#endif  // HLOPIPE_COMPILER_CPU_RUNTIME_FOURIER_PLAN_H_
