#include "compiler/api/hlopipe.h"

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/api/load.h"
#include "compiler/api/output_warnings.h"
#include "compiler/graph/op_registry.h"
#include "compiler/graph/op_spec.h"
#include "compiler/tf2xla/kernels/builtin_kernels.h"
#include "hlo/base/out_of_memory.h"
#include "hlo/io/input.h"
#include "hlo/proto/writer.h"
#include "hlo/stablehlo/stablehlo.h"
#include "hlo/view/dot.h"
#include "passes/builtin.h"
#include "passes/view/page.h"

namespace hlopipe {
namespace {

using ModuleOr = absl::StatusOr<std::unique_ptr<Module>>;

// Work stops in time for want of memory only if it polls a cancellation.
constinit const Cancellation kNeverCancelled;

template <typename T>
absl::StatusOr<T> Guarded(
    absl::FunctionRef<absl::StatusOr<T>()> work,
    absl::FunctionRef<void()> abandon = [] {}) {
  std::optional<T> result;
  const auto store = [&]() -> absl::Status {
    HLOPIPE_ASSIGN_OR_RETURN(result, work());
    return absl::OkStatus();
  };
  HLOPIPE_RETURN_IF_ERROR(GuardMemory(store, abandon));
  return *std::move(result);
}

// Not even a destructor may look at what a failed allocation has left half
// changed, so empty objects take its place.
void Abandon(Module& module, Audit* audit) {
  std::construct_at(&module, "");
  if (audit != nullptr) std::construct_at(audit, audit->keeps_events());
}

absl::Status CheckHasEntry(const Module& module) {
  if (module.entry() != nullptr) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "the module has no entry: it was never built, or it was lost when memory "
      "ran out");
}

template <typename Source>
ModuleOr LoadWith(const Compiler& compiler, const Source& source,
                  LoadOptions options) {
  LowerOptions& lowering = options.graph.lowering;
  if (lowering.ops == nullptr) lowering.ops = &compiler.ops();
  if (lowering.kernels == nullptr) lowering.kernels = &compiler.kernels();
  AttributePolicies policies;
  if (lowering.policies != nullptr) policies = *lowering.policies;
  policies.Inherit(compiler.policies());
  lowering.policies = &policies;
  if (options.cancellation == nullptr) options.cancellation = &kNeverCancelled;
  return LoadModule(source, options);
}

absl::Status CheckKernel(std::string_view op, const Kernel& kernel) {
  if (kernel != nullptr) return absl::OkStatus();
  return InvalidArgument("the kernel of '", op, "' is an empty function");
}

absl::StatusOr<std::string> Render(const Module& module, OutputFormat format,
                                   const OutputOptions& options) {
  switch (format) {
    case OutputFormat::kText:
      WarnOfWhatTextLacks(module, options.warn);
      return PrintModule(module, options.text);
    case OutputFormat::kProto:
      return WriteModuleProto(module, {.warn = options.warn});
    case OutputFormat::kTextProto:
      return WriteModuleProto(module, {.as_text = true, .warn = options.warn});
    case OutputFormat::kDot:
      WarnOfUnusedColorKey(module, options.color_by, options.warn);
      return RenderDot(module, options.color_by);
    case OutputFormat::kHtml:
      WarnOfUnusedColorKey(module, options.color_by, options.warn);
      return RenderPage(module, {.color_by = options.color_by});
    case OutputFormat::kStableHlo: {
      std::string text;
      HLOPIPE_RETURN_IF_ERROR(
          PrintStableHlo(module, {.locations = options.text.metadata},
                         [&](std::string_view chunk) { text += chunk; }));
      return text;
    }
  }
  return InvalidArgument("there is no output format ",
                         static_cast<int>(format));
}

}  // namespace

struct Compiler::State {
  PassRegistry passes = BuiltInPasses();
  AttributePolicies policies;
  std::optional<Target> target;
  OpRegistry ops;
  std::optional<KernelRegistry> kernels;  // Copied when the first is added.
  std::vector<std::function<std::unique_ptr<Instrumentation>()>> hook_makers;
};

Compiler::Compiler() : state_(std::make_unique<State>()) {}
Compiler::Compiler(Compiler&&) noexcept = default;
Compiler& Compiler::operator=(Compiler&&) noexcept = default;
Compiler::~Compiler() = default;

