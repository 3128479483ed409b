// Each expansion on random shapes and types, against the evaluator and under
// the contract: every rule by itself, and then as `legalize` chooses them.

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/btree_map.h"
#include "absl/functional/function_ref.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/text/printer.h"
#include "passes/core/target.h"
#include "passes/expand/expand.h"
#include "passes/legalize/target_file.h"
#include "passes/testing/pass_fixture.h"

namespace hlopipe {
namespace {

using enum ElementType;

constexpr int kSeeds = 60;
constexpr std::string_view kHardOps =
    "convolution,gather,map,ragged-dot,reduce-window,scaled-dot,scan,scatter,"
    "select-and-scatter,sort,topk";

// Builds one random instruction on parameters.
class Dice {
 public:
  explicit Dice(uint64_t seed) : random_(seed) {
    builder_.SetFrontendAttributes({{"k", "v"}});
  }

  XlaBuilder* builder() { return &builder_; }
  int64_t In(int64_t low, int64_t high) {
    return low + random_() % (high - low + 1);
  }
  bool OneIn(int64_t n) { return In(1, n) == 1; }
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[In(1, choices.size()) - 1];
  }
  DimVector Sizes(int64_t rank, int64_t largest = 4) {
    DimVector sizes(rank);
    for (int64_t& size : sizes) size = OneIn(60) ? 0 : In(1, largest);
    return sizes;
  }
  DimVector Permutation(int64_t size) {
    DimVector order = Sequence(size);
    for (int64_t i = 1; i < size; ++i) std::swap(order[i], order[In(0, i)]);
    return order;
  }
  ElementType RealType() { return OneOf({kF32, kF32, kBF16, kS32, kU8, kS64}); }
  ElementType AnyType() { return OneIn(5) ? OneOf({kC64, kPred}) : RealType(); }
  ElementType NumberType() { return OneIn(8) ? kC64 : RealType(); }

  XlaOp Input(ElementType type, Dims dims = {}) {
    return Parameter(&builder_, parameters_++, builder_.MakeShape(type, dims));
  }
  // Its dimension `roles[i]` has the size `sizes[i]`.
  XlaOp Input(ElementType type, Dims sizes, Dims roles) {
    return Input(type, Pick(sizes, InversePermutation(roles)));
  }
  XlaComputation Function(absl::Span<const ElementType> types,
                          XlaBuilder::Body body) {
    std::vector<Shape> scalars;
    for (const ElementType type : types)
      scalars.push_back(builder_.MakeShape(type));
    return BuildComputation(&builder_, "f", scalars, body);
  }
  PropertiesBuilder Fields() { return PropertiesBuilder(builder_.context()); }

  // It fits a dimension of `size`. A long one has more taps than get a slice.
  WindowDim Window(int64_t size, bool is_long = false) {
    WindowDim dim = {.size = is_long ? In(17, 22) : In(1, 3),
                     .stride = OneOf({1, 1, 2, 3}),
                     .padding_low = OneIn(2) ? 0 : In(-1, 3),
                     .padding_high = OneIn(2) ? 0 : In(-1, 3),
                     .base_dilation = OneIn(4) ? In(2, 3) : 1,
                     .window_dilation = OneIn(4) ? 2 : 1};
    if (OneIn(5)) dim.stride = dim.size;
    const int64_t padded =
        std::max<int64_t>(0, (size - 1) * dim.base_dilation + 1) +
        dim.padding_low + dim.padding_high;
    const int64_t needed =
        OneIn(20) ? 0 : (dim.size - 1) * dim.window_dilation + 1;
    dim.padding_high += std::max<int64_t>(0, needed - padded);
    return dim;
  }

