#include "passes/control_flow/loop_trips.h"

#include <cstdint>
#include <optional>
#include <utility>

#include "hlo/cost/cost.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/opcode.h"
#include "passes/control_flow/loop_config.h"
#include "passes/control_flow/trip_count.h"
#include "passes/core/call_graph.h"

namespace hlopipe {

TripCounts TripsOfLoops(const Module& module, TripCounts earlier) {
  // For a loop without a plain counter. It is low, since this runs often.
  constexpr int64_t kMaxSimulatedTrips = 256;
  TripCounts trips = std::move(earlier);
  if (module.Count(Opcode::kWhile) == 0) return trips;
  const CallGraph call_graph(module);
  for (const Computation* computation : module.computations()) {
    for (Instruction* loop : computation->instructions()) {
      if (!loop->is(Opcode::kWhile)) continue;
      std::optional<int64_t> count =
          TripCount(loop, call_graph, kMaxSimulatedTrips);
      if (!count) count = KnownTripCount(loop->Get(field::kBackendConfig));
      if (count) trips[loop->id()] = *count;
    }
  }
  return trips;
}

}  // namespace hlopipe
