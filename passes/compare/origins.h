// Inlining puts a call's op_name in front of those of its body, and renumbers
// stack frames. This undoes that, as far as matching is concerned.

#ifndef HLOPIPE_PASSES_COMPARE_ORIGINS_H_
#define HLOPIPE_PASSES_COMPARE_ORIGINS_H_

#include "passes/compare/flat_graph.h"

namespace hlopipe::internal {

// Where `after` has an origin that `before` lacks, but its op_name ends in one
// of `before`, that op_name alone becomes the origin in both. So too where it
// differs only by the name of the function that was jitted.
void AlignOrigins(FlatGraph& before, FlatGraph& after);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_PASSES_COMPARE_ORIGINS_H_
