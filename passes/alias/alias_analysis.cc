#include "passes/alias/alias_analysis.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "hlo/ops/control_flow.h"
#include "passes/schedule/liveness.h"

namespace hlopipe {
namespace {

using enum Opcode;

// One leaf that an instruction makes.
struct Value {
  int64_t same_as;    // Itself, unless a loop or a call only passes it on.
  int64_t first;      // The first value in its buffer.
  int64_t next = -1;  // The one that overwrites it.
  Instruction* definition = nullptr;
  bool is_array = true;
  bool is_writable = true;
  bool is_overwritten = false;
  bool is_returned = false;
  // Once for each time that they read it.
  absl::InlinedVector<Instruction*, 2> readers;
};

void MarkArrays(Shape shape, Value*& value) {
  if (!shape.is_tuple()) {
    value++->is_array = shape.is_array();
    return;
  }
  for (Shape element : shape.elements()) MarkArrays(element, value);
}

}  // namespace

class AliasAnalysis::Finder {
 public:
  Finder(AliasAnalysis& analysis, const Computation* computation)
      : analysis_(analysis),
        computation_(computation),
        role_(analysis.roles_[computation->id()]),
        leaves_(analysis.leaves_),
        results_(computation->root()->shape().leaf_count()),
        homes_(results_.size(), -1) {
    values_.reserve(computation->size());
    for (Instruction* instruction : computation->instructions()) {
      PassesBuffersOn(instruction) ? leaves_.PassOn(instruction)
                                   : Visit(instruction);
    }
    for (size_t i = 0; i < results_.size(); ++i) {
      results_[i] = ValueAt(computation->root(), i);
      values_[results_[i]].is_returned = true;
    }
    FindHomes();
  }

  // Writers whose operand is read-only, or needed later.
  std::vector<Hazards::Operand> UnsafeOperands() {
    std::vector<Ordering> orderings = OrderingsOfWrites();
    KeepUnordered(orderings);
    std::vector<Hazards::Operand> hazards;
    for (size_t i = 0; i < writes_.size(); ++i) {
      const auto& [writer, use] = writes_[i];
      if (MayOverwrite(writer, use) && orderings[i].readers.empty()) continue;
      if (hazards.empty() || hazards.back().writer != writer ||
          hazards.back().index != use.operand)
        hazards.push_back({writer, use.operand});
      hazards.back().leaves.push_back(use.leaf);
    }
    return hazards;
  }

  // Results in the buffer of a constant, the wrong parameter or another result.
  std::vector<Hazards::Result> MisplacedResults() const {
    if (role_ == Role::kReader) return {};
    std::vector<Hazards::Result> hazards;
    std::vector<bool> is_taken(values_.size());
    for (int64_t i = 0; i < std::ssize(results_); ++i) {
      const int64_t first = values_[results_[i]].first;
      const Instruction* definition = DefinitionOf(first);
      const bool is_parameter = definition->is(kParameter);
      if (!values_[first].is_array || first == homes_[i] ||
          (role_ == Role::kCalled && is_parameter && first == results_[i]))
        continue;
      if (definition->is(kConstant) || is_taken[first] ||
          (is_parameter && role_ != Role::kCalled))
        hazards.push_back({i});
      is_taken[first] = true;
    }
    return hazards;
  }

  // Results that are written into a parameter's buffer while it is needed.
  std::vector<Hazards::Result> EarlyResults() {
    std::vector<int64_t> leaves;
    std::vector<Ordering> orderings = OrderingsOfResults(leaves);
    KeepUnordered(orderings);
    std::vector<Hazards::Result> hazards;
    for (size_t i = 0; i < leaves.size(); ++i) {
      std::vector<Instruction*>& readers = orderings[i].readers;
      if (readers.empty()) continue;
      absl::c_sort(readers, [](const Instruction* a, const Instruction* b) {
        return a->id() < b->id();
      });
      readers.erase(std::unique(readers.begin(), readers.end()), readers.end());
      // The copy of the result depends on its writer anyway.
      std::erase(readers, orderings[i].writer);
      if (analysis_.follows_schedule_) readers.clear();
      hazards.push_back({leaves[i], std::move(readers)});
    }
    return hazards;
  }

