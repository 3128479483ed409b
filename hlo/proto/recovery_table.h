// Converts a module's `origin_recovery_table`, whose entries hold whole
// modules, and the names of original values.

#ifndef HLOPIPE_HLO_PROTO_RECOVERY_TABLE_H_
#define HLOPIPE_HLO_PROTO_RECOVERY_TABLE_H_

#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/ir/origin.h"
#include "hlo/proto/module.pb.h"
#include "hlo/proto/reader.h"
#include "hlo/proto/writer.h"

namespace hlopipe::internal {

inline constexpr std::string_view kRecoveryKey = "origin_recovery_table";

absl::StatusOr<std::vector<OriginRecovery>> RecoveryTableFromProto(
    const xla::OriginalValueRecoveryTableProto& proto,
    const ProtoReadOptions& options);

absl::Status RecoveryTableToProto(const std::vector<OriginRecovery>& table,
                                  const ProtoWriteOptions& options,
                                  xla::OriginalValueRecoveryTableProto& proto);

absl::StatusOr<OriginalArray> OriginalArrayFromProto(
    const xla::OriginalArrayProto& proto);
absl::Status OriginalArrayToProto(const OriginalArray& array,
                                  xla::OriginalArrayProto& proto);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_HLO_PROTO_RECOVERY_TABLE_H_
