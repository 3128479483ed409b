// The flags that say where hlo-opt writes a module, and in what form.

#ifndef HLOPIPE_COMPILER_FLAGS_OUTPUT_FLAGS_H_
#define HLOPIPE_COMPILER_FLAGS_OUTPUT_FLAGS_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "compiler/flags/flags.h"
#include "hlo/io/output.h"
#include "hlo/ir/module.h"
#include "hlo/text/printer.h"

namespace hlopipe {

class RunRecord;  // passes/view/run_record.h

class OutputFlags {
 public:
  void AddTo(CommandLine& command_line);

  const std::string& path() const { return path_; }
  // The value of `--emit`.
  const std::string& format() const { return format_; }
  PrintOptions print_options() const;

  // Prints `module` in `format`, which is any value of `--emit`. The result and
  // all dumps go through here. An HTML page shows `run`, if given.
  absl::Status Write(const Module& module, std::string_view format,
                     Output& output, const RunRecord* run = nullptr) const;
  // Warns if nothing has the key of `--color-by`, and of what text leaves out.
  void WarnAbout(const Module& module) const;

 private:
  std::string program_;
  std::string path_ = "-";
  std::string format_ = "hlo";
  std::string color_by_;
  bool elide_constants_ = false;
  bool hide_metadata_ = false;
  bool hide_layouts_ = false;
  bool canonical_names_ = false;
  std::string style_ = "long";
};

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_FLAGS_OUTPUT_FLAGS_H_
