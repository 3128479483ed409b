// Factorizations, by LAPACK. Each routine has the operands and results of JAX's
// custom call of that name, in their order; see plan/lapack.cc.

#include <algorithm>
#include <atomic>
#include <complex>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <memory>
#include <type_traits>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): LAPACK's names for its options.
#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
// NOLINTEND(readability-identifier-naming)
#include <lapacke.h>

#include "compiler/cpu/runtime/numbers.h"
#include "compiler/cpu/runtime/openblas.h"
#include "compiler/cpu/runtime/runtime.h"

namespace hlopipe::cpu_runtime {
namespace {

using Routine = Factorizations::Routine;

constexpr int kColumns = LAPACK_COL_MAJOR;
// What `info` says of a matrix on which an iteration might not end.
constexpr int kNotFinite = -4;

template <typename T>
struct Lapack;

#define HLOPIPE_LAPACK(T, x, orthogonal, symmetric)              \
  template <>                                                    \
  struct Lapack<T> {                                             \
    static constexpr auto kGees = LAPACKE_##x##gees;             \
    static constexpr auto kGeev = LAPACKE_##x##geev;             \
    static constexpr auto kGehrd = LAPACKE_##x##gehrd;           \
    static constexpr auto kGeqp3 = LAPACKE_##x##geqp3;           \
    static constexpr auto kGeqrf = LAPACKE_##x##geqrf;           \
    static constexpr auto kGesdd = LAPACKE_##x##gesdd;           \
    static constexpr auto kGesvd = LAPACKE_##x##gesvd;           \
    static constexpr auto kGetrf = LAPACKE_##x##getrf;           \
    static constexpr auto kGtsv = LAPACKE_##x##gtsv;             \
    static constexpr auto kOrgqr = LAPACKE_##x##orthogonal##gqr; \
    static constexpr auto kOrmqr = LAPACKE_##x##orthogonal##mqr; \
    static constexpr auto kPotrf = LAPACKE_##x##potrf;           \
    static constexpr auto kSyevd = LAPACKE_##x##symmetric##evd;  \
    static constexpr auto kSytrd = LAPACKE_##x##symmetric##trd;  \
  }
HLOPIPE_LAPACK(float, s, or, sy);
HLOPIPE_LAPACK(double, d, or, sy);
HLOPIPE_LAPACK(std::complex<float>, c, un, he);
HLOPIPE_LAPACK(std::complex<double>, z, un, he);
#undef HLOPIPE_LAPACK

template <typename T>
void Transpose(const T* from, int64_t rows, int64_t columns, T* to) {
  constexpr int64_t kStrip = 16;
  for (int64_t first = 0; first < rows; first += kStrip) {
    const int64_t end = std::min(first + kStrip, rows);
    for (int64_t j = 0; j < columns; ++j) {
      for (int64_t i = first; i < end; ++i)
        to[j * rows + i] = from[i * columns + j];
    }
  }
}

// It becomes whichever pointer the routine takes.
struct Address {
  template <typename T>
  operator T*() const {
    return static_cast<T*>(value);
  }
  void* value;
};

// One set of the batch, with its matrices in LAPACK's order.
template <typename T>
class Problem {
 public:
  Problem(const Factorizations& f, void* const* arrays, int64_t index)
      : f_(f), arrays_(arrays), index_(index) {}

  // Returns false if memory runs out.
  bool Solve() {
    const int64_t count = f_.operand_count + f_.result_count;
    for (int64_t i = f_.operand_count; i < count; ++i) {
      if (!Stage(i)) return false;
    }
    if (f_.routine == Routine::kOrmqr && !Stage(0)) return false;
    const int info = Call();
    if (GivesInfo()) *static_cast<int32_t*>(Given(count - 1)) = info;
    for (int64_t i = f_.operand_count; i < count; ++i) {
      if (copies_[i] != nullptr)
        Rearrange(i, copies_[i].get(), Given(i), /*to_lapack=*/false);
    }
    return info != LAPACK_WORK_MEMORY_ERROR;
  }

 private:
  using Real = decltype(std::real(T{}));
  using Complex = std::complex<Real>;
  using L = Lapack<T>;
  static constexpr bool kIsReal = std::is_same_v<T, Real>;
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };

