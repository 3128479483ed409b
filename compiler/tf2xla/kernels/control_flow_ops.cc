// Calls, If, Case and While.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/tf2xla/branches.h"
#include "compiler/tf2xla/kernels/optionals.h"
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
  if (value.rank() > 0) {
    XlaOp is_filled =
        ConstantR0(value.builder(), !value.shape().is_empty_array());
    for (int64_t d = 0; d < value.rank(); ++d) {
      if (!value.shape().is_dynamic_dim(d)) continue;
      const XlaOp size = GetDimensionSize(value, d);
      is_filled = is_filled & Gt(size, ScalarLike(size, 0));
    }
    return is_filled;
  }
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

// TensorFlow names the gradient of a branch `f` "f_grad_" and a number, which
// more numbers and "rewritten" may follow. The name of any other branch has
// "true", "false" or "branch" there, whatever the user has put before it.
bool IsGradient(const Body& function) {
  std::vector<std::string_view> words = absl::StrSplit(function.function, '_');
  const size_t count = words.size();
  while (!words.empty() && (words.back() == "rewritten" ||
                            absl::c_all_of(words.back(), absl::ascii_isdigit)))
    words.pop_back();
  return words.size() > 1 && words.size() < count && words.back() == "grad";
}

absl::StatusOr<Values> RunBranch(NodeContext& ctx,
                                 const std::vector<const Body*>& functions,
                                 int branch, Region& region) {
  const Body& function = *functions[branch];
  const bool is_gradient = IsGradient(function);
  Values arguments(ctx.inputs().begin() + 1, ctx.inputs().end());
  if (is_gradient) {
    for (Value& argument : arguments) SelectBranch(argument, branch, region);
  }
  HLOPIPE_ASSIGN_OR_RETURN(Values results,
                           ctx.Run(function, arguments, region));
  for (size_t i = 0; i < results.size(); ++i) {
    // What the user's code returns goes through an Identity, and may reach a
    // conditional on anything. What is added for the gradient does neither.
    const bool is_users =
        !is_gradient &&
        function.nodes[function.results[i].node].role == Role::kIdentity;
    if (!is_users) MarkBranch(results[i], branch, functions.size(), region);
  }
  return results;
}

// With a pred for a selector, the first function is that of true.
absl::Status ReturnBranch(NodeContext& ctx, XlaOp selector,
                          const std::vector<const Body*>& functions) {
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  const int count = functions.size();
  if (const auto known = ctx.lowering().TryEvaluate(selector);
      known && !ctx.IsPinned()) {
    const int taken = selector.type() == ElementType::kPred
                          ? 1 - known->GetInt()
                          : BranchTaken(known->GetInt(), count);
    HLOPIPE_ASSIGN_OR_RETURN(const Values results,
                             RunBranch(ctx, functions, taken, ctx.region()));
    return ctx.ReturnValues(results);
  }
  Branches branches(ctx.region(), ctx.name(), count, ctx.Inheritable());
  std::vector<Values> alternatives;
  for (int i = 0; i < count; ++i) {
    HLOPIPE_ASSIGN_OR_RETURN(alternatives.emplace_back(),
                             RunBranch(ctx, functions, i, branches.region(i)));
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
  LoopSpec spec = {std::string(ctx.name()), ctx.Inheritable()};
  std::vector<PartialDims> declared;
  if (ctx.HasAttr("output_shapes"))
    declared = ctx.Attr<std::vector<PartialDims>>("output_shapes");
  declared.resize(ctx.num_inputs());
  std::vector<int> changing;
  for (int i = 0; i < ctx.num_inputs(); ++i) {
    if (body->PassesOn(i)) continue;
    changing.push_back(i);
    spec.variables.push_back(
        {ctx.inputs()[i], absl::StrCat("loop variable ", i), declared[i]});
  }
  const auto with_invariants = [&](const Values& variables) {
    Values all(ctx.inputs().begin(), ctx.inputs().end());
    for (size_t k = 0; k < changing.size(); ++k)
      all[changing[k]] = variables[k];
    return all;
  };
  Values results;
  const auto condition = [&](const Values& variables, Region& region) {
    return RunCondition(ctx, with_invariants(variables), region);
  };
  const auto iteration = [&](const Values& variables,
                             Region& region) -> absl::StatusOr<Values> {
    HLOPIPE_ASSIGN_OR_RETURN(
        results, ctx.Run(*body, with_invariants(variables), region));
    Values next;
    for (const int i : changing) next.push_back(results[i]);
    return next;
  };
  HLOPIPE_ASSIGN_OR_RETURN(
      const Values after,
      LowerLoop(ctx.lowering(), ctx.region(), spec, condition, iteration));
  Values outputs = with_invariants(after);
  for (int i = 0; i < ctx.num_inputs(); ++i) {
    if (body->PassesOn(i))
      outputs[i] = InvariantResult(outputs[i], results[i], ctx.region());
  }
  return ctx.ReturnValues(outputs);
}

// What a branch gives in the place of another's result becomes zeros of the
// right shape when the branches are joined.
absl::Status LowerFakeParam(NodeContext& ctx) {
  return ctx.ReturnValues({Undefined()});
}

}  // namespace

void RegisterControlFlowKernels(KernelRegistry& registry) {
  registry.AddForValues({"PartitionedCall", "StatefulPartitionedCall"},
                        LowerCall);
  registry.AddForValues({"If", "StatelessIf", "XlaIf", "_If"}, LowerIf);
  registry.AddForValues({"Case", "StatelessCase"}, LowerCase);
  registry.AddForValues({"StatelessWhile", "While", "XlaWhile", "_While"},
                        LowerWhile);
  registry.AddForValues({"FakeParam"}, LowerFakeParam);
  RegisterOptionalKernels(registry);
  registry.Add("ToBool", LowerToBool);
}

}  // namespace hlopipe::internal
