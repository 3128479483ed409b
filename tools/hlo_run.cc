// hlo-run: computes what a program gives for some inputs.

#include "tools/hlo_run.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/api/load.h"
#include "compiler/api/variables.h"
#include "compiler/flags/flags.h"
#include "compiler/flags/pass_flags.h"
#include "compiler/flags/run_files.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/input.h"
#include "hlo/io/output.h"
#include "hlo/npz/npz.h"
#include "hlo/npz/values.h"
#include "hlo/text/printer.h"
#include "passes/instrument/reproducer.h"
#include "tools/backend_flags.h"
#include "tools/hlo_run_devices.h"
#include "tools/hlo_run_variables.h"
#include "tools/input_flags.h"
#include "tools/native_program.h"
#include "tools/process.h"
#include "tools/source.h"

namespace hlopipe {
namespace {

struct Flags {
  Flags(const Compiler& compiler, const Simulator& simulator,
        NativeCompiler native)
      : passes("none", compiler.policies(), compiler.target()),
        backend(native, simulator) {}

  InputFlags program;
  PassFlags passes;
  std::vector<std::string> inputs;
  std::optional<int64_t> seed;
  std::optional<std::string> outputs;
  BackendFlags backend;
};

absl::Status CheckFlags(const Flags& flags) {
  if (!flags.inputs.empty() && flags.seed)
    return UsageError("give --inputs or --random-inputs, not both");
  if (absl::c_linear_search(flags.inputs, "-") && flags.program.path() == "-")
    return UsageError("the program and --inputs cannot both be standard input");
  return flags.backend.Check();
}

RunFiles ListFiles(const Flags& flags) {
  RunFiles files;
  // The results may replace the file of inputs, for a program that is run step
  // by step.
  files.AddOutput("--outputs", flags.outputs.value_or("-"),
                  /*may_replace=*/{"--inputs"});
  for (const std::string& path : flags.inputs) files.AddInput("--inputs", path);
  flags.program.ListFiles(files);
  flags.passes.ListFiles(files);
  return files;
}

absl::StatusOr<std::vector<NpzArray>> ReadInputs(const Flags& flags) {
  std::vector<NpzArray> arrays;
  for (const std::string& path : flags.inputs) {
    HLOPIPE_ASSIGN_OR_RETURN(const Input file, Input::Read(path));
    const absl::StatusOr<std::vector<NpzArray>> more = ReadNpz(
        file.contents(),
        {.max_bytes = static_cast<uint64_t>(flags.backend.max_bytes())});
    if (!more.ok()) return WithContext(more.status(), file.name());
    arrays.insert(arrays.end(), more->begin(), more->end());
  }
  return arrays;
}

// Variables start from their stored values, whatever the other arguments are.
absl::StatusOr<std::vector<Literal>> MakeUpArguments(
    const Flags& flags, absl::Span<const GraphVariable> variables,
    const Module& module) {
  const int64_t stored = absl::c_count_if(
      variables,
      [](const GraphVariable& variable) { return variable.value.has_value(); });
  if (!flags.seed && CountInputArrays(module.entry()) > stored)
    return UsageError(
        "the program has parameters; give --inputs=FILE.npz or "
        "--random-inputs=SEED");
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<Shape> shapes,
                           ArgumentShapes(module, flags.backend.per_device()));
  HLOPIPE_ASSIGN_OR_RETURN(
      std::vector<Literal> arguments,
      RandomArguments(module.entry(), shapes, flags.seed.value_or(0),
                      flags.backend.max_bytes()));
  for (const GraphVariable& variable : variables) {
    if (variable.value) arguments[variable.parameter] = *variable.value;
  }
  return arguments;
}

absl::StatusOr<std::vector<Literal>> GetArguments(
    const Flags& flags, const std::vector<NpzArray>& arrays,
    absl::Span<const GraphVariable> variables, const Module& module) {
  if (flags.inputs.empty()) return MakeUpArguments(flags, variables, module);
  const absl::StatusOr<std::vector<NpzArray>> all =
      WithVariables(arrays, variables);
  absl::StatusOr<std::vector<Literal>> arguments =
      all.ok() ? ArgumentsFromArrays(module.entry(), *all) : all.status();
  if (!arguments.ok())
    return WithContext(arguments.status(),
                       absl::StrJoin(flags.inputs, " and "));
  return arguments;
}

absl::Status WriteResults(const Flags& flags, const Literal& result,
                          OutputSet& outputs) {
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<NpzArray> arrays,
                           ResultArrays(result, flags.backend.max_bytes()));
  HLOPIPE_ASSIGN_OR_RETURN(Output* const output,
                           outputs.Open(flags.outputs.value_or("-")));
  if (flags.outputs) {
    HLOPIPE_RETURN_IF_ERROR(WriteNpz(
        arrays, [&](std::string_view bytes) { output->Append(bytes); }));
  } else {
    for (const NpzArray& array : arrays)
      output->Append(
          absl::StrCat(array.name, " = ", PrintLiteral(array.value), "\n"));
  }
  return output->status();
}