 private:
  std::mt19937_64 random_;
  XlaBuilder builder_{"main"};
  int64_t parameters_ = 0;
};

void ExpectAllWorkInherits(const Module& module) {
  for (const Computation* computation : module.computations()) {
    for (const Instruction* instruction : computation->instructions()) {
      if (!IsPlumbing(instruction->opcode()))
        ASSERT_EQ(instruction->attributes().ToString(), R"({k="v"})");
    }
  }
}

// A rule that claims to be exact is held to every bit.
bool RunAlone(const Rule& rule, std::string_view hlo, const Target& target) {
  PassRegistry registry;
  registry.Add("alone", "", {}, [&](const PassOptionValues&) {
    return MakeRulePass("alone", {rule});
  });
  const bool rounds = (rule.traits & Rule::kInexact) != 0;
  return RunPasses("alone", hlo,
                   {.numerics = rounds ? Numerics::kDefault : Numerics::kStrict,
                    .registry = &registry,
                    .target = &target})
      .changed;
}

// Each of `rules` must apply to some of the modules.
void Check(absl::FunctionRef<XlaOp(Dice&)> make,
           std::initializer_list<std::string_view> rules,
           std::string_view target_json = R"({"version": 1})",
           std::string_view without = kHardOps) {
  Target target;
  ASSERT_OK(ReadTarget("target", target_json, target));
  ASSERT_OK(RemoveFromTarget(without, target));
  const std::vector<Rule> all = BuiltInExpansions();
  absl::btree_map<std::string_view, int> applied;
  for (int seed = 0; seed < kSeeds && !testing::Test::HasFailure(); ++seed) {
    Dice dice(seed);
    const XlaOp root = make(dice);
    ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Module> module,
                         dice.builder()->BuildModule(root));
    const std::string hlo = PrintModule(*module);
    SCOPED_TRACE(hlo);
    for (const Rule& rule : all) {
      SCOPED_TRACE(rule.name);
      if (absl::c_linear_search(rules, rule.name))
        applied[rule.name] += RunAlone(rule, hlo, target);
    }
    ExpectAllWorkInherits(
        *RunPasses("legalize", hlo, {.target = &target}).module);
  }
  for (const std::string_view rule : rules) EXPECT_GE(applied[rule], 2) << rule;
}

// --- Products.

XlaOp AnyConvolution(Dice& dice) {
  const int64_t rank = dice.OneOf({0, 1, 1, 1, 2, 2, 3});
  const bool is_long = rank == 1 && dice.OneIn(2);
  DimVector sizes = dice.Sizes(rank, 6 - rank), taps;
  if (is_long) sizes[0] = dice.In(1, 60);
  std::vector<WindowDim> window;
  bool has_holes = false;
  for (const int64_t size : sizes) {
    window.push_back(dice.Window(size, is_long));
    window.back().reversed = dice.OneIn(3);
    taps.push_back(window.back().size);
    has_holes |= window.back().base_dilation > 1;
  }
  const int64_t groups = dice.OneOf({1, 1, 2, 3});
  const int64_t feature_groups = dice.OneIn(2) ? groups : 1;
  const int64_t batch_groups = groups / feature_groups;
  const int64_t features = dice.In(1, 3);
  const DimVector input = dice.Permutation(rank + 2);
  const DimVector kernel = dice.Permutation(rank + 2);
  const DimVector output = dice.Permutation(rank + 2);
  const ElementType type = dice.OneIn(20) ? kPred : dice.NumberType();
  const bool mixes = (type == kU8 || type == kBF16) && dice.OneIn(2);
  const ElementType result = !mixes ? type : type == kU8 ? kS32 : kF32;
  const XlaOp x = dice.Input(
      type,
      JoinDims(
          {{batch_groups * dice.In(1, 2), feature_groups * features}, sizes}),
      input);
  XlaOp w =
      dice.Input(mixes && type == kU8 ? kS8 : type,
                 JoinDims({{groups * dice.In(1, 2), features}, taps}), kernel);
  // HLO leaves open whether a hole times infinity is NaN.
  if (has_holes && IsFloat(type)) w = Select(IsFinite(w), w, 1.0);
  return dice.builder()->AddInstruction(
      Opcode::kConvolution, {x, w},
      dice.Fields()
          .Set(field::kWindow, window)
          .Set(field::kDimLabels, {input, kernel, output})
          .Set(field::kFeatureGroupCount, feature_groups)
          .Set(field::kBatchGroupCount, batch_groups)
          .Build(),
      dice.builder()->MakeShape(result));
}

