// Pairs each operation of a later program with the earlier one that it is, or
// that it replaces.
//
// Pairs spread from those that are beyond doubt, such as the parameters: each
// pair is evidence for pairs among the nodes near it, and the pair with the
// most evidence is made next. Attributes count for less than dataflow or
// metadata, so they settle ties but hide no loss.

#ifndef HLOPIPE_PASSES_COMPARE_PAIRING_H_
#define HLOPIPE_PASSES_COMPARE_PAIRING_H_

#include "passes/compare/links.h"
#include "passes/compare/matching.h"

namespace hlopipe::internal {

// Pairs the instructions that no pass has touched.
void PairByName(Matching& matching);

// Pairs the nodes of the skeleton, or the glue once that is done. The links
// must be of that `level`.
void PairByEvidence(Matching& matching, const Links& before, const Links& after,
                    Links::Level level);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_PASSES_COMPARE_PAIRING_H_
