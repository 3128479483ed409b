// The Xla* ops, most of which stand for one HLO instruction. Shape inference
// checks their operands.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/array_operands.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/operands.h"
#include "google/protobuf/repeated_field.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/checks.h"
#include "hlo/ir/field.h"
#include "hlo/ir/shape.h"
#include "hlo/proto/instruction.pb.h"

namespace hlopipe::kernels {
namespace {

template <typename Message>
absl::StatusOr<Message> MessageAttr(const KernelContext& ctx,
                                    std::string_view name) {
  Message message;
  if (message.ParseFromString(ctx.Attr<std::string_view>(name))) return message;
  return InvalidArgument("the attribute '", name, "' is not a serialized ",
                         Message::descriptor()->name());
}

DimVector ToDims(const google::protobuf::RepeatedField<int64_t>& values) {
  return {values.begin(), values.end()};
}

absl::StatusOr<std::vector<Precision>> ReadPrecision(const KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const auto config, MessageAttr<xla::PrecisionConfig>(
                                                  ctx, "precision_config"));
  if (config.algorithm() != xla::PrecisionConfig::ALG_UNSET)
    return Unimplemented("an algorithm in 'precision_config' is not supported");
  std::vector<Precision> precision;
  for (const int value : config.operand_precision()) {
    if (!xla::PrecisionConfig::Precision_IsValid(value))
      return InvalidArgument("there is no precision ", value);
    precision.push_back(static_cast<Precision>(value));
  }
  return precision;
}

// Inputs `first` and on, as lists with a number for each dimension.
template <size_t kCount>
absl::StatusOr<std::array<DimVector, kCount>> ListInputs(
    const KernelContext& ctx, int first) {
  std::array<DimVector, kCount> lists;
  for (DimVector& list : lists) {
    HLOPIPE_ASSIGN_OR_RETURN(list, ctx.ConstantInts(first++));
  }
  return lists;
}

using Pairs = std::vector<std::pair<int64_t, int64_t>>;

// Unlike TensorFlow's own paddings, these may be negative.
absl::StatusOr<Pairs> PairsInput(const KernelContext& ctx, int i) {
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector values, ctx.ConstantInts(i));
  const int64_t count = values.size() / 2;
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(ctx.Input(i), {count, 2}, "padding"));
  Pairs pairs;
  for (int64_t d = 0; d < count; ++d)
    pairs.emplace_back(values[2 * d], values[2 * d + 1]);
  return pairs;
}

// A function of two scalars like each of `operands`, in two groups.
absl::StatusOr<XlaComputation> ReducerAttr(const KernelContext& ctx,
                                           std::string_view name,
                                           XlaOps operands) {
  std::vector<Shape> scalars;
  for (int i = 0; i < 2 * operands.size(); ++i)
    scalars.push_back(
        ctx.builder()->MakeShape(operands[i % operands.size()].type()));
  return ctx.FunctionAttr(name, scalars);
}

// For an instruction that gives a tuple if it has several results.
absl::Status ReturnElements(const KernelContext& ctx, XlaOp result) {
  if (!result.shape().is_tuple()) return ctx.Return(result);
  for (int i = 0; i < ctx.num_outputs(); ++i)
    ctx.SetOutput(i, GetTupleElement(result, i));
  return absl::OkStatus();
}

absl::Status LowerDot(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(
      const auto numbers,
      MessageAttr<xla::DotDimensionNumbers>(ctx, "dimension_numbers"));
  HLOPIPE_ASSIGN_OR_RETURN(const auto precision, ReadPrecision(ctx));
  return ctx.Return(DotGeneral(ctx.Input(0), ctx.Input(1),
                               {ToDims(numbers.lhs_contracting_dimensions()),
                                ToDims(numbers.rhs_contracting_dimensions()),
                                ToDims(numbers.lhs_batch_dimensions()),
                                ToDims(numbers.rhs_batch_dimensions())},
                               precision, ctx.OutputType()));
}

