#include "compiler/tf2xla/kernels/optionals.h"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/graph/data_type.h"
#include "compiler/tf2xla/form.h"
#include "compiler/tf2xla/node_context.h"
#include "compiler/tf2xla/tensor_literal.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"

namespace hlopipe::internal {
namespace {

using Kind = Form::Kind;

XlaOp Number(Region& region, int64_t number) {
  return IntConstant(&region.builder(), ElementType::kS32, number);
}

// The leaves of one of the form's parts, among those of all its parts.
XlaOps LeavesOfPart(const Form& form, XlaOps leaves, size_t part) {
  for (size_t i = 0; i < part; ++i)
    leaves.remove_prefix(LeavesOf(form.parts[i]).size());
  return leaves.first(LeavesOf(form.parts[part]).size());
}

XlaOps LeavesOfTuple(const Optional& optional, size_t tuple) {
  return LeavesOfPart(optional.form, XlaOps(optional.leaves).subspan(1), tuple);
}

// Whether it makes no difference at compile time which of them an optional has.
bool AreAlike(const std::vector<Form>& tuples) {
  const auto first = absl::c_find_if_not(tuples, std::mem_fn(&Form::is_open));
  return absl::c_all_of(tuples, [&](const Form& tuple) {
    return tuple.is_open() || tuple == *first;
  });
}

absl::Status LowerNone(NodeContext& ctx) {
  return ctx.ReturnValues({std::make_shared<const Optional>(
      Optional{{Kind::kOptional}, {Number(ctx.region(), 0)}})});
}

absl::Status LowerFromValue(NodeContext& ctx) {
  Form tuple = {Kind::kTuple};
  Leaves leaves = {Number(ctx.region(), 1)};
  for (const Value& component : ctx.inputs()) {
    const Form& form =
        tuple.parts.emplace_back(FormOf(component, ctx.region()));
    for (const XlaOp leaf : ToLeaves(component, form, ctx.region()))
      leaves.push_back(leaf);
  }
  HLOPIPE_RETURN_IF_ERROR(CheckDepth(tuple));
  HLOPIPE_RETURN_IF_ERROR(ctx.lowering().budget().Spend(leaves.size()));
  return ctx.ReturnValues({std::make_shared<const Optional>(
      Optional{{.kind = Kind::kOptional, .parts = {std::move(tuple)}},
               std::move(leaves)})});
}

absl::Status LowerHasValue(NodeContext& ctx) {
  if (std::holds_alternative<Undefined>(ctx.inputs()[0]))
    return ctx.Return(ConstantR0(ctx.builder(), false));
  HLOPIPE_ASSIGN_OR_RETURN(const OptionalPtr optional,
                           ctx.InputAs<OptionalPtr>(0, "an optional"));
  return ctx.Return(
      Ne(ctx.region().Capture(optional->leaves[0]), Number(ctx.region(), 0)));
}

// For code that never runs, since the optional never has a value.
absl::Status ReturnStandIns(NodeContext& ctx) {
  const auto shapes = ctx.Attr<std::vector<PartialDims>>("output_shapes");
  for (int i = 0; i < ctx.num_outputs(); ++i) {
    const ElementType type = ToElementType(ctx.node().output_types[i]);
    ctx.outputs()[i] = Undefined();
    if (IsArrayType(type) && i < shapes.size() && shapes[i] &&
        CheckedElementCount(*shapes[i]) >= 0)
      ctx.outputs()[i] = Broadcast(Zero(ctx.builder(), type), *shapes[i]);
  }
  return absl::OkStatus();
}

// Whether it has the types that the node takes out.
bool Suits(const Form& tuple, const NodeContext& ctx) {
  const auto has_type = [](const Form& component, tf::DataType type) {
    if (component.is(Kind::kArray))
      return component.type == ToElementType(type);
    return component.is_open() || !IsArrayType(ToElementType(type));
  };
  return absl::c_equal(tuple.parts, ctx.node().output_types, has_type);
}

absl::Status LowerGetValue(NodeContext& ctx) {
  if (std::holds_alternative<Undefined>(ctx.inputs()[0]))
    return ReturnStandIns(ctx);
  HLOPIPE_ASSIGN_OR_RETURN(const OptionalPtr optional,
                           ctx.InputAs<OptionalPtr>(0, "an optional"));
  Region& region = ctx.region();
  const std::vector<Form>& tuples = optional->form.parts;
  std::vector<int> candidates;
  Form form;
  for (int i = 0; i < tuples.size(); ++i) {
    if (!Suits(tuples[i], ctx)) continue;
    std::optional<Form> both = Join(form, tuples[i]);
    if (!both) return Unimplemented("the optional's values differ in rank");
    form = *std::move(both);
    candidates.push_back(i);
  }
  if (candidates.empty()) return ReturnStandIns(ctx);

  Leaves leaves;
  for (const int i : candidates) {
    Leaves own = Reform(tuples[i], LeavesOfTuple(*optional, i), form, region);
    for (size_t k = 0; k < leaves.size(); ++k) {
      own[k] =
          Select(Eq(region.Capture(optional->leaves[0]), Number(region, i + 1)),
                 region.Capture(own[k]), region.Capture(leaves[k]));
    }
    leaves = std::move(own);
  }
  for (int i = 0; i < ctx.num_outputs(); ++i) {
    ctx.outputs()[i] =
        FromLeaves(form.parts[i], LeavesOfPart(form, leaves, i), region);
  }
  return absl::OkStatus();
}

}  // namespace

void MarkBranch(Value& value, int branch, int count, Region& region) {
  const auto* optional = std::get_if<OptionalPtr>(&value);
  if (optional == nullptr || (*optional)->form.parts.size() != 1) return;
  Optional marked = **optional;
  marked.form.parts.resize(count);
  if (branch > 0) {
    std::swap(marked.form.parts[0], marked.form.parts[branch]);
    marked.leaves[0] =
        region.Capture(marked.leaves[0]) * Number(region, branch + 1);
  }
  value = std::make_shared<const Optional>(std::move(marked));
}

void SelectBranch(Value& value, int branch, Region& region) {
  const auto* given = std::get_if<OptionalPtr>(&value);
  if (given == nullptr) return;
  const Optional& optional = **given;
  const std::vector<Form>& tuples = optional.form.parts;
  if (branch >= tuples.size() || AreAlike(tuples)) return;
  Leaves leaves = {Min(region.Capture(optional.leaves[0]), Number(region, 1))};
  for (const XlaOp leaf : LeavesOfTuple(optional, branch))
    leaves.push_back(leaf);
  value = std::make_shared<const Optional>(Optional{
      {.kind = Kind::kOptional, .parts = {tuples[branch]}}, std::move(leaves)});
}

void RegisterOptionalKernels(KernelRegistry& registry) {
  registry.AddForValues({"OptionalFromValue"}, LowerFromValue);
  registry.AddForValues({"OptionalGetValue"}, LowerGetValue);
  registry.AddForValues({"OptionalHasValue"}, LowerHasValue);
  registry.AddForValues({"OptionalNone"}, LowerNone);
}

}  // namespace hlopipe::internal
