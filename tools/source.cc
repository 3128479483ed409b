#include "tools/source.h"

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "compiler/api/load.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/detect_format.h"
#include "hlo/io/input.h"
#include "hlo/ir/module.h"
#include "passes/instrument/reproducer.h"

namespace hlopipe {
namespace {

using ModuleOr = absl::StatusOr<std::unique_ptr<Module>>;

struct Piece {
  ModuleOr operator()(const LoadOptions& options, LoadTimes* times) const {
    ModuleOr module = LoadAfter(0, options, times);
    // A piece is parsed alone. If that fails, it is parsed again below blank
    // lines, so that the error has its line in the whole file.
    return module.ok() ? std::move(module)
                       : LoadAfter(lines_before, options, times);
  }

  absl::StatusOr<Input> After(size_t blank_lines) const {
    return Input::FromBytes(file_name, std::string(blank_lines, '\n') + text);
  }

  ModuleOr LoadAfter(size_t blank_lines, const LoadOptions& options,
                     LoadTimes* times) const {
    HLOPIPE_ASSIGN_OR_RETURN(const Input input, After(blank_lines));
    return LoadModule(input, options, times);
  }

  std::string file_name;
  size_t lines_before = 0;
  std::string text;
};

Source SourceOf(const Piece& piece) {
  return {piece, [piece] { return piece.After(piece.lines_before); }};
}

Source SourceOf(const Input& input) {
  return {[input](const LoadOptions& options, LoadTimes* times) {
            return LoadModule(input, options, times);
          },
          [input] { return input; }};
}

}  // namespace

absl::StatusOr<Source> OpenSource(const std::string& path) {
  std::error_code ignored;
  if (path != "-" && !std::filesystem::is_other(path, ignored)) {
    return Source{[path](const LoadOptions& options, LoadTimes* times) {
                    return LoadModule(path, options, times);
                  },
                  [path] { return Input::Read(path); }};
  }
  HLOPIPE_ASSIGN_OR_RETURN(const Input input, Input::Read(path));
  return SourceOf(input);
}

absl::StatusOr<std::vector<Source>> OpenSplitSources(std::string_view path) {
  HLOPIPE_ASSIGN_OR_RETURN(const Input input, Input::Read(path));
  if (const auto format = DetectFormat(input.contents());
      format.ok() && !format->is_text)
    return std::vector<Source>{SourceOf(input)};
  std::vector<Source> sources;
  Piece piece = {input.name()};
  bool has_code = false;
  size_t lines = 0;
  for (const std::string_view line : absl::StrSplit(input.contents(), '\n')) {
    ++lines;
    const std::string_view stripped = absl::StripAsciiWhitespace(line);
    if (stripped == kSplitMarker) {
      if (std::exchange(has_code, false)) sources.push_back(SourceOf(piece));
      piece = {input.name(), lines};
    } else {
      has_code |= !stripped.empty() && !stripped.starts_with("//");
      absl::StrAppend(&piece.text, line, "\n");
    }
  }
  if (has_code) sources.push_back(SourceOf(piece));
  if (sources.empty())
    return InvalidArgument(input.name(), ": there is no module in it");
  return sources;
}

bool IsFaultOfShardings(const absl::Status& error, const FailureWatch& watch) {
  return !absl::IsInternal(error) &&
         (watch.failed_pass() == "sharding-propagation" ||
          watch.failed_pass() == "spmd-partitioning");
}

absl::Status Locate(const absl::Status& error, const FailureWatch& watch,
                    const Source& source, const LoadOptions& options) {
  if (const absl::StatusOr<Input> input = source.reopen(); input.ok()) {
    if (std::optional<absl::Status> located =
            LocateInInput(error, *input, options))
      return *std::move(located);
  }
  if (watch.place().empty()) return error;
  return MakeError(error.code(), error.message(), "\n  ", watch.place());
}

}  // namespace hlopipe
