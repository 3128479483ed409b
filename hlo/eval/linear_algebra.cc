// Cholesky and triangular-solve, computed in f64 or c128.

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "hlo/eval/arrays.h"
#include "hlo/eval/kernels.h"
#include "hlo/eval/lane_kernels.h"
#include "hlo/eval/scalar_math.h"
#include "hlo/eval/substitution.h"

namespace hlopipe::eval_internal {
namespace {

// A new array in the working type.
Literal Matrices(const Literal& array, ElementType type) {
  return NewCopy(
      Convert(array, IsComplex(type) ? ElementType::kC128 : ElementType::kF64));
}

Literal TransposeIf(bool transpose, const Literal& matrices) {
  if (!transpose) return matrices;
  DimVector order = Sequence(matrices.rank());
  std::swap(order.end()[-1], order.end()[-2]);
  return Transpose(matrices, order);
}

// Replaces `a`, of which the lower triangle is read, by its lower factor; or,
// as XLA does, by NaNs if it is not positive definite.
template <typename T>
void Factor(T* a, int64_t n) {
  for (int64_t i = 0; i < n; ++i) {
    T* row = a + i * n;
    for (int64_t j = 0; j <= i; ++j) {
      T rest = row[j];
      for (int64_t k = 0; k < j; ++k)
        rest -= scalar::Multiply(row[k], Conjugate(a[j * n + k]));
      if (j == i && !(std::real(rest) > 0)) {
        std::fill_n(a, n * n, T(std::numeric_limits<double>::quiet_NaN()));
        return;
      }
      row[j] =
          j == i ? std::sqrt(std::real(rest)) : rest / std::real(a[j * n + j]);
    }
    std::fill(row + i + 1, row + n, T{});
  }
}

template <typename T>
void FactorAll(Literal& matrices) {
  const int64_t n = matrices.dims().back();
  for (int64_t first = 0; first < matrices.element_count(); first += n * n)
    Factor(matrices.mutable_data<T>() + first, n);
}

// Replaces each `b` by the `x` of `a x = b`.
template <typename T>
void SolveAll(const Literal& a, Triangle triangle, Literal& b) {
  const int64_t n = a.dims().back(), columns = b.dims().back();
  for (int64_t batch = 0; batch < a.element_count() / (n * n); ++batch) {
    SolveBySubstitution<T>(
        {a.stored<T>().data() + batch * n * n, n}, triangle, n, columns,
        {b.mutable_data<T>() + batch * n * columns, columns});
  }
}

}  // namespace

Literal EvaluateCholesky(const Operation& op) {
  const bool upper = !op.Get(field::kLower);
  Literal matrices = Matrices(TransposeIf(upper, op[0]), op.shape.type());
  (IsComplex(op.shape.type()) ? FactorAll<Complex>
                              : FactorAll<double>)(matrices);
  return TransposeIf(upper, matrices);
}

// `x a = b` is solved as its transpose.
Literal EvaluateTriangularSolve(const Operation& op) {
  const bool right_side = !op.Get(field::kLeftSide);
  const TransposeKind kind = op.Get(field::kTransposeA);
  const bool transposed = (kind != TransposeKind::kNone) != right_side;
  const Triangle triangle = {.lower = op.Get(field::kLower) != transposed,
                             .conjugated = kind == TransposeKind::kAdjoint,
                             .unit_diagonal = op.Get(field::kUnitDiagonal)};
  const Literal a = Matrices(TransposeIf(transposed, op[0]), op.shape.type());
  Literal b = Matrices(TransposeIf(right_side, op[1]), op.shape.type());
  (IsComplex(op.shape.type()) ? SolveAll<Complex>
                              : SolveAll<double>)(a, triangle, b);
  return TransposeIf(right_side, b);
}

}  // namespace hlopipe::eval_internal
