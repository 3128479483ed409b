// Non-max suppression: takes the box with the best score, drops or weakens
// those that overlap it, and goes on with the rest.

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/size_rules/padded_ops.h"
#include "compiler/tf2xla/size_rules/size_rules.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/checks.h"
#include "hlo/decompose/indexing.h"
#include "hlo/decompose/reductions.h"
#include "hlo/decompose/sorting.h"
#include "hlo/ir/dim_lists.h"

namespace hlopipe::size_rules {
namespace {

constexpr ElementType kF32 = ElementType::kF32;

// Several groups of candidates, each of which is worked on alone.
struct Problem {
  XlaOp scores;        // [groups, boxes]
  XlaOp is_candidate;  // Likewise; false for padding.
  // [groups, boxes, 4], or for each box its overlaps: [groups, boxes, boxes].
  XlaOp geometry;
  bool has_overlaps = false;
  Size limit;  // How many are taken at most.
  XlaOp overlap_threshold;
  XlaOp score_threshold;
  XlaOp sigma;  // Valid if suppression may be soft.
};

// The places past a group's count hold zeros.
struct Chosen {
  XlaOp indices;  // [groups, the limit's bound]
  XlaOp scores;
  XlaOp counts;  // [groups]
};

// Of each box, [groups, boxes, 4], with its group's `best`, [groups, 4].
XlaOp IntersectionOverUnion(XlaOp boxes, XlaOp best) {
  const XlaOp others = BroadcastInDim(best, boxes.dims(), {0, 2});
  XlaOp area, other_area, shared;
  for (const int64_t axis : {0, 1}) {
    const auto ends = [&](XlaOp x) {
      const XlaOp a = SliceAt(x, 2, axis);
      const XlaOp b = SliceAt(x, 2, axis + 2);
      return std::pair(Min(a, b), Max(a, b));
    };
    const auto multiply = [](XlaOp& product, XlaOp factor) {
      product = product.valid() ? product * factor : factor;
    };
    const auto [low, high] = ends(boxes);
    const auto [other_low, other_high] = ends(others);
    multiply(area, high - low);
    multiply(other_area, other_high - other_low);
    multiply(shared, Max(Min(high, other_high) - Max(low, other_low), 0));
  }
  return Select(Le(area, 0) | Le(other_area, 0), 0,
                shared / (area + other_area - shared));
}

// The state of the loop. A soft suppression changes a box's score. As in
// TensorFlow, one that has risen is queued anew only when its turn comes.
enum {
  kAlive,
  kQueued,
  kIndices,
  kTakenScores,
  kCounts,
  kLimit,
  kGeometry,
  kOverlapThreshold,
  kScoreThreshold,
  kScores,
  kSigma
};

XlaOp IsActive(XlaOps state) {
  return MaxOver(state[kAlive], {1}) & Lt(state[kCounts], state[kLimit]);
}

std::vector<XlaOp> Step(XlaOps state, bool has_overlaps) {
  std::vector<XlaOp> next(state.begin(), state.end());
  const bool may_be_soft = state.size() > kSigma;
  const XlaOp queued = state[kQueued];
  const XlaOp best =
      ArgMaxOver(Select(state[kAlive], queued, -kInfinity), 1, kSizeType);
  const auto of_best = [&](XlaOp x) {
    return GatherAlong(x, best, 1, /*batch_dims=*/1);
  };
  const XlaOp score = of_best(queued);
  XlaOp takes = IsActive(state);
  if (may_be_soft) takes = takes & Eq(of_best(state[kScores]), score);

  const XlaOp is_slot =
      And(Eq(IndicesLike(state[kIndices], 1), state[kCounts], {0}), takes, {0});
  for (const auto& [list, value] :
       {std::pair(kIndices, best), std::pair(kTakenScores, score)}) {
    next[list] = Select(is_slot, BroadcastInDim(value, is_slot.dims(), {0}),
                        state[list]);
  }
  next[kCounts] = state[kCounts] + ConvertElementType(takes, kSizeType);

  const XlaOp geometry = state[kGeometry];
  const XlaOp overlap = ConvertElementType(
      has_overlaps ? of_best(geometry)
                   : IntersectionOverUnion(geometry, of_best(geometry)),
      queued.type());
  const XlaOp is_best = Eq(IndicesLike(queued, 1), best, {0});
  const XlaOp all_take = BroadcastInDim(takes, queued.dims(), {0});
  XlaOp is_dropped = Gt(overlap, state[kOverlapThreshold]);
  if (may_be_soft) {
    const XlaOp is_soft = Gt(state[kSigma], 0);
    const XlaOp weight = Exp(-0.5 / state[kSigma] * overlap * overlap);
    const XlaOp scores =
        Select(all_take & is_soft, state[kScores] * weight, state[kScores]);
    next[kScores] = scores;
    next[kQueued] = Select(is_best, scores, Min(queued, scores));
    is_dropped = (is_dropped & ~is_soft) | ~Gt(scores, state[kScoreThreshold]);
  }
  next[kAlive] = state[kAlive] & ~(all_take & (is_best | is_dropped));
  return next;
}

absl::StatusOr<Chosen> Suppress(const Problem& problem) {
  const XlaOp scores = problem.scores;
  XlaBuilder* builder = scores.builder();
  HLOPIPE_RETURN_IF_ERROR(builder->first_error());
  const DimVector dims = {scores.dim(0), problem.limit.bound};
  const XlaOp zero = Zero(builder, kSizeType);
  const Chosen none = {Broadcast(zero, dims),
                       Broadcast(IntLike(scores, 0), dims),
                       Broadcast(zero, {dims[0]})};
  if (none.indices.shape().is_empty_array()) return none;
  std::vector<XlaOp> state = {
      problem.is_candidate & Gt(scores, problem.score_threshold),
      scores,
      none.indices,
      none.scores,
      none.counts,
      problem.limit.value,
      ConvertElementType(problem.geometry, kF32),
      problem.overlap_threshold};
  if (problem.sigma.valid())
    state.insert(state.end(), {problem.score_threshold, scores, problem.sigma});
  state = WhileLoopHelper(
      [](XlaOps now, XlaBuilder*) { return AnyOf(IsActive(now)); },
      [&](XlaOps now, XlaBuilder*) { return Step(now, problem.has_overlaps); },
      state, "suppress", builder);
  return Chosen{state[kIndices], state[kTakenScores], state[kCounts]};
}

absl::StatusOr<XlaOp> ScalarInput(const KernelContext& node, int i,
                                  ElementType type) {
  HLOPIPE_RETURN_IF_ERROR(
      ExpectRank(node.Input(i), 0, absl::StrCat("input ", i)));
  return ConvertElementType(node.Input(i), type);
}

absl::Status ReadGeometry(const DynamicContext& ctx, const Size& boxes,
                          Problem& problem) {
  const PaddedArray given = ctx.Input(0);
  problem.has_overlaps = ctx.node().op().ends_with("WithOverlaps");
  const Sizes sizes = {boxes, problem.has_overlaps ? boxes : ctx.Fixed(4)};
  HLOPIPE_RETURN_IF_ERROR(CommonSizes(given.sizes, sizes).status());
  const XlaOp data = Fitted(given, sizes);
  problem.geometry =
      Broadcast(problem.has_overlaps ? Transpose(data, {1, 0}) : data, {1});
  return absl::OkStatus();
}

// Each version has the inputs and outputs of the one before, and some more.
absl::Status SuppressionRule(DynamicContext& ctx) {
  const KernelContext& node = ctx.node();
  const PaddedArray scores = ctx.Input(1);
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(scores, 1, "scores"));
  const ElementType type = scores.data.type();
  const Size& boxes = scores.sizes[0];
  HLOPIPE_ASSIGN_OR_RETURN(const XlaOp limit, ScalarInput(node, 2, kSizeType));
  Problem problem = {.scores = Broadcast(scores.data, {1}),
                     .is_candidate = Broadcast(IsInside(scores.sizes, 0), {1}),
                     .limit = ctx.AtMost(limit, boxes.bound),
                     .score_threshold = LowestFinite(scores.data)};
  HLOPIPE_RETURN_IF_ERROR(ReadGeometry(ctx, boxes, problem));
  if (node.num_inputs() == 3) {
    problem.overlap_threshold =
        ScalarLike(scores.data, node.Attr<float>("iou_threshold"));
  }
  XlaOp* const scalars[] = {&problem.overlap_threshold,
                            &problem.score_threshold, &problem.sigma};
  for (int i = 3; i < node.num_inputs(); ++i) {
    HLOPIPE_ASSIGN_OR_RETURN(*scalars[i - 3], ScalarInput(node, i, type));
  }
  HLOPIPE_ASSIGN_OR_RETURN(const Chosen taken, Suppress(problem));

