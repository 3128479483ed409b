#include "hlo/ir/legacy_opcodes.h"

#include <optional>
#include <string_view>
#include <utility>

#include "hlo/ir/field.h"
#include "hlo/ir/opcode.h"

namespace hlopipe {

std::optional<LegacyOpcode> LegacyOpcodeNamed(std::string_view name) {
  static constexpr std::pair<std::string_view, LegacyOpcode> kSpellings[] = {
      {"cross-replica-sum", {Opcode::kAllReduce}},
      {"equal-to", {Opcode::kCompare, Direction::kEq}},
      {"generate-token", {Opcode::kAfterAll}},
      {"greater-than", {Opcode::kCompare, Direction::kGt}},
      {"greater-than-or-equal-to", {Opcode::kCompare, Direction::kGe}},
      {"less-than", {Opcode::kCompare, Direction::kLt}},
      {"less-than-or-equal-to", {Opcode::kCompare, Direction::kLe}},
      {"not-equal-to", {Opcode::kCompare, Direction::kNe}},
  };
  for (const auto& [spelling, meaning] : kSpellings) {
    if (spelling == name) return meaning;
  }
  return std::nullopt;
}

}  // namespace hlopipe
