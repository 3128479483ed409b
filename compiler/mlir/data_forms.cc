// Ops that make arrays, and those that move their elements.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "compiler/mlir/attributes.h"
#include "compiler/mlir/exporter.h"
#include "compiler/mlir/forms.h"
#include "compiler/mlir/signature.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"

namespace hlopipe::stablehlo_internal {
namespace {

bool IsUnbounded(Shape shape) {
  return absl::c_linear_search(shape.dims(), kUnboundedSize);
}

// Makes the dimensions of `value` dynamic where those of `shape` are. They keep
// their full sizes.
mlir::Value MakeDynamic(Translation& t, mlir::Value value, Shape shape) {
  uint64_t mask = 0;
  for (int64_t d = 0; d < shape.rank(); ++d) {
    if (!shape.is_dynamic_dim(d)) continue;
    mask |= uint64_t{1} << d;
    value = t.Derive(
        "stablehlo.set_dimension_size",
        {value, t.Constant(Literal::FromInt(ElementType::kS32, shape.dim(d)))},
        Shape::Array(shape.context(), shape.type(), shape.dims(), {}, mask),
        {{"dimension", t.builder().getI64IntegerAttr(d)}});
  }
  return value;
}

void AppendConstants(Translation& t, const Literal& literal, Shape shape,
                     Values& leaves) {
  if (!literal.is_tuple())
    return leaves.push_back(MakeDynamic(t, t.Constant(literal), shape));
  int64_t i = 0;
  for (const Literal& element : literal.elements())
    AppendConstants(t, element, shape.element(i++), leaves);
}

absl::Status EmitConstant(Translation& t) {
  const Literal* literal = t.hlo()->literal();
  if (literal == nullptr) {
    // XLA refuses MLIR's own elided constants. This it reads, and cannot run.
    t.SetOp("stablehlo.custom_call");
    t.SetString("call_target_name", "hlopipe.elided_constant");
    return t.Emit();
  }
  if (t.shape().is_array() && !t.shape().is_dynamic() && IsPortable(*literal)) {
    t.Set("value", LiteralAttr(t.builder(), *literal));
    return t.Emit();
  }
  Values leaves;
  AppendConstants(t, *literal, t.shape(), leaves);
  const std::vector<std::string> shardings = LeafShardings(t.hlo());
  for (const auto& [leaf, sharding] : llvm::zip(leaves, shardings)) {
    if (!sharding.empty())
      leaf.getDefiningOp()->setAttr(kSharding,
                                    t.builder().getStringAttr(sharding));
  }
  return t.DefineLeaves(leaves);
}

absl::Status EmitIota(Translation& t) {
  const Shape shape = t.shape();
  if (IsUnbounded(shape)) return NoForm("an iota of unknown size");
  // There is no iota of preds.
  const Shape counted = Shape::Array(
      shape.context(),
      shape.type() == ElementType::kPred ? ElementType::kS32 : shape.type(),
      shape.dims());
  const int64_t dimension = t.Get(field::kIotaDimension);
  Values operands;
  if (shape.rank() == 1 || t.hlo()->attributes().empty()) {
    t.SetInt("iota_dimension", dimension);
  } else {
    // XLA would split it like this, and lose the hints.
    operands.push_back(
        t.Derive("stablehlo.iota", {}, counted.WithDims({shape.dim(dimension)}),
                 {{"iota_dimension", t.builder().getI64IntegerAttr(0)}}));
    t.SetOp("stablehlo.broadcast_in_dim");
    t.SetInts("broadcast_dimensions", {dimension});
  }
  const mlir::Value iota = t.Create(operands, t.TypeOf(counted))->getResult(0);
  return t.DefineWhole(
      MakeDynamic(t, t.Convert(iota, counted, shape.type()), shape));
}

absl::Status EmitResized(Translation& t) {
  if (std::popcount(t.shape().dynamic_mask()) > 1 || IsUnbounded(t.shape()))
    return NoForm("the result ", t.shape(),
                  ": it may have one dynamic dimension, with a bound");
  return t.Emit();
}

absl::Status EmitSlice(Translation& t) {
  DimVector starts, limits, strides;
  for (const SliceDim& dim : t.Get(field::kSlice)) {
    starts.push_back(dim.start);
    limits.push_back(dim.limit);
    strides.push_back(dim.stride);
  }
  t.SetInts("start_indices", starts);
  t.SetInts("limit_indices", limits);
  t.SetInts("strides", strides);
  return t.Emit();
}

absl::Status EmitPad(Translation& t) {
  DimVector low, high, interior;
  for (const PaddingDim& dim : t.Get(field::kPadding)) {
    low.push_back(dim.low);
    high.push_back(dim.high);
    interior.push_back(dim.interior);
  }
  t.SetInts("edge_padding_low", low);
  t.SetInts("edge_padding_high", high);
  t.SetInts("interior_padding", interior);
  return t.Emit();
}

absl::Status EmitDynamicReshape(Translation& t) {
  const Shape size = Shape::Array(t.shape().context(), ElementType::kS32, {1});
  Values sizes;
  for (int64_t d = 0; d < t.shape().rank(); ++d)
    sizes.push_back(t.Derive("stablehlo.reshape", t.Operand(d + 1), size));
  if (sizes.empty()) {
    t.SetOp("stablehlo.reshape");
    return t.Emit();
  }
  return t.Emit({t.Operand(0),
                 t.Derive("stablehlo.concatenate", sizes,
                          size.WithDims({t.shape().rank()}),
                          {{"dimension", t.builder().getI64IntegerAttr(0)}})});
}

void SetIndexing(Translation& t, std::string_view name, std::string_view kind,
                 const std::string& lists) {
  t.SetDialectAttr(
      name,
      absl::StrCat(kind, "<", lists, lists.empty() ? "" : ", ",
                   "index_vector_dim = ", t.Get(field::kIndexVectorDim), ">"));
}

// The pairs of batching dimensions. StableHLO wants them in the operand's
// order.
struct Batching {
  Batching(Dims of_operand, Dims of_indices) {
    DimVector order = Sequence(std::ssize(of_operand));
    std::ranges::sort(order, {}, [&](int64_t i) { return of_operand[i]; });
    operand = Pick(of_operand, order);
    indices = Pick(of_indices, order);
  }

