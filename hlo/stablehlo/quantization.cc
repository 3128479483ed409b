#include "hlo/stablehlo/quantization.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/attribute_reader.h"
#include "hlo/stablehlo/forms.h"
#include "hlo/stablehlo/importer.h"
#include "hlo/stablehlo/names.h"
#include "hlo/stablehlo/op_import.h"
#include "hlo/stablehlo/types.h"

namespace hlopipe::stablehlo_internal {
namespace {

constexpr std::string_view kQuantize = "stablehlo.uniform_quantize";
constexpr std::string_view kDequantize = "stablehlo.uniform_dequantize";

// clang-format off
// They compute with the floats that their operands express.
constexpr std::string_view kComputing[] = {
    "abs", "add", "atan2", "batch_norm_grad", "batch_norm_inference",
    "batch_norm_training", "cbrt", "ceil", "cholesky", "clamp", "compare",
    "convolution", "cosine", "divide", "dot", "dot_general", "dynamic_conv",
    "dynamic_iota", "exponential", "exponential_minus_one", "floor", "iota",
    "is_finite", "log", "log_plus_one", "logistic", "maximum", "minimum",
    "multiply", "negate", "power", "reduce_precision", "remainder",
    "round_nearest_afz", "round_nearest_even", "rsqrt", "select", "sign",
    "sine", "sqrt", "subtract", "tan", "tanh", "triangular_solve"};
// They convert their operands to the types that their last region takes.
constexpr std::string_view kReducing[] = {
    "all_reduce", "collective_reduce", "reduce", "reduce_scatter",
    "reduce_window", "scatter", "select_and_scatter"};
// Their one result has elements of their operands.
constexpr std::string_view kMoving[] = {
    "broadcast", "broadcast_in_dim", "collective_broadcast",
    "collective_permute", "concatenate", "dynamic_broadcast_in_dim",
    "dynamic_gather", "dynamic_pad", "dynamic_reshape", "dynamic_slice",
    "dynamic_update_slice", "gather", "pad", "real_dynamic_slice", "reshape",
    "reverse", "slice", "transpose"};
// To them the stored integers are as good.
constexpr std::string_view kIndifferent[] = {
    "all_gather", "all_to_all", "async_done", "async_start", "bitcast_convert",
    "case", "composite", "constant", "get_dimension_size", "get_tuple_element",
    "if", "infeed", "map", "optimization_barrier", "outfeed", "recv", "return",
    "send", "set_dimension_size", "sort", "tuple", "uniform_dequantize",
    "uniform_quantize", "while"};
// clang-format on

const mir::Type* StorageOf(const mir::Type* quantized) {
  return quantized->parts[0];
}

const mir::Type* ExpressedBy(const mir::Type* quantized) {
  return quantized->parts[1];
}

// The element type of a quantized tensor, and else null.
const mir::Type* QuantizedElement(const mir::Type* type) {
  return type->kind == mir::Type::Kind::kTensor && IsQuantized(*type->parts[0])
             ? type->parts[0]
             : nullptr;
}

bool IsPerAxis(const mir::Type* quantized) {
  return mir::Find(quantized->fields->fields, "quantized_dimension") != nullptr;
}

class Speller {
 public:
  Speller(mir::Tree& tree, Importer::Locate locate)
      : tree_(tree), locate_(locate) {}

  absl::Status Rewrite(mir::Block& block) {
    mir::Op* next = std::exchange(block.first, nullptr);
    block.last = nullptr;
    while (next != nullptr) {
      mir::Op& op = *next;
      next = std::exchange(op.next, nullptr);
      for (mir::Block& region : op.regions)
        HLOPIPE_RETURN_IF_ERROR(Rewrite(region));
      if (const absl::Status status = Append(block, op); !status.ok())
        return locate_(status, op);
    }
    return absl::OkStatus();
  }

 private:
  const mir::Type* QuantizedOf(mir::Value value) const {
    return QuantizedElement(tree_.TypeOf(value));
  }

  // The type of the tensor `value`, with other elements.
  const mir::Type* Like(mir::Value value, const mir::Type* element) {
    const mir::Type* type = tree_.TypeOf(value);
    return tree_.TensorOf(element, type->dims, type->bounds);
  }

  TypeList QuantizedTypesOf(const mir::Op& op) const {
    TypeList types;
    for (const mir::Value value : op.operands)
      types.push_back(QuantizedOf(value));
    for (uint32_t i = 0; i < op.num_results; ++i)
      types.push_back(QuantizedOf(op.result(i)));
    types.erase(std::remove(types.begin(), types.end(), nullptr), types.end());
    return types;
  }

