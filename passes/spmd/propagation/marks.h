// The classic custom calls that speak of shardings; see also
// passes/core/markers.h.

#ifndef HLOPIPE_PASSES_SPMD_PROPAGATION_MARKS_H_
#define HLOPIPE_PASSES_SPMD_PROPAGATION_MARKS_H_

#include <optional>
#include <string_view>

#include "hlo/ir/instruction.h"

namespace hlopipe::spmd {

// Whether it is a constraint that only puts its operand into a group.
bool IsGroupMark(const Instruction* instruction);

// The list of open dimensions, `[0,2]`, of a constraint or of the boundary of a
// manual region, if its backend config is one.
std::optional<std::string_view> UnspecifiedDimsOf(
    const Instruction* instruction);

}  // namespace hlopipe::spmd

#endif  // HLOPIPE_PASSES_SPMD_PROPAGATION_MARKS_H_
