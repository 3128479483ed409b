#include "compiler/cpu/codegen/folds.h"

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "compiler/cpu/codegen/numbers.h"
#include "compiler/cpu/codegen/scalar_ops.h"
#include "compiler/cpu/plan/library.h"
#include "compiler/cpu/plan/rules.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ops/dot.h"
#include "hlo/ops/reduction.h"
#include "hlo/ops/window.h"

namespace hlopipe::cpu_internal {
namespace {

using enum Opcode;

// HLO leaves the order of a fold open, which lets the vectorizer keep partial
// results.
constexpr auto kAnyOrder = arith::FastMathFlags::reassoc;

// The size of the last dimensions of `dims` that are not among `excluded`.
int64_t TrailingWidth(Dims dims, Dims excluded) {
  int64_t width = 1;
  for (int64_t d = std::ssize(dims) - 1; d >= 0; --d) {
    if (dims[d] != 1 && absl::c_linear_search(excluded, d)) break;
    width *= dims[d];
  }
  return width;
}

// A sum in the result's own type would soon stop growing.
ElementType AccumulatorType(ElementType type, int64_t steps) {
  if (!IsFloat(type) || type == ElementType::kF64) return type;
  return steps > 1 << 16 ? ElementType::kF64 : ElementType::kF32;
}

using Types = std::vector<ElementType>;

Types TypesOf(const Instruction* instruction) {
  Types types;
  for (Shape leaf : LeavesOf(instruction->shape()))
    types.push_back(leaf.type());
  return types;
}

Values ConvertEach(Builder& b, Values values, const Types& from,
                   const Types& to) {
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = Convert(b, values[i], from[i], to[i]);
  return values;
}

void FinishAs(Fold& fold, Builder& b, const Types& from, const Types& to) {
  if (from != to)
    fold.finish = [=, &b](const Values& state) {
      return ConvertEach(b, state, from, to);
    };
}

// Where the inputs of a step are, and whether they exist.
using Locator = std::function<std::pair<Index, Value>(const Index& position,
                                                      const Index& step)>;

// A reduce or a reduce-window.
Fold Reduction(Elements& elements, const Instruction* instruction,
               int64_t width, const Locator& locate) {
  Builder& b = elements.builder();
  const ReductionView view(instruction);
  const size_t count = view.inputs().size();
  const Computation* reducer = view.reducer();
  const std::optional<Opcode> sole = ReducerOpcode(reducer);
  Fold fold = {{instruction, 1}, StepsOf(instruction), width};
  Types types;
  for (const Instruction* parameter : reducer->parameters())
    types.push_back(parameter->type());
  // A running sum is not split among the lanes of vectors, and so loses more.
  const int64_t terms =
      AsCumulative(instruction) ? 64 * fold.steps : fold.steps;
  if (sole == kAdd) absl::c_fill(types, AccumulatorType(types[0], terms));
  FinishAs(fold, b, Types(types.begin(), types.begin() + count),
           TypesOf(instruction));
  fold.first = [=, &elements] {
    Values state;
    for (size_t i = 0; i < count; ++i)
      state.push_back(elements.At(view.initial_values()[i], 0, types[i]));
    return state;
  };
  fold.next = [=, &elements, &b](const Index& position, const Index& step,
                                 const Values& state) {
    const auto [source, exists] = locate(position, step);
    return b.If(
        exists,
        [&] {
          Values arguments = state;
          for (size_t i = 0; i < count; ++i)
            arguments.push_back(
                elements.At(view.inputs()[i], source, types[count + i]));
          const Value value =
              sole && types[0] == types[1]
                  ? EmitArithmetic(b, *sole, types[0], arguments,
                                   kAnyOrder | FastMathOf(instruction))
                  : Value();
          return value ? Values{value}
                       : ConvertEach(b, elements.Apply(reducer, arguments),
                                     TypesOf(reducer->root()), types);
        },
        [&] { return state; });
  };
  return fold;
}

Fold Reduce(Elements& elements, const Instruction* reduce) {
  const Dims dims = reduce->operand(0)->shape().dims();
  const DimVector kept = ReductionView(reduce).kept_dims(),
                  reduced = OtherDims(dims.size(), kept);
  return Reduction(
      elements, reduce, TrailingWidth(dims, reduced),
      [=, &elements](const Index& position, const Index& step) {
        Indexer& indexer = elements.indexer();
        const DimVector strides = RowMajorStrides(dims);
        const Index start =
            indexer.Restride(position, Pick(dims, kept), Pick(strides, kept));
        return std::pair(start + indexer.Restride(step, Pick(dims, reduced),
                                                  Pick(strides, reduced)),
                         elements.builder().Bool(true));
      });
}

Fold ReduceWindow(Elements& elements, const Instruction* instruction) {
  const absl::Span<const WindowDim> window = instruction->Get(field::kWindow);
  const Dims sizes = instruction->operand(0)->shape().dims(),
             dims = LeavesOf(instruction->shape())[0].dims();
  const bool steps_by_one =
      !window.empty() && window.back().stride == 1 && window.back().size <= 9;
  return Reduction(
      elements, instruction, steps_by_one ? dims.back() : 1,
      [=, &elements](const Index& position, const Index& step) {
        Indexer& indexer = elements.indexer();
        const Coordinates at = indexer.Delinearize(position, dims);
        const WindowElement element = ElementOfWindow(
            indexer, window, sizes, at,
            indexer.Delinearize(step, WindowView(instruction).sizes()));
        return std::pair(Linearize(element.coordinates, sizes), element.exists);
      });
}

// The positions of the two factors of one term.
struct Factors {
  Index lhs, rhs;
  Value exist;
  // Whether a missing left factor is a 0 that counts, as it does times NaN.
  bool pads_with_zeros = false;
};

Fold SumOfProducts(Elements& elements, const Instruction* instruction,
                   int64_t width,
                   const std::function<Factors(const Index& position,
                                               const Index& step)>& locate) {
  Builder& b = elements.builder();
  Fold fold = {{instruction, 1}, StepsOf(instruction), width};
  ElementType type = AccumulatorType(instruction->type(), fold.steps);
  for (const Instruction* operand : instruction->operands()) {
    if (IsFloat(type) && operand->type() == ElementType::kF64)
      type = ElementType::kF64;
  }
  FinishAs(fold, b, {type}, {instruction->type()});
  const auto zero = [=, &b] {
    return Values{b.Scalar(Literal::FromInt(type, 0))};
  };
  fold.first = zero;
  fold.next = [=, &elements, &b](const Index& position, const Index& step,
                                 const Values& state) {
    const Factors factors = locate(position, step);
    const arith::FastMathFlags flags =
        arith::FastMathFlags::contract | FastMathOf(instruction);
    const auto lhs = [&] {
      return Values{elements.At(instruction->operand(0), factors.lhs, type)};
    };
    const auto add_term = [&](Value left) {
      const Value product = EmitArithmetic(
          b, kMultiply, type,
          {left, elements.At(instruction->operand(1), factors.rhs, type)},
          flags);
      return Values{EmitArithmetic(b, kAdd, type, {state[0], product},
                                   flags | kAnyOrder)};
    };
    if (factors.pads_with_zeros)
      return add_term(b.If(factors.exist, lhs, zero)[0]);
    return b.If(
        factors.exist, [&] { return add_term(lhs()[0]); },
        [&] { return state; });
  };
  return fold;
}

Fold Dot(Elements& elements, const Instruction* dot) {
  const DotOperand lhs(dot, 0), rhs(dot, 1);
  // The result ends in the free dimensions of the last side that has any.
  const DotOperand& last = rhs.free.empty() ? lhs : rhs;
  const int64_t width = TrailingWidth(last.value->shape().dims(),
                                      JoinDims({last.batch, last.contracting}));
  return SumOfProducts(
      elements, dot, width,
      [=, &elements](const Index& position, const Index& step) {
        Indexer& indexer = elements.indexer();
        size_t next = lhs.batch.size();
        const auto locate = [&](const DotOperand& side) {
          const Dims dims = side.value->shape().dims();
          const DimVector strides = RowMajorStrides(dims);
          DimVector by_result = Pick(strides, side.batch);
          by_result.resize(dot->shape().rank(), 0);
          for (int64_t d : side.free) by_result[next++] = strides[d];
          const Index start =
              indexer.Restride(position, dot->shape().dims(), by_result);
          return start + indexer.Restride(step, Pick(dims, side.contracting),
                                          Pick(strides, side.contracting));
        };
        return Factors{locate(lhs), locate(rhs), elements.builder().Bool(true)};
      });
}

// The position of coordinates that are given in the order `order`.
Index LinearizeInOrder(const Coordinates& coordinates, Dims dims, Dims order) {
  Coordinates placed(dims.size());
  for (size_t i = 0; i < order.size(); ++i) placed[order[i]] = coordinates[i];
  return Linearize(placed, dims);
}

Fold Convolution(Elements& elements, const Instruction* convolution) {
  const ConvolutionDims order = convolution->Get(field::kDimLabels);
  const absl::Span<const WindowDim> window = convolution->Get(field::kWindow);
  const Dims input = convolution->operand(0)->shape().dims(),
             kernel = convolution->operand(1)->shape().dims();
  const Dims output = convolution->shape().dims();
  const int64_t features = output[order.output[1]];
  // With a dilated input there are terms only for its elements. Any other
  // convolution also multiplies the zeros of its padding.
  const bool pads_with_zeros =
      IsFloat(ComponentType(convolution->type())) &&
      !WindowView(convolution).DilatesInput() &&
      !convolution->operand(0)->shape().is_empty_array();
  return SumOfProducts(
      elements, convolution, output[LastLongDimension(convolution->shape())],
      [=, &elements](const Index& position, const Index& step) {
        Indexer& indexer = elements.indexer();
        const Coordinates result = indexer.Delinearize(position, output);
        Coordinates at;
        for (int64_t d : order.output.subspan(2)) at.push_back(result[d]);
        DimVector step_sizes = WindowView(convolution).sizes();
        step_sizes.push_back(kernel[order.kernel[1]]);
        Coordinates offset = indexer.Delinearize(step, step_sizes);
        const Index& out_feature = result[order.output[1]];
        const Index in_feature = offset.back();
        offset.pop_back();

        auto [source, exists] = ElementOfWindow(
            indexer, window, Pick(input, order.input.subspan(2)), at, offset);
        const Index batch_group = indexer.Divide(
            out_feature, features / convolution->Get(field::kBatchGroupCount));
        const Index feature_group = indexer.Divide(
            out_feature,
            features / convolution->Get(field::kFeatureGroupCount));
        source.insert(
            source.begin(),
            {batch_group * output[order.output[0]] + result[order.output[0]],
             feature_group * step_sizes.back() + in_feature});
        for (size_t d = 0; d < window.size(); ++d) {
          if (window[d].reversed) offset[d] = window[d].size - 1 - offset[d];
        }
        offset.insert(offset.begin(), {out_feature, in_feature});
        return Factors{LinearizeInOrder(source, input, order.input),
                       LinearizeInOrder(offset, kernel, order.kernel), exists,
                       pads_with_zeros};
      });
}

}  // namespace

std::optional<Fold> AsFold(Elements& elements, const Instruction* instruction) {
  switch (instruction->opcode()) {
    case kReduce:
      return Reduce(elements, instruction);
    case kReduceWindow:
      return ReduceWindow(elements, instruction);
    case kDot:
      return Dot(elements, instruction);
    case kConvolution:
      return Convolution(elements, instruction);
    default:
      return std::nullopt;
  }
}

int64_t StepsOf(const Instruction* instruction) {
  switch (instruction->opcode()) {
    case kReduce:
      return CheckedElementCount(Pick(instruction->operand(0)->shape().dims(),
                                      instruction->dimensions()));
    case kReduceWindow:
      return CheckedElementCount(WindowView(instruction).sizes());
    case kDot:
    case kConvolution:
      return TermsOfProduct(instruction);
    default:
      return 1;
  }
}

Values RunFold(Indexer& indexer, const Fold& fold, const Index& position) {
  Values state = fold.first();
  if (fold.IsUnrolled()) {
    for (int64_t step = 0; step < fold.steps; ++step)
      state = fold.next(position, step, state);
  } else {
    state = indexer.Loop(fold.site, fold.steps, state,
                         [&](const Index& step, const Values& current) {
                           return fold.next(position, step, current);
                         });
  }
  return fold.finish ? fold.finish(state) : state;
}

std::optional<Cumulative> AsCumulative(const Instruction* instruction) {
  if (!instruction->is(kReduceWindow)) return std::nullopt;
  const absl::Span<const WindowDim> window = instruction->Get(field::kWindow);
  const auto* longest = absl::c_find_if(
      window, [](const WindowDim& dim) { return dim.size > 1; });
  if (longest == window.end()) return std::nullopt;
  const Cumulative found = {longest - window.begin(),
                            longest->padding_low == 0};
  std::vector<WindowDim> expected(window.size());
  WindowDim& dim = expected[found.dimension];
  dim.size = instruction->operand(0)->shape().dim(found.dimension);
  (found.backwards ? dim.padding_high : dim.padding_low) = dim.size - 1;
  if (!absl::c_equal(window, expected)) return std::nullopt;
  return found;
}

WindowElement ElementOfWindow(Indexer& indexer,
                              absl::Span<const WindowDim> window, Dims sizes,
                              const Coordinates& at,
                              const Coordinates& offset) {
  Builder& b = indexer.builder();
  WindowElement element = {{}, b.Bool(true)};
  for (size_t d = 0; d < window.size(); ++d) {
    const WindowDim& dim = window[d];
    const Index dilated =
        at[d] * dim.stride + offset[d] * dim.window_dilation - dim.padding_low;
    element.coordinates.push_back(indexer.Divide(dilated, dim.base_dilation));
    element.exists = b.And(element.exists,
                           indexer.IsBelow(element.coordinates[d], sizes[d]));
    element.exists = b.And(
        element.exists,
        indexer.IsBelow(indexer.Remainder(dilated, dim.base_dilation), 1));
  }
  return element;
}

}  // namespace hlopipe::cpu_internal
