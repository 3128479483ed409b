#include "hlo/view/repeats.h"

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/ir/module.h"
#include "hlo/text/parser.h"
#include "hlo/view/runs.h"

namespace hlopipe {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::string Times(int count, std::string_view text) {
  return absl::StrJoin(std::vector<std::string_view>(count, text), "");
}

std::vector<RunBounds> RunsIn(std::string_view text) {
  const std::vector<int32_t> symbols(text.begin(), text.end());
  return FindRuns(symbols, [](int64_t /*start*/, int64_t period) {
    return std::vector<int64_t>(period);
  });
}

TEST(RunsTest, FindsEachRunWithItsShortestPeriod) {
  EXPECT_THAT(
      RunsIn(absl::StrCat("<", Times(4, "abcd"), "|", Times(3, "uvwxyz"), ">")),
      ElementsAre(ElementsAre(1, 5, 9, 13, 17), ElementsAre(18, 24, 30, 36)));
}

TEST(RunsTest, IgnoresWhatRepeatsLittle) {
  EXPECT_THAT(RunsIn("abcabc0123456789abc"), IsEmpty());
}

TEST(RunsTest, FindsAPeriodInWhichEachSymbolRecurs) {
  EXPECT_THAT(RunsIn(Times(3, "abcbaccabb")),
              ElementsAre(ElementsAre(0, 10, 20, 30)));
}

TEST(RunsTest, ACopyMayHaveMoreOrLess) {
  const std::string layer = "abcdefghijklmnop";
  EXPECT_THAT(RunsIn(absl::StrCat("abcdefg123hijklmnop", Times(3, layer),
                                  "abcdefghklmnop", layer, "!")),
              ElementsAre(ElementsAre(0, 19, 35, 51, 67, 81, 97)));
}

TEST(RunsTest, MostOfACopyCountsAtTheEndOfALongRun) {
  const auto copies = [](std::string_view part, int whole) {
    const std::string text =
        absl::StrCat("<", part, Times(whole, "abcdefghijklmnop"), ">");
    return RunsIn(text).at(0).size() - 1;
  };
  EXPECT_EQ(copies("hijklmnop", 31), 32);
  EXPECT_EQ(copies("ijklmnop", 31), 31);
  EXPECT_EQ(copies("hijklmnop", 3), 3);
}

TEST(RunsTest, NoTwoCopiesNeedBeEqual) {
  std::string text;
  for (const char odd : {'1', '2', '3', '4'})
    text += std::string("abcdefghijklm") + odd + "nopqrstuvwxyz";
  EXPECT_THAT(RunsIn(text), ElementsAre(ElementsAre(0, 27, 54, 81, 108)));
}

// A Fibonacci word has runs of every scale, all over each other.
TEST(RunsTest, RunsNeverOverlap) {
  std::string shorter = "a", text = "ab";
  while (text.size() < 100'000) {
    shorter.insert(0, text);
    shorter.swap(text);
  }
  int64_t end = 0;
  for (const auto& run : RunsIn(text)) {
    for (const int64_t& bound : run) {
      EXPECT_GE(bound, &bound == run.data() ? end : end + 1);
      end = bound;
    }
  }
  EXPECT_GT(end, 0);
  EXPECT_LE(end, text.size());
}

// "FIRST-LAST" for each copy, with a ~ if it is not typical.
std::vector<std::string> BlocksIn(std::string_view body) {
  const std::unique_ptr<Module> module =
      ParseModule(
          absl::StrCat("ENTRY e { y0 = f32[4] parameter(0)\n", body, "}"))
          .value();
  std::vector<std::string> blocks;
  for (const RepeatedBlock& block : FindRepeatedBlocks(*module)) {
    blocks.push_back(absl::StrJoin(
        block.copies, " ", [](std::string* out, const auto& copy) {
          absl::StrAppend(out, copy.is_typical ? "" : "~", copy.first->name(),
                          "-", copy.last->name());
        }));
  }
  return blocks;
}

// From y(n-1) to y(n), with a residual connection and a weight of its own.
std::string Layer(int n, std::string_view extra = "") {
  std::string text;
  std::string last = absl::StrCat("y", n - 1);
  for (const char* op : {"abs", "negate", "sine", "cosine", "sqrt", "tanh",
                         "log", "floor", "ceil", "sign"}) {
    absl::StrAppend(&text, op, n, " = f32[4] ", op, "(", last, ")\n",
                    op == std::string_view("sqrt") ? extra : "");
    last = absl::StrCat(op, n);
  }
  return absl::StrCat(text, "w", n, " = f32[4] parameter(", n, ")\nm", n,
                      " = f32[4] multiply(", last, ", w", n, ")\ny", n,
                      " = f32[4] add(y", n - 1, ", m", n, ")\n");
}

TEST(RepeatsTest, TheFirstLayerCountsAlthoughItHasMore) {
  EXPECT_THAT(BlocksIn(absl::StrCat(Layer(1, "shared = f32[4] rsqrt(y0)\n"),
                                    Layer(2, "k = f32[] constant(1)\n"),
                                    Layer(3), Layer(4))),
              ElementsAre("~abs1-y1 abs2-y2 abs3-y3 abs4-y4"));
}

TEST(RepeatsTest, CutsWhereFewestValuesCross) {
  // What comes before the layers is like the end of one.
  EXPECT_THAT(BlocksIn(absl::StrCat("p = f32[4] multiply(y0, y0)\n",
                                    "q = f32[4] add(p, p)\n", Layer(1),
                                    Layer(2), Layer(3))),
              ElementsAre("abs1-y1 abs2-y2 abs3-y3"));
}

TEST(RepeatsTest, OtherShapesAreOtherWork) {
  std::string body;
  for (int i = 1; i <= 40; ++i)
    absl::StrAppend(&body, "b", i, " = f32[4,", i,
                    "] broadcast(y0), dimensions={0}\n");
  EXPECT_THAT(BlocksIn(body), IsEmpty());
}

TEST(RepeatsTest, FindsBlocksInBlocks) {
  std::string body;
  for (int n = 1; n <= 9; ++n) {
    body += Layer(n);
    if (n % 3 != 0) continue;
    // Too much to be a part of the layer before it.
    for (int i = 1; i <= 20; ++i)
      absl::StrAppend(&body, "b", n, ".", i, " = f32[4,", i,
                      "] broadcast(y0), dimensions={0}\n");
  }
  EXPECT_THAT(
      BlocksIn(body),
      ElementsAre("abs1-b3.20 abs4-b6.20 abs7-b9.20", "abs1-y1 abs2-y2 abs3-y3",
                  "abs4-y4 abs5-y5 abs6-y6", "abs7-y7 abs8-y8 abs9-y9"));
}

}  // namespace
}  // namespace hlopipe
