#include "hlo/eval/evaluator.h"

#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/eval/evaluator_testing.h"
#include "hlo/ir/float_format.h"

namespace hlopipe {
namespace {

using enum ElementType;

// Eighths, or whole numbers, with many ties.
Literal Random(ElementType type, Dims dims, int seed = 1) {
  std::mt19937 random(seed);
  Literal array = Literal::Uninitialized(type, dims);
  for (int64_t i = 0; i < array.element_count(); ++i)
    array.SetDouble(i, (static_cast<int>(random() % 129) - 64) / 8.0);
  return array;
}

Literal Converted(const Literal& array, ElementType type) {
  Context context;
  return EvaluateOperation(
             {Opcode::kConvert, Shape::Array(context, type, array.dims())},
             {array})
      .value();
}

TEST(EvaluatorTest, ChecksArguments) {
  constexpr std::string_view kText = "main { x = f32[<=2] parameter(0) }";
  EXPECT_OK(EvaluateText(kText, {Random(kF32, {1})}));
  EXPECT_ERROR(EvaluateText(kText), "%main takes 1 argument, but got 0");
  EXPECT_ERROR(EvaluateText(kText, {Random(kF32, {3})}),
               "argument 0 of %main is f32[3], but %x is f32[<=2]");
  EXPECT_ERROR(EvaluateText(kText, {Random(kS32, {2})}), "is s32[2]");
}

TEST(EvaluatorTest, SeesThroughShardysMarkers) {
  ASSERT_OK_AND_ASSIGN(const Literal result, EvaluateText(R"(main {
    x = s32[] constant(7)
    g = () custom-call(x), custom_call_target="xla.sdy.ShardingGroup", custom_call_has_side_effect=true
    b = s32[] custom-call(x), custom_call_target="xla.sdy.PropagationBarrier"
    ROOT r = s32[] custom-call(b), custom_call_target="xla.sdy.FuncResultSharding" })"));
  EXPECT_EQ(result.GetInt(), 7);
}

TEST(EvaluatorTest, RefusesUnknownAttributes) {
  for (const char* use :
       {"copy(x), novel=1", "call(x), to_apply=plain, novel=1",
        "map(x), dimensions={}, to_apply=odd"}) {
    ASSERT_OK_AND_ASSIGN(const auto module,
                         ParseModule(absl::Substitute(R"(
      plain { a = s32[] parameter(0) }
      odd { a = s32[] parameter(0)
            b = s32[] negate(a), novel=1 }
      main { x = s32[] constant(1)
             y = s32[] $0 })",
                                                      use),
                                     {.allow_unknown = true}));
    EXPECT_ERROR(EvaluateModule(*module, {}), "unknown attributes: novel=1");
  }
}

TEST(EvaluatorTest, SplatsCostNothing) {
  ASSERT_OK_AND_ASSIGN(const Literal result,
                       EvaluateText(R"(main {
      c = f32[] constant(3)
      a = f32[1000000,2000000] broadcast(c), dimensions={}
      b = f32[1000000,2000000] multiply(a, a)
      t = f32[2000000,1000000] transpose(b), dimensions={1,0}
      r = f32[2000000000000] reshape(t)
      s = f32[1000000000000] slice(r), slice={[0:2000000000000:2]}
      j = f32[2000000000000] concatenate(s, s), dimensions={0}
      i = s8[2000000000000] convert(j)
    })",
                                    {}, {.max_work = 1000, .max_bytes = 100}));
  EXPECT_EQ(result, Literal::Scalar<int8_t>(9).Splat({2000000000000}));
}

TEST(EvaluatorTest, RefusesBeforeItAllocates) {
  constexpr std::string_view kText =
      "main { i = s32[100000000000] iota(), iota_dimension=0 }";
  EXPECT_ERROR(EvaluateText(kText),
               "%i in %main: it takes more than the limit");
  EXPECT_TRUE(absl::IsResourceExhausted(EvaluateText(kText).status()));
}

TEST(EvaluatorTest, StopsAnEndlessLoop) {
  EXPECT_ERROR(EvaluateText(R"(
    same { p = pred[] parameter(0) }
    main {
      yes = pred[] constant(true)
      w = pred[] while(yes), condition=same, body=same
    })",
                            {}, {.max_work = 100000}),
               "limit of 100000 scalar operations");
}

TEST(EvaluatorTest, CountsOnlyLiveValues) {
  std::string chain = "main {\nx0 = f32[1000] parameter(0)\n", all = "x0";
  for (int i = 1; i <= 100; ++i) {
    absl::SubstituteAndAppend(&chain, "x$0 = f32[1000] negate(x$1)\n", i,
                              i - 1);
    absl::StrAppend(&all, ", x", i);
  }
  const Literal x = Random(kF32, {1000});
  const EvaluationOptions limits = {.max_bytes = 10000};
  EXPECT_EQ(EvaluateText(chain + "}", {x}, limits).value(), x);
  EXPECT_ERROR(
      EvaluateText(absl::StrCat(chain, "t = tuple(", all, ") }"), {x}, limits),
      "limit of 10000 bytes");
}

