#include "passes/spmd/partition/placements.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ops/control_flow.h"
#include "hlo/shardy/names.h"
#include "passes/alias/disjoint_sets.h"
#include "passes/spmd/blame.h"

namespace hlopipe::spmd::partition {
namespace {

using enum Opcode;

// Shape::Validate bounds the nesting of tuples.
Shape TakeLocalShape(Shape whole, Leaves& splits) {
  if (!whole.is_tuple()) {
    const Split* split = splits.front();
    splits.remove_prefix(1);
    return whole.is_array() ? PieceShape(whole, *split) : whole;
  }
  std::vector<Shape> elements;
  for (const Shape element : whole.elements())
    elements.push_back(TakeLocalShape(element, splits));
  return Shape::Tuple(whole.context(), elements);
}

// The state of an asynchronous operation goes to its next step as it is.
bool IsInFlight(const Instruction* instruction) {
  return StartsAsync(instruction->opcode()) || instruction->is(kAsyncUpdate);
}

bool IsInEntrySignature(const Instruction* instruction) {
  return instruction->parent() == instruction->parent()->module().entry() &&
         (instruction->is(kParameter) || instruction->is_root());
}

bool IsInShardyNotation(const Instruction* instruction) {
  return instruction->attributes().Find(shardy::kShardingHint) ||
         (instruction->is(kCustomCall) &&
          absl::StartsWith(instruction->Get(field::kCustomCallTarget),
                           "xla.sdy."));
}

}  // namespace

Shape LocalShape(Shape whole, Leaves splits) {
  return TakeLocalShape(whole, splits);
}

Placements::Placements(const Module& module, Splits& splits)
    : module_(module),
      splits_(splits),
      leaves_(module.instruction_id_limit()),
      results_(module.computation_id_limit()),
      stays_whole_(module.computation_id_limit()),
      called_in_region_(module.computation_id_limit()) {}

absl::Status Placements::Read() {
  const std::vector<Computation*> post_order =
      module_.ComputationsInPostOrder();
  FindWholeComputations(post_order);
  for (const Computation* computation : post_order) {
    for (const Instruction* instruction : computation->instructions()) {
      if (absl::Status read = ReadInstruction(instruction); !read.ok())
        return Blame(instruction, read);
    }
    results_[computation->id()] = Of(computation->root());
  }
  AgreeOnSignatures(post_order);
  for (const Computation* computation : post_order)
    InheritFromOperands(computation);
  return absl::OkStatus();
}

void Placements::FindWholeComputations(
    const std::vector<Computation*>& post_order) {
  for (auto it = post_order.rbegin(); it != post_order.rend(); ++it) {
    if (!(*it)->has_calls()) continue;
    for (const Instruction* caller : (*it)->instructions()) {
      if (caller->callees().empty()) continue;
      const bool is_known = !HasUnknownFields(caller);
      if (is_known && IsControlFlow(caller->opcode()))
        control_flow_.push_back(caller);
      const bool is_part_of_program =
          is_known && (IsControlFlow(caller->opcode()) || caller->is(kCall));
      if (is_part_of_program && !StaysWhole(*it)) continue;
      for (const Computation* callee : caller->callees()) {
        stays_whole_[callee->id()] = true;
        if (called_in_region_[(*it)->id()] || !ScopeOf(caller)->manual.empty())
          called_in_region_[callee->id()] = true;
      }
    }
  }
}

absl::Status Placements::ReadInstruction(const Instruction* instruction) {
  const Sharding sharding = instruction->sharding();
  const Shape shape = instruction->shape();
  if (IsInShardyNotation(instruction))
    return InvalidArgument(
        "it is in Shardy's notation; run sharding-propagation first");
  last_channel_ = std::max(last_channel_, instruction->Get(field::kChannelId));
  const bool whole =
      StaysWhole(instruction->parent()) || IsInFlight(instruction);
  HLOPIPE_ASSIGN_OR_RETURN(leaves_[instruction->id()],
                           Stated(sharding, shape, whole));
  if (shape.is_dynamic() && IsInEntrySignature(instruction) &&
      !sharding.empty() &&
      !Compatible(sharding.ShardShape(shape),
                  LocalShape(shape, Of(instruction))))
    return Unimplemented("an array with dynamic sizes cannot be split");
  return absl::OkStatus();
}

absl::StatusOr<Leaves> Placements::Stated(Sharding sharding, Shape shape,
                                          bool whole) {
  const auto [entry, is_new] = stated_.try_emplace({sharding, shape, whole});
  if (!is_new) return Leaves(entry->second);
  std::vector<Sharding> of_leaves(shape.leaf_count());
  if (shape.is_token()) {
    // An outfeed has the sharding of its data.
    if (!sharding.leaves().empty()) sharding = sharding.leaves()[0];
    if (!sharding.is_tuple()) of_leaves[0] = sharding;
  } else if (!sharding.empty()) {
    if (!sharding.Suits(shape))
      return InvalidArgument("the sharding ", sharding, " does not suit ",
                             shape);
    of_leaves = sharding.OfLeaves(shape);
  }
  const Sharding* next = of_leaves.data();
  HLOPIPE_RETURN_IF_ERROR(AddLeaves(shape, next, whole, entry->second));
  return Leaves(entry->second);
}

absl::Status Placements::AddLeaves(Shape shape, const Sharding*& sharding,
                                   bool whole,
                                   std::vector<const Split*>& leaves) {
  if (shape.is_tuple()) {
    for (const Shape element : shape.elements())
      HLOPIPE_RETURN_IF_ERROR(AddLeaves(element, sharding, whole, leaves));
    return absl::OkStatus();
  }
  const Sharding own = *sharding++;
  const bool may_be_cut = shape.is_array() && !shape.is_dynamic() && !whole;
  HLOPIPE_ASSIGN_OR_RETURN(
      const Split* split,
      may_be_cut ? splits_.Of(own, shape.rank()) : Uncut(own, shape.rank()));
  leaves.push_back(split);
  has_manual_regions_ |= !split->manual.empty();
  for (const int64_t size : shape.dims())
    longest_dimension_ = std::max(longest_dimension_, size);
  return absl::OkStatus();
}

absl::StatusOr<const Split*> Placements::Uncut(Sharding sharding,
                                               int64_t rank) {
  HLOPIPE_ASSIGN_OR_RETURN(
      const Split* stated,
      splits_.Of(sharding,
                 sharding.empty() ? 0 : std::ssize(sharding.tile_counts())));
  Split uncut = {.manual = stated->manual, .order = stated->order};
  uncut.dims.resize(rank);
  return splits_.Intern(uncut);
}

const Split* Placements::ScopeOf(const Instruction* instruction) {
  Sharding sharding = instruction->sharding();
  if (!sharding.leaves().empty()) sharding = sharding.leaves()[0];
  const auto stated = splits_.Of(
      sharding, sharding.empty() ? 0 : std::ssize(sharding.tile_counts()));
  if (!stated.ok()) return splits_.Replicated(0);
  return splits_.Intern({.manual = (*stated)->manual,
                         .order = (*stated)->order,
                         .owner = (*stated)->owner});
}

bool Placements::MayBeManual(const Instruction* instruction) {
  if (!has_manual_regions_) return false;
  if (!instruction->sharding().empty())
    return !ScopeOf(instruction)->manual.empty();
  // Without a sharding, it is outside for certain only if its callers are.
  const Computation* parent = instruction->parent();
  return !StaysWhole(parent) || called_in_region_[parent->id()];
}

// A loop has one state, and a conditional one result, whatever the shardings at
// the ends of their callees say.
void Placements::AgreeOnSignatures(
    const std::vector<Computation*>& post_order) {
  if (control_flow_.empty()) return;
  const auto result = [](const Computation* c) {
    return static_cast<int32_t>(2 * c->id());
  };
  const auto state = [&](const Computation* c) { return result(c) + 1; };
  DisjointSets ends;
  ends.Add(2 * std::ssize(results_));
  for (const Instruction* caller : control_flow_) {
    if (caller->is(kWhile)) {
      const WhileView loop(caller);
      ends.Join(state(loop.body()), result(loop.body()));
      ends.Join(state(loop.body()), state(loop.condition()));
      continue;
    }
    for (const Computation* branch : caller->callees())
      ends.Join(result(caller->callee(0)), result(branch));
  }
  // The best claim is that of a callee which stays whole, then of a predicate,
  // which all devices need, then of a sharding that was given.
  enum Claim { kNone, kDefault, kOfCaller, kGiven, kPredicate, kWhole };
  std::vector<std::pair<Claim, Leaves>> agreed(2 * results_.size());
  const auto offer = [&](int32_t end, Claim claim, Leaves leaves) {
    auto& best = agreed[ends.Find(end)];
    if (claim > best.first) best = {claim, leaves};
  };
  const auto offer_own = [&](int32_t end, const Instruction* instruction) {
    offer(end,
          StaysWhole(instruction->parent()) ? kWhole
          : instruction->sharding().empty() ? kDefault
                                            : kGiven,
          Of(instruction));
  };
  for (const Computation* computation : post_order) {
    if (!computation->parameters().empty())
      offer_own(state(computation), computation->parameter(0));
    offer_own(result(computation), computation->root());
  }
  for (const Instruction* caller : control_flow_) {
    offer(result(caller->callees().back()), kOfCaller, Of(caller));
    if (!caller->is(kWhile)) continue;
    const Instruction* predicate = caller->callee(0)->root();
    offer(result(caller->callee(0)), kPredicate,
          *Stated(predicate->sharding(), predicate->shape(), /*whole=*/true));
  }
  for (const Computation* computation : post_order) {
    if (!computation->parameters().empty())
      leaves_[computation->parameter(0)->id()] =
          agreed[ends.Find(state(computation))].second;
    results_[computation->id()] = agreed[ends.Find(result(computation))].second;
  }
}

// Plumbing without a sharding moves nothing, unless it is the result.
void Placements::InheritFromOperands(const Computation* computation) {
  for (const Instruction* instruction : computation->instructions()) {
    if (!instruction->sharding().empty() || HasUnknownFields(instruction))
      continue;
    if (instruction->is(kGetTupleElement)) {
      leaves_[instruction->id()] = OfElement(instruction);
    } else if (instruction->is(kTuple) && instruction->is_root()) {
      leaves_[instruction->id()] = OfResult(computation);
    } else if (instruction->is(kTuple)) {
      std::vector<const Split*>& leaves = inherited_.emplace_back();
      for (const Instruction* operand : instruction->operands())
        absl::c_copy(Of(operand), std::back_inserter(leaves));
      leaves_[instruction->id()] = leaves;
    }
  }
}

Leaves Placements::OfElement(const Instruction* get) {
  const Instruction* tuple = get->operand(0);
  std::vector<size_t>& firsts = first_leaves_[tuple->shape()];
  if (firsts.empty()) {
    firsts.push_back(0);
    for (const Shape element : tuple->shape().elements())
      firsts.push_back(firsts.back() + element.leaf_count());
  }
  return Of(tuple).subspan(firsts[get->Get(field::kTupleIndex)],
                           get->shape().leaf_count());
}

}  // namespace hlopipe::spmd::partition
