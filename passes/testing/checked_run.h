// Runs a pipeline, and checks what must hold of every pass. For tests and
// fuzzers.

#ifndef HLOPIPE_PASSES_TESTING_CHECKED_RUN_H_
#define HLOPIPE_PASSES_TESTING_CHECKED_RUN_H_

#include <memory>

#include "absl/status/statusor.h"
#include "hlo/ir/module.h"
#include "passes/core/options.h"
#include "passes/core/pipeline.h"

namespace hlopipe {

struct Checks {
  bool same_values = true;
  bool fixed_point = true;
  // Whether it is an error if the module can be evaluated on no arguments, as
  // when it loops for ever. A generator of modules cannot promise that it can.
  bool needs_values = true;
};

// Returns whether the module changed, or an error unless: no rewrite is
// ill-formed; after each pass the module verifies and the attribute contract
// holds; the result computes the same values; it prints and parses again; and a
// second run on that changes nothing. `options.audit` may be null.
absl::StatusOr<bool> RunChecked(const Pipeline& pipeline, Module& module,
                                RunOptions options, const Checks& checks = {});

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_TESTING_CHECKED_RUN_H_
