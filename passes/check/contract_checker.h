// Checks that passes keep the module valid and obey the attribute contract.
//
//   Audit audit;
//   RunOptions options = {.audit = &audit};
//   ContractChecker checker(audit, options.policies);
//   options.instrumentation.push_back(&checker);
//
// It follows each instruction. From the Rewriter it learns only what was made
// from what; which hints and shardings must result it works out for itself
// (rewrite_check.h). After each pass it verifies the module, and looks for
// changes that no rewrite accounts for.

#ifndef HLOPIPE_PASSES_CHECK_CONTRACT_CHECKER_H_
#define HLOPIPE_PASSES_CHECK_CONTRACT_CHECKER_H_

#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "hlo/ir/module.h"
#include "passes/core/attribute_policy.h"
#include "passes/core/audit.h"
#include "passes/core/options.h"

namespace hlopipe {

class RewriteCheck;
class VettedAnnotations;

class ContractChecker : public Instrumentation {
 public:
  // Both must be those of the run, and the audit must keep its events.
  ContractChecker(const Audit& audit, const AttributePolicies& policies);
  ~ContractChecker() override;

  absl::Status BeforePass(std::string_view pass, const Module& module) override;
  absl::Status AfterPass(std::string_view pass, const Module& module,
                         bool changed) override;
  void OnRewrite(std::string_view pass, std::string_view rule,
                 const Instruction* root) override;
  void OnChange(const Change& change) override;

 private:
  void FinishRewrite();

  const Audit& audit_;
  const AttributePolicies& policies_;
  const std::unique_ptr<VettedAnnotations> vetted_;
  std::unique_ptr<RewriteCheck> rewrite_;
  absl::Status violation_;  // The first of the pass.
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CHECK_CONTRACT_CHECKER_H_
