#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_testing.h"
#include "hlo/ir/context.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/error_site.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module_config.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/shape.h"
#include "hlo/text/printer.h"
#include "hlo/text/source_map.h"
#include "hlo/text/text_testing.h"

namespace hlopipe {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;
using text_testing::InModule;
using text_testing::Reprint;
using text_testing::ReprintLine;
using text_testing::TestData;

std::string Repeat(std::string_view piece, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += piece;
  return text;
}

TEST(Parser, EveryOpcodeAndFieldHasACase) {
  ASSERT_OK_AND_ASSIGN(auto module, ParseModule(TestData("every_opcode.hlo")));
  // These two are in KeepsWhatIsUnknown.
  absl::flat_hash_set<Field> seen = {Field::kUnknownOpcode,
                                     Field::kUnknownFields};
  for (int i = 0; i < static_cast<int>(Opcode::kUnknown); ++i)
    EXPECT_GT(module->Count(static_cast<Opcode>(i)), 0) << kOpcodes[i].name;
  for (const Instruction* instruction : module->entry()->instructions()) {
    for (Field field : instruction->properties().fields()) seen.insert(field);
    const std::string text = PrintInstruction(instruction);
    for (const FieldUse& use : Info(instruction->opcode()).fields) {
      const FieldInfo& info = Info(use.field);
      if ((info.kind == FieldKind::kCallee ||
           info.kind == FieldKind::kCallees) &&
          absl::StrContains(text, absl::StrCat(" ", info.name, "=")))
        seen.insert(use.field);
    }
  }
  for (int i = 0; i < kNumFields; ++i) {
    const auto field = static_cast<Field>(i);
    EXPECT_TRUE(seen.contains(field)) << i << " " << Info(field).name;
  }
}

TEST(Parser, PrintsBackEveryOpcodeAndField) {
  const std::string text = TestData("every_opcode.hlo");
  EXPECT_EQ(Reprint(text), text);
  EXPECT_EQ(Reprint(Reprint(text, {})), text);
}

TEST(Parser, StoresFieldsByTheirMeaning) {
  ASSERT_OK_AND_ASSIGN(
      auto module,
      ParseModule(
          InModule("c = f32[] convolution(p, p), dim_labels=b01f_01io->fb10,"
                   "window={size=2x3 pad=4_5x6_7 lhs_dilate=8x9}")));
  const Instruction* c = module->entry()->root();
  EXPECT_EQ(c->Get(field::kDimLabels).input, Dims({0, 3, 1, 2}));
  EXPECT_EQ(c->Get(field::kDimLabels).kernel, Dims({3, 2, 0, 1}));
  EXPECT_EQ(c->Get(field::kDimLabels).output, Dims({1, 0, 3, 2}));
  EXPECT_EQ(
      c->Get(field::kWindow)[1],
      (WindowDim{
          .size = 3, .padding_low = 6, .padding_high = 7, .base_dilation = 9}));
}

TEST(Parser, ReadsOtherSpellings) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"%x=f32[4]{0}negate(f32[4]{0}%p)", "x = f32[4]{0} negate(p)"},
      {"x = negate(p)", "x = f32[4]{0} negate(p)"},
      {"x = f32[ 4 ] /* ] */ { 0 : S(1) } copy( /*index=0*/ p ) // }",
       "x = f32[4]{0:S(1)} copy(p)"},
      {"x = f32[?,<=2]{0,1:D(D,C)} copy(p)", "x = f32[?,<=2]{0,1} copy(p)"},
      {"ROOT = f32[] copy(p)", "%ROOT = f32[] copy(p)"},
      {"ROOT ROOT = f32[] copy(p)", "%ROOT = f32[] copy(p)"},
      {"f32 = f32[] copy(p) b = f32[] copy(f32)", "b = f32[] copy(%f32)"},
      {"x = pred[] less-than(p, p)", "x = pred[] compare(p, p), direction=LT"},
      {"x = pred[] compare(p, p), type=FLOAT, direction=EQ",
       "x = pred[] compare(p, p), direction=EQ"},
      {"x = f32[] cross-replica-sum(p), all_reduce_id=1, to_apply=f",
       "x = f32[] all-reduce(p), channel_id=1, replica_groups={}, to_apply=f"},
      {"x = f32[] custom-call(p), custom_call_target='t', to_apply=f",
       "x = f32[] custom-call(p), custom_call_target=\"t\", "
       "called_computations={f}"},
      {"x = f32[] copy-start(p), is_cross_program_prefetch=true",
       "x = f32[] copy-start(p), cross_program_prefetch_index=0"},
      {"x = f32[] dot(p, p), operand_precision={DEFAULT,default}",
       "x = f32[] dot(p, p), lhs_contracting_dims={}, rhs_contracting_dims={}"},
      {"x = f32[] map(p), to_apply=f",
       "x = f32[] map(p), dimensions={0}, to_apply=f"},
      {"x = token[] outfeed(p, p)",
       "x = token[] outfeed(p, p), outfeed_shape=f32[4]{0}"},
      {"x = s32[2] constant(s32[2] {1, 2})", "x = s32[2]{0} constant({1, 2})"},
      {"x = f32[] copy(p), frontend_attributes={b=3, a=x y,b=4,c=}",
       R"(x = f32[] copy(p), frontend_attributes={a="x y",b="4",c=""})"},
      {"x = f32[] copy(p), metadata={op_name=\"a\" preserve_layout=true}",
       "x = f32[] copy(p), metadata={op_name=\"a\"}"},
  };
  for (const auto& [text, printed] : cases)
    EXPECT_EQ(ReprintLine(text), printed);
}

