#include "passes/compare/judge.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_split.h"
#include "absl/types/span.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/opcode.h"
#include "passes/compare/flat_graph.h"
#include "passes/compare/operations.h"
#include "passes/compare/origins.h"

namespace hlopipe::internal {
namespace {

using Kind = Finding::Kind;
using Rank = Finding::Rank;

Finding::Side Describe(const Instruction* instruction, std::string_view value) {
  if (instruction == nullptr) return {};
  return {std::string(instruction->name()),
          std::string(Name(instruction->opcode())),
          std::string(instruction->metadata().fields().op_name),
          std::string(value)};
}

// Whether `whole` has every element of `part`; both are comma-separated.
bool Includes(std::string_view whole, std::string_view part) {
  const absl::flat_hash_set<std::string_view> elements =
      absl::StrSplit(whole, ',');
  return absl::c_all_of(absl::StrSplit(part, ','), [&](std::string_view one) {
    return elements.contains(one);
  });
}

Rank RankOf(const FlatGraph& graph, NodeId id) {
  const FlatNode& node = graph[id];
  if (node.instruction->is(Opcode::kFusion)) return Rank::kLight;
  if (WrapsCallee(node.instruction->opcode())) return Rank::kScope;
  if (node.role <= Role::kGlue || node.is_setup ||
      graph.scopes[node.scope].is_reducer)
    return Rank::kAuxiliary;
  return node.role == Role::kHeavy ? Rank::kHeavy : Rank::kLight;
}

// By earlier node: whether any of its operation has an heir. An operation of
// the user's may be several instructions, which are linked and have the same
// origin and hints.
std::vector<bool> SurvivingOperations(const Matching& matching) {
  const FlatGraph& graph = matching.before;
  std::vector<NodeId> parent(graph.size());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](NodeId id) {
    while (parent[id] != id) id = parent[id] = parent[parent[id]];
    return id;
  };
  for (NodeId id = 0; id < graph.size(); ++id) {
    const FlatNode& node = graph[id];
    if (!node.is_live || !node.is_work()) continue;
    for (const NodeId input : node.inputs) {
      if (graph[input].is_work() && SameOrigin(graph[input], node) &&
          graph[input].owed == node.owed)
        parent[root(input)] = root(id);
    }
  }
  std::vector<bool> survives(graph.size());
  for (const Match& match : matching.matches())
    survives[root(match.before)] = true;
  for (NodeId id = 0; id < graph.size(); ++id)
    survives[id] = static_cast<bool>(survives[root(id)]);
  return survives;
}

class StepJudge {
 public:
  StepJudge(const Matching& matching, const CompareOptions& options,
            History& history)
      : matching_(matching),
        before_(matching.before),
        after_(matching.after),
        options_(options),
        history_(history),
        old_debts_(std::exchange(history.debts, {})),
        old_discarded_(std::exchange(history.discarded, {})) {}

  void Run() && {
    // An instruction gets one finding for a key, so the most telling match of
    // each goes first.
    std::vector<Match> matches = matching_.matches();
    const auto order = [&](const Match& match) {
      const Rank rank = RankOf(after_, match.after);
      return std::tuple(match.before, rank == Rank::kAuxiliary, !match.certain,
                        rank);
    };
    absl::c_stable_sort(matches, [&](const Match& a, const Match& b) {
      return order(a) < order(b);
    });
    for (const Match& match : matches) {
      PassDebtsOn(match);
      if (!IsTelling(match)) continue;
      FindLosses(match);
      if (match.basis != MatchBasis::kMerge) FindLeaks(match);
    }
    FindInvented();
    FindGone();
    for (NodeId id = 0; id < after_.size(); ++id) {
      const NodeId source = matching_.source(id);
      if (!after_[id].is_live &&
          (source == kNoNode ||
           old_discarded_.contains(before_[source].instruction)))
        history_.discarded.insert(after_[id].instruction);
    }
  }

 private:
  // A new tuple may stand for any of the old ones. The body of a reducer that
  // only repeats its caller's hints is judged with that.
  bool IsTelling(const Match& match) const {
    const FlatNode& old = before_[match.before];
    if (old_discarded_.contains(old.instruction)) return false;
    return match.basis == MatchBasis::kName || IsFollowed(old);
  }

  bool IsFollowed(const FlatNode& old) const {
    return (old.is_work() || IsMarker(old.instruction)) &&
           !OnlyEchoesCaller(old);
  }

