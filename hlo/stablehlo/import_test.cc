// What other programs write. What our own export writes is read back by
// round_trip_test.cc.

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/cancellation.h"
#include "hlo/base/status_testing.h"
#include "hlo/eval/evaluator.h"
#include "hlo/io/input.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "hlo/stablehlo/round_trip_testing.h"
#include "hlo/stablehlo/stablehlo.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"

namespace hlopipe {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::UnorderedElementsAre;

// With short names for the commonest types and attributes.
std::string Spelled(std::string_view text) {
  return absl::StrReplaceAll(text, {{"$F", "tensor<f32>"},
                                    {"$I", "tensor<i32>"},
                                    {"$V", "tensor<4xf32>"},
                                    {"$H", "mhlo.frontend_attributes"}});
}

absl::StatusOr<std::unique_ptr<Module>> Read(
    std::string_view text, const ReadStableHloOptions& options = {}) {
  return ReadStableHlo(Spelled(text), options);
}

// As HLO text, or the error.
std::string Import(std::string_view text,
                   const ReadStableHloOptions& options = {}) {
  const auto module = Read(text, options);
  if (!module.ok()) return std::string(module.status().message());
  EXPECT_OK(CheckRoundTrip(**module));
  return PrintModule(**module, {.style = PrintOptions::Style::kShort});
}

std::string Evaluate(std::string_view text,
                     const std::vector<std::string_view>& arguments) {
  const auto module = Read(text);
  if (!module.ok()) return std::string(module.status().message());
  std::vector<Literal> literals;
  literals.reserve(arguments.size());
  for (const std::string_view argument : arguments)
    literals.push_back(ParseLiteral(argument).value());
  return PrintLiteral(EvaluateModule(**module, literals).value());
}

// "opcode{hints}" for each instruction of the entry.
std::vector<std::string> HintsByOpcode(std::string_view text) {
  const std::unique_ptr<Module> module = Read(text).value();
  std::vector<std::string> found;
  for (const Instruction* instruction : module->entry()->instructions())
    found.push_back(absl::StrCat(instruction->opcode(),
                                 instruction->attributes().ToString()));
  return found;
}

// --- Hints.

TEST(ImportTest, HintsReachWhatIsDerivedFromTheirOpAndNothingElse) {
  EXPECT_THAT(HintsByOpcode(R"(
    func.func @main(%x: tensor<1xf32> {$H = {at = "x"}}) -> ($V, tensor<2xf32>) {
      %0 = stablehlo.broadcast_in_dim %x, dims = [0] {$H = {k = "v", on = true}} : (tensor<1xf32>) -> $V
      %1:2 = chlo.top_k(%0, k = 2) {$H = {k = "top"}} : $V -> (tensor<2xf32>, tensor<2xi32>)
      return %0, %1#0 : $V, tensor<2xf32>
    })"),
              ElementsAre(R"(parameter{at="x"})", R"(reshape{k="v",on="true"})",
                          R"(broadcast{k="v",on="true"})", R"(topk{k="top"})",
                          "get-tuple-element{}", "tuple{}"));
}

TEST(ImportTest, AFunctionIsAScopeAndTheModuleIsNot) {
  const std::string hlo = Import(R"(
    module @m attributes {$H = {owner = "me"}} {
      func.func @main(%x: $V) -> $F attributes {$H = {k = "outer", f = "1"}} {
        %c = stablehlo.constant {$H = {k = "inner"}} dense<0.0> : $F
        %0 = stablehlo.reduce(%x init: %c) applies stablehlo.add across dimensions = [0] : ($V, $F) -> $F
        return %0 : $F
      }
    })");
  EXPECT_THAT(hlo, ContainsRegex(
                       "HloModule m, .*frontend_attributes=.owner=\"me\".\n"));
  EXPECT_THAT(
      hlo, HasSubstr(R"(constant(0), frontend_attributes={f="1",k="inner"})"));
  EXPECT_THAT(hlo, ContainsRegex(
                       R"( add\([^=]*frontend_attributes=.f="1",k="outer".)"));
  EXPECT_THAT(hlo, ContainsRegex(
                       R"( reduce\(.*frontend_attributes=.f="1",k="outer".)"));
}

TEST(ImportTest, HintsThatReachNothingAreReported) {
  std::vector<std::string> events, warnings;
  ASSERT_OK(Read(
      R"(
    func.func @main(%x: $V) -> ($V {$H = {result = "r"}}) {
      %0 = builtin.unrealized_conversion_cast %x : $V to $V {$H = {cast = "c"}} loc("named")
      %1 = stablehlo.negate %0 {$H = {kept = "k", number = 1}} : $V
      %2 = call @same(%1) : ($V) -> $V
      return {$H = {return = "t"}} %2 : $V
    }
    func.func private @same(%x: $V) -> $V attributes {$H = {idle = "i"}} {
      return %x : $V
    }
    func.func private @uncalled(%x: $V) -> $V {
      %0 = stablehlo.negate %x {$H = {dead = "d"}} : $V
      return %0 : $V
    })",
      {.on_eliminated =
           [&](const ReadStableHloOptions::EliminatedHint& hint) {
             events.push_back(
                 absl::StrCat(hint.op, " ", hint.key, "=", hint.value));
           },
       .warn = [&](std::string_view text) { warnings.emplace_back(text); }}));
  EXPECT_THAT(events,
              UnorderedElementsAre("named cast=c", "func.return return=t",
                                   "main result=r", "same idle=i",
                                   "stablehlo.negate dead=d"));
  EXPECT_THAT(warnings,
              ElementsAre(HasSubstr("the hint 'number' is left out")));
}

