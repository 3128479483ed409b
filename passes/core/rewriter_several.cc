// Rewrites of several instructions at once. A computation's list is an order in
// which it can run, so these may have to move what stands between them.

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "hlo/base/errors.h"
#include "hlo/ir/derive.h"
#include "passes/core/guards.h"
#include "passes/core/instruction_index.h"
#include "passes/core/rewriter.h"

namespace hlopipe {
namespace {

using enum Opcode;
using enum Refusal::Reason;

// Whether its operand is the earlier part of the same asynchronous operation.
bool ContinuesItsOperand(const Instruction* instruction) {
  constexpr Opcode kLaterParts[] = {
      kAllGatherDone,         kAllReduceDone, kAsyncDone, kAsyncUpdate,
      kCollectivePermuteDone, kCopyDone,      kRecvDone,  kSendDone};
  return absl::c_linear_search(kLaterParts, instruction->opcode());
}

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

}  // namespace

// The list from the first of them to the last. Empty, and an error, if they are
// not live instructions of one computation.
std::vector<Instruction*> Rewriter::StretchOf(Instructions instructions) {
  for (const Instruction* instruction : instructions) {
    if (instruction->is_erased() ||
        instruction->parent() != instructions[0]->parent()) {
      Fail(Internal(instruction->name(), " is not in ",
                    instructions[0]->parent()->name()));
      return {};
    }
  }
  // Instructions do not know their positions, so the search goes both ways.
  InstructionSet missing(instructions.begin(), instructions.end());
  Instruction *first = instructions[0], *last = first;
  missing.erase(first);
  for (Instruction *back = first, *forth = last; !missing.empty();) {
    if (back != nullptr && missing.erase(back = back->previous())) first = back;
    if (forth != nullptr && missing.erase(forth = forth->next())) last = forth;
  }
  std::vector<Instruction*> stretch = {first};
  while (stretch.back() != last) stretch.push_back(stretch.back()->next());
  return stretch;
}

// The others in the stretch that depend on one of `old_values`, in order.
// Nothing, and a refusal, if a tentative instruction does.
std::optional<std::vector<Instruction*>> Rewriter::ReadersToMove(
    Instructions old_values, Instructions stretch) {
  InstructionSet dependent(old_values.begin(), old_values.end());
  const auto depends = [&](const Instruction* value) {
    return dependent.contains(value);
  };
  std::vector<Instruction*> readers;
  for (Instruction* instruction : stretch) {
    if (depends(instruction) ||
        (absl::c_none_of(instruction->operands(), depends) &&
         absl::c_none_of(instruction->control_predecessors(), depends)))
      continue;
    if (IsTentative(instruction)) {
      Deny(kCycle, readers.empty() ? root_ : readers.front());
      return std::nullopt;
    }
    dependent.insert(instruction);
    readers.push_back(instruction);
  }
  return readers;
}

void Rewriter::MoveBehindRoot(Instructions instructions) {
  if (instructions.empty()) return;
  Instruction* const next = root_->next();
  for (Instruction* instruction : instructions) module_.Move(instruction, next);
  run_.index().Reordered(root_->parent());
}

bool Rewriter::AddControlEdge(Instruction* first, Instruction* second) {
  Begin(first, rule_);
  if (first == second) return Deny(kCycle, first);
  if (absl::c_linear_search(first->control_successors(), second)) return false;
  if (second->is(kParameter)) return Deny(kPlace, second);
  const std::vector<Instruction*> stretch = StretchOf({first, second});
  if (stretch.empty() || !IsWithinLimit(first)) return false;
  std::vector<Instruction*> to_move;
  if (stretch.front() == second) {
    to_move = *ReadersToMove({second}, stretch);
    if (!to_move.empty() && to_move.back() == first) return Deny(kCycle, first);
    to_move.insert(to_move.begin(), second);
  }
  run_.Announce(rule_, first);
  MoveBehindRoot(to_move);
  module_.AddControlEdge(first, second);
  run_.Journal(first);
  run_.Journal(second);
  return true;
}

bool Rewriter::ReplaceSeveral(Instructions roots, Instructions replacements,
                              Instructions matched) {
  const size_t own = absl::c_find(roots, root_) - roots.begin();
  if (own == roots.size() || roots.size() != replacements.size() ||
      InstructionSet(roots.begin(), roots.end()).size() != roots.size())
    return Fail(Internal("each root, that one too, needs one replacement")) ||
           Refuse();
  std::vector<Instruction*> absorbed;
  for (size_t i = 0; i < roots.size(); ++i) {
    if (!IsDerived(replacements[i]))
      ReportError(Internal(replacements[i]->name(), " is not new"));
    if (!IsWellFormed(roots[i]->shape(), replacements[i]->shape()) ||
        !FollowsFromItsValue(roots[i], i == own ? matched : Instructions()))
      return Refuse();
    if (i == own) continue;
    if (roots[i]->is(kParameter)) return Deny(kPlace, roots[i]) || Refuse();
    if (!MayStandIn(replacements[i], roots[i]))
      return Deny(kLayout, roots[i]) || Refuse();
    // Its replacement inherits from the root that was begun.
    if (roots[i]->sharding() != DeriveAnnotations(root_->annotations(),
                                                  root_->shape(),
                                                  roots[i]->shape())
                                    .sharding)
      return Deny(kSharding, roots[i]) || Refuse();
    absorbed.push_back(roots[i]);
  }
  for (Instruction* instruction : WithoutConstants(matched))
    absorbed.push_back(instruction);
  DropUnusedTentatives(replacements);
  std::vector<Instruction*> stretch = StretchOf(roots);
  if (stretch.empty()) return Refuse();
  if (stretch.back() != root_)
    return Fail(Internal(stretch.back()->name(), " stands later")) || Refuse();
  const auto readers = ReadersToMove(roots, stretch);
  if (!readers || !IsWithinLimit(root_) ||
      !MayReplace(replacements[own], absorbed))
    return Refuse();

  run_.Announce(rule_, root_);
  Commit(absorbed);
  MoveBehindRoot(*readers);
  for (size_t i = 0; i < roots.size(); ++i)
    TakePlaceOf(roots[i], replacements[i]);
  AccountForRoot(replacements[own], absorbed);
  for (size_t i = 0; i < roots.size(); ++i) Redirect(roots[i], replacements[i]);
  dead_.assign(roots.begin(), roots.end());
  EraseReleased(absorbed);
  for (Instruction* replacement : replacements) Release(replacement);
  Finish();
  return true;
}

bool Rewriter::MayOutline(const Instruction* member,
                          const InstructionSet& members) {
  const auto is_outside = [&](const Instruction* other) {
    return !members.contains(other);
  };
  const auto continues_outside = [&](const Instruction* user) {
    return ContinuesItsOperand(user) && is_outside(user);
  };
  if (member->is(kParameter) || call_graph().IsSealed(member->parent()) ||
      (ContinuesItsOperand(member) && is_outside(member->operand(0))) ||
      absl::c_any_of(member->users(), continues_outside))
    return Deny(kPlace, member);
  if (absl::c_any_of(member->control_predecessors(), is_outside) ||
      absl::c_any_of(member->control_successors(), is_outside))
    return Deny(kOrder, member);
  return true;
}

Instruction* Rewriter::Outline(Instructions members, std::string_view name) {
  Begin(members.empty() ? nullptr : members[0], rule_);
  if (members.empty()) return nullptr;
  const InstructionSet is_member(members.begin(), members.end());
  std::vector<Instruction*> stretch = StretchOf(members);
  if (stretch.empty()) return nullptr;
  root_ = stretch.back();

  const auto is_outside = [&](const Instruction* other) {
    return !is_member.contains(other);
  };
  std::vector<Instruction*> ordered, arguments, results;
  absl::flat_hash_map<const Instruction*, Instruction*> inside;
  std::vector<Shape> shapes;
  for (Instruction* member : stretch) {
    if (is_outside(member)) continue;
    if (!MayOutline(member, is_member)) return nullptr;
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
  const auto readers = ReadersToMove(ordered, stretch);
  if (!readers || !IsWithinLimit(root_)) {
    Refuse();
    return nullptr;
  }
  run_.Announce(rule_, root_);
  CommitOutline(ordered, results, stand_ins, call);
  MoveBehindRoot(*readers);
  for (size_t i = 0; i < results.size(); ++i)
    Redirect(results[i], stand_ins[i]);
  for (auto member = ordered.rbegin(); member != ordered.rend(); ++member)
    Erase(*member);
  // Even an unused call stays, so that the pass can go on with it.
  ForgetTentatives();
  CopyBodies();
  return call;
}

// Nothing inherits from the root here: the call has what all members have, and
// the plumbing around it no hints, which inlining would only eliminate.
void Rewriter::CommitOutline(Instructions members, Instructions results,
                             Instructions stand_ins, const Instruction* call) {
  absl::flat_hash_map<const Instruction*, Instruction*> stands_for;
  for (size_t i = 0; i < results.size(); ++i)
    stands_for[stand_ins[i]] = results[i];
  std::vector<Instruction*> sources;
  for (const Tentative& tentative : tentatives_) {
    Instruction* instruction = tentative.instruction;
    if (tentative.original != nullptr) {
      AnnotateCopy(tentative, {nullptr, {}});
    } else {
      const auto result = stands_for.find(instruction);
      sources = {result != stands_for.end() ? result->second : root_};
      Annotations annotations = {sources[0]->metadata()};
      if (result != stands_for.end())
        annotations.sharding = sources[0]->sharding();
      if (instruction == call) {
        sources.insert(sources.end(), members.begin(), members.end());
        annotations.attributes = CommonHints(
            context(), ledger_.Unpinned(root_->attributes()), members);
      }
      module_.SetAnnotations(instruction, annotations);
      run_.Notify({Change::Kind::kWrapped, instruction, sources});
    }
    run_.Added(instruction);
  }
}

}  // namespace hlopipe
