#include "passes/outline/outliner.h"

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "passes/core/attribute_policy.h"
#include "passes/core/placer.h"
#include "passes/schedule/dependencies.h"

namespace hlopipe {
namespace {

using enum Opcode;
using Value = std::optional<std::string_view>;

Value ValueOf(const Instruction* instruction, std::string_view key) {
  return instruction->is(kParameter) ? std::nullopt
                                     : instruction->attributes().Find(key);
}

// Without the hint, these do not end a run: frontends do not tag them.
bool MayJoinAnyRun(const Instruction* instruction) {
  return instruction->is(kBroadcast) || instruction->is(kTuple) ||
         instruction->is(kGetTupleElement);
}

// It can move only together with others, which may be in another run.
bool IsTiedToOthers(const Instruction* instruction) {
  return instruction->has_control_edges() ||
         StartsAsync(instruction->opcode()) ||
         ContinuesAsync(instruction->opcode()) ||
         absl::c_any_of(instruction->attributes(), [](const Attribute& hint) {
           return NamesGroup(hint.key.view());
         });
}

// An order in which the instructions of one value stand together where they
// can. It goes on with a value as long as one of its instructions is ready.
class LongRuns {
 public:
  LongRuns(const Computation* computation, std::string_view key,
           const CallGraph& call_graph)
      : old_order_(OrderOf(computation)),
        graph_(old_order_, call_graph),
        waiting_(old_order_.size()) {
    absl::flat_hash_map<Value, size_t> numbers = {{std::nullopt, kNoValue}};
    for (size_t i = 0; i < old_order_.size(); ++i) {
      const Value value = ValueOf(old_order_[i], key);
      const bool follows_operand =
          !value && MayJoinAnyRun(old_order_[i]) && !graph_.Before(i).empty();
      group_of_.push_back(
          follows_operand
              ? group_of_[graph_.Before(i)[0]]
              : numbers.try_emplace(value, numbers.size()).first->second);
    }
    groups_.resize(numbers.size());
    for (size_t i = 0; i < old_order_.size(); ++i) {
      waiting_[i] = graph_.Before(i).size();
      for (const size_t earlier : graph_.Before(i))
        groups_[group_of_[i]].foreign += group_of_[earlier] != group_of_[i];
    }
  }

  std::vector<Instruction*> Order() && {
    for (size_t i = 0; i < old_order_.size(); ++i) {
      if (waiting_[i] == 0) MakeReady(i);
    }
    for (Drain(kNoValue); order_.size() < old_order_.size(); Drain(kNoValue)) {
      // A value that waits for no other can be done in one run.
      std::deque<size_t>& groups = unhindered_.empty() ? started_ : unhindered_;
      const size_t group = groups.front();
      groups.pop_front();
      Drain(group);
    }
    return std::move(order_);
  }

 private:
  static constexpr size_t kNoValue = 0;

  struct Group {
    std::deque<size_t> ready;
    size_t foreign = 0;  // How often it still waits for another group.
  };

  void MakeReady(size_t i) {
    Group& group = groups_[group_of_[i]];
    if (group.ready.empty())
      (group.foreign == 0 ? unhindered_ : started_).push_back(group_of_[i]);
    group.ready.push_back(i);
  }

  void Drain(size_t group) {
    for (std::deque<size_t>& ready = groups_[group].ready; !ready.empty();
         ready.pop_front()) {
      order_.push_back(old_order_[ready.front()]);
      for (const size_t later : graph_.After(ready.front())) {
        const size_t other = group_of_[later];
        if (other != group && --groups_[other].foreign == 0)
          unhindered_.push_back(other);
        if (--waiting_[later] == 0) MakeReady(later);
      }
    }
  }

