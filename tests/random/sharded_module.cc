#include "tests/random/sharded_module.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/ir/literal.h"
#include "hlo/ops/gather_scatter.h"
#include "hlo/shardy/names.h"
#include "passes/testing/random_module.h"
#include "passes/testing/random_values.h"
#include "tests/random/random_mesh.h"

namespace hlopipe {
namespace {

using enum Opcode;
constexpr ElementType kS32 = ElementType::kS32;
constexpr ElementType kF32 = ElementType::kF32;

// Each method makes one operation on `x`, an array of s32, whose sums are exact
// in any order.
class Generator : public RandomValues {
 public:
  Generator(Module& module, uint64_t seed, RandomMesh& mesh)
      : RandomValues(module, seed, Numerics::kDefault),
        module_(module),
        mesh_(mesh) {}

  void Draw() {
    constexpr Instruction* (Generator::* kMakers[])(Instruction*) = {
        &Generator::Convolution,  &Generator::Convolution,
        &Generator::Product,      &Generator::Window,
        &Generator::Cumulation,   &Generator::PoolGradient,
        &Generator::Reduction,    &Generator::ArgMax,
        &Generator::Top,          &Generator::Cut,
        &Generator::Padding,      &Generator::Roll,
        &Generator::Mirror,       &Generator::Regroup,
        &Generator::DynamicCut,   &Generator::Gather,
        &Generator::Scatter,      &Generator::RandomBits,
        &Generator::ManualRegion, &Generator::Counting};
    for (int chain = 0; chain < 2; ++chain) {
      DimVector dims(1 + Below(3));
      for (int64_t& size : dims) size = AnySize();
      Instruction* x = Array(dims);
      for (int64_t left = 1 + Below(2); left > 0 && IsWorkable(x); --left)
        x = (this->*kMakers[Below(std::ssize(kMakers))])(x);
      results_.push_back(x);
    }
    FinishEntry();
    module_.SetRoot(module_.entry(), Tuple(results_));
  }

 private:
  static bool IsWorkable(const Instruction* x) {
    const Shape shape = x->shape();
    return shape.type() == kS32 && shape.rank() > 0 && shape.rank() <= 4 &&
           shape.element_count() > 0 && shape.element_count() < 2000;
  }
  int64_t AnySize() {
    return OneIn(2) ? OneOf({4, 6, 8, 12, 16}) : 1 + Below(13);
  }
  Instruction* Array(Dims dims, ElementType type = kS32) {
    return ValueLike(Shape::Array(context(), type, dims));
  }
  Instruction* Scalar(int64_t value, ElementType type = kS32) {
    return Constant(Literal::FromInt(type, value));
  }
  static DimVector DimsOf(const Instruction* x) {
    return {x->shape().dims().begin(), x->shape().dims().end()};
  }
  Computation* Reducer(Opcode opcode, ElementType type = kS32) {
    const Shape scalar = Shape::Scalar(context(), type);
    return NewComputation({scalar, scalar}, {}, [&](Instructions values) {
      return Binary(opcode, values[0], values[1]);
    });
  }

  // --- Products and windows.

  // One that fits into `size` elements at least once.
  WindowDim AnyWindow(int64_t size, bool dilates) {
    WindowDim window = {.stride = OneOf({1, 1, 2, 3}),
                        .padding_low = OneIn(2) ? Below(4) : 0,
                        .padding_high = OneIn(2) ? Below(4) : 0};
    if (dilates) {
      window.base_dilation = OneOf({1, 1, 1, 2, 3});
      window.window_dilation = OneOf({1, 1, 2});
      if (size > 1 && OneIn(8)) window.padding_low = -1;
    }
    const int64_t room = (size - 1) * window.base_dilation +
                         window.padding_low + window.padding_high;
    const int64_t most = room / window.window_dilation + 1;
    window.size = 1 + Below(OneIn(3) ? most : std::min<int64_t>(most, 3));
    return window;
  }

  Instruction* Convolution(Instruction* x) {
    const int64_t groups = OneOf({1, 1, 2, 4});
    const bool of_batch = OneIn(3);
    DimVector input = {OneOf({1, 2, 3}), OneOf({1, 2, 3})};
    DimVector kernel = {groups * OneOf({1, 2, 3}), input[1]};
    input[of_batch ? 0 : 1] *= groups;
    std::vector<WindowDim> window;
    for (const int64_t size : x->shape().dims().first(
             std::min<int64_t>(x->shape().rank(), 1 + OneIn(3)))) {
      input.push_back(size);
      window.push_back(AnyWindow(size, /*dilates=*/true));
      window.back().reversed = OneIn(4);
      kernel.push_back(window.back().size);
    }
    const DimVector in = Permutation(std::ssize(input)),
                    weights = Permutation(std::ssize(input)),
                    out = Permutation(std::ssize(input));
    Instruction* const image = Array(Pick(input, InversePermutation(in)));
    return Emit({kConvolution,
                 {},
                 {image, Array(Pick(kernel, InversePermutation(weights)))},
                 PropertiesBuilder(context())
                     .Set(field::kWindow, window)
                     .Set(field::kDimLabels, {in, weights, out})
                     .Set(of_batch ? field::kBatchGroupCount
                                   : field::kFeatureGroupCount,
                          groups)
                     .Build()});
  }

