#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/status_testing.h"
#include "hlo/io/input.h"
#include "hlo/mlir/text/format.h"
#include "hlo/mlir/text/parser.h"
#include "hlo/mlir/text/printer.h"
#include "hlo/mlir/text/syntax_table.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir {
namespace {

absl::StatusOr<std::string> Reprint(std::string_view text,
                                    const PrintOptions& options = {}) {
  HLOPIPE_ASSIGN_OR_RETURN(const auto tree, ParseText(text, "in"));
  std::string printed;
  PrintText(*tree, options, [&](std::string_view part) { printed += part; });
  return printed;
}

// What stands between `before` and `after` in the print, or the error.
std::string Between(std::string_view text, std::string_view before,
                    std::string_view after, const PrintOptions& options = {}) {
  const auto printed = Reprint(text, options);
  if (!printed.ok()) return std::string(printed.status().message());
  const size_t start = printed->find(before) + before.size();
  return printed->substr(start, printed->rfind(after) - start);
}

std::string WithAttribute(std::string_view attribute) {
  return absl::StrCat("module attributes {a = ", attribute, "} {}");
}
std::string ReprintAttribute(std::string_view attribute) {
  return Between(WithAttribute(attribute), "{a = ", "} {");
}

// The ops start on line 2.
std::string InFunction(std::string_view ops) {
  return absl::StrCat(
      "func.func @f(%arg0: tensor<2xf32>, %arg1: tensor<f32>) {\n", ops,
      "\nreturn\n}");
}
std::string ReprintOps(std::string_view ops) {
  return Between(InFunction(ops), "f32>) {\n    ", "\n    return");
}

std::string Repeated(std::string_view text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

TEST(MlirTextTest, TheUsualAndTheGenericSyntaxSayTheSame) {
  for (const std::string_view name : {"stablehlo", "shardy"}) {
    ASSERT_OK_AND_ASSIGN(
        const Input input,
        Input::Read(absl::StrCat("hlo/mlir/text/testdata/", name, ".mlir")));
    for (const PrintOptions options :
         {PrintOptions{}, {.generic = true}, {.locations = true}}) {
      ASSERT_OK_AND_ASSIGN(const std::string first,
                           Reprint(input.contents(), options));
      ASSERT_OK_AND_ASSIGN(const std::string second, Reprint(first));
      EXPECT_EQ(second, input.contents());
    }
  }
}

TEST(MlirTextTest, TheTreeHasTheGenericNames) {
  EXPECT_EQ(
      Between(InFunction("stablehlo.dot_general %arg0, %arg0, contracting_dims "
                         "= [0] x [0], precision = [HIGH] : (tensor<2xf32>, "
                         "tensor<2xf32>) -> tensor<f32>"),
              "(%arg0, %arg0) ", " : (tensor<2xf32>,", {.generic = true}),
      "{dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = "
      "[0], rhs_contracting_dimensions = [0]>, precision_config = "
      "[#stablehlo<precision HIGH>]}");
}

TEST(MlirTextTest, AliasesLocationsAndResources) {
  ASSERT_OK_AND_ASSIGN(const Input input,
                       Input::Read("hlo/mlir/text/testdata/aliases.mlir"));
  ASSERT_OK_AND_ASSIGN(const std::string printed,
                       Reprint(input.contents(), {.locations = true}));
  EXPECT_EQ(printed, R"mlir(module {
  func.func @main(%arg0: tensor<2xi16> loc(#loc1)) -> tensor<2xi16> attributes {my.hint = [1, 2.500000e+00 : f16, array<i1: true>, #my.thing<(a) -> ">">, dense<[1, 0]> : tensor<2xi8>]} {
    %0 = stablehlo.constant dense<[1, -2]> : tensor<2xi16> loc(#loc4)
    %1 = stablehlo.add %arg0, %0 : tensor<2xi16> loc(#loc6)
    return %1 : tensor<2xi16> loc(unknown)
  } loc(unknown)
} loc(unknown)
#loc1 = loc("x")
#loc2 = loc("model.py":3:4 to :9)
#loc3 = loc("f"(#loc2))
#loc4 = loc(callsite(#loc3 at #loc2))
#loc5 = loc("f.py":1:2 to 5:6)
#loc6 = loc(fused[#loc4, unknown, #loc5])
)mlir");
}

TEST(MlirTextTest, AttributesAndTypesComeBackAsTheyWere) {
  for (const std::string_view attribute : {
           "-9223372036854775808 : i64",
           "18446744073709551615 : ui64",
           "-0.000000e+00 : f32",
           "3.14159274e+00 : f32",
           "3.1415926535897931e+00 : f64",
           "0xFF800000 : f32",
           R"("\\ \0A \C3\A9")",
           R"({"a b", c = @"d e"})",
           "array<i64>",
           "array<f32: 1.0>",
           "dense<> : tensor<2x0xf32>",
           "dense<[0x7FC00001, 1.000000e+00]> : tensor<2xf32>",
           "dense<(1.000000e+00,-2.000000e+00)> : tensor<3xcomplex<f64>>",
           "dense<[[-8], [7]]> : tensor<2x1xi4>",
           "dense<1> : tensor<1000000x1000000xindex>",
           "dense_resource<__elided__> : tensor<9xf8E4M3FN>",
           "affine_map<(i) -> (i)>",
           "loc(callsite(\"a\" at unknown))",
           "#my<thing 1> : i32",
           "#mhlo.rng_distribution<NORMAL>",
           "#sdy<manual_axes{\"x\"}>",
           "#sdy<dim_mapping zz_1>",
           "(tensor<*xf32>, none) -> (() -> ())",
           "tuple<i3, !my.type<1>, memref<2xf32>, tensor<2xf32, \"mine\">>",
           "!stablehlo.future<tensor<f32>>",
           "!quant.uniform<i8:f32, 5.000000e-01:-3>",
           "!quant.uniform<i8:f32:{0:2}, {1.0}>",
       }) {
    EXPECT_EQ(ReprintAttribute(attribute), attribute);
  }
}

TEST(MlirTextTest, OtherSpellingsGiveTheUsualOne) {
  constexpr std::string_view kCases[][2] = {
      {"255 : i8", "-1 : i8"},
      {"1 : i1", "true"},
      {"0x3F80 : bf16", "1.000000e+00 : bf16"},
      {R"("\"\n")", R"("\22\0A")"},
      {"dense<[1, // >\n 1]> : tensor<2xsi32>", "dense<1> : tensor<2xi32>"},
      {"dense<\"0x05\"> : tensor<3xi1>",
       "dense<[true, false, true]> : tensor<3xi1>"},
      {"dense<\"0x010001\"> : tensor<3xi1>",
       "dense<[true, false, true]> : tensor<3xi1>"},
      {"dense<\"0x0F01\"> : tensor<2xi4>", "dense<[-1, 1]> : tensor<2xi4>"},
      {"dense<\"0x0700\"> : tensor<9xi16>", "dense<7> : tensor<9xi16>"},
      {"dense<0.0> : tensor<f8E8M0FNU>",
       "dense<5.877472e-39> : tensor<f8E8M0FNU>"},
      {"dense_resource<absent> : tensor<i8>",
       "dense_resource<__elided__> : tensor<i8>"},
      {R"(#sdy.sharding<@m, [], unreduced=max{"x"}, replicated={"y"}>)",
       R"(#sdy.sharding<@m, [], replicated={"y"}, unreduced=max{"x"}>)"},
      {"#mhlo<\"transpose ADJOINT\">", "#mhlo<transpose ADJOINT>"},
      {"#stablehlo.gather<index_vector_dim = 0, offset_dims = [1],>",
       "#stablehlo.gather<offset_dims = [1]>"},
      {"tensor<?xi8, #mhlo.type_extensions<bounds = [3]>>",
       "tensor<?xi8, #stablehlo.bounds<3>>"},
  };
  for (const auto& [other, usual] : kCases)
    EXPECT_EQ(ReprintAttribute(other), usual);
}

TEST(MlirTextTest, LongConstantsAreHexadecimal) {
  const std::string hex =
      absl::StrCat("dense<\"0x01", Repeated("0F", 100), "\"> : tensor<101xi4>");
  EXPECT_EQ(ReprintAttribute(absl::StrCat("dense<[1", Repeated(", -1", 100),
                                          "]> : tensor<101xi4>")),
            hex);
  EXPECT_EQ(ReprintAttribute(hex), hex);
}

TEST(MlirTextTest, ListsThatWereConstantsAreArrays) {
  EXPECT_EQ(ReprintOps(R"("stablehlo.reverse"(%arg0) {dimensions = dense<0> :
                tensor<1xi64>} : (tensor<2xf32>) -> tensor<2xf32>)"),
            "%0 = stablehlo.reverse %arg0, dims = [0] : tensor<2xf32>");
}

TEST(MlirTextTest, WhatTheUsualSyntaxCannotSayIsGeneric) {
  for (const std::string_view op : {
           R"(%0 = "stablehlo.add"(%arg1) : (tensor<f32>) -> tensor<f32>)",
           R"(%0 = "stablehlo.iota"() : () -> tensor<2xf32>)",
           R"(%0 = "stablehlo.iota"() {iota_dimension = 0 : i32} : () -> f32)",
           R"(%0 = "stablehlo.constant"() {value = 1 : i8} : () -> f32)",
           R"(%0 = "stablehlo.tuple"(%arg1) : (tensor<f32>) -> tuple<>)",
           "\"stablehlo.while\"() ({\n    }) : () -> ()",
           R"("my.op"() : () -> ())",
       }) {
    EXPECT_EQ(ReprintOps(op), op);
  }
}

TEST(MlirTextTest, AReducerWithAHintIsSpelledOut) {
  constexpr std::string_view kReduce =
      R"(%0 = stablehlo.reduce(%arg0 init: %arg1) across dimensions = [0] : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
     reducer(%arg2: tensor<f32>, %arg3: tensor<f32>)  {
      %1 = stablehlo.add %arg2, %arg3 {a.b} : tensor<f32>
      stablehlo.return %1 : tensor<f32>
    })";
  EXPECT_EQ(ReprintOps(kReduce), kReduce);
}

TEST(MlirTextTest, ALineThatRepeatsMayGoOnDifferently) {
  EXPECT_EQ(ReprintOps("shape.shape_of %arg1 : tensor<f32> -> i1\n"
                       "shape.shape_of %arg1 : tensor<f32> -> i1\n, i2"),
            "%0 = shape.shape_of %arg1 : tensor<f32> -> i1\n"
            "    %1:2 = shape.shape_of %arg1 : tensor<f32> -> i1, i2");
  EXPECT_ERROR(Reprint(InFunction("stablehlo.abs %arg1 : tensor<f32>\n"
                                  "stablehlo.abs %arg0 : tensor<f32>")),
               "in:3:15: error: this value has the type tensor<2xf32>, but is "
               "used as tensor<f32>");
}

TEST(MlirTextTest, ErrorsInOpsHaveTheirPlace) {
  EXPECT_EQ(ReprintOps("%0 = stablehlo.abs %0 : f32"),
            "in:2:20: error: %0 is not defined before its use\n"
            "%0 = stablehlo.abs %0 : f32\n"
            "                   ^");
  constexpr std::string_view kCases[][2] = {
      {"%arg0 = arith.constant 1", "2:1: error: %arg0 is defined twice"},
      {"%a:2 = arith.constant 1", "2:1: error: this op has 1 results, but"},
      {"stablehlo.abs %arg1#1 : f32", "2:15: error: %arg1 has no result #1"},
      {"\"a.b\"(%arg1) : () -> ()", "2:1: error: this op has 1 operands, but"},
      {"\"a.b\"() ({%a = arith.constant 1}) : () -> () return %a : i64",
       "2:53: error: %a is not defined"},
      {"func.func @g() { return %arg1 : f32 }",
       "2:25: error: %arg1 is outside"},
      {"return ^bb1:", "2:8: error: a region may have only one block"},
      {"my.op", "2:1: error: the op 'my.op' is unknown"},
      {"vhlo.func_v1", "2:1: error: VHLO is read only as a portable artifact"},
      {"stablehlo.iota dims = 0", "2:16: error: expected 'dim =', but found"},
      {"stablehlo.iota dim = 0 {iota_dimension} : f32",
       "2:1: error: 'iota_dimension' is given twice"},
  };
  for (const auto& [ops, error] : kCases)
    EXPECT_ERROR(Reprint(InFunction(ops)), error);
}

TEST(MlirTextTest, BadAttributesAreRefused) {
  constexpr std::string_view kCases[][2] = {
      {"256 : i8", "out of the range of i8"},
      {"-1 : ui8", "out of the range of ui8"},
      {"18446744073709551616", "more than 64 bits"},
      {"1.5 : i32", "expected an integer"},
      {"0x10000 : f16", "not the bits of f16"},
      {"\"a\n\"", "does not end on its line"},
      {R"("\q")", "no such escape"},
      {"dense<[1, 2, 3]> : tensor<2xi8>", "more than its type's 2"},
      {"dense<[[1, 2], [3]]> : tensor<2x2xi8>", "has 1 elements, but"},
      {"dense<[1]> : tensor<99999999999xi8>", "too short"},
      {"dense<\"0x0102\"> : tensor<99999999999xi8>", "these are 4 digits"},
      {"dense<\"0xG0\"> : tensor<i8>", "not all hexadecimal"},
      {"dense<1> : tensor<?xi8>", "of known sizes"},
      {"dense<1> : tensor<99999999999x99999999999xi8>", "too large"},
      {"tensor<?xi8, #stablehlo.bounds<1, 2>>", "2 bounds"},
      {"#stablehlo.conv<[b, b]x[i, o]->[b, f]>", "each of b, f"},
      {"#stablehlo.conv<raw size = 1>", "'size' is unknown here"},
      {"#stablehlo.dot<size = 1>", "one of lhs_batching_dimensions"},
      {"#sdy.sharding<@m, [], replicated={}, replicated={}>", "given twice"},
      {"#missing", "#missing is defined neither"},
  };
  for (const auto& [attribute, error] : kCases)
    EXPECT_ERROR(Reprint(WithAttribute(attribute)), error);
}

TEST(MlirTextTest, NestingIsLimited) {
  for (const std::string_view opener : {"[", "tuple<", "{a = ", "("}) {
    EXPECT_ERROR(Reprint(WithAttribute(Repeated(opener, 100000))), "nested");
  }
  EXPECT_ERROR(Reprint(Repeated("module {", 100000)), "nested");
  EXPECT_ERROR(Reprint(WithAttribute("tensor<" + Repeated("1x", 65) + "i8>")),
               "more than 64 dimensions");
  EXPECT_ERROR(Reprint("#a = [#b]\n#b = [#a]"),
               "#a is defined by way of itself");
  EXPECT_ERROR(Reprint("#a = 1\n#a = 2"), "#a is defined twice");

  // Each alias is made of the one before it, or of the one after it.
  const auto chain = [](int size, int step, std::string_view open,
                        std::string_view close) {
    std::string text = "#a0 = loc(\"\")\n";
    for (int i = 1; i <= size; ++i)
      absl::StrAppend(&text, "#a", i, " = ", open, "#a", i + step, close, "\n");
    return absl::StrCat(text, "#a", size + 1, " = loc(\"\")");
  };
  for (const int step : {-1, 1}) {
    EXPECT_OK(Reprint(chain(kMaxNesting - 1, step, "loc(\"\"(", "))")));
    EXPECT_ERROR(Reprint(chain(kMaxNesting, step, "loc(\"\"(", "))")),
                 "nested");
  }
  EXPECT_ERROR(Reprint(chain(100000, 1, "loc(", ")")), "nested");
}

TEST(MlirTextTest, AliasesMayNotDoubleWithoutEnd) {
  std::string text = "!t0 = f32\n";
  for (int i = 0; i < 60; ++i)
    absl::StrAppend(&text, "!t", i + 1, " = tuple<!t", i, ", !t", i, ">\n");
  EXPECT_ERROR(Reprint(text), "far longer than the whole text");
}

TEST(MlirTextTest, IsToldFromOtherText) {
  for (const std::string_view text : {
           "module {\n func.func",
           "// A comment.\nmodule @jit_f attributes",
           "#loc1 = loc(\"x\")\n!t = tuple<\ni1>\nmodule attributes {",
           "\"builtin.module\"() ({",
           "func.func @main(",
           "%0:2 = \"my.op\"()",
           "vhlo.func_v1 @main",
       }) {
    EXPECT_TRUE(LooksLikeMlirText(text)) << text;
  }
  for (const std::string_view text : {
           "",
           "HloModule module",
           "module {\n x = f32[] parameter(0)",
           "func.1 (x: f32[]) -> f32[] {",
           "%x = f32[] parameter(0)",
           "# module {\n#name = \"x\"\nname: \"module\"",
           "hlo_module {",
       }) {
    EXPECT_FALSE(LooksLikeMlirText(text)) << text;
  }
}

TEST(MlirTextTest, LinesMayEndInALoneCarriageReturn) {
  constexpr std::string_view kText =
      "// saved\r#a = loc(\"a\")\rfunc.func @main() { // empty\r"
      "  return loc(#b)\r} loc(#a)\r#b = loc(\"b\")\r";
  EXPECT_TRUE(LooksLikeMlirText(kText));
  EXPECT_OK(ParseText(kText, "m.mlir"));
}

TEST(MlirTextTest, FormatsReferOnlyToRowsThatExist) {
  using text_internal::Step;
  const auto check = [](const auto& self, text_internal::Steps steps) -> void {
    for (const Step& step : steps) {
      if (step.nested == nullptr) continue;
      EXPECT_FALSE(step.nested->steps.empty()) << step.text;
      self(self, step.nested->steps);
    }
  };
  const auto for_each_name = [](const auto& row, const auto& visit) {
    for (const std::string_view dialect : absl::StrSplit(row.dialects, ' ')) {
      for (const std::string_view name : absl::StrSplit(row.names, ' '))
        visit(absl::StrCat(dialect, ".", name));
    }
  };
  for (const auto& row : text_internal::OpRows()) {
    for_each_name(row, [&](const std::string& name) {
      check(check, text_internal::FindOpFormat(name)->steps);
    });
  }
  for (const auto& row : text_internal::AttributeRows()) {
    if (!row.stands_for.empty()) continue;
    for_each_name(row, [&](const std::string& name) {
      check(check, text_internal::FindAttributeFormat(name)->steps);
    });
  }
}

}  // namespace
}  // namespace hlopipe::mir
