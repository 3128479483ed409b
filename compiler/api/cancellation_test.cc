// No test here measures time: work is cancelled from within, by hooks and
// kernels, and a deadline either has passed or is never reached.

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <thread>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "compiler/api/hlopipe.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/proto/reader.h"
#include "hlo/text/parser.h"
#include "passes/check/contract_checker.h"
#include "passes/testing/random_module.h"
#include "passes/testing/same_values.h"

namespace hlopipe {
namespace {

using absl::StatusCode;

// How many rewrites or nodes may follow a cancellation.
constexpr int kSoon = 64;

// Each link is `op` of the one before, or of the parameter.
std::string Links(int count, std::string_view op, bool chained) {
  std::string text = "ENTRY main {\n v0 = f32[] parameter(0)\n";
  for (int i = 1; i <= count; ++i)
    absl::StrAppend(&text, "v", i, " = f32[] ", op, "(v", chained ? i - 1 : 0,
                    ")\n");
  return text + "}";
}

class CancelAtRewrite : public Instrumentation {
 public:
  explicit CancelAtRewrite(int number) : number_(number) {}

  void OnRewrite(std::string_view, std::string_view,
                 const Instruction*) override {
    if (++rewrites == number_) cancellation.Cancel();
  }

  Cancellation cancellation;
  int rewrites = 0;

 private:
  const int number_;
};

TEST(Cancellation, SaysWhy) {
  using Clock = Cancellation::Clock;
  EXPECT_OK(Cancellation().Check());
  EXPECT_OK(Cancellation(std::chrono::hours(1000)).Check());
  EXPECT_OK(Cancellation(Clock::duration::max()).Check());
  EXPECT_EQ(Cancellation(Clock::now()).Check().code(),
            StatusCode::kDeadlineExceeded);
  EXPECT_EQ(Cancellation(Clock::duration::min()).Check().code(),
            StatusCode::kDeadlineExceeded);
  Cancellation cancellation;
  cancellation.Cancel();
  EXPECT_EQ(cancellation.Check().code(), StatusCode::kCancelled);
}

TEST(Cancellation, NothingStartsAfterTheDeadline) {
  const Compiler compiler;
  const std::string text = Links(2, "negate", /*chained=*/true);
  const Cancellation late(std::chrono::seconds(0));
  EXPECT_EQ(compiler.LoadBytes(text, {.cancellation = &late}).status().code(),
            StatusCode::kDeadlineExceeded);
  ASSERT_OK_AND_ASSIGN(const auto module, compiler.LoadBytes(text));
  EXPECT_EQ(
      compiler.Run(*module, "default", {.cancellation = &late}).status().code(),
      StatusCode::kDeadlineExceeded);
  EXPECT_EQ(module->instruction_count(), 3);

  Cancellation cancellation(std::chrono::hours(1));
  const absl::StatusOr<bool> changed =
      compiler.Run(*module, "default", {.cancellation = &cancellation});
  EXPECT_EQ(changed, absl::StatusOr<bool>(true));
}

TEST(Cancellation, StopsWithinAPass) {
  const Compiler compiler;
  for (const std::string_view pass : {"algsimp", "cse", "dce"}) {
    ASSERT_OK_AND_ASSIGN(
        const auto module,
        compiler.LoadBytes(Links(1000, "negate", pass == "algsimp")));
    CancelAtRewrite hook(10);
    const absl::Status status = compiler
                                    .Run(*module, pass,
                                         {.instrumentation = {&hook},
                                          .cancellation = &hook.cancellation})
                                    .status();
    EXPECT_EQ(status.code(), StatusCode::kCancelled) << pass;
    EXPECT_ERROR(status, absl::StrCat("pass ", pass));
    EXPECT_LE(hook.rewrites, 10 + kSoon) << pass;
  }
}

TEST(Cancellation, StopsRulesThatRewriteNothing) {
  Cancellation cancellation;
  int visits = 0;
  Compiler compiler;
  compiler.AddRules("look", "", {{"look", {}, [&](Instruction*, Rewriter&) {
                                    ++visits;
                                    cancellation.Cancel();
                                    return false;
                                  }}});
  ASSERT_OK_AND_ASSIGN(const auto module,
                       compiler.LoadBytes(Links(1000, "tanh", true)));
  EXPECT_EQ(compiler.Run(*module, "look", {.cancellation = &cancellation})
                .status()
                .code(),
            StatusCode::kCancelled);
  EXPECT_LE(visits, kSoon);
}

// It ends only when it is told to.
class Spin : public Pass {
 public:
  std::string_view name() const override { return "spin"; }
  absl::Status Run(Rewriter& rewriter) const override {
    while (!rewriter.ShouldStop()) std::this_thread::yield();
    return absl::OkStatus();
  }
};

TEST(Cancellation, ADeadlineEndsAPassThatWouldNotEnd) {
  const Compiler compiler;
  Pipeline pipeline;
  pipeline.Add(std::make_unique<Spin>());
  ASSERT_OK_AND_ASSIGN(const auto module,
                       compiler.LoadBytes(Links(1, "tanh", true)));
  const Cancellation soon(std::chrono::milliseconds(20));
  EXPECT_EQ(
      compiler.Run(*module, pipeline, {.cancellation = &soon}).status().code(),
      StatusCode::kDeadlineExceeded);
}

TEST(Cancellation, LeavesAModuleThatMeansTheSameAndCanBeFinished) {
  const Compiler compiler;
  constexpr std::string_view kPasses =
      "default,while-loop-unroller,fusion,defuser,dce";
  int cancelled = 0;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    const std::unique_ptr<Module> original = RandomModule(seed);
    const std::unique_ptr<Module> module = RandomModule(seed);
    CancelAtRewrite hook(1 + seed % 40);
    Audit audit;
    RunOptions options = {.numerics = Numerics::kStrict,
                          .audit = &audit,
                          .cancellation = &hook.cancellation};
    ContractChecker checker(audit, options.policies);
    options.instrumentation = {&hook, &checker};
    const absl::Status status =
        compiler.Run(*module, kPasses, options).status();
    if (status.ok()) continue;
    ASSERT_EQ(status.code(), StatusCode::kCancelled) << status;
    ++cancelled;
    ASSERT_OK(VerifyModule(*module));
    EXPECT_OK(CheckSameValues(*original, *module, Tolerance::kNone, seed, 1));
    EXPECT_OK(compiler.Run(*module));
  }
  EXPECT_GT(cancelled, 50);
}

TEST(Cancellation, StopsALowering) {
  Cancellation cancellation;
  int lowered = 0;
  Compiler compiler;
  ASSERT_OK(
      compiler.AddOp("Link(x: float) -> (y: float)", [&](KernelContext& ctx) {
        ++lowered;
        cancellation.Cancel();
        return ctx.Return(Tanh(ctx.Input(0)));
      }));
  std::string graph = R"(node { name: "v0" op: "Placeholder"
                                attr { key: "dtype" value { type: DT_FLOAT } }
                                attr { key: "shape" value { shape { dim { size: 2 } } } } })";
  for (int i = 1; i <= 1000; ++i)
    absl::StrAppend(&graph, "node { name: 'v", i, "' op: 'Link' input: 'v",
                    i - 1, "' }\n");
  EXPECT_EQ(compiler.LoadBytes(graph, {.cancellation = &cancellation})
                .status()
                .code(),
            StatusCode::kCancelled);
  EXPECT_GT(lowered, 0);
  EXPECT_LE(lowered, kSoon);
}

