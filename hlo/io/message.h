// What the readers and writers of all protocol buffers share.

#ifndef HLOPIPE_HLO_IO_MESSAGE_H_
#define HLOPIPE_HLO_IO_MESSAGE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "google/protobuf/message.h"

namespace hlopipe {

// Protobuf reads and writes no larger message.
inline constexpr size_t kMaxMessageBytes = std::numeric_limits<int32_t>::max();

// Parses protobuf's text format. An error reads "line:column: error: ...", with
// the line and a caret. An unknown field is an error too, unless `on_unknown`
// accepts the parser's complaint about it.
absl::Status ParseTextMessage(
    std::string_view text, google::protobuf::Message& message,
    const std::function<absl::Status(std::string_view)>& on_unknown = nullptr);

// Names a field for a message, as in "field 7 of ShapeProto".
std::string DescribeField(uint32_t number, std::string_view message_name);

// Describes each unknown field, at any depth, to `visit` until that fails.
absl::Status ForEachUnknownField(
    const google::protobuf::Message& message,
    absl::FunctionRef<absl::Status(std::string_view field)> visit);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IO_MESSAGE_H_
