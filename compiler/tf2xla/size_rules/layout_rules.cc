// Ops that give the same elements another shape or order, repeat or pad them.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/array_operands.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "compiler/tf2xla/size_rules/padded_ops.h"
#include "compiler/tf2xla/size_rules/size_rules.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/checks.h"
#include "hlo/decompose/indexing.h"
#include "hlo/ir/dim_lists.h"

namespace hlopipe::size_rules {
namespace {

using internal::Range;
using kernels::AxisInput;
using kernels::CanonicalAxis;

// The size that -1 stands for. Sizes that both shapes have cancel out, so that
// it is static where it can be, and right where one of them is zero.
Size InferredSize(const DynamicContext& ctx, Sizes all, SizeSpan known) {
  Sizes divisors;
  for (const Size& size : known) {
    const auto same = absl::c_find_if(
        all, [&](const Size& other) { return ctx.AreEqual(size, other); });
    if (same == all.end()) {
      divisors.push_back(size);
    } else {
      all.erase(same);
    }
  }
  if (divisors.empty()) return ProductOf(ctx, all);
  // Where both shapes have zeros, the other sizes decide.
  const XlaOp least =
      ConvertElementType(Eq(ProductOf(ctx, divisors).value, 0), kSizeType);
  for (Size& size : all) {
    if (ctx.ranges().Of(least).high == 0) break;
    size = ctx.AtMost(Max(size.value, least), std::max<int64_t>(size.bound, 1));
  }
  const Size count = ProductOf(ctx, all);
  XlaOp rest = count.value;
  for (const Size& divisor : divisors) rest = rest / Max(divisor.value, 1);
  return ctx.AtMost(rest, count.bound);
}

absl::Status ReshapeRule(DynamicContext& ctx) {
  const PaddedArray x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const auto wanted, ScalarsInput(ctx, 1, "shape"));
  std::optional<int64_t> inferred;
  // No size is more than the count of elements over the static ones. An empty
  // array, which may have any size, stays within its own bounds.
  int64_t limit = 1;
  for (const Size& size : x.sizes) limit *= std::max<int64_t>(size.bound, 1);
  int open = 0;
  for (const XlaOp size : wanted) {
    const Range range = ctx.ranges().Of(size);
    if (range.is_exact() && range.low > 0) limit /= range.low;
    open += !range.is_exact() || range.low < 0;
  }
  Sizes sizes;
  for (const XlaOp size : wanted) {
    const Range range = ctx.ranges().Of(size);
    if (range.is_exact() && range.low == -1 && !inferred) {
      inferred = sizes.size();
    } else if (range.high < 0) {
      return InvalidArgument("shape has the size ", range.high);
    } else {
      // That limit for each of several would raise the count to a power.
      if (open > 1)
        HLOPIPE_RETURN_IF_ERROR(ctx.Bounded(size, "the shape").status());
      sizes.push_back(range.is_exact() ? ctx.Fixed(range.low)
                                       : ctx.AtMost(size, limit));
    }
  }
  if (inferred) {
    const Size rest = InferredSize(ctx, x.sizes, sizes);
    sizes.insert(sizes.begin() + *inferred, rest);
  } else {
    // A size that is known only at run time may be the -1.
    const Sizes given = sizes;
    for (size_t d = 0; d < sizes.size(); ++d) {
      if (ctx.ranges().Of(wanted[d]).low >= 0) continue;
      Sizes others = given;
      others.erase(others.begin() + d);
      const Size rest = InferredSize(ctx, x.sizes, others);
      sizes[d] =
          AnyIsDynamic(others)
              ? ctx.AtMost(Select(Lt(wanted[d], 0), rest.value, given[d].value),
                           limit)
              : rest;
    }
  }
  if (!CommonSize(ProductOf(ctx, x.sizes), ProductOf(ctx, sizes)).ok()) {
    return InvalidArgument("cannot reshape ", ToString(x.sizes), " to ",
                           ToString(sizes));
  }
  return ctx.Return(Reshaped(ctx, x, sizes));
}

// A rank cannot be dynamic, so a dynamic size goes only if it is named.
absl::Status SqueezeRule(DynamicContext& ctx) {
  const PaddedArray x = ctx.Input(0);
  DimVector axes = ctx.node().Attr<DimVector>("squeeze_dims");
  Sizes sizes = x.sizes;
  for (int64_t& axis : axes) {
    HLOPIPE_ASSIGN_OR_RETURN(axis, CanonicalAxis(axis, x.rank()));
    HLOPIPE_ASSIGN_OR_RETURN(sizes[axis],
                             CommonSize(sizes[axis], ctx.Fixed(1)));
  }
  Sizes kept;
  for (int64_t d = 0; d < x.rank(); ++d) {
    const bool goes = axes.empty() ? !sizes[d].is_dynamic && sizes[d].bound == 1
                                   : absl::c_linear_search(axes, d);
    if (!goes) kept.push_back(sizes[d]);
  }
  return ctx.Return({Reshape(Fitted(x, sizes), BoundsOf(kept)), kept});
}

absl::Status ExpandDimsRule(DynamicContext& ctx) {
  PaddedArray x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t axis,
                           AxisInput(ctx.node(), 1, x.rank() + 1));
  x.sizes.insert(x.sizes.begin() + axis, ctx.Fixed(1));
  return ctx.Return({Reshape(x.data, BoundsOf(x.sizes)), x.sizes});
}

