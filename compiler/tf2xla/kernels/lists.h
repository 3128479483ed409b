// What TensorLists, TensorArrays and stacks have in common. No function changes
// a list, but for giving a pending one its buffer.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_LISTS_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_LISTS_H_

#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/node_context.h"
#include "compiler/tf2xla/value.h"

namespace hlopipe::internal {

struct ListSpec {
  ElementType type;
  int64_t capacity;
  int64_t length;
  PartialDims element_dims;
  bool is_bounded = false;
};

// What a write does besides storing its items.
struct WriteMode {
  // To an element that is there: adds, instead of replacing it.
  bool adds = false;
  // For an index past the end: makes the list longer, instead of failing. The
  // indices must then have a bound at compile time.
  bool grows = false;
};

// Of zeros, in the computation of `builder` and with its present annotations.
absl::StatusOr<ListPtr> NewList(XlaBuilder* builder, const ListSpec& spec);
// A list for pushing onto; a negative `max_size` is no bound.
absl::StatusOr<ListPtr> NewStack(XlaBuilder* builder, ElementType type,
                                 int64_t max_size, PartialDims element_dims);
// A full list of the array's rows.
absl::StatusOr<ListPtr> ListOfRows(XlaOp array);

// All rows, in the node's region. `hint` is what the node knows of their shape.
absl::StatusOr<XlaOp> Rows(NodeContext& ctx, TensorList& list,
                           const PartialDims& hint = {});
// The rows up to the length or, if that is not known at compile time, all. It
// refuses an oversized list.
absl::StatusOr<XlaOp> UsedRows(NodeContext& ctx, TensorList& list,
                               const PartialDims& hint = {});

absl::StatusOr<XlaOp> GetItem(NodeContext& ctx, TensorList& list, XlaOp index,
                              const PartialDims& hint = {});
absl::StatusOr<XlaOp> GetItems(NodeContext& ctx, TensorList& list,
                               XlaOp indices, const PartialDims& hint = {});
absl::StatusOr<ListPtr> SetItem(NodeContext& ctx, TensorList& list, XlaOp index,
                                XlaOp item, WriteMode mode = {});
absl::StatusOr<ListPtr> SetItems(NodeContext& ctx, TensorList& list,
                                 XlaOp indices, XlaOp items,
                                 WriteMode mode = {});
absl::StatusOr<ListPtr> Push(NodeContext& ctx, TensorList& list, XlaOp item);
// The list without its last item, which GetItem finds at the new length.
ListPtr Pop(NodeContext& ctx, const TensorList& list);
// Cut, or filled up with zeros.
absl::StatusOr<ListPtr> Resize(NodeContext& ctx, TensorList& list,
                               int64_t size);

// Sets the outputs of a concatenation: the rows, joined, and their lengths.
absl::Status ReturnConcatenated(NodeContext& ctx, TensorList& list,
                                const PartialDims& hint);
// The pieces of `array`, as rows. `lengths_input` must give them one size.
absl::StatusOr<XlaOp> SplitIntoRows(NodeContext& ctx, XlaOp array,
                                    int lengths_input);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_LISTS_H_
