// Converting a module; see conversion.h. All new computations are drafted
// beside the old ones and checked, and only then is anything committed.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "passes/core/conversion.h"
#include "passes/core/origins.h"
#include "passes/core/rewriter.h"
#include "passes/core/transaction.h"

namespace hlopipe {
namespace {

using enum Refusal::Reason;

// Null if there is no such part.
Shape ParameterAt(const Computation* entry, int64_t parameter,
                  const ShapeIndex& index) {
  return static_cast<size_t>(parameter) < entry->parameters().size()
             ? entry->parameter(parameter)->shape().At(index)
             : Shape();
}

// A result can overwrite only a parameter of its own size.
bool Fits(const InputOutputAlias& alias, const Computation* entry) {
  const Shape from = ParameterAt(entry, alias.parameter, alias.parameter_index);
  const Shape to = entry->root()->shape().At(alias.output_index);
  return from && to && from.ByteSize() == to.ByteSize();
}

bool Finishes(const Instruction* end, const Instruction* start) {
  return FinishesAsync(end->opcode()) && end->operand(0) == start;
}

class Converter {
 public:
  Converter(Transaction& transaction, Conversion& conversion)
      : transaction_(transaction),
        rewriter_(transaction.rewriter),
        module_(transaction.module),
        draft_(transaction.draft),
        checks_(transaction.checks),
        conversion_(conversion),
        old_computations_(module_.ComputationsInPostOrder()),
        new_computations_(module_.computation_id_limit()),
        steps_by_id_(module_.instruction_id_limit(), kNoStep) {}

  bool DraftAll() {
    for (const Computation* old : old_computations_) {
      if (!DraftComputation(old)) return false;
    }
    return KeepsAliases(new_computations_[module_.entry()->id()]);
  }

  void Commit() {
    Computation* const entry = new_computations_[module_.entry()->id()];
    transaction_.DropUnused({});
    draft_.set_root(module_.entry()->root());
    transaction_.Announce();
    if (conversion_.consumes_shardings()) {
      CommitWithoutShardings(entry);
    } else {
      for (const Step& step : steps_) CommitStep(step);
      RetireChangedShardings();
    }
    UpdateEntryLayout(entry);
    DonateUnfitAliases(entry);
    // Users know the entry's arguments by these names.
    for (size_t i = 0; i < entry->parameters().size(); ++i)
      module_.SetName(entry->parameter(i),
                      module_.entry()->parameter(i)->name());
    module_.SetEntry(entry);
    for (Computation* old : old_computations_) transaction_.eraser.Release(old);
    transaction_.Finish();
    conversion_.Configure(module_);
  }

 private:
  static constexpr size_t kNoStep = -1;

  // One call of the conversion, which made the tentatives `begin` to `end`.
  struct Step {
    Instruction* old;
    Instruction* result;
    size_t begin;
    size_t end;
  };

  absl::Span<const Tentative> MadeBy(const Step& step) const {
    return draft_.tentatives().subspan(step.begin, step.end - step.begin);
  }
  bool MadeItsResult(const Step& step) const {
    return step.begin < step.end &&
           step.result->id() >= MadeBy(step).front().instruction->id();
  }
  bool HasDeadCopy(const Step& step) const {
    return absl::c_any_of(MadeBy(step), [&](const Tentative& made) {
      return made.original == step.old && made.instruction->is_erased();
    });
  }
  const Step& StepOf(const Instruction* old) const {
    return steps_[steps_by_id_[old->id()]];
  }

  bool DraftComputation(const Computation* old) {
    std::vector<Shape> shapes;
    std::vector<Instruction*> originals;
    for (const auto [original, shape] : conversion_.Parameters(old)) {
      originals.push_back(original);
      shapes.push_back(shape);
    }
    const size_t first = draft_.tentatives().size();
    bool done = false;
    new_computations_[old->id()] = draft_.AddComputation(
        old->name(), old, shapes, originals,
        [&](Instructions parameters) -> Instruction* {
          for (size_t i = 0; i < parameters.size(); ++i) {
            if (!Record(
                    {originals[i], parameters[i], first + i, first + i + 1}))
              return nullptr;
          }
          done = DraftBody(old);
          return done ? StepOf(old->root()).result : nullptr;
        });
    return done;
  }