TEST(RandomExpansions, Convolution) {
  Check(AnyConvolution, {"convolution-to-overlapping-sums",
                         "convolution-to-dot", "convolution-to-loop"});
}

// The dimensions of a dot, shuffled. Each side has its batch, contracting and
// free ones, and the right may have one more for groups.
struct AnyDot {
  explicit AnyDot(Dice& dice, int64_t least_rank = 0)
      : batch(dice.Sizes(dice.In(0, 2), 3)),
        contracting(dice.Sizes(dice.In(least_rank, 2))),
        free{dice.Sizes(dice.In(least_rank, 2)), dice.Sizes(dice.In(0, 2))},
        type(dice.NumberType()),
        fields(dice.Fields()) {}

  XlaOp Operand(Dice& dice, int side, Dims groups = {}) {
    const DimVector sizes = JoinDims({batch, contracting, free[side], groups});
    roles[side] = dice.Permutation(sizes.size());
    const auto first_free =
        roles[side].begin() + batch.size() + contracting.size();
    std::sort(first_free, first_free + free[side].size());
    const Dims dims = roles[side];
    fields
        .Set(side == 0 ? field::kLhsBatchDims : field::kRhsBatchDims,
             dims.first(batch.size()))
        .Set(
            side == 0 ? field::kLhsContractingDims : field::kRhsContractingDims,
            dims.subspan(batch.size(), contracting.size()));
    if (!groups.empty()) fields.Set(field::kRhsGroupDims, dims.last(1));
    return dice.Input(type, sizes, dims);
  }
  XlaOp Make(Dice& dice, Opcode opcode, XlaOps operands) const {
    return dice.builder()->AddInstruction(opcode, operands, fields.Build(),
                                          dice.builder()->MakeShape(type));
  }

  DimVector batch, contracting, free[2], roles[2];
  ElementType type;
  PropertiesBuilder fields;
};

XlaOp AnyPlainDot(Dice& dice) {
  AnyDot dot(dice);
  return dot.Make(dice, Opcode::kDot,
                  {dot.Operand(dice, 0), dot.Operand(dice, 1)});
}

TEST(RandomExpansions, DotForAMatrixUnit) {
  Check(AnyPlainDot, {"dot-to-matrix-product", "dot-to-loop"},
        R"({"version": 1,
            "ops": {"dot": {"ranks": [2], "forms": ["matrix-product"]}}})");
}

TEST(RandomExpansions, DotForABatchedMatrixUnit) {
  Check(AnyPlainDot, {"dot-to-matrix-product"},
        R"({"version": 1,
            "ops": {"dot": {"ranks": [3], "forms": ["matrix-product"]}}})");
}

TEST(RandomExpansions, DotWithoutAMatrixUnit) {
  Check(AnyPlainDot, {"dot-to-reduction"}, R"({"version": 1})", "dot");
}

TEST(RandomExpansions, RaggedDot) {
  Check(
      [](Dice& dice) {
        AnyDot dot(dice, /*least_rank=*/1);
        const XlaOp lhs = dot.Operand(dice, 0);
        const int64_t role = dice.In(0, lhs.rank() - 1), groups = dice.In(1, 3);
        const int64_t first_free = dot.batch.size() + dot.contracting.size();
        const XlaOp rhs =
            dot.Operand(dice, 1, DimVector(role >= first_free ? 1 : 0, groups));
        DimVector lines = JoinDims(
            {dot.batch, role >= first_free ? dot.free[0] : dot.contracting});
        lines.resize(dice.OneIn(3)        ? 0
                     : role >= first_free ? role - dot.contracting.size()
                                          : role);
        dot.fields.Set(field::kLhsRaggedDims, {dot.roles[0][role]});
        const XlaOp sizes = dice.Input(dice.OneOf({kS32, kS64, kU32}),
                                       JoinDims({lines, {groups}}));
        return dot.Make(dice, Opcode::kRaggedDot,
                        {lhs, rhs, sizes % IntLike(sizes, 4)});
      },
      {"ragged-dot-to-loop"});
}