  bool OnlyEchoesCaller(const FlatNode& old) const {
    const FlatScope& scope = before_.scopes[old.scope];
    return scope.is_reducer && !old.own.empty() &&
           absl::c_all_of(old.own, [&](const Attribute& attribute) {
             return scope.around.Find(attribute.key.view()) ==
                    attribute.value.view();
           });
  }

  bool Satisfies(std::optional<std::string_view> now, std::string_view key,
                 std::string_view value) const {
    return now == value ||
           (now && options_.policies.Of(key) == Policy::kUnion &&
            Includes(*now, value));
  }

  void FindLosses(const Match& match) {
    const FlatNode& old = before_[match.before];
    const FlatNode& node = after_[match.after];
    for (const Attribute& attribute : node.is_work() ? old.owed : old.own) {
      const std::string_view key = attribute.key.view();
      const std::string_view value = attribute.value.view();
      if (!options_.keys.Selects(key)) continue;
      const bool was_own = old.own.Find(key).has_value();
      std::optional<std::string_view> now = node.own.Find(key);
      // A hint may move to a new scope. One that had it already makes up for
      // nothing, since most backends look at the instruction alone.
      if (!now &&
          !(was_own && before_.scopes[old.scope].around.Find(key) == value)) {
        now = after_.scopes[node.scope].given.Find(key);
        if (!Satisfies(now, key, value) && (was_own || !node.owed.Find(key)))
          now = {};
      }
      if (Satisfies(now, key, value)) continue;
      Finding finding = {.kind = now ? Kind::kChanged : Kind::kLost,
                         .rank = std::max(RankOf(before_, match.before),
                                          RankOf(after_, match.after)),
                         .key = std::string(key),
                         .before = Describe(old.instruction, value),
                         .after = Describe(node.instruction, now.value_or("")),
                         .basis = match.basis,
                         .certain = match.certain};
      if (!was_own || finding.rank == Rank::kScope) {
        finding.rank = Rank::kScope;
        finding.scope =
            Describe(was_own ? old.instruction : CallerWith(old, key), value);
      }
      const size_t index = Add(std::move(finding), old.instruction, attribute);
      if (!now && match.basis != MatchBasis::kMerge) {
        AddDebt(node.instruction, index);
      } else {
        history_.never_repaid.insert(index);
      }
    }
  }

  // The innermost one. Each scope is passed once for a key, however deep it is.
  const Instruction* CallerWith(const FlatNode& node, std::string_view key) {
    std::vector<int32_t> passed;
    const Instruction* found = nullptr;
    for (int32_t at = node.scope; found == nullptr;
         at = before_.scopes[at].outer) {
      const Instruction* caller = before_.scopes[at].caller;
      found =
          caller->attributes().Find(key) ? caller : callers_with_[{at, key}];
      passed.push_back(at);
    }
    for (const int32_t at : passed) callers_with_[{at, key}] = found;
    return found;
  }

  void FindLeaks(const Match& match) {
    const FlatNode& old = before_[match.before];
    const FlatNode& node = after_[match.after];
    // A broadcast without hints belongs to its user, whose rewrite may renew
    // it.
    if (old.instruction->is(Opcode::kBroadcast) && old.own.empty() &&
        match.basis != MatchBasis::kName)
      return;
    for (const Attribute& attribute : node.own) {
      const std::string_view key = attribute.key.view();
      const std::string_view value = attribute.value.view();
      if (!options_.keys.Selects(key) || old.owed.Find(key) ||
          before_.scopes[old.scope].given.Find(key) == value ||
          IsOwedFromEarlier(old, attribute))
        continue;
      const Rank rank = RankOf(after_, match.after);
      Add({.kind = Kind::kLeaked,
           .rank = rank == Rank::kScope ? Rank::kLight : rank,
           .key = std::string(key),
           .before = Describe(old.instruction, ""),
           .after = Describe(node.instruction, value),
           .basis = match.basis,
           .certain = match.certain},
          node.instruction, attribute);
    }
  }

