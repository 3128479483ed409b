// Converts a module's `origin_recovery_table`. Its entries hold whole modules:
// as HLO text in the IR, and as messages in a proto.

#ifndef HLOPIPE_HLO_PROTO_RECOVERY_TABLE_H_
#define HLOPIPE_HLO_PROTO_RECOVERY_TABLE_H_

#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/proto/module.pb.h"
#include "hlo/proto/reader.h"
#include "hlo/proto/writer.h"
#include "hlo/text/origin.h"

namespace hlopipe::internal {

inline constexpr std::string_view kRecoveryKey = "origin_recovery_table";

absl::StatusOr<OriginRecoveryTable> RecoveryTableFromProto(
    const xla::OriginalValueRecoveryTableProto& proto,
    const ProtoReadOptions& options);

absl::Status RecoveryTableToProto(const OriginRecoveryTable& table,
                                  const ProtoWriteOptions& options,
                                  xla::OriginalValueRecoveryTableProto& proto);

OriginalArray OriginalArrayFromProto(const xla::OriginalArrayProto& proto);
absl::Status OriginalArrayToProto(const OriginalArray& array,
                                  xla::OriginalArrayProto& proto);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_HLO_PROTO_RECOVERY_TABLE_H_
