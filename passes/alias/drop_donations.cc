#include "passes/alias/drop_donations.h"

#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "passes/core/pass.h"
#include "passes/core/rewriter.h"

namespace hlopipe {
namespace {

class DropDonations : public Pass {
 public:
  std::string_view name() const override { return "drop-donations"; }
  bool is_idempotent() const override { return true; }

  absl::Status Run(Rewriter& rewriter) const override {
    rewriter.DropDonations();
    return absl::OkStatus();
  }
};

std::unique_ptr<Pass> MakeDropDonations() {
  return std::make_unique<DropDonations>();
}

}  // namespace

void RegisterDropDonations(PassRegistry& registry) {
  registry.Add("drop-donations", "Lets no result take an argument's buffer.",
               MakeDropDonations);
}

}  // namespace hlopipe
