#include "passes/testing/random_dynamic_module.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <random>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/ir/literal.h"

namespace hlopipe {
namespace {

using enum ElementType;

constexpr int64_t kMaxElements = 400;

// Fills one computation. No call draws twice among its arguments, whose order
// is up to the compiler.
class Generator {
 public:
  // Only the entry, at depth 0, gains parameters.
  Generator(XlaBuilder* builder, std::mt19937_64& random, int depth)
      : b_(builder), random_(random), depth_(depth) {}

  XlaOp FillEntry() {
    Offer(Fresh(AnyDims()));
    for (int64_t steps = 2 + Below(7); steps > 0; --steps) Step();
    b_->ClearFrontendAttributes();
    for (const XlaOp value : pool_) {
      if (value.instruction()->num_uses() == 0) results_.push_back(value);
    }
    return results_.size() == 1 ? results_[0] : Tuple(b_, results_);
  }

 private:
  // --- Drawing.

  int64_t Below(int64_t limit) { return random_() % limit; }
  bool OneIn(int64_t n) { return Below(n) == 0; }
  static DimVector DimsOf(XlaOp x) {
    return {x.dims().begin(), x.dims().end()};
  }
  DimVector AnyDims() {
    DimVector dims(1 + Below(3));
    for (int64_t& size : dims) size = 1 + Below(5);
    return dims;
  }
  DimVector SomeDims(int64_t rank) {
    DimVector dims;
    for (int64_t d = 0; d < rank; ++d) {
      if (OneIn(2)) dims.push_back(d);
    }
    return dims;
  }
  DimVector Permutation(int64_t rank) {
    DimVector order = Sequence(rank);
    for (int64_t i = 1; i < rank; ++i) std::swap(order[i], order[Below(i + 1)]);
    return order;
  }
  XlaOp Int(int64_t value) { return IntConstant(b_, kS32, value); }
  XlaOp Float(double value) { return ConstantR0WithType(b_, kF32, value); }

  // A static array of small numbers, mostly unknown until run time.
  XlaOp Input(ElementType type, Dims dims, uint64_t dynamic_mask = 0) {
    if (depth_ == 0 && !OneIn(6)) {
      const int64_t number = parameters_++;
      return Parameter(
          b_, number,
          Shape::Array(b_->context(), type, dims, {}, dynamic_mask));
    }
    Literal literal = Literal::Uninitialized(type, dims);
    for (int64_t i = 0; i < literal.element_count(); ++i)
      literal.SetInt(i, Below(9) - 2);
    return ConstantLiteral(b_, literal);
  }

  // From 0 to `bound`.
  XlaOp AnySize(int64_t bound) {
    for (const XlaOp x : pool_) {
      if (x.dim(0) == bound && OneIn(2)) return GetDimensionSize(x, 0);
    }
    const XlaOp drawn = (Input(kS32, {}) & Int(0xffff)) % Int(bound + 3);
    return Int(bound) - drawn % Int(bound + 1);
  }

  XlaOp Fresh(Dims dims, ElementType type = kF32) {
    if (OneIn(3)) return Input(type, dims, Below(1 << dims.size()));
    XlaOp x = Input(type, dims);
    for (const int64_t d : SomeDims(x.rank()))
      x = SetDimensionSize(x, AnySize(dims[d]), d);
    return x;
  }

  XlaOp Any() {
    return OneIn(2) ? pool_.back() : pool_[Below(std::ssize(pool_))];
  }

  XlaOp Like(Dims dims) {
    for (auto x = pool_.rbegin(); x != pool_.rend(); ++x) {
      if (x->dims() == dims && OneIn(2)) return *x;
    }
    return OneIn(8) ? Broadcast(Float(Below(2)), dims) : Fresh(dims);
  }

