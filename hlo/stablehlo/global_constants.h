// The arguments that JAX calls global constants: the sizes that the variables
// of symbolic shapes stand for, and the index of the platform in a program that
// was exported for several. They come first in each function that needs them.
//
//     func.func @f(%b: tensor<i32> {jax.global_constant = "b"}, ...)
//
// A function is imported once for each set of their values, and has constants
// in place of those parameters.

#ifndef HLOPIPE_HLO_STABLEHLO_GLOBAL_CONSTANTS_H_
#define HLOPIPE_HLO_STABLEHLO_GLOBAL_CONSTANTS_H_

#include <cstdint>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/importer.h"
#include "hlo/stablehlo/op_import.h"

namespace hlopipe::stablehlo_internal {

// JAX computes them in a `main` that it wraps around the user's function. This
// gives its arguments the names that only that function's have.
void NameExportedArguments(mir::Tree& tree);

// Makes a constant of the argument of `main` that is the platform's index, if
// there is one.
void FixPlatformIndex(mir::Tree& tree, int32_t index);

// Makes constants of the first arguments of `main`, marked or not.
absl::Status FixLeadingArguments(mir::Tree& tree,
                                 absl::Span<const int64_t> values);

// Those that `call` gives to `function`, as far as they are known.
KnownArguments GlobalConstantsOf(OpImport& call, const mir::Op& function);

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_HLO_STABLEHLO_GLOBAL_CONSTANTS_H_
