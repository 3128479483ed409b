// What the attempts to lower a loop have found out about it; see loop.h.

#ifndef HLOPIPE_COMPILER_TF2XLA_LOOP_PLAN_H_
#define HLOPIPE_COMPILER_TF2XLA_LOOP_PLAN_H_

#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "compiler/tf2xla/body.h"
#include "compiler/tf2xla/form.h"
#include "compiler/tf2xla/trend.h"
#include "compiler/tf2xla/value_ranges.h"

namespace hlopipe::internal {

struct LoopPlan {
  struct Variable {
    // Holds all that it has been seen to be.
    Form form;
    // For its value if it is a counter, or else for each of its sizes.
    std::vector<Trend> trends;
  };

  absl::node_hash_map<std::string, Variable> variables;
  Range trips = {0, std::numeric_limits<double>::infinity()};
  // How many attempts have failed only because of what is inside a list.
  int stalls = 0;
  // Whether sizes have been given room after an error.
  bool has_probed = false;
};

// The plans of the loops in one call of a function, and in the calls within it.
struct LoopPlans {
  LoopPlans& OfCall(const Body& function, const std::string& caller) {
    std::unique_ptr<LoopPlans>& plans = calls[{&function, caller}];
    if (plans == nullptr) plans = std::make_unique<LoopPlans>();
    return *plans;
  }

  absl::node_hash_map<std::string, LoopPlan> loops;  // By name.
  absl::flat_hash_map<std::pair<const Body*, std::string>,
                      std::unique_ptr<LoopPlans>>
      calls;
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_LOOP_PLAN_H_
