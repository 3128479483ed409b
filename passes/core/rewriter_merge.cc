// Merging instructions and computations that compute the same.

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "passes/core/rewriter.h"
#include "passes/core/transaction.h"

namespace hlopipe {
namespace {

using enum Refusal::Reason;

// What merging does to the hints of the bodies that survive.
enum class BodyMerge { kBlocked, kSurvivorsStay, kSurvivorsChange };

// Calls `visit` with the instructions that correspond to each other in each
// pair of computations, and then in their callees, until it returns false.
// `visit` may give the first instruction other callees.
template <typename Visit>
bool ForEachPair(absl::Span<Computation* const> firsts,
                 absl::Span<Computation* const> seconds, Visit visit) {
  std::vector<std::pair<const Computation*, const Computation*>> stack;
  absl::flat_hash_set<std::pair<uint32_t, uint32_t>> seen;
  const auto push = [&](absl::Span<Computation* const> a,
                        absl::Span<Computation* const> b) {
    for (size_t i = 0; i < a.size(); ++i) {
      if (a[i] != b[i] && seen.emplace(a[i]->id(), b[i]->id()).second)
        stack.emplace_back(a[i], b[i]);
    }
  };
  push(firsts, seconds);
  while (!stack.empty()) {
    const auto [first, second] = stack.back();
    stack.pop_back();
    for (Instruction *a = first->first(), *b = second->first(); a != nullptr;
         a = a->next(), b = b->next()) {
      if (!visit(a, b)) return false;
      push(a->callees(), b->callees());
    }
  }
  return true;
}

BodyMerge CheckBodies(Transaction& transaction, const Instruction* blamed,
                      absl::Span<Computation* const> survivors,
                      absl::Span<Computation* const> duplicates) {
  BodyMerge result = BodyMerge::kSurvivorsStay;
  const bool allowed = ForEachPair(
      survivors, duplicates, [&](const Instruction* a, const Instruction* b) {
        if (!transaction.checks.MayRemove(a, blamed) ||
            !transaction.checks.MayRemove(b, blamed))
          return false;
        if (IsPlumbing(a->opcode())) return true;
        if (!transaction.checks.MayMergeHints(blamed, a->attributes(), b))
          return false;
        if (transaction.run.ledger().Merge(a->attributes(), b->attributes()) !=
            a->attributes())
          result = BodyMerge::kSurvivorsChange;
        return true;
      });
  return allowed ? result : BodyMerge::kBlocked;
}

void UnshareCallees(Transaction& transaction, Instruction* caller,
                    const Instruction* duplicate) {
  for (size_t i = 0; i < caller->callees().size(); ++i) {
    if (caller->callee(i) != duplicate->callee(i))
      transaction.GiveOwnCallee(caller, i);
  }
}

void MergeBodies(Transaction& transaction,
                 absl::Span<Computation* const> survivors,
                 absl::Span<Computation* const> duplicates, BodyMerge kind) {
  ForEachPair(survivors, duplicates, [&](Instruction* a, Instruction* b) {
    // What other callers share must gain nothing.
    if (kind == BodyMerge::kSurvivorsChange) UnshareCallees(transaction, a, b);
    if (!IsPlumbing(a->opcode()) ||
        (a->attributes() == b->attributes() && !a->attributes().empty()))
      transaction.annotator.Merge(a, b);
    return true;
  });
}

BodyMerge CheckMerge(Transaction& transaction, const Instruction* survivor,
                     const Instruction* duplicate) {
  // One value could not end up in the fusions of both.
  const auto must_fuse = [](const Instruction* instruction) {
    return instruction->attributes().Find("MUST_FUSE").has_value();
  };
  const auto blocked = [&](Refusal::Reason reason, const Instruction* cause) {
    transaction.checks.Deny(duplicate, reason, cause);
    return BodyMerge::kBlocked;
  };
  if (survivor->sharding() != duplicate->sharding())
    return blocked(kSharding, duplicate);
  for (const Instruction* either : {survivor, duplicate}) {
    if (either->has_control_edges()) return blocked(kOrder, either);
  }
  if (!transaction.checks.MayStandIn(survivor, duplicate))
    return blocked(kLayout, duplicate);
  if (!transaction.checks.MayRemove(survivor, duplicate) ||
      !transaction.checks.MayRemove(duplicate, duplicate))
    return BodyMerge::kBlocked;
  if (!transaction.run.ledger().MayMerge(duplicate, survivor->attributes(),
                                         duplicate->attributes()) ||
      must_fuse(survivor) || must_fuse(duplicate))
    return blocked(kHintsDiffer, survivor);
  return survivor->callees().empty()
             ? BodyMerge::kSurvivorsStay
             : CheckBodies(transaction, duplicate, survivor->callees(),
                           duplicate->callees());
}

}  // namespace

bool Rewriter::MayMerge(const Instruction* survivor,
                        const Instruction* duplicate) {
  return CheckMerge(*transaction_, survivor, duplicate) != BodyMerge::kBlocked;
}

bool Rewriter::Merge(Instruction* survivor, Instruction* duplicate) {
  Begin(duplicate, draft_.rule());
  if (!transaction_->checks.IsWithinLimit(duplicate)) return false;
  const BodyMerge bodies = CheckMerge(*transaction_, survivor, duplicate);
  if (bodies == BodyMerge::kBlocked) return false;

  transaction_->Announce();
  if (bodies == BodyMerge::kSurvivorsChange)
    UnshareCallees(*transaction_, survivor, duplicate);
  if (!survivor->callees().empty())
    MergeBodies(*transaction_, survivor->callees(), duplicate->callees(),
                bodies);
  transaction_->annotator.Merge(survivor, duplicate);
  transaction_->Redirect(duplicate, survivor);
  transaction_->eraser.Erase(duplicate);
  return true;
}

bool Rewriter::Merge(Computation* survivor, Computation* duplicate) {
  Begin(nullptr, draft_.rule());
  if (survivor == duplicate || duplicate == module_.entry() ||
      !transaction_->checks.IsWithinLimit(duplicate->root()))
    return false;
  // A computation that runs in place has the buffers of its one caller.
  for (const Computation* either : {survivor, duplicate}) {
    for (const Instruction* caller : call_graph().CallersOf(either)) {
      if (transaction_->checks.IsKeptForBuffers(caller))
        return transaction_->checks.Deny(duplicate->root(), kBuffers, caller);
    }
  }
  const BodyMerge bodies =
      CheckBodies(*transaction_, duplicate->root(), {survivor}, {duplicate});
  if (bodies == BodyMerge::kBlocked) return false;

  run_.Announce(draft_.rule(), duplicate->root());
  MergeBodies(*transaction_, {survivor}, {duplicate}, bodies);
  const auto callers = call_graph().CallersOf(duplicate);
  for (Instruction* caller : std::vector(callers.begin(), callers.end())) {
    for (size_t i = 0; i < caller->callees().size(); ++i) {
      if (caller->callee(i) == duplicate)
        transaction_->SetCallee(caller, i, survivor);
    }
  }
  return true;
}

}  // namespace hlopipe
