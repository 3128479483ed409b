#include "tests/random/random_trial.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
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
#include "hlo/verify/xla_constraints.h"
#include "passes/builtin.h"
#include "passes/testing/checked_run.h"
#include "passes/testing/random_dynamic_module.h"
#include "passes/testing/random_markers.h"
#include "passes/testing/shrink.h"
#include "tests/random/marker_rules.h"
#include "tests/random/poisoned_padding.h"
#include "tests/random/sharded_module.h"

namespace hlopipe {
namespace {

constexpr std::string_view kPolicies[] = {"*=root", "probe=pin",
                                          "*=root,layer=union,probe=pin",
                                          "layer=union", "*=root"};
// The lengths of these lists and the periods in Draw share no factor, so that
// seeds meet every combination.
constexpr Numerics kNumerics[] = {Numerics::kStrict, Numerics::kDefault,
                                  Numerics::kFast};

// These change the types that devices send one another, which the stand-ins for
// transfers tell apart. passes/legalize/types tries them on random modules.
constexpr std::string_view kTypeChangers[] = {
    "complex-expander", "int64-expander", "narrow-float-expander",
    "narrow-integer-expander", "x64-demotion"};

// What a seed picks besides the module.
struct Settings {
  explicit Settings(uint64_t seed)
      : numerics(kNumerics[seed % std::size(kNumerics)]),
        policies(kPolicies[seed % std::size(kPolicies)]) {}
  Settings(Numerics numerics, std::string_view policies)
      : numerics(numerics), policies(policies) {}

