// Links objects into this process.

#ifndef HLOPIPE_COMPILER_CPU_CODEGEN_LOADER_H_
#define HLOPIPE_COMPILER_CPU_CODEGEN_LOADER_H_

#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/cpu/codegen/codegen.h"
#include "compiler/cpu/codegen/run_context.h"

namespace hlopipe::cpu_internal {

struct LoadedCode {
  int (*function)(void* const* arguments);
  std::vector<std::vector<Combiner>> combiners;  // By step.
  // Keeps the machine code in memory.
  std::shared_ptr<void> owner;
};

// `code` is of Stage::kObjectToLoad. Its constants must outlive the result.
absl::StatusOr<LoadedCode> Load(const Code& code,
                                std::string_view function_name);

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_CODEGEN_LOADER_H_
