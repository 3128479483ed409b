#include "compiler/pjrt/ffi_attributes.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "compiler/pjrt/ffi_api.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/literal.h"
#include "hlo/mlir/text/parser.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::pjrt {
namespace {

using Kind = mir::Attribute::Kind;

// A few characters can stand for a splat of any size.
constexpr int64_t kMaxSplatElements = 1 << 24;

// MLIR's defaults are 64 bits wide.
ElementType TypeOf(const mir::Attribute& attribute) {
  const mir::Type* type = attribute.type;
  if (type != nullptr && type->kind == mir::Type::Kind::kElement)
    return type->element;
  return attribute.kind == Kind::kFloat ? ElementType::kF64 : ElementType::kS64;
}

class Encoder {
 public:
  explicit Encoder(FfiAttributes& attributes) : storage_(attributes.storage) {}

  absl::StatusOr<XLA_FFI_Attrs> Dictionary(mir::NamedAttributes fields);

 private:
  using Encoded = std::pair<XLA_FFI_AttrType, const void*>;

  template <typename T>
  const T& Keep(T value) {
    auto kept = std::make_shared<const T>(std::move(value));
    storage_.push_back(kept);
    return *kept;
  }

  const XLA_FFI_ByteSpan* String(std::string_view text) {
    return &Keep(XLA_FFI_ByteSpan{Keep(std::string(text)).data(), text.size()});
  }
  Encoded Scalar(const Literal& value) {
    return {kScalarAttr,
            &Keep(XLA_FFI_Scalar{static_cast<int32_t>(value.type()),
                                 Keep(value).bytes().data()})};
  }
  Encoded Array(const Literal& value) {
    return {kArrayAttr,
            &Keep(XLA_FFI_Array{static_cast<int32_t>(value.type()),
                                static_cast<size_t>(value.element_count()),
                                Keep(value.Dense()).bytes().data()})};
  }
  absl::StatusOr<Encoded> Encode(const mir::NamedAttribute& field);

  std::vector<std::shared_ptr<const void>>& storage_;
};

absl::StatusOr<Encoder::Encoded> Encoder::Encode(
    const mir::NamedAttribute& field) {
  const mir::Attribute& value = *field.value;
  switch (value.kind) {
    case Kind::kInteger:
      return Scalar(Literal::FromInt(TypeOf(value), value.integer));
    case Kind::kFloat:
      return Scalar(Literal::FromDouble(TypeOf(value), value.real));
    case Kind::kString:
      return Encoded(kStringAttr, String(value.text));
    case Kind::kIntegers: {
      Literal array =
          Literal::Uninitialized(TypeOf(value), {std::ssize(value.integers)});
      for (int64_t i = 0; i < array.element_count(); ++i)
        array.SetInt(i, value.integers[i]);
      return Array(array);
    }
    case Kind::kElements:
      if (value.literal == nullptr ||
          (value.literal->is_splat() &&
           value.literal->element_count() > kMaxSplatElements))
        break;
      return Array(*value.literal);
    case Kind::kDialect: {
      // The reader leaves `array<f32: 1.0, 2.0>` as text.
      if (value.name != "array") break;
      const std::pair<std::string_view, std::string_view> parts =
          absl::StrSplit(value.text, absl::MaxSplits(':', 1));
      const auto& [type, list] = parts;
      const std::string dense = absl::StrCat(
          "dense<[", list, "]> : tensor<",
          list.empty() ? 0 : absl::c_count(list, ',') + 1, "x", type, ">");
      mir::Tree tree;
      HLOPIPE_ASSIGN_OR_RETURN(const mir::Attribute* const elements,
                               mir::ParseAttributeText(dense, tree));
      return Encode({field.name, elements});
    }
    case Kind::kDictionary: {
      HLOPIPE_ASSIGN_OR_RETURN(const XLA_FFI_Attrs nested,
                               Dictionary(value.fields));
      return Encoded(kDictionaryAttr, &Keep(nested));
    }
    default:
      break;
  }
  return InvalidArgument("a handler cannot be given the attribute '",
                         field.name,
                         "', only numbers, arrays, strings and dictionaries");
}

absl::StatusOr<XLA_FFI_Attrs> Encoder::Dictionary(mir::NamedAttributes fields) {
  // Handlers rely on the order.
  std::vector<mir::NamedAttribute> sorted(fields.begin(), fields.end());
  absl::c_sort(sorted,
               [](const auto& a, const auto& b) { return a.name < b.name; });
  std::vector<XLA_FFI_AttrType> types;
  std::vector<const XLA_FFI_ByteSpan*> names;
  std::vector<const void*> values;
  for (const mir::NamedAttribute& field : sorted) {
    HLOPIPE_ASSIGN_OR_RETURN(const Encoded encoded, Encode(field));
    types.push_back(encoded.first);
    names.push_back(String(field.name));
    values.push_back(encoded.second);
  }
  return XLA_FFI_Attrs{.size = std::ssize(sorted),
                       .types = Keep(std::move(types)).data(),
                       .names = Keep(std::move(names)).data(),
                       .attrs = Keep(std::move(values)).data()};
}

}  // namespace

absl::StatusOr<FfiAttributes> FfiAttributes::Parse(std::string_view config) {
  mir::Tree tree;
  HLOPIPE_ASSIGN_OR_RETURN(
      const mir::Attribute* const dictionary,
      mir::ParseAttributeText(config.empty() ? "{}" : config, tree));
  if (dictionary->kind != Kind::kDictionary)
    return InvalidArgument("the backend_config is no dictionary");
  FfiAttributes attributes = {};
  HLOPIPE_ASSIGN_OR_RETURN(attributes.attrs,
                           Encoder(attributes).Dictionary(dictionary->fields));
  return attributes;
}

}  // namespace hlopipe::pjrt
