// A transformation of a module.
//
//   class DropCopies : public Pass {
//     std::string_view name() const override { return "drop-copies"; }
//     absl::Status Run(Rewriter& rewriter) const override { ... }
//   };
//
// Most passes are a list of local rules instead; see rules.h. A pass keeps no
// state between runs, so one may serve several modules and threads at once.

#ifndef HLOPIPE_PASSES_CORE_PASS_H_
#define HLOPIPE_PASSES_CORE_PASS_H_

#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace hlopipe {

class Rewriter;

class Pass {
 public:
  virtual ~Pass() = default;

  virtual std::string_view name() const = 0;

  // The Rewriter knows whether anything changed.
  virtual absl::Status Run(Rewriter& rewriter) const = 0;

  // Whether a run leaves nothing for a second one to do. Then the pipeline runs
  // it again only after another pass has changed something.
  virtual bool is_idempotent() const { return false; }

  // Whether a later run costs in proportion to what has changed, rather than to
  // the module. Such passes may take many turns before the others get theirs.
  virtual bool is_incremental() const { return false; }

  // Whether it keeps a module that works in place safe by itself. After any
  // other pass the Rewriter looks for hazards, and inserts copies.
  virtual bool leaves_no_hazards() const { return false; }

  // Of a pass that is a list of rules. One is disabled before the first run.
  virtual std::vector<std::string_view> RuleNames() const { return {}; }
  virtual void DisableRule(std::string_view /*name*/) {}
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_PASS_H_
