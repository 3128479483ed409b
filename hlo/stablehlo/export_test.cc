// How each op is spelled is checked by the CHECK lines of testdata/, which
// tests/lit runs, and that XLA reads it by tests/integration.

#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/input.h"
#include "hlo/ir/error_site.h"
#include "hlo/ir/module.h"
#include "hlo/mlir/text/parser.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/round_trip_testing.h"
#include "hlo/stablehlo/stablehlo.h"
#include "hlo/text/parser.h"
#include "hlo/verify/verifier.h"

namespace hlopipe {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view kFamilies[] = {"communication", "control", "data",
                                          "elementwise", "math"};

std::unique_ptr<Module> ReadFamily(std::string_view family) {
  const Input input =
      Input::Read(absl::StrCat("hlo/stablehlo/testdata/", family, ".hlo"))
          .value();
  return ParseModule(input.contents()).value();
}

absl::StatusOr<std::string> Export(const Module& module, bool locations) {
  HLOPIPE_RETURN_IF_ERROR(VerifyModule(module));
  std::string text;
  HLOPIPE_RETURN_IF_ERROR(PrintStableHlo(
      module, {locations}, [&](std::string_view chunk) { text += chunk; }));
  return text;
}

absl::StatusOr<std::string> Export(std::string_view hlo,
                                   bool locations = false) {
  HLOPIPE_ASSIGN_OR_RETURN(const auto module, ParseModule(hlo));
  return Export(*module, locations);
}

int Count(std::string_view text, std::string_view part) {
  const std::vector<std::string_view> pieces = absl::StrSplit(text, part);
  return static_cast<int>(pieces.size()) - 1;
}

TEST(ExportTest, EveryOpcodeIsExportedOrRefused) {
  std::set<Opcode> covered = {Opcode::kScaledDot,
                              Opcode::kUnknown};  // Refused.
  for (const std::string_view family : kFamilies) {
    const std::unique_ptr<Module> module = ReadFamily(family);
    EXPECT_EQ(Export(*module, true).status(), absl::OkStatus());
    for (const Computation* computation : module->computations()) {
      for (const Instruction* instruction : computation->instructions())
        covered.insert(instruction->opcode());
    }
  }
  for (int i = 0; i < kNumOpcodes; ++i)
    EXPECT_TRUE(covered.contains(Opcode(i))) << Name(Opcode(i));
}

// Gives each instruction its own name as a hint, and as its op_name.
std::vector<std::string> TagAll(Module& module) {
  std::vector<std::string> tags;
  for (const Computation* computation : module.computations()) {
    for (Instruction* instruction : computation->instructions()) {
      const std::string& tag = tags.emplace_back(
          absl::StrCat(computation->name(), "/", instruction->name()));
      module.SetAnnotations(
          instruction,
          {Metadata::Get(module.context(), {.op_name = tag}),
           instruction->attributes().With(module.context(), "tag", tag)});
    }
  }
  return tags;
}

// But for the terminators.
void ExpectAllTagged(const mir::Block& block) {
  for (const mir::Op* op = block.first; op != nullptr; op = op->next) {
    EXPECT_EQ(op->Find("mhlo.frontend_attributes") != nullptr, op != block.last)
        << op->name->text;
    for (const mir::Block& region : op->regions) ExpectAllTagged(region);
  }
}

TEST(ExportTest, EveryHintArrivesAndEveryOpHasOne) {
  for (const std::string_view family : kFamilies) {
    const std::unique_ptr<Module> module = ReadFamily(family);
    const std::vector<std::string> tags = TagAll(*module);
    const std::string text = Export(*module, false).value();
    for (const std::string& tag : tags)
      EXPECT_TRUE(absl::StrContains(text, absl::StrCat("tag = \"", tag, "\"")))
          << tag;
    const auto tree = mir::ParseText(text, "").value();
    for (const mir::Op* function = tree->module()->regions[0].first;
         function != nullptr; function = function->next)
      ExpectAllTagged(function->regions[0]);
  }
}

std::string HundredTrues() {
  return absl::StrJoin(std::vector<std::string>(100, "true"), ", ");
}

TEST(ExportTest, RefusesByNameWhatHasNoForm) {
  const std::string deep = absl::StrCat("{a = ", std::string(100000, '['), "}");
  const struct {
    std::string instruction;
    std::string_view message;
  } kCases[] = {
      {"f32[4,4] scaled-dot(x, x, x, x), lhs_contracting_dims={1}, "
       "rhs_contracting_dims={1}",
       "scaled-dot 'y' in main: StableHLO has no form for this opcode"},
      {"pred[4,4,4] bitcast-convert(x)", "no form for the bits of a pred"},
      {"s1[4,4] convert(x), metadata={op_name=\"a/b\"}",
       "convert 'y' in main (from a/b): StableHLO has no type for s1[4,4]"},
      {"f32[4] custom-call(x), custom_call_target=\"c\", window={size=1}",
       "no form for its window"},
      {"f32[4] custom-call(x), custom_call_target=\"c\", "
       "api_version=API_VERSION_TYPED_FFI, backend_config={\"a\": 1}",
       "the typed backend_config is not an MLIR dictionary"},
      {absl::StrCat("f32[4] custom-call(x), custom_call_target=\"c\", "
                    "api_version=API_VERSION_TYPED_FFI, backend_config=\"",
                    deep, "\""),
       "nested"},
      {"s32[4,4] custom-call(x), custom_call_target=\"c\", "
       "output_to_operand_aliasing={{}: (0, {})}",
       "an alias between f32[4,4] and s32[4,4]"},
      {"f32[4,4] custom-call(x), custom_call_target=\"c\", "
       "output_to_operand_aliasing={{}: (1, {})}",
       "operand 1, which does not exist"},
      {"f32[4,4] custom-call(x), custom_call_target=\"c\", "
       "output_to_operand_aliasing={{}: (0, {0})}",
       "no part of f32[4,4]"},
      {"(f32[4,4], s32[]) custom-call(x), custom_call_target=\"c\", "
       "output_to_operand_aliasing={{2}: (0, {})}",
       "no part of (f32[4,4], s32[])"},
      {"(f32[4,4], bf16[8,4]) all-gather-start(x), dimensions={0}, "
       "replica_groups={{0,1}} "
       "z = f32[8,4] all-gather-done(y)",
       "its floats of different precision"},
      {"(f32[4,4], f32[4,4], u32[]) copy-start(x)", "straight to copy-done"},
      {"f32[4,4] collective-broadcast(x), replica_groups={{0,1},{2}}",
       "replica_groups of different sizes"},
      {"f32[4,4] collective-broadcast(x), "
       "replica_groups=[1,1000000000]<=[1000000000]",
       "more than 1048576 devices"},
      {"f32[<=2,<=8] reshape(x)", "one dynamic dimension"},
      {"token[] after-all(x)", "an operand that is not a token"},
      {"f32[<=4,4] opt-barrier(x)", "a dimension that changes"},
      {"f32[<=4,4,2] broadcast(x), dimensions={0,1}",
       "a dimension that changes"},
      {"(f32[<=4,4]) tuple(x), frontend_attributes={k=1}",
       "a dimension that changes"},
      {"u64[4] rng-get-and-update-state(), delta=1", "two u64"},
      {"f32[4,4] all-to-all(x), dimensions={0}, replica_groups={{0,1,2}}",
       "splitting 4 elements among 3 devices"},
      {"f32[8,4] all-gather(x), dimensions={0}, replica_groups={{1,2}}",
       "leave out a device"},
  };
  for (const auto& [instruction, message] : kCases) {
    const absl::Status status =
        Export(absl::StrCat("ENTRY main {\n x = f32[4,4] parameter(0)\n y = ",
                            instruction, "\n}"))
            .status();
    EXPECT_THAT(status.message(), HasSubstr(message));
    EXPECT_EQ(GetErrorSite(status).instruction_id, 1) << message;
  }
}

TEST(ExportTest, RefusesOperandsThatOnlyHloAllows) {
  constexpr std::string_view kStart = R"(
    sum { a = f32[] parameter(0) b = f32[] parameter(1) c = f32[] add(a, b) }
    same { a = f32[<=4] parameter(0) }
    ENTRY main {
      x = f32[4] parameter(0)  i = s32[4] parameter(1)  none = f32[0] parameter(2)
      t = token[] after-all()  pair = (f32[4], token[]) tuple(x, t)
      y = )";
  const std::pair<std::string_view, std::string_view> kCases[] = {
      {"(f32[4], s32[4]) all-reduce(x, i), to_apply=sum", "than its reducer"},
      {"s32[2] reduce-scatter(i), dimensions={0}, to_apply=sum",
       "than its reducer"},
      {"f32[0] all-gather(none), dimensions={0}", "an empty dimension"},
      {"f32[<=4] call(x), to_apply=same", "a dimension that changes"},
      {"(f32[4], token[]) copy(pair)", "a token among its data"},
      {"token[] outfeed(pair, t)", "a token among its data"},
      {"(f32[<=4], token[]) infeed(t)", "a dynamic dimension among its data"},
      {"(f32[4], token[]) add-dependency(pair, t)", "its tuple operand"},
      {"(s32[4], pred[4]) rng-bit-generator(i), algorithm=rng_default",
       "integers or floats"},
      {"f32[4] collective-broadcast(x, s32[1] constant({0})), "
       "has_dynamic_root=true",
       "no form for its has_dynamic_root"},
      {"(f32[8], f32[]) all-gather(x, f32[] constant(0)), dimensions={0}",
       "no form for its last operand, which only orders it"},
      {"((f32[4]), ()) add-start(x)  u = ((f32[4], f32[4]), ()) "
       "add-update(y, x)  d = f32[4] add-done(u)",
       "no form for operands or results that are bound later"},
  };
  for (const auto& [instruction, message] : kCases) {
    const absl::Status status =
        Export(absl::StrCat(kStart, instruction, "}")).status();
    EXPECT_THAT(status.message(), HasSubstr("'y' in main")) << instruction;
    EXPECT_THAT(status.message(), HasSubstr(message));
  }
}

// Each computation branches to the one before it; on one side, or on both.
std::string NestedConditionals(int depth, bool both_sides) {
  std::string text = "c0 { p = pred[] parameter(0) }\n";
  for (int i = 1; i <= depth; ++i)
    absl::SubstituteAndAppend(&text, R"(c$0 {
      p = pred[] parameter(0)
      q = pred[] conditional(p, p, p), true_computation=c$1, false_computation=c$2
    })",
                              i, i - 1, both_sides ? i - 1 : 0);
  return text;
}

