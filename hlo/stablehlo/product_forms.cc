// Dots, convolutions, and the other ops that have a window.

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/einsum.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/instruction.h"
#include "hlo/ops/dot.h"
#include "hlo/stablehlo/forms.h"
#include "hlo/stablehlo/op_export.h"
#include "hlo/stablehlo/op_import.h"

namespace hlopipe::stablehlo_internal {
namespace {

// --- Precisions and algorithms.

constexpr std::string_view kPrecisions = "precision_config";

void ReadPrecisions(OpImport& op) {
  const auto names = Info(Field::kOperandPrecision).enum_names;
  DimVector precisions;
  for (const Attr item : op.Items(kPrecisions)) {
    const auto* found = absl::c_find_if(names, [&](std::string_view name) {
      return absl::EqualsIgnoreCase(name, item->text);
    });
    if (found == names.end())
      return op.Refuse("'", item->text, "' is no precision");
    precisions.push_back(found - names.begin());
  }
  // A list of defaults says no more than an empty one.
  if (absl::c_count(precisions, 0) != std::ssize(precisions))
    op.Set(KeyOf<Dims>(Field::kOperandPrecision), precisions);
}

absl::Status WritePrecisions(OpExport& op) {
  if (!op.Has(Field::kOperandPrecision)) return absl::OkStatus();
  std::vector<Attr> precisions;
  for (const Precision precision : op.Get(field::kOperandPrecision)) {
    const std::string_view name =
        Info(Field::kOperandPrecision).enum_names[static_cast<int>(precision)];
    if (precision == Precision::kPackedNibble) return NoForm(name);
    precisions.push_back(
        op.make().Enum(op.op(), "precision", absl::AsciiStrToUpper(name)));
  }
  if (precisions.size() != 2) op.Carry(Field::kOperandPrecision);
  precisions.resize(2, op.make().Enum(op.op(), "precision", "DEFAULT"));
  op.Set(kPrecisions, op.make().Array(precisions));
  return absl::OkStatus();
}

// HLO has no element type for it.
constexpr ElementType kTf32 = ElementType::kInvalid;
// It stands for every float of eight bits.
constexpr ElementType kAnyF8 = ElementType::kF8E5M2;

struct DotAlgorithm {
  std::string_view name;
  ElementType operands;
  ElementType accumulation = ElementType::kF32;
  int64_t products = 1;
  bool is_imprecise = false;
};

constexpr DotAlgorithm kDotAlgorithms[] = {
    {"dot_any_f8_any_f8_f32", kAnyF8},
    {"dot_any_f8_any_f8_f32_fast_accum", kAnyF8, ElementType::kF32, 1, true},
    {"dot_bf16_bf16_bf16", ElementType::kBF16, ElementType::kBF16},
    {"dot_bf16_bf16_f32", ElementType::kBF16},
    {"dot_bf16_bf16_f32_x3", ElementType::kBF16, ElementType::kF32, 3},
    {"dot_bf16_bf16_f32_x6", ElementType::kBF16, ElementType::kF32, 6},
    {"dot_bf16_bf16_f32_x9", ElementType::kBF16, ElementType::kF32, 9},
    {"dot_f16_f16_f16", ElementType::kF16, ElementType::kF16},
    {"dot_f16_f16_f32", ElementType::kF16},
    {"dot_f32_f32_f32", ElementType::kF32},
    {"dot_f64_f64_f64", ElementType::kF64, ElementType::kF64},
    {"dot_tf32_tf32_f32", kTf32},
    {"dot_tf32_tf32_f32_x3", kTf32, ElementType::kF32, 3},
};

void ReadAlgorithm(OpImport& op) {
  const AttributeReader said = op.Nested("algorithm");
  const auto type = [&](std::string_view name) {
    const mir::Type* found = said.Get(name, AttrKind::kType)->type;
    if (found == nullptr) return kTf32;
    return IsFloat(found->element) && BitWidth(found->element) == 8
               ? kAnyF8
               : found->element;
  };
  const auto names = Info(Field::kDotAlgorithm).enum_names;
  for (const DotAlgorithm& algorithm : kDotAlgorithms) {
    if (algorithm.operands == type("lhs_precision_type") &&
        algorithm.operands == type("rhs_precision_type") &&
        algorithm.accumulation == type("accumulation_type") &&
        algorithm.products == said.Int("num_primitive_operations") &&
        algorithm.is_imprecise == said.Flag("allow_imprecise_accumulation"))
      return op.Set(field::kDotAlgorithm,
                    absl::c_find(names, algorithm.name) - names.begin());
  }
  op.Fail(Unimplemented("HLO has no name for its algorithm"));
}

absl::Status WriteAlgorithm(OpExport& op) {
  const std::string_view name =
      Info(Field::kDotAlgorithm).enum_names[op.Get(field::kDotAlgorithm)];
  const auto* algorithm =
      std::ranges::find(kDotAlgorithms, name, &DotAlgorithm::name);
  if (algorithm == std::end(kDotAlgorithms)) return NoForm(name);
  AttributeWriter& make = op.make();
  const auto type = [&](ElementType element) {
    return make.Type(element == kTf32
                         ? op.exporter().types().Wrapping("tf32", {})
                         : op.exporter().tree().Element(element));
  };
  op.Set(
      "algorithm",
      make.Struct(op.op(), "dot_algorithm",
                  {{"lhs_precision_type", type(algorithm->operands)},
                   {"rhs_precision_type", type(algorithm->operands)},
                   {"accumulation_type", type(algorithm->accumulation)},
                   {"lhs_component_count", make.Int(1)},
                   {"rhs_component_count", make.Int(1)},
                   {"num_primitive_operations", make.Int(algorithm->products)},
                   {"allow_imprecise_accumulation",
                    make.Bool(algorithm->is_imprecise)}}));
  // It overrides the precisions, and StableHLO refuses to have both.
  if (op.Has(Field::kOperandPrecision)) op.Carry(Field::kOperandPrecision);
  return absl::OkStatus();
}

// --- Dots.

void ReadDot(OpImport& op) {
  ReadPrecisions(op);
  if (op.Find("algorithm") != nullptr) ReadAlgorithm(op);
  op.Emit();
}

absl::Status WriteDot(OpExport& op) {
  HLOPIPE_RETURN_IF_ERROR(op.Has(Field::kDotAlgorithm) ? WriteAlgorithm(op)
                                                       : WritePrecisions(op));
  return op.Emit();
}

// Of vectors and matrices.
void ReadPlainDot(OpImport& op) {
  op.Set(field::kLhsContractingDims, {op.Operand(0).rank() - 1});
  op.Set(field::kRhsContractingDims, {0});
  ReadDot(op);
}

absl::Status WriteRaggedDot(OpExport& op) {
  if (!DotView(op.hlo()).HasFittingGroupSizes())
    return NoForm("group sizes of ", op.hlo()->operand(2)->shape());
  HLOPIPE_RETURN_IF_ERROR(op.Refuse({Field::kDotAlgorithm}));
  return WriteDot(op);
}

void ReadEinsum(OpImport& op) {
  XlaOpList operands = op.Operands();
  for (XlaOp& operand : operands)
    operand = ConvertElementType(operand, op.ResultShape().type());
  op.Define(Einsum(op.String("einsum_config"), operands));
}

// --- Windows.

using Window = absl::InlinedVector<WindowDim, 4>;

struct WindowPart {
  std::string_view name;
  int64_t WindowDim::* member;
};

constexpr WindowPart kSizes = {"window_dimensions", &WindowDim::size};
constexpr WindowPart kStrides = {"window_strides", &WindowDim::stride};
constexpr WindowPart kConvolutionParts[] = {
    kStrides,
    {"lhs_dilation", &WindowDim::base_dilation},
    {"rhs_dilation", &WindowDim::window_dilation},
    {"window_reversal", &WindowDim::reversed}};
constexpr WindowPart kReductionParts[] = {
    kSizes,
    kStrides,
    {"base_dilations", &WindowDim::base_dilation},
    {"window_dilations", &WindowDim::window_dilation}};
constexpr WindowPart kSelectionParts[] = {kSizes, kStrides};

// A part that is missing, or empty, has its default.
Window ReadWindow(OpImport& op, size_t rank,
                  absl::Span<const WindowPart> parts) {
  Window window(rank);
  const auto read = [&](std::string_view name, size_t per_dimension) {
    DimVector values = op.IntsOrNone(name);
    if (values.empty() || values.size() == rank * per_dimension) return values;
    op.Refuse("'", name, "' does not suit a window of ", rank, " dimensions");
    return DimVector();
  };
  for (const auto& [name, member] : parts) {
    const DimVector values = read(name, 1);
    for (size_t d = 0; d < values.size(); ++d) window[d].*member = values[d];
  }
  const DimVector padding = read("padding", 2);
  for (size_t d = 0; d < padding.size() / 2; ++d) {
    window[d].padding_low = padding[2 * d];
    window[d].padding_high = padding[2 * d + 1];
  }
  for (WindowDim& dim : window) dim.reversed = dim.reversed != 0 ? 1 : 0;
  return window;
}

void WriteWindow(OpExport& op, absl::Span<const WindowPart> parts) {
  for (const auto& [name, member] : parts) {
    DimVector values;
    for (const WindowDim& dim : op.Get(field::kWindow))
      values.push_back(dim.*member);
    op.Set(name, op.make().Ints(values, member == &WindowDim::reversed
                                            ? ElementType::kPred
                                            : ElementType::kS64));
  }
  DimVector padding;
  for (const WindowDim& dim : op.Get(field::kWindow))
    padding.insert(padding.end(), {dim.padding_low, dim.padding_high});
  op.Set("padding", op.make().Matrix(padding, 2));
}

// The fields of `#stablehlo.conv`, in the order of ConvolutionDims.
struct Labels {
  std::string_view first, second, spatial;
};
constexpr Labels kInput = {"input_batch_dimension", "input_feature_dimension",
                           "input_spatial_dimensions"};
constexpr Labels kKernel = {"kernel_output_feature_dimension",
                            "kernel_input_feature_dimension",
                            "kernel_spatial_dimensions"};
constexpr Labels kOutput = {"output_batch_dimension",
                            "output_feature_dimension",
                            "output_spatial_dimensions"};

void ReadConvolution(OpImport& op) {
  const AttributeReader numbers = op.Nested("dimension_numbers");
  const Shape weights = op.Operand(1).shape();
  const auto read = [&](const Labels& labels) {
    DimVector dims =
        JoinDims({{numbers.Int(labels.first, 0), numbers.Int(labels.second, 0)},
                  numbers.IntsOrNone(labels.spatial)});
    if (dims.size() != weights.rank() || !IsPermutation(dims))
      op.Refuse("'dimension_numbers' must name each of ", weights.rank(),
                " dimensions once");
    return dims;
  };
  const DimVector input = read(kInput), kernel = read(kKernel),
                  output = read(kOutput);
  if (!op.ok()) return;
  Window window = ReadWindow(op, kernel.size() - 2, kConvolutionParts);
  for (size_t d = 0; d < window.size(); ++d)
    window[d].size = weights.dim(kernel[d + 2]);
  op.Set(field::kDimLabels, {input, kernel, output});
  op.Set(field::kWindow, window);
  ReadPrecisions(op);
  op.Emit();
}

// Unlike those of a dot, they must have one type.
Values ConvolutionOperands(OpExport& op) {
  Values operands = op.AllOperandLeaves();
  const mir::Tree& tree = op.exporter().tree();
  if (tree.TypeOf(operands[0])->parts == tree.TypeOf(operands[1])->parts)
    return operands;
  const Shape lhs = op.hlo()->operand(0)->shape(),
              rhs = op.hlo()->operand(1)->shape();
  ElementType common = op.shape().type();
  if (ConvertsExactly(lhs.type(), rhs.type())) {
    common = rhs.type();
  } else if (ConvertsExactly(rhs.type(), lhs.type())) {
    common = lhs.type();
  } else if (IsFloat(common) && BitWidth(common) < 32) {
    common = ElementType::kF32;
  }
  return op.exporter().Convert(
      op.hlo(), operands,
      Shape::Tuple(lhs.context(),
                   {lhs.WithElementType(common), rhs.WithElementType(common)}));
}

absl::Status WriteConvolution(OpExport& op) {
  HLOPIPE_RETURN_IF_ERROR(
      op.Refuse({Field::kDotAlgorithm, Field::kSparsityConfig}));
  HLOPIPE_RETURN_IF_ERROR(WritePrecisions(op));
  WriteWindow(op, kConvolutionParts);
  AttributeWriter& make = op.make();
  std::vector<mir::NamedAttribute> fields;
  const auto write = [&](const Labels& labels, Dims dims) {
    fields.insert(fields.end(), {{labels.first, make.Int(dims[0])},
                                 {labels.second, make.Int(dims[1])},
                                 {labels.spatial, make.Ints(dims.subspan(2))}});
  };
  const ConvolutionDims dims = op.Get(field::kDimLabels);
  write(kInput, dims.input);
  write(kKernel, dims.kernel);
  write(kOutput, dims.output);
  op.Set("dimension_numbers", make.Struct(op.op(), "conv", fields));
  return op.Emit(ConvolutionOperands(op));
}

void ReadReduceWindow(OpImport& op) {
  op.Set(field::kWindow, ReadWindow(op, op.Operand(0).rank(), kReductionParts));
  op.Emit(op.PromotedOperands());
}

absl::Status WriteReduceWindow(OpExport& op) {
  WriteWindow(op, kReductionParts);
  return op.Emit();
}

void ReadSelectAndScatter(OpImport& op) {
  op.Set(field::kWindow, ReadWindow(op, op.Operand(0).rank(), kSelectionParts));
  XlaOpList operands = op.Operands();
  if (!op.ok() || op.callees().size() != 2 || operands.empty() ||
      op.op().regions[1].num_arguments == 0)
    return op.Emit(operands);
  // The scatter may be wider than the operands, and HLO has one type for all.
  const Shape wide = op.ShapeOf(op.op().regions[1].argument(0));
  const ElementType selected = operands[0].type();
  for (size_t i = 0; i < operands.size(); ++i) {
    if (op.ShapeOf(op.operand_values()[i]).type() == wide.type()) continue;
    operands[i] = ConvertElementType(operands[i], wide.type());
    if (i > 0) continue;
    const auto select = [&](XlaOps pair, XlaBuilder* builder) {
      return Call(builder, op.callees()[0],
                  {ConvertElementType(pair[0], selected),
                   ConvertElementType(pair[1], selected)});
    };
    op.SetCallee(0,
                 op.builder()->MakeComputation("select", {wide, wide}, select));
  }
  if (op.ok()) op.Emit(operands);
}

absl::Status WriteSelectAndScatter(OpExport& op) {
  for (const WindowDim& dim : op.Get(field::kWindow)) {
    if (dim.base_dilation != 1 || dim.window_dilation != 1)
      return NoForm("its dilated window");
  }
  WriteWindow(op, kSelectionParts);
  return op.Emit();
}

// Those of a dot come first.
constexpr FieldAttribute kRaggedDims[] = {
    {"lhs_batching_dimensions", Field::kLhsBatchDims},
    {"rhs_batching_dimensions", Field::kRhsBatchDims},
    {"lhs_contracting_dimensions", Field::kLhsContractingDims},
    {"rhs_contracting_dimensions", Field::kRhsContractingDims},
    {"lhs_ragged_dimensions", Field::kLhsRaggedDims},
    {"rhs_group_dimensions", Field::kRhsGroupDims}};
constexpr FieldAttribute kDotNumbers =
    Group("dot_dimension_numbers", "dot", {kRaggedDims, 4});
constexpr FieldAttribute kMhloRaggedDims[] = {kDotNumbers, kRaggedDims[4],
                                              kRaggedDims[5]};
constexpr std::string_view kRaggedNumbers = "ragged_dot_dimension_numbers";

using enum Opcode;

// clang-format off
constexpr Form kForms[] = {
    {kConvolution, "stablehlo.convolution",
     {{"feature_group_count", Field::kFeatureGroupCount},
      {"batch_group_count", Field::kBatchGroupCount}},
     ReadConvolution, WriteConvolution},
    {kDot, "stablehlo.dot", {}, ReadPlainDot, nullptr},
    {kDot, "stablehlo.dot_general", {kDotNumbers}, ReadDot, WriteDot},
    {kRaggedDot, "chlo.ragged_dot",
     {Group(kRaggedNumbers, "ragged_dot", kRaggedDims)}, ReadDot,
     WriteRaggedDot},
    {kRaggedDot, "mhlo.ragged_dot",
     {Group(kRaggedNumbers, "ragged_dot", kMhloRaggedDims)}, ReadDot, nullptr},
    {kReduceWindow, "stablehlo.reduce_window", {}, ReadReduceWindow,
     WriteReduceWindow},
    {kScaledDot, "mhlo.scaled_dot", {kDotNumbers}, ReadDot, nullptr},
    {kSelectAndScatter, "stablehlo.select_and_scatter", {},
     ReadSelectAndScatter, WriteSelectAndScatter},
    SpelledOut("stablehlo.einsum", ReadEinsum),
    SpelledOut("stablehlo.unary_einsum", ReadEinsum),
};
// clang-format on

}  // namespace

absl::Span<const Form> ProductForms() { return kForms; }

}  // namespace hlopipe::stablehlo_internal
