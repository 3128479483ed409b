// The parallel loop of compiled code, for the runtime's own loops.

#ifndef HLOPIPE_COMPILER_CPU_RUNTIME_THREADS_H_
#define HLOPIPE_COMPILER_CPU_RUNTIME_THREADS_H_

#include <cstdint>

#include "compiler/cpu/runtime/runtime.h"

namespace hlopipe::cpu_runtime {

// Calls `body(begin, end)` on ranges that together are [0, count): on all cores
// if the work `is_large`.
template <typename Body>
void ForEachRange(int64_t count, bool is_large, Body body) {
  if (!is_large || count == 1) return body(0, count);
  void* const address = &body;
  hlopipe_cpu_parallel_for(
      [](void* const* own, int64_t begin, int64_t end) {
        (*static_cast<Body*>(*own))(begin, end);
      },
      &address, count);
}

}  // namespace hlopipe::cpu_runtime

#endif  // HLOPIPE_COMPILER_CPU_RUNTIME_THREADS_H_
