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

namespace hlopipe {

// As HloOptMain, in hlo_opt.h.
int HloRunMain(int argc, const char* const* argv, const Compiler& compiler);
int HloRunMain(int argc, const char* const* argv,
               const absl::StatusOr<Compiler>& compiler);

}  // namespace hlopipe

#endif  // HLOPIPE_TOOLS_HLO_RUN_H_
