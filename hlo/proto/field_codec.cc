#include "hlo/proto/field_codec.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "absl/types/span.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/context.h"
#include "hlo/ir/field.h"
#include "hlo/ir/properties.h"
#include "hlo/ir/shape.h"
#include "hlo/proto/instruction.pb.h"
#include "hlo/proto/messages.h"
#include "hlo/proto/shapes.h"

namespace hlopipe::internal {
namespace {

using google::protobuf::DownCastMessage;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// A bool, an enum or an integer; entry `i` if the field is repeated.
int64_t GetInteger(const Message& message, const FieldDescriptor* field,
                   int i = 0) {
  const auto& reflection = *message.GetReflection();
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_BOOL:
      return reflection.GetBool(message, field);
    case FieldDescriptor::CPPTYPE_INT32:
      return reflection.GetInt32(message, field);
    case FieldDescriptor::CPPTYPE_ENUM:
      return field->is_repeated()
                 ? reflection.GetRepeatedEnumValue(message, field, i)
                 : reflection.GetEnumValue(message, field);
    default:
      return field->is_repeated()
                 ? reflection.GetRepeatedInt64(message, field, i)
                 : reflection.GetInt64(message, field);
  }
}

// Appends if the field is repeated.
void PutInteger(Message& message, const FieldDescriptor* field, int64_t value) {
  const auto& reflection = *message.GetReflection();
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_BOOL:
      return reflection.SetBool(&message, field, value != 0);
    case FieldDescriptor::CPPTYPE_INT32:
      return reflection.SetInt32(&message, field, value);
    case FieldDescriptor::CPPTYPE_ENUM:
      return field->is_repeated()
                 ? reflection.AddEnumValue(&message, field, value)
                 : reflection.SetEnumValue(&message, field, value);
    default:
      return field->is_repeated() ? reflection.AddInt64(&message, field, value)
                                  : reflection.SetInt64(&message, field, value);
  }
}

bool IsString(const FieldDescriptor* field) {
  return field->cpp_type() == FieldDescriptor::CPPTYPE_STRING;
}

}  // namespace

FieldCodec::FieldCodec(Field field, std::string_view place,
                       bool zero_is_default)
    : field_(field), zero_is_default_(zero_is_default) {
  const std::vector<std::string_view> words = absl::StrSplit(place, ' ');
  const auto* message = xla::HloInstructionProto::descriptor();
  for (const std::string_view name : absl::StrSplit(words[0], '.')) {
    path_.push_back(message->FindFieldByName(name));
    message = path_.back()->message_type();
  }
  for (const std::string_view name : absl::MakeSpan(words).subspan(1)) {
    members_.push_back(message->FindFieldByName(name));
  }
}

absl::Status FieldCodec::Read(const Message& instruction, Context& context,
                              PropertiesBuilder& properties) const {
  const Message* parent = &instruction;
  for (size_t i = 0; i + 1 < path_.size(); ++i) {
    parent = &parent->GetReflection()->GetMessage(*parent, path_[i]);
  }
  const auto& reflection = *parent->GetReflection();
  const FieldDescriptor* leaf = path_.back();
  switch (Info(field_).kind) {
    case FieldKind::kInt:
    case FieldKind::kBool:
    case FieldKind::kEnum:
      return ReadScalar(*parent, properties);
    case FieldKind::kFloat:
      properties.Set(KeyOf<float>(field_), reflection.GetFloat(*parent, leaf));
      return absl::OkStatus();
    case FieldKind::kString:
      properties.Set(KeyOf<std::string_view>(field_),
                     reflection.GetString(*parent, leaf));
      return absl::OkStatus();
    case FieldKind::kShape: {
      if (!reflection.HasField(*parent, leaf)) return absl::OkStatus();
      const auto& proto = DownCastMessage<xla::ShapeProto>(
          reflection.GetMessage(*parent, leaf));
      HLOPIPE_ASSIGN_OR_RETURN(const Shape shape,
                               ShapeFromProto(context, proto));
      properties.Set(KeyOf<Shape>(field_), shape);
      return absl::OkStatus();
    }
    default:
      return ReadList(*parent, properties);
  }
}

absl::Status FieldCodec::ReadScalar(const Message& parent,
                                    PropertiesBuilder& properties) const {
  const auto& reflection = *parent.GetReflection();
  const FieldDescriptor* leaf = path_.back();
  if (leaf->is_repeated()) {
    const int size = reflection.FieldSize(parent, leaf);
    if (size == 0) return absl::OkStatus();
    if (size > 1)
      return InvalidArgument(leaf->name(), " must have one entry, not ", size);
  } else if (leaf->has_presence() && !reflection.HasField(parent, leaf)) {
    return absl::OkStatus();
  }
  int64_t value;
  if (IsString(leaf)) {
    const std::string name = reflection.GetString(parent, leaf);
    const auto names = Info(field_).enum_names;
    value = absl::c_find(names, name) - names.begin();
    if (value == names.size()) {
      return InvalidArgument(leaf->name(), " cannot be \"", absl::CEscape(name),
                             "\"");
    }
  } else {
    value = GetInteger(parent, leaf);
    HLOPIPE_RETURN_IF_ERROR(CheckEnum(value));
  }
  if (value != 0 || !zero_is_default_)
    properties.Set(KeyOf<int64_t>(field_), value);
  return absl::OkStatus();
}

