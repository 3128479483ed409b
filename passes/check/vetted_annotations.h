// For the ContractChecker: what each instruction had when the pass began, or
// got from a rewrite that was checked.

#ifndef HLOPIPE_PASSES_CHECK_VETTED_ANNOTATIONS_H_
#define HLOPIPE_PASSES_CHECK_VETTED_ANNOTATIONS_H_

#include <vector>

#include "absl/status/status.h"
#include "hlo/base/errors.h"
#include "hlo/ir/error_site.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"

namespace hlopipe {

// The parts follow the instruction's name.
template <typename... Parts>
absl::Status ContractViolation(const Instruction* instruction,
                               const Parts&... parts) {
  return AtInstruction(Internal("broke the attribute contract: ",
                                instruction->name(), " ", parts...),
                       instruction);
}

class VettedAnnotations {
 public:
  void Reset(const Module& module);

  // Empty for one that was never accepted. An erased one keeps its last.
  Annotations Of(const Instruction* instruction) const {
    return instruction->id() < entries_.size()
               ? entries_[instruction->id()].annotations
               : Annotations();
  }
  void Accept(const Instruction* instruction, const Annotations& annotations);
  void AcceptErasure(const Instruction* instruction);

  // Fails on an instruction that came, went or changed without being accepted.
  absl::Status CompareWith(const Module& module) const;

 private:
  struct Entry {
    const Instruction* live = nullptr;
    Annotations annotations;
  };

  std::vector<Entry> entries_;  // By id.
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CHECK_VETTED_ANNOTATIONS_H_
