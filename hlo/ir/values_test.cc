#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <vector>

#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/float_format.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/properties.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"

namespace hlopipe {
namespace {

using enum ElementType;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

std::vector<ElementType> NarrowFloats() {
  std::vector<ElementType> types;
  for (int i = 0; i < kNumElementTypes; ++i) {
    const auto type = static_cast<ElementType>(i);
    if (IsFloat(type) && BitWidth(type) <= 16) types.push_back(type);
  }
  return types;
}

double Rounded(ElementType type, double value) {
  return DecodeFloat(type, EncodeFloat(type, value));
}

TEST(ElementType, NamesMatchTheWireNumbers) {
  EXPECT_EQ(Name(kF8E4M3B11FNUZ), "f8e4m3b11fnuz");
  EXPECT_EQ(Name(kF6E2M3FN), "f6e2m3fn");
  EXPECT_EQ(ElementTypeNamed("u2"), kU2);
  EXPECT_EQ(ElementTypeNamed("invalid"), std::nullopt);
  EXPECT_EQ(IntegerType(4, /*is_signed=*/true), kS4);
}

TEST(ElementType, ConvertsExactlyNeverOverpromises) {
  for (ElementType from : NarrowFloats()) {
    for (ElementType to : NarrowFloats()) {
      if (!ConvertsExactly(from, to)) continue;
      for (uint64_t bits = 0; bits < uint64_t{1} << BitWidth(from); ++bits) {
        const double value = DecodeFloat(from, bits),
                     converted = Rounded(to, value);
        ASSERT_TRUE(std::isnan(value) ? std::isnan(converted)
                                      : converted == value)
            << Name(from) << " to " << Name(to) << ": " << value;
      }
    }
    EXPECT_TRUE(ConvertsExactly(from, kF32)) << Name(from);
  }
  EXPECT_FALSE(ConvertsExactly(kBF16, kF16));
  EXPECT_TRUE(ConvertsExactly(kU8, kBF16));
  EXPECT_FALSE(ConvertsExactly(kS32, kF32));
  EXPECT_TRUE(ConvertsExactly(kU8, kS16));
  EXPECT_FALSE(ConvertsExactly(kS8, kU64));
}

TEST(FloatFormat, EveryNumberEncodesToItsOwnBits) {
  for (ElementType type : NarrowFloats()) {
    for (uint64_t bits = 0; bits < uint64_t{1} << BitWidth(type); ++bits) {
      const double value = DecodeFloat(type, bits);
      if (!std::isnan(value))
        ASSERT_EQ(EncodeFloat(type, value), bits) << Name(type);
    }
  }
}

TEST(FloatFormat, RoundsTiesToEvenAndOverflowsAsTheTypeCan) {
  EXPECT_EQ(Rounded(kBF16, 257), 256);
  EXPECT_EQ(Rounded(kBF16, 259), 260);
  EXPECT_EQ(Rounded(kF16, 65519), 65504);
  EXPECT_EQ(Rounded(kF16, 65520), kInfinity);
  EXPECT_EQ(Rounded(kF16, 0x1p-25), 0);
  EXPECT_EQ(LargestFinite(kF8E4M3FN), 448);
  EXPECT_TRUE(std::isnan(Rounded(kF8E4M3FN, 480)));
  EXPECT_EQ(Rounded(kF4E2M1FN, -kInfinity), -6);
  EXPECT_EQ(EncodeFloat(kF8E5M2FNUZ, -0.0), 0);
}

TEST(Shape, EqualValuesAreOneHandle) {
  Context context;
  const Shape plain = Shape::Array(context, kF32, {2, 3});
  const Shape transposed = plain.WithLayout({{0, 1}});
  EXPECT_EQ(plain, Shape::Array(context, kF32, {2, 3}, {{1, 0}}));
  EXPECT_NE(plain, transposed);
  EXPECT_TRUE(Compatible(Shape::Tuple(context, {plain, transposed}),
                         Shape::Tuple(context, {transposed, plain})));
  EXPECT_FALSE(Compatible(
      plain, Shape::Array(context, kF32, {2, 3}, {}, /*dynamic_mask=*/1)));
  EXPECT_EQ(Shape::Tuple(context, {plain, Shape::Token(context)}).ToString(),
            "(f32[2,3], token[])");
}

TEST(Shape, ValidateNamesTheFault) {
  Context context;
  EXPECT_ERROR(Shape::Array(context, kF32, {2, -3}).Validate(),
               "negative size");
  EXPECT_ERROR(
      Shape::Array(context, kF32, {0, int64_t{1} << 40, int64_t{1} << 40})
          .Validate(),
      "more elements");
  EXPECT_ERROR(Shape::Array(context, kF32, {2, 3}, {{1, 1}}).Validate(),
               "layout");
  EXPECT_ERROR(
      Shape::Array(context, kF32, DimVector(kMaxRank + 1, 1)).Validate(),
      "rank 65");
  Shape nested = Shape::Scalar(context, kF32);
  for (int i = 0; i < 30; ++i) nested = Shape::Tuple(context, {nested, nested});
  EXPECT_ERROR(nested.Validate(), "arrays");
}

TEST(Literal, ASplatIsStoredOnceAndEqualsItsDenseForm) {
  const Literal splat = Literal::Scalar(2.5F).Splat({1000, 1000});
  EXPECT_EQ(splat.bytes().size(), 4);
  EXPECT_EQ(splat.GetDouble(999'999), 2.5);
  EXPECT_EQ(splat.Dense().stored<float>()[999'999], 2.5);
  Context context;
  EXPECT_EQ(context.InternLiteral(splat), context.InternLiteral(splat.Dense()));
  EXPECT_NE(Literal::Scalar(0.0F), Literal::Scalar(-0.0F));
}

TEST(Literal, IntegersWrapAndFloatsSaturate) {
  EXPECT_EQ(Literal::FromInt(kS4, 9).GetInt(), -7);
  EXPECT_EQ(Literal::FromDouble(kU8, 300).GetInt(), 255);
  EXPECT_EQ(Literal::FromDouble(kS32, std::nan("")).GetInt(), 0);
  EXPECT_EQ(Literal::Lowest(kS64).GetInt(),
            std::numeric_limits<int64_t>::min());
  EXPECT_EQ(Literal::Highest(kU64).GetDouble(), 0x1p64);
  EXPECT_EQ(Literal::Lowest(kF8E4M3FN).GetDouble(), -448);
  EXPECT_EQ(Literal::FromInt(kC64, 3).GetComplex(), std::complex<double>(3, 0));
}

TEST(AttributeSet, SortsKeysAndLetsTheLaterValueWin) {
  Context context;
  const AttributeSet set =
      AttributeSet::Get(context, {{"b", "1"}, {"a", ""}, {"b", "2"}});
  EXPECT_EQ(set.ToString(), R"({a="",b="2"})");
  EXPECT_EQ(set.Find("a"), "");
  EXPECT_EQ(set.Find("c"), std::nullopt);
  EXPECT_EQ(set.OverlaidWith(context, AttributeSet::Get(context, {{"a", "x"}})),
            set.With(context, "a", "x"));
  EXPECT_EQ(set.Without(context, "a").Without(context, "b"), AttributeSet());
  EXPECT_TRUE(IsValidAttributeKey("xla.sdy-x_1"));
  EXPECT_FALSE(IsValidAttributeKey("1st"));
  EXPECT_FALSE(IsValidAttributeKey("a b"));
}

TEST(Properties, DependOnValuesAloneAndOmitDefaults) {
  Context context;
  const Properties sorted = PropertiesBuilder(context)
                                .Set(field::kDimensions, {1})
                                .Set(field::kIsStable, true)
                                .Build();
  EXPECT_EQ(sorted, PropertiesBuilder(context)
                        .Set(field::kIsStable, true)
                        .Set(field::kDimensions, {5, 6})
                        .Set(field::kDimensions, {1})
                        .Build());
  EXPECT_EQ(sorted.Get(field::kDimensions), Dims({1}));
  EXPECT_EQ(sorted.Get(field::kFeatureGroupCount), 1);
  EXPECT_TRUE(Properties::Of(context, field::kChannelId, -1).empty());
  EXPECT_FALSE(
      Properties::Of(context, field::kLargest, false).Get(field::kLargest));
}

TEST(Metadata, KeepsEveryField) {
  Context context;
  const RareMetadata* rare = context.InternRecord(RareMetadata{{1}, "payload"});
  const OpMetadata fields = {"Relu", "a/b", "m.py", 1,      2,   3,
                             4,      5,     "twin", "when", rare};
  EXPECT_EQ(Metadata::Get(context, fields).fields(), fields);
  EXPECT_TRUE(Metadata::Get(context, {}).empty());
  const RareMetadata nothing;
  EXPECT_TRUE(Metadata::Get(context, {.rare = &nothing}).empty());
}

TEST(Opcode, IsFoundByItsName) {
  for (int i = 0; i < kNumOpcodes - 1; ++i)
    EXPECT_EQ(OpcodeNamed(Name(static_cast<Opcode>(i))),
              static_cast<Opcode>(i));
  EXPECT_EQ(OpcodeNamed(""), std::nullopt);
}

}  // namespace
}  // namespace hlopipe
