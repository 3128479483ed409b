// How values of a missing type pass through a program.

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/text/parser.h"
#include "passes/legalize/types/types_testing.h"
#include "passes/testing/checked_run.h"
#include "passes/testing/random_markers.h"
#include "passes/testing/random_module.h"

namespace hlopipe::types_internal {
namespace {

using enum ElementType;
using absl::Substitute;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

Target Plain() {
  return Without({kS8, kU8, kBF16, kF16, kS64, kU64, kC64, kC128});
}

// `$0` is a type of each kind in turn.
void ExpectForEachKind(std::string_view hlo) {
  for (const std::string_view type : {"c64", "s64", "s8", "f16"}) {
    ExpectSameValues(Plain(), Substitute(hlo, type),
                     type[0] == 's' ? Closeness::kExact : Closeness::kByArray);
  }
}

constexpr std::string_view kCallees = R"(
    HloModule m
    sum {
      a = $0[] parameter(0)
      b = $0[] parameter(1)
      ROOT s = $0[] add(a, b)
    }
    product {
      a = $0[] parameter(0)
      b = $0[] parameter(1)
      ROOT s = $0[] multiply(a, b)
    }
    second {
      a = $0[] parameter(0)
      ROOT b = $0[] parameter(1)
    }
)";

std::string WithCallees(std::string_view rest) {
  return std::string(kCallees).append(rest);
}

TEST(Types, MoveData) {
  ExpectForEachKind(R"(
      x = $0[4,6] parameter(0)
      s = $0[] parameter(1)
      i = s64[] parameter(2)
      p = pred[] parameter(3)
      ids = u64[50,1] parameter(4)
      one = s64[] constant(1)
      t = $0[6,4] transpose(x), dimensions={1,0}
      padded = $0[7,4] pad(t, s), padding=1_0x0_0
      d = $0[2,4] dynamic-slice(padded, i, one), dynamic_slice_sizes={2,4}
      u = $0[6,4] dynamic-update-slice(t, d, i, i)
      c = $0[6,4] select(p, u, t)
      b = $0[6,4] opt-barrier(c)
      ROOT g = $0[50,4] gather(b, ids), offset_dims={1}, collapsed_slice_dims={0},
          start_index_map={0}, index_vector_dim=1, slice_sizes={1,4})");
}

TEST(Types, FoldWithCalleesThatSeveralKindsOfCallerShare) {
  ExpectForEachKind(WithCallees(R"(
      ENTRY e {
        x = $0[4,3] parameter(0)
        s = $0[] parameter(1)
        ids = s64[40,1] parameter(2)
        rows = $0[40,3] parameter(3)
        a = $0[4] reduce(x, s), dimensions={1}, to_apply=sum
        b = $0[4] reduce(x, s), dimensions={1}, to_apply=product
        c = $0[] call(s, s), to_apply=sum
        d = $0[3,3] reduce-window(x, s), window={size=2x1}, to_apply=product
        f = $0[4,3] scatter(x, ids, rows), update_window_dims={1}, inserted_window_dims={0},
            scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=sum
        g = $0[4,3] scatter(x, ids, rows), update_window_dims={1}, inserted_window_dims={0},
            scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=second
        h = $0[4,3] all-reduce(x), replica_groups={}, to_apply=sum
        ROOT t = ($0[4], $0[4], $0[], $0[3,3], $0[4,3], $0[4,3], $0[4,3]) tuple(a, b, c, d, f, g, h)
      })"));
}

TEST(Types, SortAndScan) {
  ExpectForEachKind(R"(
      HloModule m
      less {
        i = s32[] parameter(0)
        j = s32[] parameter(1)
        a = $0[] parameter(2)
        b = $0[] parameter(3)
        ROOT c = pred[] compare(a, b), direction=LT
      }
      step {
        x = $0[] parameter(0)
        carry = $0[] parameter(1)
        next = $0[] add(x, carry)
        ROOT t = ($0[], $0[]) tuple(carry, next)
      }
      ENTRY e {
        x = $0[20] parameter(0)
        start = $0[] parameter(1)
        places = s32[20] iota(), iota_dimension=0
        s = (s32[20], $0[20]) sort(places, x), dimensions={0}, is_stable=true, to_apply=less
        c = ($0[20], $0[]) scan(x, start), dimensions={0}, num_carries=1, to_apply=step
        ROOT t = ((s32[20], $0[20]), ($0[20], $0[])) tuple(s, c)
      })");
}

constexpr std::string_view kControlFlow = R"(
    HloModule m
    twice {
      x = $0[2] parameter(0), sharding={devices=[2]<=[2]}
      ROOT y = $0[2] add(x, x), sharding={devices=[2]<=[2]}
    }
    same { ROOT x = $0[2] parameter(0) }
    fused {
      x = $0[2] parameter(0)
      ROOT y = $0[2] negate(x)
    }
    more {
      s = ($0[2], s64[]) parameter(0), sharding={{devices=[2]<=[2]}, {replicated}}
      i = s64[] get-tuple-element(s), index=1
      n = s64[] constant(3)
      ROOT c = pred[] compare(i, n), direction=LT
    }
    step {
      s = ($0[2], s64[]) parameter(0), sharding={{devices=[2]<=[2]}, {replicated}}
      x = $0[2] get-tuple-element(s), index=0, sharding={devices=[2]<=[2]}
      i = s64[] get-tuple-element(s), index=1
      one = s64[] constant(1)
      y = $0[2] call(x), to_apply=twice, sharding={devices=[2]<=[2]}
      j = s64[] add(i, one), control-predecessors={y}
      ROOT t = ($0[2], s64[]) tuple(y, j), sharding={{devices=[2]<=[2]}, {replicated}}
    }
    ENTRY e {
      in = ($0[2], pred[]) parameter(0), sharding={{devices=[2]<=[2]}, {replicated}}
      x = $0[2] get-tuple-element(in), index=0
      p = pred[] get-tuple-element(in), index=1
      c = $0[2] conditional(p, x, x), true_computation=twice, false_computation=same
      f = $0[2] fusion(c), kind=kLoop, calls=fused, output_to_operand_aliasing={{}: (0, {})}
      zero = s64[] constant(0)
      start = ($0[2], s64[]) tuple(f, zero)
      ROOT w = ($0[2], s64[]) while(start), condition=more, body=step,
          sharding={{devices=[2]<=[2]}, {replicated}}
    })";

TEST(Types, FollowControlFlow) { ExpectForEachKind(kControlFlow); }

TEST(Types, GivePartsTheShardingsAndAliasesOfTheirWhole) {
  const std::string text =
      Legalize(Plain(), Substitute(kControlFlow, "c64")).text();
  EXPECT_THAT(
      text,
      ContainsRegex(
          R"(\(f32\[2\]\{0\}, f32\[2\]\{0\}, u32\[\], u32\[\]\) while.*sharding=\{(\{devices=[^}]*\}, ){2}\{replicated\}, \{replicated\}\})"));
  EXPECT_THAT(text, HasSubstr("{{0}: (0, {}), {1}: (1, {})}"));
}

TEST(Types, KeepDynamicSizes) {
  ExpectForEachKind(WithCallees(R"(
      ENTRY e {
        all = s32[8] parameter(0)
        start = $0[] parameter(1)
        n = s32[] constant(3)
        bits = s32[8] count-leading-zeros(all)
        some = s32[<=8] set-dimension-size(bits, n), dimensions={0}
        x = $0[<=8] convert(some)
        y = $0[<=8] add(x, x)
        r = $0[] reduce(y, start), dimensions={0}, to_apply=sum
        ROOT t = ($0[<=8], $0[<=8], $0[]) tuple(x, y, r)
      })"));
}

TEST(Types, ExchangePairsInOneCollective) {
  for (const std::string_view type : {"c64", "s64"}) {
    const PassRun run = Legalize(Plain(), Substitute(WithCallees(R"(
        ENTRY e {
          x = $0[4] parameter(0)
          a = $0[8] all-gather(x), dimensions={0}, replica_groups={{0,1}}
          b = $0[8] all-to-all(a), dimensions={0}, replica_groups={{0,1}}
          c = $0[8] all-reduce-start(b), replica_groups={{0,1}}, to_apply=sum
          d = $0[8] all-reduce-done(c)
          f = $0[4] reduce-scatter(d), dimensions={0}, replica_groups={{0,1}}, to_apply=sum
          ROOT g = $0[4] collective-permute(f), channel_id=1, source_target_pairs={{0,1}}
        })"),
                                                     type));
    EXPECT_EQ(run.module->Count(Opcode::kCollectivePermute), 1);
    EXPECT_EQ(run.module->Count(Opcode::kAllReduceStart), 1);
  }
}

TEST(Types, CarryAmongTheSumsOfDevices) {
  const Target target = Plain();
  PassRunOptions options = {.registry = &TestPasses()};
  options.target = &target;
  EXPECT_TRUE(RunPasses("types", R"(
      HloModule m, replica_count=4
      sum {
        a = s64[] parameter(0)
        b = s64[] parameter(1)
        ROOT s = s64[] add(a, b)
      }
      ENTRY e {
        x = s64[16] parameter(0)
        id = u32[] replica-id()
        wide = s64[] convert(id)
        b = s64[16] broadcast(wide), dimensions={}
        y = s64[16] subtract(x, b)
        r = s64[4] reduce-scatter(y), dimensions={0}, replica_groups={{0,1,2,3}}, to_apply=sum
        ROOT g = s64[16] all-gather(r), dimensions={0}, replica_groups={{0,1,2,3}}
      })",
                        options)
                  .changed);
}

TEST(Types, GiveEachPartTheHintsOfItsOrigin) {
  const PassRun run = Legalize(Plain(), R"(
      x = c64[] parameter(0)
      a = c64[] add(x, x), frontend_attributes={k="a"}
      ROOT n = c64[] negate(a), frontend_attributes={k="n"})");
  EXPECT_EQ(
      run.expression(),
      R"(complex{k="n"}(negate{k="n"}(add{k="a"}(real(x), real(x))), negate{k="n"}(add{k="a"}(imag(x), imag(x)))))");
  EXPECT_EQ(run.events(), "");
}

TEST(Types, ConvertOnlyAtTheEdges) {
  EXPECT_EQ(Legalize(Plain(), R"(
      x = bf16[] parameter(0)
      a = bf16[] tanh(x)
      n = bf16[] negate(a)
      c = bf16[] custom-call(n, x), custom_call_target="foreign"
      m = bf16[] multiply(c, c)
      ROOT t = (bf16[], bf16[], bf16[]) tuple(x, c, m))")
                .module->Count(Opcode::kConvert),
            4);
}

TEST(Types, KeepThoseOfFeeds) {
  const PassRun run = Legalize(Plain(), R"(
      token = token[] after-all()
      in = (c64[2], token[]) infeed(token)
      x = c64[2] get-tuple-element(in), index=0
      y = c64[2] multiply(x, x)
      ROOT out = token[] outfeed(y, token), outfeed_shape=c64[2])");
  EXPECT_EQ(run.module->entry()->root()->operand(0)->opcode(),
            Opcode::kComplex);
}

TEST(Types, LeaveTheCalleesOfCustomCalls) {
  const PassRun run = RunPasses("complex-expander", Substitute(WithCallees(R"(
      ENTRY e {
        x = c64[] parameter(0)
        n = c64[] negate(x)
        ROOT c = c64[] custom-call(n), custom_call_target="fold", called_computations={product}
      })"),
                                                               "c64"));
  EXPECT_EQ(run.module->entry()->root()->callee()->size(), 3);
}

TEST(Types, LeaveWhatIsPinnedAndLowerTheRest) {
  const PassRun run = RunPasses("complex-expander", R"(
      x = c64[] parameter(0)
      m = c64[] multiply(x, x), frontend_attributes={probe="on"}
      ROOT n = c64[] negate(m))",
                                {.policies = "probe=pin"});
  EXPECT_EQ(
      run.expression(),
      R"(complex(negate(real(multiply{probe="on"}(x, x))), negate(imag(multiply{probe="on"}(x, x)))))");
}

