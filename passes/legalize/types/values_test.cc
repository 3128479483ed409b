// Each operation on each kind of type, against the evaluator.

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "gtest/gtest.h"
#include "hlo/text/printer.h"
#include "passes/legalize/types/types_testing.h"

namespace hlopipe::types_internal {
namespace {

using enum ElementType;
using absl::Substitute;
using Names = std::initializer_list<std::string_view>;

constexpr ElementType kNarrowFloats[] = {
    kBF16,     kF16,        kF8E5M2,        kF8E4M3,     kF8E3M4,
    kF8E4M3FN, kF8E4M3FNUZ, kF8E4M3B11FNUZ, kF8E5M2FNUZ, kF8E8M0FNU,
    kF6E2M3FN, kF6E3M2FN,   kF4E2M1FN};
constexpr ElementType kIntegers[] = {kS1, kS2, kS4, kS8, kS16, kS64,
                                     kU1, kU2, kU4, kU8, kU16, kU64};

// Each of `operations`, which have the type `result`, on three parameters.
std::string OnArrays(ElementType type, ElementType result, Names operations,
                     int size = 1000) {
  std::string hlo = Substitute(R"(
      x = $0[$1] parameter(0)
      y = $0[$1] parameter(1)
      z = $0[$1] parameter(2))",
                               Name(type), size);
  std::string shapes, names;
  int count = 0;
  for (const std::string_view operation : operations) {
    const std::string shape = Substitute("$0[$1]", Name(result), size);
    absl::StrAppend(&hlo, "\nr", count, " = ", shape, " ", operation);
    absl::StrAppend(&shapes, count > 0 ? ", " : "", shape);
    absl::StrAppend(&names, count > 0 ? ", r" : "r", count);
    ++count;
  }
  return Substitute("$0\nROOT t = ($1) tuple($2)", hlo, shapes, names);
}

// Results go through a copy, so that the convert at the edge rounds nothing.
void ExpectExact(const Target& target, ElementType type, ElementType result,
                 Names operations) {
  for (const std::string_view operation : operations) {
    ExpectSameValues(target, OnArrays(type, result, {operation, "copy(r0)"}));
  }
}

const Names kComparisons = {
    "compare(x, y), direction=EQ", "compare(x, y), direction=NE",
    "compare(x, y), direction=LT", "compare(x, y), direction=LE",
    "compare(x, y), direction=GT", "compare(x, x), direction=GE"};

// --- Integers.

void ExpectIntegerArithmetic(const Target& target, ElementType type) {
  ExpectExact(target, type, type,
              {"add(x, y)",
               "subtract(x, y)",
               "multiply(x, y)",
               "mulhi(x, y)",
               "divide(x, y)",
               "remainder(x, y)",
               "power(x, y)",
               "negate(x)",
               "maximum(x, y)",
               "minimum(x, y)",
               "clamp(x, y, z)",
               "and(x, y)",
               "or(x, y)",
               "xor(x, y)",
               "not(x)",
               "popcnt(x)",
               "count-leading-zeros(x)",
               "shift-left(x, y)",
               "shift-right-logical(x, y)",
               "shift-right-arithmetic(x, y)",
               "iota(), iota_dimension=0"});
  if (IsSigned(type)) ExpectExact(target, type, type, {"abs(x)", "sign(x)"});
  ExpectSameValues(target, OnArrays(type, kPred, kComparisons));
}

TEST(Integers, ComputeExactly) {
  for (const ElementType type : kIntegers)
    ExpectIntegerArithmetic(Without({type}), type);
}

TEST(Integers, ComputeExactlyInWordsAlone) {
  Target target = Without({kS4, kU4, kS8, kU8, kS16, kU16, kS64, kU64});
  target.Remove(Opcode::kMulhi);
  for (const ElementType type : {kS4, kU8, kS64, kU64})
    ExpectIntegerArithmetic(target, type);
}

TEST(Integers, DivideManyWideNumbers) {
  for (const ElementType type : {kS64, kU64})
    ExpectSameValues(Without({type}),
                     OnArrays(type, type, {"divide(x, y)"}, 100000));
}

TEST(Integers, TakeShortCutsForConstants) {
  for (const std::string_view type : {"s64", "u64"}) {
    for (const int64_t number :
         {0L, 1L, 5L, 31L, 32L, 45L, 64L, 4294967295L, 4294967296L}) {
      for (const std::string_view opcode :
           {"add", "multiply", "divide", "remainder", "power", "shift-left",
            "shift-right-logical", "shift-right-arithmetic"}) {
        ExpectSameValues(Without({kS64, kU64}),
                         Substitute(R"(
            x = $0[100] parameter(0)
            c = $0[] constant($1)
            b = $0[100] broadcast(c), dimensions={}
            ROOT r = $0[100] $2(x, b))",
                                    type, number, opcode));
      }
    }
  }
}

