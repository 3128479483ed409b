// Compiles a module to files: an object with a C header, or the MLIR or the
// LLVM IR on the way there.
//
//   HLOPIPE_ASSIGN_OR_RETURN(
//       const CpuFiles files,
//       CompileAheadOfTime(module, CpuFormat::kObject, {.function_name = "lenet"}));
//
// An instruction without code generation is an Unimplemented error that names
// it. Safe to call from several threads.

#ifndef HLOPIPE_COMPILER_CPU_AHEAD_OF_TIME_H_
#define HLOPIPE_COMPILER_CPU_AHEAD_OF_TIME_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "compiler/cpu/options.h"
#include "hlo/ir/module.h"

namespace hlopipe {

enum class CpuFormat { kLinalg, kLlvm, kObject };

struct CpuTarget {
  std::string function_name = "model";
  // As LLVM names it, such as `x86-64-v3`. Empty for this machine's.
  std::string cpu;
};

struct CpuFiles {
  std::string code;
  // Declares the function for C and C++.
  std::string header;
};

absl::StatusOr<CpuFiles> CompileAheadOfTime(const Module& module,
                                            CpuFormat format,
                                            const CpuTarget& target = {},
                                            const CpuOptions& options = {});

// Whether a C program can have a function of that name, beside the C library's.
bool IsValidFunctionName(std::string_view name);

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_CPU_AHEAD_OF_TIME_H_