  // Of several types, and at times out of range.
  XlaOp Indices(Dims dims) {
    constexpr ElementType kTypes[] = {kS32, kS32, kS64, kU8, kU32};
    const XlaOp indices = Fresh(dims, kS32) % Int(6);
    return ConvertElementType(indices, kTypes[Below(std::size(kTypes))]);
  }
  std::vector<XlaOp> Starts(int64_t rank) {
    const ElementType type = OneIn(4) ? kU32 : kS32;
    std::vector<XlaOp> starts(rank);
    for (XlaOp& start : starts)
      start = ConvertElementType(Input(kS32, {}) % Int(5), type);
    return starts;
  }

  void Offer(XlaOp x) {
    const bool is_usable = x.rank() > 0 && x.rank() <= 4 && x.type() == kF32 &&
                           !x.shape().is_empty_array() &&
                           x.shape().element_count() <= kMaxElements;
    (is_usable ? pool_ : results_).push_back(x);
  }
  // Keeps sums of products exact.
  void OfferSmall(XlaOp x) { Offer(x % Float(7)); }
  // Where 0 times an infinity would tell padding from nothing. Junk stays junk.
  XlaOp Finite(XlaOp x) { return Select(IsFinite(x), x, 3); }

  // --- Callees.

  // The last is commutative and associative, but is not known to be.
  XlaComputation AnyReducer() {
    constexpr Opcode kOpcodes[] = {Opcode::kAdd, Opcode::kMaximum,
                                   Opcode::kMinimum};
    if (!OneIn(3)) return b_->ScalarComputation(kOpcodes[Below(3)], kF32);
    const Shape scalar = b_->MakeShape(kF32);
    return BuildComputation(
        b_, "add_one_more", {scalar, scalar},
        [](XlaOps p, XlaBuilder*) { return p[0] + p[1] + 1; });
  }

  // Of two arrays: the sum of one, and the maximum of the other.
  XlaComputation PairReducer() {
    const std::vector<Shape> scalars(4, b_->MakeShape(kF32));
    return BuildComputation(b_, "sum_and_max", scalars,
                            [](XlaOps p, XlaBuilder* inner) {
                              const XlaOp sum = p[0] + p[2];
                              return Tuple(inner, {sum, Max(p[1], p[3])});
                            });
  }

  // Some steps from `x` to an array with its bounds.
  XlaOp Body(XlaOp x, XlaBuilder* inner) {
    Generator body(inner, random_, depth_ + 1);
    body.Offer(x);
    for (int64_t steps = Below(3); steps > 0; --steps) body.Step();
    const XlaOp result = body.Like(x.dims());
    return OneIn(2) ? result : Max(result, x);
  }
  XlaComputation Function(XlaOp x) {
    return BuildComputation(
        b_, "function", {x.shape()},
        [&](XlaOps p, XlaBuilder* inner) { return Body(p[0], inner); });
  }

  Properties AnyWindow(Dims dims, bool dilates) {
    std::vector<WindowDim> window(dims.size());
    for (const int64_t d : SomeDims(std::ssize(dims))) {
      window[d] = {.size = 1 + Below(std::min<int64_t>(dims[d], 3)),
                   .stride = 1 + Below(2),
                   .padding_low = Below(3),
                   .padding_high = Below(2),
                   .base_dilation = dilates && OneIn(4) ? 2 : 1,
                   .window_dilation = dilates && OneIn(4) ? 2 : 1};
    }
    return Properties::Of(b_->context(), field::kWindow, window);
  }

  // --- Operations.

  void Step() {
    using Operation = void (Generator::*)(XlaOp);
    static constexpr Operation kOperations[] = {
        &Generator::Elementwise, &Generator::Elementwise,
        &Generator::Resize,      &Generator::Rearrange,
        &Generator::Rearrange,   &Generator::SliceOrPad,
        &Generator::Concatenate, &Generator::Reshapes,
        &Generator::Reshapes,    &Generator::ReadWindow,
        &Generator::WriteWindow, &Generator::Gathers,
        &Generator::Scatters,    &Generator::Reduces,
        &Generator::SlideWindow, &Generator::SelectsAndScatters,
        &Generator::Orders,      &Generator::Multiplies,
        &Generator::Convolves,   &Generator::Rounds,
        &Generator::Calls,       &Generator::Loops};
    if (OneIn(2)) {
      b_->SetFrontendAttributes({{"layer", absl::StrCat(Below(3))}});
    } else {
      b_->ClearFrontendAttributes();
    }
    const size_t count = std::size(kOperations) - (depth_ < 2 ? 0 : 2);
    const Operation operation = kOperations[Below(count)];
    if (b_->first_error().ok()) (this->*operation)(Any());
  }

