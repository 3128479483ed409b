#include "compiler/tf2xla/kernels/seeded_stream.h"

#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <variant>
#include <vector>

#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/random_bits.h"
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
XlaOp Take(const NodeContext& ctx, Region& region, Resource& counter,
           uint64_t blocks) {
  const auto advance = [&](Region& writer) {
    XlaBuilder* builder = &writer.builder();
    XlaScopedAnnotationsAssignment scope(builder, WithoutSharding(ctx));
    const XlaOp before = Position(writer, counter);
    writer.Write(counter, before + ConstantR0(builder, blocks));
    return before;
  };
  if (region.loop_body() == nullptr) return advance(region);
  // A condition cannot write, but it runs once before the loop and once after
  // each iteration, so the counter is moved on there, ahead of time.
  advance(*region.parent());
  advance(*region.loop_body());
  XlaScopedAnnotationsAssignment scope(&region.builder(), WithoutSharding(ctx));
  return Position(region, counter) - ConstantR0(&region.builder(), blocks);
}

// The node's counter. As a resource, it is carried through the loops around the
// node. It cannot leave a loop's condition, so for what is nested in one, each
// evaluation of that starts a counter of its own, far from the last.
Resource& MakeCounter(NodeContext& ctx) {
  std::vector<Region*> conditions;
  for (Region* outer = ctx.region().parent(); outer != nullptr;
       outer = outer->parent()) {
    if (outer->loop_body() != nullptr) conditions.push_back(outer);
  }
  const auto add = [&](Region* home, XlaOp start) {
    return &ctx.lowering().AddResource({std::string(ctx.name()), home, start});
  };
  Resource* counter = add(&ctx.lowering().entry(), StartOfRun(ctx));
  uint64_t stride = kRunStride;
  for (Region* condition : std::views::reverse(conditions)) {
    stride *= kRunStride;
    counter = add(condition, Take(ctx, *condition, *counter, stride));
  }
  return *counter;
}

}  // namespace

std::optional<RandomBits> ReserveSeededBits(NodeContext& ctx, uint64_t blocks) {
  const auto seed = static_cast<uint64_t>(ctx.Attr<int64_t>("seed"));
  const auto seed2 = static_cast<uint64_t>(ctx.Attr<int64_t>("seed2"));
  if ((seed == 0 && seed2 == 0) || ctx.region().is_stateless())
    return std::nullopt;
  const XlaOp now = Take(ctx, ctx.region(), MakeCounter(ctx), blocks);
  XlaBuilder* builder = ctx.builder();
  return RandomBits(
      RngAlgorithm::kPhilox,
      ConcatInDim(builder,
                  {ConstantR1<uint64_t>(builder, {seed}), Reshape(now, {1}),
                   ConstantR1<uint64_t>(builder, {seed2})},
                  0));
}

}  // namespace hlopipe::kernels
