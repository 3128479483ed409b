// What the parser and the printer both know of MLIR's builtin types and
// attributes.

#ifndef HLOPIPE_HLO_MLIR_TEXT_BUILTIN_H_
#define HLOPIPE_HLO_MLIR_TEXT_BUILTIN_H_

#include <cstdint>
#include <string_view>

#include "hlo/ir/element_type.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::text_internal {

// Of the types that are one word, such as `ui8`. kInvalid for any other word.
ElementType ElementNamed(std::string_view word);
std::string_view NameOfElement(ElementType element);

// How values of `type` are stored: an index as s64. kInvalid if they cannot be.
inline ElementType StoredAs(const Type* type) {
  if (type->kind == Type::Kind::kIndex) return ElementType::kS64;
  return type->kind == Type::Kind::kElement ? type->element
                                            : ElementType::kInvalid;
}

inline bool IsTensor(const Type* type) {
  return type->kind == Type::Kind::kTensor ||
         type->kind == Type::Kind::kUnrankedTensor;
}

// Whether `word` starts a builtin type or attribute that is kept as its text,
// such as `i3`, `vector<4xf32>` or `affine_map<(i) -> (i)>`.
bool StartsOpaqueType(std::string_view word);
bool StartsOpaqueAttribute(std::string_view word);

// That of a number or a list of them, which is an i64 unless it has a type.
inline ElementType ElementOf(const Attribute* number) {
  return number->type != nullptr ? StoredAs(number->type) : ElementType::kS64;
}
// Unlike ElementOf, this tells an index from an i64.
inline bool IsOf(const Attribute* number, ElementType element) {
  return number->type == nullptr ? element == ElementType::kS64
                                 : number->type->element == element;
}

// The values of an integer type of at most 32 bits.
struct Range {
  int64_t least;
  int64_t most;
};
inline Range RangeOf(ElementType type) {
  const int64_t count = int64_t{1} << BitWidth(type);
  return IsSigned(type) ? Range{-count / 2, count / 2 - 1}
                        : Range{0, count - 1};
}

// Whether the type of that name is written `!name<A, B>`.
inline bool HasListOfTypes(std::string_view name) {
  return name == "stablehlo.future" || name == "mhlo.async_bundle";
}

// Whether it is a value that says its type, as a constant op needs.
inline bool IsTyped(const Attribute* value) {
  return value->kind == Attribute::Kind::kElements ||
         value->kind == Attribute::Kind::kInteger ||
         value->kind == Attribute::Kind::kFloat;
}

// What a dialect's attribute need not spell out. So is null.
bool IsZeroOrEmpty(const Attribute* field);

// "stablehlo" for "stablehlo.add".
inline std::string_view DialectOf(std::string_view name) {
  return name.substr(0, name.find('.'));
}

}  // namespace hlopipe::mir::text_internal

#endif  // HLOPIPE_HLO_MLIR_TEXT_BUILTIN_H_
