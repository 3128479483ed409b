// XLA's flags for dumping a module into a folder as it goes through passes.
// Dumps serve to debug a failure, so each is committed at once, and stays.

#ifndef HLOPIPE_COMPILER_FLAGS_DUMP_FLAGS_H_
#define HLOPIPE_COMPILER_FLAGS_DUMP_FLAGS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "compiler/flags/flags.h"
#include "compiler/flags/output_flags.h"
#include "compiler/flags/run_files.h"
#include "hlo/ir/module.h"
#include "passes/core/options.h"
#include "passes/instrument/dumper.h"
#include "re2/re2.h"

namespace hlopipe {

class DumpFlags {
 public:
  // Dumps are written through `output`, and never over one of `files`. Both
  // must outlive this.
  // Modules are numbered from `first_module` on.
  DumpFlags(const OutputFlags& output, const RunFiles& files,
            int64_t first_module = 0);
  ~DumpFlags();

  void AddTo(CommandLine& command_line);
  void ListFiles(RunFiles& files) const;
  // A mistake in the flags is a usage error.
  absl::Status Check();

  // Call these around each run of a pipeline; Finish only if it succeeded.
  absl::Status Start(const Module& module, RunOptions& options);
  absl::Status Finish(const Module& module);

 private:
  struct Format {
    std::string_view flag;
    std::string_view emit;
    std::string_view extension;
    bool is_wanted = false;
  };

  std::string PathOf(std::string_view stem, const Format& format) const;
  absl::Status CheckPaths(std::string_view stem) const;
  absl::Status Write(std::string_view stem, const Module& module) const;

  const OutputFlags& output_;
  const RunFiles& files_;
  std::string folder_;
  std::string pass_pattern_;
  // The formats that can be dumped. The first is used if no flag chooses one.
  std::vector<Format> formats_ = {{"xla_dump_hlo_as_text", "hlo", ".txt"},
                                  {"xla_dump_hlo_as_proto", "pb", ".hlo.pb"},
                                  {"xla_dump_hlo_as_dot", "dot", ".dot"},
                                  {"xla_dump_hlo_as_html", "html", ".html"}};
  std::optional<RE2> passes_;
  int64_t modules_;
  std::optional<Dumper> dumper_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_FLAGS_DUMP_FLAGS_H_
