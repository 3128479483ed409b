// TensorArrays and stacks: lists as resources. A flow only orders the nodes.

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernels/lists.h"
#include "compiler/tf2xla/kernels/value_kernels.h"
#include "compiler/tf2xla/node_context.h"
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

absl::Status LowerCreate(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t size, ctx.ConstantInt(0));
  HLOPIPE_ASSIGN_OR_RETURN(
      const ListPtr list,
      NewList(ctx.builder(), {ctx.Attr<ElementType>("dtype"), size, size,
                              ctx.Attr<PartialDims>("element_shape")}));
  Resource* array = Create(ctx, list);
  array->grows = ctx.Attr<bool>("dynamic_size");
  return ctx.ReturnValues({array, ConstantR0(ctx.builder(), 0.0f)});
}

// It is created beside the forward array, so that it outlasts a loop that asks
// for it.
absl::Status LowerGradient(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Handle forward, Open(ctx));
  Resource*& gradient =
      forward.resource->gradients[ctx.Attr<std::string_view>("source")];
  if (gradient == nullptr) {
    Region* home = forward.resource->home;
    XlaScopedAnnotationsAssignment scope(&home->builder(),
                                         ctx.builder()->annotations());
    const TensorList& like = *forward.list;
    HLOPIPE_ASSIGN_OR_RETURN(
        const ListPtr zeros,
        NewList(&home->builder(),
                {like.type, like.capacity, like.capacity, like.element_dims}));
    gradient = &ctx.lowering().AddResource({.name = std::string(ctx.name()),
                                            .home = home,
                                            .initial = zeros,
                                            .accumulates = true});
  }
  return ctx.ReturnValues({gradient, ctx.inputs()[1]});
}

absl::Status LowerRead(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Handle array, Open(ctx));
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp item,
                           GetItem(ctx, *array.list, ctx.Input(1)));
  return ctx.Return(item);
}

absl::Status LowerGather(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Handle array, Open(ctx));
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp items,
                           GetItems(ctx, *array.list, ctx.Input(1),
                                    ctx.Attr<PartialDims>("element_shape")));
  return ctx.Return(items);
}

absl::Status LowerConcat(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Handle array, Open(ctx));
  return ReturnConcatenated(ctx, *array.list, {});
}

absl::Status LowerWrite(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Handle array, Open(ctx));
  const std::vector<XlaOp> x = ctx.Inputs(1, 3);
  return Store(ctx, array, SetItem(ctx, *array.list, x[0], x[1], array.mode()));
}

absl::Status LowerScatter(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Handle array, Open(ctx));
  const std::vector<XlaOp> x = ctx.Inputs(1, 3);
  return Store(ctx, array,
               SetItems(ctx, *array.list, x[0], x[1], array.mode()));
}

absl::Status LowerSplit(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Handle array, Open(ctx));
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp rows,
                           SplitIntoRows(ctx, ctx.Input(1), 2));
  const XlaOp indices = Iota(ctx.builder(), ElementType::kS32, rows.dim(0));
  return Store(ctx, array,
               SetItems(ctx, *array.list, indices, rows, array.mode()));
}

// The size is usually the capacity, which is known even inside loops.
absl::Status LowerSize(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Handle array, Open(ctx));
  if (array.list->is_oversized) return ctx.Return(array.list->length);
  return ctx.Return(ConstantR0<int32_t>(ctx.builder(), array.list->capacity));
}

absl::Status LowerClose(NodeContext& ctx) { return Open(ctx).status(); }

absl::Status LowerStack(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t max_size, ctx.ConstantInt(0));
  HLOPIPE_ASSIGN_OR_RETURN(
      const ListPtr list,
      NewStack(ctx.builder(), ctx.Attr<ElementType>("elem_type"), max_size,
               {}));
  return ctx.ReturnValues({Create(ctx, list)});
}

absl::Status LowerPush(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Handle stack, Open(ctx));
  return Store(ctx, stack, Push(ctx, *stack.list, ctx.Input(1)));
}

absl::Status LowerPop(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Handle stack, Open(ctx));
  HLOPIPE_RETURN_IF_ERROR(Rows(ctx, *stack.list).status());
  const ListPtr rest = Pop(ctx, *stack.list);
  ctx.region().Write(*stack.resource, rest);
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp item, GetItem(ctx, *rest, rest->length));
  return ctx.Return(item);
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
