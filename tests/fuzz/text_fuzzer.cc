// Any text is refused with a place, or else prints, parses again and is equal.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>
#include <string_view>

#include "hlo/ir/module.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "hlo/text/source_map.h"
#include "hlo/verify/verifier.h"
#include "hlo/verify/xla_constraints.h"

namespace hlopipe {
namespace {

void Require(bool holds, std::string_view claim, std::string_view evidence) {
  if (holds) return;
  std::cerr << "not true: " << claim << "\n" << evidence << "\n";
  std::abort();
}

void CheckReprint(const Module& module, bool verifies,
                  const PrintOptions& options) {
  const std::string printed = PrintModule(module, options);
  const auto again = ParseModule(printed, {.allow_unknown = true});
  Require(again.ok(), "the printed text parses", again.status().message());
  Require(PrintModule(**again, options) == printed, "it prints the same",
          printed);
  Require(VerifyModule(**again).ok() == verifies, "it verifies alike", printed);
}

void Check(std::string_view text) {
  SourceMap map;
  const auto module = ParseModule(
      text, {.allow_unknown = text.size() % 2 == 1, .source_map = &map});
  if (!module.ok()) {
    const std::string_view message = module.status().message();
    return Require(message.starts_with("<input>:"), "errors have a place",
                   message);
  }
  const bool verifies = map.Locate(VerifyModule(**module), text).ok();
  // It may refuse, but must not crash.
  if (verifies) map.Locate(CheckXlaConstraints(**module), text).IgnoreError();
  using enum PrintOptions::Style;
  for (const PrintOptions::Style style : {kLong, kShort, kCanonical})
    CheckReprint(**module, verifies, {.style = style});
}

}  // namespace
}  // namespace hlopipe

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  hlopipe::Check({reinterpret_cast<const char*>(data), size});
  return 0;
}
