// Runs the proto fuzzer's check, which aborts on a finding, on seeded
// mutations.

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>

#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/io/input.h"
#include "hlo/proto/reader.h"
#include "hlo/verify/verifier.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace hlopipe {
namespace {

using ProtoMutationTest = testing::TestWithParam<std::string>;

INSTANTIATE_TEST_SUITE_P(Seeds, ProtoMutationTest,
                         testing::Values("fields.pb", "dump_syntax.pb"));

TEST_P(ProtoMutationTest, ChangedBytesAreRefusedOrRoundTrip) {
  ASSERT_OK_AND_ASSIGN(const Input seed,
                       Input::Read("tests/fuzz/proto_seeds/" + GetParam()));
  ASSERT_OK_AND_ASSIGN(const auto module, ReadModuleProto(seed.contents()));
  ASSERT_OK(VerifyModule(*module));
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string bytes(seed.contents());
    // The parity of the size decides whether unknown fields are allowed.
    if (round % 2 == 1) bytes += "\x28\x81\x01";  // The module's id.
    char& byte = bytes[random() % bytes.size()];
    byte = round % 3 == 0 ? random() : byte ^ 1 << random() % 8;
    EXPECT_EQ(LLVMFuzzerTestOneInput(
                  reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()),
              0);
  }
}

}  // namespace
}  // namespace hlopipe