// "op key=value" if it is eliminated, and "op key=winner>loser".
std::vector<std::string> Events(std::string_view text,
                                ReadStableHloOptions options = {}) {
  std::vector<std::string> events;
  options.on_eliminated = [&](const auto& hint) {
    events.push_back(absl::StrCat(hint.op, " ", hint.key, "=", hint.value));
  };
  options.on_overridden = [&](const auto& hint) {
    events.push_back(absl::StrCat(hint.op, " ", hint.key, "=", hint.winner, ">",
                                  hint.loser));
  };
  EXPECT_OK(Read(text, options));
  return events;
}

TEST(ImportTest, AnOpThatOverridesItsFunctionIsReported) {
  EXPECT_THAT(Events(R"(
    func.func @main(%x: $F) -> $F attributes {$H = {k = "outer", same = "1"}} {
      %0 = stablehlo.negate %x {$H = {k = "inner", same = "1"}} : $F
      return %0 : $F
    })"),
              ElementsAre("stablehlo.negate k=inner>outer"));
}

TEST(ImportTest, AStartHasWhatIsSaidOfItsCollective) {
  constexpr std::string_view kText = R"(
    func.func @main(%x: $V) -> $V attributes {$H = {f = "function"}} {
      %0 = "stablehlo.async_start"(%x) ({
      ^bb0(%a: $V):
        %c = "stablehlo.collective_permute"(%a) {source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>,
            mhlo.sharding = "{manual}", $H = {k = "inner"}} : ($V) -> $V
        stablehlo.return %c : $V
      }) {$H = {f = "start", k = "outer"}} : ($V) -> !stablehlo.future<$V>
      %1 = "stablehlo.async_done"(%0) : (!stablehlo.future<$V>) -> $V
      return %1 : $V
    })";
  EXPECT_THAT(Events(kText),
              ElementsAre("stablehlo.async_start k=inner>outer",
                          "stablehlo.async_start f=start>function"));
  EXPECT_THAT(Import(kText),
              ContainsRegex(R"(-start.*manual.*f="start",k="inner")"));
  EXPECT_THAT(
      Import(absl::StrReplaceAll(kText, {{"manual", "devices=[2]0,1"}})),
      HasSubstr("{{unknown}, {devices=[2]0,1}, {unknown}, {unknown}}"));
}

TEST(ImportTest, AnArgumentThatBecomesAConstantKeepsWhatIsSaidOfIt) {
  constexpr std::string_view kText = R"(
    func.func @main(%n: $I {$H = {m = "1"}, mhlo.sharding = "{replicated}"}, %x: tensor<?xi32>) -> $I {
      %0 = call @f(%n, %n) : ($I, $I) -> $I
      %1 = stablehlo.add %0, %n : $I
      return %1 : $I
    }
    func.func private @f(%n: $I {$H = {p = "1"}, mhlo.sharding = "{maximal device=1}"},
                         %unused: $I {$H = {q = "2"}}) -> $I {
      %0 = stablehlo.negate %n : $I
      return %0 : $I
    })";
  const ReadStableHloOptions options = {.input_dims = {{2}},
                                        .leading_constants = {3}};
  const std::string hlo = Import(kText, options);
  EXPECT_THAT(hlo, ContainsRegex(R"(constant.3.*replicated.*m="1")"));
  EXPECT_THAT(hlo, ContainsRegex(R"(constant.3.*maximal device=1.*p="1")"));
  EXPECT_THAT(Events(kText, options), ElementsAre("f q=2"));
}

TEST(ImportTest, ALeadingArgumentKeepsShardysSharding) {
  const std::string hlo = Import(R"(
    sdy.mesh @m = <[], device_ids=[1]>
    func.func @main(%n: $I {sdy.sharding = #sdy.sharding<@m, []>}) -> $I {
      %0 = stablehlo.negate %n : $I
      return %0 : $I
    })",
                                 {.leading_constants = {3}});
  EXPECT_THAT(hlo, ContainsRegex("constant.3.*maximal device=1"));
}

