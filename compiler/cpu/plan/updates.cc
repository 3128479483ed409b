#include "compiler/cpu/plan/updates.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <queue>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "hlo/ops/gather_scatter.h"
#include "passes/core/rewriter.h"
#include "passes/rules/definition.h"
#include "passes/schedule/dependencies.h"
#include "passes/schedule/liveness.h"

namespace hlopipe::cpu_internal {
namespace {

using enum Opcode;

// To copy less takes no time worth saving.
constexpr int64_t kLeastBytes = 1024;

// The dimensions of a scatter's indices that stand for these of its operand.
std::optional<DimVector> AlongIndices(const Instruction* scatter, Dims dims) {
  const GatherScatterRoles roles = GatherScatterView(scatter).roles();
  DimVector mapped;
  for (const int64_t d : dims) {
    const auto* found = absl::c_find(roles.operand_batching, d);
    if (found == roles.operand_batching.end()) return std::nullopt;
    mapped.push_back(
        roles.indices_batching[found - roles.operand_batching.begin()]);
  }
  if (!absl::c_is_sorted(mapped)) return std::nullopt;
  return mapped;
}

// Whether a condition that varies along `dims` can switch the update off.
bool CanBeSwitchedOff(const Instruction* update, Dims dims) {
  if (!update->has_one_use() || UpdatedOperands(update).size() != 1 ||
      update->operand(0)->type() != update->type())
    return false;
  if (update->is(kDynamicUpdateSlice))
    return dims.empty() && update->operand(1)->type() == update->type();
  return update->is(kScatter) && IsSigned(update->operand(1)->type()) &&
         !GatherScatterView(update).roles().indexed.empty() &&
         AlongIndices(update, dims);
}

bool IsChainOfUpdates(const Instruction* value, const Instruction* array,
                      Dims dims) {
  constexpr int kLongest = 16;
  for (int i = 0; i < kLongest && CanBeSwitchedOff(value, dims); ++i) {
    value = value->operand(0);
    if (value == array) return true;
  }
  return false;
}

// select(p, update(y), x) => update(select(p, y, x)), where y is x or an update
// of it. Unless p holds, a scatter gets indices that are out of range, and a
// dynamic-update-slice writes what is there already.
constexpr RuleDefinition kSelectUpdate = {
    .name = "select-update",
    .roots = {kSelect},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* spread = root->operand(0);
      const bool is_broadcast = spread->is(kBroadcast);
      Instruction* condition = is_broadcast ? spread->operand(0) : spread;
      const Dims dims = is_broadcast ? spread->dimensions() : Dims();
      if (root->shape().ByteSize() < kLeastBytes ||
          condition->shape().rank() != std::ssize(dims))
        return false;
      const bool if_true =
          IsChainOfUpdates(root->operand(1), root->operand(2), dims);
      Instruction *update = root->operand(if_true ? 1 : 2),
                  *old = root->operand(if_true ? 2 : 1);
      if (!IsChainOfUpdates(update, old, dims) || old->type() != root->type())
        return false;

      const auto choose = [&](Instruction* with, Instruction* without,
                              Dims along) {
        return rewriter.Select(
            rewriter.Broadcast(condition, with->shape().dims(), along),
            if_true ? with : without, if_true ? without : with);
      };
      std::vector<Instruction*> operands(update->operands().begin(),
                                         update->operands().end());
      if (operands[0] != old) operands[0] = choose(operands[0], old, dims);
      const Shape second = operands[1]->shape();
      operands[1] = update->is(kScatter)
                        ? choose(operands[1], rewriter.Splat(second, -1),
                                 *AlongIndices(update, dims))
                        : choose(operands[1],
                                 rewriter.DynamicSlice(
                                     operands[0], update->operands().subspan(2),
                                     second.dims()),
                                 {});
      return rewriter.Replace(rewriter.EmitLike(update, operands), {update});
    }};

// Keeps the given order, but for updates that wait for readers and what needs
// those updates.
class ReadersFirst {
 public:
  ReadersFirst(const Computation* computation, const CallGraph& call_graph)
      : given_(OrderOf(computation)),
        graph_(given_, call_graph),
        liveness_(computation, given_),
        readers_left_(liveness_.buffers().size()),
        waiting_for_(liveness_.buffers().size()),
        needs_(given_.size()),
        is_done_(given_.size()) {
    for (size_t i = 0; i < given_.size(); ++i) {
      for (const int64_t buffer : ReadBy(i)) ++readers_left_[buffer];
      needs_[i] = graph_.Before(i).size();
      if (needs_[i] == 0) ready_.push(i);
    }
  }

