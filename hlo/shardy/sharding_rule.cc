#include "hlo/shardy/sharding_rule.h"

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/text/parser.h"
#include "hlo/mlir/tree.h"
#include "hlo/ops/dimension_map.h"
#include "hlo/shardy/attributes.h"
#include "hlo/shardy/names.h"

namespace hlopipe::shardy {
namespace {

using Attr = const mir::Attribute*;
using Place = DimensionMap::Builder::Place;

Dims IntegersOf(Attr attribute, std::string_view name) {
  const Attr field = mir::Find(attribute->fields, name);
  return field != nullptr ? field->integers : Dims();
}

absl::Span<const Attr> ItemsOf(Attr attribute, std::string_view name) {
  const Attr field = mir::Find(attribute->fields, name);
  return field != nullptr ? field->items : absl::Span<const Attr>();
}

DimVector RanksOf(absl::Span<const DimensionMap::Array> arrays) {
  DimVector ranks;
  for (const DimensionMap::Array& array : arrays)
    ranks.push_back(array.shape.rank());
  return ranks;
}

FactorKind KindOf(Attr rule, int64_t factor) {
  using enum FactorKind;
  for (const auto& [list, kind] :
       {std::pair("reduction_factors", kReduction),
        std::pair("need_replication_factors", kNeedsReplication),
        std::pair("permutation_factors", kPermutation)}) {
    if (absl::c_linear_search(IntegersOf(rule, list), factor)) return kind;
  }
  return kPassThrough;
}

// Where a factor occurs, and which must be added before it.
struct Occurrences {
  std::vector<Place> places;
  DimVector minor_neighbours;
  int64_t major_neighbours = 0;
  // That of a dimension which is nothing else. JAX may give the size 1 then.
  std::optional<int64_t> size;
};

void NoteArray(Attr mapping, size_t array, Shape shape,
               std::vector<Occurrences>& factors) {
  for (int64_t dim = 0; dim < shape.rank(); ++dim) {
    const Dims list =
        IntegersOf(ItemsOf(mapping, "dim_mappings")[dim], "factor_indices");
    for (size_t i = 0; i < list.size(); ++i) {
      Occurrences& factor = factors[list[i]];
      factor.places.push_back({array, dim});
      if (list.size() == 1) factor.size = shape.dim(dim);
      if (i == 0) continue;
      factors[list[i - 1]].minor_neighbours.push_back(list[i]);
      ++factor.major_neighbours;
    }
  }
}

// Whether a call on pieces of the operands can give pieces of the results. JAX
// leaves unmarked the factors that only one array has, such as the rows of a
// matrix that is factorized.
bool ReachesAllResults(const Occurrences& factor,
                       const DimensionMap::Builder& map) {
  const size_t first_result = map.operands().size();
  // The places are in the order of their arrays.
  if (factor.places.empty() || factor.places[0].array >= first_result)
    return false;
  return absl::c_count_if(
             factor.places,
             [&](Place place) { return place.array >= first_result; }) ==
         absl::c_count_if(map.results(), [](const DimensionMap::Array& result) {
           return !result.shape.is_token();
         });
}

}  // namespace

absl::StatusOr<ShardingRule> ShardingRuleOf(const Instruction* call) {
  std::string text;
  if (!absl::CUnescape(call->attributes().Find(kRuleHint).value_or(""), &text))
    return InvalidArgument("it has a bad escape");
  mir::Tree tree;
  HLOPIPE_ASSIGN_OR_RETURN(const Attr rule,
                           mir::ParseAttributeText(text, tree));
  DimensionMap::Builder map(call);
  HLOPIPE_RETURN_IF_ERROR(
      CheckRule(rule, RanksOf(map.operands()), RanksOf(map.results())));

  const Dims sizes = IntegersOf(rule, "factor_sizes");
  std::vector<Occurrences> factors(sizes.size());
  for (size_t i = 0; i < map.operands().size(); ++i)
    NoteArray(ItemsOf(rule, "operand_mappings")[i], i, map.operands()[i].shape,
              factors);
  for (size_t i = 0; i < map.results().size(); ++i)
    NoteArray(ItemsOf(rule, "result_mappings")[i], map.operands().size() + i,
              map.results()[i].shape, factors);

  // The builder takes the factors of a dimension from major to minor.
  DimVector order, blocked;
  for (int64_t i = 0; i < std::ssize(factors); ++i) {
    if (factors[i].major_neighbours == 0) order.push_back(i);
  }
  for (int64_t i = 0; i < std::ssize(order); ++i) {
    const int64_t index = order[i];
    const Occurrences& factor = factors[index];
    FactorKind kind = KindOf(rule, index);
    if (kind == FactorKind::kPassThrough && !ReachesAllResults(factor, map))
      kind = FactorKind::kNeedsReplication;
    map.Add(kind, factor.size.value_or(sizes[index]), factor.places);
    if (absl::c_linear_search(IntegersOf(rule, "blocked_propagation_factors"),
                              index))
      blocked.push_back(i);
    for (const int64_t minor : factor.minor_neighbours) {
      if (--factors[minor].major_neighbours == 0) order.push_back(minor);
    }
  }
  if (order.size() != factors.size())
    return InvalidArgument("its dimensions have factors in opposite orders");
  return ShardingRule{std::move(map).Build(), blocked};
}

}  // namespace hlopipe::shardy
