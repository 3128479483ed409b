#include "hlo/proto/annotations.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/message.h"
#include "hlo/io/wire.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/metadata.h"
#include "hlo/proto/annotations.pb.h"
#include "hlo/proto/messages.h"

namespace hlopipe::internal {
namespace {

using Proto = xla::OpMetadata;

template <typename T>
struct Member {
  uint32_t number;
  T OpMetadata::* member;
};

constexpr Member<std::string_view> kStrings[] = {
    {Proto::kOpTypeFieldNumber, &OpMetadata::op_type},
    {Proto::kOpNameFieldNumber, &OpMetadata::op_name},
    {Proto::kSourceFileFieldNumber, &OpMetadata::source_file},
    {Proto::kDeduplicatedNameFieldNumber, &OpMetadata::deduplicated_name},
    {Proto::kSchedulingNameFieldNumber, &OpMetadata::scheduling_name},
};
constexpr Member<int32_t> kNumbers[] = {
    {Proto::kSourceLineFieldNumber, &OpMetadata::source_line},
    {Proto::kStackFrameIdFieldNumber, &OpMetadata::stack_frame_id},
    {Proto::kSourceEndLineFieldNumber, &OpMetadata::source_end_line},
    {Proto::kSourceColumnFieldNumber, &OpMetadata::source_column},
    {Proto::kSourceEndColumnFieldNumber, &OpMetadata::source_end_column},
};

absl::Status ReadMetadataField(const WireField& field, OpMetadata& metadata,
                               std::string& rare) {
  for (const auto& [number, member] : kStrings) {
    if (!field.HasPayload(number)) continue;
    metadata.*member = field.payload;
    return absl::OkStatus();
  }
  for (const auto& [number, member] : kNumbers) {
    if (field.number != number) continue;
    HLOPIPE_ASSIGN_OR_RETURN(metadata.*member, IntegerOf(field));
    return absl::OkStatus();
  }
  rare.append(field.encoded);
  return absl::OkStatus();
}

absl::StatusOr<RareMetadata> RareFromWire(
    std::string_view bytes, absl::Span<const std::string_view> payloads,
    LossPolicy& losses) {
  Proto proto;
  HLOPIPE_RETURN_IF_ERROR(ParseMessage(bytes, proto));
  HLOPIPE_RETURN_IF_ERROR(losses.DropUnknownFields(proto));
  RareMetadata rare = {.profile_types = ToVector(proto.profile_type())};
  if (proto.has_metadata_payload()) {
    HLOPIPE_ASSIGN_OR_RETURN(
        rare.payload, ResolvePayload(proto.metadata_payload(), payloads));
  }
  proto.clear_profile_type();
  proto.clear_metadata_payload();
  if (proto.ByteSizeLong() > 0)
    losses.Drop("what the metadata says of XLA's own compilation");
  HLOPIPE_RETURN_IF_ERROR(CheckNotNegative(rare.profile_types, "profile_type"));
  return rare;
}

absl::Status AppendRareWire(const RareMetadata& rare, std::string& out) {
  if (!rare.unknown.empty()) {
    return Unimplemented("a proto has no field for the metadata ",
                         rare.unknown[0]);
  }
  Proto proto;
  CopyTo(rare.profile_types, proto.mutable_profile_type());
  if (rare.payload) proto.mutable_metadata_payload()->set_value(*rare.payload);
  proto.AppendToString(&out);
  return absl::OkStatus();
}

absl::StatusOr<AttributeSet::Entry> ReadAttribute(std::string_view bytes) {
  AttributeSet::Entry entry;
  HLOPIPE_RETURN_IF_ERROR(ForEachField(bytes, [&](const WireField& field) {
    if (!field.HasPayload(kMapKey) && !field.HasPayload(kMapValue)) {
      return InvalidArgument("a frontend attribute is damaged");
    }
    (field.number == kMapKey ? entry.first : entry.second) = field.payload;
    return absl::OkStatus();
  }));
  if (IsValidAttributeKey(entry.first)) return entry;
  return InvalidArgument(
      "the frontend attribute key \"", absl::CEscape(entry.first),
      "\" cannot be written in HLO text; use [A-Za-z_][A-Za-z0-9_.-]*");
}

}  // namespace

absl::StatusOr<std::string_view> ResolvePayload(
    const xla::Payload& payload, absl::Span<const std::string_view> payloads) {
  if (!payload.has_id()) return payload.value();
  if (payload.id() >= 0 && payload.id() < std::ssize(payloads))
    return payloads[payload.id()];
  return InvalidArgument("the module has no payload ", payload.id());
}

absl::StatusOr<Metadata> MetadataFromWire(
    Context& context, std::string_view bytes,
    absl::Span<const std::string_view> payloads, LossPolicy& losses) {
  if (bytes.empty()) return Metadata();
  OpMetadata metadata;
  std::string rare;
  HLOPIPE_RETURN_IF_ERROR(ForEachField(bytes, [&](const WireField& field) {
    return ReadMetadataField(field, metadata, rare);
  }));
  if (rare.empty()) return Metadata::Get(context, metadata);
  HLOPIPE_ASSIGN_OR_RETURN(const RareMetadata rare_fields,
                           RareFromWire(rare, payloads, losses));
  metadata.rare = &rare_fields;
  return Metadata::Get(context, metadata);
}

absl::Status AppendMetadataWire(const OpMetadata& metadata, std::string& out) {
  for (const auto& [number, member] : kStrings) {
    if ((metadata.*member).empty()) continue;
    HLOPIPE_RETURN_IF_ERROR(CheckUtf8(metadata.*member, "its metadata"));
    AppendWireBytes(number, metadata.*member, &out);
  }
  for (const auto& [number, member] : kNumbers) {
    if (metadata.*member != 0)
      AppendWireNumber(number, int64_t{metadata.*member}, &out);
  }
  return metadata.rare == nullptr ? absl::OkStatus()
                                  : AppendRareWire(*metadata.rare, out);
}

absl::StatusOr<AttributeSet> AttributesFromWire(Context& context,
                                                std::string_view bytes,
                                                LossPolicy& losses) {
  std::vector<AttributeSet::Entry> entries;
  HLOPIPE_RETURN_IF_ERROR(
      ForEachField(bytes, [&](const WireField& field) -> absl::Status {
        if (!field.HasPayload(xla::FrontendAttributes::kMapFieldNumber)) {
          return losses.DropUnknown(
              DescribeField(field.number, "FrontendAttributes"));
        }
        HLOPIPE_ASSIGN_OR_RETURN(entries.emplace_back(),
                                 ReadAttribute(field.payload));
        return absl::OkStatus();
      }));
  return AttributeSet::Get(context, entries);
}

absl::Status AppendAttributesWire(AttributeSet attributes, std::string& out) {
  for (const auto& [key, value] : attributes) {
    HLOPIPE_RETURN_IF_ERROR(CheckUtf8(
        value.view(), absl::StrCat("the value of '", key.view(), "'")));
    std::string entry;
    AppendWireBytes(kMapKey, key.view(), &entry);
    AppendWireBytes(kMapValue, value.view(), &entry);
    AppendWireBytes(xla::FrontendAttributes::kMapFieldNumber, entry, &out);
  }
  return absl::OkStatus();
}

}  // namespace hlopipe::internal