  std::vector<Instruction*> Order() {
    while (order_.size() < given_.size()) {
      // If nothing else is ready, a reader needs the update.
      const bool must_run = ready_.empty();
      Queue& queue = must_run ? postponed_ : ready_;
      const size_t i = queue.top();
      queue.pop();
      if (is_done_[i]) continue;
      if (const std::optional<int64_t> buffer = StillRead(i);
          buffer && !must_run) {
        waiting_for_[*buffer].push_back(i);
        postponed_.push(i);
      } else {
        Run(i);
      }
    }
    return order_;
  }

 private:
  using Queue =
      std::priority_queue<size_t, std::vector<size_t>, std::greater<>>;

  // Each once.
  std::vector<int64_t> ReadBy(size_t i) const {
    std::vector<int64_t> buffers;
    if (PassesBuffersOn(given_[i])) return buffers;
    for (const Instruction* operand : given_[i]->operands())
      absl::c_copy(liveness_.BuffersOf(operand), std::back_inserter(buffers));
    absl::c_sort(buffers);
    buffers.erase(std::unique(buffers.begin(), buffers.end()), buffers.end());
    return buffers;
  }

  // An array that the instruction would update, and another has yet to read.
  std::optional<int64_t> StillRead(size_t i) const {
    for (const Instruction* operand : UpdatedOperands(given_[i])) {
      const int64_t index = liveness_.BuffersOf(operand)[0];
      const Buffer& buffer = liveness_.buffers()[index];
      if (readers_left_[index] > 1 && buffer.bytes >= kLeastBytes &&
          (buffer.kind == Buffer::Kind::kTemporary ||
           buffer.kind == Buffer::Kind::kParameter))
        return index;
    }
    return std::nullopt;
  }

  void Run(size_t i) {
    is_done_[i] = true;
    order_.push_back(given_[i]);
    for (const int64_t buffer : ReadBy(i)) {
      if (--readers_left_[buffer] != 1) continue;
      for (const size_t update : waiting_for_[buffer]) ready_.push(update);
    }
    for (const size_t user : graph_.After(i)) {
      if (--needs_[user] == 0) ready_.push(user);
    }
  }

  const std::vector<Instruction*> given_;
  const Dependencies graph_;
  const Liveness liveness_;
  // By buffer.
  std::vector<int64_t> readers_left_;
  std::vector<std::vector<size_t>> waiting_for_;
  // By position in the given order.
  std::vector<size_t> needs_;
  std::vector<bool> is_done_;
  Queue ready_, postponed_;
  std::vector<Instruction*> order_;
};

class UpdatePostponer : public Pass {
 public:
  std::string_view name() const override { return "cpu-update-postponer"; }

  absl::Status Run(Rewriter& rewriter) const override {
    const auto updates = [](const Instruction* instruction) {
      return !UpdatedOperands(instruction).empty();
    };
    for (Computation* computation : rewriter.module().computations()) {
      if (computation->is_erased() ||
          rewriter.call_graph().IsSealed(computation) ||
          absl::c_none_of(computation->instructions(), updates))
        continue;
      rewriter.Schedule(
          computation,
          ReadersFirst(computation, rewriter.call_graph()).Order());
    }
    return absl::OkStatus();
  }
};

}  // namespace

absl::Span<Instruction* const> UpdatedOperands(const Instruction* instruction) {
  if (instruction->is(kScatter))
    return GatherScatterView(instruction).operands();
  const Instruction* root =
      instruction->is(kFusion) ? instruction->callee()->root() : instruction;
  if (!root->is(kDynamicUpdateSlice) ||
      root->operand(0)->type() != root->type())
    return {};
  if (root == instruction) return instruction->operands().first(1);
  const Instruction* array = root->operand(0);
  if (!array->is(kParameter) || !array->has_one_use()) return {};
  return instruction->operands().subspan(array->Get(field::kParameterNumber),
                                         1);
}

std::unique_ptr<Pass> MakeUpdateSelector() {
  return MakeRulePass("cpu-update-selector", MakeRules<kSelectUpdate>());
}

std::unique_ptr<Pass> MakeUpdatePostponer() {
  return std::make_unique<UpdatePostponer>();
}

}  // namespace hlopipe::cpu_internal
