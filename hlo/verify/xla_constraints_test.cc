#include "hlo/verify/xla_constraints.h"

#include <string_view>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/text/parser.h"
#include "hlo/verify/verifier.h"

namespace hlopipe {
namespace {

struct Case {
  std::string_view settings;
  std::string_view root;
  std::string_view error = {};  // Empty if there is none.
};

constexpr std::string_view kPrelude = R"(
sum { a = f32[] parameter(0)  b = f32[] parameter(1)  c = f32[] add(a, b) }
first { a = f32[4] parameter(0)  b = f32[4] parameter(1)  c = f32[4] abs(a) }
dead { a = f32[4] parameter(0)  b = f32[4] abs(a)  c = f32[4] abs(a) }
late { ROOT a = f32[4] parameter(0)  b = f32[4] abs(a) }
same { a = f32[4] parameter(0) }
ENTRY e {
  x = f32[4] parameter(0)
  t = (f32[4], f32[]) parameter(1)
  r = )";

constexpr std::string_view kPair = "(f32[4], f32[4]) tuple(x, x)";

constexpr Case kCases[] = {
    // Aliases.
    {", input_output_alias={{0}: (0, {}), {1}: (1, {0})}, "
     "buffer_donor={(1, {1})}",
     kPair},
    {", input_output_alias={{2}: (0, {})}", kPair, "has no element {2}"},
    {", input_output_alias={{}: (0, {})}", kPair, "is a tuple"},
    {", input_output_alias={{0}: (2, {})}", kPair, "has no parameter 2"},
    {", input_output_alias={{0}: (0, {}), {1}: (0, {})}", kPair,
     "{} of 'x' already has an alias"},
    {", input_output_alias={{0}: (0, {}), {0}: (1, {0})}", kPair,
     "{0} of 'r' already has an alias"},
    {", input_output_alias={{0}: (0, {})}, buffer_donor={(0, {})}", kPair,
     "buffer_donor: element {} of 'x' already"},
    {", input_output_alias={{0}: (0, {}, must-alias)}", kPair},
    {", input_output_alias={{0}: (1, {1}, must-alias)}", kPair,
     "f32[4] must alias a parameter of f32[]"},
    {", input_output_alias={{}: (0, {}, must-alias)}", "f32[4]{0:S(1)} copy(x)",
     "in memory space 1 must alias"},
    {", buffer_donor={(1, {0,0})}", kPair, "has no element {0,0}"},
    {"", R"(f32[4] custom-call(t), custom_call_target="c",
            output_to_operand_aliasing={{}: (0, {0})})"},
    {"", R"(f32[4] custom-call(t), custom_call_target="c",
            output_to_operand_aliasing={{}: (0, {1})})",
     "f32[4] cannot alias an operand of f32[]"},
    {"", R"(f32[9] custom-call(x), custom_call_target="c",
            output_to_operand_aliasing={{}: (0, {})},
            frontend_attributes={xla_skip_custom_call_alias_shape_check="1"})"},
    {"",
     "f32[4] fusion(x), kind=kLoop, calls=same, "
     "output_to_operand_aliasing={{}: (1, {})}",
     "has no operand 1"},

    // Groups.
    {"", "f32[4] all-reduce(x), replica_groups={{1,2},{0}}, to_apply=sum"},
    {"", "f32[4] all-reduce(x), replica_groups={{4,5},{6}}, to_apply=sum",
     "each of the 3 devices from 0 to 2"},
    {"",
     "f32[4] all-reduce(x), channel_id=1, use_global_device_ids=true, "
     "to_apply=sum",
     "needs replica_groups"},
    {", replica_count=2",
     "f32[4] collective-permute(x), source_target_pairs={{0,2}}",
     "names device 2, but replica_count is 2"},
    {", replica_count=2, num_partitions=3",
     "f32[4] collective-permute(x), source_target_pairs={{0,2}}, channel_id=1"},
    {"", "f32[4] all-reduce(x), replica_groups={{0},{0}}, to_apply=sum",
     "device 0 is named twice"},
    {"", "f32[4] all-reduce(x), replica_groups={{0},{}}, to_apply=sum",
     "a group is empty"},
    {", replica_count=2",
     "f32[4] all-reduce(x), replica_groups={{0,2}}, to_apply=sum",
     "each of the 2 devices"},
    {", replica_count=2, num_partitions=2",
     "f32[4] all-reduce(x), replica_groups=[1,2]<=[2], channel_id=1, "
     "use_global_device_ids=true, to_apply=sum",
     "each of the 4 devices"},
    {"", "f32[12] all-gather(x), dimensions={0}"},
    {", replica_count=2", "f32[12] all-gather(x), dimensions={0}",
     "are for 3 devices, but a group has 2"},
    {"", "f32[8] all-gather(x), replica_groups={{0,1},{2}}, dimensions={0}",
     "the same size"},
    {"",
     "(f32[4], f32[12]) all-gather-start(x), dimensions={0}, "
     "replica_groups=mesh['a'=2,'b'=3] {'a'}",
     "but a group has 2"},
    {"",
     "f32[24] all-gather(x), replica_groups={{0,1}}, channel_id=1, "
     "dimensions={0}"},
    {", num_partitions=2",
     "f32[24] all-gather(x), replica_groups={{0,1}}, channel_id=1, "
     "dimensions={0}",
     "but a group has 4"},
    {"",
     "(f32[2], f32[]) reduce-scatter(x, t#1), replica_groups={{0,1}}, "
     "dimensions={0}, to_apply=sum"},
    {"",
     "f32[1] reduce-scatter(x), replica_groups={{0,1}}, dimensions={0}, "
     "to_apply=sum",
     "are for 4 devices"},
    {"",
     "(f32[4], f32[4], f32[]) all-to-all(x, x, t#1), replica_groups={{0,1}}"},
    {"", "(f32[4]) all-to-all(x), replica_groups={{0,1}}",
     "has 1 arrays for a group of 2"},
    {", num_partitions=3", "f32[4] all-to-all(x), channel_id=1, dimensions={0}",
     "cannot split 4 elements among 3"},

