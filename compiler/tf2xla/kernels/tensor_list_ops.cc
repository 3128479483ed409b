// TensorLists: lists as values.

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/graph/data_type.h"
#include "compiler/tf2xla/dynamic_context.h"
#include "compiler/tf2xla/form.h"
#include "compiler/tf2xla/kernels/lists.h"
#include "compiler/tf2xla/kernels/value_kernels.h"
#include "compiler/tf2xla/node_context.h"
#include "compiler/tf2xla/tensor_literal.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/arrays.h"

namespace hlopipe::internal {
namespace {

absl::StatusOr<ListPtr> ListInput(const NodeContext& ctx, int i = 0) {
  return ctx.InputAs<ListPtr>(i, "a list");
}

PaddedArray PaddedInput(NodeContext& ctx, int i) {
  return DynamicContext(ctx).Input(i);
}

// kInvalid unless the elements are arrays.
ElementType TypeOfElements(const NodeContext& ctx) {
  return ToElementType(GetAttr<tf::DataType>(ctx.attrs(), "element_dtype")
                           .value_or(tf::DT_INVALID));
}

// What is known of each size in an input that is a shape. A scalar stands for
// an unknown rank.
std::optional<std::vector<Range>> SizesIn(NodeContext& ctx, int i) {
  const auto* shape = std::get_if<XlaOp>(&ctx.inputs()[i]);
  if (shape == nullptr || shape->rank() != 1) return std::nullopt;
  std::vector<Range> sizes = ctx.region().ranges().OfEach(*shape);
  if (std::ssize(sizes) != shape->dim(0)) return std::nullopt;
  return sizes;
}

PartialDims DeclaredShape(NodeContext& ctx, int i) {
  const std::optional<std::vector<Range>> sizes = SizesIn(ctx, i);
  if (!sizes) return std::nullopt;
  DimVector dims;
  for (const Range size : *sizes)
    dims.push_back(size.is_exact() ? size.low : -1);
  return dims;
}

ElementHint HintInput(NodeContext& ctx, int i) {
  ElementHint hint = {TypeOfElements(ctx)};
  const std::optional<std::vector<Range>> sizes = SizesIn(ctx, i);
  if (!sizes) return hint;
  hint.sizes.emplace(sizes->size());
  for (size_t d = 0; d < sizes->size(); ++d) {
    const Range size = (*sizes)[d];
    if (size.low < 0 || size.high > std::numeric_limits<int32_t>::max())
      continue;
    const DynamicContext dynamic(ctx);
    (*hint.sizes)[d] =
        size.is_exact()
            ? dynamic.Fixed(size.low)
            : dynamic.AtMost(SliceAt(ctx.Input(i), 0, d), size.high);
  }
  return hint;
}

// The node's one output.
template <typename T>
absl::Status Give(NodeContext& ctx, const absl::StatusOr<T>& value) {
  return value.ok() ? ctx.ReturnValues({*value}) : value.status();
}

// A new list, whose elements input `i` gives a shape.
absl::Status GiveDeclared(NodeContext& ctx, const absl::StatusOr<ListPtr>& list,
                          int i) {
  HLOPIPE_RETURN_IF_ERROR(list.status());
  const auto declared = std::make_shared<TensorList>(**list);
  declared->traits.declared_dims = DeclaredShape(ctx, i);
  return ctx.ReturnValues({ListPtr(declared)});
}

absl::Status LowerEmpty(NodeContext& ctx) {
  return Give(ctx, NewStack(ctx, 1, DeclaredShape(ctx, 0)));
}

absl::Status LowerReserve(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Size length, LengthInput(ctx, 1));
  return ctx.ReturnValues({NewList(ctx.region(), length, TypeOfElements(ctx),
                                   DeclaredShape(ctx, 0))});
}

absl::Status LowerFromTensor(NodeContext& ctx) {
  return GiveDeclared(ctx, ListOfRows(ctx, PaddedInput(ctx, 0)), 1);
}

absl::Status LowerSplit(NodeContext& ctx) {
  const PaddedArray array = PaddedInput(ctx, 0);
  return GiveDeclared(ctx, ListOfPieces(ctx, array, PaddedInput(ctx, 2)), 1);
}

// Writes the rows of input `first` at the indices in the next.
absl::StatusOr<ListPtr> ScatterInputs(NodeContext& ctx, const TensorList& list,
                                      int first, WriteMode mode) {
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr items,
                           ListOfRows(ctx, PaddedInput(ctx, first)));
  return SetItems(ctx, list, PaddedInput(ctx, first + 1), *items, mode);
}

absl::Status LowerScatter(NodeContext& ctx) {
  const std::optional<Literal> known =
      ctx.num_inputs() > 3 ? ctx.TryConstantInput(3) : Literal::Scalar(-1);
  const bool grows =
      known && known->element_count() == 1 && known->GetInt() < 0;
  HLOPIPE_ASSIGN_OR_RETURN(const Size length, grows
                                                  ? DynamicContext(ctx).Fixed(0)
                                                  : LengthInput(ctx, 3));
  const ListPtr list = NewList(ctx.region(), length, TypeOfElements(ctx), {});
  return GiveDeclared(ctx, ScatterInputs(ctx, *list, 0, {.grows = grows}), 2);
}

absl::Status LowerScatterInto(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr list, ListInput(ctx));
  return Give(ctx, ScatterInputs(ctx, *list, 1, {.grows = true}));
}

