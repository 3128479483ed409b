// How hlo-run interprets a module: with whole values, or with those of each
// device. Then every array has one more leading dimension, the device.

#ifndef HLOPIPE_TOOLS_HLO_RUN_DEVICES_H_
#define HLOPIPE_TOOLS_HLO_RUN_DEVICES_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/eval/evaluator.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

absl::StatusOr<std::vector<Shape>> ArgumentShapes(const Module& module,
                                                  bool per_device);

absl::StatusOr<Literal> Interpret(const Module& module,
                                  absl::Span<const Literal> arguments,
                                  bool per_device,
                                  const EvaluationOptions& options);

}  // namespace hlopipe

#endif  // HLOPIPE_TOOLS_HLO_RUN_DEVICES_H_
