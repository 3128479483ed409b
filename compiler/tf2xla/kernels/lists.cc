#include "compiler/tf2xla/kernels/lists.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "compiler/tf2xla/loop.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/reductions.h"

namespace hlopipe::internal {
namespace {

using Kind = Form::Kind;

constexpr ElementType kIndex = ElementType::kS32;
constexpr int64_t kMaxLength = std::numeric_limits<int32_t>::max();
// More indices than this are not looked at while compiling.
constexpr int64_t kMaxKnownIndices = 1 << 20;

ListPtr Share(TensorList list) {
  return std::make_shared<const TensorList>(std::move(list));
}

DimVector WithLeading(int64_t size, Dims dims) {
  DimVector all = {size};
  all.insert(all.end(), dims.begin(), dims.end());
  return all;
}

XlaOp Index(NodeContext& ctx, int64_t value) {
  return IntConstant(ctx.builder(), kIndex, value);
}

Range RangeOf(NodeContext& ctx, const Size& size) {
  return Intersection(ctx.region().ranges().Of(size.value),
                      {0, 1.0 * size.bound});
}

absl::Status CheckRank(XlaOp index, int64_t rank) {
  HLOPIPE_RETURN_IF_ERROR(index.builder()->first_error());
  if (index.rank() == rank) return absl::OkStatus();
  return InvalidArgument("the index is ", index.shape(), ", not of rank ",
                         rank);
}

// --- Rows.

std::vector<XlaOp> RowStart(XlaOp rows, XlaOp index) {
  std::vector<XlaOp> start(std::max<int64_t>(rows.rank(), 1),
                           Zero(rows.builder(), index.type()));
  start[0] = index;
  return start;
}

// With `filler` in the rows from `count` on.
XlaOp Before(XlaOp count, XlaOp rows, int64_t filler) {
  return Select(Lt(IndicesLike(rows, 0), count), rows, FullLike(rows, filler));
}

XlaOp Before(const Size& count, XlaOp rows, int64_t filler) {
  return count.is_dynamic ? Before(count.value, rows, filler) : rows;
}

// Of a vector of s32; at least `least`.
XlaOp Largest(XlaOp numbers, int64_t least) {
  XlaBuilder* builder = numbers.builder();
  return Reduce(numbers, IntConstant(builder, kIndex, least),
                CreateScalarMaxComputation(kIndex, builder), {0});
}

// The result has the dimensions of `indices` in front.
XlaOp TakeRows(XlaOp rows, XlaOp indices) {
  const Dims row = rows.dims().subspan(1);
  if (rows.dim(0) == 0) rows = Resized(rows, WithLeading(1, row));
  return Gather(rows, indices,
                {.offset_dims = Sequence(row.size(), indices.rank()),
                 .collapsed_slice_dims = {0},
                 .start_index_map = {0},
                 .index_vector_dim = indices.rank()},
                WithLeading(1, row));
}

// It skips the items whose index is -1.
XlaOp PutRows(XlaOp rows, XlaOp indices, XlaOp items, bool adds) {
  if (rows.shape().is_empty_array() || indices.shape().is_empty_array())
    return rows;
  XlaBuilder* builder = rows.builder();
  const Shape scalar = builder->MakeShape(rows.type());
  const XlaComputation combine =
      adds ? CreateScalarAddComputation(rows.type(), builder)
           : BuildComputation(builder, "replace", {scalar, scalar},
                              [](XlaOps x, XlaBuilder*) { return x[1]; });
  return Scatter(
      rows, indices, items, combine,
      {.update_window_dims = Sequence(rows.rank() - 1, indices.rank()),
       .inserted_window_dims = {0},
       .scatter_dims_to_operand_dims = {0},
       .index_vector_dim = indices.rank()});
}

// For pieces of those lengths, one after the other: at [i, j], the row of the
// whole that is row j of piece i, or -1 if it has none.
XlaOp RowsOfPieces(XlaOp lengths, int64_t longest) {
  XlaBuilder* builder = lengths.builder();
  const XlaOp within =
      Iota(builder, builder->MakeShape(kIndex, {lengths.dim(0), longest}), 1);
  const XlaOp starts = CumulativeSum(lengths, 0, {.exclusive = true});
  return Select(Lt(within, lengths, {0}), Add(within, starts, {0}),
                FullLike(within, -1));
}

// Empty unless they are known at compile time.
std::vector<int64_t> KnownIndices(NodeContext& ctx,
                                  const PaddedArray& indices) {
  if (indices.sizes[0].is_dynamic || indices.data.dim(0) > kMaxKnownIndices)
    return {};
  const std::optional<Literal> known = ctx.TryConstant(indices.data);
  return known ? known->ToInts() : std::vector<int64_t>();
}

bool AreAllRows(Dims indices, int64_t capacity) {
  return !indices.empty() && std::ssize(indices) == capacity &&
         indices == Sequence(capacity);
}

absl::Status CheckInRange(Dims indices, int64_t capacity) {
  for (const int64_t index : indices) {
    if (index < 0 || index >= capacity)
      return InvalidArgument("a list of ", capacity, " has no element ", index);
  }
  return absl::OkStatus();
}

// --- Forms.

// The same elements in another form and with another capacity. The rows are in
// the region.
TensorList Reformed(Region& region, const TensorList& list, const Form& element,
                    int64_t capacity) {
  XlaBuilder* builder = &region.builder();
  TensorList result = list;
  result.element = element;
  result.capacity = capacity;
  {
    XlaScopedAnnotationsAssignment scope(
        builder, list.element.is_open() ? list.maker : builder->annotations());
    result.rows = Reform(list.element, list.rows, element, region, {capacity});
  }
  for (XlaOp& rows : result.rows) rows = region.Capture(rows);
  return result;
}

// With blanks past its length, where popped elements may linger.
void Clean(NodeContext& ctx, TensorList& list) {
  if (std::exchange(list.traits.has_blank_tail, true)) return;
  const std::vector<Leaf> leaves = LeavesOf(list.element);
  for (size_t i = 0; i < leaves.size(); ++i) {
    list.rows[i] = Before(ctx.region().Capture(list.length), list.rows[i],
                          leaves[i].blank());
  }
}

// The form that holds the list's elements and those of `item`.
absl::StatusOr<Form> Admit(const TensorList& list, const Form& item) {
  HLOPIPE_RETURN_IF_ERROR(CheckDepth(item));
  if (std::optional<Form> both = Join(list.element, item))
    return *std::move(both);
  if (item.resource != nullptr) {
    return Unimplemented(
        "a list cannot hold ", item.ToString(),
        ", as the gradient of a TF1 loop needs if the loop creates that; build "
        "the graph after tf.compat.v1.enable_control_flow_v2()");
  }
  return InvalidArgument("the list holds ", list.element.ToString(), ", not ",
                         item.ToString());
}

// A push is not held to this: under jit_compile, TensorFlow declares the open
// sizes of what a branch saves as 0.
absl::Status CheckDeclared(const TensorList& list, const Form& item) {
  const auto allows = [](int64_t declared, Range size) {
    return declared < 0 || !size.is_exact() || size.low == declared;
  };
  const PartialDims& declared = list.traits.declared_dims;
  if (!declared || !item.is(Kind::kArray) ||
      absl::c_equal(*declared, item.sizes, allows))
    return absl::OkStatus();
  return InvalidArgument("the list's element_shape does not allow ",
                         item.ToString());
}

// A size that the hint, or else the list, gives all elements.
std::optional<Size> StatedSize(NodeContext& ctx, const TensorList& list,
                               const ElementHint& hint, size_t d) {
  if (hint.sizes && d < hint.sizes->size() && (*hint.sizes)[d])
    return (*hint.sizes)[d];
  const PartialDims& declared = list.traits.declared_dims;
  if (!declared || d >= declared->size() || (*declared)[d] < 0)
    return std::nullopt;
  return DynamicContext(ctx).Fixed((*declared)[d]);
}

// Of elements that are to be arrays, though perhaps none is set.
absl::StatusOr<Form> ArrayForm(NodeContext& ctx, const TensorList& list,
                               const ElementHint& hint) {
  if (list.element.is(Kind::kArray)) return WithAnyValues(list.element);
  if (!list.element.is_open() || !IsArrayType(hint.type))
    return InvalidArgument("the list's elements are no arrays");
  absl::Status unknown = InvalidArgument(
      "the shape of the list's elements is not known here; give the list an "
      "element_shape");
  const PartialDims& declared = list.traits.declared_dims;
  if (!hint.sizes && !declared) return unknown;
  Form form = {Kind::kArray, hint.type};
  for (size_t d = 0; d < (hint.sizes ? hint.sizes->size() : declared->size());
       ++d) {
    const std::optional<Size> size = StatedSize(ctx, list, hint, d);
    if (!size) return unknown;
    form.sizes.push_back(RangeOf(ctx, *size));
  }
  return form;
}

// In a list of arrays whose values are not known, the size of each element
// along a dimension. Invalid if that is static.
XlaOp SizesAlong(const TensorList& list, size_t d) {
  const std::vector<Range>& sizes = list.element.sizes;
  if (sizes[d].is_exact()) return {};
  return list.rows[1 + std::count_if(sizes.begin(), sizes.begin() + d,
                                     [](Range x) { return !x.is_exact(); })];
}

// The size that the first `count` elements of such a list must agree on.
Size CommonSize(NodeContext& ctx, const TensorList& list, const Size& count,
                const ElementHint& hint, size_t d) {
  const DynamicContext dynamic(ctx);
  const int64_t bound = list.element.sizes[d].high;
  const XlaOp sizes = SizesAlong(list, d);
  if (!sizes.valid()) return dynamic.Fixed(bound);
  if (const std::optional<Size> stated = StatedSize(ctx, list, hint, d))
    return *stated;
  return dynamic.AtMost(Largest(Before(count, sizes, 0), 0), bound);
}

// The list of `count` arrays that are the rows of `data`. Each size is a scalar
// for all of them, or has a number for each.
ListPtr ListOfArrays(NodeContext& ctx, XlaOp data, const Size& count,
                     absl::Span<const Size> sizes) {
  TensorList list = {.element = {Kind::kArray, data.type()},
                     .traits = {.has_blank_tail = !count.is_dynamic},
                     .capacity = count.bound,
                     .length = count.value,
                     .rows = {data}};
  for (const Size& size : sizes) {
    const Range range = list.element.sizes.emplace_back(RangeOf(ctx, size));
    if (!range.is_exact())
      list.rows.push_back(BroadcastTo(size.value, {count.bound}));
  }
  return Share(std::move(list));
}

// --- Writing.

absl::Status NoBound(NodeContext& ctx, XlaOp indices) {
  const std::string advice =
      indices.rank() > 0 ? "use tf.minimum(indices, size - 1), for a gradient "
                           "also where they are read"
      : ctx.lowering().loop_plans() != nullptr
          ? absl::StrCat("if that counts iterations, ", kGiveTheLoopABound,
                         "; else give the list a size and dynamic_size=False")
          : "give it a size and dynamic_size=False";
  return Unimplemented(
      "the list grows to fit an index that has no bound at compile time; ",
      advice);
}

// The list, ready to have items of that form written at `indices`.
absl::StatusOr<TensorList> PrepareWrite(NodeContext& ctx,
                                        const TensorList& list, XlaOp indices,
                                        const Form& item, WriteMode mode) {
  HLOPIPE_ASSIGN_OR_RETURN(Form element, Admit(list, item));
  HLOPIPE_RETURN_IF_ERROR(CheckDeclared(list, item));
  element = *Join(element, {Kind::kUnset});
  const double last = mode.grows && !indices.shape().is_empty_array()
                          ? ctx.region().ranges().Of(indices).high
                          : -1;
  if (last >= kMaxLength) return NoBound(ctx, indices);
  TensorList ready = Reformed(ctx.region(), list, element,
                              std::max<double>(list.capacity, last + 1));
  if (last >= LengthOf(list, ctx.region()).low) {
    Clean(ctx, ready);
    const XlaOp index = indices.rank() == 0 ? indices : Largest(indices, -1);
    ready.length =
        Max(ctx.region().Capture(list.length), index + Index(ctx, 1));
  }
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  return ready;
}

absl::Status Store(NodeContext& ctx, TensorList& list, XlaOp index,
                   const Value& item, bool adds) {
  // The body of a loop over nothing is lowered, though it never runs.
  if (list.capacity == 0) return absl::OkStatus();
  const std::vector<Leaf> leaves = LeavesOf(list.element);
  const Leaves own = ToLeaves(item, list.element, ctx.region());
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  for (size_t i = 0; i < leaves.size(); ++i) {
    XlaOp& rows = list.rows[i];
    const std::vector<XlaOp> start = RowStart(rows, index);
    const DimVector dims = WithLeading(1, leaves[i].dims);
    XlaOp row = Reshape(ctx.region().Capture(own[i]), dims);
    if (adds && leaves[i].role == Leaf::Role::kData)
      row = row + DynamicSlice(rows, start, dims);
    rows = DynamicUpdateSlice(rows, row, start);
  }
  return ctx.builder()->first_error();
}

}  // namespace

ElementHint HintOf(NodeContext& ctx, ElementType type,
                   const PartialDims& dims) {
  ElementHint hint = {type};
  if (!dims) return hint;
  hint.sizes.emplace(dims->size());
  for (size_t d = 0; d < dims->size(); ++d) {
    if ((*dims)[d] >= 0)
      (*hint.sizes)[d] = DynamicContext(ctx).Fixed((*dims)[d]);
  }
  return hint;
}

ListPtr NewList(Region& region, const Size& length, ElementType type,
                const PartialDims& dims) {
  const TensorList list = {.element = {Kind::kUnset},
                           .traits = {.declared_dims = dims},
                           .capacity = length.bound,
                           .length = length.value,
                           .maker = region.builder().annotations()};
  if (!IsArrayType(type) || !dims || CheckedElementCount(*dims) < 0)
    return Share(list);
  // That saves a loop an attempt.
  Form element = {Kind::kArray, type};
  for (const double size : *dims) element.sizes.push_back({size, size});
  return Share(Reformed(region, list, element, list.capacity));
}

absl::StatusOr<ListPtr> NewStack(NodeContext& ctx, int max_size_input,
                                 const PartialDims& dims) {
  const XlaOp max_size = ctx.Input(max_size_input);
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  TensorList list = {.traits = {.declared_dims = dims},
                     .length = Index(ctx, 0),
                     .maker = ctx.builder()->annotations()};
  if (const Range most = ctx.region().ranges().Of(max_size); most.low >= 0)
    list.traits.max_length = most.high;
  return Share(std::move(list));
}

absl::StatusOr<ListPtr> ListOfRows(NodeContext& ctx, const PaddedArray& array) {
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  if (array.rank() == 0) return InvalidArgument("a scalar has no rows");
  return ListOfArrays(ctx, array.data, array.sizes[0],
                      absl::MakeConstSpan(array.sizes).subspan(1));
}

absl::StatusOr<ListPtr> ListOfPieces(NodeContext& ctx, const PaddedArray& array,
                                     const PaddedArray& lengths) {
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  if (array.rank() == 0) return InvalidArgument("a scalar cannot be split");
  if (lengths.rank() != 1) return InvalidArgument("the lengths are no vector");
  const Size& count = lengths.sizes[0];
  const XlaOp each = ConvertElementType(lengths.data, kIndex);
  const Range range = Intersection(ctx.region().ranges().Of(lengths.data),
                                   {0, 1.0 * array.data.dim(0)});
  const int64_t longest = range.high;
  Sizes sizes = array.sizes;
  XlaOp data;
  if (range.is_exact() && !count.is_dynamic && !sizes[0].is_dynamic) {
    sizes[0] = DynamicContext(ctx).Fixed(longest);
    data = Reshape(array.data, WithLeading(count.bound, BoundsOf(sizes)));
  } else {
    sizes[0] = {range.is_exact() ? Index(ctx, longest) : each, longest};
    data = TakeRows(array.data, RowsOfPieces(each, longest));
  }
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  return ListOfArrays(ctx, data, count, sizes);
}

absl::StatusOr<Size> LengthInput(NodeContext& ctx, int i) {
  const XlaOp length = ctx.Input(i);
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  if (length.shape().element_count() != 1) {
    return InvalidArgument("input ", i, " should be one number, but is ",
                           length.shape());
  }
  if (const double most = ctx.region().ranges().Of(length).high; most < 0)
    return InvalidArgument("a list cannot have ", most, " elements");
  return DynamicContext(ctx).Bounded(Reshape(length, {}), "the list's length");
}

Size Length(NodeContext& ctx, const TensorList& list) {
  return DynamicContext(ctx).AtMost(ctx.region().Capture(list.length),
                                    list.capacity);
}

absl::StatusOr<Value> GetItem(NodeContext& ctx, const TensorList& list,
                              XlaOp index, const ElementHint& hint) {
  HLOPIPE_RETURN_IF_ERROR(CheckRank(index, 0));
  Region& region = ctx.region();
  Form form = list.element;
  if (form.is_open() && IsArrayType(hint.type)) {
    absl::StatusOr<Form> stated = ArrayForm(ctx, list, hint);
    if (!stated.ok() && form.is(Kind::kUnset)) return stated.status();
    form = std::move(stated).value_or(form);
  }
  // The body of a loop over nothing is lowered, though it never runs.
  const TensorList ready =
      Reformed(region, list, form, std::max<int64_t>(list.capacity, 1));
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  Leaves leaves;
  for (const XlaOp rows : ready.rows) {
    const Dims dims = rows.dims().subspan(1);
    leaves.push_back(Reshape(
        DynamicSlice(rows, RowStart(rows, index), WithLeading(1, dims)), dims));
  }
  // An array that is not set takes the sizes of the others.
  for (size_t d = 0, leaf = 1; form.is(Kind::kArray) && d < form.sizes.size();
       ++d) {
    if (form.sizes[d].is_exact()) continue;
    XlaOp& size = leaves[leaf++];
    const Size common = CommonSize(ctx, ready, Length(ctx, list), hint, d);
    size = Select(Lt(size, Index(ctx, 0)), common.value, size);
  }
  AssumeRanges(form, leaves, region);
  return FromLeaves(form, leaves, region);
}

absl::StatusOr<ListPtr> GetItems(NodeContext& ctx, const TensorList& list,
                                 const PaddedArray& indices) {
  HLOPIPE_RETURN_IF_ERROR(CheckRank(indices.data, 1));
  const std::vector<int64_t> known = KnownIndices(ctx, indices);
  HLOPIPE_RETURN_IF_ERROR(CheckInRange(known, list.capacity));
  TensorList items = Reformed(ctx.region(), list, list.element, list.capacity);
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  items.capacity = indices.sizes[0].bound;
  items.length = indices.sizes[0].value;
  items.traits.has_blank_tail = false;
  if (!AreAllRows(known, list.capacity)) {
    for (XlaOp& rows : items.rows) rows = TakeRows(rows, indices.data);
  }
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  return Share(std::move(items));
}

absl::StatusOr<XlaOp> Stack(NodeContext& ctx, const TensorList& list,
                            const Size& count, const ElementHint& hint) {
  HLOPIPE_ASSIGN_OR_RETURN(const Form form, ArrayForm(ctx, list, hint));
  const TensorList ready = Reformed(ctx.region(), list, form, count.bound);
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  PaddedArray stacked = {ready.rows[0], {count}};
  for (size_t d = 0; d < form.sizes.size(); ++d)
    stacked.sizes.push_back(CommonSize(ctx, ready, count, hint, d));
  return Pack(stacked);
}

absl::Status ReturnConcatenated(NodeContext& ctx, const TensorList& list,
                                ElementHint hint, XlaOp lengths) {
  const DynamicContext dynamic(ctx);
  ValueRanges& ranges = ctx.region().ranges();
  const Size count = Length(ctx, list);
  Range stated;
  if (lengths.valid()) {
    lengths = Resized(ConvertElementType(lengths, kIndex), {count.bound});
    HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
    stated = ranges.Of(lengths);
    if (stated.high > kMaxLength)
      return Unimplemented("the elements' lengths have no bound");
    if (hint.sizes && !hint.sizes->empty())
      hint.sizes->front() = dynamic.Fixed(stated.high);
  }
  HLOPIPE_ASSIGN_OR_RETURN(Form form, ArrayForm(ctx, list, hint));
  if (form.sizes.empty())
    return InvalidArgument("scalars cannot be concatenated");
  if (lengths.valid())
    form.sizes[0] =
        Hull(form.sizes[0], {std::max(stated.low, 0.0), stated.high});
  const TensorList ready = Reformed(ctx.region(), list, form, count.bound);
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());

