// What the evaluator's tests share.

#ifndef HLOPIPE_HLO_EVAL_EVALUATOR_TESTING_H_
#define HLOPIPE_HLO_EVAL_EVALUATOR_TESTING_H_

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/base/status_macros.h"
#include "hlo/eval/evaluator.h"
#include "hlo/text/parser.h"
#include "hlo/verify/verifier.h"

namespace hlopipe {

inline absl::StatusOr<Literal> EvaluateText(
    std::string_view text, absl::Span<const Literal> arguments = {},
    const EvaluationOptions& options = {}) {
  HLOPIPE_ASSIGN_OR_RETURN(const std::unique_ptr<Module> module,
                           ParseModule(text));
  HLOPIPE_RETURN_IF_ERROR(VerifyModule(*module));
  return EvaluateModule(*module, arguments, options);
}

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_EVAL_EVALUATOR_TESTING_H_
