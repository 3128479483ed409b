// Replacing several instructions at once.

#include <cstddef>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "hlo/base/errors.h"
#include "hlo/ir/derive.h"
#include "passes/core/guards.h"
#include "passes/core/reorder.h"
#include "passes/core/rewriter.h"
#include "passes/core/transaction.h"

namespace hlopipe {

bool Rewriter::ReplaceSeveral(Instructions roots, Instructions replacements,
                              Instructions matched) {
  using enum Refusal::Reason;
  const size_t own = absl::c_find(roots, root()) - roots.begin();
  if (own == roots.size() || roots.size() != replacements.size() ||
      absl::flat_hash_set<Instruction*>(roots.begin(), roots.end()).size() !=
          roots.size())
    return transaction_->checks.Fail(
               Internal("each root, that one too, needs one replacement")) ||
           Refuse();
  std::vector<Instruction*> absorbed;
  for (size_t i = 0; i < roots.size(); ++i) {
    if (!draft_.IsDerived(replacements[i]))
      ReportError(Internal(replacements[i]->name(), " is not new"));
    if (!IsWellFormed(roots[i]->shape(), replacements[i]->shape()) ||
        !transaction_->checks.FollowsFromItsValue(
            roots[i], i == own ? matched : Instructions()))
      return Refuse();
    if (i == own) continue;
    if (roots[i]->is(Opcode::kParameter))
      return transaction_->checks.Deny(kPlace, roots[i]) || Refuse();
    if (!transaction_->checks.MayStandIn(replacements[i], roots[i]))
      return transaction_->checks.Deny(kLayout, roots[i]) || Refuse();
    // Its replacement inherits from the root that was begun.
    if (roots[i]->sharding() != DeriveAnnotations(root()->annotations(),
                                                  root()->shape(),
                                                  roots[i]->shape())
                                    .sharding)
      return transaction_->checks.Deny(kSharding, roots[i]) || Refuse();
    absorbed.push_back(roots[i]);
  }
  for (Instruction* instruction : WithoutConstants(matched))
    absorbed.push_back(instruction);
  transaction_->DropUnused(replacements);
  std::vector<Instruction*> stretch = StretchOf(*transaction_, roots);
  if (stretch.empty()) return Refuse();
  if (stretch.back() != root())
    return transaction_->checks.Fail(
               Internal(stretch.back()->name(), " stands later")) ||
           Refuse();
  const auto readers = ReadersToMove(*transaction_, roots, stretch);
  if (!readers || !transaction_->checks.IsWithinLimit(root()) ||
      !transaction_->checks.MayReplace(replacements[own], absorbed))
    return Refuse();

  transaction_->Announce();
  transaction_->annotator.CommitSeveral(roots, replacements, absorbed);
  MoveBehindRoot(*transaction_, *readers);
  for (size_t i = 0; i < roots.size(); ++i)
    transaction_->annotator.TakePlaceOf(roots[i], replacements[i]);
  transaction_->annotator.AccountForRoot(replacements[own], absorbed);
  for (size_t i = 0; i < roots.size(); ++i)
    transaction_->Redirect(roots[i], replacements[i]);
  for (Instruction* replaced : roots) transaction_->eraser.Discard(replaced);
  transaction_->eraser.EraseReleased(absorbed);
  for (Instruction* replacement : replacements)
    transaction_->eraser.Release(replacement);
  transaction_->Finish();
  return true;
}

}  // namespace hlopipe
