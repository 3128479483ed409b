// Targets that are written as text: a JSON file, or the list of `--without`.
// docs/targets.md has the format.
//
//     Target chip;
//     HLOPIPE_RETURN_IF_ERROR(ReadTarget("chip.json", contents, chip));
//
// Both add to what the target says already, and after an error leave it as it
// was.

#ifndef HLOPIPE_PASSES_LEGALIZE_TARGET_FILE_H_
#define HLOPIPE_PASSES_LEGALIZE_TARGET_FILE_H_

#include <string_view>

#include "absl/status/status.h"

namespace hlopipe {

class Target;

// Errors give `name`, the line and the column.
absl::Status ReadTarget(std::string_view name, std::string_view json,
                        Target& target);

// `list` has opcodes and element types, separated by commas.
absl::Status RemoveFromTarget(std::string_view list, Target& target);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_LEGALIZE_TARGET_FILE_H_
