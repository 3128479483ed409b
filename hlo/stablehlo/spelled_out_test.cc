// What StableHLO has and HLO lacks: CHLO, symbolic shapes and quantized types.

#include <cmath>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "absl/types/span.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/eval/evaluator.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "hlo/stablehlo/stablehlo.h"

namespace hlopipe {
namespace {

using Options = ReadStableHloOptions;

Literal Floats(Dims dims, absl::Span<const float> values) {
  return Literal::Array<float>(dims, values);
}

// The elements to four digits, as "1 2; 3" for a tuple of two arrays.
std::string Digits(const Literal& value) {
  std::vector<std::string> parts;
  for (const Literal& element : value.elements())
    parts.push_back(Digits(element));
  if (value.is_tuple()) return absl::StrJoin(parts, "; ");
  for (int64_t i = 0; i < value.element_count(); ++i)
    parts.push_back(absl::StrCat(std::round(value.GetDouble(i) * 1e4) / 1e4));
  return absl::StrJoin(parts, " ");
}

// What the program gives, or the error. Its sizes are those of `arguments`.
std::string Outcome(std::string_view text, absl::Span<const Literal> arguments,
                    Options options = {}) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Dims dims = arguments[i].dims();
    options.arguments.push_back(
        {absl::StrCat(options.arguments.size()), {dims.begin(), dims.end()}});
  }
  const absl::StatusOr<std::unique_ptr<Module>> module =
      ReadStableHlo(text, options);
  if (!module.ok()) return std::string(module.status().message());
  const absl::StatusOr<Literal> value = EvaluateModule(**module, arguments);
  return value.ok() ? Digits(*value) : std::string(value.status().message());
}

// Those of the entry, in order.
std::string Opcodes(std::string_view text, const Options& options = {}) {
  const absl::StatusOr<std::unique_ptr<Module>> module =
      ReadStableHlo(text, options);
  if (!module.ok()) return std::string(module.status().message());
  std::vector<std::string_view> names;
  for (const Instruction* x : (*module)->entry()->instructions())
    names.push_back(Name(x->opcode()));
  return absl::StrJoin(names, " ");
}

void ExpectHintOnEveryPiece(std::string_view text) {
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Module> module,
                       ReadStableHlo(text));
  int pieces = 0;
  for (const Instruction* x : module->entry()->instructions()) {
    if (x->is(Opcode::kParameter)) continue;
    ++pieces;
    EXPECT_EQ(x->attributes().Find("k"), "v") << x->name();
    EXPECT_EQ(x->metadata().fields().op_name, "here") << x->name();
  }
  EXPECT_GT(pieces, 0);
}

// --- CHLO.

std::string Elementwise(std::string_view op, std::string_view result = "f32") {
  return absl::Substitute(R"(
    func.func @main(%x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2x$1> {
      %r = "chlo.$0 {mhlo.frontend_attributes = {k = "v"}}
          : (tensor<2xf32>$2) -> tensor<2x$1> loc("here")
      return %r : tensor<2x$1>
    })",
                          op, result,
                          op.ends_with("%y)") ? ", tensor<2xf32>" : "");
}

TEST(ChloTest, FunctionsGiveTheirValuesAndKeepTheirHints) {
  const std::string_view cases[][2] = {
      {"atan\"(%x)", "0.4636 -0.245"},
      {"bessel_i1e\"(%x)", "0.1564 -0.0981"},
      {"digamma\"(%x)", "-1.9635 2.9141"},
      {"erf_inv\"(%x)", "0.4769 -0.2253"},
      {"erfc\"(%x)", "0.4795 1.2763"},
      {"lgamma\"(%x)", "0.5724 1.5896"},
      {"square\"(%x)", "0.25 0.0625"},
      {"tan\"(%x)", "0.5463 -0.2553"},
      {"polygamma\"(%y, %y)", "-0.4041 0.1189"},
      {"zeta\"(%y, %y)", "0.6449 0.0771"},
      {"broadcast_zeta\"(%y, %y)", "0.6449 0.0771"},
      {"broadcast_subtract\"(%x, %y)", "-1.5 -3.25"},
  };
  for (const auto& [op, values] : cases) {
    SCOPED_TRACE(op);
    EXPECT_EQ(Outcome(Elementwise(op),
                      {Floats({2}, {0.5, -0.25}), Floats({2}, {2, 3})}),
              values);
    ExpectHintOnEveryPiece(Elementwise(op));
  }
}

