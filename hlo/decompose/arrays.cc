#include "hlo/decompose/arrays.h"

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/ops_internal.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/checks.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

using internal::WithBuilder;

XlaOp IndicesLike(XlaOp x, int64_t dimension, ElementType type) {
  return WithBuilder({x}, [&](XlaBuilder& builder) {
    return Iota(&builder, builder.MakeShape(type, x.dims()), dimension);
  });
}

XlaOp SliceAt(XlaOp x, int64_t dimension, int64_t index) {
  return WithBuilder({x}, [&](XlaBuilder&) -> absl::StatusOr<XlaOp> {
    HLOPIPE_RETURN_IF_ERROR(ExpectDimension(x, dimension));
    if (index < 0 || index >= x.dim(dimension)) {
      return InvalidArgument("dimension ", dimension, " of ", x.shape(),
                             " has no index ", index);
    }
    return Reshape(SliceInDim(x, index, index + 1, 1, dimension),
                   Pick(x.dims(), OtherDims(x.rank(), {dimension})));
  });
}

XlaOp SliceAt(XlaOp x, int64_t dimension, XlaOp index) {
  return WithBuilder({x, index}, [&](XlaBuilder&) -> absl::StatusOr<XlaOp> {
    HLOPIPE_RETURN_IF_ERROR(ExpectDimension(x, dimension));
    std::vector<XlaOp> starts(x.rank(), ScalarLike(index, 0));
    starts[dimension] = index;
    DimVector sizes(x.dims().begin(), x.dims().end());
    sizes[dimension] = 1;
    return Reshape(DynamicSlice(x, starts, sizes),
                   Pick(x.dims(), OtherDims(x.rank(), {dimension})));
  });
}

XlaOp StackLast(XlaOps parts) {
  return WithBuilder(parts, [&](XlaBuilder& builder) -> absl::StatusOr<XlaOp> {
    const DimVector dims = JoinDims({parts[0].dims(), {1}});
    std::vector<XlaOp> columns;
    for (const XlaOp part : parts) {
      HLOPIPE_RETURN_IF_ERROR(ExpectDims(part, parts[0].dims(), "each part"));
      columns.push_back(Reshape(part, dims));
    }
    return ConcatInDim(&builder, columns, parts[0].rank());
  });
}

absl::StatusOr<DimVector> BroadcastDims(Dims a, Dims b) {
  const Dims longer = a.size() < b.size() ? b : a;
  const Dims shorter = a.size() < b.size() ? a : b;
  DimVector dims(longer.begin(), longer.end());
  for (size_t i = 0; i < shorter.size(); ++i) {
    int64_t& size = dims[longer.size() - shorter.size() + i];
    if (size == 1) size = shorter[i];
    if (size != shorter[i] && shorter[i] != 1) {
      return InvalidArgument("incompatible shapes [", absl::StrJoin(a, ","),
                             "] and [", absl::StrJoin(b, ","), "]");
    }
  }
  return dims;
}

XlaOp BroadcastTo(XlaOp x, Dims dims) {
  return WithBuilder({x}, [&](XlaBuilder&) {
    return BroadcastInDim(x, dims,
                          Sequence(x.rank(), std::ssize(dims) - x.rank()));
  });
}

}  // namespace hlopipe
