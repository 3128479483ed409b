// Ops that move blocks of an image between space, batch and depth.

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/array_operands.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/checks.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

// The blocks that divide the dimensions after the batch, and the margins of
// those dimensions.
struct Blocks {
  int64_t rank() const { return sizes.size(); }

  DimVector sizes;
  PaddingConfig margins;
};

absl::StatusOr<Blocks> ReadBlocks(const KernelContext& ctx,
                                  std::string_view margins) {
  Blocks blocks;
  if (ctx.num_inputs() == 2) {
    HLOPIPE_RETURN_IF_ERROR(ExpectRank(ctx.Input(0), 4, "input"));
    blocks.sizes.assign(2, ctx.Attr<int64_t>("block_size"));
  } else {
    HLOPIPE_ASSIGN_OR_RETURN(blocks.sizes, SizesInput(ctx, 1, "block_shape"));
  }
  if (CheckedElementCount(blocks.sizes) <= 0) {
    return InvalidArgument("no block can have the shape [",
                           absl::StrJoin(blocks.sizes, ","), "]");
  }
  HLOPIPE_RETURN_IF_ERROR(
      ExpectMinRank(ctx.Input(0), 1 + blocks.rank(), "input"));
  HLOPIPE_ASSIGN_OR_RETURN(
      blocks.margins,
      PaddingInput(ctx, ctx.num_inputs() - 1, blocks.rank(), margins));
  return blocks;
}

// From (batch, grid 1, block 1, grid 2, block 2, ..., rest) to
// (block 1, block 2, ..., batch, grid 1, grid 2, ..., rest).
DimVector BlocksFirst(int64_t spatial_rank, int64_t rest_rank) {
  DimVector order;
  for (int64_t i = 0; i < spatial_rank; ++i) order.push_back(2 + 2 * i);
  order.push_back(0);
  for (int64_t i = 0; i < spatial_rank; ++i) order.push_back(1 + 2 * i);
  return JoinDims({order, Sequence(rest_rank, order.size())});
}

absl::Status NotDivisible(std::string_view what, int64_t size,
                          int64_t divisor) {
  return InvalidArgument(what, " ", size, " is not divisible into blocks of ",
                         divisor);
}

absl::Status LowerSpaceToBatch(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const Blocks blocks, ReadBlocks(ctx, "paddings"));
  const Dims rest = x.dims().subspan(1 + blocks.rank());
  PaddingConfig padding(x.rank());
  DimVector split = {x.dim(0)};
  DimVector merged = {CheckedElementCount(JoinDims({split, blocks.sizes}))};
  for (int64_t i = 0; i < blocks.rank(); ++i) {
    padding[1 + i] = blocks.margins[i];
    const int64_t size =
        x.dim(1 + i) + blocks.margins[i].low + blocks.margins[i].high;
    if (size % blocks.sizes[i] != 0)
      return NotDivisible("the padded size", size, blocks.sizes[i]);
    merged.push_back(size / blocks.sizes[i]);
    split.insert(split.end(), {merged.back(), blocks.sizes[i]});
  }
  const XlaOp tiles =
      Reshape(Pad(x, IntLike(x, 0), padding), JoinDims({split, rest}));
  return ctx.Return(
      Reshape(Transpose(tiles, BlocksFirst(blocks.rank(), rest.size())),
              JoinDims({merged, rest})));
}

