// Compiled programs give the interpreter's values.

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "compiler/cpu/ahead_of_time.h"
#include "compiler/cpu/cpu_testing.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/io/input.h"
#include "hlo/text/printer.h"
#include "passes/testing/random_dynamic_module.h"
#include "passes/testing/random_module.h"

namespace hlopipe {
namespace {

using enum Opcode;

std::vector<std::string> Cases(std::string_view path) {
  return absl::StrSplit(Input::Read(path).value().contents(), "// -----\n");
}

bool HasNoCode(Opcode opcode) {
  constexpr Opcode kOthers[] = {kAsyncDone, kAsyncStart, kAsyncUpdate,
                                kCopyDone,  kCopyStart,  kCustomCall};
  // Other files test collectives, custom calls and random numbers.
  return IsCollective(opcode) ||
         Info(opcode).traits & OpcodeInfo::kSideEffect ||
         absl::c_linear_search(kOthers, opcode);
}

TEST(ValuesTest, EachOpcodeIsCompiledOrListed) {
  std::vector<size_t> counts(kNumOpcodes);
  for (const char* file :
       {"hlo/eval/testdata/arrays.hlo", "hlo/eval/testdata/control.hlo",
        "hlo/eval/testdata/elementwise.hlo",
        "hlo/eval/testdata/mathematics.hlo",
        "compiler/cpu/testdata/kernels.hlo"}) {
    for (const std::string& text : Cases(file)) {
      SCOPED_TRACE(text.substr(0, text.find('\n')));
      if (text.find("// error: ") != std::string::npos) continue;
      ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Module> module,
                           ParseAndVerify(text));
      const absl::Status status = CheckCompiled(*module, /*rounds=*/1);
      // The interpreter's cases use some things that are refused.
      if (absl::IsUnimplemented(status) && file[0] == 'h') continue;
      EXPECT_OK(status);
      for (int i = 0; i < kNumOpcodes; ++i)
        counts[i] += module->Count(static_cast<Opcode>(i));
    }
  }
  for (int i = 0; i < kNumOpcodes; ++i)
    EXPECT_TRUE(counts[i] > 0 || HasNoCode(static_cast<Opcode>(i)))
        << Name(static_cast<Opcode>(i));
}

TEST(ValuesTest, RandomModulesWithDynamicSizes) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Module> module,
                         RandomDynamicModule(seed));
    EXPECT_OK(CheckCompiled(*module, /*rounds=*/6)) << "seed " << seed;
  }
}

TEST(ValuesTest, ChainOfGathersByPairsOfIndices) {
  std::string text =
      "main { t = s32[4,4] parameter(0) z = s32[] parameter(1) "
      "x0 = s32[3] parameter(2)\n";
  for (int i = 0; i < 40; ++i)
    absl::SubstituteAndAppend(
        &text,
        "p$0 = s32[6] pad(x$0, z), padding=1_2 i$0 = s32[3,2] reshape(p$0) "
        "x$1 = s32[3] gather(t, i$0), offset_dims={}, "
        "collapsed_slice_dims={0,1}, start_index_map={0,1}, "
        "index_vector_dim=1, slice_sizes={1,1}\n",
        i, i + 1);
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Module> module,
                       ParseAndVerify(text + "}"));
  EXPECT_OK(CheckCompiled(*module, /*rounds=*/1));
}

TEST(ValuesTest, ConcatenateOfManyOperands) {
  std::string text = "main { x = s32[129] parameter(0)\n", operands = "x";
  for (int i = 128; i > 0; --i) {
    absl::SubstituteAndAppend(&text, "s$0 = s32[1] slice(x), slice={[$0:$1]}\n",
                              i, i + 1);
    absl::StrAppend(&operands, ", s", i);
  }
  absl::StrAppend(&text, "c = s32[257] concatenate(", operands,
                  "), dimensions={0} }");
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Module> module,
                       ParseAndVerify(text));
  EXPECT_OK(CheckCompiled(*module, /*rounds=*/1));
}

// Its entry, its loop's body and its branches are each cut into pieces.
TEST(ValuesTest, LongProgram) {
  constexpr int kSteps = 300;
  std::string steps, branches, operands;
  for (int i = 0; i < kSteps; ++i) {
    absl::SubstituteAndAppend(
        &steps,
        "k$0 = s32[] constant($0) b$0 = s32[3] broadcast(k$0), dimensions={} "
        "s$0 = s32[3] add(x$0, b$0) x$1 = s32[3] opt-barrier(s$0)\n",
        i, i + 1);
    absl::StrAppend(&branches, i == 0 ? "" : ", ", i == 140 ? "long" : "same");
    operands += ", looped";
  }
  ASSERT_OK_AND_ASSIGN(
      const std::unique_ptr<Module> module,
      ParseAndVerify(absl::Substitute(R"(
    same { x = s32[3] parameter(0) }
    long { x0 = s32[3] parameter(0) $0 }
    body { x0 = s32[3] parameter(0) $0 }
    test {
      x = s32[3] parameter(0)
      first = s32[1] slice(x), slice={[0:1]}
      n = s32[] reshape(first)
      limit = s32[] constant(30000)
      below = pred[] compare(n, limit), direction=LT
    }
    ENTRY main {
      x0 = s32[3] parameter(0)
      m = f32[400,400] parameter(1)
      large = f32[400,400] tanh(m)
      narrow = f32[400,16] slice(m), slice={[0:400], [0:16]}
      product = f32[400,16] dot(large, narrow), lhs_contracting_dims={1}, rhs_contracting_dims={0}
      $0
      looped = s32[3] while(x$1), condition=test, body=body
      which = s32[] constant(140)
      chosen = s32[3] conditional(which$2), branch_computations={$3}
      all = tuple(chosen, product, x1)
    })",
                                      steps, kSteps, operands, branches)));
  EXPECT_OK(CheckCompiled(*module, /*rounds=*/1));
  ASSERT_OK_AND_ASSIGN(const CpuFiles files,
                       CompileAheadOfTime(*module, CpuFormat::kLlvm, {"net"}));
  EXPECT_THAT(files.code, testing::HasSubstr("@piece.5("));
  EXPECT_THAT(files.code,
              testing::HasSubstr(
                  "@net(ptr %0, ptr %1, ptr %2, ptr %3, ptr %4, ptr %5)"));
}

// HLOPIPE_RANDOM_MODULES makes it a long run.
TEST(ValuesTest, RandomModules) {
  int64_t count = 60;
  if (const char* text = std::getenv("HLOPIPE_RANDOM_MODULES")) {
    ASSERT_TRUE(absl::SimpleAtoi(text, &count));
  }
  for (int64_t seed = 0; seed < count; ++seed) {
    const std::unique_ptr<Module> module =
        RandomModule(seed, {.numerics = Numerics::kDefault, .size = 24});
    CpuOptions options;
    ASSERT_OK(
        options.passes.policies.Parse(seed % 4 == 0 ? "probe=pin" : "*=root"));
    const absl::Status status = CheckCompiled(*module, /*rounds=*/2, options);
    if (absl::IsOutOfRange(status)) continue;
    EXPECT_OK(status) << "seed " << seed << "\n" << PrintModule(*module);
  }
}

}  // namespace
}  // namespace hlopipe
