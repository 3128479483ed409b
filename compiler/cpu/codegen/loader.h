// Links objects into this process.

#ifndef HLOPIPE_COMPILER_CPU_CODEGEN_LOADER_H_
#define HLOPIPE_COMPILER_CPU_CODEGEN_LOADER_H_

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "compiler/cpu/codegen/codegen.h"

namespace hlopipe::cpu_internal {

struct LoadedFunction {
  int (*call)(void* const* arguments);
  // Keeps the code in memory.
  std::shared_ptr<void> owner;
};

// `code` is of Stage::kObjectToLoad. Its constants must outlive the function.
absl::StatusOr<LoadedFunction> Load(const Code& code,
                                    std::string_view function_name);

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_CODEGEN_LOADER_H_
