// Compiled code as bytes. They are only for the same release on the same kind
// of processor, which whoever stores them must see to.

#ifndef HLOPIPE_COMPILER_CPU_RUN_STORED_CODE_H_
#define HLOPIPE_COMPILER_CPU_RUN_STORED_CODE_H_

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "compiler/cpu/codegen/codegen.h"
#include "hlo/ir/module.h"

namespace hlopipe::cpu_internal {

struct CompiledCode {
  Code code;
  // Holds the instructions of the code's steps; null if it has none.
  std::unique_ptr<Module> planned;
};

// Without a profile's key.
absl::StatusOr<std::string> StoreCode(const CompiledCode& compiled);
absl::StatusOr<CompiledCode> RestoreCode(std::string_view bytes);

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_RUN_STORED_CODE_H_
