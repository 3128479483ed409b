#include "hlo/ir/sharding.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/context.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/interning.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/notation.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

HLOPIPE_HASH_MEMBERS(NamedSharding::Dimension, self.axes, self.is_closed)
HLOPIPE_HASH_MEMBERS(NamedSharding, self.mesh, self.dimensions,
                     self.replicated_axes, self.unreduced_axes,
                     self.manual_axes, self.reduction)
HLOPIPE_HASH_MEMBERS(ShardGroup, self.kind, self.id)

struct Sharding::Record {
  bool operator==(const Record&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Record& self) {
    return H::combine(std::move(hash), self.kind, self.grid, self.subgroups,
                      self.device, self.devices, self.named, self.leaves,
                      self.group, self.metadata);
  }

  Context* context = nullptr;
  Kind kind = Kind::kNone;
  bool is_partly_replicated = false;
  DimVector grid;
  std::vector<Kind> subgroups;
  int64_t device = 0;  // Of kMaximal.
  DeviceList devices;  // Of kTiled.
  std::optional<NamedSharding> named;
  DeviceList places;  // Of kNamed: where in the mesh each tile is.
  std::vector<Sharding> leaves;
  std::optional<ShardGroup> group;
  std::vector<Metadata> metadata;
};

namespace {

using Kind = Sharding::Kind;

bool IsPlain(Kind kind) {
  return kind == Kind::kReplicated || kind == Kind::kManual ||
         kind == Kind::kUnknown || kind == Kind::kUnreduced;
}

// XLA may give an empty tuple one sharding, like an array.
int64_t CountLeavesAndEmptyTuples(Shape shape) {
  if (!shape.is_tuple() || shape.elements().empty()) return 1;
  int64_t count = 0;
  for (Shape element : shape.elements())
    count += CountLeavesAndEmptyTuples(element);
  return count;
}

// Takes the shardings of `shape` from the front of `given`.
void TakeLeaves(Shape shape, bool empty_tuples_count,
                absl::Span<const Sharding>& given, std::vector<Sharding>& out) {
  if (!shape.is_tuple()) {
    out.push_back(given.empty() ? Sharding() : given.front());
  } else if (!shape.elements().empty() || !empty_tuples_count) {
    for (Shape element : shape.elements())
      TakeLeaves(element, empty_tuples_count, given, out);
    return;
  }
  if (!given.empty()) given.remove_prefix(1);
}

// `next` walks over the shardings of the leaves.
Shape CutLeaves(Shape shape, const Sharding*& next) {
  if (shape.is_tuple()) {
    std::vector<Shape> elements;
    for (Shape element : shape.elements())
      elements.push_back(CutLeaves(element, next));
    return Shape::Tuple(shape.context(), elements);
  }
  const Dims counts = next++->tile_counts();
  if (counts.empty() || std::ssize(counts) != shape.rank()) return shape;
  DimVector dims(shape.dims().begin(), shape.dims().end());
  for (size_t i = 0; i < dims.size(); ++i) {
    if (dims[i] != kUnboundedSize)
      dims[i] = (dims[i] + counts[i] - 1) / counts[i];
  }
  return Shape::Array(shape.context(), shape.type(), dims, shape.layout(),
                      shape.dynamic_mask());
}

bool SuitsEachLeaf(Sharding sharding, Shape shape) {
  if (!shape.is_tuple()) return sharding.Suits(shape);
  return !shape.elements().empty() &&
         absl::c_all_of(shape.elements(), [&](Shape element) {
           return SuitsEachLeaf(sharding, element);
         });
}

}  // namespace

Sharding::Sharding(Record record) {
  Context& context = *record.context;
  record_ = context.InternRecord(std::move(record));
}

const Sharding::Record& Sharding::record() const { return OrDefault(record_); }

Sharding Sharding::Replicated(Context& context) {
  return Sharding({.context = &context, .kind = Kind::kReplicated});
}

absl::StatusOr<Sharding> Sharding::OfKind(Context& context, Kind kind) {
  if (!IsPlain(kind))
    return InvalidArgument("the kind alone does not make such a sharding");
  return Sharding({.context = &context, .kind = kind});
}

absl::StatusOr<Sharding> Sharding::Maximal(Context& context, int64_t device) {
  if (device < -1) return InvalidArgument("there is no device ", device);
  return Sharding(
      {.context = &context, .kind = Kind::kMaximal, .device = device});
}

