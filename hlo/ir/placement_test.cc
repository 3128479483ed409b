#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/ir/clone.h"
#include "hlo/ir/context.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/field_records.h"
#include "hlo/ir/layout_details.h"
#include "hlo/ir/module.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"

namespace hlopipe {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using Kind = Sharding::Kind;
using Lists = ReplicaGroups::Lists;

constexpr int64_t kHuge = int64_t{1} << 20;

class PlacementTest : public ::testing::Test {
 protected:
  Sharding Parse(std::string_view text) {
    return ParseSharding(context_, text).value();
  }
  Shape ShapeOf(std::string_view text) {
    return ParseShape(context_, text).value();
  }

  Context context_;
};

TEST_F(PlacementTest, AnIotaIsReadOutTransposed) {
  ASSERT_OK_AND_ASSIGN(const DeviceList list,
                       DeviceList::Iota({2, 3, 2}, {2, 0, 1}));
  std::vector<int64_t> ids;
  for (int64_t i = 0; i < list.size(); ++i) {
    ids.push_back(list[i]);
    EXPECT_EQ(list.PositionOf(list[i]), i);
  }
  EXPECT_THAT(ids, ElementsAre(0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11));
  EXPECT_EQ(list.PositionOf(12), std::nullopt);
}

TEST_F(PlacementTest, ATiledShardingGivesItsGridAndItsShards) {
  ASSERT_OK_AND_ASSIGN(const DeviceList all, DeviceList::Iota({4}));
  ASSERT_OK_AND_ASSIGN(const Sharding rows,
                       Sharding::PartlyReplicated(context_, {2, 1, 2}, all));
  EXPECT_EQ(rows, Parse("{devices=[2,1,2]<=[4] last_tile_dim_replicate}"));
  EXPECT_THAT(rows.tile_counts(), ElementsAre(2, 1));
  EXPECT_THAT(rows.subgroups(), ElementsAre(Kind::kReplicated));
  EXPECT_EQ(rows.DeviceAt({1, 0, 0}), 2);
  EXPECT_EQ(rows.IndexOf(3), DimVector({1, 0, 1}));
  EXPECT_EQ(rows.IndexOf(4), std::nullopt);
  EXPECT_EQ(rows.ShardShape(ShapeOf("f32[5,3]{0,1:S(1)}")),
            ShapeOf("f32[3,3]{0,1:S(1)}"));
  EXPECT_TRUE(rows.Suits(ShapeOf("f32[5,3]")));
  EXPECT_FALSE(rows.Suits(ShapeOf("f32[5,3,1]")));
}

TEST_F(PlacementTest, ANamedShardingHasTheGridOfTheTiledOneThatItMeans) {
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {"{mesh['a'=2,'b'=4], [{'b'}, {'a'}]}", "{devices=[4,2]<=[2,4]T(1,0)}"},
      {"{mesh['a'=8], [{'a':(2)2}, {}]}",
       "{devices=[2,1,4]0,1,4,5,2,3,6,7 last_tile_dim_replicate}"},
      {"{mesh['a'=2,'b'=2], device_ids=(3,1,2,0), [{'b'}], manual={'a'}}",
       "{devices=[2,2]3,2,1,0 last_tile_dims={manual}}"},
      {"{maximal_mesh[device_id=5]}", "{maximal device=5}"},
  };
  for (const auto& [named_text, tiled_text] : kCases) {
    SCOPED_TRACE(named_text);
    const Sharding named = Parse(named_text), tiled = Parse(tiled_text);
    EXPECT_THAT(named.grid(), ElementsAreArray(tiled.grid()));
    EXPECT_THAT(named.subgroups(), ElementsAreArray(tiled.subgroups()));
    EXPECT_EQ(named.device_count(), tiled.device_count());
    EXPECT_EQ(named.highest_device(), tiled.highest_device());
    for (int64_t device = 0; device <= 8; ++device) {
      const std::optional<DimVector> index = tiled.IndexOf(device);
      EXPECT_EQ(named.IndexOf(device), index);
      if (index) EXPECT_EQ(named.DeviceAt(*index), device);
    }
  }
}

