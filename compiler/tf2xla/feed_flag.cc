#include "compiler/tf2xla/feed_flag.h"

#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/graph/data_type.h"

namespace hlopipe::internal {

std::string FeedFlag(TensorId id, tf::DataType type,
                     const PartialTensorShape& shape) {
  std::string sizes =
      absl::StrJoin(shape.dims(), "x", [](std::string* out, int64_t size) {
        absl::StrAppend(out, size < 0 ? 1 : size);
      });
  if (sizes.empty()) sizes = shape.unknown_rank() ? "SIZES" : "scalar";
  return absl::StrCat(
      "--feed=", id.ToString(), ":",
      IsValidDataType(type) ? DataTypeString(BaseType(type)) : "TYPE", ":",
      sizes);
}

}  // namespace hlopipe::internal
