// The line of the user's program that an instruction came from.

#ifndef HLOPIPE_COMPILER_API_SOURCE_LOCATION_H_
#define HLOPIPE_COMPILER_API_SOURCE_LOCATION_H_

#include <cstdint>
#include <string_view>

#include "hlo/ir/instruction.h"

namespace hlopipe {

struct SourceLocation {
  std::string_view file;  // Empty if it is not known.
  int32_t line = 0;
};

// From its metadata, or from the module's stack frames, where newer XLA has it.
SourceLocation SourceOf(const Instruction& instruction);

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_API_SOURCE_LOCATION_H_
