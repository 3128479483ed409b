// Random numbers. Stateless ops give TensorFlow's values (random_source.h), and
// so do stateful ones with a seed (seeded_stream.h). The others become `rng`,
// whose values are the backend's choice.

#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "compiler/tf2xla/kernels/random_source.h"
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

// Philox, from the two integers that stateless ops take as their seed.
absl::StatusOr<RandomSource> ReadSeed(const NodeContext& ctx, int i) {
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(ctx.Input(i), {2}, "the seed"));
  XlaBuilder* builder = ctx.builder();
  const bool compiled = ctx.lowering().must_compile();
  // The bridge keeps only the low half of each.
  const XlaOp counter = ConvertElementType(
      compiled ? ConvertElementType(ctx.Input(i), kU32) : ctx.Input(i), kU64);
  // The seed is scrambled by one block of Philox under a fixed key.
  const XlaOp key = ConstantR1<uint64_t>(builder, {0x02461e293ec8f720});
  const XlaOp block =
      RandomBits(RngAlgorithm::kPhilox, ConcatInDim(builder, {key, counter}, 0))
          .Integers(kU64, 2);
  return RandomSource(RngAlgorithm::kPhilox,
                      Pad(block, ScalarLike(block, 0), {{.interior = 1}}),
                      compiled);
}

// After the first input come a key, a counter and an algorithm.
absl::StatusOr<RandomSource> ReadKeyAndCounter(const NodeContext& ctx,
                                               bool compiled) {
  HLOPIPE_ASSIGN_OR_RETURN(const RngAlgorithm algorithm,
                           AlgorithmInput(ctx, 3));
  const int64_t words = CounterWords(algorithm);
  const XlaOp counter = ctx.Input(2);
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(ctx.Input(1), {1}, "the key"));
  if (counter.rank() != 1 || counter.dim(0) < words)
    return InvalidArgument("the counter must have ", words, " words, not be ",
                           counter.shape());
  return RandomSource(
      algorithm,
      ConcatInDim(ctx.builder(),
                  {ctx.Input(1), SliceInDim(counter, 0, words, 1, 0)}, 0),
      compiled);
}

absl::StatusOr<RandomSource> ReadStatelessSource(const NodeContext& ctx) {
  return ctx.op().ends_with("V2")
             ? ReadKeyAndCounter(ctx, ctx.lowering().must_compile())
             : ReadSeed(ctx, 1);
}

// Nullopt if the node has no seed. The bridge ignores seeds, so the numbers are
// always those of the ordinary kernel.
std::optional<RandomSource> SeededSource(NodeContext& ctx, Shape shape) {
  const std::optional<RandomBits> bits =
      ReserveSeededBits(ctx, kBlocksPerNumber * shape.element_count());
  if (!bits) return std::nullopt;
  return RandomSource(RngAlgorithm::kPhilox, bits->state(), /*compiled=*/false);
}

// The last two inputs.
absl::StatusOr<std::vector<XlaOp>> ReadBounds(const KernelContext& ctx) {
  std::vector<XlaOp> bounds = ctx.Inputs(ctx.num_inputs() - 2);
  for (const XlaOp bound : bounds)
    HLOPIPE_RETURN_IF_ERROR(ExpectRank(bound, 0, "minval and maxval"));
  return bounds;
}

ElementType WideType(ElementType type) { return type == kF64 ? kF64 : kF32; }

using Draw = XlaOp (RandomSource::*)(Shape);

template <Draw kDraw>
absl::Status LowerStateless(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Shape shape, ShapeInput(ctx, 0));
  HLOPIPE_ASSIGN_OR_RETURN(RandomSource source, ReadStatelessSource(ctx));
  return ctx.Return((source.*kDraw)(shape));
}

absl::Status LowerStatelessUniformInt(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<XlaOp> bounds, ReadBounds(ctx));
  HLOPIPE_ASSIGN_OR_RETURN(const Shape shape, ShapeInput(ctx, 0));
  HLOPIPE_ASSIGN_OR_RETURN(RandomSource source, ReadStatelessSource(ctx));
  return ctx.Return(source.IntegersBetween(bounds[0], bounds[1], shape));
}

absl::Status LowerGetKeyCounter(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const RandomSource source, ReadSeed(ctx, 0));
  std::vector<XlaOp> outputs = {SliceInDim(source.state(), 0, 1, 1, 0),
                                SliceInDim(source.state(), 1, 3, 1, 0),
                                ConstantR0<int32_t>(ctx.builder(), kPhiloxId)};
  outputs.resize(ctx.num_outputs());
  return ctx.Return(outputs);
}

// Rounds up with a probability that is the number's fraction. Only the bridge
// has this op.
absl::Status LowerStochasticCast(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(RandomSource source,
                           ReadKeyAndCounter(ctx, /*compiled=*/true));
  const XlaOp noise =
      source.CompiledUniform(ctx.Input(0).type(), ctx.Input(0).dims());
  const XlaOp x = ConvertElementType(ctx.Input(0), noise.type());
  const XlaOp rounded = Floor(Select(Lt(x, 0), x + noise, x + 1 - noise));
  return ReturnRounded(ctx, Select(Eq(x, Floor(x)), x, rounded));
}

absl::Status LowerBitGenerator(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(RngAlgorithm algorithm, AlgorithmInput(ctx, 0));
  if (*ctx.ConstantInt(0) == kAutomaticId) algorithm = RngAlgorithm::kDefault;
  HLOPIPE_ASSIGN_OR_RETURN(const Shape shape, ShapeInput(ctx, 2));
  const ElementType word =
      IntegerType(BitWidth(shape.type()), /*is_signed=*/false);
  const XlaOp both =
      RngBitGenerator(algorithm, ctx.Input(1), shape.WithElementType(word));
  return ctx.Return(
      {GetTupleElement(both, 0),
       BitcastConvertType(GetTupleElement(both, 1), shape.type())});
}

