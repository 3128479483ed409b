#include "passes/core/registry.h"

#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/text/parser.h"
#include "passes/core/attribute_policy.h"
#include "passes/core/audit.h"
#include "passes/core/rewriter.h"

namespace hlopipe {
namespace {

// Changes the root's backend config in each of its first `changes` runs.
class Restless : public Pass {
 public:
  explicit Restless(int64_t changes) : changes_(changes) {}

  std::string_view name() const override { return "restless"; }
  absl::Status Run(Rewriter& rewriter) const override {
    rewriter.Begin(rewriter.module().entry()->root());
    const std::string config(rewriter.root()->Get(field::kBackendConfig));
    if (std::ssize(config) < changes_)
      rewriter.ReplaceProperties(Properties::Of(
          rewriter.context(), field::kBackendConfig, config + "x"));
    return absl::OkStatus();
  }

 private:
  int64_t changes_;
};

class Trace : public Instrumentation {
 public:
  absl::Status AfterPass(std::string_view pass, const Module& module,
                         bool changed) override {
    text += changed ? '+' : '-';
    return absl::OkStatus();
  }

  std::string text;
};

// A '+' for each run that changed the module, and a '-' for each that did not.
absl::StatusOr<std::string> Runs(
    std::string_view passes,
    const absl::flat_hash_set<std::string>& disabled = {}) {
  PassRegistry registry;
  registry.Add("restless", "", {{"times", 2, ""}},
               [](const PassOptionValues& values) {
                 return std::make_unique<Restless>(values.Number("times"));
               });
  registry.AddPipeline("settle", "", "fix(restless)");
  registry.AddPipeline("itself", "", "itself");
  HLOPIPE_ASSIGN_OR_RETURN(const Pipeline pipeline,
                           registry.Parse(passes, disabled));
  HLOPIPE_ASSIGN_OR_RETURN(
      const auto module,
      ParseModule("ENTRY main { ROOT x = f32[] parameter(0) }"));
  Trace trace;
  HLOPIPE_RETURN_IF_ERROR(
      pipeline.Run(*module, {.instrumentation = {&trace}}).status());
  return trace.text;
}

TEST(Pipeline, RunsInOrderAndRepeatsWhatIsInFix) {
  EXPECT_EQ(Runs("none").value_or("?"), "");
  EXPECT_EQ(Runs("restless, restless{times=1}").value_or("?"), "+-");
  EXPECT_EQ(Runs("settle").value_or("?"), "++-");
  EXPECT_EQ(Runs("fix(restless{times=3}),restless{times}").value_or("?"),
            "+++--");
  EXPECT_EQ(Runs("settle", {"restless"}).value_or("?"), "");
  EXPECT_ERROR(Runs("fix(restless{times=1000})"),
               "these passes keep changing the module: restless");
}

TEST(PassRegistry, SaysWhatIsWrongWithAPipeline) {
  EXPECT_ERROR(Runs("restles"),
               "unknown pass 'restles'; did you mean 'restless'?");
  EXPECT_ERROR(Runs("restless,"), "expected the name of a pass at the end");
  EXPECT_ERROR(Runs("fix(restless"), "expected ')'");
  EXPECT_ERROR(Runs("restless)"), "expected ',' at ')'");
  EXPECT_ERROR(Runs("restless{max=1}"), "no option 'max'; it takes times");
  EXPECT_ERROR(Runs("restless{times=-1}"), "a number from 0, not '-1'");
  EXPECT_ERROR(Runs("settle{times=1}"), "settle takes no options");
  EXPECT_ERROR(Runs("itself"), "nested deeper");
}

TEST(PassOptions, AreNumbersWordsAndLists) {
  const PassOption declared[] = {{"max", 16, ""},
                                 {"key", "stage", ""},
                                 {"ops", PassOption::List{"dot"}, ""}};
  const auto parse = [&](std::string_view text) {
    return PassOptionValues::Parse("mine", declared, text);
  };
  ASSERT_OK_AND_ASSIGN(const auto defaults, parse(""));
  EXPECT_EQ(defaults.Text("key"), "stage");
  EXPECT_EQ(defaults.List("ops"), PassOption::List{"dot"});
  ASSERT_OK_AND_ASSIGN(const auto given, parse("ops=[a, b],key=unit max=2"));
  EXPECT_EQ(given.List("ops"), (PassOption::List{"a", "b"}));
  EXPECT_EQ(given.Text("key"), "unit");
  EXPECT_EQ(given.Number("max"), 2);
  EXPECT_EQ(parse("ops=a")->List("ops"), PassOption::List{"a"});
  EXPECT_EQ(parse("ops=[]")->List("ops"), PassOption::List{});
  EXPECT_EQ(declared[2].ToString(), "ops=[dot]");
  EXPECT_ERROR(parse("ops=[a,b"), "a list, as in [a,b], not '[a,b'");
  EXPECT_ERROR(parse("key"), "option 'key' of mine must be a word");
}

TEST(PassOptions, AnyTextEndsInValuesOrAnError) {
  const PassOption declared[] = {
      {"n", 0, ""}, {"t", "", ""}, {"l", PassOption::List{}, ""}};
  std::mt19937 random(1);
  int accepted = 0;
  for (int i = 0; i < 20'000; ++i) {
    std::string text(random() % 9, ' ');
    for (char& letter : text) letter = "ntl==[], 1"[random() % 10];
    const auto values = PassOptionValues::Parse("mine", declared, text);
    accepted += values.ok();
    ASSERT_TRUE(values.ok() || absl::IsInvalidArgument(values.status()))
        << text;
  }
  EXPECT_GT(accepted, 1000);
}

TEST(AttributePolicies, ReadPairsAndFiles) {
  AttributePolicies policies;
  ASSERT_OK(policies.Parse(
      "# labels\r\nlayer = union, probe=pin\r\n\r\n*=root  # the rest\r\n"));
  EXPECT_EQ(policies.Of("layer"), Policy::kUnion);
  EXPECT_EQ(policies.Of("probe"), Policy::kPin);
  EXPECT_EQ(policies.Of("other"), Policy::kRoot);
  EXPECT_EQ(policies.Of("grad_x"), Policy::kKeep);
  EXPECT_EQ(policies.Of("_xla_send_recv_pipeline"), Policy::kPin);
  EXPECT_ERROR(
      policies.Parse("a=keep\nb=unoin"),
      "line 2: the policy of 'b' must be keep, union, root, pin or agree, "
      "not 'unoin'; did you mean 'union'?");
  ASSERT_OK(policies.Parse("# old line ends\rlayer=pin\r"));
  EXPECT_EQ(policies.Of("layer"), Policy::kPin);
  EXPECT_ERROR(policies.Parse("layer"), "'layer' is not KEY=POLICY");
  EXPECT_ERROR(policies.Parse("a b=pin"), "neither an attribute key nor *");
}

TEST(Audit, WritesUsersTextAsJsonStrings) {
  Audit audit;
  EXPECT_EQ(audit.ToJson(), "{\"events\": []}\n");
  audit.Record(
      {"cse", AuditEvent::Kind::kOverridden, "b", "k", {"\"", "a\nb"}});
  EXPECT_EQ(audit.ToJson(), R"({"events": [
  {"pass": "cse", "kind": "overridden", "instruction": "b", "key": "k", "values": ["\"", "a\nb"]}
]}
)");
}

}  // namespace
}  // namespace hlopipe
