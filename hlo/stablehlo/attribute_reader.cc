#include "hlo/stablehlo/attribute_reader.h"

#include <cstdint>
#include <string_view>

#include "absl/types/span.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::stablehlo_internal {
namespace {

constexpr mir::Attribute kNothing = {AttrKind::kUnit};
// A few bytes can stand for a splat of any size. A padding is the longest list
// that has a use for one.
constexpr int64_t kMaxEqualEntries = int64_t{2} * kMaxRank;

std::string_view Describe(AttrKind kind) {
  switch (kind) {
    case AttrKind::kInteger:
      return "an integer";
    case AttrKind::kFloat:
      return "a float";
    case AttrKind::kString:
      return "a string";
    case AttrKind::kSymbol:
      return "a symbol";
    case AttrKind::kType:
      return "a type";
    case AttrKind::kArray:
      return "an array";
    case AttrKind::kDictionary:
      return "a dictionary";
    case AttrKind::kElements:
      return "a tensor";
    default:
      return "an attribute of its dialect";
  }
}

}  // namespace

Attr AttributeReader::Find(std::string_view name, AttrKind kind) const {
  const Attr found = Find(name);
  if (found == nullptr || found->kind == kind) return found;
  Refuse("'", name, "' must be ", Describe(kind));
  return nullptr;
}

Attr AttributeReader::Get(std::string_view name, AttrKind kind) const {
  if (const Attr found = Find(name, kind)) return found;
  Refuse("'", name, "' is missing");
  return &kNothing;
}

int64_t AttributeReader::Int(std::string_view name) const {
  return Get(name, AttrKind::kInteger)->integer;
}

int64_t AttributeReader::Int(std::string_view name, int64_t otherwise) const {
  const Attr found = Find(name, AttrKind::kInteger);
  return found != nullptr ? found->integer : otherwise;
}

bool AttributeReader::Flag(std::string_view name, bool otherwise) const {
  const Attr found = Find(name);
  if (found == nullptr) return otherwise;
  return found->kind == AttrKind::kUnit || Int(name) != 0;
}

std::string_view AttributeReader::String(std::string_view name) const {
  return Get(name, AttrKind::kString)->text;
}

std::string_view AttributeReader::String(std::string_view name,
                                         std::string_view otherwise) const {
  const Attr found = Find(name, AttrKind::kString);
  return found != nullptr ? found->text : otherwise;
}

DimVector AttributeReader::Ints(std::string_view name) const {
  return IntsOf(Find(name), name);
}

DimVector AttributeReader::IntsOrNone(std::string_view name) const {
  const Attr found = Find(name);
  return found != nullptr ? IntsOf(found, name) : DimVector();
}

absl::Span<const Attr> AttributeReader::Items(std::string_view name) const {
  const Attr found = Find(name, AttrKind::kArray);
  return found != nullptr ? found->items : absl::Span<const Attr>();
}

AttributeReader AttributeReader::Nested(std::string_view name) const {
  return FieldsOf(Find(name), name);
}

DimVector AttributeReader::IntsOf(Attr attribute, std::string_view name) const {
  DimVector values;
  if (attribute == nullptr) {
    Refuse("'", name, "' is missing");
    return values;
  }
  if (attribute->kind == AttrKind::kIntegers)
    return {attribute->integers.begin(), attribute->integers.end()};
  if (attribute->kind == AttrKind::kArray) {
    for (const Attr item : attribute->items) {
      if (item->kind == AttrKind::kInteger) values.push_back(item->integer);
    }
    if (values.size() == attribute->items.size()) return values;
  }
  const Literal* literal =
      attribute->kind == AttrKind::kElements ? attribute->literal : nullptr;
  if (literal == nullptr ||
      (!IsInteger(literal->type()) && literal->type() != ElementType::kPred)) {
    Refuse("'", name, "' must be a list of integers");
    return {};
  }
  // The longest lists are those of devices, and no device is in one twice.
  if (const int64_t most =
          literal->is_splat() ? kMaxEqualEntries : kMaxListedDevices;
      literal->element_count() > most) {
    Refuse("'", name, "' has more than ", most,
           literal->is_splat() ? " equal entries" : " entries");
    return {};
  }
  for (int64_t i = 0; i < literal->element_count(); ++i)
    values.push_back(literal->GetInt(i));
  return values;
}

AttributeReader AttributeReader::FieldsOf(Attr attribute,
                                          std::string_view name) const {
  if (attribute == nullptr) {
    Refuse("'", name, "' is missing");
  } else if (attribute->kind != AttrKind::kDictionary &&
             attribute->kind != AttrKind::kDialect) {
    Refuse("'", name, "' must have named fields");
  } else {
    return {attribute->fields, builder_};
  }
  return {{}, builder_};
}

}  // namespace hlopipe::stablehlo_internal
