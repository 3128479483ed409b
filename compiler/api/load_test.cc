#include "compiler/api/load.h"

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/io/output.h"
#include "hlo/proto/writer.h"

namespace hlopipe {
namespace {

constexpr std::string_view kWrongShape =
    "e {\n x = f32[2] parameter(0)\n ROOT y = f32[3] negate(x)\n}";

std::string File(std::string_view contents) {
  const std::string path = absl::StrCat(testing::TempDir(), "/input");
  EXPECT_OK(WriteFile(path, contents));
  return path;
}

TEST(LoadTest, VerifiesTextAndProtosAlike) {
  EXPECT_ERROR(LoadModule(File(kWrongShape)), "input:3:");
  ASSERT_OK_AND_ASSIGN(const auto module,
                       LoadModule(File(kWrongShape), {.verify = false}));
  for (const bool as_text : {false, true}) {
    const std::string path =
        File(WriteModuleProto(*module, {.as_text = as_text}).value());
    EXPECT_OK(LoadModule(path, {.verify = false}));
    EXPECT_ERROR(LoadModule(path), "input: ");
    EXPECT_ERROR(LoadModule(path), "'y'");
  }
}

constexpr std::string_view kForTwoPlatforms = R"(
  func.func @main(%p: tensor<i32> {jax.global_constant = "_platform_index"},
                  %x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<i32> {
    return %p : tensor<i32>
  })";

TEST(LoadTest, FeedsWinOverTheSizesOfInputs) {
  LoadTimes times;
  ASSERT_OK_AND_ASSIGN(const auto module,
                       LoadModule(File(kForTwoPlatforms),
                                  {.graph = {.feeds = {"1:7"}},
                                   .input_dims = {{2}, {3}},
                                   .platform = "1"},
                                  &times));
  const Computation* entry = module->entry();
  ASSERT_EQ(entry->parameters().size(), 2);
  EXPECT_EQ(entry->parameters()[0]->shape().dim(0), 2);
  EXPECT_EQ(entry->parameters()[1]->shape().dim(0), 7);
  EXPECT_EQ(entry->root()->literal()->GetInt(), 1);
  EXPECT_GT(times.read, 0);
  EXPECT_GT(times.verify, 0);
  EXPECT_ERROR(LoadModule(File(kForTwoPlatforms), {.platform = "tpu"}),
               "input: StableHLO does not name its platforms");
}

TEST(LoadTest, ErrorsNameTheFile) {
  EXPECT_ERROR(LoadModule(File("module @jit_f {}")), "input:1:1: error: ");
  EXPECT_ERROR(LoadModule(File("name: 'm'\nid: x")), "input:2:5: error: ");
  EXPECT_ERROR(LoadModule(File("name: 'm'"), {.format = "hlo"}), "input:1:");
  EXPECT_ERROR(LoadModule(testing::TempDir()), "this is a folder");
}

}  // namespace
}  // namespace hlopipe
