// Tells the user which line of their program an error is about.

#ifndef HLOPIPE_COMPILER_PJRT_SOURCE_LINE_H_
#define HLOPIPE_COMPILER_PJRT_SOURCE_LINE_H_

#include "absl/status/status.h"
#include "hlo/ir/module.h"

namespace hlopipe::pjrt {

// Finds the first instruction of `module` that the message names, before a
// colon or after a `%`, and adds a line with its op, its source and its hints.
absl::Status WithSourceLine(const absl::Status& error, const Module& module);

}  // namespace hlopipe::pjrt

#endif  // HLOPIPE_COMPILER_PJRT_SOURCE_LINE_H_
