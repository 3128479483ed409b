#include "passes/spmd/propagation/failure.h"

#include <optional>

#include "absl/status/status.h"
#include "hlo/base/errors.h"
#include "hlo/ir/instruction.h"
#include "passes/core/refusal.h"
#include "passes/core/rewriter.h"
#include "passes/spmd/blame.h"

namespace hlopipe::spmd {

absl::Status Refused(const Rewriter& rewriter, const Instruction* root) {
  const std::optional<Refusal>& refusal = rewriter.refusal();
  if (refusal && refusal->reason == Refusal::Reason::kStopped)
    return absl::CancelledError();
  return Blame(root, InvalidArgument("its shardings cannot be put in place",
                                     refusal ? ": " : "",
                                     refusal ? refusal->ToString() : ""));
}

}  // namespace hlopipe::spmd
