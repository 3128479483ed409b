#include "passes/memory/simulator.h"

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest/gtest.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/status_testing.h"
#include "hlo/text/parser.h"
#include "passes/builtin.h"
#include "passes/core/target.h"

namespace hlopipe {
namespace {

struct Chip {
  Simulator simulator;
  Target target;
  EvaluationOptions limits;
};

// Device d gets {d + 1, 10 * (d + 1)}. Gives the results, as "1 2, 3 4".
absl::StatusOr<std::string> Simulate(std::string_view computations,
                                     const Chip& chip = {}) {
  HLOPIPE_ASSIGN_OR_RETURN(const std::unique_ptr<Module> module,
                           ParseModule(absl::StrCat(R"(
    HloModule m, replica_count=3
    sum { a = s32[] parameter(0) b = s32[] parameter(1)
          ROOT s = s32[] add(a, b) })",
                                                    computations)));
  HLOPIPE_RETURN_IF_ERROR(BuiltInPasses()
                              .Parse("place")
                              ->Run(*module, {.target = &chip.target})
                              .status());
  std::vector<std::vector<Literal>> arguments;
  for (const int32_t d : {1, 2, 3})
    arguments.push_back({Literal::Vector<int32_t>({d, 10 * d})});
  HLOPIPE_ASSIGN_OR_RETURN(
      const std::vector<Literal> results,
      chip.simulator.Run(*module, &chip.target, arguments, chip.limits));
  std::vector<std::string> texts;
  for (const Literal& result : results)
    texts.push_back(absl::StrJoin(result.ToInts(), " "));
  return absl::StrJoin(texts, ", ");
}

constexpr std::string_view kNegate = R"(
  ENTRY main { x = s32[2] parameter(0) ROOT n = s32[2] negate(x) })";

TEST(SimulatorTest, DevicesMeetInALoop) {
  EXPECT_EQ(Simulate(R"(
    more { s = (s32[], s32[2]) parameter(0)
           i = s32[] get-tuple-element(s), index=0  two = s32[] constant(2)
           ROOT c = pred[] compare(i, two), direction=LT }
    step { s = (s32[], s32[2]) parameter(0)
           i = s32[] get-tuple-element(s), index=0  one = s32[] constant(1)
           x = s32[2] get-tuple-element(s), index=1
           p = s32[2] collective-permute(x),
               source_target_pairs={{0,1},{1,2},{2,0}}
           y = s32[2] add(x, p)  j = s32[] add(i, one)
           ROOT t = (s32[], s32[2]) tuple(j, y) }
    ENTRY main { x = s32[2] parameter(0)  zero = s32[] constant(0)
                 s = (s32[], s32[2]) tuple(zero, x)
                 w = (s32[], s32[2]) while(s), condition=more, body=step
                 ROOT y = s32[2] get-tuple-element(w), index=1 })")
                .value(),
            "9 90, 7 70, 8 80");
}

TEST(SimulatorTest, EachDeviceHasItsOwnId) {
  EXPECT_EQ(Simulate(R"(
    ENTRY main { x = s32[2] parameter(0)  r = u32[] replica-id()
                 i = s32[] convert(r)  b = s32[2] broadcast(i), dimensions={}
                 ROOT y = s32[2] multiply(x, b) })")
                .value(),
            "0 0, 2 20, 6 60");
}

TEST(SimulatorTest, RunsAsynchronousCollectives) {
  EXPECT_EQ(Simulate(R"(
    inner { p = s32[2] parameter(0)
            ROOT a = s32[2] all-reduce(p), replica_groups={}, to_apply=sum }
    ENTRY main { x = s32[2] parameter(0)
      s = s32[2] all-reduce-start(x), replica_groups={}, to_apply=sum
      d = s32[2] all-reduce-done(s)
      t = ((s32[2]), s32[2]) async-start(d), calls=inner
      ROOT e = s32[2] async-done(t) })")
                .value(),
            "18 180, 18 180, 18 180");
}

TEST(SimulatorTest, SaysWhoWouldWaitForEver) {
  EXPECT_ERROR(Simulate(R"(
    meet { p = s32[2] parameter(0)
           ROOT a = s32[2] all-reduce(p), replica_groups={}, to_apply=sum }
    pass { ROOT p = s32[2] parameter(0) }
    ENTRY main { x = s32[2] parameter(0)  r = u32[] replica-id()
                 i = s32[] convert(r)
                 ROOT c = s32[2] conditional(i, x, x),
                      branch_computations={meet, pass} })"),
               "on device 0, waits for devices 1, 2");
}

TEST(SimulatorTest, AUnitWorksOnTheBytes) {
  const Simulator swaps([](const Instruction* op, SimulatedDevice& device) {
    const int32_t* x = device.AddressOf<int32_t>(op->operand(0));
    device.AddressOf<int32_t>(op)[0] = x[1];
    device.AddressOf<int32_t>(op)[1] = x[0];
    return true;
  });
  EXPECT_EQ(Simulate(kNegate, {swaps}).value(), "10 1, 20 2, 30 3");
}

TEST(SimulatorTest, RefusesWhatTheTargetLacksEvenInAFusion) {
  Chip chip;
  chip.target.Remove(Opcode::kAbs);
  EXPECT_ERROR(Simulate(R"(
    f { p = s32[2] parameter(0)  a = s32[2] abs(p)  ROOT n = s32[2] negate(a) }
    ENTRY main { x = s32[2] parameter(0)
                 ROOT y = s32[2] fusion(x), kind=kLoop, calls=f })",
                        chip),
               "cannot simulate %a in %f: the target has no abs");
}

TEST(SimulatorTest, KeepsToTheLimits) {
  EXPECT_ERROR(Simulate(kNegate, {.limits = {.max_bytes = 40}}),
               "the memories of the devices take more than the limit of 40");
  EXPECT_ERROR(Simulate(kNegate, {.limits = {.max_work = 1}}),
               "on device 0: cannot evaluate %n in %main");
}

}  // namespace
}  // namespace hlopipe
