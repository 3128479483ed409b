#include "hlo/proto/recovery_table.h"

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/format.h"
#include "hlo/ir/module.h"
#include "hlo/ir/module_config.h"
#include "hlo/ir/origin.h"
#include "hlo/proto/messages.h"

namespace hlopipe::internal {
namespace {

// XLA makes none, and each level of quoting could double the size of the text.
absl::Status NestedTable() {
  return InvalidArgument("a recovery module has a table of its own");
}

absl::StatusOr<std::unique_ptr<Module>> ReadNested(
    const xla::HloModuleProto& proto, const ProtoReadOptions& options) {
  if (!proto.original_value_recovery_table().entries().empty())
    return NestedTable();
  return ReadModuleProto(proto.SerializeAsString(),
                         {Content::kHloModuleProto, false},
                         {.allow_unknown = options.allow_unknown,
                          .warn = options.warn,
                          .cancellation = options.cancellation});
}

absl::Status WriteNested(const Module& module, const ProtoWriteOptions& options,
                         xla::HloModuleProto& proto) {
  if (!module.config().origin_recoveries.empty()) return NestedTable();
  HLOPIPE_ASSIGN_OR_RETURN(const std::string bytes,
                           WriteModuleProto(module, {.warn = options.warn}));
  return ParseMessage(bytes, proto);
}

}  // namespace

absl::StatusOr<OriginalArray> OriginalArrayFromProto(
    const xla::OriginalArrayProto& proto) {
  HLOPIPE_RETURN_IF_ERROR(CheckNotNegative(proto.shape_index(), "an index"));
  return OriginalArray{proto.instruction_name(), ToVector(proto.shape_index())};
}

absl::Status OriginalArrayToProto(const OriginalArray& array,
                                  xla::OriginalArrayProto& proto) {
  proto.set_instruction_name(array.instruction);
  CopyTo(array.index, proto.mutable_shape_index());
  return CheckUtf8(array.instruction, "the name of an origin");
}

absl::StatusOr<std::vector<OriginRecovery>> RecoveryTableFromProto(
    const xla::OriginalValueRecoveryTableProto& proto,
    const ProtoReadOptions& options) {
  std::vector<OriginRecovery> table;
  for (const auto& entry : proto.entries()) {
    OriginRecovery& added = table.emplace_back();
    HLOPIPE_ASSIGN_OR_RETURN(
        added.lost, OriginalArrayFromProto(entry.old_original_array()));
    HLOPIPE_ASSIGN_OR_RETURN(
        added.kept, OriginalArrayFromProto(entry.new_original_array()));
    if (!entry.has_recovery_module()) continue;
    HLOPIPE_ASSIGN_OR_RETURN(added.module,
                             ReadNested(entry.recovery_module(), options));
  }
  return table;
}

absl::Status RecoveryTableToProto(const std::vector<OriginRecovery>& table,
                                  const ProtoWriteOptions& options,
                                  xla::OriginalValueRecoveryTableProto& proto) {
  for (const OriginRecovery& entry : table) {
    auto* added = proto.add_entries();
    HLOPIPE_RETURN_IF_ERROR(
        OriginalArrayToProto(entry.lost, *added->mutable_old_original_array()));
    HLOPIPE_RETURN_IF_ERROR(
        OriginalArrayToProto(entry.kept, *added->mutable_new_original_array()));
    HLOPIPE_ASSIGN_OR_RETURN(const auto module, entry.module);
    if (module == nullptr) continue;
    HLOPIPE_RETURN_IF_ERROR(
        WriteNested(*module, options, *added->mutable_recovery_module()));
  }
  return absl::OkStatus();
}

}  // namespace hlopipe::internal
