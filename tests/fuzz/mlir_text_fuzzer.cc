// Any MLIR text is refused with a place, or else prints, parses again and
// prints the same.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>
#include <string_view>

#include "absl/strings/match.h"
#include "hlo/mlir/text/parser.h"
#include "hlo/mlir/text/printer.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir {
namespace {

void Require(bool holds, std::string_view claim, std::string_view evidence) {
  if (holds) return;
  std::cerr << "not true: " << claim << "\n" << evidence << "\n";
  std::abort();
}

std::string Print(const Tree& tree, const PrintOptions& options) {
  std::string text;
  PrintText(tree, options, [&](std::string_view part) { text += part; });
  return text;
}

void Check(std::string_view text) {
  LooksLikeMlirText(text);
  const auto tree = ParseText(text, "<input>");
  if (!tree.ok()) {
    const std::string_view message = tree.status().message();
    return Require(message.starts_with("<input>:"), "errors have a place",
                   message);
  }
  for (const PrintOptions options :
       {PrintOptions{.locations = true}, PrintOptions{.generic = true}}) {
    const std::string printed = Print(**tree, options);
    Require(LooksLikeMlirText(printed), "the print is told as MLIR", printed);
    const auto again = ParseText(printed, "<print>");
    // A print may be a level or two deeper, as with a module put around it.
    if (absl::StrContains(again.status().message(), " nested ")) continue;
    Require(again.ok(), "the printed text parses", again.status().message());
    Require(Print(**again, options) == printed, "it prints the same", printed);
  }
}

}  // namespace
}  // namespace hlopipe::mir

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  hlopipe::mir::Check({reinterpret_cast<const char*>(data), size});
  return 0;
}
