#include "hlo/cost/cost.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/field_records.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ops/collective.h"
#include "hlo/ops/control_flow.h"
#include "hlo/ops/custom_calls.h"
#include "hlo/ops/device_groups.h"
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

double FlopsOfCustomCall(const Instruction* call, const CustomCalls* known) {
  const CustomCallDefinition* definition =
      known == nullptr ? nullptr : known->Find(call);
  const bool tells = definition != nullptr && definition->flops &&
                     (!definition->check || definition->check(call).ok());
  return tells ? definition->flops(call) : 0;
}

double Flops(const Instruction* instruction, const CustomCalls* custom_calls) {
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
    case Opcode::kCustomCall:
      return FlopsOfCustomCall(instruction, custom_calls);
    case Opcode::kMap:
      return results;
    default:
      return IsElementwise(instruction->opcode()) ? results : 0;
  }
}

// What it reads of its first operand, if it picks or updates a part of that.
std::optional<double> BytesOfPart(const Instruction* instruction) {
  switch (instruction->opcode()) {
    case Opcode::kDynamicSlice:
    case Opcode::kGather:
    case Opcode::kSlice:
      return Bytes(instruction->shape());
    case Opcode::kDynamicUpdateSlice:
      return 0;
    case Opcode::kScatter:
      if (instruction->shape().is_tuple()) return std::nullopt;
      return Bytes(GatherScatterView(instruction).stack_shape());
    default:
      return std::nullopt;
  }
}

double BytesWrittenBy(const Instruction* instruction) {
  if (instruction->is(Opcode::kDynamicUpdateSlice))
    return Bytes(instruction->operand(1)->shape());
  return BytesOfPart(instruction).value_or(Bytes(instruction->shape()));
}

double BytesReadOfParameter(const Instruction* parameter) {
  const double whole = Bytes(parameter->shape());
  if (parameter->is_root()) return whole;
  double bytes = 0;
  for (const Instruction* user : parameter->users()) {
    const std::optional<double> part = BytesOfPart(user);
    if (!part || user->operand(0) != parameter) return whole;
    bytes += *part;
  }
  return std::min(bytes, whole);
}

double BytesOfFusion(const Computation* body) {
  double bytes = 0;
  for (const Instruction* parameter : body->parameters())
    bytes += BytesReadOfParameter(parameter);
  if (!body->root()->is(Opcode::kTuple))
    return bytes + BytesWrittenBy(body->root());
  for (const Instruction* result : body->root()->operands())
    bytes += BytesWrittenBy(result);
  return bytes;
}

double BytesAccessed(const Instruction* instruction) {
  if (instruction->is(Opcode::kFusion))
    return BytesOfFusion(instruction->callee());
  if (IsPlumbing(instruction->opcode()) ||
      CallsOnArrays(instruction->opcode()) ||
      instruction->is(Opcode::kConstant) || instruction->is(Opcode::kBitcast))
    return 0;
  const std::optional<double> part = BytesOfPart(instruction);
  double bytes = BytesWrittenBy(instruction) + part.value_or(0);
  for (size_t i = part ? 1 : 0; i < instruction->num_operands(); ++i)
    bytes += Bytes(instruction->operand(i)->shape());
  return bytes;
}

bool IsExchange(const Instruction* instruction) {
  return CollectiveView::Accepts(instruction->opcode()) ||
         (instruction->is(Opcode::kSend) &&
          !instruction->Get(field::kIsHostTransfer));
}

double BytesPermuted(const Instruction* permute, double data) {
  const Dims pairs = permute->Get(field::kSourceTargetPairs);
  bool leaves_device = false;
  for (size_t i = 0; i + 1 < pairs.size(); i += 2)
    leaves_device |= pairs[i] != pairs[i + 1];
  if (!leaves_device) return 0;
  const IntLists* slices = permute->Get(field::kPermuteSliceSizes);
  Shape array = permute->operand(0)->shape();
  if (!array.elements().empty()) array = array.element(0);
  if (slices == nullptr || !array.is_array()) return data;
  double elements = 0;
  for (const std::vector<int64_t>& sizes : slices->lists)
    elements += std::max<double>(CheckedElementCount(sizes), 0);
  return elements * ByteWidth(array.type());
}

double BytesSent(const Instruction* exchange, DeviceGrid grid) {
  if (exchange->is(Opcode::kSend)) return Bytes(exchange->operand(0)->shape());
  const CollectiveView view(exchange);
  double data = 0, operands = 0;
  for (const Instruction* array : view.data()) data += Bytes(array->shape());
  for (const Instruction* operand : exchange->operands())
    operands += Bytes(operand->shape());
  const double size = std::max<double>(GroupSizeOf(exchange, grid), 1);
  switch (view.kind()) {
    case Opcode::kAllGather:
      return std::max(Bytes(view.result_shape()) - operands, 0.0);
    case Opcode::kReduceScatter:
      return std::max(operands - Bytes(view.result_shape()), 0.0);
    case Opcode::kAllReduce:
      return 2 * data * (size - 1) / size;
    case Opcode::kAllToAll:
      return data * (size - 1) / size;
    case Opcode::kCollectivePermute:
      return BytesPermuted(exchange, data);
    default:
      return size > 1 ? data : 0;
  }
}

