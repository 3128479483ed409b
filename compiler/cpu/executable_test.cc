#include "compiler/cpu/executable.h"

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "compiler/cpu/ahead_of_time.h"
#include "compiler/cpu/cpu_testing.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/eval/evaluator.h"

namespace hlopipe {
namespace {

using ::testing::Field;
using ::testing::UnorderedElementsAre;

TEST(CpuExecutableTest, RefusesByName) {
  const std::pair<const char*, const char*> kCases[] = {
      {R"(c = f32[] custom-call(), custom_call_target="mine")",
       "c: the CPU backend cannot compile custom-call to mine"},
      {R"(c = f32[0] custom-call(), custom_call_target="mine", custom_call_has_side_effect=true)",
       "custom-call to mine"},
      {R"(p = f32[] parameter(0) s = (f32[], f32[], u32[]) copy-start(p) d = f32[] copy-done(s))",
       "s: the CPU backend cannot compile copy-start"},
      {"t = token[] after-all() i = (f32[], token[]) infeed(t)",
       "i: the CPU backend cannot compile infeed"},
      {"c = f32[9] constant({...}) n = f32[9] negate(c)",
       "c: the CPU backend cannot compile an elided constant"},
      {"p = f32[?] parameter(0)",
       "cannot make p = f32[?] parameter in main static: a size has no bound"},
      {"p = f32[8,128]{1,0:T(8,128)} parameter(0) b = f32[1024] bitcast(p)",
       "a bitcast of a tiled layout"},
  };
  for (const auto& [body, message] : kCases)
    EXPECT_ERROR(CompileText(absl::StrCat("main { ", body, " }")), message);
}

TEST(CpuExecutableTest, TakesAndGivesArraysBelowTheirBounds) {
  ASSERT_OK_AND_ASSIGN(const CpuExecutable twice, CompileText(R"(main {
    x = s32[<=4] parameter(0)
    n = s32[] parameter(1)
    both = s32[<=8] concatenate(x, x), dimensions={0}
    first = s32[<=8] set-dimension-size(both, n), dimensions={0}
    ROOT t = (s32[<=8], s32[<=8]) tuple(both, first)
  })"));
  const Literal x = Literal::Vector<int32_t>({1, 2});
  ASSERT_OK_AND_ASSIGN(const Literal result,
                       twice.Run({x, Literal::Scalar<int32_t>(3)}));
  EXPECT_EQ(result, Literal::Tuple({Literal::Vector<int32_t>({1, 2, 1, 2}),
                                    Literal::Vector<int32_t>({1, 2, 1})}));
  EXPECT_ERROR(twice.Run({x, Literal::Scalar<int32_t>(9)}),
               "dimension 0 of s32[<=8] cannot have the size 9");
  EXPECT_ERROR(twice.Run({Literal::Vector<int32_t>({1, 2, 3, 4, 5}),
                          Literal::Scalar<int32_t>(0)}),
               "argument 0 is s32[5], not s32[<=4]");
}

TEST(CpuExecutableTest, KeepsToTheMemoryLimit) {
  EXPECT_ERROR(
      CompileText("main { i = s32[1000000000000] iota(), iota_dimension=0 }"),
      "4000000000000 for its results");
  EXPECT_ERROR(
      CompileText("main { p = f32[100] parameter(0) }", {.max_bytes = 399}),
      "the limit is 399");
}

TEST(CpuExecutableTest, RefusesDeepNesting) {
  std::string text = "c0 { p = f32[] parameter(0) }\n";
  for (int i = 1; i < 2000; ++i)
    absl::SubstituteAndAppend(
        &text,
        "c$0 { p = f32[] parameter(0) t = pred[] compare(p, p), direction=EQ "
        "r = f32[] conditional(t, p, p), true_computation=c$1, "
        "false_computation=c$1 }\n",
        i, i - 1);
  EXPECT_ERROR(CompileText(text), "nested so deeply");
}

TEST(CpuExecutableTest, RefusesAPinnedFusionWhoseCodeWouldExplode) {
  std::string text = "f { z = f32[] constant(0) x0 = f32[99] parameter(0)\n";
  for (int i = 0; i < 40; ++i)
    absl::SubstituteAndAppend(&text,
                              "a$0 = f32[99] pad(x$0, z), padding=1_-1 "
                              "b$0 = f32[99] pad(x$0, z), padding=-1_1 "
                              "x$1 = f32[99] add(a$0, b$0)\n",
                              i, i + 1);
  text += R"(} ENTRY main { p = f32[99] parameter(0)
    r = f32[99] fusion(p), kind=kLoop, calls=f, frontend_attributes={k="1"} })";
  CpuOptions options;
  ASSERT_OK(options.passes.policies.Parse("k=pin"));
  EXPECT_ERROR(CompileText(text, options), "needs so much code");
}