absl::StatusOr<DimVector> AxesInput(const DynamicContext& ctx, int i,
                                    int64_t rank) {
  HLOPIPE_ASSIGN_OR_RETURN(DimVector axes, ctx.node().ConstantInts(i));
  for (int64_t& axis : axes) {
    HLOPIPE_ASSIGN_OR_RETURN(axis, CanonicalAxis(axis, rank));
  }
  return axes;
}

absl::Status TransposeRule(DynamicContext& ctx) {
  const PaddedArray x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const auto results, ctx.RunKernel({{0, x.data}}));
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector order, AxesInput(ctx, 1, x.rank()));
  Sizes sizes;
  for (const int64_t d : order) sizes.push_back(x.sizes[d]);
  return ctx.Return({results[0], sizes});
}

// The kernel leaves the padding in front.
absl::Status ReverseRule(DynamicContext& ctx) {
  const PaddedArray x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const auto results, ctx.RunKernel({{0, x.data}}));
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector given, ctx.node().ConstantInts(1));
  std::vector<Stride> strides = WholeStrides(ctx, x.sizes);
  for (int64_t d = 0; d < x.rank(); ++d) {
    const bool is_reversed =
        ctx.node().op() == "Reverse"
            ? given[d] != 0
            : absl::c_linear_search(given, d) ||
                  absl::c_linear_search(given, d - x.rank());
    if (is_reversed) strides[d].start = x.sizes[d].bound - x.sizes[d].value;
  }
  return ctx.Return({Taken(ctx, results[0], strides), x.sizes});
}

absl::Status RollRule(DynamicContext& ctx) {
  PaddedArray x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const auto shifts, ScalarsInput(ctx, 1, "shift"));
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector axes, AxesInput(ctx, 2, x.rank()));
  if (shifts.size() != axes.size())
    return InvalidArgument("shift and axis must be equally long");
  for (size_t i = 0; i < axes.size(); ++i) {
    const Size& size = x.sizes[axes[i]];
    const XlaOp period = Max(size.value, 1);
    const XlaOp shift = ConvertElementType(
        shifts[i] % ConvertElementType(period, shifts[i].type()), kSizeType);
    const XlaOp places = Iota(ctx.builder(), kSizeType, size.bound);
    x.data = GatherAlong(x.data, (places + (period - shift)) % period, axes[i]);
  }
  return ctx.Return(x);
}

absl::Status BroadcastToRule(DynamicContext& ctx) {
  const PaddedArray x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(Sizes sizes, SizesInput(ctx, 1, "shape"));
  if (x.rank() > sizes.size()) {
    return InvalidArgument("cannot broadcast ", ToString(x.sizes), " to ",
                           ToString(sizes));
  }
  for (int64_t i = 1; i <= x.rank(); ++i) {
    const Size& own = x.sizes[x.rank() - i];
    Size& size = sizes[sizes.size() - i];
    if (own.is_dynamic || own.bound == 1) continue;
    HLOPIPE_ASSIGN_OR_RETURN(size, CommonSize(own, size));
  }
  return ctx.Return(
      {BroadcastTo(Stretched(ctx, x, sizes), BoundsOf(sizes)), sizes});
}

