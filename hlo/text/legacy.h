// Spellings that XLA no longer prints, or reads and ignores.

#ifndef HLOPIPE_HLO_TEXT_LEGACY_H_
#define HLOPIPE_HLO_TEXT_LEGACY_H_

#include <optional>
#include <string_view>

#include "hlo/ir/field.h"
#include "hlo/ir/opcode.h"

namespace hlopipe::text_internal {

// The field that `key` stands for in an instruction of `opcode`.
std::optional<Field> LegacyFieldNamed(Opcode opcode, std::string_view key);

// Whether the attribute says nothing that the rest of the module does not.
bool IsRedundantAttribute(Opcode opcode, std::string_view key);

}  // namespace hlopipe::text_internal

#endif  // HLOPIPE_HLO_TEXT_LEGACY_H_
