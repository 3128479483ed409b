// The matrix unit. The kit's simulator has the memories, the control flow and
// the links between the cores, and its evaluator is the vector unit.

#include <cstdint>
#include <numeric>

#include "chip.h"

namespace chip {
namespace {

// Like hardware, it gets addresses and sizes, and knows nothing of layouts.
bool RunMatrixUnit(const hlopipe::Instruction* op,
                   hlopipe::SimulatedDevice& core) {
  if (!UsesMatrixUnit(op)) return false;
  const int64_t rows = op->shape().dim(0), columns = op->shape().dim(1);
  const int64_t depth = op->operand(0)->shape().dim(1);
  const float* x = core.AddressOf<float>(op->operand(0));
  const float* w = core.AddressOf<float>(op->operand(1));
  const float* bias =
      op->num_operands() > 2 ? core.AddressOf<float>(op->operand(2)) : nullptr;
  float* y = core.AddressOf<float>(op);
  for (int64_t i = 0; i < rows; ++i, x += depth) {
    for (int64_t j = 0; j < columns; ++j, ++y) {
      *y = std::inner_product(x, x + depth, w + j * depth, 0.0F);
      if (bias != nullptr) *y = *y + bias[j] <= 0 ? 0 : *y + bias[j];
    }
  }
  return true;
}

}  // namespace

hlopipe::Simulator MakeSimulator() { return hlopipe::Simulator(RunMatrixUnit); }

}  // namespace chip
