#include "compiler/tf2xla/kernel.h"

#include <concepts>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/graph/data_type.h"
#include "compiler/tf2xla/node_context.h"
#include "compiler/tf2xla/tensor_literal.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"

namespace hlopipe {
namespace {

using internal::NodeContext;
using internal::Resource;

constexpr int64_t kMaxConstantInts = 1 << 24;

absl::StatusOr<ElementType> Convert(tf::DataType type) {
  if (const ElementType result = ToElementType(type); IsArrayType(result))
    return result;
  return Unimplemented("HLO has no type ", DataTypeString(type));
}

absl::StatusOr<PartialDims> Convert(const PartialTensorShape& shape) {
  if (shape.unknown_rank()) return PartialDims();
  return PartialDims(std::in_place, shape.dims().begin(), shape.dims().end());
}

absl::StatusOr<Literal> Convert(const Tensor& tensor) {
  return TensorToLiteral(tensor);
}

// The type that GetAttr reads where a kernel asks for a T.
template <typename T>
using Stored =
    std::conditional_t<std::same_as<T, ElementType>, tf::DataType,
                       std::conditional_t<std::same_as<T, PartialDims>,
                                          PartialTensorShape, Tensor>>;

template <typename T>
absl::StatusOr<T> ReadAttr(const AttrSlice& attrs, std::string_view name) {
  if constexpr (OneOf<T, ElementType, PartialDims, Literal>) {
    HLOPIPE_ASSIGN_OR_RETURN(const auto stored,
                             GetAttr<Stored<T>>(attrs, name));
    return Convert(stored);
  } else if constexpr (OneOf<T, std::vector<ElementType>,
                             std::vector<PartialDims>>) {
    using List = std::vector<Stored<typename T::value_type>>;
    HLOPIPE_ASSIGN_OR_RETURN(const List stored, GetAttr<List>(attrs, name));
    T list;
    for (const auto& element : stored) {
      HLOPIPE_ASSIGN_OR_RETURN(list.emplace_back(), Convert(element));
    }
    return list;
  } else if constexpr (std::same_as<T, DimVector>) {
    HLOPIPE_ASSIGN_OR_RETURN(const auto list,
                             GetAttr<std::vector<int64_t>>(attrs, name));
    return DimVector(list.begin(), list.end());
  } else {
    return GetAttr<T>(attrs, name);
  }
}

// It may belong to an outer region.
XlaOp Array(const NodeContext& node, int i) {
  const absl::StatusOr<XlaOp> array = node.InputAs<XlaOp>(i, "an array");
  if (!array.ok()) return node.builder()->ReportError(array.status());
  const absl::Status is_static = node.ExpectStatic(i);
  return is_static.ok() ? *array : node.builder()->ReportError(is_static);
}

XlaOp WithVariableSharding(XlaOp value, const Resource& variable,
                           const NodeContext& node) {
  if (!variable.sharding.empty() && !variable.sharding.Suits(value.shape()))
    node.lowering().WarnOfUnfitSharding(variable.name);
  return WithSharding(value, variable.sharding, node.region());
}

absl::StatusOr<Resource*> Variable(const NodeContext& node, int i) {
  HLOPIPE_ASSIGN_OR_RETURN(Resource * resource,
                           node.InputAs<Resource*>(i, "a variable"));
  if (IsArrayType(resource->variable_type)) return resource;
  return InvalidArgument("'", resource->name, "' is not a variable");
}

}  // namespace

XlaBuilder* KernelContext::builder() const { return &node_.region().builder(); }
std::string_view KernelContext::op() const { return node_.node().def->op(); }
int KernelContext::num_inputs() const { return node_.inputs().size(); }
int KernelContext::num_outputs() const { return node_.outputs().size(); }

XlaOp KernelContext::Input(int i) const {
  return node_.region().Capture(Array(node_, i));
}

std::vector<XlaOp> KernelContext::Inputs(int begin,
                                         std::optional<int> end) const {
  std::vector<XlaOp> inputs;
  for (int i = begin; i < end.value_or(num_inputs()); ++i)
    inputs.push_back(Input(i));
  return inputs;
}

Shape KernelContext::InputShape(int i) const { return Array(node_, i).shape(); }

ElementType KernelContext::OutputType(int i) const {
  const absl::StatusOr<ElementType> type =
      i >= 0 && i < num_outputs() ? Convert(node_.node().output_types[i])
                                  : Internal("there is no output ", i);
  return type.ok() ? *type : builder()->ReportError(type.status()).type();
}

absl::StatusOr<Literal> KernelContext::ConstantInput(int i) const {
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp array,
                           node_.InputAs<XlaOp>(i, "an array"));
  absl::StatusOr<Literal> value = node_.lowering().Evaluate(array);
  if (value.ok()) return value;
  return MakeError(value.status().code(), "input ", i,
                   " must be known at compile time, but it ",
                   value.status().message());
}

absl::StatusOr<DimVector> KernelContext::ConstantInts(int i) const {
  HLOPIPE_ASSIGN_OR_RETURN(const Literal literal, ConstantInput(i));
  if (literal.element_count() > kMaxConstantInts)
    return InvalidArgument("input ", i, " is too large: ", InputShape(i));
  HLOPIPE_RETURN_IF_ERROR(
      node_.lowering().budget().Spend(literal.element_count() / 16));
  DimVector values(literal.element_count());
  for (int64_t k = 0; k < literal.element_count(); ++k)
    values[k] = literal.GetInt(k);
  return values;
}

