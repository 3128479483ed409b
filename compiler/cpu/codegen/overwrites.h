// Which buffers may lie in the same memory: an array and its update, the state
// of a loop and its next one, an argument and the result it was donated to.

#ifndef HLOPIPE_COMPILER_CPU_CODEGEN_OVERWRITES_H_
#define HLOPIPE_COMPILER_CPU_CODEGEN_OVERWRITES_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/module.h"
#include "passes/schedule/liveness.h"

namespace hlopipe::cpu_internal {

// Of one computation. Buffers go by their indices in its Liveness.
class Overwrites {
 public:
  using ByComputation = absl::flat_hash_map<const Computation*, Overwrites>;

  // For the entry, and all that it runs by calls and control flow.
  static ByComputation Of(const Module& module);

  // As Frame::homes. A temporary that an instruction turns into its result in
  // place has the home of that result.
  const std::vector<int64_t>& homes() const { return homes_; }

  // Whether the computation is done with a parameter's buffer when it first
  // writes to the home of a result, or at least with each element that it
  // writes. Both are arrays with as many elements of one type.
  bool Allow(int64_t old_index, int64_t new_index) const;

 private:
  static constexpr int64_t kNone = -1;

  Overwrites(const Computation* computation, const ByComputation& callees);

  void NoteUpdates(const Instruction* writer);
  void NoteMap(const Instruction* writer);
  void NoteBranches(const Instruction* conditional,
                    const ByComputation& callees);
  void ChooseHomes();

  // These two are for a branch, and number the leaves of its parameter and of
  // its result. Which of the former the latter is, or is an update of:
  std::optional<int64_t> SourceOf(int64_t result_leaf) const;
  bool MayShare(int64_t parameter_leaf, int64_t result_leaf) const;

  const Computation* computation_;
  Liveness liveness_;
  // A buffer, and one that an instruction can make of it in place.
  absl::flat_hash_set<std::pair<int64_t, int64_t>> pairs_;
  // By buffer: the first of such a pair, which would otherwise be copied to it.
  std::vector<int64_t> starts_as_;
  std::vector<int64_t> homes_;
  // By a home: the first buffer that lies there.
  std::vector<int64_t> firsts_;
};

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_CODEGEN_OVERWRITES_H_