TEST(ChloTest, TellsInfinitiesApart) {
  const Literal x = Floats({2}, {INFINITY, -INFINITY});
  EXPECT_EQ(Outcome(Elementwise("is_inf\"(%x)", "i1"), {x, x}), "1 1");
  EXPECT_EQ(Outcome(Elementwise("is_pos_inf\"(%x)", "i1"), {x, x}), "1 0");
  EXPECT_EQ(Outcome(Elementwise("is_neg_inf\"(%x)", "i1"), {x, x}), "0 1");
}

TEST(ChloTest, BroadcastsAsNumPyDoesOrAlongTheGivenDimensions) {
  EXPECT_EQ(Outcome(R"(
    func.func @main(%m: tensor<?x1xf32>, %v: tensor<?xf32>)
        -> (tensor<?x?xf32>, tensor<?x1xf32>, tensor<?x?xf32>) {
      %a = chlo.broadcast_add %m, %v
          : (tensor<?x1xf32>, tensor<?xf32>) -> tensor<?x?xf32>
      %b = chlo.broadcast_add %m, %v {broadcast_dimensions = array<i64: 0>}
          : (tensor<?x1xf32>, tensor<?xf32>) -> tensor<?x1xf32>
      %p = chlo.broadcast_compare %m, %v
          {comparison_direction = #chlo<comparison_direction LT>}
          : (tensor<?x1xf32>, tensor<?xf32>) -> tensor<?x?xi1>
      %k = "chlo.constant_like"(%v) <{value = 7.0 : f32}>
          : (tensor<?xf32>) -> tensor<?xf32>
      %c = chlo.broadcast_select %p, %k, %m
          : (tensor<?x?xi1>, tensor<?xf32>, tensor<?x1xf32>) -> tensor<?x?xf32>
      return %a, %b, %c : tensor<?x?xf32>, tensor<?x1xf32>, tensor<?x?xf32>
    })",
                    {Floats({2, 1}, {1, 15}), Floats({2}, {10, 20})}),
            "11 21 25 35; 11 35; 7 7 15 7");
}

TEST(ChloTest, AConstantLikeABoundedArrayHasItsSize) {
  EXPECT_EQ(Outcome(R"(
    !b = tensor<?xf32, #stablehlo.bounds<3>>
    func.func @main(%x: tensor<3xf32>, %n: tensor<i32>) -> !b {
      %b = stablehlo.set_dimension_size %x, %n, dim = 0
          : (tensor<3xf32>, tensor<i32>) -> !b
      %k = "chlo.constant_like"(%b) <{value = 7.0 : f32}> : (!b) -> !b
      return %k : !b
    })",
                    {Floats({3}, {0, 0, 0}), Literal::Scalar<int32_t>(2)}),
            "7 7");
}

TEST(ChloTest, ComplexNumbers) {
  EXPECT_EQ(Outcome(R"(
    func.func @main(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
      %z = "chlo.constant_like"(%x)
          <{value = #complex.number<:f32 3.0, 2.0> : complex<f32>}>
          : (tensor<f32>) -> tensor<complex<f32>>
      %s = chlo.square %z : tensor<complex<f32>> -> tensor<complex<f32>>
      %c = chlo.conj %s : tensor<complex<f32>> -> tensor<complex<f32>>
      %re = stablehlo.real %c : (tensor<complex<f32>>) -> tensor<f32>
      %im = stablehlo.imag %c : (tensor<complex<f32>>) -> tensor<f32>
      return %re, %im : tensor<f32>, tensor<f32>
    })",
                    {Floats({}, {0})}),
            "5; -12");
}

