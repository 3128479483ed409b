// Products, windows, reductions, linear algebra and random numbers.

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "compiler/mlir/attributes.h"
#include "compiler/mlir/exporter.h"
#include "compiler/mlir/forms.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ops/dot.h"
#include "llvm/ADT/SmallVector.h"
#include "mlir/IR/TypeUtilities.h"

namespace hlopipe::stablehlo_internal {
namespace {

// --- Products.

absl::Status SetPrecisions(Translation& t, std::string_view dialect) {
  if (!t.Has(Field::kOperandPrecision)) return absl::OkStatus();
  llvm::SmallVector<mlir::Attribute> precisions;
  for (const Precision precision : t.Get(field::kOperandPrecision)) {
    const std::string_view name =
        Info(Field::kOperandPrecision).enum_names[static_cast<int>(precision)];
    if (precision == Precision::kPackedNibble) return NoForm(name);
    precisions.push_back(
        DialectAttr(t.builder(), dialect,
                    absl::StrCat("precision ", absl::AsciiStrToUpper(name))));
  }
  precisions.resize(2, DialectAttr(t.builder(), dialect, "precision DEFAULT"));
  t.Set("precision_config", t.builder().getArrayAttr(precisions));
  return absl::OkStatus();
}

struct DotAlgorithm {
  std::string_view name;
  std::string_view operand_type;
  std::string_view accumulation_type;
  int products = 1;
  bool is_imprecise = false;
};

constexpr DotAlgorithm kDotAlgorithms[] = {
    {"dot_any_f8_any_f8_f32", "f8E5M2", "f32"},
    {"dot_any_f8_any_f8_f32_fast_accum", "f8E5M2", "f32", 1, true},
    {"dot_bf16_bf16_bf16", "bf16", "bf16"},
    {"dot_bf16_bf16_f32", "bf16", "f32"},
    {"dot_bf16_bf16_f32_x3", "bf16", "f32", 3},
    {"dot_bf16_bf16_f32_x6", "bf16", "f32", 6},
    {"dot_bf16_bf16_f32_x9", "bf16", "f32", 9},
    {"dot_f16_f16_f16", "f16", "f16"},
    {"dot_f16_f16_f32", "f16", "f32"},
    {"dot_f32_f32_f32", "f32", "f32"},
    {"dot_f64_f64_f64", "f64", "f64"},
    {"dot_tf32_tf32_f32", "tf32", "f32"},
    {"dot_tf32_tf32_f32_x3", "tf32", "f32", 3},
};

absl::Status SetAlgorithm(Translation& t) {
  const std::string_view name =
      Info(Field::kDotAlgorithm).enum_names[t.Get(field::kDotAlgorithm)];
  for (const DotAlgorithm& algorithm : kDotAlgorithms) {
    if (algorithm.name != name) continue;
    t.SetDialectAttr(
        "algorithm",
        absl::StrFormat(
            "dot_algorithm<lhs_precision_type = %s, rhs_precision_type = %s, "
            "accumulation_type = %s, lhs_component_count = 1, "
            "rhs_component_count = 1, num_primitive_operations = %d, "
            "allow_imprecise_accumulation = %v>",
            algorithm.operand_type, algorithm.operand_type,
            algorithm.accumulation_type, algorithm.products,
            algorithm.is_imprecise));
    return absl::OkStatus();
  }
  return NoForm(name);
}

std::string DotDimensions(const Translation& t) {
  return absl::StrCat(
      "dot<",
      NamedLists(
          {{"lhs_batching_dimensions", t.Get(field::kLhsBatchDims)},
           {"rhs_batching_dimensions", t.Get(field::kRhsBatchDims)},
           {"lhs_contracting_dimensions", t.Get(field::kLhsContractingDims)},
           {"rhs_contracting_dimensions", t.Get(field::kRhsContractingDims)}}),
      ">");
}

absl::Status EmitDot(Translation& t) {
  t.SetDialectAttr("dot_dimension_numbers", DotDimensions(t));
  // An algorithm overrides the precisions, and StableHLO refuses to have both.
  HLOPIPE_RETURN_IF_ERROR(t.Has(Field::kDotAlgorithm)
                              ? SetAlgorithm(t)
                              : SetPrecisions(t, "stablehlo"));
  return t.Emit();
}

absl::Status EmitRaggedDot(Translation& t) {
  if (!DotView(t.hlo()).HasFittingGroupSizes())
    return NoForm("group sizes of ", t.hlo()->operand(2)->shape());
  HLOPIPE_RETURN_IF_ERROR(t.Refuse({Field::kDotAlgorithm}));
  HLOPIPE_RETURN_IF_ERROR(SetPrecisions(t, "mhlo"));
  t.SetDialectAttr(
      "ragged_dot_dimension_numbers",
      absl::StrCat("ragged_dot<dot_dimension_numbers = #mhlo.",
                   DotDimensions(t), ", lhs_ragged_dimensions = [",
                   absl::StrJoin(t.Get(field::kLhsRaggedDims), ", "),
                   "], rhs_group_dimensions = [",
                   absl::StrJoin(t.Get(field::kRhsGroupDims), ", "), "]>"));
  return t.Emit();
}

// --- Windows.

void SetWindowPart(Translation& t, std::string_view name,
                   int64_t WindowDim::* part) {
  DimVector values;
  for (const WindowDim& dim : t.Get(field::kWindow))
    values.push_back(dim.*part);
  t.SetInts(name, values);
}

void SetStridesAndPadding(Translation& t) {
  SetWindowPart(t, "window_strides", &WindowDim::stride);
  DimVector padding;
  for (const WindowDim& dim : t.Get(field::kWindow))
    padding.insert(padding.end(), {dim.padding_low, dim.padding_high});
  t.Set("padding", MatrixAttr(t.builder(), padding, 2));
}

// `[b, 0, 1, f]`. `letters` are those of the first two of `dims`.
std::string DimLabels(Dims dims, std::string_view letters) {
  std::vector<std::string> labels(dims.size());
  for (size_t i = 0; i < dims.size(); ++i)
    labels[dims[i]] = i < 2 ? std::string(1, letters[i]) : absl::StrCat(i - 2);
  return absl::StrCat("[", absl::StrJoin(labels, ", "), "]");
}

// Unlike those of a dot, they must have one type.
Values ConvolutionOperands(Translation& t) {
  Values operands = t.AllOperandLeaves();
  if (mlir::getElementTypeOrSelf(operands[0]) ==
      mlir::getElementTypeOrSelf(operands[1]))
    return operands;
  const Shape lhs = t.hlo()->operand(0)->shape(),
              rhs = t.hlo()->operand(1)->shape();
  ElementType common = t.shape().type();
  if (ConvertsExactly(lhs.type(), rhs.type())) {
    common = rhs.type();
  } else if (ConvertsExactly(rhs.type(), lhs.type())) {
    common = lhs.type();
  } else if (IsFloat(common) && BitWidth(common) < 32) {
    common = ElementType::kF32;
  }
  return t.exporter().Convert(
      t.hlo(), operands,
      Shape::Tuple(lhs.context(),
                   {lhs.WithElementType(common), rhs.WithElementType(common)}));
}

absl::Status EmitConvolution(Translation& t) {
  HLOPIPE_RETURN_IF_ERROR(
      t.Refuse({Field::kDotAlgorithm, Field::kSparsityConfig}));
  HLOPIPE_RETURN_IF_ERROR(SetPrecisions(t, "stablehlo"));
  SetStridesAndPadding(t);
  SetWindowPart(t, "lhs_dilation", &WindowDim::base_dilation);
  SetWindowPart(t, "rhs_dilation", &WindowDim::window_dilation);
  llvm::SmallVector<bool> reversed;
  for (const WindowDim& dim : t.Get(field::kWindow))
    reversed.push_back(dim.reversed != 0);
  t.Set("window_reversal", t.builder().getDenseBoolArrayAttr(reversed));
  const ConvolutionDims dims = t.Get(field::kDimLabels);
  t.SetDialectAttr("dimension_numbers",
                   absl::StrCat("conv<", DimLabels(dims.input, "bf"), "x",
                                DimLabels(dims.kernel, "oi"), "->",
                                DimLabels(dims.output, "bf"), ">"));
  return t.Emit(ConvolutionOperands(t));
}

absl::Status EmitReduceWindow(Translation& t) {
  SetStridesAndPadding(t);
  SetWindowPart(t, "window_dimensions", &WindowDim::size);
  SetWindowPart(t, "base_dilations", &WindowDim::base_dilation);
  SetWindowPart(t, "window_dilations", &WindowDim::window_dilation);
  return t.Emit();
}

absl::Status EmitSelectAndScatter(Translation& t) {
  for (const WindowDim& dim : t.Get(field::kWindow)) {
    if (dim.base_dilation != 1 || dim.window_dilation != 1)
      return NoForm("its dilated window");
  }
  SetStridesAndPadding(t);
  SetWindowPart(t, "window_dimensions", &WindowDim::size);
  return t.Emit();
}

// --- The rest.

absl::Status EmitMap(Translation& t) {
  t.SetInts("dimensions", Sequence(t.shape().rank()));
  return t.Emit();
}

absl::Status EmitScan(Translation& t) {
  const auto carries = static_cast<int32_t>(t.Get(field::kNumCarries));
  const auto segments = [&](int64_t count) {
    return t.builder().getDenseI32ArrayAttr(
        {static_cast<int32_t>(count) - carries, carries});
  };
  t.Set("operandSegmentSizes", segments(std::ssize(t.hlo()->operands())));
  t.Set("resultSegmentSizes", segments(t.shape().leaf_count()));
  if (t.Has(Field::kIsAssociative))
    t.Set("is_associative",
          t.builder().getBoolAttr(t.Get(field::kIsAssociative) == 1));
  return t.Emit();
}

absl::Status EmitFft(Translation& t) {
  t.SetEnum("fft_type", "fft_type", Field::kFftType);
  return t.Emit();
}

absl::Status EmitTriangularSolve(Translation& t) {
  t.SetEnum("transpose_a", "transpose", Field::kTransposeA);
  return t.Emit();
}

absl::Status EmitRng(Translation& t) {
  t.SetEnum("rng_distribution", "rng_distribution", Field::kDistribution);
  Values operands = t.AllOperandLeaves();
  operands.push_back(t.Constant(Literal::Vector<int64_t>(t.shape().dims())));
  return t.Emit(operands);
}

absl::Status EmitRngBitGenerator(Translation& t) {
  if (t.shape().leaf_count() != 2) return NoForm("the result ", t.shape());
  t.SetEnum("rng_algorithm", "rng_algorithm", Field::kRngAlgorithm);
  return t.Emit();
}

using enum Opcode;
constexpr CopiedField kEpsilon = {"epsilon", Field::kEpsilon};
constexpr CopiedField kFeature = {"feature_index", Field::kFeatureIndex};

// clang-format off
constexpr Form kForms[] = {
    {kBatchNormGrad, "stablehlo.batch_norm_grad", EmitOp, {kEpsilon, kFeature}},
    {kBatchNormInference, "stablehlo.batch_norm_inference", EmitOp,
     {kEpsilon, kFeature}},
    {kBatchNormTraining, "stablehlo.batch_norm_training", EmitOp,
     {kEpsilon, kFeature}},
    {kCholesky, "stablehlo.cholesky", EmitOp, {{"lower", Field::kLower}}},
    {kConvolution, "stablehlo.convolution", EmitConvolution,
     {{"feature_group_count", Field::kFeatureGroupCount},
      {"batch_group_count", Field::kBatchGroupCount}}},
    {kDot, "stablehlo.dot_general", EmitDot},
    {kFft, "stablehlo.fft", EmitFft, {{"fft_length", Field::kFftLength}}},
    {kMap, "stablehlo.map", EmitMap},
    {kRaggedDot, "mhlo.ragged_dot", EmitRaggedDot},
    {kReduce, "stablehlo.reduce", EmitOp, {{"dimensions", Field::kDimensions}}},
    {kReduceWindow, "stablehlo.reduce_window", EmitReduceWindow},
    {kRng, "stablehlo.rng", EmitRng},
    {kRngBitGenerator, "stablehlo.rng_bit_generator", EmitRngBitGenerator},
    {kRngGetAndUpdateState, "mhlo.xla.rng_get_and_update_state", EmitOp,
     {{"delta", Field::kDelta}}},
    {kScan, "mhlo.scan", EmitScan,
     {{"dimension", Field::kDimensions, CopiedField::kOnlyItem},
      {"is_reverse", Field::kIsReverse}}},
    {kSelectAndScatter, "stablehlo.select_and_scatter", EmitSelectAndScatter},
    {kSort, "stablehlo.sort", EmitOp,
     {{"dimension", Field::kDimensions, CopiedField::kOnlyItem},
      {"is_stable", Field::kIsStable}}},
    {kTopK, "mhlo.topk", EmitOp,
     {{"k", Field::kK}, {"largest", Field::kLargest}}},
    {kTriangularSolve, "stablehlo.triangular_solve", EmitTriangularSolve,
     {{"left_side", Field::kLeftSide}, {"lower", Field::kLower},
      {"unit_diagonal", Field::kUnitDiagonal}}},
};
// clang-format on

}  // namespace

absl::Span<const Form> MathForms() { return kForms; }

}  // namespace hlopipe::stablehlo_internal
