#include "hlo/ir/devices.h"

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <tuple>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/shape.h"

namespace hlopipe {
namespace {

absl::Status NoNumberOfDevices() {
  return InvalidArgument("these sizes do not multiply to a number of devices");
}

// `ref` with the sizes of a whole axis filled in.
absl::StatusOr<MeshAxisRef> AsFactor(const Mesh& mesh, MeshAxisRef ref) {
  if (ref.index < 0 || ref.index >= std::ssize(mesh.axes))
    return InvalidArgument("the mesh has no axis ", ref.index);
  const int64_t whole = mesh.axes[ref.index].size;
  if (ref.pre_size == 0 && ref.size == 0)
    return MeshAxisRef{ref.index, 1, whole};
  if (ref.pre_size < 1 || ref.size < 1 || whole % ref.pre_size != 0 ||
      whole / ref.pre_size % ref.size != 0) {
    return InvalidArgument("(", ref.pre_size, ")", ref.size,
                           " is no factor of an axis of size ", whole);
  }
  return ref;
}

}  // namespace

absl::Status CheckDistinctDevices(Dims ids) {
  DimVector sorted(ids.begin(), ids.end());
  absl::c_sort(sorted);
  if (!sorted.empty() && sorted[0] < 0)
    return InvalidArgument("there is no device ", sorted[0]);
  const auto* twice = absl::c_adjacent_find(sorted);
  if (twice == sorted.end()) return absl::OkStatus();
  return InvalidArgument("device ", *twice, " is named twice");
}

absl::StatusOr<DeviceList> DeviceList::Of(Dims ids) {
  HLOPIPE_RETURN_IF_ERROR(CheckDistinctDevices(ids));
  DeviceList list;
  list.size_ = std::ssize(ids);
  list.ids_.assign(ids.begin(), ids.end());
  return list;
}

absl::StatusOr<DeviceList> DeviceList::Iota(Dims dims, Dims permutation) {
  DeviceList list;
  list.size_ = CheckedElementCount(dims);
  if (dims.empty() || list.size_ <= 0) return NoNumberOfDevices();
  const DimVector identity = Sequence(std::ssize(dims));
  if (permutation.empty()) permutation = identity;
  if (permutation.size() != dims.size() || !IsPermutation(permutation))
    return InvalidArgument("the transpose must name each of the ", dims.size(),
                           " dimensions once");
  list.iota_dims_.assign(dims.begin(), dims.end());
  list.iota_permutation_.assign(permutation.begin(), permutation.end());
  return list;
}

int64_t DeviceList::operator[](int64_t position) const {
  if (!is_iota()) return ids_[position];
  const DimVector strides = RowMajorStrides(iota_dims_);
  int64_t device = 0;
  for (size_t i = iota_dims_.size(); i-- > 0;) {
    const int64_t d = iota_permutation_[i];
    device += position % iota_dims_[d] * strides[d];
    position /= iota_dims_[d];
  }
  return device;
}

std::optional<int64_t> DeviceList::PositionOf(int64_t device) const {
  if (!is_iota()) {
    const auto found = absl::c_find(ids_, device);
    if (found == ids_.end()) return std::nullopt;
    return found - ids_.begin();
  }
  if (device < 0 || device >= size_) return std::nullopt;
  const DimVector strides = RowMajorStrides(iota_dims_);
  int64_t position = 0;
  for (const int64_t d : iota_permutation_)
    position = position * iota_dims_[d] + device / strides[d] % iota_dims_[d];
  return position;
}

int64_t DeviceList::highest() const {
  return ids_.empty() ? size_ - 1 : *absl::c_max_element(ids_);
}

absl::Status Mesh::Validate() const {
  if (axes.size() > kMaxRank)
    return InvalidArgument("a mesh has at most ", kMaxRank, " axes");
  for (size_t i = 0; i < axes.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      if (axes[i].name == axes[j].name)
        return InvalidArgument("the mesh has the axis '",
                               absl::CEscape(axes[i].name), "' twice");
    }
  }
  const int64_t count = device_count();
  if (count <= 0) return NoNumberOfDevices();
  if (!devices.empty() && devices.size() != count)
    return InvalidArgument("the mesh has ", count, " devices, but ",
                           devices.size(), " are listed");
  return absl::OkStatus();
}

int64_t Mesh::device_count() const {
  DimVector sizes;
  for (const Axis& axis : axes) sizes.push_back(axis.size);
  return CheckedElementCount(sizes);
}

int64_t Mesh::SizeOf(absl::Span<const MeshAxisRef> refs) const {
  int64_t product = 1;
  for (const MeshAxisRef& ref : refs)
    product *= ref.size != 0 ? ref.size : axes[ref.index].size;
  return product;
}

absl::StatusOr<DeviceList> Mesh::Transpose(absl::Span<const MeshAxisRef> refs,
                                           OtherAxes others) const {
  std::vector<MeshAxisRef> factors;
  for (const MeshAxisRef& ref : refs) {
    HLOPIPE_ASSIGN_OR_RETURN(factors.emplace_back(), AsFactor(*this, ref));
  }
  const auto key = [&](int64_t i) {
    return std::tie(factors[i].index, factors[i].pre_size, factors[i].size);
  };
  DimVector in_mesh_order = Sequence(std::ssize(factors));
  absl::c_sort(in_mesh_order,
               [&](int64_t a, int64_t b) { return key(a) < key(b); });

  // Each axis is cut into the factors that are named, and the gaps around them.
  DimVector dims, named(factors.size()), gaps;
  const auto add_gap = [&](int64_t size) {
    if (size == 1) return;
    gaps.push_back(std::ssize(dims));
    dims.push_back(size);
  };
  const int64_t* next = in_mesh_order.begin();
  for (int64_t axis = 0; axis < std::ssize(axes); ++axis) {
    int64_t covered = 1;
    for (; next != in_mesh_order.end() && factors[*next].index == axis;
         ++next) {
      const MeshAxisRef& factor = factors[*next];
      if (factor.pre_size % covered != 0 ||
          (next != in_mesh_order.begin() && factors[next[-1]] == factor)) {
        return InvalidArgument("two uses of the axis '",
                               absl::CEscape(axes[axis].name), "' overlap");
      }
      add_gap(factor.pre_size / covered);
      named[*next] = std::ssize(dims);
      dims.push_back(factor.size);
      covered = factor.pre_size * factor.size;
    }
    add_gap(axes[axis].size / covered);
  }
  if (dims.empty()) return DeviceList::Iota({1});
  return DeviceList::Iota(dims, others == OtherAxes::kFirst
                                    ? JoinDims({gaps, named})
                                    : JoinDims({named, gaps}));
}

}  // namespace hlopipe