TEST(ExportTest, DeepOrSharedRegionsBecomeCalls) {
  for (const bool both_sides : {false, true}) {
    const std::string text =
        Export(NestedConditionals(10000, both_sides)).value();
    EXPECT_EQ(Count(text, "stablehlo.if"), 10000);
    EXPECT_THAT(text, Not(HasSubstr(std::string(100, ' '))));
    EXPECT_EQ(CheckRoundTrip(
                  *ParseModule(NestedConditionals(100, both_sides)).value()),
              absl::OkStatus());
  }
}

TEST(ExportTest, RegionsOfAnOpForEachOperandDoNotMultiply) {
  constexpr int kDepth = 30;
  std::string text =
      "c0 { p = f32[] parameter(0) q = f32[] parameter(1) s = f32[] add(p, q) "
      "}\n";
  for (int i = 1; i <= kDepth; ++i)
    absl::SubstituteAndAppend(&text, R"(c$0 {
      p = f32[] parameter(0)
      q = f32[] parameter(1)
      start = (f32[], f32[]) all-reduce-start(p, q), replica_groups={}, to_apply=c$1
      done = (f32[], f32[]) all-reduce-done(start)
      first = f32[] get-tuple-element(done), index=0
    })",
                              i, i - 1);
  EXPECT_LE(Count(Export(text).value(), "stablehlo.all_reduce"), 4 * kDepth);
}

