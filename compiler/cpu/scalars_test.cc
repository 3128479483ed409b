// Every elementwise operation on every type, at the values where they go wrong.

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "compiler/cpu/cpu_testing.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/eval/closeness.h"
#include "hlo/eval/evaluator.h"
#include "hlo/ir/float_format.h"
#include "hlo/text/printer.h"

namespace hlopipe {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr char kFastMath[] = R"(, frontend_attributes={fast_math="true"})";

std::vector<ElementType> ArrayTypes() {
  std::vector<ElementType> types;
  for (int i = 0; i < kNumElementTypes; ++i) {
    if (IsArrayType(static_cast<ElementType>(i)))
      types.push_back(static_cast<ElementType>(i));
  }
  return types;
}

// Complex elements take the values in pairs.
Literal ArrayOf(ElementType type, const std::vector<double>& values) {
  Literal parts =
      Literal::Uninitialized(ComponentType(type), {std::ssize(values)});
  for (size_t i = 0; i < values.size(); ++i) parts.SetDouble(i, values[i]);
  return Literal::FromBytes(
      type, {std::ssize(values) / (IsComplex(type) ? 2 : 1)}, parts.bytes());
}

// Each element with each.
std::pair<Literal, Literal> AllPairs(const Literal& array) {
  std::string xs, ys;
  const int64_t count = array.element_count();
  for (int64_t i = 0; i < count * count; ++i) {
    xs += array.At(i / count).bytes();
    ys += array.At(i % count).bytes();
  }
  return {Literal::FromBytes(array.type(), {count * count}, xs),
          Literal::FromBytes(array.type(), {count * count}, ys)};
}

// Runs each of `results`, the text after `=` of instructions on `x` and `y`, if
// it verifies.
void ExpectSameAsInterpreter(const Literal& x, const Literal& y,
                             const std::vector<std::string>& results,
                             Closeness closeness) {
  const std::string head = absl::Substitute(
      "main { x = $0[$1] parameter(0) y = $0[$1] parameter(1) ", Name(x.type()),
      x.element_count());
  std::string body;
  std::vector<std::string> names, shapes, kept;
  for (const std::string& result : results) {
    const absl::StatusOr<std::unique_ptr<Module>> alone =
        ParseAndVerify(absl::StrCat(head, "r = ", result, " }"));
    if (!alone.ok() || !EvaluateModule(**alone, {x, y}).ok()) continue;
    names.push_back(absl::StrCat("r", names.size()));
    shapes.push_back(result.substr(0, result.find(' ')));
    kept.push_back(result);
    absl::StrAppend(&body, names.back(), " = ", result, "\n");
  }
  ASSERT_FALSE(kept.empty());
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Module> module,
                       ParseAndVerify(absl::StrCat(
                           head, body, "all = (", absl::StrJoin(shapes, ","),
                           ") tuple(", absl::StrJoin(names, ","), ") }")));
  ASSERT_OK_AND_ASSIGN(CpuExecutable executable,
                       CpuExecutable::Compile(*module));
  ASSERT_OK_AND_ASSIGN(const Literal got, executable.Run({x, y}));
  ASSERT_OK_AND_ASSIGN(const Literal want, EvaluateModule(*module, {x, y}));
  for (size_t r = 0; r < kept.size(); ++r) {
    for (int64_t i = 0; i < x.element_count(); ++i) {
      const absl::Status status = CheckClose(
          want.elements()[r].At(i), got.elements()[r].At(i), closeness);
      EXPECT_OK(status) << kept[r] << " of " << PrintLiteral(x.At(i)) << " and "
                        << PrintLiteral(y.At(i));
      if (!status.ok()) break;
    }
  }
}