TEST(Integers, SumProductsExactly) {
  for (const ElementType type : {kS4, kU8, kS16, kS64, kU64}) {
    for (const int terms : {0, 1, 5, 1100}) {
      ExpectSameValues(Without({type}), Substitute(R"(
          x = $0[3,$1] parameter(0)
          y = $0[$1,2] parameter(1)
          d = $0[3,2] dot(x, y), lhs_contracting_dims={1}, rhs_contracting_dims={0}
          ROOT r = $0[3,2] copy(d))",
                                                   Name(type), terms));
    }
    ExpectSameValues(Without({type}), Substitute(R"(
        x = $0[2,9,3] parameter(0)
        y = $0[4,3,2] parameter(1)
        ROOT c = $0[2,8,2] convolution(x, y), window={size=4 pad=1_1}, dim_labels=b0f_0io->b0f)",
                                                 Name(type)));
  }
  for (const std::string_view factor : {"s4", "s32", "u32"}) {
    ExpectSameValues(Without({kS4, kS64}), Substitute(R"(
        x = $0[7] parameter(0)
        y = $0[7] parameter(1)
        ROOT d = s64[] dot(x, y), lhs_contracting_dims={0}, rhs_contracting_dims={0})",
                                                      factor));
  }
}

// --- Narrow floats.

TEST(NarrowFloats, RoundEachResult) {
  for (const ElementType type : kNarrowFloats) {
    const Target target = Without({type});
    ExpectExact(target, type, type,
                {"add(x, y)", "multiply(x, y)", "divide(x, y)",
                 "remainder(x, y)", "negate(x)", "abs(x)", "sign(x)", "ceil(x)",
                 "exponential(x)", "maximum(x, y)", "iota(), iota_dimension=0",
                 "reduce-precision(x), exponent_bits=3, mantissa_bits=1",
                 "reduce-precision(x), exponent_bits=5, mantissa_bits=0",
                 "reduce-precision(x), exponent_bits=11, mantissa_bits=2"});
    ExpectSameValues(target, OnArrays(type, kPred, kComparisons));
  }
}

TEST(NarrowFloats, RoundOnlyTheTotalOfASum) {
  const PassRun run = ExpectSameValues(Without({kBF16}), R"(
      HloModule m
      sum {
        a = bf16[] parameter(0)
        b = bf16[] parameter(1)
        ROOT s = bf16[] add(a, b)
      }
      ENTRY e {
        one = bf16[] constant(1)
        x = bf16[1000] broadcast(one), dimensions={}
        r = bf16[] reduce(x, one), dimensions={0}, to_apply=sum
        ROOT c = f32[] convert(r)
      })");
  EXPECT_EQ(Evaluate(*run.module, {}).GetDouble(), 1000);
}

// --- Conversions.

std::vector<ElementType> AllTypes() {
  std::vector<ElementType> types = {kPred, kS32, kU32, kF32, kF64, kC64, kC128};
  types.insert(types.end(), std::begin(kNarrowFloats), std::end(kNarrowFloats));
  types.insert(types.end(), std::begin(kIntegers), std::end(kIntegers));
  return types;
}

bool MayLack(ElementType type) {
  return type != kPred && type != kF64 && BitWidth(type) != 32;
}

