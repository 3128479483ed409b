// What callers and their callees must agree on. A call has the sharding of its
// callee's root, a conditional that of every branch's, and a loop that of its
// body's root and of its callees' parameters.

#ifndef HLOPIPE_PASSES_SPMD_PROPAGATION_CALLEES_H_
#define HLOPIPE_PASSES_SPMD_PROPAGATION_CALLEES_H_

#include <cstddef>
#include <utility>

#include "absl/status/status.h"
#include "hlo/ir/instruction.h"
#include "passes/core/rewriter.h"

namespace hlopipe::spmd {

// The operands that `caller` passes to that callee, as a range of their
// numbers. None, if they need not have the shardings of the parameters.
std::pair<size_t, size_t> ArgumentsOf(const Instruction* caller, size_t callee);

// Whether `caller` simply takes whatever sharding its callee's root comes to
// have. Otherwise that root must follow the caller.
bool ForwardsResult(const Instruction* caller);

// Puts a `copy` behind each root that must follow its caller and cannot, since
// it has a sharding of its own or stands for a value elsewhere. Erases dead
// callers and custom calls in callees, which a copy of those would lack.
absl::Status PrepareCallees(Rewriter& rewriter);

}  // namespace hlopipe::spmd

#endif  // HLOPIPE_PASSES_SPMD_PROPAGATION_CALLEES_H_
