// Runs passes on a module from the end of XLA's pipeline.
//
// There HLO is no longer a function of values. A loop or an update overwrites
// its operand, and `copy` instructions and the order of the rest make that
// safe. To remove `saved` here, or to merge it with a twin, would change what
// the module returns:
//
//   saved = f32[8] copy(x)
//   updated = f32[8] dynamic-update-slice(saved, one, i)
//   ROOT both = (f32[8], f32[8]) tuple(x, updated)
//
// So whatever may work in place is pinned, with all that it depends on and all
// that it calls. Layouts are fixed, and each result keeps a buffer of its own.
// A module that donates parameters, or has a schedule, is left as it is.

#ifndef HLOPIPE_COMPILER_API_C_IN_PLACE_H_
#define HLOPIPE_COMPILER_API_C_IN_PLACE_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "hlo/ir/module.h"
#include "passes/core/options.h"

namespace hlopipe::c_api {

// `run` runs the passes on `module`, with the options that it is given. The
// pins show neither in the module nor in the audit afterwards.
absl::Status GuardInPlaceWork(
    Module& module, const RunOptions& options,
    absl::FunctionRef<absl::Status(const RunOptions&)> run);

}  // namespace hlopipe::c_api

#endif  // HLOPIPE_COMPILER_API_C_IN_PLACE_H_