TEST(RandomExpansions, ScaledDot) {
  Check(
      [](Dice& dice) {
        AnyDot dot(dice);
        dot.type = dice.OneOf({kF32, kBF16});
        std::vector<XlaOp> operands = {dot.Operand(dice, 0),
                                       dot.Operand(dice, 1)};
        for (const int side : {0, 1}) {
          DimVector blocks = JoinDims({operands[side].dims()});
          for (int64_t& size : blocks)
            size = size == 4 ? 2 : dice.OneIn(2) ? size : 1;
          operands.push_back(
              dice.Input(kBF16, dice.OneIn(5) ? Dims() : blocks));
        }
        return dot.Make(dice, Opcode::kScaledDot, operands);
      },
      {"scaled-dot-to-dot"});
}

// --- Gather and scatter.

struct AnyIndexing {
  explicit AnyIndexing(Dice& dice) : operand(dice.Sizes(dice.In(1, 4))) {
    DimVector batch = dice.Sizes(dice.In(0, 2), 3), pairs;
    for (int64_t dim = 0; dim < std::ssize(operand); ++dim) {
      const int64_t role = operand[dim] == 0 ? 3 : dice.In(0, 4);
      window.push_back(role < 3    ? 1
                       : role == 3 ? operand[dim]
                                   : dice.In(1, operand[dim]));
      if (role == 0) {
        batching.push_back(dim);
        pairs.push_back(batch.size());
        batch.push_back(operand[dim]);
        continue;
      }
      if (role < 3) collapsed.push_back(dim);
      if (!dice.OneIn(3)) indexed.push_back(dim);
    }
    indexed = Pick(indexed, dice.Permutation(indexed.size()));
    const DimVector order = dice.Permutation(batch.size());
    batch = Pick(batch, InversePermutation(order));
    vector_dim = dice.In(0, batch.size());
    for (const int64_t dim : Pick(order, pairs))
      indices_batching.push_back(dim + (dim >= vector_dim ? 1 : 0));
    DimVector dims = batch;
    if (indexed.size() != 1 || vector_dim < std::ssize(batch) || dice.OneIn(2))
      dims.insert(dims.begin() + vector_dim, indexed.size());
    indices = dice.Input(dice.OneOf({kS32, kS32, kS8, kU32, kS64, kU64}), dims);
    // Most windows of a scatter should lie inside.
    if (!dice.OneIn(3)) indices = indices & IntLike(indices, 1);

    const DimVector spanned =
        Pick(window, OtherDims(operand.size(), batching, collapsed));
    offsets = dice.Permutation(batch.size() + spanned.size());
    offsets.resize(spanned.size());
    absl::c_sort(offsets);
    stack = Pick(
        JoinDims({batch, spanned}),
        InversePermutation(JoinDims(
            {OtherDims(batch.size() + spanned.size(), offsets), offsets})));
  }

  DimVector operand, window, stack;
  DimVector batching, indices_batching, collapsed, indexed, offsets;
  int64_t vector_dim;
  XlaOp indices;
};

XlaOp AnyGather(Dice& dice) {
  const AnyIndexing i(dice);
  return Gather(dice.Input(dice.AnyType(), i.operand), i.indices,
                {i.offsets, i.collapsed, i.indexed, i.vector_dim, i.batching,
                 i.indices_batching},
                i.window);
}

XlaOp AnyScatter(Dice& dice) {
  const AnyIndexing i(dice);
  const int64_t kind = dice.In(0, 4);
  const ElementType type = kind == 0 ? dice.AnyType() : dice.RealType();
  std::vector<ElementType> types = {type};
  if (kind == 4) types.push_back(kS32);
  std::vector<XlaOp> operands, updates;
  for (const ElementType each : types) {
    operands.push_back(dice.Input(each, i.operand));
    updates.push_back(dice.Input(each, i.stack));
  }
  types.insert(types.end(), {type, kS32});
  types.resize(2 * operands.size());
  return Scatter(operands, i.indices, updates,
                 dice.Function(types,
                               [&](XlaOps x, XlaBuilder* body) {
                                 if (kind == 4)
                                   return Tuple(body, {x[2], x[1] + x[3]});
                                 return kind == 0   ? x[1]
                                        : kind == 1 ? x[0] + x[1]
                                        : kind == 2 ? Min(x[0], x[1])
                                                    : x[0] * 2 - x[1];
                               }),
                 {i.offsets, i.collapsed, i.indexed, i.vector_dim, i.batching,
                  i.indices_batching});
}