  XlaOp count = Reshape(taken.counts, {});
  // This lets a loop prove that no more boxes come out than went in.
  if (boxes.is_dynamic) count = Min(count, boxes.value);
  Size size = ctx.AtMost(count, problem.limit.bound);
  if (node.HasAttr("pad_to_max_output_size") &&
      node.Attr<bool>("pad_to_max_output_size")) {
    HLOPIPE_ASSIGN_OR_RETURN(size, ctx.Bounded(limit, "max_output_size"));
  }
  const XlaOp indices = Collapse(taken.indices, {0, 1});
  ctx.ranges().Assume(indices, {0, std::max(boxes.bound - 1.0, 0.0)});
  ctx.SetOutput(0, {indices, {size}});
  if (node.num_outputs() == 3)
    ctx.SetOutput(1, {Collapse(taken.scores, {0, 1}), {size}});
  if (node.num_outputs() > 1) {
    node.SetOutput(node.num_outputs() - 1,
                   ctx.AtMost(count, problem.limit.bound).value);
  }
  return absl::OkStatus();
}

// A group for each image and class. Then each image keeps the best of all.
absl::Status CombinedRule(DynamicContext& ctx) {
  const KernelContext& node = ctx.node();
  const PaddedArray given = ctx.Input(0);
  const PaddedArray scores = ctx.Input(1);
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(given, 4, "boxes"));
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(scores, 3, "scores"));
  if (scores.sizes[2].is_dynamic)
    return DynamicContext::RefuseSize(1, scores.sizes, 2);
  const Sizes box_sizes = JoinSizes({scores.sizes, {ctx.Fixed(4)}});
  Sizes own_sizes = box_sizes;
  // The classes may share their boxes.
  if (given.sizes[2].is_dynamic || given.sizes[2].bound == 1)
    own_sizes[2] = given.sizes[2];
  HLOPIPE_RETURN_IF_ERROR(CommonSizes(given.sizes, own_sizes).status());
  const Size& batch = scores.sizes[0];
  const int64_t images = batch.bound;
  const int64_t count = scores.sizes[1].bound;
  const int64_t classes = scores.sizes[2].bound;
  const auto grouped = [&](XlaOp x) {
    return Collapse(
        Transpose(x, JoinDims({{0, 2, 1}, Sequence(x.rank() - 3, 3)})), {0, 1});
  };
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t per_class, node.ConstantInt(2));
  HLOPIPE_ASSIGN_OR_RETURN(int64_t total, node.ConstantInt(3));
  if (per_class <= 0 || total <= 0)
    return InvalidArgument(
        "the limits on the number of boxes must be positive");
  if (node.Attr<bool>("pad_per_class"))
    total = std::min(total, per_class * classes);
  const XlaOp all_boxes = BroadcastTo(
      Stretched(ctx, {Fitted(given, own_sizes), own_sizes}, box_sizes),
      BoundsOf(box_sizes));
  const XlaOp is_inside = IsInside(scores.sizes, 0) & IsInside(scores.sizes, 1);
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  Problem problem = {.scores = grouped(scores.data),
                     .is_candidate = grouped(is_inside),
                     .geometry = grouped(all_boxes),
                     .limit = ctx.Fixed(std::min(per_class, count))};
  HLOPIPE_ASSIGN_OR_RETURN(problem.overlap_threshold,
                           ScalarInput(node, 4, kF32));
  HLOPIPE_ASSIGN_OR_RETURN(problem.score_threshold, ScalarInput(node, 5, kF32));
  HLOPIPE_ASSIGN_OR_RETURN(const Chosen taken, Suppress(problem));

  const int64_t slots = classes * problem.limit.bound;
  const XlaOp is_taken = Lt(IndicesLike(taken.scores, 1), taken.counts, {0});
  const XlaOp order = internal::Resized(
      ArgSort(Reshape(Select(is_taken, -taken.scores, kNan), {images, slots})),
      {images, std::min(total, slots)});
  const XlaOp found =
      Min(SumOver(Reshape(taken.counts, {images, classes}), {1}), total);
  const XlaOp is_found = Lt(IndicesLike(order, 1), found, {0});
  XlaOp boxes =
      GatherAlong(problem.geometry, taken.indices, 1, /*batch_dims=*/1);
  if (node.Attr<bool>("clip_boxes")) boxes = Clamp(0, boxes, 1);
  const XlaOp labels = Iota(
      ctx.builder(),
      ctx.builder()->MakeShape(kF32, {images, classes, problem.limit.bound}),
      1);
  const XlaOp lists[] = {Reshape(boxes, {images, slots, 4}),
                         Reshape(taken.scores, {images, slots}),
                         Reshape(labels, {images, slots})};
  for (int i = 0; i < 3; ++i) {
    const XlaOp best = GatherAlong(lists[i], order, 1, /*batch_dims=*/1);
    Sizes sizes = {batch, ctx.Fixed(total)};
    if (i == 0) sizes.push_back(box_sizes.back());
    ctx.SetOutput(
        i, {Select(BroadcastInDim(is_found, best.dims(), {0, 1}), best, 0),
            sizes});
  }
  ctx.SetOutput(3, {found, {batch}});
  return absl::OkStatus();
}

}  // namespace

void AddSuppressionRules(KernelRegistry& kernels) {
  kernels.AddSizeRule({"NonMaxSuppression", "NonMaxSuppressionV2",
                       "NonMaxSuppressionV3", "NonMaxSuppressionV4",
                       "NonMaxSuppressionV5", "NonMaxSuppressionWithOverlaps"},
                      SuppressionRule);
  kernels.AddSizeRule({"CombinedNonMaxSuppression"}, CombinedRule);
}

}  // namespace hlopipe::size_rules
