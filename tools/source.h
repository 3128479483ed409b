// Where the modules that hlo-opt works on come from.

#ifndef HLOPIPE_TOOLS_SOURCE_H_
#define HLOPIPE_TOOLS_SOURCE_H_

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/api/load.h"
#include "hlo/ir/module.h"

namespace hlopipe {

// Loads a module. Each call gives a fresh copy of the same one.
using Source = std::function<absl::StatusOr<std::unique_ptr<Module>>(
    const LoadOptions& options, LoadTimes* times)>;

// The line between two pieces of a split input, and between their results.
inline constexpr std::string_view kSplitMarker = "// -----";

// The source of the module at `path`. Input that can be read only once, such as
// a pipe, is kept in memory.
absl::StatusOr<Source> OpenSource(const std::string& path);

// A source for each piece of the text between split markers that holds more
// than comments. Errors give line numbers in the whole file. Binary data is one
// piece.
absl::StatusOr<std::vector<Source>> OpenSplitSources(std::string_view path);

}  // namespace hlopipe

#endif  // HLOPIPE_TOOLS_SOURCE_H_
