#include "passes/testing/pass_fixture.h"

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "hlo/verify/verifier.h"
#include "passes/builtin.h"
#include "passes/testing/checked_run.h"

namespace hlopipe {
namespace {

class RuleRecorder : public Instrumentation {
 public:
  explicit RuleRecorder(absl::btree_set<std::string>& rules) : rules_(rules) {}

  void OnRewrite(std::string_view pass, std::string_view rule,
                 const Instruction* root) override {
    if (!rule.empty()) rules_.emplace(rule);
  }

 private:
  absl::btree_set<std::string>& rules_;
};

std::string WithoutShape(const Literal& literal) {
  const std::string text = PrintLiteral(literal);
  return literal.is_tuple() ? text : text.substr(text.find(' ') + 1);
}

void Run(std::string_view passes, std::string_view hlo,
         const PassRunOptions& options, PassRun& run) {
  const bool is_module =
      absl::StrContains(hlo, "ENTRY") || absl::StrContains(hlo, "HloModule");
  ASSERT_OK_AND_ASSIGN(
      run.module,
      ParseModule(is_module ? std::string(hlo)
                            : absl::StrCat("ENTRY main {\n", hlo, "\n}")));
  ASSERT_OK(VerifyModule(*run.module));
  ASSERT_OK_AND_ASSIGN(
      const Pipeline pipeline,
      (options.registry != nullptr ? *options.registry : BuiltInPasses())
          .Parse(passes));

  RuleRecorder recorder(run.rules);
  RunOptions run_options = {.numerics = options.numerics,
                            .audit = &run.audit,
                            .instrumentation = {&recorder},
                            .target = options.target};
  ASSERT_OK(run_options.policies.Parse(options.policies));
  const absl::StatusOr<bool> changed =
      RunChecked(pipeline, *run.module, run_options,
                 {options.compare_values, options.expect_fixed_point});
  ASSERT_FALSE(absl::IsFailedPrecondition(changed.status()))
      << changed.status().message()
      << "\nA test that expects to compare none sets `.compare_values = "
         "false`.";
  ASSERT_OK(changed) << "\nafter " << passes << ":\n"
                     << run.text().substr(0, 10'000);
  run.changed = *changed;
}

}  // namespace

PassRun RunPasses(std::string_view passes, std::string_view hlo,
                  const PassRunOptions& options) {
  PassRun run;
  Run(passes, hlo, options, run);
  return run;
}

std::string PassRun::expression() const {
  return module == nullptr ? "" : Expression(module->entry()->root());
}

std::string PassRun::text() const {
  return module == nullptr ? "" : PrintModule(*module);
}

std::string PassRun::events() const {
  std::vector<std::string> lines;
  for (const AuditEvent& event : audit.events())
    lines.push_back(absl::StrCat(Name(event.kind), " ", event.key, "=",
                                 absl::StrJoin(event.values, "|")));
  absl::c_sort(lines);
  return absl::StrJoin(lines, ", ");
}

std::string PassRun::AttributesOf(Opcode opcode) const {
  std::vector<std::string> sets;
  for (const Computation* computation : module == nullptr
                                            ? std::vector<Computation*>()
                                            : module->computations()) {
    for (const Instruction* instruction : computation->instructions()) {
      if (instruction->is(opcode))
        sets.push_back(instruction->attributes().ToString());
    }
  }
  absl::c_sort(sets);
  return absl::StrJoin(sets, " ");
}

std::string Expression(const Instruction* value) {
  const std::string attributes =
      value->attributes().empty() ? "" : value->attributes().ToString();
  if (value->is(Opcode::kParameter))
    return absl::StrCat(value->name(), attributes);
  if (value->is(Opcode::kConstant))
    return absl::StrCat(
        value->literal() == nullptr ? "{...}" : WithoutShape(*value->literal()),
        attributes);
  const auto append = [](std::string* out, const Instruction* operand) {
    *out += Expression(operand);
  };
  return absl::StrCat(value->opcode(), attributes, "(",
                      absl::StrJoin(value->operands(), ", ", append), ")");
}

}  // namespace hlopipe
