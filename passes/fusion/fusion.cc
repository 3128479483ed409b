#include "passes/fusion/fusion.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "hlo/ops/constants.h"
#include "passes/core/guards.h"
#include "passes/core/markers.h"
#include "passes/core/rewriter.h"
#include "passes/layout/moves.h"

namespace hlopipe {
namespace {

using enum Opcode;

// Whether each element of the result can be computed by itself from few others.
bool IsLoopFusible(const Instruction* instruction) {
  const Opcode opcode = instruction->opcode();
  const bool keeps_dims =
      opcode == kBitcastConvert &&
      instruction->shape().dims() == instruction->operand(0)->shape().dims();
  // A copy is there for its buffer, which a member does not get.
  return IsElementwise(opcode) || (IsMovement(opcode) && opcode != kCopy) ||
         opcode == kIota || keeps_dims;
}

// Grows one fusion from its root, and makes it.
class Group {
 public:
  Group(Instruction* root, const FusionCost& should_fuse, Rewriter& rewriter)
      : root_(root), should_fuse_(should_fuse), rewriter_(rewriter) {}

  bool Fuse() {
    AddMember(root_, /*is_recomputed=*/false);
    for (size_t i = 0; i < ready_.size(); ++i) Consider(ready_[i]);
    if (members_.size() == 1) return false;

    rewriter_.Begin(root_, "fuse");
    std::vector<Instruction*> operands;
    std::vector<Shape> shapes;
    for (Instruction* value : read_) {
      if (reads_[value->id()].is_member || IsCopiedIn(value)) continue;
      operands.push_back(value);
      shapes.push_back(value->shape());
    }
    Computation* body = rewriter_.NewComputation(
        "fused_computation", shapes, [&](Instructions parameters) {
          return CopyMembers(operands, parameters);
        });
    const Properties kind = Properties::Of(
        rewriter_.context(), field::kFusionKind,
        IsLoopFusible(root_) ? FusionKind::kLoop : FusionKind::kInput);
    const Shape shape = rewriter_.layouts_fixed() ? root_->shape() : Shape();
    return rewriter_.ReplaceUnguarded(
        rewriter_.Emit({kFusion, shape, operands, kind, {body}}),
        Instructions(members_).subspan(1));
  }

 private:
  struct Reads {
    size_t count = 0;
    bool repeated = false;
    bool is_member = false;
    Instruction* inside = nullptr;
  };

  bool IsCopiedIn(const Instruction* value) const {
    const Instruction* constant = BeforeBroadcast(value);
    return constant->literal() != nullptr && constant->shape().is_scalar() &&
           !rewriter_.IsPinned(value) && !rewriter_.IsPinned(constant);
  }

  void AddMember(Instruction* member, bool is_recomputed) {
    members_.push_back(member);
    reads_[member->id()].is_member = true;
    operand_count_ -= member != root_;
    for (Instruction* operand : member->operands()) {
      Reads& reads = reads_[operand->id()];
      if (reads.count++ == 0) {
        read_.push_back(operand);
        operand_count_ += !IsCopiedIn(operand);
      }
      const bool spreads =
          !member->is(kConcatenate) &&
          operand->shape().element_count() < member->shape().element_count();
      reads.repeated |= is_recomputed || spreads || member->is(kGather);
      if (reads.count == operand->num_uses() && !operand->is_root())
        ready_.push_back(operand);
    }
  }

  // A bitcast would otherwise end a fusion, and a copy to another order is a
  // transpose.
  bool IsFusibleOnceLaidOut(const Instruction* producer) const {
    if (rewriter_.stage() != Stage::kLaidOut) return false;
    if (producer->is(kCopy)) return ChangesOnlyOrder(producer);
    if (!producer->is(kBitcast)) return false;
    const Instruction* source = producer->operand(0);
    return source->has_one_use() && IsLoopFusible(source) &&
           source->type() == producer->type() && !source->shape().is_tiled() &&
           !producer->shape().is_tiled();
  }

  // A fusion that ends in an update overwrites that array while it runs, so no
  // other member may read it.
  bool TouchesUpdatedArray(const Instruction* producer) const {
    if (!root_->is(kDynamicUpdateSlice)) return false;
    const Instruction* updated = root_->operand(0);
    return (producer == updated && producer->is(kBitcast)) ||
           absl::c_linear_search(producer->operands(), updated);
  }

  void Consider(Instruction* producer) {
    // An update in place saves its copy only at the end of a fusion.
    if (!(IsLoopFusible(producer) || IsFusibleOnceLaidOut(producer)) ||
        producer->is(kDynamicUpdateSlice) || !MayBeInFusion(producer) ||
        IsCopiedIn(producer))
      return;
    if (!producer->sharding().empty() &&
        producer->sharding() != root_->sharding())
      return;
    if (IsInOtherMemory(producer, root_)) return;
    if (rewriter_.layouts_fixed() && TouchesUpdatedArray(producer)) return;
    const bool is_recomputed = reads_[producer->id()].repeated;
    const int64_t new_operands =
        absl::c_count_if(producer->operands(), [&](const Instruction* operand) {
          return !reads_.contains(operand->id()) && !IsCopiedIn(operand);
        });
    must_agree_.push_back(producer);
    const bool joins =
        rewriter_.MayAbsorb(root_, must_agree_) &&
        should_fuse_({producer, members_, operand_count_ - 1 + new_operands,
                      is_recomputed});
    if (joins) AddMember(producer, is_recomputed);
    if (!joins || rewriter_.AgreedAttributes(producer).empty())
      must_agree_.pop_back();
  }

