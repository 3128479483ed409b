// Random numbers. Stateless ops give TensorFlow's values, except for truncated
// normals, which it finds by rejection. Stateful ops become `rng`, whose values
// are the backend's choice whatever the node's seeds.

#include <cstdint>
#include <numbers>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/arithmetic.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/indexing.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "compiler/tf2xla/kernels/random_bits.h"
#include "compiler/tf2xla/kernels/special_functions.h"
#include "compiler/tf2xla/kernels/window_geometry.h"
#include "compiler/tf2xla/kernels/windows.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

using enum ElementType;

// TensorFlow's numbers for the algorithms.
constexpr int32_t kPhilox = 1;
constexpr int32_t kThreeFry = 2;
constexpr int32_t kAutomatic = 3;

absl::StatusOr<RandomBits> ReadSeed(const KernelContext& ctx, int i) {
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(ctx.Input(i), {2}, "the seed"));
  return RandomBits::FromSeed(ctx.Input(i));
}

// After the shape comes a seed or, in V2 ops, a key, a counter and an
// algorithm.
absl::StatusOr<RandomBits> ReadGenerator(const KernelContext& ctx) {
  if (!ctx.op().ends_with("V2")) return ReadSeed(ctx, 1);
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

// The standard normal distribution within [-2, 2], from a uniform one.
XlaOp TruncatedNormal(XlaOp uniform) {
  constexpr double kMass = 0.9544997361036416;
  return Clamp(-2, Erfinv(uniform * (2 * kMass) - kMass) * std::numbers::sqrt2,
               2);
}

using Sampler =
    absl::FunctionRef<XlaOp(const RandomBits&, ElementType, int64_t count)>;

absl::Status Sample(KernelContext& ctx, Sampler sampler) {
  HLOPIPE_ASSIGN_OR_RETURN(const Shape shape, ReadShape(ctx));
  HLOPIPE_ASSIGN_OR_RETURN(const RandomBits bits, ReadGenerator(ctx));
  return ReturnRounded(
      ctx, Reshape(sampler(bits, shape.type(), shape.element_count()),
                   shape.dims()));
}

Kernel Sampling(XlaOp (RandomBits::*draw)(ElementType, int64_t) const) {
  return [draw](KernelContext& ctx) { return Sample(ctx, draw); };
}

absl::Status LowerStatelessTruncatedNormal(KernelContext& ctx) {
  return Sample(ctx,
                [](const RandomBits& bits, ElementType type, int64_t count) {
                  return TruncatedNormal(bits.Uniform(WideType(type), count));
                });
}

absl::Status LowerStatelessUniformInt(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<XlaOp> bounds, ReadBounds(ctx));
  return Sample(ctx, [&](const RandomBits& bits, ElementType type,
                         int64_t count) {
    const ElementType word = IntegerType(BitWidth(type), /*is_signed=*/false);
    const XlaOp width = BitcastConvertType(bounds[1] - bounds[0], word);
    return BitcastConvertType(bits.Integers(word, count) % width, type) +
           bounds[0];
  });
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

Kernel Stateful(XlaOp (*draw)(XlaBuilder*, Shape)) {
  return [draw](KernelContext& ctx) -> absl::Status {
    HLOPIPE_ASSIGN_OR_RETURN(const Shape shape, ReadShape(ctx));
    return ReturnRounded(ctx, draw(ctx.builder(), shape));
  };
}

XlaOp FreshNormal(XlaBuilder* builder, Shape shape) {
  const ElementType type = WideType(shape.type());
  return RngNormal(Zero(builder, type), One(builder, type),
                   shape.WithElementType(type));
}

XlaOp FreshTruncatedNormal(XlaBuilder* builder, Shape shape) {
  return TruncatedNormal(
      FreshUniform(builder, shape.WithElementType(WideType(shape.type()))));
}

absl::Status LowerUniformInt(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Shape shape, ReadShape(ctx));
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<XlaOp> bounds, ReadBounds(ctx));
  return ctx.Return(RngUniform(bounds[0], bounds[1], shape));
}