  Instruction* Product(Instruction* x) {
    const DimVector order = Permutation(x->shape().rank());
    const size_t shared = 1 + Below(std::ssize(order)), batch = Below(shared);
    DimVector sizes = Pick(x->shape().dims(), Dims(order).first(shared));
    sizes.push_back(AnySize());
    return Emit(
        {kDot,
         {},
         {x, Array(sizes)},
         PropertiesBuilder(context())
             .Set(field::kLhsBatchDims, Dims(order).first(batch))
             .Set(field::kLhsContractingDims,
                  Dims(order).subspan(batch, shared - batch))
             .Set(field::kRhsBatchDims, Sequence(batch))
             .Set(field::kRhsContractingDims, Sequence(shared - batch, batch))
             .Build()});
  }

  std::vector<WindowDim> SomeWindows(const Instruction* x, bool dilates) {
    std::vector<WindowDim> window;
    for (const int64_t size : x->shape().dims())
      window.push_back(OneIn(2) ? WindowDim() : AnyWindow(size, dilates));
    return window;
  }

  Instruction* Slide(Instruction* x, const std::vector<WindowDim>& window) {
    const bool adds = OneIn(2);
    Instruction* const neutral =
        adds ? Scalar(0) : Constant(Literal::Lowest(kS32));
    return Emit({kReduceWindow,
                 {},
                 {x, neutral},
                 Properties::Of(context(), field::kWindow, window),
                 {Reducer(adds ? kAdd : kMaximum)}});
  }

  Instruction* Window(Instruction* x) {
    return Slide(x, SomeWindows(x, /*dilates=*/true));
  }

  Instruction* Cumulation(Instruction* x) {
    std::vector<WindowDim> window(x->shape().rank());
    const int64_t dim = Below(x->shape().rank()), size = x->shape().dim(dim);
    window[dim].size = size;
    (OneIn(2) ? window[dim].padding_low : window[dim].padding_high) = size - 1;
    return Slide(x, window);
  }

  // Of floats too, with their NaNs and infinities.
  Instruction* PoolGradient(Instruction* x) {
    const ElementType type = OneOf({kS32, kF32, kF32});
    const std::vector<WindowDim> window = SomeWindows(x, /*dilates=*/false);
    DimVector counts;
    for (const WindowDim& dim : window) {
      const int64_t size = x->shape().dim(std::ssize(counts));
      counts.push_back((size + dim.padding_low + dim.padding_high - dim.size) /
                           dim.stride +
                       1);
    }
    const Shape scalar = Shape::Scalar(context(), type);
    Computation* const select =
        NewComputation({scalar, scalar}, {}, [&](Instructions values) {
          return Compare(Direction::kGe, values[0], values[1]);
        });
    Instruction* const input = Array(x->shape().dims(), type);
    Instruction* const source = Array(counts, type);
    return Emit({kSelectAndScatter,
                 {},
                 {input, source, Scalar(0, type)},
                 Properties::Of(context(), field::kWindow, window),
                 {select, Reducer(kAdd, type)}});
  }

  // --- Reductions.

  // The initial value of a sum or a product counts once.
  Instruction* Reduction(Instruction* x) {
    const Opcode opcode = OneOf({kAdd, kAdd, kMultiply, kMinimum, kAnd, kXor});
    Instruction* const initial = opcode == kXor ? Scalar(0) : Array({});
    const DimVector dims = SomeDims(x->shape().rank());
    return Reduce(x, initial, dims, Reducer(opcode));
  }

  Instruction* ArgMax(Instruction* x) {
    const int64_t dim = Below(x->shape().rank());
    const Shape scalar = Shape::Scalar(context(), kS32);
    Computation* const better = NewComputation(
        {scalar, scalar, scalar, scalar}, {}, [&](Instructions v) {
          Instruction* const tie = Compare(Direction::kEq, v[0], v[2]);
          Instruction* const earlier = Compare(Direction::kLt, v[1], v[3]);
          Instruction* const first =
              Select(tie, earlier, Compare(Direction::kGt, v[0], v[2]));
          return Tuple({Select(first, v[0], v[2]), Select(first, v[1], v[3])});
        });
    return GetTupleElement(
        Emit({kReduce,
              {},
              {x, Iota(x->shape(), dim), Constant(Literal::Lowest(kS32)),
               Constant(Literal::Highest(kS32))},
              Properties::Of(context(), field::kDimensions, {dim}),
              {better}}),
        1);
  }

