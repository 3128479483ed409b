// Fourier transforms of any length in n log n steps. It needs only the standard
// library, so that compiled programs can link it too.

#ifndef HLOPIPE_HLO_EVAL_FOURIER_H_
#define HLOPIPE_HLO_EVAL_FOURIER_H_

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

namespace hlopipe {

// Transforms the last axes of a row-major array that is not empty: as many as
// `from` and `to` give sizes for. The last size differs for a real signal,
// whose spectrum is stored by half.
std::vector<std::complex<double>> FourierTransform(
    std::vector<std::complex<double>> array, std::span<const int64_t> from,
    std::span<const int64_t> to, bool inverse);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_EVAL_FOURIER_H_