  Instruction* CopyMembers(Instructions operands, Instructions parameters) {
    for (size_t i = 0; i < operands.size(); ++i)
      reads_[operands[i]->id()].inside = parameters[i];
    for (Instruction* value : read_) {
      if (!IsCopiedIn(value)) continue;
      reads_[value->id()].inside =
          value->is(kConstant)
              ? rewriter_.Copy(value, {})
              : rewriter_.Copy(value, {rewriter_.Copy(value->operand(0), {})});
    }
    std::vector<Instruction*> inputs;
    for (auto member = members_.rbegin(); member != members_.rend(); ++member) {
      inputs.clear();
      for (const Instruction* operand : (*member)->operands())
        inputs.push_back(reads_[operand->id()].inside);
      reads_[(*member)->id()].inside = rewriter_.Copy(*member, inputs);
    }
    return reads_[root_->id()].inside;
  }

  Instruction* root_;
  const FusionCost& should_fuse_;
  Rewriter& rewriter_;
  std::vector<Instruction*> members_;
  std::vector<Instruction*> must_agree_;  // Members with such hints.
  std::vector<Instruction*> read_;        // What members read, members too.
  std::vector<Instruction*> ready_;       // What only members read.
  absl::flat_hash_map<uint32_t, Reads> reads_;
  int64_t operand_count_ = 0;
};

class Fusion : public Pass {
 public:
  Fusion(FusionCost should_fuse, std::vector<Opcode> reductions)
      : should_fuse_(std::move(should_fuse)),
        reductions_(std::move(reductions)) {}

  std::string_view name() const override { return "fusion"; }

  bool is_idempotent() const override { return true; }

  absl::Status Run(Rewriter& rewriter) const override {
    // Users that end in one fusion may leave a producer with a sole user.
    while (FuseAll(rewriter)) {
    }
    return absl::OkStatus();
  }

 private:
  bool FuseAll(Rewriter& rewriter) const {
    const int64_t before = rewriter.rewrite_count();
    // The callee of a fusion or of an async-start must keep its form.
    const auto leaves_callee_open = [](const Instruction* caller) {
      return caller->is(kCall) || IsControlFlow(caller->opcode());
    };
    for (const Computation* computation : rewriter.module().computations()) {
      if (computation->is_erased() ||
          !absl::c_all_of(rewriter.call_graph().CallersOf(computation),
                          leaves_callee_open))
        continue;
      std::vector<Instruction*> roots;
      for (Instruction* instruction = computation->last();
           instruction != nullptr; instruction = instruction->previous()) {
        if ((IsLoopFusible(instruction) ||
             absl::c_linear_search(reductions_, instruction->opcode())) &&
            MayBeInFusion(instruction))
          roots.push_back(instruction);
      }
      for (Instruction* root : roots) {
        if (rewriter.ShouldStop()) return false;
        if (!root->is_erased() && !rewriter.call_graph().HasSideEffect(root))
          Group(root, should_fuse_, rewriter).Fuse();
      }
    }
    return rewriter.rewrite_count() != before;
  }

  FusionCost should_fuse_;
  std::vector<Opcode> reductions_;
};

}  // namespace

bool MayBeInFusion(const Instruction* instruction) {
  return !instruction->has_control_edges() &&
         !instruction->has_own_side_effect() &&
         !instruction->shape().is_dynamic() &&
         !IsOffloadedUpdate(instruction) &&
         !instruction->properties().Has(Field::kBackendConfig);
}

FusionCost DefaultFusionCost(int64_t max_members, int64_t max_operands) {
  return [=](const FusionCandidate& candidate) {
    return std::ssize(candidate.members) < max_members &&
           candidate.operand_count <= max_operands &&
           !(candidate.is_recomputed && IsCostly(candidate.producer->opcode()));
  };
}

std::unique_ptr<Pass> MakeFusion(FusionCost should_fuse,
                                 std::vector<Opcode> reductions) {
  return std::make_unique<Fusion>(std::move(should_fuse),
                                  std::move(reductions));
}

void RegisterFusionPasses(PassRegistry& registry) {
  registry.Add("defuser", "Replaces fusions by their members.", MakeDefuser);
  registry.Add("fusion", "Makes loop and reduce fusions.",
               {{"max", 256, "the most members of a fusion"},
                {"max-operands", 64, "the most operands of a fusion"}},
               [](const PassOptionValues& options) {
                 return MakeFusion(DefaultFusionCost(
                     options.Number("max"), options.Number("max-operands")));
               });
}

}  // namespace hlopipe
