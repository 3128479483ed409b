#include "hlo/cost/cost.h"

#include <memory>
#include <string_view>
#include <vector>

#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/ir/module.h"
#include "hlo/ops/custom_calls.h"
#include "hlo/text/parser.h"

namespace hlopipe {
namespace {

TEST(CostTest, CountsOperationsAndBytes) {
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Module> module, ParseModule(R"(
    sum {
      a = f32[] parameter(0)
      b = f32[] parameter(1)
      ROOT s = f32[] add(a, b), frontend_attributes={op="reducer"}
    }
    twice {
      p = f32[2,3] parameter(0)
      ROOT n = f32[2,3] negate(p), frontend_attributes={op="called"}
    }
    fused {
      q = f32[2,3] parameter(0)
      ROOT e = f32[2,3] exponential(q), frontend_attributes={op="member"}
    }
    ENTRY main {
      x = f32[2,3] parameter(0)
      w = f32[3,5] parameter(1)
      image = f32[1,8,4] parameter(2)
      kernel = f32[3,2,6] parameter(3)
      experts = f32[4,3,5] parameter(4)
      sizes = s32[4] parameter(5)
      zero = f32[] constant(0)
      g = f32[2,5] ragged-dot(x, experts, sizes), lhs_contracting_dims={1}, rhs_contracting_dims={1}, lhs_ragged_dims={0}, rhs_group_dims={0}, frontend_attributes={op="ragged"}
      d = f32[2,5] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}, frontend_attributes={op="dot"}
      v = f32[1,6,6] convolution(image, kernel), window={size=3}, dim_labels=b0f_0io->b0f, feature_group_count=2, frontend_attributes={op="convolution"}
      r = f32[2] reduce(x, zero), dimensions={1}, to_apply=sum, frontend_attributes={op="reduce"}
      rw = f32[2,2] reduce-window(x, zero), window={size=1x2}, to_apply=sum, frontend_attributes={op="window"}
      t = f32[3,2] transpose(x), dimensions={1,0}, frontend_attributes={op="transpose"}
      c = f32[2,3] call(x), to_apply=twice
      cc = f32[2,3] call(c), to_apply=twice
      ROOT f = f32[2,3] fusion(cc), kind=kLoop, calls=fused, frontend_attributes={op="fusion"}
    })"));
  const struct {
    std::string_view op;
    double flops;
    double bytes;
  } cases[] = {
      {"dot", 2 * 10 * 3, 4 * (6 + 15 + 10)},
      {"convolution", 2 * 36 * 3 * 2, 4 * (32 + 36 + 36)},
      {"ragged", 2 * 10 * 3, 4 * (6 + 60 + 4 + 10)},
      {"reduce", 6, 4 * (6 + 1 + 2)},
      {"window", 4 * 2, 4 * (6 + 1 + 4)},
      {"reducer", 0, 0},
      {"transpose", 0, 48},
      {"called", 2 * 6, 2 * 48},
      {"member", 6, 0},
      {"fusion", 0, 48},
  };
  const ModuleCost cost = EstimateCost(*module);
  Cost total;
  for (const auto& [op, flops, bytes] : cases) {
    const Cost& found = cost.by_attribute.at("op").at(op);
    EXPECT_EQ(found.flops, flops) << op;
    EXPECT_EQ(found.bytes, bytes) << op;
    total += found;
  }
  EXPECT_EQ(cost.total.flops, total.flops);
  EXPECT_EQ(cost.total.bytes, total.bytes);
}

// Else a scan would seem to read all its layers' weights in each trip.
TEST(CostTest, CountsOnlyThePartOfAnArrayThatIsTouched) {
  const std::unique_ptr<Module> module = ParseModule(R"(
    add { a = s8[] parameter(0)  b = s8[] parameter(1)  ROOT s = s8[] add(a, b) }
    in_place {
      p = s8[1000] parameter(0)
      k = s32[] parameter(1)
      old = s8[10] dynamic-slice(p, k), dynamic_slice_sizes={10}
      new = s8[10] negate(old)
      all = s8[1000] dynamic-update-slice(p, new, k)
      ROOT t = (s8[1000], s8[10]) tuple(all, new)
    }
    reads_all {
      q = s8[1000] parameter(0)
      head = s8[10] slice(q), slice={[0:10]}
      ROOT c = s8[1010] concatenate(q, head), dimensions={0}
    }
    ENTRY main {
      x = s8[1000] parameter(0)
      u = s8[10] parameter(1)
      i = s32[] parameter(2)
      ids = s32[10,1] parameter(3)
      s = s8[10] slice(x), slice={[0:10]}, frontend_attributes={op="slice"}
      d = s8[10] dynamic-slice(x, i), dynamic_slice_sizes={10}, frontend_attributes={op="dynamic"}
      w = s8[1000] dynamic-update-slice(x, u, i), frontend_attributes={op="update"}
      g = s8[10] gather(x, ids), offset_dims={}, collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1, slice_sizes={1}, frontend_attributes={op="gather"}
      v = s8[1000] scatter(x, ids, u), update_window_dims={}, inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=add, frontend_attributes={op="scatter"}
      f = (s8[1000], s8[10]) fusion(x, i), kind=kLoop, calls=in_place, frontend_attributes={op="in place"}
      e = s8[1010] fusion(x), kind=kLoop, calls=reads_all, frontend_attributes={op="all"}
    })")
                                             .value();
  const ModuleCost cost = EstimateCost(*module);
  const auto bytes = [&](std::string_view op) {
    return cost.by_attribute.at("op").at(op).bytes;
  };
  EXPECT_EQ(bytes("slice"), 10 + 10);
  EXPECT_EQ(bytes("dynamic"), 10 + 4 + 10);
  EXPECT_EQ(bytes("update"), 10 + 4 + 10);
  EXPECT_EQ(bytes("gather"), 10 + 40 + 10);
  EXPECT_EQ(bytes("scatter"), 10 + 40 + 10 + 10);
  EXPECT_EQ(bytes("in place"), 10 + 4 + 10 + 10);
  EXPECT_EQ(bytes("all"), 1000 + 1010);
}

TEST(CostTest, CountsWhatADeviceSends) {
  const std::unique_ptr<Module> module = ParseModule(R"(
    HloModule m, replica_count=4
    add { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT s = f32[] add(a, b) }
    ENTRY main {
      x = f32[8] parameter(0)
      all = f32[8] all-reduce(x), to_apply=add, frontend_attributes={k="v"}
      pairs = f32[8] all-reduce-start(x), replica_groups=[2,2]<=[4], to_apply=add
      done = f32[8] all-reduce-done(pairs)
      gather = f32[32] all-gather(x), dimensions={0}, frontend_attributes={k="v"}
      scatter = f32[2] reduce-scatter(x), dimensions={0}, to_apply=add
      swap = f32[8] all-to-all(x), dimensions={0}
      shift = f32[8] collective-permute(x), source_target_pairs={{0,1}}
      stay = f32[8] collective-permute(x), source_target_pairs={{1,1}}
      spread = f32[8] collective-broadcast(x)
    })")
                                             .value();
  const ModuleCost cost = EstimateCost(*module);
  std::vector<double> sent;
  for (const ModuleCost::Exchange& exchange : cost.exchanges)
    sent.push_back(exchange.bytes_sent);
  EXPECT_EQ(sent, (std::vector<double>{48, 32, 96, 24, 24, 32, 0, 32}));
  EXPECT_EQ(cost.by_attribute.at("k").at("v").bytes_sent, 48 + 96);
}

TEST(CostTest, BreaksDownAllTripsOfALoop) {
  const std::unique_ptr<Module> module = ParseModule(R"(
    fused {
      q = f32[8] parameter(0)
      ROOT member = f32[8] exponential(q)
    }
    test {
      s = f32[8] parameter(0)
      yes = pred[] constant(true)
      ROOT no = pred[] not(yes)
    }
    step {
      p = f32[8] parameter(0)
      ROOT f = f32[8] fusion(p), kind=kLoop, calls=fused
    }
    ENTRY main {
      x = f32[8] parameter(0)
      ROOT loop = f32[8] while(x), condition=test, body=step
    })")
                                             .value();
  const Instruction* loop = module->entry()->root();
  const Instruction* fusion = loop->callee(1)->root();
  const Instruction* member = fusion->callee()->root();
  const CostBreakdown cost = BreakDownCost(*module, {{loop->id(), 10}});
  EXPECT_EQ(cost.runs[loop->callee(0)->id()], 11);
  EXPECT_EQ(cost.runs[fusion->callee()->id()], 10);
  EXPECT_EQ(cost.own[member->id()].flops, 80);
  EXPECT_EQ(cost.with_callees[member->id()].bytes, 0);
  EXPECT_EQ(cost.own[fusion->id()].flops, 0);
  EXPECT_EQ(cost.with_callees[fusion->id()].flops, 80);
  for (const Cost& all : {cost.total, cost.with_callees[loop->id()],
                          EstimateCost(*module, nullptr, cost.trips).total}) {
    EXPECT_EQ(all.flops, 80 + 11);
    EXPECT_EQ(all.bytes, 10 * 64 + 11 * 2);
  }
  EXPECT_EQ(BreakDownCost(*module, {}).total.flops, 8 + 1);
}

TEST(CostTest, AsksABackendForItsCustomCalls) {
  const std::unique_ptr<Module> module =
      ParseModule(R"(main { c = f32[] custom-call(), custom_call_target="f" })")
          .value();
  CustomCalls calls;
  calls.Add("f", {.flops = [](const Instruction*) { return 7; }});
  EXPECT_EQ(EstimateCost(*module).total.flops, 0);
  EXPECT_EQ(EstimateCost(*module, &calls).total.flops, 7);
}

}  // namespace
}  // namespace hlopipe
