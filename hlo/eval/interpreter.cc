#include "hlo/eval/interpreter.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/eval/arrays.h"
#include "hlo/ir/error_site.h"
#include "hlo/ops/control_flow.h"
#include "hlo/verify/late_binding.h"

namespace hlopipe::eval_internal {
namespace {

// What it takes to run any instruction, in scalar operations.
constexpr double kStepWork = 32;
// How deeply reducers, comparators and the like may use others in turn. Only
// they recurse.
constexpr int kMaxNesting = 64;

bool MayHaveEffect(const Instruction* instruction) {
  return instruction->has_own_side_effect() ||
         CallsOnArrays(instruction->opcode());
}

bool IsExactly(const Literal& array, Shape shape) {
  return array.type() == shape.type() &&
         (array.dims() == shape.dims() || shape.is_dynamic());
}

// The verifier lets a value differ from its shape in the precision of floats,
// and in which dimensions are dynamic.
absl::StatusOr<Literal> Conform(Literal value, Shape shape, Budget& budget) {
  if (shape.is_tuple()) {
    HLOPIPE_RETURN_IF_ERROR(budget.Charge({.work = 1.0 * shape.leaf_count()}));
    std::vector<Literal> elements;
    for (const Literal& element : value.elements()) {
      HLOPIPE_ASSIGN_OR_RETURN(
          Literal conformed,
          Conform(element, shape.element(elements.size()), budget));
      elements.push_back(std::move(conformed));
    }
    return Literal::Tuple(std::move(elements));
  }
  if (!shape.is_array() || IsExactly(value, shape)) return value;
  const Dims dims = shape.is_dynamic() ? value.dims() : shape.dims();
  if (!value.is_splat() || dims != value.dims()) {
    const double count = CheckedElementCount(dims);
    HLOPIPE_RETURN_IF_ERROR(
        budget.Charge({count, 2 * count * ByteWidth(shape.type())}));
  }
  return budget.Hold(Resize(Convert(value, shape.type()), dims),
                     /*is_fresh=*/false);
}

}  // namespace

absl::Status Blame(const absl::Status& status, const Instruction* instruction) {
  if (GetErrorSite(status).instruction_id) return status;
  return AtInstruction(
      WithContext(status, absl::StrCat("cannot evaluate %", instruction->name(),
                                       " in %", instruction->parent()->name())),
      instruction);
}

// The instructions that matter, and where a frame keeps their values. The
// arguments are in the first slots.
struct Interpreter::Plan {
  struct Read {
    uint32_t slot;
    bool is_last;
  };
  struct Step {
    const Instruction* instruction;
    uint32_t slot;
    uint32_t first_read;  // It has one for each operand.
  };

  explicit Plan(const Computation* computation);

  std::vector<Step> steps;  // Last first.
  std::vector<Read> reads;
  uint32_t num_slots;
  uint32_t root_slot;
};

// Walks backwards, so that the first read that it meets is a value's last, and
// a slot is free again once it passes the value's definition.
Interpreter::Plan::Plan(const Computation* computation)
    : num_slots(computation->parameters().size()) {
  absl::flat_hash_map<uint32_t, uint32_t> live;
  std::vector<uint32_t> free_slots;
  const auto read = [&](const Instruction* value) -> Read {
    const auto [entry, is_last] = live.try_emplace(value->id(), 0);
    if (!is_last) return {entry->second, false};
    if (value->is(Opcode::kParameter)) {
      entry->second = value->Get(field::kParameterNumber);
    } else if (free_slots.empty()) {
      entry->second = num_slots++;
    } else {
      entry->second = free_slots.back();
      free_slots.pop_back();
    }
    return {entry->second, true};
  };
  root_slot = read(computation->root()).slot;
  for (const Instruction* instruction = computation->last();
       instruction != nullptr; instruction = instruction->previous()) {
    if (!live.contains(instruction->id()) && !MayHaveEffect(instruction))
      continue;
    const uint32_t slot = read(instruction).slot;
    live.erase(instruction->id());
    if (!instruction->is(Opcode::kParameter)) free_slots.push_back(slot);
    const uint32_t first_read = reads.size();
    steps.push_back({instruction, slot, first_read});
    reads.resize(first_read + instruction->num_operands());
    for (size_t i = instruction->num_operands(); i-- > 0;)
      reads[first_read + i] = read(instruction->operand(i));
  }
}

struct Interpreter::Frame {
  const Plan::Step& step() const { return plan->steps[steps_left - 1]; }

