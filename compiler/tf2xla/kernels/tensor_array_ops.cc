// TensorArrays and stacks: lists as resources. A flow only orders the nodes.

#include <string>
#include <string_view>
#include <variant>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/dynamic_context.h"
#include "compiler/tf2xla/form.h"
#include "compiler/tf2xla/kernels/lists.h"
#include "compiler/tf2xla/kernels/value_kernels.h"
#include "compiler/tf2xla/node_context.h"
#include "compiler/tf2xla/tensor_literal.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"

namespace hlopipe::internal {
namespace {

// Input 0, and what it holds at this point.
struct Handle {
  WriteMode mode() const {
    return {.adds = resource->accumulates, .grows = resource->grows};
  }

  Resource* resource;
  ListPtr list;
};

absl::StatusOr<Handle> Open(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(Resource * resource,
                           ctx.InputAs<Resource*>(0, "a resource"));
  const Value state = ctx.region().Read(*resource);
  if (const auto* list = std::get_if<ListPtr>(&state))
    return Handle{resource, *list};
  return InvalidArgument("'", resource->name, "' is no TensorArray or stack");
}

// The output is the last input: a flow, or what was pushed.
absl::Status Store(NodeContext& ctx, const Handle& handle,
                   const absl::StatusOr<ListPtr>& list) {
  HLOPIPE_RETURN_IF_ERROR(list.status());
  ctx.region().Write(*handle.resource, *list);
  return ctx.ReturnValues({ctx.inputs().back()});
}

Resource* Create(NodeContext& ctx, const ListPtr& list) {
  return &ctx.lowering().AddResource(
      {std::string(ctx.name()), &ctx.region(), list});
}

ElementHint Hint(NodeContext& ctx, const PartialDims& dims = {}) {
  return HintOf(ctx, ToElementType(ctx.node().output_types[0]), dims);
}

absl::Status LowerCreate(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Size length, LengthInput(ctx, 0));
  Resource* array =
      Create(ctx, NewList(ctx.region(), length, ctx.Attr<ElementType>("dtype"),
                          ctx.Attr<PartialDims>("element_shape")));
  array->grows = ctx.Attr<bool>("dynamic_size");
  return ctx.ReturnValues({array, ConstantR0(ctx.builder(), 0.0f)});
}

// It is created beside the forward array, so that it outlasts a loop that asks
// for it, and has as many elements as that may.
absl::Status LowerGradient(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Handle forward, Open(ctx));
  Resource*& gradient =
      forward.resource->gradients[ctx.Attr<std::string_view>("source")];
  if (gradient == nullptr) {
    Region* home = forward.resource->home;
    XlaScopedAnnotationsAssignment scope(&home->builder(),
                                         ctx.builder()->annotations());
    const double length = forward.list->capacity;
    const Form form = {
        .kind = Form::Kind::kList,
        .sizes = {{length, length}},
        .parts = {*Join(forward.list->element, {Form::Kind::kUnset})},
        .traits = {.declared_dims = forward.list->traits.declared_dims}};
    gradient = &ctx.lowering().AddResource(
        {.name = std::string(ctx.name()),
         .home = home,
         .initial = FromLeaves(form, ToLeaves(Undefined(), form, *home), *home),
         .accumulates = true});
  }
  return ctx.ReturnValues({gradient, ctx.inputs()[1]});
}

absl::Status LowerRead(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Handle array, Open(ctx));
  HLOPIPE_ASSIGN_OR_RETURN(const Value item,
                           GetItem(ctx, *array.list, ctx.Input(1), Hint(ctx)));
  return ctx.ReturnValues({item});
}

absl::Status LowerGather(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Handle array, Open(ctx));
  const PaddedArray indices = DynamicContext(ctx).Input(1);
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr items,
                           GetItems(ctx, *array.list, indices));
  HLOPIPE_ASSIGN_OR_RETURN(
      const XlaOp stacked,
      Stack(ctx, *items, indices.sizes[0],
            Hint(ctx, ctx.Attr<PartialDims>("element_shape"))));
  return ctx.Return(stacked);
}

absl::Status LowerConcat(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Handle array, Open(ctx));
  return ReturnConcatenated(ctx, *array.list, Hint(ctx));
}

absl::Status LowerWrite(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Handle array, Open(ctx));
  return Store(
      ctx, array,
      SetItem(ctx, *array.list, ctx.Input(1), ctx.inputs()[2], array.mode()));
}

absl::Status LowerScatter(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Handle array, Open(ctx));
  const DynamicContext dynamic(ctx);
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr items,
                           ListOfRows(ctx, dynamic.Input(2)));
  return Store(
      ctx, array,
      SetItems(ctx, *array.list, dynamic.Input(1), *items, array.mode()));
}

absl::Status LowerSplit(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Handle array, Open(ctx));
  const DynamicContext dynamic(ctx);
  const PaddedArray whole = dynamic.Input(1);
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr items,
                           ListOfPieces(ctx, whole, dynamic.Input(2)));
  const Size count = Length(ctx, *items);
  const PaddedArray indices = {
      Iota(ctx.builder(), ElementType::kS32, count.bound), {count}};
  return Store(ctx, array,
               SetItems(ctx, *array.list, indices, *items, array.mode()));
}

absl::Status LowerSize(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Handle array, Open(ctx));
  return ctx.Return(Length(ctx, *array.list).value);
}

absl::Status LowerClose(NodeContext& ctx) { return Open(ctx).status(); }

absl::Status LowerStack(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr list, NewStack(ctx, 0, {}));
  return ctx.ReturnValues({Create(ctx, list)});
}

absl::Status LowerPush(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Handle stack, Open(ctx));
  return Store(ctx, stack, Push(ctx, *stack.list, ctx.inputs()[1]));
}

absl::Status LowerPop(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Handle stack, Open(ctx));
  const ListPtr rest = Pop(ctx, *stack.list);
  ctx.region().Write(*stack.resource, rest);
  HLOPIPE_ASSIGN_OR_RETURN(const Value item,
                           GetItem(ctx, *stack.list, rest->length, Hint(ctx)));
  return ctx.ReturnValues({item});
}

}  // namespace

void RegisterTensorArrayKernels(KernelRegistry& registry) {
  registry.AddForValues({"StackCloseV2", "TensorArrayCloseV3"}, LowerClose);
  registry.AddForValues({"StackPopV2"}, LowerPop);
  registry.AddForValues({"StackPushV2"}, LowerPush);
  registry.AddForValues({"StackV2"}, LowerStack);
  registry.AddForValues({"TensorArrayConcatV3"}, LowerConcat);
  registry.AddForValues({"TensorArrayGatherV3"}, LowerGather);
  registry.AddForValues({"TensorArrayGradV3"}, LowerGradient);
  registry.AddForValues({"TensorArrayReadV3"}, LowerRead);
  registry.AddForValues({"TensorArrayScatterV3"}, LowerScatter);
  registry.AddForValues({"TensorArraySizeV3"}, LowerSize);
  registry.AddForValues({"TensorArraySplitV3"}, LowerSplit);
  registry.AddForValues({"TensorArrayV3"}, LowerCreate);
  registry.AddForValues({"TensorArrayWriteV3"}, LowerWrite);
}

}  // namespace hlopipe::internal
