// How a value is spread over devices.
//
//     // Four devices: the rows in two halves, and each half on two of them.
//     HLOPIPE_ASSIGN_OR_RETURN(DeviceList all, DeviceList::Iota({4}));
//     HLOPIPE_ASSIGN_OR_RETURN(
//         Sharding rows, Sharding::PartlyReplicated(context, {2, 1, 2}, all));
//     Shape half = rows.ShardShape(matrix);
//     int64_t device = rows.DeviceAt({1, 0, 0});  // 2
//
// A Sharding is an immutable one-word handle into a Context, and is always well
// formed. The default one is "none". `==` compares the forms too: a list of
// devices differs from the iota that gives the same ones.

#ifndef HLOPIPE_HLO_IR_SHARDING_H_
#define HLOPIPE_HLO_IR_SHARDING_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/ir/context.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

// A sharding in terms of the axes of a mesh, as Shardy has it:
// `mesh['x'=2,'y'=4], [{'x'}, {?}], unreduced={'y'}`.
struct NamedSharding {
  struct Dimension {
    bool operator==(const Dimension&) const = default;

    std::vector<MeshAxisRef> axes;  // That split it, from major to minor.
    bool is_closed = true;          // An open one, `?`, may be split further.
  };
  // The numbers are those of XLA's `ReductionOpProto`.
  enum class Reduction : uint8_t { kSum, kMax, kMin };

  bool operator==(const NamedSharding&) const = default;

  Mesh mesh;
  std::vector<Dimension> dimensions;  // None, if it suits any rank.
  std::vector<MeshAxisRef> replicated_axes;
  std::vector<MeshAxisRef> unreduced_axes;
  std::vector<MeshAxisRef> manual_axes;
  // What is still to be done along the unreduced axes.
  Reduction reduction = Reduction::kSum;
};

// Ties the shardings of all values that have the same id.
struct ShardGroup {
  enum class Kind : uint8_t {
    kAs,    // `shard_as`: they must be equal.
    kLike,  // `shard_like`: they should be.
  };

  bool operator==(const ShardGroup&) const = default;

  Kind kind = Kind::kAs;
  int64_t id = 0;
};

class Sharding {
 public:
  // Up to kUnreduced, the numbers are those of XLA's `OpSharding.Type`.
  enum class Kind : uint8_t {
    kReplicated,  // Each device has the whole value.
    kMaximal,     // One device has it.
    kTuple,       // Each leaf has a sharding of its own.
    kTiled,       // It is cut into tiles, and each device has one.
    kManual,      // Each device has a value of its own, of this shape.
    kUnknown,     // Left to propagation.
    kUnreduced,   // It is the sum of what the devices have.
    kNamed,       // See NamedSharding.
    kNone,
  };

  Sharding() = default;

  // --- Making one. These fail if their arguments contradict each other.

  static Sharding Replicated(Context& context);
  // `kind` needs no more said: kReplicated, kManual, kUnknown or kUnreduced.
  static absl::StatusOr<Sharding> OfKind(Context& context, Kind kind);
  // The device -1 is the host.
  static absl::StatusOr<Sharding> Maximal(Context& context, int64_t device);
  // `devices` fill an array of the dimensions `grid`. The first of those cut
  // the value. There is one more for each of `subgroups`, along which the
  // devices stand to each other as in a sharding of that kind.
  static absl::StatusOr<Sharding> Tiled(Context& context, Dims grid,
                                        DeviceList devices,
                                        absl::Span<const Kind> subgroups = {});
  // Tiled with the one subgroup kReplicated, in the form that XLA prefers:
  // `last_tile_dim_replicate`.
  static absl::StatusOr<Sharding> PartlyReplicated(Context& context, Dims grid,
                                                   DeviceList devices);
  static absl::StatusOr<Sharding> Named(Context& context, NamedSharding named);
  // Flat, even for nested tuples: no leaf is a tuple, or none.
  static absl::StatusOr<Sharding> Tuple(Context& context,
                                        absl::Span<const Sharding> leaves);

  // A tuple can have neither, and a named sharding no group.
  absl::StatusOr<Sharding> WithGroup(std::optional<ShardGroup> group) const;
  absl::StatusOr<Sharding> WithMetadata(
      absl::Span<const Metadata> metadata) const;

  // --- What it says.

  bool empty() const { return record_ == nullptr; }
  Kind kind() const;
  bool is_tuple() const { return !empty() && kind() == Kind::kTuple; }
  // Whether it, a subgroup of it or a leaf of it is of that kind.
  bool Involves(Kind kind) const;
  std::optional<ShardGroup> group() const;
  // Of the operations that it was propagated from.
  absl::Span<const Metadata> metadata() const;

  // Each of these is empty, or null, for other kinds.
  absl::Span<const Sharding> leaves() const;  // Of kTuple.
  const DeviceList& devices() const;          // Of kTiled.
  bool is_partly_replicated() const;          // As PartlyReplicated makes it.
  const NamedSharding* named() const;

  // --- The grid of devices, of kTiled, kNamed and kMaximal alike. For the
  // other kinds it has no dimensions and no devices.

  Dims grid() const;
  // The dimensions of the grid that cut the value, and the kinds of the others.
  Dims tile_counts() const;
  absl::Span<const Kind> subgroups() const;
  int64_t device_count() const;
  // -1 if there is none.
  int64_t highest_device() const;
  // `index` must lie in the grid.
  int64_t DeviceAt(Dims index) const;
  std::optional<DimVector> IndexOf(int64_t device) const;

  // --- With a shape.

  // Whether an instruction of that shape may have it.
  bool Suits(Shape shape) const;
  // Whether it is no tuple, and asks for no rank.
  bool SuitsAnyShape() const;
  // The sharding of each array, or token, that `shape` holds.
  std::vector<Sharding> OfLeaves(Shape shape) const;
  // What one device holds of `shape`, which it must suit. Sizes are rounded up,
  // so the last tiles of an uneven split are padded.
  Shape ShardShape(Shape shape) const;

  // `{devices=[2,1]<=[2]}`, or nothing for none.
  std::string ToString() const;

  friend bool operator==(Sharding, Sharding) = default;
  template <typename H>
  friend H AbslHashValue(H hash, Sharding sharding) {
    return H::combine(std::move(hash), sharding.record_);
  }
  template <typename Sink>
  friend void AbslStringify(Sink& sink, Sharding sharding) {
    sink.Append(sharding.ToString());
  }
  // `sharding`, of another context, as a handle into `context`.
  friend Sharding Import(Context& context, Sharding sharding);

 private:
  struct Record;

  explicit Sharding(Record record);
  static absl::StatusOr<Sharding> CheckedTiled(Record record);
  const Record& record() const;

  const Record* record_ = nullptr;
};

// As in XLA, a tiled sharding that a file gives a tuple is that of each leaf.
// Any other is returned as it is.
Sharding SpreadOverLeaves(Sharding sharding, Shape shape);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_SHARDING_H_