TEST(CpuExecutableTest, ChecksItsArguments) {
  ASSERT_OK_AND_ASSIGN(
      CpuExecutable executable,
      CompileText("main { p = s32[2] parameter(0) n = s32[2] negate(p) }"));
  EXPECT_ERROR(executable.Run({}), "takes 1 arguments, not 0");
  EXPECT_ERROR(executable.Run({Literal::Vector<int32_t>({1, 2, 3})}),
               "argument 0 is s32[3], not s32[2]");
  ASSERT_OK_AND_ASSIGN(const Literal result,
                       executable.Run({Literal::Scalar(4).Splat({2})}));
  EXPECT_EQ(result, Literal::Vector<int32_t>({-4, -4}));
}

TEST(CpuExecutableTest, ProfilesEachValue) {
  ASSERT_OK_AND_ASSIGN(CpuExecutable executable,
                       CompileText(R"(main {
    p = f32[4096] parameter(0)
    a = f32[4096] sine(p), frontend_attributes={layer="a"}
    b = f32[4096] cosine(a), frontend_attributes={layer="b"}
    c = f32[4096] tan(b)
    d = f32[4096] sine(c), frontend_attributes={layer="a"}
  })",
                                   {}, {.profile_key = "layer"}));
  ASSERT_OK(executable.Run({Literal::Scalar(1.0f).Splat({4096})}));
  const auto value = &CpuExecutable::ProfileEntry::value;
  EXPECT_THAT(executable.Profile(),
              UnorderedElementsAre(Field(value, "a"), Field(value, "b"),
                                   Field(value, std::nullopt)));
  EXPECT_THAT(executable.Profile(),
              testing::Each(Field(&CpuExecutable::ProfileEntry::seconds,
                                  testing::Gt(0))));
}

TEST(CpuExecutableTest, ThreadsCompileAndRunAtOnce) {
  std::vector<std::jthread> threads;
  for (int32_t i = 0; i < 4; ++i) {
    threads.emplace_back([i] {
      ASSERT_OK_AND_ASSIGN(CpuExecutable executable,
                           CompileText("main { p = s32[300000] parameter(0) n "
                                       "= s32[300000] add(p, p) }"));
      ASSERT_OK_AND_ASSIGN(
          const Literal result,
          executable.Run({Literal::Scalar(i).Splat({300000})}));
      EXPECT_EQ(result, Literal::Scalar(2 * i).Splat({300000}));
    });
  }
}

TEST(CpuExecutableTest, ThreadsShareOneExecutable) {
  ASSERT_OK_AND_ASSIGN(const CpuExecutable executable, CompileText(R"(main {
    p = f32[96,96] parameter(0)
    a = f32[96,96] dot(p, p), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    b = f32[96,96] dot(a, p), lhs_contracting_dims={0}, rhs_contracting_dims={0}
  })"));
  std::vector<std::jthread> threads;
  for (const float x : {0.0f, 1.0f, 2.0f, 3.0f}) {
    threads.emplace_back([&, x] {
      for (int i = 0; i < 50; ++i) {
        ASSERT_OK_AND_ASSIGN(
            const Literal result,
            executable.Run({Literal::Scalar(x).Splat({96, 96})}));
        ASSERT_EQ(result, Literal::Scalar(96 * 96 * x * x * x).Splat({96, 96}));
      }
    });
  }
}

