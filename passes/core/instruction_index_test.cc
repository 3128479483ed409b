#include "passes/core/instruction_index.h"

#include <cstdint>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/text/parser.h"
#include "passes/core/options.h"
#include "passes/core/rewriter.h"

namespace hlopipe {
namespace {

using enum Opcode;
using ::testing::ElementsAre;

template <typename Range>
std::vector<Instruction*> ToVector(const Range& instructions) {
  std::vector<Instruction*> all;
  for (Instruction* instruction : instructions) all.push_back(instruction);
  return all;
}

std::unique_ptr<Module> Chain(int length) {
  std::string text = "x0 = f32[] parameter(0)\n";
  for (int i = 1; i <= length; ++i) {
    absl::StrAppend(&text, "x", i, " = f32[] ", i % 2 == 0 ? "abs" : "negate",
                    "(x", i - 1, ")\n");
  }
  return ParseModule(text).value();
}

TEST(InstructionIndex, FindsOpcodesInOrderAndSkipsWhatIsErasedMeanwhile) {
  const std::unique_ptr<Module> module = Chain(6);
  const std::vector<Instruction*> x = ToVector(module->entry()->instructions());
  const RunOptions options;
  Rewriter rewriter(*module, options);
  std::vector<std::string_view> names;
  for (const Instruction* found :
       IndexOf(rewriter).Find(module->entry(), {kAbs, kParameter})) {
    names.push_back(found->name());
    if (found != x[2]) continue;
    rewriter.Begin(x[4]);
    ASSERT_TRUE(rewriter.Replace(x[3]));
  }
  EXPECT_THAT(names, ElementsAre("x0", "x2", "x6"));
}

TEST(InstructionIndex, FollowsRandomEdits) {
  const std::unique_ptr<Module> module = Chain(60);
  const Computation* entry = module->entry();
  const RunOptions options;
  Rewriter rewriter(*module, options);
  std::mt19937 random(1);
  for (int step = 0; step < 500; ++step) {
    const std::vector<Instruction*> all = ToVector(entry->instructions());
    if (random() % 4 == 0)
      ASSERT_EQ(ToVector(IndexOf(rewriter).Find(entry, OpcodeSet::All())), all);
    Instruction* root =
        step % 10 == 0 ? entry->root() : all[1 + random() % (all.size() - 1)];
    rewriter.Begin(root);
    Instruction* value = root->operand(0);
    for (uint32_t added = random() % 4; added > 0; --added)
      value = rewriter.Unary(kNegate, value);
    // Otherwise they stay tentative, and must not show.
    if (random() % 8 != 0) ASSERT_TRUE(rewriter.Replace(value));
    rewriter.Begin(nullptr);
  }
}

TEST(InstructionIndex, FollowsCallsAndSchedules) {
  ASSERT_OK_AND_ASSIGN(auto module, ParseModule(R"(
    f { ROOT a = f32[] constant(1) }
    ENTRY e {
      b = f32[] constant(2)
      c = f32[] call(), to_apply=f
      ROOT d = f32[] add(b, c)
    })"));
  Computation* entry = module->entry();
  const std::vector<Instruction*> all = ToVector(entry->instructions());
  const RunOptions options;
  Rewriter rewriter(*module, options);
  const auto expect_current = [&] {
    InstructionIndex& index = IndexOf(rewriter);
    EXPECT_EQ(index.ComputationsInPostOrder(),
              module->ComputationsInPostOrder());
    EXPECT_EQ(ToVector(index.Find(entry, OpcodeSet::All())),
              ToVector(entry->instructions()));
  };
  expect_current();

  rewriter.Schedule(entry, {all[1], all[0], all[2]});
  expect_current();

  rewriter.Begin(all[1]);
  ASSERT_TRUE(
      rewriter.ReplaceCallee(0, rewriter.CopyComputation(all[1]->callee())));
  expect_current();

  rewriter.Begin(all[1]);
  ASSERT_TRUE(rewriter.Replace(all[0]));
  expect_current();
  EXPECT_THAT(IndexOf(rewriter).ComputationsInPostOrder(), ElementsAre(entry));
}

}  // namespace
}  // namespace hlopipe
