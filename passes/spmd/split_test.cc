#include "passes/spmd/split.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/ir/context.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"
#include "hlo/text/parser.h"
#include "passes/spmd/device_count.h"

namespace hlopipe::spmd {
namespace {

using ::testing::HasSubstr;

class SplitTest : public testing::Test {
 protected:
  Sharding Parse(std::string_view text) {
    return ParseSharding(context_, text).value();
  }
  const Split* Read(Splits& splits, std::string_view text, int64_t rank) {
    return splits.Of(Parse(text), rank).value();
  }

  Context context_;
};

TEST(AxesTest, CutsAndCompares) {
  EXPECT_EQ(CutAt({{1, 6}}, 3), std::pair(Axes{{2, 3}}, Axes{{1, 2}}));
  EXPECT_EQ(CutAt({{1, 2}, {2, 6}}, 4),
            std::pair(Axes{{1, 2}, {6, 2}}, Axes{{2, 3}}));
  EXPECT_FALSE(CutAt({{1, 2}, {2, 3}}, 3));
  EXPECT_FALSE(CutAt({{1, 2}}, 4));
  EXPECT_EQ(CommonPrefix({{1, 12}}, {{3, 4}, {1, 3}}), (Axes{{3, 4}}));
  EXPECT_EQ(CommonPrefix({{2, 6}}, {{3, 4}}), (Axes{{6, 2}}));
  EXPECT_EQ(CommonPrefix({{1, 2}}, {{2, 2}}), Axes());
  EXPECT_TRUE(AreIndependent(Axis{3, 2}, Axis{1, 3}));
  EXPECT_FALSE(AreIndependent(Axis{3, 2}, Axis{1, 2}));
  EXPECT_EQ(Without({{1, 8}}, {{2, 2}}), (Axes{{4, 2}, {1, 2}}));
  EXPECT_EQ(Without({{3, 2}}, {{1, 2}}), Axes());
  EXPECT_EQ(AsSet({{1, 2}, {8, 2}, {2, 2}}), (Axes{{8, 2}, {1, 4}}));
}

TEST_F(SplitTest, WritesWhatItRead) {
  Splits splits(context_, 4096);
  for (const std::string_view text :
       {"{replicated}", "{manual}", "{unreduced}", "{maximal device=7}",
        "{devices=[64,64]<=[4096]}", "{devices=[2,2048]<=[2048,2]T(1,0)}",
        "{devices=[1,8,512]<=[16,8,32]T(1,0,2) last_tile_dim_replicate}",
        "{devices=[4,1,2,512]<=[4096] last_tile_dims={manual, replicated}}"})
    EXPECT_EQ(splits.ToSharding(Read(splits, text, 2)).ToString(), text);
}

// Each device must keep its tile, however the devices are arranged.
TEST_F(SplitTest, KeepsTheTilesOfEveryTransposition) {
  Splits splits(context_, 12);
  for (const DimVector& dims : {DimVector{2, 3, 2}, {3, 4, 1}, {2, 2, 3}}) {
    DimVector permutation = {0, 1, 2};
    do {
      const DeviceList iota = DeviceList::Iota(dims, permutation).value();
      DimVector ids;
      for (int64_t i = 0; i < 12; ++i) ids.push_back(iota[i]);
      for (const DeviceList& devices : {iota, DeviceList::Of(ids).value()}) {
        for (const DimVector& grid :
             {DimVector{3, 2, 2}, {2, 1, 6}, {4, 3, 1}}) {
          const Sharding given =
              Sharding::PartlyReplicated(context_, grid, devices).value();
          const Sharding made = splits.ToSharding(splits.Of(given, 2).value());
          for (int64_t device = 0; device < 12; ++device) {
            DimVector want = given.IndexOf(device).value_or(DimVector());
            DimVector got = made.IndexOf(device).value_or(DimVector());
            want.resize(2);
            got.resize(2);
            EXPECT_EQ(got, want) << given.ToString();
          }
        }
      }
    } while (absl::c_next_permutation(permutation));
  }
}

TEST_F(SplitTest, FormsOfOneShardingAreOneSplit) {
  Splits splits(context_, 6);
  const Split* iota =
      Read(splits, "{devices=[3,2]<=[2,3]T(1,0) last_tile_dim_replicate}", 1);
  EXPECT_EQ(iota->dims[0], (Axes{{1, 3}}));
  EXPECT_EQ(
      Read(splits, "{devices=[3,2]3,0,1,4,5,2 last_tile_dim_replicate}", 1),
      iota);
  EXPECT_EQ(Read(splits, "{mesh['x'=2,'y'=3], [{'y'}]}", 1), iota);
}

TEST_F(SplitTest, ListedDevicesShareAnOrder) {
  Splits splits(context_, 4);
  const Split* first = Read(splits, "{devices=[2,2]3,1,0,2}", 2);
  const Split* second = Read(splits, "{devices=[2,2]3,0,1,2}", 2);
  EXPECT_EQ(first->order, 1);
  EXPECT_EQ(second->order, 1);
  EXPECT_EQ(second->dims[0], first->dims[1]);
  EXPECT_EQ(splits.GroupsAlong(first->dims[0], 1).lists(),
            (ReplicaGroups::Lists{{3, 0}, {1, 2}}));
  EXPECT_EQ(splits.GroupsAlong({{2, 2}}, 0).ToLists().value(),
            (ReplicaGroups::Lists{{0, 2}, {1, 3}}));
}

TEST_F(SplitTest, RefusesWhatDoesNotFit) {
  Splits splits(context_, 4);
  const auto error = [&](std::string_view text) {
    return std::string(splits.Of(Parse(text), 1).status().message());
  };
  EXPECT_THAT(error("{devices=[2,2]<=[4]}"), HasSubstr("an array of rank 1"));
  EXPECT_THAT(error("{devices=[2]<=[2]}"), HasSubstr("is for 2 devices"));
  EXPECT_THAT(error("{maximal device=4}"), HasSubstr("there are only 4"));
}

TEST_F(SplitTest, PiecesAreRoundedUp) {
  Splits splits(context_, 4);
  const Shape array = Shape::Array(context_, ElementType::kF32, {5, 3});
  EXPECT_EQ(PieceShape(array, *Read(splits, "{devices=[4,1]<=[4]}", 2)),
            array.WithDims({2, 3}));
}

TEST(DeviceCountTest, IsTheModulesOrElseThatOfItsMeshesAndShardings) {
  const auto count = [](std::string_view header, std::string_view sharding) {
    const auto module = ParseModule(absl::StrCat(
        "HloModule m", header,
        "\nENTRY e {\n x = f32[8] parameter(0), sharding=", sharding, "\n}"));
    return DeviceCountOf(*module.value()).value();
  };
  EXPECT_EQ(count(", num_partitions=6", "{replicated}"), 6);
  EXPECT_EQ(count("", "{replicated}"), 1);
  EXPECT_EQ(count("", "{devices=[4]<=[4]}"), 4);
  EXPECT_EQ(
      count("", R"({replicated metadata={op_type="sdy<[\"x\"=2]>, [{}]"}})"),
      2);
}

}  // namespace
}  // namespace hlopipe::spmd