TEST(CpuExecutableTest, RngDrawsAnewInEachRun) {
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Module> module,
                       ParseAndVerify(R"(main {
    low = s32[] constant(0)
    high = s32[] constant(1000000)
    r = s32[5] rng(low, high), distribution=rng_uniform
  })"));
  ASSERT_OK_AND_ASSIGN(const CpuExecutable executable,
                       CpuExecutable::Compile(*module));
  const Literal first = EvaluateModule(*module, {}).value();
  EXPECT_EQ(executable.Run({}).value(), first);
  EXPECT_NE(executable.Run({}).value(), first);
  EXPECT_ERROR(CompileAheadOfTime(*module, CpuFormat::kObject),
               "ahead of time");
}

// Runs a module whose parameters and results are all s32[16], and pair up.
// Returns the bytes of its workspace.
int64_t RunInPlace(std::string_view body) {
  const std::unique_ptr<Module> module =
      ParseAndVerify(absl::StrCat(R"(
        HloModule m, input_output_alias={ {0}: (0, {}), {1}: (1, {}) }
        ENTRY main { x = s32[16] parameter(0) y = s32[16] parameter(1) )",
                                  body, " }"))
          .value();
  std::vector<int32_t> x(16), y(16);
  absl::c_iota(x, 1);
  absl::c_iota(y, 100);
  const auto value = [&] {
    return Literal::Tuple(
        {Literal::Vector<int32_t>(x), Literal::Vector<int32_t>(y)});
  };
  const Literal want = EvaluateModule(*module, value().elements()).value();
  const CpuExecutable executable =
      CpuExecutable::Compile(*module, {}, {.in_place = true}).value();
  void* const arrays[] = {x.data(), y.data()};
  EXPECT_OK(executable.Launch({{0, arrays, arrays}})) << body;
  EXPECT_EQ(value(), want) << body;
  return executable.workspace_bytes();
}

TEST(CpuExecutableTest, UpdatesDonatedArgumentsWithoutACopy) {
  for (const char* body : {
           "t = tuple(x, y)",
           "a = s32[16] add(x, y) t = tuple(a, y)",
           R"(a = s32[16] multiply(x, x) b = s32[16] subtract(a, x)
              r = s32[16] reverse(b), dimensions={0} t = tuple(b, r))",
           R"(i = s32[] constant(3) u = s32[2] constant({8, 9})
              a = s32[16] dynamic-update-slice(x, u, i) t = tuple(a, y))",
       })
    EXPECT_EQ(RunInPlace(body), 0) << body;
}

TEST(CpuExecutableTest, OverwritesNoDonatedArgumentTooSoon) {
  for (const char* body : {
           "t = tuple(y, x)",
           "t = tuple(y, y)",
           "a = s32[16] negate(x) t = tuple(a, x)",
           "a = s32[16] negate(x) t = tuple(a, a)",
           "a = s32[16] add(x, y) b = s32[16] subtract(x, y) t = tuple(a, b)",
           R"(r = s32[16] reverse(x), dimensions={0} a = s32[16] add(r, x)
              t = tuple(a, y))",
           R"(s = s32[1] slice(x), slice={[0:1]} c = s32[] reshape(s)
              b = s32[16] broadcast(c), dimensions={} a = s32[16] add(x, b)
              t = tuple(a, y))",
       })
    RunInPlace(body);
}

TEST(AheadOfTimeTest, RefusesNamesAndCpusThatCannotWork) {
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Module> module,
                       ParseAndVerify("main { p = f32[] parameter(0) }"));
  for (const char* name :
       {"", "main", "int", "tanhf", "memcpy", "2x", "a*/b", "hlopipe_cpu_lap"})
    EXPECT_ERROR(CompileAheadOfTime(*module, CpuFormat::kObject, {name}),
                 "cannot have a function named");
  for (const char* cpu : {"none", "i386"})
    EXPECT_ERROR(CompileAheadOfTime(*module, CpuFormat::kObject, {.cpu = cpu}),
                 "CPU named");
}

}  // namespace
}  // namespace hlopipe
