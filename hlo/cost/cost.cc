#include "hlo/cost/cost.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"

namespace hlopipe {
namespace {

double Elements(Shape shape) {
  if (shape.is_tuple())
    return shape.elements().empty() ? 0 : Elements(shape.element(0));
  return std::max<double>(shape.element_count(), 0);
}

double Bytes(Shape shape) {
  if (shape.is_array()) return std::max<double>(shape.ByteSize(), 0);
  double bytes = 0;
  for (const Shape element : shape.elements()) bytes += Bytes(element);
  return bytes;
}

double ContractedElements(const Instruction* dot) {
  double count = 1;
  for (const int64_t dim : dot->Get(field::kLhsContractingDims))
    count *= std::max<double>(dot->operand(0)->shape().dim(dim), 0);
  return count;
}

double KernelElementsPerOutput(const Instruction* convolution) {
  Shape kernel = convolution->operand(1)->shape();
  if (kernel.is_tuple()) kernel = kernel.element(0);  // A sparse one's values.
  const int64_t features =
      kernel.dim(convolution->Get(field::kDimLabels).kernel[0]);
  return Elements(kernel) / std::max<double>(features, 1);
}

double WindowElements(const Instruction* instruction) {
  double count = 1;
  for (const WindowDim& dim : instruction->Get(field::kWindow))
    count *= static_cast<double>(dim.size);
  return count;
}

double Flops(const Instruction* instruction) {
  const double results = Elements(instruction->shape());
  switch (instruction->opcode()) {
    case Opcode::kDot:
      return 2 * results * ContractedElements(instruction);
    case Opcode::kConvolution:
      return 2 * results * KernelElementsPerOutput(instruction);
    case Opcode::kReduce:
      return Elements(instruction->operand(0)->shape());
    case Opcode::kReduceWindow:
      return results * WindowElements(instruction);
    case Opcode::kSelectAndScatter:
      return Elements(instruction->operand(1)->shape()) *
             WindowElements(instruction);
    case Opcode::kScatter:
      return Elements(instruction->operands().back()->shape());
    case Opcode::kMap:
      return results;
    default:
      return IsElementwise(instruction->opcode()) ? results : 0;
  }
}

bool IsControlFlow(const Instruction* instruction) {
  return instruction->is(Opcode::kCall) || instruction->is(Opcode::kWhile) ||
         instruction->is(Opcode::kConditional) ||
         instruction->is(Opcode::kAsyncStart);
}

double BytesAccessed(const Instruction* instruction) {
  if (IsPlumbing(instruction->opcode()) || IsControlFlow(instruction) ||
      instruction->is(Opcode::kConstant) || instruction->is(Opcode::kBitcast))
    return 0;
  double bytes = Bytes(instruction->shape());
  for (const Instruction* operand : instruction->operands())
    bytes += Bytes(operand->shape());
  return bytes;
}

// How often a computation runs.
struct Runs {
  double all = 0;
  double unfused = 0;
};

}  // namespace

Cost& Cost::operator+=(const Cost& other) {
  instructions += other.instructions;
  flops += other.flops;
  bytes += other.bytes;
  return *this;
}

ModuleCost EstimateCost(const Module& module) {
  std::vector<Computation*> computations = module.ComputationsInPostOrder();
  absl::c_reverse(computations);
  std::vector<Runs> runs(module.computation_id_limit());
  runs[module.entry()->id()] = {1, 1};
  ModuleCost sums;
  for (const Computation* computation : computations) {
    const Runs here = runs[computation->id()];
    for (const Instruction* instruction : computation->instructions()) {
      const Cost cost = {1, here.all * Flops(instruction),
                         here.unfused * BytesAccessed(instruction)};
      sums.total += cost;
      for (const auto& [key, value] : instruction->attributes())
        sums.by_attribute[key.view()][value.view()] += cost;
      const bool is_fusion = instruction->is(Opcode::kFusion);
      if (!is_fusion && !IsControlFlow(instruction)) continue;
      for (const Computation* callee : instruction->callees()) {
        runs[callee->id()].all += here.all;
        if (!is_fusion) runs[callee->id()].unfused += here.unfused;
      }
    }
  }
  return sums;
}

}  // namespace hlopipe
