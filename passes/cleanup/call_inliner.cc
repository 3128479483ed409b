#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "hlo/shardy/names.h"
#include "passes/cleanup/cleanup.h"
#include "passes/core/instruction_index.h"
#include "passes/core/rewriter.h"

namespace hlopipe {
namespace {

// Calls that call twice at every level stand for exponentially many
// instructions. If inlining everything would add more than this, only callees
// with one caller are inlined.
constexpr int64_t kMaxGrowth = int64_t{1} << 22;

InstructionList CallsIn(const Computation* computation, Rewriter& rewriter) {
  return IndexOf(rewriter).Find(computation, {Opcode::kCall});
}

bool WouldGrowTooMuch(absl::Span<Computation* const> post_order,
                      Rewriter& rewriter) {
  const int64_t limit = rewriter.module().instruction_count() + kMaxGrowth;
  const auto is_call = [](const Instruction* caller) {
    return caller->is(Opcode::kCall);
  };
  std::vector<int64_t> inlined_sizes(rewriter.module().computation_id_limit());
  int64_t total = 0;
  for (const Computation* computation : post_order) {
    int64_t& size = inlined_sizes[computation->id()] = computation->size();
    if (computation->has_calls()) {
      for (const Instruction* call : CallsIn(computation, rewriter))
        size += inlined_sizes[call->callee()->id()];
    }
    const bool remains =
        computation->num_callers() == 0 ||
        !absl::c_all_of(rewriter.call_graph().CallersOf(computation), is_call);
    if (remains) total += size;
    if (std::max(size, total) > limit) return true;
  }
  return false;
}

// Shardy finds the body of a `shard_map` by its name.
bool IsManualComputation(const Computation* callee) {
  const auto is_shardy = [](const Attribute& attribute) {
    return attribute.key.view().starts_with("xla.sdy.");
  };
  return absl::StrContains(callee->name(), shardy::kManualBodyName) ||
         (absl::StrContains(callee->name(), "shmap_body") &&
          absl::c_any_of(callee->module().config().attributes, is_shardy));
}

bool SaysMoreThanItsBody(const Instruction* call) {
  const Computation* callee = call->callee();
  const auto is_plain = [](Field field) {
    return field == Field::kIsComposite || field == Field::kOriginalValue;
  };
  return !absl::c_all_of(call->properties().fields(), is_plain) ||
         call->has_control_edges() ||
         callee->execution_thread() != call->parent()->execution_thread() ||
         IsManualComputation(callee);
}

class CallInliner : public Pass {
 public:
  std::string_view name() const override { return "call-inliner"; }
  bool is_idempotent() const override { return true; }

  // Callers first: each instruction is then copied once, however deep it lies.
  absl::Status Run(Rewriter& rewriter) const override {
    if (rewriter.module().Count(Opcode::kCall) == 0) return absl::OkStatus();
    std::vector<Computation*> order =
        IndexOf(rewriter).ComputationsInPostOrder();
    const bool may_duplicate = !WouldGrowTooMuch(order, rewriter);
    absl::c_reverse(order);
    for (const Computation* computation : order) {
      if (computation->is_erased() || !computation->has_calls() ||
          rewriter.call_graph().IsSealed(computation))
        continue;
      for (Instruction* call : CallsIn(computation, rewriter))
        InlineWithCopies(call, may_duplicate, rewriter);
    }
    return absl::OkStatus();
  }

 private:
  // The copies may be calls too.
  static void InlineWithCopies(Instruction* call, bool may_duplicate,
                               Rewriter& rewriter) {
    const Instruction* const end = call->next();
    for (Instruction* instruction = call;
         instruction != end && !rewriter.ShouldStop();) {
      Instruction* const previous = instruction->previous();
      const bool fits =
          instruction->is(Opcode::kCall) &&
          (may_duplicate || instruction->callee()->num_callers() == 1);
      instruction = fits && Inline(instruction, rewriter)
                        ? FirstAfter(previous, call->parent())
                        : instruction->next();
    }
  }

  static bool Inline(Instruction* call, Rewriter& rewriter) {
    if (SaysMoreThanItsBody(call) || !rewriter.MayInline(call)) return false;
    rewriter.Begin(call);
    return rewriter.ReplaceUnguarded(
        rewriter.CopyBody(call->callee(), call->operands(), /*scope=*/call));
  }

  // Inlining erases arguments that the callee ignores, maybe `previous` too.
  static Instruction* FirstAfter(const Instruction* previous,
                                 const Computation* computation) {
    while (previous != nullptr && previous->is_erased())
      previous = previous->previous();
    return previous != nullptr ? previous->next() : computation->first();
  }
};

}  // namespace

std::unique_ptr<Pass> MakeCallInliner() {
  return std::make_unique<CallInliner>();
}

}  // namespace hlopipe
