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
#include "hlo/io/input.h"
#include "hlo/io/output.h"
#include "passes/compare/compare.h"
#include "passes/compare/dump_folder.h"
#include "passes/compare/finding.h"
#include "passes/compare/report.h"
#include "tools/process.h"

namespace hlopipe {
namespace {

absl::StatusOr<std::vector<Comparison>> Compare(
    const std::string& first, const std::optional<std::string>& second,
    const LoadOptions& options, const AttributePolicies& policies) {
  const auto load = [&](const std::string& path) {
    return LoadModule(path, options);
  };
  if (!second) {
    if (!IsFolder(first)) {
      return UsageError(
          absl::StrCat("--compare takes two modules or a folder of dumps, and ",
                       first, " is not a folder"));
    }
    return CompareDumpFolder(
        first, {.load = load, .warn = options.warn, .policies = policies});
  }
  HLOPIPE_ASSIGN_OR_RETURN(const std::unique_ptr<Module> before, load(first));
  HLOPIPE_ASSIGN_OR_RETURN(const std::unique_ptr<Module> after, load(*second));
  return std::vector<Comparison>{CompareModules(*before, *after, policies)};
}

absl::Status FailOnLoss(const std::vector<Comparison>& comparisons) {
  size_t losses = 0;
  for (const Comparison& comparison : comparisons) {
    losses += absl::c_count_if(comparison.findings, [](const Finding& finding) {
      return finding.is_loss();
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
                "full also lists the work that disappeared");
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
                             : "--compare-report needs --compare");
  }
  // Nothing is rewritten, so what a newer XLA wrote need not be understood.
  options.allow_unknown = true;
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<Comparison> comparisons,
                           Compare(input, after_, options, policies));
  OutputSet outputs;
  HLOPIPE_RETURN_IF_ERROR(outputs.Write(
      output, report_ == "json"
                  ? ComparisonsToJson(comparisons)
                  : ComparisonsToText(comparisons, report_ == "full")));
  // A loss is what the report is for, so it is written all the same.
  HLOPIPE_RETURN_IF_ERROR(CommitRun(outputs));
  return FailOnLoss(comparisons);
}

}  // namespace hlopipe
