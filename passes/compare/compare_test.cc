#include "passes/compare/compare.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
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
// Without a computation, `text` is the entry's body after the parameters `x`,
// `m0` and `m1`.
std::unique_ptr<Module> Parse(std::string_view text) {
  std::string hlo = absl::StrReplaceAll(
      text,
      {{" @{", ", frontend_attributes={"},
       {" #{", ", metadata={op_name="},
       {" SUM", ", to_apply=sum"},
       {" MATMUL", ", lhs_contracting_dims={1}, rhs_contracting_dims={0}"}});
  if (hlo.find("ENTRY") == std::string::npos) {
    hlo = absl::StrCat(R"(
        sum { s0 = f32[] parameter(0)  s1 = f32[] parameter(1)  s2 = f32[] add(s0, s1) }
        ENTRY main {
        x = f32[] parameter(0)  m0 = f32[4,4] parameter(1)  m1 = f32[4,4] parameter(2)
        )",
                       hlo, "\n}");
  }
  auto module = ParseModule(hlo);
  const absl::Status status =
      module.ok() ? VerifyModule(**module) : module.status();
  EXPECT_TRUE(status.ok()) << status;
  return *std::move(module);
}

// The findings, without headings and totals.
std::string Lines(const Comparison& comparison, bool is_full = true) {
  std::vector<std::string> lines;
  const std::string text = ComparisonsToText({comparison}, is_full);
  for (std::string_view line : absl::StrSplit(text, '\n')) {
    if (absl::ConsumePrefix(&line, "  ")) lines.emplace_back(line);
  }
  return absl::StrJoin(lines, "; ");
}

std::string Findings(std::string_view before, std::string_view after,
                     const CompareOptions& options = {}) {
  return Lines(CompareModules(*Parse(before), *Parse(after), options));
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

constexpr std::string_view kTwoAllReduces = R"(
  a = f32[4,4] all-reduce(m0) SUM @{layer="1"}
  b = f32[4,4] all-reduce(m1) SUM @{layer="2"}
  t = (f32[4,4], f32[4,4]) tuple(a, b))";

