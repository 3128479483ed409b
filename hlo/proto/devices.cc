#include "hlo/proto/devices.h"

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "google/protobuf/repeated_ptr_field.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/context.h"
#include "hlo/ir/shape.h"
#include "hlo/proto/annotations.h"
#include "hlo/proto/messages.h"
#include "hlo/text/codec.h"
#include "hlo/text/mesh.h"
#include "hlo/text/metadata_text.h"

namespace hlopipe::internal {
namespace {

using AxisProtos = google::protobuf::RepeatedPtrField<xla::AxisRefProto>;
using MetadataProtos = google::protobuf::RepeatedPtrField<xla::OpMetadata>;
using Type = ShardingParts::Type;
using Group = ShardingParts::Group;

// XLA wants the permutation even if it is the identity.
template <typename Dimensions, typename Permutation>
void IotaToProto(const IotaDevices& iota, Dimensions* dims,
                 Permutation* permutation) {
  CopyTo(iota.dims, dims);
  CopyTo(iota.permutation, permutation);
  if (iota.permutation.empty()) CopyTo(Sequence(iota.dims.size()), permutation);
}

Mesh MeshFromProto(const xla::MeshProto& proto) {
  Mesh mesh = {.device_ids = ToVector(proto.device_ids()),
               .iota = {ToVector(proto.iota_transform().reshape_dims()),
                        ToVector(proto.iota_transform().transpose_perm())}};
  for (const auto& axis : proto.axes())
    mesh.axes.push_back({axis.name(), axis.size()});
  return mesh;
}

absl::Status MeshToProto(const Mesh& mesh, xla::MeshProto& proto) {
  for (const Mesh::Axis& axis : mesh.axes) {
    HLOPIPE_RETURN_IF_ERROR(CheckUtf8(axis.name, "the name of a mesh's axis"));
    auto* added = proto.add_axes();
    added->set_name(axis.name);
    added->set_size(axis.size);
  }
  CopyTo(mesh.device_ids, proto.mutable_device_ids());
  if (!mesh.iota.dims.empty()) {
    auto* iota = proto.mutable_iota_transform();
    IotaToProto(mesh.iota, iota->mutable_reshape_dims(),
                iota->mutable_transpose_perm());
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<MeshAxisRef>> AxesFromProto(
    const Mesh& mesh, const AxisProtos& protos) {
  std::vector<MeshAxisRef> axes;
  for (const xla::AxisRefProto& axis : protos) {
    if (axis.mesh_axis_index() < 0 ||
        axis.mesh_axis_index() >= std::ssize(mesh.axes)) {
      return InvalidArgument("the mesh has no axis ", axis.mesh_axis_index());
    }
    axes.push_back({axis.mesh_axis_index(), axis.sub_axis_info().pre_size(),
                    axis.sub_axis_info().size()});
  }
  return axes;
}

void AxesToProto(const std::vector<MeshAxisRef>& axes, AxisProtos* protos) {
  for (const MeshAxisRef& axis : axes) {
    xla::AxisRefProto* proto = protos->Add();
    proto->set_mesh_axis_index(axis.index);
    if (axis.size == 0) continue;
    proto->mutable_sub_axis_info()->set_pre_size(axis.pre_size);
    proto->mutable_sub_axis_info()->set_size(axis.size);
  }
}

absl::StatusOr<NamedSharding> NamedFromProto(
    const xla::NamedShardingProto& proto) {
  NamedSharding named = {.mesh = MeshFromProto(proto.mesh())};
  for (const auto& dimension : proto.dim_shardings()) {
    HLOPIPE_ASSIGN_OR_RETURN(const auto axes,
                             AxesFromProto(named.mesh, dimension.axes()));
    named.dimensions.push_back({axes, dimension.is_closed()});
  }
  HLOPIPE_ASSIGN_OR_RETURN(named.replicated_axes,
                           AxesFromProto(named.mesh, proto.replicated_axes()));
  HLOPIPE_ASSIGN_OR_RETURN(named.unreduced_axes,
                           AxesFromProto(named.mesh, proto.unreduced_axes()));
  HLOPIPE_ASSIGN_OR_RETURN(named.manual_axes,
                           AxesFromProto(named.mesh, proto.manual_axes()));
  const int reduction = proto.reduction_op();
  if (!xla::NamedShardingProto::ReductionOpProto_IsValid(reduction))
    return InvalidArgument("reduction_op cannot be ", reduction);
  named.reduction = static_cast<NamedSharding::Reduction>(reduction);
  return named;
}

absl::Status NamedToProto(const NamedSharding& named,
                          xla::NamedShardingProto& proto) {
  for (const NamedSharding::Dimension& dimension : named.dimensions) {
    auto* added = proto.add_dim_shardings();
    AxesToProto(dimension.axes, added->mutable_axes());
    added->set_is_closed(dimension.is_closed);
  }
  AxesToProto(named.replicated_axes, proto.mutable_replicated_axes());
  AxesToProto(named.unreduced_axes, proto.mutable_unreduced_axes());
  AxesToProto(named.manual_axes, proto.mutable_manual_axes());
  proto.set_reduction_op(
      static_cast<xla::NamedShardingProto::ReductionOpProto>(named.reduction));
  return MeshToProto(named.mesh, *proto.mutable_mesh());
}

absl::StatusOr<std::vector<std::string>> MetadataFromProtos(
    const MetadataProtos& protos) {
  std::vector<std::string> texts;
  for (const xla::OpMetadata& proto : protos) {
    Context context;
    const ProtoReadOptions options;
    LossPolicy losses(options);
    HLOPIPE_ASSIGN_OR_RETURN(
        const Metadata metadata,
        MetadataFromWire(context, proto.SerializeAsString(), {}, losses));
    texts.push_back(ToText(metadata.fields()));
  }
  return texts;
}

absl::Status MetadataToProtos(const std::vector<std::string>& texts,
                              MetadataProtos* protos) {
  for (const std::string& text : texts) {
    Context context;
    HLOPIPE_ASSIGN_OR_RETURN(const Metadata metadata,
                             ParseMetadata(context, text));
    std::string bytes;
    HLOPIPE_RETURN_IF_ERROR(AppendMetadataWire(metadata.fields(), bytes));
    HLOPIPE_RETURN_IF_ERROR(ParseMessage(bytes, *protos->Add()));
  }
  return absl::OkStatus();
}

absl::StatusOr<Type> TypeFromProto(int type) {
  if (xla::OpSharding::Type_IsValid(type)) return static_cast<Type>(type);
  return InvalidArgument(type, " is not a type of sharding");
}

}  // namespace

absl::StatusOr<ShardingParts> ShardingPartsFromProto(
    const xla::OpSharding& proto) {
  ShardingParts parts = {
      .tile_dims = ToVector(proto.tile_assignment_dimensions()),
      .devices = ToVector(proto.tile_assignment_devices()),
      .iota = {ToVector(proto.iota_reshape_dims()),
               ToVector(proto.iota_transpose_perm())},
      .replicate_on_last_tile_dim = proto.replicate_on_last_tile_dim()};
  HLOPIPE_ASSIGN_OR_RETURN(parts.type, TypeFromProto(proto.type()));
  if (parts.type == Type::kMaximal && parts.devices.size() != 1) {
    return InvalidArgument("a maximal sharding must have one device, not ",
                           parts.devices.size());
  }
  for (const int type : proto.last_tile_dims()) {
    HLOPIPE_ASSIGN_OR_RETURN(parts.last_tile_dims.emplace_back(),
                             TypeFromProto(type));
  }
  for (const xla::OpSharding& element : proto.tuple_shardings()) {
    HLOPIPE_ASSIGN_OR_RETURN(parts.elements.emplace_back(),
                             ShardingPartsFromProto(element));
  }
  if (proto.has_named_sharding()) {
    HLOPIPE_ASSIGN_OR_RETURN(parts.named,
                             NamedFromProto(proto.named_sharding()));
  }
  if (proto.is_shard_group()) {
    parts.group = proto.shard_group_type() == xla::OpSharding::AS
                      ? Group::kShardAs
                      : Group::kShardLike;
    parts.group_id = proto.shard_group_id();
  }
  HLOPIPE_ASSIGN_OR_RETURN(
      parts.metadata,
      MetadataFromProtos(parts.named ? proto.named_sharding().metadata()
                                     : proto.metadata()));
  return parts;
}

absl::Status ShardingPartsToProto(const ShardingParts& parts,
                                  xla::OpSharding& proto) {
  if (parts.group != Group::kNone) {
    proto.set_is_shard_group(true);
    proto.set_shard_group_id(parts.group_id);
    proto.set_shard_group_type(parts.group == Group::kShardAs
                                   ? xla::OpSharding::AS
                                   : xla::OpSharding::LIKE);
  }
  if (parts.named) {
    HLOPIPE_RETURN_IF_ERROR(
        NamedToProto(*parts.named, *proto.mutable_named_sharding()));
    return MetadataToProtos(parts.metadata,
                            proto.mutable_named_sharding()->mutable_metadata());
  }
  proto.set_type(static_cast<xla::OpSharding::Type>(parts.type));
  CopyTo(parts.tile_dims, proto.mutable_tile_assignment_dimensions());
  CopyTo(parts.devices, proto.mutable_tile_assignment_devices());
  IotaToProto(parts.iota, proto.mutable_iota_reshape_dims(),
              proto.mutable_iota_transpose_perm());
  proto.set_replicate_on_last_tile_dim(parts.replicate_on_last_tile_dim);
  for (const Type type : parts.last_tile_dims)
    proto.add_last_tile_dims(static_cast<xla::OpSharding::Type>(type));
  for (const ShardingParts& element : parts.elements) {
    HLOPIPE_RETURN_IF_ERROR(
        ShardingPartsToProto(element, *proto.add_tuple_shardings()));
  }
  return MetadataToProtos(parts.metadata, proto.mutable_metadata());
}

absl::StatusOr<ReplicaGroups> ReplicaGroupsFromProto(
    const xla::HloInstructionProto& proto) {
  ReplicaGroups groups;
  const xla::CollectiveDeviceListProto& list = proto.collective_device_list();
  if (proto.has_mesh_axes_replica_group_list()) {
    groups.form = ReplicaGroups::Form::kMesh;
    groups.mesh = MeshFromProto(proto.mesh_axes_replica_group_list().mesh());
    HLOPIPE_ASSIGN_OR_RETURN(
        groups.axes,
        AxesFromProto(groups.mesh,
                      proto.mesh_axes_replica_group_list().axes()));
  } else if (proto.has_iota_collective_device_list() ||
             list.has_iota_replica_group_list()) {
    const auto& iota = list.has_iota_replica_group_list()
                           ? list.iota_replica_group_list()
                           : proto.iota_collective_device_list();
    groups.form = ReplicaGroups::Form::kIota;
    groups.group_count = iota.num_replica_groups();
    groups.group_size = iota.num_devices_per_group();
    groups.iota = {ToVector(iota.iota_reshape_dims()),
                   ToVector(iota.iota_transpose_perm())};
  } else {
    for (const auto& group : proto.replica_groups().empty()
                                 ? list.replica_groups()
                                 : proto.replica_groups()) {
      groups.groups.push_back(ToVector(group.replica_ids()));
    }
  }
  return groups;
}

absl::Status ReplicaGroupsToProto(const ReplicaGroups& groups,
                                  xla::HloInstructionProto& proto) {
  if (groups.form == ReplicaGroups::Form::kMesh) {
    auto* list = proto.mutable_mesh_axes_replica_group_list();
    AxesToProto(groups.axes, list->mutable_axes());
    return MeshToProto(groups.mesh, *list->mutable_mesh());
  }
  if (groups.form == ReplicaGroups::Form::kIota) {
    auto* list = proto.mutable_iota_collective_device_list();
    list->set_num_replica_groups(groups.group_count);
    list->set_num_devices_per_group(groups.group_size);
    IotaToProto(groups.iota, list->mutable_iota_reshape_dims(),
                list->mutable_iota_transpose_perm());
  }
  for (const auto& group : groups.groups) {
    CopyTo(group, proto.mutable_collective_device_list()
                      ->add_replica_groups()
                      ->mutable_replica_ids());
  }
  return absl::OkStatus();
}

}  // namespace hlopipe::internal