TEST(RandomExpansions, Gather) {
  Check(AnyGather, {"gather-by-one-hot", "expand-gather"});
}

TEST(RandomExpansions, Scatter) {
  Check(AnyScatter, {"scatter-by-one-hot-totals", "scatter-by-one-hot-choice",
                     "expand-scatter"});
}

// --- Windows.

TEST(RandomExpansions, ReduceWindow) {
  Check(
      [](Dice& dice) {
        DimVector dims = dice.Sizes(dice.In(0, 3), 6);
        std::vector<WindowDim> window;
        for (const int64_t size : dims) {
          const int64_t kind = dice.In(0, 5);
          window.push_back(
              kind == 0 && size > 0   ? WindowDim{size, 1, size - 1, 0}
              : kind == 1 && size > 0 ? WindowDim{size, 1, 0, size - 1}
              : kind == 2             ? WindowDim()
                                      : dice.Window(size, dims.size() == 1));
        }
        const int64_t kind = dice.In(0, 3);
        const ElementType type =
            kind == 0 ? dice.OneOf({kF32, kS32, kC64}) : dice.RealType();
        std::vector<XlaOp> operands = {dice.Input(type, dims),
                                       dice.Input(type)};
        std::vector<ElementType> types = {type, type};
        if (kind == 3) {
          operands = {operands[0], dice.Input(kS32, dims), operands[1],
                      dice.Input(kS32)};
          types = {type, kS32, type, kS32};
        }
        // The last two are associative, but not commutative.
        const XlaComputation reducer =
            dice.Function(types, [&](XlaOps x, XlaBuilder* body) {
              if (kind == 3) return Tuple(body, {x[2], x[1] + x[3]});
              return kind == 0   ? x[0] + x[1]
                     : kind == 1 ? Max(x[0], x[1])
                                 : Select(Gt(x[0], 2), x[0], x[1]);
            });
        return dice.builder()->AddInstruction(
            Opcode::kReduceWindow, operands,
            dice.Fields().Set(field::kWindow, window).Build(), {}, {&reducer});
      },
      {"reduce-window-by-taps", "reduce-window-by-dimensions"});
}

TEST(RandomExpansions, SelectAndScatter) {
  Check(
      [](Dice& dice) {
        const DimVector dims = dice.Sizes(dice.In(0, 3), 6);
        const bool tiles = dice.OneIn(3);
        std::vector<WindowDim> window;
        for (const int64_t size : dims) {
          window.push_back(dice.Window(size));
          if (tiles) window.back().stride = window.back().size;
        }
        const Properties fields =
            dice.Fields().Set(field::kWindow, window).Build();
        const ElementType type = dice.RealType();
        const XlaOp x = dice.Input(type, dims), initial = dice.Input(type);
        const XlaComputation select = dice.Function(
            {type, type}, [](XlaOps p, XlaBuilder*) { return Ge(p[0], p[1]); });
        const XlaComputation scatter = dice.Function(
            {type, type}, [](XlaOps p, XlaBuilder*) { return p[1] - p[0]; });
        XlaBuilder* builder = dice.builder();
        const XlaOp pooled = builder->AddInstruction(
            Opcode::kReduceWindow, {x, initial}, fields, {}, {&scatter});
        const XlaOp result = builder->AddInstruction(
            Opcode::kSelectAndScatter,
            {x, dice.Input(type, pooled.dims()), initial}, fields, {},
            {&select, &scatter});
        builder->RemoveUnused(result);
        return result;
      },
      {"select-and-scatter-by-taps"});
}

// --- Order.

