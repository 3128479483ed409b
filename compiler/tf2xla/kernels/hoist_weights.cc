#include "compiler/tf2xla/kernels/hoist_weights.h"

#include <cstddef>
#include <cstdint>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/field.h"
#include "passes/core/markers.h"

namespace hlopipe::internal {
namespace {

using enum Opcode;
using Instructions = std::vector<Instruction*>;

bool CanTakeMoreOperands(const Instruction* caller) {
  if (caller->is(kCall)) return !caller->attributes().Find("composite.name");
  return (caller->is(kWhile) || caller->is(kConditional)) &&
         caller->sharding().empty();
}

class Hoister {
 public:
  explicit Hoister(Module& program)
      : program_(program), taken_by_(program.computation_id_limit()) {}

  // Its callees must have had their turn.
  void Hoist(Computation* computation,
             absl::FunctionRef<bool(const Literal&)> is_weight) {
    computation_ = computation;
    parameter_of_.clear();
    parameters_.assign(computation->parameters().begin(),
                       computation->parameters().end());
    Instructions originals;
    for (Instruction* instruction : computation->instructions())
      originals.push_back(instruction);
    for (Instruction* instruction : originals) {
      const Literal* literal = instruction->literal();
      if (literal != nullptr && instruction->shape().is_array() &&
          is_weight(*literal)) {
        weights_.push_back({*literal, instruction->annotations()});
        shapes_.push_back(instruction->shape());
        Replace(instruction, ParameterOf(std::ssize(weights_) - 1));
      } else if (absl::c_any_of(instruction->callees(),
                                [&](const auto* callee) {
                                  return !taken_by_[callee->id()].empty();
                                })) {
        Replace(instruction, instruction->is(kCall) ? NewCall(instruction)
                             : instruction->is(kWhile)
                                 ? NewLoop(instruction)
                                 : NewBranches(instruction));
      }
    }
    program_.SetParameters(computation, parameters_);
  }

  std::vector<HoistedWeight> TakenBy(const Computation* computation) const {
    std::vector<HoistedWeight> weights;
    for (const int weight : taken_by_[computation->id()])
      weights.push_back(weights_[weight]);
    return weights;
  }

 private:
  // Emits into a computation, in front of `before` or at its end.
  struct Place {
    Instruction* Add(const InstructionSpec& spec) const {
      Instruction* added =
          program.AddInstruction(computation, spec, {}, before);
      program.SetAnnotations(added, {.metadata = metadata});
      return added;
    }
    Instruction* Parameter(int64_t number, Shape shape) const {
      return Add(
          {kParameter,
           shape,
           {},
           Properties::Of(program.context(), field::kParameterNumber, number)});
    }
    Instruction* Element(Instruction* tuple, int64_t index) const {
      return Add(
          {kGetTupleElement,
           tuple->shape().elements()[index],
           {tuple},
           Properties::Of(program.context(), field::kTupleIndex, index)});
    }
    Instruction* Tuple(const Instructions& elements) const {
      std::vector<Shape> shapes;
      for (const Instruction* element : elements)
        shapes.push_back(element->shape());
      return Add({kTuple, Shape::Tuple(program.context(), shapes), elements});
    }

    Module& program;
    Computation* computation;
    Instruction* before;
    Metadata metadata;
  };

  Place Before(Instruction* instruction) const {
    return {program_, computation_, instruction, instruction->metadata()};
  }

  void Replace(Instruction* old_value, Instruction* new_value) {
    program_.ReplaceAllUses(old_value, new_value);
    program_.Erase(old_value);
  }

  Instruction* ParameterOf(int weight) {
    Instruction*& parameter = parameter_of_[weight];
    if (parameter != nullptr) return parameter;
    const Place top = {program_, computation_, computation_->first(),
                       weights_[weight].annotations.metadata};
    parameter = top.Parameter(std::ssize(parameters_), shapes_[weight]);
    parameters_.push_back(parameter);
    taken_by_[computation_->id()].push_back(weight);
    return parameter;
  }

  void AppendWeights(const Computation* callee, Instructions& operands) {
    for (const int weight : taken_by_[callee->id()])
      operands.push_back(ParameterOf(weight));
  }

