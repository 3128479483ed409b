#include "passes/testing/checked_run.h"

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/clone.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "passes/check/contract_checker.h"
#include "passes/testing/same_values.h"

namespace hlopipe {
namespace {

class FirstRewrite : public Instrumentation {
 public:
  void OnRewrite(std::string_view pass, std::string_view rule,
                 const Instruction* root) override {
    if (description.empty())
      description = absl::StrCat(pass, " ", rule, " at ", root->name());
  }

  std::string description;
};

}  // namespace

absl::StatusOr<bool> RunChecked(const Pipeline& pipeline, Module& module,
                                RunOptions options, const Checks& checks) {
  const std::unique_ptr<Module> original = CloneModule(module);
  Audit own_audit;
  if (options.audit == nullptr) options.audit = &own_audit;
  ContractChecker checker(*options.audit, options.policies);
  options.instrumentation.push_back(&checker);
  options.fail_on_ill_formed_rewrite = true;
  HLOPIPE_ASSIGN_OR_RETURN(const bool changed, pipeline.Run(module, options));
  if (!changed) return false;

  if (checks.same_values) {
    const absl::Status same = CheckSameValues(
        *original, module,
        options.numerics == Numerics::kStrict ? Tolerance::kNone
                                              : Tolerance::kRounding);
    if (checks.needs_values || !absl::IsFailedPrecondition(same))
      HLOPIPE_RETURN_IF_ERROR(same);
  }
  HLOPIPE_ASSIGN_OR_RETURN(const std::unique_ptr<Module> reparsed,
                           ParseModule(PrintModule(module)));
  if (!checks.fixed_point) return true;
  FirstRewrite first;
  options.audit = nullptr;
  options.instrumentation = {&first};
  HLOPIPE_ASSIGN_OR_RETURN(const bool changed_again,
                           pipeline.Run(*reparsed, options));
  if (changed_again)
    return Internal("a second run found more to do: ", first.description);
  return true;
}

}  // namespace hlopipe
