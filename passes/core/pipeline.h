// A sequence of passes, parts of which may repeat until nothing changes.
//
//   HLOPIPE_ASSIGN_OR_RETURN(Pipeline pipeline,
//                            registry.Parse("call-inliner,fix(algsimp,cse)"));
//   HLOPIPE_ASSIGN_OR_RETURN(bool changed, pipeline.Run(*module));
//
// A pipeline owns its passes, and may run on several modules at once.

#ifndef HLOPIPE_PASSES_CORE_PIPELINE_H_
#define HLOPIPE_PASSES_CORE_PIPELINE_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/ir/module.h"
#include "passes/core/options.h"
#include "passes/core/pass.h"

namespace hlopipe {

class Pipeline {
 public:
  void Add(std::unique_ptr<Pass> pass);
  void Add(Pipeline steps);
  // Repeats `body` until it changes nothing. If it never settles, that is an
  // error, which names the passes at fault.
  void AddFixedPoint(Pipeline body);

  bool empty() const { return steps_.empty(); }

  // The module must verify. Returns whether it changed. An error names the
  // pass, and leaves the module as that pass left it.
  absl::StatusOr<bool> Run(Module& module,
                           const RunOptions& options = {}) const;

 private:
  class Runner;

  // One of the two is set.
  struct Step {
    std::unique_ptr<Pass> pass;
    std::unique_ptr<Pipeline> fixed_point;
  };

  std::vector<Step> steps_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_PIPELINE_H_
