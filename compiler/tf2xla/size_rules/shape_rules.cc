// Ops that tell sizes, state them, or compute with them.

#include <cstdint>
#include <limits>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/array_operands.h"
#include "compiler/tf2xla/size_rules/padded_ops.h"
#include "compiler/tf2xla/size_rules/size_rules.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/checks.h"

namespace hlopipe::size_rules {
namespace {

XlaOp AsVector(const DynamicContext& ctx, SizeSpan sizes, ElementType type) {
  std::vector<XlaOp> values;
  for (const Size& size : sizes) values.push_back(size.value);
  return VectorOf(ctx.builder(), values, type);
}

absl::Status ShapeRule(DynamicContext& ctx) {
  const KernelContext& node = ctx.node();
  for (int i = 0; i < node.num_inputs(); ++i)
    node.SetOutput(i, AsVector(ctx, ctx.Input(i).sizes, node.OutputType(i)));
  return absl::OkStatus();
}

absl::Status SizeRule(DynamicContext& ctx) {
  return ctx.node().Return(ConvertElementType(
      ProductOf(ctx, ctx.Input(0).sizes).value, ctx.node().OutputType()));
}

absl::Status RankRule(DynamicContext& ctx) {
  return ctx.node().Return(ctx.Fixed(ctx.Input(0).rank()).value);
}

// TensorFlow fails if a size is not the one that is stated.
absl::Status EnsureShapeRule(DynamicContext& ctx) {
  const PaddedArray x = ctx.Input(0);
  const auto dims = ctx.node().Attr<PartialDims>("shape");
  if (!dims) return ctx.Return(x);
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(x, dims->size(), "input"));
  Sizes stated = x.sizes;
  for (int64_t d = 0; d < x.rank(); ++d) {
    if ((*dims)[d] >= 0) stated[d] = ctx.Fixed((*dims)[d]);
  }
  HLOPIPE_ASSIGN_OR_RETURN(const Sizes sizes, CommonSizes(x.sizes, stated));
  return ctx.Return({x.data, sizes});
}

// Numbers of a shape that no array gets, so that they need no bound.
absl::StatusOr<Sizes> LooseSizes(const DynamicContext& ctx, int i) {
  HLOPIPE_ASSIGN_OR_RETURN(const auto scalars, ScalarsInput(ctx, i, "a shape"));
  Sizes sizes;
  for (const XlaOp scalar : scalars)
    sizes.push_back(ctx.AtMost(scalar, std::numeric_limits<int32_t>::max()));
  return sizes;
}

absl::Status BroadcastArgsRule(DynamicContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Sizes a, LooseSizes(ctx, 0));
  HLOPIPE_ASSIGN_OR_RETURN(const Sizes b, LooseSizes(ctx, 1));
  HLOPIPE_ASSIGN_OR_RETURN(const Sizes sizes, BroadcastSizes(ctx, a, b));
  return ctx.node().Return(AsVector(ctx, sizes, ctx.node().OutputType()));
}

// A gradient is summed over the dimensions in which its operand has the size 1,
// unless both shapes are equal. A sum over one element changes nothing, so the
// note for the sum leaves out the dimensions that cannot have grown.
absl::Status BroadcastGradientArgsRule(DynamicContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Sizes a, LooseSizes(ctx, 0));
  HLOPIPE_ASSIGN_OR_RETURN(const Sizes b, LooseSizes(ctx, 1));
  HLOPIPE_ASSIGN_OR_RETURN(const Sizes sizes, BroadcastSizes(ctx, a, b));
  XlaBuilder* builder = ctx.builder();
  XlaOp differ = ConstantR0(builder, a.size() != b.size());
  for (size_t d = 0; a.size() == b.size() && d < a.size(); ++d)
    differ = differ | Ne(a[d].value, b[d].value);
  for (const int i : {0, 1}) {
    const Sizes& given = i == 0 ? a : b;
    const Sizes own =
        JoinSizes({Sizes(sizes.size() - given.size(), ctx.Fixed(1)), given});
    std::vector<XlaOp> is_one, has_grown;
    for (size_t d = 0; d < own.size(); ++d) {
      is_one.push_back(Eq(own[d].value, 1));
      has_grown.push_back(ctx.AreEqual(own[d], sizes[d])
                              ? ConstantR0(builder, false)
                              : is_one.back());
    }
    PaddedArray axes =
        PlacesOf(ctx, VectorOf(builder, is_one, ElementType::kPred) & differ);
    axes.data = ConvertElementType(axes.data, ctx.node().OutputType(i));
    const XlaOp list = Pack(axes);
    ctx.node().SetOutput(i, list);
    if (!ctx.node().TryConstant(list)) ctx.NoteAxes(list, has_grown);
  }
  return absl::OkStatus();
}

