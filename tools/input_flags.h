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
#include "hlo/npz/npz.h"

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

  // Whether the flags ask for a file with the values of parameters.
  bool writes_values() const {
    return has_weights_file() || !variables_file_.empty();
  }
  void ListFiles(RunFiles& files) const;

  // The variables that are parameters, once a graph has been loaded with the
  // result of MakeOptions. WriteValues writes the values that they have then.
  std::vector<GraphVariable>& variables() { return variables_; }
  // Adds the files of weights and of variables to `outputs`. The latter also
  // gets the `others`, which the program had no use for.
  absl::Status WriteValues(OutputSet& outputs,
                           const std::vector<NpzArray>& others = {}) const;
  // Tells the user of the variables and of those files, once they have been
  // committed.
  void NoteParameters() const;

 private:
  struct Weights {
    size_t first_parameter;
    std::vector<Literal> values;
  };

  bool has_weights_file() const {
    return weights_ == "parameters" && !weights_file_.empty();
  }
  std::vector<NpzArray> WeightArrays() const;

  std::string path_;
  LoadOptions options_;
  std::string weights_ = "constants";
  std::string weights_file_ = "weights.npz";
  int64_t min_weight_bytes_ = 1024;
  std::optional<Weights> lowered_weights_;
  std::string exposed_variables_ = "written";
  std::string variables_file_;
  std::vector<GraphVariable> variables_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_TOOLS_INPUT_FLAGS_H_
