#include "compiler/tf2xla/node_context.h"

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "compiler/graph/data_type.h"
#include "compiler/tf2xla/branches.h"
#include "compiler/tf2xla/dynamic_context.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"

namespace hlopipe::internal {
namespace {

bool IsVariant(const Value& value) {
  return std::holds_alternative<ListPtr>(value) ||
         std::holds_alternative<OptionalPtr>(value);
}

bool IsDynamic(const Value& value) {
  const auto* array = std::get_if<XlaOp>(&value);
  return array != nullptr && array->shape().is_dynamic();
}

}  // namespace

XlaOp WithSharding(XlaOp array, Sharding sharding, Region& region) {
  if (sharding.empty() || array.instruction()->sharding() == sharding ||
      !sharding.Suits(array.shape()))
    return array;
  const XlaOp operand = region.Capture(array);
  XlaScopedShardingAssignment scope(&region.builder(), sharding);
  return CustomCall(&region.builder(), "Sharding", {operand}, array.shape());
}

Value InvariantResult(const Value& initial, const Value& passed_on,
                      Region& outer) {
  const auto* array = std::get_if<XlaOp>(&initial);
  const auto* marker = std::get_if<XlaOp>(&passed_on);
  if (array == nullptr || marker == nullptr ||
      !marker->instruction()->is(Opcode::kCustomCall))
    return initial;
  const Annotations annotations = marker->instruction()->annotations();
  XlaScopedAnnotationsAssignment scope(&outer.builder(), annotations);
  return WithSharding(*array, annotations.sharding, outer);
}

absl::Status NodeContext::RunKernel() {
  const KernelRegistry::Entry* kernel = node_.kernel;
  if (kernel == nullptr) return ReturnCall(*node_.callee);
  if (kernel->for_arrays == nullptr ||
      (kernel->for_values != nullptr && absl::c_any_of(inputs_, IsVariant))) {
    absl::Status status = kernel->for_values(*this);
    // After Input has refused a dynamic array, the kernel only finds fault with
    // what stands in for it.
    const absl::Status& refusal = builder()->first_error();
    for (int i = 0; !refusal.ok() && i < num_inputs(); ++i) {
      if (ExpectStatic(i) == refusal && node_.role == Role::kOther)
        return refusal;
    }
    return status;
  }

  for (int i = 0; i < num_inputs(); ++i)
    HLOPIPE_RETURN_IF_ERROR(ExpectStatic(i));
  absl::c_fill(outputs_, Undefined());
  return CheckOutputsAreSet(kernel->for_arrays(*this));
}

absl::Status NodeContext::RunKernelOn(absl::Span<const Value> inputs) const {
  NodeContext other(lowering_, region_, node_, name_, depth_, entry_, inputs,
                    outputs_);
  HLOPIPE_RETURN_IF_ERROR(other.RunKernel());
  return builder()->first_error();
}

bool NodeContext::TakesSizeRule() const {
  const KernelRegistry::Entry* kernel = node_.kernel;
  if (kernel == nullptr || kernel->size_rule == nullptr) return false;
  if (kernel->for_arrays == nullptr && kernel->for_values == nullptr)
    return true;
  if (absl::c_any_of(inputs_, IsVariant)) return false;
  return absl::c_any_of(inputs_, IsDynamic) ||
         (kernel->needs_size_rule != nullptr && kernel->needs_size_rule(*this));
}

absl::Status NodeContext::RunSizeRule() {
  // The rule may then rely on every input that is not a variable.
  for (int i = 0; i < num_inputs(); ++i) {
    if (!std::holds_alternative<Resource*>(inputs_[i]))
      HLOPIPE_RETURN_IF_ERROR(InputAs<XlaOp>(i, "an array").status());
  }
  absl::c_fill(outputs_, Undefined());
  DynamicContext context(*this);
  return CheckOutputsAreSet(node_.kernel->size_rule(context));
}

void NodeContext::FoldExactOutputs() {
  for (Value& output : outputs_) {
    auto* array = std::get_if<XlaOp>(&output);
    if (array == nullptr || array->builder() != builder() ||
        array->instruction()->literal() != nullptr)
      continue;
    if (const auto exact = lowering_.ranges().TryExact(*array);
        exact && !lowering_.TryEvaluate(*array))
      *array = ConstantLiteral(builder(), *exact);
  }
}

absl::Status NodeContext::CheckOutputsAreSet(const absl::Status& status) const {
  // What a kernel finds wrong after the builder's error is a consequence.
  HLOPIPE_RETURN_IF_ERROR(builder()->first_error());
  HLOPIPE_RETURN_IF_ERROR(status);
  for (size_t i = 0; i < outputs_.size(); ++i) {
    if (std::holds_alternative<Undefined>(outputs_[i]))
      return Internal("the kernel did not set output ", i);
  }
  return absl::OkStatus();
}

absl::Status NodeContext::Lower() {
  HLOPIPE_RETURN_IF_ERROR(TakesSizeRule() ? RunSizeRule() : RunKernel());
  HLOPIPE_RETURN_IF_ERROR(builder()->first_error());
  bool& has_dynamic_sizes = lowering_.memo().has_dynamic_sizes;
  has_dynamic_sizes = has_dynamic_sizes || absl::c_any_of(inputs_, IsDynamic);
  if (has_dynamic_sizes) FoldExactOutputs();
  for (size_t i = 0; i < outputs_.size(); ++i) {
    if (HasType(outputs_[i], node_.output_types[i])) continue;
    return InvalidArgument("output ", i, " should be of type ",
                           DataTypeString(node_.output_types[i]), ", but is ",
                           Describe(outputs_[i]));
  }
  return absl::OkStatus();
}

absl::Status NodeContext::ExpectStatic(int i) const {
  if (!IsDynamic(inputs_[i])) return absl::OkStatus();
  return Unimplemented(
      "input ", i, " has the dynamic shape ", Describe(inputs_[i]),
      ", which the op cannot take; make it static, with tf.ensure_shape if its "
      "sizes never change, or else with tf.pad");
}

absl::Status NodeContext::WrongKind(int i, std::string_view what) const {
  if (!std::holds_alternative<Undefined>(inputs_[i])) {
    return Unimplemented("input ", i, " is ", Describe(inputs_[i]), ", not ",
                         what);
  }
  std::string feeds;
  for (const Resource& variable : lowering_.resources()) {
    if (IsArrayType(variable.variable_type) &&
        std::holds_alternative<Undefined>(variable.initial) &&
        !lowering_.entry().HasWritten(variable))
      absl::StrAppend(&feeds, " --feed=", variable.name);
  }
  return InvalidArgument(
      "input ", i,
      " has no value: it is a variable that is neither assigned nor in the "
      "config, or comes from a branch that is not taken",
      feeds.empty() ? "" : "; to make such variables parameters, add", feeds);
}

absl::Status NodeContext::ReturnValues(absl::Span<const Value> values) const {
  if (values.size() != outputs_.size()) {
    return InvalidArgument("expected ", outputs_.size(), " results, but got ",
                           values.size());
  }
  absl::c_copy(values, outputs_.begin());
  return absl::OkStatus();
}

Annotations NodeContext::Inheritable() const {
  return lowering_.WithoutPinned(builder()->annotations());
}

absl::StatusOr<const Body*> NodeContext::Function(
    const tf::NameAttrList& function) const {
  return lowering_.library().Function(function.name(), function.attr());
}

absl::StatusOr<const Body*> NodeContext::FunctionNamedBy(
    std::string_view attr) const {
  HLOPIPE_ASSIGN_OR_RETURN(const auto* function,
                           GetAttr<const tf::NameAttrList*>(attrs(), attr));
  return Function(*function);
}

absl::StatusOr<Values> NodeContext::Run(const Body& function,
                                        absl::Span<const Value> arguments,
                                        Region& region) const {
  const Annotations inherited = Inheritable();
  return lowering_.Run(function, arguments,
                       {absl::StrCat(name_, "/"), inherited.attributes,
                        inherited.sharding, depth_, entry_},
                       region);
}

absl::StatusOr<XlaComputation> NodeContext::AsComputation(
    const Body& function, std::string_view name,
    absl::Span<const Shape> arguments) const {
  Region& region =
      region_.AddChild(name, std::make_shared<Slots>(), Inheritable());
  region.SetStateless();
  XlaBuilder* sub = &region.builder();
  Values parameters;
  for (const Shape shape : arguments)
    parameters.push_back(Parameter(sub, parameters.size(), shape));
  HLOPIPE_RETURN_IF_ERROR(sub->first_error());
  HLOPIPE_ASSIGN_OR_RETURN(const Values values,
                           Run(function, parameters, region));
  std::vector<XlaOp> results;
  for (const Value& value : values) {
    if (!std::holds_alternative<XlaOp>(value))
      return InvalidArgument("'", name, "' gives ", Describe(value));
    results.push_back(region.Capture(std::get<XlaOp>(value)));
  }
  if (!region.slots().operands.empty() || !region.written().empty())
    return Unimplemented("'", name, "' uses variables or weights");
  const XlaOp root = results.size() == 1 ? results[0] : Tuple(sub, results);
  sub->RemoveUnused(root);
  return sub->Build(root);
}

absl::Status NodeContext::ReturnCall(const Body& function) const {
  Values results;
  if (!IsPinned()) {
    HLOPIPE_ASSIGN_OR_RETURN(results, Run(function, inputs_, region_));
  } else {
    Branches call(region_, name_, 1, Inheritable());
    HLOPIPE_ASSIGN_OR_RETURN(results, Run(function, inputs_, call.region(0)));
    HLOPIPE_ASSIGN_OR_RETURN(results, call.Finish(std::nullopt, {results}));
  }
  return ReturnValues(results);
}

}  // namespace hlopipe::internal
