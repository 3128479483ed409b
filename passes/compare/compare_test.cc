#include "passes/compare/compare.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/ir/clone.h"
#include "hlo/text/parser.h"
#include "hlo/verify/verifier.h"
#include "passes/builtin.h"
#include "passes/compare/report.h"
#include "passes/core/audit.h"
#include "passes/testing/random_module.h"

namespace hlopipe {
namespace {

using ::testing::HasSubstr;

// Short forms: ` @{k="v"}` for attributes, and ` #{"name"}` for an op_name.
// Without a computation, `text` is the entry's body after a parameter `x`.
std::unique_ptr<Module> Parse(std::string_view text) {
  std::string hlo = absl::StrReplaceAll(
      text,
      {{" @{", ", frontend_attributes={"}, {" #{", ", metadata={op_name="}});
  if (hlo.find("ENTRY") == std::string::npos)
    hlo = absl::StrCat("ENTRY main {\nx = f32[] parameter(0)\n", hlo, "\n}");
  auto module = ParseModule(hlo);
  const absl::Status status =
      module.ok() ? VerifyModule(**module) : module.status();
  EXPECT_TRUE(status.ok()) << status;
  return *std::move(module);
}

// The findings, without the heading and the totals.
std::string Findings(std::string_view before, std::string_view after,
                     const AttributePolicies& policies = {}) {
  const std::string text = ComparisonsToText(
      {CompareModules(*Parse(before), *Parse(after), policies)},
      /*list_gone=*/true);
  const size_t start = text.find("\n  ");
  if (start == std::string::npos) return "";
  const size_t end = text.rfind('\n', text.size() - 2);
  return absl::StrReplaceAll(text.substr(start + 3, end - start - 3),
                             {{"\n  ", "; "}});
}

struct Case {
  std::string_view name;
  std::string_view before;
  std::string_view after;
  std::string_view findings;
};

constexpr std::string_view kTwoCalls = R"(
  f { p = f32[] parameter(0)  ROOT t = f32[] tanh(p) }
  ENTRY main {
    x = f32[] parameter(0)
    a = f32[] call(x), to_apply=f @{layer="0",inlineable="true"}
    ROOT b = f32[] call(a), to_apply=f @{layer="1"}
  })";

constexpr Case kCases[] = {
    {"unchanged, with dead code",
     R"(d = f32[] sine(x) @{k="d"}  ROOT t = f32[] tanh(x) @{k="v"})",
     R"(d = f32[] sine(x) @{k="d"}  ROOT t = f32[] tanh(x) @{k="v"})", ""},
    {"by name", R"(t = f32[] tanh(x) @{a="1",b="2"})",
     R"(t = f32[] tanh(x) @{b="3",c="4"})",
     R"(lost a="1": t (tanh); changed b="2" to "3": t (tanh); leaked c="4": t (tanh))"},
    {"by origin", R"(d = f32[] divide(x, x) @{k="v"} #{"div"})",
     R"(m = f32[] multiply(x, x) #{"div"})",
     R"(lost k="v": d (divide of div) -> m (multiply))"},
    {"by structure, where origins repeat",
     R"(a = f32[] tanh(x) @{layer="0"} #{"act"}
        b = f32[] tanh(a) @{layer="1"} #{"act"})",
     R"(c = f32[] tanh(x) @{layer="0"} #{"act"}
        d = f32[] tanh(c) @{layer="0"} #{"act"})",
     R"(changed layer="1" to "0": b (tanh of act) -> d (tanh))"},
    {"by position", R"(d = f32[] divide(x, x) @{k="v"}  t = f32[] tanh(d))",
     R"(m = f32[] multiply(x, x)  u = f32[] tanh(m))",
     R"(lost k="v": d (divide) -> m (multiply) [uncertain: matched by position])"},
    {"a name that means something else",
     R"(a = f32[] tanh(x) @{k="1"} #{"one"}  b = f32[] tanh(a) @{k="2"} #{"two"})",
     R"(b = f32[] tanh(x) @{k="1"} #{"one"}  a = f32[] tanh(b) @{k="2"} #{"two"})",
     ""},
    {"a part of an expansion", R"(l = f32[] logistic(x) @{k="v"} #{"gate"})",
     R"(e = f32[] exponential(x) #{"gate"}
        d = f32[] divide(x, e) @{k="v"} #{"gate"})",
     R"(lost k="v": l (logistic of gate) -> e (exponential))"},
    {"merged",
     R"(a = f32[] sine(x) @{k="v"}  b = f32[] sine(x) @{j="w"}  s = f32[] add(a, b))",
     R"(a = f32[] sine(x) @{k="v"}  s = f32[] add(a, a))",
     R"(lost j="w": b (sine) merged into a (sine))"},
    {"a dead twin is not merged",
     R"(b = f32[] sine(x) @{k="v"}  a = f32[] sine(x))", "a = f32[] sine(x)",
     R"(gone k="v": b (sine))"},
    {"forwarded, with a leak",
     R"(z = f32[] constant(0)  e = f32[] sine(x)  s = f32[] add(e, z) @{k="v"})",
     R"(e = f32[] sine(x) @{k="v"})",
     R"(leaked k="v": e (sine); gone k="v": s (add))"},
    {"forwarded to a replacement",
     R"(z = f32[] constant(0)  d = f32[] divide(x, x) @{k="d"}
        s = f32[] add(d, z) @{k="s"})",
     R"(m = f32[] multiply(x, x) @{k="d"})", R"(gone k="s": s (add))"},
    {"folded",
     R"(c = f32[] constant(1)  n = f32[] negate(c) @{k="v"} #{"neg"})",
     R"(f = f32[] constant(-1) #{"neg"})", R"(gone k="v": n (negate of neg))"},
    {"replaced, and not yet removed",
     R"(d = f32[] divide(x, x) @{k="v"} #{"div"})",
     R"(d = f32[] divide(x, x) @{k="v"} #{"div"}  m = f32[] multiply(x, x) #{"div"})",
     R"(lost k="v": d (divide of div) -> m (multiply))"},
    {"fused", R"(t = f32[] tanh(x) @{k="v"}  s = f32[] sine(t) @{k="w"})",
     R"(f { p = f32[] parameter(0)  a = f32[] tanh(p)  b = f32[] sine(a) @{k="w"} }
        ENTRY main {
          x = f32[] parameter(0)
          r = f32[] fusion(x), kind=kLoop, calls=f @{k="w"}
        })",
     R"(lost k="v": t (tanh) -> a (tanh))"},
    {"fused, and lost by one of two members",
     R"(t = f32[] tanh(x) @{k="v"}  s = f32[] sine(t) @{k="v"})",
     R"(f { p = f32[] parameter(0)  a = f32[] tanh(p)  b = f32[] sine(a) @{k="v"} }
        ENTRY main {
          x = f32[] parameter(0)
          r = f32[] fusion(x), kind=kLoop, calls=f @{k="v"}
        })",
     R"(lost k="v": t (tanh) -> a (tanh))"},
    {"defused, and a member's key spread to another",
     R"(f { p = f32[] parameter(0)  a = f32[] tanh(p)  b = f32[] sine(a) @{k="v"} }
        ENTRY main {
          x = f32[] parameter(0)
          r = f32[] fusion(x), kind=kLoop, calls=f @{k="v"}
        })",
     R"(t = f32[] tanh(x) @{k="v"}  s = f32[] sine(t) @{k="v"})",
     R"(leaked k="v": a (tanh) -> t (tanh))"},
    {"defused without the fusion's own key",
     R"(f { p = f32[] parameter(0)  a = f32[] tanh(p) }
        ENTRY main {
          x = f32[] parameter(0)
          r = f32[] fusion(x), kind=kLoop, calls=f @{k="v"}
        })",
     "t = f32[] tanh(x)", R"(lost k="v": a (tanh) -> t (tanh))"},
    {"inlined with the scope", kTwoCalls,
     R"(u = f32[] tanh(x) @{layer="0"}  v = f32[] tanh(u) @{layer="1"})", ""},
    {"inlined without it at one site", kTwoCalls,
     R"(u = f32[] tanh(x) @{layer="0"}  v = f32[] tanh(u))",
     R"(lost layer="1": t (tanh) -> v (tanh))"},
    {"inlined under a longer op_name",
     R"(s = f32[] sine(x)  n = f32[] negate(s) @{k="v"} #{"neg"}  t = f32[] tanh(n))",
     R"(c = f32[] cosine(x)  m = f32[] negate(c) #{"f/g/neg"}  a = f32[] add(m, m))",
     R"(lost k="v": n (negate of neg) -> m (negate of f/g/neg))"},
    {"the jitted function has another name",
     R"(a = f32[] sine(x) @{k="1"} #{"jit(f)/sin"}  b = f32[] sine(x) @{k="2"} #{"jit(f)/b/sin"}
        s = f32[] add(a, b) #{"jit(f)/add"})",
     R"(a = f32[] sine(x) @{k="1"} #{"jit(g)/sin"}  b = f32[] sine(x) #{"jit(g)/b/sin"}
        s = f32[] add(a, b) #{"jit(g)/add"})",
     R"(lost k="2": b (sine of jit(f)/b/sin))"},
    {"a replacement with the metadata of its operand",
     R"(s = f32[] sine(x) @{k="s"} #{"sin"}  r = f32[1] reshape(s) @{k="r"} #{"view"})",
     R"(s = f32[] sine(x) @{k="s"} #{"sin"}  b = f32[1] bitcast(s) @{k="r"} #{"sin"})",
     ""},
    {"the same, where it had no attributes",
     R"(s = f32[] sine(x) @{k="s"} #{"sin"}  r = f32[1] reshape(s))",
     R"(s = f32[] sine(x) @{k="s"} #{"sin"}  b = f32[1] bitcast(s) #{"sin"})",
     ""},
    {"widened",
     R"(h = bf16[] convert(x)  n = bf16[] negate(h) @{k="v"} #{"neg"})",
     R"(m = f32[] negate(x) @{k="v"} #{"neg"}  c = bf16[] convert(m))", ""},
    {"behind an inserted copy", R"(d = f32[] divide(x, x) @{k="v"})",
     R"(m = f32[] multiply(x, x) @{k="v"}  c = f32[] copy(m))", ""},
    {"invented", "t = f32[] tanh(x)",
     R"(t = f32[] tanh(x)  c = f32[] copy(t) @{k="v"})",
     R"(leaked k="v": c (copy))"},
};

