// TensorLists: lists as values.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernels/lists.h"
#include "compiler/tf2xla/kernels/value_kernels.h"
#include "compiler/tf2xla/node_context.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/ir/limits.h"

namespace hlopipe::internal {
namespace {

absl::StatusOr<ListPtr> ListInput(const NodeContext& ctx, int i = 0) {
  return ctx.InputAs<ListPtr>(i, "a list");
}

// A scalar stands for an unknown rank.
PartialDims DeclaredShape(const NodeContext& ctx, int i) {
  const std::optional<Literal> shape = ctx.TryConstantInput(i);
  if (!shape || shape->rank() != 1 || shape->element_count() > kMaxRank)
    return std::nullopt;
  const std::vector<int64_t> dims = shape->ToInts();
  return DimVector(dims.begin(), dims.end());
}

// Nullopt unless the input is the shape of another list's elements.
PartialDims ShapeOfOtherList(const NodeContext& ctx, int i) {
  if (const auto* shape = std::get_if<XlaOp>(&ctx.inputs()[i])) {
    const auto& known = ctx.lowering().memo().element_dims;
    if (const auto dims = known.find(shape->instruction()); dims != known.end())
      return dims->second;
  }
  return std::nullopt;
}

// As much as is known of the shape.
PartialDims ShapeInput(const NodeContext& ctx, int i) {
  const PartialDims dims = ShapeOfOtherList(ctx, i);
  return dims ? dims : DeclaredShape(ctx, i);
}

ElementType ElementTypeAttr(const NodeContext& ctx) {
  return ctx.Attr<ElementType>("element_dtype");
}

// The node's one output.
template <typename T>
absl::Status Give(NodeContext& ctx, const absl::StatusOr<T>& value) {
  return value.ok() ? ctx.ReturnValues({*value}) : value.status();
}

// A new list, whose elements input `i` gives a shape.
absl::Status GiveDeclared(NodeContext& ctx, const absl::StatusOr<ListPtr>& list,
                          int i) {
  if (list.ok()) (*list)->declared_dims = DeclaredShape(ctx, i);
  return Give(ctx, list);
}

absl::Status LowerEmpty(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t max_size, ctx.ConstantInt(1));
  return GiveDeclared(ctx,
                      NewStack(ctx.builder(), ElementTypeAttr(ctx), max_size,
                               ShapeInput(ctx, 0)),
                      0);
}

absl::Status LowerReserve(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t size, ctx.ConstantInt(1));
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr list,
                           NewList(ctx.builder(), {ElementTypeAttr(ctx), size,
                                                   size, ShapeInput(ctx, 0)}));
  // TensorFlow starts the gradient of a read so, and nothing else.
  list->is_gradient = ShapeOfOtherList(ctx, 0).has_value() &&
                      ctx.lowering().memo().lengths.contains(
                          std::get<XlaOp>(ctx.inputs()[1]).instruction());
  return GiveDeclared(ctx, list, 0);
}

absl::Status LowerFromTensor(NodeContext& ctx) {
  return GiveDeclared(ctx, ListOfRows(ctx.Input(0)), 1);
}

absl::Status LowerSplit(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp rows,
                           SplitIntoRows(ctx, ctx.Input(0), 2));
  return GiveDeclared(ctx, ListOfRows(rows), 1);
}

absl::Status LowerScatter(NodeContext& ctx) {
  int64_t size = -1;
  if (ctx.num_inputs() > 3) {
    HLOPIPE_ASSIGN_OR_RETURN(size, ctx.ConstantInt(3));
  }
  if (size < 0) {
    HLOPIPE_ASSIGN_OR_RETURN(const DimVector indices, ctx.ConstantInts(1));
    size = indices.empty() ? 0 : *absl::c_max_element(indices) + 1;
  }
  HLOPIPE_ASSIGN_OR_RETURN(
      const ListPtr list,
      NewList(ctx.builder(), {ElementTypeAttr(ctx), size, size}));
  const std::vector<XlaOp> x = ctx.Inputs(0, 2);
  return GiveDeclared(ctx, SetItems(ctx, *list, x[1], x[0]), 2);
}

absl::Status LowerScatterInto(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr list, ListInput(ctx));
  const std::vector<XlaOp> x = ctx.Inputs(1);
  const bool grows = !list->is_gradient || ctx.TryConstantInput(2).has_value();
  return Give(ctx, SetItems(ctx, *list, x[1], x[0], {.grows = grows}));
}

absl::Status LowerSetItem(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr list, ListInput(ctx));
  const std::vector<XlaOp> x = ctx.Inputs(1);
  const bool grows = ctx.Attr<bool>("resize_if_index_out_of_bounds");
  return Give(ctx, SetItem(ctx, *list, x[0], x[1], {.grows = grows}));
}

absl::Status LowerPushBack(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr list, ListInput(ctx));
  HLOPIPE_RETURN_IF_ERROR(ctx.InputAs<XlaOp>(1, "an array").status());
  return Give(ctx, Push(ctx, *list, ctx.Input(1)));
}

absl::Status LowerPopBack(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr list, ListInput(ctx));
  HLOPIPE_RETURN_IF_ERROR(Rows(ctx, *list, ShapeInput(ctx, 1)).status());
  const ListPtr rest = Pop(ctx, *list);
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp item, GetItem(ctx, *rest, rest->length));
  return ctx.ReturnValues({rest, item});
}

absl::Status LowerGetItem(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr list, ListInput(ctx));
  return Give(ctx, GetItem(ctx, *list, ctx.Input(1), ShapeInput(ctx, 2)));
}

