// What the backend's tests share. The interpreter is their reference.

#ifndef HLOPIPE_COMPILER_CPU_CPU_TESTING_H_
#define HLOPIPE_COMPILER_CPU_CPU_TESTING_H_

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "compiler/cpu/executable.h"
#include "hlo/base/status_macros.h"
#include "hlo/text/parser.h"
#include "hlo/verify/verifier.h"
#include "passes/testing/same_values.h"

namespace hlopipe {

inline absl::StatusOr<std::unique_ptr<Module>> ParseAndVerify(
    std::string_view text) {
  HLOPIPE_ASSIGN_OR_RETURN(std::unique_ptr<Module> module, ParseModule(text));
  HLOPIPE_RETURN_IF_ERROR(VerifyModule(*module));
  return module;
}

inline absl::StatusOr<CpuExecutable> CompileText(
    std::string_view text, const CpuOptions& options = {},
    const CpuRunOptions& run = {}) {
  HLOPIPE_ASSIGN_OR_RETURN(const std::unique_ptr<Module> module,
                           ParseAndVerify(text));
  return CpuExecutable::Compile(*module, options, run);
}

// On ordinary arguments in the first round, and on awkward ones in the second.
inline absl::Status CheckCompiled(const Module& module, int rounds,
                                  const CpuOptions& options = {}) {
  HLOPIPE_ASSIGN_OR_RETURN(CpuExecutable executable,
                           CpuExecutable::Compile(module, options));
  int runs = 0;
  const auto run = [&](absl::Span<const Literal> arguments) {
    return ++runs, executable.Run(arguments);
  };
  HLOPIPE_RETURN_IF_ERROR(
      CheckSameValues(module, run, Closeness::kByElement, /*seed=*/0, rounds));
  return runs > 0 ? absl::OkStatus()
                  : absl::OutOfRangeError(
                        "the interpreter gave nothing to compare with");
}

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_CPU_CPU_TESTING_H_