absl::StatusOr<int64_t> KernelContext::ConstantInt(int i) const {
  if (InputShape(i).element_count() != 1) {
    return InvalidArgument("input ", i, " should be one number, but is ",
                           InputShape(i));
  }
  HLOPIPE_ASSIGN_OR_RETURN(const Literal literal, ConstantInput(i));
  return literal.GetInt();
}

std::optional<Literal> KernelContext::TryConstantInput(int i) const {
  const absl::StatusOr<XlaOp> array = node_.InputAs<XlaOp>(i, "an array");
  return array.ok() ? TryConstant(*array) : std::nullopt;
}

std::optional<Literal> KernelContext::TryConstant(XlaOp value) const {
  return node_.lowering().TryEvaluate(value);
}

template <typename T>
T KernelContext::Attr(std::string_view name) const {
  absl::StatusOr<T> value = ReadAttr<T>(node_.attrs(), name);
  if (value.ok()) return *std::move(value);
  builder()->ReportError(value.status());
  return T{};
}

#define HLOPIPE_INSTANTIATE(T) \
  template T KernelContext::Attr<T>(std::string_view) const
HLOPIPE_INSTANTIATE(int64_t);
HLOPIPE_INSTANTIATE(float);
HLOPIPE_INSTANTIATE(bool);
HLOPIPE_INSTANTIATE(std::string_view);
HLOPIPE_INSTANTIATE(ElementType);
HLOPIPE_INSTANTIATE(DimVector);
HLOPIPE_INSTANTIATE(PartialDims);
HLOPIPE_INSTANTIATE(Literal);
HLOPIPE_INSTANTIATE(std::vector<float>);
HLOPIPE_INSTANTIATE(std::vector<bool>);
HLOPIPE_INSTANTIATE(std::vector<std::string_view>);
HLOPIPE_INSTANTIATE(std::vector<ElementType>);
HLOPIPE_INSTANTIATE(std::vector<PartialDims>);
#undef HLOPIPE_INSTANTIATE

bool KernelContext::HasAttr(std::string_view name) const {
  return HasNodeAttr(node_.attrs(), name);
}

absl::StatusOr<XlaComputation> KernelContext::FunctionAttr(
    std::string_view name, absl::Span<const Shape> arguments) const {
  HLOPIPE_ASSIGN_OR_RETURN(const internal::Body* function,
                           node_.FunctionNamedBy(name));
  return node_.AsComputation(*function, name, arguments);
}

absl::StatusOr<XlaOp> KernelContext::ReadVariable(int i) const {
  HLOPIPE_ASSIGN_OR_RETURN(Resource * variable, Variable(node_, i));
  const internal::Value value = node_.region().Read(*variable);
  if (const auto* array = std::get_if<XlaOp>(&value)) {
    if (array->shape().is_dynamic()) {
      return Unimplemented("the variable '", variable->name,
                           "' has the dynamic shape ", array->shape());
    }
    return node_.region().Capture(
        WithVariableSharding(*array, *variable, node_));
  }
  return InvalidArgument(
      "the variable '", variable->name,
      "' has no value; to make it a parameter, add --feed=", variable->name);
}

absl::Status KernelContext::AssignVariable(int i, XlaOp value) const {
  HLOPIPE_ASSIGN_OR_RETURN(Resource * variable, Variable(node_, i));
  HLOPIPE_ASSIGN_OR_RETURN(const Shape shape, builder()->GetShape(value));
  if (shape.type() != variable->variable_type) {
    return InvalidArgument("the variable '", variable->name, "' is of type ",
                           variable->variable_type, ", but gets ", shape);
  }
  const Sharding own = node_.node().sharding;
  if (!own.empty() && !own.Suits(shape))
    node_.lowering().WarnOfUnfitSharding(node_.name());
  node_.region().Write(
      *variable, own.empty() ? WithVariableSharding(value, *variable, node_)
                             : WithSharding(value, own, node_.region()));
  return absl::OkStatus();
}

void KernelContext::SetOutput(int i, XlaOp value) const {
  if (i < 0 || i >= num_outputs() || !value.valid()) {
    builder()->ReportError(Internal("the kernel set no valid output ", i));
  } else {
    node_.outputs()[i] = value;
  }
}

absl::Status KernelContext::Return(XlaOp output) const {
  return Return(XlaOps(&output, 1));
}

absl::Status KernelContext::Return(XlaOps outputs) const {
  for (int i = 0; i < outputs.size(); ++i) SetOutput(i, outputs[i]);
  return builder()->first_error();
}

void KernelRegistry::Add(std::string_view op, Kernel kernel) {
  entries_[op].for_arrays = std::move(kernel);
}

void KernelRegistry::AddForValues(absl::Span<const std::string_view> ops,
                                  ValueKernel kernel) {
  for (const std::string_view op : ops) entries_[op].for_values = kernel;
}

void KernelRegistry::AddSizeRule(absl::Span<const std::string_view> ops,
                                 const SizeRule& rule,
                                 const NeedsSizeRule& is_needed) {
  for (const std::string_view op : ops) {
    Entry& entry = entries_[op];
    entry.size_rule = rule;
    entry.needs_size_rule = is_needed;
  }
}

const KernelRegistry::Entry* KernelRegistry::Find(std::string_view op) const {
  const auto found = entries_.find(op);
  return found != entries_.end() ? &found->second : nullptr;
}

std::vector<std::string_view> KernelRegistry::Ops() const {
  std::vector<std::string_view> ops;
  for (const auto& [op, entry] : entries_) ops.push_back(op);
  absl::c_sort(ops);
  return ops;
}

}  // namespace hlopipe