TEST(ExportTest, EachArrayOfAConstantKeepsItsSharding) {
  const std::string text =
      Export(
          absl::StrCat(R"(ENTRY main {
    pair = (f32[], pred[101]) constant((1, {false, )",
                       HundredTrues(),
                       R"(})), sharding={{maximal device=1}, {maximal device=2}}
    zero = s32[] constant(0)
    all = tuple(pair, zero)
  })"))
          .value();
  EXPECT_THAT(text, ContainsRegex("constant[^\n]*device=1"));
  EXPECT_THAT(text, ContainsRegex("constant[^\n]*device=2"));
}

TEST(ExportTest, ArraysOfOneOpKeepTheirOwnPrecisions) {
  EXPECT_THAT(Export(R"(less {
    a = f32[] parameter(0) b = f32[] parameter(1) c = bf16[] parameter(2) d = bf16[] parameter(3)
    before = pred[] compare(a, b), direction=LT
  }
  both {
    a = f32[] parameter(0) b = bf16[] parameter(1) c = f32[] parameter(2) d = bf16[] parameter(3)
    sums = tuple(a, d)
  }
  ENTRY main {
    x = f32[4] parameter(0) y = bf16[4] parameter(1) i = f32[] parameter(2) j = bf16[] parameter(3)
    sorted = (f32[4], bf16[4]) sort(x, y), dimensions={0}, to_apply=less
    reduced = (f32[], bf16[]) reduce(x, y, i, j), dimensions={0}, to_apply=both
    gathered = (f32[8], bf16[8]) all-gather(x, y), dimensions={0}, replica_groups={{0,1}}
    all = tuple(sorted, reduced, gathered)
  })")
                  .value(),
              Not(HasSubstr("convert")));
}

TEST(ExportTest, TaggedElementsDoNotRepeatALargeTuple) {
  constexpr int kSize = 1000;
  std::string hlo = absl::StrCat(
      "ENTRY main {\n p = (",
      absl::StrJoin(std::vector<std::string>(kSize, "f32[]"), ", "),
      ") parameter(0)\n");
  for (int i = 0; i < kSize; ++i)
    absl::SubstituteAndAppend(&hlo,
                              "e$0 = f32[] get-tuple-element(p), index=$0, "
                              "frontend_attributes={k=1}\n",
                              i);
  const std::string text = Export(hlo + "}").value();
  EXPECT_EQ(Count(text, "get_tuple_element"), kSize);
  EXPECT_LT(text.size(), 400 * kSize);
  EXPECT_EQ(CheckRoundTrip(*ParseModule(hlo + "}").value()), absl::OkStatus());
}

TEST(ExportTest, ManyPredsAreListed) {
  const std::string text =
      Export(absl::StrCat("ENTRY main { c = pred[101] constant({false, ",
                          HundredTrues(), "}) }"))
          .value();
  // Versions of MLIR differ in how they pack bits into hexadecimal.
  EXPECT_THAT(text, HasSubstr("dense<[false, true, "));
}

TEST(ExportTest, EndlessStacksAreCut) {
  const std::unique_ptr<Module> module =
      ParseModule("ENTRY main { c = f32[] constant(1) }").value();
  module->mutable_config().stack_frames = {
      {"a.py"}, {"f"}, {{1, 1}}, {{.location_id = 1, .parent_frame_id = 1}}};
  module->SetAnnotations(
      module->entry()->root(),
      {Metadata::Get(module->context(), {.stack_frame_id = 1})});
  EXPECT_EQ(Count(Export(*module, true).value(), "callsite("), 99);
}

}  // namespace
}  // namespace hlopipe
