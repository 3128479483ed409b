#include "compiler/tf2xla/kernels/lists.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "compiler/tf2xla/kernels/index_bound.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"

namespace hlopipe::internal {
namespace {

constexpr ElementType kIndex = ElementType::kS32;

DimVector WithLeading(int64_t size, Dims dims) {
  DimVector all = {size};
  all.insert(all.end(), dims.begin(), dims.end());
  return all;
}

bool IsKnown(const PartialDims& dims) {
  return dims && absl::c_all_of(*dims, [](int64_t size) { return size >= 0; });
}

PartialDims Combine(PartialDims a, const PartialDims& b) {
  if (!a) return b;
  for (size_t i = 0; b && i < std::min(a->size(), b->size()); ++i) {
    if ((*a)[i] < 0) (*a)[i] = (*b)[i];
  }
  return a;
}

absl::Status CheckSize(int64_t size) {
  if (size >= 0 && size <= std::numeric_limits<int32_t>::max())
    return absl::OkStatus();
  return InvalidArgument("a list cannot have ", size, " elements");
}

absl::Status CheckRank(XlaOp index, int64_t rank) {
  if (index.rank() == rank) return absl::OkStatus();
  return InvalidArgument("the index is ", index.shape(), ", not of rank ",
                         rank);
}

// `rows` must not be the stand-in for an error.
absl::StatusOr<ListPtr> WithRows(const TensorList& list, XlaOp rows) {
  HLOPIPE_RETURN_IF_ERROR(rows.builder()->first_error());
  auto copy = std::make_shared<TensorList>(list);
  copy->capacity = rows.dim(0);
  copy->element_dims = DimVector(rows.dims().begin() + 1, rows.dims().end());
  copy->buffer = rows;
  copy->make_buffer = nullptr;
  return copy;
}

std::vector<XlaOp> RowStart(XlaOp rows, XlaOp index) {
  std::vector<XlaOp> start(rows.rank(), Zero(rows.builder(), index.type()));
  start[0] = index;
  return start;
}

// Empty unless they are known at compile time.
std::vector<int64_t> KnownIndices(NodeContext& ctx, XlaOp indices) {
  if (indices.shape().element_count() > kMaxKnownIndices) return {};
  const std::optional<Literal> known = ctx.lowering().TryEvaluate(indices);
  return known ? known->ToInts() : std::vector<int64_t>();
}

bool AreAllRows(Dims indices, int64_t capacity) {
  return std::ssize(indices) == capacity && indices == Sequence(capacity);
}

absl::Status CheckInRange(Dims indices, int64_t capacity) {
  for (const int64_t index : indices) {
    if (index < 0 || index >= capacity)
      return InvalidArgument("a list of ", capacity, " has no element ", index);
  }
  return absl::OkStatus();
}

std::optional<int64_t> KnownLength(NodeContext& ctx, const TensorList& list) {
  const std::optional<Literal> length = ctx.lowering().TryEvaluate(list.length);
  return length ? std::optional(length->GetInt()) : std::nullopt;
}

// So many rows, with zeros past the list's length, where popped elements may
// linger.
absl::StatusOr<XlaOp> CleanRows(NodeContext& ctx, TensorList& list,
                                int64_t count) {
  HLOPIPE_ASSIGN_OR_RETURN(XlaOp rows, Rows(ctx, list));
  XlaBuilder* builder = ctx.builder();
  if (const std::optional<int64_t> length = KnownLength(ctx, list)) {
    rows = SliceInDim(rows, 0, *length, 1, 0);
  } else {
    const XlaOp row = Iota(builder, builder->MakeShape(kIndex, rows.dims()), 0);
    rows = Select(Lt(row, ctx.region().Capture(list.length)), rows,
                  ZerosLike(rows));
  }
  HLOPIPE_RETURN_IF_ERROR(builder->first_error());
  return PadInDim(rows, Zero(builder, list.type), 0, 0, count - rows.dim(0));
}

// The list, whose rows are in the node's region, with `capacity` of them.
absl::StatusOr<ListPtr> Oversize(const TensorList& list, int64_t capacity) {
  HLOPIPE_RETURN_IF_ERROR(CheckSize(capacity));
  HLOPIPE_ASSIGN_OR_RETURN(
      ListPtr larger,
      WithRows(list,
               PadInDim(list.buffer, Zero(list.buffer.builder(), list.type), 0,
                        0, capacity - list.capacity)));
  larger->is_oversized = true;
  larger->is_bounded = false;
  return larger;
}

// The list, whose rows are in the node's region, with an element for each of
// the indices. The new ones are zeros.
absl::StatusOr<ListPtr> Lengthen(NodeContext& ctx, const ListPtr& list,
                                 XlaOp indices) {
  const std::optional<int64_t> last = IndexBound(ctx, indices);
  if (!last) {
    return Unimplemented(
        "the list grows to fit an index that has no bound at compile time; ",
        indices.rank() == 0 ? "give it a size and dynamic_size=False"
                            : "write at tf.minimum(indices, size - 1)");
  }
  const int64_t size = *last + 1;
  const std::optional<int64_t> length = KnownLength(ctx, *list);
  if (length && size <= *length) return list;
  const bool is_exact = ctx.TryConstant(indices).has_value();
  if (is_exact && size > list->capacity) return Resize(ctx, *list, size);
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp rows,
                           CleanRows(ctx, *list, list->capacity));
  HLOPIPE_ASSIGN_OR_RETURN(ListPtr longer, WithRows(*list, rows));
  XlaBuilder* builder = ctx.builder();
  const XlaOp needed = is_exact
                           ? IntConstant(builder, kIndex, size)
                           : Reduce(indices, MinValue(builder, kIndex),
                                    CreateScalarMaxComputation(kIndex, builder),
                                    Sequence(indices.rank())) +
                                 One(builder, kIndex);
  longer->length = Max(ctx.region().Capture(list->length), needed);
  longer->spare_rows = 0;
  if (size > longer->capacity) return Oversize(*longer, size);
  longer->is_oversized |= length && !is_exact;
  return longer;
}

// The list, with its rows in the node's region and room to write items of that
// shape at `indices`.
absl::StatusOr<ListPtr> PrepareWrite(NodeContext& ctx, TensorList& list,
                                     XlaOp indices, Shape item,
                                     WriteMode mode) {
  list.Materialize(item.dims());
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp rows, Rows(ctx, list));
  if (item.type() != list.type || item.dims() != rows.dims().subspan(1)) {
    return InvalidArgument("the list holds ",
                           rows.shape().WithDims(rows.dims().subspan(1)),
                           ", not ", item);
  }
  HLOPIPE_ASSIGN_OR_RETURN(ListPtr ready, WithRows(list, rows));
  if (!mode.grows || indices.shape().is_empty_array()) return ready;
  return Lengthen(ctx, ready, indices);
}

}  // namespace

