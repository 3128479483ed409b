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
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/builder/emitter.h"
#include "hlo/ir/module.h"
#include "passes/core/attribute_ledger.h"
#include "passes/core/call_graph.h"
#include "passes/core/options.h"
#include "passes/core/pass_context.h"
#include "passes/core/refusal.h"
#include "passes/core/stage.h"

namespace hlopipe {

class Pass;

class Rewriter final : public Emitter {
 public:
  // Both must outlive it, and nothing else may change the module meanwhile.
  Rewriter(Module& module, const RunOptions& options);

  const Module& module() const { return module_; }
  const CallGraph& call_graph() const { return run_.call_graph(); }
  // The run's. An instruction may have its own; see NumericsOf.
  Numerics numerics() const { return run_.options().numerics; }
  bool strict_numerics() const { return numerics() == Numerics::kStrict; }
  Stage stage() const { return run_.stage(); }
  // Layouts have been assigned, and are part of what the program means.
  bool layouts_fixed() const { return stage() >= Stage::kLaidOut; }

  // --- Making a rewrite.

  // Undoes what an earlier rewrite left tentative.
  void Begin(Instruction* root, std::string_view rule = {}) {
    if (!tentatives_.empty() || !bypassed_.empty()) Refuse();
    root_ = root;
    rule_ = rule;
    refusal_.reset();
  }
  Instruction* root() const { return root_; }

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
  // `opcode(a, b)` on two scalars.
  Computation* NewReducer(Opcode opcode, ElementType type);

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
  const std::optional<Refusal>& refusal() const { return refusal_; }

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
  // A pass may decide. The audit says `set` or `removed`.
  bool SetHint(Instruction* instruction, std::string_view key,
               std::string_view value);
  bool RemoveHint(Instruction* instruction, std::string_view key);
  // An empty sharding removes it.
  bool SetSharding(Instruction* instruction, Sharding sharding);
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
  // Removes the module's `input_output_alias` and `buffer_donor`.
  bool DropDonations();

  // --- Questions.

