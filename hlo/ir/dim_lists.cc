#include "hlo/ir/dim_lists.h"

#include <cstddef>
#include <initializer_list>

namespace hlopipe {

DimVector JoinDims(std::initializer_list<Dims> lists) {
  DimVector joined;
  for (Dims list : lists) joined.insert(joined.end(), list.begin(), list.end());
  return joined;
}

DimVector RowMajorStrides(Dims dims) {
  DimVector strides(dims.size(), 1);
  for (size_t d = dims.size(); d-- > 1;) strides[d - 1] = strides[d] * dims[d];
  return strides;
}

DimVector MajorToMinor(Shape array) {
  return {array.minor_to_major().rbegin(), array.minor_to_major().rend()};
}

}  // namespace hlopipe
