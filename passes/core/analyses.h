// What a built-in rule may ask about more of the module than its root's
// neighbours. The driver of a rule pass keeps one for the length of a run, and
// each analysis is made when a rule first needs it.

#ifndef HLOPIPE_PASSES_CORE_ANALYSES_H_
#define HLOPIPE_PASSES_CORE_ANALYSES_H_

#include <optional>

#include "hlo/ir/instruction.h"
#include "passes/core/options.h"
#include "passes/core/pieces.h"
#include "passes/core/rewriter.h"
#include "passes/core/rules.h"
#include "passes/core/zero_signs.h"

namespace hlopipe {

class Analyses {
 public:
  explicit Analyses(const Rewriter& rewriter) : rewriter_(rewriter) {}

  // Whether the numerics let the sign of a zero change in the root's value. Ask
  // last, and before making anything: the first question walks the module. The
  // rule needs the trait Rule::kAsksAboutZeros.
  bool MayChangeSignOfZero() {
    const Instruction* root = rewriter_.root();
    if (!IsFloat(ComponentType(root->type()))) return true;
    if (NumericsOf(root, rewriter_.numerics()) == Numerics::kStrict)
      return false;
    if (!zero_signs_) zero_signs_.emplace(rewriter_.module());
    refused_zeros_ |= zero_signs_->MatterIn(root);
    return !zero_signs_->MatterIn(root);
  }

  Pieces& pieces() { return pieces_; }

  // --- For the driver.

  // Whether MayChangeSignOfZero said no because of the root's users. Once the
  // module has changed, it might say yes after ForgetZeros.
  bool refused_zeros() const { return refused_zeros_; }
  void ForgetZeros() {
    zero_signs_.reset();
    refused_zeros_ = false;
  }

 private:
  const Rewriter& rewriter_;
  std::optional<ZeroSigns> zero_signs_;
  bool refused_zeros_ = false;
  Pieces pieces_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_ANALYSES_H_
