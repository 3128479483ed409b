#include "compiler/cpu/codegen/overwrites.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "compiler/cpu/plan/plan.h"
#include "compiler/cpu/plan/updates.h"
#include "llvm/ADT/STLExtras.h"

namespace hlopipe::cpu_internal {
namespace {

using enum Opcode;

// The members of a fusion of which some element goes into another element of
// the result than the one at its own position.
absl::flat_hash_set<const Instruction*> ReadElsewhere(const Computation* body) {
  absl::flat_hash_set<const Instruction*> moved;
  for (const Instruction* user = body->last(); user != nullptr;
       user = user->previous()) {
    if ((!IsElementwise(user->opcode()) && !user->is(kReshape)) ||
        moved.contains(user))
      moved.insert(user->operands().begin(), user->operands().end());
  }
  return moved;
}

}  // namespace

Overwrites::ByComputation Overwrites::Of(const Module& module) {
  const auto& order = module.ComputationsInPostOrder();
  absl::flat_hash_set<const Computation*> run = {module.entry()};
  for (const Computation* computation : llvm::reverse(order)) {
    if (!run.contains(computation)) continue;
    for (const Instruction* caller : computation->instructions()) {
      if (caller->is(kCall) || caller->is(kConditional) || caller->is(kWhile))
        run.insert(caller->callees().begin(), caller->callees().end());
    }
  }
  ByComputation all;
  for (const Computation* computation : order) {
    if (run.contains(computation))
      all.emplace(computation, Overwrites(computation, all));
  }
  return all;
}

Overwrites::Overwrites(const Computation* computation,
                       const ByComputation& callees)
    : computation_(computation),
      liveness_(computation),
      starts_as_(liveness_.buffers().size(), kNone) {
  for (const Instruction* writer : computation->instructions()) {
    if (writer->is(kWhile) || !UpdatedOperands(writer).empty()) {
      NoteUpdates(writer);
    } else if (writer->is(kConditional)) {
      NoteBranches(writer, callees);
    } else if (writer->is(kFusion) || IsElementwise(writer->opcode())) {
      NoteMap(writer);
    }
  }
  ChooseHomes();
}

// The result starts as the old value, which must not be read otherwise.
void Overwrites::NoteUpdates(const Instruction* writer) {
  const auto indices_of = [&](absl::Span<Instruction* const> values) {
    std::vector<int64_t> indices;
    for (const Instruction* value : values)
      llvm::append_range(indices, liveness_.BuffersOf(value));
    return indices;
  };
  absl::flat_hash_map<int64_t, int64_t> reads;
  for (int64_t index : indices_of(writer->operands())) ++reads[index];
  for (const auto& [before, after] :
       llvm::zip(indices_of(writer->is(kWhile) ? writer->operands()
                                               : UpdatedOperands(writer)),
                 liveness_.BuffersOf(writer))) {
    if (reads[before] > 1) continue;
    pairs_.emplace(before, after);
    starts_as_[after] = before;
  }
}

// Each element of the result needs no other of the old value than its own.
void Overwrites::NoteMap(const Instruction* writer) {
  if (!writer->shape().is_array()) return;
  const int64_t after = liveness_.BuffersOf(writer)[0];
  for (const Instruction* operand : writer->operands()) {
    for (int64_t before : liveness_.BuffersOf(operand))
      pairs_.emplace(before, after);
  }
  if (!writer->is(kFusion)) return;
  const auto moved = ReadElsewhere(writer->callee());
  for (size_t i = 0; i < writer->num_operands(); ++i) {
    if (!moved.contains(writer->callee()->parameter(i))) continue;
    for (int64_t before : liveness_.BuffersOf(writer->operand(i)))
      pairs_.erase({before, after});
  }
}

// A result that some branch takes from an operand may lie there, if no branch
// minds.
void Overwrites::NoteBranches(const Instruction* conditional,
                              const ByComputation& callees) {
  struct Use {
    const Computation* branch;
    int64_t leaf;
  };
  const auto branches = conditional->callees();
  absl::flat_hash_map<int64_t, std::vector<Use>> uses;
  for (size_t i = 0; i < branches.size(); ++i) {
    for (const auto& [leaf, index] :
         llvm::enumerate(liveness_.BuffersOf(conditional->operand(i + 1))))
      uses[index].push_back({branches[i], static_cast<int64_t>(leaf)});
  }
  const int64_t selector = liveness_.BuffersOf(conditional->operand(0))[0];
  for (const auto& [leaf, after] :
       llvm::enumerate(liveness_.BuffersOf(conditional))) {
    int64_t before = kNone;
    for (size_t i = 0; i < branches.size() && before == kNone; ++i) {
      if (const auto source = callees.at(branches[i]).SourceOf(leaf))
        before = liveness_.BuffersOf(conditional->operand(i + 1))[*source];
    }
    if (before == kNone || before == selector) continue;
    const Computation* previous = nullptr;
    const auto suits = [&, leaf = leaf](const Use& use) {
      // A branch that has it twice would not know that they are one.
      return std::exchange(previous, use.branch) != use.branch &&
             callees.at(use.branch).MayShare(use.leaf, leaf);
    };
    if (!absl::c_all_of(uses[before], suits)) continue;
    pairs_.emplace(before, after);
    starts_as_[after] = before;
  }
}

std::optional<int64_t> Overwrites::SourceOf(int64_t result_leaf) const {
  int64_t index = liveness_.BuffersOf(computation_->root())[result_leaf];
  if (starts_as_[firsts_[index]] != kNone) index = starts_as_[firsts_[index]];
  if (liveness_.buffers()[index].kind != Buffer::Kind::kParameter)
    return std::nullopt;
  return index - liveness_.BuffersOf(computation_->parameter(0))[0];
}

bool Overwrites::MayShare(int64_t parameter_leaf, int64_t result_leaf) const {
  const int64_t before = liveness_.BuffersOf(
                    computation_->parameter(0))[parameter_leaf],
                after = liveness_.BuffersOf(computation_->root())[result_leaf];
  return before == after || Allow(before, after);
}

void Overwrites::ChooseHomes() {
  const absl::Span<const Buffer> buffers = liveness_.buffers();
  std::vector<Shape> shapes;
  while (shapes.size() < buffers.size())
    llvm::append_range(shapes,
                       LeavesOf(buffers[shapes.size()].definition->shape()));
  homes_.resize(buffers.size());
  absl::c_iota(homes_, 0);
  firsts_ = homes_;
  const auto join = [&](int64_t before, int64_t after) {
    if (before == kNone || homes_[before] != before ||
        buffers[before].kind != Buffer::Kind::kTemporary ||
        buffers[before].last != buffers[after].first ||
        !shapes[before].is_array() ||
        shapes[before].type() != shapes[after].type() ||
        shapes[before].element_count() != shapes[after].element_count() ||
        !pairs_.contains({before, after}))
      return false;
    homes_[before] = homes_[after];
    firsts_[homes_[after]] = before;
    return true;
  };
  for (int64_t after = std::ssize(buffers) - 1; after >= 0; --after) {
    const Instruction* writer = buffers[after].definition;
    // A map in place only spares the caches. That is not worth writing a result
    // sooner, which might then no longer take a parameter's place.
    if (join(starts_as_[after], after) || !writer->shape().is_array() ||
        writer->is(kConditional) ||
        buffers[homes_[after]].kind != Buffer::Kind::kTemporary)
      continue;
    for (const Instruction* operand : writer->operands()) {
      if (operand->shape().is_array() &&
          join(liveness_.BuffersOf(operand)[0], after))
        break;
    }
  }
}

bool Overwrites::Allow(int64_t old_index, int64_t new_index) const {
  if (liveness_.buffers()[new_index].kind != Buffer::Kind::kResult)
    return false;
  const int64_t first = firsts_[new_index],
                read = liveness_.buffers()[old_index].last,
                written = liveness_.buffers()[first].first;
  return read < written ||
         (read == written && pairs_.contains({old_index, first}));
}

}  // namespace hlopipe::cpu_internal