TEST(ImportTest, HintsInACalleeThatOnlyGaveASizeAreReported) {
  EXPECT_THAT(Events(R"(
    func.func @main() -> tensor<?xf32> {
      %n = call @size() : () -> tensor<1xi32>
      %0 = stablehlo.dynamic_iota %n, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>
      return %0 : tensor<?xf32>
    }
    func.func private @size() -> tensor<1xi32> {
      %0 = call @three() {$H = {a = "1"}} : () -> tensor<1xi32>
      return %0 : tensor<1xi32>
    }
    func.func private @three() -> tensor<1xi32> attributes {$H = {b = "2"}} {
      %0 = stablehlo.constant dense<3> : tensor<1xi32>
      return %0 : tensor<1xi32>
    })"),
              ElementsAre("func.call a=1", "stablehlo.constant b=2"));
}

// --- Locations.

TEST(ImportTest, LocationsBecomeMetadataAndStackFrames) {
  const std::string hlo = Import(R"(
    #f = loc("layer"("model.py":7:1 to 8:3))
    #g = loc("train"("model.py":2:4))
    func.func @main(%x: $V loc("inputs['a']")) -> $V {
      %0 = stablehlo.negate %x : $V loc("neg:"("jit(f)/neg"(callsite(#f at #g))))
      %1 = stablehlo.sine %0 : $V loc("jit(f)/sin"(#g))
      %2 = stablehlo.cosine %1 : $V loc(fused["a@f"("b.py":3:4), "b"])
      return %2 : $V
    })");
  for (
      const std::string_view part :
      {R"(inputs__a__.)", R"(parameter(0), metadata={op_name="inputs[\'a\']"})",
       R"(metadata={op_type="neg" op_name="jit(f)/neg" stack_frame_id=2})",
       R"(metadata={op_name="jit(f)/sin" stack_frame_id=1})",
       R"(metadata={op_name="a;b" source_file="b.py" source_line=3 source_column=4})",
       "1 {file_name_id=1 function_name_id=1 line=2 end_line=2 column=4 "
       "end_column=4}",
       "2 {file_name_id=1 function_name_id=2 line=7 end_line=8 column=1 "
       "end_column=3}",
       "2 {file_location_id=2 parent_frame_id=2}"})
    EXPECT_THAT(hlo, HasSubstr(part));
}

TEST(ImportTest, SharedLocationsDoNotMultiply) {
  std::string text = "#c0 = loc(\"f\"(\"a.py\":1:1))\n#u0 = loc(\"n\")\n";
  for (int i = 1; i <= 12; ++i)
    absl::SubstituteAndAppend(&text,
                              "#c$0 = loc(callsite(#c$1 at #c$1))\n"
                              "#u$0 = loc(fused[#u$1, #u$1])\n",
                              i, i - 1);
  ASSERT_OK_AND_ASSIGN(const auto module, Read(text + R"(
    func.func @main(%x: $V loc(#u12)) -> $V {
      %0 = stablehlo.negate %x : $V loc("neg"(#c12))
      return %0 : $V
    })"));
  EXPECT_EQ(module->config().stack_frames.frames.size(), 256);
}

TEST(ImportTest, SharedNamesAreJoinedUpToALimit) {
  const std::string name(2000, 'a');
  ASSERT_OK_AND_ASSIGN(const auto module, Read("#n = loc(\"" + name + R"mlir(")
    func.func @main(%x: $V) -> $V {
      %0 = stablehlo.negate %x : $V loc(fused["b", #n, "c", fused[#n, "d"], fused["e", #n]])
      return %0 : $V
    })mlir"));
  EXPECT_EQ(module->entry()->root()->metadata().fields().op_name,
            absl::StrCat("b;", name, ";c;", name, ";d;e"));
}

// --- The signature.

TEST(ImportTest, ReadsWhatJaxSaysOfMain) {
  const std::string hlo = Import(R"(
    module @jit_f attributes {mhlo.num_partitions = 2 : i32, mhlo.num_replicas = 3 : i32} {
      func.func public @main(
          %a: $V {tf.aliasing_output = 1 : i32, mhlo.sharding = "{devices=[2]<=[2]}"},
          %b: tensor<2x2xf32> {jax.buffer_donor = true, mhlo.layout_mode = "{0,1:T(2)}", mhlo.sharding = ""},
          %c: $V {mhlo.memory_kind = "pinned_host", mhlo.is_same_data_across_replicas = true})
          -> ($V {mhlo.memory_kind = "pinned_host"}, $V {mhlo.sharding = "{devices=[2]1,0}"}) {
        return %c, %a : $V, $V
      }
    })");
  for (
      const std::string_view part :
      {R"(layout={(f32[4]{0}, f32[2,2]{0,1:T(2)}, f32[4]{0:S(5)})->(f32[4]{0:S(5)}, f32[4]{0})})",
       "input_output_alias={ {1}: (0, {}, may-alias) }",
       "buffer_donor={ (1, {}) }", "replica_count=3, num_partitions=2",
       "parameter(0), sharding={devices=[2]<=[2]}",
       "parameter(1), sharding={replicated}", "parameter_replication={true}",
       "sharding={{unknown}, {devices=[2]1,0}}"})
    EXPECT_THAT(hlo, HasSubstr(part));
}

TEST(ImportTest, AResultsShardingLeavesThatOfItsValue) {
  const std::string hlo = Import(R"(
    func.func @main(%x: $V {mhlo.sharding = "{replicated}"}) -> ($V {mhlo.sharding = "{devices=[2]0,1}"}) {
      return %x : $V
    })");
  EXPECT_THAT(hlo, HasSubstr("parameter(0), sharding={replicated}"));
  EXPECT_THAT(hlo, ContainsRegex("ROOT.*index=0, sharding=.devices=.2.0,1"));
}

TEST(ImportTest, GivenSizesFlowThroughCallsAndLoops) {
  constexpr std::string_view kText = R"(
    func.func @main(%x: tensor<?xf32> loc("x"), %y: tensor<?xf32>, %go: tensor<i1>) -> (tensor<?xf32>, tensor<?xf32>) {
      %0 = call @twice(%x) : (tensor<?xf32>) -> tensor<?xf32>
      %1 = call @twice(%y) : (tensor<?xf32>) -> tensor<?xf32>
      %2 = stablehlo.while(%s = %0) : tensor<?xf32> cond {
        stablehlo.return %go : tensor<i1>
      } do {
        %3 = func.call @twice(%s) : (tensor<?xf32>) -> tensor<?xf32>
        stablehlo.return %3 : tensor<?xf32>
      }
      return %2, %1 : tensor<?xf32>, tensor<?xf32>
    }
    func.func private @twice(%x: tensor<?xf32>) -> tensor<?xf32> {
      %0 = stablehlo.add %x, %x : tensor<?xf32>
      return %0 : tensor<?xf32>
    })";
  ASSERT_OK_AND_ASSIGN(const auto module,
                       Read(kText, {.arguments = {{"x", {2}}, {"arg1", {3}}}}));
  EXPECT_EQ(module->entry()->root()->shape().ToString(), "(f32[2], f32[3])");
  EXPECT_EQ(module->Count(Opcode::kAdd), 2);
  EXPECT_ERROR(Read(kText, {.arguments = {{"z", {2}}}}),
               "the name or number 'z'");
  EXPECT_ERROR(Read(kText, {.arguments = {{"x", {2, 2}}}}),
               "cannot have the sizes [2,2]");
}

// --- Regions and calls.

TEST(ImportTest, RegionsCaptureOuterValues) {
  constexpr std::string_view kText = R"(
    func.func @main(%n: $I, %step: $I) -> ($I, $I) {
      %zero = stablehlo.constant dense<0> : $I
      %five = stablehlo.constant dense<5> : $I
      %0 = stablehlo.while(%i = %zero) : $I cond {
        %go = stablehlo.compare LT, %i, %n, SIGNED : ($I, $I) -> tensor<i1>
        stablehlo.return %go : tensor<i1>
      } do {
        %next = "stablehlo.case"(%i) ({
          stablehlo.return %five : $I
        }, {
          %sum = stablehlo.add %i, %step : $I
          stablehlo.return %sum : $I
        }) : ($I) -> $I
        stablehlo.return %next : $I
      }
      %1 = "stablehlo.map"(%n) ({
      ^bb0(%a: $I):
        %2 = stablehlo.multiply %a, %five : $I
        stablehlo.return %2 : $I
      }) {dimensions = array<i64>} : ($I) -> $I
      return %0, %1 : $I, $I
    })";
  EXPECT_EQ(Evaluate(kText, {"s32[] 10", "s32[] 3"}), "( s32[] 11, s32[] 50 )");
  EXPECT_THAT(Import(kText), HasSubstr("= (s32[], s32[], s32[]) while("));
  EXPECT_THAT(Import(absl::StrReplaceAll(kText, {{"%a, %five", "%a, %step"}})),
              HasSubstr("<input>:19:9: error: stablehlo.multiply: in a region "
                        "of stablehlo.map"));
}

TEST(ImportTest, AConstantIsNotCopiedIntoALoopWhoseHintItLacks) {
  EXPECT_THAT(HintsByOpcode(R"(
    func.func @main() {
      %no = stablehlo.constant dense<false> : tensor<i1>
      "stablehlo.while"() ({ stablehlo.return %no : tensor<i1> }, { stablehlo.return }) {$H = {k = "v"}} : () -> ()
      return
    })"),
              ElementsAre("constant{}", R"(while{k="v"})", "tuple{}"));
}

TEST(ImportTest, AReducerFindsAConstantThatABranchHasCaptured) {
  EXPECT_EQ(Evaluate(R"(
    func.func @main(%x: $V, %p: tensor<i1>) -> $F {
      %z = stablehlo.constant dense<0.0> : $F
      %0 = "stablehlo.if"(%p) ({
        %s = stablehlo.reduce(%x init: %z) across dimensions = [0] : ($V, $F) -> $F
        reducer(%a: $F, %b: $F) {
          %m = stablehlo.maximum %b, %z : $F
          %t = stablehlo.add %a, %m : $F
          stablehlo.return %t : $F
        }
        stablehlo.return %s : $F
      }, { stablehlo.return %z : $F }) {$H = {k = "v"}} : (tensor<i1>) -> $F
      return %0 : $F
    })",
                     {"f32[4] {1, -2, 3, -4}", "pred[] true"}),
            "f32[] 4");
}

TEST(ImportTest, AConstantFromFurtherOutStaysOutOfAHintedBranch) {
  ASSERT_OK_AND_ASSIGN(const auto module, Read(R"(
    func.func @main(%x: $F, %p: tensor<i1>) -> $F {
      %z = stablehlo.constant dense<2.0> : $F
      %0 = "stablehlo.if"(%p) ({
        %1 = "stablehlo.if"(%p) ({
          %m = stablehlo.atan2 %x, %z : $F
          stablehlo.return %m : $F
        }, { stablehlo.return %x : $F }) {$H = {k = "v"}} : (tensor<i1>) -> $F
        stablehlo.return %1 : $F
      }, { stablehlo.return %x : $F }) : (tensor<i1>) -> $F
      return %0 : $F
    })"));
  const Instruction* inner = module->entry()->root()->callee(0)->root();
  EXPECT_TRUE(inner->operand(1)->operand(1)->is(Opcode::kConstant));
  EXPECT_FALSE(inner->callee(0)->root()->operand(1)->is(Opcode::kConstant));
}

TEST(ImportTest, SharedAttributesDoNotMultiply) {
  const auto calls = [](std::string_view config) {
    std::string text =
        absl::StrCat("#s = \"", std::string(4096, 's'), "\"\n#a0 = [#s]\n");
    for (int i = 1; i <= 5; ++i)
      absl::SubstituteAndAppend(&text, "#a$0 = [#a$1, #a$1]\n", i, i - 1);
    text += "#same = {a = #a5}\nfunc.func @main() {\n";
    for (int i = 0; i < 200; ++i)
      absl::StrAppend(&text, "stablehlo.custom_call @f() {backend_config = ",
                      absl::Substitute(config, i), "} : () -> ()\n");
    return Read(text + "return\n}").status();
  };
  EXPECT_OK(calls("#same, i = $0"));
  EXPECT_ERROR(calls("{a = #a5, i = $0}"), "too long as text");
  EXPECT_ERROR(Read(R"(
    func.func @main(%x: $F) {
      %0 = "stablehlo.collective_broadcast"(%x) {replica_groups = dense<1> : tensor<4096x1xi64>} : ($F) -> $F
      return
    })"),
               "equal entries");
}

TEST(ImportTest, DeepCallsNeedNoStack) {
  constexpr int kDepth = 100000;
  std::string text;
  for (int i = 0; i < kDepth; ++i)
    absl::SubstituteAndAppend(
        &text, "func.func $0() { call @f$1() : () -> () return }\n",
        i == 0 ? "@main" : absl::StrCat("private @f", i), i + 1);
  absl::StrAppend(&text, "func.func private @f", kDepth, "() { return }");
  ASSERT_OK_AND_ASSIGN(const auto module, ReadStableHlo(text));
  EXPECT_EQ(module->Count(Opcode::kCall), kDepth);
}

TEST(ImportTest, CompositesAndCustomCallsKeepTheirDictionaries) {
  const std::string hlo = Import(R"(
    func.func @main(%x: $V) -> $V {
      %0 = stablehlo.composite "my.op" %x {composite_attributes = {n = 1 : i32}, decomposition = @f} : ($V) -> $V
      %1 = stablehlo.custom_call @ffi(%0) {backend_config = "", mhlo.backend_config = {uplo = 76 : ui8},
          operand_layouts = [dense<0> : tensor<1xindex>], result_layouts = [dense<[0, 1]> : tensor<2xindex>]}
          : ($V) -> tensor<2x2xf32>
      %2 = stablehlo.custom_call @mhlo.erf(%0) {mhlo.attributes = {}, mhlo.version = 1 : i64} : ($V) -> $V
      %3 = stablehlo.constant dense_resource<__elided__> : $V
      return %2 : $V
    }
    func.func private @f(%x: $V) -> $V { return %x : $V })");
  for (
      const std::string_view part :
      {R"(is_composite=true, frontend_attributes={composite.attributes={n = 1 : i32},composite.name="my.op",composite.version="0"})",
       "= f32[2,2]{0,1} custom-call(", "operand_layout_constraints={f32[4]{0}}",
       "api_version=API_VERSION_TYPED_FFI, backend_config={uplo = 76 : ui8}",
       " erf(", "constant({...})"})
    EXPECT_THAT(hlo, HasSubstr(part));
}

// --- Ops that HLO has in another form.

// `op` takes %x and %y and gives `result`.
std::string Apply(std::string_view op, std::string_view x, std::string_view y,
                  std::string_view result) {
  return absl::Substitute(
      "func.func @main(%x: $1, %y: $2) -> $3 { %0 = $0 : ($1, $2) -> $3 return "
      "%0 : $3 }",
      op, x, y, result);
}

TEST(ImportTest, OlderOpsHaveTheirValues) {
  constexpr std::string_view kMatrix = "tensor<2x2xi32>",
                             kRow = "tensor<2xi32>";
  const std::vector<std::string_view> arguments = {"s32[2,2] {{1, 2}, {3, 4}}",
                                                   "s32[2] {1, 0}"};
  const std::pair<std::string_view, std::string_view> kCases[] = {
      {"stablehlo.dot %x, %y", "s32[2] {1, 3}"},
      {R"(stablehlo.einsum %x, %y, config = "ab,a->b")", "s32[2] {1, 2}"},
      {R"("stablehlo.torch_index_select"(%x, %y) {dim = 1, batch_dims = 1})",
       "s32[2] {2, 3}"}};
  for (const auto& [op, expected] : kCases)
    EXPECT_EQ(Evaluate(Apply(op, kMatrix, kRow, kRow), arguments), expected)
        << op;
  EXPECT_EQ(
      Evaluate(
          Apply(
              R"("stablehlo.torch_index_select"(%x, %y) {dim = 0, batch_dims = 0})",
              kMatrix, kRow, kMatrix),
          arguments),
      "s32[2,2] { { 3, 4 }, { 1, 2 } }");
}

TEST(ImportTest, AReducerMayBeWiderThanItsOperands) {
  EXPECT_EQ(Evaluate(Apply(R"("stablehlo.reduce"(%x, %y) ({
    ^bb0(%a: $I, %b: $I):
      %c = stablehlo.add %a, %b : $I
      stablehlo.return %c : $I
    }) {dimensions = array<i64: 0>})",
                           "tensor<2xi8>", "tensor<i8>", "$I"),
                     {"s8[2] {100, 100}", "s8[] 0"}),
            "s32[] 200");
}

TEST(ImportTest, AScatterMayBeWiderThanItsSelection) {
  constexpr std::string_view kText = R"(
    func.func @main(%x: tensor<3xi8>, %s: tensor<2xi8>, %z: tensor<i8>) -> tensor<3xi32> {
      %0 = "stablehlo.select_and_scatter"(%x, %s, %z) ({
      ^bb0(%a: tensor<i8>, %b: tensor<i8>):
        %c = stablehlo.compare GE, %a, %b : (tensor<i8>, tensor<i8>) -> tensor<i1>
        stablehlo.return %c : tensor<i1>
      }, {
      ^bb0(%a: $I, %b: $I):
        %c = stablehlo.add %a, %b : $I
        stablehlo.return %c : $I
      }) {window_dimensions = array<i64: 2>} : (tensor<3xi8>, tensor<2xi8>, tensor<i8>) -> tensor<3xi32>
      return %0 : tensor<3xi32>
    })";
  EXPECT_EQ(Evaluate(kText, {"s8[3] {1, 9, 2}", "s8[2] {100, 100}", "s8[] 0"}),
            "s32[3] {0, 200, 0}");
  EXPECT_THAT(Import(kText), HasSubstr("select-and-scatter("));
}

TEST(ImportTest, OnlyHloConvertsTheImaginaryPartToAPred) {
  constexpr std::string_view kValues = "c64[3] {(0, 1), (2, 0), (0, 0)}";
  EXPECT_EQ(Evaluate(R"(
    func.func @main(%x: tensor<3xcomplex<f32>>) -> tensor<3xi1> {
      %0 = stablehlo.convert %x : (tensor<3xcomplex<f32>>) -> tensor<3xi1>
      return %0 : tensor<3xi1>
    })",
                     {kValues}),
            PrintLiteral(Literal::Vector<bool>({false, true, false})));

  ASSERT_OK_AND_ASSIGN(const auto module, ParseModule(R"(ENTRY main {
    x = c64[3] parameter(0)
    f = f64[3] convert(x)
    ROOT p = pred[3] convert(x)
  })"));
  EXPECT_OK(CheckRoundTrip(*module));
  std::string text;
  ASSERT_OK(PrintStableHlo(*module, {},
                           [&](std::string_view part) { text += part; }));
  // The second is the text as others read it.
  for (const std::string_view prefix : {"hlopipe.", "ignored."}) {
    EXPECT_EQ(
        Evaluate(absl::StrReplaceAll(text, {{"hlopipe.", prefix}}), {kValues}),
        PrintLiteral(Literal::Vector<bool>({true, true, false})));
  }
}

TEST(ImportTest, AQuantizedConstantHasTheBitsOfItsStorage) {
  const auto stored = [](std::string_view value, int bits) {
    return Evaluate(absl::Substitute(R"(
      !q = tensor<2x!quant.uniform<u$1:f32, 0.5>>
      func.func @main() -> !q {
        %0 = stablehlo.constant() {value = dense<$0> : tensor<2xi$1>} : () -> !q
        return %0 : !q
      })",
                                     value, bits),
                    {});
  };
  EXPECT_EQ(stored("[-56, 1]", 8), "u8[2] {200, 1}");
  EXPECT_EQ(stored("-1", 4), "u4[2] {15, 15}");
}

TEST(ImportTest, ReducePrecisionKeepsANanWithoutMantissaBits) {
  EXPECT_EQ(Evaluate(R"(
    func.func @main(%x: $F) -> $F {
      %0 = stablehlo.reduce_precision %x, format = e5m0 : $F
      return %0 : $F
    })",
                     {"f32[] nan"}),
            "f32[] nan");
}

TEST(ImportTest, HloHasNoCollectiveReduce) {
  EXPECT_THAT(Import(R"(
    func.func @main(%x: $F) -> $F {
      %0 = "stablehlo.collective_reduce"(%x) ({
      ^bb0(%a: $F, %b: $F):
        stablehlo.return %a : $F
      }) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : ($F) -> $F
      return %0 : $F
    })"),
              HasSubstr("collective_reduce: HLO has no form for"));
}

TEST(ImportTest, ApproxTopKIsExact) {
  EXPECT_EQ(Evaluate(R"(
    func.func @main(%x: $V, %init: $F) -> tensor<2xf32> {
      %0 = stablehlo.custom_call @ApproxTopK(%x, %init) {called_computations = [@greater],
          mhlo.backend_config = {reduction_dim = 0, top_k = 2}} : ($V, $F) -> tensor<2xf32>
      return %0 : tensor<2xf32>
    }
    func.func @greater(%a: $F, %b: $F) -> tensor<i1> {
      %0 = stablehlo.compare GT, %a, %b : ($F, $F) -> tensor<i1>
      stablehlo.return %0 : tensor<i1>
    })",
                     {"f32[4] {2, 7, 1, 5}", "f32[] -inf"}),
            "f32[2] {7, 5}");
}

TEST(ImportTest, CollectivesAndTransfersGetTheirSteps) {
  const std::string hlo = Import(R"(
    func.func @main(%x: tensor<4x6xf32>, %t: !stablehlo.token) -> (tensor<8x3xf32>, $V) {
      %0 = "stablehlo.all_to_all"(%x) {split_dimension = 1, concat_dimension = 0, split_count = 2,
          replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<4x6xf32>) -> tensor<8x3xf32>
      %1:2 = "stablehlo.recv"(%t) {channel_handle = #stablehlo.channel_handle<handle = 2, type = 1>,
          source_target_pairs = dense<[[0, 1], [1, 0]]> : tensor<2x2xi64>, mhlo.sharding = "{devices=[2]0,1}"}
          : (!stablehlo.token) -> ($V, !stablehlo.token)
      %2 = "stablehlo.cross-replica-sum"(%1#0) {replica_groups = dense<> : tensor<0x0xi64>} : ($V) -> $V
      return %0, %2 : tensor<8x3xf32>, $V
    })");
  EXPECT_THAT(hlo, ContainsRegex(R"(all-to-all.*dimensions=.1.
.*f32.4,2,3.* reshape.*
.*f32.2,4,3.* transpose.*dimensions=.1,0,2.
.*f32.8,3.* reshape)"));
  EXPECT_THAT(
      hlo,
      ContainsRegex(
          R"(recv-done.*channel_id=2, sharding=..devices=.2.0,1., .replicated.., .*_pairs=..0,1.,.1,0..)"));
  EXPECT_THAT(hlo, ContainsRegex("all-reduce.*to_apply=add"));
}

TEST(ImportTest, ReadsMhloAsXlaWritesIt) {
  const std::string hlo = Import(R"(
    func.func @main(%x: tensor<2x3xf32>) -> tensor<3x2xf32> {
      %0 = "mhlo.fusion"(%x) ({
      ^bb0(%p: tensor<2x3xf32>):
        %1 = "mhlo.transpose"(%p) {permutation = dense<[1, 0]> : tensor<2xi64>, xla_shape = "f32[3,2]{0,1}"}
            : (tensor<2x3xf32>) -> tensor<3x2xf32>
        "mhlo.return"(%1) : (tensor<3x2xf32>) -> ()
      }) {fusion_kind = #mhlo<fusion_kind kInput>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
      return %0 : tensor<3x2xf32>
    })");
  EXPECT_THAT(hlo, HasSubstr("= f32[3,2]{0,1} transpose("));
  EXPECT_THAT(hlo, HasSubstr("kind=kInput"));
}

// --- Errors.

TEST(ImportTest, AnErrorNamesItsOpAndLine) {
  const std::pair<std::string_view, std::string_view> kCases[] = {
      {"%0 = \"stablehlo.abs\"(%x) : ($V) -> $F",
       "stablehlo.abs: its type says f32[], but it yields f32[4]"},
      {"%0 = \"stablehlo.add\"(%x) : ($V) -> $V", "takes 2 operands, not 1"},
      {"%0:2 = \"stablehlo.abs\"(%x) : ($V) -> ($V, $V)",
       "has 2 values for f32[4]"},
      {"%0 = \"stablehlo.transpose\"(%x) : ($V) -> $V",
       "'permutation' is missing"},
      {"%0 = \"stablehlo.reverse\"(%x) {dimensions = \"0\"} : ($V) -> $V",
       "'dimensions' must be a list of integers"},
      {"%0 = \"stablehlo.slice\"(%x) {start_indices = array<i64>} : ($V) -> $V",
       "an entry for each of 1 dimensions"},
      {"%0 = \"tosa.abs\"(%x) : ($V) -> $V",
       "tosa.abs: hlopipe does not know this op"},
      {"%0 = stablehlo.convert %x : ($V) -> tensor<*xf32>", "without a rank"},
      {"%0 = call @missing(%x) : ($V) -> $V", "there is no function @missing"},
      {"%0 = call @main(%x) : ($V) -> $V", "the call of @main is recursive"},
      {"%0 = stablehlo.abs %x {mhlo.sharding = \"{devices=[2\"} : $V",
       "mhlo.sharding: "},
      {"%0 = stablehlo.abs %x {hlopipe.shape = \"f32[5]\"} : $V",
       "hlopipe.shape is f32[5]"},
      {"%0 = stablehlo.abs %x {hlopipe.after = array<i64: 7>} : $V",
       "hlopipe.id 7"},
      // The verifier finds these.
      {"%0 = stablehlo.abs %x {mhlo.sharding = \"{devices=[2,1]0,1}\"} : $V",
       "does not suit f32[4]"},
      {"%0 = stablehlo.abs %x {$H = {\"a b\" = \"c\"}} : $V",
       "not a valid key"},
  };
  for (const auto& [line, message] : kCases) {
    const std::string error =
        Import(absl::StrCat("func.func @main(%x: $V) -> $V {\n  ", line,
                            "\n return %x : $V }"),
               {.file_name = "a.mlir"});
    EXPECT_THAT(error, testing::StartsWith("a.mlir:2:3: error: ")) << line;
    EXPECT_THAT(error, HasSubstr(message));
  }
  EXPECT_ERROR(Read("module {}"), "there is no function @main");
  EXPECT_ERROR(Read("func.func @main(%x: $V) -> $F { return %x : $V }"),
               "its function has the result f32[]");
}

TEST(ImportTest, AnErrorInBytecodeNamesTheOpAndItsLocation) {
  ASSERT_OK_AND_ASSIGN(const Input input,
                       Input::Read("hlo/stablehlo/testdata/misfit.mlirbc"));
  const absl::Status status =
      ReadStableHlo(input.contents(), {.file_name = "a.bc"}).status();
  EXPECT_ERROR(status, "a.bc: stablehlo.abs at \"jit(f)/abs\", model.py:7:2: ");
  EXPECT_ERROR(status, "does not suit f32[4]");
  EXPECT_THAT(status.message(), Not(HasSubstr("\n")));
}

TEST(ImportTest, StopsWhenCancelled) {
  Cancellation cancellation;
  cancellation.Cancel();
  EXPECT_TRUE(absl::IsCancelled(
      Read("func.func @main() { return }", {.cancellation = &cancellation})
          .status()));
}

}  // namespace
}  // namespace hlopipe
