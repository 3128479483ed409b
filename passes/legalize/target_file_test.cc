#include "passes/legalize/target_file.h"

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/text/parser.h"
#include "passes/core/target.h"

namespace hlopipe {
namespace {

constexpr std::string_view kChip = R"({
  "ops": {
    "dot": {
      "types": ["f32"], "ranks": [2], "forms": ["matrix-product"],
      "operand_layouts": [null, "column-major"], "result_layout": [1, 0],
      "operand_memory": ["scratchpad", null], "result_memory": "hbm"
    }
  },
  "opcodes": ["add", "convert", "dot", "sort"],
  "types": ["pred", "s32", "f16", "f32", "f64", "s64"],
  "without": ["sort", "s64"],
  "demote": ["f64"],
  "custom_calls": ["chip.relu"],
  "memory": [
    {"name": "hbm", "number": 0},
    {"name": "scratchpad", "number": 1, "capacity": 1024, "alignment": 64}
  ],
  "version": 1
})";

std::unique_ptr<Module> Parse(std::string_view body) {
  return *ParseModule(absl::StrCat("ENTRY main {", body, "}"));
}

std::string Dot(std::string_view type, std::string_view lhs,
                std::string_view result, int lhs_contracting) {
  return absl::StrCat("x = ", type, lhs, " parameter(0) y = ", type,
                      "[2,2] parameter(1) ROOT d = ", type, result,
                      " dot(x, y), rhs_contracting_dims={0}, "
                      "lhs_contracting_dims={",
                      lhs_contracting, "}");
}

TEST(TargetFile, SaysWhatIsLegal) {
  Target chip;
  ASSERT_OK(ReadTarget("chip", kChip, chip));
  const std::pair<std::string, std::string_view> cases[] = {
      {Dot("f32", "[2,2]", "[2,2]", 1), ""},
      {Dot("f32", "[2]", "[2]", 0), "the target has dot of rank 2 only"},
      {Dot("f32", "[2,2]", "[2,2]", 0),
       "the target has dots of [..., m, k] and [..., k, n] only"},
      {Dot("f16", "[2,2]", "[2,2]", 1), "the target has no dot of f16"},
      {"x = u8[] parameter(0) ROOT y = u8[] add(x, x)", "the target has no u8"},
      {"x = u8[] parameter(0) ROOT y = s32[] convert(x)", ""},
      {"x = f32[] parameter(0) ROOT y = f32[] abs(x)", "the target has no abs"},
      {R"(ROOT y = f32[] custom-call(), custom_call_target="chip.relu")", ""},
      {R"(ROOT y = f32[] custom-call(), custom_call_target="other")",
       R"(the target has no custom call "other")"}};
  for (const auto& [body, reason] : cases) {
    const std::unique_ptr<Module> module = Parse(body);
    const std::optional<Illegality> why =
        chip.WhyIllegal(module->entry()->root());
    EXPECT_EQ(why ? why->ToString() : "", reason) << body;
  }
  EXPECT_FALSE(chip.Has(Opcode::kSort));
  EXPECT_TRUE(chip.Demotes(ElementType::kF64));
  EXPECT_FALSE(chip.Has(ElementType::kS64) || chip.Demotes(ElementType::kS64));
}

TEST(TargetFile, SaysWhereValuesLie) {
  Target chip;
  ASSERT_OK(ReadTarget("chip", kChip, chip));
  const std::unique_ptr<Module> module = Parse(Dot("f32", "[2,2]", "[2,2]", 1));
  const LayoutNeeds layouts = chip.layouts().NeedsOf(module->entry()->root());
  EXPECT_EQ(layouts.operands[0], std::nullopt);
  EXPECT_EQ(layouts.operands[1], (DimVector{0, 1}));
  EXPECT_EQ(layouts.result, (DimVector{1, 0}));
  const MemoryNeeds memory = chip.memory().NeedsOf(module->entry()->root());
  EXPECT_EQ(memory.operands[0], 1);
  EXPECT_EQ(memory.operands[1], std::nullopt);
  EXPECT_EQ(memory.result, 0);
  EXPECT_EQ(chip.memory().Find("scratchpad")->capacity, 1024);
  EXPECT_EQ(chip.memory().Find("scratchpad")->alignment, 64);
}

TEST(TargetFile, NamesThePlaceOfAMistake) {
  // Each stands on the second line of a file.
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {R"("witout": [])",
       "2:1: error: unknown key 'witout'; did you mean 'without'?"},
      {R"("without": ["sort", "gathr"])",
       "2:21: error: unknown opcode or element type 'gathr'; did you mean "
       "'gather'?"},
      {R"("without": "sort")", "2:1: error: expected a list"},
      {R"("without": [1])", "2:13: error: expected a string"},
      {R"("without": ["tuple"])", "2:13: error: every target has 'tuple'"},
      {R"("types": ["tuple"])", "2:11: error: unknown element type 'tuple'"},
      {R"("demote": ["c64"])", "2:12: error: only s64, u64, f64 and c128"},
      {R"("version": 1)", R"(2:1: error: "version" is given twice)"},
      {R"("memory": [{"name": "a"}])", "2:12: error: a memory space needs"},
      {R"("memory": [{"name": "a", "number": -1}])",
       "2:26: error: this cannot"},
      {R"("memory": [{"number": 1, "capacity": 1e9}])",
       "2:26: error: expected a whole number"},
      {R"("memory": [{"name": "a", "number": 1, "alignment": 3}])",
       "2:39: error: this must be a power of two"},
      {R"("memory": [{"name": "a", "number": 1}, {"name": "b", "number": 1}])",
       "2:40: error: another memory space"},
      {R"("ops": {"dott": {}})", "2:9: error: unknown opcode 'dott'"},
      {R"("ops": {"dot": {}}, "without": ["dot"])",
       "2:9: error: the target has no 'dot' to describe"},
      {R"("ops": {"sort": {"forms": ["fast"]}})",
       "2:28: error: unknown form of sort 'fast'; expected unstable"},
      {R"("ops": {"dot": {"result_layout": [1, 1]}})",
       "2:17: error: a layout names each dimension once"},
      {R"("ops": {"dot": {"result_memory": "sram"}})",
       "2:17: error: unknown memory space 'sram'"},
      {R"("without": ["sort",])", "2:20: error: unexpected ']'"},
  };
  for (const auto& [line, error] : kCases) {
    Target target;
    EXPECT_ERROR(
        ReadTarget("chip", absl::StrCat("{\"version\": 1,\n", line, "}"),
                   target),
        absl::StrCat("chip:", error));
    EXPECT_TRUE(target.Has(Opcode::kSort)) << line;
  }
  Target target;
  EXPECT_ERROR(ReadTarget("chip", "{}", target), R"(needs "version": 1)");
  EXPECT_ERROR(ReadTarget("chip", R"({"new": 0, "version": 2})", target),
               R"(chip:1:12: error: this release reads only "version": 1)");
  EXPECT_ERROR(ReadTarget("chip", std::string(100'000, '['), target),
               "chip:1:33: error: this is nested too deeply");
}

TEST(Without, TakesOpcodesAndTypes) {
  Target target;
  EXPECT_ERROR(RemoveFromTarget("abs,s65", target), "did you mean 's64'?");
  ASSERT_OK(RemoveFromTarget("sort, s64,", target));
  EXPECT_FALSE(target.Has(Opcode::kSort) || target.Has(ElementType::kS64));
  EXPECT_TRUE(target.Has(Opcode::kAbs));
}

}  // namespace
}  // namespace hlopipe
