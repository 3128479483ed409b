#include "passes/instrument/dumper.h"

#include <array>
#include <string>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/module.h"
#include "re2/re2.h"

namespace hlopipe {

constexpr std::string_view kFirstStage = "before_optimizations";
constexpr std::string_view kLastStage = "after_optimizations";

absl::Status Dumper::Start(const Module& module) {
  return Dump(kFirstStage, module);
}

absl::Status Dumper::Finish(const Module& module) {
  HLOPIPE_RETURN_IF_ERROR(BeforePass("pipeline-end", module));
  return Dump(kLastStage, module);
}

// A name holds the next pass too, so a pass's result is dumped only here.
absl::Status Dumper::BeforePass(std::string_view pass, const Module& module) {
  if (options_.passes == nullptr) return absl::OkStatus();
  const RE2& passes = *options_.passes;
  const bool is_wanted = passes.pattern() == ".*"
                             ? previous_changed_
                             : RE2::PartialMatch(previous_pass_, passes) ||
                                   RE2::PartialMatch(pass, passes);
  if (!is_wanted) return absl::OkStatus();
  return Dump(absl::StrFormat("%04d.hlo-opt.after_%s.before_%s", step_++,
                              previous_pass_, pass),
              module);
}

absl::Status Dumper::AfterPass(std::string_view pass, const Module& module,
                               bool changed) {
  previous_pass_ = pass;
  previous_changed_ = changed;
  return absl::OkStatus();
}

absl::Status Dumper::Dump(std::string_view stage, const Module& module) const {
  return write_(Stem(stage, module), module);
}

std::array<std::string, 2> Dumper::FirstAndLastStems(
    const Module& module) const {
  return {Stem(kFirstStage, module), Stem(kLastStage, module)};
}

std::string Dumper::Stem(std::string_view stage, const Module& module) const {
  // The input chooses the module's name, which must not lead out of the folder
  // or make the file's too long.
  std::string stem = absl::StrFormat("module_%04d.%.100s.%s",
                                     options_.module_id, module.name(), stage);
  absl::c_replace_if(
      stem,
      [](char c) { return !absl::ascii_isalnum(c) && c != '.' && c != '-'; },
      '_');
  return stem;
}

}  // namespace hlopipe
