#include "passes/testing/checked_run.h"

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/base/no_destructor.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/clone.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "passes/builtin.h"
#include "passes/check/contract_checker.h"
#include "passes/core/target.h"
#include "passes/testing/same_values.h"

namespace hlopipe {
namespace {

class FirstRewrite : public Instrumentation {
 public:
  void OnRewrite(std::string_view pass, std::string_view rule,
                 const Instruction* root) override {
    if (description.empty())
      description = absl::StrCat(pass, " ", rule, " at ", root->name());
  }

  std::string description;
};

// Finds out how much the rewrites that were made may have changed a result. It
// goes by docs/numerics.md, and not by what the rules say of themselves.
class Leeway : public Instrumentation {
 public:
  explicit Leeway(Numerics numerics) : numerics_(numerics) {}

  void OnRewrite(std::string_view pass, std::string_view rule,
                 const Instruction* root) override {
    const Numerics numerics = NumericsOf(root, numerics_);
    // What the target lacks must go, whatever the numerics.
    if (numerics == Numerics::kStrict && pass != "legalize") return;
    const bool rounds =
        numerics == Numerics::kFast || RoundsByDefault(pass, rule);
    tolerance = std::max(
        tolerance, rounds ? Tolerance::kRounding : Tolerance::kSignOfZero);
  }

  Tolerance tolerance = Tolerance::kNone;

 private:
  static bool RoundsByDefault(std::string_view pass, std::string_view rule) {
    static constexpr std::string_view kAskedForByName[] = {
        "all-reduce-folder",
        "all-reduce-reassociate",
        "reduce-scatter-reassociate",
        "batchnorm_expander",
        "dot_decomposer",
        "dynamic-padder",
        "float-normalization-bf16",
        "logistic-expander",
        "convolution-expander",
        "legalize",
        "ragged_dot_rewriter",
        "reduce-window-expander",
        "scaled-dot-rewriter",
        "cholesky_expander",
        "complex-expander",
        "narrow-float-expander",
        "x64-demotion",
        "eigh_expander",
        "fft-expander",
        "lu-expander",
        "qr_expander",
        "rng-expander",
        "special-function-expander",
        "svd-expander",
        "triangular_solve_expander",
        "simplify-fp-conversions"};
    static const absl::NoDestructor<PassRegistry> kBuiltIn(BuiltInPasses());
    return rule == "reduce-of-transpose" ||
           absl::c_linear_search(kAskedForByName, pass) ||
           !kBuiltIn->entries().contains(std::string(pass));
  }

  const Numerics numerics_;
};

absl::Status CheckCustomCalls(const Module& module, const CustomCalls* known) {
  if (known == nullptr) return absl::OkStatus();
  for (const Computation* computation : module.computations()) {
    for (const Instruction* call : computation->instructions()) {
      const CustomCallDefinition* definition = known->Find(call);
      if (definition == nullptr || !definition->check) continue;
      const absl::Status status = definition->check(call);
      if (!status.ok())
        return InvalidArgument("%", call->name(), ": ", status.message());
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<bool> RunChecked(const Pipeline& pipeline, Module& module,
                                RunOptions options, const Checks& checks) {
  const CustomCalls* custom_calls =
      options.target != nullptr ? &options.target->custom_calls() : nullptr;
  HLOPIPE_RETURN_IF_ERROR(CheckCustomCalls(module, custom_calls));
  const std::unique_ptr<Module> original = CloneModule(module);
  Audit own_audit;
  if (options.audit == nullptr) options.audit = &own_audit;
  ContractChecker checker(*options.audit, options.policies);
  options.instrumentation.push_back(&checker);
  Leeway leeway(options.numerics);
  options.instrumentation.push_back(&leeway);
  HLOPIPE_ASSIGN_OR_RETURN(const bool changed, pipeline.Run(module, options));
  if (!changed) return false;
  HLOPIPE_RETURN_IF_ERROR(CheckCustomCalls(module, custom_calls));

  if (checks.same_values) {
    const absl::Status same =
        CheckSameValues(*original, module, leeway.tolerance, /*seed=*/0,
                        /*rounds=*/4, custom_calls);
    if (checks.needs_values || !absl::IsFailedPrecondition(same))
      HLOPIPE_RETURN_IF_ERROR(same);
  }
  HLOPIPE_ASSIGN_OR_RETURN(const std::unique_ptr<Module> reparsed,
                           ParseModule(PrintModule(module)));
  if (!checks.fixed_point) return true;
  FirstRewrite first;
  options.audit = nullptr;
  options.instrumentation = {&first};
  HLOPIPE_ASSIGN_OR_RETURN(const bool changed_again,
                           pipeline.Run(*reparsed, options));
  if (changed_again)
    return Internal("a second run found more to do: ", first.description);
  return true;
}

}  // namespace hlopipe
