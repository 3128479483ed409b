// How propagation and the partitioner point at an instruction.

#ifndef HLOPIPE_PASSES_SPMD_BLAME_H_
#define HLOPIPE_PASSES_SPMD_BLAME_H_

#include "absl/status/status.h"
#include "hlo/ir/instruction.h"

namespace hlopipe::spmd {

// `status`, with the name and the ErrorSite of the instruction at fault.
absl::Status Blame(const Instruction* instruction, const absl::Status& status);

}  // namespace hlopipe::spmd

#endif  // HLOPIPE_PASSES_SPMD_BLAME_H_
