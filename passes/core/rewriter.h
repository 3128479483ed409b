// The only way in which a pass changes a module. It applies the attribute
// contract (docs/attributes.md), so that a pass cannot forget it.
//
// A rewrite is a transaction on one instruction, its root:
//
//     rewriter.Begin(outer);  // reshape(reshape(x))
//     Instruction* x = inner->operand(0);
//     Instruction* merged = rewriter.Reshape(x, outer->shape().dims());
//     return rewriter.Replace(merged, /*matched=*/{inner});
//
// What the Emitter's methods make stands before the root, and is tentative.
// `Replace` gives it the annotations of the root, merged with those of the
// absorbed instructions, redirects the root's users, and erases what that
// leaves dead. Or it refuses, and undoes everything: if a policy forbids the
// rewrite, or if it would lose a sharding, a control dependency, the order of
// side effects or a fixed layout. So a pass only decides what is mathematically
// right.
//
// Tentative instructions count as users: ask `has_one_use` before making any.

#ifndef HLOPIPE_PASSES_CORE_REWRITER_H_
#define HLOPIPE_PASSES_CORE_REWRITER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/builder/emitter.h"
#include "hlo/ir/module.h"
#include "hlo/ir/stage.h"
#include "passes/core/call_graph.h"
#include "passes/core/draft.h"
#include "passes/core/options.h"
#include "passes/core/pass_context.h"
#include "passes/core/refusal.h"

namespace hlopipe {

class Conversion;
class Pass;
struct Transaction;

class Rewriter final : public Emitter {
 public:
  // Both must outlive it, and nothing else may change the module meanwhile.
  Rewriter(Module& module, const RunOptions& options);
  ~Rewriter() override;

  const Module& module() const { return module_; }
  const CallGraph& call_graph() const { return run_.call_graph(); }
  // The run's. An instruction may have its own; see NumericsOf.
  Numerics numerics() const { return run_.options().numerics; }
  bool strict_numerics() const { return numerics() == Numerics::kStrict; }
  // Null if the run has none.
  const Target* target() const { return run_.options().target; }
  Stage stage() const { return run_.stage(); }
  // Layouts have been assigned, and are part of what the program means.
  bool layouts_fixed() const { return run_.layouts_fixed(); }

  // --- Making a rewrite.

  // Undoes what an earlier rewrite left tentative.
  void Begin(Instruction* root, std::string_view rule = {}) {
    if (!draft_.empty()) Refuse();
    draft_.Begin(root, rule);
  }
  Instruction* root() const { return draft_.root(); }

  // A new computation, whose instructions inherit like all others. While `body`
  // runs, the Emitter adds to it; `body` returns its root. If it takes the
  // place of `like`, its parameters are copies of that one's.
  Computation* NewComputation(
      std::string_view name, absl::Span<const Shape> parameters,
      absl::FunctionRef<Instruction*(Instructions)> body,
      const Computation* like = nullptr);
  // One that takes the place of `like`, with copies of these of its parameters.
  Computation* NewComputationWith(
      const Computation* like, Instructions parameters,
      absl::FunctionRef<Instruction*(Instructions)> body);

  // An instruction that is moved or duplicated, not derived: it keeps its own
  // annotations. If it leaves a call or a loop, that is its `scope`, and gives
  // it, and the members of a fusion, the attributes that they lack. The root is
  // the scope of whatever leaves its callees, unless another is given.
  Instruction* Copy(Instruction* original, Instructions operands,
                    Instruction* scope = nullptr);
  // The same where the shape, the fields or the callees change.
  Instruction* CopyAs(Instruction* original, const InstructionSpec& spec,
                      Instruction* scope = nullptr);
  // Copies all of `body`, with `arguments` for its parameters, and returns what
  // its root became.
  Instruction* CopyBody(const Computation* body, Instructions arguments,
                        Instruction* scope = nullptr);
  // The same with changes. `edit` sees each instruction but the parameters,
  // with what its operands became. It returns what the instruction becomes, or
  // null to leave it out, or nothing for a plain copy, which is left out if an
  // operand is. An argument may be null too.
  using BodyEdit = absl::FunctionRef<std::optional<Instruction*>(
      Instruction* original, Instructions operands)>;
  Instruction* CopyBody(const Computation* body, Instructions arguments,
                        Instruction* scope, BodyEdit edit);
  // A copy with a fresh name. It shares the callees of `source`.
  Computation* CopyComputation(const Computation* source);

  // --- Ending it. Each returns whether it was done.

  // Why the last one was not, or why a question below was answered with no.
  // Nothing if there was nothing to change.
  const std::optional<Refusal>& refusal() const { return draft_.refusal(); }

