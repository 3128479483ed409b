#include "tools/hlo_run_devices.h"

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/eval/devices.h"
#include "hlo/eval/pieces.h"
#include "hlo/ir/dim_lists.h"
#include "tools/stacked_values.h"

namespace hlopipe {
namespace {

Shape Stacked(Shape shape, int64_t devices) {
  if (shape.is_array())
    return shape.WithDims(JoinDims({{devices}, shape.dims()}));
  if (!shape.is_tuple()) return shape;
  std::vector<Shape> elements;
  for (const Shape element : shape.elements())
    elements.push_back(Stacked(element, devices));
  return Shape::Tuple(shape.context(), elements);
}

absl::StatusOr<Literal> RunStacked(DeviceGrid grid,
                                   absl::Span<const Literal> stacked,
                                   int64_t max_bytes, DeviceRun run) {
  std::vector<std::vector<Literal>> arguments(grid.count());
  for (int64_t device = 0; device < grid.count(); ++device) {
    for (size_t i = 0; i < stacked.size(); ++i) {
      absl::StatusOr<Literal> part = PartOf(stacked[i], device, grid.count());
      if (!part.ok())
        return WithContext(part.status(),
                           absl::StrCat("argument ", i, " of --per-device"));
      arguments[device].push_back(*std::move(part));
    }
  }
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<Literal> results, run(arguments));
  auto room = static_cast<double>(max_bytes);
  return Stack(results, room);
}

}  // namespace

absl::StatusOr<std::vector<Shape>> ArgumentShapes(const Module& module,
                                                  bool per_device) {
  if (!per_device && module.is_partitioned()) {
    HLOPIPE_ASSIGN_OR_RETURN(ProgramShape whole, WholeSignatureOf(module));
    return std::move(whole.parameters);
  }
  HLOPIPE_ASSIGN_OR_RETURN(
      const DeviceGrid grid,
      per_device ? DevicesToEvaluate(module) : DeviceGrid());
  std::vector<Shape> shapes;
  for (const Instruction* parameter : module.entry()->parameters()) {
    const Shape shape = parameter->shape();
    shapes.push_back(per_device ? Stacked(shape, grid.count()) : shape);
    HLOPIPE_RETURN_IF_ERROR(shapes.back().Validate());
  }
  return shapes;
}

absl::StatusOr<DeviceGrid> DevicesToRun(const Module& module, bool per_device) {
  return per_device || module.is_partitioned() ? DevicesToEvaluate(module)
                                               : DeviceGrid();
}

absl::StatusOr<Literal> RunOnDevices(const Module& module, DeviceGrid grid,
                                     absl::Span<const Literal> arguments,
                                     bool per_device, int64_t max_bytes,
                                     DeviceRun run) {
  if (per_device) return RunStacked(grid, arguments, max_bytes, run);
  if (module.is_partitioned())
    return RunOnWholeValues(module, arguments, max_bytes, run);
  HLOPIPE_ASSIGN_OR_RETURN(
      std::vector<Literal> results,
      run({std::vector<Literal>(arguments.begin(), arguments.end())}));
  return std::move(results[0]);
}

absl::StatusOr<Literal> Interpret(const Module& module,
                                  absl::Span<const Literal> arguments,
                                  bool per_device,
                                  const EvaluationOptions& options) {
  if (per_device) {
    HLOPIPE_ASSIGN_OR_RETURN(const DeviceGrid grid, DevicesToEvaluate(module));
    return RunStacked(grid, arguments, options.max_bytes,
                      [&](absl::Span<const std::vector<Literal>> lists) {
                        return EvaluateOnDevices(module, lists,
                                                 {options, grid});
                      });
  }
  absl::StatusOr<Literal> result = EvaluateWhole(module, arguments, options);
  const std::string_view message = result.status().message();
  if (absl::EndsWith(message, "needs several devices"))
    return Unimplemented(message, "; --per-device runs them all");
  return result;
}

absl::StatusOr<Literal> Simulate(const Simulator& simulator,
                                 const Target* target, const Module& module,
                                 absl::Span<const Literal> arguments,
                                 bool per_device,
                                 const EvaluationOptions& limits) {
  if (!per_device) return simulator.RunWhole(module, target, arguments, limits);
  HLOPIPE_ASSIGN_OR_RETURN(const DeviceGrid grid, DevicesToEvaluate(module));
  return RunStacked(grid, arguments, limits.max_bytes, [&](auto lists) {
    return simulator.Run(module, target, lists, limits);
  });
}

}  // namespace hlopipe
