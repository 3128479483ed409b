#include "compiler/api/load_stablehlo.h"

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/api/load_options.h"
#include "compiler/graph/proto/config.pb.h"
#include "compiler/tf2xla/config_flags.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/format.h"
#include "hlo/io/input.h"
#include "hlo/ir/module.h"
#include "hlo/mlir/bytecode/jax_exported.h"
#include "hlo/stablehlo/platforms.h"
#include "hlo/stablehlo/stablehlo.h"
#include "passes/core/audit.h"

namespace hlopipe {
namespace {

using Options = ReadStableHloOptions;

// It is written as a graph's feed is, so `x:0:8` is `x:8` here too.
absl::StatusOr<Options::Argument> ParseArgument(std::string_view text) {
  const absl::StatusOr<tf::Feed> feed = ParseFeed(text);
  if (!feed.ok() || !feed->has_shape() || feed->id().output_index() != 0 ||
      feed->type() != tf::DT_INVALID) {
    return InvalidArgument("the feed '", text,
                           "' is not an argument's name or number and its "
                           "sizes, as in image:1x224x224x3 or 0:8");
  }
  if (!feed->dynamic_dimension().empty()) {
    return Unimplemented("the feed '", text,
                         "' has a bound, but the symbolic sizes of StableHLO "
                         "must be given exactly");
  }
  Options::Argument argument = {feed->id().node_name()};
  for (const auto& dim : feed->shape().dim())
    argument.dims.push_back(dim.size());
  return argument;
}

// These two give the MLIR in a file, and complete the options.

absl::StatusOr<std::string_view> OpenBare(std::string_view bytes,
                                          std::string_view platform,
                                          Options& options) {
  if (platform.empty()) return bytes;
  int32_t index = 0;
  if (!absl::SimpleAtoi(platform, &index) || index < 0) {
    return InvalidArgument(
        "StableHLO does not name its platforms; give the index of '", platform,
        "' among those that it was exported for");
  }
  options.platform_index = index;
  return bytes;
}

absl::StatusOr<std::string_view> OpenExported(std::string_view bytes,
                                              std::string_view platform,
                                              Options& options) {
  HLOPIPE_ASSIGN_OR_RETURN(const mir::JaxExported exported,
                           mir::ReadJaxExported(bytes));
  HLOPIPE_ASSIGN_OR_RETURN(options.platform_index,
                           ChoosePlatform(exported.platforms, platform));
  if (exported.kept_arguments.size() < exported.arguments.size() &&
      options.warn) {
    options.warn(absl::StrCat(
        options.file_name, ": JAX left out unused arguments, so of the ",
        exported.arguments.size(), " the module takes only those numbered {",
        absl::StrJoin(exported.kept_arguments, ", "), "}"));
  }
  return exported.module;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Module>> LoadStableHlo(
    const Input& input, Format format, const LoadOptions& options,
    absl::FunctionRef<absl::Status(const Module&)> verify) {
  Options read = {.file_name = input.name(),
                  .warn = options.warn,
                  .verify = verify,
                  .cancellation = options.cancellation,
                  .input_dims = options.input_dims};
  for (const std::string& feed : options.graph.feeds) {
    HLOPIPE_ASSIGN_OR_RETURN(read.arguments.emplace_back(),
                             ParseArgument(feed));
  }
  if (options.audit != nullptr && options.audit->keeps_events()) {
    read.on_eliminated = [&](const Options::EliminatedHint& hint) {
      options.audit->Record({std::string(kReadingPass),
                             AuditEvent::Kind::kEliminated,
                             std::string(hint.op),
                             std::string(hint.key),
                             {std::string(hint.value)}});
    };
    read.on_overridden = [&](const Options::OverriddenHint& hint) {
      options.audit->Record(
          {std::string(kReadingPass),
           AuditEvent::Kind::kOverridden,
           std::string(hint.op),
           std::string(hint.key),
           {std::string(hint.winner), std::string(hint.loser)}});
    };
  }
  const auto open =
      format.content == Content::kJaxExported ? OpenExported : OpenBare;
  const absl::StatusOr<std::string_view> program =
      open(input.contents(), options.platform, read);
  if (!program.ok()) return WithContext(program.status(), input.name());
  return ReadStableHlo(*program, read);
}

}  // namespace hlopipe
