#include "compiler/api/c/options.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/str_split.h"
#include "compiler/api/c/errors.h"
#include "compiler/api/c/hlopipe.h"
#include "compiler/api/hlopipe.h"
#include "compiler/api/variables.h"
#include "hlo/base/out_of_memory.h"
#include "hlo/base/suggest.h"
#include "hlo/io/detect_format.h"
#include "hlo/io/input.h"

namespace hlopipe::c_api {
namespace {

using Options = hlopipe_options;
using Value = std::string_view;

// `choices` are separated by '|'.
absl::Status CheckChoice(Value value, std::string_view choices) {
  const std::vector<std::string_view> all = absl::StrSplit(choices, '|');
  if (absl::c_linear_search(all, value)) return absl::OkStatus();
  return InvalidArgument("'", value, "' is not one of ", choices);
}

absl::Status Switch(Value value, bool& setting, bool if_true = true) {
  HLOPIPE_RETURN_IF_ERROR(CheckChoice(value, "true|false"));
  setting = (value == "true") == if_true;
  return absl::OkStatus();
}

absl::Status Assign(Value value, std::string& setting) {
  setting = value;
  return absl::OkStatus();
}

absl::Status Append(Value value, std::vector<std::string>& setting) {
  setting.emplace_back(value);
  return absl::OkStatus();
}

absl::Status SetFormat(Options& options, Value value) {
  HLOPIPE_RETURN_IF_ERROR(CheckChoice(value, kFormatNames));
  return Assign(value, options.load.format);
}

absl::Status SetNumerics(Options& options, Value value) {
  HLOPIPE_RETURN_IF_ERROR(CheckChoice(value, kNumericsNames));
  options.run.numerics = NumericsNamed(value).value_or(Numerics::kDefault);
  return absl::OkStatus();
}

absl::Status SetVariables(Options& options, Value value) {
  HLOPIPE_RETURN_IF_ERROR(CheckChoice(value, kExposedVariablesNames));
  options.load.graph.lowering.exposed_variables = ExposedVariablesNamed(value);
  return absl::OkStatus();
}

absl::Status SetPasses(Options& options, Value value) {
  HLOPIPE_RETURN_IF_ERROR(Compiler().passes().Parse(value).status());
  return Assign(value, options.passes);
}

absl::Status AddPolicies(Options& options, Value value) {
  AttributePolicies policies = options.run.policies;
  HLOPIPE_RETURN_IF_ERROR(policies.Parse(value));
  options.run.policies = std::move(policies);
  return absl::OkStatus();
}

absl::Status AddToTarget(Options& options,
                         absl::FunctionRef<absl::Status(Target&)> add) {
  auto target =
      std::make_unique<Target>(options.target ? *options.target : Target());
  HLOPIPE_RETURN_IF_ERROR(add(*target));
  options.target = std::move(target);
  options.run.target = options.target.get();
  return absl::OkStatus();
}

absl::Status AddTargetFile(Options& options, Value path) {
  HLOPIPE_ASSIGN_OR_RETURN(const Input file, Input::Read(path));
  return AddToTarget(options, [&](Target& target) {
    return ReadTarget(file.name(), file.contents(), target);
  });
}

absl::Status AddTargetJson(Options& options, Value json) {
  return AddToTarget(options, [&](Target& target) {
    return ReadTarget("<target>", json, target);
  });
}

absl::Status AddWithout(Options& options, Value list) {
  return AddToTarget(
      options, [&](Target& target) { return RemoveFromTarget(list, target); });
}

struct Setter {
  std::string_view name;
  absl::Status (*set)(Options& options, Value value);
};

// clang-format off
constexpr Setter kSetters[] = {
    {"format", SetFormat},
    {"input-name", [](Options& o, Value v) { return Assign(v, o.input_name); }},
    {"allow-unknown", [](Options& o, Value v) { return Switch(v, o.load.allow_unknown); }},
    {"feed", [](Options& o, Value v) { return Append(v, o.load.graph.feeds); }},
    {"fetch", [](Options& o, Value v) { return Append(v, o.load.graph.fetches); }},
    {"signature", [](Options& o, Value v) { return Assign(v, o.load.graph.signature); }},
    {"platform", [](Options& o, Value v) { return Assign(v, o.load.platform); }},
    {"variables", SetVariables},
    {"passes", SetPasses},
    {"attr-policy", AddPolicies},
    {"numerics", SetNumerics},
    {"target", AddTargetFile},
    {"target-json", AddTargetJson},
    {"without", AddWithout},
    {"in-place", [](Options& o, Value v) { return Switch(v, o.in_place); }},
    {"elide-constants", [](Options& o, Value v) { return Switch(v, o.print.large_constants, false); }},
    {"hide-metadata", [](Options& o, Value v) { return Switch(v, o.print.metadata, false); }},
    {"hide-layouts", [](Options& o, Value v) { return Switch(v, o.print.layouts, false); }},
    {"color-by", [](Options& o, Value v) { return Assign(v, o.color_by); }},
};
// clang-format on

absl::Status Set(Options& options, std::string_view name, Value value) {
  std::vector<std::string_view> names;
  for (const Setter& setter : kSetters) {
    if (setter.name == name)
      return WithContext(setter.set(options, value), name);
    names.push_back(setter.name);
  }
  return NotFound("unknown option '", name, "'", DidYouMean(name, names));
}

}  // namespace

extern "C" {

hlopipe_options* hlopipe_options_new() {
  hlopipe_options* options = nullptr;
  CompletesInMemory([&] { options = new hlopipe_options; });
  return options;
}

void hlopipe_options_free(hlopipe_options* options) { delete options; }

hlopipe_error* hlopipe_options_set(hlopipe_options* options, const char* name,
                                   const char* value) {
  HLOPIPE_REQUIRE_ARGUMENT(options);
  HLOPIPE_REQUIRE_ARGUMENT(name);
  HLOPIPE_REQUIRE_ARGUMENT(value);
  return ErrorOf([&] { return Set(*options, name, value); });
}

hlopipe_error* hlopipe_options_set_config(hlopipe_options* options,
                                          const void* data, size_t size) {
  HLOPIPE_REQUIRE_ARGUMENT(options);
  if (size == 0)
    return ErrorOf([] { return InvalidArgument("the config is empty"); });
  HLOPIPE_REQUIRE_ARGUMENT(data);
  return ErrorOf([&] {
    GraphLoadOptions& graph = options->load.graph;
    graph.config_contents.assign(static_cast<const char*>(data), size);
    return Assign("<config>", graph.config);
  });
}

hlopipe_error* hlopipe_options_set_warning_handler(
    hlopipe_options* options,
    void (*handler)(void* context, const char* message), void* context) {
  HLOPIPE_REQUIRE_ARGUMENT(options);
  options->load.warn = [handler, context](std::string_view message) {
    if (handler != nullptr) handler(context, std::string(message).c_str());
  };
  return nullptr;
}

hlopipe_error* hlopipe_options_set_deadline(hlopipe_options* options,
                                            double seconds) {
  HLOPIPE_REQUIRE_ARGUMENT(options);
  if (std::isnan(seconds))
    return ErrorOf(
        [] { return InvalidArgument("the deadline is not a number"); });
  return ErrorOf([&] {
    if (absl::IsCancelled(options->cancellation->Check()))
      return absl::OkStatus();
    constexpr double kCentury = 3.2e9;  // The clock counts up to three.
    const std::chrono::duration<double> timeout(
        std::clamp(seconds, 0.0, kCentury));
    options->cancellation = std::make_unique<Cancellation>(
        std::chrono::duration_cast<Cancellation::Clock::duration>(timeout));
    return absl::OkStatus();
  });
}

void hlopipe_options_cancel(hlopipe_options* options) {
  if (options != nullptr) options->cancellation->Cancel();
}

}  // extern "C"
}  // namespace hlopipe::c_api