  DimVector operand, indices;
};

absl::Status EmitGather(Translation& t) {
  const Batching batching(t.Get(field::kOperandBatchingDims),
                          t.Get(field::kStartIndicesBatchingDims));
  SetIndexing(
      t, "dimension_numbers", "gather",
      NamedLists({{"offset_dims", t.Get(field::kOffsetDims)},
                  {"collapsed_slice_dims", t.Get(field::kCollapsedSliceDims)},
                  {"operand_batching_dims", batching.operand},
                  {"start_indices_batching_dims", batching.indices},
                  {"start_index_map", t.Get(field::kStartIndexMap)}}));
  return t.Emit();
}

absl::Status EmitScatter(Translation& t) {
  const Batching batching(t.Get(field::kInputBatchingDims),
                          t.Get(field::kScatterIndicesBatchingDims));
  SetIndexing(
      t, "scatter_dimension_numbers", "scatter",
      NamedLists({{"update_window_dims", t.Get(field::kUpdateWindowDims)},
                  {"inserted_window_dims", t.Get(field::kInsertedWindowDims)},
                  {"input_batching_dims", batching.operand},
                  {"scatter_indices_batching_dims", batching.indices},
                  {"scatter_dims_to_operand_dims",
                   t.Get(field::kScatterDimsToOperandDims)}}));
  return t.Emit();
}

// --- Bitcasts. A tensor has no layout, so what the layouts imply is spelled
// out.

// Whether only a backend knows where its elements lie.
bool IsOpaqueInMemory(Shape shape) {
  return !shape.is_array() || shape.is_dynamic() || shape.is_tiled();
}

bool IsPlainBitcast(Shape from, Shape to) {
  if (IsOpaqueInMemory(from) || IsOpaqueInMemory(to)) return false;
  const int from_bits = BitWidth(from.type()), to_bits = BitWidth(to.type());
  const auto is_number = [](Shape shape) {
    return IsInteger(shape.type()) || IsFloat(shape.type());
  };
  return from.element_count() * from_bits == to.element_count() * to_bits &&
         (from.type() == to.type() ||
          (is_number(from) && is_number(to) &&
           std::max(from_bits, to_bits) % std::min(from_bits, to_bits) == 0));
}

// An array on its way through a bitcast. Steps that do nothing are left out.
class BitcastSteps {
 public:
  explicit BitcastSteps(Translation& t)
      : t_(t), value_(t.Operand(0)), shape_(t.hlo()->operand(0)->shape()) {}

  mlir::Value value() const { return value_; }

  void Transpose(Dims order) {
    if (std::ranges::is_sorted(order)) return;
    shape_ = shape_.WithDims(Pick(shape_.dims(), order));
    value_ = t_.Derive("stablehlo.transpose", value_, shape_,
                       {{"permutation", IntsAttr(t_.builder(), order)}});
  }

