#include "compiler/flags/flags.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/cord.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/suggest.h"
#include "hlo/io/terminal.h"

namespace hlopipe {
namespace {

constexpr std::string_view kUsagePayload = "hlopipe/usage";
constexpr size_t kHelpColumn = 28;
constexpr size_t kHelpWidth = 100;

struct Store {
  absl::Status operator()(bool* target) const {
    if (absl::SimpleAtob(value, target)) return absl::OkStatus();
    return InvalidArgument("expected true or false, got '", value, "'");
  }
  absl::Status operator()(int64_t* target) const {
    if (absl::SimpleAtoi(value, target)) return absl::OkStatus();
    return InvalidArgument("expected an integer, got '", value, "'");
  }
  absl::Status operator()(std::string* target) const {
    *target = value;
    return absl::OkStatus();
  }
  template <typename T>
  absl::Status operator()(std::optional<T>* target) const {
    return (*this)(&target->emplace());
  }
  absl::Status operator()(std::vector<std::string>* target) const {
    return (*this)(&target->emplace_back());
  }
  absl::Status operator()(
      const std::function<absl::Status(std::string_view)>& target) const {
    return target(value);
  }

  std::string_view value;
};

absl::Status CheckChoice(std::string_view placeholder, std::string_view value) {
  if (!absl::StrContains(placeholder, '|') ||
      absl::c_any_of(placeholder, absl::ascii_isupper)) {
    return absl::OkStatus();
  }
  const std::vector<std::string_view> choices =
      absl::StrSplit(placeholder, '|');
  if (absl::c_linear_search(choices, value)) return absl::OkStatus();
  return InvalidArgument("'", value, "' is not one of ",
                         absl::StrJoin(choices, ", "),
                         DidYouMean(value, choices));
}

absl::Status AsUsageError(const absl::Status& status, std::string_view what) {
  if (status.ok()) return status;
  return UsageError(absl::StrCat(what, ": ", status.message()));
}

bool SameName(std::string_view a, std::string_view b) {
  const auto fold = [](char c) { return c == '_' ? '-' : c; };
  return absl::c_equal(a, b,
                       [&](char x, char y) { return fold(x) == fold(y); });
}

std::string Dashed(std::string_view name) {
  return absl::StrCat(name.size() == 1 ? "-" : "--", name);
}

bool IsList(const CommandLine::Target& target) {
  return std::holds_alternative<std::vector<std::string>*>(target);
}

bool IsOptional(const CommandLine::Target& target) {
  return IsList(target) ||
         std::holds_alternative<std::optional<std::string>*>(target) ||
         std::holds_alternative<std::optional<int64_t>*>(target);
}

// `term`, and beside it `description`, wrapped.
std::string HelpRow(std::string_view term, std::string_view description) {
  std::string rows;
  std::string line = absl::StrCat("  ", term, " ");
  bool line_is_full = line.size() >= kHelpColumn;
  for (const std::string_view word : absl::StrSplit(description, ' ')) {
    if (line_is_full || line.size() + 1 + word.size() > kHelpWidth) {
      absl::StrAppend(&rows, absl::StripTrailingAsciiWhitespace(line), "\n");
      line.clear();
      line_is_full = false;
    }
    line.resize(std::max(line.size() + 1, kHelpColumn), ' ');
    line.append(word);
  }
  return absl::StrCat(rows, line, "\n");
}

}  // namespace

CommandLine& CommandLine::Example(std::string_view command,
                                  std::string_view purpose) {
  absl::StrAppend(&examples_, "  ", command, "\n      ", purpose, "\n");
  return *this;
}

CommandLine& CommandLine::Positional(std::string_view name, Target target) {
  positionals_.push_back(
      {.name = std::string(name), .target = std::move(target)});
  return *this;
}

CommandLine& CommandLine::Flag(std::string_view syntax, Target target,
                               std::string_view help) {
  std::pair<std::string, std::string> parts =
      absl::StrSplit(syntax, absl::MaxSplits('=', 1));
  const bool value_is_optional = parts.first.ends_with('[');
  if (value_is_optional) {
    parts.first.pop_back();
    parts.second.pop_back();
  }
  flags_.push_back({.name = std::move(parts.first),
                    .placeholder = std::move(parts.second),
                    .target = std::move(target),
                    .help = std::string(help),
                    .section = section_,
                    .value_is_optional = value_is_optional});
  return *this;
}

CommandLine& CommandLine::RareFlag(std::string_view syntax, Target target,
                                   std::string_view help) {
  Flag(syntax, std::move(target), help);
  flags_.back().is_rare = true;
  return *this;
}

CommandLine& CommandLine::Query(std::string_view name,
                                std::function<std::string()> answer,
                                std::string_view help) {
  Flag(name, {}, help);
  flags_.back().answer = std::move(answer);
  return *this;
}

CommandLine& CommandLine::Section(std::string_view title) {
  section_ = title;
  return *this;
}

absl::Status CommandLine::Parse(absl::Span<const std::string_view> arguments) {
  std::vector<std::string_view> values;
  while (!arguments.empty()) {
    const std::string_view argument = arguments.front();
    if (argument == "--") {
      values.insert(values.end(), arguments.begin() + 1, arguments.end());
      break;
    }
    if (argument.size() > 1 && argument.starts_with('-')) {
      HLOPIPE_RETURN_IF_ERROR(ParseFlag(arguments));
      if (answer_) return absl::OkStatus();
    } else {
      values.push_back(argument);
      arguments.remove_prefix(1);
    }
  }
  return StorePositionals(values);
}

absl::Status CommandLine::ParseFlag(
    absl::Span<const std::string_view>& arguments) {
  std::string_view text = arguments.front();
  arguments.remove_prefix(1);
  text.remove_prefix(text.starts_with("--") ? 2 : 1);
  const std::string_view name = text.substr(0, text.find('='));
  if (name == "help" || name == "h" || SameName(name, "help-all")) {
    answer_ = Help(/*with_rare_flags=*/SameName(name, "help-all"));
    return absl::OkStatus();
  }
  const auto flag = absl::c_find_if(
      flags_, [&](const Parameter& p) { return SameName(p.name, name); });
  if (flag == flags_.end()) return UnknownFlag(name);
  if (flag->answer) {
    answer_ = flag->answer();
    return absl::OkStatus();
  }

  std::string_view value;
  if (name.size() < text.size()) {
    value = text.substr(name.size() + 1);
  } else if (flag->value_is_optional) {
    value = "";
  } else if (flag->placeholder.empty()) {
    value = "true";
  } else if (arguments.empty() || arguments.front().starts_with("--")) {
    return UsageError(absl::StrCat(Dashed(flag->name),
                                   " needs a value: ", flag->placeholder));
  } else {
    value = arguments.front();
    arguments.remove_prefix(1);
  }
  absl::Status status = CheckChoice(flag->placeholder, value);
  if (status.ok()) status = std::visit(Store{value}, flag->target);
  return AsUsageError(status, Dashed(flag->name));
}

absl::Status CommandLine::StorePositionals(
    absl::Span<const std::string_view> values) {
  for (const Parameter& positional : positionals_) {
    if (values.empty() && !IsOptional(positional.target)) {
      return UsageError(absl::StrCat(positional.name, " is missing"));
    }
    while (!values.empty()) {
      HLOPIPE_RETURN_IF_ERROR(
          AsUsageError(std::visit(Store{values.front()}, positional.target),
                       positional.name));
      values.remove_prefix(1);
      if (!IsList(positional.target)) break;
    }
  }
  if (values.empty()) return absl::OkStatus();
  return UsageError(absl::StrCat("unexpected argument '", values.front(), "'"));
}

absl::Status CommandLine::UnknownFlag(std::string_view name) const {
  std::vector<std::string> known = {"--help", "--help-all"};
  for (const Parameter& flag : flags_) known.push_back(Dashed(flag.name));
  const std::vector<std::string_view> candidates(known.begin(), known.end());
  const std::string typed = Dashed(name);
  return UsageError(absl::StrCat("unknown flag '", typed, "'",
                                 DidYouMean(typed, candidates)));
}

std::string CommandLine::Help(bool with_rare_flags) const {
  std::string help = absl::StrCat(program_, ": ", summary_, "\n\n");
  if (!examples_.empty())
    absl::StrAppend(&help, "Examples:\n", examples_, "\n");
  absl::StrAppend(&help, "Usage: ", program_);
  for (const Parameter& positional : positionals_) {
    const bool optional = IsOptional(positional.target);
    absl::StrAppend(&help, optional ? " [" : " ", positional.name,
                    IsList(positional.target) ? "..." : "",
                    optional ? "]" : "");
  }
  absl::StrAppend(&help, flags_.empty() ? "\n" : " [FLAGS]\n");
  return help + FlagsHelp(with_rare_flags);
}

std::string CommandLine::FlagsHelp(bool with_rare_flags) const {
  std::string help;
  std::string_view section;
  int left_out = 0;
  for (const Parameter& flag : flags_) {
    if (flag.is_rare && !with_rare_flags) {
      ++left_out;
      continue;
    }
    if (flag.section != std::exchange(section, flag.section))
      absl::StrAppend(&help, "\n", flag.section, ":\n");
    std::string term = Dashed(flag.name);
    if (flag.value_is_optional) {
      absl::StrAppend(&term, "[=", flag.placeholder, "]");
    } else if (!flag.placeholder.empty()) {
      absl::StrAppend(&term, flag.name.size() == 1 ? " " : "=",
                      flag.placeholder);
    }
    help += HelpRow(term, flag.help);
  }
  if (left_out > 0)
    help +=
        HelpRow("--help-all", absl::StrCat("these and ", left_out, " more"));
  return help;
}

std::vector<std::string> CommaSeparated(
    const std::vector<std::string>& values) {
  return absl::StrSplit(absl::StrJoin(values, ","), ',', absl::SkipEmpty());
}

absl::Status UsageError(std::string_view message) {
  absl::Status status = absl::InvalidArgumentError(message);
  status.SetPayload(kUsagePayload, absl::Cord());
  return status;
}

int ExitCode(const absl::Status& status) {
  if (status.ok()) return 0;
  return status.GetPayload(kUsagePayload).has_value() ? 2 : 1;
}

std::string FormatError(std::string_view program, const absl::Status& status) {
  const std::string_view message =
      absl::StripTrailingAsciiWhitespace(status.message());
  const bool has_place =
      absl::StrContains(message.substr(0, message.find('\n')), ": error: ");
  std::string text = has_place ? "" : absl::StrCat(program, ": error: ");
  absl::StrAppend(&text, message, "\n");
  if (ExitCode(status) == 2) {
    absl::StrAppend(&text, "See '", program, " --help'.\n");
  }
  return text;
}

void WriteToStderr(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void PrintError(std::string_view program, const absl::Status& status) {
  constexpr std::string_view kLabel = "error:";
  std::string text = FormatError(program, status);
  text.replace(text.find(kLabel), kLabel.size(),
               Paint(kLabel, Color::kRed, StderrHasColor()));
  WriteToStderr(text);
}

void PrintWarning(std::string_view program, std::string_view message) {
  WriteToStderr(absl::StrCat(program, ": warning: ", message, "\n"));
}

void PrintNote(std::string_view program, std::string_view message) {
  WriteToStderr(absl::StrCat(program, ": note: ", message, "\n"));
}

}  // namespace hlopipe
