// Runs the bytecode fuzzer's check, which aborts on a finding, on seeded
// mutations.

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>

#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/io/input.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace hlopipe {
namespace {

using BytecodeMutationTest = testing::TestWithParam<std::string>;

INSTANTIATE_TEST_SUITE_P(Seeds, BytecodeMutationTest,
                         testing::Values("first_version.0.9.0.mlirbc",
                                         "first_version.6.mlirbc",
                                         "sharded.1.17.0.mlirbc",
                                         "unversioned.6.mlirbc",
                                         "scale.exported"));

TEST_P(BytecodeMutationTest, ChangedBytesAreRefusedOrGiveASoundTree) {
  ASSERT_OK_AND_ASSIGN(const Input seed,
                       Input::Read("hlo/mlir/bytecode/testdata/" + GetParam()));
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string bytes(seed.contents());
    char& byte = bytes[random() % bytes.size()];
    byte = round % 3 == 0 ? random() : byte ^ 1 << random() % 8;
    EXPECT_EQ(LLVMFuzzerTestOneInput(
                  reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()),
              0);
  }
}

}  // namespace
}  // namespace hlopipe
