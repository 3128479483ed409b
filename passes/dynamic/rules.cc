#include "passes/dynamic/rules.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/arrays.h"
#include "passes/core/markers.h"
#include "passes/core/rewriter.h"

namespace hlopipe::dynamic_internal {
namespace {

using enum FactorKind;
using enum Opcode;

// --- Sizes that are read or given.

XlaOp SetSize(Site& site) {
  const Padded& x = site.operands[0];
  const int64_t dim = site.old->dimensions()[0];
  const XlaOp size = site.operands[1].array;
  site.results[0] = x.sizes;
  site.results[0][dim] = size;
  // It may grow, and then gains zeros.
  return size.IsIdenticalTo(x.sizes[dim]) ? x.array : ZeroPadding(x, {dim});
}

XlaOp PadToStatic(Site& site) {
  const Padded& x = site.operands[0];
  std::vector<XlaOp> parts = {ZeroPadding(x, Sequence(x.array.rank()))};
  for (int64_t dim = 0; dim < x.array.rank(); ++dim)
    parts.push_back(x.Size(dim));
  return Tuple(&site.builder, parts);
}

XlaOp SliceToDynamic(Site& site) {
  const Padded& x = site.operands[0];
  for (int64_t dim = 0; dim < x.array.rank(); ++dim) {
    if (site.old->shape().is_dynamic_dim(dim))
      site.results[0][dim] = site.operands[1 + dim].array;
  }
  return ZeroPadding(x, Sequence(x.array.rank()));
}

// --- Operands that meet.

// As in XLA, a dynamic dimension whose size turns out to be 1 is repeated to
// match another dynamic one.
void RepeatSingleElements(Site& site, int64_t dim) {
  std::vector<Padded*> dynamic;
  for (Padded& x : site.operands) {
    if (x.array.rank() > 0 && x.is_dynamic(dim)) dynamic.push_back(&x);
  }
  const auto is_like_first = [&](const Padded* x) {
    return x->sizes[dim].IsIdenticalTo(dynamic[0]->sizes[dim]);
  };
  if (site.old->shape().dim(dim) <= 1 || absl::c_all_of(dynamic, is_like_first))
    return;
  const XlaOp one = Int(&site.builder, 1);
  XlaOp common;
  for (Padded* x : dynamic) {
    const XlaOp size = x->sizes[dim], repeats = Eq(size, one);
    common = common.valid()
                 ? Select(repeats, common,
                          Select(Eq(common, one), size, Min(common, size)))
                 : size;
    const XlaOp first =
        BroadcastInDim(SliceAt(x->array, dim, 0), x->array.dims(),
                       OtherDims(x->array.rank(), {dim}));
    x->array = Select(repeats, first, x->array);
  }
  for (Padded* x : dynamic) x->sizes[dim] = common;
}

void ShareSizes(Site& site) {
  for (const SharedSize& shared : site.shared) {
    XlaOp size;
    for (const auto [array, dim] : shared.operands)
      size = Smaller(size, site.operands[array].sizes[dim]);
    for (const auto [array, dim] : shared.operands)
      site.operands[array].sizes[dim] = size;
    for (const auto [array, dim] : shared.results)
      site.results[array][dim] = size;
  }
}

// Fails for a dynamic dimension that the operation cuts into groups or blocks.
absl::Status ExpectWholeDims(const Site& site) {
  std::vector<DimVector> whole(site.operands.size());
  for (const SharedSize& shared : site.shared) {
    for (const auto [array, dim] : shared.operands) whole[array].push_back(dim);
  }
  for (size_t i = 0; i < whole.size(); ++i) {
    HLOPIPE_RETURN_IF_ERROR(site.ExpectStatic(
        i, OtherDims(site.operands[i].array.rank(), whole[i])));
  }
  return absl::OkStatus();
}

// For an operation in which junk only ever gives junk.
XlaOpOr PassSizesThrough(Site& site) {
  for (const FactorKind kind : {kReduction, kPermutation, kNeedsReplication})
    HLOPIPE_RETURN_IF_ERROR(site.ExpectStatic(kind));
  return site.Copy();
}

// --- By opcode.

using Rule = XlaOpOr (*)(Site&);

Rule RuleFor(const Instruction* instruction) {
  // clang-format off
  switch (instruction->opcode()) {
    case kAllGather: return PadAllGather;
    case kAllGatherStart: return PadAllGatherStart;
    case kAllToAll: return PadAllToAll;
    case kBatchNormGrad:
    case kBatchNormTraining: return PadBatchNorm;
    case kCholesky:
    case kTriangularSolve: return PadMatrixOperation;
    case kConcatenate: return PadConcatenate;
    case kConvolution: return PadConvolution;
    case kDot:
    case kRaggedDot:
    case kScaledDot: return PadDot;
    case kDynamicSlice: return PadDynamicSlice;
    case kDynamicUpdateSlice: return PadDynamicUpdateSlice;
    case kFft: return PadFft;
    case kGather: return PadGather;
    case kPad: return PadPad;
    case kReduce: return PadReduce;
    case kReduceScatter: return PadReduceScatter;
    case kReduceWindow: return PadReduceWindow;
    case kReverse: return PadReverse;
    case kScatter: return PadScatter;
    case kSelectAndScatter: return PadSelectAndScatter;
    case kSlice: return PadSlice;
    case kSort: return PadSort;
    case kTopK: return PadTopK;
    case kRaggedAllToAll:
    case kScan: return nullptr;
    case kCustomCall:
      return instruction->Get(field::kCustomCallTarget) == "TopK"
                 ? PadTopK : PassSizesThrough;
    default: return PassSizesThrough;
  }
  // clang-format on
}

// For those of which the dimension map does not tell.
std::optional<XlaOpOr> PadWithoutMap(Site& site) {
  const Instruction* old = site.old;
  switch (old->opcode()) {
    case kDynamicReshape:
      return PadDynamicReshape(site);
    case kGetDimensionSize:
      return site.operands[0].Size(old->dimensions()[0]);
    case kReshape:
      return PadReshape(site);
    case kSetDimensionSize:
      return SetSize(site);
    case kCustomCall:
      if (IsPadToStatic(old->spec())) return PadToStatic(site);
      if (IsSliceToDynamic(old->spec())) return SliceToDynamic(site);
      if (!IsShardingConstraint(old) || old->num_operands() != 1) break;
      if (old->shape().leaf_count() == 0) return site.Copy();
      if (old->shape().dims() != site.operands[0].array.dims()) break;
      site.results[0] = site.operands[0].sizes;
      return site.Copy();
    default:
      break;
  }
  return std::nullopt;
}

}  // namespace

XlaOpOr PadInstruction(Site& site) {
  if (std::optional<XlaOpOr> result = PadWithoutMap(site))
    return *std::move(result);
  const Instruction* old = site.old;
  std::optional<std::vector<SharedSize>> shared = SharedSizes(old);
  const Rule rule = RuleFor(old);
  if (!shared || rule == nullptr) {
    if (!old->is(kCustomCall))
      return Unimplemented(old->opcode(), " must have static shapes");
    return Unimplemented("nothing tells what \"",
                         old->Get(field::kCustomCallTarget),
                         "\" does with dynamic sizes");
  }
  site.shared = *std::move(shared);
  if (IsElementwise(old->opcode())) {
    for (int64_t dim = 0; dim < old->shape().rank(); ++dim)
      RepeatSingleElements(site, dim);
  }
  ShareSizes(site);
  if (!old->is(kReduceScatter)) HLOPIPE_RETURN_IF_ERROR(ExpectWholeDims(site));
  return rule(site);
}

// --- Site.

std::vector<XlaOp> Site::Arrays() const {
  std::vector<XlaOp> arrays;
  for (const Padded& operand : operands) arrays.push_back(operand.array);
  return arrays;
}

XlaOp Site::Copy() const { return CopyWith(Arrays()); }

XlaOp Site::CopyWith(XlaOps arrays, const XlaComputation& callee) const {
  std::vector<Instruction*> instructions;
  for (const XlaOp array : arrays)
    instructions.push_back(builder.InstructionOf(array));
  InstructionSpec copy = spec;
  copy.operands = instructions;
  Computation* const callees[] = {callee.computation()};
  if (!callee.IsNull()) copy.callees = callees;
  return builder.ValueOf(rewriter.CopyAs(old, copy));
}

DimVector Site::DynamicDims(size_t operand, FactorKind kind) const {
  DimVector dims;
  for (const SharedSize& size : shared) {
    for (const auto [array, dim] : size.operands) {
      if (size.kind == kind && array == operand &&
          operands[array].is_dynamic(dim))
        dims.push_back(dim);
    }
  }
  return dims;
}

absl::Status Site::ExpectStatic(size_t operand, Dims dims) const {
  const DimVector dynamic = operands[operand].DynamicOf(dims);
  if (dynamic.empty()) return absl::OkStatus();
  return Unimplemented("dimension ", dynamic[0], " of operand ", operand, ", ",
                       old->operand(operand)->shape(), ", must be static");
}

absl::Status Site::ExpectStatic(FactorKind kind) const {
  for (const SharedSize& size : shared) {
    if (size.kind != kind) continue;
    for (const auto [array, dim] : size.operands)
      HLOPIPE_RETURN_IF_ERROR(ExpectStatic(array, {dim}));
  }
  return absl::OkStatus();
}

XlaOp Site::FirstResults(XlaOp tuple, size_t count) const {
  std::vector<XlaOp> elements;
  for (size_t i = 0; i < count; ++i)
    elements.push_back(GetTupleElement(tuple, i));
  return old->shape().is_tuple() ? Tuple(&builder, elements) : elements[0];
}

}  // namespace hlopipe::dynamic_internal
