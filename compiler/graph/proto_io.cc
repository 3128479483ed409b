#include "compiler/graph/proto_io.h"

#include <optional>
#include <string>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/message.h"
#include "google/protobuf/text_format.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/input.h"
#include "hlo/io/message.h"

namespace hlopipe {
namespace {

using ::google::protobuf::Message;

bool LooksLikeText(std::string_view contents) {
  // The tags of fields 1 to 3 are control characters, and come early.
  return absl::c_none_of(contents.substr(0, 4096), [](char c) {
    return absl::ascii_iscntrl(c) && !absl::ascii_isspace(c);
  });
}

}  // namespace

absl::Status ParseProto(std::string_view name, std::string_view contents,
                        Message* message, std::optional<bool> is_text) {
  if (contents.size() > kMaxMessageBytes) {
    return ResourceExhausted(name, ": a protocol buffer cannot exceed 2 GB");
  }
  if (is_text.value_or(LooksLikeText(contents))) {
    const absl::Status status = ParseTextMessage(contents, *message);
    return status.ok() ? status : InvalidArgument(name, ":", status.message());
  }
  if (message->ParseFromString(contents)) return absl::OkStatus();
  return InvalidArgument(name, ": not a valid ",
                         message->GetDescriptor()->name(),
                         "; the file may be truncated or of another kind");
}

absl::Status ReadProtoFile(std::string_view path, Message* message) {
  HLOPIPE_ASSIGN_OR_RETURN(const Input input, Input::Read(path));
  return ParseProto(input.name(), input.contents(), message);
}

std::string SerializeDeterministically(const Message& message) {
  std::string bytes(message.ByteSizeLong(), '\0');
  google::protobuf::io::ArrayOutputStream array(bytes.data(), bytes.size());
  google::protobuf::io::CodedOutputStream output(&array);
  output.SetSerializationDeterministic(true);
  message.SerializeWithCachedSizes(&output);
  output.Trim();
  return bytes;
}

absl::StatusOr<std::string> SerializeProto(const Message& message,
                                           bool as_text) {
  if (message.ByteSizeLong() > kMaxMessageBytes) {
    return ResourceExhausted("a protocol buffer cannot exceed 2 GB");
  }
  if (!as_text) return SerializeDeterministically(message);
  HLOPIPE_RETURN_IF_ERROR(
      ForEachUnknownField(message, [](std::string_view field) {
        return InvalidArgument(
            field,
            " is unknown to hlopipe, so only the binary form can keep it");
      }));
  std::string text;
  if (!google::protobuf::TextFormat::PrintToString(message, &text)) {
    return Internal("cannot print a ", message.GetDescriptor()->name());
  }
  return text;
}

}  // namespace hlopipe
