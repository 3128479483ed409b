#include "compiler/pjrt/compile.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "compiler/api/hlopipe.h"
#include "compiler/pjrt/client.h"
#include "compiler/pjrt/compile_options.h"
#include "compiler/pjrt/host_call.h"
#include "compiler/pjrt/plugin_flags.h"
#include "compiler/pjrt/signature.h"
#include "compiler/pjrt/source_line.h"
#include "hlo/base/errors.h"
#include "hlo/base/out_of_memory.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/wire.h"
#include "passes/core/markers.h"
#include "passes/core/target.h"

namespace hlopipe::pjrt {
namespace {

absl::StatusOr<std::unique_ptr<Module>> Read(const Compiler& compiler,
                                             std::string_view code,
                                             std::string_view format,
                                             Audit& audit) {
  if (format == "hlo_with_config") {
    HLOPIPE_RETURN_IF_ERROR(ForEachField(code, [&](const WireField& field) {
      if (field.HasPayload(1)) code = field.payload;
      return absl::OkStatus();
    }));
  } else if (format != "mlir" && format != "hlo") {
    return Unimplemented("a program's format is 'mlir', 'hlo' or ",
                         "'hlo_with_config', not '", format, "'");
  }
  return compiler.LoadBytes(
      std::string(code),
      {.format = format == "mlir" ? "stablehlo" : "pb", .audit = &audit},
      "<program>");
}

absl::Status Configure(const CompileOptions& options, Module& module) {
  ModuleConfig& config = module.mutable_config();
  if (options.use_auto_spmd_partitioning || config.use_auto_spmd_partitioning)
    return Unimplemented("automatic sharding is not supported");
  if (options.replicas > 0) config.replica_count = options.replicas;
  if (options.partitions > 0) config.num_partitions = options.partitions;
  if (!options.propagates_to_parameters.empty()) {
    config.allow_sharding_propagation_to_parameters =
        options.propagates_to_parameters;
  }
  if (!options.propagates_to_output.empty())
    config.allow_sharding_propagation_to_output = options.propagates_to_output;
  if (config.num_partitions > 1 && !options.use_spmd_partitioning)
    module.MarkAsPartitioned();
  return absl::OkStatus();
}

std::vector<const Instruction*> CustomCallsOf(const Module& module) {
  std::vector<const Instruction*> calls;
  if (module.Count(Opcode::kCustomCall) == 0) return calls;
  for (const Computation* computation : module.computations()) {
    for (const Instruction* instruction : computation->instructions()) {
      if (instruction->is(Opcode::kCustomCall)) calls.push_back(instruction);
    }
  }
  return calls;
}

// Even for one device, `spmd` is what removes constraints and manual regions.
bool NeedsPartitioning(const Module& module) {
  return !module.is_partitioned() &&
         (module.config().num_partitions > 1 ||
          std::ranges::any_of(CustomCallsOf(module), [](const auto* call) {
            return IsShardingConstraint(call) || IsManualBoundary(call);
          }));
}

bool IsUnevenConstraint(const Instruction* call) {
  const Sharding sharding = call->sharding();
  if (!IsShardingConstraint(call) || sharding.empty() ||
      sharding.kind() != Sharding::Kind::kTiled)
    return false;
  return !std::ranges::equal(
      call->shape().dims(), sharding.tile_counts(),
      [](int64_t size, int64_t tiles) { return size % tiles == 0; });
}

// A caller takes only equal pieces. But a constraint that is the root, or that
// a pass makes the root, would state the sharding of the result.
void LeaveResultToPropagation(Module& module) {
  Instruction* const root = module.entry()->root();
  if (!NeedsPartitioning(module) || !root->shape().is_array() ||
      module.config().allow_sharding_propagation_to_output !=
          std::vector<bool>{true} ||
      std::ranges::none_of(CustomCallsOf(module), IsUnevenConstraint))
    return;
  module.SetRoot(module.entry(),
                 module.AddInstruction(
                     module.entry(),
                     {Opcode::kOptimizationBarrier, root->shape(), {root}}));
}

// The custom calls that have a handler, and no meaning of the backend's own.
std::vector<const Instruction*> HostCallsOf(const Module& module,
                                            const Target& target) {
  std::vector<const Instruction*> calls = CustomCallsOf(module);
  std::erase_if(calls, [&](const Instruction* call) {
    return target.custom_calls().Find(call) != nullptr ||
           !HostCall::HasHandler(call);
  });
  return calls;
}

// `base`, which also has each of `calls`.
std::shared_ptr<const Target> TargetWith(
    const std::shared_ptr<Backend>& backend, const Target& base,
    absl::Span<const Instruction* const> calls,
    const CustomCallDefinition& definition) {
  if (calls.empty() && &base == &backend->target()) return {backend, &base};
  auto target = std::make_shared<Target>(base);
  for (const Instruction* call : calls)
    target->custom_calls().Add(call->Get(field::kCustomCallTarget), definition);
  return target;
}

// It finds calls by their names, so it serves the module's clones too.
absl::StatusOr<CustomCallDefinition> BindAll(
    absl::Span<const Instruction* const> calls) {
  using Bound = absl::flat_hash_map<std::pair<std::string, std::string>,
                                    std::unique_ptr<HostCall>>;
  const auto key = [](const Instruction* call) {
    return Bound::key_type(call->parent()->name(), call->name());
  };
  const auto bound = std::make_shared<Bound>();
  for (const Instruction* call : calls) {
    HLOPIPE_ASSIGN_OR_RETURN((*bound)[key(call)], HostCall::Bind(call));
  }
  return CustomCallDefinition{
      .evaluate = [bound, key](const Instruction* call,
                               absl::Span<const Literal> operands)
          -> absl::StatusOr<Literal> {
        if (const auto found = bound->find(key(call)); found != bound->end())
          return found->second->Evaluate(call->shape(), operands);
        HLOPIPE_ASSIGN_OR_RETURN(const auto fresh, HostCall::Bind(call));
        return fresh->Evaluate(call->shape(), operands);
      }};
}

// A step of the kit's between two passes, so that one run has them all.
class Step : public Pass {
 public:
  Step(std::string_view name, std::function<absl::Status()> run)
      : name_(name), run_(std::move(run)) {}