absl::Status LowerBatchToSpace(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const Blocks blocks, ReadBlocks(ctx, "crops"));
  const int64_t block = CheckedElementCount(blocks.sizes);
  if (x.dim(0) % block != 0)
    return NotDivisible("the batch size", x.dim(0), block);
  const Dims rest = x.dims().subspan(1 + blocks.rank());
  DimVector merged = JoinDims({{x.dim(0) / block}, x.dims().subspan(1)});
  const XlaOp split = Reshape(x, JoinDims({blocks.sizes, merged}));
  DimVector starts(x.rank());
  DimVector limits = merged;
  for (int64_t d = 1; d <= blocks.rank(); ++d) {
    merged[d] = CheckedElementCount({x.dim(d), blocks.sizes[d - 1]});
    starts[d] = blocks.margins[d - 1].low;
    limits[d] = merged[d] - blocks.margins[d - 1].high;
    if (limits[d] < starts[d])
      return InvalidArgument("the crops are larger than dimension ", d,
                             " of size ", merged[d]);
  }
  const XlaOp tiles = Transpose(
      split, InversePermutation(BlocksFirst(blocks.rank(), rest.size())));
  return ctx.Return(
      Slice(Reshape(tiles, merged), starts, limits, DimVector(x.rank(), 1)));
}

// One image in two forms: with its blocks spread over space, and in the depth.
struct DepthForms {
  DimVector wide, wide_split, to_deep, deep;
};

// The sizes are those of the grid of blocks, and the depth of the wide form.
DepthForms MakeDepthForms(bool channels_first, int64_t batch, int64_t rows,
                          int64_t columns, int64_t depth, int64_t block) {
  const int64_t height = CheckedElementCount({rows, block});
  const int64_t width = CheckedElementCount({columns, block});
  const int64_t deep = CheckedElementCount({depth, block, block});
  if (channels_first) {
    return {{batch, depth, height, width},
            {batch, depth, rows, block, columns, block},
            {0, 3, 5, 1, 2, 4},
            {batch, deep, rows, columns}};
  }
  return {{batch, height, width, depth},
          {batch, rows, block, columns, block, depth},
          {0, 1, 3, 2, 4, 5},
          {batch, rows, columns, deep}};
}

Kernel MovingDepth(bool to_depth) {
  return [to_depth](KernelContext& ctx) -> absl::Status {
    const XlaOp x = ctx.Input(0);
    HLOPIPE_ASSIGN_OR_RETURN(const bool channels_first, ChannelsFirst(ctx));
    HLOPIPE_RETURN_IF_ERROR(ExpectRank(x, 4, "input"));
    const int64_t block = ctx.Attr<int64_t>("block_size");
    const int64_t area = CheckedElementCount({block, block});
    if (area <= 0) return InvalidArgument("no block can have the size ", block);
    const int64_t height = x.dim(channels_first ? 2 : 1);
    const int64_t width = x.dim(channels_first ? 3 : 2);
    const int64_t depth = x.dim(channels_first ? 1 : 3);
    if (to_depth) {
      if (height % block != 0) return NotDivisible("the height", height, block);
      if (width % block != 0) return NotDivisible("the width", width, block);
      const DepthForms forms =
          MakeDepthForms(channels_first, x.dim(0), height / block,
                         width / block, depth, block);
      return ctx.Return(Reshape(
          Transpose(Reshape(x, forms.wide_split), forms.to_deep), forms.deep));
    }
    if (depth % area != 0) return NotDivisible("the depth", depth, area);
    const DepthForms forms = MakeDepthForms(channels_first, x.dim(0), height,
                                            width, depth / area, block);
    const XlaOp split = Reshape(x, Pick(forms.wide_split, forms.to_deep));
    return ctx.Return(Reshape(
        Transpose(split, InversePermutation(forms.to_deep)), forms.wide));
  };
}

}  // namespace

void AddBlockKernels(KernelRegistry& kernels) {
  kernels.Add("BatchToSpace", LowerBatchToSpace);
  kernels.Add("BatchToSpaceND", LowerBatchToSpace);
  kernels.Add("DepthToSpace", MovingDepth(/*to_depth=*/false));
  kernels.Add("SpaceToBatch", LowerSpaceToBatch);
  kernels.Add("SpaceToBatchND", LowerSpaceToBatch);
  kernels.Add("SpaceToDepth", MovingDepth(/*to_depth=*/true));
}

}  // namespace hlopipe::kernels
