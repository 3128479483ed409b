// Cuts a long host function into short ones. MLIR and LLVM take more than
// linear time in the size of a function, and in the number of its arguments.

#ifndef HLOPIPE_COMPILER_CPU_CODEGEN_OUTLINE_H_
#define HLOPIPE_COMPILER_CPU_CODEGEN_OUTLINE_H_

#include <optional>

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace hlopipe::cpu_internal {

// Leaves a short function alone and returns nothing. Otherwise `host` now takes
// its arguments in one array of words, whose length is returned.
//
// A cut follows an op without results, and a value that crosses it is computed
// again. So such a value must be an address, or be read from memory that stays
// the same, as a conditional's selector does.
std::optional<unsigned> OutlineIfLong(mlir::func::FuncOp host);

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_CODEGEN_OUTLINE_H_