absl::Status LowerConv(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(
      const auto given,
      MessageAttr<xla::ConvolutionDimensionNumbers>(ctx, "dimension_numbers"));
  HLOPIPE_ASSIGN_OR_RETURN(const auto precision, ReadPrecision(ctx));
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector strides, ctx.ConstantInts(2));
  HLOPIPE_ASSIGN_OR_RETURN(const Pairs padding, PairsInput(ctx, 3));
  HLOPIPE_ASSIGN_OR_RETURN(const auto dilations, ListInputs<2>(ctx, 4));
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t feature_groups, ctx.ConstantInt(6));
  const int64_t batch_groups = ctx.HasAttr("batch_group_count")
                                   ? ctx.Attr<int64_t>("batch_group_count")
                                   : 1;
  const ConvolutionDimensionNumbers numbers = {
      given.input_batch_dimension(),
      given.input_feature_dimension(),
      ToDims(given.input_spatial_dimensions()),
      given.kernel_output_feature_dimension(),
      given.kernel_input_feature_dimension(),
      ToDims(given.kernel_spatial_dimensions()),
      given.output_batch_dimension(),
      given.output_feature_dimension(),
      ToDims(given.output_spatial_dimensions())};
  return ctx.Return(ConvGeneralDilated(
      ctx.Input(0), ctx.Input(1), strides, padding, dilations[0], dilations[1],
      numbers, feature_groups, batch_groups, precision, ctx.OutputType()));
}

absl::Status LowerPad(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  for (const XlaOp amounts : ctx.Inputs(2))
    HLOPIPE_RETURN_IF_ERROR(ExpectDims(amounts, {x.rank()}, "each padding"));
  HLOPIPE_ASSIGN_OR_RETURN(const auto amounts, ListInputs<3>(ctx, 2));
  PaddingConfig padding;
  for (int64_t d = 0; d < x.rank(); ++d)
    padding.push_back({amounts[0][d], amounts[1][d], amounts[2][d]});
  return ctx.Return(Pad(x, ctx.Input(1), padding));
}

absl::Status LowerDynamicSlice(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_RETURN_IF_ERROR(
      ExpectDims(ctx.Input(1), {x.rank()}, "start_indices"));
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector sizes,
                           SizesInput(ctx, 2, "size_indices"));
  return ctx.Return(DynamicSlice(x, ScalarsOf(ctx.Input(1)), sizes));
}

absl::Status LowerDynamicUpdateSlice(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_RETURN_IF_ERROR(ExpectDims(ctx.Input(2), {x.rank()}, "indices"));
  return ctx.Return(
      DynamicUpdateSlice(x, ctx.Input(1), ScalarsOf(ctx.Input(2))));
}

absl::Status LowerGather(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(
      const auto numbers,
      MessageAttr<xla::GatherDimensionNumbers>(ctx, "dimension_numbers"));
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector sizes,
                           SizesInput(ctx, 2, "slice_sizes"));
  return ctx.Return(Gather(
      ctx.Input(0), ctx.Input(1),
      {ToDims(numbers.offset_dims()), ToDims(numbers.collapsed_slice_dims()),
       ToDims(numbers.start_index_map()), numbers.index_vector_dim(),
       ToDims(numbers.operand_batching_dims()),
       ToDims(numbers.start_indices_batching_dims())},
      sizes, ctx.Attr<bool>("indices_are_sorted")));
}

absl::Status LowerScatter(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(
      const auto numbers,
      MessageAttr<xla::ScatterDimensionNumbers>(ctx, "dimension_numbers"));
  HLOPIPE_ASSIGN_OR_RETURN(const XlaComputation update,
                           ReducerAttr(ctx, "update_computation", {x}));
  return ctx.Return(Scatter(
      x, ctx.Input(1), ctx.Input(2), update,
      {ToDims(numbers.update_window_dims()),
       ToDims(numbers.inserted_window_dims()),
       ToDims(numbers.scatter_dims_to_operand_dims()),
       numbers.index_vector_dim(), ToDims(numbers.input_batching_dims()),
       ToDims(numbers.scatter_indices_batching_dims())},
      ctx.Attr<bool>("indices_are_sorted")));
}

