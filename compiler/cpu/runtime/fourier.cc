// Fourier transforms, computed in c128.

#include "hlo/eval/fourier.h"

#include <algorithm>
#include <complex>
#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

#include "compiler/cpu/runtime/numbers.h"
#include "compiler/cpu/runtime/runtime.h"

namespace hlopipe::cpu_runtime {

int hlopipe_cpu_fourier(const Fourier* fourier, const void* from, void* to) {
  std::vector<std::complex<double>> array(fourier->count);
  VisitNumber(fourier->from_number, [&]<typename T>(T) {
    std::copy_n(static_cast<const T*>(from), array.size(), array.begin());
  });
  const size_t rank = fourier->rank;
  array = FourierTransform(std::move(array), {fourier->from, rank},
                           {fourier->to, rank}, fourier->inverse);
  VisitNumber(fourier->to_number, [&]<typename T>(T) {
    std::ranges::transform(array, static_cast<T*>(to),
                           [](std::complex<double> x) {
                             if constexpr (std::is_floating_point_v<T>) {
                               return static_cast<T>(x.real());
                             } else {
                               return static_cast<T>(x);
                             }
                           });
  });
  return 0;
}

}  // namespace hlopipe::cpu_runtime
