#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gtest/gtest.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/status_testing.h"
#include "hlo/ir/context.h"
#include "hlo/ir/module.h"
#include "hlo/ir/sharding.h"
#include "hlo/mlir/text/parser.h"
#include "hlo/mlir/tree.h"
#include "hlo/shardy/attributes.h"
#include "hlo/shardy/axis_sharding.h"
#include "hlo/shardy/classic.h"
#include "hlo/shardy/stated_shardings.h"
#include "hlo/text/parser.h"

namespace hlopipe::shardy {
namespace {

constexpr std::string_view kMesh = R"(["x"=2, "y"=4])";

std::string Text(std::string_view mesh, std::string_view rest) {
  return absl::StrCat("#sdy.sharding<mesh<", mesh, ">, ", rest, ">");
}

absl::StatusOr<AxisSharding> Read(const std::string& text) {
  mir::Tree tree;
  HLOPIPE_ASSIGN_OR_RETURN(const mir::Attribute* attribute,
                           mir::ParseAttributeText(text, tree));
  return ReadSharding(attribute, {});
}

std::string WithoutNote(Sharding sharding) {
  return sharding.WithMetadata({})->ToString();
}

TEST(ShardyTest, BecomesClassicAndLosesNothing) {
  const struct {
    std::string_view mesh, rest, classic;
  } cases[] = {
      {kMesh, R"([{"x"}, {"y"}])", "{devices=[2,4]<=[8]}"},
      {kMesh, R"([{"y"}, {"x"}])", "{devices=[4,2]<=[2,4]T(1,0)}"},
      {kMesh, R"([{"x", "y"}, {}])", "{devices=[8,1]<=[8]}"},
      {kMesh, R"([{}, {?}], replicated={"y"})", "{replicated}"},
      {kMesh, R"([{"y", ?}p1, {?}p0])",
       "{devices=[4,1,2]<=[2,4]T(1,0) last_tile_dim_replicate}"},
      {kMesh, R"([{"y":(2)2}, {"x"}])",
       "{devices=[2,2,2]<=[4,2]T(1,0) last_tile_dim_replicate}"},
      {kMesh, R"([{"x"}], unreduced=max{"y"})",
       "{devices=[2,4]<=[8] last_tile_dims={unreduced}}"},
      {kMesh, R"([{}], unreduced={"x", "y"})", "{unreduced}"},
      {R"(["a"=1, "b\22"=2])", R"([{"a"}, {"b\22"}])", "{devices=[1,2]<=[2]}"},
      {R"(["a"=2, "b"=2], device_ids=[3, 2, 1, 0])", R"([{"b"}])",
       "{devices=[2,2]1,3,0,2 last_tile_dim_replicate}"},
      {"[], device_ids=[5]", "[]", "{maximal device=5}"},
      {"[]", "[{?}]", "{replicated}"},
      {R"(["mesh"=2])", R"([{"mesh"}])", "{devices=[2]<=[2]}"},
      // Nothing is done for each device.
      {R"(["a"=1048576, "b"=1048576])", R"([{"b"}, {"a"}])",
       "{devices=[1048576,1048576]<=[1048576,1048576]T(1,0)}"},
  };
  for (const auto& [mesh, rest, expected] : cases) {
    const std::string text = Text(mesh, rest);
    SCOPED_TRACE(text);
    Context context, other;
    ASSERT_OK_AND_ASSIGN(const AxisSharding sharding, Read(text));
    EXPECT_EQ(ShardingText(sharding), text);
    ASSERT_OK_AND_ASSIGN(const Sharding classic,
                         ToClassic(context, sharding, Unreduced::kKept));
    EXPECT_EQ(WithoutNote(classic), expected);
    // By this word XLA tells its named shardings from the classic ones.
    EXPECT_EQ(classic.ToString().find("mesh"), std::string::npos);
    ASSERT_OK_AND_ASSIGN(const Sharding reread,
                         ParseSharding(other, classic.ToString()));
    EXPECT_EQ(AxesOf(other, reread), sharding);
  }
}

TEST(ShardyTest, IgnoresANoteThatIsNoLongerTrue) {
  Context context;
  ASSERT_OK_AND_ASSIGN(const AxisSharding sharding,
                       Read(Text(kMesh, R"([{"x"}, {"y"}])")));
  ASSERT_OK_AND_ASSIGN(const Sharding classic, ToClassic(context, sharding));
  ASSERT_OK_AND_ASSIGN(
      const Sharding changed,
      Sharding::Replicated(context).WithMetadata(classic.metadata()));
  EXPECT_EQ(AxesOf(context, changed), std::nullopt);
  EXPECT_EQ(AxesOf(context, Sharding::Replicated(context)), std::nullopt);
}

TEST(ShardyTest, RefusesWhatDoesNotFitItsMesh) {
  EXPECT_ERROR(Read(Text(kMesh, R"([{"z"}])")), "no axis 'z'");
  EXPECT_ERROR(Read(Text(kMesh, R"([{"x"}, {"x"}])")), "overlap");
  EXPECT_ERROR(Read(Text(kMesh, R"([{"y":(1)2}], replicated={"y"})")),
               "overlap");
  EXPECT_ERROR(Read(Text(kMesh, R"([{"y":(1)3}])")), "no factor");
  EXPECT_ERROR(Read(Text(kMesh, R"([{"y":(0)0}])")), "must be positive");
  EXPECT_ERROR(Read(Text(R"(["x"=2, "x"=2])", "[]")), "twice");
  EXPECT_ERROR(Read(Text(R"(["x"=0])", "[]")), "number of devices");
  EXPECT_ERROR(Read(Text(R"(["x"=2], device_ids=[1])", "[]")), "1 are listed");
  EXPECT_ERROR(Read(Text(R"(["x"=2], device_ids=[1, 2])", "[]")),
               "from 0 to 1");
  EXPECT_ERROR(Read("#sdy.sharding<@m, []>"), "no mesh @m");
}

// As JAX has a `shard_map` on one axis.
constexpr std::string_view kJax = R"(
HloModule m, frontend_attributes={xla.sdy.meshes={mesh = #sdy.mesh<["x"=2, "y"=4]>}}
xla.sdy.manual_computation_body.1 {
  a = f32[4,8] parameter(0)
  ROOT inner = f32[4,8] custom-call(a), custom_call_target="Sharding", sharding={replicated}, frontend_attributes={xla.sdy.sharding="#sdy.sharding_per_value<[<@mesh, [{?}, {\"y\"}]>]>"}
}
ENTRY main {
  p = f32[8,8] parameter(0), frontend_attributes={xla.sdy.sharding="#sdy.sharding<@mesh, [{\"x\"}, {\"y\"}]>"}
  q = f32[8,8] negate(p), sharding={replicated}
  group = () custom-call(q), custom_call_target="xla.sdy.ShardingGroup", custom_call_has_side_effect=true, frontend_attributes={xla.sdy.sharding_group_id="7 : i64"}
  in = f32[4,8] custom-call(q), custom_call_target="xla.sdy.GlobalToLocalShape", frontend_attributes={xla.sdy.in_shardings="#sdy.sharding_per_value<[<@mesh, [{\"x\"}, {}]>]>",xla.sdy.manual_axes="#sdy<manual_axes{\"x\"}>"}
  c = f32[4,8] call(in), to_apply=xla.sdy.manual_computation_body.1
  out = f32[4,16] custom-call(c), custom_call_target="xla.sdy.LocalToGlobalShape", frontend_attributes={xla.sdy.out_shardings="#sdy.sharding_per_value<[<@mesh, [{}, {\"x\"}]>]>",xla.sdy.manual_axes="#sdy<manual_axes{\"x\"}>"}
  ROOT r = f32[4,16] custom-call(out), custom_call_target="xla.sdy.FuncResultSharding", frontend_attributes={xla.sdy.sharding="#sdy.sharding_per_value<[<@mesh, [{}, {\"x\", \"y\"}]>]>"}
})";

TEST(ShardyTest, ReadsWhatTheHintsOfJaxState) {
  ASSERT_OK_AND_ASSIGN(const auto module, ParseModule(kJax));
  ASSERT_OK_AND_ASSIGN(const std::vector<Stated> stated,
                       StatedShardings(*module));
  std::string all;
  for (const Computation* computation : module->ComputationsInPostOrder()) {
    for (const Instruction* instruction : computation->instructions()) {
      const auto [of_value, of_operands] = stated[instruction->id()];
      if (of_value.empty()) continue;
      absl::StrAppend(&all, "\n", instruction->name(), " ",
                      WithoutNote(of_value), WithoutNote(of_operands));
    }
  }
  EXPECT_EQ(all, R"(
inner {devices=[1,4,2]<=[2,4]T(1,0) last_tile_dims={manual}}
p {devices=[2,4]<=[8]}
q {replicated}
group {unknown shard_as 7}
in {devices=[1,1,2,4]<=[8] last_tile_dims={manual, replicated}}{devices=[2,1,4]<=[8] last_tile_dim_replicate}
out {devices=[1,2,4]<=[8] last_tile_dim_replicate}{devices=[1,1,2,4]<=[8] last_tile_dims={manual, replicated}}
r {devices=[1,8]<=[8]})");
}

TEST(ShardyTest, NamesTheInstructionWhoseHintDoesNotFit) {
  const struct {
    std::string_view from, to, error;
  } cases[] = {
      {R"([{\"x\"}, {\"y\"}])", R"([{\"x\"}])", "%p: the sharding is for the"},
      {R"([{?}, {\"y\"}])", R"([{?}, {\"x\"}])", "%inner: the axis 'x' is man"},
      {"mesh = ", "other = ", "%p: there is no mesh @mesh"},
  };
  for (const auto& [from, to, error] : cases) {
    ASSERT_OK_AND_ASSIGN(const auto module,
                         ParseModule(absl::StrReplaceAll(kJax, {{from, to}})));
    EXPECT_ERROR(StatedShardings(*module), error);
  }
}

}  // namespace
}  // namespace hlopipe::shardy