TEST(ScalarsTest, Arithmetic) {
  using enum ElementType;
  const std::vector<double> real_values = {
      -7.5, -2,   -1,   -0.3, 0.5,       1,          2.5,
      3,    1e-6, 0,    -0.0, 1e-40,     31,         32,
      64,   100,  -100, 1e30, kInfinity, -kInfinity, std::nan("")};
  // clang-format off
  const std::vector<double> complex_values = {
      0, 0,  1, 0,  -1, 0,  2, 0,  0, 1.5,  0, 1,  -7.5, 2.5,  0.5, -0.3,
      1e-6, 1e-6,  -3, -1,  kInfinity, 0,  1, -kInfinity,  -kInfinity, kInfinity,
      std::nan(""), 0,  kInfinity, std::nan("")};
  // clang-format on
  for (ElementType type :
       {kPred, kS2, kU4, kS8, kU16, kS32, kU32, kS64, kU64, kF8E4M3FN,
        kF8E5M2FNUZ, kBF16, kF16, kF32, kF64, kC64, kC128}) {
    const auto [x, y] =
        AllPairs(ArrayOf(type, IsComplex(type) ? complex_values : real_values));
    std::vector<std::string> results;
    const auto add = [&](ElementType result, std::string_view text) {
      results.push_back(
          absl::StrCat(result, "[", x.element_count(), "] ", text));
    };
    for (const OpcodeInfo& info : kOpcodes) {
      if (!(info.traits & OpcodeInfo::kElementwise)) continue;
      const bool takes_a_part =
          info.name == "abs" || info.name == "real" || info.name == "imag";
      add(info.name == "is-finite" ? kPred
          : takes_a_part           ? ComponentType(type)
                                   : type,
          absl::StrCat(info.name, info.arity == 1   ? "(x)"
                                  : info.arity == 2 ? "(x, y)"
                                                    : "(y, x, y)"));
    }
    for (const char* fields :
         {"EQ", "NE", "GE", "LT", "LE, type=TOTALORDER", "GT, type=TOTALORDER"})
      add(kPred, absl::StrCat("compare(x, y), direction=", fields));
    add(type, "reduce-precision(x), exponent_bits=3, mantissa_bits=1");
    ExpectSameAsInterpreter(x, y, results, Closeness::kByElement);
    if (type != kF32) continue;
    // An approximate sine of a huge angle has no digits left.
    std::erase_if(results, [](const std::string& result) {
      return absl::StrContains(result, "sine(");
    });
    for (std::string& result : results) result += kFastMath;
    ExpectSameAsInterpreter(x, y, results, Closeness::kByElement);
  }
}

TEST(ScalarsTest, FastSinesAreFiniteWhereTheAngleIs) {
  const Literal x = ArrayOf(ElementType::kF32, {0, -0.3, 3, -100, 1e6, 1e10,
                                                kInfinity, std::nan("")});
  ExpectSameAsInterpreter(x, x,
                          {absl::StrCat("f32[8] sine(x)", kFastMath),
                           absl::StrCat("f32[8] cosine(x)", kFastMath)},
                          Closeness::kByElement);
  ASSERT_OK_AND_ASSIGN(
      CpuExecutable executable,
      CompileText(absl::StrCat(
          "main { x = f32[] parameter(0) y = f32[] sine(x)", kFastMath, " }")));
  ASSERT_OK_AND_ASSIGN(const Literal sine,
                       executable.Run({Literal::Scalar(1e30f)}));
  EXPECT_LE(std::abs(sine.GetComplex()), 1);
  ASSERT_OK_AND_ASSIGN(const Literal tiny,
                       executable.Run({Literal::Scalar(-1e-20f)}));
  EXPECT_NEAR(tiny.GetComplex().real(), -1e-20, 1e-25);
}

// Around each value of the narrowest floats, and each tie between two.
std::vector<double> ValuesThatRound() {
  std::vector<double> values = {0,         kInfinity,    std::nan(""), 65504,
                                65520,     0x1p-25,      0x1.8p-24,    0x1p-127,
                                0x1.8p127, 0x1p31,       0x1p63,       0x1p64,
                                1e300,     0x1.0100001p0};
  for (int exponent = -20; exponent <= 17; ++exponent) {
    for (int step = 0; step < 32; ++step)
      values.insert(values.end(),
                    {std::ldexp(1 + step / 32.0, exponent),
                     std::ldexp(1 + step / 32.0 + 0x1p-8, exponent)});
  }
  for (size_t i = 0, count = values.size(); i < count; ++i)
    values.push_back(-values[i]);
  return values;
}

TEST(ScalarsTest, ConversionsAreExact) {
  using enum ElementType;
  const std::vector<double> values = ValuesThatRound();
  for (ElementType from : ArrayTypes()) {
    // The others go by way of these, so a few targets show that they are read
    // right.
    const Literal x = ArrayOf(from, values);
    const bool to_all =
        from == kF32 || from == kF64 || from == kS32 || from == kC64;
    std::vector<std::string> results;
    for (ElementType to :
         to_all ? ArrayTypes() : std::vector{kPred, kU8, kBF16, kF64})
      results.push_back(
          absl::StrCat(to, "[", x.element_count(), "] convert(x)"));
    ExpectSameAsInterpreter(x, x, results, Closeness::kExact);
  }
}

}  // namespace
}  // namespace hlopipe