// As in a portable artifact, where the hints have moved into the attributes.
TEST(ChloTest, ACompositeIsTheOpThatItNames) {
  constexpr std::string_view kText = R"(
    func.func @main(%x: tensor<f32>) -> tensor<f32> {
      %y = stablehlo.composite "chlo.erf" %x {
          composite_attributes = {mhlo.frontend_attributes = {k = "v"}},
          decomposition = @impl, version = 1 : i32}
          : (tensor<f32>) -> tensor<f32> loc("here")
      return %y : tensor<f32>
    }
    func.func private @impl(%x: tensor<f32>) -> tensor<f32> {
      return %x : tensor<f32>
    })";
  EXPECT_EQ(Opcodes(kText), "parameter erf");
  ExpectHintOnEveryPiece(kText);
  EXPECT_EQ(
      Opcodes(absl::StrReplaceAll(kText, {{"version = 1", "version = 2"}})),
      "parameter call");
}

// --- Symbolic shapes.

// As jax.export writes `jnp.arange(b) + x`, with a loop around the sum.
constexpr std::string_view kExported = R"(
  func.func @main(%x: tensor<?xf32> loc("x")) -> tensor<?xf32> {
    %b = stablehlo.get_dimension_size %x, dim = 0
        {mhlo.frontend_attributes = {k = "v"}} : (tensor<?xf32>) -> tensor<i32>
    %two = stablehlo.constant dense<2> : tensor<i32>
    %ok = stablehlo.compare GE, %b, %two
        : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.custom_call @shape_assertion(%ok, %b, %two)
        {error_message = "b is {0}, below {1}", has_side_effect = true}
        : (tensor<i1>, tensor<i32>, tensor<i32>) -> ()
    %y = call @f(%b, %x) : (tensor<i32>, tensor<?xf32>) -> tensor<?xf32>
    return %y : tensor<?xf32>
  }
  func.func private @f(%b: tensor<i32> {jax.global_constant = "b"},
                       %x: tensor<?xf32>) -> tensor<?xf32> {
    %dims = stablehlo.reshape %b : (tensor<i32>) -> tensor<1xi32>
    %zero = stablehlo.constant dense<0> : tensor<i32>
    %r:2 = stablehlo.while(%i = %zero, %y = %x) : tensor<i32>, tensor<?xf32>
    cond {
      %more = stablehlo.compare LT, %i, %b
          : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %more : tensor<i1>
    } do {
      %one = stablehlo.constant dense<1> : tensor<i32>
      %next = stablehlo.add %i, %one : tensor<i32>
      %iota = stablehlo.dynamic_iota %dims, dim = 0
          : (tensor<1xi32>) -> tensor<?xf32>
      %sum = stablehlo.add %y, %iota : tensor<?xf32>
      stablehlo.return %next, %sum : tensor<i32>, tensor<?xf32>
    }
    return %r#1 : tensor<?xf32>
  })";

TEST(SymbolicTest, SizesReachFunctionsAndLoops) {
  EXPECT_EQ(Outcome(kExported, {Floats({3}, {1, 1, 1})}), "1 4 7");
  EXPECT_EQ(Outcome(kExported, {Floats({2}, {1, 1})}), "1 3");
}

TEST(SymbolicTest, ASizeStaysOutsideALoopWhoseHintsItLacks) {
  std::string text(kExported);
  text.insert(text.find("cond {"),
              R"(attributes {mhlo.frontend_attributes = {k = "v"}} )");
  EXPECT_EQ(Outcome(text, {Floats({3}, {1, 1, 1})}), "1 4 7");
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Module> module,
                       ReadStableHlo(text, {.arguments = {{"0", {3}}}}));
  int loops = 0;
  for (const Computation* computation : module->computations()) {
    for (const Instruction* x : computation->instructions()) {
      if (!x->is(Opcode::kWhile)) continue;
      ++loops;
      const Instruction* limit = x->callee(0)->root()->operand(1);
      EXPECT_TRUE(limit->is(Opcode::kGetTupleElement));
    }
  }
  EXPECT_EQ(loops, 1);
}

