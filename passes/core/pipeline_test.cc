#include "passes/core/pipeline.h"

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/text/parser.h"
#include "passes/core/pass.h"
#include "passes/core/registry.h"
#include "passes/core/rewriter.h"

namespace hlopipe {
namespace {

// Removes one link from the end of a chain in each run.
class Shorten : public Pass {
 public:
  std::string_view name() const override { return "shorten"; }
  bool is_incremental() const override { return true; }
  absl::Status Run(Rewriter& rewriter) const override {
    Instruction* root = rewriter.module().entry()->root();
    if (!root->is(Opcode::kCopy)) return absl::OkStatus();
    rewriter.Begin(root);
    EXPECT_TRUE(rewriter.Replace(root->operand(0)));
    return absl::OkStatus();
  }
};

// Stands for a pass that reads the whole module.
class Scan : public Pass {
 public:
  explicit Scan(std::vector<size_t>& sizes) : sizes_(sizes) {}
  std::string_view name() const override { return "scan"; }
  absl::Status Run(Rewriter& rewriter) const override {
    sizes_.push_back(rewriter.module().instruction_count());
    return absl::OkStatus();
  }

 private:
  std::vector<size_t>& sizes_;
};

TEST(Pipeline, DoesNotReadTheWholeModuleForEachLinkOfAChain) {
  std::string hlo = "c0 = f32[] parameter(0)\n";
  for (int i = 1; i <= 100; ++i)
    absl::StrAppend(&hlo, "c", i, " = f32[] copy(c", i - 1, ")\n");
  ASSERT_OK_AND_ASSIGN(const auto module, ParseModule(hlo));
  std::vector<size_t> sizes;
  PassRegistry registry;
  registry.Add("shorten", "", []() -> std::unique_ptr<Pass> {
    return std::make_unique<Shorten>();
  });
  registry.Add("scan", "", {}, [&](const PassOptionValues&) {
    return std::make_unique<Scan>(sizes);
  });
  ASSERT_OK_AND_ASSIGN(const Pipeline pipeline,
                       registry.Parse("fix(shorten,scan)"));
  ASSERT_OK(pipeline.Run(*module));
  EXPECT_LT(sizes.size(), 12);
  EXPECT_EQ(sizes.back(), 1);  // It still has the last word.
}

}  // namespace
}  // namespace hlopipe
