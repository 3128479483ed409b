// Fourier transforms over the last one, two or three dimensions.

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/checks.h"
#include "hlo/ir/field.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

// Crops the last dimensions to `sizes`, or pads them with zeros.
XlaOp FitTo(XlaOp x, Dims sizes) {
  PaddingConfig config(x.rank());
  const int64_t first = x.rank() - std::ssize(sizes);
  for (int64_t d = first; d < x.rank(); ++d)
    config[d].high = sizes[d - first] - x.dim(d);
  return Pad(x, ScalarLike(x, 0), config);
}

absl::Status LowerFft(KernelContext& ctx, FftType type, int64_t rank) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(x, rank, "the input"));
  if (ctx.num_inputs() == 1)
    return ctx.Return(
        x.shape().is_empty_array() ? x : Fft(x, type, x.dims().last(rank)));

  HLOPIPE_RETURN_IF_ERROR(ExpectDims(ctx.Input(1), {rank}, "fft_length"));
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector lengths, ctx.ConstantInts(1));
  if (*absl::c_min_element(lengths) < 1)
    return InvalidArgument("fft_length must be positive, not [",
                           absl::StrJoin(lengths, ","), "]");
  DimVector sizes = lengths;
  if (type == FftType::kIrfft) sizes.back() = sizes.back() / 2 + 1;
  return ReturnRounded(ctx, Fft(FitTo(x, sizes), type, lengths));
}

}  // namespace

void AddFftKernels(KernelRegistry& kernels) {
  const auto add = [&](std::string_view name, FftType type) {
    for (int rank = 1; rank <= 3; ++rank) {
      kernels.Add(
          rank == 1 ? std::string(name) : absl::StrCat(name, rank, "D"),
          [=](KernelContext& ctx) { return LowerFft(ctx, type, rank); });
    }
  };
  add("FFT", FftType::kFft);
  add("IFFT", FftType::kIfft);
  add("RFFT", FftType::kRfft);
  add("IRFFT", FftType::kIrfft);
}

}  // namespace hlopipe::kernels
