#include "hlo/proto/sharding.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "google/protobuf/repeated_ptr_field.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/context.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/sharding.h"
#include "hlo/proto/annotations.h"
#include "hlo/proto/devices.h"
#include "hlo/proto/messages.h"

namespace hlopipe {
namespace internal {
namespace {

using Kind = Sharding::Kind;
using MetadataProtos = google::protobuf::RepeatedPtrField<xla::OpMetadata>;

absl::StatusOr<Kind> KindFromProto(int type) {
  if (xla::OpSharding::Type_IsValid(type)) return static_cast<Kind>(type);
  return InvalidArgument(type, " is not a type of sharding");
}

absl::StatusOr<Sharding> WithMetadata(Context& context, Sharding sharding,
                                      const MetadataProtos& protos) {
  std::vector<Metadata> list;
  for (const xla::OpMetadata& proto : protos) {
    const ProtoReadOptions options;
    LossPolicy losses(options);
    HLOPIPE_ASSIGN_OR_RETURN(
        list.emplace_back(),
        MetadataFromWire(context, proto.SerializeAsString(), {}, losses));
  }
  return sharding.WithMetadata(list);
}

absl::Status MetadataToProtos(absl::Span<const Metadata> list,
                              MetadataProtos* protos) {
  for (const Metadata metadata : list) {
    std::string bytes;
    HLOPIPE_RETURN_IF_ERROR(AppendMetadataWire(metadata.fields(), bytes));
    HLOPIPE_RETURN_IF_ERROR(ParseMessage(bytes, *protos->Add()));
  }
  return absl::OkStatus();
}

absl::StatusOr<Sharding> ReadNamed(Context& context,
                                   const xla::NamedShardingProto& proto) {
  const int reduction = proto.reduction_op();
  if (!xla::NamedShardingProto::ReductionOpProto_IsValid(reduction))
    return InvalidArgument("reduction_op cannot be ", reduction);
  NamedSharding named = {
      .replicated_axes = AxesFromProto(proto.replicated_axes()),
      .unreduced_axes = AxesFromProto(proto.unreduced_axes()),
      .manual_axes = AxesFromProto(proto.manual_axes()),
      .reduction = static_cast<NamedSharding::Reduction>(reduction)};
  HLOPIPE_ASSIGN_OR_RETURN(named.mesh, MeshFromProto(proto.mesh()));
  for (const auto& dimension : proto.dim_shardings())
    named.dimensions.push_back(
        {AxesFromProto(dimension.axes()), dimension.is_closed()});
  HLOPIPE_ASSIGN_OR_RETURN(const Sharding sharding,
                           Sharding::Named(context, std::move(named)));
  return WithMetadata(context, sharding, proto.metadata());
}

absl::Status WriteNamed(const NamedSharding& named,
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

absl::StatusOr<Sharding> ReadTiled(Context& context,
                                   const xla::OpSharding& proto) {
  HLOPIPE_ASSIGN_OR_RETURN(
      DeviceList devices,
      DevicesFromProto(proto.tile_assignment_devices(),
                       proto.iota_reshape_dims(),
                       ToVector(proto.iota_transpose_perm())));
  std::vector<Kind> subgroups;
  for (const int type : proto.last_tile_dims()) {
    HLOPIPE_ASSIGN_OR_RETURN(subgroups.emplace_back(), KindFromProto(type));
  }
  const Dims grid = proto.tile_assignment_dimensions();
  if (!proto.replicate_on_last_tile_dim())
    return Sharding::Tiled(context, grid, std::move(devices), subgroups);
  if (!subgroups.empty())
    return InvalidArgument(
        "it has both replicate_on_last_tile_dim and last_tile_dims");
  return Sharding::PartlyReplicated(context, grid, std::move(devices));
}

void WriteTiled(Sharding sharding, xla::OpSharding& proto) {
  const DeviceList& devices = sharding.devices();
  CopyTo(sharding.grid(), proto.mutable_tile_assignment_dimensions());
  CopyTo(devices.ids(), proto.mutable_tile_assignment_devices());
  CopyTo(devices.iota_dims(), proto.mutable_iota_reshape_dims());
  CopyTo(devices.iota_permutation(), proto.mutable_iota_transpose_perm());
  if (sharding.is_partly_replicated())
    return proto.set_replicate_on_last_tile_dim(true);
  for (const Kind kind : sharding.subgroups())
    proto.add_last_tile_dims(static_cast<xla::OpSharding::Type>(kind));
}

absl::StatusOr<Sharding> ReadPlacement(Context& context,
                                       const xla::OpSharding& proto) {
  HLOPIPE_ASSIGN_OR_RETURN(const Kind kind, KindFromProto(proto.type()));
  if (kind == Kind::kTuple)
    return InvalidArgument("the sharding of a tuple must be flat");
  if (kind == Kind::kTiled) return ReadTiled(context, proto);
  if (kind != Kind::kMaximal) return Sharding::OfKind(context, kind);
  if (proto.tile_assignment_devices_size() != 1)
    return InvalidArgument("a maximal sharding must have one device, not ",
                           proto.tile_assignment_devices_size());
  return Sharding::Maximal(context, proto.tile_assignment_devices(0));
}

absl::StatusOr<Sharding> ReadLeaf(Context& context,
                                  const xla::OpSharding& proto) {
  if (proto.has_named_sharding())
    return ReadNamed(context, proto.named_sharding());
  HLOPIPE_ASSIGN_OR_RETURN(Sharding sharding, ReadPlacement(context, proto));
  if (proto.is_shard_group()) {
    const auto kind = proto.shard_group_type() == xla::OpSharding::AS
                          ? ShardGroup::Kind::kAs
                          : ShardGroup::Kind::kLike;
    HLOPIPE_ASSIGN_OR_RETURN(
        sharding, sharding.WithGroup(ShardGroup{kind, proto.shard_group_id()}));
  }
  return WithMetadata(context, sharding, proto.metadata());
}

absl::Status WriteLeaf(Sharding sharding, xla::OpSharding& proto) {
  if (const NamedSharding* named = sharding.named()) {
    HLOPIPE_RETURN_IF_ERROR(
        WriteNamed(*named, *proto.mutable_named_sharding()));
    return MetadataToProtos(sharding.metadata(),
                            proto.mutable_named_sharding()->mutable_metadata());
  }
  proto.set_type(static_cast<xla::OpSharding::Type>(sharding.kind()));
  if (sharding.kind() == Kind::kTiled) WriteTiled(sharding, proto);
  if (sharding.kind() == Kind::kMaximal)
    proto.add_tile_assignment_devices(sharding.DeviceAt({}));
  if (const auto group = sharding.group()) {
    proto.set_is_shard_group(true);
    proto.set_shard_group_id(group->id);
    proto.set_shard_group_type(group->kind == ShardGroup::Kind::kAs
                                   ? xla::OpSharding::AS
                                   : xla::OpSharding::LIKE);
  }
  return MetadataToProtos(sharding.metadata(), proto.mutable_metadata());
}

absl::StatusOr<Sharding> ReadSharding(Context& context,
                                      const xla::OpSharding& proto) {
  if (proto.type() != xla::OpSharding::TUPLE || proto.has_named_sharding())
    return ReadLeaf(context, proto);
  std::vector<Sharding> leaves;
  for (const xla::OpSharding& leaf : proto.tuple_shardings()) {
    HLOPIPE_ASSIGN_OR_RETURN(leaves.emplace_back(), ReadLeaf(context, leaf));
  }
  return Sharding::Tuple(context, leaves);
}

}  // namespace
}  // namespace internal

absl::StatusOr<Sharding> ShardingFromProto(Context& context,
                                           const xla::OpSharding& proto) {
  absl::StatusOr<Sharding> sharding = internal::ReadSharding(context, proto);
  if (!sharding.ok()) return WithContext(sharding.status(), "sharding");
  return sharding;
}

absl::StatusOr<xla::OpSharding> ShardingToProto(Sharding sharding) {
  xla::OpSharding proto;
  if (sharding.is_tuple()) {
    proto.set_type(xla::OpSharding::TUPLE);
    for (const Sharding leaf : sharding.leaves())
      HLOPIPE_RETURN_IF_ERROR(
          internal::WriteLeaf(leaf, *proto.add_tuple_shardings()));
  } else if (!sharding.empty()) {
    HLOPIPE_RETURN_IF_ERROR(internal::WriteLeaf(sharding, proto));
  }
  return proto;
}

}  // namespace hlopipe
