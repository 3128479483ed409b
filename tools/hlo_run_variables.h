// The variables of the program that hlo-run runs: which arrays give them their
// values, and what they hold afterwards.

#ifndef HLOPIPE_TOOLS_HLO_RUN_VARIABLES_H_
#define HLOPIPE_TOOLS_HLO_RUN_VARIABLES_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/api/load.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "hlo/npz/npz.h"

namespace hlopipe {

// For a program that is no graph: the arrays that its results alias, and those
// that `inputs` name. A parameter that stands for a graph's variable has that
// one's name, and any other has none.
std::vector<GraphVariable> VariablesOfModule(const Module& module,
                                             absl::Span<const NpzArray> inputs);

// One signature of a model may leave more variables than another needs. Under
// `--variables=all` this moves those out of `inputs`. Otherwise they may be
// constants of the program, so they are an error.
absl::StatusOr<std::vector<NpzArray>> TakeOtherVariables(
    const Module& module, absl::Span<const GraphVariable> variables,
    const GraphLoadOptions& options, std::vector<NpzArray>& inputs);

// An error if a step changes the shape of one of a graph's variables.
absl::Status CheckCanRepeat(const Module& module,
                            absl::Span<const GraphVariable> variables);

// Gives each variable the value that it has after the run.
absl::Status UpdateVariables(absl::Span<const Literal> arguments,
                             const Literal& result, int64_t max_bytes,
                             std::vector<GraphVariable>& variables);

}  // namespace hlopipe

#endif  // HLOPIPE_TOOLS_HLO_RUN_VARIABLES_H_
