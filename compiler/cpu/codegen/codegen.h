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
  // Each result that the module's `aliases` pair with a parameter will have the
  // address of that argument.
  bool in_place = false;
};

// A large constant. The MLIR only declares it, so that its bytes need not pass
// through the compiler.
struct ExternalConstant {
  std::string symbol;
  Literal value;
};

// What the code leaves to its RunContext: a collective, a device's id, the
// state of `rng`, or a custom call for which there is no library.
struct Step {
  const Instruction* instruction;
  // If it reduces, the name of a Combiner for each array that it sends.
  std::vector<std::string> combiners;
};

// Defines `int function_name(parameters..., results..., workspace)`, with a
// pointer for each array. For Stage::kObjectToLoad a RunContext follows, and
// only then may there be steps.
//
// It returns 0, or else 1 plus the index in `fallible` of the call that failed.
// After a failure it takes no more steps, and ends every loop.
struct Code {
  // The text or the object. Only Stage::kObjectToLoad may give several.
  std::vector<std::string> parts;
  int64_t workspace_bytes = 0;
  std::vector<ExternalConstant> constants;
  std::vector<Step> steps;
  // The names of the instructions that call a library or take a step.
  std::vector<std::string> fallible;
  // The values of the profile's key, by the slots of RunContext::Lap. Nothing
  // stands for the instructions without the key.
  std::vector<std::optional<std::string>> profiled;
};

// The name and the features of this machine's CPU, for which code is made
// unless the request names another.
std::string HostProcessor();

// The module must have been planned.
absl::StatusOr<Code> GenerateCode(const Module& module,
                                  const CodeRequest& request);

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_CODEGEN_CODEGEN_H_
