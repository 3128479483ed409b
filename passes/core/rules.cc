#include "passes/core/rules.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/btree_set.h"
#include "absl/status/status.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "passes/core/analyses.h"
#include "passes/core/guards.h"
#include "passes/core/instruction_index.h"

namespace hlopipe {
namespace {

// A set of opcodes in one word, which may seem to hold some others too.
using OpcodeBits = uint64_t;
constexpr OpcodeBits kEvenWithoutOperands = OpcodeBits{1} << 63;

OpcodeBits BitOf(Opcode opcode) {
  return OpcodeBits{1} << static_cast<uint8_t>(opcode) % 63;
}

static_assert(kNumElementTypes <= 64);
uint64_t BitOf(ElementType type) {
  return uint64_t{1} << static_cast<int>(type);
}

// A rule, with what its root must have. To call a rule that then does not match
// is what a pass does most, and these two words tell most of that beforehand.
struct Candidate {
  explicit Candidate(const Rule* rule) : rule(rule) {
    if (rule->needs_operand.empty()) operands = kEvenWithoutOperands;
    for (const Opcode opcode : rule->needs_operand) operands |= BitOf(opcode);
    for (int i = 0; i < kNumElementTypes; ++i) {
      const auto type = static_cast<ElementType>(i);
      if (rule->types == nullptr || rule->types(type)) types |= BitOf(type);
    }
  }

  const Rule* rule;
  OpcodeBits operands = 0;
  uint64_t types = 0;
};

// Rules, filed by the opcodes of their roots.
struct RuleTable {
  void Add(const Rule* rule) {
    const Candidate candidate(rule);
    const auto file = [&](Opcode opcode) {
      by_opcode[static_cast<int>(opcode)].push_back(candidate);
      opcodes.insert(opcode);
    };
    absl::c_for_each(rule->opcodes, file);
    inlines |= (rule->traits & Rule::kInlines) != 0;
    for (int i = 0; rule->opcodes.empty() && i < kNumOpcodes; ++i)
      file(static_cast<Opcode>(i));
  }

  bool HasRootsIn(const Module& module) const {
    const auto may_apply = [&](const Candidate& candidate) {
      const Rule& rule = *candidate.rule;
      return rule.needs_in_module == nullptr || rule.needs_in_module(module);
    };
    for (int i = 0; i < kNumOpcodes; ++i) {
      if (module.Count(static_cast<Opcode>(i)) > 0 &&
          absl::c_any_of(by_opcode[i], may_apply))
        return true;
    }
    return false;
  }

  std::array<std::vector<Candidate>, kNumOpcodes> by_opcode;
  OpcodeSet opcodes;
  bool inlines = false;
};

// How many levels of users hear of a change. The journal has the first already.
constexpr int kReach = 2;

// Visiting the neighbours of a change costs about as much as walking past this
// many instructions in order, so after many changes a walk is the quicker way.
constexpr size_t kSweepAdvantage = 16;

bool IsInexactType(ElementType type) {
  return IsFloat(type) || IsComplex(type);
}

bool TouchesFloats(const Instruction* root) {
  return IsInexactType(root->type()) ||
         absl::c_any_of(root->operands(), [](const Instruction* operand) {
           return IsInexactType(operand->type());
         });
}

class Driver {
 public:
  Driver(const RuleTable& rules, const RuleTable& zero_rules,
         Rewriter& rewriter)
      : rules_(rules),
        zero_rules_(zero_rules),
        rewriter_(rewriter),
        run_(rewriter.pass_context()),
        analyses_(rewriter),
        journal_position_(run_.journal_position_of_last_run().value_or(
            run_.journal().size())),
        first_new_id_(rewriter.module().instruction_id_limit()),
        rewrites_left_(
            10'000 +
            100 * static_cast<int64_t>(rewriter.module().instruction_count())),
        states_(run_.driver_states()) {}

