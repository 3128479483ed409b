// Each module in testdata/devices.txt is followed by the results of its devices
// in an `// expect:` line, or by `// error:` lines. There ADD is a reducer, and
// ID gives the device's number as the scalar `id` and the vector `x`.

#include "hlo/eval/devices.h"

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "gtest/gtest.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/status_testing.h"
#include "hlo/eval/pieces.h"
#include "hlo/io/input.h"
#include "hlo/ops/custom_calls.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "hlo/verify/verifier.h"

namespace hlopipe {
namespace {

// Without shapes, and the elements of a tuple with commas between them.
std::string Show(absl::Span<const Literal> values, std::string_view separator) {
  return absl::StrJoin(
      values, separator, [](std::string* out, const Literal& value) {
        const std::string text = PrintLiteral(value);
        *out += value.is_tuple() ? Show(value.elements(), ",")
                                 : text.substr(text.find(' ') + 1);
      });
}

absl::StatusOr<std::string> RunCase(std::string_view text,
                                    const EvaluationOptions& options = {}) {
  HLOPIPE_ASSIGN_OR_RETURN(
      const std::unique_ptr<Module> module,
      ParseModule(absl::StrReplaceAll(
          text,
          {{"ADD", R"(add { a = s32[] parameter(0)  b = s32[] parameter(1)
                                  ROOT sum = s32[] add(a, b) })"},
           {" ID", " id = s32[] parameter(0)  x = s32[1] reshape(id)"}})));
  HLOPIPE_RETURN_IF_ERROR(VerifyModule(*module));
  HLOPIPE_ASSIGN_OR_RETURN(const DeviceGrid grid, DevicesToEvaluate(*module));
  std::vector<std::vector<Literal>> arguments(grid.count());
  for (int32_t device = 0; device < grid.count(); ++device)
    arguments[device].resize(module->entry()->parameters().size(),
                             Literal::Scalar(device));
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<Literal> results,
                           EvaluateOnDevices(*module, arguments, {options}));
  return Show(results, " ");
}

TEST(DevicesTest, CasesGiveTheirValues) {
  ASSERT_OK_AND_ASSIGN(const Input file,
                       Input::Read("hlo/eval/testdata/devices.txt"));
  for (std::string_view text : absl::StrSplit(file.contents(), "// -----\n")) {
    SCOPED_TRACE(text.substr(0, text.find('\n')));
    const absl::StatusOr<std::string> got = RunCase(text);
    int checks = 0;
    for (std::string_view line : absl::StrSplit(text, '\n')) {
      if (absl::ConsumePrefix(&line, "// expect: ")) {
        EXPECT_EQ(got.value_or(got.status().ToString()), line);
        ++checks;
      } else if (absl::ConsumePrefix(&line, "// error: ")) {
        EXPECT_ERROR(got, line);
        ++checks;
      }
    }
    EXPECT_GT(checks, 0);
  }
}

TEST(DevicesTest, KnowTheirIds) {
  EXPECT_EQ(RunCase(R"(HloModule m, replica_count=2, num_partitions=3
    ENTRY main { r = u32[] replica-id()  p = u32[] partition-id()
                 ROOT t = (u32[], u32[]) tuple(r, p) })")
                .value(),
            "0,0 0,1 0,2 1,0 1,1 1,2");
}