absl::Status Run(const Compiler& compiler, Flags& flags) {
  HLOPIPE_RETURN_IF_ERROR(CheckFlags(flags));
  const RunFiles files = ListFiles(flags);
  HLOPIPE_RETURN_IF_ERROR(files.Check());
  if (flags.backend.compiles()) flags.passes.SetDefault("default");
  if (flags.backend.simulates()) flags.passes.SetDefault("compile");
  HLOPIPE_ASSIGN_OR_RETURN(const Pipeline pipeline,
                           flags.passes.MakePipeline(compiler.passes()));
  HLOPIPE_ASSIGN_OR_RETURN(RunOptions options, flags.passes.MakeRunOptions());
  LowerOptions& lowering = flags.program.options().graph.lowering;
  lowering.ops = &compiler.ops();
  lowering.kernels = &compiler.kernels();
  lowering.policies = &options.policies;
  HLOPIPE_ASSIGN_OR_RETURN(std::vector<NpzArray> inputs, ReadInputs(flags));
  flags.program.options().input_dims = InputDims(inputs);
  for (std::vector<int64_t>& dims : flags.program.options().input_dims) {
    if (flags.backend.per_device() && !dims.empty()) dims.erase(dims.begin());
  }
  HLOPIPE_ASSIGN_OR_RETURN(const Source source,
                           OpenSource(flags.program.path()));
  const LoadOptions load_options = flags.program.MakeOptions();
  HLOPIPE_ASSIGN_OR_RETURN(const std::unique_ptr<Module> module,
                           source.load(load_options, nullptr));
  std::vector<GraphVariable>& variables = flags.program.variables();
  if (flags.backend.steps() > 1)
    HLOPIPE_RETURN_IF_ERROR(CheckCanRepeat(*module, variables));
  if (variables.empty()) variables = VariablesOfModule(*module, inputs);
  for (GraphVariable& variable : variables) {
    // A stored value has no dimension for the devices.
    if (flags.backend.per_device()) variable.value.reset();
  }
  HLOPIPE_ASSIGN_OR_RETURN(
      const std::vector<NpzArray> other_variables,
      TakeOtherVariables(*module, variables, load_options.graph, inputs));
  const auto arguments = [&](const Module& current) {
    return GetArguments(flags, inputs, variables, current);
  };
  FailureWatch watch;
  options.instrumentation.push_back(&watch);
  const absl::StatusOr<BackendFlags::Outcome> ran =
      flags.backend.Run(*module, pipeline, options, arguments);
  if (IsFaultOfShardings(ran.status(), watch))
    return Locate(ran.status(), watch, source, load_options);
  HLOPIPE_RETURN_IF_ERROR(ran.status());
  const BackendFlags::Outcome& outcome = *ran;
  if (flags.program.writes_values()) {
    HLOPIPE_RETURN_IF_ERROR(UpdateVariables(outcome.arguments, outcome.result,
                                            flags.backend.max_bytes(),
                                            variables));
  }
  OutputSet outputs;
  HLOPIPE_RETURN_IF_ERROR(flags.program.WriteValues(outputs, other_variables));
  // A report takes the place of printed results, but not that of an archive.
  if (outcome.report.empty() || flags.outputs)
    HLOPIPE_RETURN_IF_ERROR(WriteResults(flags, outcome.result, outputs));
  if (flags.outputs && !files.CheckOutput("the report", "-").ok()) {
    WriteToStderr(outcome.report);
  } else {
    HLOPIPE_RETURN_IF_ERROR(outputs.Write("-", outcome.report));
  }
  HLOPIPE_RETURN_IF_ERROR(CommitRun(outputs));
  flags.program.NoteParameters();
  return absl::OkStatus();
}

}  // namespace

int HloRunMain(int argc, const char* const* argv, const Compiler& compiler,
               const Simulator& simulator, NativeCompiler native) {
  Flags flags(compiler, simulator, native);
  CommandLine command_line(
      "hlo-run",
      "Runs HLO, StableHLO or a TensorFlow graph, and gives its results.");
  command_line
      .Example("hlo-run in.hlo --random-inputs=1",
               "print the results for random inputs")
      .Example("hlo-run in.hlo --inputs=in.npz --outputs=out.npz",
               "from and to NumPy arrays")
      .Example("hlo-run in.hlo --inputs=in.npz --passes=default",
               "optimize it first")
      .Example("hlo-run saved_model --inputs=batches.npz --steps=20",
               "train, from the stored variables")
      .Example("hlo-run in.hlo --random-inputs=1 --backend=cpu --check",
               "compile it, and compare with the interpreter");
  flags.program.AddTo(command_line);
  command_line.Section("Running")
      .Flag("inputs=FILE", &flags.inputs,
            "an .npz of arr_0, arr_1, ... in parameter order; may be repeated")
      .Flag("random-inputs=SEED", &flags.seed, "make up the inputs")
      .Flag("outputs=FILE", &flags.outputs,
            "an .npz to write; without it the results are printed");
  flags.backend.AddTo(command_line);
  flags.passes.AddTo(command_line);
  return RunTool(command_line, argc, argv,
                 [&] { return Run(compiler, flags); });
}

int HloRunMain(int argc, const char* const* argv, const Compiler& compiler,
               const Simulator& simulator) {
  return HloRunMain(argc, argv, compiler, simulator, /*native=*/nullptr);
}

int HloRunMain(int argc, const char* const* argv,
               const absl::StatusOr<Compiler>& compiler,
               const Simulator& simulator) {
  if (compiler.ok()) return HloRunMain(argc, argv, *compiler, simulator);
  PrintError("hlo-run", compiler.status());
  return ExitCode(compiler.status());
}

}  // namespace hlopipe