  const XlaOp rows = ready.rows[0];
  const int64_t longest = rows.dim(1);
  PaddedArray joined = {Collapse(rows, {0, 1})};
  XlaOp total;
  if (form.sizes[0].is_exact()) {
    lengths = Broadcast(Index(ctx, longest), {count.bound});
    total = count.value * Index(ctx, longest);
  } else {
    if (!lengths.valid()) lengths = Max(SizesAlong(ready, 0), Index(ctx, 0));
    lengths = Before(count, lengths, 0);
    total = Reduce(lengths, Index(ctx, 0),
                   CreateScalarAddComputation(kIndex, ctx.builder()), {0});
    joined.data = PutRows(ZerosLike(joined.data),
                          RowsOfPieces(lengths, longest), rows, false);
  }
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  joined.sizes = {dynamic.AtMost(total, joined.data.dim(0))};
  for (size_t d = 1; d < form.sizes.size(); ++d)
    joined.sizes.push_back(CommonSize(ctx, ready, count, hint, d));
  return ctx.Return(
      {Pack(joined),
       Pack({ConvertElementType(lengths, ElementType::kS64), {count}})});
}

absl::StatusOr<ListPtr> SetItem(NodeContext& ctx, const TensorList& list,
                                XlaOp index, const Value& item,
                                WriteMode mode) {
  HLOPIPE_RETURN_IF_ERROR(CheckRank(index, 0));
  HLOPIPE_ASSIGN_OR_RETURN(
      TensorList ready,
      PrepareWrite(ctx, list, index,
                   FormOf(item, ctx.region(), /*with_values=*/false), mode));
  HLOPIPE_RETURN_IF_ERROR(Store(ctx, ready, index, item, mode.adds));
  return Share(std::move(ready));
}