  void Elementwise(XlaOp x) {
    const XlaOp y = Like(x.dims()), z = Like(x.dims());
    switch (Below(7)) {
      case 0:
        return Offer(x + y);
      case 1:
        return OfferSmall(y * x);
      case 2:
        return Offer(Select(Lt(x, y), z, Float(1)));
      case 3:
        return Offer(Clamp(y, z, x));
      case 4:
        return Offer(Neg(Neg(x) - y));
      case 5:
        return Offer(x + IndicesLike(x, Below(x.rank()), kF32));
      default:
        return Offer(Map(b_, {y, x}, AnyReducer(), Sequence(x.rank())));
    }
  }

  void Resize(XlaOp x) {
    const int64_t d = Below(x.rank());
    if (OneIn(2)) return Offer(SetDimensionSize(x, AnySize(x.dim(d)), d));
    if (OneIn(2))
      return Offer(x + ConvertElementType(GetDimensionSize(x, d), kF32));
    // It is declared static, though its operand is not.
    const XlaOp fixed = Neg(x);
    b_->module().SetShape(fixed.instruction(), x.shape().WithDims(x.dims()));
    Offer(fixed);
  }

  void Rearrange(XlaOp x) {
    if (OneIn(3)) return Offer(Rev(x, SomeDims(x.rank())));
    if (OneIn(2)) return Offer(Transpose(x, Permutation(x.rank())));
    const int64_t added = Below(x.rank() + 1);
    DimVector dims = DimsOf(x);
    dims.insert(dims.begin() + added, 1 + Below(3));
    Offer(BroadcastInDim(x, dims, OtherDims(x.rank() + 1, {added})));
  }

  void SliceOrPad(XlaOp x) {
    const int64_t d = Below(x.rank());
    if (OneIn(2)) {
      const int64_t start = Below(x.dim(d));
      const int64_t limit = start + 1 + Below(x.dim(d) - start);
      return Offer(SliceInDim(x, start, limit, 1 + Below(2), d));
    }
    PaddingConfig padding(x.rank());
    for (const int64_t i : {d, Below(x.rank())}) {
      const int64_t low = Below(4) - 1;
      padding[i] = {low, std::max(Below(4) - 1, -low), Below(3) / 2};
    }
    Offer(Pad(x, Float(Below(3)), padding));
  }

  void Concatenate(XlaOp x) {
    const int64_t d = Below(x.rank());
    std::vector<XlaOp> parts = {x};
    for (int64_t more = 1 + Below(2); more > 0; --more) {
      DimVector dims = DimsOf(x);
      dims[d] = 1 + Below(3);
      const XlaOp part = Like(dims);
      parts.insert(parts.begin() + Below(std::ssize(parts) + 1), part);
    }
    Offer(ConcatInDim(b_, parts, d));
  }

