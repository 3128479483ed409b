#include "tools/stacked_values.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/dim_lists.h"

namespace hlopipe {

absl::StatusOr<Literal> PartOf(const Literal& stacked, int64_t index,
                               int64_t count) {
  if (stacked.is_tuple()) {
    std::vector<Literal> elements;
    for (const Literal& element : stacked.elements()) {
      HLOPIPE_ASSIGN_OR_RETURN(elements.emplace_back(),
                               PartOf(element, index, count));
    }
    return Literal::Tuple(std::move(elements));
  }
  if (!IsArrayType(stacked.type())) return stacked;
  if (stacked.rank() == 0 || stacked.dims()[0] != count)
    return InvalidArgument("its first dimension must be ", count);
  const Dims dims = stacked.dims().subspan(1);
  if (stacked.is_splat()) return stacked.Splat(dims);
  const size_t size = stacked.bytes().size() / count;
  return Literal::FromBytes(stacked.type(), dims,
                            stacked.bytes().substr(index * size, size));
}

absl::StatusOr<Literal> Stack(absl::Span<const Literal> parts, double& room) {
  const Literal& first = parts[0];
  if (first.is_tuple()) {
    std::vector<Literal> elements, each(parts.size());
    while (elements.size() < first.elements().size()) {
      for (size_t i = 0; i < parts.size(); ++i)
        each[i] = parts[i].elements()[elements.size()];
      HLOPIPE_ASSIGN_OR_RETURN(Literal element, Stack(each, room));
      elements.push_back(std::move(element));
    }
    return Literal::Tuple(std::move(elements));
  }
  if (!IsArrayType(first.type())) return first;
  room -= 1.0 * parts.size() * first.element_count() * ByteWidth(first.type());
  if (room < 0)
    return ResourceExhausted("the results take more than --max-bytes");
  Literal stacked = Literal::Uninitialized(
      first.type(), JoinDims({{std::ssize(parts)}, first.dims()}));
  char* end = stacked.mutable_data();
  for (const Literal& part : parts) {
    if (part.dims() != first.dims())
      return InvalidArgument("a result does not always have the same sizes");
    const Literal dense = part.Dense();
    end = std::copy(dense.bytes().begin(), dense.bytes().end(), end);
  }
  return stacked;
}

}  // namespace hlopipe
