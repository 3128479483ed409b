// An instruction in one line, for a report to the user. Internal.

#ifndef HLOPIPE_PASSES_CORE_DESCRIBE_H_
#define HLOPIPE_PASSES_CORE_DESCRIBE_H_

#include <string>

#include "hlo/ir/instruction.h"

namespace hlopipe {

// Such as `a = f32[2] add in main, from dense/add, at net.py:7, with {k="v"}`.
std::string DescribeWithSource(const Instruction* instruction);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_DESCRIBE_H_
