// All of hlo-run but its `main` and the CPU backend, so that a backend can have
// one that knows its target, passes, kernels and policies. The interpreter then
// runs the target's custom calls.
//
//     int main(int argc, char** argv) {
//       return hlopipe::HloRunMain(argc, argv, MakeMyCompiler());
//     }

#ifndef HLOPIPE_TOOLS_HLO_RUN_H_
#define HLOPIPE_TOOLS_HLO_RUN_H_

#include "absl/status/statusor.h"
#include "compiler/api/hlopipe.h"
#include "passes/memory/simulator.h"

namespace hlopipe {

// As HloOptMain, in hlo_opt.h. `--backend=simulator` runs the compiler's
// pipeline `compile`, and then `simulator`.
int HloRunMain(int argc, const char* const* argv, const Compiler& compiler,
               const Simulator& simulator = Simulator());
int HloRunMain(int argc, const char* const* argv,
               const absl::StatusOr<Compiler>& compiler,
               const Simulator& simulator = Simulator());

}  // namespace hlopipe

#endif  // HLOPIPE_TOOLS_HLO_RUN_H_
