// The expansions of transforms, solvers and factorizations. The evaluator knows
// no custom call, so those are held to their defining properties.

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <numeric>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "gtest/gtest.h"
#include "passes/expand/math/math_testing.h"

namespace hlopipe {
namespace {

using enum ElementType;
using Number = std::complex<double>;

struct Matrix {
  // Whose elements are element(i, j).
  template <typename Element>
  Matrix(int64_t rows, int64_t columns, const Element& element)
      : rows(rows), columns(columns) {
    for (int64_t i = 0; i < rows * columns; ++i)
      elements.push_back(element(i / columns, i % columns));
  }

  Number operator()(int64_t i, int64_t j) const {
    return elements[i * columns + j];
  }
  Matrix Adjoint() const {
    return {columns, rows,
            [&](int64_t i, int64_t j) { return std::conj((*this)(j, i)); }};
  }
  // The first `count` rows, without what is below the diagonal.
  Matrix Upper(int64_t count) const {
    return {count, columns,
            [&](int64_t i, int64_t j) { return i <= j ? (*this)(i, j) : 0; }};
  }

  int64_t rows, columns;
  std::vector<Number> elements;
};

Matrix operator*(const Matrix& a, const Matrix& b) {
  return {a.rows, b.columns, [&](int64_t i, int64_t j) {
            Number sum = 0;
            for (int64_t k = 0; k < a.columns; ++k) sum += a(i, k) * b(k, j);
            return sum;
          }};
}

// One matrix of a batch.
Matrix MatrixAt(const Literal& batch, int64_t index) {
  const int64_t rows = batch.dims().end()[-2], columns = batch.dims().back();
  return {rows, columns, [&](int64_t i, int64_t j) {
            return batch.GetComplex((index * rows + i) * columns + j);
          }};
}

// With one vector of a batch on its diagonal.
Matrix DiagonalAt(const Literal& batch, int64_t index, int64_t rows,
                  int64_t columns) {
  return {rows, columns, [&](int64_t i, int64_t j) {
            return i == j ? batch.GetComplex(index * batch.dims().back() + i)
                          : 0;
          }};
}

class LinearAlgebraTest : public MathTest {
 protected:
  // Chooses the next case.
  void Draw(std::initializer_list<int64_t> sizes) {
    type_ = OneOf({kBF16, kF32, kF32, kF64, kC64, kC128});
    batch_ = RandomBatch();
    m_ = OneOf(sizes);
    n_ = OneOf(sizes);
  }
  int64_t count() const { return CheckedElementCount(batch_); }
  std::string Of(Dims inner) const { return ShapeText(type_, batch_, inner); }
  std::string Reals(int64_t size) const {
    return ShapeText(ComponentType(type_), batch_, {size});
  }
  std::string Ints(Dims inner = {}) const {
    return ShapeText(kS32, batch_, inner);
  }
  double Tolerance() const {
    return EpsilonOf(type_) * (type_ == kBF16 ? 8 : 400);
  }

  // Random arguments, with `weight` added to the diagonals of the first.
  std::vector<Literal> Dominant(double weight) {
    std::vector<Literal> arguments = Fractions();
    const int64_t parts = IsComplex(type_) ? 2 : 1;
    arguments[0] = Arguments([&](Literal& array, int64_t i) {
      const int64_t element = i / parts;
      const bool is_heavy = i % parts == 0 && element / n_ % n_ == element % n_;
      array.SetDouble(i, Fraction() + (is_heavy ? weight : 0));
    })[0];
    return arguments;
  }

  void ExpectSame(const Matrix& a, const Matrix& b) const {
    ASSERT_EQ(a.elements.size(), b.elements.size());
    for (size_t i = 0; i < a.elements.size(); ++i)
      ASSERT_LE(std::abs(a.elements[i] - b.elements[i]), Tolerance() * 4) << i;
  }
  void ExpectOrthonormal(const Matrix& q) const {
    ExpectSame(q.Adjoint() * q,
               {q.columns, q.columns,
                [](int64_t i, int64_t j) { return i == j ? 1 : 0; }});
  }

