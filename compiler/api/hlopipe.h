// hlopipe for a compiler backend: the one header that it needs.
//
//   Compiler compiler;
//   compiler.AddRules("my-pass", "Does what my backend needs.", MyRules());
//   compiler.policies().Set("layer", Policy::kUnion);
//
//   HLOPIPE_ASSIGN_OR_RETURN(auto module, compiler.Load("model.pb"));
//   HLOPIPE_RETURN_IF_ERROR(compiler.Run(*module, "default,my-pass").status());
//   for (const Instruction* instruction : module->entry()->instructions())
//     Emit(instruction, instruction->attributes().Find("layer"));
//
// See docs/embedding.md. Errors are statuses that name the place in the input,
// or the pass. A module does not refer to its Compiler. Once a Compiler is set
// up, any number of threads may call its const methods, each on its own module.

#ifndef HLOPIPE_COMPILER_API_HLOPIPE_H_
#define HLOPIPE_COMPILER_API_HLOPIPE_H_

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
// IWYU pragma: begin_exports
#include "compiler/api/load_options.h"
#include "compiler/tf2xla/kernel.h"
#include "hlo/base/cancellation.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/warnings.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/ir/module.h"
#include "hlo/text/printer.h"
#include "hlo/verify/verifier.h"
#include "passes/builder/rewrite_builder.h"
#include "passes/core/match.h"
#include "passes/core/options.h"
#include "passes/core/pipeline.h"
#include "passes/core/registry.h"
#include "passes/core/rewriter.h"
#include "passes/core/rules.h"
#include "passes/core/target.h"
#include "passes/legalize/target_file.h"
// IWYU pragma: end_exports

namespace hlopipe {

class Graph;

class Compiler {
 public:
  // With the built-in passes, kernels and policies.
  Compiler();
  Compiler(Compiler&&) noexcept;
  Compiler& operator=(Compiler&&) noexcept;
  ~Compiler();

  // --- Setting it up.

  // Add a Pass here, or a name for a pipeline; `default` may be redefined.
  PassRegistry& passes();
  // Adds a pass that is a list of rules; see rules.h. The names of the pass and
  // its rules must outlive all that runs it, as literals do.
  void AddRules(std::string_view name, std::string_view summary,
                std::vector<Rule> rules);

  // Adds an op that hlopipe does not know, with a signature such as
  // "Scale(x: T) -> (y: T) [T: type{floats}, factor: float = 2]".
  absl::Status AddOp(std::string_view signature, Kernel kernel);
  // Gives a known op another kernel.
  absl::Status SetKernel(std::string_view op, Kernel kernel);

  // For lowering and for passes. Those of a call's options win, key by key.
  AttributePolicies& policies();

  // The chip of every run whose options name none; see docs/targets.md.
  void SetTarget(Target target);
  // Null until then.
  Target* target();

  // Each run gets hooks of its own from `make`, after those of its options.
  void AddInstrumentation(
      std::function<std::unique_ptr<Instrumentation>()> make);

  // --- Compiling.

  // Reads and verifies HLO, as text or a proto, or StableHLO, or lowers a
  // TensorFlow graph or a SavedModel's folder. "-" is standard input.
  absl::StatusOr<std::unique_ptr<Module>> Load(
      std::string_view path, const LoadOptions& options = {}) const;
  // The same for the contents of a file, which errors call `name`.
  absl::StatusOr<std::unique_ptr<Module>> LoadBytes(
      std::string bytes, const LoadOptions& options = {},
      std::string_view name = "<input>") const;
  // The same for a graph in memory; see docs/graphs.md. The module does not
  // refer to it.
  absl::StatusOr<std::unique_ptr<Module>> Lower(
      const Graph& graph, const LoadOptions& options = {}) const;

  // Runs passes, written as for hlo-opt's --passes, on a module that verifies.
  // Returns whether it changed. After an error the module is as the last
  // rewrite left it, unless memory ran out within a rewrite: it is then empty,
  // and has no entry.
  absl::StatusOr<bool> Run(Module& module, std::string_view passes = "default",
                           const RunOptions& options = {}) const;
  // The same for a pipeline from `passes().Parse`, which can be used again.
  absl::StatusOr<bool> Run(Module& module, const Pipeline& pipeline,
                           const RunOptions& options = {}) const;

  // --- What it has been set up with.

  const PassRegistry& passes() const;
  const AttributePolicies& policies() const;
  // Null if it has none.
  const Target* target() const;
  // For a Graph, so that it knows the ops that were added.
  const OpRegistryInterface& ops() const;
  const KernelRegistry& kernels() const;

 private:
  struct State;

  std::unique_ptr<State> state_;
};

enum class OutputFormat {
  kText,       // HLO text.
  kProto,      // An HloModuleProto.
  kTextProto,  // The same in protobuf's text format.
  kDot,        // A picture for Graphviz.
  kHtml,       // A page to explore it in.
  kStableHlo,  // MLIR text.
};

struct OutputOptions {
  // For StableHLO only `metadata` counts, which becomes locations.
  PrintOptions text;
  // The key whose values colour a picture. By default, the most frequent one.
  std::string color_by;
  // Hears of what the format has no place for, and of an unused `color_by`.
  WarningHandler warn = WarnOnStandardError;
};

// Fails for want of memory, or where a proto or StableHLO cannot hold what the
// module has.
absl::StatusOr<std::string> Print(const Module& module,
                                  OutputFormat format = OutputFormat::kText,
                                  const OutputOptions& options = {});

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_API_HLOPIPE_H_
