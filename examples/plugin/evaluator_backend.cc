#include "evaluator_backend.h"

#include <memory>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/pjrt/backend.h"
#include "compiler/pjrt/literal_program.h"
#include "hlo/eval/devices.h"

namespace example {
namespace {

using hlopipe::Literal;
using hlopipe::Module;

absl::StatusOr<std::vector<Literal>> Evaluate(
    const Module& module, const hlopipe::Target& target,
    absl::Span<const std::vector<Literal>> arguments) {
  return EvaluateOnDevices(module, arguments,
                           {{.custom_calls = &target.custom_calls()}});
}

}  // namespace

EvaluatorBackend::EvaluatorBackend(Description description)
    : Backend(std::move(description)) {
  // Those with a handler stay. `legalize` expands the others, or reports them.
  target().Remove(hlopipe::Opcode::kCustomCall);
}

absl::StatusOr<std::unique_ptr<hlopipe::pjrt::Program>> EvaluatorBackend::Load(
    const Module& module, const hlopipe::pjrt::LoadContext& context) {
  return MakeLiteralProgram(module, context, Evaluate);
}

}  // namespace example
