// Constants, placeholders, shapes, and ops that only pass a value on.

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/graph/tensor.h"
#include "compiler/graph/tensor_shape.h"
#include "compiler/tf2xla/kernels/value_kernels.h"
#include "compiler/tf2xla/node_context.h"
#include "compiler/tf2xla/tensor_literal.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"

namespace hlopipe::internal {
namespace {

// A tensor that leaves out more elements than this becomes a `pad`.
constexpr int64_t kMaxExpandedElements = 1024;

absl::Status ReturnPadded(NodeContext& ctx, const Tensor& tensor) {
  HLOPIPE_ASSIGN_OR_RETURN(const auto flat,
                           TensorShape::FromDims({tensor.num_stored()}));
  HLOPIPE_ASSIGN_OR_RETURN(
      const Tensor given,
      Tensor::FromBytes(tensor.dtype(), flat, tensor.bytes(), tensor.owner()));
  HLOPIPE_ASSIGN_OR_RETURN(const Literal head, TensorToLiteral(given));
  const XlaOp stored =
      ctx.region().Capture(ctx.lowering().Constant(head, ctx.region()));
  const XlaOp last =
      ConstantLiteral(ctx.builder(), head.At(tensor.num_stored() - 1));
  const int64_t missing = tensor.shape().num_elements() - tensor.num_stored();
  return ctx.Return(
      Reshape(PadInDim(stored, last, 0, 0, missing), tensor.shape().dims()));
}

absl::Status LowerConst(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(
      const auto* proto, GetAttr<const tf::TensorProto*>(ctx.attrs(), "value"));
  if (proto->dtype() == tf::DT_STRING) {
    return ctx.ReturnValues({proto->string_val_size() == 1
                                 ? String{proto->string_val(0)}
                                 : String()});
  }
  HLOPIPE_ASSIGN_OR_RETURN(
      const Tensor tensor,
      Tensor::FromProto(*proto, ctx.node().is_of_graph
                                    ? ctx.lowering().options().owner
                                    : nullptr));
  if (!tensor.is_splat() &&
      tensor.shape().num_elements() - tensor.num_stored() >
          kMaxExpandedElements)
    return ReturnPadded(ctx, tensor);
  HLOPIPE_ASSIGN_OR_RETURN(const Literal literal, TensorToLiteral(tensor));
  return ctx.Return(ctx.lowering().Constant(literal, ctx.region()));
}

absl::Status LowerUnfed(NodeContext& ctx) {
  // It cannot be fed, and is refused where its value is needed.
  if (ctx.node().output_types[0] == tf::DT_STRING)
    return ctx.ReturnValues({String()});
  if (!ctx.lowering().library().takes_feeds())
    return InvalidArgument("an initializer needs it, but cannot be fed");
  return InvalidArgument("the fetches need it, but it is not fed; add --feed=",
                         ctx.name());
}

absl::Status LowerNothing(NodeContext&) { return absl::OkStatus(); }

absl::Status PassOnAll(NodeContext& ctx) {
  return ctx.ReturnValues(ctx.inputs());
}

absl::Status PassOnFirst(NodeContext& ctx) {
  std::ranges::fill(ctx.outputs(), ctx.inputs()[0]);
  return absl::OkStatus();
}

// It passes on what it would check, if it has an output.
absl::Status LeaveOutCheck(NodeContext& ctx) {
  ctx.lowering().memo().checks_left_out.insert(ctx.node().def);
  return ctx.outputs().empty() ? absl::OkStatus() : PassOnFirst(ctx);
}

absl::Status LowerString(NodeContext& ctx) {
  return ctx.ReturnValues({String()});
}

// The number of the branch for a CPU, or past the last one for any device,
// which is what TensorFlow's bridge takes.
absl::Status LowerDeviceIndex(NodeContext& ctx) {
  const auto names = ctx.Attr<std::vector<std::string_view>>("device_names");
  const auto chosen = ctx.lowering().must_compile()
                          ? names.end()
                          : std::ranges::find(names, "CPU");
  return ctx.Return(ConstantR0<int32_t>(ctx.builder(), chosen - names.begin()));
}

// A Merge that ends no branches: each of its inputs is there always, or never.
absl::Status LowerMerge(NodeContext& ctx) {
  const int first = ctx.node().live_input;
  return ctx.ReturnValues(
      {ctx.inputs()[first], ConstantR0<int32_t>(ctx.builder(), first)});
}

absl::Status LowerEnsureShape(KernelContext& ctx) {
  const Shape shape = ctx.InputShape(0);
  if (const auto dims = ctx.Attr<PartialDims>("shape")) {
    if (const PartialTensorShape wanted(*dims);
        !wanted.IsCompatibleWith(shape.dims()))
      return InvalidArgument(shape, " is not of shape ", wanted.ToString());
  }
  return ctx.Return(ctx.Input(0));
}

absl::Status SetSizes(KernelContext& ctx, int output, Dims sizes,
                      Dims as_shape) {
  Literal literal = Literal::Uninitialized(ctx.OutputType(output), as_shape);
  for (int i = 0; i < sizes.size(); ++i) {
    literal.SetInt(i, sizes[i]);
    if (literal.GetInt(i) != sizes[i])
      return InvalidArgument("the size ", sizes[i], " is no ", literal.type());
  }
  ctx.SetOutput(output, ConstantLiteral(ctx.builder(), literal));
  return absl::OkStatus();
}

// A list or a resource is a scalar to TensorFlow.
Dims DimsOf(const NodeContext& ctx, int i) {
  const Value& value = ctx.inputs()[i];
  return std::holds_alternative<ListPtr>(value) ||
                 std::holds_alternative<Resource*>(value)
             ? Dims()
             : ctx.InputShape(i).dims();
}

absl::Status LowerShape(NodeContext& ctx) {
  for (int i = 0; i < ctx.num_inputs(); ++i) {
    const Dims dims = DimsOf(ctx, i);
    HLOPIPE_RETURN_IF_ERROR(SetSizes(ctx, i, dims, {std::ssize(dims)}));
  }
  return absl::OkStatus();
}

absl::Status LowerSize(NodeContext& ctx) {
  return SetSizes(ctx, 0, {CheckedElementCount(DimsOf(ctx, 0))}, {});
}

absl::Status LowerRank(NodeContext& ctx) {
  return SetSizes(ctx, 0, {std::ssize(DimsOf(ctx, 0))}, {});
}

absl::Status LowerVariableShape(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp value, ctx.ReadVariable(0));
  return SetSizes(ctx, 0, value.dims(), {value.rank()});
}

}  // namespace

