#include "passes/legalize/expander.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/strings/str_join.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/error_site.h"
#include "hlo/ops/dynamic_sizes.h"
#include "passes/core/guards.h"
#include "passes/legalize/accuracy.h"

namespace hlopipe {
namespace {

using enum Opcode;

constexpr int kLongestLineage = 64;
// Calls that call twice at every level stand for exponentially many
// instructions, and so may expansions that make two of their kind.
constexpr size_t kGrowthFactor = 256;
constexpr size_t kGrowthFloor = size_t{1} << 22;

// Erased instructions stay readable, so `a` may be one.
bool LookAlike(const Instruction* a, const Instruction* b) {
  const auto same_shape = [](const Instruction* x, const Instruction* y) {
    return Compatible(x->shape(), y->shape());
  };
  const auto fields = [](const Instruction* x) {
    return PropertiesBuilder(x->shape().context(), x->properties())
        .Clear(Field::kOriginalValue)
        .Build();
  };
  return a->opcode() == b->opcode() && same_shape(a, b) &&
         absl::c_equal(a->operands(), b->operands(), same_shape) &&
         fields(a) == fields(b);
}

bool HasDynamicSizes(const Instruction* instruction) {
  return instruction->shape().is_dynamic() ||
         absl::c_any_of(instruction->operands(),
                        [](const Instruction* operand) {
                          return operand->shape().is_dynamic();
                        });
}

}  // namespace

Expander::Expander(Rewriter& rewriter, const Target& target,
                   absl::Span<const Rule> built_in)
    : rewriter_(rewriter),
      target_(target),
      most_instructions_(kGrowthFloor +
                         kGrowthFactor *
                             rewriter.module().instruction_count()) {
  const auto file = [&](const Rule& rule, bool is_built_in) {
    for (int i = 0; i < kNumOpcodes; ++i) {
      if (rule.opcodes.empty() ||
          absl::c_linear_search(rule.opcodes, static_cast<Opcode>(i)))
        candidates_[i].push_back({&rule, is_built_in});
    }
  };
  for (const Rule& rule : target.expansions()) file(rule, false);
  // Under strict numerics, one that rounds is the last resort.
  for (const bool rounds : {false, true}) {
    for (const Rule& rule : built_in) {
      if (rounds ==
          (rewriter.strict_numerics() && rule.traits & Rule::kInexact))
        file(rule, true);
    }
  }
}

absl::Status Expander::ExpandAll() {
  leftovers_.clear();
  absl::flat_hash_set<const Computation*> reached;
  std::vector<const Computation*> pending = {rewriter_.module().entry()};
  while (!pending.empty() && !rewriter_.ShouldStop()) {
    const Computation* computation = pending.back();
    pending.pop_back();
    if (computation->is_erased()) continue;
    HLOPIPE_RETURN_IF_ERROR(ExpandIn(computation));
    bool has_gained_loop = false;
    for (const Instruction* instruction : computation->instructions()) {
      has_gained_loop |=
          instruction->is(kWhile) && LineageOf(instruction) != nullptr;
      // These bodies say what the backend does, and are not run.
      if (instruction->is(kCustomCall) || target_.KeepsWhole(instruction))
        continue;
      for (const Computation* callee : instruction->callees()) {
        if (reached.insert(callee).second) pending.push_back(callee);
      }
    }
    // A fusion is one kernel, which it can then no longer be.
    if (!has_gained_loop) continue;
    const auto callers = rewriter_.call_graph().CallersOf(computation);
    for (Instruction* caller : std::vector(callers.begin(), callers.end())) {
      if (caller->is(kFusion)) Inline(caller);
    }
  }
  return absl::OkStatus();
}

std::vector<Leftover> Expander::leftovers() const {
  std::vector<Leftover> left = leftovers_;
  std::erase_if(left, [](const Leftover& leftover) {
    return leftover.illegality.instruction->is_erased();
  });
  return left;
}

absl::Status Expander::ExpandIn(const Computation* computation) {
  // A stack, so that a lineage without end shows before it has spread.
  std::vector<Instruction*> pending;
  for (Instruction* instruction = computation->last(); instruction != nullptr;
       instruction = instruction->previous())
    pending.push_back(instruction);
  while (!pending.empty() && !rewriter_.ShouldStop()) {
    Instruction* root = pending.back();
    pending.pop_back();
    if (root->is_erased()) continue;
    HLOPIPE_RETURN_IF_ERROR(CheckProgress(root));
    made_.clear();
    if (!Visit(root)) continue;
    // Those of new callees are visited when their computation is.
    for (auto made = made_.rbegin(); made != made_.rend(); ++made) {
      if ((*made)->parent() == computation) pending.push_back(*made);
    }
  }
  return absl::OkStatus();
}

bool Expander::Visit(Instruction* root) {
  // These stand at the edge of a padded entry, and are no work for a chip.
  if (IsPadToStatic(root->spec()) || IsSliceToDynamic(root->spec()))
    return false;
  const std::optional<Illegality> why = target_.WhyIllegal(root);
  // It may be one that XLA itself spells out before any backend sees it.
  const bool is_foreign_call =
      root->is(kCustomCall) && target_.custom_calls().Find(root) == nullptr;
  if (!why && !is_foreign_call) return false;
  const bool awaits_conversion = why && why->kind == Illegality::Kind::kType &&
                                 root->id() >= first_unconverted_id_;
  std::string obstacle =
      HasDynamicSizes(root) ? "it has dynamic sizes" : "no expansion applies";
  if (root->properties().Has(Field::kUnknownFields)) {
    obstacle = "it has unknown attributes";
  } else if (absl::c_any_of(rewriter_.call_graph().CallersOf(root->parent()),
                            [](const Instruction* caller) {
                              return caller->is(kAsyncStart);
                            })) {
    obstacle = "an asynchronous operation must stay one instruction";
  } else if (TryRules(root, !awaits_conversion, obstacle)) {
    return true;
  }
  if (why) leftovers_.push_back({*why, std::move(obstacle)});
  return false;
}

bool Expander::TryRules(Instruction* root, bool built_in_too,
                        std::string& obstacle) {
  // A reducer or a comparator can be applied to whole arrays only without them.
  if (!CallsOnArrays(root->opcode()) && !root->is(kCustomCall))
    absl::c_for_each(root->callees(),
                     [&](const Computation* callee) { InlineCallsIn(callee); });
  for (const auto [rule, is_built_in] :
       candidates_[static_cast<int>(root->opcode())]) {
    if ((is_built_in && !built_in_too) ||
        ((rule->traits & Rule::kAnyShape) == 0 && NeedsAnyShape(root)))
      continue;
    if (is_built_in && (rule->traits & Rule::kInexact) != 0 &&
        IsTooExactingForFormulas(root)) {
      obstacle = "no expansion is sure to meet its result_accuracy";
    } else if (Repeats(*rule, root)) {
      obstacle = "its expansions lead back to it";
    } else if (Apply(*rule, root)) {
      // A rule may also change the root, and leave it in its place.
      if (!root->is_erased()) made_.push_back(root);
      return true;
    } else if (const std::optional<Refusal>& refusal = rewriter_.refusal()) {
      obstacle = refusal->ToString();
      has_made_ill_formed_ |= refusal->reason == Refusal::Reason::kIllFormed;
    }
  }
  rewriter_.Begin(nullptr);
  return false;
}

bool Expander::Apply(const Rule& rule, Instruction* root) {
  rewriter_.Begin(root, rule.name);
  const std::vector<Instruction*>& journal = rewriter_.pass_context().journal();
  const size_t first_change = journal.size();
  const uint32_t first_id = rewriter_.module().instruction_id_limit();
  if (!rule.apply(root, rewriter_)) return false;

  // Calls may nest to any depth, and still come to an end.
  const Step* lineage = LineageOf(root);
  if (!WrapsCallee(root->opcode()) || (rule.traits & Rule::kInlines) == 0)
    lineage = &steps_.emplace_back(&rule, root, lineage,
                                   lineage == nullptr ? 1 : lineage->depth + 1);
  const uint32_t id_limit = rewriter_.module().instruction_id_limit();
  lineages_.resize(id_limit);
  std::fill(lineages_.begin() + first_id, lineages_.end(), lineage);
  lineages_[root->id()] = lineage;
  std::vector<bool> is_listed(id_limit - first_id);
  for (Instruction* changed : absl::MakeSpan(journal).subspan(first_change)) {
    if (changed->id() < first_id || is_listed[changed->id() - first_id])
      continue;
    is_listed[changed->id() - first_id] = true;
    made_.push_back(changed);
  }
  return true;
}

void Expander::Inline(Instruction* caller) {
  for (const Candidate& candidate :
       candidates_[static_cast<int>(caller->opcode())]) {
    if (candidate.is_built_in &&
        (candidate.rule->traits & Rule::kInlines) != 0 &&
        Apply(*candidate.rule, caller))
      return;
  }
  rewriter_.Begin(nullptr);
}

void Expander::InlineCallsIn(const Computation* computation) {
  if (!computation->has_calls()) return;
  for (Instruction* instruction : computation->instructions())
    made_.push_back(instruction);
  while (!made_.empty() &&
         rewriter_.module().instruction_count() <= most_instructions_) {
    Instruction* instruction = made_.back();
    made_.pop_back();
    if (!instruction->is_erased() && instruction->is(kCall) &&
        !instruction->Get(field::kIsComposite))
      Inline(instruction);
  }
  made_.clear();
}

const Expander::Step* Expander::LineageOf(
    const Instruction* instruction) const {
  return instruction->id() < lineages_.size() ? lineages_[instruction->id()]
                                              : nullptr;
}

bool Expander::Repeats(const Rule& rule, const Instruction* root) const {
  for (const Step* step = LineageOf(root); step != nullptr;
       step = step->before) {
    // A copy of what its callee held is no repetition of the root.
    if (step->rule == &rule && LookAlike(step->root, root) &&
        (step->root == root || root->callees().empty()))
      return true;
  }
  return false;
}

absl::Status Expander::CheckProgress(const Instruction* instruction) const {
  if (rewriter_.module().instruction_count() > most_instructions_)
    return ResourceExhausted("the module has grown past ", most_instructions_,
                             " instructions");
  const Step* step = LineageOf(instruction);
  if (step == nullptr || step->depth <= kLongestLineage)
    return absl::OkStatus();
  absl::btree_set<std::string_view> names;
  for (; step != nullptr; step = step->before) names.insert(step->rule->name);
  return AtInstruction(Internal("these expansions do not come to an end: ",
                                absl::StrJoin(names, ", ")),
                       instruction);
}

}  // namespace hlopipe
