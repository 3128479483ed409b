// Writes a module as StableHLO text, which XLA and other MLIR tools read.
//
//   HLOPIPE_RETURN_IF_ERROR(PrintStableHlo(
//       module, {}, [&](std::string_view text) { output->Append(text); }));
//
// Every op carries the frontend attributes of the instruction that it comes
// from, as `mhlo.frontend_attributes`, and that instruction's metadata as its
// location. docs/stablehlo.md describes the output.
//
// The module must be verified, and is not changed. The same module always gives
// the same bytes. Several threads may print different modules at once.

#ifndef HLOPIPE_COMPILER_MLIR_STABLEHLO_H_
#define HLOPIPE_COMPILER_MLIR_STABLEHLO_H_

#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "hlo/ir/module.h"

namespace hlopipe {

struct StableHloOptions {
  bool locations = true;
};

// Hands the text to `sink` in chunks. If an instruction has no form that XLA
// reads, the error names it and has its ErrorSite, and `sink` is never called.
absl::Status PrintStableHlo(const Module& module,
                            const StableHloOptions& options,
                            absl::FunctionRef<void(std::string_view)> sink);

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_MLIR_STABLEHLO_H_
