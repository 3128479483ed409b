#include "hlo/stablehlo/participants.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/ops/ordering_operand.h"
#include "hlo/stablehlo/op_export.h"
#include "hlo/stablehlo/op_import.h"

namespace hlopipe::stablehlo_internal {
namespace {

constexpr std::string_view kChannel = "channel_handle";
constexpr std::string_view kGroups = "replica_groups";
constexpr std::string_view kGlobalIds = "use_global_device_ids";

// `attribute` is a mesh of StableHLO or of Shardy, or the symbol of one.
Mesh ReadMesh(OpImport& op, Attr attribute) {
  if (attribute != nullptr && attribute->kind == AttrKind::kSymbol) {
    const mir::Op* named = op.importer().FindSymbol(attribute->text);
    attribute = named != nullptr ? named->Find("mesh") : nullptr;
  }
  const AttributeReader fields = op.FieldsOf(attribute, "mesh");
  Mesh mesh;
  for (const Attr item : fields.Items("axes")) {
    const AttributeReader axis = op.FieldsOf(item, "axes");
    mesh.axes.push_back({std::string(axis.String("name")), axis.Int("size")});
  }
  mesh.devices = op.Check(DeviceList::Of(fields.IntsOrNone("device_ids")));
  return mesh;
}

ReplicaGroups ReadMeshGroups(OpImport& op, const AttributeReader& fields) {
  Mesh mesh = ReadMesh(op, fields.Find("mesh"));
  std::vector<MeshAxisRef> axes;
  for (const Attr item : fields.Items("axes")) {
    const AttributeReader ref = op.FieldsOf(item, "axes");
    const std::string_view name = ref.String("name");
    const auto found = std::ranges::find(mesh.axes, name, &Mesh::Axis::name);
    if (found == mesh.axes.end()) op.Refuse("the mesh has no axis ", name);
    MeshAxisRef& axis = axes.emplace_back();
    axis.index = found - mesh.axes.begin();
    if (ref.Find("sub_axis_info") == nullptr) continue;
    axis.pre_size = ref.Nested("sub_axis_info").Int("pre_size");
    axis.size = ref.Nested("sub_axis_info").Int("size");
  }
  if (!op.ok()) return {};
  return op.Check(
      ReplicaGroups::Along(op.context(), std::move(mesh), std::move(axes)));
}

ReplicaGroups ReadListedGroups(OpImport& op, Attr groups) {
  const DimVector devices = op.IntsOf(groups, kGroups);
  if (devices.empty()) return {};
  if (groups->kind != AttrKind::kElements || groups->literal->rank() != 2) {
    op.Refuse("'", kGroups, "' must be a matrix");
    return {};
  }
  const size_t columns = groups->literal->dims()[1];
  ReplicaGroups::Lists lists(devices.size() / columns);
  for (size_t i = 0; i < devices.size(); ++i) {
    if (devices[i] != -1) lists[i / columns].push_back(devices[i]);
  }
  return op.Check(ReplicaGroups::Of(op.context(), std::move(lists)));
}

// Only a broadcast may leave devices out, and only an all-reduce may have
// groups of different sizes.
absl::Status CheckMembers(const OpExport& op, ReplicaGroups groups) {
  const Instruction* hlo = op.hlo();
  std::vector<int64_t> devices;
  for (int64_t g = 0; g < groups.group_count(); ++g) {
    if (groups.group_size(g) != groups.group_size(0) &&
        !hlo->is(Opcode::kAllReduce) && !hlo->is(Opcode::kAllReduceStart))
      return NoForm("its replica_groups of different sizes");
    for (int64_t i = 0; i < groups.group_size(g); ++i)
      devices.push_back(groups.Member(g, i));
  }
  absl::c_sort(devices);
  if (absl::c_adjacent_find(devices) != devices.end())
    return NoForm("replica_groups that name a device twice");
  if (!devices.empty() && devices.back() >= std::ssize(devices) &&
      !hlo->is(Opcode::kCollectiveBroadcast))
    return NoForm("replica_groups that leave out a device");
  if (devices.empty() && op.Get(field::kUseGlobalDeviceIds))
    return NoForm("use_global_device_ids without replica_groups");
  return absl::OkStatus();
}

}  // namespace

// In MLIR the handle 0 is none.
void ReadChannel(OpImport& op) {
  if (op.Find(kChannel) == nullptr) return;
  if (const int64_t handle = op.Nested(kChannel).Int("handle"); handle > 0)
    op.Set(field::kChannelId, handle);
}

void WriteChannel(OpExport& op, Channel type) {
  const int64_t id = op.Get(field::kChannelId);
  if (op.Has(Field::kChannelId) && id <= 0) op.Carry(Field::kChannelId);
  AttributeWriter& make = op.make();
  op.Set(kChannel, make.Struct(op.op(), kChannel,
                               {{"handle", make.Int(std::max<int64_t>(id, 0))},
                                {"type", make.Int(static_cast<int>(type))}}));
}

ReplicaGroups ReadGroups(OpImport& op, Attr groups) {
  if (groups == nullptr) {
    op.Refuse("'", kGroups, "' is missing");
    return {};
  }
  ReplicaGroups& known = op.importer().GroupsOf(groups);
  if (!known.empty()) return known;
  return known = groups->kind == AttrKind::kDialect
                     ? ReadMeshGroups(op, op.FieldsOf(groups, kGroups))
                     : ReadListedGroups(op, groups);
}

absl::StatusOr<Attr> WriteGroups(OpExport& op, ReplicaGroups groups) {
  HLOPIPE_ASSIGN_OR_RETURN(const ReplicaGroups::Lists lists, groups.ToLists());
  int64_t columns = 0;
  for (const std::vector<int64_t>& group : lists)
    columns = std::max(columns, std::ssize(group));
  if (columns * std::ssize(lists) > kMaxListedDevices)
    return ResourceExhausted("its replica_groups have more than ",
                             kMaxListedDevices, " devices to list");
  std::vector<int64_t> devices;
  for (const std::vector<int64_t>& group : lists) {
    devices.insert(devices.end(), group.begin(), group.end());
    devices.insert(devices.end(), columns - group.size(), -1);
  }
  if (groups != op.Get(field::kReplicaGroups) ||
      groups.form() != ReplicaGroups::Form::kLists ||
      (devices.empty() && !groups.empty()))
    op.Carry(Field::kReplicaGroups);
  return op.make().Matrix(devices, columns);
}

void ReadParticipants(OpImport& op) {
  ReadChannel(op);
  op.Set(field::kReplicaGroups, ReadGroups(op, op.Find(kGroups)));
  if (op.Flag(kGlobalIds)) op.Set(field::kUseGlobalDeviceIds, true);
}

absl::Status WriteParticipants(OpExport& op, ReplicaGroups groups) {
  HLOPIPE_RETURN_IF_ERROR(op.Refuse({Field::kHasDynamicRoot}));
  if (HasOrderingOperand(op.hlo()->spec()))
    return NoForm("its last operand, which only orders it");
  if (op.Has(Field::kChannelId)) WriteChannel(op, Channel::kBetweenDevices);
  if (op.Get(field::kUseGlobalDeviceIds)) {
    if (op.Get(field::kChannelId) == 0)
      return NoForm("use_global_device_ids on channel 0");
    op.Set(kGlobalIds, op.make().Unit());
  }
  HLOPIPE_ASSIGN_OR_RETURN(const Attr matrix, WriteGroups(op, groups));
  op.Set(kGroups, matrix);
  return CheckMembers(op, groups);
}

absl::Status WriteParticipants(OpExport& op) {
  HLOPIPE_RETURN_IF_ERROR(WriteParticipants(op, op.Get(field::kReplicaGroups)));
  for (const int64_t d : op.hlo()->dimensions()) {
    for (const Instruction* operand : op.hlo()->operands()) {
      if (operand->shape().dim(d) == 0)
        return NoForm("gathering or scattering along an empty dimension");
    }
  }
  return absl::OkStatus();
}

absl::Status WritePermuteChannel(OpExport& op) {
  if (op.Has(Field::kChannelId)) WriteChannel(op, Channel::kBetweenDevices);
  return op.Refuse({Field::kPermuteSliceSizes});
}

}  // namespace hlopipe::stablehlo_internal