  // On work of unknown source, only a hint that none had is suspect.
  void FindInvented() {
    absl::flat_hash_set<std::pair<std::string_view, std::string_view>> known;
    const auto is_known = [&](std::string_view key, std::string_view value) {
      return absl::c_all_of(
          absl::StrSplit(value, ','),
          [&](std::string_view one) { return known.contains({key, one}); });
    };
    absl::flat_hash_set<AttributeSet> seen;
    for (const FlatNode& old : before_.nodes) {
      if (!seen.insert(old.own).second) continue;
      for (const Attribute& attribute : old.own) {
        for (std::string_view one : absl::StrSplit(attribute.value.view(), ','))
          known.emplace(attribute.key.view(), one);
      }
    }
    for (NodeId id = 0; id < after_.size(); ++id) {
      if (matching_.has_source(id)) continue;
      const FlatNode& node = after_[id];
      for (const Attribute& attribute : node.own) {
        const std::string_view key = attribute.key.view();
        const std::string_view value = attribute.value.view();
        if (!options_.keys.Selects(key) || is_known(key, value)) continue;
        const Rank rank = RankOf(after_, id);
        Add({.kind = Kind::kLeaked,
             .rank = rank == Rank::kScope ? Rank::kLight : rank,
             .key = std::string(key),
             .after = Describe(node.instruction, value)},
            node.instruction, attribute);
      }
    }
  }

  // A call or a fusion that was opened is judged by the work that was in it.
  void FindGone() {
    const std::vector<bool> survives = SurvivingOperations(matching_);
    absl::flat_hash_set<const Instruction*> at_some_site;
    for (NodeId id = 0; id < before_.size(); ++id) {
      if (survives[id] && !before_[id].own.empty())
        at_some_site.insert(before_[id].instruction);
    }
    for (NodeId id = 0; id < before_.size(); ++id) {
      const FlatNode& old = before_[id];
      if (!matching_.has_heir(id)) {
        for (const size_t debt : DebtsOf(old))
          history_.never_repaid.insert(debt);
      }
      if (!IsFollowed(old) || at_some_site.contains(old.instruction) ||
          old_discarded_.contains(old.instruction))
        continue;
      for (const Attribute& attribute : old.own) {
        if (!options_.keys.Selects(attribute.key.view())) continue;
        Add({.kind = Kind::kGone,
             .rank = RankOf(before_, id),
             .key = std::string(attribute.key.view()),
             .before = Describe(old.instruction, attribute.value.view()),
             .certain = !old.is_live},
            old.instruction, attribute);
      }
    }
  }

  // Once for an instruction, however many call sites or copies it has. Returns
  // the finding's index.
  size_t Add(Finding finding, const Instruction* subject,
             const Attribute& attribute) {
    const auto [entry, is_new] = reported_.try_emplace(
        {finding.kind, subject, attribute.key.view(), attribute.value.view()},
        history_.findings.size());
    if (is_new) history_.findings.push_back(std::move(finding));
    return entry->second;
  }

  // --- Losses of earlier steps.

  absl::Span<const size_t> DebtsOf(const FlatNode& old) const {
    const auto entry = old_debts_.find(old.instruction);
    if (entry == old_debts_.end()) return {};
    return entry->second;
  }

  void AddDebt(const Instruction* instruction, size_t index) {
    auto& debts = history_.debts[instruction];
    // So few are followed that merges cannot pile them up.
    constexpr size_t kMaxDebts = 16;
    if (debts.size() == kMaxDebts) {
      history_.never_repaid.insert(index);
    } else if (!absl::c_linear_search(debts, index)) {
      debts.push_back(index);
    }
  }

  void PassDebtsOn(const Match& match) {
    const FlatNode& node = after_[match.after];
    for (const size_t debt : DebtsOf(before_[match.before])) {
      const Finding& loss = history_.findings[debt];
      if (node.own.Find(loss.key) != loss.before.value)
        AddDebt(node.instruction, debt);
    }
  }

  bool IsOwedFromEarlier(const FlatNode& old, const Attribute& hint) const {
    return absl::c_any_of(DebtsOf(old), [&](size_t debt) {
      const Finding& loss = history_.findings[debt];
      return loss.key == hint.key.view() &&
             loss.before.value == hint.value.view();
    });
  }

  const Matching& matching_;
  const FlatGraph& before_;
  const FlatGraph& after_;
  const CompareOptions& options_;
  History& history_;
  const decltype(History::debts) old_debts_;
  const decltype(History::discarded) old_discarded_;
  absl::flat_hash_map<
      std::tuple<Kind, const Instruction*, std::string_view, std::string_view>,
      size_t>
      reported_;
  // By earlier scope and key.
  absl::flat_hash_map<std::pair<int32_t, std::string_view>, const Instruction*>
      callers_with_;
};

}  // namespace

void Judge(const Matching& matching, const CompareOptions& options,
           History& history) {
  StepJudge(matching, options, history).Run();
}

}  // namespace hlopipe::internal
