// Ops that translate axes and sizes from one data format, such as NHWC, to
// another.

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/array_operands.h"
#include "compiler/tf2xla/kernels/families.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/checks.h"
#include "hlo/decompose/indexing.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

struct Formats {
  std::string source;
  std::string target;
};

absl::StatusOr<Formats> ReadFormats(const KernelContext& ctx) {
  const auto source = ctx.Attr<std::string_view>("src_format");
  const auto target = ctx.Attr<std::string_view>("dst_format");
  if ((source.size() != 4 && source.size() != 5) ||
      !absl::c_is_permutation(source, target)) {
    return InvalidArgument("the formats '", source, "' and '", target,
                           "' must have the same 4 or 5 letters");
  }
  return Formats{std::string(source), std::string(target)};
}

// For each of the letters, its place in `format`.
DimVector Places(std::string_view letters, std::string_view format) {
  DimVector places;
  for (const char letter : letters) places.push_back(format.find(letter));
  return places;
}

absl::Status LowerDimMap(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Formats formats, ReadFormats(ctx));
  const XlaOp axes = ctx.Input(0);
  const XlaOp rank = IntLike(axes, formats.source.size());
  return ctx.Return(
      GatherAlong(IntVector(ctx.builder(), axes.type(),
                            Places(formats.source, formats.target)),
                  (axes + rank) % rank, 0));
}

absl::Status LowerVecPermute(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(Formats formats, ReadFormats(ctx));
  const XlaOp x = ctx.Input(0);
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(x, 1, "x"));
  // It may have a row for each spatial dimension only.
  if (x.dim(0) + 2 == formats.source.size()) {
    for (std::string* format : {&formats.source, &formats.target}) {
      std::erase_if(*format, [](char letter) {
        return letter != 'D' && letter != 'H' && letter != 'W';
      });
    }
  }
  DimVector dims = {std::ssize(formats.source)};
  if (x.rank() > 1) dims.push_back(2);
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(x, dims, "x"));
  return ctx.Return(
      GatherAlong(x,
                  IntVector(ctx.builder(), ElementType::kS32,
                            Places(formats.target, formats.source)),
                  0));
}

}  // namespace

void AddDataFormatKernels(KernelRegistry& kernels) {
  kernels.Add("DataFormatDimMap", LowerDimMap);
  kernels.Add("DataFormatVecPermute", LowerVecPermute);
}

}  // namespace hlopipe::kernels