  absl::Status Run() {
    const size_t changes = run_.journal().size() - journal_position_;
    const int64_t rewrites_before = rewriter_.rewrite_count();
    const bool sweeps =
        !run_.journal_position_of_last_run() ||
        changes * kSweepAdvantage > rewriter_.module().instruction_count();
    if (sweeps) {
      journal_position_ += changes;
      states_.assign(first_new_id_, kAwaitsSweep);
      std::vector<Computation*> order =
          IndexOf(rewriter_).ComputationsInPostOrder();
      if (rules_.inlines) absl::c_reverse(order);
      for (const Computation* computation : order) {
        if (!computation->is_erased() &&
            !rewriter_.call_graph().IsSealed(computation))
          HLOPIPE_RETURN_IF_ERROR(Sweep(computation));
      }
    }
    HLOPIPE_RETURN_IF_ERROR(Settle());
    if (analyses_.refused_zeros()) run_.NoteRefusedZeros();
    const bool has_current_answers =
        !run_.has_refused_zeros() ||
        (sweeps && (!analyses_.refused_zeros() ||
                    rewriter_.rewrite_count() == rewrites_before));
    return has_current_answers ? absl::OkStatus() : AskAgainAboutZeros();
  }

 private:
  // Of an instruction in the queue, kQueued plus the levels of users to tell.
  enum State : uint8_t { kIdle, kQueued, kAwaitsSweep = 255 };

  absl::Status Settle() {
    do {
      HLOPIPE_RETURN_IF_ERROR(Drain(/*only_new=*/false));
      run_.JournalCallers();
    } while (journal_position_ < run_.journal().size());
    return absl::OkStatus();
  }

  // Whether the sign of a zero matters depends on users at any distance, so the
  // journal does not tell a root when it has ceased to.
  absl::Status AskAgainAboutZeros() {
    if (!zero_rules_.HasRootsIn(rewriter_.module())) return absl::OkStatus();
    int64_t rewrites_before = 0;
    do {
      rewrites_before = rewriter_.rewrite_count();
      analyses_.ForgetZeros();
      for (const Computation* computation :
           IndexOf(rewriter_).ComputationsInPostOrder()) {
        if (rewriter_.call_graph().IsSealed(computation)) continue;
        for (Instruction* root :
             IndexOf(rewriter_).Find(computation, zero_rules_.opcodes)) {
          if (rewriter_.ShouldStop()) return absl::OkStatus();
          Visit(root, zero_rules_);
        }
      }
      HLOPIPE_RETURN_IF_ERROR(Settle());
    } while (analyses_.refused_zeros() &&
             rewriter_.rewrite_count() != rewrites_before);
    return absl::OkStatus();
  }

  absl::Status Sweep(const Computation* computation) {
    InstructionIndex& index = IndexOf(rewriter_);
    const absl::Span<const uint32_t> ids = index.Ids(computation);
    const uint32_t* unswept = ids.begin();
    // Only Push reads the states, so they may lag behind until a rule fires.
    const auto mark_swept_through = [&](uint32_t last) {
      // In locals, since a byte that is stored might be any member.
      uint8_t* const states = states_.data();
      const uint32_t first_new_id = first_new_id_;
      const uint32_t* id = unswept;
      do {
        if (*id < first_new_id) states[*id] = kIdle;
      } while (*id++ != last);
      unswept = id;
    };
    for (Instruction* root : index.Find(computation, rules_.opcodes)) {
      if (rewriter_.ShouldStop()) break;
      if (root->id() >= first_new_id_ || !Visit(root, rules_)) continue;
      mark_swept_through(root->id());
      HLOPIPE_RETURN_IF_ERROR(Drain(/*only_new=*/true));
    }
    if (unswept != ids.end()) mark_swept_through(ids.back());
    return absl::OkStatus();
  }

  void Push(Instruction* instruction, int reach) {
    if (instruction->id() >= states_.size())
      states_.resize(rewriter_.module().instruction_id_limit(), kIdle);
    uint8_t& state = states_[instruction->id()];
    if (state == kIdle)
      (instruction->id() >= first_new_id_ ? new_ones_ : old_ones_)
          .push_back(instruction);
    state = std::max<uint8_t>(state, kQueued + reach);
  }

