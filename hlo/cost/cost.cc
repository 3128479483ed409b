#include "hlo/cost/cost.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ops/dot.h"
#include "hlo/ops/gather_scatter.h"
#include "hlo/ops/window.h"

namespace hlopipe {
namespace {

// As in a shape's element count, an unbounded size counts as 1.
double Size(int64_t size) {
  return size == kUnboundedSize ? 1 : static_cast<double>(size);
}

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

// Counted from the operands, since a ragged dot may have more results than it
// sums into.
double ProductsOfDot(DotView dot) {
  const DotOperand rhs = dot.rhs();
  double count = Elements(dot.lhs().value->shape());
  for (const int64_t dim : rhs.free) count *= Size(rhs.value->shape().dim(dim));
  return count;
}

double WindowElements(const Instruction* instruction) {
  double count = 1;
  for (const int64_t size : WindowView(instruction).sizes())
    count *= Size(size);
  return count;
}

double Flops(const Instruction* instruction) {
  const double results = Elements(instruction->shape());
  switch (instruction->opcode()) {
    case Opcode::kDot:
    case Opcode::kRaggedDot:
    case Opcode::kScaledDot:
      return 2 * ProductsOfDot(DotView(instruction));
    case Opcode::kConvolution:
      return 2 * results *
             std::max<double>(ConvolutionView(instruction).terms(), 0);
    case Opcode::kReduce:
      return Elements(instruction->operand(0)->shape());
    case Opcode::kReduceWindow:
      return results * WindowElements(instruction);
    case Opcode::kSelectAndScatter:
      return Elements(instruction->operand(1)->shape()) *
             WindowElements(instruction);
    case Opcode::kScatter:
      return Elements(GatherScatterView(instruction).stack_shape());
    case Opcode::kMap:
      return results;
    default:
      return IsElementwise(instruction->opcode()) ? results : 0;
  }
}

double BytesAccessed(const Instruction* instruction) {
  // Of all callers, only a fusion has the bytes of its callee.
  const bool delegates =
      CallsOnArrays(instruction->opcode()) && !instruction->is(Opcode::kFusion);
  if (IsPlumbing(instruction->opcode()) || delegates ||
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
      if (!CallsOnArrays(instruction->opcode())) continue;
      const bool is_fusion = instruction->is(Opcode::kFusion);
      for (const Computation* callee : instruction->callees()) {
        runs[callee->id()].all += here.all;
        if (!is_fusion) runs[callee->id()].unfused += here.unfused;
      }
    }
  }
  return sums;
}

}  // namespace hlopipe
