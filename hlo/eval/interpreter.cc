#include "hlo/eval/interpreter.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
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
#include "hlo/ops/custom_calls.h"
#include "hlo/verify/late_binding.h"

namespace hlopipe::eval_internal {
namespace {

// What it takes to run any instruction, in scalar operations.
constexpr double kStepWork = 32;
// How deeply reducers, comparators and the like may use others in turn. Only
// they recurse.
constexpr int kMaxNesting = 64;

bool IsExactly(const Literal& array, Shape shape) {
  return array.type() == shape.type() &&
         (array.dims() == shape.dims() ||
          (shape.is_dynamic() && Fits(array, shape)));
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
  DimVector dims(shape.dims().begin(), shape.dims().end());
  for (int64_t d = 0; d < shape.rank(); ++d) {
    if (shape.is_dynamic_dim(d)) dims[d] = value.dims()[d];
  }
  if (!value.is_splat() || Dims(dims) != value.dims()) {
    const double count = CheckedElementCount(dims);
    HLOPIPE_RETURN_IF_ERROR(
        budget.Charge({count, 2 * count * ByteWidth(shape.type())}));
  }
  return budget.Hold(Resize(Convert(value, shape.type()), dims),
                     /*is_fresh=*/false);
}

bool IsPromised(const Literal& slot) {
  return slot.type() == ElementType::kInvalid;
}

// For a value that a function of the user's has made.
absl::StatusOr<Literal> Adopt(Literal value, Shape shape, Budget& budget) {
  if (Fits(value, shape))
    return budget.Hold(std::move(value), /*is_fresh=*/false);
  return InvalidArgument("the function that computes it gave ",
                         value.GetShape(shape.context()), ", not ", shape);
}

absl::StatusOr<Literal> EvaluateCustomCall(
    const Instruction* call, const CustomCallDefinition& definition,
    absl::Span<const Literal> operands, Budget& budget) {
  HLOPIPE_RETURN_IF_ERROR(CheckAttributesAreKnown(call->spec()));
  if (definition.check) HLOPIPE_RETURN_IF_ERROR(definition.check(call));
  const Shape shape = call->shape();
  const auto bytes = static_cast<double>(shape.ByteSize());
  HLOPIPE_RETURN_IF_ERROR(budget.Charge(
      {definition.flops ? definition.flops(call) : bytes, bytes}));
  HLOPIPE_ASSIGN_OR_RETURN(Literal value, definition.evaluate(call, operands));
  return Adopt(std::move(value), shape, budget);
}

}  // namespace

absl::Status Blame(const absl::Status& status, const Instruction* instruction) {
  if (GetErrorSite(status).instruction_id) return status;
  return AtInstruction(
      WithContext(status, absl::StrCat("cannot evaluate %", instruction->name(),
                                       " in %", instruction->parent()->name())),
      instruction);
}

absl::Status CheckValues(absl::Span<const Literal> values,
                         absl::Span<Instruction* const> places,
                         std::string_view noun, std::string_view owner) {
  if (values.size() != places.size())
    return InvalidArgument("%", owner, " takes ", places.size(), " ", noun,
                           places.size() == 1 ? "" : "s", ", but got ",
                           values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const Shape shape = places[i]->shape();
    if (!Fits(values[i], shape))
      return InvalidArgument(noun, " ", i, " of %", owner, " is ",
                             values[i].GetShape(shape.context()), ", but %",
                             places[i]->name(), " is ", shape);
  }
  return absl::OkStatus();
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

Interpreter::Interpreter(Evaluation& evaluation, Device& device)
    : Runtime(evaluation.budget, device), evaluation_(evaluation) {}
Interpreter::~Interpreter() = default;

absl::StatusOr<Literal> Interpreter::Evaluate(const Instruction* instruction,
                                              Values operands) {
  if (CallsOnArrays(instruction->opcode()))
    return Evaluate(instruction->spec(), std::move(operands));
  HLOPIPE_ASSIGN_OR_RETURN(Literal value, Compute(instruction, operands));
  return Conform(std::move(value), instruction->shape(), budget());
}

absl::StatusOr<Literal> Interpreter::Evaluate(const InstructionSpec& spec,
                                              Values operands) {
  Literal value;
  if (CallsOnArrays(spec.opcode)) {
    HLOPIPE_RETURN_IF_ERROR(Enter(spec, std::move(operands)));
    HLOPIPE_ASSIGN_OR_RETURN(value, Run(frames_.size() - 1));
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
  absl::StatusOr<Literal> value = Run(frames_.size() - 1);
  --nesting_;
  if (!value.ok()) return value;
  return Conform(*std::move(value), computation->root()->shape(), budget());
}

absl::Status Interpreter::Start(const InstructionSpec& caller,
                                Values operands) {
  result_shape_ = caller.shape;
  return Enter(caller, std::move(operands));
}

absl::StatusOr<Interpreter::Pause> Interpreter::Resume() {
  HLOPIPE_ASSIGN_OR_RETURN(Literal value, Run(0));
  if (pause_) return *std::exchange(pause_, std::nullopt);
  HLOPIPE_ASSIGN_OR_RETURN(value,
                           Conform(std::move(value), result_shape_, budget()));
  return Pause{.reason = Pause::kFinished, .values = {std::move(value)}};
}

absl::Status Interpreter::Fulfil(size_t slot, Shape shape, Literal value) {
  // The elements of a tuple are conformed when they are taken out of it.
  if (shape.is_array() && !IsExactly(value, shape)) {
    HLOPIPE_ASSIGN_OR_RETURN(value, Conform(std::move(value), shape, budget()));
  }
  slots_[slot] = std::move(value);
  return absl::OkStatus();
}

const Plan& Interpreter::PlanOf(const Computation* computation) {
  std::unique_ptr<Plan>& plan = evaluation_.plans[computation->id()];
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

absl::StatusOr<Literal> Interpreter::Run(size_t outer_frames) {
  while (!pause_) {
    size_t current = frames_.size() - 1;
    absl::Status status;
    if (MayPause() && AwaitsPromise()) break;
    if (frames_[current].steps_left > 0) {
      status = RunStep();
    } else if (std::optional<Literal> value = Leave()) {
      if (current-- == outer_frames) return *std::move(value);
      status = FinishStep(*std::move(value));
    }
    if (!status.ok()) return Blame(status, frames_[current].step().instruction);
  }
  return Literal();
}

bool Interpreter::AwaitsPromise() {
  const Frame& frame = frames_.back();
  const auto awaits = [&](uint32_t slot) {
    if (IsPromised(slots_[frame.first_slot + slot]))
      pause_ = {.reason = Pause::kAwaits, .slot = frame.first_slot + slot};
    return pause_.has_value();
  };
  if (frame.steps_left == 0) return awaits(frame.plan->root_slot);
  const Plan::Step& step = frame.step();
  for (size_t i = 0; i < step.instruction->num_operands(); ++i) {
    if (awaits(frame.plan->reads[step.first_read + i].slot)) return true;
  }
  return false;
}

absl::Status Interpreter::RunStep() {
  Frame& frame = frames_.back();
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
  if (MayPause() && evaluation_.involves_others(instruction)) {
    HLOPIPE_RETURN_IF_ERROR(CheckAttributesAreKnown(instruction->spec()));
    pause_ = {Pause::kAsks, frame.first_slot + step.slot, instruction,
              std::move(operands)};
    slots[step.slot] = Literal();
    --frame.steps_left;
    return absl::OkStatus();
  }
  if (CallsOnArrays(instruction->opcode()))
    return Enter(instruction->spec(), std::move(operands));
  HLOPIPE_ASSIGN_OR_RETURN(Literal value, Compute(instruction, operands));
  return FinishStep(std::move(value));
}

absl::StatusOr<Literal> Interpreter::DrawAfterEarlierRuns(
    const Instruction* instruction, Values& operands) {
  absl::uint128& state = device().rng_state;
  state += evaluation_.earlier_draws;
  absl::StatusOr<Literal> value =
      Apply({instruction->spec(), absl::MakeSpan(operands), *this});
  // With several devices, it is the one that drew most that counts.
  uint64_t& draws = *evaluation_.random_draws;
  draws = std::max(draws, absl::Uint128Low64(state - Device().rng_state));
  state -= evaluation_.earlier_draws;
  return value;
}

absl::StatusOr<Literal> Interpreter::Compute(const Instruction* instruction,
                                             Values& operands) {
  if (evaluation_.custom_calls != nullptr) {
    const CustomCallDefinition* definition =
        evaluation_.custom_calls->Find(instruction);
    if (definition != nullptr && definition->evaluate)
      return EvaluateCustomCall(instruction, *definition, operands, budget());
  }
  const bool draws = instruction->is(Opcode::kRng) ||
                     instruction->is(Opcode::kRngGetAndUpdateState);
  if (draws && evaluation_.random_draws != nullptr && !evaluation_.outside)
    return DrawAfterEarlierRuns(instruction, operands);
  if (!evaluation_.outside)
    return Apply({instruction->spec(), absl::MakeSpan(operands), *this});
  if (!draws) {
    Values consumed = operands;
    absl::StatusOr<Literal> value =
        Apply({instruction->spec(), absl::MakeSpan(consumed), *this});
    if (!absl::IsUnimplemented(value.status())) return value;
  }
  HLOPIPE_ASSIGN_OR_RETURN(
      Literal value, evaluation_.outside(instruction, operands, device()));
  return Adopt(std::move(value), instruction->shape(), budget());
}

absl::Status Interpreter::FinishStep(Literal value) {
  Frame& frame = frames_.back();
  HLOPIPE_RETURN_IF_ERROR(Fulfil(frame.first_slot + frame.step().slot,
                                 frame.step().instruction->shape(),
                                 std::move(value)));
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