  const std::vector<Instruction*> old_order_;
  const Dependencies graph_;
  // By the old position.
  std::vector<size_t> waiting_;
  std::vector<size_t> group_of_;
  std::vector<Group> groups_;
  // Groups that may have something ready, by whether they wait for others too.
  std::deque<size_t> unhindered_;
  std::deque<size_t> started_;
  std::vector<Instruction*> order_;
};

struct Stretch {
  std::string_view value;
  std::vector<Instruction*> members;
};

// Leaves out what lacks the hint, unless it stands between two members.
void KeepOnlyBridges(std::string_view key, std::vector<Instruction*>& members) {
  absl::flat_hash_set<const Instruction*> fed, needed;
  const auto is_fed = [&](const Instruction* value) {
    return fed.contains(value);
  };
  for (const Instruction* member : members) {
    if (ValueOf(member, key) || absl::c_any_of(member->operands(), is_fed))
      fed.insert(member);
  }
  for (auto it = members.rbegin(); it != members.rend(); ++it) {
    if (ValueOf(*it, key)) needed.insert(*it);
    if (needed.contains(*it))
      needed.insert((*it)->operands().begin(), (*it)->operands().end());
  }
  std::erase_if(members, [&](const Instruction* member) {
    return !fed.contains(member) || !needed.contains(member);
  });
}

std::vector<Stretch> RunsOf(const Computation* computation,
                            std::string_view key) {
  std::vector<Stretch> runs;
  Value current;
  for (Instruction* instruction : computation->instructions()) {
    const Value value = ValueOf(instruction, key);
    if (value && value != current) runs.push_back({*value});
    if (value || !MayJoinAnyRun(instruction)) current = value;
    if (current) runs.back().members.push_back(instruction);
  }
  for (Stretch& run : runs) KeepOnlyBridges(key, run.members);
  return runs;
}

class Outliner : public PlacingPass {
 public:
  explicit Outliner(std::string key) : key_(std::move(key)) {}

  std::string_view name() const override { return "outline"; }

  absl::Status Place(Placer& placer) const override {
    if (!IsValidAttributeKey(key_))
      return InvalidArgument("'", key_, "' is not an attribute key");
    Rewriter& rewriter = placer.rewriter();
    if (rewriter.pass_context().works_in_place())
      return InvalidArgument("a module that works in place cannot be outlined");
    for (Computation* computation : placer.module().computations()) {
      if (computation->is_erased() || !NeedsCutting(computation, rewriter) ||
          !placer.MayBegin())
        continue;
      if (rewriter.stage() != Stage::kScheduled) {
        placer.Reorder(
            computation,
            LongRuns(computation, key_, rewriter.call_graph()).Order());
      }
      for (const Stretch& run : RunsOf(computation, key_)) Cut(run, rewriter);
    }
    return absl::OkStatus();
  }

 private:
  // A callee that is one run has been cut already, and a call is one.
  bool NeedsCutting(const Computation* computation, Rewriter& rewriter) const {
    const auto leaves_callee_open = [](const Instruction* caller) {
      return caller->is(kCall) ? !caller->Get(field::kIsComposite)
                               : IsControlFlow(caller->opcode());
    };
    if (!absl::c_all_of(rewriter.call_graph().CallersOf(computation),
                        leaves_callee_open))
      return false;
    absl::flat_hash_set<Value> values;
    bool has_work_to_move = false;
    for (const Instruction* instruction : computation->instructions()) {
      const Value value = ValueOf(instruction, key_);
      has_work_to_move |=
          value && !instruction->is(kCall) && !IsTiedToOthers(instruction);
      if (value || !(MayJoinAnyRun(instruction) || instruction->is(kParameter)))
        values.insert(value);
    }
    return has_work_to_move &&
           (values.size() > 1 || computation == rewriter.module().entry());
  }

  // If the run cannot move as a whole, what is tied to others stays, and the
  // pieces between those move.
  void Cut(const Stretch& run, Rewriter& rewriter) const {
    if (Move(run, rewriter) || rewriter.pass_context().AllowsNoMoreRewrites())
      return;
    if (rewriter.refusal()) {
      rewriter.Warn(absl::StrCat(
          "a run of ", key_, "=", run.value,
          " is cut into pieces: ", rewriter.refusal()->ToString()));
    }
    std::vector<Stretch> pieces = {{run.value}};
    for (Instruction* member : run.members) {
      if (IsTiedToOthers(member)) {
        pieces.push_back({run.value});
      } else {
        pieces.back().members.push_back(member);
      }
    }
    for (Stretch& piece : pieces) {
      KeepOnlyBridges(key_, piece.members);
      Move(piece, rewriter);
    }
  }

  bool Move(const Stretch& run, Rewriter& rewriter) const {
    if (run.members.size() == 1 && run.members[0]->is(kCall)) return true;
    Instruction* call =
        rewriter.Outline(run.members, absl::StrCat(key_, "_", run.value));
    // Inlining would pass the hint itself on to the members that lack it.
    if (call != nullptr && !ValueOf(call, key_))
      rewriter.SetHint(call, absl::StrCat("outlined.", key_), run.value);
    return call != nullptr;
  }

  const std::string key_;
};

}  // namespace

void RegisterOutliner(PassRegistry& registry) {
  registry.Add("outline", "Makes a computation of each run of a hint's value.",
               {{"key", "stage", "the hint to go by"}},
               [](const PassOptionValues& options) {
                 return std::make_unique<Outliner>(options.Text("key"));
               });
}

}  // namespace hlopipe
