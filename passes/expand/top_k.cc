// Top-k and the custom calls that stand for it, as a sort or a search.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/strings/numbers.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/elementwise.h"
#include "hlo/decompose/reductions.h"
#include "passes/expand/expansion.h"
#include "passes/expand/families.h"

namespace hlopipe {
namespace {

using enum Opcode;

// Sorts stably, and keeps as much as the root's results hold.
bool FinishWithFirst(Expansion& e, XlaOps arrays, const XlaComputation& order,
                     int64_t dimension) {
  XlaOpVector sorted =
      Unpack(Sort(arrays, order, dimension, /*is_stable=*/true));
  for (XlaOp& array : sorted)
    array = SliceInDim(array, 0, e.results()[0].dim(dimension), 1, dimension);
  return e.Finish(sorted);
}

bool ToSort(Expansion& e) {
  const XlaOp x = e.Operand(0);
  const Shape value = e.builder()->MakeShape(x.type());
  const Shape index = e.builder()->MakeShape(ElementType::kS32);
  const bool largest = e.root()->Get(field::kLargest);
  const XlaComputation order =
      BuildComputation(e.builder(), "top_k_order", {value, value, index, index},
                       [&](XlaOps pairs, XlaBuilder*) {
                         return largest ? GtTotalOrder(pairs[0], pairs[1])
                                        : LtTotalOrder(pairs[0], pairs[1]);
                       });
  const int64_t last = x.rank() - 1;
  return FinishWithFirst(e, {x, IndicesLike(x, last)}, order, last);
}

bool ToSearches(Expansion& e) {
  const XlaOp x = e.Operand(0);
  const int64_t last = x.rank() - 1, length = x.dim(last);
  const int64_t k = e.root()->Get(field::kK);
  // A search costs about as much as a step of a sorting network.
  const int64_t bits = std::bit_width(static_cast<uint64_t>(length));
  if (e.Has(kSort) || k > bits * bits / 2 || x.shape().is_empty_array() ||
      IsComplex(x.type()) ||
      (IsFloat(x.type()) && !HasSignAndMagnitude(x.type())))
    return false;
  const XlaOp keys = IsFloat(x.type()) ? TotalOrderKey(x) : x;
  const DimVector rows = Sequence(last);
  return e.Finish(e.Repeat(
      {"top_k",
       k,
       {x, e.root()->Get(field::kLargest) ? keys : ~keys},
       {Zeros(e.builder(), x.shape().WithDims(e.results()[0].dims())),
        Zeros(e.builder(), e.results()[1]),
        Broadcast(ConstantR0(e.builder(), true), x.dims())}},
      [&](Index trip, XlaOps inputs, XlaOps state) -> XlaOpVector {
        const auto greatest = [&](XlaOp among, XlaOp values) {
          return MaxOver(
              Select(among, values, MinValue(values.builder(), values.type())),
              {last});
        };
        const XlaOp is_left = state[2];
        const XlaOp places = IndicesLike(is_left, last);
        const XlaOp is_best =
            is_left & Eq(inputs[1], greatest(is_left, inputs[1]), rows);
        const XlaOp place =
            MinOver(Select(is_best, places, IntLike(places, length)), {last});
        const XlaOp is_taken = Eq(places, place, rows);
        return {WithElementAlong(state[0], greatest(is_taken, inputs[0]), last,
                                 trip),
                WithElementAlong(state[1], place, last, trip),
                is_left & ~is_taken};
      }));
}

// Whether the root's one callee compares the elements of arrays of these types,
// and its results are those arrays, cut short in `dimension`. Nothing else
// checks a custom call.
bool SelectsFrom(const Expansion& e, absl::Span<const Shape> arrays,
                 int64_t dimension) {
  const Instruction* root = e.root();
  const std::vector<Shape> results = e.results();
  if (root->callees().size() != 1 || arrays.empty() ||
      results.size() != arrays.size() || dimension < 0 ||
      dimension >= arrays[0].rank() || results[0].rank() != arrays[0].rank() ||
      results[0].dim(dimension) > arrays[0].dim(dimension))
    return false;
  const Computation* order = root->callee();
  const auto is_scalar = [](const Instruction* value, ElementType type) {
    return value->shape().is_scalar() && value->type() == type;
  };
  if (order->parameters().size() != 2 * arrays.size() ||
      !is_scalar(order->root(), ElementType::kPred))
    return false;
  DimVector kept = JoinDims({arrays[0].dims()});
  kept[dimension] = results[0].dim(dimension);
  for (size_t i = 0; i < arrays.size(); ++i) {
    const ElementType type = arrays[i].type();
    if (arrays[i].dims() != arrays[0].dims() || results[i].type() != type ||
        results[i].dims() != Dims(kept) ||
        !is_scalar(order->parameter(2 * i), type) ||
        !is_scalar(order->parameter(2 * i + 1), type))
      return false;
  }
  return true;
}

// Whether it is just the total order of its first two parameters, and if so
// whether that is descending.
std::optional<bool> IsDescending(const Computation* order) {
  const Instruction* compare = order->root();
  if (!compare->is(kCompare) || compare->operand(0) != order->parameter(0) ||
      compare->operand(1) != order->parameter(1) ||
      !(IsInteger(compare->operand(0)->type()) ||
        compare->Get(field::kComparisonType) == ComparisonType::kTotalOrder))
    return std::nullopt;
  const Direction direction = compare->Get(field::kDirection);
  if (direction != Direction::kGt && direction != Direction::kLt)
    return std::nullopt;
  return direction == Direction::kGt;
}

bool FromTopKCall(Expansion& e) {
  const Instruction* root = e.root();
  if (root->Get(field::kCustomCallTarget) != "TopK" ||
      root->num_operands() != 1 || !root->operand(0)->shape().is_array())
    return false;
  const XlaOp x = e.Operand(0);
  const int64_t last = x.rank() - 1;
  if (!SelectsFrom(e, {x.shape(), x.shape().WithElementType(ElementType::kS32)},
                   last))
    return false;
  // A `topk` is the way to the searches, too.
  if (const std::optional<bool> largest = IsDescending(root->callee());
      largest && (e.Has(kTopK) || !e.Has(kSort)))
    return e.Finish(Unpack(TopK(x, e.results()[0].dim(last), *largest)));
  return FinishWithFirst(e, {x, IndicesLike(x, last)},
                         RewriteBuilder::Callee(root->callee()), last);
}

// The number after `reduction_dim` in a config, be it JSON or MLIR; else -1.
int64_t ReductionDim(std::string_view config) {
  constexpr std::string_view kKey = "reduction_dim";
  const size_t key = config.find(kKey);
  const size_t start =
      key == config.npos ? key
                         : config.find_first_not_of("\" :=", key + kKey.size());
  if (start == config.npos) return -1;
  config.remove_prefix(start);
  int64_t dimension = 0;
  return absl::SimpleAtoi(
             config.substr(0, config.find_first_not_of("0123456789")),
             &dimension)
             ? dimension
             : -1;
}

// The exact answer meets any recall target. The operands are the arrays, and
// then a value for each that only an approximation needs.
bool FromApproximateCall(Expansion& e) {
  const Instruction* root = e.root();
  const std::string_view name = root->Get(field::kCustomCallTarget);
  if (name != "ApproxTopK" && name != "PartialReduce") return false;
  XlaOpVector arrays = e.Operands();
  arrays.resize(arrays.size() / 2);
  std::vector<Shape> shapes;
  for (const XlaOp array : arrays) shapes.push_back(array.shape());
  const int64_t dimension = ReductionDim(root->Get(field::kBackendConfig));
  return SelectsFrom(e, shapes, dimension) &&
         FinishWithFirst(e, arrays, RewriteBuilder::Callee(root->callee()),
                         dimension);
}

// topk(x) => k times the greatest element that is left, if there is no sort
constexpr RuleDefinition kToSearches = {.name = "top-k-to-searches",
                                        .roots = {kTopK},
                                        .traits = Rule::kAnyShape,
                                        .rewrite = Expand<ToSearches>};

// topk(x) => slice(sort(x, iota))
constexpr RuleDefinition kToSort = {.name = "top-k-to-sort",
                                    .roots = {kTopK},
                                    .traits = Rule::kAnyShape,
                                    .rewrite = Expand<ToSort>};

// TopK(x) => topk(x), or with another comparator slice(sort(x, iota))
constexpr RuleDefinition kFromCall = {.name = "expand-top-k-call",
                                      .roots = {kCustomCall},
                                      .traits = Rule::kAnyShape,
                                      .rewrite = Expand<FromTopKCall>};

// ApproxTopK(x...) or PartialReduce(x...) => slice(sort(x...))
constexpr RuleDefinition kFromApproximateCall = {
    .name = "expand-approx-top-k-call",
    .roots = {kCustomCall},
    .traits = Rule::kAnyShape,
    .rewrite = Expand<FromApproximateCall>};

}  // namespace

std::vector<Rule> TopKExpansions() {
  return MakeRules<kToSearches, kToSort, kFromCall, kFromApproximateCall>();
}

}  // namespace hlopipe
