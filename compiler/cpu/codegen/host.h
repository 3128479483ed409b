// The function that runs a module: it calls kernels and libraries in the order
// of the schedule, on views of one workspace.

#ifndef HLOPIPE_COMPILER_CPU_CODEGEN_HOST_H_
#define HLOPIPE_COMPILER_CPU_CODEGEN_HOST_H_

#include "absl/status/statusor.h"
#include "compiler/cpu/codegen/codegen.h"
#include "compiler/cpu/codegen/program.h"
#include "hlo/ir/module.h"

namespace hlopipe::cpu_internal {

// Adds the function and its kernels to the program. Returns all of the Code but
// its bytes.
absl::StatusOr<Code> EmitHostFunction(Program& program, const Module& module,
                                      const CodeRequest& request);

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_CODEGEN_HOST_H_
