// The smallest backend: any number of devices, which hlopipe's evaluator runs.

#ifndef HLOPIPE_EXAMPLES_PLUGIN_EVALUATOR_BACKEND_H_
#define HLOPIPE_EXAMPLES_PLUGIN_EVALUATOR_BACKEND_H_

#include <memory>

#include "absl/status/statusor.h"
#include "compiler/pjrt/backend.h"

namespace example {

class EvaluatorBackend : public hlopipe::pjrt::Backend {
 public:
  explicit EvaluatorBackend(Description description);

  absl::StatusOr<std::unique_ptr<hlopipe::pjrt::Program>> Load(
      const hlopipe::Module& module,
      const hlopipe::pjrt::LoadContext& context) override;
};

}  // namespace example

#endif  // HLOPIPE_EXAMPLES_PLUGIN_EVALUATOR_BACKEND_H_
