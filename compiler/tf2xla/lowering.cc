#include "compiler/tf2xla/lowering.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/graph/data_type.h"
#include "compiler/tf2xla/activation.h"
#include "compiler/tf2xla/loop_plan.h"
#include "compiler/tf2xla/tensor_literal.h"
#include "compiler/tf2xla/variable_nodes.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"

namespace hlopipe::internal {
namespace {

bool IsSet(AttrSlice attrs, std::string_view name) {
  const tf::AttrValue* value = attrs.Find(name);
  return value != nullptr && value->b();
}

// A graph has no attributes, so its nodes say that it is such a function's.
bool MustCompile(const Body& body, const FunctionLibrary& functions) {
  if (const tf::FunctionDef* function = functions.FindFunction(body.function))
    return IsSet(AttrSlice(&function->attr()), "_XlaMustCompile");
  return absl::c_any_of(body.nodes, [](const BodyNode& node) {
    return node.def != nullptr &&
           IsSet(AttrSlice(*node.def), "_hlopipe_compiled");
  });
}

std::string_view NodeName(const Instruction* instruction) {
  return instruction->metadata().fields().op_name;
}

std::string DescribeSource(const Instruction* source,
                           const Computation* entry) {
  const std::string_view what =
      !source->is(Opcode::kParameter) ? "the side effect of"
      : source->parent() != entry     ? "a value that is passed around by"
      : IsVariableOp(source->metadata().fields().op_type)
          ? "the value at run time of the variable"
          : "the feed";
  return absl::StrCat(what, " '", NodeName(source), "'");
}

// " through 'a', 'b'": the nodes between the two ends of `path`.
std::string DescribePath(absl::Span<const Instruction* const> path) {
  constexpr size_t kShown = 6;
  std::vector<std::string_view> names;
  for (const Instruction* step : path) {
    const std::string_view name = NodeName(step);
    if (name != NodeName(path.back()) &&
        (names.empty() || name != names.back()))
      names.push_back(name);
  }
  if (names.empty()) return "";
  const bool is_cut = names.size() > kShown;
  if (is_cut) names.resize(kShown);
  return absl::StrCat(" through '", absl::StrJoin(names, "', '"),
                      is_cut ? "', ..." : "'");
}

}  // namespace

bool HasType(const Value& value, tf::DataType type) {
  if (const auto* array = std::get_if<XlaOp>(&value)) {
    return array->valid() && array->shape().is_array() &&
           array->type() == ToElementType(type);
  }
  if (std::holds_alternative<Undefined>(value)) return true;
  if (std::holds_alternative<Resource*>(value))
    return type == tf::DT_RESOURCE || IsRefType(type);
  return type == (std::holds_alternative<String>(value) ? tf::DT_STRING
                                                        : tf::DT_VARIANT);
}

Lowering::Lowering(const FunctionLibrary& functions,
                   const KernelRegistry& kernels, const LowerOptions& options,
                   int64_t work_limit)
    : functions_(functions),
      options_(options),
      policies_(options.policies != nullptr ? *options.policies
                                            : default_policies_),
      ledger_(options.audit, policies_),
      budget_(work_limit, options.cancellation),
      entry_(options.module_name, constants_, ranges_),
      library_(functions, kernels, context(), budget_) {}

absl::StatusOr<Values> Lowering::Run(const Body& body,
                                     absl::Span<const Value> arguments,
                                     const Scope& scope, Region& region) {
  const DataTypeVector& types = body.nodes[Body::kArguments].output_types;
  if (arguments.size() != types.size()) {
    return InvalidArgument("the function takes ", types.size(),
                           " arguments, not ", arguments.size());
  }
  for (size_t i = 0; i < types.size(); ++i) {
    if (HasType(arguments[i], types[i])) continue;
    return InvalidArgument("argument ", i, " of the function is of type ",
                           DataTypeString(types[i]), ", but gets ",
                           Describe(arguments[i]));
  }
  HLOPIPE_RETURN_IF_ERROR(budget_.Spend(body.num_values + body.results.size()));
  const bool outside = must_compile_;
  must_compile_ |= MustCompile(body, functions_);
  LoopPlans* const of_caller = loop_plans_;
  if (of_caller != nullptr)
    loop_plans_ = &of_caller->OfCall(body, scope.prefix);
  absl::StatusOr<Values> results =
      Activation(*this, body, arguments, scope).Run(region);
  loop_plans_ = of_caller;
  must_compile_ = outside;
  return results;
}

Annotations Lowering::WithoutPinned(Annotations annotations) const {
  std::vector<AttributeSet::Entry> kept;
  for (const Attribute& attribute : annotations.attributes) {
    if (policies_.Of(attribute.key.view()) != Policy::kPin)
      kept.emplace_back(attribute.key.view(), attribute.value.view());
  }
  annotations.attributes = AttributeSet::Get(context(), kept);
  return annotations;
}

absl::StatusOr<Literal> Lowering::Evaluate(XlaOp array) {
  if (!constants_.IsConstant(array)) {
    const std::vector<const Instruction*> path = constants_.Dependence(array);
    return InvalidArgument(
        "depends on ",
        DescribeSource(path.back(), entry_.builder().computation()),
        DescribePath(path));
  }
  absl::StatusOr<Literal> value = constants_.Evaluate(array);
  if (!value.ok()) return WithContext(value.status(), "cannot be evaluated");
  return value;
}

std::optional<Literal> Lowering::TryEvaluate(XlaOp array) {
  if (!constants_.IsConstant(array)) return std::nullopt;
  absl::StatusOr<Literal> value = constants_.Evaluate(array);
  if (!value.ok()) return std::nullopt;
  return *std::move(value);
}

bool Lowering::IsWeight(const Literal& literal) const {
  return options_.min_weight_bytes && literal.element_count() > 1 &&
         std::ssize(literal.bytes()) >= *options_.min_weight_bytes;
}

XlaOp Lowering::Constant(const Literal& literal, Region& region) {
  XlaBuilder* builder = &(IsWeight(literal) ? entry_ : region).builder();
  XlaScopedAnnotationsAssignment scope(builder, region.builder().annotations());
  return ConstantLiteral(builder, literal);
}

Resource& Lowering::AddVariable(const tf::NodeDef& node, std::string_view name,
                                ElementType type, Value initial) {
  Resource& variable =
      AddResource({std::string(name), &entry_, std::move(initial), type});
  variable_of_node_[name] = &variable;
  if (std::string shared = SharedName(node); !shared.empty())
    variable_of_shared_name_.try_emplace(std::move(shared), &variable);
  return variable;
}

absl::StatusOr<Resource*> Lowering::Variable(const tf::NodeDef& node,
                                             std::string_view name,
                                             ElementType type, Region& region) {
  if (const auto known = variable_of_node_.find(name);
      known != variable_of_node_.end())
    return known->second;
  std::optional<Literal> value;
  if (options_.variable_value != nullptr) {
    HLOPIPE_ASSIGN_OR_RETURN(value, options_.variable_value(name));
  }
  if (!value) {
    const auto shared = variable_of_shared_name_.find(SharedName(node));
    if (shared != variable_of_shared_name_.end()) return shared->second;
    return &AddVariable(node, name, type, Undefined());
  }
  if (value->type() != type) {
    return InvalidArgument("the variable is of type ", type,
                           ", but its value of type ", value->type());
  }
  XlaScopedAnnotationsAssignment scope(&entry_.builder(),
                                       region.builder().annotations());
  return &AddVariable(node, name, type,
                      ConstantLiteral(&entry_.builder(), *value));
}

void Lowering::WarnOfUnfitSharding(std::string_view node) {
  if (options_.warn == nullptr || !warned_of_.emplace(node).second) return;
  options_.warn(
      absl::StrCat("the sharding of node '", node,
                   "' fits none of its results, which go without it"));
}

void Lowering::WarnOfChecksLeftOut() const {
  const auto& checks = memo_.checks_left_out;
  if (options_.warn == nullptr || checks.empty()) return;
  const size_t asserts = absl::c_count_if(
      checks, [](const tf::NodeDef* node) { return node->op() == "Assert"; });
  std::vector<std::string> counts;
  if (asserts > 0) counts.push_back(absl::StrCat(asserts, " Assert"));
  if (asserts < checks.size())
    counts.push_back(absl::StrCat(checks.size() - asserts, " CheckNumerics"));
  options_.warn(absl::StrCat("left out ", absl::StrJoin(counts, " and "),
                             checks.size() == 1 ? " node" : " nodes",
                             ", since HLO cannot fail at run time"));
}

absl::Status Lowering::ChargeInstructions() {
  const uint32_t total = entry_.builder().module().instruction_id_limit();
  return budget_.Spend(total - std::exchange(charged_instructions_, total));
}

}  // namespace hlopipe::internal
