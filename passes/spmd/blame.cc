#include "passes/spmd/blame.h"

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/ir/error_site.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"

namespace hlopipe::spmd {

absl::Status Blame(const Instruction* instruction, const absl::Status& status) {
  if (status.ok()) return status;
  return AtInstruction(
      WithContext(status, absl::StrCat(Name(instruction->opcode()), " '",
                                       instruction->name(), "'")),
      instruction);
}

}  // namespace hlopipe::spmd
