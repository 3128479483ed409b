// Meshes and replica groups, to and from their messages.

#ifndef HLOPIPE_HLO_PROTO_DEVICES_H_
#define HLOPIPE_HLO_PROTO_DEVICES_H_

#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "google/protobuf/repeated_ptr_field.h"
#include "hlo/ir/context.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/ir/shape.h"
#include "hlo/proto/annotations.pb.h"
#include "hlo/proto/instruction.pb.h"

namespace hlopipe::internal {

using AxisProtos = google::protobuf::RepeatedPtrField<xla::AxisRefProto>;

// The iota if it has dimensions, and else the list.
absl::StatusOr<DeviceList> DevicesFromProto(Dims ids, Dims iota_dims,
                                            Dims iota_permutation);

// Only the devices of the result have been checked.
absl::StatusOr<Mesh> MeshFromProto(const xla::MeshProto& proto);
absl::Status MeshToProto(const Mesh& mesh, xla::MeshProto& proto);

std::vector<MeshAxisRef> AxesFromProto(const AxisProtos& protos);
void AxesToProto(absl::Span<const MeshAxisRef> axes, AxisProtos* protos);

absl::StatusOr<ReplicaGroups> ReplicaGroupsFromProto(
    Context& context, const xla::HloInstructionProto& proto);
absl::Status ReplicaGroupsToProto(ReplicaGroups groups,
                                  xla::HloInstructionProto& proto);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_HLO_PROTO_DEVICES_H_