// Without the one, the other, and both.
void ForEachTarget(ElementType a, ElementType b, const std::string& hlo) {
  if (MayLack(a)) ExpectSameValues(Without({a}), hlo);
  if (MayLack(b)) ExpectSameValues(Without({b}), hlo);
  if (MayLack(a) && MayLack(b)) ExpectSameValues(Without({a, b}), hlo);
}

TEST(Conversions, ConvertBetweenAnyTypes) {
  for (const ElementType from : AllTypes()) {
    for (const ElementType to : AllTypes()) {
      // The evaluator takes these through f64, and so may round twice.
      if (IsInteger(from) && BitWidth(from) == 64 &&
          (to == kBF16 || to == kF8E8M0FNU))
        continue;
      ForEachTarget(from, to,
                    OnArrays(from, to, {"convert(x)", "copy(r0)"}, 300));
    }
  }
}

TEST(Conversions, RoundWideIntegersOnce) {
  // Just above the tie between 2^60 and the next bf16.
  const Literal x = Literal::Scalar<int64_t>((1L << 60) + (1L << 52) + 1);
  for (const Target& target :
       {Without({kS64}), Without({kBF16}), Without({kS64, kBF16})}) {
    const PassRun run = Legalize(target, R"(
        x = s64[] parameter(0)
        ROOT c = bf16[] convert(x))");
    EXPECT_EQ(Evaluate(*run.module, {x}).GetDouble(), 0x1p60 + 0x1p53);
  }
}

TEST(Conversions, BitcastBetweenAnyWidths) {
  for (const ElementType from :
       {kU4, kS8, kU16, kS32, kF32, kS64, kU64, kF64, kC128}) {
    for (const ElementType to :
         {kS2, kU8, kS16, kU32, kS64, kBF16, kF8E4M3FN, kC64}) {
      if (IsComplex(from) != IsComplex(to)) continue;
      const int ratio = std::max(BitWidth(from), BitWidth(to)) /
                        std::min(BitWidth(from), BitWidth(to));
      const std::string more = ratio > 1 ? absl::StrCat(",", ratio) : "";
      const bool splits = BitWidth(from) > BitWidth(to);
      ForEachTarget(from, to,
                    Substitute(R"(
          x = $0[40$1] parameter(0)
          c = $0[40$1] reverse(x), dimensions={0}
          b = $2[40$3] bitcast-convert(c)
          ROOT r = $2[40$3] reverse(b), dimensions={0})",
                               Name(from), splits ? "" : more, Name(to),
                               splits ? more : ""));
    }
  }
}

TEST(Conversions, KeepEveryBitOfNarrowFloats) {
  for (const ElementType type : kNarrowFloats) {
    if (BitWidth(type) == 6) continue;
    ExpectSameValues(Without({type}), Substitute(R"(
        all = u$1[$2] iota(), iota_dimension=0
        x = $0[$2] bitcast-convert(all)
        value = f32[$2] convert(x)
        bits = u$1[$2] bitcast-convert(x)
        ROOT t = (f32[$2], u$1[$2]) tuple(value, bits))",
                                                 Name(type), BitWidth(type),
                                                 1 << BitWidth(type)));
  }
}

// --- Complex numbers.

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Every combination of `sizes` and their negatives, and of NaN, for the parts
// of `count` operands.
std::vector<Literal> Grid(ElementType type, std::vector<double> sizes,
                          int count) {
  for (size_t i = 0, positive = sizes.size(); i < positive; ++i)
    sizes.push_back(-sizes[i]);
  sizes.push_back(std::nan(""));
  const auto base = static_cast<int64_t>(sizes.size());
  const auto total = static_cast<int64_t>(std::pow(base, 2 * count));
  std::vector<Literal> operands;
  for (int64_t period = 1; period < total; period *= base * base) {
    Literal parts = Literal::Uninitialized(ComponentType(type), {2 * total});
    for (int64_t i = 0; i < total; ++i) {
      parts.SetDouble(2 * i, sizes[i / period % base]);
      parts.SetDouble(2 * i + 1, sizes[i / period / base % base]);
    }
    operands.push_back(Literal::FromBytes(type, {total}, parts.bytes()));
  }
  return operands;
}