  std::vector<Ordering> Orderings() {
    std::vector<int64_t> leaves;
    std::vector<Ordering> all = OrderingsOfResults(leaves);
    std::vector<Ordering> of_writes = OrderingsOfWrites();
    for (size_t i = 0; i < writes_.size(); ++i) {
      if (MayOverwrite(writes_[i].first, writes_[i].second))
        all.push_back(std::move(of_writes[i]));
    }
    if (!analysis_.follows_schedule_) KeepUnordered(all);
    std::erase_if(all, [](const Ordering& ordering) {
      return ordering.readers.empty() || ordering.writer->is(kParameter) ||
             ordering.writer->is(kConstant) ||
             absl::c_linear_search(ordering.readers, ordering.writer);
    });
    return all;
  }

  // What the computation does with its parameters, if it has no hazards.
  std::vector<BufferUse> UsesOfParameters() const {
    std::vector<BufferUse> uses;
    std::vector<bool> holds_result(values_.size());
    const auto add = [&](int64_t parameter, std::optional<int64_t> result,
                         bool overwrites) {
      const Instruction* definition = DefinitionOf(parameter);
      uses.push_back(
          {static_cast<size_t>(definition->Get(field::kParameterNumber)),
           parameter - leaves_[definition][0], result, overwrites});
    };
    for (size_t i = 0; i < results_.size(); ++i) {
      const int64_t home =
          homes_[i] >= 0 ? homes_[i] : values_[results_[i]].first;
      if (!DefinitionOf(home)->is(kParameter)) continue;
      holds_result[home] = true;
      add(home, i, results_[i] != home);
    }
    for (int64_t i = 0; i < std::ssize(values_); ++i) {
      if (DefinitionOf(i)->is(kParameter) && values_[i].is_overwritten &&
          !holds_result[i])
        add(i, std::nullopt, true);
    }
    return uses;
  }

 private:
  Instruction* DefinitionOf(int64_t value) const {
    return values_[value].definition;
  }

  // If its readers have run.
  bool MayOverwrite(const Instruction* writer, const BufferUse& use) const {
    const Value& value =
        values_[ValueAt(writer->operand(use.operand), use.leaf)];
    return value.is_writable && !value.is_returned;
  }

  // One for each of writes_.
  std::vector<Ordering> OrderingsOfWrites() const {
    std::vector<Ordering> orderings;
    for (const auto& [writer, use] : writes_) {
      const Value& old =
          values_[ValueAt(writer->operand(use.operand), use.leaf)];
      std::vector readers(old.readers.begin(), old.readers.end());
      // If it reads the value in another way too, it is still in the list.
      readers.erase(absl::c_find(readers, writer));
      orderings.push_back({writer, std::move(readers)});
    }
    return orderings;
  }

  // One for each of `leaves`: the results that are new in a parameter's buffer.
  std::vector<Ordering> OrderingsOfResults(std::vector<int64_t>& leaves) const {
    std::vector<Ordering> orderings;
    for (int64_t i = 0; i < std::ssize(results_); ++i) {
      const int64_t first = values_[results_[i]].first;
      if (homes_[i] < 0 || homes_[i] == first || !values_[first].is_array)
        continue;
      leaves.push_back(i);
      orderings.push_back(OrderingToOverwrite(homes_[i], DefinitionOf(first)));
    }
    return orderings;
  }

  int64_t ValueAt(const Instruction* instruction, int64_t leaf) const {
    return values_[leaves_[instruction][leaf]].same_as;
  }

