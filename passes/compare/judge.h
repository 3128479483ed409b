// Turns the matches of two graphs into findings.

#ifndef HLOPIPE_PASSES_COMPARE_JUDGE_H_
#define HLOPIPE_PASSES_COMPARE_JUDGE_H_

#include <cstddef>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "hlo/ir/instruction.h"
#include "passes/compare/compare.h"
#include "passes/compare/finding.h"
#include "passes/compare/matching.h"

namespace hlopipe::internal {

// What the steps of a series have shown so far. Its instructions are those of
// the latest module.
struct History {
  std::vector<Finding> findings;
  // The `lost` findings, by index, whose attribute an instruction still lacks.
  absl::flat_hash_map<const Instruction*, absl::InlinedVector<size_t, 1>> debts;
  // Those of which some work vanished before it got the attribute back.
  absl::flat_hash_set<size_t> never_repaid;
  // Instructions that a pass left dead, and whose fate was told then.
  absl::flat_hash_set<const Instruction*> discarded;
};

// Adds the findings of one step to `history`, and moves it on to the later
// module.
void Judge(const Matching& matching, const CompareOptions& options,
           History& history);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_PASSES_COMPARE_JUDGE_H_
