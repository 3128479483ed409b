// What has code of its own for speed gives the interpreter's values, at the
// sizes where that code begins and ends.

#include <chrono>
#include <cmath>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "compiler/cpu/ahead_of_time.h"
#include "compiler/cpu/cpu_testing.h"
#include "compiler/cpu/runtime/team_record.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"

namespace hlopipe {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// The second round has NaNs and infinities.
void ExpectSameValues(const std::string& text, int rounds = 2) {
  SCOPED_TRACE(text);
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Module> module,
                       ParseAndVerify(text));
  ASSERT_OK_AND_ASSIGN(const CpuExecutable executable,
                       CpuExecutable::Compile(*module));
  const auto run = [&](absl::Span<const Literal> arguments) {
    return executable.Run(arguments);
  };
  EXPECT_OK(CheckSameValues(*module, run, Closeness::kByArray, 0, rounds));
}

std::string LinalgOf(const std::string& text) {
  return CompileAheadOfTime(*ParseAndVerify(text).value(), CpuFormat::kLinalg)
      .value()
      .code;
}

TEST(FastPathsTest, FourierTransforms) {
  // The first size is the batch. Lengths have each radix, none, and few enough
  // rows to be taken as a matrix.
  const std::vector<std::vector<int64_t>> kSizes = {
      {1, 1},     {3, 2},      {9, 6},       {17, 40},     {5, 77},
      {11, 62},   {4, 37},     {3, 74},      {1, 256},     {2, 360},
      {1, 1155},  {1, 4 * 67}, {3, 1 << 14}, {70, 512},    {2, 12, 10},
      {1, 37, 9}, {3, 1, 8},   {2, 3, 5, 4}, {1, 128, 256}};
  for (const auto& [real, complex] :
       {std::pair("f32", "c64"), std::pair("f64", "c128")}) {
    for (std::vector<int64_t> dims : kSizes) {
      const std::string whole = absl::StrJoin(dims, ","),
                        length = whole.substr(whole.find(',') + 1);
      dims.back() = dims.back() / 2 + 1;
      ExpectSameValues(absl::Substitute(
          R"(main {
            x = $0[$2] parameter(0) z = $1[$2] parameter(1) h = $1[$3] parameter(2)
            a = $1[$2] fft(z), fft_type=FFT, fft_length={$4}
            b = $1[$2] fft(z), fft_type=IFFT, fft_length={$4}
            c = $1[$3] fft(x), fft_type=RFFT, fft_length={$4}
            d = $0[$2] fft(h), fft_type=IRFFT, fft_length={$4}
            all = tuple(a, b, c, d) })",
          real, complex, whole, absl::StrJoin(dims, ","), length));
    }
  }
}

TEST(FastPathsTest, SmallProducts) {
  const struct {
    int batch, m, n, k;
  } kSizes[] = {{1, 2, 64, 40},   {1, 5, 7, 300},  {1, 6, 200, 520},
                {1, 13, 25, 19},  {3, 8, 9, 33},   {1, 401, 35, 70},
                {1, 20, 531, 60}, {29, 33, 16, 40}};
  for (const char* type : {"f32", "f64"}) {
    for (const auto [batch, m, n, k] : kSizes) {
      std::string body = absl::Substitute(
          "a2 = $0[$1,$2,$4] parameter(0) a1 = $0[$1,$4,$2] parameter(1) "
          "b1 = $0[$1,$4,$3] parameter(2) b2 = $0[$1,$3,$4] parameter(3)\n",
          type, batch, m, n, k);
      for (const int i : {1, 2}) {
        for (const int j : {1, 2})
          absl::SubstituteAndAppend(
              &body,
              "r$0$1 = $2[$3,$4,$5] dot(a$0, b$1), lhs_batch_dims={0}, "
              "rhs_batch_dims={0}, lhs_contracting_dims={$0}, "
              "rhs_contracting_dims={$1}\n",
              i, j, type, batch, m, n);
      }
      ExpectSameValues(
          absl::StrCat("main { ", body, " all = tuple(r11, r12, r21, r22) }"),
          /*rounds=*/1);
    }
  }
}

TEST(FastPathsTest, SinesAreWithinAUnitInTheLastPlace) {
  // The last one is as near to a multiple of pi / 2 as any f32.
  std::vector<float> angles = {0.0f, -0.0f, 3.14159274f, 1.57079637f,
                               0x1.f37c8ap+95f};
  float size = 1e-44f;
  while (size < 2e38f) {
    angles.insert(angles.end(), {size, -size});
    size *= 1.37f;
  }
  ASSERT_OK_AND_ASSIGN(
      const CpuExecutable executable,
      CompileText(absl::Substitute(
          "main { x = f32[$0] parameter(0) s = f32[$0] sine(x) "
          "c = f32[$0] cosine(x) all = tuple(s, c) }",
          angles.size())));
  ASSERT_OK_AND_ASSIGN(const Literal got,
                       executable.Run({Literal::Vector<float>(angles)}));
  for (size_t i = 0; i < angles.size(); ++i) {
    const double x = angles[i], wanted[] = {std::sin(x), std::cos(x)};
    for (const int which : {0, 1}) {
      const double value = got.elements()[which].GetDouble(i);
      EXPECT_NEAR(value, wanted[which], std::abs(wanted[which]) * 0x1p-23) << x;
      EXPECT_EQ(std::signbit(value), std::signbit(wanted[which])) << x;
    }
  }
}

