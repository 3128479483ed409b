#include "hlo/proto/module_fields.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/unknown_field_set.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/message.h"
#include "hlo/io/wire.h"
#include "hlo/ir/aliasing.h"
#include "hlo/ir/module_config.h"
#include "hlo/ir/origin.h"
#include "hlo/proto/annotations.h"
#include "hlo/proto/device_counts.h"
#include "hlo/proto/recovery_table.h"
#include "hlo/proto/shapes.h"

namespace hlopipe::internal {
namespace {

using Proto = xla::HloModuleProto;

constexpr std::string_view kDebugKey = "debug_attributes";

absl::Status ReadDebugAttributes(const Proto& proto, ModuleConfig& config,
                                 LossPolicy& losses) {
  using LogProto = xla::DebugAttributesProto;
  for (const auto& entry : proto.debug_attributes()) {
    DebugAttributes& added = config.debug_attributes.emplace_back();
    HLOPIPE_ASSIGN_OR_RETURN(added.array,
                             OriginalArrayFromProto(entry.original_array()));
    for (const LogProto& log : entry.debug_attributes()) {
      // XLA uses the other modes, and the sharding, only outside this table.
      int mode = log.log_mode();
      if (mode < LogProto::NONE || mode > LogProto::FUSION_DEBUGGER) {
        HLOPIPE_RETURN_IF_ERROR(losses.DropUnknown(
            absl::StrCat("log_mode ", mode, " in ", kDebugKey)));
        mode = LogProto::NONE;
      }
      if (!log.operands_sharding().empty()) {
        HLOPIPE_RETURN_IF_ERROR(losses.DropUnknown(
            absl::StrCat("field 'operands_sharding' in ", kDebugKey)));
      }
      added.logs.push_back({static_cast<DebugAttributes::LogMode>(mode),
                            log.callback_id(), log.partitioned(), log.op_id()});
    }
  }
  return absl::OkStatus();
}

absl::Status WriteDebugAttributes(const ModuleConfig& config, Proto& proto) {
  using LogProto = xla::DebugAttributesProto;
  for (const auto& [array, logs] : config.debug_attributes) {
    auto* entry = proto.add_debug_attributes();
    HLOPIPE_RETURN_IF_ERROR(
        OriginalArrayToProto(array, *entry->mutable_original_array()));
    for (const DebugAttributes::Log& log : logs) {
      LogProto* added = entry->add_debug_attributes();
      added->set_log_mode(static_cast<LogProto::DebugLogModeProto>(log.mode));
      added->set_callback_id(log.callback_id);
      added->set_partitioned(log.partitioned);
      added->set_op_id(log.op_id);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckParameter(int64_t number, Dims index) {
  HLOPIPE_RETURN_IF_ERROR(CheckNotNegative({number}, "parameter_number"));
  return CheckNotNegative(index, "parameter_shape_index");
}

absl::Status ReadAliases(const Proto& proto, ModuleConfig& config) {
  for (const auto& entry : proto.input_output_alias().entries()) {
    HLOPIPE_RETURN_IF_ERROR(
        CheckNotNegative(entry.output_shape_index(), "output_shape_index"));
    HLOPIPE_RETURN_IF_ERROR(CheckParameter(entry.parameter_number(),
                                           entry.parameter_shape_index()));
    config.aliases.push_back({ToVector(entry.output_shape_index()),
                              entry.parameter_number(),
                              ToVector(entry.parameter_shape_index()),
                              entry.kind() == xla::MUST_ALIAS});
  }
  for (const auto& entry : proto.buffer_donor().entries()) {
    HLOPIPE_RETURN_IF_ERROR(CheckParameter(entry.parameter_number(),
                                           entry.parameter_shape_index()));
    config.donors.push_back(
        {entry.parameter_number(), ToVector(entry.parameter_shape_index())});
  }
  return absl::OkStatus();
}

void WriteAliases(const ModuleConfig& config, Proto& proto) {
  for (const InputOutputAlias& alias : config.aliases) {
    auto* added = proto.mutable_input_output_alias()->add_entries();
    CopyTo(alias.output_index, added->mutable_output_shape_index());
    added->set_parameter_number(alias.parameter);
    CopyTo(alias.parameter_index, added->mutable_parameter_shape_index());
    added->set_kind(alias.must_alias ? xla::MUST_ALIAS : xla::MAY_ALIAS);
  }
  for (const BufferDonor& donor : config.donors) {
    auto* added = proto.mutable_buffer_donor()->add_entries();
    added->set_parameter_number(donor.parameter);
    CopyTo(donor.parameter_index, added->mutable_parameter_shape_index());
  }
}

void WarnOfSettingsWithoutField(const ModuleConfig& config,
                                const ProtoWriteOptions& options) {
  const auto warn_if = [&](bool is_set, std::string_view key) {
    if (is_set && options.warn)
      options.warn(absl::StrCat(
          key, " is left out: an HloModuleProto has no field for it"));
  };
  warn_if(config.alias_passthrough_params, "alias_passthrough_params");
  warn_if(!config.allow_sharding_propagation_to_parameters.empty(),
          "allow_spmd_sharding_propagation_to_parameters");
  warn_if(!config.allow_sharding_propagation_to_output.empty(),
          "allow_spmd_sharding_propagation_to_output");
  for (const auto& [key, unknown_value] : config.text_settings)
    warn_if(!unknown_value.empty(), key);
}

absl::Status CheckRow(std::string_view what, int32_t id, size_t rows) {
  if (id >= 0 && id <= rows) return absl::OkStatus();
  return InvalidArgument("the stack frames refer to ", what, " ", id,
                         ", which is not there");
}

absl::Status ReadStackFrames(const xla::StackFrameIndexProto& proto,
                             StackFrameIndex& index) {
  index.file_names.assign(proto.file_names().begin(), proto.file_names().end());
  index.function_names.assign(proto.function_names().begin(),
                              proto.function_names().end());
  for (const auto& at : proto.file_locations()) {
    HLOPIPE_RETURN_IF_ERROR(
        CheckRow("file name", at.file_name_id(), index.file_names.size()));
    HLOPIPE_RETURN_IF_ERROR(CheckRow("function name", at.function_name_id(),
                                     index.function_names.size()));
    index.locations.push_back({at.file_name_id(), at.function_name_id(),
                               at.line(), at.end_line(), at.column(),
                               at.end_column()});
  }
  for (const auto& frame : proto.stack_frames()) {
    HLOPIPE_RETURN_IF_ERROR(
        CheckRow("location", frame.file_location_id(), index.locations.size()));
    HLOPIPE_RETURN_IF_ERROR(CheckRow("earlier frame", frame.parent_frame_id(),
                                     index.frames.size()));
    index.frames.push_back({frame.file_location_id(), frame.parent_frame_id()});
  }
  return absl::OkStatus();
}

absl::Status WriteStackFrames(const StackFrameIndex& index,
                              xla::StackFrameIndexProto& proto) {
  for (const auto* names : {&index.file_names, &index.function_names}) {
    for (const std::string& name : *names)
      HLOPIPE_RETURN_IF_ERROR(CheckUtf8(name, "a name in a stack frame"));
  }
  CopyTo(index.file_names, proto.mutable_file_names());
  CopyTo(index.function_names, proto.mutable_function_names());
  for (const StackFrameIndex::Location& at : index.locations) {
    auto* added = proto.add_file_locations();
    added->set_file_name_id(at.file_name_id);
    added->set_function_name_id(at.function_name_id);
    added->set_line(at.line);
    added->set_end_line(at.end_line);
    added->set_column(at.column);
    added->set_end_column(at.end_column);
  }
  for (const StackFrameIndex::Frame& frame : index.frames) {
    auto* added = proto.add_stack_frames();
    added->set_file_location_id(frame.location_id);
    added->set_parent_frame_id(frame.parent_frame_id);
  }
  return absl::OkStatus();
}

absl::Status ReadEntryLayout(const xla::ProgramShapeProto& proto,
                             Module& module) {
  ProgramShape& layout = module.mutable_config().entry_layout.emplace();
  for (const xla::ShapeProto& parameter : proto.parameters()) {
    HLOPIPE_ASSIGN_OR_RETURN(layout.parameters.emplace_back(),
                             ShapeFromProto(module.context(), parameter));
  }
  HLOPIPE_ASSIGN_OR_RETURN(layout.result,
                           ShapeFromProto(module.context(), proto.result()));
  return absl::OkStatus();
}

void WriteEntryLayout(const Module& module, xla::ProgramShapeProto& proto) {
  ProgramShape own = {.result = module.entry()->root()->shape()};
  for (const Instruction* parameter : module.entry()->parameters())
    own.parameters.push_back(parameter->shape());
  const ProgramShape layout =
      module.config().entry_layout.value_or(std::move(own));
  for (const Shape parameter : layout.parameters) {
    proto.add_parameter_names(absl::StrCat("p", proto.parameters_size()));
    ShapeToProto(parameter, *proto.add_parameters());
  }
  ShapeToProto(layout.result, *proto.mutable_result());
}

// Leaves the fields that only a proto has.
void ClearFieldsWithText(Proto& proto) {
  proto.clear_name();
  proto.clear_entry_computation_name();
  proto.clear_entry_computation_id();
  proto.clear_host_program_shape();
  proto.clear_schedule();
  proto.clear_input_output_alias();
  proto.clear_buffer_donor();
  proto.clear_use_auto_spmd_partitioning();
  proto.clear_stack_frame_index();
  proto.clear_frontend_attributes();
  proto.clear_debug_attributes();
  proto.clear_original_value_recovery_table();
  proto.clear_payloads();
  proto.clear_dynamic_parameter_binding();
}

}  // namespace

absl::Status ReadModuleFields(Proto proto, Module& module, LossPolicy& losses) {
  // Those of the module itself are kept below.
  google::protobuf::UnknownFieldSet unknown;
  unknown.Swap(proto.mutable_unknown_fields());
  HLOPIPE_RETURN_IF_ERROR(losses.DropUnknownFields(proto));
  if (!unknown.empty()) {
    HLOPIPE_RETURN_IF_ERROR(losses.AllowUnknown(
        DescribeField(unknown.field(0).number(), "HloModuleProto")));
  }
  unknown.Swap(proto.mutable_unknown_fields());

  ModuleConfig& config = module.mutable_config();
  config.is_scheduled = proto.has_schedule();
  if (proto.has_host_program_shape()) {
    HLOPIPE_RETURN_IF_ERROR(
        WithContext(ReadEntryLayout(proto.host_program_shape(), module),
                    "host_program_shape"));
  }
  ReadDeviceCounts(proto.device_assignment(), config);
  config.use_auto_spmd_partitioning = proto.use_auto_spmd_partitioning();
  config.has_spmd_signature = proto.has_spmd_output_sharding() ||
                              !proto.spmd_parameters_shardings().empty();
  HLOPIPE_RETURN_IF_ERROR(ReadAliases(proto, config));
  auto recovery = RecoveryTableFromProto(proto.original_value_recovery_table(),
                                         losses.options());
  if (!recovery.ok()) return WithContext(recovery.status(), kRecoveryKey);
  config.origin_recoveries = *std::move(recovery);
  HLOPIPE_RETURN_IF_ERROR(ReadDebugAttributes(proto, config, losses));
  HLOPIPE_RETURN_IF_ERROR(
      ReadStackFrames(proto.stack_frame_index(), config.stack_frames));
  HLOPIPE_ASSIGN_OR_RETURN(
      config.attributes,
      AttributesFromWire(module.context(),
                         proto.frontend_attributes().SerializeAsString(),
                         losses));
  ClearFieldsWithText(proto);
  config.proto_only_fields = proto.SerializeAsString();
  return absl::OkStatus();
}

absl::Status AppendModuleFields(const Module& module,
                                const ProtoWriteOptions& options,
                                std::string& out) {
  const ModuleConfig& config = module.config();
  Proto proto;
  WriteEntryLayout(module, *proto.mutable_host_program_shape());
  WriteAliases(config, proto);
  proto.set_use_auto_spmd_partitioning(config.use_auto_spmd_partitioning);
  HLOPIPE_RETURN_IF_ERROR(WriteDebugAttributes(config, proto));
  if (!config.origin_recoveries.empty()) {
    HLOPIPE_RETURN_IF_ERROR(WithContext(
        RecoveryTableToProto(config.origin_recoveries, options,
                             *proto.mutable_original_value_recovery_table()),
        kRecoveryKey));
  }
  WarnOfSettingsWithoutField(config, options);
  if (!config.stack_frames.frames.empty()) {
    HLOPIPE_RETURN_IF_ERROR(WriteStackFrames(
        config.stack_frames, *proto.mutable_stack_frame_index()));
  }
  proto.AppendToString(&out);
  if (!config.attributes.empty()) {
    std::string attributes;
    HLOPIPE_RETURN_IF_ERROR(
        AppendAttributesWire(config.attributes, attributes));
    AppendWireBytes(Proto::kFrontendAttributesFieldNumber, attributes, &out);
  }
  AppendProtoOnlyFields(config, options, out);
  return absl::OkStatus();
}

}  // namespace hlopipe::internal
