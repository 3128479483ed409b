// Gathers and scatters.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "hlo/ops/gather_scatter.h"
#include "passes/algebraic/families.h"
#include "passes/algebraic/match.h"
#include "passes/algebraic/replace.h"
#include "passes/core/analyses.h"
#include "passes/rules/definition.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;

using SliceVector = absl::InlinedVector<SliceDim, 6>;

// What a gather reads if its starts are all 0.
SliceVector FirstWindow(const Instruction* gather) {
  SliceVector slice;
  for (int64_t size : gather->Get(field::kSliceSizes))
    slice.push_back({0, size});
  return slice;
}

// The gather's indices, if they are a constant and the same for every batch.
const Literal* KnownIndices(const Instruction* gather) {
  const Literal* indices = gather->operand(1)->literal();
  return gather->shape().is_empty_array() ||
                 gather->operand(0)->shape().is_empty_array() ||
                 !gather->Get(field::kOperandBatchingDims).empty()
             ? nullptr
             : indices;
}

// Index `i` as a start in `dim`, where it is clamped to fit.
int64_t StartAt(const Instruction* gather, int64_t i, int64_t dim) {
  const Literal& indices = *gather->operand(1)->literal();
  const int64_t last = gather->operand(0)->shape().dim(dim) -
                       gather->Get(field::kSliceSizes)[dim];
  const int64_t index = indices.GetInt(i);
  if (index < 0) return IsSigned(indices.type()) ? 0 : last;
  return std::min(index, last);
}

bool ReplaceBySlice(Instruction* gather, Rewriter& rewriter,
                    const SliceVector& slice) {
  return rewriter.Replace(rewriter.Reshape(
      rewriter.Slice(gather->operand(0), slice), gather->shape().dims()));
}

// gather(x, one constant position) => reshape(slice(x))
constexpr RuleDefinition kGatherOneWindow = {
    .name = "gather-one-window",
    .roots = {kGather},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const Dims dims = root->Get(field::kStartIndexMap);
      if (KnownIndices(root) == nullptr ||
          CheckedElementCount(root->Get(field::kSliceSizes)) !=
              root->shape().element_count())
        return false;
      SliceVector slice = FirstWindow(root);
      for (int64_t i = 0; i < std::ssize(dims); ++i) {
        const int64_t start = StartAt(root, i, dims[i]);
        slice[dims[i]] = {start, start + slice[dims[i]].limit};
      }
      return ReplaceBySlice(root, rewriter, slice);
    }};

// Whether the gather's result has the dimensions of the indices where its
// operand has `dim`, between the window's dimensions before and after that.
bool BatchTakesPlaceOf(const Instruction* gather, int64_t dim) {
  const GatherScatterRoles roles = GatherScatterView(gather).roles();
  const int64_t batch_rank = std::ssize(roles.batch);
  for (int64_t i = 0; i < std::ssize(roles.window); ++i) {
    if (roles.spanned[i] != dim &&
        roles.window[i] != (roles.spanned[i] < dim ? i : i + batch_rank))
      return false;
  }
  return true;
}

// gather(x, {a, a + s, a + 2s, ...}) => reshape(slice(x))
constexpr RuleDefinition kGatherEvenSteps = {
    .name = "gather-even-steps",
    .roots = {kGather},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const Literal* indices = KnownIndices(root);
      const Dims dims = root->Get(field::kStartIndexMap);
      if (indices == nullptr || dims.size() != 1 ||
          indices->element_count() < 2)
        return false;
      const int64_t dim = dims[0];
      const int64_t first = StartAt(root, 0, dim);
      const int64_t step = StartAt(root, 1, dim) - first;
      if (step <= 0 || root->Get(field::kSliceSizes)[dim] != 1 ||
          !BatchTakesPlaceOf(root, dim))
        return false;
      int64_t last = first;
      for (int64_t i = 1; i < indices->element_count(); ++i) {
        last += step;
        if (StartAt(root, i, dim) != last) return false;
      }
      SliceVector slice = FirstWindow(root);
      slice[dim] = {first, last + 1, step};
      return ReplaceBySlice(root, rewriter, slice);
    }};

// scatter(x, i, empty) => x
constexpr RuleDefinition kScatterNothing = {
    .name = "scatter-nothing",
    .roots = {kScatter},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      return root->num_operands() == 3 &&
             root->operand(2)->shape().is_empty_array() &&
             rewriter.Replace(root->operand(0));
    }};

// scatter(x, i, u) => x, where u is the identity of the operation
constexpr RuleDefinition kScatterIdentity = {
    .name = "scatter-identity",
    .roots = {kScatter},
    .may_change = kSignOfZero,
    .rewrite = [](Instruction* root, Rewriter& rewriter, Analyses& analyses) {
      if (root->num_operands() != 3) return false;
      const std::optional<Opcode> opcode = ReducerOpcode(root->callee());
      return opcode && MayDropIdentity(*opcode, root->operand(2), analyses) &&
             rewriter.Replace(root->operand(0));
    }};

}  // namespace

std::vector<Rule> GatherRules() {
  return MakeRules<kGatherOneWindow, kGatherEvenSteps, kScatterNothing,
                   kScatterIdentity>();
}

}  // namespace hlopipe::algebraic
