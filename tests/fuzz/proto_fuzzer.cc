// Any bytes are refused as a proto, or else give a module. If that verifies, it
// is the same after printing and parsing, and after writing and reading.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/detect_format.h"
#include "hlo/ir/module.h"
#include "hlo/proto/reader.h"
#include "hlo/proto/writer.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "hlo/verify/verifier.h"

namespace hlopipe {
namespace {

constexpr Format kBinary = {Content::kHloModuleProto, false};

absl::Status CheckRoundTrips(const Module& module) {
  const std::string text = PrintModule(module);
  HLOPIPE_ASSIGN_OR_RETURN(const auto parsed,
                           ParseModule(text, {.allow_unknown = true}));
  if (PrintModule(*parsed) != text)
    return Internal("it prints differently:\n", text);

  const auto bytes = WriteModuleProto(module);
  if (!bytes.ok())
    return absl::OkStatus();  // Such as a string that is not UTF-8.
  HLOPIPE_ASSIGN_OR_RETURN(
      const auto read,
      ReadModuleProto(*bytes, kBinary, {.allow_unknown = true}));
  HLOPIPE_RETURN_IF_ERROR(VerifyModule(*read));
  HLOPIPE_ASSIGN_OR_RETURN(const std::string again, WriteModuleProto(*read));
  return again == *bytes ? absl::OkStatus()
                         : Internal("it is written differently:\n", text);
}

absl::Status Check(std::string_view bytes) {
  const Format format = DetectFormat(bytes).value_or(kBinary);
  const auto module =
      ReadModuleProto(bytes, format.is_hlo_proto() ? format : kBinary,
                      {.allow_unknown = bytes.size() % 2 == 1});
  if (!module.ok() || !VerifyModule(**module).ok()) return absl::OkStatus();
  return CheckRoundTrips(**module);
}

}  // namespace
}  // namespace hlopipe

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::Status status =
      hlopipe::Check({reinterpret_cast<const char*>(data), size});
  if (status.ok()) return 0;
  std::cerr << status << "\n";
  std::abort();
}
