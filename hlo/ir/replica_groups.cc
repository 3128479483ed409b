#include "hlo/ir/replica_groups.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/context.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/interning.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

struct ReplicaGroups::Record {
  bool operator==(const Record&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Record& self) {
    return H::combine(std::move(hash), self.lists, self.group_size, self.places,
                      self.mesh, self.axes);
  }

  Form form = Form::kLists;
  int64_t device_count = 0;
  int64_t highest_device = -1;
  Lists lists;
  // Of the compact forms. The empty mesh of kIota has device i at place i.
  int64_t group_size = 0;
  DeviceList places;
  Mesh mesh;
  std::vector<MeshAxisRef> axes;
};

ReplicaGroups::ReplicaGroups(Context& context, Record record)
    : record_(context.InternRecord(std::move(record))) {}

const ReplicaGroups::Record& ReplicaGroups::record() const {
  return OrDefault(record_);
}

absl::StatusOr<ReplicaGroups> ReplicaGroups::Of(Context& context, Lists lists) {
  Record record = {.lists = std::move(lists)};
  for (const Dims group : record.lists) {
    record.device_count += std::ssize(group);
    for (const int64_t device : group) {
      if (device < 0) return InvalidArgument("there is no device ", device);
      record.highest_device = std::max(record.highest_device, device);
    }
  }
  return ReplicaGroups(context, std::move(record));
}

absl::StatusOr<ReplicaGroups> ReplicaGroups::Iota(Context& context,
                                                  int64_t group_count,
                                                  int64_t group_size,
                                                  DeviceList iota) {
  if (!iota.is_iota()) return InvalidArgument("the devices must be an iota");
  if (CheckedElementCount({group_count, group_size}) != iota.size()) {
    return InvalidArgument(iota.size(), " devices do not make ", group_count,
                           " groups of ", group_size);
  }
  return ReplicaGroups(context, {.form = Form::kIota,
                                 .device_count = iota.size(),
                                 .highest_device = iota.highest(),
                                 .group_size = group_size,
                                 .places = std::move(iota)});
}

absl::StatusOr<ReplicaGroups> ReplicaGroups::Along(
    Context& context, Mesh mesh, std::vector<MeshAxisRef> axes) {
  HLOPIPE_RETURN_IF_ERROR(mesh.Validate());
  HLOPIPE_ASSIGN_OR_RETURN(DeviceList places,
                           mesh.Transpose(axes, Mesh::OtherAxes::kFirst));
  return ReplicaGroups(context, {.form = Form::kMesh,
                                 .device_count = places.size(),
                                 .highest_device = std::max(
                                     places.highest(), mesh.devices.highest()),
                                 .group_size = mesh.SizeOf(axes),
                                 .places = std::move(places),
                                 .mesh = std::move(mesh),
                                 .axes = std::move(axes)});
}

int64_t ReplicaGroups::group_count() const {
  return form() == Form::kLists ? std::ssize(lists())
                                : device_count() / record_->group_size;
}

int64_t ReplicaGroups::group_size(int64_t group) const {
  return form() == Form::kLists ? std::ssize(lists()[group])
                                : record_->group_size;
}

int64_t ReplicaGroups::Member(int64_t group, int64_t position) const {
  if (form() == Form::kLists) return lists()[group][position];
  return mesh().DeviceAt(
      record_->places[group * record_->group_size + position]);
}

int64_t ReplicaGroups::device_count() const { return record().device_count; }

int64_t ReplicaGroups::highest_device() const {
  return record().highest_device;
}

absl::StatusOr<ReplicaGroups::Lists> ReplicaGroups::ToLists() const {
  if (form() == Form::kLists) return lists();
  if (device_count() > kMaxListedDevices) {
    return ResourceExhausted("its replica_groups have more than ",
                             kMaxListedDevices, " devices to list");
  }
  Lists result(group_count());
  for (int64_t group = 0; group < std::ssize(result); ++group) {
    for (int64_t i = 0; i < record_->group_size; ++i)
      result[group].push_back(Member(group, i));
  }
  return result;
}

ReplicaGroups::Form ReplicaGroups::form() const { return record().form; }

const ReplicaGroups::Lists& ReplicaGroups::lists() const {
  return record().lists;
}

const DeviceList& ReplicaGroups::iota() const { return record().places; }

const Mesh& ReplicaGroups::mesh() const { return record().mesh; }

absl::Span<const MeshAxisRef> ReplicaGroups::axes() const {
  return record().axes;
}

ReplicaGroups Import(Context& context, ReplicaGroups groups) {
  return {context, groups.record()};
}

}  // namespace hlopipe
