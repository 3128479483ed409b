// All of hlo-opt but its `main`, so that a backend can have one with its own
// target, passes, kernels, policies and instrumentation:
//
//     int main(int argc, char** argv) {
//       return hlopipe::HloOptMain(argc, argv, MakeMyCompiler());
//     }
//
// A policy given by --attr-policy wins over the compiler's, and --target and
// --without add to its target.

#ifndef HLOPIPE_TOOLS_HLO_OPT_H_
#define HLOPIPE_TOOLS_HLO_OPT_H_

#include "absl/status/statusor.h"
#include "compiler/api/hlopipe.h"

namespace hlopipe {

// Runs the tool and returns its exit code. Call it only from `main`: it sets
// the process's signal handlers, and ends the process if memory runs out.
int HloOptMain(int argc, const char* const* argv, const Compiler& compiler);
// The same, but if `compiler` is an error, it prints that and fails.
int HloOptMain(int argc, const char* const* argv,
               const absl::StatusOr<Compiler>& compiler);

}  // namespace hlopipe

#endif  // HLOPIPE_TOOLS_HLO_OPT_H_