// Parts are equal, or within `tolerance` of the size of the whole.
bool IsClose(std::complex<double> want, std::complex<double> got,
             double tolerance, double least_size) {
  const auto finite_size = [](double x) {
    return std::isfinite(x) ? std::abs(x) : 0;
  };
  const double size = std::max(
      {least_size, finite_size(want.real()), finite_size(want.imag())});
  const auto is_close = [&](double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b)) ||
           std::abs(a - b) <= tolerance * size + 1e-37;
  };
  // Beside a NaN, C leaves the sign of an infinity open.
  if (std::isnan(want.real()) || std::isnan(want.imag())) {
    return is_close(std::abs(want.real()), std::abs(got.real())) &&
           is_close(std::abs(want.imag()), std::abs(got.imag()));
  }
  return is_close(want.real(), got.real()) && is_close(want.imag(), got.imag());
}

void ExpectCloseOnGrid(ElementType type, std::string_view opcode, int count,
                       const std::vector<double>& sizes, double ulps = 16,
                       double least_size = 0) {
  const std::vector<Literal> operands = Grid(type, sizes, count);
  const int64_t total = operands[0].element_count();
  std::string hlo;
  for (int i = 0; i < count; ++i)
    hlo += Substitute("x$2 = $0[$1] parameter($2)\n", Name(type), total, i);
  hlo += Substitute("ROOT r = $0[$1] $2($3)",
                    Name(opcode == "abs" ? ComponentType(type) : type), total,
                    opcode, count == 1 ? "x0" : "x0, x1");
  const Literal want = Evaluate(hlo, operands);
  const Literal got =
      Evaluate(*Legalize(Without({type}), hlo).module, operands);
  const double tolerance =
      std::ldexp(ulps, -Info(ComponentType(type)).mantissa_bits);
  for (int64_t i = 0, reported = 0; i < total && reported < 4; ++i) {
    // On its cut, rounding decides the side.
    if (opcode == "atan2" && std::abs(want.GetDouble(i)) > 3.1415) continue;
    if (IsClose(want.GetComplex(i), got.GetComplex(i), tolerance, least_size))
      continue;
    ADD_FAILURE() << Name(type) << " " << opcode << " of "
                  << PrintLiteral(operands.front().At(i)) << " and "
                  << PrintLiteral(operands.back().At(i)) << " is "
                  << PrintLiteral(got.At(i)) << ", not "
                  << PrintLiteral(want.At(i));
    ++reported;
  }
}

TEST(ComplexNumbers, HaveFunctionsThatHoldAtLimitsAndOnCuts) {
  for (const ElementType type : {kC64, kC128}) {
    const bool is_wide = type == kC128;
    const std::vector<double> sizes = {0,
                                       1e-30,
                                       1e-4,
                                       0.3,
                                       0.75,
                                       1,
                                       1.5707,
                                       3,
                                       12,
                                       1e4,
                                       1e25,
                                       is_wide ? 709.9 : 88.9,
                                       is_wide ? 1e308 : 3e38,
                                       kInfinity};
    for (const std::string_view opcode :
         {"abs", "sign", "negate", "sqrt", "rsqrt", "exponential", "log",
          "log-plus-one", "sine", "cosine", "tan", "sinh", "cosh", "tanh",
          "asin", "acos", "asinh", "acosh", "atanh"})
      ExpectCloseOnGrid(type, opcode, 1, sizes);
    for (const std::string_view opcode :
         {"exponential-minus-one", "logistic", "cbrt"})
      ExpectCloseOnGrid(type, opcode, 1, {0, 1e-30, 1e-4, 0.3, 1, 2, 12, 80},
                        64);
  }
}