absl::StatusOr<ListPtr> NewList(XlaBuilder* builder, const ListSpec& spec) {
  HLOPIPE_RETURN_IF_ERROR(CheckSize(spec.capacity));
  auto list = std::make_shared<TensorList>(
      TensorList{.type = spec.type,
                 .capacity = spec.capacity,
                 .is_bounded = spec.is_bounded,
                 .element_dims = spec.element_dims,
                 .declared_dims = spec.element_dims,
                 .length = IntConstant(builder, kIndex, spec.length)});
  list->make_buffer = [builder, annotations = builder->annotations(),
                       type = spec.type, capacity = spec.capacity](Dims dims) {
    XlaScopedAnnotationsAssignment scope(builder, annotations);
    return Broadcast(Zero(builder, type), WithLeading(capacity, dims));
  };
  if (IsKnown(spec.element_dims)) list->Materialize(*spec.element_dims);
  HLOPIPE_RETURN_IF_ERROR(builder->first_error());
  return list;
}

absl::StatusOr<ListPtr> NewStack(XlaBuilder* builder, ElementType type,
                                 int64_t max_size, PartialDims element_dims) {
  return NewList(builder, {type, std::max<int64_t>(max_size, 0), 0,
                           std::move(element_dims), max_size >= 0});
}

absl::StatusOr<ListPtr> ListOfRows(XlaOp array) {
  if (array.rank() == 0) return InvalidArgument("a scalar has no rows");
  HLOPIPE_RETURN_IF_ERROR(CheckSize(array.dim(0)));
  return WithRows(
      {.type = array.type(),
       .length = IntConstant(array.builder(), kIndex, array.dim(0))},
      array);
}

