#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/io/input.h"
#include "hlo/text/printer.h"
#include "passes/testing/random_module.h"
#include "passes/testing/shrink.h"
#include "tests/random/random_trial.h"

namespace hlopipe {
namespace {

TEST(RandomModules, EveryPassKeepsValuesAndAttributesAndSettles) {
  ASSERT_OK_AND_ASSIGN(const RandomTrial trial, RandomTrial::Create());
  for (uint64_t seed = 0; seed < 600; ++seed) ASSERT_OK(trial.Run(seed));
}

TEST(RandomModules, KeepValuesAndAttributesWhenPartitioned) {
  ASSERT_OK_AND_ASSIGN(
      const RandomTrial trial,
      RandomTrial::Create(RandomTrial::PartitioningPipelines()));
  for (uint64_t seed = 0; seed < 600; ++seed) ASSERT_OK(trial.RunSharded(seed));
}

TEST(RandomModules, WithDynamicSizesKeepValuesWhateverThePaddingHolds) {
  ASSERT_OK_AND_ASSIGN(const RandomTrial trial,
                       RandomTrial::Create(RandomTrial::PaddingPipelines()));
  for (uint64_t seed = 0; seed < 1000; ++seed)
    ASSERT_OK(trial.RunDynamic(seed));
}

TEST(RandomModules, PastFailuresStayFixed) {
  int count = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator("tests/random/regressions")) {
    ASSERT_OK_AND_ASSIGN(const Input file, Input::Read(entry.path().string()));
    EXPECT_OK(RandomTrial::Replay(file.contents())) << file.name();
    ++count;
  }
  EXPECT_GT(count, 0);
}

TEST(RandomModules, DependOnTheSeedAlone) {
  EXPECT_EQ(PrintModule(*RandomModule(7)), PrintModule(*RandomModule(7)));
  EXPECT_NE(PrintModule(*RandomModule(7)), PrintModule(*RandomModule(8)));
}

TEST(RandomModules, CanBeHeldToSomeOpcodes) {
  const std::unique_ptr<Module> module =
      RandomModule(1, {.opcodes = {Opcode::kMaximum}});
  EXPECT_GE(module->Count(Opcode::kMaximum), 16);
  EXPECT_EQ(module->Count(Opcode::kAdd), 0);
}

TEST(Shrink, LeavesOnlyWhatTheFailureNeeds) {
  const std::unique_ptr<Module> module = RandomModule(
      3, {.size = 30, .opcodes = {Opcode::kMaximum, Opcode::kMinimum}});
  const std::unique_ptr<Module> shrunk =
      Shrink(*module, [](const Module& smaller) {
        return smaller.Count(Opcode::kMinimum) > 0;
      });
  EXPECT_EQ(shrunk->Count(Opcode::kMinimum), 1);
  EXPECT_LE(shrunk->instruction_count(), 3);
}

}  // namespace
}  // namespace hlopipe
