// The product that HLO's `multiply` means.

#ifndef HLOPIPE_HLO_EVAL_PLAIN_PRODUCT_H_
#define HLOPIPE_HLO_EVAL_PLAIN_PRODUCT_H_

#include <complex>
#include <concepts>

namespace hlopipe {

template <std::floating_point T>
T PlainProduct(T x, T y) {
  return x * y;
}

// Unlike `*`, it makes no infinity out of NaNs.
template <std::floating_point T>
std::complex<T> PlainProduct(std::complex<T> x, std::complex<T> y) {
  return {x.real() * y.real() - x.imag() * y.imag(),
          x.real() * y.imag() + x.imag() * y.real()};
}

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_EVAL_PLAIN_PRODUCT_H_
