// The names that older XLA gave to opcodes, in text and in protos alike.

#ifndef HLOPIPE_HLO_IR_LEGACY_OPCODES_H_
#define HLOPIPE_HLO_IR_LEGACY_OPCODES_H_

#include <optional>
#include <string_view>

#include "hlo/ir/field.h"
#include "hlo/ir/opcode.h"

namespace hlopipe {

struct LegacyOpcode {
  Opcode opcode;
  std::optional<Direction> direction;  // Of `less-than` and its kin.
};

std::optional<LegacyOpcode> LegacyOpcodeNamed(std::string_view name);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_LEGACY_OPCODES_H_