absl::StatusOr<XlaOp> Rows(NodeContext& ctx, TensorList& list,
                           const PartialDims& hint) {
  if (const PartialDims dims = Combine(list.element_dims, hint); IsKnown(dims))
    list.Materialize(*dims);
  if (list.is_pending()) {
    return InvalidArgument(
        "the shape of the list's elements is not known here; give the list an "
        "element_shape");
  }
  const XlaOp rows = ctx.region().Capture(list.buffer);
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  return rows;
}

absl::StatusOr<XlaOp> UsedRows(NodeContext& ctx, TensorList& list,
                               const PartialDims& hint) {
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp rows, Rows(ctx, list, hint));
  const std::optional<int64_t> length = KnownLength(ctx, list);
  if (!length && list.is_oversized) {
    return Unimplemented(
        "the list's length, and so the result's shape, is known only at run "
        "time; read its elements by index");
  }
  const XlaOp used = length ? SliceInDim(rows, 0, *length, 1, 0) : rows;
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  return used;
}

absl::StatusOr<XlaOp> GetItem(NodeContext& ctx, TensorList& list, XlaOp index,
                              const PartialDims& hint) {
  HLOPIPE_RETURN_IF_ERROR(CheckRank(index, 0));
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp rows, Rows(ctx, list, hint));
  const Dims dims = rows.dims().subspan(1);
  // The body of a loop over nothing is lowered, though it never runs.
  if (list.capacity == 0)
    return Broadcast(Zero(ctx.builder(), list.type), dims);
  return Reshape(
      DynamicSlice(rows, RowStart(rows, index), WithLeading(1, dims)), dims);
}

absl::StatusOr<XlaOp> GetItems(NodeContext& ctx, TensorList& list,
                               XlaOp indices, const PartialDims& hint) {
  HLOPIPE_RETURN_IF_ERROR(CheckRank(indices, 1));
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp rows, Rows(ctx, list, hint));
  if (indices.dim(0) == 0) return SliceInDim(rows, 0, 0, 1, 0);
  const std::vector<int64_t> known = KnownIndices(ctx, indices);
  HLOPIPE_RETURN_IF_ERROR(CheckInRange(known, list.capacity));
  if (!known.empty() && AreAllRows(known, list.capacity)) return rows;
  return Gather(rows, indices,
                {.offset_dims = Sequence(rows.rank() - 1, 1),
                 .collapsed_slice_dims = {0},
                 .start_index_map = {0},
                 .index_vector_dim = 1},
                WithLeading(1, rows.dims().subspan(1)));
}

absl::StatusOr<ListPtr> SetItem(NodeContext& ctx, TensorList& list, XlaOp index,
                                XlaOp item, WriteMode mode) {
  HLOPIPE_RETURN_IF_ERROR(CheckRank(index, 0));
  HLOPIPE_ASSIGN_OR_RETURN(ListPtr ready,
                           PrepareWrite(ctx, list, index, item.shape(), mode));
  if (ready->capacity == 0) return ready;
  const XlaOp rows = ready->buffer;
  const std::vector<XlaOp> start = RowStart(rows, index);
  const DimVector dims = WithLeading(1, item.dims());
  XlaOp row = Reshape(item, dims);
  if (mode.adds) row = row + DynamicSlice(rows, start, dims);
  return WithRows(*ready, DynamicUpdateSlice(rows, row, start));
}

