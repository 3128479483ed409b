#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ops/gather_scatter.h"
#include "passes/builder/rewrite_builder.h"
#include "passes/expand/expand.h"
#include "passes/expand/index_loop.h"
#include "passes/rules/definition.h"

namespace hlopipe {
namespace {

// The dimensions of a gather's result or a scatter's updates: those that count
// the windows, then those within one.
DimVector BatchDimsFirst(GatherScatterView view) {
  const GatherScatterRoles roles = view.roles();
  return JoinDims({roles.batch, roles.window});
}

// Where row `iteration` of a stack of windows starts.
std::vector<XlaOp> RowStarts(XlaOp iteration, size_t window_rank) {
  std::vector<XlaOp> starts(1 + window_rank, IntLike(iteration, 0));
  starts[0] = iteration;
  return starts;
}

// gather(x, i) => a loop that takes one dynamic-slice of x for each index
constexpr RuleDefinition kExpandGather = {
    .name = "expand-gather",
    .roots = {Opcode::kGather},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      if (root->shape().is_empty_array() ||
          root->operand(0)->shape().is_empty_array())
        return rewriter.ReplaceUnguarded(rewriter.Splat(root->shape(), 0));
      RewriteBuilder builder(rewriter);
      const XlaOp operand = builder.Operand(0);
      const GatherScatterView gather(root);
      const IndexLoop loop(builder.Operand(1), gather);
      const DimVector window = gather.WindowSizes();
      const auto copy_window = [&](XlaOp iteration, XlaOps starts,
                                   XlaOps state) -> std::vector<XlaOp> {
        const XlaOp row = Reshape(DynamicSlice(state[0], starts, window),
                                  JoinDims({{1}, window}));
        return {state[0],
                DynamicUpdateSlice(state[1], row,
                                   RowStarts(iteration, window.size()))};
      };
      const XlaOp blank = Zeros(
          &builder, root->shape().WithDims(JoinDims({{loop.trips()}, window})));
      const XlaOp rows = loop.Run({operand, blank}, copy_window)[1];
      const DimVector order = BatchDimsFirst(gather);
      return rewriter.ReplaceUnguarded(builder.InstructionOf(
          Transpose(Reshape(rows, Pick(root->shape().dims(), order)),
                    InversePermutation(order))));
    }};

class ScatterExpansion {
 public:
  ScatterExpansion(Instruction* root, Rewriter& rewriter)
      : root_(root),
        rewriter_(rewriter),
        builder_(rewriter),
        scatter_(root),
        count_(scatter_.operands().size()),
        dims_(scatter_.operand_shape().dims()),
        loop_(builder_.Operand(count_), scatter_),
        window_(scatter_.WindowSizes()) {}

  bool Run() {
    std::vector<XlaOp> state = builder_.Operands();
    state.resize(count_);
    if (!state[0].shape().is_empty_array() &&
        !Updates(0).shape().is_empty_array()) {
      const DimVector order = BatchDimsFirst(scatter_);
      for (size_t i = 0; i < count_; ++i)
        state.push_back(Reshape(Transpose(Updates(i), order),
                                JoinDims({{loop_.trips()}, window_})));
      state = loop_.Run(state, [&](XlaOp iteration, XlaOps starts, XlaOps now) {
        return Step(iteration, starts, now);
      });
    }
    return rewriter_.ReplaceUnguarded(builder_.InstructionOf(
        root_->shape().is_tuple()
            ? Tuple(&builder_, XlaOps(state).first(count_))
            : state[0]));
  }

 private:
  XlaOp Updates(size_t i) { return builder_.Operand(count_ + 1 + i); }

  // The state is the operands, then their stacks of updates.
  std::vector<XlaOp> Step(XlaOp iteration, XlaOps starts, XlaOps state) {
    std::vector<XlaOp> windows;
    for (const XlaOp operand : state.first(count_))
      windows.push_back(DynamicSlice(operand, starts, window_));
    for (const XlaOp stack : state.subspan(count_)) {
      windows.push_back(
          Reshape(DynamicSlice(stack, RowStarts(iteration, window_.size()),
                               JoinDims({{1}, window_})),
                  window_));
    }
    const XlaOp fits =
        Broadcast(FitsInOperand(iteration.builder(), starts), window_);
    std::vector<XlaOp> next(state.begin(), state.end());
    for (size_t i = 0; i < count_; ++i) {
      const XlaOp combined =
          Map(iteration.builder(), windows, RewriteBuilder::Callee(Combiner(i)),
              Sequence(window_.size()));
      next[i] = DynamicUpdateSlice(state[i], Select(fits, combined, windows[i]),
                                   starts);
    }
    return next;
  }

  // A window that sticks out is skipped, where a dynamic slice would move it.
  XlaOp FitsInOperand(XlaBuilder* body, XlaOps starts) const {
    XlaOp fits = ConstantR0(body, true);
    const Dims indexed = scatter_.roles().indexed;
    for (int64_t dim : indexed) {
      const XlaOp start = starts[dim];
      const XlaOp first = IntLike(start, 0);
      const XlaOp last = IntLike(start, dims_[dim] - window_[dim]);
      fits = fits & Eq(Clamp(first, start, last), start);
    }
    return fits;
  }

  // The scatter's computation, cut down to one result, as a `map` needs it.
  Computation* Combiner(size_t result) {
    Computation* all = root_->callee();
    if (!all->root()->shape().is_tuple()) return all;
    std::vector<Shape> shapes;
    for (const Instruction* parameter : all->parameters())
      shapes.push_back(parameter->shape());
    return rewriter_.NewComputation(
        all->name(), shapes,
        [&](Instructions parameters) {
          return rewriter_.GetTupleElement(rewriter_.CopyBody(all, parameters),
                                           result);
        },
        all);
  }

  Instruction* root_;
  Rewriter& rewriter_;
  RewriteBuilder builder_;
  const GatherScatterView scatter_;
  const size_t count_;
  const Dims dims_;
  const IndexLoop loop_;
  const DimVector window_;
};

// scatter(x, i, u) => a loop that updates one window of x for each index
constexpr RuleDefinition kExpandScatter = {
    .name = "expand-scatter",
    .roots = {Opcode::kScatter},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      return ScatterExpansion(root, rewriter).Run();
    }};

}  // namespace

std::unique_ptr<Pass> MakeGatherExpander() {
  return MakeRulePass("gather_expander", MakeRules<kExpandGather>());
}

std::unique_ptr<Pass> MakeScatterExpander() {
  return MakeRulePass("scatter_expander", MakeRules<kExpandScatter>());
}

}  // namespace hlopipe
