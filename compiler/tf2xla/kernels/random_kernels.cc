// Random numbers. Stateless ops give TensorFlow's values, and so do stateful
// ones with a seed; see seeded_stream.h. The others become `rng`, whose values
// are the backend's choice.

#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "compiler/tf2xla/kernels/seeded_stream.h"
#include "compiler/tf2xla/node_context.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/checks.h"
#include "hlo/decompose/indexing.h"
#include "hlo/decompose/random_bits.h"
#include "hlo/decompose/reductions.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

using enum ElementType;
using internal::NodeContext;

// TensorFlow's numbers for the algorithms.
constexpr int32_t kPhilox = 1;
constexpr int32_t kThreeFry = 2;
constexpr int32_t kAutomatic = 3;

// What a stateful op of TensorFlow reserves for each number that it gives.
constexpr uint64_t kBlocksPerNumber = 256;

// Philox, from the two integers that stateless ops take as their seed.
RandomBits FromSeed(XlaOp seed) {
  XlaBuilder* builder = seed.builder();
  // The seed is scrambled by one block of Philox under a fixed key.
  const XlaOp key = ConstantR1<uint64_t>(builder, {0x02461e293ec8f720});
  const XlaOp counter = ConvertElementType(seed, kU64);
  const XlaOp block =
      RandomBits(RngAlgorithm::kPhilox, ConcatInDim(builder, {key, counter}, 0))
          .Integers(kU64, 2);
  return {RngAlgorithm::kPhilox,
          Pad(block, ScalarLike(block, 0), {{.interior = 1}})};
}

absl::StatusOr<RandomBits> ReadSeed(const KernelContext& ctx, int i) {
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(ctx.Input(i), {2}, "the seed"));
  return FromSeed(ctx.Input(i));
}

// After the first input comes a seed, or else a key, a counter and an
// algorithm.
absl::StatusOr<RandomBits> ReadGenerator(const KernelContext& ctx) {
  if (!ctx.op().ends_with("V2") && ctx.op() != "StatelessShuffle")
    return ReadSeed(ctx, 1);
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t algorithm, ctx.ConstantInt(3));
  if (algorithm != kPhilox && algorithm != kThreeFry && algorithm != kAutomatic)
    return InvalidArgument("unknown algorithm ", algorithm);
  const int64_t words = algorithm == kThreeFry ? 1 : 2;
  const XlaOp counter = ctx.Input(2);
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(ctx.Input(1), {1}, "the key"));
  if (counter.rank() != 1 || counter.dim(0) < words)
    return InvalidArgument("the counter must have ", words, " words, not be ",
                           counter.shape());
  return RandomBits(
      algorithm == kThreeFry ? RngAlgorithm::kThreeFry : RngAlgorithm::kPhilox,
      ConcatInDim(ctx.builder(),
                  {ctx.Input(1), SliceInDim(counter, 0, words, 1, 0)}, 0));
}

absl::StatusOr<Shape> ReadShape(const KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector dims, ctx.ConstantInts(0));
  const Shape shape = ctx.builder()->MakeShape(ctx.OutputType(), dims);
  if (CheckedElementCount(dims) < 0)
    return InvalidArgument("[", absl::StrJoin(dims, ","), "] is not a shape");
  HLOPIPE_RETURN_IF_ERROR(shape.Validate());
  return shape;
}

// The last two inputs.
absl::StatusOr<std::vector<XlaOp>> ReadBounds(const KernelContext& ctx) {
  std::vector<XlaOp> bounds = ctx.Inputs(ctx.num_inputs() - 2);
  for (const XlaOp bound : bounds)
    HLOPIPE_RETURN_IF_ERROR(ExpectRank(bound, 0, "minval and maxval"));
  return bounds;
}

ElementType WideType(ElementType type) { return type == kF64 ? kF64 : kF32; }

using Draw = XlaOp (RandomBits::*)(ElementType, int64_t count) const;

absl::Status ReturnDrawn(KernelContext& ctx, const RandomBits& bits, Draw draw,
                         Shape shape) {
  return ReturnRounded(
      ctx,
      Reshape((bits.*draw)(shape.type(), shape.element_count()), shape.dims()));
}

