// From a Number to its C++ type.

#ifndef HLOPIPE_COMPILER_CPU_RUNTIME_NUMBERS_H_
#define HLOPIPE_COMPILER_CPU_RUNTIME_NUMBERS_H_

#include <complex>

#include "compiler/cpu/runtime/runtime.h"

namespace hlopipe::cpu_runtime {

// Calls `visit` with a zero of the type.
template <typename Visit>
auto VisitNumber(Number number, Visit visit) {
  switch (number) {
    case Number::kF32:
      return visit(float{});
    case Number::kF64:
      return visit(double{});
    case Number::kC64:
      return visit(std::complex<float>{});
    default:
      return visit(std::complex<double>{});
  }
}

}  // namespace hlopipe::cpu_runtime

#endif  // HLOPIPE_COMPILER_CPU_RUNTIME_NUMBERS_H_
