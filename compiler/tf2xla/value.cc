#include "compiler/tf2xla/value.h"

#include <string>
#include <variant>

#include "absl/strings/str_cat.h"
#include "compiler/tf2xla/form.h"

namespace hlopipe::internal {

std::string Describe(const Value& value) {
  if (const auto* array = std::get_if<XlaOp>(&value))
    return array->shape().ToString();
  if (const auto* list = std::get_if<ListPtr>(&value))
    return Form{.kind = Form::Kind::kList, .parts = {(*list)->element}}
        .ToString();
  if (const auto* resource = std::get_if<Resource*>(&value))
    return absl::StrCat("the resource '", (*resource)->name, "'");
  if (std::holds_alternative<OptionalPtr>(value)) return "an optional";
  return std::holds_alternative<String>(value) ? "a string" : "undefined";
}

}  // namespace hlopipe::internal
