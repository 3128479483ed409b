// Which dimensions of a reshape's operand become which of its result.
//
//     f32[<=4,2,6] -> f32[<=8,3,2]
//
// has two groups: <=4 and 2 become <=8, and 6 becomes 3 and 2. No element
// leaves its group, so sizes at run time can be worked out group by group.

#ifndef HLOPIPE_HLO_OPS_RESHAPE_GROUPS_H_
#define HLOPIPE_HLO_OPS_RESHAPE_GROUPS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "hlo/ir/shape.h"

namespace hlopipe {

// Consecutive dimensions of each side, whose bounds have the same product.
struct ReshapeGroup {
  DimVector from;
  DimVector to;
};

// The smallest groups, in order, in which both sides have a dynamic dimension
// or neither has. Only the last may lack that, where nothing else is left.
// The arrays have bounds, and equally many elements at those.
std::vector<ReshapeGroup> ReshapeGroups(Shape from, Shape to);

// Those of `dims` that are dynamic in `array`.
DimVector DynamicAmong(Shape array, Dims dims);

// The dimension of `group.to` whose size follows from those of `group.from`,
// while the others keep their bounds: the only dynamic one, or else `inferred`.
// Nothing if neither tells.
std::optional<int64_t> DimTakingTheRest(const ReshapeGroup& group, Shape to,
                                        int64_t inferred);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_OPS_RESHAPE_GROUPS_H_
