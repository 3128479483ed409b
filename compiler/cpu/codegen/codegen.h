// The door to code generation, behind which MLIR and LLVM stay.

#ifndef HLOPIPE_COMPILER_CPU_CODEGEN_CODEGEN_H_
#define HLOPIPE_COMPILER_CPU_CODEGEN_CODEGEN_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"

namespace hlopipe::cpu_internal {

enum class Stage {
  kLinalg,
  kLlvm,
  kObject,
  // Objects that refer to the large constants, and whose function takes an
  // array of its arguments.
  kObjectToLoad,
};

struct CodeRequest {
  Stage stage;
  std::string function_name;
  std::string target_cpu;   // Empty for this machine's.
  std::string profile_key;  // Empty for no profile.
  int64_t max_bytes;
};

// A large constant. The MLIR only declares it, so that its bytes need not pass
// through the compiler.
struct ExternalConstant {
  std::string symbol;
  Literal value;
};

// Defines `int function_name(parameters..., results..., workspace[, laps])`,
// with a pointer for each array; it returns 0 unless a library failed. For
// `laps` see hlopipe_cpu_lap.
struct Code {
  // The text or the object. Only Stage::kObjectToLoad may give several.
  std::vector<std::string> parts;
  int64_t workspace_bytes = 0;
  std::vector<ExternalConstant> constants;
  // The values of the profile's key, for the slots of `laps` from 1 on. Nothing
  // stands for the instructions without the key.
  std::vector<std::optional<std::string>> profiled;
};

// The module must have been planned.
absl::StatusOr<Code> GenerateCode(const Module& module,
                                  const CodeRequest& request);

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_CODEGEN_CODEGEN_H_