TEST_F(PlacementTest, AnEmptyTupleMayHaveAShardingOrNot) {
  const Shape shape = ShapeOf("((), f32[4], (f32[6]))");
  for (const std::string_view text :
       {"{{devices=[2]0,1}, {unreduced}}",
        "{{replicated}, {devices=[2]0,1}, {unreduced}}"}) {
    const Sharding tuple = Parse(text);
    EXPECT_TRUE(tuple.Suits(shape));
    EXPECT_THAT(tuple.OfLeaves(shape),
                ElementsAre(Parse("{devices=[2]0,1}"), Parse("{unreduced}")));
    EXPECT_EQ(tuple.ShardShape(shape), ShapeOf("((), f32[2], (f32[6]))"));
    EXPECT_TRUE(tuple.Involves(Kind::kUnreduced));
    EXPECT_FALSE(tuple.Involves(Kind::kManual));
  }
}

TEST_F(PlacementTest, WordsInMetadataAreNoPartOfASharding) {
  EXPECT_FALSE(Parse(R"({replicated metadata={op_name="unreduced"}})")
                   .Involves(Kind::kUnreduced));
}

TEST_F(PlacementTest, FactoriesRefuseWhatIsMalformed) {
  const DeviceList two = DeviceList::Iota({2}).value();
  const Mesh mesh = {.axes = {{"a", 12}}};
  EXPECT_ERROR(DeviceList::Of({1, 1}), "device 1 is named twice");
  EXPECT_ERROR(DeviceList::Of({-1}), "no device -1");
  EXPECT_ERROR(DeviceList::Iota({kHuge, kHuge, kHuge}), "do not multiply");
  EXPECT_ERROR(Sharding::OfKind(context_, Kind::kTiled), "kind alone");
  EXPECT_ERROR(Sharding::Maximal(context_, -2), "no device -2");
  EXPECT_ERROR(Sharding::Tiled(context_, {-1, -2}, two), "do not multiply");
  EXPECT_ERROR(Sharding::Tiled(context_, {2}, two, {Kind::kTuple}),
               "a subgroup must be");
  EXPECT_ERROR(Sharding::Tuple(context_, {Parse("{}")}), "no tuple");
  EXPECT_ERROR(Sharding::Tuple(context_, {Sharding()}), "needs a sharding");
  EXPECT_ERROR(Parse("{}").WithGroup(ShardGroup()), "shard group");
  EXPECT_ERROR(Sharding::Named(context_, {.mesh = mesh, .manual_axes = {{1}}}),
               "no axis 1");
  EXPECT_ERROR(ReplicaGroups::Along(context_, mesh, {{0, 1, 2}, {0, 3, 2}}),
               "overlap");
  EXPECT_ERROR(ReplicaGroups::Iota(context_, -1, -2, two), "do not make");
  EXPECT_ERROR(ReplicaGroups::Of(context_, {{-1}}), "no device -1");
}

TEST_F(PlacementTest, GroupsOfEveryFormGiveTheirLists) {
  const DeviceList columns = DeviceList::Iota({2, 2}, {1, 0}).value();
  const Mesh mesh = {.axes = {{"x", 2}, {"y", 4}}};
  const std::pair<absl::StatusOr<ReplicaGroups>, Lists> cases[] = {
      {ReplicaGroups::Of(context_, {}), {}},
      {ReplicaGroups::Of(context_, {{2}, {0, 1}}), {{2}, {0, 1}}},
      {ReplicaGroups::Iota(context_, 2, 2, columns), {{0, 2}, {1, 3}}},
      {ReplicaGroups::Along(context_, mesh, {{1, 1, 2}, {0}}),
       {{0, 4, 2, 6}, {1, 5, 3, 7}}},
      {ReplicaGroups::Along(context_, {{{"x", 2}, {"y", 2}}, columns}, {{0}}),
       {{0, 1}, {2, 3}}},
  };
  for (const auto& [groups, lists] : cases) {
    ASSERT_OK(groups);
    EXPECT_EQ(groups->ToLists().value(), lists);
    EXPECT_EQ(groups->group_count(), lists.size());
    EXPECT_EQ(groups->empty(), lists.empty());
  }
}

