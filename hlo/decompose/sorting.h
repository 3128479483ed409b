// Sorts, and searches what is sorted.
//
//     XlaOp order = ArgSort(scores);
//     XlaOp ranked = GatherAlong(names, order, /*axis=*/0);

#ifndef HLOPIPE_HLO_DECOMPOSE_SORTING_H_
#define HLOPIPE_HLO_DECOMPOSE_SORTING_H_

#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"

namespace hlopipe {

// Sorts arrays of equal dimensions by the first, along the last dimension:
// ascending, stably, and floats in their total order. Several give a tuple.
XlaOp SortByKeys(XlaOps operands);
// The s32 indices that put `keys` in that order.
XlaOp ArgSort(XlaOp keys);

enum class TieBreak { kBeforeEqual, kAfterEqual };

// The index at which each of `values`, [batch, m], belongs in its ascending row
// of `sorted`, [batch, n]. A loop halves the range as std::lower_bound and
// std::upper_bound do, so it also agrees with them on rows that end in NaNs.
XlaOp SearchSorted(XlaOp sorted, XlaOp values, TieBreak ties,
                   ElementType index_type = ElementType::kS32);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_DECOMPOSE_SORTING_H_