absl::Status ConcatOffsetRule(DynamicContext& ctx) {
  const KernelContext& node = ctx.node();
  HLOPIPE_ASSIGN_OR_RETURN(auto offset, ScalarsInput(ctx, 1, "shape"));
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t axis,
                           kernels::AxisInput(node, 0, offset.size()));
  for (XlaOp& along : offset) along = IntLike(along, 0);
  for (int i = 0; i < node.num_outputs(); ++i) {
    HLOPIPE_ASSIGN_OR_RETURN(const auto dims,
                             ScalarsInput(ctx, 1 + i, "shape"));
    if (dims.size() != offset.size())
      return InvalidArgument("shape ", i, " has another rank than the first");
    node.SetOutput(i, VectorOf(ctx.builder(), offset, node.OutputType(i)));
    offset[axis] = offset[axis] + dims[axis];
  }
  return absl::OkStatus();
}

absl::Status SetBoundRule(DynamicContext& ctx) {
  const KernelContext& node = ctx.node();
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(node.Input(0), 0, "input"));
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t bound, node.ConstantInt(1));
  return node.Return(Min(node.Input(0), bound));
}

// With a third input the dimension gets that size, and otherwise its bound.
absl::Status SetDimensionRule(DynamicContext& ctx) {
  const KernelContext& node = ctx.node();
  PaddedArray x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t d,
                           kernels::AxisInput(node, 1, x.rank()));
  const int64_t bound = x.sizes[d].bound;
  x.sizes[d] = ctx.Fixed(bound);
  if (node.num_inputs() == 2) return ctx.Return(x);
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(node.Input(2), 0, "size"));
  // The bound stays, since the graph may go back to it.
  x.sizes[d] = {Clamp(0, node.Input(2), bound), bound, /*is_dynamic=*/true};
  return ctx.Return(x);
}

}  // namespace

void AddShapeRules(KernelRegistry& kernels) {
  kernels.AddSizeRule({"Shape", "ShapeN"}, ShapeRule);
  kernels.AddSizeRule({"Size"}, SizeRule);
  kernels.AddSizeRule({"Rank"}, RankRule);
  kernels.AddSizeRule({"EnsureShape"}, EnsureShapeRule);
  kernels.AddSizeRule({"BroadcastArgs"}, BroadcastArgsRule,
                      UnlessConstant(0, 2));
  kernels.AddSizeRule({"BroadcastGradientArgs"}, BroadcastGradientArgsRule,
                      UnlessConstant(0, 2));
  kernels.AddSizeRule({"ConcatOffset"}, ConcatOffsetRule,
                      [](const KernelContext& ctx) {
                        return UnlessConstant(1, ctx.num_outputs())(ctx);
                      });
  kernels.AddSizeRule({"XlaSetBound"}, SetBoundRule);
  kernels.AddSizeRule(
      {"XlaRemoveDynamicDimensionSize", "XlaSetDynamicDimensionSize"},
      SetDimensionRule);
}

}  // namespace hlopipe::size_rules