  // A copy of `caller` with other operands and callees.
  Instruction* Recall(Instruction* caller, Shape shape,
                      const Instructions& operands,
                      absl::Span<Computation* const> callees) {
    Instruction* copy = Before(caller).Add(
        {caller->opcode(), shape, operands, caller->properties(), callees});
    program_.SetAnnotations(copy, caller->annotations());
    return copy;
  }

  // A computation of one tuple, which calls `callee` with the first element and
  // with its weights, the elements from `first_weight` on. The body of a loop
  // gives the tuple back, with the result for its first element.
  Computation* Unpacking(Computation* callee, const Instruction* tuple,
                         size_t first_weight, bool is_body = false) {
    const Place place = {
        program_, program_.AddComputation(program_.FreshName(callee->name())),
        nullptr, tuple->metadata()};
    Instruction* parameter = place.Parameter(0, tuple->shape());
    Instructions elements;
    while (elements.size() < tuple->operands().size())
      elements.push_back(place.Element(parameter, std::ssize(elements)));
    Instructions operands = {elements[0]};
    for (size_t i = 0; i < taken_by_[callee->id()].size(); ++i)
      operands.push_back(elements[first_weight + i]);
    elements[0] =
        place.Add({kCall, callee->root()->shape(), operands, {}, {callee}});
    program_.SetParameters(place.computation, {parameter});
    program_.SetRoot(place.computation,
                     is_body ? place.Tuple(elements) : elements[0]);
    return place.computation;
  }

  Instruction* NewCall(Instruction* call) {
    Instructions operands(call->operands().begin(), call->operands().end());
    AppendWeights(call->callees()[0], operands);
    return Recall(call, call->shape(), operands, call->callees());
  }

  Instruction* NewLoop(Instruction* loop) {
    Computation* condition = loop->callees()[0];
    Computation* body = loop->callees()[1];
    Instructions elements = {loop->operand(0)};
    AppendWeights(condition, elements);
    const size_t first_of_body = elements.size();
    AppendWeights(body, elements);
    Instruction* state = Before(loop).Tuple(elements);
    return Before(loop).Element(
        Recall(loop, state->shape(), {state},
               {Unpacking(condition, state, 1),
                Unpacking(body, state, first_of_body, /*is_body=*/true)}),
        0);
  }

  Instruction* NewBranches(Instruction* conditional) {
    Instructions operands = {conditional->operand(0)};
    std::vector<Computation*> branches;
    for (Computation* branch : conditional->callees()) {
      Instructions elements = {conditional->operand(operands.size())};
      AppendWeights(branch, elements);
      operands.push_back(Before(conditional).Tuple(elements));
      branches.push_back(Unpacking(branch, operands.back(), 1));
    }
    return Recall(conditional, conditional->shape(), operands, branches);
  }

  Module& program_;
  // These two go by the numbers of the weights.
  std::vector<HoistedWeight> weights_;
  std::vector<Shape> shapes_;
  // By a computation's id, the weights that are its last parameters.
  std::vector<std::vector<int>> taken_by_;
  // The computation whose turn it is.
  Computation* computation_ = nullptr;
  Instructions parameters_;
  absl::flat_hash_map<int, Instruction*> parameter_of_;
};

}  // namespace

std::vector<HoistedWeight> HoistWeights(
    Module& program, absl::FunctionRef<bool(const Literal&)> is_weight) {
  const std::vector<Computation*> order = program.ComputationsInPostOrder();
  std::vector<bool> keeps_signature(program.computation_id_limit());
  for (const Computation* computation : std::views::reverse(order)) {
    for (const Instruction* instruction : computation->instructions()) {
      if (IsManualBoundary(instruction)) return {};
      for (const Computation* callee : instruction->callees()) {
        if (keeps_signature[computation->id()] ||
            !CanTakeMoreOperands(instruction))
          keeps_signature[callee->id()] = true;
      }
    }
  }
  Hoister hoister(program);
  for (Computation* computation : order) {
    if (!keeps_signature[computation->id()])
      hoister.Hoist(computation, is_weight);
  }
  return hoister.TakenBy(program.entry());
}

}  // namespace hlopipe::internal
