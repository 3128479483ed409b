#include "passes/compare/compare.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/context.h"
#include "passes/compare/flat_graph.h"
#include "passes/compare/judge.h"
#include "passes/compare/leftovers.h"
#include "passes/compare/links.h"
#include "passes/compare/markers.h"
#include "passes/compare/matching.h"
#include "passes/compare/origins.h"
#include "passes/compare/pairing.h"

namespace hlopipe {
namespace {

using internal::FlatGraph;
using internal::Links;
using internal::Matching;

Matching MatchGraphs(const FlatGraph& before, const FlatGraph& after) {
  Matching matching(before, after);
  const Links old_skeleton(before, Links::kSkeleton);
  const Links new_skeleton(after, Links::kSkeleton);
  PairByName(matching);
  PairByEvidence(matching, old_skeleton, new_skeleton, Links::kSkeleton);
  PairByEvidence(matching, Links(before, Links::kWithGlue),
                 Links(after, Links::kWithGlue), Links::kWithGlue);
  MatchParts(matching, old_skeleton, new_skeleton);
  MatchMerges(matching, old_skeleton, new_skeleton);
  PairMarkers(matching, old_skeleton, new_skeleton);
  return matching;
}

void NoteKeys(const Module& module, const KeyFilter& keys,
              Comparison& comparison) {
  absl::flat_hash_set<std::string_view> seen;
  for (const Computation* computation : module.ComputationsInPostOrder()) {
    for (const Instruction* at = computation->first(); at != nullptr;
         at = at->next()) {
      for (const Attribute& attribute : at->attributes()) {
        const std::string_view key = attribute.key.view();
        if (!seen.insert(key).second) continue;
        (keys.Selects(key) ? comparison.compared_keys : comparison.ignored_keys)
            .emplace(key);
      }
    }
  }
}

// The findings of one dump stay together within a section, and dumps are in the
// order of their most important ones.
void SortByImportance(std::vector<Finding>& findings) {
  using Importance = std::tuple<bool, Finding::Rank, bool>;
  const auto importance = [](const Finding& finding) {
    return Importance(!finding.is_loss(), finding.rank, !finding.certain);
  };
  absl::flat_hash_map<std::pair<Section, std::string>,
                      std::pair<Importance, size_t>>
      dumps;
  for (const Finding& finding : findings) {
    auto& order = dumps
                      .try_emplace({SectionOf(finding), finding.file},
                                   importance(finding), dumps.size())
                      .first->second;
    order.first = std::min(order.first, importance(finding));
  }
  std::vector<
      std::tuple<Section, std::pair<Importance, size_t>, Importance, size_t>>
      order;
  for (const Finding& finding : findings) {
    const Section section = SectionOf(finding);
    order.emplace_back(section, dumps[{section, finding.file}],
                       importance(finding), order.size());
  }
  absl::c_sort(order);
  std::vector<Finding> sorted;
  sorted.reserve(findings.size());
  for (const auto& entry : order)
    sorted.push_back(std::move(findings[std::get<size_t>(entry)]));
  findings = std::move(sorted);
}

}  // namespace

struct SeriesComparer::State {
  const CompareOptions& options;
  Comparison comparison;
  internal::History history;
};

SeriesComparer::SeriesComparer(std::string_view module,
                               const CompareOptions& options)
    : state_(new State{options, {.module = std::string(module)}}) {}

SeriesComparer::~SeriesComparer() = default;

void SeriesComparer::Step(const Module& before, const Module& after,
                          std::string_view pass, std::string_view file) {
  const CompareOptions& options = state_->options;
  NoteKeys(before, options.keys, state_->comparison);
  NoteKeys(after, options.keys, state_->comparison);
  if (state_->comparison.compared_keys.empty()) return;

  Context context;
  FlatGraph old_graph =
      internal::Flatten(before, options.policies, options.keys, context);
  FlatGraph new_graph =
      internal::Flatten(after, options.policies, options.keys, context);
  AssignOrigins(old_graph, new_graph);
  std::vector<Finding>& findings = state_->history.findings;
  const size_t first = findings.size();
  Judge(MatchGraphs(old_graph, new_graph), options, state_->history);
  for (size_t i = first; i < findings.size(); ++i) {
    findings[i].pass = pass;
    findings[i].file = file;
  }
}

Comparison SeriesComparer::Finish() && {
  internal::History& history = state_->history;
  for (const auto& [instruction, debts] : history.debts)
    history.never_repaid.insert(debts.begin(), debts.end());
  for (size_t i = 0; i < history.findings.size(); ++i) {
    Finding::Kind& kind = history.findings[i].kind;
    if (kind == Finding::Kind::kLost && !history.never_repaid.contains(i))
      kind = Finding::Kind::kRestored;
  }
  SortByImportance(history.findings);
  state_->comparison.findings = std::move(history.findings);
  return std::move(state_->comparison);
}

Comparison CompareModules(const Module& before, const Module& after,
                          const CompareOptions& options) {
  SeriesComparer comparer(before.name(), options);
  comparer.Step(before, after);
  return std::move(comparer).Finish();
}

}  // namespace hlopipe
