#include "tools/backend_flags.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/stopwatch.h"
#include "hlo/eval/closeness.h"
#include "passes/builtin.h"
#include "passes/core/markers.h"
#include "passes/core/target.h"
#include "tools/hlo_run_devices.h"
#include "tools/hlo_run_steps.h"

namespace hlopipe {
namespace {

constexpr int64_t kDefaultTimedRuns = 10;

// Half of what the process can have, so that running out is an error message.
int64_t DefaultMaxBytes() {
  uint64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit; getrlimit(resource, &limit) == 0)
      bytes = std::min<uint64_t>(bytes, limit.rlim_cur);
  }
  return static_cast<int64_t>(bytes / 2);
}

absl::StatusOr<std::string> TimeRuns(
    int64_t runs, absl::FunctionRef<absl::StatusOr<Literal>()> run) {
  std::vector<double> seconds;
  for (Stopwatch stopwatch; std::ssize(seconds) < runs;
       seconds.push_back(stopwatch.Lap()))
    HLOPIPE_RETURN_IF_ERROR(run().status());
  absl::c_sort(seconds);
  return absl::StrFormat("run: %.3f ms (median of %d; least %.3f ms)\n",
                         1e3 * seconds[runs / 2], runs, 1e3 * seconds[0]);
}

std::string FormatProfile(
    std::string_view key,
    const std::vector<NativeProgram::ProfileEntry>& entries) {
  double total = 0;
  for (const NativeProgram::ProfileEntry& entry : entries)
    total += entry.seconds;
  std::string table = absl::StrFormat("%10s %6s  %s\n", "ms", "share", key);
  for (const auto& [value, seconds] : entries) {
    absl::StrAppendFormat(
        &table, "%10.3f %5.1f%%  %s\n", 1e3 * seconds,
        total > 0 ? 100 * seconds / total : 0,
        value ? absl::StrCat("\"", absl::Utf8SafeCEscape(*value), "\"")
              : "(none)");
  }
  return table;
}

// Only the interpreter can run them as they are.
absl::Status PartitionManualRegions(Module& module, const RunOptions& options) {
  bool has_regions = false;
  for (const Computation* computation : module.computations()) {
    for (const Instruction* instruction : computation->instructions())
      has_regions |= IsManualBoundary(instruction);
  }
  if (!has_regions) return absl::OkStatus();
  HLOPIPE_ASSIGN_OR_RETURN(const Pipeline pipeline,
                           BuiltInPasses().Parse("spmd"));
  return pipeline.Run(module, options).status();
}

}  // namespace

BackendFlags::BackendFlags(NativeCompiler native, Simulator simulator)
    : native_(native),
      simulator_(std::move(simulator)),
      limits_{.max_bytes = DefaultMaxBytes()} {}

void BackendFlags::AddTo(CommandLine& command_line) {
  const auto set_timed_runs = [this](std::string_view text) {
    timed_runs_ = kDefaultTimedRuns;
    const bool ok = text.empty() ||
                    (absl::SimpleAtoi(text, &timed_runs_) && timed_runs_ > 0);
    return ok ? absl::OkStatus()
              : InvalidArgument("'", text, "' is not a positive number");
  };
  command_line.Section("Backend")
      .Flag("backend=interpreter|cpu|simulator", &backend_,
            "unless told otherwise, cpu has --passes=default, and simulator "
            "--passes=compile")
      .Flag("per-device", &per_device_,
            "run all devices; each array has a leading dimension for them")
      .Flag("steps=N", &steps_,
            "run N times; variables and other aliased results carry over")
      .Flag("check", &check_,
            "compare with the interpreter on the program as given")
      .Flag("benchmark[=RUNS]", set_timed_runs,
            "report the times to compile and to run")
      .Flag("profile=KEY", &profile_key_,
            "report the time for each value of a frontend attribute")
      .Flag("max-work=N", &limits_.max_work,
            "the interpreter gives up after about N scalar operations")
      .Flag("max-bytes=N", &limits_.max_bytes,
            "give up rather than hold more than N bytes");
}

