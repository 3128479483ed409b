// Shardings in the form in which propagation and the partitioner reason about
// them: each dimension is cut along some *axes* of the devices.
//
// Write a device's number in a mixed radix, and an axis is one digit. Of eight
// devices in a mesh of x=2 by y=4, x is {.stride = 4, .size = 2}, y is {1, 4},
// and y's major half is {2, 2}. So axes need no names and no common mesh, and
// nothing here costs more with more devices, unless a sharding lists them.

#ifndef HLOPIPE_PASSES_SPMD_SPLIT_H_
#define HLOPIPE_PASSES_SPMD_SPLIT_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/ir/context.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"

namespace hlopipe::spmd {

// A device at `place` has the coordinate place / stride % size.
struct Axis {
  bool operator==(const Axis&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, Axis axis) {
    return H::combine(std::move(hash), axis.stride, axis.size);
  }

  int32_t stride;
  int32_t size;  // At least 2.
};

// From major to minor. Neighbours that form one axis are joined; see Append.
using Axes = absl::InlinedVector<Axis, 2>;
using AxisSpan = absl::Span<const Axis>;

// The product of their sizes.
int64_t SizeOf(AxisSpan axes);
// Keeps `axes` in its joined form.
void Append(Axes& axes, Axis axis);
// Whether the two can cut one array: they are different digits of some radix.
bool AreIndependent(Axis a, Axis b);
bool AreIndependent(AxisSpan a, AxisSpan b);
// The major part of `axes` that has this size, and the rest; nothing if there
// is no such part.
std::optional<std::pair<Axes, Axes>> CutAt(AxisSpan axes, int64_t major_size);
// The largest major part that both have.
Axes CommonPrefix(AxisSpan a, AxisSpan b);

// Axes that are independent of each other as a set: by descending stride.
Axes AsSet(AxisSpan axes);
// What is left of `axes`, in their order, without the parts that are `removed`.
// An axis goes altogether if the two cut it in ways that do not nest.
Axes Without(AxisSpan axes, AxisSpan removed);
// The largest major part of `axes` that is independent of `taken`.
Axes FreePrefix(AxisSpan axes, AxisSpan taken);
// The coordinate along `axes` of the device at `place`.
int64_t CoordinateOf(int64_t place, AxisSpan axes);

// How one array lies on the devices. Along all axes that it does not name, they
// have copies. A dimension cut in n has pieces of ceil(size / n), as in XLA.
struct Split {
  bool operator==(const Split&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Split& split) {
    return H::combine(std::move(hash), split.dims, split.manual,
                      split.unreduced, split.order, split.owner);
  }

  // All that it names: those of `dims`, `manual` and `unreduced`, in that
  // order.
  Axes NamedAxes() const;

  absl::InlinedVector<Axes, 4> dims;
  // Both are sets, kept by descending stride. Along the first, devices have
  // unrelated arrays; along the second, terms of a sum.
  Axes manual;
  Axes unreduced;
  // Which device is at which place; see Splits::DevicesOf. Interning makes it 0
  // where it says nothing. The axes of different orders have nothing to do with
  // each other.
  int32_t order = 0;
  // The one device that has the array, or -1. Then no axis is named.
  int32_t owner = -1;
};

// Converts to and from the shardings of instructions, and interns: equal splits
// are the same pointer, which lives as long as this does.
class Splits {
 public:
  Splits(Context& context, int64_t device_count);
  ~Splits();

  int64_t device_count() const;

  // The axes of `split` must be independent of each other.
  const Split* Intern(const Split& split);
  const Split* Replicated(int64_t rank);

  // `sharding` is no tuple. None and unknown are replicated. Fails if it suits
  // neither the rank nor the number of devices. Asking again is one lookup.
  // Listed devices get the first order so far in which they run along axes, and
  // a new one if there is none.
  absl::StatusOr<const Split*> Of(Sharding sharding, int64_t rank);
  // Without notes, and an iota if the order is 0.
  Sharding ToSharding(const Split* split);

  // The axes of a mesh of all devices, and the order that they belong to.
  static Axes AxesOf(const Mesh& mesh, absl::Span<const MeshAxisRef> refs);
  int32_t OrderOf(const Mesh& mesh);

  // By place. The order 0 is 0, 1, 2, ...
  const DeviceList& DevicesOf(int32_t order) const;
  // A group is the devices that differ only along `axes`, which run from major
  // to minor in it. An iota if the order is 0.
  ReplicaGroups GroupsAlong(AxisSpan axes, int32_t order);

 private:
  struct State;

  const std::unique_ptr<State> state_;
};

// What one device holds of `array`.
Shape PieceShape(Shape array, const Split& split);

}  // namespace hlopipe::spmd

#endif  // HLOPIPE_PASSES_SPMD_SPLIT_H_
