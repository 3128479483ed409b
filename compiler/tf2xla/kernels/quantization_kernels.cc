// Ops that round floats to the values that a quantized type could hold.

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "compiler/tf2xla/kernel.h"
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
#include "hlo/decompose/reductions.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

absl::Status CheckBits(int64_t bits, int64_t least, int64_t most) {
  if (bits >= least && bits <= most) return absl::OkStatus();
  return InvalidArgument("num_bits must be between ", least, " and ", most,
                         ", not ", bits);
}

// The range, shifted so that zero is one of its steps. Each part is a scalar,
// or lies along the input's last dimension.
struct NudgedRange {
  XlaOp min;
  XlaOp max;
  XlaOp step;
  XlaOp inverse_step;
};

// Input `first` is the tensor, and the next two, if any, are its range.
absl::StatusOr<NudgedRange> ReadRange(const KernelContext& ctx, int first) {
  const auto bits = ctx.Attr<int64_t>("num_bits");
  HLOPIPE_RETURN_IF_ERROR(CheckBits(bits, 2, 16));
  const XlaOp x = ctx.Input(first);
  std::vector<XlaOp> ends = ctx.Inputs(first + 1);
  if (ends.empty()) {
    const auto min = ctx.Attr<float>("min");
    const auto max = ctx.Attr<float>("max");
    if (!(min < max))
      return InvalidArgument("min, ", min, ", must be less than max, ", max);
    ends = {ScalarLike(x, min), ScalarLike(x, max)};
  }
  const bool per_channel = absl::StrContains(ctx.op(), "PerChannel");
  if (per_channel) HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(x, 1, "the input"));
  for (const XlaOp end : ends)
    HLOPIPE_RETURN_IF_ERROR(
        ExpectDims(end, x.dims().last(per_channel ? 1 : 0), "min and max"));

  const double lowest = ctx.Attr<bool>("narrow_range") ? 1 : 0;
  const double highest = (1 << bits) - 1;
  const XlaOp width = ends[1] - ends[0];
  const XlaOp step = width / (highest - lowest);
  const XlaOp zero_point =
      Round(Clamp(lowest, lowest - ends[0] / step, highest));
  return NudgedRange{(lowest - zero_point) * step,
                     (highest - zero_point) * step, step,
                     (highest - lowest) / width};
}

// Whether the range is [0, 0], which TensorFlow takes as not yet trained.
XlaOp IsUnset(const KernelContext& ctx) {
  const std::vector<XlaOp> ends = ctx.Inputs(ctx.num_inputs() - 2);
  return Eq(ends[0], 0) & Eq(ends[1], 0);
}

// The order of the operations is TensorFlow's: it decides which step a value
// near the middle of two takes.
absl::Status LowerFakeQuant(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const NudgedRange range, ReadRange(ctx, 0));
  const XlaOp x = ctx.Input(0);
  const auto spread = [&](XlaOp part) { return BroadcastTo(part, x.dims()); };
  const XlaOp min = spread(range.min);
  const XlaOp step = spread(range.step);
  const XlaOp shifted = Max(Min(x, spread(range.max)), min) - min;
  const XlaOp steps = ctx.op() == "FakeQuantWithMinMaxVars"
                          ? shifted / step
                          : shifted * spread(range.inverse_step);
  const XlaOp zero_steps = Floor(0.5 - range.min * range.inverse_step);
  const XlaOp y = Floor(steps - spread(zero_steps) + 0.5) * step;
  return ctx.Return(ctx.num_inputs() == 1 ? y
                                          : Select(spread(IsUnset(ctx)), 0, y));
}

absl::Status LowerFakeQuantGradient(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const NudgedRange range, ReadRange(ctx, 1));
  const XlaOp dy = ctx.Input(0);
  const XlaOp x = ctx.Input(1);
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(dy, x.dims(), "the gradient"));
  const XlaOp min = BroadcastTo(range.min, x.dims());
  const XlaOp max = BroadcastTo(range.max, x.dims());
  const XlaOp inside = Ge(x, min) & Le(x, max);
  if (ctx.num_outputs() == 1) return ctx.Return(TimesMask(dy, inside));
  const XlaOp unset = IsUnset(ctx);
  const auto total_where = [&](XlaOp mask) {
    return Select(
        unset, 0,
        SumOver(TimesMask(dy, mask), Sequence(x.rank() - unset.rank())));
  };
  return ctx.Return({TimesMask(dy, inside | BroadcastTo(unset, x.dims())),
                     total_where(Lt(x, min)), total_where(Gt(x, max))});
}