  bool DraftBody(const Computation* old_body) {
    std::vector<Instruction*> operands;
    std::vector<Computation*> callees;
    for (Instruction* old : old_body->instructions()) {
      operands.clear();
      for (const Instruction* operand : old->operands())
        operands.push_back(StepOf(operand).result);
      callees.clear();
      for (const Computation* callee : old->callees())
        callees.push_back(new_computations_[callee->id()]);
      const auto convert = [&] {
        if (old->is(Opcode::kParameter))
          return conversion_.Enter(old, StepOf(old).result, rewriter_);
        InstructionSpec spec = old->spec();
        spec.operands = operands;
        spec.callees = callees;
        return conversion_.Convert(old, spec, rewriter_);
      };
      if (!DraftStep(old, convert) || !KeepsPin(StepOf(old)) ||
          !KeepOrder(StepOf(old)))
        return false;
    }
    Instruction* const root = old_body->root();
    Instruction* const value = StepOf(root).result;
    return DraftStep(root,
                     [&] { return conversion_.Leave(root, value, rewriter_); });
  }

  bool DraftStep(Instruction* old, absl::FunctionRef<Instruction*()> convert) {
    draft_.set_root(old);
    if (!checks_.IsWithinLimit(old)) return false;
    const size_t begin = draft_.tentatives().size();
    Instruction* result = convert();
    if (!rewriter_.status().ok()) return checks_.Fail(rewriter_.status());
    if (result == nullptr) return false;
    if (result->parent() != draft_.destination())
      return checks_.Fail(
          Internal(result->name(), " is in another computation"));
    return Record({old, result, begin, draft_.tentatives().size()});
  }

  bool Record(const Step& step) {
    draft_.set_root(step.old);
    for (const auto [instruction, original, scope] : MadeBy(step)) {
      if (original != nullptr && original != step.old &&
          !Finishes(original, step.old))
        return checks_.Fail(Internal("it copies ", original->name()));
      if (!checks_.ReadsWhatItCan(instruction)) return false;
    }
    // An edge that converts nothing gives the value that is on record.
    size_t& index = steps_by_id_[step.old->id()];
    const bool is_on_record =
        index != kNoStep && steps_[index].result == step.result;
    if (is_on_record && step.begin == step.end) return true;
    index = steps_.size();
    steps_.push_back(step);
    return is_on_record || KeepsSharding(step) ||
           checks_.Deny(kSharding, step.old);
  }

  Sharding ShardingFor(const Instruction* old, const Instruction* value) const {
    return conversion_.ShardingFor(old, value->shape());
  }

  bool KeepsSharding(const Step& step) const {
    const Sharding sharding = step.old->sharding();
    if (sharding.empty() || conversion_.consumes_shardings()) return true;
    const auto suits = [&](const Instruction* value) {
      return Compatible(value->shape(), step.old->shape()) ||
             ShardingFor(step.old, value).Suits(value->shape());
    };
    if (!MadeItsResult(step)) {
      const auto has_it = [&](const Instruction* old) {
        return StepOf(old).result == step.result && old->sharding() == sharding;
      };
      return absl::c_any_of(step.old->operands(), has_it);
    }
    return suits(step.result) &&
           absl::c_all_of(MadeBy(step), [&](const Tentative& made) {
             return made.original == nullptr || suits(made.instruction);
           });
  }

  bool KeepsPin(const Step& step) {
    const auto is_copy = [&](const Tentative& made) {
      return made.original == step.old;
    };
    return step.old->is(Opcode::kParameter) ||
           absl::c_any_of(MadeBy(step), is_copy) ||
           (FinishesAsync(step.old->opcode()) &&
            absl::c_any_of(MadeBy(StepOf(step.old->operand(0))), is_copy)) ||
           checks_.MayRemove(step.old, step.old);
  }

  // All that stands for an instruction waits for its control predecessors.
  bool KeepOrder(const Step& step) {
    if (!step.old->has_control_edges()) return true;
    if (!MadeItsResult(step) && !step.old->is(Opcode::kParameter))
      return checks_.Deny(kOrder, step.old);
    for (const Instruction* earlier : step.old->control_predecessors()) {
      for (const Tentative& made : MadeBy(step)) {
        if (made.instruction->parent() == step.result->parent())
          module_.AddControlEdge(StepOf(earlier).result, made.instruction);
      }
    }
    return true;
  }

  bool KeepsAliases(const Computation* entry) {
    draft_.set_root(module_.entry()->root());
    for (const InputOutputAlias& alias : module_.config().aliases) {
      const bool may_go = conversion_.consumes_shardings() && !alias.must_alias;
      if (!may_go && !Fits(alias, entry))
        return checks_.Deny(kBuffers, module_.entry()->root());
    }
    return absl::c_all_of(
        module_.config().donors, [&](const BufferDonor& donor) {
          return ParameterAt(entry, donor.parameter, donor.parameter_index) ||
                 checks_.Deny(kBuffers, module_.entry()->root());
        });
  }

