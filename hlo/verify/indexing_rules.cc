// Gather and scatter, which mirror each other.

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/shape.h"
#include "hlo/ops/gather_scatter.h"
#include "hlo/verify/operation.h"
#include "hlo/verify/rules.h"

namespace hlopipe::verify_internal {
namespace {

std::string_view NameOf(FieldKey<Dims> key) { return Info(key.field).name; }

absl::Status CheckIndexVectors(const Operation& op,
                               const GatherScatterFields& fields,
                               size_t indices_at) {
  const Shape indices = op.operand(indices_at);
  if (!IsInteger(indices.type()))
    return op.Blame(indices_at, "must have integer elements");
  const int64_t vector_dim = op.Get(field::kIndexVectorDim);
  if (vector_dim < 0 || vector_dim > indices.rank())
    return op.Blame(
        indices_at,
        absl::StrCat("has no place for index_vector_dim=", vector_dim));
  const int64_t length =
      vector_dim < indices.rank() ? indices.dim(vector_dim) : 1;
  const Dims index_map = op.Get(fields.indexed);
  if (!SizesMatch(length, std::ssize(index_map)))
    return op.Blame(
        indices_at,
        absl::StrCat("holds index vectors of length ", length, ", but ",
                     NameOf(fields.indexed), " is ", Braced(index_map)));
  return absl::OkStatus();
}

absl::Status CheckBatching(const Operation& op,
                           const GatherScatterFields& fields,
                           size_t indices_at) {
  const Shape indices = op.operand(indices_at);
  const Dims of_operand = op.Get(fields.operand_batching);
  const Dims of_indices = op.Get(fields.indices_batching);
  HLOPIPE_RETURN_IF_ERROR(ExpectDimensions(NameOf(fields.indices_batching),
                                           indices.rank(), of_indices));
  if (absl::c_linear_search(of_indices, op.Get(field::kIndexVectorDim)))
    return InvalidArgument(NameOf(fields.indices_batching),
                           " must not name the index_vector_dim");
  if (!DimsMatch(Pick(op.operand(0).dims(), of_operand),
                 Pick(indices.dims(), of_indices)))
    return op.BlameAgainst(indices_at, "have the batching dimensions of", 0);
  return absl::OkStatus();
}

absl::StatusOr<GatherScatterRoles> CheckIndexing(const Operation& op,
                                                 size_t indices_at) {
  const GatherScatterFields& fields = GatherScatterFields::Of(op.spec().opcode);
  const int64_t rank = op.operand(0).rank();
  const Dims collapsed = op.Get(fields.collapsed);
  const Dims batching = op.Get(fields.operand_batching);
  const Dims window = op.Get(fields.window);
  HLOPIPE_RETURN_IF_ERROR(CheckIndexVectors(op, fields, indices_at));
  HLOPIPE_RETURN_IF_ERROR(
      ExpectSortedDimensions(NameOf(fields.collapsed), rank, collapsed));
  HLOPIPE_RETURN_IF_ERROR(ExpectDimensions(NameOf(fields.operand_batching),
                                           rank, batching, collapsed));
  HLOPIPE_RETURN_IF_ERROR(ExpectDimensions(NameOf(fields.indexed), rank,
                                           op.Get(fields.indexed), batching));
  HLOPIPE_RETURN_IF_ERROR(CheckBatching(op, fields, indices_at));
  GatherScatterRoles roles(op.spec().opcode, op.spec().properties, rank,
                           op.operand(indices_at).rank());
  if (window.size() != roles.spanned.size())
    return op.Blame(
        0,
        absl::StrCat("has ", roles.spanned.size(), " window dimensions, but ",
                     NameOf(fields.window), " is ", Braced(window)));
  HLOPIPE_RETURN_IF_ERROR(ExpectSortedDimensions(
      NameOf(fields.window),
      std::ssize(window) + std::ssize(roles.indices_batch), window));
  return roles;
}

absl::Status CheckUpdates(const Operation& op, const GatherScatterRoles& roles,
                          size_t indices_at) {
  const size_t at = indices_at + 1;
  const Shape updates = op.operand(at);
  const Dims window = roles.window;
  const size_t rank = window.size() + roles.indices_batch.size();
  if (updates.dims().size() != rank)
    return op.Blame(at, absl::StrCat("must have rank ", rank));
  if (!absl::c_equal(Pick(updates.dims(), window),
                     Pick(op.operand(0).dims(), roles.spanned), SizeFits))
    return op.BlameAgainst(at, "have windows that fit into", 0);
  if (!DimsMatch(Pick(updates.dims(), roles.batch),
                 Pick(op.operand(indices_at).dims(), roles.indices_batch)))
    return op.BlameAgainst(at, "have one window for each index in", indices_at);
  return absl::OkStatus();
}

}  // namespace

ShapeOr InferGather(const Operation& op) {
  HLOPIPE_ASSIGN_OR_RETURN(const GatherScatterRoles roles,
                           CheckIndexing(op, 1));
  const Shape input = op.operand(0);
  const Dims sizes = op.Get(field::kSliceSizes);
  HLOPIPE_RETURN_IF_ERROR(
      op.ExpectOnePerDimension("slice_sizes", sizes.size()));
  for (int64_t i = 0; i < input.rank(); ++i) {
    if (sizes[i] < 0 || !SizeFits(sizes[i], input.dim(i)))
      return op.Blame(0, absl::StrCat("has no slice of sizes ", Braced(sizes)));
    if (sizes[i] > 1 && !absl::c_linear_search(roles.spanned, i))
      return InvalidArgument("slice_sizes=", Braced(sizes),
                             " must be at most 1 in dimension ", i,
                             ", which the result does not keep");
  }
  const Dims offsets = roles.window;
  Extents extents;
  size_t window = 0;
  size_t batch = 0;
  for (int64_t i = 0; i < std::ssize(offsets) + std::ssize(roles.indices_batch);
       ++i) {
    if (window < offsets.size() && offsets[window] == i) {
      const int64_t d = roles.spanned[window++];
      extents.Add(sizes[d],
                  input.is_dynamic_dim(d) && sizes[d] == input.dim(d));
    } else {
      extents.AddFrom(op.operand(1), roles.indices_batch[batch++]);
    }
  }
  return op.Array(input.type(), extents);
}

ShapeOr InferScatter(const Operation& op) {
  HLOPIPE_RETURN_IF_ERROR(op.ExpectAtLeast(3));
  if (op.num_operands() % 2 == 0)
    return InvalidArgument(
        "takes arrays, indices, and one update for each array, not ",
        op.num_operands(), " operands");
  const size_t count = op.num_operands() / 2;
  HLOPIPE_ASSIGN_OR_RETURN(const GatherScatterRoles roles,
                           CheckIndexing(op, count));
  HLOPIPE_RETURN_IF_ERROR(CheckUpdates(op, roles, count));
  ShapeVector results;
  ShapeVector elements;
  for (size_t i = 0; i < count; ++i) {
    const size_t update = count + 1 + i;
    HLOPIPE_RETURN_IF_ERROR(op.ExpectAlike(i, 0, Types::kAny));
    HLOPIPE_RETURN_IF_ERROR(op.ExpectAlike(update, count + 1, Types::kAny));
    if (!TypesMatch(op.operand(update).type(), op.operand(i).type(),
                    Types::kAnyPrecision))
      return op.BlameAgainst(update, "have the element type of", i);
    results.push_back(op.operand(i));
    elements.push_back(op.Scalar(op.operand(i).type()));
  }
  HLOPIPE_RETURN_IF_ERROR(ExpectReducer(op, 0, elements));
  return op.OneOrTuple(results);
}

}  // namespace hlopipe::verify_internal
