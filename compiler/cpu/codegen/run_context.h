// What loaded code asks of the run that it is part of.

#ifndef HLOPIPE_COMPILER_CPU_CODEGEN_RUN_CONTEXT_H_
#define HLOPIPE_COMPILER_CPU_CODEGEN_RUN_CONTEXT_H_

#include <cstdint>

namespace hlopipe::cpu_internal {

// Each device of each run has its own.
class RunContext {
 public:
  virtual ~RunContext() = default;

  // Takes one of Code::steps, and returns whether it could. `arrays` are those
  // of the operands, and then of the result.
  virtual bool TakeStep(int64_t step, void* const* arrays) = 0;
  // Charges the time since the last call to one of Code::profiled.
  virtual void Lap(int64_t slot) = 0;
};

// The names under which the code calls those two, with the context first. The
// first returns 0 unless it failed.
inline constexpr char kStepSymbol[] = "hlopipe.step";
inline constexpr char kLapSymbol[] = "hlopipe.lap";

// Compiled from a reducer: totals[i] = reducer(totals[i], terms[i]).
using Combiner = void (*)(void* totals, const void* terms, int64_t count);

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_CODEGEN_RUN_CONTEXT_H_
