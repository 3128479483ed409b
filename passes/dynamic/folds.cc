// The rules for operations that fold or order elements. Padding gets a value
// that changes nothing; or, where none is known, a flag that the callee heeds.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "hlo/base/errors.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/ir/literal.h"
#include "hlo/ops/algebra.h"
#include "hlo/ops/reduction.h"
#include "hlo/ops/window.h"
#include "passes/dynamic/rules.h"

namespace hlopipe::dynamic_internal {
namespace {

using enum ElementType;

std::vector<Shape> ParameterShapes(const Computation* callee) {
  std::vector<Shape> shapes;
  for (const Instruction* parameter : callee->parameters())
    shapes.push_back(parameter->shape());
  return shapes;
}

// A value of that type that leaves the reducer's total as it is.
std::optional<Literal> NeutralTerm(const Computation* reducer,
                                   ElementType type) {
  const std::optional<Opcode> opcode = ReducerOpcode(reducer);
  // The ends of a narrower type's range need not be those of the total's.
  if (!opcode || (type != reducer->root()->type() && opcode != Opcode::kAdd))
    return std::nullopt;
  return IdentityElement(*opcode, type);
}

// `reducer` with one more value on each side, which says whether that counts.
XlaComputation WithFlags(XlaBuilder* builder, Computation* reducer) {
  std::vector<Shape> shapes = ParameterShapes(reducer);
  const size_t count = shapes.size() / 2;
  shapes.insert(shapes.begin() + count, builder->MakeShape(kPred));
  shapes.push_back(builder->MakeShape(kPred));
  return BuildComputation(
      builder, "fold_real", shapes, [&](XlaOps given, XlaBuilder* inner) {
        const XlaOps totals = given.first(count);
        const XlaOps terms = given.subspan(count + 1, count);
        const XlaOp has_total = given[count], has_term = given.back();
        std::vector<XlaOp> both(totals.begin(), totals.end());
        both.insert(both.end(), terms.begin(), terms.end());
        const XlaOp folded = Call(inner, RewriteBuilder::Callee(reducer), both);
        std::vector<XlaOp> results;
        for (size_t i = 0; i < count; ++i) {
          const XlaOp next =
              folded.shape().is_tuple() ? GetTupleElement(folded, i) : folded;
          const auto like_next = [&](XlaOp x) {
            return ConvertElementType(x, next.type());
          };
          results.push_back(Select(has_term,
                                   Select(has_total, next, like_next(terms[i])),
                                   like_next(totals[i])));
        }
        results.push_back(has_total | has_term);
        return Tuple(inner, results);
      });
}

// Of two values with their indices, keeps the one that `select` does. The index
// -1 means no value.
XlaComputation Picker(XlaBuilder* builder, Computation* select) {
  const std::vector<Shape> values = ParameterShapes(select);
  const Shape index = builder->MakeShape(kS32);
  return BuildComputation(
      builder, "pick_real", {values[0], index, values[1], index},
      [&](XlaOps p, XlaBuilder* inner) {
        const XlaOp zero = Int(inner, 0);
        const XlaOp keeps =
            Ge(p[1], zero) &
            (Lt(p[3], zero) |
             Call(inner, RewriteBuilder::Callee(select), {p[0], p[2]}));
        return Tuple(inner,
                     {Select(keeps, p[0], p[2]), Select(keeps, p[1], p[3])});
      });
}

// The value that a topk takes last. Floats go in total order, whose ends are
// NaNs.
Literal LastInOrder(ElementType type, bool largest) {
  if (!IsFloat(type) || type == kF8E8M0FNU)
    return largest ? Literal::Lowest(type) : Literal::Highest(type);
  const uint64_t ones = ~uint64_t{0} >> (64 - BitWidth(type));
  const uint64_t bits = largest ? ones : ones >> 1;
  return Literal::FromBytes(
      type, {}, Literal::Scalar(bits).bytes().substr(0, ByteWidth(type)));
}

}  // namespace

XlaOp FoldRealTerms(Site& site, size_t first_term, Dims dims) {
  const size_t count = site.operands.size() / 2;
  Padded& terms = site.operands[first_term];
  if (terms.DynamicOf(dims).empty()) return site.Copy();
  Computation* const reducer = site.spec.callees[0];
  if (const auto neutral = NeutralTerm(reducer, terms.array.type())) {
    terms.array =
        FillPadding(terms, dims, ConstantLiteral(&site.builder, *neutral));
    return site.Copy();
  }
  // The flags go after the terms, and after the totals that they start from.
  const size_t first_total = first_term == 0 ? count : 0;
  const XlaOp of_terms = IsReal(terms, dims);
  const XlaOp of_totals = Broadcast(ConstantR0(&site.builder, true),
                                    site.operands[first_total].array.dims());
  std::vector<XlaOp> arrays = site.Arrays();
  arrays.push_back(first_term == 0 ? of_totals : of_terms);
  arrays.insert(arrays.begin() + count, first_term == 0 ? of_terms : of_totals);
  return site.FirstResults(
      site.CopyWith(arrays, WithFlags(&site.builder, reducer)), count);
}

XlaOpOr PadReduce(Site& site) {
  return FoldRealTerms(site, 0, site.old->dimensions());
}

XlaOpOr PadReduceWindow(Site& site) {
  const DimVector dims = site.DynamicDims(0, FactorKind::kPermutation);
  for (const int64_t dim : dims) {
    const XlaOp size = WindowedSize(site.operands[0].sizes[dim],
                                    WindowView(site.old).dims()[dim]);
    for (Sizes& sizes : site.results) sizes[dim] = size;
  }
  return FoldRealTerms(site, 0, dims);
}

// No value is sure to lose against all others, so the place that each window
// selects is found first, and the source is scattered there.
XlaOpOr PadSelectAndScatter(Site& site) {
  const Padded& x = site.operands[0];
  Padded source = site.operands[1];
  const DimVector dims = site.DynamicDims(0, FactorKind::kPermutation);
  if (dims.empty() && site.DynamicDims(1, FactorKind::kPermutation).empty())
    return site.Copy();
  const int64_t count = x.array.shape().element_count();
  if (count > kMaxSize)
    return Unimplemented("it has more elements than an s32 counts");
  for (const int64_t dim : dims) {
    source.sizes[dim] =
        Smaller(source.sizes[dim],
                WindowedSize(x.sizes[dim], WindowView(site.old).dims()[dim]));
    site.results[0][dim] = x.sizes[dim];
  }

  XlaBuilder* const builder = &site.builder;
  const XlaOp nowhere = Int(builder, -1);
  const XlaOp places = FillPadding(
      {Reshape(Iota(builder, kS32, count), x.array.dims()), x.sizes}, dims,
      nowhere);
  const XlaComputation picker = Picker(builder, site.spec.callees[0]);
  const XlaOp picked = builder->AddInstruction(
      Opcode::kReduceWindow,
      {x.array, places, ZeroBits(builder, x.array.type()), nowhere},
      Properties::Of(builder->context(), field::kWindow,
                     site.old->Get(field::kWindow)),
      {}, {&picker});
  const XlaOp targets = FillPadding({GetTupleElement(picked, 1), source.sizes},
                                    Sequence(x.array.rank()), nowhere);
  const XlaOp start = Broadcast(
      ConvertElementType(site.operands[2].array, site.old->type()), {count});
  if (count == 0) return Reshape(start, x.array.dims());
  return Reshape(Scatter(start, targets, source.array,
                         RewriteBuilder::Callee(site.spec.callees[1]),
                         {.inserted_window_dims = {0},
                          .scatter_dims_to_operand_dims = {0},
                          .index_vector_dim = x.array.rank()}),
                 x.array.dims());
}

// The padding sorts last.
XlaOpOr PadSort(Site& site) {
  const XlaOp is_real = IsReal(site.operands[0], site.old->dimensions());
  if (!is_real.valid()) return site.Copy();
  Computation* const comparator = site.spec.callees[0];
  std::vector<Shape> shapes = ParameterShapes(comparator);
  const size_t count = shapes.size();
  shapes.insert(shapes.end(), 2, site.builder.MakeShape(kPred));
  const XlaComputation real_first = BuildComputation(
      &site.builder, "real_first", shapes, [&](XlaOps p, XlaBuilder* inner) {
        return p[count] &
               (~p[count + 1] | Call(inner, RewriteBuilder::Callee(comparator),
                                     p.first(count)));
      });
  std::vector<XlaOp> arrays = site.Arrays();
  arrays.push_back(is_real);
  return site.FirstResults(site.CopyWith(arrays, real_first),
                           site.operands.size());
}

XlaOpOr PadTopK(Site& site) {
  Padded& x = site.operands[0];
  const int64_t last = x.array.rank() - 1;
  if (!x.is_dynamic(last)) return site.Copy();
  const XlaOp k = Int(&site.builder, site.old->shape().element(0).dim(last));
  site.results[0][last] = site.results[1][last] = Min(x.sizes[last], k);
  const Literal fill =
      LastInOrder(x.array.type(), site.old->Get(field::kLargest));
  x.array = FillPadding(x, {last}, ConstantLiteral(&site.builder, fill));
  // A real element may equal the padding, and must then come first.
  if (site.old->is(Opcode::kTopK)) site.Set(field::kTopKIsStable, true);
  return site.Copy();
}

}  // namespace hlopipe::dynamic_internal
