#include "tools/hlo_opt.h"

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/api/hlopipe.h"
#include "compiler/flags/contract_flags.h"
#include "compiler/flags/dump_flags.h"
#include "compiler/flags/flags.h"
#include "compiler/flags/output_flags.h"
#include "compiler/flags/pass_flags.h"
#include "compiler/flags/run_files.h"
#include "hlo/base/errors.h"
#include "hlo/base/release.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/stopwatch.h"
#include "hlo/io/json.h"
#include "hlo/io/output.h"
#include "hlo/ir/module.h"
#include "passes/core/audit.h"
#include "passes/core/options.h"
#include "passes/core/pipeline.h"
#include "passes/instrument/reproducer.h"
#include "passes/view/run_record.h"
#include "tools/compare_flags.h"
#include "tools/heap.h"
#include "tools/input_flags.h"
#include "tools/process.h"
#include "tools/reproducer_flags.h"
#include "tools/select_flags.h"
#include "tools/source.h"
#include "tools/trace_flags.h"

namespace hlopipe {
namespace {

constexpr std::string_view kProgram = "hlo-opt";

struct Timing {
  std::string ToJson() const {
    const Json json = Json::Object({{"read", load.read},
                                    {"verify", load.verify},
                                    {"passes", passes},
                                    {"print", print},
                                    {"total", total},
                                    {"instructions_in", instructions_in},
                                    {"instructions_out", instructions_out}});
    return json.ToString() + "\n";
  }

  LoadTimes load;
  double passes = 0;
  double print = 0;
  double total = 0;
  size_t instructions_in = 0;
  size_t instructions_out = 0;
};

// A module that has been through the passes, and the records of that.
struct Result {
  Audit audit;
  std::unique_ptr<Module> module;
  std::unique_ptr<RunRecord> record;  // Only if a page is to show it.
  Timing timing;
};

class Driver {
 public:
  explicit Driver(const Compiler& compiler) : compiler_(compiler) {}

  void AddFlags(CommandLine& command_line);
  absl::Status Run();

 private:
  absl::Status CheckFlags();
  absl::Status CheckFiles();
  absl::Status RunWhole();
  absl::Status RunSplit();
  absl::Status Compile(const Source& source, Result& result);
  absl::Status Optimize(const Source& source, Result& result);
  absl::Status Write(const Result& result, Output& output) const;

  const Compiler& compiler_;
  RunFiles files_;
  InputFlags input_;
  PassFlags passes_{"default", compiler_.policies(), compiler_.target()};
  ContractFlags contract_;
  CompareFlags compare_;
  TraceFlags trace_;
  OutputFlags output_;
  DumpFlags dump_{output_, files_};
  ReproducerFlags reproducer_;
  SelectFlags select_;
  bool no_verify_ = false;
  bool split_input_ = false;
  std::string timing_path_;