  Numerics numerics;
  std::string_view policies;
  bool needs_values = false;  // See Checks.
};

// Gives the module after the pipeline, or null if that changes nothing.
absl::StatusOr<std::unique_ptr<Module>> Try(const Module& module,
                                            std::string_view passes,
                                            const Pipeline& pipeline,
                                            const Settings& settings) {
  RunOptions options = {.numerics = settings.numerics};
  options.warn = nullptr;
  HLOPIPE_RETURN_IF_ERROR(options.policies.Parse(settings.policies));
  std::unique_ptr<Module> result = CloneModule(module);
  // The entry then takes other arguments.
  const bool pads_entry = absl::StrContains(passes, "static_entry");
  HLOPIPE_ASSIGN_OR_RETURN(const bool changed,
                           RunChecked(pipeline, *result, std::move(options),
                                      {.same_values = !pads_entry,
                                       .needs_values = settings.needs_values}));
  if (pads_entry)
    HLOPIPE_RETURN_IF_ERROR(CheckPaddingIsIgnored(module, *result));
  if (!changed) return nullptr;
  HLOPIPE_RETURN_IF_ERROR(CheckMarkers(module, *result));
  if (CheckXlaConstraints(module).ok())
    HLOPIPE_RETURN_IF_ERROR(CheckXlaConstraints(*result));
  return result;
}

// An error holds the shrunk module, as a file that Replay reads.
absl::Status TryOrShrink(const Module& module, std::string_view passes,
                         const Pipeline& pipeline, const Settings& settings,
                         uint64_t seed, RandomTrial::Sample* sample) {
  const auto result = Try(module, passes, pipeline, settings);
  if (result.ok()) {
    if (sample != nullptr && *result != nullptr)
      sample->outputs.emplace_back(passes, PrintModule(**result));
    return absl::OkStatus();
  }
  // With another code it would be another failure.
  const std::unique_ptr<Module> shrunk =
      Shrink(module, [&](const Module& smaller) {
        return Try(smaller, passes, pipeline, settings).status().code() ==
               result.status().code();
      });
  const std::string problem = absl::StrReplaceAll(
      Try(*shrunk, passes, pipeline, settings).status().message(),
      {{"\n", " "}});
  return Internal("// passes: ", passes, "\n// policies: ", settings.policies,
                  "\n// numerics: ", Name(settings.numerics), "\n// seed ",
                  seed, ": ", problem, "\n", PrintModule(*shrunk));
}

absl::Status Verify(const Module& module, uint64_t seed) {
  return WithContext(
      VerifyModule(module),
      absl::StrCat("seed ", seed, " gives a module that does not verify"));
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
    for (const auto& [name, entry] : registry.entries()) {
      if (!absl::c_linear_search(kTypeChangers, name))
        pipelines.push_back(name);
    }
  }
  RandomTrial trial;
  HLOPIPE_ASSIGN_OR_RETURN(trial.fusion_, registry.Parse("fusion"));
  for (const std::string& text : pipelines) {
    HLOPIPE_ASSIGN_OR_RETURN(Pipeline pipeline, registry.Parse(text));
    trial.pipelines_.emplace_back(text, std::move(pipeline));
  }
  return trial;
}

absl::StatusOr<std::unique_ptr<Module>> RandomTrial::Draw(
    uint64_t seed, const std::vector<Opcode>& opcodes) const {
  std::unique_ptr<Module> module = RandomModule(
      seed, {.numerics = Settings(seed).numerics, .opcodes = opcodes});
  if (seed % 2 == 1) AddRandomMarkers(*module, seed);
  HLOPIPE_RETURN_IF_ERROR(Verify(*module, seed));
  if (seed % 7 == 0) HLOPIPE_RETURN_IF_ERROR(fusion_.Run(*module).status());
  return module;
}

absl::Status RandomTrial::Run(uint64_t seed, const std::vector<Opcode>& opcodes,
                              Sample* sample) const {
  const Settings settings(seed);
  HLOPIPE_ASSIGN_OR_RETURN(const std::unique_ptr<Module> module,
                           Draw(seed, opcodes));
  if (sample != nullptr) sample->input = PrintModule(*module);
  for (const auto& [passes, pipeline] : pipelines_) {
    HLOPIPE_RETURN_IF_ERROR(
        TryOrShrink(*module, passes, pipeline, settings, seed, sample));
  }
  return absl::OkStatus();
}

std::vector<std::string> RandomTrial::PartitioningPipelines() {
  return {"spmd-partitioning", "spmd", "default,spmd,default"};
}

absl::Status RandomTrial::RunSharded(uint64_t seed, Sample* sample) const {
  const std::unique_ptr<Module> module = RandomShardedModule(seed);
  HLOPIPE_RETURN_IF_ERROR(Verify(*module, seed));
  if (sample != nullptr) sample->input = PrintModule(*module);
  const auto& [passes, pipeline] = pipelines_[seed / 2 % pipelines_.size()];
  Settings settings(Numerics::kDefault, Settings(seed).policies);
  settings.needs_values = true;
  return TryOrShrink(*module, passes, pipeline, settings, seed, sample);
}

std::vector<std::string> RandomTrial::PaddingPipelines() {
  return {"dynamic-padder{static_entry}", "dynamic-padder", "default",
          "legalize,default"};
}

absl::Status RandomTrial::RunDynamic(uint64_t seed, Sample* sample) const {
  HLOPIPE_ASSIGN_OR_RETURN(const std::unique_ptr<Module> module,
                           RandomDynamicModule(seed));
  HLOPIPE_RETURN_IF_ERROR(Verify(*module, seed));
  if (sample != nullptr) sample->input = PrintModule(*module);
  Settings settings(Numerics::kDefault, Settings(seed).policies);
  settings.needs_values = true;
  for (const auto& [passes, pipeline] : pipelines_) {
    HLOPIPE_RETURN_IF_ERROR(
        TryOrShrink(*module, passes, pipeline, settings, seed, sample));
  }
  return absl::OkStatus();
}

absl::Status RandomTrial::Replay(std::string_view file) {
  const std::string_view passes = Setting(file, "// passes: ");
  HLOPIPE_ASSIGN_OR_RETURN(const Pipeline pipeline,
                           BuiltInPasses().Parse(passes));
  HLOPIPE_ASSIGN_OR_RETURN(const std::unique_ptr<Module> module,
                           ParseModule(file));
  HLOPIPE_RETURN_IF_ERROR(VerifyModule(*module));
  const std::optional<Numerics> numerics =
      NumericsNamed(Setting(file, "// numerics: "));
  if (!numerics) return InvalidArgument("the file names no numerics");
  return Try(*module, passes, pipeline,
             {*numerics, Setting(file, "// policies: ")})
      .status();
}

}  // namespace hlopipe
