#include "passes/spmd/split.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <iterator>
#include <limits>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_set.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/context.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"
#include "hlo/shardy/axis_sharding.h"
#include "hlo/shardy/classic.h"

namespace hlopipe::spmd {
namespace {

using Kind = Sharding::Kind;
// The axes of each dimension of a sharding's grid.
using GridAxes = std::vector<Axes>;

// The stride of the digit above it.
int64_t EndOf(Axis axis) { return int64_t{axis.stride} * axis.size; }

// Appends the digits between two strides, if there are any.
void AppendRange(Axes& axes, int64_t stride, int64_t end) {
  if (end > stride)
    Append(axes,
           {static_cast<int32_t>(stride), static_cast<int32_t>(end / stride)});
}

void AppendAll(Axes& axes, AxisSpan more) {
  for (const Axis axis : more) Append(axes, axis);
}

Axes AllAxes(int64_t device_count) {
  Axes all;
  AppendRange(all, 1, device_count);
  return all;
}

// The axes that `iota` runs along.
Axes AxesOfIota(const DeviceList& iota) {
  const DimVector strides = RowMajorStrides(iota.iota_dims());
  Axes axes;
  for (const int64_t d : iota.iota_permutation())
    AppendRange(axes, strides[d], strides[d] * iota.iota_dims()[d]);
  return axes;
}

// The opposite. `axes` are all that there are.
DeviceList IotaAlong(AxisSpan axes) {
  if (axes.empty()) return *DeviceList::Iota({1});
  DimVector major_first = Sequence(std::ssize(axes));
  absl::c_sort(major_first, [&](int64_t a, int64_t b) {
    return axes[a].stride > axes[b].stride;
  });
  DimVector sizes;
  for (const int64_t i : major_first) sizes.push_back(axes[i].size);
  return *DeviceList::Iota(sizes, InversePermutation(major_first));
}

std::vector<int64_t> DevicesAt(const DeviceList& order,
                               const DeviceList& places) {
  std::vector<int64_t> devices(places.size());
  for (int64_t i = 0; i < places.size(); ++i) devices[i] = order[places[i]];
  return devices;
}

// Deals `axes` out to the dimensions of `grid`.
std::optional<GridAxes> Deal(Axes axes, Dims grid) {
  GridAxes dealt;
  for (const int64_t size : grid) {
    std::optional<std::pair<Axes, Axes>> parts = CutAt(axes, size);
    if (!parts) return std::nullopt;
    dealt.push_back(std::move(parts->first));
    axes = std::move(parts->second);
  }
  return dealt;
}

// The axes along which the places have these coordinates, of `size` in all.
std::optional<Axes> AxesWith(Dims coordinates, int64_t size) {
  const int64_t count = std::ssize(coordinates);
  if (coordinates[0] != 0) return std::nullopt;
  Axes axes;
  for (int64_t weight = 1; weight < size;) {
    const int64_t stride =
        absl::c_find(coordinates, weight) - coordinates.begin();
    int64_t run = 1;
    while (run * stride < count && coordinates[run * stride] == run * weight)
      ++run;
    if (run == 1 || count % (run * stride) != 0) return std::nullopt;
    axes.insert(axes.begin(),
                {static_cast<int32_t>(stride), static_cast<int32_t>(run)});
    weight *= run;
  }
  for (int64_t place = 0; place < count; ++place) {
    if (CoordinateOf(place, axes) != coordinates[place]) return std::nullopt;
  }
  return axes;
}

// The axes in `order` of a tiled sharding. Copies may be listed in any way.
std::optional<GridAxes> AxesIn(const DeviceList& order, Sharding sharding) {
  const Dims grid = sharding.grid();
  const DimVector strides = RowMajorStrides(grid);
  const size_t rank = sharding.tile_counts().size();
  std::vector<int64_t> positions(order.size()), coordinates(order.size());
  for (int64_t i = 0; i < order.size(); ++i)
    positions[sharding.devices()[i]] = i;
  GridAxes found(grid.size());
  Axes taken;
  for (size_t d = 0; d < grid.size(); ++d) {
    if (grid[d] == 1 ||
        (d >= rank && sharding.subgroups()[d - rank] == Kind::kReplicated))
      continue;
    for (int64_t place = 0; place < order.size(); ++place)
      coordinates[place] = positions[order[place]] / strides[d] % grid[d];
    std::optional<Axes> axes = AxesWith(coordinates, grid[d]);
    if (!axes) return std::nullopt;
    for (const Axis axis : *axes) {
      if (!AreIndependent(taken, {axis})) return std::nullopt;
      taken.push_back(axis);
    }
    found[d] = *std::move(axes);
  }
  return found;
}

Split FromGrid(const GridAxes& grid, absl::Span<const Kind> subgroups,
               int32_t order) {
  const size_t rank = grid.size() - subgroups.size();
  Split split = {.dims = {grid.begin(), grid.begin() + rank}, .order = order};
  for (size_t i = 0; i < subgroups.size(); ++i) {
    if (subgroups[i] == Kind::kManual) AppendAll(split.manual, grid[rank + i]);
    if (subgroups[i] == Kind::kUnreduced)
      AppendAll(split.unreduced, grid[rank + i]);
  }
  split.manual = AsSet(split.manual);
  split.unreduced = AsSet(split.unreduced);
  return split;
}

}  // namespace

int64_t SizeOf(AxisSpan axes) {
  int64_t size = 1;
  for (const Axis axis : axes) size *= axis.size;
  return size;
}

void Append(Axes& axes, Axis axis) {
  if (!axes.empty() && axes.back().stride == EndOf(axis)) {
    axes.back() = {axis.stride, axes.back().size * axis.size};
  } else {
    axes.push_back(axis);
  }
}

bool AreIndependent(Axis a, Axis b) {
  return a.stride < b.stride ? b.stride % EndOf(a) == 0
                             : a.stride % EndOf(b) == 0;
}

bool AreIndependent(AxisSpan a, AxisSpan b) {
  for (const Axis one : a) {
    for (const Axis other : b) {
      if (!AreIndependent(one, other)) return false;
    }
  }
  return true;
}

std::optional<std::pair<Axes, Axes>> CutAt(AxisSpan axes, int64_t major_size) {
  if (major_size < 1) return std::nullopt;
  Axes major, minor;
  for (const Axis axis : axes) {
    const int64_t size = std::min<int64_t>(major_size, axis.size);
    if (major_size % size != 0 || axis.size % size != 0) return std::nullopt;
    AppendRange(major, EndOf(axis) / size, EndOf(axis));
    AppendRange(minor, axis.stride, EndOf(axis) / size);
    major_size /= size;
  }
  if (major_size != 1) return std::nullopt;
  return std::pair(std::move(major), std::move(minor));
}

Axes CommonPrefix(AxisSpan a, AxisSpan b) {
  Axes prefix;
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    const int64_t end = EndOf(a[i]);
    if (end == EndOf(b[i]))
      AppendRange(prefix, end / std::gcd(a[i].size, b[i].size), end);
    if (a[i] != b[i]) break;
  }
  return prefix;
}

