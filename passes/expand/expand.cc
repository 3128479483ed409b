#include "passes/expand/expand.h"

#include <string_view>
#include <utility>
#include <vector>

#include "passes/core/registry.h"
#include "passes/core/rules.h"
#include "passes/expand/families.h"
#include "passes/expand/math/expansions.h"

namespace hlopipe {
namespace {

using Family = std::vector<Rule> (*)();

struct Expander {
  std::string_view name;
  Family family;
  std::string_view summary;
};

constexpr Expander kExpanders[] = {
    {"batchnorm_expander", BatchNormExpansions,
     "Spells out batch norms in reductions and arithmetic."},
    {"comparison-expander", ComparisonExpansions,
     "Turns total-order comparisons into integer ones."},
    {"convolution-expander", ConvolutionExpansions,
     "Turns convolutions into dots."},
    {"dot_decomposer", DotDecompositions,
     "Brings dots into the form of a batched matrix product."},
    {"gather_expander", GatherLoopExpansions,
     "Turns gathers into loops of dynamic slices."},
    {"logistic-expander", LogisticExpansions,
     "Spells out logistic with an exponential."},
    {"map-inline", MapExpansions,
     "Applies the computation of a map to whole arrays."},
    {"ragged_dot_rewriter", RaggedDotExpansions,
     "Turns ragged dots into loops of dots."},
    {"reduce-window-expander", ReduceWindowExpansions,
     "Spells out reductions under a window in slices."},
    {"scaled-dot-rewriter", ScaledDotExpansions,
     "Turns scaled dots into products and a dot."},
    {"scan_expander", ScanExpansions, "Turns scans into loops."},
    {"scatter_expander", ScatterLoopExpansions,
     "Turns scatters into loops of dynamic updates."},
    {"select_and_scatter_expander", SelectAndScatterExpansions,
     "Spells out select-and-scatter in slices and selects."},
    {"sort-expander", SortExpansions,
     "Turns sorts into networks of comparisons."},
    {"stable-sort-expander", StableSortExpansions,
     "Makes stable sorts break their ties by an iota."},
    {"topk-decomposer", TopKExpansions,
     "Turns top-k and its custom calls into sorts."},
};

}  // namespace

std::vector<Rule> BuiltInExpansions() {
  std::vector<Rule> all;
  for (const Family family : {MathExpansions,
                              AllReduceExpansions,
                              BatchNormExpansions,
                              CallExpansions,
                              ComparisonExpansions,
                              ConvolutionExpansions,
                              DotExpansions,
                              RaggedDotExpansions,
                              ScaledDotExpansions,
                              OneHotExpansions,
                              GatherLoopExpansions,
                              ScatterLoopExpansions,
                              LogisticExpansions,
                              MapExpansions,
                              ReduceWindowExpansions,
                              ScanExpansions,
                              SelectAndScatterExpansions,
                              StableSortExpansions,
                              SortExpansions,
                              TopKExpansions,
                              MixedPrecisionExpansions}) {
    for (Rule& rule : family()) all.push_back(std::move(rule));
  }
  return all;
}

void RegisterExpanders(PassRegistry& registry) {
  for (const Expander& expander : kExpanders) {
    registry.Add(expander.name, expander.summary, /*options=*/{},
                 [&expander](const PassOptionValues&) {
                   return MakeRulePass(expander.name, expander.family());
                 });
  }
}

}  // namespace hlopipe
