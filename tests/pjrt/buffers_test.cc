#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <thread>
#include <vector>

#include "compiler/pjrt/c_api.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "tests/pjrt/pjrt_testing.h"

namespace hlopipe::pjrt {
namespace {

using enum absl::StatusCode;
using testing::ElementsAre;
using testing::HasSubstr;
using BuffersTest = PjrtTest;

constexpr std::array<int64_t, 2> kColumnMajor = {0, 1};

PJRT_Buffer_MemoryLayout ColumnMajor() {
  PJRT_Buffer_MemoryLayout layout = {};
  layout.tiled = {.minor_to_major = kColumnMajor.data(),
                  .minor_to_major_size = 2};
  return layout;
}

TEST_F(BuffersTest, EveryFunctionIsThereOrSaysThatItIsNot) {
#define EXPECT_FUNCTION(name) EXPECT_NE(api.name, nullptr);
  HLOPIPE_PJRT_FUNCTIONS(EXPECT_FUNCTION)
  EXPECT_THAT(ToStatus(api.PJRT_Client_DmaMap(nullptr)),
              StatusIs(kUnimplemented, HasSubstr("PJRT_Client_DmaMap")));
}

TEST_F(BuffersTest, AnOlderCallerIsWrittenToOnlyWithinItsSize) {
  Upload({1, 2, 3});
  PJRT_Device_MemoryStats_Args stats = {
      .struct_size = offsetof(PJRT_Device_MemoryStats_Args, peak_bytes_in_use),
      .device = Device(0),
      .peak_bytes_in_use = -7};
  stats = Call(api.PJRT_Device_MemoryStats, stats);
  EXPECT_EQ(stats.bytes_in_use, 12);
  EXPECT_EQ(stats.peak_bytes_in_use, -7);
  EXPECT_THAT(Try(api.PJRT_Client_Devices, {.struct_size = 24}).status(),
              StatusIs(kInvalidArgument, HasSubstr("struct_size 24")));
}

TEST_F(BuffersTest, AnEventThatTheCallerSetsWakesThoseWhoWait) {
  PJRT_Event* event = Call(api.PJRT_Event_Create, {}).event;
  absl::Status heard;
  Call(api.PJRT_Event_OnReady, {.event = event,
                                .callback =
                                    [](PJRT_Error* error, void* status) {
                                      *static_cast<absl::Status*>(status) =
                                          ToStatus(error);
                                    },
                                .user_arg = &heard});
  EXPECT_FALSE(Call(api.PJRT_Event_IsReady, {.event = event}).is_ready);
  std::thread setter([&] {
    Call(api.PJRT_Event_Set, {.event = event,
                              .error_code = PJRT_Error_Code_ABORTED,
                              .error_message = "stop",
                              .error_message_size = 4});
  });
  EXPECT_EQ(Try(api.PJRT_Event_Await, {.event = event}).status(),
            absl::AbortedError("stop"));
  setter.join();
  EXPECT_EQ(heard, absl::AbortedError("stop"));
  Call(api.PJRT_Event_Destroy, {.event = event});
}

TEST_F(BuffersTest, StridesAndLayoutsAreFollowedBothWays) {
  const Floats host = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  const std::array<int64_t, 2> dims = {2, 3}, strides = {-24, 8};
  PJRT_Buffer_MemoryLayout by_columns = ColumnMajor();
  const auto made = Call(api.PJRT_Client_BufferFromHostBuffer,
                         {.client = client_,
                          .data = &host[6],
                          .type = PJRT_Buffer_Type_F32,
                          .dims = dims.data(),
                          .num_dims = 2,
                          .byte_strides = strides.data(),
                          .num_byte_strides = 2,
                          .device = Device(0),
                          .device_layout = &by_columns});
  Call(api.PJRT_Event_Destroy, {.event = made.done_with_host_buffer});
  EXPECT_THAT(Download(Own(made.buffer)), ElementsAre(6, 0, 8, 2, 10, 4));

  const std::array<int64_t, 2> row_strides = {12, 4};
  PJRT_Buffer_MemoryLayout by_rows = {};
  by_rows.type = PJRT_Buffer_MemoryLayout_Type_Strides;
  by_rows.strides = {.byte_strides = row_strides.data(), .num_byte_strides = 2};
  EXPECT_THAT(Download(made.buffer, &by_rows), ElementsAre(6, 8, 10, 0, 2, 4));
  EXPECT_EQ(Call(api.PJRT_Buffer_GetMemoryLayout, {.buffer = made.buffer})
                .layout.tiled.minor_to_major[0],
            0);
}

TEST_F(BuffersTest, NarrowIntegersFillTheirByteOnlyOnTheDevice) {
  std::array<uint8_t, 3> bytes = {0x0f, 0xf8, 0x07};
  const int64_t size = 3;
  const auto made =
      Call(api.PJRT_Client_BufferFromHostBuffer, {.client = client_,
                                                  .data = bytes.data(),
                                                  .type = PJRT_Buffer_Type_S4,
                                                  .dims = &size,
                                                  .num_dims = 1,
                                                  .device = Device(0)});
  const auto raw = Call(
      api.PJRT_Buffer_CopyRawToHost,
      {.buffer = Own(made.buffer), .dst = bytes.data(), .transfer_size = 3});
  EXPECT_THAT(bytes, ElementsAre(0xff, 0xf8, 0x07));
  const auto read =
      Call(api.PJRT_Buffer_ToHostBuffer,
           {.src = made.buffer, .dst = bytes.data(), .dst_size = bytes.size()});
  EXPECT_THAT(bytes, ElementsAre(0x0f, 0x08, 0x07));
  for (PJRT_Event* event : {made.done_with_host_buffer, raw.event, read.event})
    Call(api.PJRT_Event_Destroy, {.event = event});
}

TEST_F(BuffersTest, ACopyPassesThroughEveryMemory) {
  PJRT_Buffer* buffer = Upload({1, 2});
  const auto all =
      Call(api.PJRT_Client_AddressableMemories, {.client = client_});
  ASSERT_EQ(all.num_addressable_memories, 12);
  for (const int i : {3, 4, 5, 6, 6}) {
    PJRT_Memory* memory = all.addressable_memories[i];
    buffer = Own(Call(api.PJRT_Buffer_CopyToMemory,
                      {.buffer = buffer, .dst_memory = memory})
                     .dst_buffer);
    EXPECT_EQ(Call(api.PJRT_Buffer_Device, {.buffer = buffer}).device,
              Device(i / 3));
    EXPECT_EQ(Call(api.PJRT_Buffer_IsOnCpu, {.buffer = buffer}).is_on_cpu,
              i % 3 != 0);
    EXPECT_THAT(Download(buffer), ElementsAre(1, 2));
  }
}

TEST_F(BuffersTest, AnExternalReferenceKeepsTheMemoryOfADeletedBuffer) {
  PJRT_Buffer* buffer = Upload({1, 2});
  const auto in_use = [&] {
    return Call(api.PJRT_Device_MemoryStats, {.device = Device(0)})
        .bytes_in_use;
  };
  Call(api.PJRT_Buffer_IncreaseExternalReferenceCount, {.buffer = buffer});
  Call(api.PJRT_Buffer_Delete, {.buffer = buffer});
  EXPECT_EQ(in_use(), 8);
  EXPECT_THAT(Try(api.PJRT_Buffer_UnsafePointer, {.buffer = buffer}).status(),
              StatusIs(kInvalidArgument, HasSubstr("deleted or donated")));
  Call(api.PJRT_Buffer_DecreaseExternalReferenceCount, {.buffer = buffer});
  EXPECT_EQ(in_use(), 0);
  EXPECT_FALSE(
      Try(api.PJRT_Buffer_DecreaseExternalReferenceCount, {.buffer = buffer})
          .ok());
}

TEST_F(BuffersTest, WhatCannotBeIsRefused) {
  const auto make = [&](std::vector<int64_t> dims, PJRT_Buffer_Type type,
                        PJRT_Buffer_MemoryLayout* layout = nullptr) {
    return Try(api.PJRT_Client_CreateUninitializedBuffer,
               {.client = client_,
                .shape_dims = dims.data(),
                .shape_num_dims = dims.size(),
                .shape_element_type = type,
                .shape_layout = layout,
                .device = Device(0)})
        .status();
  };
  constexpr PJRT_Buffer_Type kF32 = PJRT_Buffer_Type_F32;
  PJRT_Buffer_MemoryLayout layout = ColumnMajor();
  EXPECT_THAT(make({-1}, kF32), StatusIs(kInvalidArgument, HasSubstr("[-1]")));
  EXPECT_THAT(make({1}, PJRT_Buffer_Type_INVALID),
              StatusIs(kInvalidArgument, HasSubstr("no type")));
  EXPECT_THAT(make({2}, kF32, &layout),
              StatusIs(kInvalidArgument, HasSubstr("{0,1} is no layout")));
  EXPECT_THAT(make({1 << 20}, kF32),
              StatusIs(kResourceExhausted, HasSubstr("the device is full")));
  layout.tiled.num_tiles = 1;
  EXPECT_THAT(make({2, 2}, kF32, &layout),
              StatusIs(kUnimplemented, HasSubstr("tiles")));
  float one = 0;
  EXPECT_THAT(Try(api.PJRT_Buffer_ToHostBuffer,
                  {.src = Upload({1, 2}), .dst = &one, .dst_size = sizeof(one)})
                  .status(),
              StatusIs(kInvalidArgument, HasSubstr("does not fit")));
}

}  // namespace
}  // namespace hlopipe::pjrt
