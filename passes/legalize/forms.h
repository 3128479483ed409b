// The forms of operations that a target's file can ask for by name.

#ifndef HLOPIPE_PASSES_LEGALIZE_FORMS_H_
#define HLOPIPE_PASSES_LEGALIZE_FORMS_H_

#include <string_view>

#include "absl/types/span.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"

namespace hlopipe {

struct NamedForm {
  Opcode opcode;
  std::string_view name;
  // As for Target::Restrict.
  std::string_view words;
  bool (*accepts)(const Instruction*);
};

absl::Span<const NamedForm> NamedForms();

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_LEGALIZE_FORMS_H_