  bool IsPinned(const Instruction* instruction) {
    return !ledger_.Pinned(instruction->attributes()).empty();
  }
  // Instructions that are not pinned may merge if the first are equal, and the
  // second differ in no key that both have.
  AttributeSet KeptAttributes(const Instruction* instruction) {
    return ledger_.Kept(instruction->attributes());
  }
  AttributeSet AgreedAttributes(const Instruction* instruction) {
    return ledger_.Agreed(instruction->attributes());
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
  bool MayMerge(const Instruction* survivor, const Instruction* duplicate) {
    return CheckMerge(survivor, duplicate) != BodyMerge::kBlocked;
  }

  // Whether the run has been cancelled or is past its deadline. All rewrites
  // are then refused and the run fails, so a pass may as well return. Cheap
  // enough to ask for each instruction.
  bool ShouldStop() { return run_.ShouldStop(); }

  // --- For drivers.

  // Counts up with every rewrite.
  int64_t rewrite_count() const { return run_.rewrite_count(); }
  PassContext& pass_context() { return run_; }
  // Runs a pass, and returns the first error of its rewrites, if it has none.
  // In a buffered module it then inserts the copies that those made necessary.
  absl::Status Run(const Pass& pass);

 private:
  struct Tentative {
    Instruction* instruction;
    Instruction* original = nullptr;  // Of a copy.
    Instruction* scope = nullptr;
  };
  // An instruction of a copied body that has no copy there.
  struct Bypass {
    Instruction* original;
    Instruction* stand_in;
  };
  // What copies leave, and the hints that they get from it.
  struct Scope {
    Instruction* instruction;
    AttributeSet hints;
  };
  // A copied fusion or async operation, which must have a body of its own.
  struct BodyToCopy {
    Instruction* caller;
    Scope scope;  // Null, unless the members are to get something from it.
  };
  class CopyInserter;
  using InstructionSet = absl::flat_hash_set<const Instruction*>;
  enum class BodyMerge { kBlocked, kSurvivorsStay, kSurvivorsChange };

  // rewriter.cc
  bool Refuse();
  void ForgetTentatives();
  void DropUnusedTentatives(Instructions results);
  void TakePlaceOf(const Instruction* old_value, Instruction* replacement);
  void Finish();
  void Redirect(Instruction* old_value, Instruction* new_value);
  void SetCallee(Instruction* caller, size_t index, Computation* callee);
  void MarkCarried(const Instruction* instruction);

  // rewriter_copy.cc
  Instruction* Add(const InstructionSpec& spec) override;
  Instruction* AddCopy(Instruction* original, const InstructionSpec& spec,
                       Instruction* scope);
  Computation* AddComputation(
      std::string_view name, const Computation* thread_of,
      absl::Span<const Shape> shapes, Instructions originals,
      absl::FunctionRef<Instruction*(Instructions)> body);
  void NoteBypass(Instruction* original, Instruction* stand_in);
  void GiveOwnCallee(Instruction* caller, size_t index, Scope scope);
  void CopyBodies();

  // rewriter_annotate.cc
  void Commit(Instructions absorbed, Scope scope = {nullptr, {}});
  Annotations Absorb(Instructions absorbed);
  Scope ScopeOf(Instruction* caller);
  void AnnotateCopy(const Tentative& copy, const Scope& scope);
  AttributeSet EnterFusion(const Tentative& fusion, const Scope& scope,
                           AttributeSet attributes);
  void AccountForRoot(Instruction* replacement, Instructions absorbed);
  void GiveOrigin(Instruction* replacement, const std::string& origin);

  // rewriter_decide.cc
  bool Decide(Instruction* instruction, std::string_view key,
              std::optional<std::string_view> value);
  void Annotate(Instruction* instruction, const Annotations& annotations,
                std::string_view key);

  // rewriter_several.cc
  std::vector<Instruction*> StretchOf(Instructions instructions);
  std::optional<std::vector<Instruction*>> ReadersToMove(
      Instructions old_values, Instructions stretch);
  void MoveBehindRoot(Instructions instructions);
  bool MayOutline(const Instruction* member, const InstructionSet& members);
  void CommitOutline(Instructions members, Instructions results,
                     Instructions stand_ins, const Instruction* call);

  // rewriter_buffers.cc
  bool IsKeptForBuffers(const Instruction* instruction) const;
  void InsertCopies();

  // rewriter_checks.cc
  // Notes why the rewrite of `root` is not done, and returns false.
  bool Deny(const Instruction* root, Refusal::Reason reason,
            const Instruction* cause);
  bool Deny(Refusal::Reason reason, const Instruction* cause) {
    return Deny(root_, reason, cause);
  }
  bool Fail(const absl::Status& error);
  bool MayMergeHints(const Instruction* root, AttributeSet hints,
                     const Instruction* other);
  bool FollowsFromItsValue(const Instruction* root, Instructions matched);
  bool IsWithinLimit(const Instruction* root);
  bool IsWellFormed(Shape wanted, Shape given);
  bool MayRemove(const Instruction* instruction, const Instruction* blamed,
                 bool inlined = false);
  bool MayStandIn(const Instruction* value, const Instruction* old_value) const;
  bool KeepsLayoutsAndSizes(const Instruction* replacement,
                            Instructions absorbed);
  Sharding ShardingToBe(const Instruction* value) const;
  bool KeepsShardings(const Instruction* replacement, Instructions absorbed);
  bool MayCopy(const Tentative& copy, const Instruction* replacement);
  bool MayBypassAll();
  bool MayCommit(const Instruction* replacement);
  bool MayReplace(const Instruction* replacement, Instructions absorbed);

  // rewriter_erase.cc
  bool IsDead(const Instruction* instruction) const;
  bool IsDead(const Computation* computation) const;
  bool EndsLiveAsyncOperation(const Instruction* instruction) const;
  // To be called on what lost a user; EraseReleased then erases the dead.
  void Release(Instruction* value);
  void Release(Computation* computation);
  void EraseReleased(Instructions eliminated = {});
  void Erase(Instruction* instruction, Instructions eliminated = {});
  void EraseOne(Instruction* instruction, bool eliminated);

  // rewriter_merge.cc
  BodyMerge CheckMerge(const Instruction* survivor,
                       const Instruction* duplicate);
  BodyMerge CheckBodies(const Instruction* blamed,
                        absl::Span<Computation* const> survivors,
                        absl::Span<Computation* const> duplicates);
  void MergeBodies(absl::Span<Computation* const> survivors,
                   absl::Span<Computation* const> duplicates, BodyMerge kind);
  void MergeAnnotations(Instruction* survivor, Instruction* duplicate);
  void UnshareCallees(Instruction* caller, const Instruction* duplicate);

  bool IsTentative(const Instruction* instruction) const {
    return instruction->id() >= first_tentative_id_;
  }
  // Null unless it is a tentative copy.
  Instruction* OriginalOf(const Instruction* instruction) const {
    return IsTentative(instruction)
               ? tentatives_[instruction->id() - first_tentative_id_].original
               : nullptr;
  }
  bool IsDerived(const Instruction* instruction) const {
    return IsTentative(instruction) && OriginalOf(instruction) == nullptr;
  }
  bool IsCarried(const Instruction* instruction) const {
    return instruction->id() < carried_.size() &&
           carried_[instruction->id()] ==
               static_cast<uint32_t>(rewrite_count());
  }

  Module& module_;
  PassContext run_;
  AttributeLedger ledger_;
  absl::Status failure_;  // The first ill-formed rewrite of the running pass.

  // The rewrite in progress.
  Instruction* root_ = nullptr;
  std::string_view rule_;
  std::optional<Refusal> refusal_;
  // Where instructions go, if not before the root.
  Computation* new_computation_ = nullptr;
  uint32_t first_tentative_id_ = 0;
  std::vector<Tentative> tentatives_;  // By id.
  std::vector<Computation*> tentative_computations_;
  std::vector<Bypass> bypassed_;  // Only those with hints or a sharding.
  std::vector<BodyToCopy> bodies_to_copy_;
  bool is_copying_bodies_ = false;

  // By instruction: the number of the last rewrite that carried its attributes
  // elsewhere, and so may erase it without loss.
  std::vector<uint32_t> carried_;
  // Scratch, by instruction: its copy in the body that is being copied.
  std::vector<Instruction*> copies_;
  std::vector<Instruction*> dead_;
  std::vector<Computation*> dead_computations_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_REWRITER_H_
