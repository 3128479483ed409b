// A backend for a board with two devices. A model says where each operation
// runs with the hint `device="0"` or `"1"`; without one it runs on the first.

#ifndef HLOPIPE_EXAMPLES_BACKEND_BACKEND_H_
#define HLOPIPE_EXAMPLES_BACKEND_BACKEND_H_

#include <string>

#include "absl/status/statusor.h"
#include "compiler/api/hlopipe.h"

namespace board {

// hlopipe with the board's op, its passes, and the pipeline `board`.
absl::StatusOr<hlopipe::Compiler> MakeCompiler();

// What each device does at each step, after that pipeline.
absl::StatusOr<std::string> Schedule(const hlopipe::Module& module);

}  // namespace board

#endif  // HLOPIPE_EXAMPLES_BACKEND_BACKEND_H_