  absl::Status Append(mir::Block& block, mir::Op& op) {
    const TypeList types = QuantizedTypesOf(op);
    std::string_view name = op.name->text;
    if (types.empty() || name.starts_with("func.") ||
        name.starts_with("sdy.") || name.starts_with("builtin.")) {
      mir::Tree::Append(block, &op);
      return absl::OkStatus();
    }
    if (!absl::ConsumePrefix(&name, "stablehlo."))
      absl::ConsumePrefix(&name, "mhlo.");
    if (absl::c_linear_search(kComputing, name)) {
      AppendOnFloats(block, op);
      return absl::OkStatus();
    }
    if (absl::c_linear_search(kReducing, name)) {
      PromoteOperands(block, op, name);
    } else if (absl::c_linear_search(kMoving, name)) {
      for (const mir::Type* type : types) {
        if (type != types[0] && !(IsPerAxis(type) && IsPerAxis(types[0])))
          return InvalidArgument(
              "its operands and its result must be quantized alike");
      }
    } else if (!absl::c_linear_search(kIndifferent, name)) {
      return Unimplemented(
          "StableHLO does not say what this op does with quantized types");
    }
    mir::Tree::Append(block, &op);
    return absl::OkStatus();
  }

  // Converts `value` to `element`s on behalf of `source`.
  mir::Op* AppendConversion(mir::Block& block, const mir::Op& source,
                            mir::Value value, const mir::Type* element) {
    mir::Op* conversion =
        tree_.NewOp(tree_.Name(IsQuantized(*element) ? kQuantize : kDequantize),
                    {value}, {Like(value, element)});
    if (const Attr hints = source.Find(kHints))
      conversion->attributes =
          tree_.Keep<mir::NamedAttribute>({{kHints, hints}});
    conversion->location = source.location;
    conversion->offset = source.offset;
    mir::Tree::Append(block, conversion);
    return conversion;
  }

  void AppendOnFloats(mir::Block& block, mir::Op& op) {
    const absl::Span<mir::Value> operands = tree_.Keep(op.operands);
    for (mir::Value& operand : operands) {
      if (const mir::Type* type = QuantizedOf(operand))
        operand =
            AppendConversion(block, op, operand, ExpressedBy(type))->result();
    }
    op.operands = operands;
    mir::Tree::Append(block, &op);

    // Its users keep their operands, so the conversions take over its results.
    const mir::Value first = op.first_result;
    TypeList floats;
    for (uint32_t i = 0; i < op.num_results; ++i) {
      const mir::Type* type = QuantizedOf(first + i);
      if (type == nullptr) return;
      floats.push_back(Like(first + i, ExpressedBy(type)));
    }
    op.first_result = tree_.NewValues(floats);
    for (uint32_t i = 0; i < op.num_results; ++i) {
      AppendConversion(block, op, op.result(i), QuantizedOf(first + i))
          ->first_result = first + i;
    }
  }

  void PromoteOperands(mir::Block& block, mir::Op& op, std::string_view name) {
    if (op.regions.empty() || op.regions.back().num_arguments < 2) return;
    const mir::Block& reducer = op.regions.back();
    const size_t count = reducer.num_arguments / 2;
    const absl::Span<mir::Value> operands = tree_.Keep(op.operands);
    // The first operand of a select_and_scatter is only selected from.
    for (size_t i = name == "select_and_scatter" ? 1 : 0; i < operands.size();
         ++i) {
      // A scatter has its indices between the inputs and the updates.
      const size_t position = name == "scatter" && i > count ? i - 1 : i;
      const mir::Type* has = QuantizedOf(operands[i]);
      const mir::Type* wanted = QuantizedOf(reducer.argument(position % count));
      if (has != nullptr && wanted != nullptr && has != wanted)
        operands[i] =
            AppendConversion(block, op, operands[i], wanted)->result();
    }
    op.operands = operands;
  }

  mir::Tree& tree_;
  const Importer::Locate locate_;
};

// --- The conversions.

// What a quantized type says, for an array of the dimensions `dims`.
class Quantization {
 public:
  Quantization(OpImport& op, const mir::Type* type, Dims dims)
      : fields_(type->fields->fields, op.builder()),
        storage_(StorageOf(type)->element),
        expressed_(ExpressedBy(type)->element),
        dims_(dims) {
    if (!IsFloat(expressed_)) op.Refuse("a quantized type must express floats");
    if (IsPerAxis(type)) {
      ReadPerAxis();
    } else {
      scales_ = {fields_.Get("scale", AttrKind::kFloat)->real};
      zero_points_ = {fields_.Int("zero_point")};
    }
    for (const double scale : scales_) {
      if (!(scale > 0 && std::isfinite(scale)))
        op.Refuse("a quantized type has the scale ", scale,
                  ", which is not positive and finite");
    }
  }

