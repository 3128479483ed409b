#include "hlo/ir/layout_details.h"

#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "hlo/base/errors.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/limits.h"

namespace hlopipe {

absl::Status LayoutDetails::Validate() const {
  for (const std::vector<int64_t>& tile : tiles) {
    for (const int64_t size : tile) {
      if (size < 0 && size != kCombinedDimension)
        return InvalidArgument("a tile cannot have the size ", size);
    }
  }
  if (tail_padding_alignment < 1)
    return InvalidArgument("an array cannot be padded to a multiple of ",
                           tail_padding_alignment);
  for (const ElementType type : {index_type, pointer_type}) {
    if (type != ElementType::kInvalid && !IsInteger(type))
      return InvalidArgument("indices and pointers are integers, not ", type);
  }
  if (element_size_in_bits < 0)
    return InvalidArgument("an element cannot have ", element_size_in_bits,
                           " bits");
  if (memory_space < 0)
    return InvalidArgument("there is no memory space ", memory_space);
  for (const Split& split : splits) {
    if (split.dimension < 0 || split.dimension >= kMaxRank)
      return InvalidArgument("there is no dimension ", split.dimension,
                             " to split");
    if (absl::c_any_of(split.indices, [](int64_t index) { return index < 0; }))
      return InvalidArgument("a dimension cannot be split at a negative index");
  }
  if (dynamic_shape_metadata_prefix_bytes < 0)
    return InvalidArgument("the sizes of a dynamic shape cannot take ",
                           dynamic_shape_metadata_prefix_bytes, " bytes");
  return absl::OkStatus();
}

}  // namespace hlopipe
