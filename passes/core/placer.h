// The door for the built-in passes that decide where and when values lie:
// layout assignment, copy insertion and their kin. Internal.
//
// The Rewriter keeps fixed layouts and buffers as they are, so it would refuse
// their steps. And a module is sound again only after the last step, so none
// may be refused: a pass asks MayBegin once, and then answers for the result.
// The contract holds as ever. A copy has the hints of the instruction that
// needed it, and an instruction that is made again has its own.

#ifndef HLOPIPE_PASSES_CORE_PLACER_H_
#define HLOPIPE_PASSES_CORE_PLACER_H_

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/ir/aliasing.h"
#include "hlo/ir/module.h"
#include "passes/core/pass.h"
#include "passes/core/rewriter.h"

namespace hlopipe {

class Placer {
 public:
  // Numbers of leaves (passes/alias/leaves.h), ascending.
  using Leaves = absl::Span<const int64_t>;
  using Copies = absl::flat_hash_map<const Instruction*, Instruction*>;

  explicit Placer(Rewriter& rewriter);

  Rewriter& rewriter() const { return rewriter_; }
  const Module& module() const { return rewriter_.module(); }

  // False if the run allows no more rewrites.
  bool MayBegin();
  // The error, if a step had to make a copy that the target cannot run.
  const absl::Status& status() const { return status_; }

  // --- Shapes. Only their layouts may change.

  void SetShape(Instruction* instruction, Shape shape);
  // Gives plumbing, a barrier or the like the layouts of its operands.
  void FollowOperands(Instruction* instruction);

  // --- Copies. Each makes a value of the shape `wanted`: it copies the arrays
  // that lie otherwise, and those of `leaves`.

  // Stands before `user`, and serves only that operand. Returns the value.
  Instruction* CopyOperand(Instruction* user, size_t index, Shape wanted,
                           Leaves leaves = {});
  // Stands behind `instruction`, and serves all its users.
  void CopyResult(Instruction* instruction, Shape wanted, Leaves leaves = {});
  // Stands last, as the new root. Returns the copies, by ascending leaf.
  std::vector<Instruction*> CopyRoot(Computation* computation, Shape wanted,
                                     Leaves leaves = {});

  // Makes the instructions of `recipe` again before `user`, and gives it the
  // new version of that operand, with `shape`. What is in `copies` is read in
  // place of its original, and the new instructions are added there.
  Instruction* Recompute(Instruction* user, size_t index, Instructions recipe,
                         Shape shape, Copies& copies);
  // Lets one more user read what CopyOperand or Recompute returned.
  void ShareOperand(Instruction* user, size_t index, Instruction* value);

  // --- Order.

  // Unlike Rewriter::Schedule, it does not say that the order is a schedule.
  void Reorder(Computation* computation, Instructions order);
  // `first` stands before `second`.
  void AddControlEdge(Instruction* first, Instruction* second);

  // --- The module.

  // As the Rewriter's, even if the run has reached its limit meanwhile.
  void FixLayouts();
  // Each takes the place of its parameter's entry in `buffer_donor`.
  void AliasDonors(absl::Span<const InputOutputAlias> aliases);
  void AdvanceTo(BufferStage stage);

 private:
  void Begin(Instruction* root, std::string_view rule);
  void Commit();
  void Finish(Instruction* old_value);
  Instruction* WithCopies(Instruction* value, Shape wanted, int64_t first,
                          Leaves leaves);

  Transaction& transaction_;
  Rewriter& rewriter_;
  std::vector<Instruction*> copies_;  // Of the rewrite, by ascending leaf.
  absl::Status status_;
};

// A pass that edits through a Placer.
class PlacingPass : public Pass {
 public:
  virtual absl::Status Place(Placer& placer) const = 0;

  absl::Status Run(Rewriter& rewriter) const final;
  bool is_idempotent() const override { return true; }
  bool leaves_no_hazards() const final { return true; }
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_PLACER_H_