  XlaOp Dequantize(XlaOp x) const {
    if (HasZeroPoint()) {
      // The difference needs one bit more than the storage has.
      const ElementType wide =
          BitWidth(storage_) < 32 ? ElementType::kS32 : ElementType::kS64;
      x = ConvertElementType(x, wide);
      x = x - Spread(wide, zero_points_);
    }
    x = ConvertElementType(x, expressed_);
    return x * Spread(expressed_, scales_);
  }

  XlaOp Quantize(XlaOp x) const {
    if (x.type() != expressed_)
      fields_.Refuse("the result expresses ", Name(expressed_), ", not ",
                     Name(x.type()));
    x = x / Spread(expressed_, scales_);
    if (HasZeroPoint()) x = x + Spread(expressed_, zero_points_);
    const XlaOp least = Limit("storage_type_min");
    const XlaOp most = Limit("storage_type_max");
    return ConvertElementType(RoundNearestEven(Clamp(least, x, most)),
                              storage_);
  }

 private:
  void ReadPerAxis() {
    const int64_t axis = fields_.Int("quantized_dimension");
    axes_ = {axis};
    for (const Attr scale : fields_.Items("scales"))
      scales_.push_back(scale->real);
    zero_points_ = fields_.Ints("zero_points");
    if (axis < 0 || axis >= std::ssize(dims_)) {
      fields_.Refuse("a tensor of rank ", dims_.size(),
                     " is quantized along dimension ", axis);
    } else if (dims_[axis] == kUnboundedSize) {
      fields_.Refuse("the quantized dimension has no size");
    } else if (dims_[axis] != std::ssize(scales_)) {
      fields_.Refuse("a quantized type has ", scales_.size(),
                     " scales for a dimension of size ", dims_[axis]);
    }
  }

  bool HasZeroPoint() const {
    return absl::c_any_of(zero_points_, [](int64_t z) { return z != 0; });
  }

  XlaOp Limit(std::string_view name) const {
    return IntConstant(fields_.builder(), expressed_, fields_.Int(name));
  }

  // For each element of the array, the one of `values` that applies to it.
  template <typename List>
  XlaOp Spread(ElementType type, const List& values) const {
    Literal literal = Literal::Uninitialized(type, Pick(dims_, axes_));
    for (int64_t i = 0; i < std::ssize(values); ++i)
      literal.SetDouble(i, static_cast<double>(values[i]));
    const XlaOp constant = ConstantLiteral(fields_.builder(), literal);
    return axes_.empty() ? constant : BroadcastInDim(constant, dims_, axes_);
  }

  const AttributeReader fields_;
  const ElementType storage_;
  const ElementType expressed_;
  const Dims dims_;
  DimVector axes_;  // None if one scale serves the whole tensor.
  std::vector<double> scales_;
  DimVector zero_points_;
};

// Either of the operand and the result may be quantized.
void ReadConversion(OpImport& op) {
  if (op.num_operands() != 1 || op.num_results() != 1)
    return op.Refuse("must have one operand and one result");
  const mir::Tree& tree = op.importer().tree();
  const mir::Type* from = QuantizedElement(tree.TypeOf(op.operand_values()[0]));
  const mir::Type* to = QuantizedElement(tree.TypeOf(op.op().result()));
  if (from == nullptr && to == nullptr)
    return op.Refuse("needs a quantized type");
  XlaOp x = op.Operand(0);
  if (from != nullptr) {
    const Quantization quantization(op, from, x.dims());
    if (op.ok()) x = quantization.Dequantize(x);
  }
  if (to != nullptr) {
    const Quantization quantization(op, to, x.dims());
    if (op.ok()) x = quantization.Quantize(x);
  }
  op.Define(x);
}

constexpr Form kForms[] = {
    SpelledOut(kDequantize, ReadConversion),
    SpelledOut(kQuantize, ReadConversion),
};

}  // namespace

absl::Span<const Form> QuantizationForms() { return kForms; }

absl::Status SpellOutQuantizedOps(mir::Tree& tree, Importer::Locate locate) {
  if (absl::c_none_of(tree.types(), QuantizedElement)) return absl::OkStatus();
  for (mir::Block& region : tree.module()->regions)
    HLOPIPE_RETURN_IF_ERROR(Speller(tree, locate).Rewrite(region));
  return absl::OkStatus();
}

}  // namespace hlopipe::stablehlo_internal
