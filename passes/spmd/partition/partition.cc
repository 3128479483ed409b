#include "passes/spmd/partition/partition.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/eval/pieces.h"
#include "hlo/ir/module.h"
#include "hlo/shardy/names.h"
#include "passes/core/conversion.h"
#include "passes/core/markers.h"
#include "passes/core/pass.h"
#include "passes/core/rewriter.h"
#include "passes/spmd/blame.h"
#include "passes/spmd/device_count.h"
#include "passes/spmd/partition/placements.h"
#include "passes/spmd/partition/rules.h"
#include "passes/spmd/partition/step.h"
#include "passes/spmd/split.h"

namespace hlopipe::spmd::partition {
namespace {

using enum Opcode;
using Rule = Instruction* (*)(Step&);

// --- Which rule.

// Like most instructions, it is already split as its operands are.
bool IsLocal(const Step& step) {
  if (!IsElementwise(step.old->opcode())) return false;
  const Split* split = step.wanted()[0];
  return split->unreduced.empty() &&
         absl::c_all_of(step.old->operands(), [&](const Instruction* operand) {
           return step.shop.placements.Of(operand)[0] == split;
         });
}

Instruction* CopyLocally(Step& step) {
  return step.Copy(step.spec.operands,
                   PieceShape(step.old->shape(), *step.wanted()[0]));
}

// RunOnce has made the end together with the start.
Instruction* TakeFromStart(Step& step) { return step.spec.operands[0]; }

Rule RuleForCustomCall(const Instruction* call) {
  const std::string_view target = call->Get(field::kCustomCallTarget);
  if (target == shardy::kToShardTarget) return EnterManualRegion;
  if (target == shardy::kToFullTarget) return LeaveManualRegion;
  if (call->num_operands() != 1 ||
      !Compatible(call->shape(), call->operand(0)->shape()))
    return nullptr;
  if (target == shardy::kConstraintTarget) return PartitionConstraint;
  return IsMemoryTransfer(call) ? PartitionForwarding : nullptr;
}

Rule RuleForOpcode(const Step& step) {
  switch (step.old->opcode()) {
    case kAddDependency:
    case kOptimizationBarrier:
      return PartitionForwarding;
    case kBatchNormGrad:
    case kBatchNormTraining:
      return PartitionBatchNorm;
    case kCall:
    case kConditional:
    case kWhile:
      return PartitionCaller;
    case kConcatenate:
      return PartitionConcatenate;
    case kConstant:
      return PartitionConstant;
    case kConvolution:
      return PartitionConvolution;
    case kCopy:
      return step.old->shape().is_tuple() ? PartitionForwarding
                                          : PartitionByMap;
    case kDomain:
      return PartitionConstraint;
    case kDynamicSlice:
      return PartitionDynamicSlice;
    case kDynamicUpdateSlice:
      return PartitionDynamicUpdateSlice;
    case kGather:
      return PartitionGather;
    case kGetDimensionSize:
      return PartitionDimensionSize;
    case kGetTupleElement:
      return PartitionGetTupleElement;
    case kIota:
      return PartitionIota;
    case kPad:
      return PartitionPad;
    case kPartitionId:
      return PartitionPartitionId;
    case kReduce:
      return PartitionReduce;
    case kReduceWindow:
      return PartitionReduceWindow;
    case kReshape:
      return PartitionReshape;
    case kReverse:
      return PartitionReverse;
    case kRngBitGenerator:
      return PartitionRandomBits;
    case kScatter:
      return PartitionScatter;
    case kSelectAndScatter:
      return PartitionSelectAndScatter;
    case kSlice:
      return PartitionSlice;
    case kTopK:
      return PartitionTopK;
    case kTuple:
      return PartitionTuple;
    default:
      return PartitionByMap;
  }
}

Rule RuleFor(const Step& step) {
  const Instruction* old = step.old;
  const bool is_known = !HasUnknownFields(old);
  if (is_known && IsLocal(step)) return CopyLocally;
  if (old->is(kCustomCall)) {
    if (const Rule rule = RuleForCustomCall(old)) return rule;
  }
  if (MustRunOnce(step, old)) return RunOnce;
  if (FinishesAsync(old->opcode()) && StartsAsync(old->operand(0)->opcode()) &&
      MustRunOnce(step, old->operand(0)))
    return TakeFromStart;
  return is_known ? RuleForOpcode(step) : PartitionByMap;
}

// --- The module.

ProgramShape SignatureOf(const Computation* computation) {
  ProgramShape signature = {.result = computation->root()->shape()};
  for (const Instruction* parameter : computation->parameters())
    signature.parameters.push_back(parameter->shape());
  return signature;
}

class Partitioner : public Conversion {
 public:
  explicit Partitioner(Workshop& shop)
      : shop_(shop),
        placements_(shop.placements),
        entry_(shop.rewriter.module().entry()),
        whole_(SignatureOf(entry_)),
        layout_(shop.rewriter.module().config().entry_layout) {
    // Callers keep their layouts, which the instructions need not have.
    if (!layout_) return;
    for (size_t i = 0; i < layout_->parameters.size(); ++i) {
      layout_->parameters[i] = LocalShape(layout_->parameters[i],
                                          placements_.Of(entry_->parameter(i)));
    }
    layout_->result = LocalShape(layout_->result, placements_.OfResult(entry_));
  }

