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
#include "compiler/cpu/cpu_testing.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/io/input.h"
#include "hlo/text/printer.h"
#include "passes/testing/random_module.h"

namespace hlopipe {
namespace {

using enum Opcode;

std::vector<std::string> Cases(std::string_view path) {
  return absl::StrSplit(Input::Read(path).value().contents(), "// -----\n");
}

bool HasNoCode(Opcode opcode) {
  constexpr Opcode kOthers[] = {kAsyncDone,      kAsyncStart,      kAsyncUpdate,
                                kCopyDone,       kCopyStart,       kCustomCall,
                                kDynamicReshape, kRaggedDot,       kScaledDot,
                                kScan,           kSetDimensionSize};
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