  // New instructions come first, so that their users find them simplified. Old
  // ones wait, so that one with many changing neighbours is visited once for
  // all.
  absl::Status Drain(bool only_new) {
    while (true) {
      for (const auto& journal = run_.journal();
           journal_position_ < journal.size(); ++journal_position_) {
        Push(journal[journal_position_], kReach);
      }
      std::deque<Instruction*>& queue =
          only_new || !new_ones_.empty() ? new_ones_ : old_ones_;
      if (queue.empty() || rewriter_.ShouldStop()) return absl::OkStatus();
      if (rewrites_left_ < 0) {
        return Internal("no fixed point: these rules keep firing: ",
                        absl::StrJoin(last_rules_, ", "));
      }
      Instruction* instruction = queue.front();
      queue.pop_front();
      const int reach =
          std::exchange(states_[instruction->id()], kIdle) - kQueued;
      if (instruction->is_erased() ||
          rewriter_.call_graph().IsSealed(instruction->parent()))
        continue;
      Visit(instruction, rules_);
      if (reach == 0 || instruction->is_erased()) continue;
      for (Instruction* user : instruction->users()) Push(user, reach - 1);
    }
  }

  bool Visit(Instruction* root, const RuleTable& table) {
    const std::vector<Candidate>& candidates =
        table.by_opcode[static_cast<int>(root->opcode())];
    if (candidates.empty()) return false;
    const uint64_t type = BitOf(root->type());
    OpcodeBits operands = kEvenWithoutOperands;
    for (const Instruction* operand : root->operands())
      operands |= BitOf(operand->opcode());
    std::optional<bool> needs_any_shape;
    for (const Candidate& candidate : candidates) {
      if (std::min(candidate.operands & operands, candidate.types & type) == 0)
        continue;
      const Rule* rule = candidate.rule;
      if ((rule->traits & Rule::kInexact) && rewriter_.strict_numerics() &&
          TouchesFloats(root) &&
          NumericsOf(root, Numerics::kStrict) == Numerics::kStrict)
        continue;
      if (!(rule->traits & Rule::kAnyShape)) {
        if (!needs_any_shape) needs_any_shape = NeedsAnyShape(root);
        if (*needs_any_shape) continue;
      }
      rewriter_.Begin(root, rule->name);
      const bool fired =
          rule->apply ? rule->apply(root, rewriter_)
                      : rule->apply_with_analyses(root, rewriter_, analyses_);
      if (!fired) continue;
      if (--rewrites_left_ < 100) last_rules_.insert(rule->name);
      return true;
    }
    rewriter_.Begin(nullptr);
    return false;
  }

  const RuleTable& rules_;
  const RuleTable& zero_rules_;  // Those with kAsksAboutZeros.
  Rewriter& rewriter_;
  PassContext& run_;
  Analyses analyses_;
  size_t journal_position_;
  const uint32_t first_new_id_;
  int64_t rewrites_left_;
  absl::btree_set<std::string_view> last_rules_;
  std::vector<uint8_t>& states_;
  std::deque<Instruction*> new_ones_;
  std::deque<Instruction*> old_ones_;
};

class RulePass : public Pass {
 public:
  RulePass(std::string_view name, std::vector<Rule> rules)
      : name_(name), rules_(std::move(rules)) {
    FileRules();
  }

  std::string_view name() const override { return name_; }
  bool is_idempotent() const override { return true; }
  bool is_incremental() const override { return true; }

  absl::Status Run(Rewriter& rewriter) const override {
    if (!all_.HasRootsIn(rewriter.module())) return absl::OkStatus();
    return Driver(all_, about_zeros_, rewriter).Run();
  }

  std::vector<std::string_view> RuleNames() const override {
    std::vector<std::string_view> names;
    for (const Rule& rule : rules_) names.push_back(rule.name);
    return names;
  }

  void DisableRule(std::string_view name) override {
    std::erase_if(rules_, [&](const Rule& rule) { return rule.name == name; });
    FileRules();
  }

 private:
  void FileRules() {
    all_ = about_zeros_ = {};
    for (const Rule& rule : rules_) {
      all_.Add(&rule);
      if (rule.traits & Rule::kAsksAboutZeros) about_zeros_.Add(&rule);
    }
  }

  std::string_view name_;
  std::vector<Rule> rules_;
  RuleTable all_, about_zeros_;
};

}  // namespace

bool MayRound(const Rewriter& rewriter, Instructions matched) {
  const auto may_round = [&](const Instruction* instruction) {
    return NumericsOf(instruction, rewriter.numerics()) == Numerics::kFast ||
           !TouchesFloats(instruction);
  };
  return may_round(rewriter.root()) && absl::c_all_of(matched, may_round);
}

std::unique_ptr<Pass> MakeRulePass(std::string_view name,
                                   std::vector<Rule> rules) {
  return std::make_unique<RulePass>(name, std::move(rules));
}

}  // namespace hlopipe