PassRegistry& Compiler::passes() { return state_->passes; }
const PassRegistry& Compiler::passes() const { return state_->passes; }
AttributePolicies& Compiler::policies() { return state_->policies; }
const AttributePolicies& Compiler::policies() const { return state_->policies; }
const OpRegistryInterface& Compiler::ops() const { return state_->ops; }

const KernelRegistry& Compiler::kernels() const {
  return state_->kernels ? *state_->kernels : BuiltinKernels();
}

void Compiler::SetTarget(Target target) { state_->target = std::move(target); }

Target* Compiler::target() {
  return state_->target ? &*state_->target : nullptr;
}

const Target* Compiler::target() const {
  return state_->target ? &*state_->target : nullptr;
}

void Compiler::AddRules(std::string_view name, std::string_view summary,
                        std::vector<Rule> rules) {
  passes().Add(name, summary, /*options=*/{},
               [name, rules = std::move(rules)](const PassOptionValues&) {
                 return MakeRulePass(name, rules);
               });
}

absl::Status Compiler::AddOp(std::string_view signature, Kernel kernel) {
  HLOPIPE_ASSIGN_OR_RETURN(const tf::OpDef op, ParseOpSpec(signature));
  HLOPIPE_RETURN_IF_ERROR(CheckKernel(op.name(), kernel));
  HLOPIPE_RETURN_IF_ERROR(state_->ops.Register(op));
  return SetKernel(op.name(), std::move(kernel));
}

absl::Status Compiler::SetKernel(std::string_view op, Kernel kernel) {
  HLOPIPE_RETURN_IF_ERROR(ops().LookUp(op).status());
  HLOPIPE_RETURN_IF_ERROR(CheckKernel(op, kernel));
  if (!state_->kernels) state_->kernels = BuiltinKernels();
  state_->kernels->Add(op, std::move(kernel));
  return absl::OkStatus();
}

void Compiler::AddInstrumentation(
    std::function<std::unique_ptr<Instrumentation>()> make) {
  state_->hook_makers.push_back(std::move(make));
}

ModuleOr Compiler::Load(std::string_view path,
                        const LoadOptions& options) const {
  return Guarded<std::unique_ptr<Module>>(
      [&] { return LoadWith(*this, path, options); });
}

ModuleOr Compiler::LoadBytes(std::string bytes, const LoadOptions& options,
                             std::string_view name) const {
  return Guarded<std::unique_ptr<Module>>([&]() -> ModuleOr {
    HLOPIPE_ASSIGN_OR_RETURN(const Input input,
                             Input::FromBytes(name, std::move(bytes)));
    return LoadWith(*this, input, options);
  });
}

ModuleOr Compiler::Lower(const Graph& graph, const LoadOptions& options) const {
  return Guarded<std::unique_ptr<Module>>(
      [&] { return LoadWith(*this, graph, options); });
}

absl::StatusOr<bool> Compiler::Run(Module& module, std::string_view passes,
                                   const RunOptions& options) const {
  HLOPIPE_ASSIGN_OR_RETURN(const Pipeline pipeline, Guarded<Pipeline>([&] {
                             return state_->passes.Parse(passes);
                           }));
  return Run(module, pipeline, options);
}

absl::StatusOr<bool> Compiler::Run(Module& module, const Pipeline& pipeline,
                                   const RunOptions& options) const {
  HLOPIPE_RETURN_IF_ERROR(CheckHasEntry(module));
  const auto run = [&] {
    RunOptions complete = options;
    if (options.cancellation == nullptr)
      complete.cancellation = &kNeverCancelled;
    complete.policies.Inherit(policies());
    if (options.target == nullptr) complete.target = target();
    std::vector<std::unique_ptr<Instrumentation>> hooks;
    for (const auto& make : state_->hook_makers)
      complete.instrumentation.push_back(hooks.emplace_back(make()).get());
    return pipeline.Run(module, complete);
  };
  return Guarded<bool>(run, [&] { Abandon(module, options.audit); });
}

absl::StatusOr<std::string> Print(const Module& module, OutputFormat format,
                                  const OutputOptions& options) {
  HLOPIPE_RETURN_IF_ERROR(CheckHasEntry(module));
  return Guarded<std::string>([&] { return Render(module, format, options); });
}

}  // namespace hlopipe