TEST(CompareTest, Cases) {
  for (const Case& test : kCases) {
    EXPECT_EQ(Findings(test.before, test.after), test.findings) << test.name;
    EXPECT_EQ(Findings(test.before, test.before), "") << test.name;
  }
}

TEST(CompareTest, TheValueOfAUnionKeyMayGrow) {
  AttributePolicies policies;
  policies.Set("k", Policy::kUnion);
  constexpr std::string_view kOne = R"(t = f32[] tanh(x) @{k="a"})";
  constexpr std::string_view kBoth = R"(t = f32[] tanh(x) @{k="a,b"})";
  EXPECT_EQ(Findings(kOne, kBoth, policies), "");
  EXPECT_EQ(Findings(kBoth, kOne, policies),
            R"(changed k="a,b" to "a": t (tanh))");
}

TEST(CompareTest, ValuesStayTextInReports) {
  const Comparison comparison =
      CompareModules(*Parse(R"(t = f32[] tanh(x) @{k="a\"\nb"})"),
                     *Parse("t = f32[] tanh(x)"));
  EXPECT_THAT(ComparisonsToText({comparison}), HasSubstr(R"(k="a\"\nb")"));
  EXPECT_THAT(ComparisonsToJson({comparison}),
              HasSubstr(R"("value": "a\"\nb")"));
}

// Inlined, it would have 2^10000 instructions.
TEST(CompareTest, DeepAndExplodingCalls) {
  const auto calls = [](std::string_view attributes) {
    std::string hlo = absl::StrCat(
        "f0 { p0 = f32[] parameter(0)  t = f32[] tanh(p0)", attributes, " }\n");
    for (int i = 1; i <= 10'000; ++i) {
      absl::StrAppendFormat(
          &hlo,
          "%1$s f%2$d { p%2$d = f32[] parameter(0)  a%2$d = f32[] call(p%2$d), "
          "to_apply=f%3$d  b%2$d = f32[] call(a%2$d), to_apply=f%3$d }\n",
          i == 10'000 ? "ENTRY" : "", i, i - 1);
    }
    return hlo;
  };
  EXPECT_EQ(Findings(calls(R"( @{k="v"})"), calls("")),
            R"(lost k="v": t (tanh))");
}

TEST(CompareTest, OurOwnPassesLoseNothingBeyondTheAudit) {
  const auto pipeline = BuiltInPasses().Parse("default");
  ASSERT_TRUE(pipeline.ok());
  for (uint64_t seed = 0; seed < 500; ++seed) {
    const std::unique_ptr<Module> before = RandomModule(seed, {.size = 24});
    const std::unique_ptr<Module> after = CloneModule(*before);
    Audit audit;
    ASSERT_TRUE(pipeline->Run(*after, {.audit = &audit}).ok());
    absl::flat_hash_set<std::pair<std::string, std::string>> audited;
    for (const AuditEvent& event : audit.events()) {
      if (event.kind != AuditEvent::Kind::kBlocked)
        audited.emplace(event.instruction, event.key);
    }
    Comparison comparison = CompareModules(*before, *after);
    std::erase_if(comparison.findings, [&](const Finding& finding) {
      return finding.kind == Finding::Kind::kGone ||
             (finding.is_loss() &&
              audited.contains(
                  std::pair(finding.before.instruction, finding.key)));
    });
    EXPECT_TRUE(comparison.findings.empty())
        << "seed " << seed << ": " << ComparisonsToText({comparison});
  }
}

}  // namespace
}  // namespace hlopipe
