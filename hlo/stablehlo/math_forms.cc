// Reductions, sorts, linear algebra and random numbers.

#include <cstdint>
#include <iterator>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/stablehlo/forms.h"
#include "hlo/stablehlo/op_export.h"
#include "hlo/stablehlo/op_import.h"

namespace hlopipe::stablehlo_internal {
namespace {

void ReadReduce(OpImport& op) { op.Emit(op.PromotedOperands()); }

absl::Status WriteMap(OpExport& op) {
  const DimVector all = Sequence(op.shape().rank());
  if (op.hlo()->dimensions() != all) op.Carry(Field::kDimensions);
  op.SetInts("dimensions", all);
  return op.Emit();
}

// The values of field::kIsAssociative.
constexpr int64_t kAssociative = 1, kNotAssociative = 2;

// The body takes a slice of each input, and the carries whole.
void PlanScan(OpImport& op) {
  const DimVector segments = op.Ints("operandSegmentSizes");
  const int64_t dimension = op.Int("dimension");
  ShapeList given = op.OperandShapes();
  for (int64_t i = 0; i < std::ssize(given); ++i) {
    Shape& shape = given[i];
    if (!segments.empty() && i < segments[0] && !shape.is_dynamic() &&
        shape.is_array() && dimension >= 0 && dimension < shape.rank())
      shape = shape.WithDims(
          Pick(shape.dims(), OtherDims(shape.rank(), {dimension})));
  }
  op.PlanRegion(0).given = std::move(given);
}

void ReadScan(OpImport& op) {
  const DimVector segments = op.Ints("operandSegmentSizes");
  if (segments.size() != 2) return op.Refuse("must have inputs and inits");
  op.Set(field::kNumCarries, segments[1]);
  if (op.Find("is_associative") != nullptr)
    op.Set(field::kIsAssociative,
           op.Flag("is_associative") ? kAssociative : kNotAssociative);
  op.Emit();
}

absl::Status WriteScan(OpExport& op) {
  const int64_t carries = op.Get(field::kNumCarries);
  const auto segments = [&](int64_t count) {
    return op.make().Ints({count - carries, carries}, ElementType::kS32);
  };
  op.Set("operandSegmentSizes", segments(std::ssize(op.hlo()->operands())));
  op.Set("resultSegmentSizes", segments(op.shape().leaf_count()));
  if (op.Has(Field::kIsAssociative))
    op.Set("is_associative",
           op.make().Bool(op.Get(field::kIsAssociative) == kAssociative));
  return op.Emit();
}

void ReadSort(OpImport& op) {
  const int64_t dimension = op.Int("dimension", -1);
  op.Set(field::kDimensions,
         {dimension < 0 ? dimension + op.Operand(0).rank() : dimension});
  op.Emit();
}

absl::Status WriteSort(OpExport& op) {
  op.SetInt("dimension", op.hlo()->dimensions()[0]);
  return op.Emit();
}

void ReadTopK(OpImport& op) {
  op.Set(field::kLargest, op.Flag("largest", true));
  op.Set(field::kTopKIsStable, op.Flag("is_stable", true));
  op.Emit();
}

absl::Status WriteTopK(OpExport& op) {
  // XLA cannot turn CHLO's into its own for a dynamic shape.
  if (!op.Get(field::kLargest) || op.hlo()->operand(0)->shape().is_dynamic()) {
    op.SetOp("mhlo.topk");
    op.Set("largest", op.make().Bool(op.Get(field::kLargest)));
  }
  return op.Emit();
}

// Its third operand only repeats the sizes of its type.
void ReadRng(OpImport& op) {
  if (op.num_operands() != 3) return op.Refuse("needs three operands");
  if (IsUnbounded(op.shape()))
    op.Restate(op.operand_values(),
               {op.sizes().WithDims(op.shape(), op.Operand(2))});
  if (Instruction* sizes = op.importer().Lookup(op.operand_values()[2]);
      sizes != nullptr && sizes->literal() != nullptr &&
      sizes->attributes().empty())
    op.plumbing().Release(sizes);
  op.Emit({op.Operand(0), op.Operand(1)});
}

absl::Status WriteRng(OpExport& op) {
  Values operands = op.AllOperandLeaves();
  operands.push_back(op.Constant(Literal::Vector<int64_t>(op.shape().dims())));
  return op.Emit(operands);
}

absl::Status WriteRngBitGenerator(OpExport& op) {
  if (op.shape().leaf_count() != 2) return NoForm("the result ", op.shape());
  return op.Emit();
}

using enum Opcode;
constexpr FieldAttribute kEpsilon = {"epsilon", Field::kEpsilon};
constexpr FieldAttribute kFeature = {"feature_index", Field::kFeatureIndex};
constexpr FieldAttribute kLower = {"lower", Field::kLower};
constexpr FieldAttribute kDimensions = {"dimensions", Field::kDimensions};

// clang-format off
constexpr Form kForms[] = {
    {kBatchNormGrad, "stablehlo.batch_norm_grad", {kEpsilon, kFeature}},
    {kBatchNormInference, "stablehlo.batch_norm_inference", {kEpsilon, kFeature}},
    {kBatchNormTraining, "stablehlo.batch_norm_training", {kEpsilon, kFeature}},
    {kCholesky, "stablehlo.cholesky", {kLower}},
    {kFft, "stablehlo.fft",
     {Enumerated("fft_type", Field::kFftType, "fft_type"),
      {"fft_length", Field::kFftLength}}},
    {kMap, "stablehlo.map", {kDimensions}, ReadOp, WriteMap},
    {kReduce, "stablehlo.reduce", {kDimensions}, ReadReduce},
    {kRng, "stablehlo.rng",
     {Enumerated("rng_distribution", Field::kDistribution, "rng_distribution")},
     ReadRng, WriteRng},
    {kRngBitGenerator, "stablehlo.rng_bit_generator",
     {Enumerated("rng_algorithm", Field::kRngAlgorithm, "rng_algorithm")},
     ReadOp, WriteRngBitGenerator},
    {kRngGetAndUpdateState, "mhlo.xla.rng_get_and_update_state",
     {{"delta", Field::kDelta}}},
    {kScan, "chlo.scan",
     {{"dimension", Field::kDimensions, FieldAttribute::kOnlyItem},
      {"is_reverse", Field::kIsReverse}},
     ReadScan, WriteScan, PlanScan},
    {kSort, "stablehlo.sort", {{"is_stable", Field::kIsStable}}, ReadSort,
     WriteSort},
    {kTopK, "chlo.top_k", {{"k", Field::kK}}, ReadTopK, WriteTopK},
    {kTopK, "mhlo.topk", {{"k", Field::kK}}, ReadTopK, nullptr},
    {kTriangularSolve, "stablehlo.triangular_solve",
     {{"left_side", Field::kLeftSide}, kLower,
      {"unit_diagonal", Field::kUnitDiagonal},
      Enumerated("transpose_a", Field::kTransposeA, "transpose")}},
};
// clang-format on

}  // namespace

absl::Span<const Form> MathForms() { return kForms; }

}  // namespace hlopipe::stablehlo_internal
