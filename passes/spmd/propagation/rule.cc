#include "passes/spmd/propagation/rule.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/shape.h"
#include "hlo/ops/custom_calls.h"
#include "hlo/ops/dimension_map.h"
#include "hlo/ops/window.h"
#include "hlo/shardy/names.h"
#include "hlo/shardy/sharding_rule.h"
#include "passes/core/markers.h"

namespace hlopipe::spmd {
namespace {

using enum Opcode;

Precedence PrecedenceOf(const Instruction* instruction) {
  const Opcode opcode = instruction->opcode();
  if (IsElementwise(opcode) || opcode == kReshape || opcode == kTranspose ||
      IsMemoryTransfer(instruction))
    return Precedence::kKeepsArray;
  if (opcode == kDynamicSlice || opcode == kDynamicUpdateSlice)
    return Precedence::kSlices;
  return opcode == kBroadcast ? Precedence::kBroadcasts : Precedence::kOrdinary;
}

// Factors that the map joins, but where following a split would only cost.
void BlockFruitlessFactors(const Instruction* instruction,
                           const DimensionMap& map, Rule& rule) {
  const auto block = [&](int64_t result_dim) {
    rule.factors[map.results()[0].dims[result_dim][0]].is_blocked = true;
  };
  if (instruction->is(kSort)) {
    // There is no other dimension to move the split to while it is sorted.
    const Shape keys = instruction->operand(0)->shape();
    const int64_t dim = instruction->dimensions()[0];
    if (keys.element_count() == keys.dim(dim)) block(dim);
  } else if (instruction->is(kConvolution)) {
    // As in a kernel's gradient: the input is mostly summed over.
    const ConvolutionView view(instruction);
    const Shape kernel = instruction->operand(1)->shape();
    for (size_t i = 0; i < view.output().spatial.size(); ++i) {
      const int64_t dim = view.output().spatial[i];
      if (kernel.dim(view.kernel().spatial[i]) > instruction->shape().dim(dim))
        block(dim);
    }
  }
}

Rule RuleFrom(const Instruction* instruction, const DimensionMap& map) {
  Rule rule = {.precedence = PrecedenceOf(instruction),
               .is_elementwise = IsElementwise(instruction->opcode()),
               .is_opaque = map.is_opaque()};
  for (const auto [size, kind] : map.factors())
    rule.factors.push_back({size, kind == FactorKind::kPassThrough});
  const auto add = [&](absl::Span<const DimensionMap::Array> arrays) {
    for (const DimensionMap::Array& array : arrays) {
      if (!array.dims.empty())
        rule.arrays.push_back({array.operand, array.leaf, array.dims});
    }
  };
  add(map.operands());
  rule.first_result = rule.arrays.size();
  add(map.results());
  if (!map.is_opaque()) BlockFruitlessFactors(instruction, map, rule);
  return rule;
}

}  // namespace

absl::StatusOr<const Rule*> Rules::Of(const Instruction* instruction) {
  const bool is_custom = instruction->is(kCustomCall);
  Key key = {instruction->opcode(),
             instruction->properties(),
             is_custom ? instruction->attributes() : AttributeSet(),
             {instruction->shape()}};
  for (const Instruction* operand : instruction->operands())
    std::get<3>(key).push_back(operand->shape());
  const auto [entry, is_new] = of_instructions_.try_emplace(std::move(key));
  Rule& rule = entry->second;
  if (!is_new) return &rule;
  if (!is_custom || !instruction->attributes().Find(shardy::kRuleHint)) {
    rule = RuleFrom(instruction, DimensionMapOf(instruction, calls_));
    return &rule;
  }
  const absl::StatusOr<shardy::ShardingRule> hinted =
      shardy::ShardingRuleOf(instruction);
  if (!hinted.ok()) return WithContext(hinted.status(), shardy::kRuleHint);
  rule = RuleFrom(instruction, hinted->map);
  for (const int64_t factor : hinted->blocked)
    rule.factors[factor].is_blocked = true;
  return &rule;
}

const Rule* Rules::Identity(Shape array) { return Crossing(array, array); }

const Rule* Rules::Crossing(Shape from, Shape to) {
  const auto [entry, is_new] = between_arrays_.try_emplace({from, to});
  Rule& rule = entry->second;
  if (!is_new) return &rule;
  rule = {.arrays = {{}, {}},
          .first_result = 1,
          .precedence = Precedence::kKeepsArray};
  for (int64_t dim = 0; dim < from.rank(); ++dim) {
    for (Rule::Array& array : rule.arrays) array.dims.emplace_back();
    const int64_t local = std::min(from.dim(dim), to.dim(dim));
    const int64_t whole = std::max(from.dim(dim), to.dim(dim));
    if (local > 0 && local < whole) {
      // The manual axes have this factor.
      rule.arrays[whole == from.dim(dim) ? 0 : 1].dims[dim].push_back(
          rule.factors.size());
      rule.factors.push_back({(whole + local - 1) / local, true, true});
    }
    for (Rule::Array& array : rule.arrays)
      array.dims[dim].push_back(rule.factors.size());
    rule.factors.push_back({local, true});
  }
  return &rule;
}

}  // namespace hlopipe::spmd
