// The code that docs/embedding.md quotes.

#include <cstdint>
#include <memory>
#include <utility>

#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/ops/dimension_map.h"
#include "hlo/ops/dot.h"
#include "hlo/text/parser.h"

namespace hlopipe {
namespace {

bool FitsMatrixUnit(const Instruction* instruction) {
  const auto dot = ViewAs<DotView>(instruction);
  return dot && dot->lhs().batch.empty() && dot->terms() <= 128;
}

// Whether each core can compute some rows of the result by itself.
bool SplitsByRows(const Instruction* instruction) {
  const DimensionMap map = DimensionMap::Of(instruction);
  const uint32_t rows = map.results()[0].dims[0].front();
  return map.factors()[rows].kind == FactorKind::kPassThrough;
}

DimensionMap MapOfSoftmax(const Instruction* call) {
  DimensionMap::Builder map(call);
  map.Add(FactorKind::kPassThrough, {map.operand(0, 0), map.result(0, 0)});
  return std::move(map).Build();
}

TEST(ManualTest, SnippetsDoWhatThePageSays) {
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Module> module, ParseModule(R"(
    main {
      x = f32[4,4] parameter(0)
      d = f32[4,4] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}
      r = f32[4,4] reverse(d), dimensions={0}
      ROOT s = f32[4,4] custom-call(r), custom_call_target="softmax"
    })"));
  const Instruction* softmax = module->entry()->root();
  const Instruction* reverse = softmax->operand(0);
  const Instruction* dot = reverse->operand(0);
  EXPECT_TRUE(FitsMatrixUnit(dot));
  EXPECT_FALSE(FitsMatrixUnit(reverse));
  EXPECT_TRUE(SplitsByRows(dot));
  EXPECT_FALSE(SplitsByRows(reverse));
  EXPECT_EQ(MapOfSoftmax(softmax).ToString(),
            "([i,j])->([i,k]) {i=4,j=4,k=4} need_replication={j,k}");
}

}  // namespace
}  // namespace hlopipe