Axes AsSet(AxisSpan axes) {
  Axes sorted(axes.begin(), axes.end()), set;
  absl::c_sort(sorted, [](Axis a, Axis b) { return a.stride > b.stride; });
  AppendAll(set, sorted);
  return set;
}

Axes Without(AxisSpan axes, AxisSpan removed) {
  Axes left(axes.begin(), axes.end());
  for (const Axis gone : removed) {
    Axes rest;
    for (const Axis axis : left) {
      if (AreIndependent(axis, gone)) {
        Append(rest, axis);
        continue;
      }
      if (EndOf(axis) % EndOf(gone) == 0 && EndOf(gone) % axis.stride == 0)
        AppendRange(rest, EndOf(gone), EndOf(axis));
      if (gone.stride % axis.stride == 0 && EndOf(axis) % gone.stride == 0)
        AppendRange(rest, axis.stride, gone.stride);
    }
    left = std::move(rest);
  }
  return left;
}

Axes FreePrefix(AxisSpan axes, AxisSpan taken) {
  Axes prefix = CommonPrefix(axes, Without(axes, taken));
  prefix.erase(
      absl::c_find_if(
          prefix, [&](Axis axis) { return !AreIndependent({axis}, taken); }),
      prefix.end());
  return prefix;
}

int64_t CoordinateOf(int64_t place, AxisSpan axes) {
  int64_t coordinate = 0;
  for (const Axis axis : axes)
    coordinate = coordinate * axis.size + place / axis.stride % axis.size;
  return coordinate;
}

Axes Split::NamedAxes() const {
  Axes all;
  for (const Axes& axes : dims) AppendAll(all, axes);
  AppendAll(all, manual);
  AppendAll(all, unreduced);
  return all;
}