TEST(EvaluatorTest, UpdatesInPlaceOnlyWhatNothingElseReads) {
  const Literal x = Literal::Scalar(0).Splat({10000}).Dense();
  ASSERT_OK_AND_ASSIGN(const Literal result,
                       EvaluateText(R"(main {
      x = s32[10000] parameter(0)
      u = s32[1] constant({7})
      i = s32[] constant(0)
      j = s32[] constant(1)
      a = s32[10000] dynamic-update-slice(x, u, i)
      b = s32[10000] dynamic-update-slice(a, u, i)
      c = s32[10000] dynamic-update-slice(b, u, i)
      d = s32[10000] dynamic-update-slice(c, u, j)
      t = tuple(c, d)
    })",
                                    {x}, {.max_work = 25000}));
  EXPECT_EQ(x.GetInt(0), 0);
  EXPECT_EQ(result.elements()[0].GetInt(1), 0);
  EXPECT_EQ(result.elements()[1].GetInt(1), 7);
}

// Each of `depth` computations uses the one before, as `use` says.
std::string Nested(int depth, std::string_view use) {
  std::string text = "f0 { x = s32[] parameter(0)\n y = s32[] negate(x) }\n";
  for (int i = 1; i <= depth; ++i)
    absl::SubstituteAndAppend(
        &text, "f$0 { x = s32[] parameter(0)\n y = s32[] $1, to_apply=f$2 }\n",
        i, use, i - 1);
  return text;
}

TEST(EvaluatorTest, DoesNotRecurseWithoutBound) {
  const Literal one = Literal::Scalar(1);
  EXPECT_EQ(EvaluateText(Nested(20000, "call(x)"), {one}).value().GetInt(), -1);
  EXPECT_ERROR(EvaluateText(Nested(20000, "map(x), dimensions={}"), {one}),
               "nested deeper than the limit of 64");
}

// A callee of one operation has a loop of its own, one with a copy becomes a
// lane program, and one with a barrier is interpreted.
void ExpectPathsAgree(std::string_view type, std::string_view operation,
                      std::string_view use) {
  SCOPED_TRACE(absl::StrCat(type, " ", operation, " in ", use));
  const Literal x = Random(*ElementTypeNamed(type), {3, 300});
  std::vector<Literal> results;
  for (std::string_view last : {"d = opt-barrier(c)", "d = copy(c)", ""}) {
    ASSERT_OK_AND_ASSIGN(
        results.emplace_back(),
        EvaluateText(absl::Substitute(R"(
      f { a = $0[] parameter(0)
          b = $0[] parameter(1)
          c = $1
          $2 }
      main { x = $0[3,300] parameter(0)
             one = $0[] constant(1)
             y = $3, to_apply=f })",
                                      type, operation, last, use),
                     {x}));
    EXPECT_EQ(results.back(), results.front()) << last;
  }
}

TEST(FastPathTest, ReducersAndComparators) {
  for (std::string_view type : {"f32", "s32", "u8", "s64"}) {
    for (std::string_view operation :
         {"add(a, b)", "maximum(a, b)", "minimum(a, b)", "subtract(b, a)"}) {
      ExpectPathsAgree(type, operation, "reduce(x, one), dimensions={0}");
      ExpectPathsAgree(type, operation, "reduce(x, one), dimensions={0,1}");
      ExpectPathsAgree(type, operation,
                       "reduce-window(x, one), window={size=2x1 pad=1_1x0_0}");
    }
    const std::string_view order = type == "f32" ? ", type=TOTALORDER" : "";
    ExpectPathsAgree(type, absl::StrCat("compare(a, b), direction=LT", order),
                     "sort(x), dimensions={1}");
    ExpectPathsAgree(type, absl::StrCat("compare(a, b), direction=GT", order),
                     "sort(x), dimensions={0}");
  }
  ExpectPathsAgree("s32", "multiply(a, b)", "reduce(x, one), dimensions={0}");
  ExpectPathsAgree("s32", "compare(a, b), direction=NE",
                   "sort(x), dimensions={1}");
}

TEST(FastPathTest, TiledDotIsThePlainSum) {
  for (ElementType type : {kF32, kF64}) {
    const Literal x = Random(type, {133, 259}), y = Random(type, {259, 11}, 2);
    ASSERT_OK_AND_ASSIGN(const Literal dot,
                         EvaluateText(absl::Substitute(R"(main {
        x = $0[133,259] parameter(0)
        y = $0[259,11] parameter(1)
        z = $0[133,11] dot(x, y), lhs_contracting_dims={1}, rhs_contracting_dims={0}
      })",
                                                       Name(type)),
                                      {x, y}));
    for (int i = 0; i < 133 * 11; ++i) {
      double sum = 0;
      for (int k = 0; k < 259; ++k)
        sum += x.GetDouble(i / 11 * 259 + k) * y.GetDouble(k * 11 + i % 11);
      ASSERT_EQ(dot.GetDouble(i), sum) << i;
    }
  }
}

