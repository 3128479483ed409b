#include "hlo/mlir/text/builtin.h"

#include <string_view>

#include "absl/algorithm/container.h"
#include "hlo/ir/element_type.h"
#include "hlo/mlir/text/scanner.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::text_internal {
namespace {

using enum ElementType;

struct NamedElement {
  std::string_view name;
  ElementType element;
};
// The most common come first, and so does the name that is printed.
constexpr NamedElement kElements[] = {
    {"f32", kF32},
    {"i32", kS32},
    {"i1", kPred},
    {"i64", kS64},
    {"bf16", kBF16},
    {"ui32", kU32},
    {"f16", kF16},
    {"f64", kF64},
    {"i2", kS2},
    {"i4", kS4},
    {"i8", kS8},
    {"i16", kS16},
    {"ui1", kU1},
    {"ui2", kU2},
    {"ui4", kU4},
    {"ui8", kU8},
    {"ui16", kU16},
    {"ui64", kU64},
    {"si1", kS1},
    {"si2", kS2},
    {"si4", kS4},
    {"si8", kS8},
    {"si16", kS16},
    {"si32", kS32},
    {"si64", kS64},
    {"f4E2M1FN", kF4E2M1FN},
    {"f6E2M3FN", kF6E2M3FN},
    {"f6E3M2FN", kF6E3M2FN},
    {"f8E3M4", kF8E3M4},
    {"f8E4M3", kF8E4M3},
    {"f8E4M3FN", kF8E4M3FN},
    {"f8E4M3FNUZ", kF8E4M3FNUZ},
    {"f8E4M3B11FNUZ", kF8E4M3B11FNUZ},
    {"f8E5M2", kF8E5M2},
    {"f8E5M2FNUZ", kF8E5M2FNUZ},
    {"f8E8M0FNU", kF8E8M0FNU},
    {"complex<f32>", kC64},
    {"complex<f64>", kC128},
};

}  // namespace

ElementType ElementNamed(std::string_view word) {
  for (const NamedElement& row : kElements) {
    if (row.name == word) return row.element;
  }
  return kInvalid;
}

std::string_view NameOfElement(ElementType element) {
  for (const NamedElement& row : kElements) {
    if (row.element == element) return row.name;
  }
  return "none";
}

bool IsZeroOrEmpty(const Attribute* field) {
  if (field == nullptr) return true;
  switch (field->kind) {
    case Attribute::Kind::kInteger:
      return field->integer == 0;
    case Attribute::Kind::kFloat:
      return field->real == 0;
    case Attribute::Kind::kIntegers:
      return field->integers.empty();
    case Attribute::Kind::kArray:
      return field->items.empty();
    default:
      return false;
  }
}

bool StartsOpaqueType(std::string_view word) {
  constexpr std::string_view kWords[] = {"complex", "f128", "f80",   "memref",
                                         "none",    "tf32", "vector"};
  if (absl::c_linear_search(kWords, word)) return true;
  if (word.starts_with('s') || word.starts_with('u')) word.remove_prefix(1);
  return word.size() > 1 && word[0] == 'i' &&
         absl::c_all_of(word.substr(1), IsDigit);
}

bool StartsOpaqueAttribute(std::string_view word) {
  constexpr std::string_view kWords[] = {"affine_map", "affine_set", "array",
                                         "sparse", "strided"};
  return absl::c_linear_search(kWords, word);
}

}  // namespace hlopipe::mir::text_internal
