// The *origin* of a node tells which operation of the user's program it came
// from. It is a hash of the op_name and the place, and 0 without an op_name.

#ifndef HLOPIPE_PASSES_COMPARE_ORIGINS_H_
#define HLOPIPE_PASSES_COMPARE_ORIGINS_H_

#include "passes/compare/flat_graph.h"

namespace hlopipe::internal {

// Sets them so that they agree between the graphs, although inlining has put a
// call's op_name in front of those of its body, the jitted function has another
// name, or its lines have moved.
void AssignOrigins(FlatGraph& before, FlatGraph& after);

inline bool SameOrigin(const FlatNode& a, const FlatNode& b) {
  return a.origin != 0 && a.origin == b.origin;
}

inline bool OriginsConflict(const FlatNode& a, const FlatNode& b) {
  return a.origin != 0 && b.origin != 0 && a.origin != b.origin;
}

}  // namespace hlopipe::internal

#endif  // HLOPIPE_PASSES_COMPARE_ORIGINS_H_
