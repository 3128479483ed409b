// The part of CheckXlaConstraints that is about shared memory.

#ifndef HLOPIPE_HLO_VERIFY_ALIAS_CHECKS_H_
#define HLOPIPE_HLO_VERIFY_ALIAS_CHECKS_H_

#include "absl/status/status.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"

namespace hlopipe::verify_internal {

// The module's `input_output_alias` and `buffer_donor`.
absl::Status CheckEntryAliases(const Module& module);

// The `output_to_operand_aliasing` of a fusion or a custom call.
absl::Status CheckOperandAliases(const Instruction* instruction);

}  // namespace hlopipe::verify_internal

#endif  // HLOPIPE_HLO_VERIFY_ALIAS_CHECKS_H_
