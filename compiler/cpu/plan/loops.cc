#include "compiler/cpu/plan/loops.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "compiler/cpu/plan/rules.h"
#include "passes/core/rewriter.h"
#include "passes/fusion/fusion.h"

namespace hlopipe::cpu_internal {
namespace {

using enum Opcode;

// The first use on the way from `use` to `root` that reads another element than
// the one which it yields; null if none does.
const Use* WhatChoosesTheElement(const Use* use, const Instruction* root) {
  for (;; use = use->user()->first_use()) {
    if (!IsElementwise(use->user()->opcode()) && !use->user()->is(kReshape) &&
        !use->user()->is(kReduce))
      return use;
    if (use->user() == root) return nullptr;
  }
}

bool ReadsIndicesAtSeveralPlaces(const Instruction* instruction) {
  return instruction->is(kGather) &&
         instruction->Get(field::kStartIndexMap).size() > 1;
}

bool ReadsEachElementOnce(const Instruction* reduce_window) {
  return absl::c_all_of(
      reduce_window->Get(field::kWindow), [](const WindowDim& dim) {
        return dim.size <= dim.stride && dim.window_dilation == 1;
      });
}

bool ShouldFuse(const FusionCandidate& candidate) {
  const Instruction *root = candidate.members[0],
                    *producer = candidate.producer;
  if (root->is(kReduceWindow) && !ReadsEachElementOnce(root)) return false;
  // An update is done in place only if nothing else in its fusion reads the
  // array.
  if (root->is(kDynamicUpdateSlice) &&
      (producer == root->operand(0) ||
       absl::c_linear_search(producer->operands(), root->operand(0))))
    return false;
  // Code for a value that is read at two places is made twice, and a chain of
  // those would grow exponentially.
  if (ReadsIndicesAtSeveralPlaces(producer) &&
      absl::c_any_of(candidate.members, ReadsIndicesAtSeveralPlaces))
    return false;
  const Use* first = producer->first_use();
  for (const Use* use = first->next(); use != nullptr; use = use->next()) {
    if (WhatChoosesTheElement(use, root) != WhatChoosesTheElement(first, root))
      return false;
  }
  return DefaultFusionCost()(candidate);
}

// About how many vector instructions it takes; nothing if it may be many.
std::optional<int64_t> CostOf(const Instruction* member) {
  // These are converted for each operation, or are not vectorized.
  if (IsNarrowFloat(member->type()) || IsComplex(member->type()))
    return std::nullopt;
  switch (member->opcode()) {
    case kBroadcast:
    case kConstant:
    case kParameter:
    case kReshape:
      return 0;
    case kAbs:
    case kAdd:
    case kCompare:
    case kMaximum:
    case kMinimum:
    case kMultiply:
    case kNegate:
    case kSelect:
    case kSubtract:
      return 1;
    case kExp:
    case kTanh:
      if (member->type() == ElementType::kF32) return 20;
      return std::nullopt;
    default:
      return std::nullopt;
  }
}

// Whether so many more copies of the loop take less time than to store its
// values and read them back.
bool IsCheaperToRepeat(const Instruction* loop, int64_t copies) {
  constexpr int64_t kBeyondNearCaches = 1 << 20, kBeyondAllCaches = 1 << 24;
  const int64_t written = loop->shape().ByteSize();
  double read = 0;
  for (const Instruction* operand : loop->operands())
    read += operand->shape().ByteSize();
  if (written < kBeyondNearCaches || read > 1.25 * written) return false;
  int64_t budget = written < kBeyondAllCaches ? 12 : 32;
  for (const Instruction* member : loop->callee()->instructions()) {
    const std::optional<int64_t> cost = CostOf(member);
    if (!cost) return false;
    budget -= copies * *cost;
  }
  return budget >= 0;
}

// Whether the user is a loop that reads each element where it is.
bool ReadsInOrder(const Instruction* user, const Instruction* value) {
  if (!user->is(kFusion))
    return IsElementwise(user->opcode()) || user->is(kReduce);
  const Computation* body = user->callee();
  const Instruction* parameter = body->parameter(
      std::ranges::find(user->operands(), value) - user->operands().begin());
  for (const Use* use = parameter->first_use(); use != nullptr;
       use = use->next()) {
    if (WhatChoosesTheElement(use, body->root()) != nullptr) return false;
  }
  return true;
}

class CheapLoopCopier : public Pass {
 public:
  std::string_view name() const override { return "cpu-cheap-loop-copier"; }

  absl::Status Run(Rewriter& rewriter) const override {
    std::vector<Instruction*> loops;
    for (const Computation* computation : rewriter.module().computations()) {
      if (computation->is_erased()) continue;
      for (Instruction* instruction : computation->instructions()) {
        if (instruction->is(kFusion)) loops.push_back(instruction);
      }
    }
    // Users first and each once, so that no copy is copied.
    for (Instruction* loop : std::views::reverse(loops)) {
      const std::vector<Instruction*> users =
          UsersThatWouldFuse(loop, rewriter);
      if (users.size() < 2 || !IsCheaperToRepeat(loop, users.size() - 1))
        continue;
      for (size_t i = 1; i < users.size(); ++i)
        GiveCopy(users[i], loop, rewriter);
    }
    return absl::OkStatus();
  }

 private:
  // All users or none: the loop is stored if one of them needs that.
  static std::vector<Instruction*> UsersThatWouldFuse(const Instruction* loop,
                                                      Rewriter& rewriter) {
    constexpr size_t kMaxUsers = 4;
    if (loop->is_root() || loop->has_control_edges() || rewriter.IsPinned(loop))
      return {};
    std::vector<Instruction*> users;
    for (const Use* use = loop->first_use(); use != nullptr;
         use = use->next()) {
      Instruction* user = use->user();
      if (absl::c_linear_search(users, user)) continue;
      if (users.size() == kMaxUsers || rewriter.IsPinned(user) ||
          rewriter.KeptAttributes(user) != rewriter.KeptAttributes(loop) ||
          !ReadsInOrder(user, loop))
        return {};
      users.push_back(user);
    }
    return users;
  }

  static void GiveCopy(Instruction* user, Instruction* loop,
                       Rewriter& rewriter) {
    Instruction* copy = nullptr;
    for (size_t i = 0; i < user->num_operands(); ++i) {
      if (user->operand(i) != loop) continue;
      rewriter.Begin(user, "copy-cheap-loop");
      if (copy == nullptr)
        copy = rewriter.CopyBody(loop->callee(), loop->operands());
      if (!rewriter.ReplaceOperand(i, copy)) return;
    }
  }
};

}  // namespace

std::unique_ptr<Pass> MakeLoopFusion() {
  return MakeFusion(ShouldFuse, {kReduce, kReduceWindow});
}

std::unique_ptr<Pass> MakeCheapLoopCopier() {
  return std::make_unique<CheapLoopCopier>();
}

}  // namespace hlopipe::cpu_internal
