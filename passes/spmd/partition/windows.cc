// Convolutions and other sliding windows. A device fetches the stretch of the
// input that its windows cover: its own piece, and a halo around that.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "hlo/ir/literal.h"
#include "hlo/ops/algebra.h"
#include "hlo/ops/reduction.h"
#include "hlo/ops/window.h"
#include "passes/spmd/partition/arrays.h"
#include "passes/spmd/partition/halo.h"
#include "passes/spmd/partition/rules.h"

namespace hlopipe::spmd::partition {
namespace {

using enum Opcode;
using Kind = Factoring::Kind;
using Window = absl::InlinedVector<WindowDim, 6>;

Window WindowOf(const Instruction* instruction) {
  const auto dims = WindowView(instruction).dims();
  return {dims.begin(), dims.end()};
}

// How much of the dilated input `count` neighbouring windows cover.
int64_t SpanOf(const WindowDim& window, int64_t count) {
  return (count - 1) * window.stride +
         (window.size - 1) * window.window_dilation + 1;
}

// Fetches `stretch`, and sets the padding of `window` to what that lacks.
Instruction* FetchForWindow(Step& step, const Strip& strip, Stretch stretch,
                            Instruction* fill, WindowDim& window) {
  PaddingDim rest;
  Instruction* const fetched = FetchStretch(step, strip, stretch, fill, &rest);
  window.padding_low = rest.low;
  window.padding_high = rest.high;
  window.base_dilation = rest.interior + 1;
  return fetched;
}

// The same for a device's piece of the `count` windows along the strip.
Instruction* FetchForOwnWindows(Step& step, Strip strip, int64_t count,
                                Instruction* fill, WindowDim& window) {
  const int64_t own = CeilDiv(count, strip.line.size());
  // Windows in the padding of the result need nothing.
  strip.size = std::clamp<int64_t>(
      CeilDiv(SpanOf(window, count) - window.padding_low, window.base_dilation),
      0, strip.size);
  return FetchForWindow(step, strip,
                        {-window.padding_low, own * window.stride,
                         SpanOf(window, own), window.base_dilation},
                        fill, window);
}

// --- Convolutions.

// The gradient of a kernel has large arrays for both operands, and few windows.
// Then each device takes a part of every window, and gets terms of the result.
void CutKernelsThatAreLarge(ConvolutionView view, Factoring& factoring) {
  for (size_t i = 0; i < view.input().spatial.size(); ++i) {
    const Factoring::Place input = {0, view.input().spatial[i]},
                           kernel = {1, view.kernel().spatial[i]},
                           result =
                               factoring.result(0, view.output().spatial[i]);
    const bool input_is_cut = !factoring.AxesAt(input).empty();
    if (view.kernel_shape().dim(kernel.dim) <=
            view.instruction()->shape().dim(result.dim) ||
        (!input_is_cut && factoring.AxesAt(kernel).empty())) {
      factoring.Tie(Kind::kWhole, {kernel});
      continue;
    }
    factoring.Tie(Kind::kWhole, {result});
    if (input_is_cut) {
      factoring.Tie(Kind::kTerms, {kernel, input});
    } else {
      factoring.Tie(Kind::kWhole, {input});
      factoring.Tie(Kind::kTerms, {kernel});
    }
  }
}

// --- Cumulative windows.

// Where each window runs from one end of the array to its own place.
struct Cumulation {
  int64_t dim;
  bool is_reverse;
  Opcode combine;
};

std::optional<Cumulation> CumulationOf(const Instruction* instruction) {
  const WindowView view(instruction);
  const std::optional<Opcode> combine = SimpleReducerOf(instruction);
  if (!combine || !IsIdentityOf(*combine, instruction->operand(1)))
    return std::nullopt;
  std::optional<Cumulation> found;
  for (int64_t d = 0; d < std::ssize(view.dims()); ++d) {
    if (view.IsPointwise(d)) continue;
    const int64_t size = instruction->operand(0)->shape().dim(d);
    const bool is_reverse =
        view.dims()[d] == WindowDim{.size = size, .padding_high = size - 1};
    if (found ||
        (!is_reverse &&
         view.dims()[d] != WindowDim{.size = size, .padding_low = size - 1}))
      return std::nullopt;
    found = {d, is_reverse, *combine};
  }
  return found;
}

// Each device cumulates its piece, and adds the totals of those before it.
Instruction* Cumulate(Step& step, Piece piece, Instruction* identity,
                      const Cumulation& cumulation) {
  Emitter& emit = step.emit;
  const auto [dim, is_reverse, combine] = cumulation;
  const Line line = LineOf(piece.split, dim);
  const Shape shape = piece.local->shape();
  const int64_t size = shape.dim(dim), end = is_reverse ? 0 : size - 1;
  Window window(shape.rank());
  window[dim] = {size, 1, end, size - 1 - end};
  Instruction* const own =
      step.Copy({step.coordinates.Mask(piece, dim, identity), identity}, shape,
                step.With(field::kWindow, window));
  Instruction* totals = step.collectives.AllGather(
      emit.SliceInDim(own, dim, {end, end + 1}), dim, line);
  Instruction* const coordinate = step.coordinates.Along(line);
  Instruction* const is_before = CompareWith(
      emit, is_reverse ? Direction::kGt : Direction::kLt,
      emit.Iota(coordinate->shape().WithDims(totals->shape().dims()), dim),
      coordinate);
  totals = KeepWhere(emit, is_before, totals, identity);
  Instruction* const before = emit.Reduce(
      totals, identity, {dim}, step.collectives.Reducer(combine, shape.type()));
  return emit.Binary(
      combine,
      emit.Broadcast(before, shape.dims(), OtherDims(shape.rank(), {dim})),
      own);
}

// --- Select-and-scatter.

// Its padding is never selected, whatever the values. On a device that padding
// is a NaN with all its bits set, which no other element is.
bool CanMarkPadding(ElementType type) {
  return IsFloat(type) && BitWidth(type) >= 16;
}

Instruction* PaddingMark(Emitter& emit, ElementType type) {
  return emit.Constant(
      Literal::FromBytes(type, {}, std::string(ByteWidth(type), '\xff')));
}

Instruction* IsPaddingMark(Emitter& emit, Instruction* array) {
  const ElementType bits = IntegerType(BitWidth(array->type()), true);
  Instruction* const integers = emit.BitcastConvert(array, bits);
  return CompareWith(emit, Direction::kEq, integers,
                     emit.Constant(Literal::FromInt(bits, -1)));
}

// A selector that is true keeps its first parameter.
Computation* SelectorThatSkipsMarks(Rewriter& emit, Computation* selector,
                                    ElementType type) {
  const Shape scalar = Shape::Scalar(emit.context(), type);
  return emit.NewComputation("select", {scalar, scalar}, [&](Instructions two) {
    Instruction* const given = emit.Emit({kCall, {}, two, {}, {selector}});
    Instruction* const keeps =
        emit.Binary(kAnd, given, emit.Unary(kNot, IsPaddingMark(emit, two[0])));
    return emit.Binary(kOr, keeps, IsPaddingMark(emit, two[1]));
  });
}

bool IsPadded(const WindowDim& window) {
  return window.padding_low > 0 || window.padding_high > 0;
}

// The windows that a device needs for its piece of the result.
struct Cover {
  std::vector<int64_t> first_windows;
  int64_t count = 0;
};

Cover CoverOf(const WindowDim& window, int64_t piece, int64_t devices) {
  Cover cover;
  for (int64_t i = 0; i < devices; ++i) {
    const int64_t begin = i * piece + window.padding_low, end = begin + piece;
    // Where windows leave gaps, those around the piece must still enclose it.
    const int64_t first =
        std::min(CeilDiv(begin - window.size + 1, window.stride),
                 FloorDiv(begin, window.stride));
    const int64_t last = std::max(FloorDiv(end - 1, window.stride),
                                  CeilDiv(end - window.size, window.stride));
    cover.first_windows.push_back(first);
    cover.count = std::max(cover.count, last - first + 1);
  }
  return cover;
}

}  // namespace

Instruction* PartitionConvolution(Step& step) {
  if (step.old->operand(1)->shape().is_tuple() ||
      step.old->properties().Has(Field::kSparsityConfig) ||
      !CanSumTerms(step.old))
    return PartitionByMap(step);
  const ConvolutionView view(step.old);
  const Plan& plan = step.Choose([&](Factoring& factoring) {
    CutKernelsThatAreLarge(view, factoring);
    factoring.AllowShifts();
  });
  Piece input = step.PieceFor(plan, 0), kernel = step.PieceFor(plan, 1);
  const Shape shape = step.ShapeFor(plan);
  if (!plan.cuts_anything)
    return step.Finish(plan, step.Copy({input.local, kernel.local}, shape));

  Instruction* const zero = Zero(step.emit, input.whole.type());
  input.local = step.coordinates.Mask(input, view.input().feature, zero);
  kernel.local = step.Masked(plan, 1, kernel.local, [&] {
    return Zero(step.emit, kernel.whole.type());
  });
  Window window = WindowOf(step.old);
  for (size_t i = 0; i < window.size(); ++i) {
    const int64_t dim = view.input().spatial[i],
                  kernel_dim = view.kernel().spatial[i],
                  result_dim = view.output().spatial[i];
    const int64_t count = step.old->shape().dim(result_dim);
    WindowDim& own = window[i];
    if (kernel.IsCut(kernel_dim)) {
      const int64_t size = kernel.local->shape().dim(kernel_dim);
      const int64_t first = own.reversed ? own.size - size : 0;
      own.size = size;
      input.local = FetchForWindow(
          step, Strip::Of(input, dim, LineOf(kernel.split, kernel_dim)),
          {first * own.window_dilation - own.padding_low,
           (own.reversed ? -size : size) * own.window_dilation,
           SpanOf(own, count), own.base_dilation},
          zero, own);
    } else if (const Line line = LineOf(plan.result(), result_dim);
               !line.axes.empty() && !view.window().IsPointwise(i)) {
      input.local = FetchForOwnWindows(step, Strip::Of(input, dim, line), count,
                                       zero, own);
    }
  }
  PropertiesBuilder properties(step.emit.context(), step.spec.properties);
  const Shape local = input.local->shape();
  properties.Set(field::kWindow, window)
      .Set(field::kFeatureGroupCount,
           local.dim(view.input().feature) /
               kernel.local->shape().dim(view.kernel().input_feature))
      .Set(field::kBatchGroupCount,
           local.dim(view.input().batch) / shape.dim(view.output().batch));
  return step.Finish(
      plan, step.Copy({input.local, kernel.local}, shape, properties.Build()));
}

Instruction* PartitionReduceWindow(Step& step) {
  const Plan& plan =
      step.Choose([](Factoring& factoring) { factoring.AllowShifts(); });
  Operands operands = step.OperandsFor(plan);
  const size_t count = operands.size() / 2;
  const auto input = [&](size_t i) {
    return Piece{operands[i], step.old->operand(i)->shape(), plan.splits[i]};
  };
  if (const std::optional<Cumulation> cumulation = CumulationOf(step.old);
      cumulation && input(0).IsCut(cumulation->dim))
    return step.Finish(plan,
                       Cumulate(step, input(0), operands[1], *cumulation));

  const WindowView view(step.old);
  const Shape result = step.old->shape();
  const Dims counts = (result.is_tuple() ? result.element(0) : result).dims();
  Window window = WindowOf(step.old);
  for (int64_t d = 0; d < std::ssize(window); ++d) {
    const Line line = LineOf(plan.result(), d);
    if (line.axes.empty() || view.IsPointwise(d)) continue;
    for (size_t i = 0; i < count; ++i) {
      window[d] = view.dims()[d];
      operands[i] =
          FetchForOwnWindows(step, Strip::Of(input(i), d, line), counts[d],
                             operands[count + i], window[d]);
    }
  }
  return step.Finish(plan, step.Copy(operands, step.ShapeFor(plan),
                                     step.With(field::kWindow, window)));
}

// Each device works out all windows that reach into its piece, and keeps that.
Instruction* PartitionSelectAndScatter(Step& step) {
  Rewriter& emit = step.emit;
  const WindowView view(step.old);
  const ElementType type = step.old->type();
  const std::optional<Opcode> combine = SimpleReducerOf(step.old);
  const Plan& plan = step.Choose(
      [&](Factoring& factoring) {
        for (int64_t d = 0; d < std::ssize(view.dims()); ++d) {
          const WindowDim& window = view.dims()[d];
          const bool has_rule = combine && window.base_dilation == 1 &&
                                window.window_dilation == 1 &&
                                (!IsPadded(window) || CanMarkPadding(type));
          if (!has_rule && !view.IsPointwise(d))
            factoring.FactorAt({0, d}).kind = Kind::kNoRule;
        }
        factoring.AllowShifts();
      },
      combine.has_value());
  Piece input = step.PieceFor(plan, 0), source = step.PieceFor(plan, 1);
  Instruction* const initial = step.PieceFor(plan, 2).local;
  const Shape shape = step.ShapeFor(plan);
  DimVector shifted;
  for (int64_t d = 0; d < shape.rank(); ++d) {
    if (!plan.result()->dims[d].empty() && !view.IsPointwise(d))
      shifted.push_back(d);
  }
  Window window = WindowOf(step.old);
  Computation* callees[] = {step.spec.callees[0], step.spec.callees[1]};
  Instruction* mark = nullptr;
  if (absl::c_any_of(shifted, [&](int64_t d) { return IsPadded(window[d]); })) {
    mark = PaddingMark(emit, type);
    Instruction* const is_real =
        emit.Unary(kNot, IsPaddingMark(emit, input.local));
    input.local =
        KeepWhere(emit, is_real, input.local,
                  emit.Constant(Literal::FromDouble(
                      type, -std::numeric_limits<double>::quiet_NaN())));
    callees[0] = SelectorThatSkipsMarks(emit, callees[0], type);
  }
  std::vector<std::vector<int64_t>> own_starts;
  for (const int64_t d : shifted) {
    const Line line = LineOf(plan.result(), d);
    const Cover cover = CoverOf(window[d], shape.dim(d), line.size());
    std::vector<int64_t> starts;
    std::vector<int64_t>& own = own_starts.emplace_back();
    for (const int64_t first : cover.first_windows) {
      starts.push_back(first * window[d].stride - window[d].padding_low);
      own.push_back(std::ssize(own) * shape.dim(d) - starts.back());
    }
    window[d].padding_low = window[d].padding_high = 0;
    input.local = Fetch(step, Strip::Of(input, d, line), starts,
                        SpanOf(window[d], cover.count), mark);
    source.local = Fetch(step, Strip::Of(source, d, line), cover.first_windows,
                         cover.count, Identity(emit, *combine, type));
  }
  Instruction* result = step.Copy({input.local, source.local, initial}, shape,
                                  step.With(field::kWindow, window), callees);
  for (size_t i = 0; i < shifted.size(); ++i) {
    const int64_t d = shifted[i];
    result = SliceAt(
        emit, result, d,
        step.coordinates.Lookup(LineOf(plan.result(), d), own_starts[i]),
        shape.dim(d));
  }
  return step.Finish(plan, result);
}

}  // namespace hlopipe::spmd::partition
