// What the callers of OpenBLAS share.

#ifndef HLOPIPE_COMPILER_CPU_RUNTIME_OPENBLAS_H_
#define HLOPIPE_COMPILER_CPU_RUNTIME_OPENBLAS_H_

#include <omp.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>

#include "compiler/cpu/runtime/runtime.h"

namespace hlopipe::cpu_runtime {

// OpenBLAS waits for ever if it gets fewer threads than omp_get_max_threads().
// This makes that number true, for the calling thread and while it lives.
class ExactTeams {
 public:
  ExactTeams() {
    const bool may_fork = omp_get_active_level() < omp_get_max_active_levels();
    omp_set_dynamic(0);
    omp_set_num_threads(may_fork ? std::min(threads_, omp_get_thread_limit())
                                 : 1);
  }
  ExactTeams(const ExactTeams&) = delete;
  ExactTeams& operator=(const ExactTeams&) = delete;
  ~ExactTeams() {
    omp_set_num_threads(threads_);
    omp_set_dynamic(dynamic_);
  }

 private:
  const int threads_ = omp_get_max_threads();
  const int dynamic_ = omp_get_dynamic();
};

// OpenBLAS spreads one call over the cores, unless it is called from a parallel
// loop. It has one team for the whole process, for which a second caller would
// spin, so only a thread that has all the cores may use that.
template <typename Body>
void ForEachMatrix(int64_t count, Body body) {
  const ExactTeams exact_teams;
  const int threads = omp_get_max_threads();
  if (threads == 1 || (count < threads && !CoreShare::IsPartial())) {
    for (int64_t i = 0; i < count; ++i) body(i);
    return;
  }
#pragma omp parallel for
  for (int64_t i = 0; i < count; ++i) body(i);
}

template <typename T>
bool IsFinite(T x) {
  return std::isfinite(std::real(x)) && std::isfinite(std::imag(x));
}

}  // namespace hlopipe::cpu_runtime

#endif  // HLOPIPE_COMPILER_CPU_RUNTIME_OPENBLAS_H_
