#include "passes/core/zero_signs.h"

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/text/parser.h"
#include "hlo/verify/verifier.h"
#include "passes/testing/pass_fixture.h"

namespace hlopipe {
namespace {

// The sign must matter in values named `yes...`, and not in `no...`.
void ExpectAsNamed(std::string_view hlo) {
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Module> module, ParseModule(hlo));
  ASSERT_OK(VerifyModule(*module));
  const ZeroSigns signs(*module);
  for (const Computation* computation : module->computations()) {
    for (const Instruction* value : computation->instructions()) {
      const std::string name = absl::StrCat(value->name());
      if (name.starts_with("yes") || name.starts_with("no"))
        EXPECT_EQ(signs.MatterIn(value), name.starts_with("yes")) << name;
    }
  }
}

TEST(ZeroSignsTest, MatterBeforeWhatTellsZerosApart) {
  ExpectAsNamed(R"(ENTRY main {
    no_dividend = f32[] parameter(0)
    yes_factor = f32[] parameter(1)
    yes_bits = f32[] parameter(2)
    yes_ordered = f32[] parameter(3)
    yes_unknown = f32[] parameter(4)
    no_guarded = f32[] parameter(5)
    one = f32[] constant(1)
    yes_sum = f32[] add(no_guarded, one)
    yes_divisor = f32[] multiply(yes_factor, yes_sum)
    no_quotient = f32[] divide(no_dividend, yes_divisor)
    b = s32[] bitcast-convert(yes_bits)
    t = pred[] compare(yes_ordered, one), direction=LT, type=TOTALORDER
    l = pred[] compare(no_dividend, one), direction=LT
    c = f32[] custom-call(yes_unknown), custom_call_target="f"
    ROOT r = (f32[], s32[], pred[], pred[], f32[]) tuple(no_quotient, b, t, l, c)
  })");
}

TEST(ZeroSignsTest, FollowElementsAroundALoop) {
  ExpectAsNamed(R"(
    more {
      s = (f32[], f32[], f32[]) parameter(0)
      ROOT t = pred[] constant(true)
    }
    step {
      s = (f32[], f32[], f32[]) parameter(0)
      a = f32[] get-tuple-element(s), index=0
      b = f32[] get-tuple-element(s), index=1
      no_inverse = f32[] rsqrt(a)
      yes_next = f32[] negate(b)
      yes_later = f32[] sine(b)
      ROOT r = (f32[], f32[], f32[]) tuple(yes_next, yes_later, no_inverse)
    }
    ENTRY main {
      yes_first = f32[] parameter(0)
      yes_second = f32[] parameter(1)
      no_third = f32[] parameter(2)
      s = (f32[], f32[], f32[]) tuple(yes_first, yes_second, no_third)
      ROOT w = (f32[], f32[], f32[]) while(s), condition=more, body=step
    })");
}

TEST(ZeroSignsTest, FollowValuesIntoAndOutOfCallees) {
  ExpectAsNamed(R"(
    total {
      a = f32[] parameter(0)
      b = f32[] parameter(1)
      ROOT l = pred[] compare(a, b), direction=LT, type=TOTALORDER
    }
    sum {
      a = f32[] parameter(0)
      b = f32[] parameter(1)
      ROOT yes_sum = f32[] add(a, b)
    }
    quotient {
      a = f32[] parameter(0)
      b = f32[] parameter(1)
      ROOT no_quotient = f32[] divide(a, b)
    }
    inverse {
      a = f32[] parameter(0)
      ROOT no_inverse = f32[] rsqrt(a)
    }
    sine {
      a = f32[] parameter(0)
      ROOT no_sine = f32[] sine(a)
    }
    ENTRY main {
      yes_keys = f32[4] parameter(0)
      yes_terms = f32[4] parameter(1)
      no_dividend = f32[] parameter(2)
      p = pred[] parameter(3)
      yes_true = f32[] parameter(4)
      no_false = f32[] parameter(5)
      zero = f32[] constant(0)
      s = f32[4] sort(yes_keys), dimensions={0}, to_apply=total
      yes_total = f32[] reduce(yes_terms, zero), dimensions={0}, to_apply=sum
      c = f32[] call(no_dividend, yes_total), to_apply=quotient
      b = f32[] conditional(p, yes_true, no_false), true_computation=inverse,
          false_computation=sine
      ROOT r = (f32[4], f32[], f32[]) tuple(s, c, b)
    })");
}

// RunPasses allows no change but in the signs of zeros, and an rsqrt turns
// those into infinities.
TEST(ZeroSignsTest, KnowWhatEachElementwiseOperationDoes) {
  constexpr std::string_view kHlo = R"(ENTRY main {
    x = $0[1024] parameter(0)
    y = $0[1024] parameter(1)
    zero = f32[] constant(0)
    wide = f32[1024] broadcast(zero), dimensions={}
    zeros = $0[1024] convert(wide)
    number = f32[] constant($1)
    numbers = f32[1024] broadcast(number), dimensions={}
    c = $0[1024] convert(numbers)
    v = $0[1024] subtract(zeros, x)
    r = $0[1024] $2($3)
    $4 })";
  int dropped = 0;
  for (int i = 0; i < kNumOpcodes; ++i) {
    const auto opcode = static_cast<Opcode>(i);
    if (!IsElementwise(opcode)) continue;
    for (const auto& [number, operands] : {std::pair(0, "v"),
                                           {0, "v, v"},
                                           {0, "v, y"},
                                           {0, "y, v"},
                                           {0, "v, c"},
                                           {3, "v, c"},
                                           {-3, "v, c"},
                                           {-3, "c, v"},
                                           {3, "y, v, c"}}) {
      for (std::string_view type : {"f32", "c64"}) {
        for (const std::string& last :
             {std::string(), absl::StrCat("s = ", type, "[1024] rsqrt(r)")}) {
          const std::string hlo =
              absl::Substitute(kHlo, type, number, opcode, operands, last);
          const auto module = ParseModule(hlo);
          if (!module.ok() || !VerifyModule(**module).ok()) continue;
          SCOPED_TRACE(hlo);
          dropped += RunPasses("default", hlo).rules.contains("zero-minus");
        }
      }
    }
  }
  EXPECT_GT(dropped, 100);
}

TEST(ZeroSignsTest, ARuleFiresOnceAFarUserHasGone) {
  // The select is visited last, and the division goes with it.
  EXPECT_EQ(RunPasses("algsimp", R"(
    x = f32[] parameter(0)
    zero = f32[] constant(0)
    a = f32[] add(x, zero)
    b = f32[] sine(a)
    c = f32[] tanh(b)
    d = f32[] erf(c)
    e = f32[] cbrt(d)
    q = f32[] divide(x, e)
    t = pred[] constant(true)
    s = f32[] select(t, e, q))")
                .expression(),
            "cbrt(erf(tanh(sine(x))))");
}

}  // namespace
}  // namespace hlopipe
