#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "passes/cleanup/cleanup.h"
#include "passes/cleanup/computation_comparer.h"
#include "passes/cleanup/regions.h"
#include "passes/core/instruction_index.h"
#include "passes/core/match.h"
#include "passes/core/origins.h"
#include "passes/core/rewriter.h"

namespace hlopipe {
namespace {

// Merges the duplicates of one computation, in one walk.
class Sweep {
 public:
  // `nearby` has an entry for each instruction id, 0 for the computation's.
  Sweep(const Computation* computation, Rewriter& rewriter,
        ComputationComparer& comparer, absl::Span<uint32_t> nearby)
      : computation_(computation),
        rewriter_(rewriter),
        comparer_(comparer),
        regions_(computation, rewriter.call_graph()),
        has_side_effects_(rewriter.call_graph().HasSideEffect(computation)),
        nearby_(nearby) {}

  void Run() {
    const InstructionList all = AllInstructions();
    listed_ = all.begin().current;
    for (auto it = all.begin(); it != all.end(); ++it) {
      if (rewriter_.ShouldStop()) return;
      place_ = it.current - listed_ + 1;
      if (MayHaveDuplicates(*it)) Visit(*it);
    }
    if (waiting_for_.empty()) return;
    for (const Instruction* instruction : AllInstructions()) {
      if (auto group = waiting_for_.extract(instruction->id()))
        MergeInPairs(std::move(group.mapped()));
    }
  }

 private:
  struct Entry {
    size_t hash;
    mutable Instruction* instruction;
  };
  struct EntryHash {
    size_t operator()(const Entry& entry) const { return entry.hash; }
  };
  struct EntryEq {
    bool operator()(const Entry& a, const Entry& b) const {
      return a.hash == b.hash && sweep->SameValue(a.instruction, b.instruction);
    }
    Sweep* sweep;
  };
  using Table = absl::flat_hash_set<Entry, EntryHash, EntryEq>;

  InstructionList AllInstructions() {
    return IndexOf(rewriter_).Find(computation_, OpcodeSet::All());
  }

  bool MayHaveDuplicates(const Instruction* instruction) const {
    switch (instruction->opcode()) {
      case Opcode::kConstant:
        return instruction->literal() != nullptr;
      case Opcode::kParameter:
        return false;
      case Opcode::kCopy:  // After layout assignment it is there for its
                           // buffer.
        return !rewriter_.layouts_fixed();
      case Opcode::kCustomCall:  // Without operands it may be an allocation.
        if (instruction->num_operands() == 0 &&
            !instruction->attributes().Find("_xla_cse_safe_zero_operand"))
          return false;
        break;
      default:
        break;
    }
    return !IsBarrier(instruction->opcode()) &&
           !instruction->has_control_edges() &&
           !(has_side_effects_ &&
             rewriter_.call_graph().HasSideEffect(instruction));
  }

  void Visit(Instruction* instruction) {
    Instruction* first = FirstLike(instruction);
    if (first == instruction || Merge(first, instruction)) return;
    // Plumbing that must stay apart does not keep its users apart.
    if (IsPlumbing(instruction->opcode()))
      same_as_[instruction->id()] = ValueNumber(first);
    if (rewriter_.IsPinned(instruction)) return;

    size_t refined =
        absl::HashOf(HashOf(instruction), rewriter_.KeptAttributes(instruction),
                     instruction->shape());
    for (const Computation* callee : instruction->callees())
      refined = absl::HashOf(refined, comparer_.HashWithAttributes(callee));
    Instruction* peer = FindOrInsert(peers_, {refined, instruction});
    if (peer == instruction || Merge(peer, instruction)) return;
    const AttributeSet agreed = rewriter_.AgreedAttributes(instruction);
    if (agreed.empty()) return;
    peer = FindOrInsert(peers_, {absl::HashOf(refined, agreed), instruction});
    if (peer != instruction) Merge(peer, instruction);
  }

  // To unite a thousand labels one at a time writes the growing list a thousand
  // times. So once a list is long its duplicates wait, and so do their users,
  // which would otherwise leave them dead.
  bool ShouldWait(const Instruction* first,
                  const Instruction* duplicate) const {
    constexpr size_t kLongValue = 256;
    const auto is_long = [](const Attribute& attribute) {
      return attribute.value.view().size() > kLongValue;
    };
    const auto waits = [&](const Instruction* operand) {
      return waiting_.contains(operand->id());
    };
    return (first->attributes() != duplicate->attributes() &&
            absl::c_any_of(first->attributes(), is_long)) ||
           (!waiting_.empty() &&
            (waiting_for_.contains(first->id()) ||
             absl::c_any_of(duplicate->operands(), waits)));
  }

  bool Merge(Instruction* first, Instruction* duplicate) {
    if (!ShouldWait(first, duplicate)) return rewriter_.Merge(first, duplicate);
    if (!rewriter_.MayMerge(first, duplicate)) return false;
    const uint32_t number = ValueNumber(first);
    same_as_[duplicate->id()] = number;
    waiting_.insert(duplicate->id());
    std::vector<Instruction*>& group = waiting_for_[first->id()];
    if (group.empty()) group.push_back(first);
    group.push_back(duplicate);
    return true;
  }

  // Neighbours first, so that each label is written a few times only.
  void MergeInPairs(std::vector<Instruction*> group) {
    std::erase_if(
        group, [](const Instruction* member) { return member->is_erased(); });
    for (size_t stride = 1; stride < group.size(); stride *= 2) {
      for (size_t i = 0; i + stride < group.size(); i += 2 * stride)
        rewriter_.Merge(group[i], group[i + stride]);
    }
  }

