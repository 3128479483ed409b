#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/ir/module.h"
#include "hlo/text/parser.h"
#include "hlo/view/facts.h"
#include "passes/builtin.h"
#include "passes/view/figures.h"
#include "passes/view/page.h"
#include "passes/view/run_record.h"

namespace hlopipe {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

// Each array has 100 bytes.
constexpr std::string_view kChain = R"(
  ENTRY main {
    x = f32[25] parameter(0)
    a = f32[25] tanh(x)
    b = f32[25] negate(a)
    c = f32[25] add(a, b)
    ROOT r = f32[25] abs(c)
  })";

constexpr std::string_view kLoop = R"(
  test {
    s = (s32[], f32[25]) parameter(0)
    i = s32[] get-tuple-element(s), index=0
    n = s32[] constant(7)
    ROOT more = pred[] compare(i, n), direction=LT
  }
  step {
    s = (s32[], f32[25]) parameter(0)
    i = s32[] get-tuple-element(s), index=0
    v = f32[25] get-tuple-element(s), index=1
    one = s32[] constant(1)
    j = s32[] add(i, one)
    wide = f32[10,25] broadcast(v), dimensions={1}
    row = f32[1,25] slice(wide), slice={[0:1], [0:25]}
    w = f32[25] reshape(row)
    ROOT t = (s32[], f32[25]) tuple(j, w)
  }
  ENTRY main {
    x = f32[25] parameter(0)
    zero = s32[] constant(0)
    a = f32[25] tanh(x)
    start = (s32[], f32[25]) tuple(zero, a)
    ROOT loop = (s32[], f32[25]) while(start), condition=test, body=step
  })";

TEST(FiguresTest, CountsTheTripsOfALoop) {
  const auto module = ParseModule(kLoop).value();
  // The tanh, 7 additions and 8 comparisons.
  EXPECT_EQ(CostOfAllTrips(*module, nullptr).total.flops, 25 + 7 + 8);
}

TEST(FiguresTest, TakesAStatedCountForALoopThatHidesItsOwn) {
  const auto flops = [](std::string_view count) {
    const std::string text = absl::StrReplaceAll(
        kLoop,
        {{"constant(7)", "get-tuple-element(s), index=0"},
         {"constant(1)", "get-tuple-element(s), index=0"},
         {"constant(0)", "parameter(1)"},
         {"body=step", absl::StrCat("body=step, backend_config=",
                                    R"({"known_trip_count":)", count, "}")}});
    return CostOfAllTrips(*ParseModule(text).value(), nullptr).total.flops;
  };
  EXPECT_EQ(flops(R"({"n":"3"})"), 25 + 3 + 4);
  EXPECT_EQ(flops(R"({"n":3})"), 25 + 3 + 4);
  EXPECT_EQ(flops("{}"), 25 + 0 + 1);
  for (const char* wrong : {R"({"n":"-3"})", R"({"n":"x"})", "3"})
    EXPECT_EQ(flops(wrong), 25 + 1 + 1) << wrong;
}

TEST(FiguresTest, AValueIsHeldUntilItsLastUse) {
  const auto module = ParseModule(kChain).value();
  const std::vector<MemoryUse> uses = MemoryOverTime(*module);
  ASSERT_EQ(uses.size(), 1);
  EXPECT_FALSE(uses[0].is_placed);
  EXPECT_THAT(uses[0].bytes, ElementsAre(100, 200, 300, 400, 300));
}

TEST(FiguresTest, AResultLiesInItsDonor) {
  const auto module =
      ParseModule(
          absl::StrCat("HloModule m, input_output_alias={ {}: (0, {}) }\n",
                       kChain))
          .value();
  EXPECT_THAT(MemoryOverTime(*module)[0].bytes,
              ElementsAre(100, 200, 300, 400, 200));
}

TEST(FiguresTest, ALoopHoldsItsStateOnceAndThePeakOfItsBody) {
  const auto module = ParseModule(kLoop).value();
  const std::vector<MemoryUse> uses = MemoryOverTime(*module);
  ASSERT_EQ(uses.size(), 3);
  EXPECT_EQ(uses[1].computation->name(), "step");
  EXPECT_EQ(*absl::c_max_element(uses[1].bytes), 1100);
  EXPECT_THAT(uses[0].bytes,
              ElementsAre(100, 104, 204, 204, 100 + 4 + 104 + 1100));
}

TEST(FiguresTest, APlacedModuleHasAChartForEachSpace) {
  const auto module = ParseModule(R"(
    ENTRY main {
      x = f32[25] parameter(0)
      near = f32[25]{0:S(1)} copy(x)
      ROOT r = f32[25] abs(near)
    })")
                          .value();
  module->AdvanceBufferStage(BufferStage::kBuffered);
  const std::vector<MemoryUse> uses = MemoryOverTime(*module);
  ASSERT_EQ(uses.size(), 2);
  EXPECT_TRUE(uses[0].is_placed);
  EXPECT_THAT(uses[0].bytes, ElementsAre(100, 100, 200));
  EXPECT_EQ(uses[1].space, 1);
  EXPECT_THAT(uses[1].bytes, ElementsAre(0, 100, 100));
}

TEST(RunRecordTest, KeepsOnlyTheLinesThatAPassChanged) {
  const auto module = ParseModule(kChain).value();
  RunRecord record(*module, nullptr);
  ASSERT_OK(record.BeforePass("idle", *module));
  ASSERT_OK(record.AfterPass("idle", *module, false));

  ASSERT_OK(record.BeforePass("edit", *module));
  Instruction* const c = module->entry()->root()->operand(0);
  Instruction* const b = c->operand(1);
  module->SetOperand(c, 1,
                     module->AddInstruction(
                         module->entry(),
                         {Opcode::kCopy, b->shape(), {b->operand(0)}}, "n", c));
  module->Erase(b);
  ASSERT_OK(record.AfterPass("edit", *module, true));

  ASSERT_EQ(record.passes().size(), 1);
  const PassChanges& edit = record.passes()[0];
  EXPECT_EQ(edit.pass, "edit");
  EXPECT_EQ(edit.cost_before.flops, 100);
  EXPECT_EQ(edit.cost_after.flops, 75);
  std::vector<std::string> lines;
  lines.reserve(edit.lines.size());
  for (const PassChanges::Line& line : edit.lines)
    lines.push_back(absl::StrCat(line.before, " | ", line.after));
  EXPECT_THAT(
      lines,
      ElementsAre("b = f32[25]{0} negate(a) | ", " | n = f32[25]{0} copy(a)",
                  "c = f32[25]{0} add(a, b) | c = f32[25]{0} add(a, n)"));
}

TEST(RunRecordTest, FusionChangesNoCountOfOperations) {
  const auto module = ParseModule(kLoop).value();
  RunRecord record(*module, nullptr);
  ASSERT_OK(BuiltInPasses().Parse("place").value().Run(
      *module, {.instrumentation = {&record}}));
  ASSERT_FALSE(record.passes().empty());
  EXPECT_EQ(record.passes().back().cost_after.flops, 25 + 7 + 8);
  EXPECT_EQ(record.CostOf(*module).total.flops, 25 + 7 + 8);
}

TEST(PageTest, HasFiguresOnlyIfTheModuleVerifies) {
  const auto module = ParseModule(kChain).value();
  EXPECT_THAT(RenderPage(*module), HasSubstr(R"("total":{"flops":100,)"));
  module->SetShape(module->entry()->root(), Shape::Token(module->context()));
  EXPECT_THAT(RenderPage(*module), Not(HasSubstr(R"("total":)")));
}

}  // namespace
}  // namespace hlopipe
