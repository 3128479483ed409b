// What collectives compute, once it is known who meets whom. They charge for
// themselves. For a `-start` they give its state, which holds the result.

#ifndef HLOPIPE_HLO_EVAL_COLLECTIVES_H_
#define HLOPIPE_HLO_EVAL_COLLECTIVES_H_

#include <cstddef>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/eval/operation.h"
#include "hlo/ir/literal.h"

namespace hlopipe::eval_internal {

// What each member of a group gets from any collective but a permute. Their
// operations must be alike, and their operands of the same sizes.
absl::StatusOr<std::vector<Literal>> Exchange(
    absl::Span<const Operation> members);

// What a collective-permute gets through one of its pairs. In place, a device
// may be in several, and its n-th pair goes with its n-th start index.
struct Delivery {
  Values operands;  // The source's.
  size_t turn_of_source = 0;
  size_t turn_of_target = 0;
};

absl::StatusOr<Literal> Permute(const Operation& op,
                                absl::Span<const Delivery> deliveries);

// A device id, a `-done`, or a collective in which one device talks to itself.
absl::StatusOr<Literal> EvaluateCollective(const Operation& op);

}  // namespace hlopipe::eval_internal

#endif  // HLOPIPE_HLO_EVAL_COLLECTIVES_H_
