#include "compiler/tf2xla/variable_plan.h"

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/graph/proto/config.pb.h"
#include "compiler/graph/tensor.h"
#include "compiler/graph/tensor_id.h"
#include "compiler/graph/tensor_shape.h"
#include "compiler/tf2xla/feeds.h"
#include "compiler/tf2xla/lower_graph.h"
#include "compiler/tf2xla/tensor_literal.h"
#include "compiler/tf2xla/variable_nodes.h"
#include "hlo/base/cancellation.h"
#include "hlo/base/status_macros.h"

namespace hlopipe::internal {
namespace {

// With these a graph that has no checkpoint says what one would.
constexpr std::string_view kValueAttr = "_hlopipe_value";
constexpr std::string_view kNameAttr = "_hlopipe_name";

using Variable = VariablePlan::Variable;

absl::StatusOr<std::optional<Literal>> ValueInNode(
    const tf::NodeDef& node, const LowerOptions& options) {
  if (!HasNodeAttr(node, kValueAttr)) return std::nullopt;
  HLOPIPE_ASSIGN_OR_RETURN(const auto* proto,
                           GetAttr<const tf::TensorProto*>(node, kValueAttr));
  HLOPIPE_ASSIGN_OR_RETURN(const Tensor tensor,
                           Tensor::FromProto(*proto, options.owner));
  return TensorToLiteral(tensor);
}

ElementType TypeOf(const tf::NodeDef& node) {
  return ToElementType(
      GetAttr<tf::DataType>(node, "dtype").value_or(tf::DT_INVALID));
}

// The first of each name keeps it, and a suffix makes no name that is in use.
void MakeNamesUnique(absl::Span<const Variable> earlier,
                     std::vector<Variable>& variables) {
  absl::flat_hash_set<std::string> taken;
  for (const Variable& variable : earlier) taken.insert(variable.name);
  std::vector<std::string*> repeated;
  for (Variable& variable : variables) {
    if (!taken.insert(variable.name).second) repeated.push_back(&variable.name);
  }
  absl::flat_hash_map<std::string, int> last_suffix;
  for (std::string* name : repeated) {
    const std::string base = *name;
    do {
      *name = absl::StrCat(base, "_", ++last_suffix[base]);
    } while (!taken.insert(*name).second);
  }
}

}  // namespace

absl::StatusOr<std::optional<Literal>> VariablePlan::StoredValue(
    std::string_view node) {
  const auto [entry, is_new] = stored_.try_emplace(node, std::nullopt);
  absl::StatusOr<std::optional<Literal>>& value = entry->second;
  if (!is_new) return value;
  if (options_.variable_value != nullptr) value = options_.variable_value(node);
  if (const std::optional<int> position = nodes_.Find(node);
      position && value.ok() && !value->has_value())
    value = ValueInNode(nodes_[*position], options_);
  return value;
}

std::string VariablePlan::NameOf(const tf::NodeDef& node) const {
  std::string name;
  if (options_.variable_name != nullptr)
    name = options_.variable_name(node.name());
  if (const tf::AttrValue* own = AttrSlice(node).Find(kNameAttr);
      own != nullptr && name.empty())
    name = own->s();
  return name.empty() ? node.name() : name;
}

const tf::NodeDef* VariablePlan::InitializerOf(const tf::NodeDef& node) const {
  const std::optional<int> position =
      nodes_.Find(absl::StrCat(node.name(), "/Assign"));
  if (!position) return nullptr;
  const tf::NodeDef& assign = nodes_[*position];
  const bool assigns_it =
      (assign.op() == "Assign" || assign.op() == "AssignVariableOp") &&
      !assign.input().empty() &&
      ParseTensorName(assign.input(0)).node == node.name();
  return assigns_it ? &assign : nullptr;
}

// What is wrong with a variable is for the lowering of its node to report.
std::optional<VariablePlan::Candidate> VariablePlan::CandidateOf(
    const tf::NodeDef& node) {
  if (!IsArrayType(TypeOf(node))) return std::nullopt;
  const absl::StatusOr<std::optional<Literal>> stored =
      StoredValue(node.name());
  if (!stored.ok()) return std::nullopt;
  if (const std::optional<Literal>& value = *stored) {
    if (value->type() != TypeOf(node)) return std::nullopt;
    return Candidate{&node, {value->dims().begin(), value->dims().end()}, true};
  }
  const absl::StatusOr<TensorShape> shape = VariableShape({}, node);
  if (!shape.ok()) return std::nullopt;
  return Candidate{&node, {shape->dims().begin(), shape->dims().end()}};
}

bool VariablePlan::IsExposed(const Candidate& candidate) const {
  if (written_.contains(candidate.node)) return true;
  const bool is_all = options_.exposed_variables == ExposedVariables::kAll;
  if (candidate.is_stored) return is_all;
  return is_all || (assumes_values_ && !candidate.initializes_itself);
}

std::vector<Variable> VariablePlan::Choose(const Body& body,
                                           absl::Span<const Variable> requested,
                                           bool keeps_effects) {
  if (options_.exposed_variables == ExposedVariables::kNone) return {};
  keeps_effects_ = keeps_effects;
  absl::flat_hash_set<const tf::NodeDef*> is_requested;
  // A node without a value means the variable that has its shared name.
  absl::flat_hash_set<std::string> shared_names;
  for (const Variable& variable : requested) {
    is_requested.insert(variable.node);
    shared_names.insert(SharedName(*variable.node));
  }
  std::vector<Candidate> candidates;
  absl::flat_hash_set<const tf::NodeDef*> assignments;
  for (const BodyNode& node : body.nodes) {
    if (node.def == nullptr || is_requested.contains(node.def)) continue;
    if (node.def->op().starts_with("Assign")) assignments.insert(node.def);
    if (!IsVariableOp(node.def->op())) continue;
    std::optional<Candidate> candidate = CandidateOf(*node.def);
    if (!candidate) continue;
    if (candidate->is_stored) shared_names.insert(SharedName(*node.def));
    candidates.push_back(*std::move(candidate));
  }

  std::vector<Variable> chosen;
  left_out_.clear();
  for (Candidate& candidate : candidates) {
    const tf::NodeDef& node = *candidate.node;
    candidate.initializes_itself = assignments.contains(InitializerOf(node));
    if (!IsExposed(candidate)) {
      left_out_.emplace(node.name(), std::move(candidate));
    } else if (const std::string shared = SharedName(node);
               candidate.is_stored || shared.empty() ||
               shared_names.insert(shared).second) {
      chosen.push_back({&node, NameOf(node), std::move(candidate.dims)});
    }
  }
  MakeNamesUnique(requested, chosen);
  absl::c_sort(chosen, [](const Variable& a, const Variable& b) {
    return a.name < b.name;
  });
  return chosen;
}

bool VariablePlan::Persists(const Candidate& candidate,
                            const Resource& resource) const {
  return candidate.is_stored || keeps_effects_ || resource.may_be_unassigned ||
         (!candidate.initializes_itself &&
          InitializerOf(*candidate.node) != nullptr);
}

bool VariablePlan::Revise(Lowering& lowering, bool has_succeeded) {
  const size_t known = written_.size();
  for (const Resource& resource : lowering.resources()) {
    const auto candidate = left_out_.find(resource.name);
    if (candidate != left_out_.end() && lowering.entry().HasWritten(resource) &&
        Persists(candidate->second, resource))
      written_.insert(candidate->second.node);
  }
  const auto lacks_value = [](const auto& entry) {
    return !entry.second.is_stored && !entry.second.initializes_itself;
  };
  if (has_succeeded || assumes_values_ ||
      absl::c_none_of(left_out_, lacks_value))
    return written_.size() > known;
  assumes_values_ = true;
  return true;
}

absl::StatusOr<std::vector<std::optional<Literal>>> VariablePlan::StartValues(
    absl::Span<const Variable> variables) {
  std::vector<std::optional<Literal>> values;
  std::vector<size_t> to_initialize;
  std::vector<std::string_view> targets;
  for (const Variable& variable : variables) {
    // Requesting a variable is the way around a value that cannot be had.
    const absl::StatusOr<std::optional<Literal>> stored =
        StoredValue(variable.node->name());
    const tf::NodeDef* initializer = InitializerOf(*variable.node);
    if (stored.ok() && !stored->has_value() && initializer != nullptr) {
      to_initialize.push_back(values.size());
      targets.push_back(initializer->name());
    }
    values.push_back(stored.value_or(std::nullopt));
  }

  const auto run = [&](absl::Span<const std::string_view> some) {
    return RunInitializers(
        graph_, some,
        {.owner = options_.owner,
         .ops = options_.ops,
         .kernels = options_.kernels,
         .variable_value =
             [&](std::string_view node) { return StoredValue(node); },
         .table_contents = options_.table_contents,
         .expansion_limit = options_.expansion_limit,
         .cancellation = options_.cancellation});
  };
  // In one run they draw different random numbers. If that fails, as when one
  // needs a feed, the others still get their values.
  const absl::StatusOr<VariableValues> together =
      targets.empty() ? VariableValues() : run(targets);
  for (size_t i = 0; i < targets.size(); ++i) {
    HLOPIPE_RETURN_IF_ERROR(CheckCancellation(options_.cancellation));
    const VariableValues alone =
        together.ok() ? VariableValues()
                      : run({targets[i]}).value_or(VariableValues());
    const VariableValues& known = together.ok() ? *together : alone;
    const auto value = known.find(variables[to_initialize[i]].node->name());
    if (value != known.end()) values[to_initialize[i]] = value->second;
  }
  for (size_t i = 0; i < values.size(); ++i) {
    std::optional<Literal>& value = values[i];
    if (value && (value->type() != TypeOf(*variables[i].node) ||
                  value->dims() != Dims(variables[i].dims)))
      value.reset();
  }
  return values;
}

}  // namespace hlopipe::internal
