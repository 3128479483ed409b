// Which elements of a tuple-shaped value are used, and dropping the others.

#ifndef HLOPIPE_PASSES_CLEANUP_UNUSED_RESULTS_H_
#define HLOPIPE_PASSES_CLEANUP_UNUSED_RESULTS_H_

#include <vector>

#include "hlo/ir/instruction.h"
#include "passes/core/rules.h"

namespace hlopipe {

// Whether get-tuple-elements are all that uses `tuple`.
bool IsOnlyTakenApart(const Instruction* tuple);

// Whether each element is used. All are, unless the tuple IsOnlyTakenApart.
std::vector<bool> UsedElements(const Instruction* tuple);

// The new index of each element if only `kept` ones remain; -1 for the others.
DimVector IndicesAmongKept(const std::vector<bool>& kept);

// The `kept` ones of `all`.
template <typename T>
std::vector<T> OnlyKept(absl::Span<const T> all,
                        const std::vector<bool>& kept) {
  std::vector<T> result;
  for (size_t i = 0; i < all.size(); ++i) {
    if (kept[i]) result.push_back(all[i]);
  }
  return result;
}

// The rules with which `dce` drops unused results of calls and the like.
std::vector<Rule> UnusedResultsRules();

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CLEANUP_UNUSED_RESULTS_H_
