// What the tools and the C API do alike with a graph's variables.

#ifndef HLOPIPE_COMPILER_API_VARIABLES_H_
#define HLOPIPE_COMPILER_API_VARIABLES_H_

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/tf2xla/lower_options.h"
#include "hlo/npz/npz.h"

namespace hlopipe {

// The values of `--variables`.
inline constexpr std::string_view kExposedVariablesNames = "written|all|none";
// `name` is one of those.
ExposedVariables ExposedVariablesNamed(std::string_view name);

// `arrays`, with one called arr_N for each variable that is parameter N. That
// is the one they have, under this name or the variable's, or else its value.
absl::StatusOr<std::vector<NpzArray>> WithVariables(
    std::vector<NpzArray> arrays, absl::Span<const GraphVariable> variables);

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_API_VARIABLES_H_
