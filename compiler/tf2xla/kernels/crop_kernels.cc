// Resizes boxes of images, whose corners are known only at run time.

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/array_operands.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/formulas.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/checks.h"
#include "hlo/decompose/indexing.h"
#include "hlo/decompose/reductions.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

constexpr ElementType kF32 = ElementType::kF32;

// A row or a column of the image that a pixel of a crop draws on.
struct Tap {
  XlaOp index;
  XlaOp weight;
};

// Where crops lie along one axis. Arrays are [boxes, height, width].
struct Axis {
  std::vector<Tap> taps;
  XlaOp inside;
  // How far each pixel moves with the start of its box, and with its end.
  XlaOp by_start;
  XlaOp by_end;
};

Axis MakeAxis(XlaOp boxes, int64_t axis, Dims image, Dims crops, bool nearest) {
  XlaBuilder* builder = boxes.builder();
  const XlaOp start = SliceAt(boxes, 1, axis - 1);
  const XlaOp end = SliceAt(boxes, 1, axis + 1);
  const auto last = static_cast<double>(image[axis] - 1);
  const auto steps = static_cast<double>(crops[axis] - 1);
  const XlaOp counts =
      Iota(builder, builder->MakeShape(kF32, crops.first(3)), axis);
  XlaOp place;
  if (steps == 0) {
    place = Add(counts, (start + end) * 0.5 * last, {0});
  } else {
    // Rounding decides whether an edge is inside, so the division must stay
    // one.
    const XlaOp step =
        (end - start) * last / OptimizationBarrier(ScalarLike(boxes, steps));
    place = Add(Mul(counts, step, {0}), start * last, {0});
  }
  const XlaOp by_end =
      steps == 0 ? FullLike(counts, last / 2) : counts * (last / steps);
  const auto index = [](XlaOp x) {
    return ConvertElementType(x, ElementType::kS32);
  };
  std::vector<Tap> taps;
  if (nearest) {
    taps = {{index(Round(place)), FullLike(place, 1)}};
  } else {
    const XlaOp below = Floor(place);
    const XlaOp fraction = place - below;
    taps = {{index(below), 1 - fraction}, {index(Ceil(place)), fraction}};
  }
  return {taps, Ge(place, 0) & Le(place, last), last - by_end, by_end};
}

struct Crops {
  XlaOp Indices(const Tap& row, const Tap& column) const {
    return StackLast({images, row.index, column.index});
  }
  // `values`, [boxes, height, width, channels], where a crop is in its image.
  XlaOp Masked(XlaOp values, double otherwise) const {
    return Select(
        BroadcastInDim(rows.inside & columns.inside, values.dims(), {0, 1, 2}),
        values, otherwise);
  }

  XlaOp images;  // Which one each pixel is from.
  Axis rows;
  Axis columns;
};

// The boxes are input `first`, and the indices of their images the next.
absl::StatusOr<Crops> ReadCrops(const KernelContext& ctx, int first, Dims image,
                                Dims crops) {
  if (image.size() != 4 || crops.size() != 4 || image[3] != crops[3])
    return InvalidArgument(
        "the images and the crops must have rank 4 and the same channels");
  if (image[1] < 1 || image[2] < 1 || crops[1] < 1 || crops[2] < 1)
    return InvalidArgument("heights and widths must be positive");
  const XlaOp boxes = ctx.Input(first);
  const XlaOp images = ctx.Input(first + 1);
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(boxes, {crops[0], 4}, "the boxes"));
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(images, {crops[0]}, "the box indices"));
  const bool nearest = ctx.Attr<std::string_view>("method") == "nearest";
  return Crops{BroadcastInDim(images, crops.first(3), {0}),
               MakeAxis(boxes, 1, image, crops, nearest),
               MakeAxis(boxes, 2, image, crops, nearest)};
}

