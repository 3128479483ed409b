// Merging instructions and computations that compute the same.

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "passes/core/rewriter.h"

namespace hlopipe {
namespace {

using enum Refusal::Reason;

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

}  // namespace

Rewriter::BodyMerge Rewriter::CheckBodies(
    const Instruction* blamed, absl::Span<Computation* const> survivors,
    absl::Span<Computation* const> duplicates) {
  BodyMerge result = BodyMerge::kSurvivorsStay;
  const bool allowed = ForEachPair(
      survivors, duplicates, [&](const Instruction* a, const Instruction* b) {
        if (!MayRemove(a, blamed) || !MayRemove(b, blamed)) return false;
        if (IsPlumbing(a->opcode())) return true;
        if (!MayMergeHints(blamed, a->attributes(), b)) return false;
        if (ledger_.Merge(a->attributes(), b->attributes()) != a->attributes())
          result = BodyMerge::kSurvivorsChange;
        return true;
      });
  return allowed ? result : BodyMerge::kBlocked;
}

void Rewriter::MergeAnnotations(Instruction* survivor, Instruction* duplicate) {
  Annotations merged = survivor->annotations();
  ledger_.RecordMerge(merged.attributes, duplicate);
  merged.attributes = ledger_.Merge(merged.attributes, duplicate->attributes());
  if (merged.metadata.empty() && survivor->parent() == duplicate->parent())
    merged.metadata = duplicate->metadata();
  // With another key it may enter scopes that it could not.
  if (merged.attributes.size() != survivor->attributes().size()) {
    for (Instruction* user : survivor->users()) run_.Journal(user);
  }
  module_.SetAnnotations(survivor, merged);
  MarkCarried(duplicate);
  run_.Notify({Change::Kind::kMerged, survivor, {duplicate}});
}

void Rewriter::UnshareCallees(Instruction* caller,
                              const Instruction* duplicate) {
  for (size_t i = 0; i < caller->callees().size(); ++i) {
    if (caller->callee(i) != duplicate->callee(i))
      GiveOwnCallee(caller, i, {nullptr, {}});
  }
}

void Rewriter::MergeBodies(absl::Span<Computation* const> survivors,
                           absl::Span<Computation* const> duplicates,
                           BodyMerge kind) {
  ForEachPair(survivors, duplicates, [&](Instruction* a, Instruction* b) {
    // What other callers share must gain nothing.
    if (kind == BodyMerge::kSurvivorsChange) UnshareCallees(a, b);
    if (!IsPlumbing(a->opcode()) ||
        (a->attributes() == b->attributes() && !a->attributes().empty()))
      MergeAnnotations(a, b);
    return true;
  });
}

Rewriter::BodyMerge Rewriter::CheckMerge(const Instruction* survivor,
                                         const Instruction* duplicate) {
  // One value could not end up in the fusions of both.
  const auto must_fuse = [](const Instruction* instruction) {
    return instruction->attributes().Find("MUST_FUSE").has_value();
  };
  const auto blocked = [&](Refusal::Reason reason, const Instruction* cause) {
    Deny(duplicate, reason, cause);
    return BodyMerge::kBlocked;
  };
  if (survivor->sharding() != duplicate->sharding())
    return blocked(kSharding, duplicate);
  for (const Instruction* either : {survivor, duplicate}) {
    if (either->has_control_edges()) return blocked(kOrder, either);
  }
  if (!MayStandIn(survivor, duplicate)) return blocked(kLayout, duplicate);
  if (!MayRemove(survivor, duplicate) || !MayRemove(duplicate, duplicate))
    return BodyMerge::kBlocked;
  if (!ledger_.MayMerge(duplicate, survivor->attributes(),
                        duplicate->attributes()) ||
      must_fuse(survivor) || must_fuse(duplicate))
    return blocked(kHintsDiffer, survivor);
  return survivor->callees().empty()
             ? BodyMerge::kSurvivorsStay
             : CheckBodies(duplicate, survivor->callees(),
                           duplicate->callees());
}

bool Rewriter::Merge(Instruction* survivor, Instruction* duplicate) {
  Begin(duplicate, rule_);
  if (!IsWithinLimit(duplicate)) return false;
  const BodyMerge bodies = CheckMerge(survivor, duplicate);
  if (bodies == BodyMerge::kBlocked) return false;

  run_.Announce(rule_, duplicate);
  if (bodies == BodyMerge::kSurvivorsChange)
    UnshareCallees(survivor, duplicate);
  if (!survivor->callees().empty())
    MergeBodies(survivor->callees(), duplicate->callees(), bodies);
  MergeAnnotations(survivor, duplicate);
  Redirect(duplicate, survivor);
  Erase(duplicate);
  return true;
}

bool Rewriter::Merge(Computation* survivor, Computation* duplicate) {
  Begin(nullptr, rule_);
  if (survivor == duplicate || duplicate == module_.entry() ||
      !IsWithinLimit(duplicate->root()))
    return false;
  // A computation that runs in place has the buffers of its one caller.
  for (const Computation* either : {survivor, duplicate}) {
    for (const Instruction* caller : call_graph().CallersOf(either)) {
      if (IsKeptForBuffers(caller))
        return Deny(duplicate->root(), kBuffers, caller);
    }
  }
  const BodyMerge bodies =
      CheckBodies(duplicate->root(), {survivor}, {duplicate});
  if (bodies == BodyMerge::kBlocked) return false;

  run_.Announce(rule_, duplicate->root());
  MergeBodies({survivor}, {duplicate}, bodies);
  const auto callers = call_graph().CallersOf(duplicate);
  for (Instruction* caller : std::vector(callers.begin(), callers.end())) {
    for (size_t i = 0; i < caller->callees().size(); ++i) {
      if (caller->callee(i) == duplicate) SetCallee(caller, i, survivor);
    }
  }
  return true;
}

}  // namespace hlopipe