  int64_t BytesOf(int64_t i) const {
    const Factorizations::Array& array = f_.arrays[i];
    return array.rows * array.columns * array.element_bytes;
  }
  void* Given(int64_t i) const {
    return static_cast<char*>(arrays_[i]) + index_ * BytesOf(i);
  }
  Address Staged(int64_t i) const {
    return {copies_[i] != nullptr ? copies_[i].get() : Given(i)};
  }
  Address Result(int64_t i) const { return Staged(f_.operand_count + i); }
  const Factorizations::Array& ResultArray(int64_t i) const {
    return f_.arrays[f_.operand_count + i];
  }
  static int Lead(int64_t rows) { return std::max<int64_t>(rows, 1); }
  char Option(int i) const { return static_cast<char>(f_.options[i]); }

  void Rearrange(int64_t i, const void* from, void* to, bool to_lapack) const {
    const Factorizations::Array& array = f_.arrays[i];
    const int64_t rows = to_lapack ? array.rows : array.columns,
                  columns = to_lapack ? array.columns : array.rows;
    if (array.element_bytes == sizeof(T))
      return Transpose<T>(static_cast<const T*>(from), rows, columns,
                          Address{to});
    Transpose<Complex>(static_cast<const Complex*>(from), rows, columns,
                       Address{to});
  }

  bool Stage(int64_t i) {
    const Factorizations::Array& array = f_.arrays[i];
    if (BytesOf(i) == 0) return true;
    const bool is_matrix = array.rows > 1 && array.columns > 1;
    if (is_matrix) {
      copies_[i].reset(std::malloc(BytesOf(i)));
      if (copies_[i] == nullptr) return false;
    }
    if (array.start < 0) {
      std::memset(Staged(i).value, 0, BytesOf(i));
    } else if (is_matrix) {
      Rearrange(i, Given(array.start), copies_[i].get(), /*to_lapack=*/true);
    } else if (array.start != i) {
      std::memcpy(Given(i), Given(array.start), BytesOf(i));
    }
    return true;
  }

  bool GivesInfo() const {
    return f_.routine != Routine::kGeqp3 && f_.routine != Routine::kGeqrf &&
           f_.routine != Routine::kOrgqr && f_.routine != Routine::kOrmqr;
  }

  bool IsAllFinite() const {
    const T* a = Address{Given(0)};
    const int64_t count = f_.arrays[0].rows * f_.arrays[0].columns;
    return std::all_of(a, a + count, IsFinite<T>);
  }

  int Call() {
    const int m = f_.arrays[0].rows, n = f_.arrays[0].columns, lead = Lead(m);
    const Address a = Result(0);
    switch (f_.routine) {
      case Routine::kGees:
        return IsAllFinite() ? Schur(n) : kNotFinite;
      case Routine::kGeev:
        return IsAllFinite() ? Eigenvectors(n) : kNotFinite;
      case Routine::kGehrd:
        return L::kGehrd(kColumns, n, f_.options[0], f_.options[1], a, lead,
                         Result(1));
      case Routine::kGeqp3:
        return L::kGeqp3(kColumns, m, n, a, lead, Result(1), Result(2));
      case Routine::kGeqrf:
        return L::kGeqrf(kColumns, m, n, a, lead, Result(1));
      case Routine::kGesdd:
      case Routine::kGesvd:
        return IsAllFinite() ? SingularValues(m, n) : kNotFinite;
      case Routine::kGetrf:
        return L::kGetrf(kColumns, m, n, a, lead, Result(1));
      case Routine::kGtsv:
        // The first element of the lower diagonal lies outside the matrix.
        return m == 0 ? 0
                      : L::kGtsv(kColumns, m, f_.arrays[3].columns,
                                 static_cast<T*>(a) + 1, Result(1), Result(2),
                                 Result(3), lead);
      case Routine::kOrgqr:
        return L::kOrgqr(kColumns, m, n, f_.arrays[1].rows, a, lead, Staged(1));
      case Routine::kOrmqr:
        return Reflect();
      case Routine::kPotrf:
        return L::kPotrf(kColumns, Option(0), n, a, lead);
      case Routine::kSyevd:
        return L::kSyevd(kColumns, Option(0), Option(1), n, a, lead, Result(1));
      case Routine::kSytrd:
        return L::kSytrd(kColumns, Option(0), n, a, lead, Result(1), Result(2),
                         Result(3));
    }
    return 0;
  }

  int Reflect() {
    const Factorizations::Array& c = ResultArray(0);
    const char adjoint = kIsReal ? 'T' : 'C';
    return L::kOrmqr(kColumns, f_.options[0] ? 'L' : 'R',
                     f_.options[1] ? adjoint : 'N', c.rows, c.columns,
                     f_.arrays[1].rows, Staged(0), Lead(f_.arrays[0].rows),
                     Staged(1), Result(0), Lead(c.rows));
  }

