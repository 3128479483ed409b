#include "compiler/tf2xla/hint_ledger.h"

#include <cstddef>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/graph/frontend_attributes.h"
#include "compiler/graph/sorted_keys.h"
#include "compiler/tf2xla/lower_options.h"

namespace hlopipe::internal {

using Kind = AuditEvent::Kind;

HintLedger::HintLedger(Audit* audit, const AttributePolicies& policies)
    : audit_(audit != nullptr && audit->keeps_events() ? audit : nullptr),
      policies_(policies) {}

void HintLedger::Report(Kind kind, std::string_view node, std::string_view key,
                        const std::vector<std::string_view>& values) {
  if (!is_open()) return;
  audit_->Record({std::string(kLoweringPass),
                  kind,
                  std::string(node),
                  std::string(key),
                  {values.begin(), values.end()}});
}

int HintLedger::Enter(const Node& node) {
  if (!is_open() || node.annotations.attributes.empty()) return kNoEntry;
  standing_.push_back(entries_.size());
  entries_.push_back({node});
  return standing_.back();
}

void HintLedger::CountRun(int entry) {
  if (entry != kNoEntry) runs_.push_back(entry);
}

void HintLedger::Retract(Mark mark) {
  for (size_t i = mark.entries; i < standing_.size(); ++i)
    entries_[standing_[i]].is_retracted = true;
  standing_.resize(mark.entries);
  runs_.resize(mark.runs);
}

void HintLedger::ReportOverridden(const Node& node) {
  const std::string_view name = node.annotations.metadata.fields().op_name;
  for (const Attribute& hint : node.own) {
    const std::string_view key = hint.key.view();
    const std::string_view value = hint.value.view();
    if (const std::optional<std::string_view> outer = node.inherited.Find(key);
        outer && *outer != value)
      Report(Kind::kOverridden, name, key, {value, *outer});
  }
}

HintLedger::EntryKeys HintLedger::SettledKeys(const Module& module) const {
  absl::flat_hash_set<std::pair<Metadata, std::string_view>> in_module;
  for (const Computation* computation : module.computations()) {
    for (const Instruction* instruction : computation->instructions()) {
      for (const Attribute& hint : instruction->attributes())
        in_module.emplace(instruction->metadata(), hint.key.view());
    }
  }
  EntryKeys settled;
  // Callers come before their functions' nodes.
  for (const int i : std::views::reverse(standing_)) {
    const Node& node = entries_[i].node;
    for (const Attribute& hint : node.annotations.attributes) {
      const std::string_view key = hint.key.view();
      if (in_module.contains({node.annotations.metadata, key}))
        settled.emplace(i, key);
      if (node.own.Find(key) || settled.contains({i, key}))
        settled.emplace(node.caller, key);
    }
  }
  return settled;
}

void HintLedger::ReportEntered(const Module& module) {
  const EntryKeys settled = SettledKeys(module);
  // By function, node and key, the hints that have their first copy.
  absl::flat_hash_set<
      std::tuple<std::string_view, std::string_view, std::string_view>>
      placed;
  std::vector<int> runs(entries_.size());
  for (const int i : runs_) ++runs[i];
  for (const int i : standing_) {
    const Node& node = entries_[i].node;
    const std::string_view name = node.annotations.metadata.fields().op_name;
    for (const Attribute& hint : node.own) {
      const std::string_view key = hint.key.view();
      if (!settled.contains({i, key})) {
        Report(Kind::kEliminated, name, key, {hint.value.view()});
      } else if (policies_.Of(key) == Policy::kPin || NamesGroup(key)) {
        const bool is_first =
            placed.emplace(node.function, node.name, key).second;
        if (!is_first || runs[i] > 1)
          Report(Kind::kDuplicated, name, key, {hint.value.view()});
      }
    }
  }
}

void HintLedger::ReportIfDead(std::string_view function, std::string_view node,
                              const AttrSlice& attrs) {
  if (entered_.contains({function, node})) return;
  // A node that is not needed may be malformed.
  const auto hints = GetFrontendAttributesFromNodeDef(attrs);
  if (!hints.ok() || !hints->has_value()) return;
  const std::string name =
      absl::StrCat(function, function.empty() ? "" : "/", node);
  for (const std::string_view key : SortedKeys((*hints)->map()))
    Report(Kind::kDead, name, key, {(*hints)->map().at(key)});
}

void HintLedger::Close(const tf::GraphDef& graph, const Module& module) {
  if (!is_open()) return;
  for (const int i : standing_) {
    const Node& node = entries_[i].node;
    if (!node.own.empty()) entered_.emplace(node.function, node.name);
    ReportOverridden(node);
  }
  if (!entries_.empty()) ReportEntered(module);
  for (const tf::NodeDef& node : graph.node())
    ReportIfDead("", node.name(), node);
  for (const tf::FunctionDef& function : graph.library().function()) {
    const tf::OpDef& signature = function.signature();
    for (int i = 0; i < signature.input_arg_size(); ++i) {
      const auto attrs = function.arg_attr().find(i);
      if (attrs == function.arg_attr().end()) continue;
      ReportIfDead(signature.name(), signature.input_arg(i).name(),
                   &attrs->second.attr());
    }
    for (const tf::NodeDef& node : function.node_def())
      ReportIfDead(signature.name(), node.name(), node);
  }
}

}  // namespace hlopipe::internal