TEST(SymbolicTest, TheArithmeticOfSizesGoesAndItsHintsAreReported) {
  std::vector<std::string> eliminated;
  const auto note = [&](const Options::EliminatedHint& hint) {
    eliminated.push_back(absl::StrCat(hint.op, " ", hint.key));
  };
  EXPECT_EQ(
      Opcodes(kExported, {.arguments = {{"x", {3}}}, .on_eliminated = note}),
      "parameter call");
  EXPECT_EQ(absl::StrJoin(eliminated, ", "), "stablehlo.get_dimension_size k");
}

TEST(SymbolicTest, AFailedAssertionShowsItsValues) {
  EXPECT_ERROR(ReadStableHlo(kExported, {.arguments = {{"0", {1}}}}),
               "b is 1, below 2");
}

TEST(SymbolicTest, SaysWhichArgumentsNeedSizes) {
  EXPECT_ERROR(ReadStableHlo(kExported),
               "the sizes of argument 0 ('x', f32[?]) must be given");
}

// `body` makes %r, of the rank `result`, from %x, a ?x?xf32, and %i, an i32.
std::string Dynamic(std::string_view body, std::string_view result = "?x?") {
  return absl::Substitute(R"(
    !m = tensor<?x?xf32>
    !v = tensor<2xi32>
    func.func @main(%x: !m, %i: tensor<i32>) -> tensor<$1xf32> {
      %index = shape.shape_of %x : !m -> tensor<2xindex>
      %shape = arith.index_cast %index : tensor<2xindex> to !v
      %zeros = stablehlo.constant dense<0> : !v
      %ones = stablehlo.constant dense<1> : !v
      %less = stablehlo.subtract %shape, %ones : !v
      %zero = stablehlo.constant dense<0.0> : tensor<f32>
      $0
      return %r : tensor<$1xf32>
    }
    func.func private @add(%a: tensor<f32>, %b: tensor<f32>) -> tensor<f32> {
      %c = stablehlo.add %a, %b : tensor<f32>
      stablehlo.return %c : tensor<f32>
    })",
                          body, result);
}

std::string OnMatrix(std::string_view body, std::string_view result = "?x?") {
  return Outcome(Dynamic(body, result), {Floats({2, 3}, {1, 2, 3, 4, 6, 5}),
                                         Literal::Scalar<int32_t>(1)});
}

TEST(SymbolicTest, DynamicOpsBecomeStaticOnes) {
  EXPECT_EQ(OnMatrix(R"(%r = stablehlo.real_dynamic_slice %x, %ones, %shape,
      %ones : (!m, !v, !v, !v) -> !m)"),
            "6 5");
  EXPECT_EQ(OnMatrix(R"(%r = stablehlo.dynamic_pad %x, %zero, %zeros, %less,
      %zeros : (!m, tensor<f32>, !v, !v, !v) -> !m)"),
            "1 2 3 0 0 4 6 5 0 0 0 0 0 0 0");
  EXPECT_EQ(OnMatrix(R"(%r = stablehlo.dynamic_broadcast_in_dim %zero, %less,
      dims = [] : (tensor<f32>, !v) -> !m)"),
            "0 0");
  EXPECT_EQ(OnMatrix(R"(%r = "stablehlo.dynamic_gather"(%x, %ones, %less) {
      dimension_numbers = #stablehlo.gather<offset_dims = [0, 1],
          start_index_map = [0, 1], index_vector_dim = 0>} : (!m, !v, !v) -> !m)"),
            "6 5");
}

