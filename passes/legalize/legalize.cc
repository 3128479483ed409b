#include "passes/legalize/legalize.h"

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "passes/core/pass.h"
#include "passes/core/rewriter.h"
#include "passes/core/rules.h"
#include "passes/core/target.h"
#include "passes/dynamic/padder.h"
#include "passes/expand/expand.h"
#include "passes/legalize/accuracy.h"
#include "passes/legalize/expander.h"
#include "passes/legalize/report.h"
#include "passes/legalize/types/types.h"

namespace hlopipe {
namespace {

// Removing types may need expansions, and those may bring such types back.
constexpr int kMaxRounds = 16;

std::vector<Rule> Expansions() {
  const auto in_wider_type = [](Instruction* root, Rewriter& rewriter) {
    return rewriter.target() != nullptr &&
           ComputeInWiderType(root, rewriter, *rewriter.target());
  };
  // These are first, since they keep the operation.
  std::vector<Rule> rules = {
      {"compute-in-wider-type", {}, in_wider_type, Rule::kAnyShape},
      {"compute-in-double-precision", {}, ComputeInDoublePrecision}};
  for (Rule& rule : BuiltInExpansions()) rules.push_back(std::move(rule));
  return rules;
}

class Legalize : public Pass {
 public:
  explicit Legalize(bool partial) : partial_(partial) {}

  std::string_view name() const override { return "legalize"; }
  bool is_idempotent() const override { return true; }

  absl::Status Run(Rewriter& rewriter) const override {
    const Target has_everything;
    const Target& target =
        rewriter.target() != nullptr ? *rewriter.target() : has_everything;
    // Expansions need static shapes. Without those the module may yet be legal.
    const absl::Status padding =
        PadDynamicShapes(rewriter, PaddedEntry::kKeepsSignature);
    if (absl::IsUnimplemented(padding)) {
      rewriter.Warn(padding.message());
    } else {
      HLOPIPE_RETURN_IF_ERROR(padding);
    }
    Expander expander(rewriter, target, expansions_);
    HLOPIPE_RETURN_IF_ERROR(expander.ExpandAll());
    absl::Status conversion;
    for (int round = 0; round < kMaxRounds; ++round) {
      conversion = LegalizeTypes(rewriter, target);
      if (conversion.ok()) expander.NoteTypesRemoved();
      // A refusal belongs in the report.
      if (!absl::IsUnimplemented(conversion))
        HLOPIPE_RETURN_IF_ERROR(conversion);
      const int64_t before = rewriter.rewrite_count();
      HLOPIPE_RETURN_IF_ERROR(expander.ExpandAll());
      if (rewriter.rewrite_count() == before) break;
    }
    // Whoever stops a run early wants the module as it is.
    if (rewriter.pass_context().AllowsNoMoreRewrites()) return absl::OkStatus();
    // The Rewriter then fails the pass, and says what was wrong.
    if (expander.has_made_ill_formed()) return absl::OkStatus();
    std::vector<Leftover> leftovers = expander.leftovers();
    for (auto& [illegality, obstacle] : leftovers) {
      if (!conversion.ok() && illegality.kind == Illegality::Kind::kType)
        obstacle = conversion.message();
    }
    const std::string report = ReportOnIllegal(leftovers);
    if (report.empty()) return absl::OkStatus();
    if (!partial_) return Unimplemented(report);
    rewriter.Warn(report);
    return absl::OkStatus();
  }

  std::vector<std::string_view> RuleNames() const override {
    std::vector<std::string_view> names;
    for (const Rule& rule : expansions_) names.push_back(rule.name);
    return names;
  }

  void DisableRule(std::string_view name) override {
    std::erase_if(expansions_,
                  [&](const Rule& rule) { return rule.name == name; });
  }

 private:
  const bool partial_;
  std::vector<Rule> expansions_ = Expansions();
};

}  // namespace

void RegisterLegalize(PassRegistry& registry) {
  registry.Add(
      "legalize", "Expands what the target lacks, until the module is legal.",
      {{"partial", 0, "only warn of what stays illegal"}},
      [](const PassOptionValues& values) {
        return std::make_unique<Legalize>(values.Number("partial") != 0);
      });
}

}  // namespace hlopipe