absl::Status LowerReduce(KernelContext& ctx) {
  const std::vector<XlaOp> operands = ctx.Inputs(0, ctx.num_outputs());
  HLOPIPE_ASSIGN_OR_RETURN(const XlaComputation reducer,
                           ReducerAttr(ctx, "reducer", operands));
  return ReturnElements(
      ctx, Reduce(ctx.builder(), operands, ctx.Inputs(ctx.num_outputs()),
                  reducer, ctx.Attr<DimVector>("dimensions_to_reduce")));
}

absl::Status LowerReduceWindow(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const XlaComputation reducer,
                           ReducerAttr(ctx, "computation", {x}));
  HLOPIPE_ASSIGN_OR_RETURN(const auto window, ListInputs<4>(ctx, 2));
  HLOPIPE_ASSIGN_OR_RETURN(const Pairs padding, PairsInput(ctx, 6));
  return ctx.Return(
      ReduceWindowWithGeneralPadding(x, ctx.Input(1), reducer, window[0],
                                     window[1], window[2], window[3], padding));
}

absl::Status LowerSelectAndScatter(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  HLOPIPE_ASSIGN_OR_RETURN(const XlaComputation select,
                           ReducerAttr(ctx, "select", {x}));
  HLOPIPE_ASSIGN_OR_RETURN(const XlaComputation scatter,
                           ReducerAttr(ctx, "scatter", {x}));
  HLOPIPE_ASSIGN_OR_RETURN(const auto window, ListInputs<2>(ctx, 1));
  HLOPIPE_ASSIGN_OR_RETURN(const Pairs padding, PairsInput(ctx, 3));
  return ctx.Return(SelectAndScatterWithGeneralPadding(
      x, select, window[0], window[1], padding, ctx.Input(4), ctx.Input(5),
      scatter));
}

absl::Status LowerVariadicSort(KernelContext& ctx) {
  const std::vector<XlaOp> operands = ctx.Inputs(0, ctx.num_outputs());
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t axis, AxisInput(ctx, ctx.num_outputs(),
                                                         operands[0].rank()));
  std::vector<Shape> scalars;
  for (const XlaOp operand : operands)
    scalars.insert(scalars.end(), 2, ctx.builder()->MakeShape(operand.type()));
  HLOPIPE_ASSIGN_OR_RETURN(const XlaComputation comparator,
                           ctx.FunctionAttr("comparator", scalars));
  return ReturnElements(
      ctx, Sort(operands, comparator, axis, ctx.Attr<bool>("is_stable")));
}

// Gives the operand of lower rank the other's, with dimensions of size 1.
absl::Status LowerBroadcastHelper(KernelContext& ctx) {
  std::vector<XlaOp> operands = ctx.Inputs(0, 2);
  HLOPIPE_ASSIGN_OR_RETURN(const DimVector mapping, ctx.ConstantInts(2));
  const int lower = operands[0].rank() < operands[1].rank() ? 0 : 1;
  const XlaOp x = operands[lower];
  DimVector dims(operands[1 - lower].rank(), 1);
  if (mapping.empty() && (x.rank() == 0 || x.rank() == dims.size()))
    return ctx.Return(operands);
  HLOPIPE_RETURN_IF_ERROR(
      ExpectDims(ctx.Input(2), {x.rank()}, "broadcast_dims"));
  for (int64_t d = 0; d < x.rank(); ++d) {
    HLOPIPE_ASSIGN_OR_RETURN(const int64_t axis,
                             CanonicalAxis(mapping[d], dims.size()));
    dims[axis] = x.dim(d);
  }
  operands[lower] = BroadcastInDim(x, dims, mapping);
  return ctx.Return(operands);
}

absl::Status LowerOptimizationBarrier(KernelContext& ctx) {
  return ReturnElements(
      ctx, OptimizationBarrier(Tuple(ctx.builder(), ctx.Inputs())));
}

absl::Status LowerReducePrecision(KernelContext& ctx) {
  // No type has so many bits, so more would mean the same.
  const auto bits = [&](std::string_view name) {
    return std::clamp<int64_t>(ctx.Attr<int64_t>(name), -1, 64);
  };
  return ctx.Return(ReducePrecision(ctx.Input(0), bits("exponent_bits"),
                                    bits("mantissa_bits")));
}