Kernel Stateless(Draw draw) {
  return [draw](KernelContext& ctx) -> absl::Status {
    HLOPIPE_ASSIGN_OR_RETURN(const Shape shape, ReadShape(ctx));
    HLOPIPE_ASSIGN_OR_RETURN(const RandomBits bits, ReadGenerator(ctx));
    return ReturnDrawn(ctx, bits, draw, shape);
  };
}

XlaOp IntegersBetween(const RandomBits& bits, XlaOps bounds, Shape shape) {
  const ElementType word =
      IntegerType(BitWidth(shape.type()), /*is_signed=*/false);
  const XlaOp width = BitcastConvertType(bounds[1] - bounds[0], word);
  const XlaOp offsets = bits.Integers(word, shape.element_count()) % width;
  return Reshape(BitcastConvertType(offsets, shape.type()) + bounds[0],
                 shape.dims());
}

absl::Status LowerStatelessUniformInt(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<XlaOp> bounds, ReadBounds(ctx));
  HLOPIPE_ASSIGN_OR_RETURN(const Shape shape, ReadShape(ctx));
  HLOPIPE_ASSIGN_OR_RETURN(const RandomBits bits, ReadGenerator(ctx));
  return ctx.Return(IntegersBetween(bits, bounds, shape));
}

absl::Status LowerGetKeyCounter(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const RandomBits bits, ReadSeed(ctx, 0));
  std::vector<XlaOp> outputs = {SliceInDim(bits.state(), 0, 1, 1, 0),
                                SliceInDim(bits.state(), 1, 3, 1, 0),
                                ConstantR0(ctx.builder(), kPhilox)};
  outputs.resize(ctx.num_outputs());
  return ctx.Return(outputs);
}

XlaOp FreshUniform(XlaBuilder* builder, Shape shape) {
  return RngUniform(Zero(builder, shape.type()), One(builder, shape.type()),
                    shape);
}

template <Draw kSeeded, XlaOp (*kFresh)(XlaBuilder*, Shape)>
absl::Status LowerStateful(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Shape shape, ReadShape(ctx));
  const std::optional<RandomBits> bits =
      ReserveSeededBits(ctx, kBlocksPerNumber * shape.element_count());
  return bits ? ReturnDrawn(ctx, *bits, kSeeded, shape)
              : ReturnRounded(ctx, kFresh(ctx.builder(), shape));
}

XlaOp FreshNormal(XlaBuilder* builder, Shape shape) {
  const ElementType type = WideType(shape.type());
  return RngNormal(Zero(builder, type), One(builder, type),
                   shape.WithElementType(type));
}

XlaOp FreshTruncatedNormal(XlaBuilder* builder, Shape shape) {
  return TruncatedNormalQuantile(
      FreshUniform(builder, shape.WithElementType(WideType(shape.type()))));
}

absl::Status LowerUniformInt(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Shape shape, ReadShape(ctx));
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<XlaOp> bounds, ReadBounds(ctx));
  const std::optional<RandomBits> bits =
      ReserveSeededBits(ctx, kBlocksPerNumber * shape.element_count());
  return ctx.Return(bits ? IntegersBetween(*bits, bounds, shape)
                         : RngUniform(bounds[0], bounds[1], shape));
}

// Finds uniform numbers in each row's cumulative distribution.
absl::Status LowerMultinomial(NodeContext& ctx) {
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(ctx.Input(0), 2, "the logits"));
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t samples, ctx.ConstantInt(1));
  const int64_t batch = ctx.Input(0).dim(0);
  const int64_t classes = ctx.Input(0).dim(1);
  if (classes == 0 || CheckedElementCount({batch, samples}) < 0)
    return InvalidArgument("cannot draw ", samples, " samples from ",
                           ctx.InputShape(0));
  std::optional<RandomBits> bits;
  if (ctx.num_inputs() == 3) {
    HLOPIPE_ASSIGN_OR_RETURN(bits, ReadSeed(ctx, 2));
  } else {
    // TensorFlow reserves two numbers for each sample, in rows of whole blocks.
    bits = ReserveSeededBits(
        ctx, kBlocksPerNumber * 2 * batch * ((samples + 3) / 4 * 4));
  }
  const XlaOp uniform =
      bits ? Reshape(bits->Uniform(kF64, batch * samples), {batch, samples})
           : FreshUniform(ctx.builder(),
                          ctx.builder()->MakeShape(kF32, {batch, samples}));
  const XlaOp logits = ConvertElementType(ctx.Input(0), uniform.type());
  const XlaOp counts = IsFinite(logits);
  const XlaOp greatest = MaxOver(Select(counts, logits, -kInfinity), {1});
  const XlaOp totals =
      CumulativeSum(Select(counts, Exp(Sub(logits, greatest, {0})), 0), 1);
  const XlaOp targets = Mul(uniform, SliceAt(totals, 1, classes - 1), {0});
  const XlaOp passed =
      Le(BroadcastInDim(totals, {batch, samples, classes}, {0, 2}), targets,
         {0, 1});
  return ctx.Return(SumOver(ConvertElementType(passed, ctx.OutputType()), {2}));
}

