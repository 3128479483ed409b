// The flags with which hlo-run chooses a backend, and checks, times or profiles
// it.

#ifndef HLOPIPE_TOOLS_BACKEND_FLAGS_H_
#define HLOPIPE_TOOLS_BACKEND_FLAGS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/flags/flags.h"
#include "hlo/eval/evaluator.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "passes/core/options.h"
#include "passes/core/pipeline.h"
#include "passes/memory/simulator.h"
#include "tools/native_program.h"

namespace hlopipe {

class BackendFlags {
 public:
  struct Outcome {
    std::vector<Literal> arguments;
    Literal result;
    // The text of a check, a timing or a profile; empty unless a flag asked for
    // one.
    std::string report;
  };

  // Without `native`, there is no --backend=cpu.
  BackendFlags(NativeCompiler native, Simulator simulator);

  void AddTo(CommandLine& command_line);
  // A mistake is a usage error.
  absl::Status Check() const;

  bool compiles() const { return backend_ == "cpu"; }
  bool simulates() const { return backend_ == "simulator"; }
  bool per_device() const { return per_device_; }
  int64_t steps() const { return steps_.value_or(1); }
  int64_t max_bytes() const { return limits_.max_bytes; }

  // Runs the pipeline on the module, and then executes the module. If the
  // pipeline partitions it, the arguments are asked for again.
  using ArgumentSource =
      absl::FunctionRef<absl::StatusOr<std::vector<Literal>>(const Module&)>;
  absl::StatusOr<Outcome> Run(Module& module, const Pipeline& pipeline,
                              const RunOptions& options,
                              ArgumentSource arguments_of) const;

 private:
  NativeCompiler native_;
  Simulator simulator_;
  std::string backend_ = "interpreter";
  bool per_device_ = false;
  std::optional<int64_t> steps_;
  bool check_ = false;
  int64_t timed_runs_ = 0;
  std::optional<std::string> profile_key_;
  EvaluationOptions limits_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_TOOLS_BACKEND_FLAGS_H_