absl::StatusOr<Sharding> Sharding::CheckedTiled(Record record) {
  const int64_t tiles = CheckedElementCount(record.grid);
  if (tiles <= 0)
    return InvalidArgument("these sizes do not multiply to a number of tiles");
  if (tiles != record.devices.size())
    return InvalidArgument("the sharding has ", tiles, " tiles, but ",
                           record.devices.size(), " devices");
  if (record.subgroups.size() > record.grid.size())
    return InvalidArgument("there are more subgroups than tile dimensions");
  if (!absl::c_all_of(record.subgroups, IsPlain))
    return InvalidArgument(
        "a subgroup must be replicated, manual or unreduced");
  return Sharding(std::move(record));
}

absl::StatusOr<Sharding> Sharding::Tiled(Context& context, Dims grid,
                                         DeviceList devices,
                                         absl::Span<const Kind> subgroups) {
  return CheckedTiled({.context = &context,
                       .kind = Kind::kTiled,
                       .grid = {grid.begin(), grid.end()},
                       .subgroups = {subgroups.begin(), subgroups.end()},
                       .devices = std::move(devices)});
}

absl::StatusOr<Sharding> Sharding::PartlyReplicated(Context& context, Dims grid,
                                                    DeviceList devices) {
  return CheckedTiled({.context = &context,
                       .kind = Kind::kTiled,
                       .is_partly_replicated = true,
                       .grid = {grid.begin(), grid.end()},
                       .subgroups = {Kind::kReplicated},
                       .devices = std::move(devices)});
}

absl::StatusOr<Sharding> Sharding::Named(Context& context,
                                         NamedSharding named) {
  const Mesh& mesh = named.mesh;
  HLOPIPE_RETURN_IF_ERROR(mesh.Validate());
  if (named.reduction > NamedSharding::Reduction::kMin)
    return InvalidArgument(
        "the reduction must be a sum, a maximum or a minimum");
  // The axes that nothing names end up with the replicated ones.
  std::vector<MeshAxisRef> order;
  const auto append = [&](absl::Span<const MeshAxisRef> axes) {
    order.insert(order.end(), axes.begin(), axes.end());
  };
  for (const NamedSharding::Dimension& dimension : named.dimensions)
    append(dimension.axes);
  append(named.manual_axes);
  append(named.unreduced_axes);
  append(named.replicated_axes);
  Record record = {.context = &context, .kind = Kind::kNamed};
  HLOPIPE_ASSIGN_OR_RETURN(record.places,
                           mesh.Transpose(order, Mesh::OtherAxes::kLast));

  // What says nothing is dropped, so that equal shardings are one handle.
  if (mesh.is_maximal()) named.dimensions.clear();
  if (named.unreduced_axes.empty())
    named.reduction = NamedSharding::Reduction::kSum;

  for (const NamedSharding::Dimension& dimension : named.dimensions)
    record.grid.push_back(mesh.SizeOf(dimension.axes));
  const auto add_subgroup = [&](Kind kind, int64_t size) {
    record.subgroups.push_back(kind);
    record.grid.push_back(size);
  };
  if (!named.manual_axes.empty())
    add_subgroup(Kind::kManual, mesh.SizeOf(named.manual_axes));
  if (!named.unreduced_axes.empty())
    add_subgroup(Kind::kUnreduced, mesh.SizeOf(named.unreduced_axes));
  const int64_t copies =
      record.places.size() / CheckedElementCount(record.grid);
  if (copies > 1) add_subgroup(Kind::kReplicated, copies);
  record.named = std::move(named);
  return Sharding(std::move(record));
}

absl::StatusOr<Sharding> Sharding::Tuple(Context& context,
                                         absl::Span<const Sharding> leaves) {
  for (const Sharding leaf : leaves) {
    if (leaf.empty() || leaf.is_tuple())
      return InvalidArgument(
          "each leaf of a tuple needs a sharding that is no tuple");
  }
  return Sharding({.context = &context,
                   .kind = Kind::kTuple,
                   .leaves = {leaves.begin(), leaves.end()}});
}

absl::StatusOr<Sharding> Sharding::WithGroup(
    std::optional<ShardGroup> group) const {
  if (group == record().group) return *this;
  if (empty() || is_tuple() || kind() == Kind::kNamed)
    return InvalidArgument("such a sharding cannot be in a shard group");
  if (group && group->id < 0)
    return InvalidArgument("there is no shard group ", group->id);
  Record changed = *record_;
  changed.group = group;
  return Sharding(std::move(changed));
}

absl::StatusOr<Sharding> Sharding::WithMetadata(
    absl::Span<const Metadata> metadata) const {
  if (metadata == record().metadata) return *this;
  if (empty() || is_tuple())
    return InvalidArgument("such a sharding cannot have metadata");
  Record changed = *record_;
  changed.metadata.assign(metadata.begin(), metadata.end());
  return Sharding(std::move(changed));
}

