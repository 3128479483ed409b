#include "hlo/text/field_text.h"

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/types/span.h"
#include "hlo/ir/append.h"
#include "hlo/ir/context.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/properties.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/ir/shape.h"
#include "hlo/text/append.h"
#include "hlo/text/float_text.h"
#include "hlo/text/literal_text.h"
#include "hlo/text/record_text.h"
#include "hlo/text/text_buffer.h"
#include "hlo/text/window_text.h"

namespace hlopipe::text_internal {
namespace {

template <typename T>
void Set(PropertiesBuilder& properties, Field field,
         const std::type_identity_t<T>& value) {
  properties.Set(KeyOf<T>(field), value);
}

template <typename T>
T Get(Properties properties, Field field) {
  return properties.Get(KeyOf<T>(field));
}

void AppendEnum(const FieldInfo& info, int64_t value, std::string& out) {
  if (value >= 0 && value < std::ssize(info.enum_names)) {
    out += info.enum_names[value];
  } else {
    AppendInt(value, out);
  }
}

void AppendEnums(const FieldInfo& info, Dims values, std::string& out) {
  out += '{';
  AppendList(values, ",", out,
             [&](int64_t value) { AppendEnum(info, value, out); });
  out += '}';
}

void AppendPairs(Dims flat, std::string& out) {
  out += '{';
  for (size_t i = 0; i < flat.size(); i += 2) {
    if (i > 0) out += ',';
    AppendInts(flat.subspan(i, 2), out);
  }
  out += '}';
}

void AppendShapeList(Shape tuple, std::string& out) {
  out += '{';
  AppendList(tuple.elements(), ", ", out,
             [&](Shape shape) { shape.AppendWithLayout(out); });
  out += '}';
}

template <typename T>
const T* ReadRecord(FieldKey<const T*>, Scanner& scanner, Context& context) {
  T record;
  ReadText(scanner, record);
  return context.InternRecord(std::move(record));
}

const ShardingDomain* ReadRecord(FieldKey<const ShardingDomain*>,
                                 Scanner& scanner, Context& context) {
  return context.InternRecord(ReadDomain(scanner, context));
}

ReplicaGroups ReadRecord(FieldKey<ReplicaGroups>, Scanner& scanner,
                         Context& context) {
  return ReadReplicaGroups(scanner, context);
}

void AppendRecord(Field field, Properties properties, std::string& out) {
  const size_t start = out.size();
  VisitRecordField(field, [&]<typename T>(FieldKey<T> key) {
    if constexpr (std::is_pointer_v<T>) {
      AppendText(OrDefault(properties.Get(key)), out);
    } else {
      AppendText(properties.Get(key), out);
    }
  });
  if (out.size() == start) out += "{}";
}

}  // namespace

// A list of defaults says no more than an empty one.
DimVector FieldReader::ReadEnums(const FieldInfo& info) {
  DimVector values;
  scanner_.List('{', '}',
                [&] { values.push_back(scanner_.Enum(info.enum_names)); });
  if (absl::c_count(values, 0) == values.size()) values.clear();
  return values;
}

DimVector FieldReader::ReadPairs() {
  DimVector flat;
  scanner_.List('{', '}', [&] {
    scanner_.Expect('{');
    flat.push_back(scanner_.Int());
    scanner_.Expect(',');
    flat.push_back(scanner_.Int());
    scanner_.Expect('}');
  });
  return flat;
}

std::string_view FieldReader::ReadString(Field field) {
  if (field == Field::kBackendConfig) return scanner_.StringOrBraced(scratch_);
  const std::string_view text = scanner_.String(scratch_);
  return field == Field::kAsyncExecutionThread && text == "main" ? "" : text;
}

void FieldReader::Read(Field field, PropertiesBuilder& properties) {
  const FieldInfo& info = Info(field);
  switch (info.kind) {
    case FieldKind::kInt:
      return Set<int64_t>(properties, field, scanner_.Int());
    case FieldKind::kBool:
      return Set<bool>(properties, field, scanner_.Bool());
    case FieldKind::kFloat:
      return Set<int64_t>(
          properties, field,
          static_cast<int64_t>(ReadFloat(scanner_, ElementType::kF32)));
    case FieldKind::kEnum:
      return Set<int64_t>(properties, field, scanner_.Enum(info.enum_names));
    case FieldKind::kEnums:
      return Set<Dims>(properties, field, ReadEnums(info));
    case FieldKind::kInts:
      return Set<Dims>(properties, field, scanner_.Ints<DimVector>('{', '}'));
    case FieldKind::kIntPairs:
      return Set<Dims>(properties, field, ReadPairs());
    case FieldKind::kString:
      return Set<std::string_view>(properties, field, ReadString(field));
    case FieldKind::kText:
      return Set<std::string_view>(properties, field,
                                   scanner_.RawValue(scratch_));
    case FieldKind::kRecord:
      return VisitRecordField(field, [&](auto key) {
        properties.Set(key, ReadRecord(key, scanner_, context_));
      });
    case FieldKind::kSlice:
      return Set<absl::Span<const SliceDim>>(properties, field,
                                             ReadSlice(scanner_));
    case FieldKind::kPadding:
      return Set<absl::Span<const PaddingDim>>(properties, field,
                                               ReadPadding(scanner_));
    case FieldKind::kWindow:
      return Set<absl::Span<const WindowDim>>(properties, field,
                                              ReadWindow(scanner_));
    case FieldKind::kDimLabels: {
      const auto [input, kernel, output] = ReadDimLabels(scanner_);
      return Set<ConvolutionDims>(properties, field, {input, kernel, output});
    }
    case FieldKind::kShape:
      return Set<Shape>(properties, field, shapes_.Read());
    case FieldKind::kShapeList:
      return Set<Shape>(properties, field, shapes_.ReadList('{', '}'));
    case FieldKind::kLiteral: {
      const Literal literal = ReadTypedLiteral(scanner_, shapes_);
      if (!scanner_.ok()) return;
      return Set<const Literal*>(properties, field,
                                 context_.InternLiteral(literal));
    }
    case FieldKind::kCallee:
    case FieldKind::kCallees:
      return;
  }
}

void AppendField(Field field, Properties properties, TextBuffer& buffer) {
  const FieldInfo& info = Info(field);
  std::string& out = buffer.text();
  switch (info.kind) {
    case FieldKind::kInt:
      return AppendInt(Get<int64_t>(properties, field), out);
    case FieldKind::kBool:
      out += Get<bool>(properties, field) ? "true" : "false";
      return;
    case FieldKind::kFloat:
      return AppendFloat(ElementType::kF32, Get<int64_t>(properties, field),
                         out);
    case FieldKind::kEnum:
      return AppendEnum(info, Get<int64_t>(properties, field), out);
    case FieldKind::kEnums:
      return AppendEnums(info, Get<Dims>(properties, field), out);
    case FieldKind::kInts:
      return AppendInts(Get<Dims>(properties, field), out);
    case FieldKind::kIntPairs:
      return AppendPairs(Get<Dims>(properties, field), out);
    case FieldKind::kString: {
      const auto text = Get<std::string_view>(properties, field);
      return field == Field::kBackendConfig ? AppendBareOrQuoted(text, out)
                                            : AppendQuoted(text, out);
    }
    case FieldKind::kText:
      out += Get<std::string_view>(properties, field);
      return;
    case FieldKind::kRecord:
      return AppendRecord(field, properties, out);
    case FieldKind::kSlice:
      return AppendSlice(Get<absl::Span<const SliceDim>>(properties, field),
                         out);
    case FieldKind::kPadding:
      return AppendPadding(Get<absl::Span<const PaddingDim>>(properties, field),
                           out);
    case FieldKind::kWindow:
      return AppendWindow(Get<absl::Span<const WindowDim>>(properties, field),
                          out);
    case FieldKind::kDimLabels:
      return AppendDimLabels(Get<ConvolutionDims>(properties, field), out);
    case FieldKind::kShape:
      return Get<Shape>(properties, field).AppendWithLayout(out);
    case FieldKind::kShapeList:
      return AppendShapeList(Get<Shape>(properties, field), out);
    case FieldKind::kLiteral:
      return AppendTypedLiteral(*Get<const Literal*>(properties, field),
                                /*with_layouts=*/true, buffer);
    case FieldKind::kCallee:
    case FieldKind::kCallees:
      return;
  }
}

}  // namespace hlopipe::text_internal
