// A chip's memories, and which of them its operations work in.
//
//     target.memory().Add({.name = "hbm", .number = 0});
//     target.memory().Add({"scratchpad", 1, 16 << 20, /*alignment=*/512});
//     target.memory().Require(Opcode::kDot, [](const Instruction*) {
//       return MemoryNeeds{.operands = {1, 1}, .result = 1};
//     });

#ifndef HLOPIPE_PASSES_CORE_TARGET_MEMORY_H_
#define HLOPIPE_PASSES_CORE_TARGET_MEMORY_H_

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"

namespace hlopipe {

struct MemorySpace {
  std::string name;
  // The n of `S(n)` in a layout. A value without one is in space 0.
  int64_t number = 0;
  // Both in bytes. The alignment is a power of two.
  int64_t capacity = std::numeric_limits<int64_t>::max();
  int64_t alignment = 1;
};

// Numbers of spaces. Where there is none, and for operands past the end of the
// list, any will do.
struct MemoryNeeds {
  std::vector<std::optional<int64_t>> operands;
  std::optional<int64_t> result;
};

class TargetMemory {
 public:
  using Needs = std::function<MemoryNeeds(const Instruction*)>;

  void Add(MemorySpace space) { spaces_.push_back(std::move(space)); }
  absl::Span<const MemorySpace> spaces() const { return spaces_; }
  // Null if there is none.
  const MemorySpace* Find(std::string_view name) const {
    for (const MemorySpace& space : spaces_) {
      if (space.name == name) return &space;
    }
    return nullptr;
  }

  // It takes the place of an earlier function for that opcode.
  void Require(Opcode opcode, Needs needs) {
    needs_[opcode] = std::move(needs);
  }
  MemoryNeeds NeedsOf(const Instruction* instruction) const {
    const auto found = needs_.find(instruction->opcode());
    return found == needs_.end() ? MemoryNeeds() : found->second(instruction);
  }

 private:
  std::vector<MemorySpace> spaces_;
  absl::flat_hash_map<Opcode, Needs> needs_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_TARGET_MEMORY_H_