  // An entry that calls `target` on matrices of m rows and n columns.
  std::string Call(std::string_view result, std::string_view target,
                   std::string_view config = "{}") const {
    return absl::Substitute(
        "a = $0 parameter(0) ROOT y = ($1) custom-call(a), "
        "custom_call_target=\"$2\", backend_config=\"$3\"",
        Of({m_, n_}), result, target, config);
  }

  ElementType type_ = kF32;
  DimVector batch_;
  int64_t m_ = 0, n_ = 0;
};

TEST_F(LinearAlgebraTest, Cholesky) {
  for (int i = 0; i < 30; ++i) {
    Draw({0, 1, 2, 7, 32, 33, 70});
    const std::string body = absl::Substitute(
        "a = $0 parameter(0) ROOT y = $0 cholesky(a), lower=$1", Of({n_, n_}),
        i % 2 == 0);
    SCOPED_TRACE(body);
    ASSERT_NO_FATAL_FAILURE(Expand("cholesky_expander", body));
    // Without weight most matrices fail.
    for (const double weight : {n_ + 2., 0.}) {
      const std::vector<Literal> a = Dominant(weight);
      ExpectNear(Before(a), After(a), Tolerance());
    }
  }
}

TEST_F(LinearAlgebraTest, TriangularSolve) {
  for (int i = 0; i < 72; ++i) {
    Draw({0, 1, 3, 8, 33, 67});
    const bool left = i % 2 == 0;
    const std::string body = absl::Substitute(
        "a = $0 parameter(0) b = $1 parameter(1) "
        "ROOT y = $1 triangular-solve(a, b), left_side=$2, lower=$3, "
        "unit_diagonal=$4, transpose_a=$5",
        Of({n_, n_}), left ? Of({n_, m_}) : Of({m_, n_}), left, i / 2 % 2 == 0,
        i / 4 % 2 == 0, OneOf({"NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"}));
    SCOPED_TRACE(body);
    ASSERT_NO_FATAL_FAILURE(Expand("triangular_solve_expander", body));
    const std::vector<Literal> arguments = Dominant(4);
    ExpectNear(Before(arguments), After(arguments), Tolerance());
  }
}

TEST_F(LinearAlgebraTest, TheOtherTriangleIsNotRead) {
  const std::string a = "a = f32[40,40] parameter(0) ";
  for (const std::string& body :
       {a + "ROOT y = f32[40,40] cholesky(a), lower=true",
        a + "ROOT y = f32[40,40] triangular-solve(a, b), left_side=true, "
            "lower=true, transpose_a=NO_TRANSPOSE"}) {
    Expand("cholesky_expander,triangular_solve_expander",
           "b = f32[40,40] iota(), iota_dimension=0 " + body);
    const std::vector<Literal> arguments =
        Arguments([&](Literal& array, int64_t i) {
          const double below = i / 40 == i % 40 ? 40 : Fraction();
          array.SetDouble(i, i / 40 < i % 40 ? std::nan("") : below);
        });
    ASSERT_FALSE(std::isnan(Before(arguments).GetDouble(1599)));
    ExpectNear(Before(arguments), After(arguments), 1e-5);
  }
}

TEST_F(LinearAlgebraTest, Fft) {
  const std::vector<DimVector> cases = {
      {0},   {1},    {2},     {7},    {64},      {67},   {130},    {257},
      {514}, {4489}, {12288}, {5, 6}, {4, 1, 3}, {0, 3}, {263, 2}, {2, 66, 5}};
  for (const DimVector& lengths : cases) {
    for (const std::string_view kind : {"FFT", "IFFT", "RFFT", "IRFFT"}) {
      type_ = OneOf({kC64, kC128});
      batch_ = RandomBatch();
      DimVector half = lengths;
      half.back() = half.back() == 0 ? 0 : half.back() / 2 + 1;
      const std::string real = ShapeText(ComponentType(type_), batch_, lengths);
      std::string from = Of(lengths), to = from;
      if (kind == "RFFT") std::tie(from, to) = std::pair(real, Of(half));
      if (kind == "IRFFT") std::tie(from, to) = std::pair(Of(half), real);
      const std::string body = absl::Substitute(
          "x = $0 parameter(0) ROOT y = $1 fft(x), fft_type=$2, "
          "fft_length={$3}",
          from, to, kind, absl::StrJoin(lengths, ","));
      SCOPED_TRACE(body);
      ASSERT_NO_FATAL_FAILURE(Expand("fft-expander", body));
      const std::vector<Literal> x = Fractions();
      ExpectNear(Before(x), After(x), 20 * EpsilonOf(type_));
    }
  }
}

TEST_F(LinearAlgebraTest, LargeOperandsTakeFewInstructions) {
  Expand("fft-expander",
         "x = c64[1000003] parameter(0) "
         "ROOT y = c64[1000003] fft(x), fft_type=FFT, fft_length={1000003}");
  Expand("cholesky_expander",
         "a = f32[9999,9999] parameter(0) ROOT y = f32[9999,9999] cholesky(a)");
}

TEST_F(LinearAlgebraTest, Lu) {
  for (int trial = 0; trial < 30; ++trial) {
    Draw({0, 1, 4, 9, 35, 67});
    const int64_t k = std::min(m_, n_);
    const bool lapack = trial % 2 == 0;
    const std::string body =
        Call(absl::StrCat(Of({m_, n_}), ", ", Ints({k}), ", ",
                          lapack ? Ints() : Ints({m_})),
             lapack ? "lapack_sgetrf_ffi" : "LuDecomposition");
    SCOPED_TRACE(body);
    ASSERT_NO_FATAL_FAILURE(Expand("lu-expander", body));
    const std::vector<Literal> arguments = Fractions();
    const Literal result = After(arguments);
    const auto parts = result.elements();
    for (int64_t b = 0; b < count(); ++b) {
      std::vector<int64_t> order(m_);
      std::iota(order.begin(), order.end(), 0);
      for (int64_t i = 0; i < k; ++i)
        std::swap(order[i], order.at(parts[1].GetInt(b * k + i) - lapack));
      if (lapack) EXPECT_EQ(parts[2].GetInt(b), 0);
      for (int64_t i = 0; i < m_ && !lapack; ++i)
        EXPECT_EQ(parts[2].GetInt(b * m_ + i), order[i]);
      const Matrix a = MatrixAt(arguments[0], b), lu = MatrixAt(parts[0], b);
      const Matrix lower(m_, k, [&](int64_t i, int64_t j) {
        return i > j ? lu(i, j) : i == j ? 1 : 0;
      });
      for (const Number factor : lower.elements)
        ASSERT_LT(std::abs(factor), 1.42);
      ExpectSame(lower * lu.Upper(k), {m_, n_, [&](int64_t i, int64_t j) {
                                         return a(order[i], j);
                                       }});
    }
  }
}

TEST_F(LinearAlgebraTest, LapackReportsFailures) {
  batch_ = {2};
  m_ = n_ = 2;
  const Literal a = Literal::Array<float>({2, 2, 2}, {1, 2, 2, 4, 4, 7, 2, 10});
  Expand("lu-expander",
         Call("f32[2,2,2], s32[2,2], s32[2]", "lapack_sgetrf_ffi"));
  ExpectNear(Literal::Vector<int32_t>({2, 0}), After({a}).elements()[2], 0);
  Expand("cholesky_expander",
         Call("f32[2,2,2], s32[2]", "lapack_spotrf_ffi", "{uplo = 76 : ui8}"));
  const Literal result = After({a});
  ExpectNear(Literal::Vector<int32_t>({1, 0}), result.elements()[1], 0);
  EXPECT_EQ(MatrixAt(result.elements()[0], 1).elements,
            (std::vector<Number>{2, 7, 1, 3}));
}

TEST_F(LinearAlgebraTest, Trsm) {
  Expand("triangular_solve_expander", R"(
    a = f32[2,2] parameter(0)
    b = f32[1,2] parameter(1)
    ROOT y = f32[1,2]{0,1} custom-call(a, b), custom_call_target="lapack_strsm_ffi",
      backend_config={diag = 78 : ui8, side = 82 : ui8, trans_x = 84 : ui8, uplo = 85 : ui8})");
  ExpectNear(Literal::Array<float>({1, 2}, {1, 2}),
             After({Literal::Array<float>({2, 2}, {2, 3, 99, 4}),
                    Literal::Array<float>({1, 2}, {8, 8})}),
             0);
}

TEST_F(LinearAlgebraTest, Qr) {
  for (int trial = 0; trial < 24; ++trial) {
    Draw({0, 1, 4, 9, 35, 67});
    const int64_t k = std::min(m_, n_);
    const bool lapack = trial % 2 == 0;
    const std::string body = Call(absl::StrCat(Of({m_, n_}), ", ", Of({k})),
                                  lapack ? "lapack_dgeqrf_ffi" : "Qr");
    SCOPED_TRACE(body);
    ASSERT_NO_FATAL_FAILURE(Expand("qr_expander", body));
    const std::vector<Literal> arguments = Fractions();
    const Literal factors = After(arguments);
    Expand("qr_expander",
           absl::Substitute(
               "a = $0 parameter(0) t = $1 parameter(1) "
               "ROOT q = $0 custom-call(a, t), custom_call_target=\"$2\"",
               Of({m_, n_}), Of({k}),
               lapack ? "lapack_zungqr_ffi"
                      : "ProductOfElementaryHouseholderReflectors"));
    const Literal product = After(factors.elements());
    for (int64_t b = 0; b < count(); ++b) {
      const Matrix wide = MatrixAt(product, b);
      const Matrix q(m_, k, wide);
      ExpectOrthonormal(q);
      ExpectSame(q * MatrixAt(factors.elements()[0], b).Upper(k),
                 MatrixAt(arguments[0], b));
    }
  }
}

// The squares of these elements are out of range.
TEST_F(LinearAlgebraTest, QrHasTheSignsOfLapack) {
  m_ = 2;
  n_ = 1;
  Expand("qr_expander", Call("f32[2,1], f32[1]", "Qr"));
  const Literal result = After({Literal::Array<float>({2, 1}, {3e30, 4e30})});
  EXPECT_FLOAT_EQ(result.elements()[0].GetDouble(0), -5e30);
  EXPECT_FLOAT_EQ(result.elements()[0].GetDouble(1), 0.5);
  EXPECT_FLOAT_EQ(result.elements()[1].GetDouble(), 1.6);
}

TEST_F(LinearAlgebraTest, Eigh) {
  for (int trial = 0; trial < 16; ++trial) {
    Draw({0, 1, 2, 5, 12});
    m_ = n_;
    const bool lower = trial % 2 == 0;
    const std::string results = absl::StrCat(Of({n_, n_}), ", ", Reals(n_));
    const std::string body =
        trial % 4 < 2
            ? Call(results, "Eigh", lower ? "1,1,100,1e-6" : "0,1,100,1e-6")
            : Call(absl::StrCat(results, ", ", Ints()), "lapack_cheevd_ffi",
                   absl::StrCat("{mode = 86 : ui8, uplo = ", lower ? 76 : 85,
                                " : ui8}"));
    SCOPED_TRACE(body);
    ASSERT_NO_FATAL_FAILURE(Expand("eigh_expander", body));
    const std::vector<Literal> arguments = Fractions();
    const Literal result = After(arguments);
    for (int64_t b = 0; b < count(); ++b) {
      const Matrix a = MatrixAt(arguments[0], b);
      const Matrix v = MatrixAt(result.elements()[0], b);
      const Matrix w = DiagonalAt(result.elements()[1], b, n_, n_);
      for (int64_t i = 1; i < n_; ++i)
        EXPECT_LE(w(i - 1, i - 1).real(), w(i, i).real());
      ExpectOrthonormal(v);
      ExpectSame(v * w * v.Adjoint(),
                 {n_, n_, [&](int64_t i, int64_t j) -> Number {
                    if (i == j) return a(i, i).real();
                    return (i > j) == lower ? a(i, j) : std::conj(a(j, i));
                  }});
    }
  }
}

TEST_F(LinearAlgebraTest, Svd) {
  for (int trial = 0; trial < 18; ++trial) {
    Draw({0, 1, 3, 6, 11});
    const char mode = "ASN"[trial % 3];
    const int64_t k = std::min(m_, n_);
    const int64_t left = mode == 'A' ? m_ : k, right = mode == 'A' ? n_ : k;
    const std::string body = Call(
        absl::StrJoin(
            {Of({m_, n_}), Reals(k), Of({m_, left}), Of({right, n_}), Ints()},
            ", "),
        "lapack_sgesdd_ffi", absl::StrCat("{mode = ", int{mode}, " : ui8}"));
    SCOPED_TRACE(body);
    ASSERT_NO_FATAL_FAILURE(Expand("svd-expander", body));
    const std::vector<Literal> arguments = Fractions();
    const Literal result = After(arguments);
    for (int64_t b = 0; b < count(); ++b) {
      const Matrix s = DiagonalAt(result.elements()[1], b, left, right);
      for (int64_t i = 1; i < k; ++i)
        EXPECT_GE(s(i - 1, i - 1).real(), s(i, i).real());
      if (mode == 'N') continue;
      const Matrix u = MatrixAt(result.elements()[2], b);
      const Matrix vt = MatrixAt(result.elements()[3], b);
      ExpectOrthonormal(u);
      ExpectOrthonormal(vt.Adjoint());
      ExpectSame(u * s * vt, MatrixAt(arguments[0], b));
    }
  }
}

TEST_F(LinearAlgebraTest, HintsOnHowToSplitACallGoWithIt) {
  m_ = n_ = 3;
  const std::string body = absl::StrCat(
      Call("f32[3,3]{0,1}, f32[3]", "lapack_sgeqrf_ffi"),
      R"(, frontend_attributes={k="v",num_batch_dims="0",xla.sdy.sharding_rule="r"})");
  const PassRun run = RunPasses("qr_expander", body, {.compare_values = false});
  EXPECT_EQ(run.AttributesOf(Opcode::kWhile), R"({k="v"})");
  EXPECT_EQ(run.events(),
            "removed num_batch_dims=0, removed xla.sdy.sharding_rule=r");
  EXPECT_FALSE(RunPasses("qr_expander", body, {.policies = "k=pin"}).changed);
}

TEST_F(LinearAlgebraTest, LeavesCallsThatItDoesNotUnderstand) {
  m_ = 3;
  n_ = 2;
  for (const std::string& body :
       {Call("f32[3,2], f32[3]", "Qr"), Call("f32[3,2], f32[2]", "geqrf"),
        Call("f32[3,2], f32[2]", "Eigh", "1,1,100,1e-6"),
        Call("f32[3,2]", "lapack_sgesdd_ffi", "{mode = 78 : ui8}"),
        Call("f32[3,2], s32[]", "lapack_spotrf_ffi")}) {
    EXPECT_FALSE(
        RunPasses("qr_expander,eigh_expander,svd-expander,cholesky_expander",
                  body)
            .changed)
        << body;
  }
}

}  // namespace
}  // namespace hlopipe