TEST(Types, LeaveAModuleWithoutThemAlone) {
  EXPECT_FALSE(Legalize(Plain(), R"(
      x = bf16[] parameter(0)
      c = f32[] convert(x)
      ROOT n = f32[] negate(c))")
                   .changed);
}

TEST(Types, CannotChangeOnceLayoutsAreFixed) {
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Module> module, ParseModule(R"(
      HloModule m, is_scheduled=true
      ENTRY e {
        x = c64[] parameter(0)
        ROOT n = c64[] negate(x)
      })"));
  EXPECT_ERROR(
      TestPasses().Parse("complex-expander")->Run(*module, {}).status(),
      "cannot change the module's types");
}

TEST(Demotion, ComputesIn32BitsBehindTheSameSignature) {
  Target target = Without({kC64, kC128});
  for (const ElementType type : {kF64, kS64, kU64}) target.Demote(type);
  const PassRun run = Legalize(target, R"(
      x = f64[] parameter(0)
      i = s64[] parameter(1)
      z = c128[] parameter(2)
      y = f64[] abs(z)
      sum = f64[] add(x, y)
      most = s64[] constant(9223372036854775807)
      least = s64[] minimum(i, most)
      n = s64[] constant(63)
      sign = s64[] shift-right-logical(least, n)
      zeros = s64[] count-leading-zeros(sign)
      w = c128[] complex(sum, x)
      ROOT t = (c128[], s64[]) tuple(w, zeros))");
  const Literal result = Evaluate(
      *run.module, {Literal::Scalar(1 + 0x1p-30), Literal::Scalar<int64_t>(-7),
                    Literal::Scalar(std::complex<double>(3, 4))});
  EXPECT_EQ(result.elements()[0].GetComplex(), std::complex<double>(6, 1));
  EXPECT_EQ(result.elements()[1].GetInt(), 63);
  EXPECT_THAT(run.text(), Not(HasSubstr("u32")));
}

