// The flags with which every tool that reads a program is told how to.

#ifndef HLOPIPE_TOOLS_INPUT_FLAGS_H_
#define HLOPIPE_TOOLS_INPUT_FLAGS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "compiler/api/load.h"
#include "compiler/flags/flags.h"
#include "compiler/flags/run_files.h"
#include "hlo/io/output.h"
#include "hlo/ir/literal.h"

namespace hlopipe {

class InputFlags {
 public:
  // Adds the positional INPUT too.
  void AddTo(CommandLine& command_line);

  const std::string& path() const { return path_; }
  // For settings that only one tool has a flag for.
  LoadOptions& options() { return options_; }

  // options(), with the settings that follow from the flags.
  LoadOptions MakeOptions() const;

  bool has_weights_file() const {
    return weights_ == "parameters" && !weights_file_.empty();
  }
  void ListFiles(RunFiles& files) const;

  // Adds the file of `--weights=parameters` to `outputs`, if a graph has been
  // loaded with the result of MakeOptions.
  absl::Status WriteWeights(OutputSet& outputs) const;
  // Tells the user of that file, once it has been committed.
  void NoteWeights() const;

 private:
  struct Weights {
    size_t first_parameter;
    std::vector<Literal> values;
  };

  std::string path_;
  LoadOptions options_;
  std::string weights_ = "constants";
  std::string weights_file_ = "weights.npz";
  int64_t min_weight_bytes_ = 1024;
  std::optional<Weights> lowered_weights_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_TOOLS_INPUT_FLAGS_H_
