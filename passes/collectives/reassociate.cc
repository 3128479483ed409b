#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "passes/collectives/collectives.h"
#include "passes/collectives/questions.h"
#include "passes/core/guards.h"
#include "passes/core/rewriter.h"

namespace hlopipe {
namespace {

using collectives::Signature;

class Reassociate : public Pass {
 public:
  explicit Reassociate(Opcode opcode)
      : name_(absl::StrCat(opcode, "-reassociate")), opcode_(opcode) {}

  std::string_view name() const override { return name_; }

  absl::Status Run(Rewriter& rewriter) const override {
    for (const Computation* computation :
         collectives::ComputationsToRewrite(rewriter, opcode_)) {
      std::vector<Instruction*> roots;
      for (Instruction* root : computation->instructions())
        roots.push_back(root);
      for (Instruction* root : roots) {
        // The operands of the two may be collectives in turn.
        while (root != nullptr && !root->is_erased())
          root = Rewrite(root, rewriter);
      }
    }
    return absl::OkStatus();
  }

 private:
  // Whether `root` distributes over the reduction that `side` is.
  bool IsTerm(const Instruction* side, const Instruction* root,
              const Rewriter& rewriter) const {
    if (!side->has_one_use() ||
        !collectives::IsPlain(side, opcode_, rewriter) ||
        !collectives::MayReorderTerms(side, rewriter))
      return false;
    const Instruction* reduction = collectives::SimpleReduction(side);
    return reduction != nullptr &&
           (reduction->is(root->opcode()) ||
            (reduction->is(Opcode::kAdd) && root->is(Opcode::kSubtract)));
  }

  // Returns what now combines the operands; null if nothing was done.
  Instruction* Rewrite(Instruction* root, Rewriter& rewriter) const {
    if (root->num_operands() != 2) return nullptr;
    Instruction *lhs = root->operand(0), *rhs = root->operand(1);
    if (!IsTerm(lhs, root, rewriter) || !IsTerm(rhs, root, rewriter) ||
        IsOpaque(root) || !collectives::MayReorderTerms(root, rewriter) ||
        !Compatible(lhs->operand(0)->shape(), rhs->operand(0)->shape()) ||
        Signature(lhs, rewriter) != Signature(rhs, rewriter))
      return nullptr;
    rewriter.Begin(root);
    Instruction* local =
        rewriter.Binary(root->opcode(), lhs->operand(0), rhs->operand(0));
    Instruction* reduced = rewriter.Emit({opcode_,
                                          root->shape(),
                                          {local},
                                          collectives::FieldsOf(lhs),
                                          lhs->callees()});
    return rewriter.Replace(reduced, {lhs, rhs}) ? local : nullptr;
  }

  const std::string name_;
  const Opcode opcode_;
};

}  // namespace

std::unique_ptr<Pass> MakeAllReduceReassociate() {
  return std::make_unique<Reassociate>(Opcode::kAllReduce);
}

std::unique_ptr<Pass> MakeReduceScatterReassociate() {
  return std::make_unique<Reassociate>(Opcode::kReduceScatter);
}

}  // namespace hlopipe
