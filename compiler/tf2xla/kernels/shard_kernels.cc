// Ops that go from an array to its shards and back: to all of them as a grid of
// tiles, or to the one of each device.

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/families.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/checks.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"
#include "hlo/proto/sharding.h"

namespace hlopipe::kernels {
namespace {

// Tiles in row-major order. Padding at the ends makes them equally large.
struct Grid {
  DimVector counts;
  DimVector paddings;
};

absl::StatusOr<Grid> ReadGrid(const KernelContext& ctx, std::string_view attr,
                              int64_t rank) {
  Grid grid = {ctx.Attr<DimVector>(attr), ctx.Attr<DimVector>("paddings")};
  if (grid.paddings.empty()) grid.paddings.resize(rank);
  if (grid.counts.size() != rank || grid.paddings.size() != rank) {
    return InvalidArgument("'", attr, "' and 'paddings' must have ", rank,
                           " numbers");
  }
  if (CheckedElementCount(grid.counts) != ctx.Attr<int64_t>("N"))
    return InvalidArgument("the product of '", attr, "' must be N");
  if (absl::c_any_of(grid.paddings, [](int64_t padding) {
        return padding < 0 || padding > kMaxElementCount;
      }))
    return InvalidArgument("a padding is out of range");
  return grid;
}

absl::Status ReturnTiles(const KernelContext& ctx, XlaOp whole) {
  HLOPIPE_ASSIGN_OR_RETURN(const Grid grid,
                           ReadGrid(ctx, "num_splits", whole.rank()));
  PaddingConfig padding;
  DimVector sizes;
  for (int64_t d = 0; d < whole.rank(); ++d) {
    const int64_t padded = whole.dim(d) + grid.paddings[d];
    if (padded % grid.counts[d] != 0) {
      return InvalidArgument("cannot split dimension ", d, ", of size ", padded,
                             ", into ", grid.counts[d], " equal parts");
    }
    padding.push_back({.high = grid.paddings[d]});
    sizes.push_back(padded / grid.counts[d]);
  }
  const XlaOp padded = Pad(whole, ScalarLike(whole, 0), padding);
  for (int tile = 0; tile < ctx.num_outputs(); ++tile) {
    DimVector starts(sizes.size());
    DimVector limits(sizes.size());
    for (int64_t d = whole.rank() - 1, rest = tile; d >= 0; --d) {
      starts[d] = rest % grid.counts[d] * sizes[d];
      limits[d] = starts[d] + sizes[d];
      rest /= grid.counts[d];
    }
    ctx.SetOutput(tile,
                  Slice(padded, starts, limits, DimVector(sizes.size(), 1)));
  }
  return absl::OkStatus();
}

absl::StatusOr<XlaOp> JoinTiles(const KernelContext& ctx,
                                std::vector<XlaOp> tiles) {
  const Dims sizes = tiles[0].dims();
  HLOPIPE_ASSIGN_OR_RETURN(const Grid grid,
                           ReadGrid(ctx, "num_concats", sizes.size()));
  for (const XlaOp tile : tiles)
    HLOPIPE_RETURN_IF_ERROR(ExpectDims(tile, sizes, "each input"));
  for (int64_t d = std::ssize(sizes) - 1; d >= 0; --d) {
    const int64_t count = grid.counts[d];
    std::vector<XlaOp> rows;
    for (int64_t first = 0; first < tiles.size(); first += count) {
      const XlaOp row =
          ConcatInDim(ctx.builder(), XlaOps(tiles).subspan(first, count), d);
      HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
      rows.push_back(SliceInDim(row, 0, row.dim(d) - grid.paddings[d], 1, d));
    }
    tiles = std::move(rows);
  }
  return tiles[0];
}

absl::Status LowerSplit(KernelContext& ctx) {
  return ReturnTiles(ctx, ctx.Input(0));
}

absl::Status LowerReadAndSplit(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp value, ctx.ReadVariable(0));
  return ReturnTiles(ctx, value);
}

absl::Status LowerConcat(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp whole, JoinTiles(ctx, ctx.Inputs()));
  return ctx.Return(whole);
}

absl::Status LowerConcatAndAssign(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp whole, JoinTiles(ctx, ctx.Inputs(1)));
  return ctx.AssignVariable(0, whole);
}

// How an array is sharded outside a manual region, and inside it.
struct Boundary {
  Sharding outside;
  Sharding inside;
  Shape shard;
};

