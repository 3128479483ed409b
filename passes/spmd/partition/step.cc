#include "passes/spmd/partition/step.h"

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/ops/custom_calls.h"
#include "hlo/ops/dimension_map.h"
#include "hlo/shardy/names.h"
#include "hlo/shardy/sharding_rule.h"
#include "passes/core/origins.h"
#include "passes/core/target.h"
#include "passes/spmd/blame.h"

namespace hlopipe::spmd::partition {
namespace {

using enum Opcode;

// Offsets reach a few times past the end of a dimension.
ElementType IndexTypeFor(int64_t longest_dimension) {
  return longest_dimension < (int64_t{1} << 29) ? ElementType::kS32
                                                : ElementType::kS64;
}

bool IsLinear(const Instruction* instruction) {
  switch (instruction->opcode()) {
    case kAdd:
    case kBroadcast:
    case kCopy:
    case kNegate:
    case kReshape:
    case kSubtract:
    case kTranspose:
      return true;
    default:
      return false;
  }
}

// The steps of an asynchronous operation hand whole arrays on. A collective
// among partitions must not meet devices that have other pieces.
bool NeedsWholeArrays(const Instruction* instruction, bool is_manual) {
  const Opcode opcode = instruction->opcode();
  return StartsAsync(opcode) || ContinuesAsync(opcode) ||
         (IsCollective(opcode) && !is_manual &&
          instruction->properties().Has(Field::kChannelId));
}

}  // namespace

Workshop::Workshop(Rewriter& rewriter, Splits& splits, Placements& placements)
    : rewriter(rewriter),
      splits(splits),
      placements(placements),
      coordinates(rewriter, splits,
                  IndexTypeFor(placements.longest_dimension())),
      collectives(rewriter, splits, placements.last_channel() + 1),
      resharder(rewriter, splits, coordinates, collectives),
      locals(rewriter.module().instruction_id_limit()) {}

Split Step::Scope() const {
  const Split* own = shop.placements.ScopeOf(old);
  if (!own->manual.empty()) return *own;
  // Without propagation, only its operands may show that it is in a region.
  for (const Instruction* operand : old->operands()) {
    for (const Split* split : shop.placements.Of(operand)) {
      if (!split->manual.empty())
        return {.manual = split->manual, .order = split->order};
    }
  }
  return *own;
}

DimensionMap Step::Map(bool is_manual) {
  if (NeedsWholeArrays(old, is_manual))
    return DimensionMap::Builder(old).BuildOpaque();
  if (old->is(kCustomCall) && old->attributes().Find(shardy::kRuleHint)) {
    absl::StatusOr<shardy::ShardingRule> rule = shardy::ShardingRuleOf(old);
    if (rule.ok()) return std::move(rule->map);
    Fail(WithContext(rule.status(), shardy::kRuleHint));
  }
  const Target* target = emit.target();
  return DimensionMapOf(old,
                        target != nullptr ? &target->custom_calls() : nullptr);
}

Factoring Step::Factor() {
  const Split scope = Scope();
  Factoring factoring(Map(!scope.manual.empty()));
  factoring.manual = scope.manual;
  factoring.manual_order = scope.order;
  if (!wanted().empty() && emit.call_graph().IsPredictable(old))
    factoring.owner = wanted()[0]->owner;
  factoring.is_linear = IsLinear(old);
  factoring.is_heavy = IsProduct(old->opcode());
  for (size_t i = 0; i < factoring.arrays.size(); ++i) {
    Factoring::Array& array = factoring.arrays[i];
    if (i >= factoring.operand_count) {
      array.splits = {wanted()[array.leaf]};
    } else if (const Value value = operand(array.operand);
               value.whole.is_tuple()) {
      array.splits = {value.splits[array.leaf]};
    } else {
      array.splits = resharder.SplitsAtHand(value.piece());
    }
  }
  return factoring;
}

const Plan& Step::Choose(absl::FunctionRef<void(Factoring&)> amend,
                         int variant) {
  const auto word = [](auto handle) {
    return std::bit_cast<uintptr_t>(handle);
  };
  // A custom call's rule may be in its hints.
  const bool is_unique = old->is(kCustomCall) || old->is(kFusion);
  absl::InlinedVector<uintptr_t, 16> key = {
      static_cast<uintptr_t>(variant) << 8 |
          static_cast<uintptr_t>(old->opcode()),
      is_unique ? word(old) : word(old->properties()), word(old->shape())};
  for (const Split* split : wanted()) key.push_back(word(split));
  for (size_t i = 0; i < old->num_operands(); ++i) {
    const Value value = operand(i);
    key.push_back(word(value.whole));
    if (value.whole.is_tuple()) {
      for (const Split* split : value.splits) key.push_back(word(split));
    } else {
      for (const Split* split : resharder.SplitsAtHand(value.piece()))
        key.push_back(word(split));
    }
  }
  const auto [entry, is_new] = shop.plans.try_emplace(std::move(key));
  Plan& plan = entry->second;
  if (is_new) {
    Factoring factoring = Factor();
    amend(factoring);
    plan = ChoosePlan(factoring, shop.splits, resharder);
  }
  if (plan.gathered) WarnOfGathering(*plan.gathered);
  is_cut_ = plan.cuts_anything;
  return plan;
}

Piece Step::PieceFor(const Plan& plan, size_t index) {
  const Piece given = operand(index).piece();
  return {resharder.Reshard(given, plan.splits[index]), given.whole,
          plan.splits[index]};
}

Operands Step::OperandsFor(const Plan& plan) {
  Operands operands;
  Leaves rest = plan.splits;
  for (size_t i = 0; i < old->num_operands(); ++i) {
    const Value value = operand(i);
    operands.push_back(
        resharder.Reshard(value, rest.first(value.splits.size())));
    rest.remove_prefix(value.splits.size());
  }
  return operands;
}

Instruction* Step::Masked(const Plan& plan, size_t index, Instruction* local,
                          absl::FunctionRef<Instruction*()> fill) {
  Piece piece = {local, old->operand(index)->shape(), plan.splits[index]};
  for (const Factoring::Place place : plan.summed) {
    if (place.array == index && piece.HasPadding(place.dim))
      piece.local = coordinates.Mask(piece, place.dim, fill());
  }
  return piece.local;
}

Instruction* Step::Copy(Instructions operands, Shape shape,
                        Properties properties,
                        absl::Span<Computation* const> callees) {
  // A term has the shape of the whole, but not its value.
  if (is_cut_ && HasOrigin(old))
    properties = WithOrigin(emit.context(), properties, nullptr);
  if (shape == old->shape() && properties == old->properties() &&
      callees.empty())
    return emit.Copy(old, operands);
  Instruction* const copy =
      emit.CopyAs(old, {spec.opcode, shape, operands, properties, callees});
  // Shape inference does not know of a precision that the instruction chose.
  return shape && shape.is_array() ? emit.Convert(copy, shape.type()) : copy;
}

const Split* Step::Combined(const Plan& plan, const Split* split) {
  Split combined = *split;
  combined.unreduced = Without(split->unreduced, plan.terms.axes);
  return shop.splits.Intern(combined);
}

void Step::WarnOfGathering(size_t index) const {
  // It was asked to run on one device, as JAX's callbacks are.
  if (old->sharding().Involves(Sharding::Kind::kMaximal)) return;
  const Instruction* gathered = old->operand(index);
  emit.Warn(absl::StrCat("spmd-partitioning: ", Name(old->opcode()), " '",
                         old->name(), "' has no rule for the way in which '",
                         gathered->name(), "' is split, so that ",
                         gathered->shape(), " is gathered"));
}

Instruction* Step::Fail(const absl::Status& error) {
  shop.status.Update(Blame(old, error));
  return nullptr;
}

}  // namespace hlopipe::spmd::partition
