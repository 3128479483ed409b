// Fourier transforms of arrays: an axis at a time, each as a sweep over groups
// of lines, which are taken into the lanes of vectors.

#include "hlo/eval/fourier.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>
#include <vector>

#include "compiler/cpu/runtime/fourier_lanes.h"
#include "compiler/cpu/runtime/fourier_plan.h"
#include "compiler/cpu/runtime/numbers.h"
#include "compiler/cpu/runtime/runtime.h"
#include "compiler/cpu/runtime/threads.h"
#include "compiler/cpu/runtime/vectors.h"

namespace hlopipe::cpu_runtime {
namespace {

enum class Outcome { kDone, kNotFinite, kNoMemory };

// Null if there is no memory.
template <typename T>
auto Uninitialized(int64_t count) {
  return std::unique_ptr<T[]>(new (std::nothrow) T[count]);
}

// Transforms each line of `blocks` matrices. Arrays of complex numbers are seen
// as their parts.
template <typename T>
struct Sweep {
  struct Side {
    bool is_by_columns;  // Else the lines are its rows.
    int64_t parts;       // Of one line.
  };

  int64_t groups() const { return (lines + kLanes<T> - 1) / kLanes<T>; }

  const T* from;
  T* to;
  Side source, target;
  int64_t blocks, lines;
  const FourierPlan<T>* plan;
  bool inverse;
  // That of the real signals, which have twice the length; else null.
  const FourierPlan<T>* real_plan = nullptr;
  // If given, element k of line j is then multiplied by its root j * k.
  const FourierPlan<T>* twiddles = nullptr;
};

template <typename T, size_t... kLane>
HLOPIPE_INLINED Sample<T> LoadSample(const T* from, int64_t count,
                                     std::index_sequence<kLane...>) {
  const Vector<T> low = Load(from, 2 * count),
                  high = count > kLanes<T> / 2
                             ? Load(from + kLanes<T>, 2 * count - kLanes<T>)
                             : Vector<T>{};
  return {__builtin_shufflevector(low, high, (2 * kLane)...),
          __builtin_shufflevector(low, high, (2 * kLane + 1)...)};
}

template <typename T, size_t... kLane>
HLOPIPE_INLINED void StoreSample(const Sample<T>& x, T* to, int64_t count,
                                 std::index_sequence<kLane...>) {
  constexpr size_t kCount = sizeof...(kLane);
  Store<T>(__builtin_shufflevector(x.real, x.imaginary,
                                   (kLane % 2 * kCount + kLane / 2)...),
           to, 2 * count);
  if (count <= kLanes<T> / 2) return;
  Store<T>(
      __builtin_shufflevector(x.real, x.imaginary,
                              (kLane % 2 * kCount + (kCount + kLane) / 2)...),
      to + kCount, 2 * count - kLanes<T>);
}

// An inverse transform is the forward one between two conjugations.
template <typename T>
HLOPIPE_INLINED void TransformGroup(const Sweep<T>& s, int64_t first_line,
                                    Signals<T>& signals) {
  const int64_t length = s.plan->length;
  if (s.real_plan && s.inverse) signals.PackSpectrum(*s.real_plan);
  Sample<T>* x = signals.samples();
  for (int64_t k = 0; s.inverse && k < length; ++k) x[k] = x[k].Conjugate();
  signals.Transform(*s.plan);
  x = signals.samples();
  for (int64_t k = 0; s.twiddles && k < length; ++k) {
    Sample<T> roots;
#pragma unroll
    for (int64_t i = 0; i < kLanes<T>; ++i) {
      const std::complex<T> root =
          s.twiddles->roots[std::min(first_line + i, s.lines - 1) * k];
      roots.real[i] = root.real();
      roots.imaginary[i] = root.imag();
    }
    x[k] = x[k] * roots;
  }
  const T scale = T{1} / static_cast<T>(s.real_plan ? 2 * length : length);
  for (int64_t k = 0; s.inverse && k < length; ++k)
    x[k] = x[k].Conjugate() * scale;
  if (s.real_plan && !s.inverse) signals.UnpackSpectrum(*s.real_plan);
}

template <typename T>
HLOPIPE_INLINED Outcome SweepGroups(const Sweep<T>& sweep, int64_t begin,
                                    int64_t end) {
  constexpr auto kEachLane = std::make_index_sequence<kLanes<T>>();
  const Sweep<T> s = sweep;
  // An odd distance keeps the arrays from competing for lines of the cache.
  const int64_t room = s.plan->room() + 3;
  const auto memory = Uninitialized<Sample<T>>(2 * room);
  if (memory == nullptr) return Outcome::kNoMemory;
  Sample<T> zeros = {};  // Until a result is not finite.
  for (int64_t group = begin; group < end; ++group) {
    const int64_t block = group / s.groups(),
                  line = group % s.groups() * kLanes<T>,
                  count = std::min(kLanes<T>, s.lines - line);
    Signals<T> signals(memory.get(), memory.get() + room);
    Sample<T>* x = signals.samples();
    const T* from = s.from + block * s.lines * s.source.parts;
    if (s.source.is_by_columns) {
      for (int64_t k = 0; k < s.source.parts / 2; ++k)
        x[k] = LoadSample(from + 2 * (k * s.lines + line), count, kEachLane);
    } else {
      RowsToLanes(from + line * s.source.parts, s.source.parts, count,
                  s.source.parts, reinterpret_cast<Vector<T>*>(x));
    }
    TransformGroup(s, line, signals);
    x = signals.samples();
    for (int64_t k = 0; k < s.target.parts / 2; ++k)
      zeros = zeros + x[k] * T{0};
    T* to = s.to + block * s.lines * s.target.parts;
    if (s.target.is_by_columns) {
      for (int64_t k = 0; k < s.target.parts / 2; ++k)
        StoreSample(x[k], to + 2 * (k * s.lines + line), count, kEachLane);
    } else {
      LanesToRows(reinterpret_cast<const Vector<T>*>(x), s.target.parts,
                  to + line * s.target.parts, s.target.parts, count);
    }
  }
  for (int64_t i = 0; i < kLanes<T>; ++i) {
    if (zeros.real[i] + zeros.imaginary[i] != 0) return Outcome::kNotFinite;
  }
  return Outcome::kDone;
}

template <typename T>
HLOPIPE_FOR_AVX2 Outcome SweepGroupsWithAvx2(const Sweep<T>& sweep,
                                             int64_t begin, int64_t end) {
  return SweepGroups(sweep, begin, end);
}

// One transform of an array, whose parts are of type T.
template <typename T>
class Transform {
 public:
  using Plan = FourierPlan<T>;

