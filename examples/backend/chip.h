// A backend for a chip with four cores. Each has a matrix unit, a vector unit
// and a scratchpad of 16 MB. docs/backend-tutorial.md walks through it.

#ifndef HLOPIPE_EXAMPLES_BACKEND_CHIP_H_
#define HLOPIPE_EXAMPLES_BACKEND_CHIP_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "compiler/api/hlopipe.h"
#include "passes/core/target.h"
#include "passes/memory/simulator.h"

namespace chip {

inline constexpr int kCores = 4;
// The custom call max(x * w + bias, 0), which is one step of the matrix unit.
inline constexpr std::string_view kDense = "chip.dense";

// Whether it is a dot or that call.
bool UsesMatrixUnit(const hlopipe::Instruction* op);

absl::StatusOr<hlopipe::Target> MakeTarget();
// hlopipe with that target, and with the chip's passes in `compile`.
absl::StatusOr<hlopipe::Compiler> MakeCompiler();
hlopipe::Simulator MakeSimulator();

}  // namespace chip

#endif  // HLOPIPE_EXAMPLES_BACKEND_CHIP_H_
