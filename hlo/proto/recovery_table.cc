#include "hlo/proto/recovery_table.h"

#include <string>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/format.h"
#include "hlo/ir/module.h"
#include "hlo/ir/module_config.h"
#include "hlo/proto/messages.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"

namespace hlopipe::internal {
namespace {

// XLA makes none, and each level of quoting could double the size of the text.
absl::Status NestedTable() {
  return InvalidArgument("a recovery module has a table of its own");
}

absl::StatusOr<std::string> ModuleToText(const xla::HloModuleProto& proto,
                                         const ProtoReadOptions& options) {
  if (!proto.original_value_recovery_table().entries().empty())
    return NestedTable();
  HLOPIPE_ASSIGN_OR_RETURN(
      const auto module,
      ReadModuleProto(proto.SerializeAsString(),
                      {Content::kHloModuleProto, false},
                      {.allow_unknown = options.allow_unknown,
                       .warn = options.warn,
                       .cancellation = options.cancellation}));
  return PrintModule(*module);
}

absl::Status ModuleFromText(const std::string& text,
                            const ProtoWriteOptions& options,
                            xla::HloModuleProto& proto) {
  HLOPIPE_ASSIGN_OR_RETURN(const auto module,
                           ParseModule(text, {.file_name = "<recovery module>",
                                              .allow_unknown = true}));
  if (absl::c_any_of(module->config().settings,
                     [](const ModuleConfig::Setting& setting) {
                       return setting.key == kRecoveryKey;
                     }))
    return NestedTable();
  HLOPIPE_ASSIGN_OR_RETURN(const std::string bytes,
                           WriteModuleProto(*module, {.warn = options.warn}));
  return ParseMessage(bytes, proto);
}

}  // namespace

OriginalArray OriginalArrayFromProto(const xla::OriginalArrayProto& proto) {
  return {proto.instruction_name(), ToVector(proto.shape_index())};
}

absl::Status OriginalArrayToProto(const OriginalArray& array,
                                  xla::OriginalArrayProto& proto) {
  proto.set_instruction_name(array.instruction);
  CopyTo(array.index, proto.mutable_shape_index());
  return CheckUtf8(array.instruction, "the name of an origin");
}

absl::StatusOr<OriginRecoveryTable> RecoveryTableFromProto(
    const xla::OriginalValueRecoveryTableProto& proto,
    const ProtoReadOptions& options) {
  OriginRecoveryTable table;
  for (const auto& entry : proto.entries()) {
    OriginRecoveryTable::Entry& added = table.entries.emplace_back();
    added.lost = OriginalArrayFromProto(entry.old_original_array());
    added.kept = OriginalArrayFromProto(entry.new_original_array());
    if (!entry.has_recovery_module()) continue;
    HLOPIPE_ASSIGN_OR_RETURN(added.module,
                             ModuleToText(entry.recovery_module(), options));
  }
  return table;
}

absl::Status RecoveryTableToProto(const OriginRecoveryTable& table,
                                  const ProtoWriteOptions& options,
                                  xla::OriginalValueRecoveryTableProto& proto) {
  for (const OriginRecoveryTable::Entry& entry : table.entries) {
    auto* added = proto.add_entries();
    HLOPIPE_RETURN_IF_ERROR(
        OriginalArrayToProto(entry.lost, *added->mutable_old_original_array()));
    HLOPIPE_RETURN_IF_ERROR(
        OriginalArrayToProto(entry.kept, *added->mutable_new_original_array()));
    if (entry.module.empty()) continue;
    HLOPIPE_RETURN_IF_ERROR(ModuleFromText(entry.module, options,
                                           *added->mutable_recovery_module()));
  }
  return absl::OkStatus();
}

}  // namespace hlopipe::internal