  void Reshape(Dims dims) {
    if (dims == shape_.dims()) return;
    shape_ = shape_.WithDims(dims);
    value_ = t_.Derive("stablehlo.reshape", value_, shape_);
  }

  // The parts of a wider element make up a last dimension.
  void Retype(ElementType type) {
    if (type == shape_.type()) return;
    const int from = BitWidth(shape_.type()), to = BitWidth(type);
    DimVector dims(shape_.dims().begin(), shape_.dims().end());
    if (from < to) {
      dims = {shape_.element_count() / (to / from)};
      Reshape({dims[0], to / from});
    } else if (from > to) {
      dims.push_back(from / to);
    }
    shape_ = Shape::Array(shape_.context(), type, dims);
    value_ = t_.Derive("stablehlo.bitcast_convert", value_, shape_);
  }

 private:
  Translation& t_;
  mlir::Value value_;
  Shape shape_;
};

absl::Status EmitBitcast(Translation& t) {
  const Shape from = t.hlo()->operand(0)->shape(), to = t.shape();
  if (!from.is_array() || !to.is_array()) return NoForm("a bitcast to ", to);
  if (!IsPlainBitcast(from, to)) {
    std::string text;
    to.AppendWithLayout(text);
    t.SetString("xla_shape", text);
    t.Set("source_layout", IndicesAttr(t.builder(), from.minor_to_major()));
    t.Set("result_layout", IndicesAttr(t.builder(), to.minor_to_major()));
    return t.Emit();
  }
  BitcastSteps steps(t);
  steps.Transpose(MajorToMinor(from));
  steps.Retype(to.type());
  const DimVector order = MajorToMinor(to);
  // The last step is there even if it does nothing: it holds the annotations.
  if (std::ranges::is_sorted(order)) {
    t.SetOp("stablehlo.reshape");
  } else {
    steps.Reshape(Pick(to.dims(), order));
    t.SetOp("stablehlo.transpose");
    t.SetInts("permutation", InversePermutation(order));
  }
  return t.Emit(steps.value());
}

absl::Status EmitCopy(Translation& t) {
  if (!t.shape().is_tuple()) return t.Emit();
  return t.EmitForEach(t.AllOperandLeaves());
}

using enum Opcode;
constexpr CopiedField kOneDimension = {"dimension", Field::kDimensions,
                                       CopiedField::kOnlyItem};

// clang-format off
constexpr Form kForms[] = {
    {kBitcast, "mhlo.bitcast", EmitBitcast},
    {kBroadcast, "stablehlo.broadcast_in_dim", EmitResized,
     {{"broadcast_dimensions", Field::kDimensions}}},
    {kConcatenate, "stablehlo.concatenate", EmitOp, {kOneDimension}},
    {kConstant, "stablehlo.constant", EmitConstant},
    {kCopy, "mhlo.copy", EmitCopy},
    {kDynamicReshape, "stablehlo.dynamic_reshape", EmitDynamicReshape},
    {kDynamicSlice, "stablehlo.dynamic_slice", EmitOp,
     {{"slice_sizes", Field::kDynamicSliceSizes}}},
    {kDynamicUpdateSlice, "stablehlo.dynamic_update_slice"},
    {kGather, "stablehlo.gather", EmitGather,
     {{"slice_sizes", Field::kSliceSizes},
      {"indices_are_sorted", Field::kIndicesAreSorted}}},
    {kGetDimensionSize, "stablehlo.get_dimension_size", EmitOp, {kOneDimension}},
    {kIota, "stablehlo.iota", EmitIota},
    {kPad, "stablehlo.pad", EmitPad},
    {kReshape, "stablehlo.reshape", EmitResized},
    {kReverse, "stablehlo.reverse", EmitOp,
     {{"dimensions", Field::kDimensions}}},
    {kScatter, "stablehlo.scatter", EmitScatter,
     {{"indices_are_sorted", Field::kIndicesAreSorted},
      {"unique_indices", Field::kUniqueIndices}}},
    {kSetDimensionSize, "stablehlo.set_dimension_size", EmitOp, {kOneDimension}},
    {kSlice, "stablehlo.slice", EmitSlice},
    {kTranspose, "stablehlo.transpose", EmitOp,
     {{"permutation", Field::kDimensions}}},
};
// clang-format on

}  // namespace

absl::Span<const Form> DataForms() { return kForms; }

}  // namespace hlopipe::stablehlo_internal
