#include "hlo/mlir/text/printer.h"

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/mlir/text/attribute_writer.h"
#include "hlo/mlir/text/op_writer.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir {
namespace {

// About how many bytes the text of one attribute may have.
constexpr int64_t kMaxAttributeSize = int64_t{1} << 28;
constexpr int64_t kSizeOfPart = 32;

// Each takes its size from `left`, and stops once that is used up.
bool Fits(const Attribute* attribute, int64_t& left);

bool Fits(const Type* type, int64_t& left) {
  if (type == nullptr) return true;
  left -= kSizeOfPart + std::ssize(type->name) + std::ssize(type->dims);
  return left >= 0 && Fits(type->fields, left) &&
         absl::c_all_of(type->parts,
                        [&](const Type* part) { return Fits(part, left); });
}

bool Fits(const Attribute* attribute, int64_t& left) {
  if (attribute == nullptr) return true;
  left -= kSizeOfPart + std::ssize(attribute->text) +
          std::ssize(attribute->integers);
  if (attribute->kind == Attribute::Kind::kElements &&
      attribute->literal != nullptr)
    left -= std::ssize(attribute->literal->bytes());
  return left >= 0 && Fits(attribute->type, left) &&
         absl::c_all_of(
             attribute->items,
             [&](const Attribute* item) { return Fits(item, left); }) &&
         absl::c_all_of(attribute->fields, [&](const NamedAttribute& field) {
           left -= std::ssize(field.name);
           return Fits(field.value, left);
         });
}

}  // namespace

void PrintText(const Tree& tree, const PrintOptions& options,
               absl::FunctionRef<void(std::string_view)> write) {
  text_internal::OpWriter(tree, options, write).WriteFile();
}

absl::StatusOr<std::string> PrintAttributeText(const Attribute* attribute) {
  if (int64_t left = kMaxAttributeSize; !Fits(attribute, left))
    return absl::ResourceExhaustedError("an attribute is too long as text");
  std::string text;
  text_internal::AttributeWriter(text).WriteAttribute(attribute);
  return text;
}

}  // namespace hlopipe::mir