// The kernel repeats the static dimensions. A dynamic one has padding to skip.
absl::Status TileRule(DynamicContext& ctx) {
  const PaddedArray x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(Sizes multiples, SizesInput(ctx, 1, "multiples"));
  if (multiples.size() != x.rank())
    return InvalidArgument("multiples must have ", x.rank(), " entries");
  XlaOp data = x.data;
  Sizes sizes;
  for (int64_t d = 0; d < x.rank(); ++d) {
    sizes.push_back(ProductOf(ctx, {x.sizes[d], multiples[d]}));
    if (!x.sizes[d].is_dynamic || multiples[d].bound <= 1) continue;
    const XlaOp places = Iota(ctx.builder(), kSizeType, sizes[d].bound);
    data = GatherAlong(data, places % Max(x.sizes[d].value, 1), d);
    multiples[d] = ctx.Fixed(1);
  }
  HLOPIPE_ASSIGN_OR_RETURN(
      const auto results,
      ctx.RunKernel({{0, data}, {1, BoundsInput(ctx, 1, multiples)}}));
  return ctx.Return({results[0], sizes});
}

// What input 1 adds to the sizes of an array.
struct Margins {
  std::vector<XlaOp> low;  // s32[]
  Sizes padded;
};

absl::StatusOr<Margins> ReadMargins(const DynamicContext& ctx, SizeSpan sizes) {
  const XlaOp paddings = ctx.node().Input(1);
  HLOPIPE_RETURN_IF_ERROR(
      ExpectDims(paddings, {std::ssize(sizes), 2}, "paddings"));
  Margins margins;
  for (int64_t d = 0; d < std::ssize(sizes); ++d) {
    const std::vector<XlaOp> ends = kernels::ScalarsOf(SliceAt(paddings, 0, d));
    for (const XlaOp end : ends) {
      if (ctx.ranges().Of(end).high < 0)
        return InvalidArgument("paddings must not be negative");
    }
    const XlaOp size = ConvertElementType(sizes[d].value, paddings.type());
    margins.low.push_back(ConvertElementType(ends[0], kSizeType));
    XlaOp padded = ends[0] + size + ends[1];
    // A negative amount is an error, but could make the sum wrap around.
    if (std::isinf(ctx.ranges().Of(padded).high))
      padded = Max(ends[0], 0) + size + Max(ends[1], 0);
    HLOPIPE_ASSIGN_OR_RETURN(margins.padded.emplace_back(),
                             ctx.Bounded(padded, "the padded size"));
  }
  return margins;
}

absl::Status PadRule(DynamicContext& ctx) {
  const PaddedArray x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const Margins margins, ReadMargins(ctx, x.sizes));
  const KernelContext& node = ctx.node();
  const XlaOp fill = node.num_inputs() > 2 ? node.Input(2) : IntLike(x.data, 0);
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(fill, 0, "constant_values"));
  std::vector<Stride> strides;
  for (int64_t d = 0; d < x.rank(); ++d)
    strides.push_back({margins.low[d], x.sizes[d]});
  return ctx.Return(
      {Placed(ctx, x.data, strides, BoundsOf(margins.padded), fill),
       margins.padded});
}

// For each place of a padded dimension, the one that it mirrors.
XlaOp MirroredPlaces(const DynamicContext& ctx, XlaOp low, const Size& size,
                     const Size& padded) {
  const int margin = ctx.node().Attr<std::string_view>("mode") == "REFLECT";
  const XlaOp place = Iota(ctx.builder(), kSizeType, padded.bound) - low;
  return Select(Lt(place, 0), (margin - 1) - place,
                Select(Lt(place, size.value), place,
                       size.value * 2 - (1 + margin) - place));
}

absl::Status MirrorPadRule(DynamicContext& ctx) {
  PaddedArray x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const Margins margins, ReadMargins(ctx, x.sizes));
  for (int64_t d = 0; d < x.rank(); ++d) {
    if (ctx.AreEqual(x.sizes[d], margins.padded[d])) continue;
    x.data = GatherAlong(
        x.data,
        MirroredPlaces(ctx, margins.low[d], x.sizes[d], margins.padded[d]), d);
  }
  return ctx.Return({x.data, margins.padded});
}

