#include "passes/check/contract_checker.h"

#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/verify/verifier.h"
#include "passes/check/rewrite_check.h"
#include "passes/check/vetted_annotations.h"

namespace hlopipe {

ContractChecker::ContractChecker(const Audit& audit,
                                 const AttributePolicies& policies)
    : audit_(audit),
      policies_(policies),
      vetted_(std::make_unique<VettedAnnotations>()) {}

ContractChecker::~ContractChecker() = default;

absl::Status ContractChecker::BeforePass(std::string_view pass,
                                         const Module& module) {
  vetted_->Reset(module);
  rewrite_.reset();
  violation_ = absl::OkStatus();
  return absl::OkStatus();
}

void ContractChecker::OnRewrite(std::string_view pass, std::string_view rule,
                                const Instruction* root) {
  FinishRewrite();
  if (violation_.ok())
    rewrite_ =
        std::make_unique<RewriteCheck>(root, audit_, policies_, *vetted_);
}

void ContractChecker::OnChange(const Change& change) {
  if (rewrite_ != nullptr && violation_.ok())
    violation_ = rewrite_->Follow(change);
}

void ContractChecker::FinishRewrite() {
  if (rewrite_ != nullptr && violation_.ok()) violation_ = rewrite_->Finish();
  rewrite_.reset();
}

absl::Status ContractChecker::AfterPass(std::string_view pass,
                                        const Module& module, bool changed) {
  FinishRewrite();
  if (violation_.ok()) violation_ = vetted_->CompareWith(module);
  if (changed || !violation_.ok()) {
    HLOPIPE_RETURN_IF_ERROR(WithContext(VerifyModule(module),
                                        "left a module that does not verify"));
  }
  return violation_;
}

}  // namespace hlopipe
