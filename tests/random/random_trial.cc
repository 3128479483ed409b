#include "tests/random/random_trial.h"

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/clone.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "hlo/verify/verifier.h"
#include "passes/builtin.h"
#include "passes/testing/checked_run.h"
#include "passes/testing/shrink.h"

namespace hlopipe {
namespace {

constexpr std::string_view kPolicies[] = {"*=root", "probe=pin",
                                          "*=root,layer=union,probe=pin",
                                          "layer=union", "*=root"};

absl::Status Try(const Module& module, const Pipeline& pipeline,
                 std::string_view policies, Numerics numerics) {
  RunOptions options = {.numerics = numerics};
  HLOPIPE_RETURN_IF_ERROR(options.policies.Parse(policies));
  return RunChecked(pipeline, *CloneModule(module), std::move(options),
                    {.needs_values = false})
      .status();
}

std::string_view Setting(std::string_view file, std::string_view prefix) {
  for (std::string_view line : absl::StrSplit(file, '\n')) {
    if (absl::ConsumePrefix(&line, prefix)) return line;
  }
  return "";
}

}  // namespace

absl::StatusOr<RandomTrial> RandomTrial::Create(
    std::vector<std::string> pipelines) {
  const PassRegistry registry = BuiltInPasses();
  if (pipelines.empty()) {
    for (const auto& [name, entry] : registry.entries())
      pipelines.push_back(name);
  }
  RandomTrial trial;
  HLOPIPE_ASSIGN_OR_RETURN(trial.fusion_, registry.Parse("fusion"));
  for (const std::string& text : pipelines) {
    HLOPIPE_ASSIGN_OR_RETURN(Pipeline pipeline, registry.Parse(text));
    trial.pipelines_.emplace_back(text, std::move(pipeline));
  }
  return trial;
}

absl::Status RandomTrial::Run(uint64_t seed,
                              const std::vector<Opcode>& opcodes) const {
  const Numerics numerics =
      seed % 2 == 0 ? Numerics::kStrict : Numerics::kDefault;
  const std::string_view policies = kPolicies[seed % std::size(kPolicies)];
  const std::unique_ptr<Module> module =
      RandomModule(seed, {.numerics = numerics, .opcodes = opcodes});
  HLOPIPE_RETURN_IF_ERROR(WithContext(
      VerifyModule(*module),
      absl::StrCat("seed ", seed, " gives a module that does not verify")));
  if (seed % 7 == 0) HLOPIPE_RETURN_IF_ERROR(fusion_.Run(*module).status());
  for (const auto& [passes, pipeline] : pipelines_) {
    if (Try(*module, pipeline, policies, numerics).ok()) continue;
    const std::unique_ptr<Module> shrunk =
        Shrink(*module, [&](const Module& smaller) {
          return !Try(smaller, pipeline, policies, numerics).ok();
        });
    const std::string problem = absl::StrReplaceAll(
        Try(*shrunk, pipeline, policies, numerics).message(), {{"\n", " "}});
    return Internal(
        "// passes: ", passes, "\n// policies: ", policies,
        "\n// numerics: ", numerics == Numerics::kStrict ? "strict" : "default",
        "\n// seed ", seed, ": ", problem, "\n", PrintModule(*shrunk));
  }
  return absl::OkStatus();
}

absl::Status RandomTrial::Replay(std::string_view file) {
  HLOPIPE_ASSIGN_OR_RETURN(const Pipeline pipeline,
                           BuiltInPasses().Parse(Setting(file, "// passes: ")));
  HLOPIPE_ASSIGN_OR_RETURN(const std::unique_ptr<Module> module,
                           ParseModule(file));
  HLOPIPE_RETURN_IF_ERROR(VerifyModule(*module));
  return Try(*module, pipeline, Setting(file, "// policies: "),
             Setting(file, "// numerics: ") == "strict" ? Numerics::kStrict
                                                        : Numerics::kDefault);
}

}  // namespace hlopipe
