// The dimension map of each opcode.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/shape.h"
#include "hlo/ops/collective.h"
#include "hlo/ops/dimension_map.h"
#include "hlo/ops/dot.h"
#include "hlo/ops/element_taken.h"
#include "hlo/ops/gather_scatter.h"
#include "hlo/ops/reduction.h"
#include "hlo/ops/window.h"

namespace hlopipe {
namespace {

using enum FactorKind;
using enum Opcode;
using Builder = DimensionMap::Builder;
using Place = Builder::Place;
using Places = absl::InlinedVector<Place, 4>;

// --- Dimensions that keep their number.

// Dimension `dim` of each array that has it, the results first.
Places Everywhere(const Builder& map, int64_t dim) {
  Places places;
  for (size_t i = 0; i < map.results().size(); ++i) {
    if (dim < map.results()[i].shape.rank())
      places.push_back(map.result(i, dim));
  }
  for (size_t i = 0; i < map.operands().size(); ++i) {
    if (dim < map.operands()[i].shape.rank())
      places.push_back(map.operand(i, dim));
  }
  return places;
}

// Gives all arrays but scalars one factor for each dimension of the result.
void Aligned(Builder& map, absl::FunctionRef<FactorKind(int64_t)> kind_of) {
  for (int64_t dim = 0; dim < map.results()[0].shape.rank(); ++dim)
    map.Add(kind_of(dim), Everywhere(map, dim));
}

// The same, where all but `dims` pass through.
void AlignedExcept(Builder& map, Dims dims, FactorKind kind) {
  Aligned(map, [&](int64_t dim) {
    return absl::c_linear_search(dims, dim) ? kind : kPassThrough;
  });
}

// The same, where what does not pass through is permuted.
void AlignedOrPermuted(Builder& map, absl::FunctionRef<bool(int64_t)> passes) {
  Aligned(map, [&](int64_t dim) {
    return passes(dim) ? kPassThrough : kPermutation;
  });
}

// The first `count` dimensions pass through all arrays.
void Batched(Builder& map, int64_t count) {
  for (int64_t dim = 0; dim < count; ++dim)
    map.Add(kPassThrough, Everywhere(map, dim));
}

// Each of the first `count` operand arrays passes through to a result of its
// own, as in a tuple.
void ArrayByArray(Builder& map, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    for (int64_t dim = 0; dim < map.operands()[i].shape.rank(); ++dim)
      map.Add(kPassThrough, {map.operand(i, dim), map.result(i, dim)});
  }
}

// --- Movement.

void MapBroadcast(const Instruction* broadcast, Builder& map) {
  const Dims targets = broadcast->dimensions();
  for (int64_t dim = 0; dim < broadcast->shape().rank(); ++dim) {
    Places places = {map.result(0, dim)};
    if (const auto found = absl::c_find(targets, dim); found != targets.end())
      places.push_back(map.operand(0, found - targets.begin()));
    map.Add(kPassThrough, places);
  }
}

void MapTranspose(const Instruction* transpose, Builder& map) {
  const Dims sources = transpose->dimensions();
  for (int64_t dim = 0; dim < std::ssize(sources); ++dim)
    map.Add(kPassThrough, {map.result(0, dim), map.operand(0, sources[dim])});
}

// Hands out the dimensions of one side of a reshape factor by factor, from the
// major end.
class ReshapeCursor {
 public:
  ReshapeCursor(Dims sizes, size_t array) : sizes_(sizes), place_{array, -1} {
    SkipUsedDims();
  }

  // What remains of the current dimension; 1 only at the end.
  int64_t left() const { return left_; }
  // The product of all factors so far.
  int64_t taken() const { return taken_; }

  // `size` divides left().
  Place Take(int64_t size) {
    const Place place = place_;
    left_ /= size;
    taken_ *= size;
    SkipUsedDims();
    return place;
  }