constexpr std::string_view kLoop = R"(
  cond { c = (pred[], f32[], f32[]) parameter(0)  more = pred[] get-tuple-element(c), index=0 }
  body {
    p = (pred[], f32[], f32[]) parameter(0)
    p0 = pred[] get-tuple-element(p), index=0
    p1 = f32[] get-tuple-element(p), index=1
    p2 = f32[] get-tuple-element(p), index=2
    e = f32[] exponential(p2) @{k="exp"}
    m = f32[] multiply(p1, e) @{k="mul",loop="1"}
    r = (pred[], f32[], f32[]) tuple(p0, m, p2)
  }
  ENTRY main {
    x = f32[] parameter(0)  go = pred[] parameter(1)
    i = (pred[], f32[], f32[]) tuple(go, x, x)
    w = (pred[], f32[], f32[]) while(i), condition=cond, body=body @{loop="1"}
    y = f32[] get-tuple-element(w), index=1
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
    {"nor is one whose user was folded",
     R"(a = f32[] sine(x)  b = f32[] sine(x) @{k="v"}  r = f32[0] broadcast(b), dimensions={}
        z = f32[] constant(0)  e = f32[1] pad(r, z), padding=1_0  t = (f32[], f32[1]) tuple(a, e))",
     R"(a = f32[] sine(x)  e = f32[1] constant({0})  t = (f32[], f32[1]) tuple(a, e))",
     R"(gone k="v": b (sine))"},
    {"nor one whose user has its shape, and became a constant",
     R"(a = f32[] sine(x)  b = f32[] sine(x) @{k="v"}  d = f32[] subtract(b, b)
        t = (f32[], f32[]) tuple(a, d))",
     R"(a = f32[] sine(x)  d = f32[] constant(0)  t = (f32[], f32[]) tuple(a, d))",
     R"(gone k="v": b (sine))"},
    {"merged behind an identity",
     R"(a = f32[] sine(x)  b = f32[] sine(x) @{k="v"}  z = f32[] constant(0)
        s = f32[] add(b, z)  t = (f32[], f32[]) tuple(a, s))",
     R"(a = f32[] sine(x)  t = (f32[], f32[]) tuple(a, a))",
     R"(lost k="v": b (sine) merged into a (sine))"},
    {"a dot that was transposed",
     R"(d = f32[4,4] dot(m0, m1) MATMUL @{k="d"} #{"dot"}
        t = f32[4,4] transpose(d), dimensions={1,0} @{k="t"} #{"transpose"})",
     R"(e = f32[4,4] dot(m1, m0), lhs_contracting_dims={0}, rhs_contracting_dims={1} @{k="t"} #{"transpose"})",
     R"(changed k="d" to "t": d (dot of dot) -> e (dot of transpose); gone k="t": t (transpose of transpose))"},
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
     "t = f32[] tanh(x)", R"(lost k="v" of r (fusion): a (tanh) -> t (tanh))"},
    {"inlined with the scope", kTwoCalls,
     R"(u = f32[] tanh(x) @{layer="0"}  v = f32[] tanh(u) @{layer="1"})", ""},
    {"inlined without it at one site", kTwoCalls,
     R"(u = f32[] tanh(x) @{layer="0"}  v = f32[] tanh(u))",
     R"(lost layer="1" of b (call): t (tanh) -> v (tanh))"},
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
    {"an invented value", R"(t = f32[] tanh(x) @{k="v"})",
     R"(t = f32[] tanh(x) @{k="v"}  c = f32[] copy(t) @{k="w"})",
     R"(leaked k="w": c (copy))"},
    {"numbered anew",
     R"(a = f32[] tanh(x) @{k="1"}  b = f32[] tanh(a) @{k="2"})",
     R"(b = f32[] tanh(x) @{k="1"}  a = f32[] tanh(b) @{k="2"})", ""},
    {"swapped", R"(a = f32[] tanh(x) @{k="1"}  b = f32[] tanh(a) @{k="2"})",
     R"(c = f32[] tanh(x) @{k="2"}  d = f32[] tanh(c) @{k="1"})",
     R"(changed k="1" to "2": a (tanh) -> c (tanh); changed k="2" to "1": b (tanh) -> d (tanh))"},
    {"combined", kTwoAllReduces,
     R"(c = (f32[4,4], f32[4,4]) all-reduce(m0, m1) SUM @{layer="1,2"})",
     R"(changed layer="1" to "1,2": a (all-reduce) combined into c (all-reduce); changed layer="2" to "1,2": b (all-reduce) combined into c (all-reduce))"},
    {"combined with the hints of the first", kTwoAllReduces,
     R"(c = (f32[4,4], f32[4,4]) all-reduce(m0, m1) SUM @{layer="1"})",
     R"(changed layer="2" to "1": b (all-reduce) combined into c (all-reduce))"},
    {"made asynchronous", kTwoAllReduces,
     R"(s = f32[4,4] all-reduce-start(m0) SUM @{layer="1"}
        d = f32[4,4] all-reduce-done(s)
        r = f32[4,4] all-reduce-start(m1) SUM
        e = f32[4,4] all-reduce-done(r) @{layer="2"}
        t = (f32[4,4], f32[4,4]) tuple(d, e))",
     R"(lost layer="2": b (all-reduce) -> r (all-reduce-start))"},
    {"one all-reduce of a sum",
     R"(a = f32[4,4] all-reduce(m0) SUM @{k="1"}  b = f32[4,4] all-reduce(m1) SUM @{k="2"}
        s = f32[4,4] add(a, b))",
     R"(t = f32[4,4] add(m0, m1)  c = f32[4,4] all-reduce(t) SUM @{k="1"})",
     R"(changed k="2" to "1": b (all-reduce) merged into c (all-reduce) [uncertain: matched by merge])"},
    {"partitioned, with a collective that lacks the hint",
     R"(d = f32[4,4] dot(m0, m1) MATMUL @{k="1"} #{"dot"}
        e = f32[4,4] dot(d, m1) MATMUL @{k="2"} #{"dot"})",
     R"(sum { s0 = f32[] parameter(0)  s1 = f32[] parameter(1)  s2 = f32[] add(s0, s1) }
        ENTRY main {
          p = f32[] parameter(0)  q = f32[2,2] parameter(1)  r = f32[2,2] parameter(2)
          f = f32[2,2] dot(q, r) MATMUL @{k="1"} #{"dot"}
          g = f32[2,2] all-reduce(f) SUM @{k="1"} #{"dot"}
          h = f32[2,2] dot(g, r) MATMUL @{k="2"} #{"dot"}
          i = f32[2,2] all-reduce(h) SUM #{"dot"}
        })",
     R"(lost k="2": e (dot of dot) -> i (all-reduce))"},
    {"a dot whose hint only the reshape behind it got",
     R"(d = f32[4,4] dot(m0, m1) MATMUL @{k="v"} #{"dot"})",
     R"(t = f32[4,4] transpose(m0), dimensions={1,0}
        e = f32[4,4] dot(t, m1), lhs_contracting_dims={0}, rhs_contracting_dims={0}
        r = f32[4,4] reshape(e) @{k="v"} #{"dot"})",
     R"(lost k="v": d (dot of dot) -> e (dot))"},
    {"glue with the metadata of its operand",
     R"(n = f32[4,4] negate(m0) @{k="v"} #{"neg"}  d = f32[4,4] dot(n, m1) MATMUL)",
     R"(n = f32[4,4] negate(m0) @{k="v"} #{"neg"}  r = f32[4,4] reshape(n) #{"neg"}
        d = f32[4,4] dot(r, m1) MATMUL)",
     ""},
    {"two dots side by side",
     R"(n = f32[4,4] negate(m1)
        d = f32[4,4] dot(m0, m1) MATMUL @{k="1"}  e = f32[4,4] dot(m0, n) MATMUL @{k="2"}
        s = f32[4,4] add(d, e))",
     R"(n = f32[4,4] negate(m1)  c = f32[4,8] concatenate(m1, n), dimensions={1} @{k="1"}
        w = f32[4,8] dot(m0, c) MATMUL @{k="1"}
        a = f32[4,4] slice(w), slice={[0:4], [0:4]} @{k="1"}
        b = f32[4,4] slice(w), slice={[0:4], [4:8]} @{k="2"}
        s = f32[4,4] add(a, b))",
     R"(changed k="2" to "1": e (dot) merged into w (dot) [uncertain: matched by merge])"},
    {"a dot that became a library's",
     R"(d = f32[4,4] dot(m0, m1) MATMUL @{k="v"} #{"dot"})",
     R"(c = (f32[4,4], s8[9]) custom-call(m0, m1), custom_call_target="gemm" #{"dot"}
        g = f32[4,4] get-tuple-element(c), index=0 @{k="v"} #{"dot"})",
     R"(lost k="v": d (dot of dot) -> c (custom-call))"},
    {"a reshape that moved",
     R"(r = f32[16] reshape(m0) @{k="v"}  n = f32[16] negate(r))",
     R"(o = f32[4,4] negate(m0)  s = f32[16] reshape(o))",
     R"(lost k="v": r (reshape) -> s (reshape) [uncertain: matched by structure])"},
    {"constants that were gathered",
     R"(c = f32[] constant(2)  a = f32[] multiply(x, c) @{k="a"} #{"a"}
        b = f32[] multiply(a, c) @{k="b"} #{"b"})",
     R"(c = f32[] constant(2)  p = f32[] multiply(c, c)
        b = f32[] multiply(x, p) @{k="b"} #{"b"})",
     R"(gone k="a": a (multiply of a))"},
    {"equal once an identity is gone, and merged",
     R"(z = f32[] constant(0)  s = f32[] add(x, z)
        a = f32[] sine(x) @{k="a"}  b = f32[] sine(s) @{k="b"}  d = f32[] divide(a, b))",
     R"(a = f32[] sine(x) @{k="a"}  d = f32[] divide(a, a))",
     R"(changed k="b" to "a": b (sine) merged into a (sine) [uncertain: matched by merge])"},
    {"duplicated, and lost by one copy",
     R"(a = f32[] sine(x) @{k="v"} #{"sin"}  d = f32[] divide(a, a))",
     R"(b = f32[] sine(x) @{k="v"} #{"sin"}  c = f32[] sine(x) #{"sin"}  e = f32[] divide(b, c))",
     R"(lost k="v": a (sine of sin) -> c (sine))"},
    {"hoisted from a loop, whose state is renumbered", kLoop,
     R"(test { u = (f32[], pred[], f32[]) parameter(0)  v = pred[] get-tuple-element(u), index=1 }
        step {
          q = (f32[], pred[], f32[]) parameter(0)
          g0 = f32[] get-tuple-element(q), index=0
          g1 = pred[] get-tuple-element(q), index=1
          g2 = f32[] get-tuple-element(q), index=2
          product = f32[] multiply(g2, g0) @{k="mul",loop="1"}
          next = (f32[], pred[], f32[]) tuple(g0, g1, product)
        }
        ENTRY main {
          x = f32[] parameter(0)  go = pred[] parameter(1)
          hoisted = f32[] exponential(x) @{k="exp"}
          start = (f32[], pred[], f32[]) tuple(hoisted, go, x)
          loop = (f32[], pred[], f32[]) while(start), condition=test, body=step @{loop="1"}
          out = f32[] get-tuple-element(loop), index=2
        })",
     R"(lost loop="1" of w (while): e (exponential) -> hoisted (exponential))"},
    {"an identity before a loop that starts with its like",
     R"(test { c = f32[] parameter(0)  more = pred[] constant(true) }
        step { p = f32[] parameter(0)  a = f32[] add(p, p) @{k="inside"} #{"add"}  n = f32[] negate(a) }
        ENTRY main {
          x = f32[] parameter(0)  z = f32[] constant(0)
          s = f32[] add(x, z) @{k="outside"} #{"add"}
          w = f32[] while(s), condition=test, body=step
        })",
     R"(test { c = f32[] parameter(0)  more = pred[] constant(true) }
        next { q = f32[] parameter(0)  b = f32[] add(q, q) #{"add"}  m = f32[] negate(b) }
        ENTRY main {
          x = f32[] parameter(0)  v = f32[] while(x), condition=test, body=next
        })",
     R"(lost k="inside": a (add of add) -> b (add); gone k="outside": s (add of add))"},
    {"a loop that ran once", kLoop,
     R"(ENTRY main {
          x = f32[] parameter(0)  go = pred[] parameter(1)
          f = f32[] exponential(x) @{k="exp",loop="1"}
          n = f32[] multiply(x, f) @{k="mul"}
        })",
     R"(lost loop="1": m (multiply) -> n (multiply); gone loop="1": w (while))"},
    {"a renamed barrier",
     R"(b = f32[] opt-barrier(x) @{k="v"} #{"barrier"}  t = f32[] tanh(b))",
     R"(c = f32[] opt-barrier(x) #{"barrier"}  u = f32[] tanh(c))",
     R"(lost k="v": b (opt-barrier of barrier) -> c (opt-barrier))"},
    {"a removed barrier",
     R"(b = f32[] opt-barrier(x) @{k="v"}  t = f32[] tanh(b))",
     "t = f32[] tanh(x)", R"(gone k="v": b (opt-barrier))"},
    {"renamed constraints, and a new one before them",
     R"(a = f32[] custom-call(x), custom_call_target="Sharding" @{k="a"}
        b = f32[] custom-call(a), custom_call_target="Sharding" @{k="b"})",
     R"(c = f32[] custom-call(x), custom_call_target="Sharding"
        d = f32[] custom-call(c), custom_call_target="Sharding" @{k="a"}
        e = f32[] custom-call(d), custom_call_target="Sharding" @{k="b"})",
     ""},
    {"a reduction of one element behind a real one",
     R"(r = f32[4] reduce(m0, x), dimensions={0} SUM @{k="real"} #{"sum"}
        s = f32[1,4] reshape(r)
        o = f32[4] reduce(s, x), dimensions={0} SUM @{k="one"} #{"sum"}
        t = f32[4] tanh(o))",
     R"(c = f32[4,4] copy(m0)  z = f32[] constant(0)
        n = f32[4] reduce(c, z), dimensions={0} SUM @{k="real"} #{"sum"}
        t = f32[4] tanh(n))",
     R"(gone k="one": o (reduce of sum))"},
    {"the twin of a call's result that nothing uses",
     R"(f {
          i = s32[4] iota(), iota_dimension=0 @{k="unused"} #{"iota"}
          p = s32[4] parameter(0)  a = s32[4] add(p, i) #{"add"}
          r = (s32[4], s32[4]) tuple(p, a)
        }
        ENTRY main {
          x = s32[4] parameter(0)  c = (s32[4], s32[4]) call(x), to_apply=f
          y = s32[4] get-tuple-element(c), index=0
          j = s32[4] iota(), iota_dimension=0 @{k="used"} #{"iota"}
          b = s32[4] add(y, j) #{"add"}  n = s32[4] negate(b)
        })",
     R"(ENTRY main {
          x = s32[4] parameter(0)
          l = s32[4] iota(), iota_dimension=0 @{k="used"} #{"iota"}
          d = s32[4] add(x, l) #{"add"}  m = s32[4] negate(d)
        })",
     R"(gone k="unused": i (iota of iota))"},
    {"two iotas that became twins, one of them behind an identity",
     R"(i = s32[4,4] iota(), iota_dimension=0 @{k="i"} #{"iota"}
        z = s32[] constant(0)  zs = s32[4,4] broadcast(z), dimensions={}
        a = s32[4,4] add(i, zs)
        j = s32[4,4] iota(), iota_dimension=1 @{k="j"} #{"iota"}
        g = pred[4,4] compare(a, j), direction=GE)",
     R"(b = s32[4] iota(), iota_dimension=0 #{"iota"}  c = s32[4,4] broadcast(b), dimensions={0}
        d = s32[4] iota(), iota_dimension=0 #{"iota"}  e = s32[4,4] broadcast(d), dimensions={1}
        h = pred[4,4] compare(c, e), direction=GE)",
     R"(lost k="j": j (iota of iota) -> d (iota); lost k="i": i (iota of iota) -> b (iota) [uncertain: matched by origin])"},
    {"the compiler's own keys",
     R"(t = f32[] tanh(x) @{xla.sdy.sharding="s",_scheduling_group_id="1"})",
     R"(t = f32[] tanh(x) @{xla_cpu_small_call="true"})",
     R"(lost _scheduling_group_id="1": t (tanh))"},
};

