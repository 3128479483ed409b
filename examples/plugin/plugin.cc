#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "compiler/pjrt/backend.h"
#include "evaluator_backend.h"

namespace hlopipe::pjrt {

absl::StatusOr<std::unique_ptr<Backend>> MakeBackend(
    const ClientOptions& options) {
  Backend::Description description = {.name = "evaluator", .version = "1"};
  if (const auto count = options.find("devices");
      count != options.end() &&
      !absl::SimpleAtoi(count->second, &description.device_count))
    return InvalidArgument("'", count->second, "' is no number of devices");
  return std::make_unique<example::EvaluatorBackend>(description);
}

}  // namespace hlopipe::pjrt
