#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "compiler/pjrt/c_api.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/io/wire.h"
#include "tests/pjrt/pjrt_testing.h"

namespace hlopipe::pjrt {
namespace {

using enum absl::StatusCode;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kSubtract = R"(
HloModule subtract, buffer_donor={ (0, {}) }
ENTRY main {
  x = f32[2] parameter(0)
  y = f32[2] parameter(1)
  ROOT difference = f32[2] subtract(x, y), frontend_attributes={unit="vector"}
})";

constexpr std::string_view kSumOfReplicas = R"(
HloModule sum
add {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT c = f32[] add(a, b)
}
ENTRY main {
  x = f32[1] parameter(0)
  ROOT total = f32[1] all-reduce(x), replica_groups={}, to_apply=add
})";

std::string Number(uint32_t field, uint64_t value) {
  std::string bytes;
  AppendWireNumber(field, value, &bytes);
  return bytes;
}

std::string Message(uint32_t field, std::string_view payload) {
  std::string bytes;
  AppendWireBytes(field, payload, &bytes);
  return bytes;
}

// A CompileOptionsProto for one partition.
std::string Replicas(std::initializer_list<int> devices) {
  std::string ids;
  for (const int id : devices) ids += Number(1, id);
  return Message(3, Number(4, devices.size()) + Number(5, 1) +
                        Message(9, Message(3, ids)));
}

class ExecutablesTest : public PjrtTest {
 protected:
  static uintptr_t Address(PJRT_Buffer* buffer) {
    return Call(api.PJRT_Buffer_UnsafePointer, {.buffer = buffer})
        .buffer_pointer;
  }
  static bool IsDeleted(PJRT_Buffer* buffer) {
    return Call(api.PJRT_Buffer_IsDeleted, {.buffer = buffer}).is_deleted;
  }

  std::string Store(PJRT_LoadedExecutable* loaded) {
    const auto stored =
        Call(api.PJRT_Executable_Serialize, {.executable = Unloaded(loaded)});
    std::string bytes(stored.serialized_bytes, stored.serialized_bytes_size);
    stored.serialized_executable_deleter(stored.serialized_executable);
    return bytes;
  }

  absl::StatusOr<PJRT_LoadedExecutable*> Restore(
      PJRT_Client* client, std::string_view bytes,
      std::string_view options = "") {
    const auto made =
        Try(api.PJRT_Executable_DeserializeAndLoad,
            {.client = client,
             .serialized_executable = bytes.data(),
             .serialized_executable_size = bytes.size(),
             .overridden_serialized_compile_options = options.data(),
             .overridden_serialized_compile_options_size = options.size()});
    if (!made.ok()) return made.status();
    return Own(made->loaded_executable);
  }

  std::string OptimizedProgram(PJRT_LoadedExecutable* loaded) {
    PJRT_Program program = {sizeof(program)};
    PJRT_Executable* executable = Unloaded(loaded);
    Call(api.PJRT_Executable_OptimizedProgram,
         {.executable = executable, .program = &program});
    std::string bytes(program.code_size, ' ');
    program.code = bytes.data();
    Call(api.PJRT_Executable_OptimizedProgram,
         {.executable = executable, .program = &program});
    return bytes;
  }
};

TEST_F(ExecutablesTest, ADonatedArgumentBecomesTheResult) {
  ASSERT_OK_AND_ASSIGN(auto* loaded, Compile(kSubtract));
  PJRT_Buffer *x = Upload({5, 7}), *y = Upload({1, 2});
  const uintptr_t address = Address(x);
  ASSERT_OK_AND_ASSIGN(const Buffers result, Execute(loaded, {{x, y}}));
  EXPECT_THAT(Download(result[0]), ElementsAre(4, 5));
  EXPECT_EQ(Address(result[0]), address);
  EXPECT_TRUE(IsDeleted(x));
  EXPECT_THAT(Execute(loaded, {{x, y}}).status(),
              StatusIs(kInvalidArgument, HasSubstr("argument 0: the buffer")));
}

