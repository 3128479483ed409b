#include "compiler/cpu/codegen/overwrites.h"

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "compiler/cpu/codegen/kernel.h"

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

Overwrites::Overwrites(const Computation* computation, const Liveness& liveness)
    : liveness_(liveness) {
  for (const Instruction* writer : computation->instructions()) {
    if (writer->is(kWhile) || !UpdatedOperands(writer).empty()) {
      NoteUpdates(writer);
    } else if (writer->is(kFusion) || IsElementwise(writer->opcode())) {
      NoteMap(writer);
    }
  }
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
    if (reads[before] == 1) pairs_.emplace(before, after);
  }
}

// Each element of the result needs no other of the old value than its own.
void Overwrites::NoteMap(const Instruction* writer) {
  if (!writer->shape().is_array()) return;
  const int64_t after = liveness_.BuffersOf(writer)[0];
  if (liveness_.buffers()[after].kind != Buffer::Kind::kResult) return;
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

bool Overwrites::Allow(int64_t old_index, int64_t new_index) const {
  const Buffer &before = liveness_.buffers()[old_index],
               &after = liveness_.buffers()[new_index];
  if (after.kind != Buffer::Kind::kResult || before.last > after.first)
    return false;
  return before.last < after.first || pairs_.contains({old_index, new_index});
}

}  // namespace hlopipe::cpu_internal
