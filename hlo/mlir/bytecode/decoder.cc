#include "hlo/mlir/bytecode/decoder.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/bytecode/builtin.h"
#include "hlo/mlir/bytecode/container.h"
#include "hlo/mlir/bytecode/cursor.h"
#include "hlo/mlir/bytecode/dialects.h"
#include "hlo/mlir/text/parser.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::bytecode {
namespace {

using Kind = Attribute::Kind;

// How deep something parsed from text is. It shares no more than its text
// repeats, so the walk is as long as the text.
uint32_t Depth(const Type* type) {
  if (type == nullptr) return 0;
  uint32_t deepest = 0;
  for (const Type* part : type->parts) deepest = std::max(deepest, Depth(part));
  return deepest + 1;
}

uint32_t Depth(const Attribute* attribute) {
  if (attribute == nullptr) return 0;
  uint32_t deepest = Depth(attribute->type);
  for (const Attribute* item : attribute->items)
    deepest = std::max(deepest, Depth(item));
  for (const NamedAttribute& field : attribute->fields)
    deepest = std::max(deepest, Depth(field.value));
  return deepest + 1;
}

// Parses an entry that is text, up to a zero. Returns the depth of its parts.
template <typename T>
uint32_t ParseEntry(Cursor& in, Tree& tree,
                    absl::StatusOr<const T*> (*parse)(std::string_view, Tree&),
                    const T*& value) {
  const std::string_view text = in.Bytes(in.rest().find('\0'));
  in.Byte();
  if (!in.ok()) return 0;
  const absl::StatusOr<const T*> parsed = parse(text, tree);
  if (!parsed.ok()) {
    in.Stop(WithContext(parsed.status(), Printable(text)));
    return 0;
  }
  value = *parsed;
  return Depth(value) - 1;
}

}  // namespace

Decoder::Decoder(Progress& progress, const Container& container, Tree& tree)
    : progress_(progress),
      container_(container),
      tree_(tree),
      unit_(tree.NewAttribute({.kind = Kind::kUnit})),
      index_(tree.Intern({.kind = Type::Kind::kIndex})),
      i64_(tree.Element(ElementType::kS64)),
      attributes_(container.attributes.size()),
      types_(container.types.size()),
      max_size_(std::min<uint64_t>(progress.allowance,
                                   std::numeric_limits<uint32_t>::max())) {}

template <typename T>
const T* Decoder::Resolve(Cursor& in, const Container::Entry& entry,
                          Slot<T>& slot, const T* placeholder) {
  const auto too_deep = [&] {
    in.Stop(ResourceExhausted("attributes and types are nested more than ",
                              kMaxNesting, " deep"));
    return placeholder;
  };
  if (slot.extent.depth == 0) {
    if (slot.value != nullptr) {
      in.Fail("an attribute or a type contains itself");
      return placeholder;
    }
    if (nesting_ == kMaxNesting) return too_deep();
    slot.value = placeholder;
    const uint32_t outer_deepest = std::exchange(deepest_, 0);
    const uint64_t outer_size = std::exchange(total_size_, 0);
    Cursor inner(progress_, "attribute and type section", entry.bytes);
    if (entry.is_text &&
        container_.dialects[entry.dialect].known_as == Dialect::kVhlo)
      inner.FailAsUnknown("VHLO that is written as text");
    ++nesting_;
    Decode(inner, entry, slot.value);
    --nesting_;
    inner.ExpectEnd();
    const uint32_t depth = std::exchange(deepest_, outer_deepest) + 1;
    const uint64_t size = std::exchange(total_size_, outer_size) + 1;
    if (depth > kMaxNesting) return too_deep();
    if (size > max_size_) {
      in.Stop(ResourceExhausted(
          "an attribute or a type expands to far more than the file's size"));
    }
    if (!in.ok()) return placeholder;
    slot.extent = {depth, static_cast<uint32_t>(size)};
  }
  deepest_ = std::max(deepest_, slot.extent.depth);
  total_size_ += slot.extent.size;
  return slot.value;
}

