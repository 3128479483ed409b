#include "compiler/flags/output_flags.h"

#include <functional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "compiler/api/output_warnings.h"
#include "compiler/flags/flags.h"
#include "hlo/io/output.h"
#include "hlo/proto/writer.h"
#include "hlo/stablehlo/stablehlo.h"
#include "hlo/text/printer.h"
#include "hlo/view/dot.h"
#include "passes/view/page.h"

namespace hlopipe {

void OutputFlags::AddTo(CommandLine& command_line) {
  program_ = command_line.program();
  command_line.Section("Output")
      .Flag("o=FILE", &path_, "where to write; - is standard output")
      .Flag("emit=hlo|pb|pbtxt|stablehlo|dot|html", &format_,
            "HLO text, an HloModuleProto, MLIR text, or a picture")
      .RareFlag("color-by=KEY", &color_by_,
                "the attribute whose values colour a picture")
      .RareFlag("elide-constants", &elide_constants_,
                "print {...} for constants of more than ten elements")
      .RareFlag("hide-metadata", &hide_metadata_, "print no metadata")
      .RareFlag("hide-layouts", &hide_layouts_, "print no layouts")
      .RareFlag("canonical-names", &canonical_names_,
                "print names that follow from the structure, for diffing")
      .RareFlag("style=long|short|canonical", &style_,
                "which of XLA's styles of text to print");
}

PrintOptions OutputFlags::print_options() const {
  using Style = PrintOptions::Style;
  PrintOptions options = {.metadata = !hide_metadata_,
                          .layouts = !hide_layouts_,
                          .large_constants = !elide_constants_,
                          .canonical_names = canonical_names_};
  if (style_ == "short") options.style = Style::kShort;
  if (style_ == "canonical") options.style = Style::kCanonical;
  return options;
}

void OutputFlags::WarnAbout(const Module& module) const {
  const auto warn = std::bind_front(PrintWarning, program_);
  if (format_ == "hlo") WarnOfWhatTextLacks(module, warn);
  WarnOfUnusedColorKey(module, color_by_, warn);
}

absl::Status OutputFlags::Write(const Module& module, std::string_view format,
                                Output& output, const RunRecord* run) const {
  if (format == "dot") {
    output.Append(RenderDot(module, color_by_));
    return absl::OkStatus();
  }
  if (format == "html") {
    output.Append(RenderPage(module, {.color_by = color_by_, .run = run}));
    return absl::OkStatus();
  }
  if (format == "stablehlo") {
    return PrintStableHlo(
        module, {.locations = !hide_metadata_},
        [&](std::string_view chunk) { output.Append(chunk); });
  }
  if (format == "pb" || format == "pbtxt") {
    const auto warn = [&](std::string_view message) {
      PrintWarning(program_, message);
    };
    return WriteModuleProto(
        module, {.as_text = format == "pbtxt", .warn = warn},
        [&](std::string_view piece) { output.Append(piece); });
  }
  return PrintModule(module, print_options(), [&](std::string_view chunk) {
    output.Append(chunk);
    return output.status();
  });
}

}  // namespace hlopipe