  Instruction* Top(Instruction* x) {
    Instruction* const top = Emit(
        {kTopK,
         {},
         {OneIn(2) ? x : Array(x->shape().dims(), kF32)},
         PropertiesBuilder(context())
             .Set(field::kK, 1 + Below(1 + Below(x->shape().dims().back())))
             .Set(field::kLargest, OneIn(2))
             .Build()});
    results_.push_back(GetTupleElement(top, 0));
    return GetTupleElement(top, 1);
  }

  // --- Movement.

  Instruction* Cut(Instruction* x) {
    std::vector<SliceDim> slice;
    for (const int64_t size : x->shape().dims()) {
      const int64_t start = OneIn(2) ? 0 : Below(size);
      slice.push_back({start, OneIn(2) ? size : size - Below(size - start),
                       OneOf({1, 1, 1, 2, 3})});
    }
    return Slice(x, slice);
  }

  Instruction* Padding(Instruction* x) {
    std::vector<PaddingDim> padding;
    for (const int64_t size : x->shape().dims()) {
      padding.push_back(OneIn(3) ? PaddingDim()
                                 : PaddingDim{Below(7) - size / 3,
                                              Below(7) - size / 3,
                                              OneOf({0, 0, 1, 2})});
    }
    return Pad(x, Array({}), padding);
  }

  Instruction* Roll(Instruction* x) {
    const int64_t dim = Below(x->shape().rank()), size = x->shape().dim(dim),
                  shift = Below(size);
    std::vector<Instruction*> parts = {SliceInDim(x, dim, {shift, size})};
    if (shift > 0) parts.push_back(SliceInDim(x, dim, {0, shift}));
    while (OneIn(2)) {
      DimVector dims = DimsOf(x);
      dims[dim] = AnySize();
      Instruction* const other = Array(dims);
      parts.insert(parts.begin() + Below(std::ssize(parts) + 1), other);
    }
    return Concatenate(parts, dim);
  }

  Instruction* Mirror(Instruction* x) {
    return Reverse(x, SomeDims(x->shape().rank()));
  }

  Instruction* Regroup(Instruction* x) {
    DimVector dims;
    int64_t left = x->shape().element_count();
    if (OneIn(2)) left /= dims.emplace_back(x->shape().dim(0));
    for (int64_t more = Below(3); more > 0; --more) {
      int64_t size = 1 + Below(left);
      while (left % size != 0) --size;
      left /= dims.emplace_back(size);
    }
    dims.push_back(left);
    return Reshape(x, dims);
  }

  Instruction* Counting(Instruction* x) {
    return Binary(kAdd, x, Iota(x->shape(), Below(x->shape().rank())));
  }

  // --- Indices, some of which are out of range.

  Instruction* DynamicCut(Instruction* x) {
    const ElementType type = OneOf(
        {kS32, kS32, ElementType::kU32, ElementType::kS8, ElementType::kS64});
    DimVector sizes;
    std::vector<Instruction*> starts;
    for (const int64_t size : x->shape().dims()) {
      sizes.push_back(OneIn(3) ? size : 1 + Below(1 + Below(size)));
      starts.push_back(OneIn(2) ? Scalar(Below(size), type) : Array({}, type));
    }
    return OneIn(2) ? DynamicSlice(x, starts, sizes)
                    : DynamicUpdateSlice(x, Array(sizes), starts);
  }

  struct Indexing {
    Instruction* indices;
    DimVector window;  // In the operand.
    DimVector stack;
    Properties properties;
  };

  Indexing AnyIndexing(Opcode opcode, const Instruction* x) {
    const int64_t rank = x->shape().rank();
    const DimVector order = Permutation(rank);
    const DimVector batching(rank > 1 && OneIn(3) ? 1 : 0, order.back());
    const Dims indexed =
        Dims(order).first(1 + Below(rank - std::ssize(batching)));
    Indexing made = {.window = DimsOf(x)};
    DimVector collapsed;
    for (const int64_t dim : OtherDims(rank, {})) {
      const bool is_indexed = absl::c_linear_search(indexed, dim);
      if (is_indexed ? !OneIn(4) : OneIn(6))
        made.window[dim] = OneIn(4) ? 1 + Below(made.window[dim]) : 1;
      if (absl::c_linear_search(batching, dim)) {
        made.window[dim] = 1;
      } else if (made.window[dim] == 1 && !OneIn(3)) {
        collapsed.push_back(dim);
      }
    }
    made.stack = Pick(x->shape().dims(), batching);
    made.stack.push_back(AnySize());
    const int64_t batch = std::ssize(made.stack);
    DimVector of_indices = made.stack;
    if (indexed.size() > 1 || OneIn(2))
      of_indices.push_back(std::ssize(indexed));
    made.indices = Array(
        of_indices, OneOf({kS32, kS32, ElementType::kU8, ElementType::kU32}));
    for (const int64_t dim : OtherDims(rank, collapsed, batching))
      made.stack.push_back(made.window[dim]);
    const GatherScatterFields& fields = GatherScatterFields::Of(opcode);
    made.properties =
        PropertiesBuilder(context())
            .Set(fields.window, Sequence(std::ssize(made.stack) - batch, batch))
            .Set(fields.collapsed, collapsed)
            .Set(fields.indexed, indexed)
            .Set(fields.operand_batching, batching)
            .Set(fields.indices_batching, Sequence(std::ssize(batching)))
            .Set(field::kIndexVectorDim, batch)
            .Build();
    return made;
  }