// As JAX writes it. $0 is the type, $1 the direction, and $2 what it starts at.
constexpr char kArgmax[] = R"(
  choose {
    a = $0[] parameter(0) i = s32[] parameter(1)
    b = $0[] parameter(2) j = s32[] parameter(3)
    beats = pred[] compare(a, b), direction=$1
    is_nan = pred[] compare(a, a), direction=NE
    wins = pred[] or(beats, is_nan)
    ties = pred[] compare(a, b), direction=EQ
    is_first = pred[] compare(i, j), direction=LT
    wins_tie = pred[] and(ties, is_first)
    stays = pred[] or(wins, wins_tie)
    value = $0[] select(wins, a, b) index = s32[] select(stays, i, j)
    both = tuple(value, index)
  }
  ENTRY main {
    x = $0[50,37] parameter(0) places = s32[50,37] iota(), iota_dimension=1
    start = $0[] constant($2) zero = s32[] constant(0)
    r = ($0[50], s32[50]) reduce(x, places, start, zero), dimensions={1}, to_apply=choose
    index = s32[50] get-tuple-element(r), index=1
  })";

TEST(FastPathsTest, Argmax) {
  for (const std::string& text :
       {absl::Substitute(kArgmax, "f32", "GT", "-inf"),
        absl::Substitute(kArgmax, "bf16", "LT", "inf"),
        absl::Substitute(kArgmax, "u8", "GT", "0")}) {
    ExpectSameValues(text, /*rounds=*/4);
    EXPECT_THAT(LinalgOf(text), HasSubstr("arith.minsi"));
  }
  // This one gives 0 for a row that never beats its start.
  ExpectSameValues(absl::Substitute(kArgmax, "f32", "GT", "1000"));
}

// A loop of `trips` rounds on two arrays `x` and `y`. The body has its counter
// `i`, and `odd`, and makes `x2` and `y2`.
std::string Loop(std::string_view body, int trips = 5) {
  return absl::Substitute(R"(
    last { a = s32[] parameter(0) ROOT b = s32[] parameter(1) }
    same { x = s32[4,100] parameter(0) }
    flip { x = s32[4,100] parameter(0) r = s32[4,100] reverse(x), dimensions={1} }
    mark {
      p = (s32[], s32[4,100]) parameter(0)
      i = s32[] get-tuple-element(p), index=0 x = s32[4,100] get-tuple-element(p), index=1
      u = s32[1,2] broadcast(i), dimensions={}
      r = s32[4,100] dynamic-update-slice(x, u, i, i)
    }
    more {
      p = (s32[], s32[4,100], s32[4,100]) parameter(0)
      i = s32[] get-tuple-element(p), index=0 n = s32[] constant($1)
      below = pred[] compare(i, n), direction=LT
    }
    step {
      p = (s32[], s32[4,100], s32[4,100]) parameter(0)
      i = s32[] get-tuple-element(p), index=0
      x = s32[4,100] get-tuple-element(p), index=1 y = s32[4,100] get-tuple-element(p), index=2
      one = s32[] constant(1) bit = s32[] and(i, one) odd = pred[] convert(bit)
      u = s32[1,2] broadcast(i), dimensions={}
      $0
      j = s32[] add(i, one)
      ROOT next = tuple(j, x2, y2)
    }
    ENTRY main {
      x = s32[4,100] parameter(0) y = s32[4,100] parameter(1) zero = s32[] constant(0)
      n = s32[4,100] negate(y) start = tuple(zero, x, n)
      loop = (s32[], s32[4,100], s32[4,100]) while(start), condition=more, body=step
    })",
                          body, trips);
}

// The function that calls the kernels has one loop.
std::string BodyOfLoop(const std::string& text) {
  const std::string code = LinalgOf(text);
  const size_t first = code.find("scf.while");
  return code.substr(first, code.find("\n    }\n", first) - first);
}

