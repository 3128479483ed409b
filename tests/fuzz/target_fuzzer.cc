// A target's file is either refused with a place, or gives a target that can be
// asked about an instruction.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "hlo/text/parser.h"
#include "passes/core/target.h"
#include "passes/legalize/target_file.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  hlopipe::Target target;
  const absl::Status status = hlopipe::ReadTarget(
      "chip", {reinterpret_cast<const char*>(data), size}, target);
  if (!status.ok()) {
    if (!status.message().starts_with("chip:") ||
        !absl::StrContains(status.message(), ": error: "))
      std::abort();
    return 0;
  }
  const std::unique_ptr<hlopipe::Module> module = *hlopipe::ParseModule(R"(
      ENTRY main {
        x = f32[2,2] parameter(0)
        d = f32[2,2] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}
      })");
  const hlopipe::Instruction* dot = module->entry()->root();
  if (const auto why = target.WhyIllegal(dot); why && why->ToString().empty())
    std::abort();
  if (target.layouts().NeedsOf(dot).operands.size() > dot->num_operands() ||
      target.memory().NeedsOf(dot).operands.size() > dot->num_operands())
    std::abort();
  return 0;
}