// `tiled`, with the devices that cut dimension `d` as a manual subgroup.
absl::StatusOr<Sharding> ManualAlong(Context& context, Sharding tiled,
                                     int64_t d) {
  DimVector grid(tiled.grid().begin(), tiled.grid().end());
  const int64_t count = std::exchange(grid[d], 1);
  if (count == tiled.device_count())
    return Sharding::OfKind(context, Sharding::Kind::kManual);
  if (tiled.device_count() > kMaxListedDevices)
    return InvalidArgument("the sharding has too many devices");
  grid.push_back(count);
  const int64_t inner = CheckedElementCount(tiled.grid().subspan(d + 1));
  DimVector ids;
  for (int64_t other = 0; other < tiled.device_count() / count; ++other) {
    for (int64_t k = 0; k < count; ++k) {
      ids.push_back(
          tiled.devices()[(other / inner * count + k) * inner + other % inner]);
    }
  }
  HLOPIPE_ASSIGN_OR_RETURN(DeviceList devices, DeviceList::Of(ids));
  std::vector<Sharding::Kind> subgroups(tiled.subgroups().begin(),
                                        tiled.subgroups().end());
  subgroups.push_back(Sharding::Kind::kManual);
  return Sharding::Tiled(context, grid, std::move(devices), subgroups);
}

absl::StatusOr<Boundary> ReadBoundary(const KernelContext& ctx, Shape whole) {
  Context& context = ctx.builder()->context();
  xla::OpSharding proto;
  if (!proto.ParseFromString(ctx.Attr<std::string_view>("manual_sharding")))
    return InvalidArgument("'manual_sharding' is not a serialized OpSharding");
  HLOPIPE_ASSIGN_OR_RETURN(const Sharding outside,
                           ShardingFromProto(context, proto));
  const auto d = ctx.Attr<int64_t>("dim");
  if (!outside.Suits(whole) || d >= whole.rank())
    return InvalidArgument("'manual_sharding' and 'dim' do not suit ", whole);
  Boundary boundary = {.outside = outside, .shard = outside.ShardShape(whole)};
  if (d < 0 || outside.kind() != Sharding::Kind::kTiled) {
    HLOPIPE_ASSIGN_OR_RETURN(
        boundary.inside, Sharding::OfKind(context, Sharding::Kind::kManual));
    return boundary;
  }
  HLOPIPE_ASSIGN_OR_RETURN(boundary.inside, ManualAlong(context, outside, d));
  DimVector dims(whole.dims().begin(), whole.dims().end());
  dims[d] = boundary.shard.dim(d);
  boundary.shard = whole.WithDims(dims);
  return boundary;
}

// The two custom calls by which XLA's partitioner knows a boundary.
absl::Status ReturnAcross(const KernelContext& ctx, std::string_view target,
                          Sharding before, Sharding after, Shape result) {
  XlaBuilder* builder = ctx.builder();
  const DimVector open = ctx.Attr<DimVector>("unspecified_dims");
  const std::string config =
      open.empty()
          ? ""
          : absl::StrCat("unspecified_dims=[", absl::StrJoin(open, ","), "]");
  const XlaOp x = ctx.Input(0);
  XlaScopedShardingAssignment first(builder, before);
  const XlaOp marked = CustomCall(builder, "Sharding", {x}, x.shape(), config);
  XlaScopedShardingAssignment second(builder, after);
  return ctx.Return(CustomCall(builder, target, {marked}, result, config));
}

absl::Status LowerFullToShard(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Boundary boundary,
                           ReadBoundary(ctx, ctx.InputShape(0)));
  return ReturnAcross(ctx, "SPMDFullToShardShape", boundary.outside,
                      boundary.inside, boundary.shard);
}

absl::Status LowerShardToFull(KernelContext& ctx) {
  const auto dims = ctx.Attr<PartialDims>("full_shape");
  if (!dims || CheckedElementCount(*dims) < 0)
    return InvalidArgument("'full_shape' must have every size");
  const Shape whole = ctx.builder()->MakeShape(ctx.OutputType(), *dims);
  HLOPIPE_RETURN_IF_ERROR(whole.Validate());
  HLOPIPE_ASSIGN_OR_RETURN(const Boundary boundary, ReadBoundary(ctx, whole));
  HLOPIPE_RETURN_IF_ERROR(
      ExpectDims(ctx.Input(0), boundary.shard.dims(), "the shard"));
  return ReturnAcross(ctx, "SPMDShardToFullShape", boundary.inside,
                      boundary.outside, whole);
}

}  // namespace

void AddShardKernels(KernelRegistry& kernels) {
  kernels.Add("AssignVariableXlaConcatND", LowerConcatAndAssign);
  kernels.Add("ReadVariableXlaSplitND", LowerReadAndSplit);
  kernels.Add("XlaConcatND", LowerConcat);
  kernels.Add("XlaSplitND", LowerSplit);
  kernels.Add("XlaSpmdFullToShardShape", LowerFullToShard);
  kernels.Add("XlaSpmdShardToFullShape", LowerShardToFull);
}

}  // namespace hlopipe::kernels