  std::vector<BufferUse> UsesOf(const Instruction* instruction) const {
    const auto of_callee = [&](size_t index) -> const auto& {
      return analysis_.uses_[instruction->callee(index)->id()];
    };
    if (instruction->is(kWhile)) return of_callee(1);
    if (instruction->is(kCall)) return of_callee(0);
    if (!instruction->is(kConditional)) return InPlaceUses(instruction);
    std::vector<BufferUse> uses;
    for (size_t i = 0; i < instruction->callees().size(); ++i) {
      for (const BufferUse& use : of_callee(i)) {
        if (use.overwrites) uses.push_back({i + 1, use.leaf});
      }
    }
    return uses;
  }

  void Visit(Instruction* instruction) {
    leaves_.Define(instruction, static_cast<int32_t>(values_.size()));
    const absl::Span<const int32_t> own = leaves_[instruction];
    for (const int32_t value : own)
      values_.push_back(
          {.same_as = value, .first = value, .definition = instruction});
    if (!own.empty()) {
      Value* first = &values_[own[0]];
      MarkArrays(instruction->shape(), first);
    }
    if (instruction->is(kConstant) ||
        (instruction->is(kParameter) &&
         (role_ == Role::kReader || role_ == Role::kEntry))) {
      for (int64_t value : own) values_[value].is_writable = false;
    }
    for (const Instruction* operand : instruction->operands()) {
      for (int64_t value : leaves_[operand])
        values_[values_[value].same_as].readers.push_back(instruction);
    }
    std::vector<BufferUse> uses = UsesOf(instruction);
    absl::c_stable_sort(uses, [](const BufferUse& a, const BufferUse& b) {
      return std::tie(a.operand, a.leaf) < std::tie(b.operand, b.leaf);
    });
    for (const BufferUse& use : uses) {
      const int64_t old = ValueAt(instruction->operand(use.operand), use.leaf);
      if (!values_[old].is_array) continue;
      if (use.overwrites) {
        values_[old].is_overwritten = true;
        writes_.emplace_back(instruction, use);
      }
      if (!use.result) continue;
      if (use.overwrites) {
        values_[old].next = own[*use.result];
        values_[own[*use.result]].first = values_[old].first;
      } else {
        values_[own[*use.result]].same_as = old;
      }
    }
  }

  void FindHomes() {
    if (role_ == Role::kLoopBody) {
      for (size_t i = 0; i < homes_.size(); ++i)
        homes_[i] = ValueAt(computation_->parameter(0), i);
    } else if (role_ == Role::kEntry) {
      for (const BufferUse& donation : Donations(analysis_.module_)) {
        const int64_t home =
            ValueAt(computation_->parameter(donation.operand), donation.leaf);
        // A parameter can be donated once.
        if (std::exchange(values_[home].is_writable, true)) continue;
        if (donation.result) homes_[*donation.result] = home;
      }
    }
  }

  // For a `writer` that makes a new value in the buffer of `parameter`.
  Ordering OrderingToOverwrite(int64_t parameter, Instruction* writer) const {
    Ordering ordering = {writer};
    for (int64_t value = parameter; value >= 0; value = values_[value].next) {
      ordering.readers.insert(ordering.readers.end(),
                              values_[value].readers.begin(),
                              values_[value].readers.end());
    }
    if (!writer->shape().is_array()) return ordering;
    const auto is_there = [&](int64_t value) {
      return values_[values_[value].same_as].first == parameter;
    };
    for (size_t i = 0; i < writer->num_operands(); ++i) {
      if (absl::c_any_of(leaves_[writer->operand(i)], is_there) &&
          !MayShareBuffer(writer, i))
        return ordering;
    }
    std::erase(ordering.readers, writer);
    return ordering;
  }

  // Leaves the readers that may not have run before their writer, and the
  // writer itself.
  void KeepUnordered(std::vector<Ordering>& orderings) {
    if (orderings.empty()) return;
    analysis_.marks_.resize(analysis_.module_.instruction_id_limit());
    analysis_.follows_schedule_ ? KeepLater(orderings)
                                : KeepIndependent(orderings);
  }