  // `matched` are the other instructions whose work `replacement` takes over,
  // in operand order, whether or not they have other users. They are absorbed,
  // but for constants and their broadcasts. If `replacement` is an existing
  // value, which must stand before the root, it inherits nothing.
  //
  // It also refuses where an identity does not tell the whole story: if one of
  // `matched` mixes precisions or has dynamic sizes, if it or the root has a
  // backend config, an accuracy, unknown fields or a form that markers.h knows,
  // or if the root reads a sharded constant or has a reducer with effects.
  bool Replace(Instruction* replacement, Instructions matched = {});
  // Without those last refusals, for a rewrite that answers for such things
  // itself. All of `absorbed` are absorbed. The contract holds as ever.
  bool ReplaceUnguarded(Instruction* replacement, Instructions absorbed = {});
  // Replaces each of `roots` by the new instruction in the same place of
  // `replacements`, as when two collectives become one. The root that was begun
  // must be the last of them in the computation. The others are absorbed, and
  // what reads them moves behind the new instructions, which may not need it.
  bool ReplaceSeveral(Instructions roots, Instructions replacements,
                      Instructions matched = {});
  // For a root that only get-tuple-elements use, and a new `replacement` with
  // other elements: what was element i is now element new_indices[i].
  bool ReplaceElements(Instruction* replacement, Dims new_indices);
  // Gives the root another operand, or a callee that does the same. A pinned
  // root allows both.
  bool ReplaceOperand(size_t index, Instruction* value);
  bool ReplaceCallee(size_t index, Computation* callee);
  // Changes fields that do not affect the root's value.
  bool ReplaceProperties(Properties properties);

  // --- Rewrites that need no Begin.

  // Replaces `duplicate` by `survivor`, an earlier instruction that computes
  // the same, with callees that are alike instruction by instruction.
  bool Merge(Instruction* survivor, Instruction* duplicate);
  // The same for two such computations, at all callers of `duplicate`.
  bool Merge(Computation* survivor, Computation* duplicate);
  // Moves `members`, of one computation and in any order, into a new one, and
  // returns its call; null if refused. The members keep their annotations, and
  // the call gets the hints that all of them have, so inlining undoes this. No
  // path or control dependency may leave the members and come back.
  Instruction* Outline(Instructions members, std::string_view name);
  // Makes the whole module anew, with other shapes or types; see conversion.h.
  bool ConvertModule(Conversion& conversion);
  // A pass may decide. The audit says `set` or `removed`.
  bool SetHint(Instruction* instruction, std::string_view key,
               std::string_view value);
  bool RemoveHint(Instruction* instruction, std::string_view key);
  // The same for the module's own frontend attributes.
  bool RemoveModuleHint(std::string_view key);
  // An empty sharding removes it. `source` is the neighbour that it follows,
  // for --explain.
  bool SetSharding(Instruction* instruction, Sharding sharding,
                   Instruction* source = nullptr);
  // `shape` is the instruction's, with another order of dimensions, other tiles
  // or another memory space.
  bool SetLayout(Instruction* instruction, Shape shape);
  // Makes `first` run before `second`, which moves behind it if need be.
  bool AddControlEdge(Instruction* first, Instruction* second);
  // Erases it, and what that leaves dead, if nothing needs it.
  bool EraseIfDead(Instruction* instruction);
  bool EraseIfDead(Computation* computation);
  // Reorders a computation, and advances the stage to kScheduled. `order` holds
  // each instruction once, after its operands and control predecessors.
  void Schedule(Computation* computation, Instructions order);
  // Advances the stage to kLaidOut, once a pass has set all layouts.
  bool FixLayouts();
  // Removes the module's `input_output_alias` and `buffer_donor`.
  bool DropDonations();

  // --- Questions.

  bool IsPinned(const Instruction* instruction) {
    return !run_.ledger().Pinned(instruction->attributes()).empty();
  }
  // Instructions that are not pinned may merge if the first are equal, and the
  // second differ in no key that both have.
  AttributeSet KeptAttributes(const Instruction* instruction) {
    return run_.ledger().Kept(instruction->attributes());
  }
  AttributeSet AgreedAttributes(const Instruction* instruction) {
    return run_.ledger().Agreed(instruction->attributes());
  }
  // Whether the policies let `root` absorb these. If not, the audit says so.
  // For a pass that chooses what to absorb; `Replace` asks for itself.
  bool MayAbsorb(const Instruction* root, Instructions absorbed);
  // The same for inlining a call, a conditional or a loop. The last two order
  // the side effects in them, so they stay if they have any.
  bool MayInline(const Instruction* caller);
  // Whether `value` may move into a callee of `caller`: it must gain no hint
  // from that scope.
  bool MayEnter(const Instruction* value, const Instruction* caller);
  // Whether `Merge` would do it.
  bool MayMerge(const Instruction* survivor, const Instruction* duplicate);

  // Whether the run has been cancelled or is past its deadline. All rewrites
  // are then refused and the run fails, so a pass may as well return. Cheap
  // enough to ask for each instruction.
  bool ShouldStop() { return run_.ShouldStop(); }

  // Tells the user, through RunOptions::warn.
  void Warn(std::string_view message) const { run_.Warn(message); }

  // --- For drivers.

  // Counts up with every rewrite.
  int64_t rewrite_count() const { return run_.rewrite_count(); }
  PassContext& pass_context() { return run_; }
  // Runs a pass, and returns the first error of its rewrites, if it has none.
  // In a buffered module it then inserts the copies that those made necessary.
  absl::Status Run(const Pass& pass);

 private:
  friend class Placer;

  Instruction* Add(const InstructionSpec& spec) override;
  bool DecideHint(Instruction* instruction, std::string_view key,
                  std::optional<std::string_view> value);
  // Whether nothing ill-formed was emitted, and `given` can stand for `wanted`.
  bool IsWellFormed(Shape wanted, Shape given);
  // Undoes the draft, and returns false.
  bool Refuse();

  Module& module_;
  PassContext run_;
  Draft draft_;
  const std::unique_ptr<Transaction> transaction_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_REWRITER_H_
