#include "tools/input_flags.h"

#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/api/load.h"
#include "compiler/flags/flags.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/detect_format.h"
#include "hlo/io/output.h"
#include "hlo/ir/literal.h"
#include "hlo/npz/npz.h"

namespace hlopipe {

void InputFlags::AddTo(CommandLine& command_line) {
  command_line.Positional("INPUT", &path_)
      .Section("Input")
      .RareFlag(absl::StrCat("format=", kFormatNames), &options_.format,
                "what INPUT is; auto goes by its contents")
      .RareFlag("allow-unknown", &options_.allow_unknown,
                "keep unknown opcodes and fields; waive XLA's further checks")
      .Flag("config=FILE", &options_.graph.config,
            "a graph's feeds and fetches, as a tf2xla Config")
      .Flag("feed=NAME[:1x224x224x3]", &options_.graph.feeds,
            "a graph's parameter, or the sizes of a StableHLO argument")
      .Flag("fetch=NAME", &options_.graph.fetches,
            "a tensor that becomes a result; by default, unconsumed ones")
      .RareFlag("signature=NAME", &options_.graph.signature,
                "which of a SavedModel's to lower, if not serving_default")
      .RareFlag("platform=NAME", &options_.platform,
                "which of those that JAX exported for, if not cpu")
      .RareFlag("weights=constants|parameters", &weights_,
                "what a graph's large constants become")
      .RareFlag("weights-file=FILE", &weights_file_,
                "the .npz that gets them if they become parameters")
      .RareFlag("min-weight-bytes=N", &min_weight_bytes_,
                "how large such a constant is");
  options_.graph.note = [program =
                             command_line.program()](std::string_view message) {
    PrintNote(program, message);
  };
  options_.graph.weights = [this](size_t first, std::vector<Literal> values) {
    lowered_weights_ = {first, std::move(values)};
  };
  options_.warn = [program = command_line.program()](std::string_view message) {
    PrintWarning(program, message);
  };
}

LoadOptions InputFlags::MakeOptions() const {
  LoadOptions options = options_;
  if (weights_ == "parameters")
    options.graph.lowering.min_weight_bytes = min_weight_bytes_;
  return options;
}

void InputFlags::ListFiles(RunFiles& files) const {
  files.AddProgram("INPUT", path_);
  files.AddInput("--config", options_.graph.config);
  if (has_weights_file()) files.AddOutput("--weights-file", weights_file_);
}

absl::Status InputFlags::WriteWeights(OutputSet& outputs) const {
  if (!has_weights_file() || !lowered_weights_) return absl::OkStatus();
  size_t parameter = lowered_weights_->first_parameter;
  std::vector<NpzArray> arrays;
  for (const Literal& value : lowered_weights_->values)
    arrays.push_back({absl::StrCat("arr_", parameter++), value});
  HLOPIPE_ASSIGN_OR_RETURN(Output* const output, outputs.Open(weights_file_));
  HLOPIPE_RETURN_IF_ERROR(
      WriteNpz(arrays, [&](std::string_view bytes) { output->Append(bytes); }));
  return output->status();
}

void InputFlags::NoteWeights() const {
  if (!has_weights_file() || !lowered_weights_) return;
  const size_t count = lowered_weights_->values.size();
  options_.graph.note(
      absl::StrCat(weights_file_, " has the last ", count, " of ",
                   lowered_weights_->first_parameter + count, " parameters"));
}

}  // namespace hlopipe