  void DonateUnfitAliases(const Computation* entry) {
    ModuleConfig& config = module_.mutable_config();
    std::erase_if(config.aliases, [&](const InputOutputAlias& alias) {
      if (Fits(alias, entry)) return false;
      config.donors.push_back({alias.parameter, alias.parameter_index});
      return true;
    });
  }

  void SetSharding(Instruction* instruction, Sharding sharding) {
    if (instruction->is_erased() || instruction->sharding() == sharding) return;
    transaction_.annotator.Decide(
        instruction,
        {instruction->metadata(), instruction->attributes(), sharding}, "");
  }

  void CommitStep(const Step& step) {
    Annotator& annotator = transaction_.annotator;
    draft_.set_root(step.old);
    annotator.Commit(MadeBy(step), {});
    for (const Tentative& made : MadeBy(step)) {
      if (made.original != nullptr) {
        SetSharding(made.instruction,
                    ShardingFor(made.original, made.instruction));
      } else if (made.instruction == step.result) {
        SetSharding(made.instruction, ShardingFor(step.old, step.result));
      }
    }
    // What was derived from it may outlive its copy, and has no pinned hint.
    if (annotator.IsCarried(step.old) && HasDeadCopy(step)) {
      AttributeLedger& ledger = transaction_.run.ledger();
      ledger.Record(AuditEvent::Kind::kDead, step.old,
                    ledger.Pinned(step.old->attributes()));
    }
    if (step.result->is_erased()) return;
    if (draft_.IsDerived(step.result) && MadeItsResult(step) &&
        HasOrigin(step.old) &&
        Compatible(step.result->shape(), step.old->shape()))
      annotator.GiveOrigin(step.result, OriginOfStandIn(step.old));
    if (!annotator.IsCarried(step.old))
      annotator.AccountForRoot(step.result, {});
  }

  // Says that they were changed on purpose, and not lost.
  void RetireChangedShardings() {
    for (const auto [instruction, original, scope] : draft_.tentatives()) {
      if (original != nullptr && !instruction->is_erased() &&
          instruction->sharding() != original->sharding())
        SetSharding(original, {});
    }
  }

  void CommitWithoutShardings(const Computation* entry) {
    std::vector<Sharding> of_parameters;
    for (const Instruction* parameter : module_.entry()->parameters())
      of_parameters.push_back(parameter->sharding());
    const Sharding of_root = module_.entry()->root()->sharding();
    for (const Step& step : steps_) {
      if (step.old->sharding().empty()) continue;
      // Unlike SetSharding, this journals nothing for what is about to go.
      module_.SetAnnotations(step.old,
                             {step.old->metadata(), step.old->attributes()});
      transaction_.run.Notify({Change::Kind::kDecided, step.old});
    }
    for (const Step& step : steps_) CommitStep(step);
    for (size_t i = 0; i < of_parameters.size(); ++i)
      SetSharding(entry->parameter(i), of_parameters[i]);
    SetSharding(entry->root(), of_root);
  }

  // A shape that has stayed the same keeps the layout that callers use.
  void UpdateEntryLayout(const Computation* entry) {
    auto& layout = module_.mutable_config().entry_layout;
    if (!layout) return;
    const auto update = [](Shape& shape, const Instruction* value) {
      if (!Compatible(shape, value->shape())) shape = value->shape();
    };
    for (size_t i = 0; i < layout->parameters.size(); ++i)
      update(layout->parameters[i], entry->parameter(i));
    update(layout->result, entry->root());
  }

  Transaction& transaction_;
  Rewriter& rewriter_;
  Module& module_;
  Draft& draft_;
  RewriteChecks& checks_;
  Conversion& conversion_;
  const std::vector<Computation*> old_computations_;
  std::vector<Computation*> new_computations_;  // By the id of the old.
  std::vector<Step> steps_;
  std::vector<size_t> steps_by_id_;  // The last for each old instruction.
};

}  // namespace

bool Rewriter::ConvertModule(Conversion& conversion) {
  Begin(module_.entry()->root(), draft_.rule());
  if (layouts_fixed()) return transaction_->checks.Deny(kLayout, root());
  Converter converter(*transaction_, conversion);
  if (!converter.DraftAll()) return Refuse();
  converter.Commit();
  return true;
}

}  // namespace hlopipe
