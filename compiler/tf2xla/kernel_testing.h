// Tests kernels from tables: lowers a node or a small graph, evaluates it, and
// compares.
//
//     TEST(ReduceTest, Values) {
//       ExpectKernels({
//           {"Sum keep_dims=true", {"f32[2] {1,2}", "const s32[] 0"},
//            {"f32[1] {3}"}},
//           {.node = "Sum", .inputs = {"f32[2] {1,2}", "const s32[] 1"},
//            .error = "axis 1"},
//       });
//     }
//
// Each case also checks that the module verifies, and that the node's hint is
// on all the work that it emits.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNEL_TESTING_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNEL_TESTING_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/tf2xla/lower_graph.h"
#include "hlo/ir/literal.h"

namespace hlopipe {

struct KernelCase {
  // The op, then attributes as `name=value` without spaces inside. A value is
  // 3, 0.5, true, SAME or "text", a TensorFlow type such as int32, a function's
  // name, a shape [2,-1] or ?, or a list [1,2]. Those that the inputs determine
  // (T, N, ...) may be left out.
  std::string node;
  // Literals as in HLO text. Each is fed, unless "const " stands in front, or
  // "var " for a variable with that value.
  std::vector<std::string> inputs;
  // The node's first outputs, then the variables that it writes. "_" skips one,
  // and a shape alone checks only that.
  std::vector<std::string> outputs;
  // If not empty, lowering must fail with these words.
  std::string error;
  // Floats may be off by tolerance * (1 + |expected|).
  double tolerance = 1e-5;
  // Functions for the node's attributes; see GraphCase.
  std::string functions;
};

void ExpectKernels(absl::Span<const KernelCase> cases,
                   const LowerOptions& options = {});

// A graph in a brief form, a node or a brace to a line:
//
//     def twice(x: float) -> (y: float) {
//       y = AddV2(x, x)
//     }
//     a = Placeholder() dtype=float
//     two = Const(f32[] 2)
//     b = PartitionedCall(a, ^two) f=twice Tout=[float] @layer=3
//
// `@key=value` is a hint. A function returns the nodes named like its results.
// An input is `node`, `node:1` or `^node`; those of a Const follow "; ".
struct GraphCase {
  std::string graph;
  // "a = f32[2] {1,2}". With "var " in front it is a variable of the config.
  std::vector<std::string> feeds;
  // "b = f32[2] {2,4}" or, where only its effects matter, "b". With "var " in
  // front it is the final value of a variable.
  std::vector<std::string> fetches;
  std::string error;
  double tolerance = 1e-5;
};

void ExpectGraphs(absl::Span<const GraphCase> cases,
                  const LowerOptions& options = {});

// For tests that look at the module, which has been verified.
absl::StatusOr<LoweredGraph> LowerCase(const GraphCase& test,
                                       const LowerOptions& options = {});
// For tests that look at the outputs themselves; `test.outputs` is not read.
absl::StatusOr<std::vector<Literal>> RunKernel(
    const KernelCase& test, const LowerOptions& options = {});

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNEL_TESTING_H_
