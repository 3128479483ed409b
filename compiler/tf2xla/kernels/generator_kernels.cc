// The ops of tf.random.Generator, whose state is a variable of int64: the words
// of the counter, and then the key.

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/random_source.h"
#include "compiler/tf2xla/node_context.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/checks.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

using enum ElementType;
using internal::NodeContext;

// The first two inputs: the variable and the algorithm.
struct Generator {
  XlaOp stored;
  int64_t counter_words;
  RandomSource source;
};

absl::StatusOr<Generator> ReadGenerator(const NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp stored, ctx.ReadVariable(0));
  HLOPIPE_ASSIGN_OR_RETURN(const RngAlgorithm algorithm,
                           AlgorithmInput(ctx, 1));
  const int64_t words = CounterWords(algorithm);
  if (stored.type() != kS64 || stored.rank() != 1 || stored.dim(0) <= words) {
    return InvalidArgument("the state must be at least s64[", words + 1,
                           "], not ", stored.shape());
  }
  const XlaOp state = ConcatInDim(ctx.builder(),
                                  {SliceInDim(stored, words, words + 1, 1, 0),
                                   SliceInDim(stored, 0, words, 1, 0)},
                                  0);
  return Generator{stored,
                   words,
                   {algorithm, BitcastConvertType(state, kU64),
                    ctx.lowering().must_compile()}};
}

absl::Status StoreCounter(const NodeContext& ctx, const Generator& generator) {
  const auto& [stored, words, source] = generator;
  const XlaOp counter = SliceInDim(source.state(), 1, words + 1, 1, 0);
  return ctx.AssignVariable(
      0, ConcatInDim(ctx.builder(),
                     {BitcastConvertType(counter, kS64),
                      SliceInDim(stored, words, stored.dim(0), 1, 0)},
                     0));
}

// RngReadAndSkip also gives the old state, filled up to the longest there is.
absl::Status LowerSkip(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(Generator generator, ReadGenerator(ctx));
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(ctx.Input(2), 0, "delta"));
  generator.source.Skip(BitcastConvertType(ctx.Input(2), kU64));
  HLOPIPE_RETURN_IF_ERROR(StoreCounter(ctx, generator));
  if (ctx.num_outputs() == 0) return absl::OkStatus();
  const int64_t words = generator.counter_words;
  return ctx.Return(PadInDim(SliceInDim(generator.stored, 0, words + 1, 1, 0),
                             Zero(ctx.builder(), kS64), 0, 0,
                             CounterWords(RngAlgorithm::kPhilox) - words));
}

template <XlaOp (RandomSource::*kDraw)(Shape)>
absl::Status LowerDraw(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(Generator generator, ReadGenerator(ctx));
  HLOPIPE_ASSIGN_OR_RETURN(const Shape shape, ShapeInput(ctx, 2));
  HLOPIPE_RETURN_IF_ERROR(ctx.Return((generator.source.*kDraw)(shape)));
  return StoreCounter(ctx, generator);
}

absl::Status LowerUniformInt(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(Generator generator, ReadGenerator(ctx));
  HLOPIPE_ASSIGN_OR_RETURN(const Shape shape, ShapeInput(ctx, 2));
  for (const XlaOp bound : ctx.Inputs(3))
    HLOPIPE_RETURN_IF_ERROR(ExpectRank(bound, 0, "minval and maxval"));
  HLOPIPE_RETURN_IF_ERROR(ctx.Return(
      generator.source.IntegersBetween(ctx.Input(3), ctx.Input(4), shape)));
  return StoreCounter(ctx, generator);
}

}  // namespace

void AddGeneratorKernels(KernelRegistry& kernels) {
  kernels.AddForValues({"RngReadAndSkip", "RngSkip"}, LowerSkip);
  kernels.AddForValues({"StatefulStandardNormalV2"},
                       LowerDraw<&RandomSource::Normal>);
  kernels.AddForValues({"StatefulTruncatedNormal"},
                       LowerDraw<&RandomSource::TruncatedNormal>);
  kernels.AddForValues({"StatefulUniform"}, LowerDraw<&RandomSource::Uniform>);
  kernels.AddForValues({"StatefulUniformFullInt"},
                       LowerDraw<&RandomSource::Integers>);
  kernels.AddForValues({"StatefulUniformInt"}, LowerUniformInt);
}

}  // namespace hlopipe::kernels
