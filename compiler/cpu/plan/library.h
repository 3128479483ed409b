// Which instructions go to a library, and how the runtime is told of them.

#ifndef HLOPIPE_COMPILER_CPU_PLAN_LIBRARY_H_
#define HLOPIPE_COMPILER_CPU_PLAN_LIBRARY_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "hlo/ir/instruction.h"

namespace hlopipe::cpu_internal {

// The call `function(description, operands..., result[, scratch])`; see
// runtime/runtime.h.
struct LibraryCall {
  std::string_view function;
  std::vector<int64_t> description;
  int64_t scratch_floats = 0;
};

// Nothing if no library takes the instruction as it is, or if a loop is faster.
std::optional<LibraryCall> AsLibraryCall(const Instruction* instruction);

// Whether a dot or a convolution is enough work to pay for a call.
bool IsLargeProduct(const Instruction* instruction);

// How many products each element of a dot or a convolution sums.
int64_t TermsOfProduct(const Instruction* instruction);

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_PLAN_LIBRARY_H_