absl::Status FieldCodec::ReadList(const Message& parent,
                                  PropertiesBuilder& properties) const {
  const auto& reflection = *parent.GetReflection();
  const FieldDescriptor* leaf = path_.back();
  DimVector values;
  for (int i = 0, size = reflection.FieldSize(parent, leaf); i < size; ++i) {
    if (members_.empty()) {
      values.push_back(GetInteger(parent, leaf, i));
      HLOPIPE_RETURN_IF_ERROR(CheckEnum(values.back()));
    }
    for (const FieldDescriptor* member : members_) {
      values.push_back(
          GetInteger(reflection.GetRepeatedMessage(parent, leaf, i), member));
    }
  }
  // A list of defaults, one for each operand, says nothing.
  if (zero_is_default_ && absl::c_count(values, 0) == values.size())
    values.clear();
  properties.Set(KeyOf<Dims>(field_), values);
  return absl::OkStatus();
}

absl::Status FieldCodec::CheckEnum(int64_t value) const {
  const int64_t count = Info(field_).enum_names.size();
  if (count == 0 || (value >= 0 && value < count)) return absl::OkStatus();
  return InvalidArgument(path_.back()->name(), " cannot be ", value);
}

absl::Status FieldCodec::Write(Properties properties,
                               Message& instruction) const {
  // XLA requires the enclosing messages even if they are empty.
  Message* parent = &instruction;
  for (size_t i = 0; i + 1 < path_.size(); ++i) {
    parent = parent->GetReflection()->MutableMessage(parent, path_[i]);
  }
  const auto& reflection = *parent->GetReflection();
  const FieldDescriptor* leaf = path_.back();
  switch (Info(field_).kind) {
    case FieldKind::kInt:
    case FieldKind::kBool:
    case FieldKind::kEnum:
      return WriteScalar(properties.Get(KeyOf<int64_t>(field_)), *parent);
    case FieldKind::kFloat:
      reflection.SetFloat(parent, leaf, properties.Get(KeyOf<float>(field_)));
      return absl::OkStatus();
    case FieldKind::kString: {
      const auto text = properties.Get(KeyOf<std::string_view>(field_));
      if (leaf->type() == FieldDescriptor::TYPE_STRING) {
        HLOPIPE_RETURN_IF_ERROR(CheckUtf8(text, leaf->name()));
      }
      reflection.SetString(parent, leaf, std::string(text));
      return absl::OkStatus();
    }
    case FieldKind::kShape:
      if (!properties.Has(field_)) return absl::OkStatus();
      ShapeToProto(properties.Get(KeyOf<Shape>(field_)),
                   DownCastMessage<xla::ShapeProto>(
                       *reflection.MutableMessage(parent, leaf)));
      return absl::OkStatus();
    default:
      WriteList(properties.Get(KeyOf<Dims>(field_)), *parent);
      return absl::OkStatus();
  }
}

absl::Status FieldCodec::WriteScalar(int64_t value, Message& parent) const {
  const FieldDescriptor* leaf = path_.back();
  if (IsString(leaf)) {
    parent.GetReflection()->SetString(
        &parent, leaf, std::string(Info(field_).enum_names[value]));
    return absl::OkStatus();
  }
  if (leaf->cpp_type() == FieldDescriptor::CPPTYPE_INT32 &&
      value != static_cast<int32_t>(value)) {
    return InvalidArgument(leaf->name(), " does not fit 32 bits: ", value);
  }
  // A negative default stands for "none", and a zero goes without saying,
  // except in a list.
  if (value > 0 || value != Info(field_).default_value ||
      (value == 0 && leaf->is_repeated()))
    PutInteger(parent, leaf, value);
  return absl::OkStatus();
}

void FieldCodec::WriteList(Dims values, Message& parent) const {
  const FieldDescriptor* leaf = path_.back();
  Message* record = nullptr;
  for (size_t i = 0; i < values.size(); ++i) {
    if (members_.empty()) {
      PutInteger(parent, leaf, values[i]);
      continue;
    }
    const size_t member = i % members_.size();
    if (member == 0) record = parent.GetReflection()->AddMessage(&parent, leaf);
    PutInteger(*record, members_[member], values[i]);
  }
}

}  // namespace hlopipe::internal
