#include "tools/hlo_run_variables.h"

#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/npz/values.h"
#include "tools/hlo_run_steps.h"

namespace hlopipe {

std::vector<GraphVariable> VariablesOfModule(
    const Module& module, absl::Span<const NpzArray> inputs) {
  absl::btree_map<int64_t, GraphVariable> by_input;
  for (const CarriedArray& array : CarriedArrays(module))
    by_input[array.input] = {.parameter = array.input, .result = array.result};
  absl::flat_hash_set<std::string_view> given;
  for (const NpzArray& array : inputs) given.insert(array.name);
  absl::flat_hash_set<std::string_view> taken;
  int64_t next = 0;
  for (const Instruction* parameter : module.entry()->parameters()) {
    if (!parameter->shape().is_array()) break;
    const int64_t input = next++;
    const auto& origin = parameter->metadata().fields();
    const bool is_variable = origin.op_type == "VarHandleOp" ||
                             origin.op_type.starts_with("Variable");
    if (is_variable &&
        (by_input.contains(input) || given.contains(origin.op_name)) &&
        taken.insert(origin.op_name).second) {
      by_input[input].name = origin.op_name;
      by_input[input].parameter = input;
    }
  }
  std::vector<GraphVariable> variables;
  for (auto& [input, variable] : by_input)
    variables.push_back(std::move(variable));
  return variables;
}

absl::StatusOr<std::vector<NpzArray>> TakeOtherVariables(
    const Module& module, absl::Span<const GraphVariable> variables,
    const GraphLoadOptions& options, std::vector<NpzArray>& inputs) {
  absl::flat_hash_set<std::string_view> names;
  for (const GraphVariable& variable : variables) names.insert(variable.name);
  const auto is_other = [&](const NpzArray& array) {
    return !array.name.starts_with("arr_") && !names.contains(array.name);
  };
  std::vector<NpzArray> others;
  absl::c_copy_if(inputs, std::back_inserter(others), is_other);
  const int64_t feeds =
      CountInputArrays(module.entry()) - std::ssize(variables);
  // Then they are rather feeds under wrong names, which has its own error.
  if (others.empty() || std::ssize(inputs) - std::ssize(others) < feeds)
    return std::vector<NpzArray>();
  const std::string which =
      absl::StrCat("the inputs have ", others.size(),
                   " that the program does not take as a variable, such as '",
                   absl::CHexEscape(others[0].name), "'");
  if (options.lowering.exposed_variables != ExposedVariables::kAll) {
    return InvalidArgument(which,
                           "; to give it all that it needs and pass over the "
                           "rest, add --variables=all");
  }
  options.note(which);
  std::erase_if(inputs, is_other);
  return others;
}

absl::Status CheckCanRepeat(const Module& module,
                            absl::Span<const GraphVariable> variables) {
  const Computation* entry = module.entry();
  for (const GraphVariable& variable : variables) {
    if (!variable.result) continue;
    const Shape before = entry->parameter(variable.parameter)->shape();
    const Shape after = entry->root()->shape().elements()[*variable.result];
    if (before == after) continue;
    return InvalidArgument("the step cannot be repeated: the variable '",
                           variable.name, "' is ", before, " before it and ",
                           after, " after it");
  }
  return absl::OkStatus();
}

absl::Status UpdateVariables(absl::Span<const Literal> arguments,
                             const Literal& result, int64_t max_bytes,
                             std::vector<GraphVariable>& variables) {
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<NpzArray> results,
                           ResultArrays(result, max_bytes));
  for (GraphVariable& variable : variables) {
    variable.value = variable.result ? results[*variable.result].value
                                     : arguments[variable.parameter];
  }
  return absl::OkStatus();
}

}  // namespace hlopipe
