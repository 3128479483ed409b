// What a plugin parses beside programs: compile options, the attributes of a
// handler, and a stored executable behind its checksum.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/base/no_destructor.h"
#include "absl/status/statusor.h"
#include "compiler/pjrt/backend.h"
#include "compiler/pjrt/compile_options.h"
#include "compiler/pjrt/ffi_attributes.h"
#include "compiler/pjrt/stored.h"
#include "examples/plugin/evaluator_backend.h"

namespace hlopipe::pjrt {

absl::StatusOr<std::unique_ptr<Backend>> MakeBackend(
    const ClientOptions& /*options*/) {
  return std::make_unique<example::EvaluatorBackend>(Backend::Description());
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const absl::NoDestructor<std::shared_ptr<Backend>> backend(
      *MakeBackend({}));
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  CompileOptions::Parse(bytes).IgnoreError();
  FfiAttributes::Parse(bytes).IgnoreError();
  Restore(*backend, Seal(bytes)).IgnoreError();
  return 0;
}

}  // namespace hlopipe::pjrt
