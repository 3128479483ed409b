#include "compiler/cpu/executable.h"

#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "compiler/cpu/ahead_of_time.h"
#include "compiler/cpu/cpu_testing.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"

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
      {"p = f32[] parameter(0) r = f32[2] rng(p, p), distribution=rng_normal",
       "r: the CPU backend cannot compile rng"},
      {"id = u32[] replica-id()",
       "id: the CPU backend cannot compile replica-id"},
      {"t = token[] after-all() i = (f32[], token[]) infeed(t)",
       "i: the CPU backend cannot compile infeed"},
      {"c = f32[9] constant({...}) n = f32[9] negate(c)",
       "c: the CPU backend cannot compile an elided constant"},
      {"p = f32[<=4] parameter(0)",
       "p: the CPU backend cannot compile a dynamic shape"},
      {"p = f32[8,128]{1,0:T(8,128)} parameter(0) b = f32[1024] bitcast(p)",
       "a bitcast of a tiled layout"},
  };
  for (const auto& [body, message] : kCases)
    EXPECT_ERROR(CompileText(absl::StrCat("main { ", body, " }")), message);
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
  ASSERT_OK_AND_ASSIGN(CpuExecutable executable, CompileText(R"(main {
    p = f32[4096] parameter(0)
    a = f32[4096] sine(p), frontend_attributes={layer="a"}
    b = f32[4096] cosine(a), frontend_attributes={layer="b"}
    c = f32[4096] tan(b)
    d = f32[4096] sine(c), frontend_attributes={layer="a"}
  })",
                                                             {}, "layer"));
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
