// The libraries leave NaNs and infinities where the interpreter does. What is
// right on small arrays is in hlo/eval/testdata, which both backends run.

#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "compiler/cpu/cpu_testing.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/eval/closeness.h"
#include "hlo/eval/evaluator.h"

namespace hlopipe {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Positive values, with a heavy diagonal if the array is a square matrix.
Literal Ordinary(Shape shape) {
  const int64_t width = IsComplex(shape.type()) ? 2 : 1,
                count = shape.element_count() * width;
  const bool is_square = shape.rank() == 2 && shape.dim(0) == shape.dim(1);
  Literal parts = Literal::Uninitialized(ComponentType(shape.type()), {count});
  for (int64_t i = 0; i < count; ++i) {
    const bool is_heavy = is_square && i % (width * (shape.dim(0) + 1)) == 0;
    parts.SetDouble(i, is_heavy ? 100 : 0.25 + (i * 7 % 11) / 16.0);
  }
  return Literal::FromBytes(shape.type(), shape.dims(), parts.bytes());
}

// Puts each awkward value in turn at a few places of each argument.
void ExpectSameAsInterpreter(std::string_view body) {
  SCOPED_TRACE(body);
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Module> module,
                       ParseAndVerify(absl::StrCat("main { ", body, " }")));
  ASSERT_OK_AND_ASSIGN(CpuExecutable executable,
                       CpuExecutable::Compile(*module));
  for (size_t changed = 0; changed < module->entry()->parameters().size();
       ++changed) {
    const int64_t count =
        module->entry()->parameter(changed)->shape().element_count();
    for (const double value : {0.0, kInfinity, std::nan("")}) {
      for (const int64_t place : {int64_t{0}, count * 2 / 3, count - 1}) {
        std::vector<Literal> arguments;
        for (const Instruction* parameter : module->entry()->parameters())
          arguments.push_back(Ordinary(parameter->shape()));
        arguments[changed].SetDouble(place, value);
        ASSERT_OK_AND_ASSIGN(const Literal want,
                             EvaluateModule(*module, arguments));
        ASSERT_OK_AND_ASSIGN(const Literal got, executable.Run(arguments));
        EXPECT_OK(CheckClose(want, got, Closeness::kByArray))
            << value << " at " << place << " of argument " << changed;
      }
    }
  }
}

TEST(NonFiniteTest, GradientsOfWeights) {
  for (const char* window :
       {"size=16x16 pad=4_5x4_5", "size=16x16 pad=1_1x1_1 lhs_dilate=2x2"})
    ExpectSameAsInterpreter(absl::Substitute(
        R"(x = f32[2,8,8,16] parameter(0) g = f32[2,16,16,16] parameter(1)
           w = f32[2,2,16,16] convolution(x, g), window={$0}, dim_labels=f01b_i01o->01bf)",
        window));
}

TEST(NonFiniteTest, LargeConvolutions) {
  const struct {
    std::string_view input, kernel, output, window, rest;
  } kCases[] = {
      {"2,9,9,16", "3,3,16,16", "2,9,9,16", "size=3x3 pad=1_1x1_1",
       "b01f_01io->b01f"},
      // No window is clear of the padding, and some taps never leave it.
      {"8,1,2,64", "3,3,64,32", "8,1,2,32", "size=3x3 pad=1_1x1_1",
       "b01f_01io->b01f"},
      {"2,32,200", "32,16,3", "2,32,99",
       "size=3 stride=2 pad=3_-1 rhs_dilate=2",
       "bf0_oi0->bf0, "
       "feature_group_count=2"},
      {"2,5,6,16", "3,3,16,16", "2,10,14,16",
       "size=3x3 pad=2_1x-1_1 lhs_dilate=2x3 rhs_reversal=1x0",
       "b01f_01io->b01f"},
      {"2,16,3,4,5", "16,8,2,3,2", "2,16,4,4,7",
       "size=2x3x2 pad=0_0x1_1x1_-2 lhs_dilate=2x1x2",
       "bf012_oi012->bf012, feature_group_count=2"},
  };
  for (const auto& [input, kernel, output, window, rest] : kCases)
    ExpectSameAsInterpreter(absl::Substitute(
        "x = f32[$0] parameter(0) k = f32[$1] parameter(1) "
        "y = f32[$2] convolution(x, k), window={$3}, dim_labels=$4",
        input, kernel, output, window, rest));
}

TEST(NonFiniteTest, LargeDots) {
  for (const char* type : {"f32", "c64", "c128"}) {
    for (const int summed : {0, 1})
      ExpectSameAsInterpreter(absl::Substitute(
          "x = $0[20,20] parameter(0) y = $0[20,20] parameter(1) "
          "z = $0[20,20] dot(x, y), lhs_contracting_dims={$1}, "
          "rhs_contracting_dims={$1}",
          type, summed));
  }
}

TEST(NonFiniteTest, Cholesky) {
  for (const char* type : {"f32", "c128"}) {
    for (const bool lower : {false, true})
      ExpectSameAsInterpreter(absl::Substitute(
          "x = $0[40,40] parameter(0) y = $0[40,40] cholesky(x), lower=$1",
          type, lower));
  }
}

TEST(NonFiniteTest, TriangularSolves) {
  const std::pair<const char*, const char*> kCases[] = {
      {"7,3", "left_side=true, lower=true, transpose_a=NO_TRANSPOSE"},
      {"7,3", "left_side=true, unit_diagonal=true, transpose_a=TRANSPOSE"},
      {"3,7", "lower=true, transpose_a=ADJOINT"},
      {"3,7", "transpose_a=NO_TRANSPOSE"}};
  for (const char* type : {"f32", "c64"}) {
    for (const auto& [dims, fields] : kCases)
      ExpectSameAsInterpreter(
          absl::Substitute("a = $0[7,7] parameter(0) b = $0[$1] parameter(1) "
                           "x = $0[$1] triangular-solve(a, b), $2",
                           type, dims, fields));
  }
}

TEST(NonFiniteTest, FastMathCancelsNothing) {
  ExpectSameAsInterpreter(absl::Substitute(
      "x = f32[64] parameter(0) y = f32[64] parameter(1) "
      "sum = f32[64] add(x, y), $0 back = f32[64] subtract(sum, y), $0 "
      "root = f32[64] sqrt(x), $0 ratio = f32[64] divide(x, root), $0 "
      "all = tuple(back, ratio)",
      R"(frontend_attributes={fast_math="true"})"));
}

}  // namespace
}  // namespace hlopipe
