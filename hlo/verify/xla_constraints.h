// What XLA's verifier demands beyond VerifyModule. The evaluator and the passes
// rely on none of it, but a backend does, so files are checked as they are
// read.
//
//   HLOPIPE_RETURN_IF_ERROR(VerifyModule(module));
//   HLOPIPE_RETURN_IF_ERROR(CheckXlaConstraints(module));
//
// - Aliases and donors name arrays that exist, each at most once. What must
//   be aliased has one shape and one memory space.
// - Replica groups, pairs of devices and shardings agree with the shapes and
//   the device counts.
// - All that a fusion's body holds leads to its root, or has a side effect.
// - An asynchronous operation is awaited, and only once.
// - `origin` and `parameter_replication` have the structure of their
//   instruction's shape.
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
