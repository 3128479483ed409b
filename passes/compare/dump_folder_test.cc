#include "passes/compare/dump_folder.h"

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace hlopipe {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

void Unexpected(std::string_view warning) { ADD_FAILURE() << warning; }

// `MODULE: [PASS] ...` for each series.
std::vector<std::string> Passes(const std::vector<std::string>& files) {
  std::vector<std::string> lines;
  for (const DumpSeries& series : GroupDumps(files, Unexpected)) {
    lines.push_back(absl::StrCat(series.module, ":"));
    for (const DumpSeries::Dump& dump : series.dumps)
      absl::StrAppend(&lines.back(), " [", dump.pass, "]");
  }
  return lines;
}

TEST(GroupDumpsTest, OrdersTheDumpsOfEachModule) {
  EXPECT_THAT(
      Passes({"module_0002.g.7.sm_8.0_gpu_after_optimizations.txt.gz",
              "module_0002.g.7.before_optimizations.hlo.pb",
              "module_0002.g.7.0003.copy-insertion.after_adding_copies.txt",
              "module_0001.f.cpu_after_optimizations.txt",
              "module_0001.f.10000.main.after_dce.before_pipeline-end.txt",
              "module_0001.f.9999.main.after_cse.before_dce.txt",
              "1700000000.module_0001.f.before_optimizations.txt"}),
      ElementsAre("module_0001.f: [] [cse] [dce] []",
                  "module_0002.g.7: [] [copy-insertion] []"));
}

TEST(GroupDumpsTest, NamesThePassThatRunsAPipeline) {
  EXPECT_THAT(
      Passes({"module_0001.f.0000.spmd.after_shardy.before_partitioning.txt",
              "module_0001.f.0001.cleanup.after_pipeline-start.before_dce.txt",
              "module_0001.f.0002.cleanup.after_dce.before_pipeline-end.txt",
              "module_0001.f.0003.spmd.after_partitioning.before_inliner.txt",
              "module_0001.f.0004.main.after_pipeline-start.before_cse.txt"}),
      ElementsAre("module_0001.f: [shardy] [partitioning] [dce] [partitioning] "
                  "[pipeline-start]"));
}

TEST(GroupDumpsTest, PairsStableHloWithModulesOfItsNameInOrder) {
  std::vector<std::string> warnings;
  std::vector<std::string> sources;
  for (const DumpSeries& series : GroupDumps(
           {"jax_ir0002_jit_f_compile.mlirbc", "jax_ir0000_jit_f_compile.mlir",
            "jax_ir0001_jit_g_compile.mlir", "jax_ir0003_jit_g_compile.mlir",
            "jax_ir0004_jit_h_compile.mlir", "jax_ir_compile.mlir",
            "module_9999.jit_f.before_optimizations.txt",
            "module_10000.jit_f.before_optimizations.txt",
            "module_0002.jit_g.before_optimizations.txt"},
           [&](std::string_view warning) { warnings.emplace_back(warning); }))
    sources.push_back(absl::StrCat(series.module, " ", series.source));
  EXPECT_THAT(sources,
              ElementsAre("module_0002.jit_g ",
                          "module_10000.jit_f jax_ir0002_jit_f_compile.mlirbc",
                          "module_9999.jit_f jax_ir0000_jit_f_compile.mlir"));
  EXPECT_THAT(warnings, ElementsAre(testing::HasSubstr("StableHLO of jit_g")));
}

TEST(GroupDumpsTest, PrefersText) {
  const std::vector<DumpSeries> series =
      GroupDumps({"module_0001.f.before_optimizations.hlo.pb",
                  "module_0001.f.before_optimizations.txt"},
                 Unexpected);
  ASSERT_EQ(series.size(), 1);
  ASSERT_EQ(series[0].dumps.size(), 1);
  EXPECT_EQ(series[0].dumps[0].file, "module_0001.f.before_optimizations.txt");
}

TEST(GroupDumpsTest, IgnoresOtherFiles) {
  EXPECT_THAT(
      Passes({"module_0001.f.cpu_after_optimizations-buffer-assignment.txt",
              "module_0001.f.before_optimizations.dot", "module_0001.f",
              "module_0001.f.ir-no-opt.ll", "module_.txt",
              "module_1.before_x.txt", "module_1.after_x.txt", "notes.txt"}),
      IsEmpty());
}

}  // namespace
}  // namespace hlopipe