TEST(CompareTest, Cases) {
  for (const Case& test : kCases) {
    EXPECT_EQ(Findings(test.before, test.after), test.findings) << test.name;
    EXPECT_EQ(Findings(test.before, test.before), "") << test.name;
  }
}

TEST(CompareTest, TheValueOfAUnionKeyMayGrow) {
  CompareOptions options;
  options.policies.Set("k", Policy::kUnion);
  constexpr std::string_view kOne = R"(t = f32[] tanh(x) @{k="a"})";
  constexpr std::string_view kBoth = R"(t = f32[] tanh(x) @{k="a,b"})";
  EXPECT_EQ(Findings(kOne, kBoth, options), "");
  EXPECT_EQ(Findings(kBoth, kOne, options),
            R"(changed k="a,b" to "a": t (tanh))");
}

TEST(CompareTest, ALoopsHintDoesNotMakeUpForAnInstructionsOwn) {
  EXPECT_EQ(Findings(kLoop, absl::StrReplaceAll(
                                kLoop, {{R"("mul",loop="1")", R"("mul")"}})),
            R"(lost loop="1": m (multiply))");
}

TEST(CompareTest, TheUserChoosesKeys) {
  const auto lost = [](const std::vector<std::string_view>& patterns) {
    CompareOptions options;
    for (const std::string_view pattern : patterns)
      EXPECT_TRUE(options.keys.Add(pattern).ok());
    const Comparison comparison = CompareModules(
        *Parse(R"(t = f32[] tanh(x) @{a="1",ab="2",b="3",grad_x="4"})"),
        *Parse("t = f32[] tanh(x)"), options);
    std::vector<std::string> keys;
    for (const Finding& finding : comparison.findings)
      keys.push_back(finding.key);
    EXPECT_THAT(comparison.compared_keys, testing::ElementsAreArray(keys));
    EXPECT_EQ(comparison.ignored_keys.size(), 4 - keys.size());
    return absl::StrJoin(keys, " ");
  };
  EXPECT_EQ(lost({}), "a ab b");
  EXPECT_EQ(lost({"a", "grad_x"}), "a grad_x");
  EXPECT_EQ(lost({"a*"}), "a ab");
  EXPECT_EQ(lost({"-a"}), "ab b");
  EXPECT_EQ(lost({"*", "-a*", "ab"}), "ab b grad_x");
  for (const std::string_view bad : {"", "-", "a*b", "a=1"})
    EXPECT_FALSE(KeyFilter().Add(bad).ok()) << bad;
}

