// Any bytes are refused, or else give a module that is exported or refused, and
// whose export is read again.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "hlo/stablehlo/stablehlo.h"

namespace hlopipe {
namespace {

void Require(bool holds, std::string_view claim, std::string_view evidence) {
  if (holds) return;
  std::cerr << "not true: " << claim << "\n" << evidence << "\n";
  std::abort();
}

void Check(std::string_view bytes) {
  const auto module = ReadStableHlo(
      bytes, {.on_eliminated = [](const auto&) {}, .warn = [](auto) {}});
  if (!module.ok()) {
    const std::string_view message = module.status().message();
    return Require(message.starts_with("<input>:"), "errors have a place",
                   message);
  }
  std::string text;
  if (!PrintStableHlo(**module, {}, [&](std::string_view part) {
         text += part;
       }).ok())
    return;
  const absl::Status again = ReadStableHlo(text).status();
  Require(again.ok(), "the export is read", again.message());
}

}  // namespace
}  // namespace hlopipe

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  hlopipe::Check({reinterpret_cast<const char*>(data), size});
  return 0;
}
