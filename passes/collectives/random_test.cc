// Every collective pass, on random modules for 2 to 8 devices. RunPasses checks
// each device's values, the contract and the fixed point.

#include <cstdint>
#include <iterator>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/verify/xla_constraints.h"
#include "passes/testing/pass_fixture.h"

namespace hlopipe {
namespace {

// The devices form a grid of rows and columns, and each value is an s32[24].
class ModuleWriter {
 public:
  explicit ModuleWriter(uint64_t seed) : random_(seed) {
    constexpr int kGrids[][2] = {{1, 2}, {1, 3}, {2, 2}, {2, 3}, {4, 2}};
    const auto& grid = kGrids[Below(std::size(kGrids))];
    rows_ = grid[0];
    columns_ = grid[1];
    of_partitions_ = Below(2) == 0;
  }

  std::string Write() {
    const std::string body = Body("p = s32[24] get-tuple-element(s), index=1");
    const std::string entry = Body("p = s32[24] parameter(0)");
    return absl::Substitute(
        R"(HloModule m, $0=$1
      add { a = s32[] parameter(0)  b = s32[] parameter(1)  ROOT s = s32[] add(a, b) }
      maximum { a = s32[] parameter(0)  b = s32[] parameter(1)  ROOT s = s32[] maximum(a, b) }
      more { s = (s32[], s32[24]) parameter(0)
        n = s32[] constant(2)
        ROOT go = pred[] compare(s#0, n), direction=LT }
      step { s = (s32[], s32[24]) parameter(0)
        $2
        one = s32[] constant(1)
        i = s32[] add(s#0, one)
        ROOT t = (s32[], s32[24]) tuple(i, last) }
      ENTRY main { $3
        zero = s32[] constant(0)
        s = (s32[], s32[24]) tuple(zero, last)
        ROOT w = (s32[], s32[24]) while(s), condition=more, body=step })",
        of_partitions_ ? "num_partitions" : "replica_count", rows_ * columns_,
        body, entry);
  }

 private:
  uint64_t Below(uint64_t limit) { return random_() % limit; }

  std::string Emit(int size, std::string_view what) {
    const std::string name = absl::StrCat("v", ++count_);
    absl::StrAppend(&text_, name, " = s32[", size < 0 ? "" : absl::StrCat(size),
                    "] ", what, ", metadata={op_name=\"", name, "\"}");
    if (Below(5) == 0)
      absl::StrAppend(&text_, ", frontend_attributes={k=\"", Below(2), "\"}");
    text_ += "\n";
    return name;
  }

  std::string Channel() {
    return of_partitions_ ? absl::StrCat(", channel_id=", ++count_) : "";
  }
  int GroupSize(bool by_rows) const { return by_rows ? columns_ : rows_; }
  std::string Groups(bool by_rows, bool may_be_global = true) {
    return absl::StrCat(
        absl::Substitute(by_rows ? ", replica_groups=[$0,$1]<=[$2]"
                                 : ", replica_groups=[$1,$0]<=[$0,$1]T(1,0)",
                         rows_, columns_, rows_ * columns_),
        Channel(),
        of_partitions_ && may_be_global ? ", use_global_device_ids=true" : "");
  }

  std::string AllReduce(std::string_view x, bool by_rows,
                        std::string_view reducer) {
    return Emit(24, absl::StrCat("all-reduce(", x, ")", Groups(by_rows),
                                 ", to_apply=", reducer));
  }
  std::string Scatter(std::string_view x, bool by_rows,
                      std::string_view reducer) {
    return Emit(24 / GroupSize(by_rows),
                absl::StrCat("reduce-scatter(", x, ")", Groups(by_rows),
                             ", dimensions={0}, to_apply=", reducer));
  }
  std::string Gather(std::string_view x, bool by_rows) {
    return Emit(24, absl::StrCat("all-gather(", x, ")", Groups(by_rows),
                                 ", dimensions={0}"));
  }
  // The part for its place in its row, or in its column.
  std::string Part(std::string_view x, bool by_rows, bool in_row) {
    const int size = 24 / GroupSize(by_rows);
    const std::string place = Emit(
        -1, absl::StrCat(in_row ? "remainder" : "divide", "(id, columns)"));
    const std::string step = Emit(-1, absl::StrCat("constant(", size, ")"));
    const std::string offset =
        Emit(-1, absl::StrCat("multiply(", place, ", ", step, ")"));
    return Emit(size, absl::StrCat("dynamic-slice(", x, ", ", offset,
                                   "), dynamic_slice_sizes={", size, "}"));
  }

  std::string Step(const std::string& x, const std::string& y) {
    const bool by_rows = Below(3) != 0, other = Below(3) != 0;
    const std::string_view op = Below(4) == 0 ? "maximum" : "add";
    const auto both = [&](int size, const std::string& a,
                          const std::string& b) {
      return Emit(size, absl::StrCat(op, "(", a, ", ", b, ")"));
    };
    switch (Below(10)) {
      case 0:
        return AllReduce(AllReduce(x, by_rows, op), !other, "add");
      case 1: {
        const std::string first = AllReduce(x, by_rows, op);
        return both(24, first, AllReduce(y, other, op));
      }
      case 2:
        return Gather(Part(AllReduce(x, by_rows, op), by_rows, other), by_rows);
      case 3: {
        const std::string first = Scatter(x, by_rows, op);
        return Gather(
            both(24 / GroupSize(by_rows), first, Scatter(y, by_rows, "add")),
            by_rows);
      }
      case 4:
        return Emit(24, absl::StrCat("collective-permute(", x, ")", Channel(),
                                     ", source_target_pairs={{0,1}}"));
      case 5:
        return Emit(
            24, absl::StrCat(other ? "all-to-all(" : "collective-broadcast(", x,
                             ")", Groups(by_rows, /*may_be_global=*/false),
                             other ? ", dimensions={0}" : ""));
      case 6:
        return Emit(24, absl::StrCat("xor(", x, ", ", y, ")"));
      default:
        return AllReduce(x, by_rows, op);
    }
  }

  // It goes from `p` to `last`, which needs all other values.
  std::string Body(std::string_view first) {
    text_ = absl::StrCat(
        first, "\nown = u32[] ", of_partitions_ ? "partition-id" : "replica-id",
        "()\nid = s32[] convert(own)\ncolumns = s32[] constant(", columns_,
        ")\nids = s32[24] broadcast(id), ",
        "dimensions={}\nq = s32[24] add(p, ids)\n");
    std::vector<std::string> values = {"p", "q"};
    std::string total = "q";
    for (uint64_t steps = 2 + Below(7); steps > 0; --steps) {
      const std::string x = values[Below(values.size())];
      values.push_back(Step(x, values[Below(values.size())]));
      total = Emit(24, absl::StrCat("xor(", total, ", ", values.back(), ")"));
    }
    return absl::StrCat(text_, "last = s32[24] negate(", total, ")");
  }

  std::mt19937_64 random_;
  int rows_, columns_;
  bool of_partitions_;
  int count_ = 0;
  std::string text_;
};

TEST(RandomCollectives, EveryPassKeepsEachDevicesValues) {
  constexpr std::string_view kPolicies[] = {"", "k=union", "k=agree", "k=root",
                                            "k=pin"};
  // Each gets what the one before it made.
  constexpr std::string_view kPasses[] = {
      "all-reduce-folder",
      "all-reduce-reassociate",
      "reduce-scatter-creator",
      "reduce-scatter-reassociate",
      "all-reduce-combiner{max_count=3}",
      "all-gather-combiner",
      "reduce-scatter-combiner{max_distance=12}",
      "async-collective-creator",
      "latency-hiding-scheduler",
      "convert-async-collectives-to-sync",
      "async-collective-replacer"};
  absl::btree_map<std::string_view, int> changes;
  for (uint64_t seed = 0; seed < 200 && !HasFailure(); ++seed) {
    std::string hlo = ModuleWriter(seed).Write();
    for (const std::string_view pass : kPasses) {
      SCOPED_TRACE(absl::StrCat("seed ", seed, ", ", pass, " on\n", hlo));
      const PassRun run =
          RunPasses(pass, hlo, {kPolicies[seed % std::size(kPolicies)]});
      ASSERT_FALSE(HasFailure());
      ASSERT_OK(CheckXlaConstraints(*run.module));
      changes[pass] += run.changed;
      hlo = run.text();
    }
  }
  for (const auto& [pass, count] : changes) EXPECT_GE(count, 10) << pass;
}

}  // namespace
}  // namespace hlopipe