TEST(Cancellation, StopsTheParserAmongInstructionsAndWithinAConstant) {
  std::string constant = "ENTRY main { c = s32[1000000] constant({0";
  for (int i = 1; i < 1'000'000; ++i) constant += ", 7";
  for (const std::string& text :
       {Links(100'000, "tanh", true), constant + "}) }"}) {
    Cancellation cancellation;
    size_t last_read = 0;
    const auto cancel_midway = [&](size_t read) {
      last_read = read;
      if (read > 1000) cancellation.Cancel();
    };
    EXPECT_EQ(ParseModule(text, {.progress = cancel_midway,
                                 .cancellation = &cancellation})
                  .status()
                  .code(),
              StatusCode::kCancelled);
    EXPECT_LT(last_read, text.size() / 2);
  }
}

TEST(Cancellation, StopsTheProtoReader) {
  ASSERT_OK_AND_ASSIGN(const auto module, ParseModule(Links(2, "tanh", true)));
  Cancellation cancellation;
  cancellation.Cancel();
  EXPECT_EQ(ReadModuleProto(Print(*module, OutputFormat::kProto).value(),
                            {Content::kHloModuleProto, false},
                            {.cancellation = &cancellation})
                .status()
                .code(),
            StatusCode::kCancelled);
}

}  // namespace
}  // namespace hlopipe
