// The flags with which hlo-translate compiles for the CPU.

#ifndef HLOPIPE_TOOLS_CODE_FLAGS_H_
#define HLOPIPE_TOOLS_CODE_FLAGS_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "compiler/flags/flags.h"
#include "compiler/flags/run_files.h"
#include "hlo/io/output.h"
#include "hlo/ir/module.h"
#include "passes/core/options.h"

namespace hlopipe {

class CodeFlags {
 public:
  void AddTo(CommandLine& command_line);
  bool wanted() const { return emit_.has_value(); }

  // `output` is the path of the code. A mistake is a usage error.
  absl::Status Check(const std::string& output) const;
  void ListFiles(const std::string& output, RunFiles& files) const;
  absl::Status Write(const Module& module, const RunOptions& options,
                     const std::string& output, OutputSet& outputs) const;

 private:
  std::optional<std::string> HeaderPath(const std::string& output) const;

  std::optional<std::string> emit_, function_name_, header_, target_cpu_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_TOOLS_CODE_FLAGS_H_
