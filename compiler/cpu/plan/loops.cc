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
#include "absl/types/span.h"
#include "compiler/cpu/plan/rules.h"
#include "compiler/cpu/plan/updates.h"
#include "hlo/ops/reduction.h"
#include "passes/core/rewriter.h"
#include "passes/fusion/fusion.h"

namespace hlopipe::cpu_internal {
namespace {

using enum Opcode;

// A shorter last dimension may leave a loop without vectors.
constexpr int64_t kLeastVectorWidth = 16;

// The first use on the way from `use` to `root` that reads another element than
// the one which it yields; null if none does.
const Use* WhatChoosesTheElement(const Use* use, const Instruction* root) {
  for (; use != nullptr; use = use->user()->first_use()) {
    if (!IsElementwise(use->user()->opcode()) && !use->user()->is(kReshape) &&
        !use->user()->is(kReduce))
      return use;
    if (use->user() == root) break;
  }
  return nullptr;
}

bool ReadsIndicesAtSeveralPlaces(const Instruction* instruction) {
  return instruction->is(kGather) &&
         instruction->Get(field::kStartIndexMap).size() > 1;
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
    case kDivide:
      if (IsFloat(member->type())) return 8;
      return std::nullopt;
    case kExp:
    case kTanh:
      if (member->type() == ElementType::kF32) return 20;
      return std::nullopt;
    default:
      return std::nullopt;
  }
}

// Whether each step of the window reads whole vectors that no other step reads.
bool ReadsVectorsOnce(const Instruction* reduce_window) {
  const absl::Span<const WindowDim> window = reduce_window->Get(field::kWindow);
  const auto is_plain = [](const WindowDim& dim) {
    return dim == WindowDim{.size = dim.size,
                            .stride = std::max(dim.size, dim.stride)};
  };
  return !window.empty() && absl::c_all_of(window, is_plain) &&
         window.back().stride == 1 &&
         reduce_window->operand(0)->shape().dims().back() >= kLeastVectorWidth;
}

// Each step of a window has the members' code again, so it takes in only a
// little, such as a bias and a ReLU.
bool SuitsWindow(const FusionCandidate& candidate) {
  constexpr size_t kMaxMembers = 6;
  const auto is_array = [](const Instruction* operand) {
    return !operand->is(kBroadcast);
  };
  return candidate.members.size() < kMaxMembers &&
         ReadsVectorsOnce(candidate.members[0]) &&
         CostOf(candidate.producer).value_or(2) <= 1 &&
         absl::c_count_if(candidate.producer->operands(), is_array) <= 1;
}

// Such a read must be done before the update, or else that needs a copy. In a
// fusion it might have to wait for what the update gives.
bool ReadsLittleOfUpdatedArray(const Instruction* reader) {
  constexpr int64_t kLeastElements = 256, kLeastRatio = 8;
  constexpr int kMostUsersToAsk = 32;
  if (!reader->is(kDynamicSlice) && !reader->is(kGather) && !reader->is(kSlice))
    return false;
  const Instruction* array = reader->operand(0);
  const int64_t count = array->shape().element_count();
  if (count < kLeastElements ||
      count / kLeastRatio < reader->shape().element_count())
    return false;
  int asked = 0;
  for (const Instruction* user : array->users()) {
    if (absl::c_linear_search(UpdatedOperands(user), array)) return true;
    if (++asked == kMostUsersToAsk) break;
  }
  return false;
}

bool ShouldFuse(const FusionCandidate& candidate) {
  const Instruction *root = candidate.members[0],
                    *producer = candidate.producer;
  if (root->is(kReduceWindow) && !SuitsWindow(candidate)) return false;
  // An update is done in place only if nothing else in its fusion reads the
  // array.
  if (root->is(kDynamicUpdateSlice) &&
      (producer == root->operand(0) ||
       absl::c_linear_search(producer->operands(), root->operand(0))))
    return false;
  if (ReadsLittleOfUpdatedArray(producer)) return false;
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

// Whether so many more copies of the loop take less time than to store its
// values and read them back.
bool IsCheaperToRepeat(const Instruction* loop, int64_t copies) {
  constexpr int64_t kBeyondNearCaches = 1 << 20, kBeyondAllCaches = 1 << 24;
  const int64_t written = loop->shape().ByteSize();
  double read = 0;
  for (const Instruction* operand : loop->operands())
    read += operand->shape().ByteSize();
  if (written < kBeyondNearCaches || read > 1.25 * written ||
      !loop->shape().is_array() ||
      loop->shape().dims().back() < kLeastVectorWidth)
    return false;
  int64_t budget = written < kBeyondAllCaches ? 12 : 32;
  for (const Instruction* member : loop->callee()->instructions()) {
    const std::optional<int64_t> cost = CostOf(member);
    if (!cost) return false;
    budget -= copies * *cost;
  }
  return budget >= 0;
}

bool IsVectorized(const Instruction* member) {
  return member->is(kReduce)
             ? member->shape().is_array() && ReducerOpcode(member->callee())
             : CostOf(member).has_value();
}

// Whether the user is a vectorized loop that reads each element where it is.
bool ReadsVectorsInOrder(const Instruction* user, const Instruction* value) {
  if (!user->is(kFusion))
    return IsVectorized(user) &&
           (IsElementwise(user->opcode()) || user->is(kReduce));
  const Computation* body = user->callee();
  const Instruction* parameter = body->parameter(
      std::ranges::find(user->operands(), value) - user->operands().begin());
  for (const Use* use = parameter->first_use(); use != nullptr;
       use = use->next()) {
    if (WhatChoosesTheElement(use, body->root()) != nullptr) return false;
  }
  return absl::c_all_of(body->instructions(), IsVectorized);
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
          !MayBeInFusion(user) || !ReadsVectorsInOrder(user, loop))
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
        copy = rewriter.CopyBody(loop->callee(), loop->operands(), loop);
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