XlaOp AnySort(Dice& dice) {
  DimVector dims = dice.Sizes(dice.In(1, 3), 3);
  const int64_t dimension = dice.In(1, dims.size()) - 1;
  if (!dice.OneIn(4)) dims[dimension] = dice.In(1, 40);
  std::vector<XlaOp> operands;
  std::vector<ElementType> types;
  for (int64_t count = dice.In(1, 3); count > 0; --count) {
    operands.push_back(dice.Input(
        operands.size() < 2 ? dice.RealType() : dice.AnyType(), dims));
    types.insert(types.end(), 2, operands.back().type());
  }
  const bool has_two_keys = operands.size() > 1 && dice.OneIn(2);
  return Sort(operands,
              dice.Function(types,
                            [&](XlaOps x, XlaBuilder*) {
                              const XlaOp first = GtTotalOrder(x[0], x[1]);
                              return has_two_keys
                                         ? Select(EqTotalOrder(x[0], x[1]),
                                                  LtTotalOrder(x[2], x[3]),
                                                  first)
                                         : first;
                            }),
              dimension, /*is_stable=*/true);
}

TEST(RandomExpansions, Sort) { Check(AnySort, {"sort-to-network"}); }

TEST(RandomExpansions, StableSort) {
  Check(AnySort, {"sort-to-unstable-sort"},
        R"({"version": 1, "ops": {"sort": {"forms": ["unstable"]}}})", "");
}

TEST(RandomExpansions, TopK) {
  Check(
      [](Dice& dice) {
        DimVector dims = dice.Sizes(dice.In(0, 2), 3);
        dims.push_back(dice.In(1, 30));
        const XlaOp x =
            dice.Input(dice.OneIn(10) ? kPred : dice.RealType(), dims);
        const int64_t k = dice.In(0, dims.back());
        return TopK(x, k, dice.OneIn(2));
      },
      {"top-k-to-searches", "top-k-to-sort"});
}

// --- Callees.

TEST(RandomExpansions, Map) {
  Check(
      [](Dice& dice) {
        const DimVector dims = dice.Sizes(dice.In(0, 3));
        const ElementType type = dice.RealType();
        const int64_t kind = dice.In(0, 3);
        return Map(
            dice.builder(), {dice.Input(type, dims), dice.Input(kS32, dims)},
            dice.Function(
                {type, kS32},
                [&](XlaOps x, XlaBuilder* body) {
                  if (kind == 0) return One(body, type);
                  if (kind == 1) return Lt(Copy(x[0]), 2);
                  if (kind == 2)
                    return Clamp(1, x[0], 3) * ConvertElementType(x[1], type);
                  // No operation on whole arrays does this.
                  return Reshape(
                      DynamicSlice(Iota(body, type, 5) + x[0], {x[1]}, {1}),
                      {});
                }),
            Sequence(dims.size()));
      },
      {"inline-map"});
}

TEST(RandomExpansions, Scan) {
  Check(
      [](Dice& dice) {
        const DimVector dims = dice.Sizes(dice.In(1, 3));
        const int64_t dimension = dice.In(1, dims.size()) - 1;
        const ElementType type = dice.NumberType();
        const XlaOp x = dice.Input(type, dims);
        const XlaOp carry =
            dice.Input(type, Pick(dims, OtherDims(dims.size(), {dimension})));
        const XlaComputation step = BuildComputation(
            dice.builder(), "step", {carry.shape(), carry.shape()},
            [](XlaOps p, XlaBuilder* body) {
              return Tuple(body, {p[0] + p[1], p[0] - p[1]});
            });
        return dice.builder()->AddInstruction(
            Opcode::kScan, {x, carry},
            dice.Fields()
                .Set(field::kDimensions, {dimension})
                .Set(field::kNumCarries, 1)
                .Set(field::kIsReverse, dice.OneIn(2))
                .Build(),
            {}, {&step});
      },
      {"scan-to-loop"});
}

// --- Leaner chips.

TEST(RandomExpansions, WithoutLoops) {
  for (const auto make : {AnyGather, AnyScatter, AnySort})
    Check(make, {}, R"({"version": 1, "without": ["while", "clamp"]})");
}

}  // namespace
}  // namespace hlopipe