TEST(Parser, ReadsNestedPartsAndAsyncSugar) {
  EXPECT_EQ(Reprint(TestData("styles.hlo"),
                    {.layouts = false, .style = PrintOptions::Style::kShort}),
            R"hlo(HloModule styles

async_wrapped {
  async_param.0 = f32[2,2] parameter(0)
  ROOT sine = f32[2,2] sine(async_param.0)
}, execution_thread="host"

nested.1 {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT sum = f32[] add(a, b)
}

ENTRY main {
  x = f32[2,2] parameter(0), sharding={mesh['a'=2,'b'=4], [{'a'}, {'b':(1)2, ?}]}
  zero = f32[] constant(-nan(0x3)), frontend_attributes={layer="3"}
  old = bf16[2] constant({0.1, 1000})
  negate.2 = f32[2,2] negate(x)
  nested = f32[2,2] add(negate.2, x)
  less = pred[2,2] compare(x, nested), direction=LT
  start = ((f32[2,2]), f32[2,2], s32[]) async-start(x), async_execution_thread="host", calls=async_wrapped
  done = f32[2,2] async-done(start)
  ROOT total = f32[] reduce(done, zero), dimensions={0,1}, to_apply=nested.1
}
)hlo");
}

TEST(Parser, AsyncSugarGivesFieldsToTheWrappedInstruction) {
  ASSERT_OK_AND_ASSIGN(
      auto module,
      ParseModule(InModule("s = ((f32[4]), f32[], s32[]) fusion-start(p), "
                           "kind=kCustom, calls=f")));
  const Instruction* start = module->entry()->root();
  EXPECT_TRUE(start->properties().empty());
  EXPECT_EQ(PrintInstruction(start->callee()->root()),
            "%fusion = f32[] fusion(%async_param.0), kind=kCustom, calls=%f");
}

TEST(Parser, MadeUpNamesAvoidLaterOnes) {
  EXPECT_EQ(
      ReprintLine("x = copy(negate(p)) negate.1 = copy(x) y = copy(negate.1)"),
      "y = f32[4]{0} copy(negate.1)");
  EXPECT_OK(
      ParseModule(Reprint(InModule("x = copy(negate(p)) negate.1 = copy(x)"))));
}

TEST(Parser, ChoosesTheEntryAndTheRoot) {
  EXPECT_EQ(
      Reprint("a { x = f32[] parameter(0) } b { y = f32[] constant(1) z = "
              "copy(y) }"),
      "HloModule module_b\n\na {\n  ROOT x = f32[] parameter(0)\n}\n\n"
      "ENTRY b {\n  y = f32[] constant(1)\n  ROOT z = f32[] copy(y)\n}\n");
  EXPECT_THAT(Reprint("x = f32[] parameter(0)"),
              HasSubstr("ENTRY main {\n  ROOT x"));
}