TEST(SymbolicTest, ASliceMayMoveAtRunTime) {
  constexpr std::string_view kSlice = R"(
      %at = stablehlo.broadcast_in_dim %i, dims = [] : (tensor<i32>) -> !v
      %end = stablehlo.$0 %at, %less : !v
      %r = stablehlo.real_dynamic_slice %x, %at, %end, %ones
          : (!m, !v, !v, !v) -> !m)";
  EXPECT_EQ(OnMatrix(absl::Substitute(kSlice, "add")), "6 5");
  EXPECT_ERROR(ReadStableHlo(Dynamic(absl::Substitute(kSlice, "multiply")),
                             {.arguments = {{"0", {2, 3}}}}),
               "the limit must be the start plus");
}

TEST(SymbolicTest, SizesFromOtherDialects) {
  EXPECT_EQ(OnMatrix(R"(
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %both = shape.const_shape [1, 3] : tensor<2xindex>
      %joint = shape.broadcast %index, %both
          : tensor<2xindex>, tensor<2xindex> -> tensor<2xindex>
      %all = shape.num_elements %joint : tensor<2xindex> -> index
      %rows = tensor.dim %x, %c0 : !m
      %columns = tensor.extract %index[%c1] : tensor<2xindex>
      %half = arith.divui %all, %rows : index
      %n = arith.addi %half, %columns : index
      %dims = tensor.from_elements %n : tensor<1xindex>
      %r = stablehlo.dynamic_reshape %x, %dims
          : (!m, tensor<1xindex>) -> tensor<?xf32>)",
                     "?"),
            "1 2 3 4 6 5");
}

TEST(SymbolicTest, CustomCallsOfJax) {
  EXPECT_EQ(OnMatrix(R"(
      %k = stablehlo.get_dimension_size %x, dim = 0 : (!m) -> tensor<i32>
      %r, %at = stablehlo.custom_call @stablehlo.dynamic_top_k(%x, %k)
          : (!m, tensor<i32>) -> (!m, tensor<?x?xi32>))"),
            "3 2 6 5");
  EXPECT_EQ(OnMatrix(R"(
      %pad = stablehlo.constant dense<0> : tensor<2x2xi32>
      %r = stablehlo.custom_call @stablehlo.dynamic_reduce_window(
          %x, %zero, %less, %ones, %ones, %ones, %pad)
          {called_computations = [@add]}
          : (!m, tensor<f32>, !v, !v, !v, !v, tensor<2x2xi32>) -> !m)"),
            "3 5 10 11");
}

TEST(SymbolicTest, AnyCustomCallMayTakeTheShapesOfItsResults) {
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Module> module,
                       ReadStableHlo(Dynamic(R"(
      %r = stablehlo.custom_call @mine(%x, %less) {
          indices_of_shape_operands = dense<[1]> : tensor<1xi64>,
          operand_layouts = [dense<[0, 1]> : tensor<2xindex>,
                             dense<0> : tensor<1xindex>],
          result_layouts = [dense<[1, 0]> : tensor<2xindex>]} : (!m, !v) -> !m)"),
                                     {.arguments = {{"0", {2, 3}}}}));
  EXPECT_EQ(module->entry()->root()->shape().ToString(), "f32[1,2]");
  EXPECT_EQ(module->entry()->root()->operands().size(), 1);
  EXPECT_EQ(Opcodes(R"(
    func.func @main() -> tuple<tensor<?xf32>, tensor<?xf32>> {
      %n = stablehlo.constant dense<2> : tensor<1xi64>
      %r = stablehlo.custom_call @mine(%n, %n)
          {indices_of_shape_operands = dense<[0, 1]> : tensor<2xi64>}
          : (tensor<1xi64>, tensor<1xi64>)
          -> tuple<tensor<?xf32>, tensor<?xf32>>
      return %r : tuple<tensor<?xf32>, tensor<?xf32>>
    })"),
            "custom-call");
}