struct IntegerRange {
  double lowest;
  double highest;
};

absl::StatusOr<IntegerRange> ReadIntegerRange(const KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t bits,
                           ctx.num_inputs() == 4
                               ? ctx.ConstantInt(3)
                               : ctx.Attr<int64_t>("num_bits"));
  const bool is_signed = ctx.Attr<bool>("signed_input");
  HLOPIPE_RETURN_IF_ERROR(CheckBits(bits, 1, is_signed ? 61 : 62));
  const auto count = static_cast<double>(int64_t{1} << bits);
  if (!is_signed) return IntegerRange{0, count - 1};
  return IntegerRange{(ctx.Attr<bool>("narrow_range") ? 1 : 0) - count / 2,
                      count / 2 - 1};
}

// The largest scale that keeps `end` of the floats' range within `limit`.
XlaOp ScaleFor(XlaOp end, double limit) {
  return Select(Gt(end * limit, 0), limit / end, HighestFinite(end));
}

// The end of the floats' range that needs the smaller scale stays. The other
// moves to where the integers end.
struct Grid {
  XlaOp min;
  XlaOp max;
  XlaOp scale;
  XlaOp step;
};

Grid FitGrid(XlaOp min, XlaOp max, IntegerRange integers) {
  const XlaOp min_scale = ScaleFor(min, integers.lowest);
  const XlaOp max_scale = ScaleFor(max, integers.highest);
  const XlaOp min_stays = Lt(min_scale, max_scale);
  const XlaOp step =
      Select(min_stays, min / integers.lowest, max / integers.highest);
  return {Select(min_stays, min, step * integers.lowest),
          Select(min_stays, step * integers.highest, max),
          Select(min_stays, min_scale, max_scale), step};
}

absl::Status LowerQuantizeAndDequantize(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const IntegerRange integers, ReadIntegerRange(ctx));
  const XlaOp x = Widen(ctx.Input(0));
  DimVector kept;
  if (const auto axis = ctx.Attr<int64_t>("axis"); axis != -1) {
    HLOPIPE_ASSIGN_OR_RETURN(kept.emplace_back(),
                             CanonicalAxis(axis, x.rank()));
  }
  const bool given = ctx.Attr<bool>("range_given");
  const XlaOp min =
      given ? Widen(ctx.Input(1)) : MinOver(x, OtherDims(x.rank(), kept));
  const XlaOp max =
      given ? Widen(ctx.Input(2)) : MaxOver(x, OtherDims(x.rank(), kept));
  for (const XlaOp end : {min, max})
    HLOPIPE_RETURN_IF_ERROR(
        ExpectDims(end, Pick(x.dims(), kept), "input_min and input_max"));

  const Grid grid = FitGrid(min, max, integers);
  const auto spread = [&](XlaOp part) {
    return BroadcastInDim(part, x.dims(), kept);
  };
  const XlaOp clipped =
      given ? RaisedTo(LoweredTo(x, spread(grid.max)), spread(grid.min)) : x;
  const XlaOp scaled = clipped * spread(grid.scale);
  const bool half_up = ctx.HasAttr("round_mode") &&
                       ctx.Attr<std::string_view>("round_mode") == "HALF_UP";
  return ReturnRounded(
      ctx, (half_up ? Floor(scaled + 0.5) : RoundNearestEven(scaled)) *
               spread(grid.step));
}

}  // namespace

void AddQuantizationKernels(KernelRegistry& kernels) {
  for (const char* range : {"Args", "Vars", "VarsPerChannel"}) {
    kernels.Add(absl::StrCat("FakeQuantWithMinMax", range), LowerFakeQuant);
    kernels.Add(absl::StrCat("FakeQuantWithMinMax", range, "Gradient"),
                LowerFakeQuantGradient);
  }
  for (const char* version : {"V2", "V3", "V4"})
    kernels.Add(absl::StrCat("QuantizeAndDequantize", version),
                LowerQuantizeAndDequantize);
}

}  // namespace hlopipe::kernels