TEST(Parser, FillsTheConfig) {
  ASSERT_OK_AND_ASSIGN(auto module, ParseModule(TestData("every_opcode.hlo")));
  const ModuleConfig& config = module->config();
  EXPECT_TRUE(config.is_scheduled && config.is_spmd());
  EXPECT_EQ(config.attributes.Find("owner"), "tests");
  EXPECT_EQ(config.stack_frames.frames[0].parent_frame_id, 0);
  EXPECT_EQ(config.stack_frames.frames[1].parent_frame_id, 1);
  ASSERT_OK_AND_ASSIGN(
      module, ParseModule("HloModule m, num_partitions=1, replica_count=2\n" +
                          InModule("")));
  EXPECT_FALSE(module->config().is_spmd());
}

TEST(Parser, IgnoresLineEndsAndTabs) {
  const std::string text = absl::StrCat(
      "// comment\n", InModule("x = f32[] copy(p), backend_config={\n}, "
                               "metadata={op_name=\"a\nb\"}"));
  EXPECT_THAT(Reprint(text), HasSubstr(R"(backend_config="{\n}")"));
  EXPECT_EQ(Reprint(absl::StrReplaceAll(text, {{"\n", "\r\n"}, {" ", "\t"}})),
            Reprint(text));
}

TEST(Parser, KeepsWhatIsUnknown) {
  const ParseOptions allow = {.allow_unknown = true};
  for (const char* line : {"x = f32[] frob(p, p), a={1, \"}%\"}, b=0,1, "
                           "c=mesh[] {}, to_apply=%f, sharding={manual}",
                           "x = f32[] copy(p), fresh=[1 2], "
                           "metadata={op_name=\"a\" color=\"red\"}"}) {
    EXPECT_EQ(ReprintLine(line, allow), line);
    EXPECT_THAT(ReprintLine(line), HasSubstr("--allow-unknown"));
  }
  EXPECT_THAT(Reprint("HloModule m, new={1}\n" + InModule(""), {}, allow),
              StartsWith("HloModule m, new={1}\n"));
  EXPECT_EQ(ReprintLine("x = f32[] frob(), called_computations={f,f}", allow),
            "x = f32[] frob(), called_computations={%f, %f}");
  // Callees are followed under a new name.
  EXPECT_THAT(Reprint(InModule("x = f32[] frob(), to_apply=f"),
                      {.canonical_names = true}, allow),
              HasSubstr("frob(), to_apply=%computation.0"));
  EXPECT_THAT(ReprintLine("x = f32[] copy(p), then=%f", allow),
              HasSubstr("cannot keep"));
}

