#include "hlo/text/codec.h"

#include <string_view>

#include "absl/types/span.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/ir/context.h"
#include "hlo/ir/sharding.h"
#include "hlo/text/aliasing.h"
#include "hlo/text/field_parts.h"
#include "hlo/text/layout_details.h"
#include "hlo/text/metadata_text.h"
#include "hlo/text/origin.h"
#include "hlo/text/replica_groups.h"
#include "hlo/text/sharding_parts.h"

namespace hlopipe {
namespace {

using ::testing::ElementsAre;

template <typename T>
void ExpectCanonical(absl::Span<const std::string_view> texts) {
  for (std::string_view text : texts) {
    ASSERT_OK_AND_ASSIGN(T value, FromText<T>(text));
    EXPECT_EQ(ToText(value), text);
  }
}

TEST(Codec, PrintsBackShardings) {
  ExpectCanonical<ShardingParts>(
      {"{}", "{unreduced}", "{{replicated}, {maximal device=3}}",
       "{devices=[2,1]1,0}", R"({unknown shard_as 1 metadata={op_name="a"}})",
       R"({devices=[2,2,2]<=[4,2]T(1,0) last_tile_dims={manual, replicated} shard_like 2 metadata={{op_name="a"}, {}}})",
       "{mesh['a'=2,'b'=4], [{'a'}, {'b':(1)2, ?}], replicated={'b':(2)2}}",
       R"({mesh['a'=2], device_ids=(1,0), [{?}], unreduced={'a'}, metadata={{op_name="x"}}})",
       "{mesh['a'=2,'b'=2], [{'b'}], unreduced=max{'a'}}",
       "{mesh['a'=2], unreduced=min}", "{mesh[], replicated}",
       "{mesh['a'=2], manual}", "{maximal_mesh[device_id=5]}"});
}

TEST(Codec, PrintsBackTheOtherValues) {
  ExpectCanonical<LayoutDetails>(
      {"", "T(8,*)(2)L(4)#(u32)*(u64)E(4)S(1)SC(0:1,2)(1:3)M(8)"});
  ExpectCanonical<ReplicaGroups>(
      {"", "{{0,1},{}}", "[2,4]<=[8]", "mesh['x'=2] {'x'}"});
  ExpectCanonical<OperandAliasing>({"{{0}: (1, {2,3}), {}: (0, {})}"});
  ExpectCanonical<InputOutputAliasing>(
      {"{ {0}: (1, {}, may-alias), {1}: (0, {2}, must-alias) }"});
  ExpectCanonical<BufferDonors>({"{ (0, {}), (1, {2}) }"});
  ExpectCanonical<OriginalValue>(
      {R"({({"a"}, ({}, {"b" {0,1}}), ())})", "{[synthetic_call]}"});
  ExpectCanonical<OriginRecoveryTable>(
      {R"({{"a"} : {"b"}, "x\n" {"c" {1}} : {"d"}})"});
  ExpectCanonical<RareMetadata>(
      {R"(profile_type={1,2} metadata_payload="a" new={1 2})"});
}

TEST(Codec, GivesTheParts) {
  ASSERT_OK_AND_ASSIGN(auto groups,
                       FromText<ReplicaGroups>("[4,2]<=[2,4]T(1,0)"));
  EXPECT_EQ(groups.group_count, 4);
  EXPECT_THAT(groups.iota.dims, ElementsAre(2, 4));
  EXPECT_THAT(groups.iota.permutation, ElementsAre(1, 0));
  ASSERT_OK_AND_ASSIGN(auto aliasing,
                       FromText<OperandAliasing>("{{0}: (1, {2})}"));
  EXPECT_EQ(aliasing.entries[0].operand, 1);
  EXPECT_THAT(aliasing.entries[0].operand_index, ElementsAre(2));
}

TEST(Codec, RefusesPartsThatContradictEachOther) {
  EXPECT_ERROR(FromText<ShardingParts>("{devices=[2,2]<=[3]}"),
               "array of 4 devices, found one of 3");
  EXPECT_ERROR(FromText<ShardingParts>("{devices=[0]<=[0]}"),
               "do not multiply");
  EXPECT_ERROR(FromText<ShardingParts>(
                   "{devices=[2]0,1 last_tile_dims={manual,manual}}"),
               "more subgroups");
  EXPECT_ERROR(FromText<ShardingParts>("{{{replicated}}}"),
               "expected a sharding");
  EXPECT_ERROR(FromText<ReplicaGroups>("[2,2]<=[2,2]T(0,0)"),
               "each of the 2 dimensions once");
  EXPECT_ERROR(FromText<ReplicaGroups>("mesh['x'=2] {'y'}"), "no axis 'y'");
  EXPECT_ERROR(FromText<ReplicaGroups>("mesh['x'=4] {'x':(2)4}"), "no factor");
  EXPECT_ERROR(FromText<ReplicaGroups>("mesh['x'=2], device_ids=(0) {}"),
               "has 2 devices");
  EXPECT_ERROR(CheckedText(ReplicaGroups{.groups = {{-1}}}), "at least 0");
}

TEST(Codec, AShardingKnowsWhichShapesItSuits) {
  Context context;
  ASSERT_OK_AND_ASSIGN(
      Sharding rows,
      MakeSharding(context, {.type = ShardingParts::Type::kTiled,
                             .tile_dims = {2, 2},
                             .iota = {.dims = {4}},
                             .replicate_on_last_tile_dim = true}));
  EXPECT_EQ(rows.text(), "{devices=[2,2]<=[4] last_tile_dim_replicate}");
  EXPECT_EQ(rows.kind(), Sharding::Kind::kTiled);
  EXPECT_EQ(rows.extent(), 1);
  ASSERT_OK_AND_ASSIGN(Sharding pair,
                       ParseSharding(context, "{ {manual},{manual} }"));
  EXPECT_EQ(pair.kind(), Sharding::Kind::kTuple);
  EXPECT_EQ(pair.extent(), 2);
}

}  // namespace
}  // namespace hlopipe
