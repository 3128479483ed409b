// Parallel loops. OpenMP's threads are those of oneDNN and OpenBLAS too.

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>

#include "compiler/cpu/runtime/runtime.h"
#include "compiler/cpu/runtime/team_record.h"

namespace hlopipe::cpu_runtime {
namespace {

// The cores belong to the process, so this count does too.
std::atomic<int64_t> sharing_threads = 0;
thread_local bool has_partial_share = false;
thread_local TeamRecord team_record;

// A worker spins while it waits for the next loop. That must bridge the gap
// between two kernels; by default it goes on for 200 ms after the run.
void SpinOnlyBriefly() {
  constexpr int kMilliseconds = 1;
  if (kmp_get_blocktime() > kMilliseconds) kmp_set_blocktime(kMilliseconds);
}

}  // namespace

CoreShare::CoreShare(int64_t ways)
    : threads_before_(omp_get_max_threads()), was_partial_(has_partial_share) {
  SpinOnlyBriefly();
  ways = std::max(ways, ++sharing_threads);
  if (ways == 1) return;
  has_partial_share = true;
  omp_set_num_threads(std::max<int64_t>(1, threads_before_ / ways));
}

CoreShare::~CoreShare() {
  if (has_partial_share) omp_set_num_threads(threads_before_);
  has_partial_share = was_partial_;
  --sharing_threads;
}

bool CoreShare::IsPartial() { return has_partial_share; }

int64_t ThreadCount() { return omp_get_max_threads(); }

void ForEachInParallel(int64_t count,
                       const std::function<void(int64_t)>& body) {
  SpinOnlyBriefly();
#pragma omp parallel for schedule(dynamic)
  for (int64_t i = 0; i < count; ++i) body(i);
}

void hlopipe_cpu_parallel_for(void (*kernel)(void* const*, int64_t, int64_t),
                              void* const* arguments, int64_t count) {
  using Clock = TeamRecord::Clock;
  const Clock::time_point start = Clock::now();
  if (omp_get_max_threads() == 1 || !team_record.IsWorthAsking(start))
    return kernel(arguments, 0, count);
  Clock::duration alone;
#pragma omp parallel
  {
    const int64_t threads = omp_get_num_threads();
    int64_t share = (count + threads - 1) / threads;
    // A long range may be one of elements: threads then get whole vectors and
    // cache lines.
    if (share > 1024) share = (share + 63) / 64 * 64;
    const int64_t begin = omp_get_thread_num() * share;
    const Clock::time_point own_start = begin == 0 ? Clock::now() : start;
    if (begin < count) kernel(arguments, begin, std::min(begin + share, count));
    if (begin == 0)
      alone = std::chrono::duration_cast<Clock::duration>(
          (Clock::now() - own_start) *
          (static_cast<double>(count) / static_cast<double>(share)));
  }
  const Clock::time_point end = Clock::now();
  team_record.Note(alone, end - start, end);
}

}  // namespace hlopipe::cpu_runtime