absl::Status LowerGather(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr list, ListInput(ctx));
  return Give(ctx, GetItems(ctx, *list, ctx.Input(1), ShapeInput(ctx, 2)));
}

absl::Status LowerStack(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr list, ListInput(ctx));
  const auto size = ctx.Attr<int64_t>("num_elements");
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp rows,
                           size >= 0 && list->is_oversized
                               ? Rows(ctx, *list, ShapeInput(ctx, 1))
                               : UsedRows(ctx, *list, ShapeInput(ctx, 1)));
  return ctx.Return(size < 0 ? rows : SliceInDim(rows, 0, size, 1, 0));
}

absl::Status LowerConcat(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr list, ListInput(ctx));
  if (ctx.num_inputs() == 1)
    return ReturnConcatenated(ctx, *list,
                              ctx.Attr<PartialDims>("element_shape"));
  // These are the lengths of the elements that have not been set.
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector lengths, ctx.ConstantInts(2));
  PartialDims hint = ShapeInput(ctx, 1);
  if (!lengths.empty() && hint && !hint->empty()) hint->front() = lengths[0];
  HLOPIPE_RETURN_IF_ERROR(ReturnConcatenated(ctx, *list, hint));
  if (absl::c_count(lengths, list->buffer.dim(1)) == std::ssize(lengths))
    return absl::OkStatus();
  return Unimplemented("the elements of a list must have one shape");
}

absl::Status LowerResize(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr list, ListInput(ctx));
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t size, ctx.ConstantInt(1));
  return Give(ctx, Resize(ctx, *list, size));
}

absl::Status LowerLength(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr list, ListInput(ctx));
  const XlaOp length = ctx.region().Capture(list->length);
  ctx.lowering().memo().lengths.insert(length.instruction());
  return ctx.Return(length);
}

absl::Status LowerElementShape(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr list, ListInput(ctx));
  const XlaOp shape = ConvertElementType(
      list->declared_dims
          ? ConstantR1<int64_t>(ctx.builder(), *list->declared_dims)
          : ConstantR0<int64_t>(ctx.builder(), -1),
      ctx.OutputType());
  if (list->element_dims) {
    ctx.lowering().memo().element_dims[shape.instruction()] =
        *list->element_dims;
  }
  return ctx.Return(shape);
}

absl::Status LowerZerosLike(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr list, ListInput(ctx));
  HLOPIPE_ASSIGN_OR_RETURN(
      const ListPtr zeros,
      NewList(ctx.builder(), {list->type, list->capacity, 0, list->element_dims,
                              list->is_bounded}));
  zeros->declared_dims = list->declared_dims;
  zeros->is_oversized = list->is_oversized;
  zeros->spare_rows = list->spare_rows;
  zeros->length = list->length;
  return ctx.ReturnValues({zeros});
}

absl::Status LowerAddN(NodeContext& ctx) {
  std::vector<ListPtr> lists;
  PartialDims dims;
  for (int i = 0; i < ctx.num_inputs(); ++i) {
    HLOPIPE_ASSIGN_OR_RETURN(lists.emplace_back(), ListInput(ctx, i));
    if (!lists[i]->is_pending()) dims = lists[i]->element_dims;
  }
  // They have one length, but popping may have left some with rows to spare.
  const ListPtr& smallest =
      *std::ranges::min_element(lists, {}, &TensorList::capacity);
  XlaOp sum;
  for (const ListPtr& list : lists) {
    HLOPIPE_ASSIGN_OR_RETURN(XlaOp rows, Rows(ctx, *list, dims));
    if (list->capacity > smallest->capacity)
      rows = SliceInDim(rows, 0, smallest->capacity, 1, 0);
    HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
    if (sum.valid() && sum.dims() != rows.dims())
      return InvalidArgument("lists in ", sum.shape(), " and ", rows.shape());
    sum = sum.valid() ? sum + rows : rows;
  }
  return ctx.ReturnValues({WithLeaves(smallest, {smallest->length, sum})});
}

}  // namespace

void RegisterTensorListKernels(KernelRegistry& registry) {
  registry.AddForValues({"AddN"}, LowerAddN);
  registry.AddForValues({"EmptyTensorList"}, LowerEmpty);
  registry.AddForValues({"TensorListConcat", "TensorListConcatV2"},
                        LowerConcat);
  registry.AddForValues({"TensorListElementShape"}, LowerElementShape);
  registry.AddForValues({"TensorListFromTensor"}, LowerFromTensor);
  registry.AddForValues({"TensorListGather"}, LowerGather);
  registry.AddForValues({"TensorListGetItem"}, LowerGetItem);
  registry.AddForValues({"TensorListLength"}, LowerLength);
  registry.AddForValues({"TensorListPopBack"}, LowerPopBack);
  registry.AddForValues({"TensorListPushBack"}, LowerPushBack);
  registry.AddForValues({"TensorListReserve"}, LowerReserve);
  registry.AddForValues({"TensorListResize"}, LowerResize);
  registry.AddForValues({"TensorListScatter", "TensorListScatterV2"},
                        LowerScatter);
  registry.AddForValues({"TensorListScatterIntoExistingList"},
                        LowerScatterInto);
  registry.AddForValues({"TensorListSetItem"}, LowerSetItem);
  registry.AddForValues({"TensorListSplit"}, LowerSplit);
  registry.AddForValues({"TensorListStack"}, LowerStack);
  registry.AddForValues({"ZerosLike"}, LowerZerosLike);
}

}  // namespace hlopipe::internal
