// Finds where a module that works in place would overwrite what it still needs.
//
// At the end of XLA's pipeline, values share buffers: an update overwrites its
// operand, a loop its state, and a result the parameter that was donated to it.
// That is right only if all that reads a value is sure to run before what
// overwrites it, in any schedule. XLA's copies see to that, and a rewrite that
// is right for values can undo it. Were `twin` replaced by `x` here, the
// program would return the updated array twice:
//
//     twin = f32[8] multiply(x, ones)
//     updated = f32[8] dynamic-update-slice(twin, one, i)
//     ROOT both = (f32[8], f32[8]) tuple(x, updated)
//
// Such a place is a hazard. One more copy removes it, and the Rewriter inserts
// those. Where the analysis cannot tell, it reports a hazard.

#ifndef HLOPIPE_PASSES_ALIAS_ALIAS_ANALYSIS_H_
#define HLOPIPE_PASSES_ALIAS_ALIAS_ANALYSIS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "hlo/ir/module.h"
#include "passes/alias/buffer_uses.h"
#include "passes/alias/leaf_table.h"

namespace hlopipe {

// The leaves to copy in one computation. All lists of leaves ascend.
struct Hazards {
  // `writer` must not overwrite these leaves of that operand.
  struct Operand {
    Instruction* writer;
    size_t index;
    std::vector<int64_t> leaves;
  };
  // The root's leaf needs a buffer of its own, which may be written only after
  // `readers` have run.
  struct Result {
    int64_t leaf;
    std::vector<Instruction*> readers;
  };

  bool empty() const { return operands.empty() && results.empty(); }

  // At most one of the two has entries.
  std::vector<Operand> operands;
  std::vector<Result> results;
};

// A hazard that needs no copy if `readers` run before `writer`.
struct Ordering {
  Instruction* writer;
  std::vector<Instruction*> readers;
};

class AliasAnalysis {
 public:
  // FindUnknownBufferUse must find nothing in the module. While this is in use,
  // the module may gain copies and plumbing only.
  explicit AliasAnalysis(const Module& module);

  // Its callees must have been found free of hazards. Some hazards show only
  // once others are removed, so ask until there are none: at most four times.
  Hazards Find(const Computation* computation);
  // Those that a better order could remove, and any that only the present one
  // does. The same holds of its callees.
  std::vector<Ordering> FindOrderings(const Computation* computation);

  // Whether a reader need only stand before a writer. Otherwise the writer must
  // depend on it.
  bool follows_schedule() const { return follows_schedule_; }

 private:
  class Finder;

  // What its caller expects of a computation.
  enum class Role {
    kReader,    // A condition or a reducer: it leaves its parameters alone.
    kEntry,     // Results have their own buffers, or those that were donated.
    kLoopBody,  // Each result has the buffer of its place in the state.
    kBranch,    // Results have their own buffers, which all branches share.
    kCalled,    // Results may also lie in the buffers of parameters.
    kFused,     // Its values have no buffers; also of an async-start.
  };

  const Module& module_;
  const bool follows_schedule_;
  // By computation. The uses are what it does with its parameters.
  std::vector<Role> roles_;
  std::vector<std::vector<BufferUse>> uses_;
  // Scratch, by instruction.
  LeafTable leaves_;
  std::vector<uint64_t> marks_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_ALIAS_ALIAS_ANALYSIS_H_
