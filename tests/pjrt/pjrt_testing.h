// A client of the kit through its C API, on a backend whose memory the host
// cannot read. The option `processor` names its processor.

#ifndef HLOPIPE_TESTS_PJRT_PJRT_TESTING_H_
#define HLOPIPE_TESTS_PJRT_PJRT_TESTING_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/pjrt/c_api.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace hlopipe::pjrt {

inline const PJRT_Api& api = *GetPjrtApi();

absl::Status ToStatus(PJRT_Error* error);

inline testing::Matcher<absl::Status> StatusIs(
    absl::StatusCode code, const testing::Matcher<std::string_view>& message) {
  return testing::AllOf(testing::Property(&absl::Status::code, code),
                        testing::Property(&absl::Status::message, message));
}

// The arguments after the call, or its error.
template <typename Args>
absl::StatusOr<Args> Try(PJRT_Error* (*function)(Args*),
                         std::type_identity_t<Args> args) {
  if (args.struct_size == 0) args.struct_size = sizeof(args);
  if (absl::Status status = ToStatus(function(&args)); !status.ok())
    return status;
  return args;
}

template <typename Args>
Args Call(PJRT_Error* (*function)(Args*), std::type_identity_t<Args> args) {
  const absl::StatusOr<Args> result = Try(function, args);
  EXPECT_EQ(result.status(), absl::OkStatus());
  return result.value_or(args);
}

template <typename Extension>
const Extension& Find(PJRT_Extension_Type type) {
  const PJRT_Extension_Base* base = api.extension_start;
  while (base->type != type) base = base->next;
  return *reinterpret_cast<const Extension*>(base);
}

using Buffers = std::vector<PJRT_Buffer*>;
using Floats = std::vector<float>;

// It destroys what its methods make, and then expects all memory to be free.
class PjrtTest : public testing::Test {
 protected:
  PjrtTest() : client_(NewClient("first")) {}
  ~PjrtTest() override;

  PJRT_Client* NewClient(std::string_view processor);
  PJRT_Device* Device(int id);

  PJRT_Buffer* Own(PJRT_Buffer* buffer);
  PJRT_Buffer* Upload(const Floats& values, std::vector<int64_t> dims = {},
                      int device = 0);
  static Floats Download(PJRT_Buffer* buffer,
                         PJRT_Buffer_MemoryLayout* layout = nullptr);

  // `text` is HLO, or else MLIR.
  absl::StatusOr<PJRT_LoadedExecutable*> Compile(std::string_view text,
                                                 std::string_view options = "");
  PJRT_LoadedExecutable* Own(PJRT_LoadedExecutable* loaded);
  PJRT_Executable* Unloaded(PJRT_LoadedExecutable* loaded);
  // Device by device. The caller owns the results.
  static absl::StatusOr<std::vector<Buffers>> Launch(
      PJRT_LoadedExecutable* loaded, const std::vector<Buffers>& arguments,
      PJRT_ExecuteOptions options = {}, PJRT_Device* device = nullptr);
  // The first result of each device.
  absl::StatusOr<Buffers> Execute(PJRT_LoadedExecutable* loaded,
                                  const std::vector<Buffers>& arguments,
                                  PJRT_ExecuteOptions options = {},
                                  PJRT_Device* device = nullptr);

 private:
  std::vector<PJRT_Client*> clients_;
  Buffers buffers_;
  std::vector<PJRT_LoadedExecutable*> loaded_;
  std::vector<PJRT_Executable*> unloaded_;

 protected:
  PJRT_Client* const client_;
};

}  // namespace hlopipe::pjrt

#endif  // HLOPIPE_TESTS_PJRT_PJRT_TESTING_H_
