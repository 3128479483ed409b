#include "compiler/flags/pass_flags.h"

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/suggest.h"
#include "hlo/io/input.h"
#include "passes/core/target.h"
#include "passes/legalize/target_file.h"

namespace hlopipe {
namespace {

// Pairs have a '=', so anything else is the name of a file.
std::optional<std::string_view> PolicyFile(std::string_view value) {
  if (absl::ConsumePrefix(&value, "@") || !absl::StrContains(value, '='))
    return value;
  return std::nullopt;
}

absl::Status AddPolicies(std::string_view value, AttributePolicies& policies) {
  const std::optional<std::string_view> path = PolicyFile(value);
  if (!path) {
    const absl::Status status = policies.Parse(value);
    return status.ok()
               ? status
               : UsageError(absl::StrCat("--attr-policy: ", status.message()));
  }
  const absl::StatusOr<Input> file = Input::Read(*path, {.allow_empty = true});
  if (!file.ok())
    return UsageError(
        absl::StrCat("--attr-policy takes KEY=POLICY pairs or a file of them: ",
                     file.status().message()));
  return WithContext(policies.Parse(file->contents()), file->name());
}

}  // namespace

void PassFlags::AddTo(CommandLine& command_line) {
  command_line.Section("Passes")
      .Flag("passes=LIST", &passes_,
            absl::StrCat("a,b{n=1},fix(c,d), or none; without it: ",
                         default_passes_))
      .RareFlag("xla_disable_hlo_passes=LIST", &disabled_,
                "leave out these passes, or rules as PASS/RULE")
      .Flag("attr-policy=PAIRS", &policies_,
            "KEY=keep|union|root|pin|agree,... or a file of these")
      .Flag("target=FILE", &target_path_,
            "the chip to compile for, in JSON; see the pass legalize")
      .RareFlag("without=LIST", &without_,
                "opcodes and element types that the chip lacks")
      .RareFlag("numerics=strict|default|fast", &numerics_,
                "strict keeps every bit; fast may round differently")
      .RareFlag("stage=values|laid-out|buffered", &stage_,
                "how far the module has come, if it does not show that");
  program_ = command_line.program();
}

void PassFlags::ListFiles(RunFiles& files) const {
  for (const std::string& value : policies_)
    files.AddInput("--attr-policy", PolicyFile(value).value_or(""));
  files.AddInput("--target", target_path_.value_or(""));
}

absl::StatusOr<const Target*> PassFlags::GetTarget() const {
  if (!target_path_ && without_.empty()) return default_target_;
  if (target_ != nullptr) return target_.get();
  Target target = default_target_ != nullptr ? *default_target_ : Target();
  if (target_path_) {
    const absl::StatusOr<Input> file = Input::Read(*target_path_);
    if (!file.ok()) return WithContext(file.status(), "--target");
    HLOPIPE_RETURN_IF_ERROR(ReadTarget(file->name(), file->contents(), target));
  }
  for (const std::string& list : without_) {
    if (const absl::Status known = RemoveFromTarget(list, target); !known.ok())
      return UsageError(absl::StrCat("--without: ", known.message()));
  }
  target_ = std::make_shared<const Target>(std::move(target));
  return target_.get();
}

absl::StatusOr<Pipeline> PassFlags::MakePipeline(
    const PassRegistry& registry) const {
  const std::vector<std::string> disabled = CommaSeparated(disabled_);
  for (const std::string& name : disabled) {
    if (const absl::Status known = registry.CheckName(name); !known.ok())
      return UsageError(
          absl::StrCat("--xla_disable_hlo_passes: ", known.message()));
  }
  absl::StatusOr<Pipeline> pipeline =
      registry.Parse(passes(), {disabled.begin(), disabled.end()});
  if (!pipeline.ok())
    return UsageError(absl::StrCat("--passes: ", pipeline.status().message()));
  return pipeline;
}

absl::StatusOr<RunOptions> PassFlags::MakeRunOptions() const {
  RunOptions options = {
      .policies = default_policies_,
      .numerics = NumericsNamed(numerics_).value_or(Numerics::kDefault),
      .stage = stage_ == "buffered"   ? Stage::kBuffered
               : stage_ == "laid-out" ? Stage::kLaidOut
                                      : Stage::kValues,
      .warn = std::bind_front(PrintWarning, program_)};
  for (const std::string& value : policies_)
    HLOPIPE_RETURN_IF_ERROR(AddPolicies(value, options.policies));
  HLOPIPE_ASSIGN_OR_RETURN(options.target, GetTarget());
  return options;
}

PassFlags PassFlags::OnlyPass(std::string_view pass) const {
  PassFlags only = *this;
  only.disabled_ = CommaSeparated(disabled_);
  std::erase_if(only.disabled_, [&](std::string_view name) {
    return !name.starts_with(absl::StrCat(pass, "/"));
  });
  const size_t start = passes().find(absl::StrCat(pass, "{"));
  only.passes_ =
      start == std::string::npos
          ? std::string(pass)
          : passes().substr(start, passes().find('}', start) + 1 - start);
  return only;
}

PassFlags PassFlags::WithPasses(std::string_view passes) const {
  PassFlags other = *this;
  other.passes_ = passes;
  return other;
}

std::vector<std::string> PassFlags::ToArguments() const {
  std::vector<std::string> arguments = {"--passes=" + passes()};
  for (const std::string& passes : disabled_)
    arguments.push_back("--xla_disable_hlo_passes=" + passes);
  for (const std::string& policy : policies_)
    arguments.push_back("--attr-policy=" + policy);
  if (target_path_) arguments.push_back("--target=" + *target_path_);
  for (const std::string& list : without_)
    arguments.push_back("--without=" + list);
  if (numerics_ != "default") arguments.push_back("--numerics=" + numerics_);
  if (stage_ != "values") arguments.push_back("--stage=" + stage_);
  return arguments;
}

std::string ListPasses(const PassRegistry& registry) {
  std::string list;
  for (const auto& [name, entry] : registry.entries()) {
    absl::StrAppendFormat(&list, "%-36s %s\n", name, entry.summary);
    for (const PassOption& option : entry.options)
      absl::StrAppendFormat(&list, "  %-34s %s\n",
                            absl::StrCat("{", option.ToString(), "}"),
                            option.summary);
    if (!entry.pipeline.empty())
      absl::StrAppend(&list, "  = ", entry.pipeline, "\n");
  }
  return list;
}

absl::Status CheckPassName(const PassRegistry& registry, std::string_view flag,
                           std::string_view pass) {
  if (registry.entries().contains(pass)) return absl::OkStatus();
  std::vector<std::string_view> names;
  for (const auto& [name, entry] : registry.entries()) names.push_back(name);
  return UsageError(absl::StrCat(flag, ": unknown pass '", pass, "'",
                                 DidYouMean(pass, names)));
}

}  // namespace hlopipe
