// Runs passes in a test, and checks what must hold of every pass.
//
//   const PassRun run = RunPasses("algsimp", R"(
//     x = f32[] parameter(0)
//     n = f32[] negate(x), frontend_attributes={k="v"}
//     ROOT r = f32[] negate(n))");
//   EXPECT_EQ(run.expression(), "x");
//   EXPECT_EQ(run.events(), "eliminated k=v");
//
// Besides what the test expects, RunPasses fails it unless the result verifies,
// prints and parses again, computes the same values, obeys the attribute
// contract, and is left alone by a second run. A custom call, an outfeed or the
// like counts as an unknown function, which must get the operands that it did.
// Values may differ as docs/numerics.md allows: by default a built-in pass is
// held to every bit but a zero's sign, and one of your own may round.
//
// A module with collectives runs on all its devices. One that the passes
// partition is compared with the whole one, manual regions and all; see
// hlo/eval/devices.h.

#ifndef HLOPIPE_PASSES_TESTING_PASS_FIXTURE_H_
#define HLOPIPE_PASSES_TESTING_PASS_FIXTURE_H_

#include <memory>
#include <string>
#include <string_view>

#include "absl/container/btree_set.h"
#include "hlo/ir/module.h"
#include "passes/core/audit.h"
#include "passes/core/options.h"
#include "passes/core/registry.h"

namespace hlopipe {

struct PassRunOptions {
  std::string_view policies;  // As for --attr-policy.
  Numerics numerics = Numerics::kDefault;
  // A run that can compare no values fails. False is for such a module, and for
  // a pass that changes values on purpose or knows what a custom call means.
  bool compare_values = true;
  // For those that may do more each time, like a partial unrolling.
  bool expect_fixed_point = true;
  // Instead of the built-in passes.
  const PassRegistry* registry = nullptr;
  // As in RunOptions. Its custom calls are checked and evaluated.
  const Target* target = nullptr;
};

struct PassRun {
  // The entry's root, as by Expression.
  std::string expression() const;
  std::string text() const;
  // The audit, sorted: `blocked stage=0|1, dead k=v`.
  std::string events() const;
  // The attributes of all instructions with the opcode, sorted: `{} {k="v"}`.
  std::string AttributesOf(Opcode opcode) const;

  std::unique_ptr<Module> module;  // Null if the text did not parse.
  bool changed = false;
  Audit audit;
  absl::btree_set<std::string> rules;  // Those that fired.
};

// `hlo` is a module, or just the instructions of its entry.
PassRun RunPasses(std::string_view passes, std::string_view hlo,
                  const PassRunOptions& options = {});

// A value as one nested term, with every attribute, so that a leak shows:
//   add{k="v"}(x, broadcast(2))
// Parameters are their names and constants their values.
std::string Expression(const Instruction* value);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_TESTING_PASS_FIXTURE_H_