absl::Status MirrorPadGradRule(DynamicContext& ctx) {
  PaddedArray x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(
      const PaddingConfig padding,
      kernels::PaddingInput(ctx.node(), 1, x.rank(), "paddings"));
  for (int64_t d = 0; d < x.rank(); ++d) {
    if (padding[d] == PaddingDim{}) continue;
    const Size padded = x.sizes[d];
    const Size size = ctx.AtMost(
        padded.value - (padding[d].low + padding[d].high), padded.bound);
    const XlaOp places = Masked(
        {MirroredPlaces(ctx, ctx.Fixed(padding[d].low).value, size, padded),
         {padded}},
        -1);
    x.sizes[d] = size;
    const DimVector order = JoinDims({{d}, OtherDims(x.rank(), {d})});
    const XlaOp zeros =
        Broadcast(IntLike(x.data, 0), Pick(BoundsOf(x.sizes), order));
    x.data = Transpose(
        ScatterRows(zeros, places, Transpose(x.data, order), Combiner::kAdd),
        InversePermutation(order));
  }
  return ctx.Return(x);
}

// In the batch of these ops, each place of a block has a copy of the images.
absl::StatusOr<Size> BlockCount(const DynamicContext& ctx,
                                const PaddedArray& x) {
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(x, 1, "input"));
  for (int64_t d = 1; d < x.rank(); ++d) {
    if (x.sizes[d].is_dynamic) return DynamicContext::RefuseSize(0, x.sizes, d);
  }
  const KernelContext& node = ctx.node();
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector block,
                           node.num_inputs() == 2
                               ? DimVector(2, node.Attr<int64_t>("block_size"))
                               : node.ConstantInts(1));
  const int64_t count = CheckedElementCount(block);
  if (count <= 0) return InvalidArgument("a block must have elements");
  return ctx.Fixed(count);
}

absl::Status SpaceToBatchRule(DynamicContext& ctx) {
  const PaddedArray x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const Size blocks, BlockCount(ctx, x));
  HLOPIPE_ASSIGN_OR_RETURN(const auto results, ctx.RunKernel({{0, x.data}}));
  Sizes sizes = ctx.Unpack(results[0]).sizes;
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  const Sizes split =
      JoinSizes({{blocks, x.sizes[0]}, SizeSpan(sizes).subspan(1)});
  sizes[0] = ProductOf(ctx, {blocks, x.sizes[0]});
  return ctx.Return(
      Reshaped(ctx, {Reshape(results[0], BoundsOf(split)), split}, sizes));
}

absl::Status BatchToSpaceRule(DynamicContext& ctx) {
  const PaddedArray x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const Size blocks, BlockCount(ctx, x));
  const Size batch =
      ctx.AtMost(x.sizes[0].value / blocks.value, x.sizes[0].bound);
  const PaddedArray split = Reshaped(
      ctx, x, JoinSizes({{blocks, batch}, SizeSpan(x.sizes).subspan(1)}));
  HLOPIPE_ASSIGN_OR_RETURN(const auto results,
                           ctx.RunKernel({{0, Collapse(split.data, {0, 1})}}));
  Sizes sizes = ctx.Unpack(results[0]).sizes;
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  sizes[0] = batch;
  return ctx.Return({results[0], sizes});
}

}  // namespace

void AddLayoutRules(KernelRegistry& kernels) {
  kernels.AddSizeRule({"BatchToSpace", "BatchToSpaceND"}, BatchToSpaceRule);
  kernels.AddSizeRule({"BroadcastTo"}, BroadcastToRule, UnlessConstant(1));
  kernels.AddSizeRule({"ConjugateTranspose", "Transpose"}, TransposeRule);
  kernels.AddSizeRule({"ExpandDims"}, ExpandDimsRule);
  kernels.AddSizeRule({"MirrorPad"}, MirrorPadRule, UnlessConstant(1));
  kernels.AddSizeRule({"MirrorPadGrad"}, MirrorPadGradRule);
  kernels.AddSizeRule({"Pad", "PadV2"}, PadRule, UnlessConstant(1));
  kernels.AddSizeRule({"Reshape"}, ReshapeRule, UnlessConstant(1));
  kernels.AddSizeRule({"Reverse", "ReverseV2"}, ReverseRule);
  kernels.AddSizeRule({"Roll"}, RollRule);
  kernels.AddSizeRule({"SpaceToBatch", "SpaceToBatchND"}, SpaceToBatchRule);
  kernels.AddSizeRule({"Squeeze"}, SqueezeRule);
  kernels.AddSizeRule({"Tile"}, TileRule, UnlessConstant(1));
}

}  // namespace hlopipe::size_rules