  const Plan* plan;
  size_t steps_left;
  size_t first_slot;
  InstructionSpec caller;
  // A loop's state while its condition runs, or an async-start's operands.
  Literal saved;
};

Interpreter::Interpreter(const EvaluationLimits& limits) : Runtime(limits) {}
Interpreter::~Interpreter() = default;

absl::StatusOr<Literal> Interpreter::Evaluate(const InstructionSpec& spec,
                                              Values operands) {
  Literal value;
  if (CallsOnArrays(spec.opcode)) {
    HLOPIPE_RETURN_IF_ERROR(Enter(spec, std::move(operands)));
    HLOPIPE_ASSIGN_OR_RETURN(value, Run());
  } else {
    HLOPIPE_ASSIGN_OR_RETURN(value,
                             Apply({spec, absl::MakeSpan(operands), *this}));
  }
  return Conform(std::move(value), spec.shape, budget());
}

absl::StatusOr<Literal> Interpreter::Call(const Computation* computation,
                                          Values arguments) {
  if (nesting_ == kMaxNesting)
    return ResourceExhausted(
        "reducers, comparators, maps and scans are nested deeper than the "
        "limit of ",
        kMaxNesting);
  Push({Opcode::kCall}, computation, std::move(arguments));
  ++nesting_;
  absl::StatusOr<Literal> value = Run();
  --nesting_;
  if (!value.ok()) return value;
  return Conform(*std::move(value), computation->root()->shape(), budget());
}

const Interpreter::Plan& Interpreter::PlanOf(const Computation* computation) {
  std::unique_ptr<Plan>& plan = plans_[computation->id()];
  if (plan == nullptr) plan = std::make_unique<Plan>(computation);
  return *plan;
}

absl::Status Interpreter::Enter(const InstructionSpec& caller,
                                Values operands) {
  HLOPIPE_RETURN_IF_ERROR(CheckAttributesAreKnown(caller));
  const Computation* callee = caller.callees[0];
  Literal saved;
  if (caller.opcode == Opcode::kConditional) {
    const size_t branch = BranchFor(operands[0], caller.callees.size());
    callee = caller.callees[branch];
    operands = Values{std::move(operands[branch + 1])};
  } else if (caller.opcode == Opcode::kWhile) {
    saved = operands[0];
  } else if (caller.opcode == Opcode::kAsyncStart) {
    if (!IsFullyBound(caller))
      return Unimplemented("some of its operands or results are bound later");
    saved = Literal::Tuple({operands.begin(), operands.end()});
  }
  Push(caller, callee, std::move(operands), std::move(saved));
  return absl::OkStatus();
}

void Interpreter::Push(const InstructionSpec& caller, const Computation* callee,
                       Values arguments, Literal saved) {
  const Plan& plan = PlanOf(callee);
  const size_t first_slot = slots_.size();
  frames_.push_back(
      {&plan, plan.steps.size(), first_slot, caller, std::move(saved)});
  slots_.resize(first_slot + plan.num_slots);
  std::move(arguments.begin(), arguments.end(), slots_.begin() + first_slot);
}

absl::StatusOr<Literal> Interpreter::Run() {
  const size_t outer_frames = frames_.size() - 1;
  while (true) {
    size_t current = frames_.size() - 1;
    absl::Status status;
    if (frames_[current].steps_left > 0) {
      status = RunStep();
    } else if (std::optional<Literal> value = Leave()) {
      if (current-- == outer_frames) return *std::move(value);
      status = FinishStep(*std::move(value));
    }
    if (!status.ok()) return Blame(status, frames_[current].step().instruction);
  }
}

absl::Status Interpreter::RunStep() {
  const Frame& frame = frames_.back();
  const Plan::Step& step = frame.step();
  const Instruction* instruction = step.instruction;
  Literal* slots = slots_.data() + frame.first_slot;
  HLOPIPE_RETURN_IF_ERROR(
      budget().Charge({.work = kStepWork + instruction->num_operands()}));
  if (instruction->is(Opcode::kParameter))
    return FinishStep(std::move(slots[step.slot]));

  Values operands;
  for (size_t i = 0; i < instruction->num_operands(); ++i) {
    const Plan::Read read = frame.plan->reads[step.first_read + i];
    if (read.is_last) {
      operands.push_back(std::move(slots[read.slot]));
    } else {
      operands.push_back(slots[read.slot]);
    }
  }
  if (CallsOnArrays(instruction->opcode()))
    return Enter(instruction->spec(), std::move(operands));
  HLOPIPE_ASSIGN_OR_RETURN(
      Literal value,
      Apply({instruction->spec(), absl::MakeSpan(operands), *this}));
  return FinishStep(std::move(value));
}

absl::Status Interpreter::FinishStep(Literal value) {
  Frame& frame = frames_.back();
  const Shape shape = frame.step().instruction->shape();
  // The elements of a tuple are conformed when they are taken out of it.
  if (shape.is_array() && !IsExactly(value, shape)) {
    HLOPIPE_ASSIGN_OR_RETURN(value, Conform(std::move(value), shape, budget()));
  }
  slots_[frame.first_slot + frame.step().slot] = std::move(value);
  --frame.steps_left;
  return absl::OkStatus();
}

std::optional<Literal> Interpreter::Leave() {
  Frame frame = std::move(frames_.back());
  frames_.pop_back();
  Literal value = std::move(slots_[frame.first_slot + frame.plan->root_slot]);
  slots_.resize(frame.first_slot);

  const InstructionSpec& caller = frame.caller;
  if (caller.opcode == Opcode::kAsyncStart)
    return TupleStartingWith({frame.saved, value}, caller.shape);
  if (caller.opcode != Opcode::kWhile) return value;
  Values state;
  if (frame.saved.type() == ElementType::kInvalid) {  // That was the body.
    state.push_back(value);
    Push(caller, caller.callees[0], std::move(state), std::move(value));
  } else if (value.GetInt()) {
    state.push_back(std::move(frame.saved));
    Push(caller, caller.callees[1], std::move(state));
  } else {
    return std::move(frame.saved);
  }
  return std::nullopt;
}

}  // namespace hlopipe::eval_internal
