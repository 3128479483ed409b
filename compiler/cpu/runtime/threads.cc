// Parallel loops and the clock. OpenMP's threads are those of oneDNN and
// OpenBLAS too.

#include <omp.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <utility>

#include "compiler/cpu/runtime/runtime.h"

namespace hlopipe::cpu_runtime {

int64_t ThreadCount() { return omp_get_max_threads(); }

void ForEachInParallel(int64_t count,
                       const std::function<void(int64_t)>& body) {
#pragma omp parallel for
  for (int64_t i = 0; i < count; ++i) body(i);
}

void hlopipe_cpu_parallel_for(void (*kernel)(void* const*, int64_t, int64_t),
                              void* const* arguments, int64_t count) {
#pragma omp parallel
  {
    const int64_t threads = omp_get_num_threads();
    int64_t share = (count + threads - 1) / threads;
    // A long range may be one of elements: threads then get whole vectors and
    // cache lines.
    if (share > 1024) share = (share + 63) / 64 * 64;
    const int64_t begin = omp_get_thread_num() * share;
    if (begin < count) kernel(arguments, begin, std::min(begin + share, count));
  }
}

void hlopipe_cpu_lap(int64_t* laps, int64_t slot) {
  const int64_t now = std::chrono::nanoseconds(
                          std::chrono::steady_clock::now().time_since_epoch())
                          .count();
  const int64_t before = std::exchange(laps[0], now);
  if (slot != 0) laps[slot] += now - before;
}

}  // namespace hlopipe::cpu_runtime