absl::Status LowerCropAndResize(KernelContext& ctx) {
  const XlaOp image = ctx.Input(0);
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(image, 4, "the images"));
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(ctx.Input(1), 2, "the boxes"));
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(ctx.Input(3), {2}, "the crop size"));
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector size,
                           SizesInput(ctx, 3, "the crop size"));
  const DimVector dims = {ctx.Input(1).dim(0), size[0], size[1], image.dim(3)};
  HLOPIPE_ASSIGN_OR_RETURN(const Crops crops,
                           ReadCrops(ctx, 1, image.dims(), dims));
  // Blends the pixels of one or two taps, along a row first.
  const auto blend = [](XlaOps pixels, const Axis& axis) {
    if (pixels.size() == 1) return pixels[0];
    return Interpolated(pixels[0], pixels[1], axis.taps[1].weight, {0, 1, 2});
  };
  std::vector<XlaOp> rows;
  for (const Tap& row : crops.rows.taps) {
    std::vector<XlaOp> columns;
    for (const Tap& column : crops.columns.taps) {
      const XlaOp pixels = GatherNd(image, crops.Indices(row, column));
      columns.push_back(ConvertElementType(pixels, kF32));
    }
    rows.push_back(blend(columns, crops.columns));
  }
  return ctx.Return(crops.Masked(blend(rows, crops.rows),
                                 ctx.Attr<float>("extrapolation_value")));
}

absl::Status LowerImageGradient(KernelContext& ctx) {
  const XlaOp dy = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector dims,
                           SizesInput(ctx, 3, "the image size"));
  HLOPIPE_ASSIGN_OR_RETURN(const Crops crops,
                           ReadCrops(ctx, 1, dims, dy.dims()));
  XlaOp sum = Broadcast(Widen(Zero(ctx.builder(), ctx.OutputType())), dims);
  for (const Tap& row : crops.rows.taps) {
    const XlaOp of_row = Mul(dy, row.weight, {0, 1, 2});
    for (const Tap& column : crops.columns.taps) {
      const XlaOp share =
          ConvertElementType(Mul(of_row, column.weight, {0, 1, 2}), sum.type());
      sum = ScatterNd(sum, crops.Indices(row, column), crops.Masked(share, 0),
                      Combiner::kAdd);
    }
  }
  return ReturnRounded(ctx, sum);
}

absl::Status LowerBoxesGradient(KernelContext& ctx) {
  const XlaOp dy = ctx.Input(0);
  const XlaOp image = ctx.Input(1);
  HLOPIPE_ASSIGN_OR_RETURN(const Crops crops,
                           ReadCrops(ctx, 2, image.dims(), dy.dims()));
  // At the top left, the top right, the bottom left and the bottom right.
  std::vector<XlaOp> corners;
  for (const Tap& row : crops.rows.taps) {
    for (const Tap& column : crops.columns.taps) {
      const XlaOp pixels = GatherNd(image, crops.Indices(row, column));
      corners.push_back(ConvertElementType(pixels, kF32));
    }
  }
  // Of a move along one axis, from the slopes at the two taps of the other.
  const auto effect = [&](XlaOp first, XlaOp second, const Axis& other) {
    const XlaOp slope = Mul(first, other.taps[0].weight, {0, 1, 2}) +
                        Mul(second, other.taps[1].weight, {0, 1, 2});
    return SumOver(crops.Masked(slope * dy, 0), {3});
  };
  const XlaOp down =
      effect(corners[2] - corners[0], corners[3] - corners[1], crops.columns);
  const XlaOp across =
      effect(corners[1] - corners[0], corners[3] - corners[2], crops.rows);
  return ctx.Return(SumOver(
      StackLast({down * crops.rows.by_start, across * crops.columns.by_start,
                 down * crops.rows.by_end, across * crops.columns.by_end}),
      {1, 2}));
}

}  // namespace

void AddCropKernels(KernelRegistry& kernels) {
  kernels.Add("CropAndResize", LowerCropAndResize);
  kernels.Add("CropAndResizeGradBoxes", LowerBoxesGradient);
  kernels.Add("CropAndResizeGradImage", LowerImageGradient);
}

}  // namespace hlopipe::kernels
