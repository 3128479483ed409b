#include "hlo/io/message.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/message.h"
#include "google/protobuf/text_format.h"
#include "google/protobuf/unknown_field_set.h"
#include "hlo/base/errors.h"
#include "hlo/base/excerpt.h"
#include "hlo/base/status_macros.h"

namespace hlopipe {
namespace {

namespace pb = google::protobuf;
using UnknownHandler = std::function<absl::Status(std::string_view)>;

// The limit of protobuf's binary parser. Its text parser has none by default.
constexpr int kMaxNesting = 100;

std::string_view LineOf(std::string_view text, int line) {
  for (std::string_view candidate : absl::StrSplit(text, '\n')) {
    if (line-- == 0) return absl::StripSuffix(candidate, "\r");
  }
  return "";
}

// The tokenizer counts columns with a tab stop every eight.
size_t OffsetOfColumn(std::string_view line, int column) {
  size_t offset = 0;
  for (int at = 0; at < column && offset < line.size(); ++offset) {
    at += line[offset] == '\t' ? 8 - at % 8 : 1;
  }
  return offset;
}

class FirstError final : public pb::io::ErrorCollector {
 public:
  FirstError(std::string_view text, const UnknownHandler& on_unknown)
      : text_(text), on_unknown_(on_unknown) {}

  void RecordError(int line, int column, std::string_view message) override {
    if (!status_.ok()) return;
    // The parser quotes the token that it got, which at the end is empty.
    const std::string_view missing =
        message.ends_with(": ") ? "the end of the file" : "";
    line = std::max(line, 0);
    const std::string_view source = LineOf(text_, line);
    const size_t offset = OffsetOfColumn(source, column);
    status_ = InvalidArgument(line + 1, ":", offset + 1, ": error: ", message,
                              missing, "\n", Excerpt(source, offset));
  }

  // Where unknown fields are allowed, the parser warns of them.
  void RecordWarning(int line, int column, std::string_view message) override {
    if (on_unknown_ == nullptr) return;
    if (const absl::Status status = on_unknown_(message); !status.ok())
      RecordError(line, column, status.message());
  }

  const absl::Status& status() const { return status_; }

 private:
  std::string_view text_;
  const UnknownHandler& on_unknown_;
  absl::Status status_;
};

}  // namespace

absl::Status ParseTextMessage(std::string_view text, pb::Message& message,
                              const UnknownHandler& on_unknown) {
  // Protobuf does not end a line at a lone carriage return, so in such a file
  // the first comment would hide all that follows.
  if (!absl::StrContains(text, '\n') && absl::StrContains(text, '\r'))
    return ParseTextMessage(absl::StrReplaceAll(text, {{"\r", "\n"}}), message,
                            on_unknown);
  FirstError error(text, on_unknown);
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.AllowUnknownField(on_unknown != nullptr);
  parser.SetRecursionLimit(kMaxNesting);
  if (!parser.ParseFromString(text, &message))
    error.RecordError(0, 0, "this is not a text proto");
  return error.status();
}

std::string DescribeField(uint32_t number, std::string_view message_name) {
  return absl::StrCat("field ", number, " of ", message_name);
}

absl::Status ForEachUnknownField(
    const pb::Message& message,
    absl::FunctionRef<absl::Status(std::string_view)> visit) {
  const pb::Reflection& reflection = *message.GetReflection();
  const pb::UnknownFieldSet& unknown = reflection.GetUnknownFields(message);
  for (int i = 0; i < unknown.field_count(); ++i) {
    HLOPIPE_RETURN_IF_ERROR(visit(DescribeField(
        unknown.field(i).number(), message.GetDescriptor()->name())));
  }
  std::vector<const pb::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const pb::FieldDescriptor* field : fields) {
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated()) {
      HLOPIPE_RETURN_IF_ERROR(
          ForEachUnknownField(reflection.GetMessage(message, field), visit));
      continue;
    }
    for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
      HLOPIPE_RETURN_IF_ERROR(ForEachUnknownField(
          reflection.GetRepeatedMessage(message, field, i), visit));
    }
  }
  return absl::OkStatus();
}

}  // namespace hlopipe
