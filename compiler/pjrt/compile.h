// From a caller's program, or from stored bytes, to one that a backend has
// loaded.

#ifndef HLOPIPE_COMPILER_PJRT_COMPILE_H_
#define HLOPIPE_COMPILER_PJRT_COMPILE_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/pjrt/backend.h"
#include "compiler/pjrt/signature.h"
#include "hlo/ir/module.h"

namespace hlopipe::pjrt {

// Any number of threads may share one.
struct Compiled {
  // Adds the source line of the instruction that `error` names.
  absl::Status Locate(const absl::Status& error) const;

  std::shared_ptr<Backend> backend;
  std::string name;
  int64_t replicas = 1;
  int64_t partitions = 1;
  std::string options;  // The CompileOptionsProto.
  std::string fingerprint;
  Signature signature;

  mutable std::mutex module_mutex;
  std::unique_ptr<Module> module;
  // Last, so that it goes before its backend.
  std::unique_ptr<Program> program;
};

using CompiledPtr = std::shared_ptr<const Compiled>;

// `format` is PJRT's: "mlir", "hlo" or "hlo_with_config".
absl::StatusOr<CompiledPtr> Compile(std::shared_ptr<Backend> backend,
                                    std::string_view code,
                                    std::string_view format,
                                    std::string_view options);

// The last step of that, and of restoring: sets all that follows from the
// optimized module, and has the backend load it. `options` must have a target.
absl::Status Load(const RunOptions& options, std::string_view saved,
                  Compiled& compiled);

}  // namespace hlopipe::pjrt

#endif  // HLOPIPE_COMPILER_PJRT_COMPILE_H_
