// Runs the MLIR text fuzzer's check, which aborts on a finding, on seeded
// mutations.

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <random>
#include <string>
#include <string_view>

#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/io/input.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace hlopipe {
namespace {

TEST(MlirTextMutationTest, ChangedTextIsRefusedOrRoundTrips) {
  constexpr std::string_view kPieces[] = {"",  "0", "-", "?",  "(",    ")",
                                          "<", ">", ",", "\"", "#loc", "%0"};
  std::mt19937 random(1);
  for (const std::string name : {"aliases", "shardy", "stablehlo"}) {
    ASSERT_OK_AND_ASSIGN(
        const Input seed,
        Input::Read("hlo/mlir/text/testdata/" + name + ".mlir"));
    for (int round = 0; round < 3000; ++round) {
      std::string text(seed.contents());
      const size_t at = random() % text.size();
      const size_t size = round % 2 == 0 ? 0 : random() % 9;
      text.replace(at, size, kPieces[random() % std::size(kPieces)]);
      EXPECT_EQ(LLVMFuzzerTestOneInput(
                    reinterpret_cast<const uint8_t*>(text.data()), text.size()),
                0);
    }
  }
}

}  // namespace
}  // namespace hlopipe