// Like all that a node emits, the call gets the node's `_XlaSharding`.
absl::Status LowerSharding(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  const DimVector open = ctx.Attr<DimVector>("unspecified_dims");
  const std::string config =
      open.empty()
          ? ""
          : absl::StrCat("unspecified_dims=[", absl::StrJoin(open, ","), "]");
  return ctx.Return(
      CustomCall(ctx.builder(), "Sharding", {x}, x.shape(), config));
}

absl::StatusOr<Shape> ResultShape(const KernelContext& ctx, int output,
                                  const PartialDims& dims) {
  if (!dims || CheckedElementCount(*dims) < 0)
    return InvalidArgument("the shape of result ", output, " is not known");
  return ctx.builder()->MakeShape(ctx.OutputType(output), *dims);
}

absl::Status LowerCustomCall(KernelContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Shape shape,
                           ResultShape(ctx, 0, ctx.Attr<PartialDims>("shape")));
  return ctx.Return(CustomCall(
      ctx.builder(), ctx.Attr<std::string_view>("target_name"), ctx.Inputs(),
      shape, ctx.Attr<std::string_view>("backend_config")));
}

// Its target takes and gives row-major arrays, and returns a status.
absl::Status LowerCustomCallV2(KernelContext& ctx) {
  constexpr int64_t kStatusReturningUnified = 3;
  XlaBuilder* builder = ctx.builder();
  const auto dims = ctx.Attr<std::vector<PartialDims>>("result_shapes");
  if (dims.size() != ctx.num_outputs())
    return InvalidArgument("result_shapes and result_dtypes differ in length");
  std::vector<Shape> results;
  for (int i = 0; i < dims.size(); ++i) {
    HLOPIPE_ASSIGN_OR_RETURN(results.emplace_back(),
                             ResultShape(ctx, i, dims[i]));
  }
  std::vector<Shape> operands;
  for (const XlaOp operand : ctx.Inputs())
    operands.push_back(operand.shape().WithDefaultLayout());
  const Properties fields =
      PropertiesBuilder(builder->context())
          .Set(field::kCustomCallTarget,
               ctx.Attr<std::string_view>("call_target_name"))
          .Set(field::kBackendConfig,
               ctx.Attr<std::string_view>("backend_config"))
          .Set(field::kHasSideEffect, ctx.Attr<bool>("has_side_effect"))
          .Set(field::kOperandLayoutConstraints,
               builder->MakeTupleShape(operands))
          .Set(field::kApiVersion, kStatusReturningUnified)
          .Build();
  return ReturnElements(
      ctx,
      builder->AddInstruction(
          Opcode::kCustomCall, ctx.Inputs(), fields,
          results.size() == 1 ? results[0] : builder->MakeTupleShape(results)));
}

}  // namespace

void AddXlaKernels(KernelRegistry& kernels) {
  kernels.Add("XlaBroadcastHelper", LowerBroadcastHelper);
  kernels.Add("XlaConv", LowerConv);
  kernels.Add("XlaConvV2", LowerConv);
  kernels.Add("XlaCustomCall", LowerCustomCall);
  kernels.Add("XlaCustomCallV2", LowerCustomCallV2);
  kernels.Add("XlaDot", LowerDot);
  kernels.Add("XlaDotV2", LowerDot);
  kernels.Add("XlaDynamicSlice", LowerDynamicSlice);
  kernels.Add("XlaDynamicUpdateSlice", LowerDynamicUpdateSlice);
  kernels.Add("XlaGather", LowerGather);
  kernels.Add("XlaOptimizationBarrier", LowerOptimizationBarrier);
  kernels.Add("XlaPad", LowerPad);
  kernels.Add("XlaReduce", LowerReduce);
  kernels.Add("XlaReducePrecision", LowerReducePrecision);
  kernels.Add("XlaReduceWindow", LowerReduceWindow);
  kernels.Add("XlaScatter", LowerScatter);
  kernels.Add("XlaSelectAndScatter", LowerSelectAndScatter);
  kernels.Add("XlaSharding", LowerSharding);
  kernels.Add("XlaVariadicReduce", LowerReduce);
  kernels.Add("XlaVariadicReduceV2", LowerReduce);
  kernels.Add("XlaVariadicSort", LowerVariadicSort);
}

}  // namespace hlopipe::kernels
