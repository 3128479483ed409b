// How the parts of sharding-propagation fail.

#ifndef HLOPIPE_PASSES_SPMD_PROPAGATION_FAILURE_H_
#define HLOPIPE_PASSES_SPMD_PROPAGATION_FAILURE_H_

#include "absl/status/status.h"
#include "hlo/ir/instruction.h"
#include "passes/core/rewriter.h"

namespace hlopipe::spmd {

// Why the rewriter has just refused a rewrite of `root` that the pass cannot do
// without. It is Cancelled if the run allows no more rewrites.
absl::Status Refused(const Rewriter& rewriter, const Instruction* root);

}  // namespace hlopipe::spmd

#endif  // HLOPIPE_PASSES_SPMD_PROPAGATION_FAILURE_H_
