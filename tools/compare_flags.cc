#include "tools/compare_flags.h"

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/api/load.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/warnings.h"
#include "hlo/io/detect_format.h"
#include "hlo/io/input.h"
#include "hlo/io/output.h"
#include "passes/compare/compare.h"
#include "passes/compare/dump_folder.h"
#include "passes/compare/finding.h"
#include "passes/compare/keys.h"
#include "passes/compare/report.h"
#include "tools/process.h"

namespace hlopipe {
namespace {

absl::StatusOr<std::vector<Comparison>> Compare(
    const std::string& first, const std::optional<std::string>& second,
    const LoadOptions& load_options, const CompareOptions& options) {
  const auto load = [&](const std::string& path) {
    return LoadModule(path, load_options);
  };
  if (IsFolder(second.value_or(first)) &&
      !(second && IsSavedModelFolder(*second))) {
    return CompareDumpFolder(second.value_or(first),
                             {.load = load,
                              .warn = load_options.warn,
                              .compare = options,
                              .source = second ? first : ""});
  }
  if (!second) {
    return UsageError(
        absl::StrCat("--compare takes two modules or a folder of dumps, and ",
                     first, " is not a folder"));
  }
  HLOPIPE_ASSIGN_OR_RETURN(const std::unique_ptr<Module> before, load(first));
  HLOPIPE_ASSIGN_OR_RETURN(const std::unique_ptr<Module> after, load(*second));
  return std::vector<Comparison>{CompareModules(*before, *after, options)};
}

// A report without findings must not come of a mistyped key, or of a program
// whose hints never reached the compiler.
absl::Status CheckKeys(const std::vector<Comparison>& comparisons,
                       const KeyFilter& keys, const WarningHandler& warn) {
  std::vector<std::string_view> found;
  for (const Comparison& comparison : comparisons) {
    found.insert(found.end(), comparison.compared_keys.begin(),
                 comparison.compared_keys.end());
  }
  const bool compares_any = !found.empty();
  for (const Comparison& comparison : comparisons) {
    found.insert(found.end(), comparison.ignored_keys.begin(),
                 comparison.ignored_keys.end());
  }
  HLOPIPE_RETURN_IF_ERROR(keys.CheckAgainst(found));
  if (!compares_any) warn("no instruction has a hint to compare");
  return absl::OkStatus();
}

absl::Status FailOnLoss(const std::vector<Comparison>& comparisons,
                        bool only_on_work) {
  size_t losses = 0;
  for (const Comparison& comparison : comparisons) {
    losses +=
        absl::c_count_if(comparison.findings, [&](const Finding& finding) {
          return finding.is_loss() && (finding.is_on_work() || !only_on_work);
        });
  }
  if (losses == 0) return absl::OkStatus();
  return MakeError(absl::StatusCode::kDataLoss, losses,
                   losses == 1 ? " attribute was" : " attributes were",
                   " lost or changed");
}

}  // namespace

void CompareFlags::AddTo(CommandLine& command_line) {
  command_line.Positional("AFTER", &after_)
      .Flag("compare", &compare_,
            "find the hints lost by AFTER, or in a dump folder")
      .RareFlag("compare-report=text|full|json", &report_,
                "full lists every finding, and the work that is gone")
      .RareFlag("compare-keys=KEY,...", &keys_,
                "only these, or PREFIX*; -KEY leaves one out")
      .RareFlag("compare-fail-on=any|work", &fail_on_,
                "work: minor losses leave the exit code 0");
}

void CompareFlags::ListFiles(RunFiles& files) const {
  if (after_) files.AddProgram("AFTER", *after_);
}

absl::Status CompareFlags::Run(const std::string& input, LoadOptions options,
                               const AttributePolicies& policies,
                               std::string_view output) const {
  if (!compare_) {
    return UsageError(after_ ? absl::StrCat("unexpected argument '", *after_,
                                            "': only --compare takes two")
                             : absl::StrCat("--compare-",
                                            report_    ? "report"
                                            : fail_on_ ? "fail-on"
                                                       : "keys",
                                            " needs --compare"));
  }
  CompareOptions compare_options = {.policies = policies};
  for (const std::string& pattern : CommaSeparated(keys_)) {
    if (const absl::Status status = compare_options.keys.Add(pattern);
        !status.ok())
      return UsageError(absl::StrCat("--compare-keys: ", status.message()));
  }
  // Nothing is rewritten, so what a newer XLA wrote need not be understood.
  options.allow_unknown = true;
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<Comparison> comparisons,
                           Compare(input, after_, options, compare_options));
  HLOPIPE_RETURN_IF_ERROR(
      CheckKeys(comparisons, compare_options.keys, options.warn));
  OutputSet outputs;
  HLOPIPE_RETURN_IF_ERROR(outputs.Write(
      output, report_ == "json"
                  ? ComparisonsToJson(comparisons)
                  : ComparisonsToText(comparisons, report_ == "full")));
  // A loss is what the report is for, so it is written all the same.
  HLOPIPE_RETURN_IF_ERROR(CommitRun(outputs));
  return FailOnLoss(comparisons, fail_on_ == "work");
}

}  // namespace hlopipe