  void Reshapes(XlaOp x) {
    const int64_t first = Below(x.rank());
    const XlaOp merged =
        Collapse(x, Sequence(1 + Below(x.rank() - first), first));
    if (OneIn(3)) return Offer(merged);
    // Splits it again, into the same sizes in another order.
    const DimVector order = Permutation(x.rank());
    const DimVector bounds = Pick(x.dims(), order);
    std::vector<XlaOp> sizes;
    std::vector<bool> are_dynamic;
    uint64_t mask = 0;
    for (const int64_t d : order) {
      mask |= uint64_t{x.shape().is_dynamic_dim(d)} << sizes.size();
      sizes.push_back(GetDimensionSize(x, d));
      are_dynamic.push_back(x.shape().is_dynamic_dim(d));
    }
    const XlaOp from = OneIn(2) ? merged : x;
    if (from.shape().is_dynamic() != x.shape().is_dynamic()) return Offer(from);
    if (absl::c_count(are_dynamic, true) == 1 && OneIn(2))
      return Offer(
          Reshape(Shape::Array(b_->context(), kF32, bounds, {}, mask), from));
    Offer(DynamicReshape(x, sizes, bounds, are_dynamic));
  }

  DimVector WindowIn(XlaOp x) {
    DimVector sizes = DimsOf(x);
    for (const int64_t d : SomeDims(x.rank())) sizes[d] = 1 + Below(sizes[d]);
    return sizes;
  }

  void ReadWindow(XlaOp x) {
    const DimVector sizes = WindowIn(x);
    Offer(DynamicSlice(x, Starts(x.rank()), sizes));
  }

  void WriteWindow(XlaOp x) {
    const XlaOp update = Like(WindowIn(x));
    Offer(DynamicUpdateSlice(x, update, Starts(x.rank())));
  }

  // Windows of `x` for a gather or a scatter. The stack has the batch first.
  struct Windows {
    XlaOp indices;
    DimVector sizes, stack;
    GatherDimensionNumbers numbers;
  };
  Windows WindowsOf(XlaOp x) {
    Windows windows = {.sizes = WindowIn(x), .stack = {1 + Below(4)}};
    GatherDimensionNumbers& numbers = windows.numbers;
    for (int64_t d = 0; d < x.rank(); ++d) {
      if (d == 0 && x.rank() > 1 && OneIn(4)) {
        numbers.operand_batching_dims =
            numbers.start_indices_batching_dims = {0};
        windows.stack = {x.dim(0)};
        windows.sizes[0] = 1;
        continue;
      }
      if (!OneIn(3)) numbers.start_index_map.push_back(d);
      if (OneIn(2)) {
        numbers.collapsed_slice_dims.push_back(d);
        windows.sizes[d] = 1;
      } else {
        numbers.offset_dims.push_back(std::ssize(windows.stack));
        windows.stack.push_back(windows.sizes[d]);
      }
    }
    numbers.index_vector_dim = 1;
    const int64_t length = std::ssize(numbers.start_index_map);
    std::vector<XlaOp> columns = {Indices({windows.stack[0]})};
    windows.indices = columns[0];
    if (length == 1) return windows;
    columns.push_back(ConvertElementType(Indices({windows.stack[0]}),
                                         windows.indices.type()));
    columns.resize(std::max<int64_t>(length, 2), columns[0]);
    windows.indices = SliceInDim(StackLast(columns), 0, length, 1, 1);
    return windows;
  }

  void Gathers(XlaOp x) {
    const Windows windows = WindowsOf(x);
    Offer(Gather(x, windows.indices, windows.numbers, windows.sizes));
  }

  void Scatters(XlaOp x) {
    const Windows windows = WindowsOf(x);
    const GatherDimensionNumbers& like = windows.numbers;
    const ScatterDimensionNumbers numbers = {
        like.offset_dims,           like.collapsed_slice_dims,
        like.start_index_map,       like.index_vector_dim,
        like.operand_batching_dims, like.start_indices_batching_dims};
    const XlaOp updates = Like(windows.stack);
    if (!OneIn(4))
      return OfferSmall(
          Scatter(x, windows.indices, updates, AnyReducer(), numbers));
    const XlaOp y = Like(x.dims()), others = Like(windows.stack);
    OfferPair(Scatter({x, y}, windows.indices, {updates, others}, PairReducer(),
                      numbers));
  }

  void OfferPair(XlaOp pair) {
    OfferSmall(GetTupleElement(pair, 0));
    Offer(GetTupleElement(pair, 1));
  }

