#include "hlo/ops/window.h"

#include <cstddef>

#include "absl/algorithm/container.h"

namespace hlopipe {

DimVector WindowView::sizes() const {
  DimVector sizes;
  for (const WindowDim& dim : dims()) sizes.push_back(dim.size);
  return sizes;
}

bool WindowView::DilatesInput() const {
  return absl::c_any_of(
      dims(), [](const WindowDim& dim) { return dim.base_dilation > 1; });
}

bool WindowView::IsPointwise(size_t i) const {
  // To dilate or to reverse a single element changes nothing.
  const WindowDim& dim = dims()[i];
  return dim == WindowDim{.window_dilation = dim.window_dilation,
                          .reversed = dim.reversed};
}

}  // namespace hlopipe
