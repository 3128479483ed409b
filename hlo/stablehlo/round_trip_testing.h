// Tells whether a module comes back from StableHLO as the same program.

#ifndef HLOPIPE_HLO_STABLEHLO_ROUND_TRIP_TESTING_H_
#define HLOPIPE_HLO_STABLEHLO_ROUND_TRIP_TESTING_H_

#include "absl/status/status.h"
#include "hlo/ir/module.h"

namespace hlopipe {

// Exports the verified module and reads the text. Unimplemented is a refusal to
// export, and Internal says what came back changed.
//
// Names do not count. Nor do tuples and get-tuple-elements about which nothing
// is said, or which computations are shared.
absl::Status CheckRoundTrip(const Module& module);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_STABLEHLO_ROUND_TRIP_TESTING_H_
