#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/ir/aliasing.h"
#include "hlo/ir/context.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/ir/sharding.h"
#include "hlo/text/parser.h"
#include "hlo/text/text_testing.h"

namespace hlopipe {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using text_testing::InModule;
using text_testing::Reprint;
using text_testing::ReprintLine;

TEST(RecordText, PrintsBackShardings) {
  Context context;
  for (
      const std::string_view text :
      {"{}", "{unreduced}", "{{replicated}, {maximal device=3}}",
       "{devices=[2,1]1,0}", R"({unknown shard_as 1 metadata={op_name="a"}})",
       R"({devices=[2,2,2]<=[4,2]T(1,0) last_tile_dims={manual, replicated} shard_like 2 metadata={{op_name="a"}, {}}})",
       "{mesh['a'=2,'b'=4], [{'a'}, {'b':(1)2, ?}], replicated={'b':(2)2}}",
       R"({mesh['a'=2], device_ids=(1,0), [{?}], unreduced={'a'}, metadata={{op_name="x"}}})",
       "{mesh['a'=2,'b'=2], [{'b'}], unreduced=max{'a'}}",
       "{mesh['a'=2], unreduced=min}", "{mesh[], replicated}",
       "{mesh['a'=2], manual}", "{maximal_mesh[device_id=5]}"}) {
    ASSERT_OK_AND_ASSIGN(const Sharding sharding, ParseSharding(context, text));
    EXPECT_EQ(sharding.ToString(), text);
  }
}

TEST(RecordText, PrintsBackFields) {
  for (
      const std::string_view line :
      {R"(x = f32[4]{0:T(8,*)(2)L(4)#(u32)*(u64)E(4)S(1)SC(0:1,2)(1:3)M(8)} copy(p))",
       "x = f32[] all-to-all(p), replica_groups={{0,1},{}}",
       "x = f32[] all-to-all(p), replica_groups=[2,4]<=[8]",
       "x = f32[] all-to-all(p), replica_groups=mesh['x'=2] {'x'}",
       R"(x = f32[] call(p), to_apply=f, output_to_operand_aliasing={{0}: (1, {2,3}), {}: (0, {})})",
       R"(x = f32[] copy(p), origin={({"a"}, ({}, {"b" {0,1}}), ())})",
       "x = f32[] copy(p), origin={{}}",
       "x = f32[] copy(p), origin={[synthetic_call]}",
       "x = f32[] copy(p), statistics={visualizing_index=0,a=-0.0,b=0}",
       R"(x = f32[] copy(p), metadata={profile_type={1,2} metadata_payload="a" new={1 2}})"})
    EXPECT_EQ(ReprintLine(line, {.allow_unknown = true}), line);
}

TEST(RecordText, PrintsBackSettingsInTheirOrder) {
  constexpr std::string_view kLine =
      "HloModule m, num_partitions=2, buffer_donor={ (0, {}), (1, {2}) }, "
      "new=1, "
      "input_output_alias={ {0}: (1, {}, may-alias), {1}: (0, {2}, must-alias) "
      "}, "
      R"(origin_recovery_table={{"a"} : {"b"}, "x\n" {"c" {1}} : {"d"}})"
      "\n";
  EXPECT_THAT(
      Reprint(absl::StrCat(kLine, InModule("")), {}, {.allow_unknown = true}),
      StartsWith(kLine));
}

TEST(RecordText, PrintsTheSettingsThatAPassHasChanged) {
  ASSERT_OK_AND_ASSIGN(
      const auto module,
      ParseModule("HloModule m, buffer_donor={(0, {})}, num_partitions=2\n" +
                  InModule("")));
  ModuleConfig& config = module->mutable_config();
  config.donors.clear();
  config.num_partitions = 4;
  config.replica_count = 3;
  EXPECT_THAT(PrintModule(*module),
              StartsWith("HloModule m, num_partitions=4, replica_count=3\n"));
}

TEST(RecordText, GivesTheValues) {
  ASSERT_OK_AND_ASSIGN(const auto module, ParseModule(InModule(R"(
      a = f32[] all-to-all(p), replica_groups=[4,2]<=[2,4]T(1,0)
      c = f32[] call(a), to_apply=f, output_to_operand_aliasing={{0}: (1, {2})})")));
  const Instruction* call = module->entry()->root();
  const ReplicaGroups groups = call->operand(0)->Get(field::kReplicaGroups);
  EXPECT_EQ(groups.group_count(), 4);
  EXPECT_EQ(groups.Member(1, 1), 5);
  EXPECT_THAT(call->Get(field::kOutputToOperandAliasing)->entries,
              ElementsAre(OperandAlias{{0}, 1, {2}}));
}

TEST(RecordText, RefusesValuesThatContradictThemselves) {
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {"sharding={devices=[2,2]<=[3]}",
       "4:44: error: the sharding has 4 tiles, but 3"},
      {"sharding={devices=[0]<=[0]}", "do not multiply"},
      {"sharding={devices=[2]1,1}", "4:47: error: device 1 is named twice"},
      {"sharding={devices=[2]0,1 last_tile_dims={manual,manual}}",
       "more subgroups"},
      {"sharding={{{replicated}}}", "expected a sharding"},
      {"sharding={mesh['x'=2], [{'x'}], manual}", "the axis 'x' overlap"},
      {"sharding={mesh['x'=2,'x'=2]}", "the axis 'x' twice"},
      {"replica_groups=[2,2]<=[2,2]T(0,0)", "each of the 2 dimensions once"},
      {"replica_groups=[2,2]<=[3]", "3 devices do not make 2 groups of 2"},
      {"replica_groups=mesh['x'=2] {'y'}", "no axis 'y'"},
      {"replica_groups=mesh['x'=4] {'x':(2)4}", "no factor"},
      {"replica_groups=mesh['x'=2], device_ids=(0) {}", "has 2 devices"},
  };
  for (const auto& [attribute, error] : kCases)
    EXPECT_THAT(
        ReprintLine(absl::StrCat("x = f32[] all-to-all(p), ", attribute)),
        HasSubstr(error));
}

}  // namespace

}  // namespace hlopipe
