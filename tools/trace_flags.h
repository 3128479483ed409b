// The flags with which hlo-opt shows on standard error what its passes do.

#ifndef HLOPIPE_TOOLS_TRACE_FLAGS_H_
#define HLOPIPE_TOOLS_TRACE_FLAGS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "compiler/flags/flags.h"
#include "hlo/ir/module.h"
#include "hlo/text/printer.h"
#include "passes/core/options.h"
#include "passes/core/registry.h"
#include "passes/instrument/last_rewrite.h"
#include "passes/instrument/pass_printer.h"
#include "passes/instrument/progress_line.h"
#include "passes/instrument/statistics.h"

namespace hlopipe {

class TraceFlags {
 public:
  void AddTo(CommandLine& command_line);
  // A mistake in the flags is a usage error.
  absl::Status Check(const PassRegistry& registry);

  bool has_stats() const { return stats_; }
  std::optional<int64_t> bisect_limit() const { return bisect_limit_; }

  // Call these around each run of a pipeline. Start comes after other hooks are
  // added, so that their time is not taken for a pass's.
  void Start(const PrintOptions& print, RunOptions& options);
  void Finish(const Module& module, bool succeeded) const;

 private:
  std::string DescribeBisection() const;

  std::string program_;
  std::vector<std::string> print_before_;
  std::vector<std::string> print_after_;
  std::vector<std::string> print_diff_;
  bool stats_ = false;
  std::optional<int64_t> bisect_limit_;

  const Target* target_ = nullptr;  // Of the run.
  PassPrinter::Options printing_;
  std::optional<PassPrinter> printer_;
  std::optional<LastRewrite> last_rewrite_;
  std::optional<ProgressLine> progress_;
  std::optional<PassStatistics> statistics_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_TOOLS_TRACE_FLAGS_H_