struct Splits::State {
  absl::StatusOr<Split> Read(Sharding sharding, int64_t rank);
  Split ReadTiled(Sharding sharding);
  Split ReadNamed(const NamedSharding& named, int64_t rank);
  Sharding Write(const Split& split) const;
  int32_t OrderOf(const DeviceList& devices);

  Context& context;
  const int64_t device_count;
  std::deque<DeviceList> orders;
  absl::node_hash_set<Split> interned;
  absl::flat_hash_map<std::pair<Sharding, int64_t>, const Split*> read;
  absl::flat_hash_map<const Split*, Sharding> written;
};

int32_t Splits::State::OrderOf(const DeviceList& devices) {
  if (devices.is_iota() ? AxesOfIota(devices).size() <= 1
                        : absl::c_is_sorted(devices.ids()))
    return 0;
  const int32_t order = absl::c_find(orders, devices) - orders.begin();
  if (order == std::ssize(orders)) orders.push_back(devices);
  return order;
}

Split Splits::State::ReadTiled(Sharding sharding) {
  const DeviceList& devices = sharding.devices();
  if (devices.is_iota()) {
    if (const auto grid = Deal(AxesOfIota(devices), sharding.grid()))
      return FromGrid(*grid, sharding.subgroups(), 0);
  } else {
    // The mesh suits its other shardings too, which this list may not.
    if (const auto noted = shardy::AxesOf(context, sharding))
      OrderOf(noted->named.mesh.devices);
    for (int32_t order = 0; order < std::ssize(orders); ++order) {
      if (const auto grid = AxesIn(orders[order], sharding))
        return FromGrid(*grid, sharding.subgroups(), order);
    }
  }
  return FromGrid(
      Deal(AllAxes(device_count), sharding.grid()).value_or(GridAxes()),
      sharding.subgroups(), OrderOf(devices));
}

Split Splits::State::ReadNamed(const NamedSharding& named, int64_t rank) {
  Split split = {.manual = AsSet(AxesOf(named.mesh, named.manual_axes)),
                 .unreduced = AsSet(AxesOf(named.mesh, named.unreduced_axes)),
                 .order = OrderOf(named.mesh.devices)};
  for (const NamedSharding::Dimension& dimension : named.dimensions)
    split.dims.push_back(AxesOf(named.mesh, dimension.axes));
  split.dims.resize(rank);
  return split;
}

absl::StatusOr<Split> Splits::State::Read(Sharding sharding, int64_t rank) {
  if (sharding.is_tuple() ||
      (!sharding.SuitsAnyShape() && std::ssize(sharding.tile_counts()) != rank))
    return InvalidArgument("the sharding ", sharding,
                           " does not suit an array of rank ", rank);
  if (device_count > std::numeric_limits<int32_t>::max())
    return InvalidArgument(device_count, " devices are too many");
  if (sharding.highest_device() >= device_count)
    return InvalidArgument("the sharding ", sharding, " names device ",
                           sharding.highest_device(), ", but there are only ",
                           device_count);
  Split split;
  split.dims.resize(rank);
  const Kind kind = sharding.kind();
  const NamedSharding* named = sharding.named();
  if (kind == Kind::kManual) split.manual = AllAxes(device_count);
  if (kind == Kind::kUnreduced) split.unreduced = AllAxes(device_count);
  if (kind == Kind::kMaximal) split.owner = sharding.highest_device();
  if (named != nullptr && named->mesh.is_maximal())
    split.owner = named->mesh.DeviceAt(0);
  if (kind != Kind::kTiled && (named == nullptr || named->mesh.axes.empty()))
    return split;
  if (sharding.device_count() != device_count)
    return InvalidArgument("the sharding ", sharding, " is for ",
                           sharding.device_count(), " devices, but there are ",
                           device_count);
  if (named == nullptr) return ReadTiled(sharding);
  if (named->reduction != NamedSharding::Reduction::kSum)
    return InvalidArgument("the sharding ", sharding,
                           " is unreduced, but not for a sum");
  return ReadNamed(*named, rank);
}