Kind Sharding::kind() const { return record().kind; }

bool Sharding::Involves(Kind kind) const {
  return record().kind == kind || absl::c_linear_search(subgroups(), kind) ||
         absl::c_any_of(leaves(),
                        [&](Sharding leaf) { return leaf.Involves(kind); });
}

std::optional<ShardGroup> Sharding::group() const { return record().group; }

absl::Span<const Metadata> Sharding::metadata() const {
  return record().metadata;
}

absl::Span<const Sharding> Sharding::leaves() const { return record().leaves; }

const DeviceList& Sharding::devices() const { return record().devices; }

bool Sharding::is_partly_replicated() const {
  return record().is_partly_replicated;
}

const NamedSharding* Sharding::named() const {
  const std::optional<NamedSharding>& named = record().named;
  return named ? &*named : nullptr;
}

Dims Sharding::grid() const { return record().grid; }

Dims Sharding::tile_counts() const {
  return grid().first(grid().size() - subgroups().size());
}

absl::Span<const Kind> Sharding::subgroups() const {
  return record().subgroups;
}

int64_t Sharding::device_count() const {
  if (kind() == Kind::kMaximal) return 1;
  return named() != nullptr ? record_->places.size() : devices().size();
}

int64_t Sharding::highest_device() const {
  if (kind() == Kind::kMaximal) return record_->device;
  if (named() == nullptr) return devices().highest();
  return std::max(record_->places.highest(), named()->mesh.devices.highest());
}

int64_t Sharding::DeviceAt(Dims index) const {
  if (kind() == Kind::kMaximal) return record_->device;
  int64_t position = 0;
  for (size_t i = 0; i < index.size(); ++i)
    position = position * grid()[i] + index[i];
  return named() != nullptr ? named()->mesh.DeviceAt(record_->places[position])
                            : devices()[position];
}

std::optional<DimVector> Sharding::IndexOf(int64_t device) const {
  std::optional<int64_t> position;
  if (kind() == Kind::kMaximal) {
    if (device == record_->device) position = 0;
  } else if (named() != nullptr) {
    const DeviceList& of_mesh = named()->mesh.devices;
    const std::optional<int64_t> place =
        of_mesh.empty() ? device : of_mesh.PositionOf(device);
    if (place) position = record_->places.PositionOf(*place);
  } else {
    position = devices().PositionOf(device);
  }
  if (!position) return std::nullopt;
  DimVector index(grid().size());
  for (size_t i = index.size(); i-- > 0; *position /= grid()[i])
    index[i] = *position % grid()[i];
  return index;
}

bool Sharding::Suits(Shape shape) const {
  if (SuitsAnyShape()) return true;
  if (is_tuple() != shape.is_tuple()) return false;
  if (!is_tuple()) return std::ssize(tile_counts()) == shape.rank();
  return std::ssize(leaves()) == shape.leaf_count() ||
         std::ssize(leaves()) == CountLeavesAndEmptyTuples(shape);
}

bool Sharding::SuitsAnyShape() const {
  return empty() || (kind() != Kind::kTuple && kind() != Kind::kTiled &&
                     tile_counts().empty());
}

std::vector<Sharding> Sharding::OfLeaves(Shape shape) const {
  std::vector<Sharding> result;
  if (is_tuple()) {
    absl::Span<const Sharding> given = leaves();
    TakeLeaves(shape, std::ssize(given) != shape.leaf_count(), given, result);
  } else {
    result.assign(shape.leaf_count(), *this);
  }
  return result;
}

Shape Sharding::ShardShape(Shape shape) const {
  const std::vector<Sharding> shardings = OfLeaves(shape);
  const Sharding* next = shardings.data();
  return CutLeaves(shape, next);
}

std::string Sharding::ToString() const {
  std::string text;
  if (!empty()) AppendSharding(*this, text);
  return text;
}

Sharding Import(Context& context, Sharding sharding) {
  if (sharding.empty() || sharding.record_->context == &context)
    return sharding;
  Sharding::Record record = *sharding.record_;
  record.context = &context;
  for (Sharding& leaf : record.leaves) leaf = Import(context, leaf);
  for (Metadata& metadata : record.metadata)
    metadata = Metadata::Get(context, metadata.fields());
  return Sharding(std::move(record));
}

Sharding SpreadOverLeaves(Sharding sharding, Shape shape) {
  if (!shape.is_tuple() || sharding.is_tuple() || sharding.SuitsAnyShape() ||
      !SuitsEachLeaf(sharding, shape))
    return sharding;
  return Sharding::Tuple(shape.context(), sharding.OfLeaves(shape))
      .value_or(sharding);
}

}  // namespace hlopipe
