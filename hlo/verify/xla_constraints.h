// What XLA's verifier demands beyond VerifyModule. The evaluator and the passes
// rely on none of it, but a backend does, so files are checked as they are
// read.
//
//   HLOPIPE_RETURN_IF_ERROR(VerifyModule(module));
//   HLOPIPE_RETURN_IF_ERROR(CheckXlaConstraints(module));
//
// - Aliases and donors name arrays that exist, each at most once.
// - Replica groups and shardings agree with the shapes and the device counts.
// - A fusion uses all its parameters.
// - An asynchronous operation is finished at most once.
// - An `origin` has the structure of its instruction's shape.
//
// A device count of 1 counts as unknown: protos and many frameworks give none.

#ifndef HLOPIPE_HLO_VERIFY_XLA_CONSTRAINTS_H_
#define HLOPIPE_HLO_VERIFY_XLA_CONSTRAINTS_H_

#include "absl/status/status.h"
#include "hlo/ir/module.h"

namespace hlopipe {

// `module` must verify. Reports the first fault, with its site.
absl::Status CheckXlaConstraints(const Module& module);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_VERIFY_XLA_CONSTRAINTS_H_
