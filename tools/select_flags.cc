#include "tools/select_flags.h"

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "compiler/flags/flags.h"
#include "hlo/base/errors.h"
#include "hlo/io/output.h"
#include "hlo/ir/module.h"
#include "hlo/select/extract.h"
#include "hlo/select/filter.h"
#include "hlo/select/selector.h"
#include "hlo/text/printer.h"

namespace hlopipe {

void SelectFlags::AddTo(CommandLine& command_line) {
  command_line
      .Flag("filter=KEY[=VALUE]", &filter_,
            "list only the instructions with this attribute")
      .Flag("extract=KEY=VALUE|NAME", &extract_,
            "cut those instructions out, as a module that runs");
}

absl::Status SelectFlags::Check(const OutputFlags& output) const {
  if (!filter_) return absl::OkStatus();
  if (output.format() != "hlo")
    return UsageError(
        "--filter makes text; --extract makes a module in any format");
  const PrintOptions print = output.print_options();
  if (print.canonical_names || print.style == PrintOptions::Style::kCanonical)
    return UsageError("--filter cannot print canonical names; --extract can");
  return absl::OkStatus();
}

absl::Status SelectFlags::ApplyExtract(
    Module& module, const AttributePolicies& policies) const {
  if (!extract_) return absl::OkStatus();
  const Selector selector = absl::StrContains(*extract_, '=')
                                ? Selector::ByAttribute(*extract_)
                                : Selector::ByName(*extract_);
  const auto is_pinned = [&](std::string_view key) {
    return policies.Of(key) == Policy::kPin;
  };
  return WithContext(Extract(selector, module, is_pinned), "--extract");
}

absl::Status SelectFlags::WriteFiltered(const Module& module,
                                        const PrintOptions& options,
                                        Output& output) const {
  const absl::StatusOr<std::string> text =
      PrintMatches(module, Selector::ByAttribute(*filter_), options);
  if (text.ok()) output.Append(*text);
  return WithContext(text.status(), "--filter");
}

}  // namespace hlopipe