// Sorts the numbers below `count` by random keys.
XlaOp FreshPermutation(XlaBuilder* builder, int64_t count) {
  const XlaOp keys = RngUniform(Zero(builder, kS64), MaxValue(builder, kS64),
                                builder->MakeShape(kS64, {count}));
  const Shape scalar = builder->MakeShape(kS64);
  const XlaComputation by_key =
      BuildComputation(builder, "by_key", {scalar, scalar, scalar, scalar},
                       [](XlaOps p, XlaBuilder*) { return Lt(p[0], p[1]); });
  return GetTupleElement(Sort({keys, IndicesLike(keys, 0, kS64)}, by_key), 1);
}

absl::Status LowerShuffle(NodeContext& ctx) {
  const XlaOp x = ctx.Input(0);
  if (x.shape().element_count() < 2 || x.dim(0) < 2) return ctx.Return(x);
  const int64_t rows = x.dim(0);
  if (rows > std::numeric_limits<int32_t>::max())
    return Unimplemented("cannot shuffle ", rows, " rows");
  std::optional<RandomBits> bits;
  if (ctx.num_inputs() > 1) {
    HLOPIPE_ASSIGN_OR_RETURN(bits, ReadGenerator(ctx));
  } else {
    // Each swap takes one of a block's four words.
    bits = ReserveSeededBits(ctx, (rows - 1 + 3) / 4);
  }
  return ctx.Return(GatherAlong(
      x, bits ? bits->Permutation(rows) : FreshPermutation(ctx.builder(), rows),
      0));
}

}  // namespace

void AddRandomKernels(KernelRegistry& kernels) {
  for (const char* version : {"", "V2"}) {
    const auto add = [&](std::string_view name, Kernel kernel) {
      kernels.Add(absl::StrCat("Stateless", name, version), std::move(kernel));
    };
    add("RandomNormal", Stateless(&RandomBits::Normal));
    add("RandomUniform", Stateless(&RandomBits::Uniform));
    add("RandomUniformFullInt", Stateless(&RandomBits::Integers));
    add("RandomUniformInt", LowerStatelessUniformInt);
    add("TruncatedNormal", Stateless(&RandomBits::TruncatedNormal));
  }
  kernels.Add("StatelessRandomGetAlg", [](KernelContext& ctx) {
    return ctx.Return(ConstantR0(ctx.builder(), kPhilox));
  });
  kernels.Add("StatelessRandomGetKeyCounter", LowerGetKeyCounter);
  kernels.Add("StatelessRandomGetKeyCounterAlg", LowerGetKeyCounter);

  kernels.AddForValues({"Multinomial", "StatelessMultinomial"},
                       LowerMultinomial);
  kernels.AddForValues({"RandomShuffle", "StatelessShuffle"}, LowerShuffle);
  kernels.AddForValues({"RandomStandardNormal"},
                       LowerStateful<&RandomBits::Normal, FreshNormal>);
  kernels.AddForValues({"RandomUniform"},
                       LowerStateful<&RandomBits::Uniform, FreshUniform>);
  kernels.AddForValues({"RandomUniformInt"}, LowerUniformInt);
  kernels.AddForValues(
      {"TruncatedNormal"},
      LowerStateful<&RandomBits::TruncatedNormal, FreshTruncatedNormal>);
}

}  // namespace hlopipe::kernels
