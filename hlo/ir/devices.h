// Arrangements of devices, which shardings and replica groups are made of.
//
//     // The devices 0, 4, 1, 5, 2, 6, 3, 7.
//     absl::StatusOr<DeviceList> columns = DeviceList::Iota({2, 4}, {1, 0});
//     Mesh mesh = {.axes = {{"data", 2}, {"model", 4}}};
//
// These are ordinary values, and belong to no Context.

#ifndef HLOPIPE_HLO_IR_DEVICES_H_
#define HLOPIPE_HLO_IR_DEVICES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

// A sequence of distinct devices. It is either listed, or an *iota*, which
// takes the same few words however many devices there are.
class DeviceList {
 public:
  // No devices.
  DeviceList() = default;

  // Fails if an id is negative, or is there twice.
  static absl::StatusOr<DeviceList> Of(Dims ids);
  // `[2,4]T(1,0)`: the devices 0, 1, ... as an array of `dims`, transposed and
  // read out in order. Without a permutation it is not transposed.
  static absl::StatusOr<DeviceList> Iota(Dims dims, Dims permutation = {});

  bool empty() const { return size_ == 0; }
  int64_t size() const { return size_; }
  int64_t operator[](int64_t position) const;
  std::optional<int64_t> PositionOf(int64_t device) const;
  // -1 if it is empty.
  int64_t highest() const;

  // The form in which it was made. The accessors of the other one are empty.
  bool is_iota() const { return !iota_dims_.empty(); }
  Dims ids() const { return ids_; }
  Dims iota_dims() const { return iota_dims_; }
  Dims iota_permutation() const { return iota_permutation_; }

  // The forms count too.
  bool operator==(const DeviceList&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const DeviceList& list) {
    return H::combine(std::move(hash), list.ids_, list.iota_dims_,
                      list.iota_permutation_);
  }

 private:
  int64_t size_ = 0;
  std::vector<int64_t> ids_;
  std::vector<int64_t> iota_dims_;
  std::vector<int64_t> iota_permutation_;
};

// An axis of a mesh, `'y'`, or a factor of one. Think of an axis of 8 as an
// array of [2,2,2]: then `'y':(2)2` is its middle dimension.
struct MeshAxisRef {
  bool operator==(const MeshAxisRef&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const MeshAxisRef& axis) {
    return H::combine(std::move(hash), axis.index, axis.pre_size, axis.size);
  }

  int64_t index = 0;
  // The product of the factors before it, and its own size. Both are 0 for the
  // whole axis.
  int64_t pre_size = 0;
  int64_t size = 0;
};

// Devices as an array with named dimensions: `mesh['x'=2,'y'=4]`. A *place* is
// a position in that array, in row-major order.
struct Mesh {
  struct Axis {
    bool operator==(const Axis&) const = default;
    template <typename H>
    friend H AbslHashValue(H hash, const Axis& axis) {
      return H::combine(std::move(hash), axis.name, axis.size);
    }

    std::string name;
    int64_t size = 1;
  };
  enum class OtherAxes : uint8_t { kFirst, kLast };

  // Fails on a repeated name, a size that is not positive, or the wrong number
  // of devices. The other methods need a valid mesh.
  absl::Status Validate() const;

  int64_t device_count() const;
  int64_t DeviceAt(int64_t place) const {
    return devices.empty() ? place : devices[place];
  }
  // One given device and no axes: `maximal_mesh[device_id=5]`.
  bool is_maximal() const { return axes.empty() && devices.ids().size() == 1; }
  // The product of the sizes of `refs`, which Transpose must have accepted.
  int64_t SizeOf(absl::Span<const MeshAxisRef> refs) const;
  // All places, as an iota in which `refs` follow one another from major to
  // minor. Fails if one is no factor of an axis, or if two overlap.
  absl::StatusOr<DeviceList> Transpose(absl::Span<const MeshAxisRef> refs,
                                       OtherAxes others) const;

  bool operator==(const Mesh&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Mesh& mesh) {
    return H::combine(std::move(hash), mesh.axes, mesh.devices);
  }

  std::vector<Axis> axes;
  DeviceList devices;  // By place. Empty if they are 0, 1, ...
};

// Fails if an id is negative, or is there twice.
absl::Status CheckDistinctDevices(Dims ids);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_DEVICES_H_
