// Calls of LAPACK give what their expansions do in the evaluator. The plugin's
// test holds every routine to JAX.

#include <cmath>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "compiler/cpu/ahead_of_time.h"
#include "compiler/cpu/cpu_testing.h"
#include "compiler/cpu/runtime/runtime.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "passes/builtin.h"

namespace hlopipe {
namespace {

std::string Entry(std::string_view body) {
  return absl::StrCat("main { ", body, " }");
}

TEST(LapackTest, AgreesWithTheExpansions) {
  for (const char* body : {
           R"(a = f32[2,5,3] parameter(0)
              f = (f32[2,5,3], f32[2,3]) custom-call(a), custom_call_target="Qr"
              r = f32[2,5,3] get-tuple-element(f), index=0 t = f32[2,3] get-tuple-element(f), index=1
              q = f32[2,5,3] custom-call(r, t), custom_call_target="ProductOfElementaryHouseholderReflectors"
              all = tuple(q, r))",
           R"(a = f64[3,4] parameter(0)
              f = (f64[3,4]{0,1}, s32[3], s32[]) custom-call(a), custom_call_target="lapack_dgetrf_ffi",
                operand_layout_constraints={f64[3,4]{0,1}})",
           R"(a = c64[2,3,3] parameter(0) b = c64[2,4,3] parameter(1)
              x = c64[2,4,3] custom-call(a, b), custom_call_target="lapack_ctrsm_ffi",
                backend_config={diag = 85 : ui8, side = 82 : ui8, trans_x = 67 : ui8, uplo = 76 : ui8})",
       }) {
    SCOPED_TRACE(body);
    ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Module> module,
                         ParseAndVerify(Entry(body)));
    ASSERT_OK_AND_ASSIGN(const CpuFiles files,
                         CompileAheadOfTime(*module, CpuFormat::kLinalg));
    EXPECT_THAT(files.code, testing::HasSubstr("call @hlopipe_cpu_"));
    ASSERT_OK_AND_ASSIGN(const CpuExecutable executable,
                         CpuExecutable::Compile(*module));
    ASSERT_OK(BuiltInPasses().Parse("legalize").value().Run(*module, {}));
    EXPECT_OK(CheckSameValues(
        *module,
        [&](absl::Span<const Literal> arguments) {
          return executable.Run(arguments);
        },
        Closeness::kByArray, /*seed=*/0, /*rounds=*/1));
  }
}

TEST(LapackTest, RefusesACallThatLapackWouldOverrun) {
  for (
      const char* call : {
          R"((f32[3,3], f32[3], s32[]) custom-call(a), custom_call_target="lapack_sgehrd_ffi",
                backend_config={high = 3 : i32, low = 1 : i32})",
          R"((f32[3,3], f32[2], s32[]) custom-call(a), custom_call_target="lapack_sgehrd_ffi",
                backend_config={high = 4 : i32, low = 1 : i32})",
          R"((f32[3,3], f32[2], s32[]) custom-call(a), custom_call_target="lapack_dgehrd_ffi",
                backend_config={high = 3 : i32, low = 1 : i32})",
          R"((f32[3,3], f32[2], s32[]) custom-call(a), custom_call_target="lapack_sgehrd_ffi")",
          R"(f32[3,3] custom-call(), custom_call_target="lapack_sgehrd_ffi")",
      })
    EXPECT_ERROR(CompileText(Entry(
                     absl::StrCat("a = f32[3,3] parameter(0) c = ", call))),
                 "gehrd_ffi with such operands, results or options");
}

TEST(LapackTest, FailsWhereTheSizeOfTheWorkspaceWouldWrapAround) {
  using cpu_runtime::Factorizations;
  using enum Factorizations::Routine;
  using enum cpu_runtime::Number;
  // An empty batch needs no memory.
  const auto fails = [](Factorizations::Routine routine,
                        cpu_runtime::Number number, int64_t rows,
                        int64_t columns, char mode) {
    Factorizations call = {.routine = routine, .number = number};
    call.arrays[0].rows = rows;
    call.arrays[0].columns = columns;
    call.options[0] = static_cast<unsigned char>(mode);
    return cpu_runtime::hlopipe_cpu_factor(&call, nullptr) != 0;
  };
  EXPECT_FALSE(fails(kSyevd, kF32, 32766, 32766, 'V'));
  EXPECT_TRUE(fails(kSyevd, kF32, 32767, 32767, 'V'));
  EXPECT_FALSE(fails(kSyevd, kF32, 32767, 32767, 'N'));
  EXPECT_TRUE(fails(kGesdd, kF64, 24000, 24000, 'S'));
  EXPECT_FALSE(fails(kGesdd, kF64, 10'000'000, 200, 'S'));
  EXPECT_TRUE(fails(kGesdd, kC64, 10'000'000, 200, 'S'));
}

TEST(LapackTest, ANanSpreadsOrIsReported) {
  ASSERT_OK_AND_ASSIGN(const CpuExecutable executable, CompileText(R"(main {
    a = f32[2,2] constant({{nan, 1}, {2, 3}})
    q = (f32[2,2], f32[2]) custom-call(a), custom_call_target="lapack_sgeqrf_ffi"
    e = (f32[2], f32[2], c64[2,2], c64[2,2], s32[]) custom-call(a), custom_call_target="lapack_sgeev_ffi",
      backend_config={compute_left = 78 : ui8, compute_right = 86 : ui8}
    t = tuple(q, e)
  })"));
  ASSERT_OK_AND_ASSIGN(const Literal result, executable.Run({}));
  EXPECT_TRUE(std::isnan(result.elements()[0].elements()[0].GetDouble(3)));
  EXPECT_NE(result.elements()[1].elements()[4].GetInt(), 0);
}

}  // namespace
}  // namespace hlopipe
