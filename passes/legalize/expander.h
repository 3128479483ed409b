// The worklist of `legalize`: walks the computations that the entry reaches,
// callers first, and expands each illegal instruction and then what that makes.
//
// It always ends. Each new instruction knows its lineage, the expansions that
// led to it. A rule is not tried again on what looks like a root that it has
// expanded in that lineage, so the next rule gets its turn; and a lineage that
// grows too long is an error.

#ifndef HLOPIPE_PASSES_LEGALIZE_EXPANDER_H_
#define HLOPIPE_PASSES_LEGALIZE_EXPANDER_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "passes/core/rewriter.h"
#include "passes/core/rules.h"
#include "passes/core/target.h"
#include "passes/legalize/report.h"

namespace hlopipe {

class Expander {
 public:
  // All three must outlive it.
  Expander(Rewriter& rewriter, const Target& target,
           absl::Span<const Rule> built_in);

  absl::Status ExpandAll();

  // A missing type alone is no reason for a built-in expansion until the
  // conversion of types has had its turn, which this announces.
  void NoteTypesRemoved() {
    first_unconverted_id_ = rewriter_.module().instruction_id_limit();
  }

  // What the last ExpandAll left illegal.
  std::vector<Leftover> leftovers() const;
  bool has_made_ill_formed() const { return has_made_ill_formed_; }

 private:
  struct Candidate {
    const Rule* rule;
    bool is_built_in;
  };
  // The last step of a lineage.
  struct Step {
    const Rule* rule;
    const Instruction* root;
    const Step* before;
    int depth;
  };

  absl::Status ExpandIn(const Computation* computation);
  // Each returns whether it replaced `root`.
  bool Visit(Instruction* root);
  bool TryRules(Instruction* root, bool built_in_too, std::string& obstacle);
  bool Apply(const Rule& rule, Instruction* root);
  void Inline(Instruction* caller);
  void InlineCallsIn(const Computation* computation);

  const Step* LineageOf(const Instruction* instruction) const;
  bool Repeats(const Rule& rule, const Instruction* root) const;
  absl::Status CheckProgress(const Instruction* instruction) const;

  Rewriter& rewriter_;
  const Target& target_;
  std::array<std::vector<Candidate>, kNumOpcodes> candidates_;
  const size_t most_instructions_;
  uint32_t first_unconverted_id_ = 0;

  std::deque<Step> steps_;
  std::vector<const Step*> lineages_;  // By instruction.
  std::vector<Instruction*> made_;     // By rewrites, and not yet visited.
  std::vector<Leftover> leftovers_;
  bool has_made_ill_formed_ = false;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_LEGALIZE_EXPANDER_H_
