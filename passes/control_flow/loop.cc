#include "passes/control_flow/loop.h"

#include <cstdint>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "passes/cleanup/unused_results.h"
#include "passes/control_flow/loop_config.h"
#include "passes/core/match.h"

namespace hlopipe {
namespace {

class LoopRebuilder {
 public:
  LoopRebuilder(const Loop& loop, const LoopEdit& edit, Rewriter& rewriter)
      : loop_(loop), edit_(edit), rewriter_(rewriter), kept_(loop.size()) {
    for (int64_t i = 0; i < loop.size(); ++i) kept_[i] = edit.source[i] == i;
    new_indices_ = IndicesAmongKept(kept_);
    for (int64_t i = 0; i < loop.size(); ++i) {
      if (edit.source[i] != LoopEdit::kDropped)
        new_indices_[i] = new_indices_[edit.source[i]];
    }
  }

  bool Run() {
    std::vector<Instruction*> initial;
    for (int64_t i = 0; i < loop_.size(); ++i) {
      if (kept_[i]) initial.push_back(InitialValue(loop_, i, rewriter_));
    }
    for (const auto& [inside, outside] : edit_.hoisted) {
      hoisted_indices_[inside->id()] = initial.size();
      initial.push_back(outside);
    }
    Instruction* old_loop = loop_.instruction();
    Instruction* old_state = old_loop->operand(0);
    Instruction* state =
        old_state->is(Opcode::kTuple)
            ? rewriter_.CopyAs(old_state, {Opcode::kTuple, {}, initial})
            : rewriter_.Tuple(initial);
    Computation* const callees[] = {Convert(loop_.condition(), state->shape()),
                                    Convert(loop_.body(), state->shape())};
    return ReplaceBy(rewriter_.CopyAs(
        old_loop,
        {Opcode::kWhile, {}, {state}, old_loop->properties(), callees}));
  }

 private:
  Computation* Convert(const Computation* old, Shape state) {
    const auto copy = [&](Instructions parameters) {
      return rewriter_.CopyBody(
          old, parameters, nullptr,
          [&](Instruction* original, Instructions operands) {
            return Edit(original, operands, parameters[0]);
          });
    };
    return rewriter_.NewComputation(old->name(), {state}, copy, old);
  }

  std::optional<Instruction*> Edit(Instruction* original, Instructions operands,
                                   Instruction* parameter) {
    if (const std::optional<int64_t> element = Loop::ElementReadBy(original)) {
      if (edit_.sunk[*element]) return CopyConstant(loop_.initial(*element));
      if (new_indices_[*element] < 0) return nullptr;
      return rewriter_.CopyAs(
          original, {Opcode::kGetTupleElement,
                     {},
                     {parameter},
                     Properties::Of(rewriter_.context(), field::kTupleIndex,
                                    new_indices_[*element])});
    }
    if (const auto found = hoisted_indices_.find(original->id());
        found != hoisted_indices_.end()) {
      return hoisted_reads_.emplace_back(
          rewriter_.GetTupleElement(parameter, found->second));
    }
    if (original != loop_.body()->root()) return std::nullopt;
    std::vector<Instruction*> next = OnlyKept(operands, kept_);
    next.insert(next.end(), hoisted_reads_.begin(), hoisted_reads_.end());
    return rewriter_.CopyAs(original, {Opcode::kTuple, {}, next});
  }

  Instruction* CopyConstant(Instruction* value) {
    if (value->is(Opcode::kConstant)) return rewriter_.Copy(value, {});
    return rewriter_.Copy(value, {rewriter_.Copy(value->operand(0), {})});
  }

  bool ReplaceBy(Instruction* new_loop) {
    const std::vector<bool> used = UsedElements(loop_.instruction());
    bool has_all = IsOnlyTakenApart(loop_.instruction());
    for (int64_t i = 0; i < loop_.size(); ++i)
      has_all &= !used[i] || new_indices_[i] >= 0;
    if (has_all) return rewriter_.ReplaceElements(new_loop, new_indices_);
    std::vector<Instruction*> results;
    for (int64_t i = 0; i < loop_.size(); ++i) {
      results.push_back(
          new_indices_[i] >= 0
              ? rewriter_.GetTupleElement(new_loop, new_indices_[i])
              : InitialValue(loop_, i, rewriter_));
    }
    return rewriter_.ReplaceUnguarded(rewriter_.Tuple(results));
  }

