// Any bytes are refused as a saved_model.pb, or else lower to a module that
// verifies. That reads its signatures, its objects, and what its restore op and
// its init op do.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "compiler/api/load.h"
#include "hlo/io/input.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto input = hlopipe::Input::FromBytes(
      "no_folder/saved_model.pb", {reinterpret_cast<const char*>(data), size});
  if (!input.ok()) return 0;
  hlopipe::LoadOptions options = {.format = "graph-pb",
                                  .warn = [](std::string_view) {}};
  options.graph.lowering = {
      .exposed_variables = hlopipe::ExposedVariables::kAll,
      .expansion_limit = 1 << 14};
  // There is no checkpoint, so the search for a value ends a lowering early.
  if (size % 4 != 0) {
    options.graph.lowering.variable_value = [](std::string_view) {
      return std::nullopt;
    };
  }
  const absl::Status status = hlopipe::LoadModule(*input, options).status();
  if (!absl::IsInternal(status)) return 0;
  std::cerr << status << "\n";
  std::abort();
}
