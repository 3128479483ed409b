// What a server needs of the library: many compilations at once, and many one
// after the other. Run it with --config=tsan too.

#include <malloc.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <fstream>
#include <iterator>
#include <latch>
#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/base/config.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "compiler/api/hlopipe.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"

namespace hlopipe {
namespace {

constexpr int kThreads = 8;

constexpr std::string_view kSavedModel =
    "compiler/saved_model/testdata/objects";
constexpr std::string_view kModelFiles[] = {
    "examples/dense.pbtxt",
    "tests/fuzz/graph_seeds/case_and_default.pb",
    "tests/fuzz/graph_seeds/v1_cond_nested.pb",
    "tests/fuzz/graph_seeds/v1_while_tensor_array.pb",
    "tests/fuzz/graph_seeds/while_gradient.pb",
};

// In these two, names, shapes, constants and hints all depend on `n`, so that
// anything that is remembered across modules piles up.
std::string Hlo(int n) {
  return absl::Substitute(R"(
    twice$0 {
      p = f32[$0] parameter(0)
      ROOT sum = f32[$0] add(p, p), frontend_attributes={key$0="inner"}
    }
    ENTRY main$0 {
      x$0 = f32[$0] parameter(0)
      c = f32[] constant($0)
      folded = f32[] sqrt(c), metadata={op_name="node$0"}
      all = f32[$0] broadcast(folded), dimensions={}
      n = f32[$0] negate(x$0), frontend_attributes={layer="$0"}
      d = f32[$0] subtract(all, n), frontend_attributes={layer="b$0"}
      ROOT y = f32[$0] call(d), to_apply=twice$0, frontend_attributes={k="$0"}
    })",
                          n);
}

std::string Graph(int n) {
  return absl::Substitute(R"(
    node { name: "x$0" op: "Placeholder"
           attr { key: "dtype" value { type: DT_FLOAT } }
           attr { key: "shape" value { shape { dim { size: $0 } } } } }
    node { name: "c$0" op: "Const"
           attr { key: "dtype" value { type: DT_FLOAT } }
           attr { key: "value" value { tensor { dtype: DT_FLOAT float_val: $0 } } } }
    node { name: "q$0" op: "RealDiv" input: ["x$0", "c$0"]
           attr { key: "T" value { type: DT_FLOAT } } }
    node { name: "y$0" op: "Softmax" input: "q$0"
           attr { key: "T" value { type: DT_FLOAT } } })",
                          n);
}

// Everything that can be had of a module, after the passes.
absl::StatusOr<std::string> Finish(const Compiler& compiler,
                                   const Pipeline& pipeline, Module& module) {
  Audit audit;
  HLOPIPE_RETURN_IF_ERROR(
      compiler.Run(module, pipeline, {.audit = &audit}).status());
  HLOPIPE_ASSIGN_OR_RETURN(const std::string proto,
                           Print(module, OutputFormat::kProto));
  HLOPIPE_ASSIGN_OR_RETURN(const auto again, compiler.LoadBytes(proto));
  return absl::StrCat(PrintModule(*again), audit.ToJson());
}

class ServerTest : public testing::Test {
 protected:
  ServerTest() { compiler_.policies().Set("layer", Policy::kUnion); }

  absl::StatusOr<std::string> CompileBytes(const std::string& bytes) const {
    HLOPIPE_ASSIGN_OR_RETURN(const auto module, compiler_.LoadBytes(bytes));
    return Finish(compiler_, pipeline_, *module);
  }

