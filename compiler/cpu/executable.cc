#include "compiler/cpu/executable.h"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "compiler/cpu/codegen/codegen.h"
#include "compiler/cpu/codegen/loader.h"
#include "compiler/cpu/plan/plan.h"
#include "compiler/cpu/run/device_threads.h"
#include "compiler/cpu/run/rendezvous.h"
#include "compiler/cpu/run/steps.h"
#include "compiler/cpu/run/stored_code.h"
#include "compiler/cpu/run/workspaces.h"
#include "compiler/cpu/runtime/runtime.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "passes/dynamic/padded_values.h"

namespace hlopipe {
namespace {

using cpu_internal::CompiledCode;
using cpu_internal::Workspaces;

constexpr char kFunctionName[] = "hlopipe.entry";

// Adds the arrays of `value`, and returns whether it has the shape.
bool Flatten(const Literal& value, Shape shape, std::vector<Literal>& arrays) {
  if (value.type() != shape.type() || value.dims() != shape.dims() ||
      value.elements().size() != shape.elements().size())
    return false;
  if (shape.is_array()) arrays.push_back(value.Dense());
  for (size_t i = 0; i < shape.elements().size(); ++i) {
    if (!Flatten(value.elements()[i], shape.element(i), arrays)) return false;
  }
  return true;
}

Literal Allocate(Shape shape, std::vector<Literal>& arrays) {
  if (shape.is_array())
    return arrays.emplace_back(
        Literal::Uninitialized(shape.type(), shape.dims()));
  if (!shape.is_tuple()) return Literal::Token();
  std::vector<Literal> elements;
  for (Shape element : shape.elements())
    elements.push_back(Allocate(element, arrays));
  return Literal::Tuple(std::move(elements));
}

}  // namespace

struct CpuResources {
  cpu_internal::DeviceThreads threads;
  Workspaces workspaces;
};

std::shared_ptr<CpuResources> MakeCpuResources() {
  return std::make_shared<CpuResources>();
}

struct CpuExecutable::State {
  static absl::StatusOr<CpuExecutable> Load(const Module& module,
                                            CompiledCode compiled,
                                            CpuRunOptions options);
  ~State() {
    options.resources->workspaces.Forget(compiled.code.workspace_bytes);
  }

  absl::Status RunDevice(const DeviceArrays& arrays, void* workspace,
                         const cpu_internal::DeviceRun& run);

  CpuRunOptions options;
  CompiledCode compiled;
  cpu_internal::LoadedCode loaded;
  std::vector<cpu_internal::BoundStep> steps;
  std::vector<std::atomic<int64_t>> laps;

