// What TensorLists, TensorArrays and stacks have in common. No function changes
// a list. An element may be any value, such as another list.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_LISTS_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_LISTS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/dynamic_context.h"
#include "compiler/tf2xla/form.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/node_context.h"
#include "compiler/tf2xla/value.h"

namespace hlopipe::internal {

// What a node says of the elements that it reads. It counts for those that are
// not set.
struct ElementHint {
  // kInvalid unless they are arrays.
  ElementType type = ElementType::kInvalid;
  // Nullopt for an unknown rank or size.
  std::optional<std::vector<std::optional<Size>>> sizes;
};
ElementHint HintOf(NodeContext& ctx, ElementType type, const PartialDims& dims);

// What a write does besides storing its items.
struct WriteMode {
  // To an element that is there: adds, instead of replacing it.
  bool adds = false;
  // For an index past the end: makes the list longer, instead of failing. The
  // indices must then have a bound at compile time.
  bool grows = false;
};

// --- Making lists.

// With elements that are not set. It gets the region's present annotations.
ListPtr NewList(Region& region, const Size& length, ElementType type,
                const PartialDims& dims);
// An empty one for pushing onto. The input is the most elements that it may
// get, or negative.
absl::StatusOr<ListPtr> NewStack(NodeContext& ctx, int max_size_input,
                                 const PartialDims& dims);
absl::StatusOr<ListPtr> ListOfRows(NodeContext& ctx, const PaddedArray& array);
// The pieces of `array`, which have so many rows each.
absl::StatusOr<ListPtr> ListOfPieces(NodeContext& ctx, const PaddedArray& array,
                                     const PaddedArray& lengths);
// The input as the length of a list.
absl::StatusOr<Size> LengthInput(NodeContext& ctx, int i);

// --- Reading them.

Size Length(NodeContext& ctx, const TensorList& list);
absl::StatusOr<Value> GetItem(NodeContext& ctx, const TensorList& list,
                              XlaOp index, const ElementHint& hint);
absl::StatusOr<ListPtr> GetItems(NodeContext& ctx, const TensorList& list,
                                 const PaddedArray& indices);
// The first `count` elements, as the rows of an array.
absl::StatusOr<XlaOp> Stack(NodeContext& ctx, const TensorList& list,
                            const Size& count, const ElementHint& hint);
// Sets the outputs of a concatenation: the elements, joined, and their lengths.
// If the node knows those, they count for elements that are not set.
absl::Status ReturnConcatenated(NodeContext& ctx, const TensorList& list,
                                ElementHint hint, XlaOp lengths = {});

// --- Writing them.

absl::StatusOr<ListPtr> SetItem(NodeContext& ctx, const TensorList& list,
                                XlaOp index, const Value& item,
                                WriteMode mode = {});
absl::StatusOr<ListPtr> SetItems(NodeContext& ctx, const TensorList& list,
                                 const PaddedArray& indices,
                                 const TensorList& items, WriteMode mode = {});
absl::StatusOr<ListPtr> Push(NodeContext& ctx, const TensorList& list,
                             const Value& item);
// The list without its last item, which GetItem finds at the new length.
ListPtr Pop(NodeContext& ctx, const TensorList& list);
// Cut, or filled up with elements that are not set.
ListPtr Resize(NodeContext& ctx, const TensorList& list, const Size& length);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_LISTS_H_
