// The hint that pins a value to a memory space: `memory_space="scratchpad"`.

#ifndef HLOPIPE_PASSES_ALIAS_MEMORY_HINT_H_
#define HLOPIPE_PASSES_ALIAS_MEMORY_HINT_H_

#include <optional>
#include <string_view>

#include "hlo/ir/instruction.h"

namespace hlopipe {

// The name of the space.
inline std::optional<std::string_view> MemoryHintOf(
    const Instruction* instruction) {
  if (instruction->attributes().empty()) return std::nullopt;
  return instruction->attributes().Find("memory_space");
}

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_ALIAS_MEMORY_HINT_H_
