// Sorts, as a network of comparisons. Elements carry their first places along,
// which break ties, so the result is stable.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "passes/expand/expansion.h"
#include "passes/expand/families.h"
#include "passes/expand/windows.h"

namespace hlopipe {
namespace {

// Up to four elements need no loop.
constexpr int64_t kFewSteps = 3;

// Whether `a` belongs before `b`. Each is an element of every operand, and then
// its first place. The comparator is asked once: whether the one that stood
// later goes first.
XlaOp Precedes(Expansion& e, XlaOps a, XlaOps b) {
  const XlaOp a_was_later = Gt(a.back(), b.back());
  XlaOpVector arguments;
  for (size_t i = 0; i + 1 < a.size(); ++i) {
    arguments.push_back(Select(a_was_later, a[i], b[i]));
    arguments.push_back(Select(a_was_later, b[i], a[i]));
  }
  return Eq(e.Apply(e.root()->callee(), arguments)[0], a_was_later);
}

XlaOpVector OperandsAndPlaces(Expansion& e) {
  const int64_t dimension = e.root()->dimensions()[0];
  const XlaOp first = e.Operand(0);
  return JoinOps(
      e.Operands(),
      {IndicesLike(first, dimension, IndexTypeFor(first.dim(dimension)))});
}

// Batcher's merge exchange, which takes any length (Knuth, algorithm 5.2.2M).
// A step orders the elements i and i + distance, for each i whose `bit` has the
// `value`.
struct Network {
  explicit Network(int64_t length)
      : longest(std::bit_floor(static_cast<uint64_t>(length - 1))) {
    const auto add = [&](int64_t bit, int64_t value, int64_t distance) {
      bits.push_back(bit);
      values.push_back(value);
      distances.push_back(distance);
    };
    for (int64_t bit = longest; bit > 0; bit /= 2) {
      add(bit, 0, bit);
      for (int64_t far = longest; far > bit; far /= 2) add(bit, bit, far - bit);
    }
  }

  int64_t longest;  // Of the distances.
  DimVector bits, values, distances;
};

bool ToNetwork(Expansion& e) {
  const int64_t dimension = e.root()->dimensions()[0];
  const Shape shape = e.Operand(0).shape();
  const int64_t length = shape.dim(dimension);
  if (length == 1 || shape.is_empty_array()) return e.Finish(e.Operands());
  const Network network(length);
  const ElementType type = IndexTypeFor(length);
  const auto step = [&](Index trip, XlaOps, XlaOps arrays) {
    const Index distance = trip.In(network.distances);
    const Index ahead = distance + network.longest;
    const Index behind = distance * -1 + network.longest;
    const auto with_margins = [&](XlaOp x) {
      return PadAlong(x, ScalarLike(x, 0), dimension,
                      {network.longest, network.longest});
    };
    XlaOpVector wide, partners;
    for (const XlaOp array : arrays) {
      wide.push_back(with_margins(array));
      partners.push_back(SliceAlong(wide.back(), dimension, ahead, length));
    }
    const XlaOp i = Iota(arrays[0].builder(), type, length);
    const XlaOp bit = i & trip.In(network.bits).Beside(i, type);
    const XlaOp is_lower = Eq(bit, trip.In(network.values).Beside(i, type));
    const XlaOp has_partner = Lt(i + distance.Beside(i, type), length);
    const XlaOp is_compared =
        BroadcastInDim(is_lower & has_partner, shape.dims(), {dimension});
    const XlaOp moves_up = is_compared & Precedes(e, partners, arrays);
    const XlaOp moves_down =
        SliceAlong(with_margins(moves_up), dimension, behind, length);
    XlaOpVector next;
    for (size_t k = 0; k < arrays.size(); ++k) {
      const XlaOp lower = SliceAlong(wide[k], dimension, behind, length);
      next.push_back(
          Select(moves_up, partners[k], Select(moves_down, lower, arrays[k])));
    }
    return next;
  };
  return e.Finish(e.Repeat(
      {"sort", std::ssize(network.bits), {}, OperandsAndPlaces(e), kFewSteps},
      step));
}

bool ToUnstableSort(Expansion& e) {
  if (!e.root()->Get(field::kIsStable) || !e.Has(Opcode::kSort)) return false;
  const XlaOpVector arrays = OperandsAndPlaces(e);
  std::vector<Shape> scalars;
  for (const XlaOp array : arrays)
    scalars.insert(scalars.end(), 2, e.builder()->MakeShape(array.type()));
  const XlaComputation comparator = BuildComputation(
      e.builder(), "stable_order", scalars, [&](XlaOps pairs, XlaBuilder*) {
        XlaOpVector a, b;
        for (size_t i = 0; i < pairs.size(); ++i)
          (i % 2 == 0 ? a : b).push_back(pairs[i]);
        // A sort may compare an element with itself.
        const XlaOp are_two = Ne(a.back(), b.back());
        return are_two & Precedes(e, a, b);
      });
  const XlaOp sorted = Sort(arrays, comparator, e.root()->dimensions()[0]);
  return e.Accepts(sorted) && e.Finish(Unpack(sorted));
}

// sort(x), is_stable=true => sort(x, iota), with ties broken by the iota
constexpr RuleDefinition kToUnstable = {.name = "sort-to-unstable-sort",
                                        .roots = {Opcode::kSort},
                                        .traits = Rule::kAnyShape,
                                        .rewrite = Expand<ToUnstableSort>};

// sort(x) => a loop of steps that each order many pairs of elements
constexpr RuleDefinition kToNetwork = {.name = "sort-to-network",
                                       .roots = {Opcode::kSort},
                                       .traits = Rule::kAnyShape,
                                       .rewrite = Expand<ToNetwork>};

}  // namespace

std::vector<Rule> StableSortExpansions() { return MakeRules<kToUnstable>(); }
std::vector<Rule> SortExpansions() { return MakeRules<kToNetwork>(); }

}  // namespace hlopipe
