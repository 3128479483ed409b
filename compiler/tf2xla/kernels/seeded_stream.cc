#include "compiler/tf2xla/kernels/seeded_stream.h"

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "compiler/tf2xla/kernels/arithmetic.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"

namespace hlopipe::kernels {
namespace {

using internal::NodeContext;
using internal::Region;
using internal::Resource;

// The backend's random state before it has been used, in XLA and here.
constexpr uint64_t kFirstState = 0x7012395;
// Odd, and so large that the streams of successive runs lie far apart.
constexpr uint64_t kRunStride = 0x9e3779b97f4a7c15;

// The node's annotations, for what it emits outside its own region.
Annotations WithoutSharding(const NodeContext& ctx) {
  Annotations annotations = ctx.builder()->annotations();
  annotations.sharding = {};
  return annotations;
}

// Where the streams start in this run of the module: at 0 in the first.
XlaOp StartOfRun(NodeContext& ctx) {
  XlaOp& start = ctx.lowering().memo().stream_start;
  if (start.valid()) return start;
  XlaBuilder* entry = &ctx.lowering().entry().builder();
  XlaScopedAnnotationsAssignment scope(entry, WithoutSharding(ctx));
  const XlaOp state = entry->AddInstruction(
      Opcode::kRngGetAndUpdateState, {},
      Properties::Of(entry->context(), field::kDelta, int64_t{1}),
      entry->MakeShape(ElementType::kU64, {2}));
  // It comes before any `rng`, which moves the same state on.
  if (Instruction* first = entry->computation()->first();
      entry->first_error().ok() && first != state.instruction())
    entry->module().Move(state.instruction(), first);
  start = (SliceAt(state, 0, 0) - ConstantR0(entry, kFirstState)) *
          ConstantR0(entry, kRunStride);
  return start;
}

XlaOp Position(Region& region, Resource& counter) {
  return region.Capture(std::get<XlaOp>(region.Read(counter)));
}

// Gives the first of the counter's next `blocks`, and moves it past them.
XlaOp Take(NodeContext& ctx, Resource& counter, uint64_t blocks) {
  const auto advance = [&](Region& region) {
    XlaBuilder* builder = &region.builder();
    XlaScopedAnnotationsAssignment scope(builder, WithoutSharding(ctx));
    const XlaOp before = Position(region, counter);
    region.Write(counter, before + ConstantR0(builder, blocks));
    return before;
  };
  Region& region = ctx.region();
  if (region.loop_body() == nullptr) return advance(region);
  // A condition cannot write, but it runs once before the loop and once after
  // each iteration, so the counter is moved on there, ahead of time.
  advance(*region.parent());
  advance(*region.loop_body());
  return Position(region, counter) - ConstantR0(ctx.builder(), blocks);
}

}  // namespace

std::optional<RandomBits> ReserveSeededBits(NodeContext& ctx, uint64_t blocks) {
  const auto seed = static_cast<uint64_t>(ctx.Attr<int64_t>("seed"));
  const auto seed2 = static_cast<uint64_t>(ctx.Attr<int64_t>("seed2"));
  const Region* body = ctx.region().loop_body();
  const Region& writer = body != nullptr ? *body : ctx.region();
  if ((seed == 0 && seed2 == 0) || writer.is_read_only()) return std::nullopt;
  // As a resource, the counter is carried through the loops around the node.
  Resource& counter = ctx.lowering().AddResource(
      {std::string(ctx.name()), &ctx.lowering().entry(), StartOfRun(ctx)});
  const XlaOp now = Take(ctx, counter, blocks);
  XlaBuilder* builder = ctx.builder();
  return RandomBits(
      RngAlgorithm::kPhilox,
      ConcatInDim(builder,
                  {ConstantR1<uint64_t>(builder, {seed}), Reshape(now, {1}),
                   ConstantR1<uint64_t>(builder, {seed2})},
                  0));
}

}  // namespace hlopipe::kernels
