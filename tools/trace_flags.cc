#include "tools/trace_flags.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/flags/flags.h"
#include "compiler/flags/pass_flags.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/terminal.h"
#include "hlo/ir/module.h"
#include "hlo/text/printer.h"
#include "passes/core/options.h"
#include "passes/core/registry.h"
#include "passes/core/target.h"

namespace hlopipe {
namespace {

absl::StatusOr<absl::flat_hash_set<std::string>> NamedPasses(
    const PassRegistry& registry, std::string_view flag,
    std::vector<std::string> values) {
  absl::c_replace(values, std::string(), std::string(PassPrinter::kAll));
  absl::flat_hash_set<std::string> passes;
  for (const std::string& pass : CommaSeparated(values)) {
    passes.insert(pass);
    if (pass == PassPrinter::kAll) continue;
    HLOPIPE_RETURN_IF_ERROR(CheckPassName(registry, flag, pass));
    if (registry.entries().at(pass).factory == nullptr)
      return UsageError(
          absl::StrCat(flag, ": '", pass,
                       "' is a pipeline; name its passes, or none for all"));
  }
  return passes;
}

}  // namespace

void TraceFlags::AddTo(CommandLine& command_line) {
  program_ = command_line.program();
  command_line.Section("Watching passes")
      .RareFlag("print-before[=PASSES]", &print_before_,
                "show the module before these passes, or before all")
      .Flag("print-after[=PASSES]", &print_after_,
            "show the module after these passes, or after all")
      .Flag("print-diff[=PASSES]", &print_diff_,
            "show only the lines that they changed")
      .Flag("stats", &stats_, "time and rewrites per pass, work per attribute")
      .RareFlag("bisect-limit=N", &bisect_limit_,
                "do only the first N rewrites, and name the last");
}

absl::Status TraceFlags::Check(const PassRegistry& registry) {
  if (bisect_limit_.value_or(0) < 0)
    return UsageError("--bisect-limit must not be negative");
  HLOPIPE_ASSIGN_OR_RETURN(
      printing_.before, NamedPasses(registry, "--print-before", print_before_));
  HLOPIPE_ASSIGN_OR_RETURN(
      printing_.after, NamedPasses(registry, "--print-after", print_after_));
  HLOPIPE_ASSIGN_OR_RETURN(printing_.diff,
                           NamedPasses(registry, "--print-diff", print_diff_));
  return absl::OkStatus();
}

void TraceFlags::Start(const PrintOptions& print, RunOptions& options) {
  std::vector<Instrumentation*>& hooks = options.instrumentation;
  if (!print_before_.empty() || !print_after_.empty() || !print_diff_.empty()) {
    printing_.print = print;
    printing_.color = StderrHasColor();
    hooks.push_back(&printer_.emplace(printing_, WriteToStderr));
  }
  if (bisect_limit_) hooks.push_back(&last_rewrite_.emplace());
  if (StderrIsTerminal()) hooks.push_back(&progress_.emplace(WriteToStderr));
  if (stats_) hooks.push_back(&statistics_.emplace());
  target_ = options.target;
}

void TraceFlags::Finish(const Module& module, bool succeeded) const {
  if (last_rewrite_) PrintNote(program_, DescribeBisection());
  if (!statistics_ || !succeeded) return;
  WriteToStderr(absl::StrCat(
      statistics_->Table(), "\n",
      CostTable(module, target_ ? &target_->custom_calls() : nullptr,
                statistics_->trips()),
      MemoryTable(module, target_)));
}

std::string TraceFlags::DescribeBisection() const {
  const int64_t count = last_rewrite_->count();
  if (count == 0) return "no rewrite was done";
  return absl::StrCat(
      count < bisect_limit_ ? "the limit was not reached; " : "",
      "the last rewrite was number ", count, ": ", last_rewrite_->ToString());
}

}  // namespace hlopipe
