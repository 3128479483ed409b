// Where the modules that the tools work on come from.

#ifndef HLOPIPE_TOOLS_SOURCE_H_
#define HLOPIPE_TOOLS_SOURCE_H_

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/api/load.h"
#include "hlo/io/input.h"
#include "hlo/ir/module.h"
#include "passes/instrument/reproducer.h"

namespace hlopipe {

struct Source {
  // Each call gives a fresh copy of the same module.
  std::function<absl::StatusOr<std::unique_ptr<Module>>(
      const LoadOptions& options, LoadTimes* times)>
      load;
  // Its bytes, on the lines that they have in the file.
  std::function<absl::StatusOr<Input>()> reopen;
};

// The line between two pieces of a split input, and between their results.
inline constexpr std::string_view kSplitMarker = "// -----";

// The source of the module at `path`. Input that can be read only once, such as
// a pipe, is kept in memory.
absl::StatusOr<Source> OpenSource(const std::string& path);

// A source for each piece of the text between split markers that holds more
// than comments. Errors give line numbers in the whole file. Binary data is one
// piece.
absl::StatusOr<std::vector<Source>> OpenSplitSources(std::string_view path);

// Whether a pass failed because of the shardings that it was given.
bool IsFaultOfShardings(const absl::Status& error, const FailureWatch& watch);

// The error of a pass, at the file and line of the instruction at fault. If the
// source has no place for that instruction, the message shows it instead.
absl::Status Locate(const absl::Status& error, const FailureWatch& watch,
                    const Source& source, const LoadOptions& options);

}  // namespace hlopipe

#endif  // HLOPIPE_TOOLS_SOURCE_H_