TEST(FastPathTest, BlockedConvolutionIsThePlainSum) {
  const Literal x = Random(kF32, {1, 302, 2}), k = Random(kF32, {3, 2, 9}, 2);
  ASSERT_OK_AND_ASSIGN(const Literal y, EvaluateText(R"(main {
      x = f32[1,302,2] parameter(0)
      k = f32[3,2,9] parameter(1)
      y = f32[1,300,9] convolution(x, k), window={size=3}, dim_labels=b0f_0io->b0f
    })",
                                                     {x, k}));
  for (int i = 0; i < 300 * 9; ++i) {
    double sum = 0;
    for (int j = 0; j < 6; ++j)
      sum += x.GetDouble(i / 9 * 2 + j) * k.GetDouble(j * 9 + i % 9);
    ASSERT_EQ(y.GetDouble(i), sum) << i;
  }
}

TEST(FastPathTest, FftIsThePlainTransform) {
  for (int n : {1, 2, 3, 16, 31, 100}) {
    const Literal x = Random(kC128, {n});
    ASSERT_OK_AND_ASSIGN(
        const Literal y,
        EvaluateText(
            absl::Substitute("main { x = c128[$0] parameter(0)\n y = c128[$0] "
                             "fft(x), fft_type=FFT, fft_length={$0} }",
                             n),
            {x}));
    for (int k = 0; k < n; ++k) {
      std::complex<double> sum;
      for (int j = 0; j < n; ++j)
        sum += x.GetComplex(j) *
               std::polar(1.0, -2 * std::numbers::pi * j * k / n);
      ASSERT_LT(std::abs(y.GetComplex(k) - sum), 1e-9) << k << " of " << n;
    }
  }
}

TEST(FastPathTest, HalfFloatsConvertAsTheGeneralFormatDoes) {
  std::vector<uint16_t> patterns(1 << 16);
  std::iota(patterns.begin(), patterns.end(), 0);
  for (ElementType type : {kF16, kBF16}) {
    const Literal all = Literal::FromBytes(
        type, {1 << 16}, Literal::Vector<uint16_t>(patterns).bytes());
    const Literal wide = Converted(all, kF32);
    std::vector<float> floats;
    for (uint16_t bits : patterns) {
      const double value = DecodeFloat(type, bits);
      if (std::isnan(value)) continue;
      ASSERT_EQ(wide.GetDouble(bits), value);
      const auto tie =
          static_cast<float>((value + DecodeFloat(type, bits + 1)) / 2);
      floats.insert(floats.end(),
                    {static_cast<float>(value), tie, std::nextafter(tie, 0.0f),
                     std::nextafter(tie, 2 * tie)});
    }
    const Literal narrow = Converted(Literal::Vector<float>(floats), type);
    for (size_t i = 0; i < floats.size(); ++i)
      ASSERT_EQ(narrow.stored<uint16_t>()[i], EncodeFloat(type, floats[i]))
          << floats[i];
  }
}

TEST(EvaluatorTest, EveryTypeConvertsToEveryOther) {
  for (int from = 0; from < kNumElementTypes; ++from) {
    for (int to = 0; to < kNumElementTypes; ++to) {
      const auto source = static_cast<ElementType>(from),
                 target = static_cast<ElementType>(to);
      if (!IsArrayType(source) || !IsArrayType(target)) continue;
      const Literal x = Random(source, {40});
      Literal want = Literal::Uninitialized(target, {40});
      for (int i = 0; i < 40; ++i) {
        if (!IsFloat(ComponentType(source))) {
          want.SetInt(i, x.GetInt(i));
        } else {
          want.SetDouble(i, x.GetDouble(i));
        }
      }
      EXPECT_EQ(Converted(x, target), want)
          << Name(source) << " to " << Name(target);
    }
  }
}

TEST(EvaluatorTest, RngHasItsDistribution) {
  for (const auto& [name, mean_square] :
       {std::pair("uniform", 1.0 / 3), std::pair("normal", 1.0)}) {
    ASSERT_OK_AND_ASSIGN(const Literal x,
                         EvaluateText(absl::Substitute(R"(main {
        a = f32[] constant(0)
        b = f32[] constant(1)
        x = f32[20000] rng(a, b), distribution=rng_$0
      })",
                                                       name)));
    double squares = 0;
    for (double value : x.stored<float>()) squares += value * value;
    EXPECT_NEAR(squares / 20000, mean_square, 0.03) << name;
  }
}

}  // namespace
}  // namespace hlopipe