absl::StatusOr<ListPtr> SetItems(NodeContext& ctx, const TensorList& list,
                                 const PaddedArray& indices,
                                 const TensorList& items, WriteMode mode) {
  HLOPIPE_RETURN_IF_ERROR(CheckRank(indices.data, 1));
  const Size& count = indices.sizes[0];
  if (!count.is_dynamic && LengthOf(items, ctx.region()).is_exact() &&
      items.capacity != count.bound) {
    return InvalidArgument("there are ", items.capacity, " items for ",
                           count.bound, " indices");
  }
  const XlaOp places = Before(count, indices.data, -1);
  HLOPIPE_ASSIGN_OR_RETURN(
      TensorList ready, PrepareWrite(ctx, list, places, items.element, mode));
  const std::vector<int64_t> known = KnownIndices(ctx, indices);
  HLOPIPE_RETURN_IF_ERROR(CheckInRange(known, ready.capacity));
  const Leaves own =
      Reformed(ctx.region(), items, ready.element, count.bound).rows;
  const std::vector<Leaf> leaves = LeavesOf(ready.element);
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  for (size_t i = 0; i < leaves.size(); ++i) {
    XlaOp& rows = ready.rows[i];
    const bool adds = mode.adds && leaves[i].role == Leaf::Role::kData;
    if (!AreAllRows(known, ready.capacity)) {
      rows = PutRows(rows, places, own[i], adds);
    } else {
      rows = adds ? rows + own[i] : own[i];
    }
  }
  return Share(std::move(ready));
}

