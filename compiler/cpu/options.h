// How a module is compiled for the CPU.

#ifndef HLOPIPE_COMPILER_CPU_OPTIONS_H_
#define HLOPIPE_COMPILER_CPU_OPTIONS_H_

#include <cstdint>
#include <string>

#include "passes/core/options.h"

namespace hlopipe {

struct CpuOptions {
  // For fusion and the other passes of the backend. The policies decide where a
  // fusion stops.
  RunOptions passes;
  // For each of: the splat constants that must be written out, and the
  // workspace with the results.
  int64_t max_bytes = int64_t{1} << 33;
};

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_CPU_OPTIONS_H_
