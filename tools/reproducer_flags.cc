#include "tools/reproducer_flags.h"

#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "compiler/api/load.h"
#include "compiler/flags/flags.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/output.h"
#include "hlo/ir/module.h"
#include "hlo/text/printer.h"
#include "passes/check/contract_checker.h"
#include "passes/core/audit.h"
#include "passes/core/options.h"
#include "passes/core/pipeline.h"

namespace hlopipe {
namespace {

struct Reproducer {
  std::string text;
  std::vector<std::string> arguments;
};

// The user has seen the notes and warnings already.
absl::StatusOr<std::unique_ptr<Module>> LoadQuietly(const FailedRun& run) {
  LoadOptions options = run.load_options;
  options.warn = options.graph.note = [](std::string_view) {};
  return run.source.load(options, nullptr);
}

bool Fails(const Pipeline& pipeline, RunOptions options, bool verify_each,
           Module& module) {
  Audit audit(/*keep_events=*/verify_each);
  options.audit = &audit;
  ContractChecker checker(audit, options.policies);
  if (verify_each) options.instrumentation.push_back(&checker);
  return !pipeline.Run(module, options).ok();
}

absl::StatusOr<Reproducer> ForOnePass(const FailureWatch& watch,
                                      const FailedRun& run) {
  if (watch.failed_pass().empty()) return NotFound("no one pass failed");
  const PassFlags one = run.passes.OnlyPass(watch.failed_pass());
  HLOPIPE_ASSIGN_OR_RETURN(const Pipeline pass, one.MakePipeline(run.registry));
  HLOPIPE_ASSIGN_OR_RETURN(const Pipeline whole,
                           run.passes.MakePipeline(run.registry));
  HLOPIPE_ASSIGN_OR_RETURN(const RunOptions options, one.MakeRunOptions());
  HLOPIPE_ASSIGN_OR_RETURN(const std::unique_ptr<Module> module,
                           LoadQuietly(run));
  RunOptions limited = options;
  limited.rewrite_limit = run.rewrite_limit;
  HLOPIPE_RETURN_IF_ERROR(watch.Replay(whole, limited, *module));
  Reproducer reproducer = {PrintModule(*module), one.ToArguments()};
  if (!Fails(pass, options, run.verify_each, *module))
    return NotFound("the pass does not fail alone");
  return reproducer;
}

absl::StatusOr<Reproducer> ForWholePipeline(const FailedRun& run) {
  HLOPIPE_ASSIGN_OR_RETURN(const std::unique_ptr<Module> module,
                           LoadQuietly(run));
  Reproducer reproducer = {PrintModule(*module), run.passes.ToArguments()};
  if (run.rewrite_limit)
    reproducer.arguments.push_back(
        absl::StrCat("--bisect-limit=", *run.rewrite_limit));
  return reproducer;
}

absl::StatusOr<std::string> ReserveTemporaryPath(OutputSet& outputs) {
  const char* folder = std::getenv("TMPDIR");
  if (folder == nullptr || *folder == '\0') folder = "/tmp";
  return outputs.ReserveUniquePath(absl::StrCat(folder, "/reproducer-"),
                                   ".hlo");
}

void AppendForShell(std::string* command, std::string_view word) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("-_=.,/+:@", c);
  };
  if (absl::c_all_of(word, is_plain)) {
    command->append(word);
  } else {
    absl::StrAppend(command, "'", absl::StrReplaceAll(word, {{"'", R"('\'')"}}),
                    "'");
  }
}

}  // namespace

void ReproducerFlags::AddTo(CommandLine& command_line) {
  program_ = command_line.program();
  command_line.RareFlag("reproducer=FILE", &path_,
                        "where to save the input of a pass that fails, or "
                        "none; without it: a temporary file");
}

void ReproducerFlags::ListFiles(RunFiles& files) const {
  if (path_ != "none") files.AddOutput("--reproducer", path_);
}

absl::Status ReproducerFlags::Explain(const absl::Status& error,
                                      const FailureWatch& watch,
                                      const FailedRun& run) const {
  if (ExitCode(error) == 2) return error;
  // These are reports on the input, and no failures to look into.
  if (IsFaultOfShardings(error, watch))
    return Locate(error, watch, run.source, run.load_options);
  if ((watch.failed_pass() == "legalize" && absl::IsUnimplemented(error)) ||
      watch.failed_pass() == "memory-space-assignment" ||
      watch.failed_pass() == "rematerialization")
    return error;
  // A pipeline that never settles fails between its passes.
  if (watch.failed_pass().empty() && !absl::IsInternal(error)) return error;
  std::string message(absl::StripTrailingAsciiWhitespace(error.message()));
  if (!watch.place().empty()) absl::StrAppend(&message, "\n  ", watch.place());
  if (path_ != "none") {
    const absl::StatusOr<std::string> command = Save(watch, run);
    message += command.ok() ? absl::StrCat("\nTo reproduce it:\n  ", *command)
                            : absl::StrCat("\nNo reproducer was saved: ",
                                           command.status().message());
  }
  return absl::Status(error.code(), message);
}

absl::StatusOr<std::string> ReproducerFlags::Save(const FailureWatch& watch,
                                                  const FailedRun& run) const {
  absl::StatusOr<Reproducer> reproducer = ForOnePass(watch, run);
  if (!reproducer.ok()) reproducer = ForWholePipeline(run);
  if (!reproducer.ok()) return reproducer.status();
  OutputSet outputs;
  std::string path = path_;
  if (path.empty()) {
    HLOPIPE_ASSIGN_OR_RETURN(path, ReserveTemporaryPath(outputs));
  }
  std::vector<std::string>& words = reproducer->arguments;
  words.insert(words.begin(), {program_, path});
  if (run.verify_each) words.emplace_back("--verify-each");
  if (run.load_options.allow_unknown) words.emplace_back("--allow-unknown");
  std::string command = absl::StrJoin(words, " ", AppendForShell);
  HLOPIPE_RETURN_IF_ERROR(outputs.Write(
      path, absl::StrCat("// ", absl::StrReplaceAll(command, {{"\n", "\n// "}}),
                         "\n", reproducer->text)));
  HLOPIPE_RETURN_IF_ERROR(outputs.Commit());
  return command;
}

}  // namespace hlopipe