TEST_F(PlacementTest, HugeFormsAreNeverSpelledOut) {
  const Sharding tiled =
      Parse("{devices=[1048576,1048576]<=[1048576,1048576]T(1,0)}");
  EXPECT_EQ(tiled.DeviceAt({3, 5}), 5 * kHuge + 3);
  ASSERT_OK_AND_ASSIGN(
      const ReplicaGroups groups,
      ReplicaGroups::Along(context_, {.axes = {{"x", kHuge}, {"y", kHuge}}},
                           {{0}}));
  EXPECT_EQ(groups.Member(3, 5), 5 * kHuge + 3);
  EXPECT_ERROR(groups.ToLists(), "more than 1048576 devices");
}

TEST_F(PlacementTest, AShapeKeepsAndChecksTheDetailsOfItsLayout) {
  const Shape plain = ShapeOf("f32[16,256]");
  LayoutDetails details;
  EXPECT_EQ(plain.WithLayout({{}, &details}), plain);
  details = {.tiles = {{8, 128}}, .memory_space = 1};
  const Shape tiled = plain.WithLayout({{}, &details});
  details.memory_space = -1;
  EXPECT_EQ(tiled, ShapeOf("f32[16,256]{1,0:T(8,128)S(1)}"));
  EXPECT_TRUE(tiled.is_tiled() && !plain.is_tiled());
  EXPECT_EQ(tiled.layout_details().memory_space, 1);
  EXPECT_ERROR(plain.WithLayout({{}, &details}).Validate(),
               "no memory space -1");
}

TEST_F(PlacementTest, RecordsAreEqualByTheirBits) {
  const auto with = [&](double value) {
    return context_.InternRecord(StatisticsViz{0, {{"flops", {value}}}});
  };
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  EXPECT_EQ(with(kNan), with(kNan));
  EXPECT_NE(with(0.0), with(-0.0));
}

TEST(Placement, ACloneSharesNoRecordWithItsSource) {
  ASSERT_OK_AND_ASSIGN(auto module, ParseModule(R"hlo(
    HloModule m, origin_recovery_table={{"a"} : {"b"}, "x = f32[] parameter(0)"}
    x = f32[4]{0:T(2)} parameter(0), origin={{"x"}}, metadata={profile_type={1}}
    a = f32[4] all-to-all(x), replica_groups=mesh['x'=2] {'x'}, dimensions={0}
    t = (f32[4]) tuple(a), sharding={{manual metadata={op_name="t"}}}
    d = f32[4] domain(a), domain={kind="sharding", entry={manual}, exit={}})hlo"));
  const std::string text = PrintModule(*module);
  const std::unique_ptr<Module> clone = CloneModule(*module);
  EXPECT_NE(clone->config().origin_recoveries[0].module.value(),
            module->config().origin_recoveries[0].module.value());
  module.reset();
  EXPECT_EQ(PrintModule(*clone), text);
  EXPECT_EQ(clone->entry()->root()->Get(field::kDomain)->entry,
            Sharding::OfKind(clone->context(), Kind::kManual).value());
}

TEST(Placement, TheStageOfAModuleSurvivesItsText) {
  ASSERT_OK_AND_ASSIGN(auto module, ParseModule("x = f32[] parameter(0)"));
  EXPECT_EQ(module->stage(), Stage::kValues);
  module->MarkAsLaidOut();
  ASSERT_OK_AND_ASSIGN(module, ParseModule(PrintModule(*module)));
  EXPECT_EQ(module->stage(), Stage::kLaidOut);
  module->ForgetStage();
  EXPECT_EQ(module->stage(), Stage::kValues);
}

}  // namespace

}  // namespace hlopipe