// Finds uniform numbers in each row's cumulative distribution.
absl::Status LowerMultinomial(KernelContext& ctx) {
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(ctx.Input(0), 2, "the logits"));
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t samples, ctx.ConstantInt(1));
  const int64_t batch = ctx.Input(0).dim(0);
  const int64_t classes = ctx.Input(0).dim(1);
  if (classes == 0 || CheckedElementCount({batch, samples}) < 0)
    return InvalidArgument("cannot draw ", samples, " samples from ",
                           ctx.InputShape(0));
  XlaOp uniform;
  if (ctx.num_inputs() == 3) {
    HLOPIPE_ASSIGN_OR_RETURN(const RandomBits bits, ReadSeed(ctx, 2));
    uniform = Reshape(bits.Uniform(kF64, batch * samples), {batch, samples});
  } else {
    uniform = FreshUniform(ctx.builder(),
                           ctx.builder()->MakeShape(kF32, {batch, samples}));
  }
  XlaOp logits = ConvertElementType(ctx.Input(0), uniform.type());
  logits = Select(IsFinite(logits), logits, -kInfinity);
  const WindowDims running = {{},
                              {.size = classes, .padding_low = classes - 1}};
  const XlaOp totals =
      WindowSum(Exp(Sub(logits, MaxOver(logits, {1}), {0})), running);
  const XlaOp targets = Mul(uniform, SliceAt(totals, 1, classes - 1), {0});
  const XlaOp passed =
      Le(BroadcastInDim(totals, {batch, samples, classes}, {0, 2}), targets,
         {0, 1});
  return ctx.Return(SumOver(ConvertElementType(passed, ctx.OutputType()), {2}));
}

// Sorts the rows by random keys.
absl::Status LowerShuffle(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  if (x.rank() == 0 || x.dim(0) < 2) return ctx.Return(x);
  XlaBuilder* builder = ctx.builder();
  const XlaOp keys = RngUniform(Zero(builder, kS64), MaxValue(builder, kS64),
                                builder->MakeShape(kS64, {x.dim(0)}));
  const Shape scalar = builder->MakeShape(kS64);
  const XlaComputation by_key =
      BuildComputation(builder, "by_key", {scalar, scalar, scalar, scalar},
                       [](XlaOps p, XlaBuilder*) { return Lt(p[0], p[1]); });
  return ctx.Return(GatherAlong(
      x, GetTupleElement(Sort({keys, IndicesLike(keys, 0, kS64)}, by_key), 1),
      0));
}

}  // namespace

void AddRandomKernels(KernelRegistry& kernels) {
  for (const char* version : {"", "V2"}) {
    const auto add = [&](std::string_view name, Kernel kernel) {
      kernels.Add(absl::StrCat("Stateless", name, version), std::move(kernel));
    };
    add("RandomNormal", Sampling(&RandomBits::Normal));
    add("RandomUniform", Sampling(&RandomBits::Uniform));
    add("RandomUniformFullInt", Sampling(&RandomBits::Integers));
    add("RandomUniformInt", LowerStatelessUniformInt);
    add("TruncatedNormal", LowerStatelessTruncatedNormal);
  }
  kernels.Add("StatelessRandomGetAlg", [](KernelContext& ctx) {
    return ctx.Return(ConstantR0(ctx.builder(), kPhilox));
  });
  kernels.Add("StatelessRandomGetKeyCounter", LowerGetKeyCounter);
  kernels.Add("StatelessRandomGetKeyCounterAlg", LowerGetKeyCounter);
  kernels.Add("StatelessMultinomial", LowerMultinomial);

  kernels.Add("Multinomial", LowerMultinomial);
  kernels.Add("RandomShuffle", LowerShuffle);
  kernels.Add("RandomStandardNormal", Stateful(FreshNormal));
  kernels.Add("RandomUniform", Stateful(FreshUniform));
  kernels.Add("RandomUniformInt", LowerUniformInt);
  kernels.Add("TruncatedNormal", Stateful(FreshTruncatedNormal));
}

}  // namespace hlopipe::kernels