absl::StatusOr<ListPtr> SetItems(NodeContext& ctx, TensorList& list,
                                 XlaOp indices, XlaOp items, WriteMode mode) {
  HLOPIPE_RETURN_IF_ERROR(CheckRank(indices, 1));
  if (items.rank() == 0 || items.dim(0) != indices.dim(0)) {
    return InvalidArgument(items.shape(), " has not one row for each of ",
                           indices.dim(0), " indices");
  }
  HLOPIPE_ASSIGN_OR_RETURN(
      ListPtr ready,
      PrepareWrite(ctx, list, indices,
                   items.shape().WithDims(items.dims().subspan(1)), mode));
  if (indices.dim(0) == 0) return ready;
  const XlaOp rows = ready->buffer;
  const std::vector<int64_t> known = KnownIndices(ctx, indices);
  HLOPIPE_RETURN_IF_ERROR(CheckInRange(known, ready->capacity));
  if (!known.empty() && AreAllRows(known, ready->capacity))
    return WithRows(*ready, mode.adds ? rows + items : items);
  const Shape scalar = ctx.builder()->MakeShape(list.type);
  const XlaComputation combine =
      mode.adds ? CreateScalarAddComputation(list.type, ctx.builder())
                : BuildComputation(ctx.builder(), "replace", {scalar, scalar},
                                   [](XlaOps x, XlaBuilder*) { return x[1]; });
  return WithRows(*ready,
                  Scatter(rows, indices, items, combine,
                          {.update_window_dims = Sequence(rows.rank() - 1, 1),
                           .inserted_window_dims = {0},
                           .scatter_dims_to_operand_dims = {0},
                           .index_vector_dim = 1}));
}

absl::StatusOr<ListPtr> Push(NodeContext& ctx, TensorList& list, XlaOp item) {
  const XlaOp length = ctx.region().Capture(list.length);
  const std::optional<int64_t> known = KnownLength(ctx, list);
  const bool has_room =
      known ? *known < list.capacity : list.is_bounded || list.spare_rows > 0;
  HLOPIPE_ASSIGN_OR_RETURN(ListPtr pushed,
                           PrepareWrite(ctx, list, length, item.shape(),
                                        {.grows = known && !has_room}));
  if (!known && !has_room) {
    HLOPIPE_ASSIGN_OR_RETURN(pushed, Oversize(*pushed, list.capacity + 1));
  }
  HLOPIPE_ASSIGN_OR_RETURN(pushed, SetItem(ctx, *pushed, length, item));
  pushed->length = length + One(ctx.builder(), kIndex);
  pushed->spare_rows = std::max<int64_t>(list.spare_rows - 1, 0);
  return pushed;
}

ListPtr Pop(NodeContext& ctx, const TensorList& list) {
  auto popped = std::make_shared<TensorList>(list);
  const XlaOp length = ctx.region().Capture(list.length);
  popped->length = length - One(ctx.builder(), kIndex);
  ++popped->spare_rows;
  return popped;
}

absl::StatusOr<ListPtr> Resize(NodeContext& ctx, TensorList& list,
                               int64_t size) {
  HLOPIPE_RETURN_IF_ERROR(CheckSize(size));
  // No element has been set yet.
  if (list.is_pending() && KnownLength(ctx, list))
    return NewList(ctx.builder(), {list.type, size, size, list.element_dims});
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp rows, CleanRows(ctx, list, size));
  HLOPIPE_ASSIGN_OR_RETURN(ListPtr resized, WithRows(list, rows));
  resized->is_bounded = false;
  resized->is_oversized = false;
  resized->spare_rows = 0;
  resized->length = IntConstant(ctx.builder(), kIndex, size);
  return resized;
}

absl::Status ReturnConcatenated(NodeContext& ctx, TensorList& list,
                                const PartialDims& hint) {
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp rows, UsedRows(ctx, list, hint));
  if (rows.rank() < 2) return InvalidArgument("scalars cannot be concatenated");
  const XlaOp length =
      IntConstant(ctx.builder(), ElementType::kS64, rows.dim(1));
  return ctx.Return({Collapse(rows, {0, 1}), Broadcast(length, {rows.dim(0)})});
}

absl::StatusOr<XlaOp> SplitIntoRows(NodeContext& ctx, XlaOp array,
                                    int lengths_input) {
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector lengths,
                           ctx.ConstantInts(lengths_input));
  if (array.rank() == 0) return InvalidArgument("a scalar cannot be split");
  const int64_t length = lengths.empty() ? 0 : lengths[0];
  if (absl::c_count(lengths, length) != std::ssize(lengths))
    return Unimplemented("the elements of a list must have one shape");
  const XlaOp rows =
      Reshape(array, WithLeading(lengths.size(),
                                 WithLeading(length, array.dims().subspan(1))));
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  return rows;
}

}  // namespace hlopipe::internal
