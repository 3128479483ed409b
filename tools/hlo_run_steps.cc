#include "tools/hlo_run_steps.h"

#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/eval/arguments.h"
#include "hlo/npz/npz.h"
#include "hlo/npz/values.h"
#include "tools/stacked_values.h"

namespace hlopipe {
namespace {

using ArrayNumbers = absl::flat_hash_map<ShapeIndex, int64_t>;

// Numbers the arrays of `shape`, whose own path is `path`.
void Number(Shape shape, ShapeIndex& path, ArrayNumbers& numbers) {
  if (shape.is_array()) numbers.emplace(path, numbers.size());
  path.push_back(0);
  for (const Shape element : shape.elements()) {
    Number(element, path, numbers);
    ++path.back();
  }
  path.pop_back();
}

}  // namespace

std::vector<CarriedArray> CarriedArrays(const Module& module) {
  ArrayNumbers inputs;
  ShapeIndex path = {0};
  for (const Instruction* parameter : module.entry()->parameters()) {
    Number(parameter->shape(), path, inputs);
    ++path[0];
  }
  ArrayNumbers results;
  path.clear();
  Number(module.entry()->root()->shape(), path, results);
  std::vector<CarriedArray> carried;
  for (const InputOutputAlias& alias : module.config().aliases) {
    path = alias.parameter_index;
    path.insert(path.begin(), alias.parameter);
    if (inputs.contains(path) && results.contains(alias.output_index))
      carried.push_back({inputs[path], results[alias.output_index]});
  }
  return carried;
}

absl::StatusOr<Literal> RunSteps(
    const Module& module, const Steps& steps,
    absl::Span<const Literal> arguments,
    absl::FunctionRef<absl::StatusOr<Literal>(absl::Span<const Literal>)> run) {
  HLOPIPE_ASSIGN_OR_RETURN(
      std::vector<NpzArray> inputs,
      ResultArrays(Literal::Tuple({arguments.begin(), arguments.end()}),
                   std::numeric_limits<int64_t>::max()));
  // By result. That of a carried array stays empty.
  std::vector<std::vector<Literal>> histories;
  std::vector<NpzArray> results;
  int64_t room = steps.max_bytes;
  for (int64_t step = 0; step < steps.count; ++step) {
    size_t next = 0;
    const auto next_array = [&](Shape shape) -> absl::StatusOr<Literal> {
      const Literal& array = inputs[next++].value;
      if (array.rank() != shape.rank() + (steps.per_device ? 2 : 1))
        return array;
      absl::StatusOr<Literal> part = PartOf(array, step, steps.count);
      if (!part.ok()) return WithContext(part.status(), "with --steps");
      return part;
    };
    HLOPIPE_ASSIGN_OR_RETURN(const std::vector<Literal> own,
                             MakeArguments(module.entry(), next_array));
    const absl::StatusOr<Literal> result = run(own);
    if (!result.ok())
      return WithContext(result.status(), absl::StrCat("step ", step));
    HLOPIPE_ASSIGN_OR_RETURN(results, ResultArrays(*result, steps.max_bytes));
    std::vector<bool> is_carried(results.size());
    for (const CarriedArray& array : steps.carried) {
      inputs[array.input].value = results[array.result].value;
      is_carried[array.result] = true;
    }
    histories.resize(results.size());
    for (size_t i = 0; i < results.size(); ++i) {
      if (is_carried[i]) continue;
      histories[i].push_back(results[i].value);
      room -= static_cast<int64_t>(sizeof(Literal) +
                                   results[i].value.bytes().size());
    }
    if (room < 0)
      return ResourceExhausted("the results take more than --max-bytes");
  }

  std::vector<Literal> values;
  auto room_to_stack = static_cast<double>(steps.max_bytes);
  for (size_t i = 0; i < results.size(); ++i) {
    HLOPIPE_ASSIGN_OR_RETURN(values.emplace_back(),
                             histories[i].empty()
                                 ? results[i].value
                                 : Stack(histories[i], room_to_stack));
  }
  return Literal::Tuple(std::move(values));
}

}  // namespace hlopipe