  explicit Transform(const Fourier& f) : f_(f), inverse_(f.inverse != 0) {}

  Outcome Run(const T* from, T* to) {
    const int64_t last = f_.rank - 1, rows = f_.count / f_.from[last];
    if (f_.from_number == f_.to_number) {
      AlongRows(from, to, rows, f_.from[last]);
      AlongOtherAxes(to, to, rows, f_.to[last]);
    } else if (!inverse_) {
      AlongRealRows(from, to, rows, f_.from[last]);
      AlongOtherAxes(to, to, rows, f_.to[last]);
    } else if (f_.rank == 1) {
      AlongRealRows(from, to, rows, f_.to[last]);
    } else if (const auto spectra = Parts(2 * f_.count)) {
      AlongOtherAxes(from, spectra.get(), rows, f_.from[last]);
      AlongRealRows(spectra.get(), to, rows, f_.to[last]);
    }
    return outcome_;
  }

 private:
  std::unique_ptr<T[]> Parts(int64_t count) {
    std::unique_ptr<T[]> parts = Uninitialized<T>(count);
    if (parts == nullptr) outcome_ = Outcome::kNoMemory;
    return parts;
  }

  void Run(const Sweep<T>& sweep) {
    constexpr int64_t kLeastParallelElements = 1 << 14;
    if (outcome_ != Outcome::kDone) return;
    ForEachRange(sweep.blocks * sweep.groups(),
                 sweep.blocks * sweep.lines * sweep.plan->room() >=
                     kLeastParallelElements,
                 [&](int64_t begin, int64_t end) {
                   const Outcome own =
                       HasAvx2() ? SweepGroupsWithAvx2(sweep, begin, end)
                                 : SweepGroups(sweep, begin, end);
                   if (own != Outcome::kDone) outcome_ = own;
                 });
  }

  // Whether so many rows would leave lanes empty, or the cache too small.
  static bool IsBetterAsMatrix(int64_t rows, int64_t length) {
    constexpr int64_t kLongestInCache = 1 << 13;
    return (4 * rows <= kLanes<T> || length > kLongestInCache) &&
           length >= kLanes<T> * kLanes<T> && DivisorOf(length) >= 4;
  }

  // The greatest one that is not above the square root.
  static int64_t DivisorOf(int64_t length) {
    auto divisor = static_cast<int64_t>(std::sqrt(static_cast<double>(length)));
    while (length % divisor != 0) --divisor;
    return divisor;
  }