void RegisterBasicKernels(KernelRegistry& registry) {
  registry.AddForValues({"Const", "HostConst"}, LowerConst);
  registry.AddForValues({"Placeholder", "PlaceholderV2"}, LowerUnfed);
  registry.AddForValues({"ControlTrigger", "NoOp", "PrintV2"}, LowerNothing);
  registry.AddForValues({"Assert", "CheckNumerics", "CheckNumericsV2"},
                        LeaveOutCheck);
  registry.AddForValues({"IdentityN", "_ArrayToList", "_ListToArray"},
                        PassOnAll);
  registry.AddForValues(
      {"DeepCopy", "GuaranteeConst", "Identity", "PlaceholderWithDefault",
       "PreventGradient", "Print", "RefIdentity", "Snapshot", "StopGradient",
       "_EagerConst"},
      PassOnFirst);
  // The schedule has made branches and loops of these.
  registry.AddForValues(
      {"Enter", "Exit", "LoopCond", "NextIteration", "RefEnter", "RefExit",
       "RefNextIteration", "RefSwitch", "Switch", "_SwitchN"},
      PassOnFirst);
  registry.AddForValues({"Merge", "RefMerge"}, LowerMerge);
  // The messages of assertions.
  registry.AddForValues({"StringFormat", "StringJoin"}, LowerString);
  registry.AddForValues({"DeviceIndex"}, LowerDeviceIndex);
  registry.AddForValues({"Shape", "ShapeN"}, LowerShape);
  registry.AddForValues({"Size"}, LowerSize);
  registry.AddForValues({"Rank"}, LowerRank);
  registry.Add("EnsureShape", LowerEnsureShape);
  registry.Add("VariableShape", LowerVariableShape);
}

}  // namespace hlopipe::internal