absl::Status LowerSetItem(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr list, ListInput(ctx));
  const bool grows = ctx.Attr<bool>("resize_if_index_out_of_bounds");
  return Give(ctx, SetItem(ctx, *list, ctx.Input(1), ctx.inputs()[2],
                           {.grows = grows}));
}

absl::Status LowerPushBack(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr list, ListInput(ctx));
  return Give(ctx, Push(ctx, *list, ctx.inputs()[1]));
}

absl::Status LowerPopBack(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr list, ListInput(ctx));
  const ListPtr rest = Pop(ctx, *list);
  HLOPIPE_ASSIGN_OR_RETURN(
      const Value item, GetItem(ctx, *list, rest->length, HintInput(ctx, 1)));
  return ctx.ReturnValues({rest, item});
}

absl::Status LowerGetItem(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr list, ListInput(ctx));
  const XlaOp index = ctx.Input(1);
  return Give(ctx, GetItem(ctx, *list, index, HintInput(ctx, 2)));
}

absl::Status LowerGather(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr list, ListInput(ctx));
  const PaddedArray indices = PaddedInput(ctx, 1);
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr items, GetItems(ctx, *list, indices));
  // TensorFlow fails otherwise. The gradient writes at the same indices, to a
  // list that would grow to fit any others.
  ValueRanges& ranges = ctx.region().ranges();
  if (const double last = list->capacity - 1;
      last >= 0 && !indices.sizes[0].is_dynamic &&
      ranges.Of(indices.data).high > last)
    ranges.Assume(indices.data, {0, last});
  return Give(ctx, Stack(ctx, *items, indices.sizes[0], HintInput(ctx, 2)));
}

absl::Status LowerStack(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr list, ListInput(ctx));
  const auto stated = ctx.Attr<int64_t>("num_elements");
  if (stated > list->capacity) {
    return InvalidArgument("the list has not ", stated,
                           " elements, but at most ", list->capacity);
  }
  const Size count =
      stated < 0 ? Length(ctx, *list) : DynamicContext(ctx).Fixed(stated);
  return Give(ctx, Stack(ctx, *list, count, HintInput(ctx, 1)));
}

absl::Status LowerConcat(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr list, ListInput(ctx));
  if (ctx.num_inputs() == 1) {
    return ReturnConcatenated(ctx, *list,
                              HintOf(ctx, TypeOfElements(ctx),
                                     ctx.Attr<PartialDims>("element_shape")));
  }
  const XlaOp lengths = PaddedInput(ctx, 2).data;
  return ReturnConcatenated(
      ctx, *list, HintInput(ctx, 1),
      lengths.shape().is_empty_array() ? XlaOp() : lengths);
}

absl::Status LowerResize(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr list, ListInput(ctx));
  HLOPIPE_ASSIGN_OR_RETURN(const Size length, LengthInput(ctx, 1));
  return ctx.ReturnValues({Resize(ctx, *list, length)});
}

absl::Status LowerLength(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr list, ListInput(ctx));
  return ctx.Return(Length(ctx, *list).value);
}

absl::Status LowerElementShape(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const ListPtr list, ListInput(ctx));
  const PartialDims& dims = list->traits.declared_dims;
  return ctx.Return(
      ConvertElementType(dims ? ConstantR1<int64_t>(ctx.builder(), *dims)
                              : ConstantR0<int64_t>(ctx.builder(), -1),
                         ctx.OutputType()));
}

// --- The gradients of lists and optionals.

absl::Status LowerZerosLike(NodeContext& ctx) {
  Region& region = ctx.region();
  const Form form = WithAnyValues(FormOf(ctx.inputs()[0], region));
  const std::vector<Leaf> kinds = LeavesOf(form);
  Leaves leaves = ToLeaves(ctx.inputs()[0], form, region);
  for (size_t i = 0; i < leaves.size(); ++i) {
    if (kinds[i].role == Leaf::Role::kData)
      leaves[i] = Broadcast(Zero(ctx.builder(), kinds[i].type), kinds[i].dims);
  }
  return ctx.ReturnValues({FromLeaves(form, leaves, region)});
}

absl::Status LowerAddN(NodeContext& ctx) {
  Region& region = ctx.region();
  Form form;
  Range length;
  for (const Value& term : ctx.inputs()) {
    const Form own = FormOf(term, region);
    std::optional<Form> both = Join(form, own);
    if (!both) {
      return InvalidArgument("cannot add ", form.ToString(), " and ",
                             own.ToString());
    }
    form = *std::move(both);
    if (own.is(Form::Kind::kList)) length = Intersection(length, own.sizes[0]);
  }
  form = WithAnyValues(std::move(form));
  // The lists have one length.
  if (form.is(Form::Kind::kList)) form.sizes[0] = length;
  const std::vector<Leaf> kinds = LeavesOf(form);
  Leaves sum;
  for (const Value& term : ctx.inputs()) {
    Leaves own = ToLeaves(term, form, region);
    for (XlaOp& leaf : own) leaf = region.Capture(leaf);
    for (size_t i = 0; i < sum.size(); ++i) {
      const bool adds = kinds[i].role == Leaf::Role::kData &&
                        kinds[i].type != ElementType::kPred;
      own[i] = adds ? sum[i] + own[i] : Max(sum[i], own[i]);
    }
    sum = std::move(own);
  }
  AssumeRanges(form, sum, region);
  return ctx.ReturnValues({FromLeaves(form, sum, region)});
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
