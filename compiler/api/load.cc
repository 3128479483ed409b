#include "compiler/api/load.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "compiler/api/load_graph.h"
#include "compiler/api/load_stablehlo.h"
#include "compiler/graph/graph_file.h"
#include "hlo/base/cancellation.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/stopwatch.h"
#include "hlo/io/detect_format.h"
#include "hlo/io/format.h"
#include "hlo/io/input.h"
#include "hlo/ir/error_site.h"
#include "hlo/proto/reader.h"
#include "hlo/text/parser.h"
#include "hlo/text/source_map.h"
#include "hlo/verify/verifier.h"
#include "hlo/verify/xla_constraints.h"

namespace hlopipe {
namespace {

using ModuleOr = absl::StatusOr<std::unique_ptr<Module>>;

ModuleOr ReadText(const Input& input, const LoadOptions& options,
                  SourceMap* source_map = nullptr) {
  size_t released = 0;
  const auto release = [&](size_t read) {
    if (read <= released) return;
    input.Release(input.contents().substr(released, read - released));
    released = read;
  };
  return ParseModule(input.contents(), {.file_name = input.name(),
                                        .allow_unknown = options.allow_unknown,
                                        .source_map = source_map,
                                        .progress = release,
                                        .cancellation = options.cancellation});
}

ModuleOr ReadProto(const Input& input, Format format,
                   const LoadOptions& options) {
  ModuleOr module = ReadModuleProto(
      input.contents(), format,
      {.allow_unknown = options.allow_unknown,
       .warn = options.warn,
       .release = [&](std::string_view part) { input.Release(part); },
       .cancellation = options.cancellation});
  if (module.ok()) return module;
  // An error in the syntax of a text proto begins with its line and column.
  const std::string_view message = module.status().message();
  const bool has_place =
      format.is_text && absl::StrContains(message, ": error: ");
  return MakeError(module.status().code(), input.name(), has_place ? ":" : ": ",
                   message);
}

// Most of them say which part of a graph is the program, and a module is one
// already.
void WarnOfUnusedOptions(const Input& input, Format format,
                         const LoadOptions& options) {
  if (format.is_graph() || !options.warn) return;
  const GraphLoadOptions& graph = options.graph;
  if (!graph.config.empty() || !graph.config_contents.empty() ||
      !graph.fetches.empty() || !graph.signature.empty() ||
      (!graph.feeds.empty() && !format.is_stablehlo())) {
    options.warn(absl::StrCat(
        input.name(),
        format.is_stablehlo() ? " is StableHLO, so " : " is HLO, so feeds, ",
        "fetches, a config and a signature do not apply to it"));
  }
}

ModuleOr Read(const Input& input, Format format, const LoadOptions& options) {
  if (format.content == Content::kHloText) return ReadText(input, options);
  if (format.is_hlo_proto()) return ReadProto(input, format, options);
  HLOPIPE_ASSIGN_OR_RETURN(const GraphFile file,
                           GraphFile::Parse(input, format));
  return LoadGraph(file, options);
}

absl::Status Verify(const Module& module, Format format,
                    const LoadOptions& options) {
  if (!options.verify) return absl::OkStatus();
  HLOPIPE_RETURN_IF_ERROR(VerifyModule(module));
  // A fork of XLA may have other rules than the ones that we know.
  if (options.allow_unknown || format.is_graph()) return absl::OkStatus();
  return CheckXlaConstraints(module);
}

// An error of `verify` gets its place in the input.
ModuleOr ReadAndVerify(const Input& input, Format format,
                       const LoadOptions& options,
                       absl::FunctionRef<absl::Status(const Module&)> verify) {
  if (format.is_stablehlo())
    return LoadStableHlo(input, format, options, verify);
  HLOPIPE_ASSIGN_OR_RETURN(std::unique_ptr<Module> module,
                           Read(input, format, options));
  const absl::Status status = verify(*module);
  if (status.ok()) return module;
  if (format.content != Content::kHloText)
    return WithContext(status, input.name());
  // Only an error needs the places, and each reading gives the same ids.
  module.reset();
  SourceMap source_map;
  HLOPIPE_RETURN_IF_ERROR(ReadText(input, options, &source_map).status());
  return source_map.Locate(status, input.contents());
}

ModuleOr LoadSavedModel(std::string_view folder, const LoadOptions& options,
                        LoadTimes* times) {
  Stopwatch stopwatch;
  HLOPIPE_ASSIGN_OR_RETURN(const GraphFile file, GraphFile::Read(folder));
  HLOPIPE_ASSIGN_OR_RETURN(std::unique_ptr<Module> module,
                           LoadGraph(file, options));
  const double read = stopwatch.Lap();
  if (options.verify)
    HLOPIPE_RETURN_IF_ERROR(WithContext(VerifyModule(*module), folder));
  if (times != nullptr) *times = {read, stopwatch.Lap()};
  return module;
}

}  // namespace

ModuleOr LoadModule(std::string_view path, const LoadOptions& options,
                    LoadTimes* times) {
  Stopwatch stopwatch;
  if (IsFolder(path)) {
    if (!IsSavedModelFolder(path)) return FolderError(path);
    return LoadSavedModel(path, options, times);
  }
  HLOPIPE_ASSIGN_OR_RETURN(const Input input, Input::Read(path));
  const double opening = stopwatch.Lap();
  ModuleOr module = LoadModule(input, options, times);
  if (module.ok() && times != nullptr) times->read += opening;
  return module;
}

ModuleOr LoadModule(const Input& input, const LoadOptions& options,
                    LoadTimes* times) {
  Stopwatch stopwatch;
  HLOPIPE_RETURN_IF_ERROR(CheckCancellation(options.cancellation));
  const absl::StatusOr<Format> format =
      ResolveFormat(options.format, input.contents());
  if (!format.ok()) return WithContext(format.status(), input.name());
  WarnOfUnusedOptions(input, *format, options);
  double verifying = 0;
  const auto verify = [&](const Module& module) {
    Stopwatch own;
    absl::Status status = Verify(module, *format, options);
    verifying = own.Lap();
    return status;
  };
  ModuleOr module = ReadAndVerify(input, *format, options, verify);
  if (times != nullptr) *times = {stopwatch.Lap() - verifying, verifying};
  return module;
}

ModuleOr LoadModule(const Graph& graph, const LoadOptions& options) {
  HLOPIPE_RETURN_IF_ERROR(CheckCancellation(options.cancellation));
  HLOPIPE_ASSIGN_OR_RETURN(std::unique_ptr<Module> module,
                           LoadGraph(graph, options));
  if (options.verify) HLOPIPE_RETURN_IF_ERROR(VerifyModule(*module));
  return module;
}

std::optional<absl::Status> LocateInInput(const absl::Status& error,
                                          const Input& input,
                                          LoadOptions options) {
  const std::optional<uint32_t> id = GetErrorSite(error).instruction_id;
  const absl::StatusOr<Format> format =
      ResolveFormat(options.format, input.contents());
  if (!id || !format.ok() || format->is_graph() || format->is_hlo_proto())
    return std::nullopt;
  options.warn = [](std::string_view) {};
  options.audit = nullptr;
  // Each reading gives the same ids, and passes never reuse one.
  bool was_read = false;
  const ModuleOr module =
      ReadAndVerify(input, *format, options, [&](const Module& again) {
        was_read = *id < again.instruction_id_limit();
        return was_read ? error : absl::OkStatus();
      });
  return was_read ? std::optional(module.status()) : std::nullopt;
}

}  // namespace hlopipe
