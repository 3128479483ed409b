#include "compiler/tf2xla/hint_ledger.h"

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/graph/frontend_attributes.h"
#include "compiler/graph/sorted_keys.h"
#include "compiler/tf2xla/lower_options.h"

namespace hlopipe::internal {
namespace {

using Kind = AuditEvent::Kind;

// Whether the key's value is an id, which a copy of the node would join.
bool NamesGroup(std::string_view key) {
  return key == "_scheduling_group_id" || key == "mosaic_fusion_group" ||
         key == "xla.sdy.sharding_group_id";
}

void Record(Audit& audit, Kind kind, std::string_view node,
            std::string_view key, const std::vector<std::string_view>& values) {
  audit.Record({std::string(kLoweringPass),
                kind,
                std::string(node),
                std::string(key),
                {values.begin(), values.end()}});
}

}  // namespace

HintLedger::HintLedger(Audit* audit, const AttributePolicies& policies)
    : audit_(audit != nullptr && audit->keeps_events() ? audit : nullptr),
      policies_(policies) {}

int HintLedger::Enter(const Node& node) {
  if (!is_open() || node.annotations.attributes.empty()) return kNoEntry;
  const bool is_new =
      node.own.empty() || entered_.emplace(node.function, node.name).second;
  // Only a function is lowered more than once.
  const bool is_repeated = !is_new && !node.function.empty();
  const std::string_view name = node.annotations.metadata.fields().op_name;
  for (const Attribute& hint : node.own) {
    const std::string_view key = hint.key.view();
    const std::string_view value = hint.value.view();
    if (const std::optional<std::string_view> outer = node.inherited.Find(key);
        outer && *outer != value)
      Record(*audit_, Kind::kOverridden, name, key, {value, *outer});
    if (is_repeated && (policies_.Of(key) == Policy::kPin || NamesGroup(key)))
      Record(*audit_, Kind::kDuplicated, name, key, {value});
  }
  entries_.push_back({node.annotations.metadata, node.annotations.attributes,
                      node.own, node.caller});
  return entries_.size() - 1;
}

void HintLedger::ReportEliminated(const Module& module) {
  absl::flat_hash_set<std::pair<Metadata, std::string_view>> in_module;
  for (const Computation* computation : module.computations()) {
    for (const Instruction* instruction : computation->instructions()) {
      for (const Attribute& hint : instruction->attributes())
        in_module.emplace(instruction->metadata(), hint.key.view());
    }
  }
  // The keys of each entry that have reached an instruction, or that a node of
  // its function has a value for, which then has its own event. Callers come
  // before their functions' nodes.
  absl::flat_hash_set<std::pair<int, std::string_view>> settled;
  for (int i = std::ssize(entries_) - 1; i >= 0; --i) {
    const Entry& entry = entries_[i];
    for (const Attribute& hint : entry.all) {
      const std::string_view key = hint.key.view();
      if (in_module.contains({entry.metadata, key})) settled.emplace(i, key);
      if (entry.own.Find(key) || settled.contains({i, key}))
        settled.emplace(entry.caller, key);
    }
  }
  for (int i = 0; i < entries_.size(); ++i) {
    for (const Attribute& hint : entries_[i].own) {
      if (settled.contains({i, hint.key.view()})) continue;
      Record(*audit_, Kind::kEliminated, entries_[i].metadata.fields().op_name,
             hint.key.view(), {hint.value.view()});
    }
  }
}

void HintLedger::ReportIfDead(std::string_view function,
                              const tf::NodeDef& node) {
  if (entered_.contains({function, node.name()})) return;
  // A node that is not needed may be malformed.
  const auto hints = GetFrontendAttributesFromNodeDef(AttrSlice(node));
  if (!hints.ok() || !hints->has_value()) return;
  const std::string name =
      absl::StrCat(function, function.empty() ? "" : "/", node.name());
  for (const std::string_view key : SortedKeys((*hints)->map()))
    Record(*audit_, Kind::kDead, name, key, {(*hints)->map().at(key)});
}

void HintLedger::Close(const tf::GraphDef& graph, const Module& module) {
  if (!is_open()) return;
  if (!entries_.empty()) ReportEliminated(module);
  for (const tf::NodeDef& node : graph.node()) ReportIfDead("", node);
  for (const tf::FunctionDef& function : graph.library().function()) {
    for (const tf::NodeDef& node : function.node_def())
      ReportIfDead(function.signature().name(), node);
  }
}

}  // namespace hlopipe::internal
