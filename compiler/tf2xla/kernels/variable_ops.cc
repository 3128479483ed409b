// Variables: resources, and the references of TF1.

#include <variant>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernels/value_kernels.h"
#include "compiler/tf2xla/node_context.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"

namespace hlopipe::internal {
namespace {

absl::Status LowerVariable(NodeContext& ctx) {
  const auto type = ctx.Attr<ElementType>("dtype");
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  HLOPIPE_ASSIGN_OR_RETURN(
      Resource * variable,
      ctx.lowering().Variable(*ctx.node().def, ctx.name(), type, ctx.region()));
  if (const Sharding sharding = ctx.node().sharding; !sharding.empty()) {
    variable->sharding = sharding;
    const auto* initial = std::get_if<XlaOp>(&variable->initial);
    if (initial != nullptr && !sharding.Suits(initial->shape()))
      ctx.lowering().WarnOfUnfitSharding(ctx.name());
  }
  return ctx.ReturnValues({variable});
}

absl::Status LowerRead(KernelContext& ctx) {
  for (int i = 0; i < ctx.num_inputs(); ++i) {
    HLOPIPE_ASSIGN_OR_RETURN(const XlaOp value, ctx.ReadVariable(i));
    ctx.SetOutput(i, value);
  }
  return absl::OkStatus();
}

// The ops on references give the reference back.
absl::Status Store(NodeContext& ctx, XlaOp value) {
  HLOPIPE_RETURN_IF_ERROR(ctx.AssignVariable(0, value));
  return ctx.ReturnValues(ctx.inputs().first(ctx.num_outputs()));
}

absl::Status LowerAssign(NodeContext& ctx) { return Store(ctx, ctx.Input(1)); }

template <XlaOp (*kUpdate)(XlaOp, XlaOp, Dims)>
absl::Status LowerUpdate(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp old, ctx.ReadVariable(0));
  const XlaOp change = ctx.Input(1);
  if (!Compatible(old.shape(), change.shape())) {
    return InvalidArgument("the variable is ", old.shape(), " and the update ",
                           change.shape());
  }
  return Store(ctx, kUpdate(old, change, {}));
}

absl::Status LowerIsInitialized(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(Resource * variable,
                           ctx.InputAs<Resource*>(0, "a variable"));
  if (variable->may_be_unassigned) {
    return Unimplemented("whether '", variable->name,
                         "' has a value depends on a branch; to make it a "
                         "parameter, add --feed=",
                         variable->name);
  }
  const Value value = ctx.region().Read(*variable);
  return ctx.Return(
      ConstantR0(ctx.builder(), !std::holds_alternative<Undefined>(value)));
}

}  // namespace

void RegisterVariableKernels(KernelRegistry& registry) {
  registry.AddForValues({"VarHandleOp", "Variable", "VariableV2"},
                        LowerVariable);
  registry.Add("ReadVariableOp", LowerRead);
  registry.Add("_ReadVariablesOp", LowerRead);
  registry.AddForValues({"Assign", "AssignVariableOp"}, LowerAssign);
  registry.AddForValues({"AssignAdd", "AssignAddVariableOp"}, LowerUpdate<Add>);
  registry.AddForValues({"AssignSub", "AssignSubVariableOp"}, LowerUpdate<Sub>);
  registry.AddForValues({"IsVariableInitialized", "VarIsInitializedOp"},
                        LowerIsInitialized);
}

}  // namespace hlopipe::internal