TEST(Parser, RefusesBadInstructions) {
  // Each starts on line 4.
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"x f32[]", "4:3: error: expected '=', found 'f32'"},
      {"p = f32[] copy(p)", "4:1: error: 'p' is defined twice"},
      {"x = f32[] copy(x)", "4:16: error: 'x' is not defined above in 'e'"},
      {"x = f32[] copy(a)", "4:16: error: 'a' is not defined"},
      {"x = f32[] copy(f32[3] p)", "4:16: error: 'p' is f32[4], not f32[3]"},
      {"x = f32[] ad(p, p)",
       "4:11: error: unknown opcode 'ad' (--allow-unknown keeps it); did you "
       "mean 'add'?"},
      {"x = f32[] add(p)", "4:11: error: add takes 2 operands, found 1"},
      {"x = f32[] reverse(p)",
       "4:11: error: reverse needs the attribute 'dimensions'"},
      {"x = f32[] reverse(p), dimension={}", "did you mean 'dimensions'?"},
      {"x = f32[] iota(), iota_dimension=0, iota_dimension=0",
       "4:37: error: the instruction has 'iota_dimension' twice"},
      {"x = f32[] iota(), iota_dimension=9223372036854775808",
       "4:34: error: this integer does not fit"},
      {"x = f32[] compare(p, p), direction=UP",
       "4:36: error: expected one of EQ, NE,"},
      {"x = f32[] conditional(p), false_computation=f",
       "conditional needs either"},
      {"x = f32[] call(), to_apply=e", "4:28: error: 'e' calls itself"},
      {"x = f32[] call(), to_apply=g", "4:28: error: no computation 'g'"},
      {"x = f32[] parameter(0)", "4:1: error: 'p' is already parameter 0"},
      {"x = f32[] parameter(2)", "4:1: error: 'e' has 2 parameters"},
      {"x = f32[] parameter(-1)", "4:21: error: expected at least 0"},
      {"ROOT x = copy(p) ROOT y = copy(p)",
       "4:18: error: 'x' is already the ROOT"},
      {"x = f33[] copy(p)", "4:5: error: unknown element type 'f33'"},
      {"x = f32[-1] copy(p)", "4:9: error: a dimension has no negative size"},
      {"x = f32[2,2]{0} copy(p)",
       "4:13: error: the layout of f32[2,2] must name"},
      {"x = token[2] copy(p)", "4:5: error: token[2] is not a shape"},
      {"x = constant(1)", "4:5: error: constant needs a shape"},
      {"x = reshape(p)", "4:5: error: cannot infer the shape of this reshape"},
      {"x = f32[] sine-start(p)", "must be a tuple of its operands"},
      {"x = f32[] copy(p), control-predecessors={y}",
       "4:42: error: 'y' is not defined"},
      {"x = f32[] copy(p), backend_config=\"a",
       "4:35: error: this string has no closing quote"},
      {"x = f32[] copy(p), backend_config=\"\\q\"",
       "4:35: error: this string has a bad escape"},
      {"x = f32[] copy(p), backend_config={{{",
       "4:35: error: this '{' is not closed"},
      {"x = f32[] copy(p), frontend_attributes={1a=\"\"}",
       "4:41: error: expected the name of an attribute"},
      {"x = f32[] copy(p), sharding={devices=[2,2]0,1}",
       "4:38: error: the sharding has 4 tiles, but 2"},
      {"x = f32[] reduce-window(), window={size=1x1 stride=2}",
       "4:45: error: the window has 2 dimensions"},
      {"x = f32[] reduce-window(), window={stride=2}",
       "4:35: error: the window has no size"},
      {"x = f32[] convolution(p, p), dim_labels=b1f_0io->b0f",
       "4:41: error: expected the labels"},
      {"x = f32[] convolution(p, p), dim_labels=bf_0io->bf",
       "as many spatial dimensions"},
      {"/* x", "4:1: error: this comment does not end"},
  };
  for (const auto& [line, error] : cases)
    EXPECT_ERROR(ParseModule(InModule(line)), error) << line;
}

TEST(Parser, RefusesBadModules) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"", "1:1: error: expected a computation, found the end of the input"},
      {"a {}", "1:4: error: expected an instruction, found '}'"},
      {"a { x = f32[] parameter(0)\n\n",
       "1:27: error: expected '}', found the end"},
      {"a { x = f32[] parameter(0) } a {",
       "1:30: error: computation 'a' is defined twice"},
      {"ENTRY a { x = f32[] parameter(0) } ENTRY",
       "1:36: error: the module already has an ENTRY"},
      {"a () -> s32[] { x = f32[] constant(0) }",
       "1:3: error: 'a' is declared to return s32[]"},
      {"HloModule m, colour=1",
       "1:14: error: a module has no attribute 'colour'"},
      {"HloModule m, replica_count=2, replica_count=2",
       "has 'replica_count' twice"},
      {"HloModule m FileNames 2 \"a\"",
       "1:23: error: expected row 1 of FileNames"},
      {"HloModule m StackFrames 1 {file_location_id=0 parent_frame_id=2}",
       "parent_frame_id refers to a row"},
  };
  for (const auto& [text, error] : cases)
    EXPECT_ERROR(ParseModule(text), error);
}

