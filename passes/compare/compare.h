// Tells what a compiler did to the frontend attributes of a module, from the
// module before and after alone.
//
//     const Comparison comparison = CompareModules(*input, *optimized);
//     for (const Finding& finding : comparison.findings)
//       if (finding.is_loss()) ...
//
// Instructions are matched by their dataflow, metadata and names, looking
// through calls, fusions, tuples and combined collectives. An attribute of a
// call, loop or conditional counts as one of all the work inside it. Time and
// memory are about linear in the modules, which must be verified and are not
// changed.

#ifndef HLOPIPE_PASSES_COMPARE_COMPARE_H_
#define HLOPIPE_PASSES_COMPARE_COMPARE_H_

#include <memory>
#include <string_view>

#include "hlo/ir/module.h"
#include "passes/compare/finding.h"
#include "passes/compare/keys.h"
#include "passes/core/attribute_policy.h"

namespace hlopipe {

struct CompareOptions {
  // A pinned key of a call is not expected on its body, and the value of a
  // `union` key may grow.
  AttributePolicies policies;
  KeyFilter keys;
};

Comparison CompareModules(const Module& before, const Module& after,
                          const CompareOptions& options = {});

// Follows one module through the stages of a compilation.
class SeriesComparer {
 public:
  // `options` must outlive this.
  SeriesComparer(std::string_view module, const CompareOptions& options);
  ~SeriesComparer();

  // `before` must be the `after` of the previous call, if there was one. The
  // findings of this step get `pass` and `file`.
  void Step(const Module& before, const Module& after,
            std::string_view pass = "", std::string_view file = "");

  Comparison Finish() &&;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_COMPARE_COMPARE_H_
