// Which results of a computation may lie where one of its parameters does: the
// next state of a loop, or a result to which an argument was donated.

#ifndef HLOPIPE_COMPILER_CPU_CODEGEN_OVERWRITES_H_
#define HLOPIPE_COMPILER_CPU_CODEGEN_OVERWRITES_H_

#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "hlo/ir/computation.h"
#include "passes/schedule/liveness.h"

namespace hlopipe::cpu_internal {

class Overwrites {
 public:
  // `liveness` is the computation's, and must outlive this.
  Overwrites(const Computation* computation, const Liveness& liveness);

  // Whether the computation is done with the old buffer when it writes the new
  // one, or at least with each element that it writes. Both are indices of the
  // liveness, of arrays with as many elements of one type.
  bool Allow(int64_t old_index, int64_t new_index) const;

 private:
  void NoteUpdates(const Instruction* writer);
  void NoteMap(const Instruction* writer);

  const Liveness& liveness_;
  // A buffer, and one that an instruction can make of it in place.
  absl::flat_hash_set<std::pair<int64_t, int64_t>> pairs_;
};

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_CODEGEN_OVERWRITES_H_
