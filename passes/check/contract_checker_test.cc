// Each test puts a fault into the Rewriter, by a hook that tampers with its
// work before the checker sees it.

#include "passes/check/contract_checker.h"

#include <functional>
#include <memory>
#include <string_view>

#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/text/parser.h"
#include "passes/builtin.h"
#include "passes/core/pipeline.h"

namespace hlopipe {
namespace {

using Kind = Change::Kind;

class ContractCheckerTest : public testing::Test, public Instrumentation {
 protected:
  absl::Status Run(std::string_view passes, std::string_view hlo) {
    module_ = *ParseModule(hlo);
    Audit audit;
    Audit deaf;
    RunOptions options = {.audit = &audit};
    ContractChecker checker(withholds_events_ ? deaf : audit, options.policies);
    // What happens before a pass comes after the checker's first look.
    Starter starter(before_pass_);
    options.instrumentation = {this, &checker, &starter};
    return BuiltInPasses().Parse(passes)->Run(*module_, options).status();
  }

  Instruction* Named(std::string_view name) {
    for (const Computation* computation : module_->computations()) {
      for (Instruction* instruction : computation->instructions()) {
        if (instruction->name() == name) return instruction;
      }
    }
    return nullptr;
  }

  void SetHints(Instruction* instruction, AttributeSet hints) {
    module_->SetAnnotations(
        instruction, {instruction->metadata(), hints, instruction->sharding()});
  }

  // Hides a part of the annotations of `name` from the Rewriter's checks.
  void Blind(std::string_view name, void (*hide)(Annotations&)) {
    before_pass_ = [=, this] {
      Instruction* hidden = Named(name);
      Annotations annotations = hidden->annotations();
      on_rewrite_ = [=, this] { module_->SetAnnotations(hidden, annotations); };
      hide(annotations);
      module_->SetAnnotations(hidden, annotations);
    };
  }

  void OnRewrite(std::string_view, std::string_view,
                 const Instruction*) override {
    if (on_rewrite_) on_rewrite_();
  }
  void OnChange(const Change& change) override {
    if (on_change_) on_change_(change);
  }

  std::unique_ptr<Module> module_;
  std::function<void()> before_pass_;
  std::function<void()> on_rewrite_;
  std::function<void(const Change&)> on_change_;
  bool withholds_events_ = false;

 private:
  class Starter : public Instrumentation {
   public:
    explicit Starter(const std::function<void()>& start) : start_(start) {}
    absl::Status BeforePass(std::string_view, const Module&) override {
      if (start_) start_();
      return absl::OkStatus();
    }

   private:
    const std::function<void()>& start_;
  };
};

constexpr std::string_view kFusion = R"(
  g { p = f32[4] parameter(0)
      s = f32[4] sine(p), frontend_attributes={unit="a"}
      ROOT c = f32[4] cosine(s) }
  ENTRY main { x = f32[4] parameter(0)
    ROOT r = f32[4] fusion(x), kind=kLoop, calls=g, frontend_attributes={stage="1",unit="a"} })";

TEST_F(ContractCheckerTest, SeesOneMembersHintSpreadToTheOthers) {
  EXPECT_OK(Run("defuser", kFusion));
  on_change_ = [&](const Change& change) {
    if (change.kind == Kind::kCopied)
      SetHints(change.result, change.sources[1]->attributes());
  };
  EXPECT_ERROR(Run("defuser", kFusion),
               R"(gained unit="a", which is not meant for it)");
}

// Another instruction still has the pair, so no set of pairs would show it.
TEST_F(ContractCheckerTest, SeesOneCopyMissItsScope) {
  on_change_ = [&](const Change& change) {
    if (change.kind == Kind::kCopied && change.result->is(Opcode::kCos))
      SetHints(change.result, {});
  };
  EXPECT_ERROR(Run("defuser", kFusion), R"(should have stage="1", but has {})");
}

constexpr std::string_view kLoop = R"(
  test { s = (f32[], f32[]) parameter(0)
    v = f32[] get-tuple-element(s), index=0
    w = f32[] get-tuple-element(s), index=1
    ROOT go = pred[] compare(v, w), direction=LT }
  step { s = (f32[], f32[]) parameter(0)
    v = f32[] get-tuple-element(s), index=0
    w = f32[] get-tuple-element(s), index=1
    next = f32[] add(v, w)
    ROOT r = (f32[], f32[]) tuple(next, w) }
  ENTRY main { x = f32[] parameter(0)
    weight = f32[] constant(2), frontend_attributes={memory="rom"}
    start = (f32[], f32[]) tuple(x, weight)
    loop = (f32[], f32[]) while(start), condition=test, body=step, frontend_attributes={unit="loop"}
    ROOT out = f32[] get-tuple-element(loop), index=0 })";