  Context context;
  // As the module has them, and as the code does: static, with their sizes.
  ProgramShape signature, padded;
  size_t argument_count = 0, result_count = 0;  // Of arrays.
  // For `context` and the planned module, which are for one thread at a time.
  std::mutex mutex;
};

absl::StatusOr<CpuExecutable> CpuExecutable::State::Load(
    const Module& module, CompiledCode compiled, CpuRunOptions options) {
  if (options.devices.count() < 1)
    return InvalidArgument("a program runs on at least one device");
  if (options.resources == nullptr) options.resources = MakeCpuResources();
  auto state = std::make_unique<State>();
  state->options = std::move(options);
  state->compiled = std::move(compiled);
  ProgramShape &signature = state->signature, &padded = state->padded;
  for (const Instruction* parameter : module.entry()->parameters()) {
    signature.parameters.push_back(Import(state->context, parameter->shape()));
    padded.parameters.push_back(PaddedShape(signature.parameters.back()));
    state->argument_count +=
        cpu_internal::CountArrays(padded.parameters.back());
  }
  signature.result = Import(state->context, module.entry()->root()->shape());
  padded.result = PaddedShape(signature.result);
  state->result_count = cpu_internal::CountArrays(padded.result);

  const cpu_internal::Code& code = state->compiled.code;
  state->laps = std::vector<std::atomic<int64_t>>(code.profiled.size());
  HLOPIPE_ASSIGN_OR_RETURN(state->loaded,
                           cpu_internal::Load(code, kFunctionName));
  cpu_internal::StepBinder binder(state->options.devices);
  for (size_t i = 0; i < code.steps.size(); ++i) {
    HLOPIPE_ASSIGN_OR_RETURN(
        state->steps.emplace_back(),
        binder.Bind(code.steps[i].instruction, state->loaded.combiners[i]));
  }
  return CpuExecutable(std::move(state));
}

absl::Status CpuExecutable::State::RunDevice(
    const DeviceArrays& arrays, void* workspace,
    const cpu_internal::DeviceRun& run) {
  cpu_internal::DeviceContext device(steps, run, absl::MakeSpan(laps));
  absl::InlinedVector<void*, 16> addresses(arrays.arguments.begin(),
                                           arrays.arguments.end());
  addresses.insert(addresses.end(), arrays.results.begin(),
                   arrays.results.end());
  addresses.push_back(workspace);
  addresses.push_back(static_cast<cpu_internal::RunContext*>(&device));
  const cpu_runtime::CoreShare share(options.devices.count());
  const int failure = loaded.function(addresses.data());
  if (failure == 0 || !device.status().ok()) return device.status();
  return Internal(compiled.code.fallible[failure - 1],
                  ": its library failed, perhaps for lack of memory");
}

CpuExecutable::CpuExecutable(std::unique_ptr<State> state)
    : state_(std::move(state)) {}
CpuExecutable::CpuExecutable(CpuExecutable&&) noexcept = default;
CpuExecutable& CpuExecutable::operator=(CpuExecutable&&) noexcept = default;
CpuExecutable::~CpuExecutable() = default;

absl::StatusOr<CpuExecutable> CpuExecutable::Compile(const Module& module,
                                                     const CpuOptions& options,
                                                     CpuRunOptions run) {
  CompiledCode compiled;
  HLOPIPE_ASSIGN_OR_RETURN(compiled.planned,
                           cpu_internal::PlanForCpu(module, options.passes));
  HLOPIPE_ASSIGN_OR_RETURN(
      compiled.code,
      cpu_internal::GenerateCode(*compiled.planned,
                                 {.stage = cpu_internal::Stage::kObjectToLoad,
                                  .function_name = kFunctionName,
                                  .profile_key = run.profile_key,
                                  .max_bytes = options.max_bytes,
                                  .in_place = run.in_place}));
  if (compiled.code.steps.empty()) compiled.planned = nullptr;
  const int64_t workspace_bytes = compiled.code.workspace_bytes,
                result_bytes = module.entry()->root()->shape().ByteSize(),
                limit = options.max_bytes /
                        std::max<int64_t>(run.devices.count(), 1);
  if (result_bytes > limit - workspace_bytes)
    return ResourceExhausted(module.name(), " needs ", workspace_bytes,
                             " bytes to work in and ", result_bytes,
                             " for its results, and the limit is ", limit,
                             run.devices.count() > 1 ? " a device" : "");
  return State::Load(module, std::move(compiled), std::move(run));
}

absl::StatusOr<std::string> CpuExecutable::Store() const {
  if (!state_->options.profile_key.empty())
    return Unimplemented("an executable with a profile cannot be stored");
  const std::lock_guard lock(state_->mutex);
  return StoreCode(state_->compiled);
}

absl::StatusOr<CpuExecutable> CpuExecutable::Restore(const Module& module,
                                                     std::string_view bytes,
                                                     CpuRunOptions run) {
  HLOPIPE_ASSIGN_OR_RETURN(CompiledCode compiled,
                           cpu_internal::RestoreCode(bytes));
  return State::Load(module, std::move(compiled), std::move(run));
}

std::string CpuExecutable::Processor() { return cpu_internal::HostProcessor(); }

absl::StatusOr<Literal> CpuExecutable::Run(
    absl::Span<const Literal> arguments) const {
  const std::vector<Literal> list(arguments.begin(), arguments.end());
  HLOPIPE_ASSIGN_OR_RETURN(std::vector<Literal> results,
                           RunOnDevices({&list, 1}));
  return std::move(results[0]);
}

absl::StatusOr<std::vector<Literal>> CpuExecutable::RunOnDevices(
    absl::Span<const std::vector<Literal>> arguments) const {
  if (state_->options.in_place)
    return InvalidArgument("a program that works in place takes no literals");
  const std::vector<Shape>& parameters = state_->signature.parameters;
  std::vector<Literal> arrays, results;
  for (const std::vector<Literal>& list : arguments) {
    if (list.size() != parameters.size())
      return InvalidArgument("the program takes ", parameters.size(),
                             " arguments, not ", list.size());
    for (size_t i = 0; i < list.size(); ++i) {
      const absl::StatusOr<Literal> padded =
          parameters[i].is_dynamic() ? PadValue(list[i], parameters[i])
                                     : list[i];
      if (padded.ok() && Flatten(*padded, state_->padded.parameters[i], arrays))
        continue;
      const std::lock_guard lock(state_->mutex);
      return InvalidArgument("argument ", i, " is ",
                             list[i].GetShape(state_->context), ", not ",
                             parameters[i]);
    }
    results.push_back(Allocate(state_->padded.result, arrays));
  }
  std::vector<void*> addresses;
  for (Literal& array : arrays) addresses.push_back(array.mutable_data());
  std::vector<DeviceArrays> devices;
  const size_t given = state_->argument_count, made = state_->result_count;
  for (int id = 0; id < std::ssize(arguments); ++id) {
    void* const* first = addresses.data() + id * (given + made);
    devices.push_back({id, {first, given}, {first + given, made}});
  }
  HLOPIPE_RETURN_IF_ERROR(Launch(devices));
  if (!state_->signature.result.is_dynamic()) return results;
  for (Literal& result : results) {
    HLOPIPE_ASSIGN_OR_RETURN(result,
                             CutValue(result, state_->signature.result));
  }
  return results;
}

absl::Status CpuExecutable::Launch(absl::Span<const DeviceArrays> devices,
                                   const pjrt::HostCallContext& context) const {
  State& state = *state_;
  const int64_t count = state.options.devices.count();
  if (std::ssize(devices) != count)
    return InvalidArgument("the program runs on ", count, " devices, not ",
                           devices.size());
  for (const DeviceArrays& device : devices) {
    if (device.arguments.size() != state.argument_count ||
        device.results.size() != state.result_count)
      return InvalidArgument("the program takes ", state.argument_count,
                             " arrays and gives ", state.result_count);
  }
  for (std::atomic<int64_t>& lap : state.laps) lap = 0;

  CpuResources& resources = *state.options.resources;
  absl::InlinedVector<Workspaces::Block, 1> workspaces;
  while (std::ssize(workspaces) < count) {
    workspaces.push_back(resources.workspaces.Take(workspace_bytes()));
    if (workspaces.back().memory == nullptr)
      return ResourceExhausted(
          "the program needs ", workspace_bytes(),
          " bytes to work in, which the system does not give");
  }
  cpu_internal::Rendezvous rendezvous(count);
  const absl::Status started = resources.threads.Run(count, [&](int64_t i) {
    cpu_internal::DeviceRun run = {i, rendezvous, context};
    run.host.device = devices[i].id;
    rendezvous.Finish(
        state.RunDevice(devices[i], workspaces[i].memory.get(), run));
  });
  for (Workspaces::Block& workspace : workspaces)
    resources.workspaces.Return(std::move(workspace));
  return started.ok() ? rendezvous.status() : started;
}

int64_t CpuExecutable::code_bytes() const {
  int64_t bytes = 0;
  for (const std::string& object : state_->compiled.code.parts)
    bytes += std::ssize(object);
  return bytes;
}

int64_t CpuExecutable::workspace_bytes() const {
  return state_->compiled.code.workspace_bytes;
}

std::vector<CpuExecutable::ProfileEntry> CpuExecutable::Profile() const {
  std::vector<ProfileEntry> entries;
  for (size_t slot = 0; slot < state_->laps.size(); ++slot)
    entries.push_back({state_->compiled.code.profiled[slot],
                       1e-9 * static_cast<double>(state_->laps[slot])});
  absl::c_stable_sort(entries,
                      [](const ProfileEntry& a, const ProfileEntry& b) {
                        return a.seconds > b.seconds;
                      });
  return entries;
}

}  // namespace hlopipe