TEST(SymbolicTest, AFunctionMayReturnASize) {
  EXPECT_EQ(Outcome(R"(
    func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
      %dims = call @shape(%x) : (tensor<?xf32>) -> tensor<1xindex>
      %one = stablehlo.constant dense<1.0> : tensor<f32>
      %zero = stablehlo.constant dense<0.0> : tensor<f32>
      %r = stablehlo.rng %one, %zero, %dims, distribution = NORMAL
          : (tensor<f32>, tensor<f32>, tensor<1xindex>) -> tensor<?xf32>
      return %r : tensor<?xf32>
    }
    func.func private @shape(%x: tensor<?xf32>) -> tensor<1xindex> {
      %dims = shape.shape_of %x : tensor<?xf32> -> tensor<1xindex>
      return %dims : tensor<1xindex>
    })",
                    {Floats({3}, {0, 0, 0})}),
            "1 1 1");
}

TEST(SymbolicTest, SizesReachTheBodyOfAScan) {
  EXPECT_EQ(OnMatrix(R"(
      %columns = stablehlo.slice %shape [1:2] : (!v) -> tensor<1xi32>
      %init = stablehlo.dynamic_broadcast_in_dim %zero, %columns, dims = []
          : (tensor<f32>, tensor<1xi32>) -> tensor<?xf32>
      %r, %last = chlo.scan (%x) inits (%init) dimension=0 {
      ^bb0(%row: tensor<?xf32>, %carry: tensor<?xf32>):
        %sum = stablehlo.add %row, %carry : tensor<?xf32>
        stablehlo.return %sum, %sum : tensor<?xf32>, tensor<?xf32>
      } : (!m, tensor<?xf32>) -> (!m, tensor<?xf32>))"),
            "1 2 3 5 8 8");
}

TEST(SymbolicTest, RefusesSizesThatAreUnknownOrWrong) {
  const auto reshaped = [](std::string_view dims) {
    return ReadStableHlo(
        Dynamic(absl::StrCat("%dims = ", dims, "\n%r = ",
                             "stablehlo.dynamic_reshape %x, %dims "
                             ": (!m, !v) -> !m")),
        {.arguments = {{"0", {2, 3}}}});
  };
  EXPECT_ERROR(
      reshaped(
          "stablehlo.broadcast_in_dim %i, dims = [] : (tensor<i32>) -> !v"),
      "needs the result's shape before the program runs");
  EXPECT_ERROR(reshaped("stablehlo.negate %shape : !v"), "negative size");
}

TEST(SymbolicTest, ThePlatformIndexIsAParameterUnlessItIsGiven) {
  constexpr std::string_view kText = R"(
    func.func @main(%p: tensor<i32> {jax.global_constant = "_platform_index"},
                    %x: tensor<?xf32>) -> (tensor<i32>, tensor<?xf32>) {
      return %p, %x : tensor<i32>, tensor<?xf32>
    })";
  const Literal x = Floats({2}, {5, 6});
  EXPECT_EQ(Outcome(kText, {x}, {.platform_index = 3}), "3; 5 6");
  EXPECT_EQ(Outcome(kText, {Literal::Scalar<int32_t>(4), x}), "4; 5 6");
}

// Function i calls the next one with 2n and with 2n + 1.
TEST(SymbolicTest, LimitsHowOftenFunctionsAreImported) {
  std::string text = R"(
    !n = tensor<i64>
    func.func @main() {
      %n = stablehlo.constant dense<1> : !n
      call @f0(%n) : (!n) -> ()
      return
    }
    func.func private @f60(%n: !n) { return })";
  for (int i = 0; i < 60; ++i) {
    absl::SubstituteAndAppend(&text, R"(
      func.func private @f$0(%n: !n {jax.global_constant = "n"}) {
        %one = stablehlo.constant dense<1> : !n
        %even = stablehlo.add %n, %n : !n
        %odd = stablehlo.add %even, %one : !n
        call @f$1(%even) : (!n) -> ()
        call @f$1(%odd) : (!n) -> ()
        return
      })",
                              i, i + 1);
  }
  EXPECT_ERROR(ReadStableHlo(text), "called with too many");
}

