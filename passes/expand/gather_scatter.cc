// Gather and scatter, as a loop over their windows.

#include "hlo/ops/gather_scatter.h"

#include <cstddef>
#include <cstdint>
#include <vector>

#include "passes/expand/expansion.h"
#include "passes/expand/families.h"
#include "passes/expand/index_vectors.h"

namespace hlopipe {
namespace {

// The dimensions of a gather's result or a scatter's updates: those that count
// the windows, then those within one.
DimVector BatchDimsFirst(const GatherScatterRoles& roles) {
  return JoinDims({roles.batch, roles.window});
}

bool GatherInLoop(Expansion& e) {
  const Shape result = e.root()->shape();
  const XlaOp operand = e.Operand(0);
  if (result.is_empty_array() || operand.shape().is_empty_array())
    return e.FinishWithZeros();
  const IndexVectors vectors(e.Operand(1), GatherScatterView(e.root()));
  const Shape stack =
      operand.shape().WithDims(JoinDims({{vectors.count()}, vectors.window()}));
  const XlaOp windows =
      e.Repeat({"index",
                vectors.count(),
                JoinOps({operand}, vectors.AllEntries()),
                {Zeros(e.builder(), stack)}},
               [&](Index trip, XlaOps inputs, XlaOps state) -> XlaOpVector {
                 const XlaOp window = SliceBox(
                     inputs[0], vectors.StartsOf(trip, inputs.subspan(1)),
                     vectors.window());
                 return {WithElementAlong(state[0], window, 0, trip)};
               })[0];
  const DimVector order = BatchDimsFirst(vectors.roles());
  return e.Finish({Transpose(Reshape(windows, Pick(result.dims(), order)),
                             InversePermutation(order))});
}

bool ScatterInLoop(Expansion& e) {
  const GatherScatterView view(e.root());
  const XlaOpVector operands = e.OperandsLikeResults(0);
  if (view.operand_shape().is_empty_array() ||
      view.stack_shape().is_empty_array())
    return e.Finish(operands);
  const size_t count = operands.size();
  const IndexVectors vectors(e.Operand(count), view);
  // Each stack of updates, whether each window fits, and the entries.
  XlaOpVector inputs;
  for (size_t i = 0; i < count; ++i)
    inputs.push_back(Reshape(
        Transpose(e.Operand(count + 1 + i), BatchDimsFirst(vectors.roles())),
        JoinDims({{vectors.count()}, vectors.window()})));
  inputs.push_back(vectors.Fits());
  return e.Finish(e.Repeat(
      {"index", vectors.count(), JoinOps(inputs, vectors.AllEntries()),
       operands},
      [&](Index trip, XlaOps values, XlaOps state) {
        const std::vector<Index> starts =
            vectors.StartsOf(trip, values.subspan(count + 1));
        XlaOpVector windows;
        for (const XlaOp operand : state)
          windows.push_back(SliceBox(operand, starts, vectors.window()));
        for (const XlaOp stack : values.first(count))
          windows.push_back(ElementAlong(stack, 0, trip));
        // A window that sticks out is skipped, where a slice would move it.
        const XlaOp fits = ElementAlong(values[count], 0, trip);
        XlaOpVector next = e.Apply(e.root()->callee(), windows);
        for (size_t i = 0; i < count; ++i)
          next[i] =
              UpdateBox(state[i], Select(fits, next[i], windows[i]), starts);
        return next;
      }));
}

// gather(x, i) => a loop that takes one dynamic-slice of x for each index
constexpr RuleDefinition kGatherToLoop = {.name = "expand-gather",
                                          .roots = {Opcode::kGather},
                                          .traits = Rule::kAnyShape,
                                          .rewrite = Expand<GatherInLoop>};

// scatter(x, i, u) => a loop that updates one window of x for each index
constexpr RuleDefinition kScatterToLoop = {.name = "expand-scatter",
                                           .roots = {Opcode::kScatter},
                                           .traits = Rule::kAnyShape,
                                           .rewrite = Expand<ScatterInLoop>};

}  // namespace

std::vector<Rule> GatherLoopExpansions() { return MakeRules<kGatherToLoop>(); }
std::vector<Rule> ScatterLoopExpansions() {
  return MakeRules<kScatterToLoop>();
}

}  // namespace hlopipe