  Instruction* Gather(Instruction* x) {
    const Indexing made = AnyIndexing(kGather, x);
    return Emit({kGather,
                 {},
                 {x, made.indices},
                 PropertiesBuilder(context(), made.properties)
                     .Set(field::kSliceSizes, made.window)
                     .Build()});
  }

  Instruction* Scatter(Instruction* x) {
    const Indexing made = AnyIndexing(kScatter, x);
    return Emit({kScatter,
                 {},
                 {x, made.indices, Array(made.stack)},
                 made.properties,
                 {Reducer(OneOf({kAdd, kAdd, kMaximum, kXor}))}});
  }

  // --- The rest.

  Instruction* RandomBits(Instruction* x) {
    const RngAlgorithm algorithm =
        OneOf({RngAlgorithm::kPhilox, RngAlgorithm::kThreeFry});
    Instruction* const state =
        Array({algorithm == RngAlgorithm::kPhilox ? 3 : 2}, ElementType::kU64);
    const Shape bits = x->shape().WithElementType(
        OneOf({ElementType::kU8, ElementType::kU32, ElementType::kU64}));
    Instruction* const both =
        Emit({kRngBitGenerator,
              Shape::Tuple(context(), {state->shape(), bits}),
              {state},
              Properties::Of(context(), field::kRngAlgorithm, algorithm)});
    results_.push_back(GetTupleElement(both, 0));
    return GetTupleElement(both, 1);
  }

  Instruction* With(Sharding sharding, Instruction* value) {
    module_.SetAnnotations(value,
                           {value->metadata(), value->attributes(), sharding});
    return value;
  }
  Instruction* Inside(Instruction* value) {
    return With(mesh_.Inside(value->shape().rank()), value);
  }
  Instruction* Mark(std::string_view target, Instruction* value, Shape shape) {
    return Emit({kCustomCall,
                 shape,
                 {value},
                 Properties::Of(context(), field::kCustomCallTarget, target)});
  }

  Instruction* ManualRegion(Instruction* x) {
    const int64_t rank = x->shape().rank(), dim = Below(rank);
    DimVector dims = DimsOf(x);
    dims[dim] *= mesh_.manual_size();
    Instruction* whole = Array(dims);
    whole = With(mesh_.Outside(rank, dim),
                 Mark(shardy::kConstraintTarget, whole, whole->shape()));
    Instruction* const part =
        Inside(Mark(shardy::kToShardTarget, whole, x->shape()));
    Instruction* const sum =
        Inside(Emit({kAllReduce,
                     {},
                     {part},
                     PropertiesBuilder(context())
                         .Set(field::kChannelId, ++last_channel_)
                         .Set(field::kReplicaGroups, mesh_.ManualGroups())
                         .Set(field::kUseGlobalDeviceIds, true)
                         .Build(),
                     {Reducer(kAdd)}}));
    Instruction* const mirrored = Inside(Reverse(part, {Below(rank)}));
    Instruction* const result = Inside(Binary(kSubtract, sum, mirrored));
    return With(mesh_.Outside(rank, dim),
                Mark(shardy::kToFullTarget, result, whole->shape()));
  }

  Module& module_;
  RandomMesh& mesh_;
  std::vector<Instruction*> results_;
  int64_t last_channel_ = 0;
};

}  // namespace

std::unique_ptr<Module> RandomShardedModule(uint64_t seed) {
  const bool is_small = seed % 2 == 0;
  std::unique_ptr<Module> module =
      is_small ? RandomModule(seed, {.numerics = Numerics::kDefault, .size = 8})
               : std::make_unique<Module>("random");
  RandomMesh mesh(module->context(), seed);
  if (!is_small) Generator(*module, seed, mesh).Draw();
  mesh.Shard(*module);
  return module;
}

}  // namespace hlopipe
