// The expansions of each file of this folder, in the order in which they are
// tried. expand.h is the way to them from outside.

#ifndef HLOPIPE_PASSES_EXPAND_FAMILIES_H_
#define HLOPIPE_PASSES_EXPAND_FAMILIES_H_

#include <vector>

#include "passes/core/rules.h"

namespace hlopipe {

std::vector<Rule> AllReduceExpansions();
std::vector<Rule> BatchNormExpansions();
std::vector<Rule> CallExpansions();
std::vector<Rule> ComparisonExpansions();
std::vector<Rule> ConvolutionExpansions();
std::vector<Rule> DotDecompositions();
std::vector<Rule> DotExpansions();
std::vector<Rule> GatherLoopExpansions();
std::vector<Rule> LogisticExpansions();
std::vector<Rule> MapExpansions();
std::vector<Rule> MixedPrecisionExpansions();
std::vector<Rule> OneHotExpansions();
std::vector<Rule> RaggedDotExpansions();
std::vector<Rule> ReduceWindowExpansions();
std::vector<Rule> ScaledDotExpansions();
std::vector<Rule> ScanExpansions();
std::vector<Rule> ScatterLoopExpansions();
std::vector<Rule> SelectAndScatterExpansions();
std::vector<Rule> SortExpansions();
std::vector<Rule> StableSortExpansions();
std::vector<Rule> TopKExpansions();

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_EXPAND_FAMILIES_H_