void Decoder::Decode(Cursor& in, const Container::Entry& entry,
                     const Attribute*& attribute) {
  const Container::DialectEntry& dialect = container_.dialects[entry.dialect];
  if (entry.is_text) {
    deepest_ = ParseEntry(in, tree_, ParseAttributeText, attribute);
  } else if (dialect.known_as == Dialect::kBuiltin) {
    attribute = DecodeBuiltinAttribute(*this, in);
  } else {
    attribute = DecodeDialectAttribute(*this, dialect, in);
  }
}

void Decoder::Decode(Cursor& in, const Container::Entry& entry,
                     const Type*& type) {
  const Container::DialectEntry& dialect = container_.dialects[entry.dialect];
  if (entry.is_text) {
    deepest_ = ParseEntry(in, tree_, ParseTypeText, type);
  } else if (dialect.known_as == Dialect::kBuiltin) {
    type = DecodeBuiltinType(*this, in);
  } else {
    type = DecodeDialectType(*this, dialect, in);
  }
}

const Attribute* Decoder::AttributeAt(Cursor& in, uint64_t index) {
  if (!in.CheckIndex(index, attributes_.size(), "attribute")) return unit_;
  return Resolve(in, container_.attributes[index], attributes_[index], unit_);
}

const Type* Decoder::TypeAt(Cursor& in, uint64_t index) {
  if (!in.CheckIndex(index, types_.size(), "type")) return index_;
  return Resolve(in, container_.types[index], types_[index], index_);
}

const Attribute* Decoder::ReadOptionalAttribute(Cursor& in) {
  const auto [index, is_present] = in.UnsignedAndFlag();
  return is_present ? AttributeAt(in, index) : nullptr;
}

const Attribute* Decoder::ReadAttributeOf(Cursor& in, Kind kind,
                                          const char* description) {
  const Attribute* attribute = ReadAttribute(in);
  if (attribute->kind != kind) in.Fail("expected ", description);
  return attribute;
}

Location Decoder::ReadLocation(Cursor& in) {
  const Attribute* location = ReadAttribute(in);
  switch (location->kind) {
    case Kind::kFileLocation:
    case Kind::kNameLocation:
    case Kind::kCallLocation:
      return location;
    case Kind::kFusedLocation:
      return location->items.empty() ? nullptr : location;
    default:
      in.Fail("expected a location");
      return nullptr;
  }
}

Dims Decoder::ReadIntegers(Cursor& in) {
  const absl::Span<int64_t> values = tree_.NewArray<int64_t>(in.Count());
  for (int64_t& value : values) value = in.Signed();
  return values;
}

absl::Span<const Attribute* const> Decoder::ReadAttributes(Cursor& in) {
  const auto items = tree_.NewArray<const Attribute*>(in.Count());
  for (const Attribute*& item : items) item = ReadAttribute(in);
  return items;
}

void Decoder::ReadTypes(Cursor& in, std::vector<const Type*>& types) {
  for (size_t left = in.Count(); left > 0; --left)
    types.push_back(ReadType(in));
}

const Attribute* Decoder::Boolean(bool value) {
  return Integer(value ? 1 : 0, tree_.Element(ElementType::kPred));
}

const Attribute* Decoder::Integer(int64_t value, const Type* type) {
  return tree_.NewAttribute(
      {.kind = Kind::kInteger, .type = type, .integer = value});
}

const Attribute* Decoder::Double(double value) {
  return tree_.NewAttribute({.kind = Kind::kFloat,
                             .type = tree_.Element(ElementType::kF64),
                             .real = value});
}

const Attribute* Decoder::Integers(Dims values, const Type* type) {
  return tree_.NewAttribute(
      {.kind = Kind::kIntegers, .type = type, .integers = values});
}

const Attribute* Decoder::Text(Kind kind, std::string_view text) {
  return tree_.NewAttribute({.kind = kind, .text = text});
}

const Attribute* Decoder::Array(absl::Span<const Attribute* const> items) {
  return tree_.NewAttribute({.kind = Kind::kArray, .items = items});
}

const Attribute* Decoder::TypeAttribute(const Type* type) {
  return tree_.NewAttribute({.kind = Kind::kType, .type = type});
}

const Attribute* Decoder::Record(std::string_view name,
                                 NamedAttributes fields) {
  return tree_.NewAttribute(
      {.kind = Kind::kDialect, .name = name, .fields = tree_.Keep(fields)});
}

}  // namespace hlopipe::mir::bytecode
