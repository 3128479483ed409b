#include "compiler/api/variables.h"

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"

namespace hlopipe {

ExposedVariables ExposedVariablesNamed(std::string_view name) {
  return name == "all"    ? ExposedVariables::kAll
         : name == "none" ? ExposedVariables::kNone
                          : ExposedVariables::kWritten;
}

absl::StatusOr<std::vector<NpzArray>> WithVariables(
    std::vector<NpzArray> arrays, absl::Span<const GraphVariable> variables) {
  absl::flat_hash_map<std::string, size_t> given;
  for (size_t i = 0; i < arrays.size(); ++i) given[arrays[i].name] = i;
  for (const GraphVariable& variable : variables) {
    std::string name = absl::StrCat("arr_", variable.parameter);
    const auto own = given.find(variable.name);
    if (given.contains(name) && own != given.end()) {
      return InvalidArgument("the variable '", variable.name,
                             "' is given under that name, and also as ", name);
    }
    if (given.contains(name) || variable.name.empty()) continue;
    if (own != given.end()) {
      arrays[own->second].name = std::move(name);
    } else if (variable.value) {
      arrays.push_back({std::move(name), *variable.value});
    } else {
      return InvalidArgument("the variable '", variable.name,
                             "' has no stored value; give one, under that "
                             "name or as ",
                             name);
    }
  }
  return arrays;
}

}  // namespace hlopipe
