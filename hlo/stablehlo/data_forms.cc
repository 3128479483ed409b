// Ops that make arrays, and those that move their elements.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/builder/emitter.h"
#include "hlo/builder/ops.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/stablehlo/bitcasts.h"
#include "hlo/stablehlo/forms.h"
#include "hlo/stablehlo/names.h"
#include "hlo/stablehlo/op_export.h"
#include "hlo/stablehlo/op_import.h"

namespace hlopipe::stablehlo_internal {
namespace {

// --- Constants and iotas.

// Makes the dimensions of `value` dynamic where those of `shape` are. They keep
// their full sizes.
mir::Value MakeDynamic(OpExport& op, mir::Value value, Shape shape) {
  uint64_t mask = 0;
  for (int64_t d = 0; d < shape.rank(); ++d) {
    if (!shape.is_dynamic_dim(d)) continue;
    mask |= uint64_t{1} << d;
    value = op.Adapt(
        "stablehlo.set_dimension_size",
        {value, op.Constant(Literal::FromInt(ElementType::kS32, shape.dim(d)))},
        Shape::Array(shape.context(), shape.type(), shape.dims(), {}, mask),
        {{"dimension", op.make().Int(d)}});
  }
  return value;
}

// The value of a quantized constant has only the bits of its stored integers,
// whether those are signed or not.
Literal AsStored(OpImport& op, const Literal& value) {
  const ElementType stored = op.ResultShape().type();
  if (!op.ok() || stored == value.type() || !IsInteger(value.type()) ||
      !IsInteger(stored) || BitWidth(stored) != BitWidth(value.type()))
    return value;
  const TypeSpan parts = op.importer().tree().TypeOf(op.op().result())->parts;
  if (parts.empty() || !IsQuantized(*parts[0])) return value;
  if (value.is_splat())
    return Literal::FromInt(stored, value.GetInt()).Splat(value.dims());
  Literal result = Literal::Uninitialized(stored, value.dims());
  for (int64_t i = 0; i < value.element_count(); ++i)
    result.SetInt(i, value.GetInt(i));
  return result;
}

void ReadConstant(OpImport& op) {
  const Attr value = op.Get("value", AttrKind::kElements);
  if (op.ok() && value->literal != nullptr)
    op.Set(field::kLiteral,
           op.context().InternLiteral(AsStored(op, *value->literal)));
  op.Emit();
}

void AppendLeaves(const Literal& literal, std::vector<const Literal*>& leaves) {
  if (!literal.is_tuple()) return leaves.push_back(&literal);
  for (const Literal& element : literal.elements())
    AppendLeaves(element, leaves);
}

absl::Status WriteConstant(OpExport& op) {
  const Literal* literal = op.hlo()->literal();
  if (literal == nullptr) {
    // XLA refuses MLIR's own elided constants. This it reads, and cannot run.
    op.SetOp("stablehlo.custom_call");
    op.SetString("call_target_name", kElidedConstant);
    return op.Emit();
  }
  if (!op.shape().is_array()) op.StandIn();
  std::vector<const Literal*> leaves;
  AppendLeaves(*literal, leaves);
  if (leaves.empty()) {
    op.SetOp("stablehlo.optimization_barrier");
    return op.Emit();
  }
  const TypeList types = op.LeafTypes(literal->GetShape(op.shape().context()));
  Values values;
  for (size_t i = 0; i < leaves.size(); ++i) {
    const bool is_array = IsArrayType(leaves[i]->type());
    op.SetOp(is_array ? "stablehlo.constant" : "stablehlo.after_all");
    op.Set("value", is_array ? op.make().Elements(*leaves[i]) : nullptr);
    op.SetSharding(op.LeafSharding(i));
    values.push_back(op.CreatePart(i, {}, types)->result());
  }
  if (op.shape().is_dynamic()) {
    const ShapeList shapes = LeafShapes(op.shape());
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = MakeDynamic(op, values[i], shapes[i]);
  }
  return op.DefineLeaves(values);
}

absl::Status WriteIota(OpExport& op) {
  const Shape shape = op.shape();
  if (IsUnbounded(shape)) return NoForm("an iota of unknown size");
  // There is no iota of preds.
  const Shape counted = Shape::Array(
      shape.context(),
      shape.type() == ElementType::kPred ? ElementType::kS32 : shape.type(),
      shape.dims());
  Values operands;
  if (shape.rank() > 1 && !op.hlo()->attributes().empty()) {
    // XLA would split it like this, and lose the hints.
    const int64_t dimension = op.Get(field::kIotaDimension);
    operands.push_back(op.Adapt("stablehlo.iota", {},
                                counted.WithDims({shape.dim(dimension)}),
                                {{"iota_dimension", op.make().Int(0)}}));
    op.StandIn();
    op.SetOp("stablehlo.broadcast_in_dim");
    op.Set("iota_dimension", nullptr);
    op.SetInts("broadcast_dimensions", {dimension});
  }
  const mir::Value iota = op.Create(operands, {op.TypeOf(counted)})->result();
  const Values typed = op.exporter().Convert(
      op.hlo(), {iota}, counted.WithElementType(shape.type()));
  return op.DefineWhole(MakeDynamic(op, typed[0], shape));
}

// --- Broadcasts and reshapes.

// In HLO a dimension of size 1 cannot grow, so those that do are dropped first.
void ReadBroadcastInDim(OpImport& op) {
  const XlaOp operand = op.Operand(0);
  const Shape from = operand.shape(), to = op.shape();
  const DimVector places = op.Ints("broadcast_dimensions");
  DimVector sizes, kept;
  uint64_t mask = 0;
  for (int64_t d = 0; d < std::ssize(places); ++d) {
    if (d < from.rank()) {
      if (from.dim(d) == 1 && places[d] >= 0 && places[d] < to.rank() &&
          to.dim(places[d]) != 1)
        continue;
      mask |= uint64_t{from.is_dynamic_dim(d)} << sizes.size();
      sizes.push_back(from.dim(d));
    }
    kept.push_back(places[d]);
  }
  op.Set(field::kDimensions, kept);
  if (kept.size() == places.size() || places.size() != from.rank())
    return op.Emit();
  op.Emit({op.builder()->AddInstruction(
      Opcode::kReshape, {operand}, {},
      Shape::Array(op.context(), from.type(), sizes, {}, mask))});
}

void ReadBroadcast(OpImport& op) {
  op.Set(field::kDimensions, Sequence(op.Operand(0).rank(),
                                      std::ssize(op.Ints("broadcast_sizes"))));
  op.Emit();
}

absl::Status WriteResized(OpExport& op) {
  if (std::popcount(op.shape().dynamic_mask()) > 1 || IsUnbounded(op.shape()))
    return NoForm("the result ", op.shape(),
                  ": it may have one dynamic dimension, with a bound");
  return op.Emit();
}

absl::Status WriteBroadcast(OpExport& op) {
  op.SetInts("broadcast_dimensions", op.hlo()->dimensions());
  return WriteResized(op);
}

// The scalars that `vector` was put together of, or else its elements.
XlaOpList Scalars(OpImport& op, XlaOp vector) {
  Instruction* joined = vector.instruction();
  const auto is_own_step = [&](const Instruction* step, Opcode opcode) {
    return step->is(opcode) &&
           step->attributes() == op.builder()->frontend_attributes();
  };
  XlaOpList scalars;
  if (is_own_step(joined, Opcode::kConcatenate) &&
      absl::c_all_of(joined->operands(), [&](const Instruction* part) {
        return is_own_step(part, Opcode::kReshape) &&
               part->operand(0)->shape().is_scalar();
      })) {
    for (Instruction* part : joined->operands()) {
      scalars.emplace_back(op.builder(), part->operand(0));
      op.plumbing().Release(part);
    }
    op.plumbing().Release(joined);
    return scalars;
  }
  for (int64_t i = 0; i < op.shape().rank(); ++i)
    scalars.push_back(Reshape(Slice(vector, {i}, {i + 1}, {1}), Dims()));
  return scalars;
}

void ReadDynamicReshape(OpImport& op) {
  XlaOpList operands = {op.Operand(0)};
  if (!op.shape().is_dynamic() || IsUnbounded(op.shape())) {
    op.SetOpcode(Opcode::kReshape);
    return op.Define(
        op.Add(operands, op.sizes().WithDims(op.shape(), op.Operand(1))));
  }
  for (const XlaOp size : Scalars(op, op.Operand(1)))
    operands.push_back(ConvertElementType(size, ElementType::kS32));
  op.Emit(operands);
}

absl::Status WriteDynamicReshape(OpExport& op) {
  const Instruction* hlo = op.hlo();
  if (op.shape().rank() == 0) {
    op.SetOp("stablehlo.reshape");
    return op.Emit();
  }
  const Shape size = Shape::Array(op.shape().context(), ElementType::kS32, {1});
  Values sizes;
  for (int64_t d = 0; d < op.shape().rank(); ++d)
    sizes.push_back(op.exporter()
                        .Create(hlo, "stablehlo.reshape", {op.Operand(d + 1)},
                                {op.TypeOf(size)})
                        ->result());
  const mir::Op* joined =
      op.exporter().Create(hlo, "stablehlo.concatenate", sizes,
                           {op.TypeOf(size.WithDims({op.shape().rank()}))},
                           AttributeList({{"dimension", op.make().Int(0)}}));
  return op.Emit({op.Operand(0), joined->result()});
}

// --- Slices and pads, whose fields are three lists in MLIR.

template <typename Dim>
struct Column {
  std::string_view name;
  int64_t Dim::* member;
};

constexpr Column<SliceDim> kSliceColumns[] = {
    {"start_indices", &SliceDim::start},
    {"limit_indices", &SliceDim::limit},
    {"strides", &SliceDim::stride}};
constexpr Column<PaddingDim> kPadColumns[] = {
    {"edge_padding_low", &PaddingDim::low},
    {"edge_padding_high", &PaddingDim::high},
    {"interior_padding", &PaddingDim::interior}};

template <const auto& key, const auto& columns>
void ReadColumns(OpImport& op) {
  using Rows = decltype(Properties().Get(key));
  absl::InlinedVector<typename Rows::value_type, 6> rows(op.Operand(0).rank());
  for (const auto& [name, member] : columns) {
    const DimVector values = op.Ints(name);
    if (values.size() != rows.size())
      return op.Refuse("'", name, "' must have an entry for each of ",
                       rows.size(), " dimensions");
    for (size_t d = 0; d < rows.size(); ++d) rows[d].*member = values[d];
  }
  op.Set(key, rows);
  op.Emit();
}

template <const auto& key, const auto& columns>
absl::Status WriteColumns(OpExport& op) {
  for (const auto& [name, member] : columns) {
    DimVector values;
    for (const auto& row : op.Get(key)) values.push_back(row.*member);
    op.SetInts(name, values);
  }
  return op.Emit();
}

// --- Gathers and scatters.

// StableHLO wants the pairs of batching dimensions in the operand's order.
void SortBatching(OpExport& op, const FieldAttribute& group,
                  FieldKey<Dims> of_operand, FieldKey<Dims> of_indices) {
  const Dims keys = op.Get(of_operand);
  if (std::ranges::is_sorted(keys)) return;
  DimVector order = Sequence(std::ssize(keys));
  std::ranges::sort(order, {}, [&](int64_t i) { return keys[i]; });
  const Properties sorted =
      PropertiesBuilder(op.shape().context(), op.hlo()->properties())
          .Set(of_operand, Pick(keys, order))
          .Set(of_indices, Pick(op.Get(of_indices), order))
          .Build();
  WriteFields(op, {group}, sorted);
  op.Carry(of_operand.field);
  op.Carry(of_indices.field);
}

constexpr FieldAttribute kGatherDims[] = {
    {"offset_dims", Field::kOffsetDims},
    {"collapsed_slice_dims", Field::kCollapsedSliceDims},
    {"operand_batching_dims", Field::kOperandBatchingDims},
    {"start_indices_batching_dims", Field::kStartIndicesBatchingDims},
    {"start_index_map", Field::kStartIndexMap},
    {"index_vector_dim", Field::kIndexVectorDim}};
constexpr FieldAttribute kGatherNumbers =
    Group("dimension_numbers", "gather", kGatherDims);

constexpr FieldAttribute kScatterDims[] = {
    {"update_window_dims", Field::kUpdateWindowDims},
    {"inserted_window_dims", Field::kInsertedWindowDims},
    {"input_batching_dims", Field::kInputBatchingDims},
    {"scatter_indices_batching_dims", Field::kScatterIndicesBatchingDims},
    {"scatter_dims_to_operand_dims", Field::kScatterDimsToOperandDims},
    {"index_vector_dim", Field::kIndexVectorDim}};
constexpr FieldAttribute kScatterNumbers =
    Group("scatter_dimension_numbers", "scatter", kScatterDims);

absl::Status WriteGather(OpExport& op) {
  SortBatching(op, kGatherNumbers, field::kOperandBatchingDims,
               field::kStartIndicesBatchingDims);
  return op.Emit();
}

// The arrays, the indices, and the updates.
void ReadScatter(OpImport& op) {
  const size_t count = op.num_operands() / 2;
  XlaOpList operands;
  for (size_t i = 0; i < op.num_operands(); ++i)
    operands.push_back(i == count ? op.Operand(i)
                                  : op.Promoted(i, i < count ? i : i - 1));
  op.Emit(operands);
}

absl::Status WriteScatter(OpExport& op) {
  SortBatching(op, kScatterNumbers, field::kInputBatchingDims,
               field::kScatterIndicesBatchingDims);
  return op.Emit();
}

// The dimensions of the indices that are no batch take the place of `dim`.
void ReadTorchIndexSelect(OpImport& op) {
  const XlaOp operand = op.Operand(0), indices = op.Operand(1);
  const auto counted = [](int64_t d, int64_t rank) {
    return d < 0 ? d + rank : d;
  };
  const int64_t dim = counted(op.Int("dim"), operand.rank());
  const int64_t batch = counted(op.Int("batch_dims"), indices.rank());
  if (batch < 0 || batch > indices.rank() || dim < batch ||
      dim >= operand.rank())
    return op.Refuse("'dim' and 'batch_dims' do not suit its operands");
  DimVector sizes(operand.dims().begin(), operand.dims().end());
  for (const int64_t d : JoinDims({Sequence(batch), {dim}}))
    sizes[d] = std::min<int64_t>(sizes[d], 1);
  op.Set(field::kOffsetDims,
         JoinDims({Sequence(dim - batch, batch),
                   Sequence(operand.rank() - dim - 1,
                            dim + indices.rank() - batch)}));
  op.Set(field::kCollapsedSliceDims, {dim});
  op.Set(field::kStartIndexMap, {dim});
  op.Set(field::kOperandBatchingDims, Sequence(batch));
  op.Set(field::kStartIndicesBatchingDims, Sequence(batch));
  op.Set(field::kIndexVectorDim, indices.rank());
  op.Set(field::kSliceSizes, sizes);
  op.Emit();
}

// --- Copies.

void ReadCopy(OpImport& op) {
  op.Emit({op.Pack(op.Operands(), op.carried_shape())});
}

absl::Status WriteCopy(OpExport& op) {
  return op.EmitForEach(op.AllOperandLeaves());
}

using enum Opcode;
constexpr FieldAttribute kOneDimension = {"dimension", Field::kDimensions,
                                          FieldAttribute::kOnlyItem};
constexpr FieldAttribute kSorted = {"indices_are_sorted",
                                    Field::kIndicesAreSorted};

// clang-format off
constexpr Form kForms[] = {
    {kBitcast, "mhlo.bitcast", {}, ReadBitcast, WriteBitcast},
    {kBroadcast, "stablehlo.broadcast", {}, ReadBroadcast, nullptr},
    {kBroadcast, "stablehlo.broadcast_in_dim", {}, ReadBroadcastInDim,
     WriteBroadcast},
    {kConcatenate, "stablehlo.concatenate", {kOneDimension}},
    {kConstant, "stablehlo.constant", {}, ReadConstant, WriteConstant},
    {kConstant, "chlo.constant", {}, ReadConstant, nullptr},
    {kCopy, "mhlo.copy", {}, ReadCopy, WriteCopy},
    {kDynamicReshape, "stablehlo.dynamic_reshape", {}, ReadDynamicReshape,
     WriteDynamicReshape},
    {kDynamicSlice, "stablehlo.dynamic_slice",
     {{"slice_sizes", Field::kDynamicSliceSizes}}},
    {kDynamicUpdateSlice, "stablehlo.dynamic_update_slice"},
    {kGather, "stablehlo.gather",
     {kGatherNumbers, {"slice_sizes", Field::kSliceSizes}, kSorted}, ReadOp,
     WriteGather},
    {kGather, "stablehlo.torch_index_select", {}, ReadTorchIndexSelect, nullptr},
    {kGetDimensionSize, "stablehlo.get_dimension_size", {kOneDimension}},
    {kIota, "stablehlo.iota", {{"iota_dimension", Field::kIotaDimension}},
     ReadOp, WriteIota},
    {kPad, "stablehlo.pad", {}, ReadColumns<field::kPadding, kPadColumns>,
     WriteColumns<field::kPadding, kPadColumns>},
    {kReshape, "stablehlo.reshape", {}, ReadOp, WriteResized},
    {kReverse, "stablehlo.reverse", {{"dimensions", Field::kDimensions}}},
    {kScatter, "stablehlo.scatter",
     {kScatterNumbers, kSorted, {"unique_indices", Field::kUniqueIndices}},
     ReadScatter, WriteScatter},
    {kSetDimensionSize, "stablehlo.set_dimension_size", {kOneDimension}},
    {kSlice, "stablehlo.slice", {}, ReadColumns<field::kSlice, kSliceColumns>,
     WriteColumns<field::kSlice, kSliceColumns>},
    {kTranspose, "stablehlo.transpose", {{"permutation", Field::kDimensions}}},
};
// clang-format on

}  // namespace

absl::Span<const Form> DataForms() { return kForms; }

}  // namespace hlopipe::stablehlo_internal
