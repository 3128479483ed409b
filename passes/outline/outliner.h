// `outline{key=stage}`: cuts each computation into one call for each run of the
// hint's values. The instructions are first ordered so that runs are long, and
// since each is one stretch of an order that could run, there are no cycles.
//
//     a = negate(x), frontend_attributes={stage="0"}
//     b = abs(a), frontend_attributes={stage="1"}
//     c = sine(a), frontend_attributes={stage="0"}
//   =>
//     first = call(x), to_apply=stage_0.1, frontend_attributes={stage="0"}
//     a = get-tuple-element(first), index=0
//     b = call(a), to_apply=stage_1.2, frontend_attributes={stage="1"}
//
// What lacks the hint stays outside, but for a broadcast, a tuple or an element
// of one that stands between two members. Members keep their hints, and a call
// has those that all its members have, so inlining undoes this. A call that
// then lacks the hint has `outlined.stage` instead, which inlining drops.

#ifndef HLOPIPE_PASSES_OUTLINE_OUTLINER_H_
#define HLOPIPE_PASSES_OUTLINE_OUTLINER_H_

#include "passes/core/registry.h"

namespace hlopipe {

void RegisterOutliner(PassRegistry& registry);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_OUTLINE_OUTLINER_H_