TEST(CompareTest, WhatMattersComesFirstAndACallHasOneLine) {
  const Comparison comparison = CompareModules(*Parse(R"(
      f { p = f32[4,4] parameter(0)  s = f32[4,4] sine(p)  t = f32[4,4] tanh(s) }
      ENTRY main {
        x = f32[16] parameter(0)
        r = f32[4,4] reshape(x) @{k="r"}
        c = f32[4,4] call(r), to_apply=f @{k="c"}
        n = f32[4,4] negate(c) @{k="n"}
        d = f32[4,4] dot(n, n) MATMUL @{k="d"}
      })"),
                                               *Parse(R"(
      ENTRY main {
        x = f32[16] parameter(0)
        r = f32[4,4] reshape(x)  s = f32[4,4] sine(r)  t = f32[4,4] tanh(s)
        n = f32[4,4] negate(t)  d = f32[4,4] dot(n, n) MATMUL
      })"));
  EXPECT_EQ(
      Lines(comparison, /*is_full=*/false),
      R"(lost k="d": d (dot); lost k="n": n (negate); lost k="c" of c (call): s (sine), and 1 alike; lost k="r": r (reshape))");
}

// The findings of a module that goes through the `stages`.
std::string FindingsOfSeries(const std::vector<std::string_view>& stages) {
  const CompareOptions options;
  SeriesComparer comparer("m", options);
  std::unique_ptr<Module> previous = Parse(stages.front());
  for (size_t i = 1; i < stages.size(); ++i) {
    std::unique_ptr<Module> next = Parse(stages[i]);
    comparer.Step(*previous, *next);
    previous = std::move(next);
  }
  return Lines(std::move(comparer).Finish());
}

TEST(SeriesComparerTest, AHintIsRestoredOnlyIfAllItsWorkGetsItBack) {
  constexpr std::string_view kTagged = R"(t = f32[] tanh(x) @{k="v"} #{"t"})";
  constexpr std::string_view kBare = R"(t = f32[] tanh(x) #{"t"})";
  EXPECT_EQ(FindingsOfSeries({kTagged, kBare, kBare, kTagged}),
            R"(restored k="v": t (tanh of t))");
  EXPECT_EQ(FindingsOfSeries({kTagged, kBare, kBare}),
            R"(lost k="v": t (tanh of t))");
  EXPECT_EQ(FindingsOfSeries({kTagged, kBare, "c = f32[] constant(0)"}),
            R"(lost k="v": t (tanh of t))");
  EXPECT_EQ(
      FindingsOfSeries(
          {kTagged, kBare,
           R"(t = f32[] tanh(x) @{k="v"} #{"t"}  u = f32[] negate(t) #{"t"})"}),
      R"(lost k="v": t (tanh of t))");
}

TEST(SeriesComparerTest, WhatWasReplacedIsNotGoneWhenItIsRemoved) {
  EXPECT_EQ(
      FindingsOfSeries(
          {R"(u = f32[] sine(x) @{k="u"}  d = f32[] divide(x, x) @{k="d"})",
           R"(u = f32[] sine(x) @{k="u"}  d = f32[] divide(x, x) @{k="d"}
                    m = f32[] multiply(x, x) @{k="d"})",
           R"(m = f32[] multiply(x, x) @{k="d"})"}),
      R"(gone k="u": u (sine))");
}

