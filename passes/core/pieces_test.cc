// Through the rules that slice concatenations and pads.

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "gtest/gtest.h"
#include "passes/testing/pass_fixture.h"

namespace hlopipe {
namespace {

// An array that grows and shrinks at both ends, and a slice of each stage.
std::string RandomChain(uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto below = [&](int end) { return static_cast<int>(random() % end); };
  std::string hlo = "v = s32[] parameter(0)\nc0 = s32[8] parameter(1)\n";
  std::vector<std::string> slices;
  int size = 8;
  for (int i = 0; i < 60; ++i) {
    absl::SubstituteAndAppend(&hlo, "u$0 = s32[2] parameter($1)\n", i, i + 2);
    const int kind = size < 8 ? 0 : below(5);
    const int low = below(3) - 1, high = below(3) - 1;
    const int interior = below(30) == 0 && size < 100 ? 1 : 0;
    std::string step;
    if (kind < 3) {
      step =
          absl::Substitute(kind == 2 ? "concatenate(u$0, c$0), dimensions={0}"
                                     : "concatenate(c$0, u$0), dimensions={0}",
                           i);
      size += 2;
    } else if (kind == 3) {
      step = absl::Substitute("pad(c$0, v), padding=$1_$2_$3", i, low, high,
                              interior);
      size += low + high + interior * (size - 1);
    } else {
      step = absl::Substitute("slice(c$0), slice={[1:$1]}", i, size - 1);
      size -= 2;
    }
    const int start = below(size - 2), stride = 1 + below(2);
    absl::SubstituteAndAppend(
        &hlo, "c$0 = s32[$1] $2\ns$0 = s32[2] slice(c$0), slice={[$3:$4:$5]}\n",
        i + 1, size, step, start, start + stride + 1, stride);
    slices.push_back(absl::StrCat("s", i + 1));
  }
  return absl::StrCat(hlo, "all = s32[120] concatenate(",
                      absl::StrJoin(slices, ", "), "), dimensions={0}");
}

TEST(PiecesTest, SlicesOfLongChainsKeepTheirValues) {
  for (uint64_t seed = 0; seed < 100 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    EXPECT_TRUE(RunPasses("algsimp", RandomChain(seed))
                    .rules.contains("slice-of-concatenate"));
  }
}

TEST(PiecesTest, ASliceDoesNotWalkDownAChainStepByStep) {
  constexpr int kSteps = 500;
  std::string hlo = "c0 = f32[1] parameter(0)\nu0 = f32[1] sine(c0)\n";
  for (int i = 0; i < kSteps; ++i) {
    absl::SubstituteAndAppend(&hlo, R"(
      s$0 = f32[1] slice(c$0), slice={[0:1]}
      u$1 = f32[1] add(s$0, u$0)
      c$1 = f32[$2] concatenate(c$0, u$1), dimensions={0})",
                              i, i + 1, i + 2);
  }
  const PassRun run = RunPasses("algsimp", hlo);
  EXPECT_EQ(run.module->Count(Opcode::kSlice), 0);
  EXPECT_LT(run.module->instruction_id_limit(), 20 * kSteps);
}

}  // namespace
}  // namespace hlopipe