TEST_F(ExecutablesTest, MemoryThatAnotherStillReadsIsNotOverwritten) {
  ASSERT_OK_AND_ASSIGN(auto* loaded, Compile(kSubtract));
  PJRT_Buffer* x = Upload({5, 7});
  const int64_t first = 0;
  ASSERT_OK_AND_ASSIGN(Buffers result,
                       Execute(loaded, {{x, Upload({1, 2})}},
                               {.non_donatable_input_indices = &first,
                                .num_non_donatable_input_indices = 1}));
  EXPECT_THAT(Download(x), ElementsAre(5, 7));
  EXPECT_THAT(Download(result[0]), ElementsAre(4, 5));

  const uintptr_t address = Address(x);
  ASSERT_OK_AND_ASSIGN(result, Execute(loaded, {{x, x}}));
  EXPECT_NE(Address(result[0]), address);
  EXPECT_THAT(Download(result[0]), ElementsAre(0, 0));
}

TEST_F(ExecutablesTest, AWrongLaunchCostsNoDonatedBuffer) {
  ASSERT_OK_AND_ASSIGN(auto* loaded, Compile(kSubtract));
  PJRT_Buffer* x = Upload({5, 7});
  EXPECT_THAT(Execute(loaded, {{x}}).status(),
              StatusIs(kInvalidArgument, HasSubstr("2 arguments, not 1")));
  EXPECT_THAT(Execute(loaded, {{x, Upload({1})}}).status(),
              StatusIs(kInvalidArgument, HasSubstr("f32[1], not f32[2]")));
  EXPECT_THAT(Execute(loaded, {{x, Upload({1, 2}, {}, 3)}}).status(),
              StatusIs(kInvalidArgument, HasSubstr("RemoteDevice(id=3)")));
  EXPECT_THAT(Execute(loaded, {{x, x}, {x, x}}).status(),
              StatusIs(kInvalidArgument, HasSubstr("1 devices, not 2")));
  Call(api.PJRT_LoadedExecutable_Delete, {.executable = loaded});
  EXPECT_THAT(Execute(loaded, {{x, x}}).status(),
              StatusIs(kInvalidArgument, HasSubstr("has been deleted")));
  EXPECT_FALSE(IsDeleted(x));
}