 private:
  void SkipUsedDims() {
    while (left_ == 1 && place_.dim + 1 < std::ssize(sizes_))
      left_ = sizes_[++place_.dim];
  }

  Dims sizes_;
  Place place_;
  int64_t left_ = 1;
  int64_t taken_ = 1;
};

// Think of an element's row-major position as a number with a digit for each
// factor. The sides share a digit only if those before it have the same product
// on both. So [6,4] -> [4,6] is [(i=2,3),(2,j=2)] -> [(i=2,2),(3,j=2)].
void MapReshape(const Instruction* reshape, Builder& map) {
  if (reshape->shape().is_empty_array()) return;
  ReshapeCursor from(reshape->operand(0)->shape().dims(),
                     map.operand(0, 0).array);
  ReshapeCursor to(reshape->shape().dims(), map.result(0, 0).array);
  const auto take_alone = [&](ReshapeCursor& side, int64_t size) {
    if (size > 1) map.Add(kNeedsReplication, size, {side.Take(size)});
  };
  while (from.left() > 1 || to.left() > 1) {
    if (from.taken() == to.taken()) {
      if (const int64_t size = std::gcd(from.left(), to.left()); size > 1) {
        map.Add(kPassThrough, size, {from.Take(size), to.Take(size)});
      } else {
        take_alone(from, from.left());
      }
      continue;
    }
    // They can meet again at a common multiple, if each has a cut there.
    const int64_t meeting = std::lcm(from.taken(), to.taken());
    if (from.left() % (meeting / from.taken()) != 0) {
      take_alone(from, from.left());
    } else if (to.left() % (meeting / to.taken()) != 0) {
      take_alone(to, to.left());
    } else {
      take_alone(from, meeting / from.taken());
      take_alone(to, meeting / to.taken());
    }
  }
}

// A start is clamped to 0 in a dimension that is taken whole.
void MapDynamicSlice(const Instruction* slice, Builder& map) {
  for (int64_t dim = 0; dim < slice->shape().rank(); ++dim) {
    if (slice->shape().dim(dim) == slice->operand(0)->shape().dim(dim))
      map.Add(kPassThrough, {map.result(0, dim), map.operand(0, dim)});
  }
}

void MapDynamicUpdateSlice(const Instruction* update, Builder& map) {
  for (int64_t dim = 0; dim < update->shape().rank(); ++dim) {
    if (update->shape().dim(dim) == update->operand(1)->shape().dim(dim)) {
      map.Add(kPassThrough,
              {map.result(0, dim), map.operand(0, dim), map.operand(1, dim)});
    } else {
      map.Add(kNeedsReplication, {map.result(0, dim), map.operand(0, dim)});
    }
  }
}

void MapGatherOrScatter(GatherScatterView view, Builder& map) {
  const GatherScatterRoles roles = view.roles();
  const bool is_gather = view.updates().empty();
  const size_t count = view.operands().size();
  // The results of a scatter run in step with its operands.
  const auto in_operand = [&](int64_t dim, Places places = {}) {
    for (size_t i = 0; i < count; ++i) {
      places.push_back(map.operand(i, dim));
      if (!is_gather) places.push_back(map.result(i, dim));
    }
    return places;
  };
  const auto in_stack = [&](int64_t dim) {
    if (is_gather) return Places{map.result(0, dim)};
    Places places;
    for (size_t i = 0; i < count; ++i)
      places.push_back(map.operand(count + 1 + i, dim));
    return places;
  };

  for (size_t i = 0; i < roles.batch.size(); ++i) {
    Places places = in_stack(roles.batch[i]);
    places.push_back(map.operand(count, roles.indices_batch[i]));
    const auto paired =
        absl::c_find(roles.indices_batching, roles.indices_batch[i]);
    if (paired == roles.indices_batching.end()) {
      map.Add(is_gather ? kPassThrough : kReduction, places);
    } else {
      const int64_t dim =
          roles.operand_batching[paired - roles.indices_batching.begin()];
      map.Add(kPassThrough, in_operand(dim, places));
    }
  }
  for (size_t i = 0; i < roles.window.size(); ++i) {
    const int64_t dim = roles.spanned[i];
    const Places window = in_stack(roles.window[i]);
    if (view.stack_shape().dim(roles.window[i]) ==
        view.operand_shape().dim(dim)) {
      map.Add(kPassThrough, in_operand(dim, window));
    } else {
      map.Add(kNeedsReplication, in_operand(dim));
      map.Add(kNeedsReplication, window);
    }
  }
  for (const int64_t dim : roles.collapsed)
    map.Add(kNeedsReplication, in_operand(dim));
}

// --- Products.

// One dimension of a dot, as the sides have it and the result.
struct DotDim {
  std::optional<int64_t> lhs, rhs;
  std::optional<Place> result;
};

// The scales have an element for each block of a dimension. Blocks may be cut
// apart, and so may their insides if both sides have the same blocks.
void AddScaledDim(const Instruction* dot, const DotDim& dim, FactorKind kind,
                  const Places& places, Builder& map) {
  const int64_t size = dim.lhs ? dot->operand(0)->shape().dim(*dim.lhs)
                               : dot->operand(1)->shape().dim(*dim.rhs);
  Places with_scales = places;
  int64_t blocks = size;
  int64_t most_blocks = 1;
  for (size_t side = 0; side < 2; ++side) {
    const std::optional<int64_t> at = side == 0 ? dim.lhs : dim.rhs;
    const Shape scales = dot->operand(2 + side)->shape();
    if (!at || scales.is_scalar() || scales.dim(*at) == 1 || size == 0)
      continue;
    with_scales.push_back(map.operand(2 + side, *at));
    blocks = std::gcd(blocks, scales.dim(*at));
    most_blocks = std::max(most_blocks, scales.dim(*at));
  }
  map.Add(kind, blocks, with_scales);
  if (blocks != size)
    map.Add(blocks == most_blocks ? kind : kNeedsReplication, size / blocks,
            places);
}

void AddDotDim(DotView view, const DotDim& dim, Builder& map) {
  const Instruction* dot = view.instruction();
  FactorKind kind = dim.result ? kPassThrough : kReduction;
  Places places;
  if (dim.lhs) places.push_back(map.operand(0, *dim.lhs));
  if (dim.rhs) places.push_back(map.operand(1, *dim.rhs));
  if (dim.result) places.push_back(*dim.result);
  if (dot->is(kScaledDot)) return AddScaledDim(dot, dim, kind, places, map);
  if (dot->is(kRaggedDot) && dim.lhs) {
    if (dim.lhs == view.ragged_dim()) kind = kNeedsReplication;
    const DimVector listed = view.DimsOfGroupSizes();
    const auto found = absl::c_find(listed, *dim.lhs);
    if (dot->operand(2)->shape().rank() > 1 && found != listed.end())
      places.push_back(map.operand(2, found - listed.begin()));
  }
  map.Add(kind, places);
}

void MapDot(DotView dot, Builder& map) {
  const DotOperand lhs = dot.lhs(), rhs = dot.rhs();
  int64_t next = 0;
  const auto in_result = [&] { return map.result(0, next++); };
  if (dot.instruction()->is(kRaggedDot)) {
    Places groups = {map.operand(2, map.operands()[2].shape.rank() - 1)};
    for (const int64_t dim : rhs.groups) groups.push_back(map.operand(1, dim));
    if (absl::c_linear_search(lhs.contracting, dot.ragged_dim()))
      groups.push_back(in_result());
    map.Add(kNeedsReplication, groups);
  }
  for (size_t i = 0; i < lhs.batch.size(); ++i)
    AddDotDim(dot, {lhs.batch[i], rhs.batch[i], in_result()}, map);
  for (const int64_t dim : lhs.free)
    AddDotDim(dot, {.lhs = dim, .result = in_result()}, map);
  for (const int64_t dim : rhs.free)
    AddDotDim(dot, {.rhs = dim, .result = in_result()}, map);
  for (size_t i = 0; i < lhs.contracting.size(); ++i)
    AddDotDim(dot, {lhs.contracting[i], rhs.contracting[i]}, map);
}

// The kernel's spatial dimensions are summed over too, but each part of them
// meets the input at another offset. So they are left to need replication.
void MapConvolution(ConvolutionView view, Builder& map) {
  const ConvolutionView::ImageRoles input = view.input(),
                                    output = view.output();
  const ConvolutionView::KernelRoles kernel = view.kernel();
  const Shape result = view.instruction()->shape();
  const Place kernel_outputs = map.operand(1, kernel.output_feature),
              result_features = map.result(0, output.feature);
  const int64_t groups = view.feature_groups() * view.batch_groups();
  if (groups > 1) {
    const int64_t split = view.batch_groups() > 1 ? input.batch : input.feature;
    map.Add(kPassThrough, groups,
            {map.operand(0, split), kernel_outputs, result_features});
  }
  map.Add(kPassThrough,
          {map.result(0, output.batch), map.operand(0, input.batch)});
  for (size_t i = 0; i < input.spatial.size(); ++i) {
    map.Add(
        view.window().IsPointwise(i) ? kPassThrough : kPermutation,
        {map.result(0, output.spatial[i]), map.operand(0, input.spatial[i])});
  }
  map.Add(kPassThrough, result.dim(output.feature) / groups,
          {kernel_outputs, result_features});
  map.Add(kReduction, {map.operand(1, kernel.input_feature),
                       map.operand(0, input.feature)});
}

// --- Other mathematics.

void MapReduce(ReductionView reduce, Builder& map) {
  const DimVector kept = reduce.kept_dims();
  for (int64_t dim = 0; dim < reduce.inputs()[0]->shape().rank(); ++dim) {
    const auto found = absl::c_find(kept, dim);
    Places places;
    for (size_t i = 0; i < reduce.inputs().size(); ++i) {
      places.push_back(map.operand(i, dim));
      if (found != kept.end())
        places.push_back(map.result(i, found - kept.begin()));
    }
    map.Add(found != kept.end() ? kPassThrough : kReduction, places);
  }
}

// Each array is like the input, or has one element for each feature. Only
// inference is given the statistics of the other dimensions.
void MapBatchNorm(const Instruction* norm, Builder& map) {
  const int64_t feature = norm->Get(field::kFeatureIndex);
  const int64_t rank = norm->operand(0)->shape().rank();
  for (int64_t dim = 0; dim < rank; ++dim) {
    Places places;
    const auto add = [&](Shape shape, Place place) {
      if (shape.rank() == rank) {
        places.push_back(place);
      } else if (dim == feature) {
        places.push_back({place.array, 0});
      }
    };
    for (size_t i = 0; i < map.operands().size(); ++i)
      add(map.operands()[i].shape, map.operand(i, dim));
    for (size_t i = 0; i < map.results().size(); ++i)
      add(map.results()[i].shape, map.result(i, dim));
    const bool passes = dim == feature || norm->is(kBatchNormInference);
    map.Add(passes ? kPassThrough : kNeedsReplication, places);
  }
}

void MapFft(const Instruction* fft, Builder& map) {
  const Shape input = fft->operand(0)->shape();
  const int64_t batch = input.rank() - std::ssize(fft->Get(field::kFftLength));
  Batched(map, batch);
  // A real signal is longer than its spectrum.
  for (int64_t dim = batch; dim < input.rank(); ++dim) {
    if (input.dim(dim) == fft->shape().dim(dim))
      map.Add(kNeedsReplication, Everywhere(map, dim));
  }
}

// Each column of the right-hand side is solved for by itself, or each row.
void MapTriangularSolve(const Instruction* solve, Builder& map) {
  const int64_t rows = solve->shape().rank() - 2;
  const int64_t solved = solve->Get(field::kLeftSide) ? rows : rows + 1;
  Batched(map, rows);
  for (const int64_t dim : {rows, rows + 1}) {
    map.Add(dim == solved ? kNeedsReplication : kPassThrough,
            {map.result(0, dim), map.operand(1, dim)});
  }
}

// What becomes of the other dimensions is up to the callee.
void MapScan(const Instruction* scan, Builder& map) {
  const size_t carries = scan->Get(field::kNumCarries);
  const int64_t dim = scan->dimensions()[0];
  const size_t outputs =
      (scan->shape().is_tuple() ? scan->shape().elements().size() : 1) -
      carries;
  Places places;
  for (size_t i = 0; i < scan->num_operands() - carries; ++i)
    places.push_back(map.operand(i, dim));
  for (size_t i = 0; i < outputs; ++i) places.push_back(map.result(i, dim));
  map.Add(kNeedsReplication, places);
}

// --- Collectives. All devices are taken to cut the same piece.

// One dimension of one array, before and after the exchange.
void AddExchangedDim(CollectiveView view, const Places& sent, int64_t sent_size,
                     Place received, int64_t received_size, Builder& map) {
  const bool is_along = view.dimension() == received.dim;
  Places all = sent;
  all.push_back(received);
  if (is_along && view.kind() == kAllToAll)
    return map.Add(kNeedsReplication, all);
  if (sent_size == received_size) return map.Add(kPassThrough, all);
  // The longer side has a part for each device, one after the other.
  const int64_t part = std::min(sent_size, received_size);
  map.Add(kNeedsReplication, std::max(sent_size, received_size) / part,
          sent_size > part ? sent : Places{received});
  map.Add(kPassThrough, part, all);
}

void MapCollective(CollectiveView view, Builder& map) {
  if (view.kind() == kAllToAll && !view.dimension())
    return AlignedExcept(map, {}, kPassThrough);
  // Some starts yield their operands again, ahead of the results.
  const Shape shape = view.instruction()->shape();
  const size_t held =
      shape == view.result_shape() ? 0 : shape.element(0).leaf_count();
  size_t count = 0;
  for (const Instruction* data : view.data())
    count += data->shape().leaf_count();
  for (size_t i = 0; i < count; ++i) {
    const Shape before = map.operands()[i].shape,
                after = map.results()[held + i].shape;
    for (int64_t dim = 0; dim < before.rank(); ++dim) {
      Places sent = {map.operand(i, dim)};
      if (held > 0) sent.push_back(map.result(i, dim));
      AddExchangedDim(view, sent, before.dim(dim), map.result(held + i, dim),
                      after.dim(dim), map);
    }
  }
}

// It moves runs of whole rows from its first operand into its second.
void MapRaggedAllToAll(const Instruction* exchange, Builder& map) {
  const Shape input = exchange->operand(0)->shape();
  for (int64_t dim = 0; dim < input.rank(); ++dim) {
    Places places = {map.result(0, dim), map.operand(1, dim)};
    const bool passes = dim > 0 && input.dim(dim) == exchange->shape().dim(dim);
    if (passes) places.push_back(map.operand(0, dim));
    map.Add(passes ? kPassThrough : kNeedsReplication, places);
  }
}

// It yields the copy, its operand and a context.
void MapCopyStart(Builder& map) {
  const size_t count = map.operands().size();
  for (size_t i = 0; i < count; ++i) {
    for (int64_t dim = 0; dim < map.operands()[i].shape.rank(); ++dim) {
      map.Add(kPassThrough, {map.operand(i, dim), map.result(i, dim),
                             map.result(count + i, dim)});
    }
  }
}

// --- The custom calls that XLA itself defines. Nothing has checked their
// shapes.

// These work element by element, or only say where their operand is to be.
constexpr std::string_view kPointwiseTargets[] = {
    "InspectSharding", "LayoutConstraint",
    "MoveToDevice",    "MoveToHost",
    "X64Combine",      "X64SplitHigh",
    "X64SplitLow",     "annotate_device_placement",
    "mhlo.erf"};

// Whether there are only arrays, with the first `count` dimensions of `like`.
bool AllBeginLike(absl::Span<const DimensionMap::Array> arrays, Shape like,
                  int64_t count) {
  return absl::c_all_of(arrays, [&](const DimensionMap::Array& array) {
    return array.shape.is_array() && array.shape.rank() == like.rank() &&
           array.shape.dims().first(count) == like.dims().first(count);
  });
}

void MapTopK(Builder& map) {
  const int64_t last = map.operands()[0].shape.rank() - 1;
  Batched(map, last);
  map.Add(kNeedsReplication, {map.result(0, last), map.result(1, last)});
}

bool MapCustomCall(const Instruction* call, Builder& map) {
  if (map.operands().empty() || map.results().empty()) return false;
  const std::string_view target = call->Get(field::kCustomCallTarget);
  const Shape input = map.operands()[0].shape;
  if (absl::c_linear_search(kPointwiseTargets, target) &&
      AllBeginLike(map.operands(), input, input.rank()) &&
      AllBeginLike(map.results(), input, input.rank())) {
    Batched(map, input.rank());
    return true;
  }
  if (target == "TopK" && map.operands().size() == 1 && input.rank() > 0 &&
      map.results().size() == 2 &&
      map.results()[0].shape.dims() == map.results()[1].shape.dims() &&
      AllBeginLike(map.results(), input, input.rank() - 1)) {
    MapTopK(map);
    return true;
  }
  return false;
}

// --- By opcode.

bool HasUnboundedSize(absl::Span<const DimensionMap::Array> arrays) {
  return absl::c_any_of(arrays, [](const DimensionMap::Array& array) {
    return absl::c_linear_search(array.shape.dims(), kUnboundedSize);
  });
}

// Whether it has a form that the map of its opcode does not cover.
bool IsIrregular(const Instruction* instruction, const Builder& map) {
  const Properties properties = instruction->properties();
  if (properties.Has(Field::kUnknownFields) ||
      properties.Has(Field::kSparsityConfig) ||
      properties.Has(Field::kPermuteSliceSizes) ||
      HasUnboundedSize(map.operands()) || HasUnboundedSize(map.results()))
    return true;
  // Which elements a dynamic reshape puts together is known only at run time.
  if (instruction->is(kReshape))
    return instruction->shape().is_dynamic() ||
           instruction->operand(0)->shape().is_dynamic();
  return instruction->is(kRaggedDot) &&
         !DotView(instruction).HasFittingGroupSizes();
}

// False if the opcode does not tell.
bool AddFactors(const Instruction* instruction, Builder& map) {
  const Opcode opcode = instruction->opcode();
  const Dims dimensions = instruction->dimensions();
  if (IsElementwise(opcode) || opcode == kMap) {
    AlignedExcept(map, {}, kPassThrough);
    return true;
  }
  if (ForwardsOperand(opcode) || ElementTaken(instruction) ||
      opcode == kTuple || opcode == kAllReduceDone) {
    ArrayByArray(map, map.results().size());
    return true;
  }
  switch (opcode) {
    case kAfterAll:
    case kPartitionId:
    case kReplicaId:
      break;  // They have no dimensions.
    case kAllGather:
    case kAllGatherStart:
    case kAllReduce:
    case kAllReduceStart:
    case kAllToAll:
    case kCollectiveBroadcast:
    case kCollectivePermute:
    case kCollectivePermuteStart:
    case kReduceScatter:
      MapCollective(CollectiveView(instruction), map);
      break;
    case kBatchNormGrad:
    case kBatchNormInference:
    case kBatchNormTraining:
      MapBatchNorm(instruction, map);
      break;
    case kBitcastConvert:  // The narrower type has one more dimension.
      Batched(map, std::min(instruction->shape().rank(),
                            instruction->operand(0)->shape().rank()));
      break;
    case kBroadcast:
      MapBroadcast(instruction, map);
      break;
    case kCholesky:
      AlignedExcept(map, Sequence(2, instruction->shape().rank() - 2),
                    kNeedsReplication);
      break;
    case kConcatenate:
    case kReverse:
      AlignedExcept(map, dimensions, kPermutation);
      break;
    case kConstant:
      for (size_t i = 0; i < map.results().size(); ++i) {
        for (int64_t dim = 0; dim < map.results()[i].shape.rank(); ++dim)
          map.Add(kPermutation, {map.result(i, dim)});
      }
      break;
    case kConvolution:
      MapConvolution(ConvolutionView(instruction), map);
      break;
    case kCopyStart:
      MapCopyStart(map);
      break;
    case kCustomCall:
      return MapCustomCall(instruction, map);
    case kDot:
    case kRaggedDot:
    case kScaledDot:
      MapDot(DotView(instruction), map);
      break;
    case kDynamicSlice:
      MapDynamicSlice(instruction, map);
      break;
    case kDynamicUpdateSlice:
      MapDynamicUpdateSlice(instruction, map);
      break;
    case kFft:
      MapFft(instruction, map);
      break;
    case kGather:
    case kScatter:
      MapGatherOrScatter(GatherScatterView(instruction), map);
      break;
    case kGetDimensionSize:
      for (const int64_t dim :
           OtherDims(instruction->operand(0)->shape().rank(), dimensions))
        map.Add(kPassThrough, {map.operand(0, dim)});
      break;
    case kIota:
      AlignedExcept(map, {instruction->Get(field::kIotaDimension)},
                    kPermutation);
      break;
    case kPad:
      AlignedOrPermuted(map, [&](int64_t dim) {
        return instruction->Get(field::kPadding)[dim] == PaddingDim{};
      });
      break;
    case kRaggedAllToAll:
      MapRaggedAllToAll(instruction, map);
      break;
    case kReduce:
      MapReduce(ReductionView(instruction), map);
      break;
    case kReduceWindow:
    case kSelectAndScatter:
      AlignedOrPermuted(map, [&](int64_t dim) {
        return WindowView(instruction).IsPointwise(dim);
      });
      break;
    case kReshape:
      MapReshape(instruction, map);
      break;
    case kRng:
    case kRngBitGenerator:
    case kRngGetAndUpdateState:
      break;  // Pieces that were drawn apart would all be the same.
    case kScan:
      MapScan(instruction, map);
      break;
    case kSetDimensionSize:
    case kSort:
      AlignedExcept(map, dimensions, kNeedsReplication);
      break;
    case kSlice:
      AlignedOrPermuted(map, [&](int64_t dim) {
        return instruction->shape().dim(dim) ==
               instruction->operand(0)->shape().dim(dim);
      });
      break;
    case kTopK:
      MapTopK(map);
      break;
    case kTranspose:
      MapTranspose(instruction, map);
      break;
    case kTriangularSolve:
      MapTriangularSolve(instruction, map);
      break;
    default:
      return false;
  }
  return true;
}

}  // namespace

DimensionMap DimensionMap::Of(const Instruction* instruction) {
  // With unknown fields, the verifier has not checked that there is a tuple.
  const std::optional<int64_t> element =
      instruction->properties().Has(Field::kUnknownFields)
          ? std::nullopt
          : ElementTaken(instruction);
  Builder map = element ? Builder(instruction, *element) : Builder(instruction);
  if (IsIrregular(instruction, map) || !AddFactors(instruction, map))
    return std::move(map).BuildOpaque();
  return std::move(map).Build();
}

}  // namespace hlopipe
