// `layout-assignment`: chooses the order of each array's dimensions in memory,
// and fixes the layouts. See docs/memory.md.
//
// For a target whose dots read their second operand by columns:
//
//     t = f32[8,4] transpose(w), dimensions={1,0}
//     a = f32[2,4] dot(x, t), frontend_attributes={unit="mxu"}
//     b = f32[2,4] dot(x, v), frontend_attributes={unit="mxu"}
//   =>
//     t = f32[8,4]{0,1} bitcast(w)
//     a = f32[2,4] dot(x, t), frontend_attributes={unit="mxu"}
//     c = f32[8,4]{0,1} copy(v), frontend_attributes={unit="mxu"}
//     b = f32[2,4] dot(x, c), frontend_attributes={unit="mxu"}

#ifndef HLOPIPE_PASSES_LAYOUT_LAYOUT_ASSIGNMENT_H_
#define HLOPIPE_PASSES_LAYOUT_LAYOUT_ASSIGNMENT_H_

#include "absl/status/status.h"
#include "passes/core/registry.h"

namespace hlopipe {

class Placer;

// A module that is laid out already stays as it is, and it is an error if that
// does not suit the target. The run must allow rewrites; see Placer::MayBegin.
absl::Status AssignLayouts(Placer& placer);

void RegisterLayoutAssignment(PassRegistry& registry);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_LAYOUT_LAYOUT_ASSIGNMENT_H_