TEST(ComplexNumbers, HaveArithmeticThatHoldsAtLimits) {
  for (const ElementType type : {kC64, kC128}) {
    for (const std::string_view opcode :
         {"add", "subtract", "multiply", "divide", "maximum", "minimum"}) {
      ExpectCloseOnGrid(type, opcode, 2,
                        {0, 1e-30, 0.3, 7, type == kC64 ? 3e38 : 1.5e308});
      ExpectCloseOnGrid(type, opcode, 2, {0, 1e-10, 0.3, 7, kInfinity});
    }
    ExpectCloseOnGrid(type, "power", 2, {0, 0.3, 1, 2.5, kInfinity}, 64);
    ExpectCloseOnGrid(type, "atan2", 2, {0.3, 1, 2.5}, 64, /*least_size=*/1);
    ExpectSameValues(Without({type}), OnArrays(type, kPred, kComparisons));
    ExpectExact(Without({type}), type, type,
                {"iota(), iota_dimension=0", "clamp(x, y, z)"});
  }
}

TEST(ComplexNumbers, SumProducts) {
  for (const std::string_view rhs : {"c64", "f32"}) {
    ExpectSameValues(Without({kC64}),
                     Substitute(R"(
        x = c64[2,9,3] parameter(0)
        y = $0[4,3,2] parameter(1)
        c = c64[2,8,2] convolution(x, y), window={size=4 pad=1_1}, dim_labels=b0f_0io->b0f
        d = c64[2,9,4,2] dot(x, y), lhs_contracting_dims={2}, rhs_contracting_dims={1}
        ROOT t = (c64[2,8,2], c64[2,9,4,2]) tuple(c, d))",
                                rhs),
                     Closeness::kByArray);
  }
}

// --- One opcode that lacks a type.

TEST(WiderType, GivesTheSameValues) {
  const auto expect = [](ElementType type, Names operations) {
    for (const std::string_view operation : operations) {
      Target target;
      target.Remove(*OpcodeNamed(operation.substr(0, operation.find('('))),
                    type);
      EXPECT_TRUE(ExpectSameValues(target, OnArrays(type, type, {operation}),
                                   Closeness::kExact, "widen")
                      .changed);
    }
  };
  for (const ElementType type : {kS4, kU8, kS16, kU32}) {
    expect(type, {"divide(x, y)", "mulhi(x, y)", "popcnt(x)",
                  "shift-left(x, y)", "count-leading-zeros(x)",
                  "shift-right-logical(x, y)", "shift-right-arithmetic(x, y)"});
  }
  for (const ElementType type : {kF8E5M2, kF16, kBF16}) {
    expect(type, {"multiply(x, y)", "tanh(x)", "reverse(x), dimensions={0}",
                  "reduce-precision(x), exponent_bits=5, mantissa_bits=1"});
  }
  expect(kPred, {"xor(x, y)", "concatenate(x), dimensions={0}"});
}

TEST(WiderType, LeavesATypeThatTheOpcodeDictates) {
  Target target;
  target.Remove(Opcode::kSelect, kPred);
  target.Remove(Opcode::kCompare, kPred);
  PassRunOptions options = {.registry = &TestPasses()};
  options.target = &target;
  EXPECT_FALSE(RunPasses("widen", R"(
      x = f32[] parameter(0)
      c = pred[] compare(x, x), direction=EQ
      ROOT s = f32[] select(c, x, x))",
                         options)
                   .changed);
}

TEST(WiderType, AdaptsCallees) {
  Target target;
  target.Remove(Opcode::kSort, kF16);
  target.Remove(Opcode::kReduce, kF16);
  ExpectSameValues(target, R"(
      HloModule m
      less {
        a = f16[] parameter(0)
        b = f16[] parameter(1)
        ROOT c = pred[] compare(a, b), direction=LT, type=TOTALORDER
      }
      most {
        a = f16[] parameter(0)
        b = f16[] parameter(1)
        ROOT c = f16[] maximum(a, b)
      }
      ENTRY e {
        x = f16[4,3] parameter(0)
        i = f16[] parameter(1)
        s = f16[4,3] sort(x), dimensions={0}, to_apply=less
        ROOT r = f16[4] reduce(s, i), dimensions={1}, to_apply=most
      })",
                   Closeness::kExact, "widen");
}

}  // namespace
}  // namespace hlopipe::types_internal
