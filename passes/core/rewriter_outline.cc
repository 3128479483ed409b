// Moving instructions into a computation of their own.

#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "passes/core/reorder.h"
#include "passes/core/rewriter.h"
#include "passes/core/transaction.h"

namespace hlopipe {
namespace {

using enum Opcode;
using enum Refusal::Reason;
using InstructionSet = absl::flat_hash_set<const Instruction*>;

AttributeSet CommonHints(Context& context, AttributeSet common,
                         Instructions instructions) {
  for (const Instruction* instruction : instructions) {
    if (instruction->attributes() == common) continue;
    for (const Attribute& hint : AttributeSet(common)) {
      if (instruction->attributes().Find(hint.key.view()) != hint.value.view())
        common = common.Without(context, hint.key.view());
    }
  }
  return common;
}

bool MayOutline(Transaction& transaction, const Instruction* member,
                const InstructionSet& members) {
  const auto is_outside = [&](const Instruction* other) {
    return !members.contains(other);
  };
  const auto continues_outside = [&](const Instruction* user) {
    return ContinuesAsync(user->opcode()) && is_outside(user);
  };
  if (member->is(kParameter) ||
      transaction.run.call_graph().IsSealed(member->parent()) ||
      (ContinuesAsync(member->opcode()) && is_outside(member->operand(0))) ||
      absl::c_any_of(member->users(), continues_outside))
    return transaction.checks.Deny(kPlace, member);
  if (absl::c_any_of(member->control_predecessors(), is_outside) ||
      absl::c_any_of(member->control_successors(), is_outside))
    return transaction.checks.Deny(kOrder, member);
  return true;
}

// XLA wants all that has the id of one group in one computation.
bool KeepsGroupsWhole(Transaction& transaction, Instructions members,
                      const InstructionSet& is_member) {
  absl::flat_hash_set<std::pair<InternedString, InternedString>> groups;
  for (const Instruction* member : members) {
    for (const Attribute& hint : member->attributes()) {
      if (NamesGroup(hint.key.view())) groups.emplace(hint.key, hint.value);
    }
  }
  if (groups.empty()) return true;
  for (const Instruction* other : members[0]->parent()->instructions()) {
    for (const Attribute& hint : other->attributes()) {
      if (groups.contains({hint.key, hint.value}) && !is_member.contains(other))
        return transaction.checks.Deny(kPlace, other);
    }
  }
  return true;
}

// Nothing inherits from the root here: the call has what all members have, and
// the plumbing around it no hints, which inlining would only eliminate.
void CommitOutline(Transaction& transaction, Instructions members,
                   Instructions results, Instructions stand_ins,
                   const Instruction* call) {
  absl::flat_hash_map<const Instruction*, Instruction*> stands_for;
  for (size_t i = 0; i < results.size(); ++i)
    stands_for[stand_ins[i]] = results[i];
  std::vector<Instruction*> sources;
  for (const Tentative& tentative : transaction.draft.tentatives()) {
    Instruction* instruction = tentative.instruction;
    if (tentative.original != nullptr) {
      transaction.annotator.AnnotateCopy(tentative, {});
    } else {
      const auto result = stands_for.find(instruction);
      sources = {result != stands_for.end() ? result->second
                                            : transaction.draft.root()};
      Annotations annotations = {sources[0]->metadata()};
      if (result != stands_for.end())
        annotations.sharding = sources[0]->sharding();
      if (instruction == call) {
        sources.insert(sources.end(), members.begin(), members.end());
        annotations.attributes =
            CommonHints(transaction.run.context(),
                        transaction.run.ledger().Unpinned(
                            transaction.draft.root()->attributes()),
                        members);
      }
      transaction.module.SetAnnotations(instruction, annotations);
      transaction.run.Notify({Change::Kind::kWrapped, instruction, sources});
    }
    transaction.run.Added(instruction);
  }
}

}  // namespace

Instruction* Rewriter::Outline(Instructions members, std::string_view name) {
  Begin(members.empty() ? nullptr : members[0], draft_.rule());
  if (members.empty()) return nullptr;
  const InstructionSet is_member(members.begin(), members.end());
  std::vector<Instruction*> stretch = StretchOf(*transaction_, members);
  if (stretch.empty()) return nullptr;
  draft_.set_root(stretch.back());
  // A call would be a new place where values share buffers.
  if (run_.works_in_place()) {
    transaction_->checks.Deny(kBuffers, root());
    return nullptr;
  }
  if (!KeepsGroupsWhole(*transaction_, members, is_member)) return nullptr;

  const auto is_outside = [&](const Instruction* other) {
    return !is_member.contains(other);
  };
  std::vector<Instruction*> ordered, arguments, results;
  absl::flat_hash_map<const Instruction*, Instruction*> inside;
  std::vector<Shape> shapes;
  for (Instruction* member : stretch) {
    if (is_outside(member)) continue;
    if (!MayOutline(*transaction_, member, is_member)) return nullptr;
    ordered.push_back(member);
    for (Instruction* operand : member->operands()) {
      if (!is_outside(operand) || !inside.try_emplace(operand).second) continue;
      arguments.push_back(operand);
      shapes.push_back(operand->shape());
    }
    if (member->is_root() || absl::c_any_of(member->users(), is_outside))
      results.push_back(member);
  }

  const auto copy_members = [&](Instructions parameters) {
    for (size_t i = 0; i < arguments.size(); ++i)
      inside[arguments[i]] = parameters[i];
    std::vector<Instruction*> values;
    for (Instruction* member : ordered) {
      values.clear();
      for (const Instruction* operand : member->operands())
        values.push_back(inside.at(operand));
      Instruction* copy = inside[member] = Copy(member, values);
      for (const Instruction* earlier : member->control_predecessors())
        module_.AddControlEdge(inside.at(earlier), copy);
    }
    values.clear();
    for (const Instruction* result : results)
      values.push_back(inside.at(result));
    return values.size() == 1 ? values[0] : Tuple(values);
  };
  Computation* callee = NewComputation(name, shapes, copy_members);
  Instruction* call =
      Add({kCall, callee->root()->shape(), arguments, {}, {callee}});
  std::vector<Instruction*> stand_ins;
  for (size_t i = 0; i < results.size(); ++i)
    stand_ins.push_back(results.size() == 1 ? call : GetTupleElement(call, i));

  stretch.insert(stretch.end() - 1, call);
  const auto readers = ReadersToMove(*transaction_, ordered, stretch);
  if (!readers || !transaction_->checks.IsWithinLimit(root()) ||
      !transaction_->checks.KeepsLegal({})) {
    Refuse();
    return nullptr;
  }
  transaction_->Announce();
  CommitOutline(*transaction_, ordered, results, stand_ins, call);
  MoveBehindRoot(*transaction_, *readers);
  for (size_t i = 0; i < results.size(); ++i)
    transaction_->Redirect(results[i], stand_ins[i]);
  for (auto member = ordered.rbegin(); member != ordered.rend(); ++member)
    transaction_->eraser.Erase(*member);
  // Even an unused call stays, so that the pass can go on with it.
  draft_.Keep();
  transaction_->CopyBodies();
  return call;
}

}  // namespace hlopipe
