// hlo-translate: takes a program to or from MLIR, or compiles it for the CPU.

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "compiler/api/load.h"
#include "compiler/api/output_warnings.h"
#include "compiler/flags/flags.h"
#include "compiler/flags/pass_flags.h"
#include "compiler/flags/run_files.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/output.h"
#include "hlo/ir/module.h"
#include "hlo/stablehlo/stablehlo.h"
#include "hlo/text/printer.h"
#include "passes/builtin.h"
#include "tools/code_flags.h"
#include "tools/input_flags.h"
#include "tools/process.h"

namespace hlopipe {
namespace {

struct Flags {
  InputFlags program;
  PassFlags passes{"none"};
  bool to_mlir = false;
  bool to_hlo = false;
  CodeFlags code;
  std::string output = "-";
  bool hide_metadata = false;
};

absl::Status CheckFiles(const Flags& flags) {
  RunFiles files;
  files.AddOutput("-o", flags.output, /*may_replace=*/{"INPUT"});
  flags.code.ListFiles(flags.output, files);
  flags.program.ListFiles(files);
  flags.passes.ListFiles(files);
  return files.Check();
}

absl::Status WriteStableHlo(const Flags& flags, const Module& module,
                            OutputSet& outputs) {
  HLOPIPE_ASSIGN_OR_RETURN(Output* const output, outputs.Open(flags.output));
  const std::string& path = flags.program.path();
  HLOPIPE_RETURN_IF_ERROR(WithContext(
      PrintStableHlo(module, {.locations = !flags.hide_metadata},
                     [&](std::string_view text) { output->Append(text); }),
      path == "-" ? "<stdin>" : path));
  return output->status();
}

absl::Status WriteHlo(const Flags& flags, const Module& module,
                      const WarningHandler& warn, OutputSet& outputs) {
  HLOPIPE_ASSIGN_OR_RETURN(Output* const output, outputs.Open(flags.output));
  WarnOfWhatTextLacks(module, warn);
  return PrintModule(module, {.metadata = !flags.hide_metadata},
                     [&](std::string_view text) {
                       output->Append(text);
                       return output->status();
                     });
}

absl::Status Run(Flags& flags) {
  if (flags.to_mlir + flags.to_hlo + flags.code.wanted() != 1)
    return UsageError(
        "say what to do: one of --hlo-to-mlir, --mlir-to-hlo and "
        "--emit=linalg|llvm|object");
  HLOPIPE_RETURN_IF_ERROR(flags.code.Check(flags.output));
  HLOPIPE_RETURN_IF_ERROR(CheckFiles(flags));
  if (flags.code.wanted()) flags.passes.SetDefault("default");
  const PassRegistry registry = BuiltInPasses();
  HLOPIPE_ASSIGN_OR_RETURN(const Pipeline pipeline,
                           flags.passes.MakePipeline(registry));
  HLOPIPE_ASSIGN_OR_RETURN(const RunOptions options,
                           flags.passes.MakeRunOptions());
  flags.program.options().graph.lowering.policies = &options.policies;
  const LoadOptions load = flags.program.MakeOptions();
  HLOPIPE_ASSIGN_OR_RETURN(const std::unique_ptr<Module> module,
                           LoadModule(flags.program.path(), load));
  HLOPIPE_RETURN_IF_ERROR(pipeline.Run(*module, options).status());
  OutputSet outputs;
  HLOPIPE_RETURN_IF_ERROR(flags.program.WriteValues(outputs));
  HLOPIPE_RETURN_IF_ERROR(
      flags.to_mlir ? WriteStableHlo(flags, *module, outputs)
      : flags.to_hlo
          ? WriteHlo(flags, *module, load.warn, outputs)
          : flags.code.Write(*module, options, flags.output, outputs));
  HLOPIPE_RETURN_IF_ERROR(CommitRun(outputs));
  flags.program.NoteParameters();
  return absl::OkStatus();
}

int Main(int argc, char** argv) {
  Flags flags;
  CommandLine command_line(
      "hlo-translate",
      "Translates a program to StableHLO, to HLO or to native code.");
  command_line
      .Example("hlo-translate --hlo-to-mlir in.hlo -o out.mlir",
               "StableHLO, with the hints")
      .Example("hlo-translate --hlo-to-mlir saved_model --passes=default",
               "lower and optimize it first")
      .Example("hlo-translate --mlir-to-hlo in.mlir -o out.hlo", "and back")
      .Example("hlo-translate --emit=object saved_model -o lenet.o",
               "a function for C programs, declared in lenet.h");
  flags.program.AddTo(command_line);
  command_line.Section("Output")
      .Flag("hlo-to-mlir", &flags.to_mlir, "write StableHLO")
      .Flag("mlir-to-hlo", &flags.to_hlo, "write HLO text")
      .Flag("o=FILE", &flags.output, "where to write; - is standard output")
      .Flag("hide-metadata", &flags.hide_metadata,
            "print no locations or metadata");
  flags.code.AddTo(command_line);
  flags.passes.AddTo(command_line);
  return RunTool(command_line, argc, argv, [&] { return Run(flags); });
}

}  // namespace
}  // namespace hlopipe

int main(int argc, char** argv) { return hlopipe::Main(argc, argv); }
