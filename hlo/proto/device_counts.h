// A module's `replica_count` and `num_partitions`. The one place that an
// HloModuleProto has for them is its device assignment.

#ifndef HLOPIPE_HLO_PROTO_DEVICE_COUNTS_H_
#define HLOPIPE_HLO_PROTO_DEVICE_COUNTS_H_

#include <string>

#include "hlo/ir/module_config.h"
#include "hlo/proto/module.pb.h"
#include "hlo/proto/writer.h"

namespace hlopipe::internal {

void ReadDeviceCounts(const xla::DeviceAssignmentProto& proto,
                      ModuleConfig& config);

// Appends the config's `proto_only_fields`, with an assignment that has its
// counts: the one that it was read with if that still does, else the default.
void AppendProtoOnlyFields(const ModuleConfig& config,
                           const ProtoWriteOptions& options, std::string& out);

// Whether it is what XLA assumes without one: the devices 0, 1, ..., partition
// by partition.
bool IsDefaultAssignment(const xla::DeviceAssignmentProto& proto);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_HLO_PROTO_DEVICE_COUNTS_H_