  std::string_view name() const override { return name_; }
  absl::Status Run(Rewriter& /*rewriter*/) const override { return run_(); }

 private:
  std::string_view name_;
  std::function<absl::Status()> run_;
};

absl::StatusOr<Pipeline> MakePipeline(const PluginFlags& flags,
                                      Compiled& compiled) {
  Module& module = *compiled.module;
  Pipeline pipeline;
  const auto add = [&](absl::StatusOr<Pipeline> part) {
    if (!part.ok()) return std::move(part).status();
    pipeline.Add(*std::move(part));
    return absl::OkStatus();
  };
  const bool partitions = NeedsPartitioning(module);
  if (partitions) {
    HLOPIPE_RETURN_IF_ERROR(add(flags.ChosenPasses()));
    HLOPIPE_RETURN_IF_ERROR(add(flags.Passes("spmd")));
  }
  pipeline.Add(std::make_unique<Step>("settle-signature", [&] {
    PairDonorsWithResults(module);
    return RecordShardings(module, compiled.signature);
  }));
  HLOPIPE_RETURN_IF_ERROR(add(flags.ChosenPasses()));
  HLOPIPE_RETURN_IF_ERROR(
      add(flags.Passes(compiled.backend->description().passes)));
  return pipeline;
}

std::string Fingerprint(const Backend& backend, std::string_view code,
                        std::string_view options) {
  const std::hash<std::string_view> hash;
  return absl::StrCat(
      absl::Hex(hash(code), absl::kZeroPad16),
      absl::Hex(hash(absl::StrCat(PlatformVersion(backend), options)),
                absl::kZeroPad16));
}

}  // namespace

absl::Status Compiled::Locate(const absl::Status& error) const {
  if (error.ok()) return error;
  const std::lock_guard lock(module_mutex);
  return WithSourceLine(error, *module);
}

absl::StatusOr<CompiledPtr> Compile(std::shared_ptr<Backend> backend,
                                    std::string_view code,
                                    std::string_view format,
                                    std::string_view options) {
  HLOPIPE_ASSIGN_OR_RETURN(const CompileOptions parsed,
                           CompileOptions::Parse(options));
  PluginFlags flags(*backend);
  HLOPIPE_RETURN_IF_ERROR(flags.Parse());
  Audit audit = flags.MakeAudit();
  auto compiled = std::make_shared<Compiled>(std::move(backend));
  compiled->options = options;
  compiled->fingerprint = Fingerprint(*compiled->backend, code, options);
  HLOPIPE_ASSIGN_OR_RETURN(compiled->module, Read(compiled->backend->compiler(),
                                                  code, format, audit));
  Module& module = *compiled->module;
  HLOPIPE_RETURN_IF_ERROR(Configure(parsed, module));
  HLOPIPE_ASSIGN_OR_RETURN(compiled->signature,
                           TakePlacement(parsed, module, audit));
  LeaveResultToPropagation(module);
  if (format == "mlir") TellHostMemoriesApart(code, compiled->signature);

  RunOptions plain = flags.options();
  plain.audit = &audit;
  // No pass may run a handler, so as yet they cannot be evaluated.
  const std::shared_ptr<const Target> target = TargetWith(
      compiled->backend, *plain.target, HostCallsOf(module, *plain.target), {});
  RunOptions run = plain;
  run.target = target.get();
  HLOPIPE_ASSIGN_OR_RETURN(const Pipeline pipeline,
                           MakePipeline(flags, *compiled));
  absl::Status status = compiled->Locate(flags.Run(pipeline, run, module));
  if (status.ok()) status = Load(plain, {}, *compiled);
  status.Update(flags.Report(audit));
  HLOPIPE_RETURN_IF_ERROR(status);
  return compiled;
}

absl::Status Load(const RunOptions& options, std::string_view saved,
                  Compiled& compiled) {
  const Module& module = *compiled.module;
  compiled.name = module.name();
  compiled.replicas = module.config().replica_count;
  compiled.partitions = module.config().num_partitions;
  HLOPIPE_RETURN_IF_ERROR(Complete(module, compiled.signature));
  const auto load = [&]() -> absl::Status {
    const Target& base = *options.target;
    const std::vector<const Instruction*> calls = HostCallsOf(module, base);
    HLOPIPE_ASSIGN_OR_RETURN(const CustomCallDefinition bound, BindAll(calls));
    const auto for_passes = TargetWith(compiled.backend, base, calls, {});
    RunOptions run = options;
    run.target = for_passes.get();
    const LoadContext context = {
        run, TargetWith(compiled.backend, base, calls, bound), saved};
    HLOPIPE_ASSIGN_OR_RETURN(compiled.program,
                             compiled.backend->Load(module, context));
    return absl::OkStatus();
  };
  const absl::Status status = GuardMemory(load, /*abandon=*/[&] {
    std::construct_at(compiled.module.get(), compiled.name);
  });
  return compiled.Locate(status);
}

}  // namespace hlopipe::pjrt
