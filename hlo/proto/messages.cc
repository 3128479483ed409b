#include "hlo/proto/messages.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "google/protobuf/arena.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"
#include "google/protobuf/text_format.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/format.h"
#include "hlo/io/message.h"
#include "hlo/io/wire.h"
#include "hlo/proto/module.pb.h"
#include "utf8_validity.h"

namespace hlopipe::internal {
namespace {

namespace pb = google::protobuf;

// `complaint` is the text parser's, and ends with the field's name in quotes.
absl::Status DropTextField(std::string_view complaint, LossPolicy& losses) {
  const size_t name = complaint.rfind(" \"");
  if (name == complaint.npos ||
      absl::StrContains(complaint, xla::Skipped::descriptor()->full_name()))
    return absl::OkStatus();
  return losses.DropUnknown(
      absl::StrCat("field", absl::StripSuffix(complaint.substr(name), ".")));
}

pb::Message* NewMessage(Content content, pb::Arena* arena) {
  if (content == Content::kHloSnapshot) {
    return pb::Arena::Create<xla::HloSnapshot>(arena);
  }
  if (content == Content::kHloProto)
    return pb::Arena::Create<xla::HloProto>(arena);
  return pb::Arena::Create<xla::HloModuleProto>(arena);
}

}  // namespace

absl::Status MessageTooLarge() {
  return ResourceExhausted(
      "the module is larger than protobuf's limit of 2 GB; use HLO text");
}

absl::Status LossPolicy::AllowUnknown(std::string_view what) const {
  if (options_.allow_unknown) return absl::OkStatus();
  return InvalidArgument("unknown ", what,
                         "; if a newer XLA wrote it, use --allow-unknown");
}

absl::Status LossPolicy::DropUnknown(std::string_view what) {
  HLOPIPE_RETURN_IF_ERROR(AllowUnknown(what));
  Drop(absl::StrCat("unknown ", what));
  return absl::OkStatus();
}

absl::Status LossPolicy::DropUnknownFields(const pb::Message& message) {
  return ForEachUnknownField(
      message, [&](std::string_view field) { return DropUnknown(field); });
}

void LossPolicy::Drop(std::string_view what) {
  if (options_.warn && dropped_.emplace(what).second) {
    options_.warn(absl::StrCat(what, " is left out"));
  }
}

absl::Status ParseMessage(std::string_view bytes, pb::Message& message) {
  if (bytes.size() > kMaxMessageBytes) return MessageTooLarge();
  if (message.ParseFromString(bytes)) return absl::OkStatus();
  return InvalidArgument("the ", message.GetDescriptor()->name(),
                         " is damaged, or nested deeper than the limit");
}

absl::StatusOr<int64_t> IntegerOf(const WireField& field) {
  const std::optional<uint64_t> value = WireReader(field.payload).NextVarint();
  if (field.is_delimited || !value) {
    return InvalidArgument("field ", field.number, " should be an integer");
  }
  return static_cast<int64_t>(*value);
}

absl::Status AppendIntegers(const WireField& field,
                            std::vector<int64_t>& values) {
  WireReader reader(field.payload);
  while (const auto value = reader.NextVarint()) values.push_back(*value);
  return reader.status();
}

absl::Status CheckNotNegative(absl::Span<const int64_t> values,
                              std::string_view what) {
  for (const int64_t value : values) {
    if (value < 0)
      return InvalidArgument(what, " must be at least 0, not ", value);
  }
  return absl::OkStatus();
}

absl::Status CheckUtf8(std::string_view text, std::string_view what) {
  if (utf8_range::IsStructurallyValid(text)) return absl::OkStatus();
  return InvalidArgument(what, " is not UTF-8, which a proto requires");
}

absl::StatusOr<std::string> TextToWire(std::string_view text, Content content,
                                       LossPolicy& losses) {
  if (text.size() > kMaxMessageBytes) return MessageTooLarge();
  pb::Arena arena;
  pb::Message* message = NewMessage(content, &arena);
  HLOPIPE_RETURN_IF_ERROR(
      ParseTextMessage(text, *message, [&](std::string_view complaint) {
        return DropTextField(complaint, losses);
      }));
  return message->SerializeAsString();
}

absl::StatusOr<std::string> ModuleWireToText(std::string_view bytes) {
  pb::Arena arena;
  pb::Message* message = NewMessage(Content::kHloModuleProto, &arena);
  HLOPIPE_RETURN_IF_ERROR(ParseMessage(bytes, *message));
  const ProtoReadOptions strict;
  if (!LossPolicy(strict).DropUnknownFields(*message).ok()) {
    return Unimplemented(
        "a text proto cannot hold fields of unknown name; use --emit=pb");
  }
  std::string text;
  if (!pb::TextFormat::PrintToString(*message, &text)) return MessageTooLarge();
  return text;
}

}  // namespace hlopipe::internal