TEST(Demotion, IsOnlyDoneWhereAskedFor) {
  const Target target = Without({kF64});
  PassRunOptions options = {.registry = &TestPasses()};
  options.target = &target;
  EXPECT_FALSE(RunPasses("types", R"(
      x = f64[] parameter(0)
      ROOT n = f64[] negate(x))",
                         options)
                   .changed);
}

TEST(Types, KeepAllOfRandomModules) {
  const Target target = Plain();
  ASSERT_OK_AND_ASSIGN(const Pipeline pipeline, TestPasses().Parse("types"));
  int converted = 0;
  for (uint64_t seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    const std::unique_ptr<Module> module = RandomModule(seed);
    if (seed % 2 == 1) AddRandomMarkers(*module, seed);
    // What stands in for these tells types apart.
    bool has_transfers =
        module->Count(Opcode::kSend) + module->Count(Opcode::kRecv) > 0;
    for (const Opcode opcode : OpcodesWhere(IsCollective))
      has_transfers |= module->Count(opcode) > 0;
    const absl::StatusOr<bool> changed =
        RunChecked(pipeline, *module, {.target = &target},
                   {.same_values = !has_transfers, .needs_values = false});
    EXPECT_OK(changed.status());
    converted += changed.value_or(false);
  }
  EXPECT_GT(converted, 200);
}

}  // namespace
}  // namespace hlopipe::types_internal