TEST(Parser, RefusesWhatIsPastTheLimits) {
  constexpr int kDeep = 100000;
  for (const std::string& line :
       {"x = " + Repeat("(", kDeep), "x = f32[" + Repeat("1,", kDeep),
        "x = " + Repeat("copy(", kDeep),
        Repeat("x = f32[] call(), to_apply={", kDeep),
        std::string("x = f32[4294967296,4294967296] copy(p)"),
        "x = f32[] custom-call(), custom_call_target=\"\", "
        "called_computations={" +
            Repeat("f,", kDeep) + "}"}) {
    EXPECT_EQ(ParseModule(InModule(line)).status().code(),
              absl::StatusCode::kResourceExhausted)
        << line.substr(0, 40);
  }
  EXPECT_ERROR(
      ParseModule(InModule("x = f32[] copy(p), origin={" + Repeat("(", kDeep))),
      "nested at most");
  EXPECT_ERROR(ParseLiteral(Repeat("(", kDeep)), "nested at most");
  EXPECT_ERROR(ParseModule("x = f32[1000000000000] constant({1})"),
               "the input ends before");
}

TEST(Parser, InferredShapesDoNotExplode) {
  std::string text = "t0 = tuple()";
  for (int i = 0; i < 60; ++i)
    absl::StrAppend(&text, " t", i + 1, " = tuple(t", i, ", t", i, ")");
  EXPECT_ERROR(ParseModule(text), "too large to be left out");
}

TEST(Parser, FindsEveryNameOfALargeComputation) {
  constexpr int kSize = 1000;
  std::string text;
  for (int i = 0; i < kSize; ++i)
    absl::StrAppend(&text, "a_long_name-", i, " = f32[] parameter(", i, ")\n");
  for (int i = 0; i < kSize; ++i)
    absl::StrAppend(&text, "c", i, " = copy(a_long_name-", i, ")\n");
  ASSERT_OK_AND_ASSIGN(auto module, ParseModule(text));
  for (const Instruction* parameter : module->entry()->parameters())
    EXPECT_TRUE(parameter->has_one_use());
  EXPECT_ERROR(ParseModule(text + "c7 = copy(c8)"), "'c7' is defined twice");
}

TEST(Parser, RefusesEveryTruncation) {
  const std::string text = TestData("styles.hlo");
  for (size_t size = 0; size < text.rfind('}'); ++size) {
    // A copy, so that a sanitizer sees a read past its end.
    const std::vector<char> start(text.begin(), text.begin() + size);
    EXPECT_ERROR(ParseModule({start.data(), size}), ": error: ");
  }
}

TEST(Parser, ReportsProgress) {
  const std::string text = InModule(absl::StrCat("x = s32[1000000] constant({",
                                                 Repeat("12,", 1000000), "})"));
  std::vector<size_t> offsets;
  EXPECT_OK(ParseModule(
      text, {.progress = [&](size_t offset) { offsets.push_back(offset); }}));
  EXPECT_EQ(offsets.size(), 3);
  EXPECT_TRUE(absl::c_is_sorted(offsets));
}

TEST(ParseShape, ReadsOneShape) {
  Context context;
  ASSERT_OK_AND_ASSIGN(Shape shape, ParseShape(context, "f32[2,3]{0,1}"));
  EXPECT_EQ(shape, Shape::Array(context, ElementType::kF32, {2, 3}, {{0, 1}}));
  EXPECT_ERROR(ParseShape(context, "f32[2] x"), "1:8: error: expected the end");
}

