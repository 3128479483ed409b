// What hlo-opt does when a pass fails: it saves a module that fails the same
// way.

#ifndef HLOPIPE_TOOLS_REPRODUCER_FLAGS_H_
#define HLOPIPE_TOOLS_REPRODUCER_FLAGS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/api/load.h"
#include "compiler/flags/flags.h"
#include "compiler/flags/pass_flags.h"
#include "compiler/flags/run_files.h"
#include "passes/core/registry.h"
#include "passes/instrument/reproducer.h"
#include "tools/source.h"

namespace hlopipe {

// All that it takes to run a pipeline once more.
struct FailedRun {
  const PassRegistry& registry;
  const Source& source;
  const LoadOptions& load_options;
  const PassFlags& passes;
  bool verify_each;
  std::optional<int64_t> rewrite_limit;
};

class ReproducerFlags {
 public:
  void AddTo(CommandLine& command_line);
  void ListFiles(RunFiles& files) const;

  // Saves a module on which the failure recurs, and returns `error` with the
  // instruction at fault and the command that replays it. The module is the
  // failing pass's own input if that pass alone fails on it, and else the
  // pipeline's. An error that is no fault of the passes is returned as it is.
  absl::Status Explain(const absl::Status& error, const FailureWatch& watch,
                       const FailedRun& run) const;

 private:
  // Saves that module, and returns the command that replays the failure.
  absl::StatusOr<std::string> Save(const FailureWatch& watch,
                                   const FailedRun& run) const;

  std::string program_;
  std::string path_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_TOOLS_REPRODUCER_FLAGS_H_
