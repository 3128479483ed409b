#include "hlo/proto/device_counts.h"

#include <algorithm>
#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/module_config.h"
#include "hlo/ir/shape.h"
#include "hlo/proto/module.pb.h"
#include "hlo/proto/writer.h"

namespace hlopipe::internal {

void ReadDeviceCounts(const xla::DeviceAssignmentProto& proto,
                      ModuleConfig& config) {
  config.replica_count = std::max(proto.replica_count(), 1);
  config.num_partitions = std::max(proto.computation_count(), 1);
}

void AppendProtoOnlyFields(const ModuleConfig& config,
                           const ProtoWriteOptions& options, std::string& out) {
  xla::HloModuleProto proto;
  ModuleConfig as_read;
  if (proto.ParseFromString(config.proto_only_fields))
    ReadDeviceCounts(proto.device_assignment(), as_read);
  if (as_read.replica_count == config.replica_count &&
      as_read.num_partitions == config.num_partitions) {
    out += config.proto_only_fields;
    return;
  }
  proto.clear_device_assignment();
  const int64_t devices =
      CheckedElementCount({config.replica_count, config.num_partitions});
  if (devices > 0 && devices <= kMaxListedDevices) {
    xla::DeviceAssignmentProto& assignment = *proto.mutable_device_assignment();
    assignment.set_replica_count(static_cast<int32_t>(config.replica_count));
    assignment.set_computation_count(
        static_cast<int32_t>(config.num_partitions));
    for (int64_t first = 0; first < devices; first += config.replica_count) {
      const DimVector ids = Sequence(config.replica_count, first);
      assignment.add_computation_devices()
          ->mutable_replica_device_ids()
          ->Assign(ids.begin(), ids.end());
    }
  } else if (options.warn) {
    options.warn(
        absl::StrCat("replica_count and num_partitions are left out: an "
                     "HloModuleProto would have to list more than ",
                     kMaxListedDevices, " devices"));
  }
  proto.AppendToString(&out);
}

bool IsDefaultAssignment(const xla::DeviceAssignmentProto& proto) {
  if (proto.computation_devices_size() != proto.computation_count() ||
      (proto.computation_count() == 0 && proto.replica_count() != 0))
    return false;
  int64_t next = 0;
  for (const auto& partition : proto.computation_devices()) {
    if (partition.replica_device_ids_size() != proto.replica_count())
      return false;
    for (const int64_t id : partition.replica_device_ids()) {
      if (id != next++) return false;
    }
  }
  return true;
}

}  // namespace hlopipe::internal
