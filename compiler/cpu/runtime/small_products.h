// Products of small or thin matrices. OpenBLAS would spend as long on copying
// their operands and on its threads as on multiplying.

#ifndef HLOPIPE_COMPILER_CPU_RUNTIME_SMALL_PRODUCTS_H_
#define HLOPIPE_COMPILER_CPU_RUNTIME_SMALL_PRODUCTS_H_

#include "compiler/cpu/runtime/runtime.h"

namespace hlopipe::cpu_runtime {

// Does nothing and returns false if OpenBLAS is the faster. The result does not
// depend on the number of threads.
bool MultiplyIfSmall(const MatrixProducts& products, const void* lhs,
                     const void* rhs, void* result);

}  // namespace hlopipe::cpu_runtime

#endif  // HLOPIPE_COMPILER_CPU_RUNTIME_SMALL_PRODUCTS_H_