TEST_F(ExecutablesTest, TuplesAreTakenApartAndLayoutsFollowed) {
  ASSERT_OK_AND_ASSIGN(auto* loaded, Compile(R"(
    HloModule m, entry_computation_layout={((f32[2,2]{1,0}, f32[1]{0}))->(f32[2,2]{0,1}, token[])}
    ENTRY main {
      both = (f32[2,2], f32[1]) parameter(0)
      x = f32[2,2] get-tuple-element(both), index=0
      done = token[] after-all()
      ROOT result = (f32[2,2], token[]) tuple(x, done)
    })"));
  ASSERT_OK_AND_ASSIGN(
      const Buffers result,
      Execute(loaded, {{Upload({1, 2, 3, 4}, {2, 2}), Upload({0})}}));
  EXPECT_THAT(Download(result[0]), ElementsAre(1, 3, 2, 4));
  const auto types = Call(api.PJRT_Executable_OutputElementTypes,
                          {.executable = Unloaded(loaded)});
  EXPECT_THAT(absl::MakeSpan(types.output_types, types.num_output_types),
              ElementsAre(PJRT_Buffer_Type_F32, PJRT_Buffer_Type_TOKEN));
}

TEST_F(ExecutablesTest, APortableOneRunsWhereItIsTold) {
  ASSERT_OK_AND_ASSIGN(auto* loaded, Compile(kSubtract, Number(4, 1)));
  const Buffers arguments = {Upload({5, 7}, {}, 2), Upload({1, 1}, {}, 2)};
  EXPECT_THAT(Execute(loaded, {arguments}).status(),
              StatusIs(kInvalidArgument, HasSubstr("must name a device")));
  ASSERT_OK_AND_ASSIGN(const Buffers result,
                       Execute(loaded, {arguments}, {}, Device(2)));
  EXPECT_THAT(Download(result[0]), ElementsAre(4, 6));
}

TEST_F(ExecutablesTest, ThreadsLaunchOnSharedDevicesInAnyOrder) {
  std::vector<std::thread> threads;
  ASSERT_OK_AND_ASSIGN(auto* up, Compile(kSumOfReplicas, Replicas({1, 3})));
  ASSERT_OK_AND_ASSIGN(auto* down, Compile(kSumOfReplicas, Replicas({3, 1})));
  PJRT_Buffer *a = Upload({1}, {}, 1), *b = Upload({2}, {}, 3);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([=] {
      for (int round = 0; round < 50; ++round) {
        ASSERT_OK_AND_ASSIGN(
            const auto results,
            i % 2 == 0 ? Launch(up, {{a}, {b}}) : Launch(down, {{b}, {a}}));
        for (const Buffers& list : results) {
          EXPECT_THAT(Download(list[0]), ElementsAre(3));
          Call(api.PJRT_Buffer_Destroy, {.buffer = list[0]});
        }
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST_F(ExecutablesTest, AShardedProgramIsPartitioned) {
  ASSERT_OK_AND_ASSIGN(auto* loaded, Compile(R"(
    module attributes {mhlo.num_partitions = 2 : i32} {
      func.func @main(%x: tensor<4xf32> {mhlo.sharding = "{devices=[2]<=[2]}"})
          -> (tensor<4xf32> {mhlo.sharding = "{devices=[2]<=[2]}"}) {
        %r = stablehlo.reverse %x, dims = [0] : tensor<4xf32>
        return %r : tensor<4xf32>
      }
    })"));
  ASSERT_OK_AND_ASSIGN(loaded, Restore(client_, Store(loaded)));
  ASSERT_OK_AND_ASSIGN(
      const Buffers result,
      Execute(loaded, {{Upload({1, 2})}, {Upload({3, 4}, {}, 1)}}));
  EXPECT_THAT(Download(result[0]), ElementsAre(4, 3));
  EXPECT_THAT(Download(result[1]), ElementsAre(2, 1));
  const auto shardings =
      Call(Find<PJRT_Shardings_Extension>(PJRT_Extension_Type_Shardings)
               .PJRT_Shardings_PJRT_Executable_OutputShardings,
           {.executable = Unloaded(loaded)});
  ASSERT_EQ(shardings.num_outputs, 1);
  EXPECT_THAT(std::string(shardings.shardings[0], shardings.sharding_sizes[0]),
              testing::StartsWith(Number(1, 3)));  // Tiled.
}

TEST_F(ExecutablesTest, BadProgramsAndOptionsAreRefused) {
  const auto error = [&](std::string_view text, std::string_view options) {
    return Compile(text, options).status();
  };
  EXPECT_THAT(error("func.func @main(", ""),
              StatusIs(kInvalidArgument, HasSubstr("<program>:1:")));
  EXPECT_THAT(error(kSubtract, "\x1a\x05"),
              StatusIs(kInvalidArgument, HasSubstr("the compile options")));
  EXPECT_THAT(error(kSumOfReplicas, Replicas({0, 0})),
              StatusIs(kInvalidArgument, HasSubstr("assigned twice")));
  EXPECT_THAT(error(kSumOfReplicas, Replicas({0, 9})),
              StatusIs(kInvalidArgument, HasSubstr("no device 9")));
  EXPECT_THAT(error(kSumOfReplicas, Message(3, Number(4, 5))),
              StatusIs(kInvalidArgument, HasSubstr("devices for 4")));
  EXPECT_THAT(
      error("HloModule m ENTRY e { ROOT x = f32[<=2] parameter(0) }", ""),
      StatusIs(kUnimplemented, HasSubstr("f32[<=2]")));
}

TEST_F(ExecutablesTest, AStoredOneLoadsOnlyWholeAndWhereItWasMade) {
  ASSERT_OK_AND_ASSIGN(auto* original, Compile(kSubtract));
  std::string bytes = Store(original);
  ASSERT_OK_AND_ASSIGN(auto* loaded, Restore(client_, bytes, Replicas({2})));
  PJRT_Buffer* x = Upload({5, 7}, {}, 2);
  ASSERT_OK_AND_ASSIGN(const Buffers result,
                       Execute(loaded, {{x, Upload({1, 2}, {}, 2)}}));
  EXPECT_THAT(Download(result[0]), ElementsAre(4, 5));
  EXPECT_TRUE(IsDeleted(x));
  EXPECT_EQ(Store(loaded), bytes);
  const auto sizes = Call(api.PJRT_Executable_GetCompiledMemoryStats,
                          {.executable = Unloaded(loaded)});
  EXPECT_EQ(sizes.generated_code_size_in_bytes, 12);
  EXPECT_EQ(sizes.peak_memory_in_bytes, 16 + 100);

  EXPECT_THAT(Restore(NewClient("second"), bytes).status(),
              StatusIs(kFailedPrecondition,
                       AllOf(HasSubstr("'first'"), HasSubstr("'second'"))));
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_FALSE(Restore(client_, bytes.substr(0, size)).ok());
  bytes[bytes.size() / 2] ^= 1;
  EXPECT_THAT(Restore(client_, bytes).status(),
              StatusIs(kDataLoss, HasSubstr("damaged")));
}

TEST_F(ExecutablesTest, OneForATopologyIsLoadedLater) {
  std::string code = "func.func @main(%x: tensor<1xf32>) -> tensor<1xf32> {";
  code += "%y = stablehlo.negate %x : tensor<1xf32> return %y : tensor<1xf32>}";
  const PJRT_Program program = {sizeof(program), nullptr, code.data(),
                                code.size(),     "mlir",  4};
  auto* topology = Call(api.PJRT_TopologyDescription_Create, {}).topology;
  PJRT_Executable* executable =
      Call(api.PJRT_Compile, {.topology = topology, .program = &program})
          .executable;
  Call(api.PJRT_TopologyDescription_Destroy, {.topology = topology});
  PJRT_LoadedExecutable* loaded = Own(
      Call(api.PJRT_Client_Load, {.client = client_, .executable = executable})
          .loaded_executable);
  Call(api.PJRT_Executable_Destroy, {.executable = executable});
  ASSERT_OK_AND_ASSIGN(const Buffers result, Execute(loaded, {{Upload({3})}}));
  EXPECT_THAT(Download(result[0]), ElementsAre(-3));
}

TEST_F(ExecutablesTest, FlagsChooseThePassesAndTheFingerprint) {
  constexpr std::string_view kTwice = R"(
    HloModule m
    ENTRY main {
      x = f32[2] parameter(0)
      once = f32[2] negate(x)
      ROOT twice = f32[2] negate(once)
    })";
  const auto fingerprint = [](PJRT_LoadedExecutable* loaded) {
    const auto got =
        Call(api.PJRT_LoadedExecutable_Fingerprint, {.executable = loaded});
    return std::string(got.executable_fingerprint,
                       got.executable_fingerprint_size);
  };
  ASSERT_OK_AND_ASSIGN(auto* optimized, Compile(kTwice));
  setenv("HLOPIPE_FLAGS", " --passes 'dce, cse' ", 1);
  const auto plain = Compile(kTwice);
  setenv("HLOPIPE_FLAGS", "--numerics=loose", 1);
  EXPECT_THAT(Compile(kTwice).status().message(),
              HasSubstr("HLOPIPE_FLAGS: --numerics"));
  unsetenv("HLOPIPE_FLAGS");
  ASSERT_OK(plain.status());
  EXPECT_THAT(OptimizedProgram(optimized), Not(HasSubstr("negate")));
  EXPECT_THAT(OptimizedProgram(*plain), HasSubstr("negate"));
  EXPECT_NE(fingerprint(optimized), fingerprint(*plain));
  EXPECT_EQ(fingerprint(optimized), fingerprint(*Compile(kTwice)));
}

}  // namespace
}  // namespace hlopipe::pjrt