absl::StatusOr<ListPtr> Push(NodeContext& ctx, const TensorList& list,
                             const Value& item) {
  Region& region = ctx.region();
  HLOPIPE_ASSIGN_OR_RETURN(const Form element,
                           Admit(list, FormOf(item, region)));
  const double needed =
      std::min(LengthOf(list, region).high + 1, list.traits.max_length);
  if (needed > kMaxLength) return InvalidArgument("the list is too long");
  TensorList pushed =
      Reformed(region, list, element, std::max<double>(list.capacity, needed));
  const XlaOp length = region.Capture(list.length);
  HLOPIPE_RETURN_IF_ERROR(Store(ctx, pushed, length, item, false));
  pushed.length = length + Index(ctx, 1);
  // Elements that take no leaf fill all rows once they do.
  pushed.traits.has_blank_tail = false;
  return Share(std::move(pushed));
}

ListPtr Pop(NodeContext& ctx, const TensorList& list) {
  TensorList popped = list;
  popped.length = ctx.region().Capture(list.length) - Index(ctx, 1);
  popped.traits.has_blank_tail = false;
  return Share(std::move(popped));
}

ListPtr Resize(NodeContext& ctx, const TensorList& list, const Size& length) {
  const bool may_grow = length.bound > LengthOf(list, ctx.region()).low;
  TensorList resized = Reformed(
      ctx.region(), list,
      may_grow ? *Join(list.element, {Kind::kUnset}) : list.element,
      length.is_dynamic ? std::max(list.capacity, length.bound) : length.bound);
  if (may_grow) Clean(ctx, resized);
  resized.length = length.value;
  resized.traits.max_length = ListTraits().max_length;
  resized.traits.has_blank_tail = !length.is_dynamic;
  return Share(std::move(resized));
}

}  // namespace hlopipe::internal