  // The initial values are not neutral.
  void Reduces(XlaOp x) {
    const DimVector dims = SomeDims(x.rank());
    const XlaOp initial = Float(Below(3));
    if (!OneIn(3)) return OfferSmall(Reduce(x, initial, AnyReducer(), dims));
    const XlaOp y = Like(x.dims());
    OfferPair(Reduce(b_, {y, x}, {initial, initial}, PairReducer(), dims));
  }

  // Here they are, since a backend may count them for the window's padding.
  void SlideWindow(XlaOp x) {
    const Properties window = AnyWindow(x.dims(), /*dilates=*/true);
    const bool is_pair = OneIn(3);
    const XlaComputation reducer =
        is_pair ? PairReducer() : b_->ScalarComputation(Opcode::kAdd, kF32);
    std::vector<XlaOp> operands = {x, Float(0)};
    if (is_pair) operands = {Like(x.dims()), x, Float(0), Float(-kInfinity)};
    const XlaOp result = b_->AddInstruction(Opcode::kReduceWindow, operands,
                                            window, {}, {&reducer});
    is_pair ? OfferPair(result) : OfferSmall(result);
  }

  void SelectsAndScatters(XlaOp x) {
    const Properties window = AnyWindow(x.dims(), /*dilates=*/false);
    const XlaComputation add = b_->ScalarComputation(Opcode::kAdd, kF32);
    const XlaComputation select = CreateScalarGeComputation(kF32, b_);
    const XlaOp zero = Float(0);
    XlaOp source = b_->AddInstruction(Opcode::kReduceWindow, {x, zero}, window,
                                      {}, {&add});
    if (OneIn(2)) source = Like(source.dims());
    OfferSmall(b_->AddInstruction(Opcode::kSelectAndScatter, {x, source, zero},
                                  window, {}, {&select, &add}));
  }

  void Orders(XlaOp x) {
    // Which NaN comes out is open, and its sign would decide its place.
    const XlaOp keys = Select(IsNan(x), 9, WithoutNegativeZero(x));
    if (OneIn(2)) {
      const int64_t k = 1 + Below(x.dims().back());
      const XlaOp top = TopK(keys, k, OneIn(2));
      Offer(GetTupleElement(top, 1));
      return Offer(GetTupleElement(top, 0));
    }
    std::vector<XlaOp> operands = {keys};
    if (OneIn(2)) operands.push_back(Like(x.dims()));
    const XlaComputation greater = BuildComputation(
        b_, "greater",
        std::vector<Shape>(2 * operands.size(), b_->MakeShape(kF32)),
        [](XlaOps p, XlaBuilder*) { return Gt(p[0], p[1]); });
    const XlaOp sorted =
        Sort(operands, greater, Below(x.rank()), /*is_stable=*/true);
    Offer(operands.size() == 1 ? sorted : GetTupleElement(sorted, Below(2)));
  }

  void Multiplies(XlaOp x) {
    DotDimensionNumbers numbers;
    DimVector dims;
    for (const int64_t d : Permutation(x.rank())) {
      if (OneIn(3)) continue;
      const bool is_batch = OneIn(3);
      (is_batch ? numbers.lhs_batch_dimensions
                : numbers.lhs_contracting_dimensions)
          .push_back(d);
      (is_batch ? numbers.rhs_batch_dimensions
                : numbers.rhs_contracting_dimensions)
          .push_back(std::ssize(dims));
      dims.push_back(x.dim(d));
    }
    dims.push_back(1 + Below(3));
    OfferSmall(DotGeneral(x, Like(dims), numbers));
  }

