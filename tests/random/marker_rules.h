// What must hold of the markers that random_markers.h strews, beyond the values
// and the attribute contract.

#ifndef HLOPIPE_TESTS_RANDOM_MARKER_RULES_H_
#define HLOPIPE_TESTS_RANDOM_MARKER_RULES_H_

#include "absl/status/status.h"
#include "hlo/ir/module.h"

namespace hlopipe {

// Fails if `after` has a flaw that `before` has not: a fusion with an unused
// member or the hint of a lost one, an origin that does not fit its shape, a
// loop whose backend config names another counter, a loop or a conditional that
// is sharded otherwise than its callees' results, or a constant on both sides
// of a boundary.
absl::Status CheckMarkers(const Module& before, const Module& after);

}  // namespace hlopipe

#endif  // HLOPIPE_TESTS_RANDOM_MARKER_RULES_H_
