// The environment's HLOPIPE_FLAGS: hlo-opt's flags for passes, policies,
// numerics, dumps and the audit, for one compilation.

#ifndef HLOPIPE_COMPILER_PJRT_PLUGIN_FLAGS_H_
#define HLOPIPE_COMPILER_PJRT_PLUGIN_FLAGS_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/flags/contract_flags.h"
#include "compiler/flags/dump_flags.h"
#include "compiler/flags/output_flags.h"
#include "compiler/flags/pass_flags.h"
#include "compiler/flags/run_files.h"
#include "compiler/pjrt/backend.h"
#include "hlo/ir/module.h"
#include "passes/core/audit.h"
#include "passes/core/options.h"
#include "passes/core/pipeline.h"

namespace hlopipe::pjrt {

class PluginFlags {
 public:
  static std::string_view Text();
  static absl::Status Check(Backend& backend);

  // Takes the next number for the names of dumps.
  explicit PluginFlags(Backend& backend);

  // Call it first.
  absl::Status Parse();

  // Their target lives as long as this.
  const RunOptions& options() const { return options_; }
  // Those of `--passes`, or these, without the ones that are disabled.
  absl::StatusOr<Pipeline> ChosenPasses() const;
  absl::StatusOr<Pipeline> Passes(std::string_view passes) const;
  Audit MakeAudit() const { return contract_.MakeAudit(); }

  // Runs it with the dumps and checks. `options` must have an audit.
  absl::Status Run(const Pipeline& pipeline, RunOptions options,
                   Module& module);
  // Adds its events to those of the process's earlier compilations, and writes
  // them all to the file of `--audit`.
  absl::Status Report(const Audit& audit) const;

 private:
  PluginFlags(Backend& backend, int64_t module_number);

  const Compiler& compiler_;
  RunFiles files_;
  PassFlags passes_;
  ContractFlags contract_;
  OutputFlags output_;
  DumpFlags dump_;
  RunOptions options_;
};

}  // namespace hlopipe::pjrt

#endif  // HLOPIPE_COMPILER_PJRT_PLUGIN_FLAGS_H_
