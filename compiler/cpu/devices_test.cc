// Devices that run together give the evaluator's values, and never hang.

#include "hlo/eval/devices.h"

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "compiler/cpu/cpu_testing.h"
#include "compiler/pjrt/ffi_api.h"
#include "compiler/pjrt/handlers.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/eval/arguments.h"

namespace hlopipe {
namespace {

constexpr DeviceGrid kGrid = {.replicas = 2, .partitions = 2};
constexpr char kPrelude[] = R"(
  HloModule m, replica_count=2, num_partitions=2
  sum { a = f32[] parameter(0) b = f32[] parameter(1) c = f32[] add(a, b) }
  lopsided {
    a = f32[] parameter(0) b = f32[] parameter(1)
    twice = f32[] add(a, a) c = f32[] subtract(twice, b)
  }
)";

std::unique_ptr<Module> ModuleOf(std::string_view body,
                                 std::string_view callees = "") {
  // ALL makes the numbers in the groups stand for devices.
  return ParseAndVerify(
             absl::StrReplaceAll(
                 absl::StrCat(kPrelude, callees, "ENTRY main { ", body, " }"),
                 {{"ALL", "channel_id=1, use_global_device_ids=true"}}))
      .value();
}

// Small whole numbers, whose sums are exact.
std::vector<std::vector<Literal>> ArgumentsOf(const Module& module) {
  std::vector<std::vector<Literal>> arguments;
  for (int64_t device = 0; device < kGrid.count(); ++device) {
    int64_t next = device;
    arguments.push_back(MakeArguments(module.entry(), [&](Shape shape) {
                          return GenerateArray(
                              shape, [&](Literal& parts, int64_t i) {
                                next = (next * 31 + device + 7) % 1009;
                                parts.SetInt(i, next % 5);
                              });
                        }).value());
  }
  return arguments;
}

void ExpectSame(const Module& module, const CpuExecutable& executable) {
  const auto arguments = ArgumentsOf(module);
  ASSERT_OK_AND_ASSIGN(const std::vector<Literal> want,
                       EvaluateOnDevices(module, arguments));
  ASSERT_OK_AND_ASSIGN(const std::vector<Literal> got,
                       executable.RunOnDevices(arguments));
  EXPECT_TRUE(got == want);
}

CpuExecutable Compile(const Module& module) {
  return CpuExecutable::Compile(module, {}, {.devices = kGrid}).value();
}

absl::Status StatusOfRun(const Module& module) {
  return Compile(module).RunOnDevices(ArgumentsOf(module)).status();
}

TEST(DevicesTest, Collectives) {
  for (
      const char* body : {
          "r = u32[] replica-id() p = u32[] partition-id() t = tuple(r, p)",
          R"(x = f32[3,7] parameter(0) y = f32[0] parameter(1) z = f32[70001] parameter(2)
              a = f32[3,7] all-reduce(x), replica_groups={}, to_apply=sum
              b = f32[3,7] all-reduce(x), replica_groups={{3,0,1},{2}}, ALL, to_apply=lopsided
              c = (f32[0], f32[70001]) all-reduce(y, z), replica_groups={{0,1,2,3}}, ALL, to_apply=lopsided
              t = tuple(a, b, c))",
          R"(x = bf16[3,4,5] parameter(0) y = f32[8,9000] parameter(1)
              a = bf16[3,8,5] all-gather(x), dimensions={1}, replica_groups={{2,0},{1,3}}, ALL
              b = f32[8,36000] all-gather(y), dimensions={1}, replica_groups={{0,1,2,3}}, ALL
              c = bf16[3,1,5] reduce-scatter(x), dimensions={1}, replica_groups={{1,0,3,2}}, ALL, to_apply=lopsided
              d = f32[2,9000] reduce-scatter(y), dimensions={0}, replica_groups={{0,1,2,3}}, ALL, to_apply=sum
              t = tuple(a, b, c, d))",
          R"(x = s8[3,4,5] parameter(0) y = s8[3,4,5] parameter(1)
              a = s8[3,4,5] all-to-all(x), dimensions={1}, replica_groups={{1,0}}
              b = (s8[3,4,5], s8[3,4,5]) all-to-all(x, y), replica_groups={{0,1}}, channel_id=1
              c = s8[3,4,5] collective-permute(x), source_target_pairs={{1,0}}
              d = s8[3,4,5] collective-permute(y), source_target_pairs={{0,1},{1,0}}, channel_id=2
              e = s8[3,4,5] collective-broadcast(x), replica_groups={{1,0}}
              f = s8[3,4,5] collective-broadcast(x), replica_groups={{1}}
              t = tuple(a, b, c, d, e, f))",
          R"(x = f32[6,2] parameter(0) y = f32[7,2] parameter(1) from = s32[4] parameter(2)
              sizes = s32[4] parameter(3) to = s32[4] parameter(4)
              r = f32[7,2] ragged-all-to-all(x, y, from, sizes, to, sizes), replica_groups={{0,1}})",
      }) {
    SCOPED_TRACE(body);
    const std::unique_ptr<Module> module = ModuleOf(body);
    ExpectSame(*module, Compile(*module));
  }
}

constexpr char kLoop[] = R"(
  again {
    s = (s32[], f32[5]) parameter(0) i = s32[] get-tuple-element(s), index=0
    n = s32[] constant(200) below = pred[] compare(i, n), direction=LT
  }
  pass_on {
    s = (s32[], f32[5]) parameter(0) i = s32[] get-tuple-element(s), index=0
    x = f32[5] get-tuple-element(s), index=1
    one = s32[] constant(1) j = s32[] add(i, one)
    y = f32[5] collective-permute(x), source_target_pairs={{0,1},{1,0}}
    z = f32[5] all-reduce(y), replica_groups={{0,1},{2,3}}, ALL, to_apply=sum
    w = f32[5] subtract(z, y) t = tuple(j, w)
  })";