TEST(FastPathsTest, LoopsCopyNoArray) {
  for (
      const char* body : {
          // Under a branch.
          R"(t = tuple(i, x) y2 = s32[4,100] negate(y)
              x2 = s32[4,100] conditional(odd, t, x), true_computation=mark, false_computation=same)",
          // Two under a select.
          R"(a = s32[4,100] dynamic-update-slice(x, u, i, i)
              b = s32[4,100] dynamic-update-slice(a, u, one, i)
              c = pred[4,100] broadcast(odd), dimensions={}
              x2 = s32[4,100] select(c, x, b) y2 = s32[4,100] negate(y))",
          // Under a select for each row.
          R"(rows = s32[4] iota(), iota_dimension=0 k = s32[4] broadcast(i), dimensions={}
              some = pred[4] compare(rows, k), direction=GE
              a = s32[4,100] scatter(x, k, rows), update_window_dims={}, inserted_window_dims={1},
                scatter_dims_to_operand_dims={1}, input_batching_dims={0},
                scatter_indices_batching_dims={0}, index_vector_dim=1, to_apply=last
              c = pred[4,100] broadcast(some), dimensions={0}
              x2 = s32[4,100] select(c, a, x) y2 = s32[4,100] negate(y))",
          // A swap, whose second read is written after the first update.
          R"(a = s32[1,2] dynamic-slice(x, i, i), dynamic_slice_sizes={1,2}
              m = s32[4,100] dynamic-update-slice(x, a, one, one)
              b = s32[1,2] dynamic-slice(x, one, one), dynamic_slice_sizes={1,2}
              x2 = s32[4,100] dynamic-update-slice(m, b, i, i) y2 = s32[4,100] negate(y))",
          // A stencil, and an update of a temporary.
          R"(r = s32[4,100] reverse(x), dimensions={1} x2 = s32[4,100] subtract(r, x)
              n = s32[4,100] add(y, y) y2 = s32[4,100] dynamic-update-slice(n, u, i, i))",
      }) {
    for (const int trips : {0, 4, 5}) ExpectSameValues(Loop(body, trips), 1);
    EXPECT_THAT(BodyOfLoop(Loop(body)),
                Not(testing::ContainsRegex("memref.copy.*<400xi32>")))
        << body;
  }
}

TEST(FastPathsTest, LoopsOverwriteNothingTooSoon) {
  for (
      const char* body : {
          "x2 = s32[4,100] add(x, y) y2 = s32[4,100] bitcast(x)",
          "x2 = s32[4,100] bitcast(y) y2 = s32[4,100] bitcast(x)",
          R"(x2 = s32[4,100] dynamic-update-slice(x, u, i, i)
              y2 = s32[4,100] subtract(x2, x))",
          R"(n = s32[4,100] add(x, y) x2 = s32[4,100] dynamic-update-slice(n, u, i, i)
              y2 = s32[4,100] multiply(x2, x))",
          R"(t = tuple(i, x) y2 = s32[4,100] negate(y)
              x2 = s32[4,100] conditional(odd, t, x), true_computation=mark, false_computation=flip)",
          R"(t = tuple(i, x) y2 = s32[4,100] bitcast(x)
              x2 = s32[4,100] conditional(odd, t, y), true_computation=mark, false_computation=same)",
          R"(x2 = s32[4,100] conditional(odd, x, y), true_computation=same, false_computation=same
              y2 = s32[4,100] subtract(x2, x))",
      }) {
    for (const int trips : {4, 5}) ExpectSameValues(Loop(body, trips), 1);
  }
}

TEST(FastPathsTest, InvariantWorkLeavesItsLoop) {
  const std::string text = Loop(R"(
    y2 = s32[4,100] get-tuple-element(p), index=2
    fixed = s32[4,100] reverse(y), dimensions={0,1} x2 = s32[4,100] add(x, fixed))");
  ExpectSameValues(text, 1);
  EXPECT_THAT(LinalgOf(text), HasSubstr("call @kernel.fixed"));
  EXPECT_THAT(BodyOfLoop(text), Not(HasSubstr("call @kernel.fixed")));
}

TEST(FastPathsTest, SingularValuesTakeNoRoomForVectors) {
  ASSERT_OK_AND_ASSIGN(const CpuExecutable executable, CompileText(R"(main {
    one = f32[] constant(1) a = f32[40000,1] broadcast(one), dimensions={}
    c = (f32[40000,1], f32[1], f32[40000,40000], f32[1,1], s32[]) custom-call(a),
      custom_call_target="lapack_sgesdd_ffi", backend_config={mode = 78 : ui8}
    s = f32[1] get-tuple-element(c), index=1
  })"));
  ASSERT_LT(executable.workspace_bytes(), 1 << 20);
  EXPECT_NEAR(executable.Run({}).value().GetDouble(0), 200, 1e-2);
}

TEST(TeamRecordTest, WorksAloneForAWhileAfterALoss) {
  using std::chrono::milliseconds;
  const cpu_runtime::TeamRecord::Clock::time_point now(std::chrono::hours(1));
  cpu_runtime::TeamRecord record;
  record.Note(milliseconds(100), milliseconds(50), now);
  record.Note(milliseconds(0), milliseconds(4), now);
  EXPECT_TRUE(record.IsWorthAsking(now));
  record.Note(milliseconds(0), milliseconds(4), now);
  EXPECT_FALSE(record.IsWorthAsking(now + milliseconds(10)));
  EXPECT_TRUE(record.IsWorthAsking(now + milliseconds(50)));
}

}  // namespace
}  // namespace hlopipe
