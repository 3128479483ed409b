#include "hlo/decompose/sorting.h"

#include <bit>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/ops_internal.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/checks.h"
#include "hlo/decompose/indexing.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe {
namespace {

using internal::WithBuilder;

XlaOp StableSort(std::string_view comparator_name, XlaOps operands) {
  return WithBuilder(operands, [&](XlaBuilder& builder) {
    std::vector<Shape> parameters;
    for (const XlaOp operand : operands)
      parameters.insert(parameters.end(), 2, builder.MakeShape(operand.type()));
    const XlaComputation less = BuildComputation(
        &builder, comparator_name, parameters,
        [](XlaOps p, XlaBuilder*) { return LtTotalOrder(p[0], p[1]); });
    return Sort(operands, less, /*dimension=*/-1, /*is_stable=*/true);
  });
}

XlaOp Bisect(XlaOp rows, XlaOp values, TieBreak ties, ElementType type) {
  enum { kFirst, kLength, kRows, kValues };
  const auto follows = [&](XlaOp value, XlaOp element) {
    return ties == TieBreak::kBeforeEqual ? Lt(element, value)
                                          : Not(Lt(value, element));
  };
  const auto halve = [&](XlaOp, XlaOps state,
                         XlaBuilder*) -> std::vector<XlaOp> {
    const XlaOp half = state[kLength] / 2;
    const XlaOp middle = state[kFirst] + half;
    const XlaOp element =
        GatherAlong(state[kRows], middle, 1, /*batch_dims=*/1);
    const XlaOp after =
        Gt(state[kLength], 0) & follows(state[kValues], element);
    return {Select(after, middle + 1, state[kFirst]),
            Select(after, state[kLength] - half - 1, half), state[kRows],
            state[kValues]};
  };
  const auto filled = [&](int64_t value) {
    return Broadcast(IntConstant(rows.builder(), type, value), values.dims());
  };
  if (rows.shape().is_empty_array()) return filled(0);
  return ForEachIndex(std::bit_width(static_cast<uint64_t>(rows.dim(1))),
                      ElementType::kS32, halve,
                      {filled(0), filled(rows.dim(1)), rows, values}, "bisect",
                      rows.builder())[kFirst];
}

}  // namespace

XlaOp SortByKeys(XlaOps operands) { return StableSort("less", operands); }

XlaOp ArgSort(XlaOp keys) {
  return WithBuilder({keys}, [&](XlaBuilder&) -> absl::StatusOr<XlaOp> {
    HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(keys, 1, "what is sorted"));
    return GetTupleElement(
        StableSort("by_key", {keys, IndicesLike(keys, keys.rank() - 1)}), 1);
  });
}

XlaOp SearchSorted(XlaOp sorted, XlaOp values, TieBreak ties,
                   ElementType index_type) {
  return WithBuilder(
      {sorted, values}, [&](XlaBuilder&) -> absl::StatusOr<XlaOp> {
        HLOPIPE_RETURN_IF_ERROR(ExpectRank(sorted, 2, "the sorted rows"));
        HLOPIPE_RETURN_IF_ERROR(ExpectRank(values, 2, "values"));
        HLOPIPE_RETURN_IF_ERROR(
            ExpectDims(values, {sorted.dim(0), values.dim(1)}, "values"));
        return Bisect(sorted, values, ties, index_type);
      });
}

}  // namespace hlopipe
