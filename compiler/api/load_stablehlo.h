// The part of LoadModule that reads StableHLO, alone or in JAX's `Exported`.

#ifndef HLOPIPE_COMPILER_API_LOAD_STABLEHLO_H_
#define HLOPIPE_COMPILER_API_LOAD_STABLEHLO_H_

#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/api/load_options.h"
#include "hlo/io/format.h"
#include "hlo/io/input.h"
#include "hlo/ir/module.h"

namespace hlopipe {

// An error of `verify` gets the place of the op that it is about.
absl::StatusOr<std::unique_ptr<Module>> LoadStableHlo(
    const Input& input, Format format, const LoadOptions& options,
    absl::FunctionRef<absl::Status(const Module&)> verify);

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_API_LOAD_STABLEHLO_H_