  void KeepLater(std::vector<Ordering>& orderings) {
    std::vector<uint64_t>& positions = analysis_.marks_;
    uint64_t position = 0;
    for (const Instruction* instruction : computation_->instructions())
      positions[instruction->id()] = position++;
    for (Ordering& ordering : orderings) {
      std::erase_if(ordering.readers, [&](const Instruction* reader) {
        return positions[reader->id()] < positions[ordering.writer->id()];
      });
    }
  }

  // Each sweep follows as many writers as a mask has bits.
  void KeepIndependent(std::vector<Ordering>& orderings) {
    std::vector<Ordering*> open;
    for (Ordering& ordering : orderings) {
      if (!ordering.readers.empty()) open.push_back(&ordering);
    }
    std::vector<uint64_t>& masks = analysis_.marks_;
    for (size_t start = 0; start < open.size(); start += 64) {
      const auto batch = absl::MakeSpan(open).subspan(start, 64);
      for (const Instruction* instruction : computation_->instructions())
        masks[instruction->id()] = 0;
      for (size_t bit = 0; bit < batch.size(); ++bit)
        masks[batch[bit]->writer->id()] |= uint64_t{1} << bit;
      for (const Instruction* later = computation_->last(); later != nullptr;
           later = later->previous()) {
        for (const Instruction* earlier : later->operands())
          masks[earlier->id()] |= masks[later->id()];
        for (const Instruction* earlier : later->control_predecessors())
          masks[earlier->id()] |= masks[later->id()];
      }
      for (size_t bit = 0; bit < batch.size(); ++bit) {
        std::erase_if(batch[bit]->readers, [&](const Instruction* reader) {
          return reader != batch[bit]->writer &&
                 (masks[reader->id()] >> bit & 1) != 0;
        });
      }
    }
  }

  AliasAnalysis& analysis_;
  const Computation* const computation_;
  const Role role_;
  LeafTable& leaves_;  // Indices into values_.
  std::vector<Value> values_;
  std::vector<std::pair<Instruction*, BufferUse>> writes_;
  // For each leaf of the root: its value, and the value of the parameter whose
  // buffer it must have, or -1.
  std::vector<int64_t> results_;
  std::vector<int64_t> homes_;
};

AliasAnalysis::AliasAnalysis(const Module& module)
    : module_(module),
      follows_schedule_(module.config().is_scheduled &&
                        module.buffer_stage() != BufferStage::kNone),
      roles_(module.computation_id_limit(), Role::kReader),
      uses_(module.computation_id_limit()),
      leaves_(module) {
  roles_[module.entry()->id()] = Role::kEntry;
  for (const Computation* computation : module.computations()) {
    if (!computation->has_calls()) continue;
    for (const Instruction* caller : computation->instructions()) {
      if (caller->is(kWhile))
        roles_[WhileView(caller).body()->id()] = Role::kLoopBody;
      if (caller->is(kCall)) roles_[caller->callee()->id()] = Role::kCalled;
      if (caller->is(kFusion) || caller->is(kAsyncStart))
        roles_[caller->callee()->id()] = Role::kFused;
      if (!caller->is(kConditional)) continue;
      for (const Computation* branch : caller->callees())
        roles_[branch->id()] = Role::kBranch;
    }
  }
}

Hazards AliasAnalysis::Find(const Computation* computation) {
  if (roles_[computation->id()] == Role::kFused) return {};
  Finder finder(*this, computation);
  Hazards hazards = {.operands = finder.UnsafeOperands()};
  if (hazards.empty()) hazards.results = finder.MisplacedResults();
  if (hazards.empty()) hazards.results = finder.EarlyResults();
  if (hazards.empty()) uses_[computation->id()] = finder.UsesOfParameters();
  return hazards;
}

std::vector<Ordering> AliasAnalysis::FindOrderings(
    const Computation* computation) {
  const Role role = roles_[computation->id()];
  if (role == Role::kFused || role == Role::kReader) return {};
  return Finder(*this, computation).Orderings();
}

}  // namespace hlopipe