  Pipeline pipeline_;
  RunOptions options_;
};

void Driver::AddFlags(CommandLine& command_line) {
  input_.AddTo(command_line);
  command_line
      .RareFlag("no-verify", &no_verify_,
                "with --passes=none: accept wrong shapes")
      .RareFlag("split-input-file", &split_input_,
                "take each piece between `// -----` lines on its own");
  passes_.AddTo(command_line);
  command_line.Query(
      "list-passes", [this] { return ListPasses(compiler_.passes()); },
      "print the passes and their options");
  contract_.AddTo(command_line);
  compare_.AddTo(command_line);
  trace_.AddTo(command_line);
  dump_.AddTo(command_line);
  reproducer_.AddTo(command_line);
  output_.AddTo(command_line);
  select_.AddTo(command_line);
  command_line
      .RareFlag("timing-json=FILE", &timing_path_, "the seconds of each phase")
      .Query(
          "version",
          [] { return absl::StrCat(kProgram, " (hlopipe) ", kRelease, "\n"); },
          "print the version");
}

absl::Status Driver::Run() {
  HLOPIPE_ASSIGN_OR_RETURN(pipeline_, passes_.MakePipeline(compiler_.passes()));
  HLOPIPE_ASSIGN_OR_RETURN(options_, passes_.MakeRunOptions());
  HLOPIPE_RETURN_IF_ERROR(CheckFlags());
  HLOPIPE_RETURN_IF_ERROR(CheckFiles());
  options_.rewrite_limit = trace_.bisect_limit();
  input_.options().verify = !no_verify_;
  LowerOptions& lowering = input_.options().graph.lowering;
  lowering.ops = &compiler_.ops();
  lowering.kernels = &compiler_.kernels();
  lowering.policies = &options_.policies;
  if (compare_.requested())
    return compare_.Run(input_.path(), input_.MakeOptions(), options_.policies,
                        output_.path());
  return split_input_ ? RunSplit() : RunWhole();
}

absl::Status Driver::CheckFlags() {
  if (no_verify_ && !pipeline_.empty())
    return UsageError(
        "--no-verify needs --passes=none: passes rely on a sound module");
  if (no_verify_ && (trace_.has_stats() || select_.has_extract()))
    return UsageError(
        "--stats and --extract rely on a sound module, so they cannot go with "
        "--no-verify");
  const bool can_be_split =
      output_.format() == "hlo" || output_.format() == "stablehlo";
  if (split_input_ && (!can_be_split || !contract_.audit_path().empty() ||
                       !timing_path_.empty() || input_.writes_values()))
    return UsageError(
        "--split-input-file writes only HLO text or StableHLO: no other "
        "--emit, --audit, --timing-json, --variables-file or "
        "--weights=parameters");
  HLOPIPE_RETURN_IF_ERROR(trace_.Check(compiler_.passes()));
  HLOPIPE_RETURN_IF_ERROR(dump_.Check());
  return select_.Check(output_);
}

absl::Status Driver::CheckFiles() {
  if (compare_.requested()) {
    files_.AddOutput("-o", output_.path());
  } else {
    files_.AddOutput("-o", output_.path(), /*may_replace=*/{"INPUT"});
  }
  files_.AddOutput("--audit", contract_.audit_path());
  files_.AddOutput("--timing-json", timing_path_);
  input_.ListFiles(files_);
  passes_.ListFiles(files_);
  compare_.ListFiles(files_);
  dump_.ListFiles(files_);
  reproducer_.ListFiles(files_);
  return files_.Check();
}

absl::Status Driver::RunWhole() {
  Stopwatch stopwatch;
  HLOPIPE_ASSIGN_OR_RETURN(const Source source, OpenSource(input_.path()));
  const double opening = stopwatch.Lap();
  Result result = {contract_.MakeAudit()};
  HLOPIPE_RETURN_IF_ERROR(Compile(source, result));
  const double compiling = stopwatch.Lap();

  // The other files are written before the module: it may go to a pipe, and
  // could not be taken back if one of them failed.
  OutputSet outputs;
  HLOPIPE_RETURN_IF_ERROR(input_.WriteValues(outputs));
  if (const std::string& path = contract_.audit_path(); !path.empty())
    HLOPIPE_RETURN_IF_ERROR(outputs.Write(path, result.audit.ToJson()));
  stopwatch.Lap();
  HLOPIPE_ASSIGN_OR_RETURN(Output* const output, outputs.Open(output_.path()));
  HLOPIPE_RETURN_IF_ERROR(Write(result, *output));
  Timing& timing = result.timing;
  timing.load.read += opening;
  timing.print = stopwatch.Lap();
  timing.total = opening + compiling + timing.print;
  if (!timing_path_.empty())
    HLOPIPE_RETURN_IF_ERROR(outputs.Write(timing_path_, timing.ToJson()));
  HLOPIPE_RETURN_IF_ERROR(CommitRun(outputs));
  input_.NoteParameters();
  return absl::OkStatus();
}

absl::Status Driver::RunSplit() {
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<Source> sources,
                           OpenSplitSources(input_.path()));
  OutputSet outputs;
  HLOPIPE_ASSIGN_OR_RETURN(Output* const output, outputs.Open(output_.path()));
  size_t failures = 0;
  for (const Source& source : sources) {
    if (&source != &sources.front())
      output->Append(absl::StrCat(kSplitMarker, "\n"));
    Result result = {contract_.MakeAudit()};
    absl::Status status = Compile(source, result);
    if (status.ok()) status = Write(result, *output);
    HLOPIPE_RETURN_IF_ERROR(output->status());
    if (ExitCode(status) == 2) return status;
    if (!status.ok()) {
      PrintError(kProgram, status);
      ++failures;
    }
  }
  if (failures == 0) return CommitRun(outputs);
  // A pipe or a terminal still gets the pieces that succeeded.
  HLOPIPE_RETURN_IF_ERROR(outputs.Flush());
  return InvalidArgument(failures, " of ", sources.size(), " pieces failed");
}

absl::Status Driver::Compile(const Source& source, Result& result) {
  Timing& timing = result.timing;
  LoadOptions options = input_.MakeOptions();
  options.audit = &result.audit;
  HLOPIPE_ASSIGN_OR_RETURN(result.module, source.load(options, &timing.load));
  timing.instructions_in = result.module->instruction_count();
  Stopwatch stopwatch;
  HLOPIPE_RETURN_IF_ERROR(Optimize(source, result));
  timing.passes = stopwatch.Lap();
  timing.instructions_out = result.module->instruction_count();
  return select_.ApplyExtract(*result.module, options_.policies);
}

absl::Status Driver::Optimize(const Source& source, Result& result) {
  Module& module = *result.module;
  RunOptions options = options_;
  options.audit = &result.audit;
  FailureWatch watch;
  options.instrumentation.push_back(&watch);
  if (output_.format() == "html") {
    result.record = std::make_unique<RunRecord>(module, options.target);
    options.instrumentation.push_back(result.record.get());
  }
  HLOPIPE_RETURN_IF_ERROR(dump_.Start(module, options));
  trace_.Start(output_.print_options(), options);
  const absl::Status status =
      contract_.RunChecked(compiler_, pipeline_, std::move(options), module);
  trace_.Finish(module, status.ok());
  if (status.ok()) return dump_.Finish(module);
  return reproducer_.Explain(
      status, watch,
      {compiler_.passes(), source, input_.MakeOptions(), passes_,
       contract_.verify_each(), options_.rewrite_limit});
}

absl::Status Driver::Write(const Result& result, Output& output) const {
  if (select_.has_filter())
    return select_.WriteFiltered(*result.module, output_.print_options(),
                                 output);
  output_.WarnAbout(*result.module);
  return output_.Write(*result.module, output_.format(), output,
                       result.record.get());
}

}  // namespace

int HloOptMain(int argc, const char* const* argv, const Compiler& compiler) {
  CommandLine command_line(kProgram,
                           "Reads HLO, StableHLO or a TensorFlow graph, "
                           "optimizes it, and prints it.");
  command_line
      .Example("hlo-opt graph.pb --config=config.pbtxt",
               "lower and optimize a graph")
      .Example("hlo-opt in.hlo --passes=cse,dce -o out.hlo", "run two passes")
      .Example("hlo-opt in.hlo --audit=audit.json",
               "see what became of the attributes");
  Driver driver(compiler);
  driver.AddFlags(command_line);
  PreferHugePagesForHeap();
  return RunTool(command_line, argc, argv, [&] { return driver.Run(); });
}

int HloOptMain(int argc, const char* const* argv,
               const absl::StatusOr<Compiler>& compiler) {
  if (compiler.ok()) return HloOptMain(argc, argv, *compiler);
  PrintError(kProgram, compiler.status());
  return ExitCode(compiler.status());
}

}  // namespace hlopipe
