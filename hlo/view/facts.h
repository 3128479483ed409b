// What a page shows but `hlo` cannot find out. passes/view supplies it.

#ifndef HLOPIPE_HLO_VIEW_FACTS_H_
#define HLOPIPE_HLO_VIEW_FACTS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "hlo/cost/cost.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"

namespace hlopipe {

// What lies in one memory while a computation runs.
struct MemoryUse {
  struct Holding {
    const Instruction* holder;
    double bytes;
    // Indices into `steps`, both included.
    int64_t first;
    int64_t last;
  };

  const Computation* computation;
  int64_t space = 0;
  // Whether these are the buffers of a placed module, and no estimate.
  bool is_placed = false;
  std::vector<const Instruction*> steps;
  std::vector<Holding> holdings;
  std::vector<double> bytes;  // For each step, the sum of its holdings.
};

// One run of a pass that changed the module.
struct PassChanges {
  // The text of an instruction, which is empty while that does not exist.
  struct Line {
    uint32_t instruction_id;
    std::string computation;
    std::string before;
    std::string after;
  };

  std::string pass;
  Cost cost_before;
  Cost cost_after;
  std::vector<Line> lines;
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_VIEW_FACTS_H_
