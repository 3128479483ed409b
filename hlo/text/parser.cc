#include "hlo/text/parser.h"

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/base/cancellation.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/context.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "hlo/ir/origin.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"
#include "hlo/text/literal_text.h"
#include "hlo/text/module_reader.h"
#include "hlo/text/record_text.h"
#include "hlo/text/scanner.h"
#include "hlo/text/shape_reader.h"
#include "hlo/text/source_map.h"

namespace hlopipe {
namespace {

using text_internal::Scanner;
using text_internal::ShapeReader;

absl::Status Finish(Scanner& scanner,
                    std::string_view file_name = ParseOptions().file_name) {
  if (!scanner.AtEnd()) scanner.Expected("the end of the input");
  if (scanner.ok()) return absl::OkStatus();
  return ErrorAtOffset(scanner.status(), file_name, scanner.text(),
                       scanner.error_offset());
}

absl::StatusOr<std::unique_ptr<Module>> ParseWithoutRecoveryModules(
    std::string_view text, const ParseOptions& options) {
  if (text.size() >= SourceMap::kMaxTextSize) {
    return ResourceExhausted(options.file_name, ": HLO text has at most ",
                             SourceMap::kMaxTextSize, " bytes");
  }
  if (options.source_map != nullptr)
    options.source_map->Reset(options.file_name);
  Scanner scanner(text);
  absl::Status stop;
  const std::function<void(size_t)> progress = [&](size_t read) {
    if (options.progress) options.progress(read);
    stop = CheckCancellation(options.cancellation);
    scanner.Fail(scanner.position(), stop);
  };
  scanner.SetProgress(&progress);
  auto module = std::make_unique<Module>("");
  text_internal::ModuleReader(scanner, options, *module).Read();
  HLOPIPE_RETURN_IF_ERROR(stop);
  HLOPIPE_RETURN_IF_ERROR(Finish(scanner, options.file_name));
  return module;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Module>> ParseModule(
    std::string_view text, const ParseOptions& options) {
  HLOPIPE_ASSIGN_OR_RETURN(auto module,
                           ParseWithoutRecoveryModules(text, options));
  for (OriginRecovery& recovery : module->mutable_config().origin_recoveries) {
    if (recovery.source.empty()) continue;
    HLOPIPE_RETURN_IF_ERROR(CheckCancellation(options.cancellation));
    recovery.module = ParseWithoutRecoveryModules(
        recovery.source,
        {.file_name = "<recovery module>", .allow_unknown = true});
  }
  return module;
}

absl::StatusOr<Shape> ParseShape(Context& context, std::string_view text) {
  Scanner scanner(text);
  const Shape shape = ShapeReader(scanner, context).Read();
  HLOPIPE_RETURN_IF_ERROR(Finish(scanner));
  return shape;
}

absl::StatusOr<Sharding> ParseSharding(Context& context,
                                       std::string_view text) {
  if (text.empty()) return Sharding();
  Scanner scanner(text);
  const Sharding sharding = ReadSharding(scanner, context);
  HLOPIPE_RETURN_IF_ERROR(Finish(scanner));
  return sharding;
}

absl::StatusOr<Literal> ParseLiteral(std::string_view text) {
  Context context;
  Scanner scanner(text);
  ShapeReader shapes(scanner, context);
  Literal literal = ReadTypedLiteral(scanner, shapes);
  HLOPIPE_RETURN_IF_ERROR(Finish(scanner));
  return literal;
}

}  // namespace hlopipe