// The parser recalls how recent lines began and ended.
TEST(Parser, ALineLikeTheOneBeforeKeepsItsOwnMeaning) {
  struct Case {
    std::string_view lines, last;
  };
  constexpr Case kCases[] = {
      {"a = f32[4] reverse(p), dimensions={0}, frontend_attributes={k=\"v\"}\n"
       "b = f32[4] reverse(a), dimensions={0}, frontend_attributes={k=\"v\"}",
       R"(b = f32[4]{0} reverse(a), dimensions={0}, frontend_attributes={k="v"})"},
      {"a = f32[] constant(1), sharding={replicated}\n"
       "b = f32[] constant(2), sharding={replicated}",
       "b = f32[] constant(2), sharding={replicated}"},
      {"a = f32[] parameter(1), parameter_replication={true}\n"
       "b = f32[] parameter(2), parameter_replication={true}",
       "b = f32[] parameter(2), parameter_replication={true}"},
      {"a = f32[] custom-call(), custom_call_target=\"t\", "
       "called_computations={f}\n"
       "b = f32[] custom-call(), custom_call_target=\"t\", "
       "called_computations={f}",
       R"(b = f32[] custom-call(), custom_call_target="t", called_computations={f})"},
      {"a = f32[4] abs(p), control-predecessors={p}\n"
       "b = f32[4] abs(p), control-predecessors={p}",
       "b = f32[4]{0} abs(p), control-predecessors={p}"},
      {"a = pred[4] less-than(p, p), sharding={replicated}\n"
       "b = pred[4] equal-to(p, p), sharding={replicated}",
       "b = pred[4]{0} compare(p, p), direction=EQ, sharding={replicated}"},
      {"a = f32[4] reverse(p), dimensions={0}\n"
       "b = f32[4] reverse(p), dimensions={0}\n, sharding={replicated}",
       "b = f32[4]{0} reverse(p), dimensions={0}, sharding={replicated}"},
      {"a = f32[4] reverse(p), dimensions={0}\n, sharding={replicated}\n"
       "b = f32[4] reverse(p), dimensions={0}",
       "b = f32[4]{0} reverse(p), dimensions={0}"},
  };
  for (const Case& c : kCases) EXPECT_EQ(ReprintLine(c.lines), c.last);

  constexpr std::string_view kFirst = "a = f32[4] reverse(p), dimensions={0}\n";
  EXPECT_THAT(
      ReprintLine(absl::StrCat(kFirst, "b = f32[4] abs(p), dimensions={0}")),
      HasSubstr("abs has no attribute 'dimensions'"));
  EXPECT_THAT(ReprintLine(absl::StrCat(
                  kFirst, "b = f32[4] reverse(p), dimensions={0}\n",
                  ", dimensions={0}")),
              HasSubstr("has 'dimensions' twice"));
  EXPECT_THAT(ReprintLine(absl::StrCat(kFirst, "b = f32[4] reverse(p)")),
              HasSubstr(":5:12: error: reverse needs the attribute"));
}

TEST(SourceMap, PointsAtTheOperandOrTheInstruction) {
  const std::string text = InModule(
      "\tROOT x = () tuple(p, (f32[], s32[]) tuple(p, p), /*a,b*/ f32[4]{0} "
      "%p)\r");
  SourceMap map;
  ASSERT_OK_AND_ASSIGN(auto module, ParseModule(text, {.file_name = "m.hlo",
                                                       .source_map = &map}));
  const absl::Status wrong =
      AtInstruction(InvalidArgument("wrong"), module->entry()->root());
  EXPECT_EQ(map.Locate(wrong, text).message(),
            "m.hlo:4:7: error: wrong\n"
            "\tROOT x = () tuple(p, (f32[], s32[]) tuple(p, p), /*a,b*/ "
            "f32[4]{0} %p)\n\t     ^");
  EXPECT_ERROR(map.Locate(AtOperand(wrong, 0), text), "m.hlo:4:20:");
  EXPECT_ERROR(map.Locate(AtOperand(wrong, 2), text), "m.hlo:4:59:");
  EXPECT_ERROR(map.Locate(AtOperand(wrong, 3), text), "m.hlo:4:7:");
  EXPECT_EQ(map.Locate(InvalidArgument("no site"), text).message(), "no site");
  EXPECT_OK(map.Locate(absl::OkStatus(), text));
}

TEST(SourceMap, ClipsLongLines) {
  const std::string text = Repeat("a", 1000) + "\x1b" + Repeat("b", 1000);
  EXPECT_EQ(ErrorAtOffset(InvalidArgument("here"), "f", text, 1000).message(),
            absl::StrCat("f:1:1001: error: here\n...", Repeat("a", 80), "?",
                         Repeat("b", 79), "...\n", Repeat(" ", 83), "^"));
}

}  // namespace
}  // namespace hlopipe