absl::Status BackendFlags::Check() const {
  if (limits_.max_work < 0 || limits_.max_bytes < 0)
    return UsageError("--max-work and --max-bytes cannot be negative");
  if (steps() < 1) return UsageError("--steps must be at least 1");
  if (compiles() && native_ == nullptr)
    return UsageError("this hlo-run has no --backend=cpu");
  if (profile_key_ && !compiles())
    return UsageError("--profile needs --backend=cpu");
  if (profile_key_ && !IsValidAttributeKey(*profile_key_))
    return UsageError(absl::StrCat("--profile: '", *profile_key_,
                                   "' is not the key of an attribute"));
  return absl::OkStatus();
}

absl::StatusOr<BackendFlags::Outcome> BackendFlags::Run(
    Module& module, const Pipeline& pipeline, const RunOptions& options,
    ArgumentSource arguments_of) const {
  HLOPIPE_ASSIGN_OR_RETURN(std::vector<Literal> arguments,
                           arguments_of(module));
  uint64_t random_draws = 0;
  EvaluationOptions evaluation = limits_;
  evaluation.random_draws = &random_draws;
  if (options.target != nullptr)
    evaluation.custom_calls = &options.target->custom_calls();
  // Passes may drop the aliases.
  const Steps all_steps = {steps(), CarriedArrays(module), per_device_,
                           limits_.max_bytes};
  const auto repeat = [&](const auto& step) {
    random_draws = 0;
    return steps_ ? RunSteps(module, all_steps, arguments, step)
                  : step(arguments);
  };
  const auto interpret = [&](absl::Span<const Literal> values) {
    return Interpret(module, values, per_device_, evaluation);
  };
  HLOPIPE_ASSIGN_OR_RETURN(const Literal reference,
                           check_ ? repeat(interpret) : Literal());

  Stopwatch stopwatch;
  const bool was_partitioned = module.is_partitioned();
  HLOPIPE_RETURN_IF_ERROR(pipeline.Run(module, options).status());
  if (per_device_ && module.is_partitioned() != was_partitioned) {
    HLOPIPE_ASSIGN_OR_RETURN(arguments, arguments_of(module));
  }
  std::optional<NativeProgram> executable;
  DeviceGrid devices;
  if (compiles()) {
    if (!per_device_)
      HLOPIPE_RETURN_IF_ERROR(PartitionManualRegions(module, options));
    HLOPIPE_ASSIGN_OR_RETURN(devices, DevicesToRun(module, per_device_));
    HLOPIPE_ASSIGN_OR_RETURN(
        executable, native_(module, devices, options, limits_.max_bytes,
                            profile_key_.value_or("")));
  }
  const double compile_seconds = stopwatch.Lap();

  const auto step = [&](absl::Span<const Literal> values) {
    if (simulates()) {
      EvaluationOptions limits = limits_;
      limits.random_draws = &random_draws;
      return Simulate(simulator_, options.target, module, values, per_device_,
                      limits);
    }
    return executable ? RunOnDevices(module, devices, values, per_device_,
                                     limits_.max_bytes, executable->run)
                      : interpret(values);
  };
  const auto run = [&] { return repeat(step); };
  Outcome outcome = {arguments};
  HLOPIPE_ASSIGN_OR_RETURN(outcome.result, run());
  const double first_run_seconds = stopwatch.Lap();
  if (check_) {
    HLOPIPE_RETURN_IF_ERROR(
        WithContext(CheckClose(reference, outcome.result, Closeness::kByArray),
                    "the result is not the interpreter's"));
    outcome.report +=
        "check: the results are the interpreter's, within rounding\n";
  }
  if (timed_runs_ > 0) {
    HLOPIPE_ASSIGN_OR_RETURN(const std::string times,
                             TimeRuns(timed_runs_, run));
    absl::StrAppendFormat(
        &outcome.report, "compile: %.3f ms\nfirst run: %.3f ms\n%s",
        1e3 * compile_seconds, 1e3 * first_run_seconds, times);
  }
  if (profile_key_) {
    // Time a further run, since the first also paid for page faults and for
    // starting threads.
    HLOPIPE_RETURN_IF_ERROR(run().status());
    outcome.report += FormatProfile(*profile_key_, executable->profile());
  }
  return outcome;
}

}  // namespace hlopipe