  void AlongRows(const T* from, T* to, int64_t rows, int64_t length) {
    if (!IsBetterAsMatrix(rows, length))
      return Run({from,
                  to,
                  {false, 2 * length},
                  {false, 2 * length},
                  1,
                  rows,
                  Plan::Of(length).get(),
                  inverse_});
    // Each row as a matrix: its columns are transformed and become rows, and
    // then the new columns are.
    const int64_t height = DivisorOf(length), width = length / height;
    Run({from,
         to,
         {true, 2 * height},
         {false, 2 * height},
         rows,
         width,
         Plan::Of(height).get(),
         inverse_,
         nullptr,
         Plan::Of(length).get()});
    Run({to,
         to,
         {true, 2 * width},
         {true, 2 * width},
         rows,
         height,
         Plan::Of(width).get(),
         inverse_});
  }

  void AlongRealRows(const T* from, T* to, int64_t rows, int64_t length) {
    const int64_t kept = length / 2 + 1;
    if (length % 2 == 0 && !IsBetterAsMatrix(rows, length)) {
      const typename Sweep<T>::Side signal = {false, length},
                                    spectrum = {false, 2 * kept};
      return Run({from, to, inverse_ ? spectrum : signal,
                  inverse_ ? signal : spectrum, 1, rows,
                  Plan::Of(length / 2).get(), inverse_,
                  Plan::Of(length).get()});
    }
    const int64_t count = rows * length;
    const std::unique_ptr<T[]> parts = Parts(4 * count);
    if (parts == nullptr || outcome_ != Outcome::kDone) return;
    T *given = parts.get(), *made = given + 2 * count;
    for (int64_t row = 0; row < rows; ++row) {
      T* line = given + 2 * row * length;
      if (inverse_) {
        std::copy_n(from + 2 * row * kept, 2 * kept, line);
        for (int64_t k = kept; k < length; ++k) {
          line[2 * k] = line[2 * (length - k)];
          line[2 * k + 1] = -line[2 * (length - k) + 1];
        }
      } else {
        for (int64_t k = 0; k < length; ++k) {
          line[2 * k] = from[row * length + k];
          line[2 * k + 1] = 0;
        }
      }
    }
    AlongRows(given, made, rows, length);
    if (outcome_ != Outcome::kDone) return;
    for (int64_t i = 0; inverse_ && i < count; ++i) to[i] = made[2 * i];
    for (int64_t row = 0; !inverse_ && row < rows; ++row)
      std::copy_n(made + 2 * row * length, 2 * kept, to + 2 * row * kept);
  }

  // Of an array with `rows` rows of `width` complex numbers.
  void AlongOtherAxes(const T* from, T* to, int64_t rows, int64_t width) {
    for (int64_t axis = f_.rank - 2; axis >= 0; --axis) {
      const int64_t length = f_.from[axis];
      rows /= length;
      Run({from,
           to,
           {true, 2 * length},
           {true, 2 * length},
           rows,
           width,
           Plan::Of(length).get(),
           inverse_});
      width *= length;
      from = to;
    }
  }

  const Fourier& f_;
  const bool inverse_;
  std::atomic<Outcome> outcome_ = Outcome::kDone;
};

// It is slow, but only it says where infinities and NaNs go. It works in c128,
// and so does not overflow on the way either.
void TransformAsInterpreter(const Fourier& f, const void* from, void* to) {
  std::vector<std::complex<double>> array(f.count);
  VisitNumber(f.from_number, [&]<typename T>(T) {
    std::copy_n(static_cast<const T*>(from), array.size(), array.begin());
  });
  const size_t rank = f.rank;
  array = FourierTransform(std::move(array), {f.from, rank}, {f.to, rank},
                           f.inverse);
  VisitNumber(f.to_number, [&]<typename T>(T) {
    std::ranges::transform(array, static_cast<T*>(to),
                           [](std::complex<double> x) {
                             if constexpr (std::is_floating_point_v<T>) {
                               return static_cast<T>(x.real());
                             } else {
                               return static_cast<T>(x);
                             }
                           });
  });
}

}  // namespace

int hlopipe_cpu_fourier(const Fourier* fourier, const void* from, void* to) {
  const Number number = fourier->to_number;
  const Outcome outcome =
      number == Number::kF32 || number == Number::kC64
          ? Transform<float>(*fourier).Run(static_cast<const float*>(from),
                                           static_cast<float*>(to))
          : Transform<double>(*fourier).Run(static_cast<const double*>(from),
                                            static_cast<double*>(to));
  if (outcome == Outcome::kNotFinite)
    TransformAsInterpreter(*fourier, from, to);
  return outcome == Outcome::kNoMemory;
}

}  // namespace hlopipe::cpu_runtime