Cost CostOfOneRun(const Instruction* instruction, DeviceGrid grid,
                  const CustomCalls* custom_calls) {
  return {1, Flops(instruction, custom_calls), BytesAccessed(instruction),
          IsExchange(instruction) ? BytesSent(instruction, grid) : 0};
}

// How often a computation runs.
struct Runs {
  double all = 0;
  double unfused = 0;
};

Cost Times(const Cost& cost, Runs runs) {
  return {cost.instructions, runs.all * cost.flops, runs.unfused * cost.bytes,
          runs.all * cost.bytes_sent};
}

// Calls `visit(callee, runs)` with what one run of `caller` runs.
template <typename Visit>
void ForEachCall(const Instruction* caller, const TripCounts& trips,
                 Visit visit) {
  if (!CallsOnArrays(caller->opcode())) return;
  const auto known = trips.find(caller->id());
  for (const Computation* callee : caller->callees()) {
    double count = 1;
    if (known != trips.end()) {
      count = static_cast<double>(known->second) +
              (callee == WhileView(caller).condition() ? 1 : 0);
    }
    visit(callee, Runs{count, caller->is(Opcode::kFusion) ? 0 : count});
  }
}

// By computation id.
std::vector<Runs> CountRuns(const Module& module, const TripCounts& trips) {
  std::vector<Computation*> computations = module.ComputationsInPostOrder();
  absl::c_reverse(computations);
  std::vector<Runs> runs(module.computation_id_limit());
  runs[module.entry()->id()] = {1, 1};
  for (const Computation* computation : computations) {
    const Runs here = runs[computation->id()];
    for (const Instruction* instruction : computation->instructions()) {
      ForEachCall(instruction, trips, [&](const Computation* callee, Runs by) {
        runs[callee->id()].all += here.all * by.all;
        runs[callee->id()].unfused += here.unfused * by.unfused;
      });
    }
  }
  return runs;
}

// By instruction id: one run of it, with its callees.
std::vector<Cost> CostsWithCallees(const Module& module,
                                   const TripCounts& trips,
                                   const CustomCalls* custom_calls) {
  const DeviceGrid grid = DeviceGridOf(module);
  std::vector<Cost> costs(module.instruction_id_limit());
  std::vector<Cost> totals(module.computation_id_limit());
  for (const Computation* computation : module.ComputationsInPostOrder()) {
    for (const Instruction* instruction : computation->instructions()) {
      Cost& cost = costs[instruction->id()];
      ForEachCall(instruction, trips, [&](const Computation* callee, Runs by) {
        cost += Times(totals[callee->id()], by);
      });
      cost += CostOfOneRun(instruction, grid, custom_calls);
      totals[computation->id()] += cost;
    }
  }
  return costs;
}

}  // namespace

Cost& Cost::operator+=(const Cost& other) {
  instructions += other.instructions;
  flops += other.flops;
  bytes += other.bytes;
  bytes_sent += other.bytes_sent;
  return *this;
}

ModuleCost EstimateCost(const Module& module, const CustomCalls* custom_calls,
                        const TripCounts& trips) {
  const DeviceGrid grid = DeviceGridOf(module);
  const std::vector<Runs> runs = CountRuns(module, trips);
  std::vector<Computation*> computations = module.ComputationsInPostOrder();
  absl::c_reverse(computations);
  ModuleCost sums;
  for (const Computation* computation : computations) {
    for (const Instruction* instruction : computation->instructions()) {
      const Cost cost = Times(CostOfOneRun(instruction, grid, custom_calls),
                              runs[computation->id()]);
      if (IsExchange(instruction))
        sums.exchanges.push_back({instruction, cost.bytes_sent});
      sums.total += cost;
      for (const auto& [key, value] : instruction->attributes())
        sums.by_attribute[key.view()][value.view()] += cost;
    }
  }
  return sums;
}

std::vector<Cost> EstimateEachInstruction(const Module& module,
                                          const CustomCalls* custom_calls) {
  return CostsWithCallees(module, {}, custom_calls);
}

CostBreakdown BreakDownCost(const Module& module, TripCounts trips,
                            const CustomCalls* custom_calls) {
  const DeviceGrid grid = DeviceGridOf(module);
  const std::vector<Runs> runs = CountRuns(module, trips);
  CostBreakdown parts;
  parts.own.resize(module.instruction_id_limit());
  parts.with_callees = CostsWithCallees(module, trips, custom_calls);
  for (const Runs& each : runs) parts.runs.push_back(each.all);
  for (const Computation* computation : module.computations()) {
    const Runs here = runs[computation->id()];
    for (const Instruction* instruction : computation->instructions()) {
      const uint32_t id = instruction->id();
      parts.own[id] =
          Times(CostOfOneRun(instruction, grid, custom_calls), here);
      parts.with_callees[id] = Times(parts.with_callees[id], here);
      parts.total += parts.own[id];
    }
  }
  parts.trips = std::move(trips);
  return parts;
}

}  // namespace hlopipe
