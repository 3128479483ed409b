// An instruction in one line, for a report to the user. Internal.

#ifndef HLOPIPE_PASSES_CORE_DESCRIBE_H_
#define HLOPIPE_PASSES_CORE_DESCRIBE_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "hlo/ir/instruction.h"

namespace hlopipe {

struct SourceLine {
  std::string_view file;  // Empty if it is not known.
  int32_t line = 0;
};

// From its metadata, or from the module's stack frames, where newer XLA has it.
SourceLine SourceOf(const Instruction* instruction);

// Such as `a = f32[2] add in main, from dense/add, at net.py:7, with {k="v"}`.
std::string DescribeWithSource(const Instruction* instruction);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_DESCRIBE_H_
