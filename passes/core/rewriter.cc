// Making, committing and undoing rewrites. What may be done at all is in
// rewriter_checks.cc; erasing and merging have files of their own too.

#include "passes/core/rewriter.h"

#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/ir/derive.h"
#include "hlo/verify/shape_inference.h"
#include "passes/core/guards.h"
#include "passes/core/instruction_index.h"
#include "passes/core/pass.h"

namespace hlopipe {
namespace {

using Kind = AuditEvent::Kind;
using InstructionVector = absl::InlinedVector<Instruction*, 8>;

// Inference gives the default layout; these opcodes must have their operands'.
Shape WithOperandLayouts(Context& context, const InstructionSpec& spec) {
  if (spec.opcode == Opcode::kWhile) return spec.operands[0]->shape();
  if (spec.opcode == Opcode::kGetTupleElement)
    return spec.operands[0]->shape().element(
        spec.properties.Get(field::kTupleIndex));
  if (spec.opcode != Opcode::kTuple) return spec.shape;
  absl::InlinedVector<Shape, 8> elements;
  for (const Instruction* operand : spec.operands)
    elements.push_back(operand->shape());
  return Shape::Tuple(context, elements);
}

ProgramShape ProgramShapeOf(const Computation* computation) {
  ProgramShape shape = {.result = computation->root()->shape()};
  for (const Instruction* parameter : computation->parameters())
    shape.parameters.push_back(parameter->shape());
  return shape;
}

}  // namespace

Rewriter::Rewriter(Module& module, const RunOptions& options)
    : Emitter(module.context()),
      module_(module),
      options_(options),
      ledger_(module.context(), options.policies, options.audit),
      call_graph_(module),
      index_(std::make_unique<InstructionIndex>(module)),
      layouts_fixed_(module.config().is_scheduled ||
                     module.Count(Opcode::kBitcast) > 0),
      first_tentative_id_(module.instruction_id_limit()) {}

Rewriter::~Rewriter() = default;

absl::Status Rewriter::Run(const Pass& pass) {
  pass_ = pass.name();
  ledger_.set_pass(pass_);
  const auto last_run = last_runs_.find(&pass);
  last_run_ = last_run == last_runs_.end() ? std::nullopt
                                           : std::optional(last_run->second);
  absl::Status status = pass.Run(*this);
  while (!needing_own_callee_.empty()) {
    Instruction* caller = needing_own_callee_.back();
    needing_own_callee_.pop_back();
    if (!caller->is_erased()) UnshareCallee(caller, 0);
  }
  Begin(nullptr);
  JournalCallers();
  last_runs_[&pass] = journal_.size();
  status.Update(std::exchange(failure_, absl::OkStatus()));
  // What a pass makes of being refused is beside the point.
  return stop_.ok() ? status : stop_;
}

InstructionIndex& IndexOf(Rewriter& rewriter) {
  rewriter.Begin(nullptr);
  return *rewriter.index_;
}

Instruction* Rewriter::Add(const InstructionSpec& spec) {
  InstructionSpec placed = spec;
  placed.shape = WithOperandLayouts(context(), spec);
  Instruction* added =
      new_computation_ != nullptr
          ? module_.AddInstruction(new_computation_, placed)
          : module_.AddInstruction(root_->parent(), placed, {}, root_);
  return tentatives_.emplace_back(added).instruction;
}

Instruction* Rewriter::AddCopy(Instruction* original,
                               const InstructionSpec& spec,
                               Instruction* scope) {
  Computation* computation =
      new_computation_ != nullptr ? new_computation_ : root_->parent();
  Instruction* copy = module_.AddInstruction(
      computation, spec, module_.FreshName(original->name()),
      new_computation_ != nullptr ? nullptr : root_);
  return tentatives_.emplace_back(copy, original, scope).instruction;
}

Instruction* Rewriter::Copy(Instruction* original, Instructions operands,
                            Instruction* scope) {
  InstructionSpec spec = original->spec();
  spec.operands = operands;
  const auto same_shape = [](const Instruction* a, const Instruction* b) {
    return Compatible(a->shape(), b->shape());
  };
  return absl::c_equal(operands, original->operands(), same_shape)
             ? AddCopy(original, spec, scope)
             : CopyAs(original, spec, scope);
}

Instruction* Rewriter::CopyAs(Instruction* original,
                              const InstructionSpec& spec, Instruction* scope) {
  const absl::StatusOr<Shape> shape = InferShape(context(), spec);
  if (!shape.ok()) return Emit(spec);  // Reports the error.
  InstructionSpec inferred = spec;
  inferred.shape =
      Compatible(*shape, original->shape()) ? original->shape() : *shape;
  inferred.shape = WithOperandLayouts(context(), inferred);
  return AddCopy(original, inferred, scope);
}

Instruction* Rewriter::CopyBody(const Computation* body, Instructions arguments,
                                Instruction* scope) {
  return CopyBody(body, arguments, scope,
                  [](Instruction*, Instructions) { return std::nullopt; });
}

Instruction* Rewriter::CopyBody(const Computation* body, Instructions arguments,
                                Instruction* scope, BodyEdit edit) {
  if (arguments.size() != body->parameters().size())
    return StandIn(Internal(body->name(), " takes ", body->parameters().size(),
                            " arguments, not ", arguments.size()));
  if (copies_.size() < module_.instruction_id_limit())
    copies_.resize(2 * size_t{module_.instruction_id_limit()});
  for (size_t i = 0; i < arguments.size(); ++i) {
    Instruction* parameter = body->parameter(i);
    copies_[parameter->id()] = arguments[i];
    const bool is_copied =
        arguments[i] != nullptr && IsTentative(arguments[i]) &&
        tentatives_[arguments[i]->id() - first_tentative_id_].original ==
            parameter;
    if (!is_copied && !parameter->attributes().empty())
      bypassed_.push_back(parameter);
  }
  InstructionVector operands;
  for (Instruction* original : body->instructions()) {
    if (original->is(Opcode::kParameter)) continue;
    operands.clear();
    for (const Instruction* operand : original->operands())
      operands.push_back(copies_[operand->id()]);
    if (const std::optional<Instruction*> edited = edit(original, operands);
        edited || absl::c_linear_search(operands, nullptr)) {
      copies_[original->id()] = edited.value_or(nullptr);
      continue;
    }
    Instruction* copy = copies_[original->id()] =
        Copy(original, operands, scope);
    for (const Instruction* predecessor : original->control_predecessors()) {
      module_.AddControlEdge(copies_[predecessor->id()], copy);
    }
  }
  return copies_[body->root()->id()];
}

Computation* Rewriter::NewComputation(
    std::string_view name, absl::Span<const Shape> parameter_shapes,
    absl::FunctionRef<Instruction*(Instructions)> body,
    const Computation* like) {
  Computation* computation = module_.AddComputation(module_.FreshName(name));
  module_.SetExecutionThread(
      computation,
      (like != nullptr ? like : root_->parent())->execution_thread());
  Computation* const outer = std::exchange(new_computation_, computation);
  InstructionVector parameters;
  for (Shape shape : parameter_shapes) {
    const size_t number = parameters.size();
    const InstructionSpec spec = {
        Opcode::kParameter,
        shape,
        {},
        Properties::Of(context(), field::kParameterNumber, number)};
    parameters.push_back(like != nullptr && number < like->parameters().size()
                             ? AddCopy(like->parameter(number), spec, nullptr)
                             : Add(spec));
  }
  module_.SetParameters(computation, parameters);
  module_.SetRoot(computation, body(parameters));
  new_computation_ = outer;
  return tentative_computations_.emplace_back(computation);
}

Computation* Rewriter::NewReducer(Opcode opcode, ElementType type) {
  const Shape scalar = Shape::Scalar(context(), type);
  return NewComputation(absl::StrCat(opcode, "_", type), {scalar, scalar},
                        [&](Instructions values) {
                          return Binary(opcode, values[0], values[1]);
                        });
}

Computation* Rewriter::CopyComputation(const Computation* source) {
  return NewComputation(
      source->name(), ProgramShapeOf(source).parameters,
      [&](Instructions parameters) { return CopyBody(source, parameters); },
      source);
}

bool Rewriter::Replace(Instruction* replacement, Instructions matched) {
  if (HasOpaqueFields(root_) || absl::c_any_of(matched, IsOpaque))
    return Refuse();
  return ReplaceUnguarded(replacement, WithoutConstants(matched));
}

bool Rewriter::ReplaceUnguarded(Instruction* replacement,
                                Instructions absorbed) {
  if (replacement == root_ ||
      !IsWellFormed(root_->shape(), replacement->shape()))
    return Refuse();
  DropUnusedTentatives(replacement);
  if (!IsWithinLimit() || !MayReplace(replacement, absorbed)) return Refuse();

  Instruction* root = root_;
  const bool is_new = IsTentative(replacement);
  if (IsDerived(replacement) && replacement->shape().is_array() &&
      !IsPlumbing(replacement->opcode()))
    module_.SetShape(replacement, root->shape());
  Announce(root);
  Commit(absorbed);
  if (is_new && replacement->sharding().empty()) {
    module_.SetAnnotations(
        replacement,
        {replacement->metadata(), replacement->attributes(), root->sharding()});
  }
  AccountForRoot(replacement);
  Redirect(root, replacement);
  Erase(root, absorbed);
  if (IsDead(replacement)) Erase(replacement);
  Finish();
  return true;
}

bool Rewriter::ReplaceElements(Instruction* replacement, Dims new_indices) {
  for (const Instruction* user : root_->users()) {
    const int64_t index = user->is(Opcode::kGetTupleElement)
                              ? new_indices[user->Get(field::kTupleIndex)]
                              : -1;
    const bool exists = index >= 0 &&
                        index < std::ssize(replacement->shape().elements()) &&
                        !root_->is_root();
    if (!exists)
      ReportError(Internal(user->name(), " needs what ", replacement->shape(),
                           " lacks"));
    const Shape element =
        exists ? replacement->shape().element(index) : user->shape();
    if (!IsWellFormed(user->shape(), element) ||
        (layouts_fixed_ && element != user->shape()))
      return Refuse();
  }
  DropUnusedTentatives(replacement);
  // A tuple's sharding lists its elements.
  if (!IsWithinLimit() || root_->has_control_edges() ||
      root_->sharding().kind() == Sharding::Kind::kTuple ||
      !MayRemove(root_, root_))
    return Refuse();

  Instruction* root = root_;
  Announce(root);
  Commit();
  AccountForRoot(replacement);
  for (Instruction* user : root->users()) {
    module_.SetProperties(
        user,
        PropertiesBuilder(context(), user->properties())
            .Set(field::kTupleIndex, new_indices[user->Get(field::kTupleIndex)])
            .Build());
  }
  Redirect(root, replacement);
  Erase(root);
  Finish();
  return true;
}

void Rewriter::AccountForRoot(Instruction* replacement) {
  if (IsCarried(root_)) {
    // Those that go with an inlined call.
    ledger_.Record(Kind::kEliminated, root_,
                   ledger_.Pinned(root_->attributes()));
    return;
  }
  Notify({Change::Kind::kForwarded, replacement, {root_}});
  ledger_.Record(Kind::kEliminated, root_, root_->attributes());
  MarkCarried(root_);
}

bool Rewriter::ReplaceOperand(size_t index, Instruction* value) {
  Instruction* old_value = root_->operand(index);
  if (value == old_value || !IsWellFormed(old_value->shape(), value->shape()))
    return Refuse();
  DropUnusedTentatives(value);
  if (!IsWithinLimit() ||
      (layouts_fixed_ && value->shape() != old_value->shape()))
    return Refuse();
  Announce(root_);
  Commit();
  module_.SetOperand(root_, index, value);
  Journal(root_);
  Release(old_value);
  EraseReleased();
  Finish();
  return true;
}

bool Rewriter::ReplaceCallee(size_t index, Computation* callee) {
  if (callee == root_->callee(index) ||
      !IsWellFormed(root_->callee(index)->root()->shape(),
                    callee->root()->shape()) ||
      !IsWithinLimit())
    return Refuse();
  Announce(root_);
  Commit();
  SetCallee(root_, index, callee);
  Finish();
  return true;
}

bool Rewriter::ReplaceProperties(Properties properties) {
  Refuse();
  if (properties == root_->properties() || !IsWithinLimit()) return false;
  Announce(root_);
  module_.SetProperties(root_, properties);
  Journal(root_);
  return true;
}

bool Rewriter::EraseIfDead(Instruction* instruction) {
  Begin(instruction, rule_);
  if (!IsDead(instruction) || !IsWithinLimit()) return false;
  Announce(instruction);
  Erase(instruction);
  return true;
}

bool Rewriter::EraseIfDead(Computation* computation) {
  Begin(nullptr);
  if (!IsDead(computation) || !IsWithinLimit()) return false;
  Announce(computation->root());
  Release(computation);
  EraseReleased();
  return true;
}

void Rewriter::Schedule(Computation* computation, Instructions order) {
  Begin(nullptr);
  bool changed = !std::exchange(module_.mutable_config().is_scheduled, true);
  Instruction* next = computation->first();
  for (Instruction* instruction : order) {
    changed |= instruction != next;
    module_.Move(instruction, next);
    next = instruction->next();
  }
  index_->Reordered(computation);
  if (changed) Announce(computation->root());
}

bool Rewriter::Refuse() {
  for (auto it = tentatives_.rbegin(); it != tentatives_.rend(); ++it) {
    if (!it->instruction->is_erased()) module_.Erase(it->instruction);
  }
  for (Computation* computation : tentative_computations_)
    module_.Erase(computation);
  ClearError();
  ForgetTentatives();
  return false;
}

void Rewriter::ForgetTentatives() {
  tentatives_.clear();
  tentative_computations_.clear();
  bypassed_.clear();
  first_tentative_id_ = module_.instruction_id_limit();
}

void Rewriter::DropUnusedTentatives(const Instruction* result) {
  for (auto it = tentatives_.rbegin(); it != tentatives_.rend(); ++it) {
    Instruction* instruction = it->instruction;
    // The call graph does not know new computations yet, so their callers stay.
    const bool calls_new = absl::c_any_of(
        instruction->callees(),
        [&](const Computation* callee) { return IsTentative(callee->root()); });
    if (instruction != result && !calls_new && IsDead(instruction))
      module_.Erase(instruction);
  }
}

void Rewriter::Announce(const Instruction* root) {
  ++rewrite_count_;
  for (Instrumentation* hooks : options_.instrumentation)
    hooks->OnRewrite(pass_, rule_, root);
}

Annotations Rewriter::Absorb(Instructions absorbed) {
  Annotations merged = root_->annotations();
  merged.attributes = ledger_.Unpinned(merged.attributes);
  for (Instruction* instruction : absorbed) {
    if (IsPlumbing(instruction->opcode())) continue;
    ledger_.RecordMerge(merged.attributes, instruction);
    merged.attributes =
        ledger_.Merge(merged.attributes, instruction->attributes());
    if (merged.metadata.empty()) merged.metadata = instruction->metadata();
    MarkCarried(instruction);
  }
  return merged;
}

void Rewriter::AnnotateCopy(const Tentative& copy) {
  const auto [instruction, original, scope] = copy;
  Annotations annotations = DeriveAnnotations(
      original->annotations(), original->shape(), instruction->shape());
  if (scope != nullptr) {
    const AttributeSet outer = ledger_.Unpinned(scope->attributes());
    ledger_.RecordShadowing(instruction, outer, annotations.attributes);
    annotations.attributes =
        outer.OverlaidWith(context(), annotations.attributes);
    if (annotations.metadata.empty()) annotations.metadata = scope->metadata();
  }
  module_.SetAnnotations(instruction, annotations);
  if (IsCarried(original))
    ledger_.Record(Kind::kDuplicated, instruction,
                   ledger_.Pinned(original->attributes()));
  MarkCarried(original);
  Instruction* const sources[] = {original, scope};
  Notify({Change::Kind::kCopied,
          instruction,
          {sources, scope != nullptr ? size_t{2} : size_t{1}}});
}

void Rewriter::Commit(Instructions absorbed) {
  std::optional<Annotations> inherited;
  InstructionVector sources;
  bool carries_root = false;
  for (const Tentative& tentative : tentatives_) {
    Instruction* instruction = tentative.instruction;
    if (instruction->is_erased()) continue;
    if (tentative.original != nullptr) {
      AnnotateCopy(tentative);
      carries_root |= tentative.scope == root_;
    } else {
      if (!inherited) {
        inherited = Absorb(absorbed);
        sources.push_back(root_);
        sources.insert(sources.end(), absorbed.begin(), absorbed.end());
      }
      Annotations annotations =
          DeriveAnnotations(*inherited, root_->shape(), instruction->shape());
      if (instruction->parent() != root_->parent()) annotations.sharding = {};
      // It does no work, and XLA refuses attributes on a tuple parameter.
      if (instruction->is(Opcode::kParameter)) annotations.attributes = {};
      module_.SetAnnotations(instruction, annotations);
      Notify({Change::Kind::kDerived, instruction, sources});
      carries_root = true;
    }
    call_graph_.Add(instruction);
    index_->Add(instruction);
    Journal(instruction);
  }
  for (const Instruction* parameter : bypassed_) {
    ledger_.Record(Kind::kEliminated, parameter, parameter->attributes());
    MarkCarried(parameter);
  }
  if (carries_root) MarkCarried(root_);
}

void Rewriter::Finish() {
  for (const auto [instruction, original, scope] : tentatives_) {
    if (instruction->is_erased()) continue;
    if (original != nullptr && !original->is_erased())
      ledger_.Record(Kind::kDuplicated, instruction,
                     ledger_.Pinned(original->attributes()));
    if (instruction->is(Opcode::kFusion) ||
        instruction->is(Opcode::kAsyncStart))
      needing_own_callee_.push_back(instruction);
    if (!instruction->callees().empty() && IsDead(instruction))
      Erase(instruction);
  }
  for (Computation* computation : tentative_computations_) Release(computation);
  EraseReleased();
  ForgetTentatives();
}

void Rewriter::Redirect(Instruction* old_value, Instruction* new_value) {
  for (Instruction* user : old_value->users()) Journal(user);
  if (old_value->is_root()) {
    Journal(new_value);
    // Without an entry layout, the root's own tells callers what they get.
    if (old_value->parent() == module_.entry() &&
        new_value->shape() != old_value->shape() &&
        !module_.config().entry_layout) {
      module_.mutable_config().entry_layout = ProgramShapeOf(module_.entry());
    }
  }
  module_.ReplaceAllUses(old_value, new_value);
}

void Rewriter::SetCallee(Instruction* caller, size_t index,
                         Computation* callee) {
  Computation* old_callee = caller->callee(index);
  module_.SetCallee(caller, index, callee);
  call_graph_.AddCall(caller, callee);
  index_->CalleeChanged();
  Journal(caller);
  Release(old_callee);
  EraseReleased();
}

void Rewriter::Journal(Instruction* instruction) {
  journal_.push_back(instruction);
  MarkChanged(instruction->parent());
}

void Rewriter::MarkChanged(Computation* computation) {
  if (computation->id() >= computation_changed_.size())
    computation_changed_.resize(2 * size_t{computation->id()} + 1);
  if (computation_changed_[computation->id()]) return;
  computation_changed_[computation->id()] = true;
  changed_computations_.push_back(computation);
}

void Rewriter::JournalCallers() {
  // The list grows meanwhile: a changed callee changes its callers'
  // computations.
  for (size_t i = 0; i < changed_computations_.size(); ++i) {
    for (Instruction* caller : call_graph_.CallersOf(changed_computations_[i]))
      Journal(caller);
  }
  for (const Computation* computation : changed_computations_)
    computation_changed_[computation->id()] = false;
  changed_computations_.clear();
}

void Rewriter::Notify(const Change& change) {
  for (Instrumentation* hooks : options_.instrumentation)
    hooks->OnChange(change);
}

void Rewriter::MarkCarried(const Instruction* instruction) {
  if (instruction->id() >= carried_.size())
    carried_.resize(2 * size_t{module_.instruction_id_limit()});
  carried_[instruction->id()] = rewrite_count_;
}

}  // namespace hlopipe