  const Loop& loop_;
  const LoopEdit& edit_;
  Rewriter& rewriter_;
  std::vector<bool> kept_;
  DimVector new_indices_;
  absl::flat_hash_map<uint32_t, int64_t> hoisted_indices_;
  std::vector<Instruction*> hoisted_reads_;
};

}  // namespace

std::optional<Loop> Loop::Of(Instruction* instruction) {
  if (!instruction->is(Opcode::kWhile)) return std::nullopt;
  const Loop loop(instruction);
  const Instruction* result = loop.body()->root();
  if (!result->is(Opcode::kTuple) || result->num_uses() > 0 ||
      !IsOnlyTakenApart(loop.body()->parameter(0)) ||
      !IsOnlyTakenApart(loop.condition()->parameter(0)))
    return std::nullopt;
  return loop;
}

Instruction* Loop::initial(int64_t element) const {
  const Instruction* state = instruction_->operand(0);
  return state->is(Opcode::kTuple) ? state->operand(element) : nullptr;
}

std::optional<int64_t> Loop::ElementReadBy(const Instruction* instruction) {
  if (!instruction->is(Opcode::kGetTupleElement) ||
      !instruction->operand(0)->is(Opcode::kParameter))
    return std::nullopt;
  return instruction->Get(field::kTupleIndex);
}

Loop::Dependencies Loop::DependenciesOf(
    std::vector<const Instruction*> values) const {
  Dependencies found = {std::vector<bool>(size())};
  while (!values.empty()) {
    const Instruction* value = values.back();
    values.pop_back();
    if (!found.instruction_ids.insert(value->id()).second) continue;
    if (const std::optional<int64_t> element = ElementReadBy(value)) {
      found.elements[*element] = true;
      values.push_back(next(*element));
    } else {
      values.insert(values.end(), value->operands().begin(),
                    value->operands().end());
    }
  }
  return found;
}

LoopEdit::LoopEdit(const Loop& loop) : source(loop.size()), sunk(loop.size()) {
  absl::c_iota(source, 0);
}

bool MayOrderEffects(const Instruction* input) {
  return input == nullptr || !input->shape().is_array() ||
         !(input->is(Opcode::kParameter) || Loop::ElementReadBy(input) ||
           ConstantOf(input) != nullptr);
}

bool MayRebuild(const Loop& loop, const Rewriter& rewriter) {
  const Instruction* instruction = loop.instruction();
  // A domain names the shardings of the whole state.
  if (rewriter.layouts_fixed() ||
      rewriter.call_graph().Holds(
          instruction, CallGraph::kSendOrRecv | CallGraph::kDomain) ||
      !IgnoresElements(instruction->Get(field::kBackendConfig)) ||
      instruction->properties().Has(Field::kUnknownFields))
    return false;
  for (const Instruction* state :
       {loop.instruction(), instruction->operand(0), loop.body()->root(),
        loop.body()->parameter(0), loop.condition()->parameter(0)}) {
    if (state->has_control_edges() || !state->sharding().empty()) return false;
    // The new loop has one shape for all of these.
    if (!Compatible(state->shape(), instruction->shape())) return false;
    for (const Instruction* user :
         state->is(Opcode::kParameter) ? state->users() : UserRange(nullptr)) {
      if (user->has_control_edges()) return false;
    }
  }
  return true;
}

bool Rebuild(const Loop& loop, const LoopEdit& edit, Rewriter& rewriter) {
  return rewriter.MayAbsorb(loop.instruction(), {}) &&
         LoopRebuilder(loop, edit, rewriter).Run();
}

Instruction* InitialValue(const Loop& loop, int64_t element,
                          Rewriter& rewriter) {
  Instruction* initial = loop.initial(element);
  return initial != nullptr ? initial
                            : rewriter.GetTupleElement(
                                  loop.instruction()->operand(0), element);
}

}  // namespace hlopipe