  Shape ParameterShape(const Instruction* old) override {
    return LocalShape(old->shape(), placements_.Of(old));
  }

  Instruction* Enter(const Instruction* old, Instruction* parameter,
                     Rewriter& rewriter) override {
    return shop_.locals[old->id()] = parameter;
  }

  Instruction* Convert(Instruction* old, InstructionSpec spec,
                       Rewriter& rewriter) override {
    const uint32_t first_new = rewriter.module().instruction_id_limit();
    Step step(shop_, old, spec);
    Instruction* local = RuleFor(step)(step);
    if (local == nullptr || !Succeeded(old)) return nullptr;
    // A control dependency needs an instruction to hang on.
    if (old->has_control_edges() && local->id() < first_new)
      local = Forward(local);
    return shop_.locals[old->id()] = local;
  }

  Instruction* Leave(const Instruction* old, Instruction* /*value*/,
                     Rewriter& /*rewriter*/) override {
    Instruction* result = shop_.resharder.Reshard(
        shop_.ValueOf(old), placements_.OfResult(old->parent()));
    if (!Succeeded(old)) return nullptr;
    // One instruction cannot record two shardings.
    if (old->parent() == entry_ && result->is(kParameter) &&
        !old->is(kParameter))
      result = Forward(result);
    return result;
  }

  bool consumes_shardings() const override { return true; }

  void Configure(Module& module) override {
    ModuleConfig& config = module.mutable_config();
    config.num_partitions = shop_.splits.device_count();
    config.entry_layout = layout_;
    module.MarkAsPartitioned();
    RecordWholeSignature(whole_, module);
  }

 private:
  bool Succeeded(const Instruction* old) {
    if (shop_.resharder.status().ok()) return shop_.status.ok();
    shop_.status.Update(Blame(old, shop_.resharder.status()));
    return false;
  }

  Instruction* Forward(Instruction* value) {
    return shop_.rewriter.Unary(value->shape().is_token() ? kAfterAll : kCopy,
                                value);
  }

  Workshop& shop_;
  Placements& placements_;
  const Computation* const entry_;
  const ProgramShape whole_;
  std::optional<ProgramShape> layout_;
};

// They give the sizes of whole arrays.
void RemoveShardingRules(Rewriter& rewriter) {
  if (rewriter.module().Count(kCustomCall) == 0) return;
  for (const Computation* computation : rewriter.module().computations()) {
    for (Instruction* call : computation->instructions()) {
      if (call->attributes().Find(shardy::kRuleHint))
        rewriter.RemoveHint(call, shardy::kRuleHint);
    }
  }
}

absl::Status Explain(const Refusal& refusal) {
  switch (refusal.reason) {
    case Refusal::Reason::kStopped:
    case Refusal::Reason::kIllFormed:
      return absl::OkStatus();  // The Rewriter reports these itself.
    case Refusal::Reason::kLayout:
      return Unimplemented(
          "a module cannot be partitioned once it is laid out or scheduled");
    case Refusal::Reason::kBuffers:
      return InvalidArgument(
          "the module cannot be partitioned: it works in place, or a result "
          "must overwrite a parameter that is split otherwise");
    default:
      return Blame(refusal.cause, Unimplemented("it cannot be partitioned: ",
                                                refusal.ToString()));
  }
}

class Partitioning : public Pass {
 public:
  std::string_view name() const override { return "spmd-partitioning"; }
  bool is_idempotent() const override { return true; }

  absl::Status Run(Rewriter& rewriter) const override {
    const Module& module = rewriter.module();
    if (module.is_partitioned()) return absl::OkStatus();
    HLOPIPE_ASSIGN_OR_RETURN(const int64_t devices, DeviceCountOf(module));
    if (devices == 1) return absl::OkStatus();
    Splits splits(rewriter.context(), devices);
    Placements placements(module, splits);
    HLOPIPE_RETURN_IF_ERROR(placements.Read());

    Workshop shop(rewriter, splits, placements);
    Partitioner partitioner(shop);
    if (rewriter.ConvertModule(partitioner)) {
      shop.resharder.MergeDuplicates();
      RemoveShardingRules(rewriter);
    } else if (shop.status.ok() && rewriter.refusal()) {
      return Explain(*rewriter.refusal());
    }
    return shop.status;
  }
};

}  // namespace
}  // namespace hlopipe::spmd::partition

namespace hlopipe {

void RegisterPartitioning(PassRegistry& registry) {
  registry.Add("spmd-partitioning",
               "Makes the program that each device runs on its pieces of the "
               "arrays, as the shardings say.",
               []() -> std::unique_ptr<Pass> {
                 return std::make_unique<spmd::partition::Partitioning>();
               });
  registry.AddPipeline("spmd", "Propagates shardings, and partitions.",
                       "sharding-propagation,spmd-partitioning");
}

}  // namespace hlopipe
