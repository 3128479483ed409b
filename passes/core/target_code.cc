#include "passes/core/target_code.h"

#include <vector>

#include "passes/core/target.h"

namespace hlopipe {

std::vector<bool> FindDescriptiveBodies(const Module& module,
                                        const Target& target) {
  std::vector<bool> is_descriptive(module.computation_id_limit(), true);
  is_descriptive[module.entry()->id()] = false;
  const std::vector<Computation*> order = module.ComputationsInPostOrder();
  for (auto it = order.rbegin(); it != order.rend(); ++it) {
    if (is_descriptive[(*it)->id()]) continue;
    for (const Instruction* op : (*it)->instructions()) {
      if (op->is(Opcode::kCustomCall) || target.KeepsWhole(op)) continue;
      for (const Computation* callee : op->callees())
        is_descriptive[callee->id()] = false;
    }
  }
  return is_descriptive;
}

}  // namespace hlopipe
