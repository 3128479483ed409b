// The flags with which every tool that reads a program is told how to.

#ifndef HLOPIPE_TOOLS_INPUT_FLAGS_H_
#define HLOPIPE_TOOLS_INPUT_FLAGS_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/api/load.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "tools/flags.h"

namespace hlopipe {

class InputFlags {
 public:
  // Adds the positional INPUT too.
  void AddTo(CommandLine& command_line);

  const std::string& path() const { return path_; }
  // For settings that only one tool has a flag for.
  LoadOptions& options() { return options_; }

  // Those, and what the flags add to them.
  LoadOptions MakeOptions() const;

  // Writes the file of `--weights=parameters`, if a graph has been loaded with
  // those options.
  absl::Status WriteWeights() const;

  // Loads, and writes the weights at once.
  absl::StatusOr<std::unique_ptr<Module>> Load() const;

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