  // The first instruction with that value, which may be this one.
  Instruction* FirstLike(Instruction* instruction) {
    if (instruction->num_operands() > 0) {
      uint32_t newest = 0;
      for (const Instruction* operand : instruction->operands())
        newest = std::max(newest, ValueNumber(operand));
      uint32_t& first = nearby_[newest];
      if (first == 0) {
        first = place_;
        return instruction;
      }
      if (SameValue(listed_[first - 1], instruction)) {
        if (listed_[first - 1]->is_erased()) first = place_;
        return listed_[first - 1];
      }
    }
    return FindOrInsert(firsts_, {HashOf(instruction), instruction});
  }

  static Instruction* FindOrInsert(Table& table, const Entry& entry) {
    Instruction*& known = table.insert(entry).first->instruction;
    if (known->is_erased()) known = entry.instruction;
    return known;
  }

  uint32_t ValueNumber(const Instruction* value) const {
    if (same_as_.empty()) return value->id();
    const auto found = same_as_.find(value->id());
    return found == same_as_.end() ? value->id() : found->second;
  }

  // Swapping float operands may change which NaN comes out.
  bool Commutes(const Instruction* instruction) const {
    return OperandsCommute(instruction) &&
           !(rewriter_.strict_numerics() &&
             IsFloat(ComponentType(instruction->type())));
  }

  Shape ComparedShape(const Instruction* instruction) const {
    return rewriter_.layouts_fixed() ? instruction->shape()
                                     : instruction->shape().WithDefaultLayout();
  }

  // Of two origins either stays true, and the survivor keeps its own.
  Properties ComparedFields(const Instruction* instruction) const {
    return HasOrigin(instruction)
               ? WithOrigin(rewriter_.context(), instruction->properties(),
                            nullptr)
               : instruction->properties();
  }

  size_t HashOf(const Instruction* instruction) const {
    constexpr uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
    uint64_t inputs = regions_.Of(instruction);
    if (Commutes(instruction)) {
      const uint64_t lhs = ValueNumber(instruction->operand(0)),
                     rhs = ValueNumber(instruction->operand(1));
      inputs = std::min(lhs, rhs) << 32 | std::max(lhs, rhs);
    } else {
      for (const Instruction* operand : instruction->operands())
        inputs = inputs * kOddMultiplier + ValueNumber(operand);
    }
    for (const Computation* callee : instruction->callees())
      inputs = inputs * kOddMultiplier + comparer_.Hash(callee);
    return absl::HashOf(inputs, instruction->opcode(),
                        ComparedShape(instruction), ComparedFields(instruction),
                        instruction->sharding());
  }

  bool SameValue(const Instruction* a, const Instruction* b) const {
    if (a->opcode() != b->opcode() || ComparedShape(a) != ComparedShape(b) ||
        ComparedFields(a) != ComparedFields(b) ||
        a->sharding() != b->sharding() || regions_.Of(a) != regions_.Of(b))
      return false;
    const auto same = [&](const Instruction* x, const Instruction* y) {
      return ValueNumber(x) == ValueNumber(y);
    };
    const bool swapped = Commutes(a) && same(a->operand(0), b->operand(1)) &&
                         same(a->operand(1), b->operand(0));
    const auto alike = [&](const Computation* x, const Computation* y) {
      return !x->is_erased() && !y->is_erased() && comparer_.Alike(x, y);
    };
    return (swapped || absl::c_equal(a->operands(), b->operands(), same)) &&
           absl::c_equal(a->callees(), b->callees(), alike);
  }

  const Computation* const computation_;
  Rewriter& rewriter_;
  ComputationComparer& comparer_;
  const Regions regions_;
  const bool has_side_effects_;
  // The instructions of the walk, and the current one's place there, from 1.
  Instruction* const* listed_ = nullptr;
  uint32_t place_ = 0;
  // The place of the first instruction with each value. A large hash table
  // misses the cache at every step, so it is filed under the id of its newest
  // operand, and in the table only if that place is taken.
  absl::Span<uint32_t> nearby_;
  Table firsts_{0, EntryHash(), EntryEq{this}};
  // Of those that could not merge with it, the first with each set of kept
  // attributes, and of attributes that must agree.
  Table peers_{0, EntryHash(), EntryEq{this}};
  absl::flat_hash_map<uint32_t, uint32_t> same_as_;
  // Duplicates that are merged after the walk, and the same by their first.
  absl::flat_hash_set<uint32_t> waiting_;
  absl::flat_hash_map<uint32_t, std::vector<Instruction*>> waiting_for_;
};

class Cse : public Pass {
 public:
  std::string_view name() const override { return "cse"; }
  bool is_idempotent() const override { return true; }

  absl::Status Run(Rewriter& rewriter) const override {
    const Module& module = rewriter.module();
    const std::vector<bool> changed =
        rewriter.pass_context().ChangedComputations(module);

    ComputationComparer comparer(rewriter);
    std::vector<uint32_t> nearby;
    for (const Computation* computation :
         IndexOf(rewriter).ComputationsInPostOrder()) {
      const bool has_two_values =
          computation->size() >= computation->parameters().size() + 2;
      if (!changed[computation->id()] || !has_two_values ||
          rewriter.call_graph().IsSealed(computation))
        continue;
      nearby.resize(module.instruction_id_limit());
      Sweep(computation, rewriter, comparer, absl::MakeSpan(nearby)).Run();
    }
    return absl::OkStatus();
  }
};

}  // namespace

std::unique_ptr<Pass> MakeCse() { return std::make_unique<Cse>(); }

}  // namespace hlopipe
