// Matrix products, Cholesky factors and triangular solves, by OpenBLAS.

#include <cblas.h>
#include <f77blas.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "compiler/cpu/runtime/numbers.h"
#include "compiler/cpu/runtime/openblas.h"
#include "compiler/cpu/runtime/runtime.h"
#include "compiler/cpu/runtime/small_products.h"
#include "hlo/eval/plain_product.h"
#include "hlo/eval/substitution.h"

namespace hlopipe::cpu_runtime {
namespace {

template <typename T>
struct Blas;

#define HLOPIPE_BLAS(T, letter)                         \
  template <>                                           \
  struct Blas<T> {                                      \
    static constexpr auto kGemm = cblas_##letter##gemm; \
    static constexpr auto kTrsm = cblas_##letter##trsm; \
    static constexpr auto kPotrf = letter##potrf_;      \
  }
HLOPIPE_BLAS(float, s);
HLOPIPE_BLAS(double, d);
HLOPIPE_BLAS(std::complex<float>, c);
HLOPIPE_BLAS(std::complex<double>, z);
#undef HLOPIPE_BLAS

// BLAS takes a real factor by value, and a complex one by address.
template <typename T>
auto Factor(const T& value) {
  if constexpr (std::is_floating_point_v<T>) {
    return value;
  } else {
    return &value;
  }
}

// BLAS multiplies each complex sum by 1 + 0i, which makes NaNs of infinities.
template <typename T>
void RedoNonFiniteSums(const MatrixProducts& p, int64_t rows, const T* lhs,
                       const T* rhs, T* result) {
  using Wide = std::complex<double>;
  const auto a = StridedMatrix<const T>{lhs, p.lhs.leading_stride}.TransposedIf(
                 p.lhs.transposed),
             b = StridedMatrix<const T>{rhs, p.rhs.leading_stride}.TransposedIf(
                 p.rhs.transposed);
  for (int64_t i = 0; i < rows * p.n; ++i) {
    if (IsFinite(result[i])) continue;
    Wide sum = 0;
    for (int64_t k = 0;
         k < p.k && !(std::isnan(sum.real()) && std::isnan(sum.imag())); ++k)
      sum += PlainProduct(Wide(a(i / p.n, k)), Wide(b(k, i % p.n)));
    result[i] = T(sum);
  }
}

template <typename T>
void Multiply(const MatrixProducts& p, const T* lhs, const T* rhs, T* result) {
  const int64_t count = p.BatchCount();
  const T one = 1, zero = 0;
  // Without OpenBLAS's team, each of our own threads takes a band of rows.
  const int64_t bands = CoreShare::IsPartial()
                            ? std::min((ThreadCount() - 1) / count + 1, p.m)
                            : 1;
  ForEachMatrix(count * bands, [&](int64_t task) {
    const int64_t batch = task / bands, band = task % bands,
                  first = p.m * band / bands,
                  rows = p.m * (band + 1) / bands - first;
    const T *a = lhs + p.StartOf(p.lhs, batch) + p.lhs.OffsetOf(first, 0),
            *b = rhs + p.StartOf(p.rhs, batch);
    T* c = result + (batch * p.m + first) * p.n;
    Blas<T>::kGemm(CblasRowMajor, p.lhs.transposed ? CblasTrans : CblasNoTrans,
                   p.rhs.transposed ? CblasTrans : CblasNoTrans, rows, p.n, p.k,
                   Factor(one), a, p.lhs.leading_stride, b,
                   p.rhs.leading_stride, Factor(zero), c, p.n);
    if constexpr (!std::is_floating_point_v<T>)
      RedoNonFiniteSums(p, rows, a, b, c);
  });
}

template <typename T>
void Cholesky(const Triangles& t, const T* matrices, T* factors) {
  using Real = decltype(std::real(T{}));
  const int64_t n = t.rows;
  ForEachMatrix(t.batch, [&](int64_t batch) {
    T* factor = factors + batch * n * n;
    std::fill_n(factor, n * n, T{});
    for (int64_t i = 0; i < n; ++i) {
      const int64_t first = i * n + (t.lower ? 0 : i);
      std::copy_n(matrices + batch * n * n + first, t.lower ? i + 1 : n - i,
                  factor + first);
    }
    // Entries off the diagonal must be finite. LAPACK misses those under an
    // infinite pivot.
    bool is_definite = true;
    for (int64_t i = 0; i + 1 < n; ++i)
      is_definite &= std::all_of(factor + i * (n + 1) + 1,
                                 factor + (i + 1) * (n + 1), IsFinite<T>);
    // LAPACK is column-major, and so sees the other triangle.
    char triangle = t.lower ? 'U' : 'L';
    blasint size = n, failed = 0;
    Blas<T>::kPotrf(&triangle, &size, reinterpret_cast<Real*>(factor), &size,
                    &failed);
    // It takes a pivot that is NaN for a positive one.
    for (int64_t i = 0; i < n; ++i)
      is_definite &= !std::isnan(std::real(factor[i * n + i]));
    if (failed || !is_definite)
      std::fill_n(factor, n * n, T(std::numeric_limits<Real>::quiet_NaN()));
  });
}

// `x a = b` is solved as its transpose.
template <typename T>
void Substitute(const Triangles& t, const T* a, T* x) {
  const int64_t n = t.left_side ? t.rows : t.columns;
  const bool transposed = t.transposed == t.left_side;
  SolveBySubstitution(
      StridedMatrix<const T>{a, n}.TransposedIf(transposed),
      {.lower = (t.lower != 0) != transposed,
       .conjugated = t.conjugated != 0,
       .unit_diagonal = t.unit_diagonal != 0},
      n, t.left_side ? t.columns : t.rows,
      StridedMatrix<T>{x, t.columns}.TransposedIf(!t.left_side));
}

template <typename T>
void Solve(const Triangles& t, const T* a, const T* b, T* x) {
  const int64_t n = t.left_side ? t.rows : t.columns, size = t.rows * t.columns;
  const CBLAS_TRANSPOSE transpose = t.conjugated   ? CblasConjTrans
                                    : t.transposed ? CblasTrans
                                                   : CblasNoTrans;
  const T one = 1;
  ForEachMatrix(t.batch, [&](int64_t batch) {
    std::copy_n(b + batch * size, size, x + batch * size);
    Blas<T>::kTrsm(CblasRowMajor, t.left_side ? CblasLeft : CblasRight,
                   t.lower ? CblasLower : CblasUpper, transpose,
                   t.unit_diagonal ? CblasUnit : CblasNonUnit, t.rows,
                   t.columns, Factor(one), a + batch * n * n, n,
                   x + batch * size, t.columns);
    // BLAS multiplies by reciprocals, and so makes NaNs and infinities of its
    // own where an entry is tiny, 0 or infinite.
    if (std::all_of(x + batch * size, x + (batch + 1) * size, IsFinite<T>))
      return;
    std::copy_n(b + batch * size, size, x + batch * size);
    Substitute(t, a + batch * n * n, x + batch * size);
  });
}

}  // namespace

int hlopipe_cpu_multiply(const MatrixProducts* products, const void* lhs,
                         const void* rhs, void* result) {
  if (MultiplyIfSmall(*products, lhs, rhs, result)) return 0;
  VisitNumber(products->number, [&]<typename T>(T) {
    Multiply(*products, static_cast<const T*>(lhs), static_cast<const T*>(rhs),
             static_cast<T*>(result));
  });
  return 0;
}

int hlopipe_cpu_cholesky(const Triangles* triangles, const void* matrices,
                         void* factors) {
  VisitNumber(triangles->number, [&]<typename T>(T) {
    Cholesky(*triangles, static_cast<const T*>(matrices),
             static_cast<T*>(factors));
  });
  return 0;
}

int hlopipe_cpu_solve(const Triangles* triangles, const void* a, const void* b,
                      void* x) {
  VisitNumber(triangles->number, [&]<typename T>(T) {
    Solve(*triangles, static_cast<const T*>(a), static_cast<const T*>(b),
          static_cast<T*>(x));
  });
  return 0;
}

}  // namespace hlopipe::cpu_runtime