Sharding Splits::State::Write(const Split& split) const {
  if (split.owner >= 0) return *Sharding::Maximal(context, split.owner);
  Axes axes = split.NamedAxes();
  const Axes copies = Without(AllAxes(device_count), axes);
  AppendAll(axes, copies);

  DimVector grid;
  for (const Axes& dim : split.dims) grid.push_back(SizeOf(dim));
  const bool is_cut = CheckedElementCount(grid) > 1;
  std::vector<Kind> subgroups;
  for (const auto& [kind, size] :
       {std::pair(Kind::kManual, SizeOf(split.manual)),
        std::pair(Kind::kUnreduced, SizeOf(split.unreduced)),
        std::pair(Kind::kReplicated, SizeOf(copies))}) {
    if (size == 1) continue;
    subgroups.push_back(kind);
    grid.push_back(size);
  }
  if (!is_cut && subgroups.size() <= 1)
    return *Sharding::OfKind(
        context, subgroups.empty() ? Kind::kReplicated : subgroups[0]);

  DeviceList devices = IotaAlong(axes);
  if (split.order != 0) {
    const DeviceList& order = orders[split.order];
    devices =
        axes.size() == 1 ? order : *DeviceList::Of(DevicesAt(order, devices));
  }
  if (subgroups.size() == 1 && !copies.empty())
    return *Sharding::PartlyReplicated(context, grid, std::move(devices));
  return *Sharding::Tiled(context, grid, std::move(devices), subgroups);
}

Splits::Splits(Context& context, int64_t device_count)
    : state_(new State{context, device_count}) {
  state_->orders.push_back(
      DeviceList::Iota({device_count}).value_or(DeviceList()));
}

Splits::~Splits() = default;

int64_t Splits::device_count() const { return state_->device_count; }

const Split* Splits::Intern(const Split& split) {
  const auto is_none_or_all = [&](AxisSpan axes) {
    return axes.empty() || SizeOf(axes) == device_count();
  };
  if (split.order != 0 &&
      absl::c_all_of(split.dims, std::mem_fn(&Axes::empty)) &&
      is_none_or_all(split.manual) && is_none_or_all(split.unreduced)) {
    Split plain = split;
    plain.order = 0;
    return &*state_->interned.insert(std::move(plain)).first;
  }
  return &*state_->interned.insert(split).first;
}

const Split* Splits::Replicated(int64_t rank) {
  Split split;
  split.dims.resize(rank);
  return Intern(split);
}

absl::StatusOr<const Split*> Splits::Of(Sharding sharding, int64_t rank) {
  const Split*& known = state_->read[{sharding, rank}];
  if (known == nullptr) {
    HLOPIPE_ASSIGN_OR_RETURN(const Split split, state_->Read(sharding, rank));
    known = Intern(split);
  }
  return known;
}

Sharding Splits::ToSharding(const Split* split) {
  Sharding& known = state_->written[split];
  if (known.empty()) known = state_->Write(*split);
  return known;
}

Axes Splits::AxesOf(const Mesh& mesh, absl::Span<const MeshAxisRef> refs) {
  Axes axes;
  for (const MeshAxisRef& ref : refs) {
    int64_t end = 1;
    for (size_t i = ref.index; i < mesh.axes.size(); ++i)
      end *= mesh.axes[i].size;
    if (ref.pre_size != 0) end /= ref.pre_size;
    AppendRange(axes, end / mesh.SizeOf({ref}), end);
  }
  return axes;
}

int32_t Splits::OrderOf(const Mesh& mesh) {
  return state_->OrderOf(mesh.devices);
}

const DeviceList& Splits::DevicesOf(int32_t order) const {
  return state_->orders[order];
}

ReplicaGroups Splits::GroupsAlong(AxisSpan axes, int32_t order) {
  Axes all = Without(AllAxes(device_count()), axes);
  AppendAll(all, axes);
  const int64_t size = SizeOf(axes);
  if (order == 0)
    return *ReplicaGroups::Iota(state_->context, device_count() / size, size,
                                IotaAlong(all));
  const std::vector<int64_t> devices =
      DevicesAt(DevicesOf(order), IotaAlong(all));
  ReplicaGroups::Lists lists;
  for (auto first = devices.begin(); first != devices.end(); first += size)
    lists.emplace_back(first, first + size);
  return *ReplicaGroups::Of(state_->context, std::move(lists));
}

Shape PieceShape(Shape array, const Split& split) {
  DimVector dims(array.dims().begin(), array.dims().end());
  for (size_t i = 0; i < dims.size(); ++i) {
    const int64_t count = SizeOf(split.dims[i]);
    if (dims[i] != kUnboundedSize) dims[i] = (dims[i] + count - 1) / count;
  }
  if (dims == array.dims()) return array;
  return Shape::Array(array.context(), array.type(), dims, array.layout(),
                      array.dynamic_mask());
}

}  // namespace hlopipe::spmd
