// How a pipeline is run, and the hooks through which to watch it.

#ifndef HLOPIPE_PASSES_CORE_OPTIONS_H_
#define HLOPIPE_PASSES_CORE_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/base/cancellation.h"
#include "hlo/base/warnings.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/stage.h"
#include "passes/core/attribute_policy.h"
#include "passes/core/audit.h"
#include "passes/core/refusal.h"

namespace hlopipe {

class Target;  // target.h

// What a rewrite may change in floats; see docs/numerics.md.
enum class Numerics {
  // As kStrict, and also the order of the terms within one reduction, and the
  // sign of a zero where nothing can turn that into another value.
  kDefault,
  kStrict,  // Only which NaN comes out.
  kFast,    // As kDefault, and also rounding.
};

inline constexpr std::string_view kNumericsNames = "strict|default|fast";
std::string_view Name(Numerics numerics);
std::optional<Numerics> NumericsNamed(std::string_view name);

// kFast if it has the hint `fast_math="true"`, else that of the run.
Numerics NumericsOf(const Instruction* instruction, Numerics of_run);

// One step in the history of an instruction.
struct Change {
  enum class Kind {
    kDerived,    // `result` is new, made for the root sources[0] and the rest.
    kCopied,     // `result` is a copy of sources[0], in the scope sources[1] if
                 // given.
    kMerged,     // `result` took over the work of sources[0].
    kForwarded,  // `result` stands in for sources[0], past the rest, and took
                 // nothing over.
    kErased,     // `result` is gone.
    kWrapped,    // `result` is a new call of the outlined `sources`, or passes
                 // values to or from one. It has only hints that all of them
                 // have, and at most the sharding of sources[0].
    kDecided,    // The pass set or removed the hint `key` of `result`, or its
               // sharding if `key` is empty, which it took from any sources[0].
  };

  Kind kind;
  Instruction* result;
  absl::Span<Instruction* const> sources;
  std::string_view key;
};

// Timing, dumps and checks are written as these; a pass contains none of them.
// An error ends the pipeline.
class Instrumentation {
 public:
  virtual ~Instrumentation() = default;

  // Not called for a pass that is skipped because nothing changed since it ran.
  virtual absl::Status BeforePass(std::string_view /*pass*/,
                                  const Module& /*module*/) {
    return absl::OkStatus();
  }
  // Hooks nest: these run in the reverse order of RunOptions::instrumentation.
  virtual absl::Status AfterPass(std::string_view /*pass*/,
                                 const Module& /*module*/, bool /*changed*/) {
    return absl::OkStatus();
  }
  // The pass, or an AfterPass, returned `error`.
  virtual void AfterFailure(std::string_view /*pass*/, const Module& /*module*/,
                            const absl::Status& /*error*/) {}

  // `rule` is empty if the pass has no rules.
  virtual void OnRewrite(std::string_view /*pass*/, std::string_view /*rule*/,
                         const Instruction* /*root*/) {}
  // The parts of the rewrite that OnRewrite announced last.
  virtual void OnChange(const Change& /*change*/) {}
  // A rewrite of `root` was not done, or the pass was told that it would not
  // be.
  virtual void OnRefusal(std::string_view /*pass*/, std::string_view /*rule*/,
                         const Instruction* /*root*/,
                         const Refusal& /*refusal*/) {}
};

struct RunOptions {
  AttributePolicies policies;
  Numerics numerics = Numerics::kDefault;
  // Both must outlive the run.
  Audit* audit = nullptr;
  std::vector<Instrumentation*> instrumentation;
  // Refuses every rewrite after this many, to find a faulty one by bisection.
  std::optional<int64_t> rewrite_limit;
  // Ends the run between two rewrites, so the module stays valid and means what
  // it did. It must outlive the run.
  const Cancellation* cancellation = nullptr;
  // What the caller knows, if the module does not show it (Module::stage). From
  // kBuffered on, its instructions work in place, and the run keeps that safe.
  Stage stage = Stage::kValues;
  // The chip that the module is compiled for, if any. It must outlive the run.
  const Target* target = nullptr;
  WarningHandler warn = WarnOnStandardError;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_OPTIONS_H_
