// The rewrite in progress: its root, and the instructions and computations that
// it has made so far. Those are *tentative*: they are in the module, but have
// no annotations yet, and no analysis knows of them, so they are cheap to undo.
// Internal: it is installed only because rewriter.h includes it.

#ifndef HLOPIPE_PASSES_CORE_DRAFT_H_
#define HLOPIPE_PASSES_CORE_DRAFT_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "hlo/builder/emitter.h"
#include "hlo/ir/module.h"
#include "passes/core/refusal.h"

namespace hlopipe {

// Either derived from the root, or a copy.
struct Tentative {
  Instruction* instruction;
  Instruction* original = nullptr;  // Of a copy.
  Instruction* scope = nullptr;     // The call or loop that a copy leaves.
};

// An instruction of a copied body that has no copy there, such as a parameter.
struct Bypass {
  Instruction* original;
  Instruction* stand_in;
};

class Draft {
 public:
  explicit Draft(Module& module)
      : module_(module), first_id_(module.instruction_id_limit()) {}

  // It must be empty.
  void Begin(Instruction* root, std::string_view rule) {
    root_ = root;
    rule_ = rule;
    refusal_.reset();
  }
  Instruction* root() const { return root_; }
  void set_root(Instruction* root) { root_ = root; }
  std::string_view rule() const { return rule_; }
  const std::optional<Refusal>& refusal() const { return refusal_; }
  void set_refusal(Refusal refusal) { refusal_ = refusal; }

  // --- Making. New instructions stand before the root.

  Instruction* Add(const InstructionSpec& spec);
  Instruction* AddCopy(Instruction* original, const InstructionSpec& spec,
                       Instruction* scope);
  // Its parameters are copies of `originals`, as far as those go. `body` makes
  // the rest, and returns the root.
  Computation* AddComputation(
      std::string_view name, const Computation* thread_of,
      absl::Span<const Shape> shapes, Instructions originals,
      absl::FunctionRef<Instruction*(Instructions)> body);
  // What `emit` makes goes to the end of `computation` instead.
  Instruction* AppendTo(Computation* computation,
                        absl::FunctionRef<Instruction*()> emit);
  Computation* destination() const {
    return appending_to_ != nullptr ? appending_to_ : root_->parent();
  }
  void NoteBypass(Instruction* original, Instruction* stand_in);

  // --- What has been made.

  bool empty() const { return tentatives_.empty() && bypasses_.empty(); }
  // In the order of their making, erased ones too.
  absl::Span<const Tentative> tentatives() const { return tentatives_; }
  absl::Span<Computation* const> computations() const { return computations_; }
  // Only those of instructions with hints or a sharding.
  absl::Span<const Bypass> bypasses() const { return bypasses_; }

  bool IsTentative(const Instruction* instruction) const {
    return instruction->id() >= first_id_;
  }
  // Null unless it is a tentative copy.
  Instruction* OriginalOf(const Instruction* instruction) const {
    return IsTentative(instruction)
               ? tentatives_[instruction->id() - first_id_].original
               : nullptr;
  }
  bool IsDerived(const Instruction* instruction) const {
    return IsTentative(instruction) && OriginalOf(instruction) == nullptr;
  }

  // --- Ending. Both leave it empty.

  void Undo();
  void Keep();

 private:
  Module& module_;
  Instruction* root_ = nullptr;
  std::string_view rule_;
  std::optional<Refusal> refusal_;
  Computation* appending_to_ = nullptr;
  uint32_t first_id_;  // Ids count up, so all from here on are tentative.
  std::vector<Tentative> tentatives_;
  std::vector<Computation*> computations_;
  std::vector<Bypass> bypasses_;
};

// Shape inference gives the default layout, but a tuple, its element and a loop
// have those of their operands.
Shape WithOperandLayouts(Context& context, const InstructionSpec& spec);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_DRAFT_H_
