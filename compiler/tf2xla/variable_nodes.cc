#include "compiler/tf2xla/variable_nodes.h"

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "compiler/graph/attr_slice.h"

namespace hlopipe::internal {
namespace {

// The shared name that TensorFlow gives to variables that are not shared.
constexpr std::string_view kAnonymous = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";

}  // namespace

bool IsVariableOp(std::string_view op) {
  return op == "VarHandleOp" || op == "VariableV2" || op == "Variable";
}

std::string SharedName(const tf::NodeDef& node) {
  const auto text = [&](std::string_view attr) {
    const tf::AttrValue* value = AttrSlice(node).Find(attr);
    return value != nullptr ? std::string_view(value->s()) : "";
  };
  const std::string_view name = text("shared_name");
  if (name.empty() || name == kAnonymous) return "";
  return absl::StrCat(text("container"), ":", name);
}

}  // namespace hlopipe::internal