    // Shardings.
    {"", "f32[4] abs(x), sharding={devices=[4]<=[4]}"},
    {", num_partitions=4",
     "f32[4] abs(x), sharding={devices=[2,2]<=[4] last_tile_dim_replicate}"},
    {", num_partitions=2", "f32[4] abs(x), sharding={devices=[4]<=[4]}",
     "is for 4 devices"},
    {", num_partitions=2", "f32[4] abs(x), sharding={mesh['a'=4], [{'a'}]}",
     "is for 4 devices"},
    {", num_partitions=2",
     "(f32[4], f32[]) copy(t), sharding={{replicated}, {maximal device=2}}",
     "names device 2"},

    // Fusions, starts and origins.
    {"", "f32[4] fusion(x), kind=kLoop, calls=same"},
    {"", "f32[4] fusion(x, x), kind=kLoop, calls=first",
     "does not use its parameter b"},
    {"", "f32[4] fusion(x), kind=kLoop, calls=dead",
     "does not use its instruction b"},
    {"", "f32[4] fusion(x), kind=kLoop, calls=late", "uses its own root a"},
    {"", "(f32[4], f32[4], u32[]) copy-start(x)  a = f32[4] copy-done(r)"},
    {"", "(f32[4], f32[4], u32[]) copy-start(x)  a = f32[4] abs(x)",
     "copy-start 'r': nothing awaits it"},
    {"", "(f32[], f32[]) parameter(2), parameter_replication={true,false}"},
    {"", "(f32[], f32[]) parameter(2), parameter_replication={true}",
     "1 values for the 2 arrays"},
    {"",
     "(f32[4], f32[4], u32[]) copy-start(x)  a = f32[4] copy-done(r)  "
     "b = f32[4] copy-done(r)",
     "copy-done 'a': r is also awaited by b"},
    {"",
     "((f32[4]), f32[4]) abs-start(x)  a = f32[4] abs-done(r)  "
     "b = ((f32[4]), f32[4]) abs-update(r)",
     "also awaited"},
    {"",
     R"(((f32[4]), f32[4]) abs-start(x), origin={(({"x"}), {"r"})}
        a = f32[4] abs-done(r))"},
    {"", R"((f32[4], f32[]) copy(t), origin={({"a"}, {})})"},
    {"", R"((f32[4], ()) tuple(x, () tuple()), origin={({"a"})})"},
    {"", "(f32[4], f32[]) copy(t), origin={[synthetic_call]}"},
    {"", R"((f32[4], f32[]) copy(t), origin={({"a"})})", "its origin"},
    {"", R"((f32[4]) tuple(x), origin={({"a"}, {"b"})})", "its origin"},
    {"", R"(f32[4] abs(x), origin={({"a"})})", "its origin"},
};

TEST(XlaConstraintsTest, RefusesExactlyWhatContradictsItself) {
  for (const auto& [settings, root, error] : kCases) {
    SCOPED_TRACE(absl::StrCat(settings, " ", root));
    ASSERT_OK_AND_ASSIGN(const auto module,
                         ParseModule(absl::StrCat("HloModule m", settings,
                                                  kPrelude, root, "\n}")));
    ASSERT_OK(VerifyModule(*module));
    if (error.empty()) {
      EXPECT_OK(CheckXlaConstraints(*module));
    } else {
      EXPECT_ERROR(CheckXlaConstraints(*module), error);
    }
  }
}

}  // namespace
}  // namespace hlopipe
