// Solves a triangular system by substitution. That decides where the NaNs and
// infinities of a `triangular-solve` are, on both backends.

#ifndef HLOPIPE_HLO_EVAL_SUBSTITUTION_H_
#define HLOPIPE_HLO_EVAL_SUBSTITUTION_H_

#include <complex>
#include <concepts>
#include <cstdint>

#include "hlo/eval/plain_product.h"

namespace hlopipe {

template <typename T>
struct StridedMatrix {
  T& operator()(int64_t i, int64_t j) const {
    return data[i * row_stride + j * column_stride];
  }
  StridedMatrix TransposedIf(bool transpose) const {
    return transpose ? StridedMatrix{data, column_stride, row_stride} : *this;
  }

  T* data;
  int64_t row_stride;
  int64_t column_stride = 1;
};

struct Triangle {
  bool lower;
  bool conjugated;
  bool unit_diagonal;
};

template <typename T>
T Conjugate(T x) {
  if constexpr (std::floating_point<T>) {
    return x;
  } else {
    return std::conj(x);
  }
}

// `x` has `n` rows. It holds the `b` of `a x = b`, and is replaced by the `x`.
template <typename T>
void SolveBySubstitution(StridedMatrix<const T> a, Triangle triangle, int64_t n,
                         int64_t columns, StridedMatrix<T> x) {
  const auto entry = [&](int64_t i, int64_t j) {
    return triangle.conjugated ? Conjugate(a(i, j)) : a(i, j);
  };
  for (int64_t step = 0; step < n; ++step) {
    const int64_t i = triangle.lower ? step : n - 1 - step;
    for (int64_t known = 0; known < step; ++known) {
      const int64_t k = triangle.lower ? known : n - 1 - known;
      const T factor = entry(i, k);
      for (int64_t j = 0; j < columns; ++j)
        x(i, j) -= PlainProduct(factor, x(k, j));
    }
    if (triangle.unit_diagonal) continue;
    const T diagonal = entry(i, i);
    for (int64_t j = 0; j < columns; ++j) x(i, j) /= diagonal;
  }
}

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_EVAL_SUBSTITUTION_H_
