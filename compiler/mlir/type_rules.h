// What StableHLO demands of an op's types, and HLO does not: it lets a dynamic
// dimension stand for a static one, and a token or a tuple for an array. The
// dialect's own verifier is not at hand, since its ops are not registered.

#ifndef HLOPIPE_COMPILER_MLIR_TYPE_RULES_H_
#define HLOPIPE_COMPILER_MLIR_TYPE_RULES_H_

#include "absl/status/status.h"
#include "mlir/IR/Operation.h"
#include "mlir/IR/SymbolTable.h"

namespace hlopipe::stablehlo_internal {

// The functions that `op` calls must have their types.
absl::Status CheckTypeRules(mlir::Operation* op,
                            const mlir::SymbolTable& functions);

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_COMPILER_MLIR_TYPE_RULES_H_
