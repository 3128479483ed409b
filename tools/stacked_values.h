// Values whose arrays have one more leading dimension, for devices or steps.

#ifndef HLOPIPE_TOOLS_STACKED_VALUES_H_
#define HLOPIPE_TOOLS_STACKED_VALUES_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/ir/literal.h"

namespace hlopipe {

// Fails unless there are `count` parts.
absl::StatusOr<Literal> PartOf(const Literal& stacked, int64_t index,
                               int64_t count);

// `parts` is not empty. Takes the bytes from `room`.
absl::StatusOr<Literal> Stack(absl::Span<const Literal> parts, double& room);

}  // namespace hlopipe

#endif  // HLOPIPE_TOOLS_STACKED_VALUES_H_