  int SingularValues(int m, int n) {
    const int lead_of_vt = Lead(ResultArray(3).rows);
    if (f_.routine == Routine::kGesdd)
      return L::kGesdd(kColumns, Option(0), m, n, Result(0), Lead(m), Result(1),
                       Result(2), Lead(m), Result(3), lead_of_vt);
    std::vector<Real> unconverged(std::min(m, n));
    return L::kGesvd(kColumns, Option(0), Option(0), m, n, Result(0), Lead(m),
                     Result(1), Result(2), Lead(m), Result(3), lead_of_vt,
                     unconverged.data());
  }

  int Schur(int n) {
    if constexpr (kIsReal) {
      return L::kGees(kColumns, Option(0), 'N', nullptr, n, Result(0), Lead(n),
                      Result(4), Result(2), Result(3), Result(1), Lead(n));
    } else {
      return L::kGees(kColumns, Option(0), 'N', nullptr, n, Result(0), Lead(n),
                      Result(3), Result(2), Result(1), Lead(n));
    }
  }

  int Eigenvectors(int n) {
    // The matrix, which is overwritten, and room for real eigenvectors.
    const int64_t size = int64_t{n} * n;
    const std::unique_ptr<T, Free> memory(
        static_cast<T*>(std::malloc((kIsReal ? 3 : 1) * BytesOf(0) + 1)));
    T* a = memory.get();
    if (a == nullptr) return LAPACK_WORK_MEMORY_ERROR;
    Rearrange(0, Given(0), a, /*to_lapack=*/true);
    if constexpr (kIsReal) {
      T* const packed[] = {a + size, a + 2 * size};
      const int info =
          L::kGeev(kColumns, Option(0), Option(1), n, a, Lead(n), Result(0),
                   Result(1), packed[0], Lead(n), packed[1], Lead(n));
      for (int side = 0; side < 2 && info == 0; ++side) {
        if (Option(side) == 'V')
          Unpack(n, Result(1), packed[side], Result(2 + side));
      }
      return info;
    } else {
      return L::kGeev(kColumns, Option(0), Option(1), n, a, Lead(n), Result(0),
                      Result(1), Lead(n), Result(2), Lead(n));
    }
  }

  // The vectors of a conjugate pair share two columns: the real part, and the
  // imaginary one.
  static void Unpack(int64_t n, const Real* imaginary_parts, const Real* packed,
                     Complex* vectors) {
    for (int64_t j = 0; j < n; ++j) {
      const bool is_pair = imaginary_parts[j] != 0 && j + 1 < n;
      for (int64_t i = j * n; i < (j + 1) * n; ++i) {
        vectors[i] = {packed[i], is_pair ? packed[i + n] : 0};
        if (is_pair) vectors[i + n] = std::conj(vectors[i]);
      }
      j += is_pair;
    }
  }

  const Factorizations& f_;
  void* const* arrays_;
  const int64_t index_;
  // Null for an array that the routine can use where it is.
  std::unique_ptr<void, Free> copies_[Factorizations::kMaxArrays];
};

// LAPACK counts its workspace in 32 bits, and overruns one whose size has
// wrapped around. Only divide and conquer needs one as large as the matrix.
bool CanCountWorkspace(const Factorizations& f) {
  if (f.options[0] == 'N') return true;
  const auto [least, greatest] =
      std::minmax(f.arrays[0].rows, f.arrays[0].columns);
  const auto k = static_cast<double>(least), l = static_cast<double>(greatest);
  const bool is_real = f.number == Number::kF32 || f.number == Number::kF64;
  double elements = 0;
  if (f.routine == Routine::kSyevd) elements = 2 * k * k + 6 * k + 1;
  if (f.routine == Routine::kGesdd)
    elements = is_real ? 4 * k * k + 6 * k + l
                       : k * std::max(5 * k + 7, 2 * l + 2 * k + 1);
  return elements <= std::numeric_limits<lapack_int>::max();
}

}  // namespace

int hlopipe_cpu_factor(const Factorizations* factorizations,
                       void* const* arrays) {
  if (!CanCountWorkspace(*factorizations)) return 1;
  // A NaN must spread to the results, and not make LAPACKE skip the routine.
  [[maybe_unused]] static const bool once = (LAPACKE_set_nancheck(0), true);
  std::atomic<int> failed = 0;
  VisitNumber(factorizations->number, [&]<typename T>(T) {
    ForEachMatrix(factorizations->batch, [&](int64_t index) {
      if (!Problem<T>(*factorizations, arrays, index).Solve()) failed = 1;
    });
  });
  return failed;
}

}  // namespace hlopipe::cpu_runtime
