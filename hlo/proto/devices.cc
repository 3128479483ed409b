#include "hlo/proto/devices.h"

#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/context.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/ir/shape.h"
#include "hlo/proto/messages.h"

namespace hlopipe::internal {

absl::StatusOr<DeviceList> DevicesFromProto(Dims ids, Dims iota_dims,
                                            Dims iota_permutation) {
  return iota_dims.empty() ? DeviceList::Of(ids)
                           : DeviceList::Iota(iota_dims, iota_permutation);
}

absl::StatusOr<Mesh> MeshFromProto(const xla::MeshProto& proto) {
  Mesh mesh;
  for (const auto& axis : proto.axes())
    mesh.axes.push_back({axis.name(), axis.size()});
  HLOPIPE_ASSIGN_OR_RETURN(
      mesh.devices, DevicesFromProto(proto.device_ids(),
                                     proto.iota_transform().reshape_dims(),
                                     proto.iota_transform().transpose_perm()));
  return mesh;
}

absl::Status MeshToProto(const Mesh& mesh, xla::MeshProto& proto) {
  for (const Mesh::Axis& axis : mesh.axes) {
    HLOPIPE_RETURN_IF_ERROR(CheckUtf8(axis.name, "the name of a mesh's axis"));
    auto* added = proto.add_axes();
    added->set_name(axis.name);
    added->set_size(axis.size);
  }
  CopyTo(mesh.devices.ids(), proto.mutable_device_ids());
  if (mesh.devices.is_iota()) {
    auto* iota = proto.mutable_iota_transform();
    CopyTo(mesh.devices.iota_dims(), iota->mutable_reshape_dims());
    CopyTo(mesh.devices.iota_permutation(), iota->mutable_transpose_perm());
  }
  return absl::OkStatus();
}

std::vector<MeshAxisRef> AxesFromProto(const AxisProtos& protos) {
  std::vector<MeshAxisRef> axes;
  for (const xla::AxisRefProto& axis : protos)
    axes.push_back({axis.mesh_axis_index(), axis.sub_axis_info().pre_size(),
                    axis.sub_axis_info().size()});
  return axes;
}

void AxesToProto(absl::Span<const MeshAxisRef> axes, AxisProtos* protos) {
  for (const MeshAxisRef& axis : axes) {
    xla::AxisRefProto* proto = protos->Add();
    proto->set_mesh_axis_index(axis.index);
    if (axis.size == 0) continue;
    proto->mutable_sub_axis_info()->set_pre_size(axis.pre_size);
    proto->mutable_sub_axis_info()->set_size(axis.size);
  }
}

absl::StatusOr<ReplicaGroups> ReplicaGroupsFromProto(
    Context& context, const xla::HloInstructionProto& proto) {
  if (proto.has_mesh_axes_replica_group_list()) {
    const auto& along = proto.mesh_axes_replica_group_list();
    HLOPIPE_ASSIGN_OR_RETURN(Mesh mesh, MeshFromProto(along.mesh()));
    return ReplicaGroups::Along(context, std::move(mesh),
                                AxesFromProto(along.axes()));
  }
  const xla::CollectiveDeviceListProto& list = proto.collective_device_list();
  if (proto.has_iota_collective_device_list() ||
      list.has_iota_replica_group_list()) {
    const auto& iota = list.has_iota_replica_group_list()
                           ? list.iota_replica_group_list()
                           : proto.iota_collective_device_list();
    HLOPIPE_ASSIGN_OR_RETURN(
        DeviceList devices,
        DeviceList::Iota(iota.iota_reshape_dims(),
                         ToVector(iota.iota_transpose_perm())));
    return ReplicaGroups::Iota(context, iota.num_replica_groups(),
                               iota.num_devices_per_group(),
                               std::move(devices));
  }
  ReplicaGroups::Lists lists;
  for (const auto& group : proto.replica_groups().empty()
                               ? list.replica_groups()
                               : proto.replica_groups())
    lists.push_back(ToVector(group.replica_ids()));
  return ReplicaGroups::Of(context, std::move(lists));
}

absl::Status ReplicaGroupsToProto(ReplicaGroups groups,
                                  xla::HloInstructionProto& proto) {
  // An XLA that does not know the compact forms would see no groups, and take
  // all devices for one. It reads this older field, which a newer XLA skips.
  constexpr int64_t kMaxDevicesForOlderXla = int64_t{1} << 16;
  if (groups.lists().empty() &&
      groups.device_count() <= kMaxDevicesForOlderXla) {
    HLOPIPE_ASSIGN_OR_RETURN(const auto lists, groups.ToLists());
    for (const auto& group : lists)
      CopyTo(group, proto.add_replica_groups()->mutable_replica_ids());
  }
  if (groups.form() == ReplicaGroups::Form::kMesh) {
    auto* along = proto.mutable_mesh_axes_replica_group_list();
    AxesToProto(groups.axes(), along->mutable_axes());
    return MeshToProto(groups.mesh(), *along->mutable_mesh());
  }
  if (groups.form() == ReplicaGroups::Form::kIota) {
    auto* iota = proto.mutable_iota_collective_device_list();
    iota->set_num_replica_groups(groups.group_count());
    iota->set_num_devices_per_group(groups.group_size(0));
    CopyTo(groups.iota().iota_dims(), iota->mutable_iota_reshape_dims());
    CopyTo(groups.iota().iota_permutation(),
           iota->mutable_iota_transpose_perm());
  }
  for (const auto& group : groups.lists())
    CopyTo(group, proto.mutable_collective_device_list()
                      ->add_replica_groups()
                      ->mutable_replica_ids());
  return absl::OkStatus();
}

}  // namespace hlopipe::internal