XlaOp FreshUniform(XlaBuilder* builder, Shape shape) {
  return RngUniform(Zero(builder, shape.type()), One(builder, shape.type()),
                    shape);
}

template <Draw kSeeded, XlaOp (*kFresh)(XlaBuilder*, Shape)>
absl::Status LowerStateful(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Shape shape, ShapeInput(ctx, 0));
  std::optional<RandomSource> source = SeededSource(ctx, shape);
  return ReturnRounded(
      ctx, source ? ((*source).*kSeeded)(shape) : kFresh(ctx.builder(), shape));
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
  HLOPIPE_ASSIGN_OR_RETURN(const Shape shape, ShapeInput(ctx, 0));
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<XlaOp> bounds, ReadBounds(ctx));
  std::optional<RandomSource> source = SeededSource(ctx, shape);
  return ctx.Return(source
                        ? source->IntegersBetween(bounds[0], bounds[1], shape)
                        : RngUniform(bounds[0], bounds[1], shape));
}

// The last four inputs are the parameters.
absl::Status LowerParameterizedNormal(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Shape shape, ShapeInput(ctx, 0));
  const bool is_stateless = ctx.op().starts_with("Stateless");
  // To the ordinary kernel with state, a vector has a number for each row.
  const bool by_row = !is_stateless && !ctx.lowering().must_compile();
  std::vector<XlaOp> parts = ctx.Inputs(ctx.num_inputs() - 4);
  for (XlaOp& part : parts) {
    part = by_row && part.rank() == 1 ? BroadcastInDim(part, shape.dims(), {0})
                                      : BroadcastTo(part, shape.dims());
  }
  const Truncation truncation = {parts[0], parts[1], parts[2], parts[3]};
  std::optional<RandomSource> source;
  if (is_stateless) {
    HLOPIPE_ASSIGN_OR_RETURN(source, ReadSeed(ctx, 1));
  } else {
    source = SeededSource(ctx, shape);
  }
  if (source) return ctx.Return(source->TruncatedNormal(truncation, shape));
  return ctx.Return(TruncatedQuantile(
      FreshUniform(ctx.builder(),
                   shape.WithElementType(WideType(shape.type()))),
      truncation));
}

// The bridge takes the greatest logit, after adding noise of Gumbel's
// distribution.
XlaOp CompiledSamples(XlaOp logits, int64_t samples, RandomSource source,
                      ElementType index_type) {
  const XlaOp uniform = source.CompiledUniform(
      WideType(logits.type()), {logits.dim(0), samples, logits.dim(1)});
  const XlaOp positive = Max(uniform, std::numeric_limits<float>::min());
  const XlaOp noise = ConvertElementType(Log(-Log(positive)), logits.type());
  return ArgMaxOver(Sub(logits, noise, {0, 2}), 2, index_type);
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
    HLOPIPE_ASSIGN_OR_RETURN(const RandomSource source, ReadSeed(ctx, 2));
    if (ctx.lowering().must_compile()) {
      return ctx.Return(
          CompiledSamples(ctx.Input(0), samples, source, ctx.OutputType()));
    }
    bits = source.bits();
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
    HLOPIPE_ASSIGN_OR_RETURN(const RandomSource source,
                             ReadKeyAndCounter(ctx, /*compiled=*/false));
    bits = source.bits();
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
    const auto add = [&](std::string_view name,
                         KernelRegistry::ValueKernel kernel) {
      kernels.AddForValues({absl::StrCat("Stateless", name, version)}, kernel);
    };
    add("RandomNormal", LowerStateless<&RandomSource::Normal>);
    add("RandomUniform", LowerStateless<&RandomSource::Uniform>);
    add("RandomUniformFullInt", LowerStateless<&RandomSource::Integers>);
    add("RandomUniformInt", LowerStatelessUniformInt);
    add("TruncatedNormal", LowerStateless<&RandomSource::TruncatedNormal>);
  }
  kernels.Add("StatelessRandomGetAlg", [](KernelContext& ctx) {
    return ctx.Return(ConstantR0<int32_t>(ctx.builder(), kPhiloxId));
  });
  kernels.AddForValues(
      {"StatelessRandomGetKeyCounter", "StatelessRandomGetKeyCounterAlg"},
      LowerGetKeyCounter);
  kernels.AddForValues({"StochasticCastToInt"}, LowerStochasticCast);
  kernels.Add("XlaRngBitGenerator", LowerBitGenerator);

  kernels.AddForValues(
      {"ParameterizedTruncatedNormal", "StatelessParameterizedTruncatedNormal"},
      LowerParameterizedNormal);
  kernels.AddForValues({"Multinomial", "StatelessMultinomial"},
                       LowerMultinomial);
  kernels.AddForValues({"RandomShuffle", "StatelessShuffle"}, LowerShuffle);
  kernels.AddForValues({"RandomStandardNormal"},
                       LowerStateful<&RandomSource::Normal, FreshNormal>);
  kernels.AddForValues({"RandomUniform"},
                       LowerStateful<&RandomSource::Uniform, FreshUniform>);
  kernels.AddForValues({"RandomUniformInt"}, LowerUniformInt);
  kernels.AddForValues(
      {"TruncatedNormal"},
      LowerStateful<&RandomSource::TruncatedNormal, FreshTruncatedNormal>);
}

}  // namespace hlopipe::kernels