// --- Quantized types.

// `body` makes %r from %q, which is %x as a `type`.
std::string Quantized(std::string_view type, std::string_view body) {
  return absl::Substitute(R"(
    !q = tensor<2x!quant.uniform<$0>>
    func.func @main(%x: tensor<2xf32>) -> (!q, tensor<2xf32>) {
      %q = stablehlo.uniform_quantize %x : (tensor<2xf32>) -> !q
      $1
      %y = stablehlo.uniform_dequantize %r : (!q) -> tensor<2xf32>
      return %r, %y : !q, tensor<2xf32>
    })",
                          type, body);
}

constexpr std::string_view kDoubled = "%r = stablehlo.add %q, %q : !q";

TEST(QuantizationTest, RoundsToEvenAndSaturates) {
  // 127 - -100 does not fit the storage.
  EXPECT_EQ(Outcome(Quantized("i8:f32, 0.5:-100", kDoubled),
                    {Floats({2}, {1.25, 90})}),
            "-96 127; 2 113.5");
  EXPECT_EQ(
      Outcome(Quantized("u8<3:9>:f32, 1.0", kDoubled), {Floats({2}, {0, 5})}),
      "6 9; 6 9");
}

TEST(QuantizationTest, EachSliceMayHaveItsOwnScale) {
  EXPECT_EQ(Outcome(Quantized("i8:f32:0, {0.5:1, 2.0:-3}", kDoubled),
                    {Floats({2}, {4, 4})}),
            "17 1; 8 8");
  EXPECT_ERROR(ReadStableHlo(Quantized("i8:f32:0, {1.0, 1.0, 1.0}", kDoubled)),
               "3 scales for a dimension of size 2");
}

TEST(QuantizationTest, MovesTheIntegersThemselves) {
  EXPECT_EQ(Opcodes(R"(
    !q = tensor<2x!quant.uniform<i8:f32, 0.5>>
    func.func @main(%q: !q) -> !q {
      %r = stablehlo.reverse %q, dims = [0] : !q
      return %r : !q
    })"),
            "parameter reverse");
}

TEST(QuantizationTest, AReductionConvertsToTheTypeOfItsBody) {
  EXPECT_EQ(Outcome(R"(
    !in = tensor<2x!quant.uniform<i8:f32, 0.5>>
    !init = tensor<!quant.uniform<i8:f32, 0.5>>
    !sum = tensor<!quant.uniform<i32:f32, 0.25>>
    func.func @main(%q: !in, %init: !init) -> !sum {
      %r = "stablehlo.reduce"(%q, %init) ({
      ^bb0(%a: !sum, %b: !sum):
        %c = stablehlo.add %a, %b : !sum
        stablehlo.return %c : !sum
      }) {dimensions = array<i64: 0>} : (!in, !init) -> !sum
      return %r : !sum
    })",
                    {Literal::Vector<int8_t>({100, 120}),
                     Literal::Scalar<int8_t>(0)}),
            "440");
}

TEST(QuantizationTest, EveryPieceHasTheHintsOfTheOp) {
  ExpectHintOnEveryPiece(R"(
    !q = tensor<2x!quant.uniform<i8:f32, 0.5:3>>
    func.func @main(%q: !q) -> !q {
      %r = stablehlo.tanh %q {mhlo.frontend_attributes = {k = "v"}}
          : !q loc("here")
      return %r : !q
    })");
}

TEST(QuantizationTest, RefusesWhatIsNotSpecified) {
  EXPECT_ERROR(
      ReadStableHlo(Quantized("i8:f32, 1.0", "%r = stablehlo.not %q : !q")),
      "stablehlo.not: StableHLO does not say what this op does with quantized");
  EXPECT_ERROR(ReadStableHlo(Quantized("i8:f32, -1.0", kDoubled)),
               "not positive");
}

}  // namespace
}  // namespace hlopipe
