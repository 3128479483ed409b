// The chip as a platform of JAX, with a device for each core.

#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "chip.h"
#include "compiler/pjrt/backend.h"
#include "compiler/pjrt/literal_program.h"

namespace hlopipe::pjrt {
namespace {

class Chip : public Backend {
 public:
  using Backend::Backend;

  absl::StatusOr<std::unique_ptr<Program>> Load(
      const Module& module, const LoadContext& context) override {
    return MakeLiteralProgram(
        module, context,
        [](const Module& placed, const Target& target, auto arguments) {
          return chip::MakeSimulator().Run(placed, &target, arguments);
        });
  }
};

}  // namespace

absl::StatusOr<std::unique_ptr<Backend>> MakeBackend(const ClientOptions&) {
  HLOPIPE_ASSIGN_OR_RETURN(Compiler compiler, chip::MakeCompiler());
  const Backend::Description description = {.name = "chip",
                                            .version = "1",
                                            .device_count = chip::kCores,
                                            .passes = "fit-core"};
  return std::make_unique<Chip>(description, std::move(compiler));
}

}  // namespace hlopipe::pjrt