TEST(DevicesTest, ShareTheLimits) {
  constexpr std::string_view kHlo = R"(HloModule m, replica_count=4096
    ADD
    ENTRY main { ID  ROOT r = s32[] all-reduce(id), to_apply=add })";
  ASSERT_OK_AND_ASSIGN(const std::string sums, RunCase(kHlo));
  EXPECT_EQ(sums.substr(0, 15), "8386560 8386560");
  EXPECT_ERROR(RunCase(kHlo, {.max_work = 100'000}), "limit of 100000 scalar");
}

TEST(DevicesTest, RunTheCustomCallsOfABackend) {
  constexpr std::string_view kHlo = R"(HloModule m, replica_count=2
    ENTRY main { ID  ROOT r = s32[] custom-call(id), custom_call_target="f" })";
  EXPECT_ERROR(RunCase(kHlo), "only a backend knows");
  CustomCalls calls;
  CustomCallDefinition f = {
      .evaluate = [](const Instruction*, absl::Span<const Literal> operands) {
        return Literal::FromInt(ElementType::kS32, operands[0].GetInt() + 5);
      }};
  calls.Add("f", f);
  EXPECT_EQ(RunCase(kHlo, {.custom_calls = &calls}).value(), "5 6");
  f.evaluate = [](const Instruction*, absl::Span<const Literal>) {
    return Literal::Scalar(1.0f);
  };
  calls.Add("f", f);
  EXPECT_ERROR(RunCase(kHlo, {.custom_calls = &calls}),
               "gave f32[], not s32[]");
  f.check = [](const Instruction*) { return absl::InvalidArgumentError("no"); };
  calls.Add("f", f);
  EXPECT_ERROR(RunCase(kHlo, {.custom_calls = &calls}), "%r in %main: no");
}

TEST(PiecesTest, SplitAndJoinAgain) {
  const struct {
    std::string_view sharding, pieces;
  } cases[] = {
      {"", "{1, 2, 3} {1, 2, 3} {1, 2, 3} {1, 2, 3}"},
      {"{maximal device=2}", "{1, 2, 3} {1, 2, 3} {1, 2, 3} {1, 2, 3}"},
      {"{manual}", "{1, 2, 3} {1, 2, 3} {1, 2, 3} {1, 2, 3}"},
      {"{devices=[4]3,2,1,0}", "{9} {3} {2} {1}"},
      {"{devices=[2,2]<=[2,2]T(1,0) last_tile_dim_replicate}",
       "{1, 2} {3, 9} {1, 2} {3, 9}"},
      {"{unreduced}", "{1, 2, 3} {0, 0, 0} {0, 0, 0} {0, 0, 0}"},
      {"{mesh['x'=2,'y'=2], [{'y'}], unreduced={'x'}}",
       "{1, 2} {3, 9} {0, 0} {0, 0}"},
  };
  Context context;
  const Literal whole = Literal::Vector<int32_t>({1, 2, 3});
  for (const auto& [text, expected] : cases) {
    SCOPED_TRACE(text);
    ASSERT_OK_AND_ASSIGN(const Sharding sharding, ParseSharding(context, text));
    ASSERT_OK_AND_ASSIGN(const std::vector<Literal> pieces,
                         SplitIntoPieces(whole, sharding, 4, /*padding=*/9));
    EXPECT_EQ(Show(pieces, " "), expected);
    EXPECT_EQ(JoinPieces(pieces, sharding, whole.GetShape(context)).value(),
              whole);
  }
}

TEST(PiecesTest, JoinWhatDiffers) {
  Context context;
  const auto join = [&](std::string_view sharding, int64_t copy = 0) {
    return JoinPieces({Literal::Scalar(3), Literal::Scalar(4)},
                      ParseSharding(context, sharding).value(),
                      Shape::Scalar(context, ElementType::kS32), copy);
  };
  EXPECT_EQ(join("{replicated}")->GetInt(), 3);
  EXPECT_EQ(join("{replicated}", 1)->GetInt(), 4);
  EXPECT_EQ(join("{maximal device=1}")->GetInt(), 4);
  EXPECT_EQ(join("{unreduced}")->GetInt(), 7);
  EXPECT_ERROR(join("{manual}"), "there is no whole one");
  EXPECT_ERROR(join("{maximal device=2}"), "on 2 partitions");
}

TEST(PiecesTest, TheSignatureIsRecordedOnlyIfUneven) {
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Module> module, ParseModule(R"(
    HloModule m, num_partitions=2
    ENTRY main { p = s32[2] parameter(0), sharding={devices=[2]<=[2]}
      n = s32[2] negate(p)
      ROOT t = (s32[2]) tuple(n), sharding={{devices=[2]<=[2]}} })"));
  Context& context = module->context();
  const auto record = [&](int64_t size) {
    const Shape array = Shape::Array(context, ElementType::kS32, {size});
    RecordWholeSignature({{array}, Shape::Tuple(context, {array})}, *module);
    return module->config().attributes.ToString();
  };
  EXPECT_EQ(record(3), R"x({hlopipe_whole_signature="(s32[3])->(s32[3])"})x");
  EXPECT_EQ(record(4), "{}");
  record(5);
  EXPECT_ERROR(WholeSignatureOf(*module), "%p is s32[2], which is no piece");

  record(3);
  module->MarkAsPartitioned();
  ASSERT_OK_AND_ASSIGN(
      const Literal result,
      EvaluateWhole(*module, {Literal::Vector<int32_t>({1, 2, 3})}));
  EXPECT_EQ(Show({result}, ""), "{-1, -2, -3}");
  EXPECT_ERROR(EvaluateWhole(*module, {Literal::Vector<int32_t>({1, 2, 3, 4})}),
               "the whole of %p is s32[3]");
}

}  // namespace
}  // namespace hlopipe
