#include "hlo/text/value_text.h"

#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/origin.h"
#include "hlo/text/field_text.h"
#include "hlo/text/metadata_text.h"
#include "hlo/text/module_header.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "hlo/text/scanner.h"
#include "hlo/text/shape_reader.h"
#include "hlo/text/text_buffer.h"

namespace hlopipe {
namespace {

using text_internal::Scanner;
using text_internal::ShapeReader;

constexpr std::string_view kLineStart = "HloModule m, ";

absl::Status Finish(Scanner& scanner) {
  if (!scanner.AtEnd()) scanner.Expected("the end of the value");
  return scanner.status();
}

}  // namespace

std::string PrintField(Field field, Properties properties) {
  text_internal::TextBuffer buffer;
  text_internal::AppendField(field, properties, buffer);
  return std::move(buffer.text());
}

absl::Status ParseField(Context& context, Field field, std::string_view text,
                        PropertiesBuilder& properties) {
  Scanner scanner(text);
  ShapeReader shapes(scanner, context);
  text_internal::FieldReader(scanner, shapes, context).Read(field, properties);
  return Finish(scanner);
}

absl::StatusOr<Metadata> ParseMetadata(Context& context,
                                       std::string_view text) {
  Scanner scanner(text);
  text_internal::MetadataReader reader(/*allow_unknown=*/true);
  const OpMetadata fields = reader.Read(scanner);
  HLOPIPE_RETURN_IF_ERROR(Finish(scanner));
  return Metadata::Get(context, fields);
}

std::string PrintSettings(const ModuleConfig& config) {
  Module holder("m");
  holder.mutable_config() = config;
  std::string line;
  text_internal::AppendModuleLine(
      holder, /*with_layouts=*/true,
      [](const Module& recovery) { return PrintModule(recovery); }, line);
  line.pop_back();
  return line.size() < kLineStart.size() ? "" : line.substr(kLineStart.size());
}

absl::Status ParseSettings(std::string_view text, Module& module) {
  const std::string line = absl::StrCat(kLineStart, text);
  const std::string name(module.name());
  Scanner scanner(line);
  ShapeReader shapes(scanner, module.context());
  text_internal::ReadModuleHeader(scanner, shapes, /*allow_unknown=*/true,
                                  module);
  module.SetName(name);
  for (OriginRecovery& recovery : module.mutable_config().origin_recoveries) {
    if (recovery.source.empty()) continue;
    recovery.module =
        ParseModule(recovery.source,
                    {.file_name = "<recovery module>", .allow_unknown = true});
  }
  return Finish(scanner);
}

}  // namespace hlopipe
