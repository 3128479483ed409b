// Accounts for the nodes that have no pair, where a rewrite made several
// operations of one, or one of several.

#ifndef HLOPIPE_PASSES_COMPARE_LEFTOVERS_H_
#define HLOPIPE_PASSES_COMPARE_LEFTOVERS_H_

#include "passes/compare/links.h"
#include "passes/compare/matching.h"

namespace hlopipe::internal {

// Matches later work with the node that it is a copy or a part of. The links
// are those of the skeletons.
void MatchParts(Matching& matching, const Links& before, const Links& after);

// Matches earlier work with the node that now does it along with other work.
void MatchMerges(Matching& matching, const Links& before, const Links& after);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_PASSES_COMPARE_LEFTOVERS_H_