  void Convolves(XlaOp x) {
    if (x.rank() < 3) x = Fresh({1 + Below(3), 1 + Below(3), 2 + Below(4)});
    const Properties window = AnyWindow(x.dims().subspan(2), /*dilates=*/true);
    DimVector dims = {1 + Below(3), x.dim(1)};
    for (const WindowDim& dim : window.Get(field::kWindow))
      dims.push_back(dim.size);
    XlaOp kernel = Finite(Input(kF32, dims));
    for (const int64_t d : SomeDims(2))
      kernel = SetDimensionSize(kernel, AnySize(dims[d]), d);
    const DimVector order = Sequence(x.rank());
    OfferSmall(
        b_->AddInstruction(Opcode::kConvolution, {x, kernel},
                           PropertiesBuilder(b_->context(), window)
                               .Set(field::kDimLabels, {order, order, order})
                               .Build()));
  }

  // Nothing reads these results, since they are not exact.
  void Rounds(XlaOp x) {
    x = Finite(x);
    const int64_t last = x.rank() - 1;
    if (OneIn(4))
      return results_.push_back(Real(Fft(x, FftType::kRfft, {x.dim(last)})) +
                                64);
    if (OneIn(2)) {
      const XlaOp scale = Finite(Like({x.dim(last)}));
      const XlaOp normalized = BatchNormTraining(x, scale, scale, 1, last);
      // The mean of nothing is NaN, which the gradient does not read.
      const XlaOp result = OneIn(2)
                               ? normalized
                               : BatchNormGrad(x, scale, scale, Abs(scale),
                                               Finite(Like(x.dims())), 1, last);
      return results_.push_back(GetTupleElement(result, Below(3)) + 1024);
    }
    const int64_t n = 1 + Below(4);
    const XlaOp noise = Finite(Like({2, n, n})) % Float(2);
    const XlaOp a =
        noise + Select(Eq(IndicesLike(noise, 1), IndicesLike(noise, 2)),
                       Float(9), Float(0));
    const bool lower = OneIn(2), left = OneIn(2);
    if (OneIn(2)) return results_.push_back(Cholesky(a, lower) + 8);
    const XlaOp b = Finite(Like({2, left ? n : 3, left ? 3 : n}));
    results_.push_back(TriangularSolve(a, b, left, lower,
                                       /*unit_diagonal=*/false,
                                       OneIn(2) ? TransposeKind::kNone
                                                : TransposeKind::kTranspose) +
                       8);
  }

  void Calls(XlaOp x) {
    const XlaComputation first = Function(x);
    if (OneIn(4)) return Offer(Call(b_, first, {x}));
    if (OneIn(3))
      return Offer(b_->AddInstruction(Opcode::kFusion, {x}, {}, {}, {&first}));
    const XlaOp y = Like(x.dims());
    const XlaComputation second = Function(y);
    Offer(Conditional(Gt(Input(kS32, {}), 1), x, first, y, second));
  }

  void Loops(XlaOp x) {
    // The state may be dynamic where its first value is not.
    const Shape state = b_->MakeTupleShape(
        {b_->MakeShape(kS32),
         Shape::Array(b_->context(), kF32, x.dims(), {}, (1 << x.rank()) - 1)});
    const XlaComputation condition = BuildComputation(
        b_, "condition", {state},
        [](XlaOps p, XlaBuilder*) { return Gt(GetTupleElement(p[0], 0), 0); });
    const XlaComputation body =
        BuildComputation(b_, "body", {state}, [&](XlaOps p, XlaBuilder* inner) {
          const XlaOp left = GetTupleElement(p[0], 0) - 1;
          return Tuple(inner, {left, Body(GetTupleElement(p[0], 1), inner)});
        });
    const XlaOp trips = Input(kS32, {}) % Int(4);
    Offer(GetTupleElement(While(condition, body, Tuple(b_, {trips, x})), 1));
  }

  XlaBuilder* const b_;
  std::mt19937_64& random_;
  const int depth_;
  int64_t parameters_ = 0;
  std::vector<XlaOp> pool_, results_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Module>> RandomDynamicModule(uint64_t seed) {
  std::mt19937_64 random(seed);
  XlaBuilder builder("dynamic");
  return builder.BuildModule(Generator(&builder, random, 0).FillEntry());
}

}  // namespace hlopipe