  // Each `job` has other programs, and another order of the files.
  absl::StatusOr<std::string> CompileEveryKind(int job) const {
    std::vector<std::string> programs = {Graph(job + 1), Hlo(job + 1)};
    for (size_t i = 0; i < std::size(kModelFiles); ++i) {
      HLOPIPE_ASSIGN_OR_RETURN(
          const auto module,
          compiler_.Load(kModelFiles[(job + i) % std::size(kModelFiles)]));
      HLOPIPE_ASSIGN_OR_RETURN(
          programs.emplace_back(),
          Print(*module, static_cast<OutputFormat>((job + i) % 3)));
    }
    std::string results;
    for (const std::string& program : programs) {
      HLOPIPE_ASSIGN_OR_RETURN(const std::string result, CompileBytes(program));
      results += result;
    }
    const LoadOptions batch = {
        .graph = {.feeds = {absl::StrCat("x:", job + 1, "x3")}}};
    HLOPIPE_ASSIGN_OR_RETURN(const auto module,
                             Compiler().Load(kSavedModel, batch));
    return absl::StrCat(results, *Print(*module, OutputFormat::kDot),
                        *Print(*module, OutputFormat::kHtml));
  }

  Compiler compiler_;
  const Pipeline pipeline_ =
      compiler_.passes().Parse("default,fusion,hlo-memory-scheduler").value();
};

// It comes first, so that the threads also race to whatever is set up lazily.
TEST_F(ServerTest, EightThreadsGetWhatOneDoes) {
  std::vector<absl::StatusOr<std::string>> results(kThreads);
  std::latch start(kThreads);
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (int job = 0; job < kThreads; ++job) {
    threads.emplace_back([&, job] {
      start.arrive_and_wait();
      results[job] = CompileEveryKind(job);
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (int job = 0; job < kThreads; ++job) {
    ASSERT_OK(results[job]);
    EXPECT_TRUE(results[job] == CompileEveryKind(job)) << "job " << job;
  }
}

TEST_F(ServerTest, OneCancellationStopsEightThreads) {
  Cancellation cancellation;
  std::latch running(kThreads);
  compiler_.AddRules(
      "wait", "",
      {{"wait", {Opcode::kNegate}, [&](Instruction*, Rewriter& rewriter) {
          running.count_down();
          while (!rewriter.ShouldStop()) std::this_thread::yield();
          return false;
        }}});
  std::atomic<int> cancelled = 0;
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (int job = 0; job < kThreads; ++job) {
    threads.emplace_back([&, job] {
      const auto module = compiler_.LoadBytes(Hlo(job + 1)).value();
      if (absl::IsCancelled(
              compiler_.Run(*module, "wait", {.cancellation = &cancellation})
                  .status()))
        ++cancelled;
    });
  }
  running.wait();
  cancellation.Cancel();
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(cancelled, kThreads);
}

// A sanitizer replaces the allocator that these measure.
#if !defined(ABSL_HAVE_ADDRESS_SANITIZER) && \
    !defined(ABSL_HAVE_THREAD_SANITIZER)
int64_t HeapBytes() {
  const auto heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

int64_t ResidentBytes() {
  int64_t mapped_pages = 0;
  int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

TEST_F(ServerTest, TenThousandModulesLeaveNothingBehind) {
  const int64_t without_module = HeapBytes();
  ASSERT_OK_AND_ASSIGN(const auto module, compiler_.LoadBytes(Hlo(1)));
  ASSERT_GT(HeapBytes(), without_module) << "the measure must see a module";

  const auto compile = [&](int first, int end) {
    for (int n = first; n < end; ++n) {
      ASSERT_OK(CompileBytes(n % 2 == 0 ? Hlo(n) : Graph(n)));
      if (n % 10 == 0) ASSERT_FALSE(CompileBytes(Hlo(n) + "}").ok());
    }
  };
  compile(1, 500);
  const int64_t heap = HeapBytes();
  const int64_t resident = ResidentBytes();
  compile(500, 10'500);
  // The allocator's caches count as in use. One smallest block for each module
  // would be 320 kB.
  EXPECT_LT(HeapBytes() - heap, 64 << 10);
  EXPECT_LT(ResidentBytes() - resident, 2 << 20);
  RecordProperty("heap_growth", HeapBytes() - heap);
  RecordProperty("resident_growth", ResidentBytes() - resident);
}
#endif

}  // namespace
}  // namespace hlopipe
