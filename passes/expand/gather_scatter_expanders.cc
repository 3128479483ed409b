#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/algorithm/container.h"
#include "passes/expand/expand.h"
#include "passes/expand/index_loop.h"
#include "passes/rules/definition.h"

namespace hlopipe {
namespace {

DimVector Prepend(int64_t first, Dims rest) {
  DimVector all = {first};
  all.insert(all.end(), rest.begin(), rest.end());
  return all;
}

// The dimensions of a gather's result or a scatter's updates: those that count
// the windows, then those within one.
DimVector BatchDimsFirst(int64_t rank, Dims window_dims) {
  DimVector order = OtherDims(rank, window_dims);
  order.insert(order.end(), window_dims.begin(), window_dims.end());
  return order;
}

// Where row `iteration` of a stack of windows starts.
std::vector<Instruction*> RowStarts(IndexLoop& loop, Instruction* iteration,
                                    size_t window_rank) {
  std::vector<Instruction*> starts(1 + window_rank, loop.Index(0));
  starts[0] = iteration;
  return starts;
}

// gather(x, i) => a loop that takes one dynamic-slice of x for each index
constexpr RuleDefinition kExpandGather = {
    .name = "expand-gather",
    .roots = {Opcode::kGather},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* operand = root->operand(0);
      if (root->shape().is_empty_array() || operand->shape().is_empty_array())
        return rewriter.ReplaceUnguarded(rewriter.Splat(root->shape(), 0));
      IndexLoop loop(
          root->operand(1),
          {root->Get(field::kIndexVectorDim), root->Get(field::kStartIndexMap),
           root->Get(field::kOperandBatchingDims),
           root->Get(field::kStartIndicesBatchingDims)},
          operand->shape().dims(), rewriter);
      DimVector window(root->Get(field::kSliceSizes).begin(),
                       root->Get(field::kSliceSizes).end());
      // The size of a collapsed dimension may be given as 0.
      absl::c_replace(window, int64_t{0}, int64_t{1});
      Instruction* rows = rewriter.Splat(
          root->shape().WithDims(Prepend(loop.trips(), window)), 0);
      rows = loop.Run({operand, rows},
                      [&](Instruction* iteration, Instructions starts,
                          Instructions state) -> std::vector<Instruction*> {
                        Instruction* row = rewriter.Reshape(
                            rewriter.DynamicSlice(state[0], starts, window),
                            Prepend(1, window));
                        return {state[0],
                                rewriter.DynamicUpdateSlice(
                                    state[1], row,
                                    RowStarts(loop, iteration, window.size()))};
                      })[1];
      const DimVector order =
          BatchDimsFirst(root->shape().rank(), root->Get(field::kOffsetDims));
      return rewriter.ReplaceUnguarded(rewriter.Transpose(
          rewriter.Reshape(rows, Pick(root->shape().dims(), order)),
          InversePermutation(order)));
    }};

class ScatterExpansion {
 public:
  ScatterExpansion(Instruction* root, Rewriter& rewriter)
      : root_(root),
        rewriter_(rewriter),
        count_(root->num_operands() / 2),
        dims_(root->operand(0)->shape().dims()),
        loop_(root->operand(count_),
              {root->Get(field::kIndexVectorDim),
               root->Get(field::kScatterDimsToOperandDims),
               root->Get(field::kInputBatchingDims),
               root->Get(field::kScatterIndicesBatchingDims)},
              dims_, rewriter),
        window_(dims_.size(), 1) {
    const DimVector spanned =
        OtherDims(dims_.size(), root->Get(field::kInsertedWindowDims),
                  root->Get(field::kInputBatchingDims));
    for (size_t i = 0; i < spanned.size(); ++i)
      window_[spanned[i]] =
          updates(0)->shape().dim(root->Get(field::kUpdateWindowDims)[i]);
  }

  bool Run() {
    std::vector<Instruction*> state(root_->operands().begin(),
                                    root_->operands().begin() + count_);
    if (!state[0]->shape().is_empty_array() &&
        !updates(0)->shape().is_empty_array()) {
      const DimVector order = BatchDimsFirst(
          updates(0)->shape().rank(), root_->Get(field::kUpdateWindowDims));
      for (size_t i = 0; i < count_; ++i)
        state.push_back(
            rewriter_.Reshape(rewriter_.Transpose(updates(i), order),
                              Prepend(loop_.trips(), window_)));
      state = loop_.Run(state, [&](Instruction* iteration, Instructions starts,
                                   Instructions now) {
        return Step(iteration, starts, now);
      });
    }
    return rewriter_.ReplaceUnguarded(
        root_->shape().is_tuple()
            ? rewriter_.Tuple(Instructions(state).first(count_))
            : state[0]);
  }

 private:
  Instruction* updates(size_t i) const {
    return root_->operand(count_ + 1 + i);
  }

  // The state is the operands, then their stacks of updates.
  std::vector<Instruction*> Step(Instruction* iteration, Instructions starts,
                                 Instructions state) {
    std::vector<Instruction*> windows;
    for (Instruction* operand : state.first(count_))
      windows.push_back(rewriter_.DynamicSlice(operand, starts, window_));
    for (Instruction* stack : state.subspan(count_)) {
      windows.push_back(rewriter_.Reshape(
          rewriter_.DynamicSlice(stack,
                                 RowStarts(loop_, iteration, window_.size()),
                                 Prepend(1, window_)),
          window_));
    }
    Instruction* fits = rewriter_.Broadcast(FitsInOperand(starts), window_);
    std::vector<Instruction*> next(state.begin(), state.end());
    for (size_t i = 0; i < count_; ++i) {
      Instruction* combined = rewriter_.Emit(
          {Opcode::kMap,
           {},
           windows,
           Properties::Of(rewriter_.context(), field::kDimensions,
                          Sequence(window_.size())),
           {Combiner(i)}});
      next[i] = rewriter_.DynamicUpdateSlice(
          state[i], rewriter_.Select(fits, combined, windows[i]), starts);
    }
    return next;
  }

  // A window that sticks out is skipped, where a dynamic slice would move it.
  Instruction* FitsInOperand(Instructions starts) {
    Instruction* fits = rewriter_.Constant(Literal::Scalar(true));
    for (int64_t dim : root_->Get(field::kScatterDimsToOperandDims)) {
      Instruction* first = loop_.Index(0);
      Instruction* clamped = rewriter_.Clamp(
          first, starts[dim], loop_.Index(dims_[dim] - window_[dim]));
      fits = rewriter_.Binary(
          Opcode::kAnd, fits,
          rewriter_.Compare(Direction::kEq, clamped, starts[dim]));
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
  const size_t count_;
  const Dims dims_;
  IndexLoop loop_;
  DimVector window_;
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
