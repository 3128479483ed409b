// Calls, If, Case and While, and the optionals that their gradients use.

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/tf2xla/branches.h"
#include "compiler/tf2xla/kernels/value_kernels.h"
#include "compiler/tf2xla/loop.h"
#include "compiler/tf2xla/node_context.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"

namespace hlopipe::internal {
namespace {

// A scalar is true unless it is zero, and any other array unless it is empty.
XlaOp Truth(XlaOp value) {
  if (value.rank() > 0)
    return ConstantR0(value.builder(), !value.shape().is_empty_array());
  return value.type() == ElementType::kPred ? value
                                            : Ne(value, ScalarLike(value, 0));
}

absl::Status LowerToBool(KernelContext& ctx) {
  return ctx.Return(Truth(ctx.Input(0)));
}

absl::Status LowerCall(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Body* function, ctx.FunctionNamedBy("f"));
  return ctx.ReturnCall(*function);
}

// With a pred for a selector, the first function is that of true.
absl::Status ReturnBranch(NodeContext& ctx, XlaOp selector,
                          const std::vector<const Body*>& functions) {
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  const absl::Span<const Value> arguments = ctx.inputs().subspan(1);
  const int count = functions.size();
  if (const auto known = ctx.lowering().TryEvaluate(selector);
      known && !ctx.IsPinned()) {
    const int taken = selector.type() == ElementType::kPred
                          ? 1 - known->GetInt()
                          : BranchTaken(known->GetInt(), count);
    HLOPIPE_ASSIGN_OR_RETURN(
        const Values results,
        ctx.Run(*functions[taken], arguments, ctx.region()));
    return ctx.ReturnValues(results);
  }
  Branches branches(ctx.region(), ctx.name(), count, ctx.Inheritable());
  std::vector<Values> alternatives;
  for (int i = 0; i < count; ++i) {
    HLOPIPE_ASSIGN_OR_RETURN(
        alternatives.emplace_back(),
        ctx.Run(*functions[i], arguments, branches.region(i)));
    if (alternatives[i].size() != ctx.num_outputs())
      return ctx.ReturnValues(alternatives[i]);
  }
  HLOPIPE_ASSIGN_OR_RETURN(const Values results,
                           branches.Finish(selector, std::move(alternatives)));
  return ctx.ReturnValues(results);
}

absl::Status LowerIf(NodeContext& ctx) {
  std::vector<const Body*> functions;
  for (const std::string_view attr : {"then_branch", "else_branch"}) {
    HLOPIPE_ASSIGN_OR_RETURN(functions.emplace_back(),
                             ctx.FunctionNamedBy(attr));
  }
  return ReturnBranch(ctx, Truth(ctx.Input(0)), functions);
}

absl::Status LowerCase(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(
      const auto branches,
      GetAttr<std::vector<const tf::NameAttrList*>>(ctx.attrs(), "branches"));
  std::vector<const Body*> functions;
  for (const tf::NameAttrList* branch : branches) {
    HLOPIPE_ASSIGN_OR_RETURN(functions.emplace_back(), ctx.Function(*branch));
  }
  const XlaOp index = ctx.Input(0);
  if (index.rank() != 0)
    return InvalidArgument("the index is ", index.shape(), ", not a scalar");
  return ReturnBranch(ctx, index, functions);
}

absl::StatusOr<XlaOp> RunCondition(NodeContext& ctx, const Values& arguments,
                                   Region& region) {
  HLOPIPE_ASSIGN_OR_RETURN(const Body* condition, ctx.FunctionNamedBy("cond"));
  HLOPIPE_ASSIGN_OR_RETURN(const Values results,
                           ctx.Run(*condition, arguments, region));
  if (results.size() != 1 || !std::holds_alternative<XlaOp>(results[0]))
    return InvalidArgument("the condition does not give one array");
  return Truth(region.Capture(std::get<XlaOp>(results[0])));
}

absl::Status LowerWhile(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Body* body, ctx.FunctionNamedBy("body"));
  if (body->results.size() != ctx.num_inputs()) {
    return InvalidArgument("the body gives ", body->results.size(),
                           " results for ", ctx.num_inputs(), " variables");
  }
  Loop loop(ctx.region(), ctx.name(), ctx.Inheritable());
  Values in_condition(ctx.inputs().begin(), ctx.inputs().end());
  Values in_body = in_condition;
  std::vector<int> changing;
  for (int i = 0; i < ctx.num_inputs(); ++i) {
    if (body->PassesOn(i)) continue;
    changing.push_back(i);
    Loop::Carried carried =
        loop.Carry(ctx.inputs()[i], absl::StrCat("loop variable ", i));
    in_condition[i] = std::move(carried.in_condition);
    in_body[i] = std::move(carried.in_body);
  }
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp predicate,
                           RunCondition(ctx, in_condition, loop.condition()));
  HLOPIPE_ASSIGN_OR_RETURN(const Values results,
                           ctx.Run(*body, in_body, loop.body()));
  Values next;
  for (int i : changing) next.push_back(results[i]);
  for (int i = 0; i < ctx.num_inputs(); ++i) {
    if (body->PassesOn(i))
      ctx.outputs()[i] =
          InvariantResult(ctx.inputs()[i], results[i], ctx.region());
  }
  HLOPIPE_ASSIGN_OR_RETURN(next, loop.Finish(predicate, std::move(next)));
  for (size_t k = 0; k < changing.size(); ++k)
    ctx.outputs()[changing[k]] = std::move(next[k]);
  return absl::OkStatus();
}

// What a branch gives in the place of another's result becomes zeros of the
// right shape when the branches are joined.
absl::Status LowerStandIn(NodeContext& ctx) {
  return ctx.ReturnValues({Undefined()});
}

absl::Status LowerOptionalFromValue(NodeContext& ctx) {
  Optional optional = {ctx.Inputs()};
  optional.leaves.insert(optional.leaves.begin(),
                         ConstantR0(ctx.builder(), true));
  return ctx.ReturnValues(
      {std::make_shared<const Optional>(std::move(optional))});
}

absl::Status LowerOptionalHasValue(NodeContext& ctx) {
  if (std::holds_alternative<Undefined>(ctx.inputs()[0]))
    return ctx.Return(ConstantR0(ctx.builder(), false));
  HLOPIPE_ASSIGN_OR_RETURN(const OptionalPtr optional,
                           ctx.InputAs<OptionalPtr>(0, "an optional"));
  return ctx.Return(optional->leaves[0]);
}

absl::Status LowerOptionalGetValue(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const OptionalPtr optional,
                           ctx.InputAs<OptionalPtr>(0, "an optional"));
  return ctx.ReturnValues(
      Values(optional->leaves.begin() + 1, optional->leaves.end()));
}

}  // namespace

void RegisterControlFlowKernels(KernelRegistry& registry) {
  registry.AddForValues({"PartitionedCall", "StatefulPartitionedCall"},
                        LowerCall);
  registry.AddForValues({"If", "StatelessIf", "XlaIf", "_If"}, LowerIf);
  registry.AddForValues({"Case", "StatelessCase"}, LowerCase);
  registry.AddForValues({"StatelessWhile", "While", "XlaWhile", "_While"},
                        LowerWhile);
  registry.AddForValues({"FakeParam", "OptionalNone"}, LowerStandIn);
  registry.AddForValues({"OptionalFromValue"}, LowerOptionalFromValue);
  registry.AddForValues({"OptionalGetValue"}, LowerOptionalGetValue);
  registry.AddForValues({"OptionalHasValue"}, LowerOptionalHasValue);
  registry.Add("ToBool", LowerToBool);
}

}  // namespace hlopipe::internal
