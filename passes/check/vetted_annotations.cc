#include "passes/check/vetted_annotations.h"

#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace hlopipe {
namespace {

std::string Describe(const Annotations& annotations) {
  return absl::StrCat(annotations.attributes.ToString(),
                      annotations.sharding.empty() ? "" : " and the sharding ",
                      annotations.sharding);
}

}  // namespace

void VettedAnnotations::Reset(const Module& module) {
  entries_.assign(module.instruction_id_limit(), {});
  for (const Computation* computation : module.computations()) {
    for (const Instruction* instruction : computation->instructions())
      Accept(instruction, instruction->annotations());
  }
}

void VettedAnnotations::Accept(const Instruction* instruction,
                               const Annotations& annotations) {
  if (instruction->id() >= entries_.size())
    entries_.resize(instruction->id() + 1);
  entries_[instruction->id()] = {instruction, annotations};
}

void VettedAnnotations::AcceptErasure(const Instruction* instruction) {
  if (instruction->id() < entries_.size())
    entries_[instruction->id()].live = nullptr;
}

absl::Status VettedAnnotations::CompareWith(const Module& module) const {
  for (const Computation* computation : module.computations()) {
    for (const Instruction* instruction : computation->instructions()) {
      if (instruction->id() >= entries_.size() ||
          entries_[instruction->id()].live == nullptr)
        return ContractViolation(instruction, "appeared outside any rewrite");
      if (instruction->annotations() != Of(instruction)) {
        return ContractViolation(instruction,
                                 "changed outside any rewrite, from ",
                                 Describe(Of(instruction)), " to ",
                                 Describe(instruction->annotations()));
      }
    }
  }
  for (const Entry& entry : entries_) {
    if (entry.live != nullptr && entry.live->is_erased())
      return ContractViolation(entry.live, "vanished outside any rewrite");
  }
  return absl::OkStatus();
}

}  // namespace hlopipe