// All layers have one op_name, all names are new, and one value feeds them all.
TEST(CompareTest, FindsTheOneLossAmongManyLayers) {
  const auto layers = [](std::string_view name, int bare) {
    std::string hlo = absl::StrCat(name, "0 = f32[] negate(x)\n");
    for (int i = 1; i <= 20'000; ++i) {
      absl::StrAppendFormat(
          &hlo, "%1$s%2$d = f32[] add(%1$s%3$d, x)%4$s #{\"add\"}\n", name, i,
          i - 1, i == bare ? "" : absl::StrCat(" @{k=\"", i, "\"}"));
    }
    return hlo;
  };
  EXPECT_EQ(Findings(layers("a", 0), layers("b", 777)),
            R"(lost k="777": a777 (add of add) -> b777 (add))");
}

// As in a random number generator: each round is like the next, and near it.
TEST(CompareTest, DoesNotSlipByARound) {
  const auto rounds = [](std::string_view name, std::string_view hint) {
    std::string hlo = "~a0 = f32[] constant(2)  ~d0 = f32[] constant(3)\n";
    for (int i = 1; i <= 4; ++i) {
      absl::StrAppendFormat(&hlo, R"(
          ~a%1$d = f32[] add(~a%2$d, ~d%2$d)%3$s #{"add"}
          ~p%1$d = f32[] power(~d%2$d, x)%3$s #{"power"}
          ~d%1$d = f32[] divide(~a%1$d, ~p%1$d)%3$s #{"divide"})",
                            i, i - 1, hint);
    }
    absl::StrAppend(&hlo, R"(
        ~s = f32[] add(~a4, x) #{"add"}  ~t = f32[] add(~d4, x) #{"add"}
        ~u = f32[] add(~t, x) #{"add"}  ~r = (f32[], f32[]) tuple(~s, ~u))");
    return Parse(absl::StrReplaceAll(hlo, {{"~", name}}));
  };
  const Comparison comparison =
      CompareModules(*rounds("old_", R"( @{k="v"})"), *rounds("new_", ""));
  EXPECT_EQ(comparison.findings.size(), 12);
  for (const Finding& finding : comparison.findings)
    EXPECT_EQ(
        finding.after.instruction,
        absl::StrReplaceAll(finding.before.instruction, {{"old_", "new_"}}));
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
