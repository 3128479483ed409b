#include "tools/input_flags.h"

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/api/load.h"
#include "compiler/api/variables.h"
#include "compiler/flags/flags.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/detect_format.h"
#include "hlo/io/output.h"
#include "hlo/ir/literal.h"
#include "hlo/npz/npz.h"

namespace hlopipe {
namespace {

NpzArray ArrayOf(size_t parameter, const Literal& value) {
  return {absl::StrCat("arr_", parameter), value};
}

absl::Status WriteArrays(const std::vector<NpzArray>& arrays,
                         const std::string& path, OutputSet& outputs) {
  HLOPIPE_ASSIGN_OR_RETURN(Output* const output, outputs.Open(path));
  HLOPIPE_RETURN_IF_ERROR(
      WriteNpz(arrays, [&](std::string_view bytes) { output->Append(bytes); }));
  return output->status();
}

}  // namespace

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
      .RareFlag(absl::StrCat("variables=", kExposedVariablesNames),
                &exposed_variables_,
                "which of a graph's become parameters and results")
      .RareFlag("variables-file=FILE", &variables_file_,
                "an .npz that gets their values, by name")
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
  options_.graph.variables = [this](std::vector<GraphVariable> variables) {
    variables_ = std::move(variables);
  };
  options_.warn = [program = command_line.program()](std::string_view message) {
    PrintWarning(program, message);
  };
}

LoadOptions InputFlags::MakeOptions() const {
  LoadOptions options = options_;
  options.graph.lowering.exposed_variables =
      ExposedVariablesNamed(exposed_variables_);
  if (weights_ == "parameters")
    options.graph.lowering.min_weight_bytes = min_weight_bytes_;
  return options;
}

void InputFlags::ListFiles(RunFiles& files) const {
  files.AddProgram("INPUT", path_);
  files.AddInput("--config", options_.graph.config);
  if (has_weights_file()) files.AddOutput("--weights-file", weights_file_);
  // hlo-run may go on from the values that its last run left.
  files.AddOutput("--variables-file", variables_file_,
                  /*may_replace=*/{"--inputs"});
}

// Variables are weights too, unless they have a file of their own or the user
// has undertaken to give them.
std::vector<NpzArray> InputFlags::WeightArrays() const {
  std::vector<NpzArray> arrays;
  for (const GraphVariable& variable : variables_) {
    if (variable.value && !variable.is_requested && variables_file_.empty())
      arrays.push_back(ArrayOf(variable.parameter, *variable.value));
  }
  if (!lowered_weights_) return arrays;
  size_t parameter = lowered_weights_->first_parameter;
  for (const Literal& value : lowered_weights_->values)
    arrays.push_back(ArrayOf(parameter++, value));
  return arrays;
}

absl::Status InputFlags::WriteValues(
    OutputSet& outputs, const std::vector<NpzArray>& others) const {
  if (has_weights_file() && lowered_weights_)
    HLOPIPE_RETURN_IF_ERROR(
        WriteArrays(WeightArrays(), weights_file_, outputs));
  if (variables_file_.empty()) return absl::OkStatus();
  std::vector<NpzArray> arrays;
  for (const GraphVariable& variable : variables_) {
    if (!variable.value) continue;
    // A number would mean another variable in another signature.
    arrays.push_back(variable.name.empty()
                         ? ArrayOf(variable.parameter, *variable.value)
                         : NpzArray{variable.name, *variable.value});
  }
  arrays.insert(arrays.end(), others.begin(), others.end());
  return WriteArrays(arrays, variables_file_, outputs);
}

void InputFlags::NoteParameters() const {
  if (!lowered_weights_) return;
  std::string lines;
  for (const GraphVariable& variable : variables_) {
    absl::StrAppend(&lines, "\n  ", variable.name, ": parameter ",
                    variable.parameter);
    if (variable.result) absl::StrAppend(&lines, ", result ", *variable.result);
    if (!variable.value) lines += ", no stored value";
  }
  if (!lines.empty())
    options_.graph.note(absl::StrCat("the module takes variables:", lines));
  if (!has_weights_file()) return;
  options_.graph.note(absl::StrCat(
      weights_file_, " has the last ", WeightArrays().size(), " of ",
      lowered_weights_->first_parameter + lowered_weights_->values.size(),
      " parameters"));
}

}  // namespace hlopipe
