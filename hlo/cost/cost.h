// Estimates from shapes alone how much work a module does, and for which
// attributes.
//
//   const ModuleCost cost = EstimateCost(module);
//   double flops = cost.by_attribute.at("layer").at("3").flops;
//   double share = flops / cost.total.flops;
//
// A multiply-add is two operations, any elementwise function one, and moving
// data none; nor do solvers, sorts and unknown custom calls count any. A callee
// counts once for each call of it, and a conditional as all its branches. A
// fusion has the bytes, and its members the operations. Of an array that is
// sliced, gathered from or updated, only that part counts as accessed. All
// figures are those of one device.

#ifndef HLOPIPE_HLO_COST_COST_H_
#define HLOPIPE_HLO_COST_COST_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "hlo/ir/module.h"

namespace hlopipe {

class CustomCalls;  // hlo/ops/custom_calls.h

// In floating point, since the products of sizes overflow any integer.
struct Cost {
  double instructions = 0;
  double flops = 0;  // Arithmetic operations, on any type.
  double bytes = 0;  // Read and written.
  // To other devices, if a collective passes its data round a ring.
  double bytes_sent = 0;

  Cost& operator+=(const Cost& other);
};

struct ModuleCost {
  struct Exchange {
    const Instruction* instruction;
    double bytes_sent;
  };

  Cost total;
  // Each collective, and each send to a device.
  std::vector<Exchange> exchanges;
  // By key, then by value.
  absl::btree_map<std::string, absl::btree_map<std::string, Cost>> by_attribute;
};

// By the id of a loop: how often its body runs. Any other counts as one trip.
using TripCounts = absl::flat_hash_map<uint32_t, int64_t>;

// `module` must verify. Time is linear in its size.
ModuleCost EstimateCost(const Module& module,
                        const CustomCalls* custom_calls = nullptr,
                        const TripCounts& trips = {});

// By instruction id: what it takes to run it once, with its callees.
std::vector<Cost> EstimateEachInstruction(
    const Module& module, const CustomCalls* custom_calls = nullptr);

// Where the work of one run of the module goes, with all trips of its loops.
struct CostBreakdown {
  Cost total;
  // By instruction id. These add up to the total.
  std::vector<Cost> own;
  // By instruction id. Those of the entry add up to the total.
  std::vector<Cost> with_callees;
  // By computation id. A reducer's is 0, since its caller has the cost.
  std::vector<double> runs;
  TripCounts trips;
};

// The `instructions` of its costs count those that are written, not their runs.
CostBreakdown BreakDownCost(const Module& module, TripCounts trips,
                            const CustomCalls* custom_calls = nullptr);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_COST_COST_H_