constexpr char kLoopEntry[] = R"(
  x = f32[5] parameter(0) zero = s32[] constant(0) s = tuple(zero, x)
  w = (s32[], f32[5]) while(s), condition=again, body=pass_on)";

TEST(DevicesTest, ThreadsRunOneExecutableAtOnce) {
  const CpuExecutable executable = Compile(*ModuleOf(kLoopEntry, kLoop));
  std::vector<std::jthread> threads;
  for (int i = 0; i < 3; ++i)
    threads.emplace_back(
        [&] { ExpectSame(*ModuleOf(kLoopEntry, kLoop), executable); });
}

TEST(DevicesTest, AStoredExecutableHasItsStepsAndConstants) {
  std::string numbers = "0";
  for (int i = 1; i < 300; ++i) absl::StrAppend(&numbers, ",", i);
  const std::unique_ptr<Module> module =
      ModuleOf(absl::StrCat(kLoopEntry, " c = f32[300] constant({", numbers,
                            "}) t = tuple(w, c)"),
               kLoop);
  ASSERT_OK_AND_ASSIGN(const std::string bytes, Compile(*module).Store());
  ASSERT_OK_AND_ASSIGN(
      const CpuExecutable restored,
      CpuExecutable::Restore(*module, bytes, {.devices = kGrid}));
  ExpectSame(*module, restored);
  EXPECT_FALSE(CpuExecutable::Restore(*module, bytes.substr(0, 100)).ok());
}

// Replica 0 takes the first branch, and replica 1 the second.
std::unique_ptr<Module> Diverging(std::string_view second) {
  return ModuleOf(
      R"(x = f32[2] parameter(0) r = u32[] replica-id() i = s32[] convert(r)
         c = f32[2] conditional(i, x, x), branch_computations={first, second})",
      absl::StrCat(R"(first { x = f32[2] parameter(0)
                        one = f32[2] all-reduce(x), replica_groups={}, to_apply=sum }
                      second { x = f32[2] parameter(0) )",
                   second, " }"));
}

TEST(DevicesTest, DevicesMeetInDifferentBranchesOnlyIfTheyAgree) {
  const std::unique_ptr<Module> agreeing = Diverging(R"(n = f32[2] negate(x)
                   other = f32[2] all-reduce(n), replica_groups={}, to_apply=sum)");
  ExpectSame(*agreeing, Compile(*agreeing));
  EXPECT_ERROR(StatusOfRun(*Diverging("")), "one: devices would wait for ever");
  EXPECT_ERROR(
      StatusOfRun(*Diverging(
          "other = f32[2] collective-permute(x), source_target_pairs={{0,1}}")),
      "while another of its group is at");
}

TEST(DevicesTest, RefusesGroupsThatDoNotSuitTheDevices) {
  const std::unique_ptr<Module> module = ModuleOf(R"(x = f32[2] parameter(0)
      g = f32[4] all-gather(x), dimensions={0}, replica_groups={})");
  EXPECT_ERROR(CpuExecutable::Compile(*module, {}, {.devices = {3, 2}}),
               "g: its shapes do not suit a group of 3");
  EXPECT_ERROR(CpuExecutable::Compile(*module),
               "g: all-gather needs several devices");
}

// Notes its operand, and fails on device 2 if that is 3.
std::mutex notes_mutex;
std::vector<int32_t> notes[4];
pjrt::XLA_FFI_Error* Note(pjrt::XLA_FFI_CallFrame* frame) {
  const int device = frame->ctx->run.device;
  const int32_t value = *static_cast<int32_t*>(frame->args.buffers[0]->data);
  const std::lock_guard lock(notes_mutex);
  notes[device].push_back(value);
  if (device != 2 || value != 3) return nullptr;
  pjrt::XLA_FFI_Error_Create_Args args = {.message = "three", .errc = 3};
  return frame->api->Error_Create(&args);
}

TEST(DevicesTest, AFailureOnOneDeviceEndsTheLoopsAndWaitsOfAll) {
  ASSERT_OK(pjrt::RegisterHandler("note", {.execute = Note}));
  const std::unique_ptr<Module> module = ModuleOf(
      R"(zero = s32[] constant(0) w = s32[] while(zero), condition=ever, body=count
         after = () custom-call(w), custom_call_target="note", api_version=API_VERSION_TYPED_FFI, custom_call_has_side_effect=true)",
      R"(ever { i = s32[] parameter(0) t = pred[] constant(true) }
         most { a = s32[] parameter(0) b = s32[] parameter(1) c = s32[] maximum(a, b) }
         count {
           i = s32[] parameter(0) one = s32[] constant(1) j = s32[] add(i, one)
           noted = () custom-call(j), custom_call_target="note", api_version=API_VERSION_TYPED_FFI, custom_call_has_side_effect=true
           k = s32[] all-reduce(j), replica_groups={{0,1,2,3}}, ALL, to_apply=most
         })");
  EXPECT_ERROR(StatusOfRun(*module), "noted: the custom call 'note': three");
  for (const std::vector<int32_t>& seen : notes)
    EXPECT_THAT(seen, testing::ElementsAre(1, 2, 3));
}

}  // namespace
}  // namespace hlopipe