TEST_F(ContractCheckerTest, SeesAConstantSinkIntoAScope) {
  EXPECT_OK(Run("while-loop-constant-sinking", kLoop));
  Blind("loop", [](Annotations& annotations) { annotations.attributes = {}; });
  EXPECT_ERROR(Run("while-loop-constant-sinking", kLoop),
               R"(whose unit="loop" is not meant for it)");
}

constexpr std::string_view kNegations = R"(ENTRY main {
  x = s32[2] parameter(0)
  e = s32[2] abs(x)
  n = s32[2] negate(e), sharding={devices=[2]<=[2]}
  m = s32[2] negate(n)
  zero = s32[] constant(0)
  zeros = s32[2] broadcast(zero), dimensions={}
  ROOT r = s32[2] add(m, zeros), frontend_attributes={k="v"} })";

TEST_F(ContractCheckerTest, SeesAShardingGo) {
  EXPECT_OK(Run("algsimp", kNegations));
  Blind("n", [](Annotations& annotations) { annotations.sharding = {}; });
  EXPECT_ERROR(Run("algsimp", kNegations),
               "n lost its sharding {devices=[2]<=[2]}");
}

TEST_F(ContractCheckerTest, SeesAHintLeakOntoAStandIn) {
  on_change_ = [&](const Change& change) {
    if (change.kind == Kind::kForwarded)
      SetHints(change.result, change.sources[0]->attributes());
  };
  EXPECT_ERROR(Run("algsimp", kNegations),
               R"(m changed outside any rewrite, from {} to {k="v"})");
}

TEST_F(ContractCheckerTest, SeesAHintGoSilently) {
  withholds_events_ = true;
  EXPECT_ERROR(
      Run("algsimp", kNegations),
      R"(pass algsimp: broke the attribute contract: r vanished with k="v", without an audit event)");
}

constexpr std::string_view kTwins = R"(ENTRY main {
  x = f32[2] parameter(0)
  a = f32[2] logistic(x), frontend_attributes={k="v"}
  b = f32[2] logistic(x), frontend_attributes={inlineable="false"}
  c = f32[2] logistic(x)
  ROOT t = (f32[2], f32[2], f32[2]) tuple(a, b, c) })";

TEST_F(ContractCheckerTest, SeesAMergeAgainstThePolicy) {
  EXPECT_OK(Run("cse", kTwins));
  Blind("a", [](Annotations& annotations) { annotations.attributes = {}; });
  EXPECT_ERROR(Run("cse", kTwins), R"(differs from it in k="v")");
}

TEST_F(ContractCheckerTest, SeesAnInnerInstructionThatInheritedNothing) {
  EXPECT_OK(Run("logistic-expander", kTwins));
  on_change_ = [&](const Change& change) {
    if (change.kind == Kind::kDerived && change.result->is(Opcode::kConstant))
      SetHints(change.result, {});
  };
  EXPECT_ERROR(Run("logistic-expander", kTwins), R"(should have k="v")");
}

TEST_F(ContractCheckerTest, SeesAWrongShape) {
  on_rewrite_ = [&] {
    module_->SetShape(Named("x"), Named("x")->shape().WithDims({3}));
  };
  EXPECT_ERROR(Run("algsimp", kNegations),
               "left a module that does not verify");
}

}  // namespace
}  // namespace hlopipe
