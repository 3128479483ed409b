#include "hlo/proto/field_table.h"

#include <array>
#include <iterator>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/base/no_destructor.h"
#include "absl/status/status.h"
#include "absl/strings/str_split.h"
#include "absl/types/span.h"
#include "google/protobuf/descriptor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/proto/field_codec.h"
#include "hlo/proto/special_fields.h"

namespace hlopipe::internal {
namespace {

constexpr std::optional<Opcode> kAnyOpcode;
constexpr bool kZeroIsDefault = true;

// See FieldCodec. The first row that suits an opcode counts.
struct Row {
  Field field;
  std::string_view place;
  std::optional<Opcode> opcode = kAnyOpcode;
  bool zero_is_default = false;
};

constexpr Row kRows[] = {
    {Field::kBackendConfig, "backend_config"},
    {Field::kParameterNumber, "parameter_number"},
    {Field::kIsComposite, "is_composite"},
    {Field::kFusionKind, "fusion_kind"},
    {Field::kAsyncExecutionThread, "async_execution_thread"},

    {Field::kDimensions, "dimensions"},
    {Field::kTupleIndex, "tuple_index"},
    {Field::kIotaDimension, "dimensions"},
    {Field::kInferredDimension, "dimensions"},
    {Field::kSlice, "slice_dimensions start limit stride"},
    {Field::kPadding,
     "padding_config.dimensions edge_padding_low edge_padding_high "
     "interior_padding"},
    {Field::kDynamicSliceSizes, "dynamic_slice_sizes"},
    {Field::kCrossProgramPrefetchIndex, "cross_program_prefetch_index"},

    {Field::kOffsetDims, "gather_dimension_numbers.offset_dims"},
    {Field::kCollapsedSliceDims,
     "gather_dimension_numbers.collapsed_slice_dims"},
    {Field::kStartIndexMap, "gather_dimension_numbers.start_index_map"},
    {Field::kOperandBatchingDims,
     "gather_dimension_numbers.operand_batching_dims"},
    {Field::kStartIndicesBatchingDims,
     "gather_dimension_numbers.start_indices_batching_dims"},
    {Field::kIndexVectorDim, "gather_dimension_numbers.index_vector_dim",
     Opcode::kGather},
    {Field::kSliceSizes, "gather_slice_sizes"},
    {Field::kUpdateWindowDims, "scatter_dimension_numbers.update_window_dims"},
    {Field::kInsertedWindowDims,
     "scatter_dimension_numbers.inserted_window_dims"},
    {Field::kScatterDimsToOperandDims,
     "scatter_dimension_numbers.scatter_dims_to_operand_dims"},
    {Field::kInputBatchingDims,
     "scatter_dimension_numbers.input_batching_dims"},
    {Field::kScatterIndicesBatchingDims,
     "scatter_dimension_numbers.scatter_indices_batching_dims"},
    {Field::kIndexVectorDim, "scatter_dimension_numbers.index_vector_dim"},
    {Field::kIndicesAreSorted, "indices_are_sorted"},
    {Field::kUniqueIndices, "unique_indices"},

    {Field::kDirection, "comparison_direction"},
    {Field::kComparisonType, "comparison_type"},
    {Field::kExponentBits, "exponent_bits"},
    {Field::kMantissaBits, "mantissa_bits"},

    {Field::kLhsBatchDims,
     "ragged_dot_dimension_numbers.dot_dimension_numbers.lhs_batch_dimensions",
     Opcode::kRaggedDot},
    {Field::kLhsContractingDims,
     "ragged_dot_dimension_numbers.dot_dimension_numbers.lhs_contracting_"
     "dimensions",
     Opcode::kRaggedDot},
    {Field::kRhsBatchDims,
     "ragged_dot_dimension_numbers.dot_dimension_numbers.rhs_batch_dimensions",
     Opcode::kRaggedDot},
    {Field::kRhsContractingDims,
     "ragged_dot_dimension_numbers.dot_dimension_numbers.rhs_contracting_"
     "dimensions",
     Opcode::kRaggedDot},
    {Field::kLhsBatchDims, "dot_dimension_numbers.lhs_batch_dimensions"},
    {Field::kLhsContractingDims,
     "dot_dimension_numbers.lhs_contracting_dimensions"},
    {Field::kRhsBatchDims, "dot_dimension_numbers.rhs_batch_dimensions"},
    {Field::kRhsContractingDims,
     "dot_dimension_numbers.rhs_contracting_dimensions"},
    {Field::kLhsRaggedDims,
     "ragged_dot_dimension_numbers.lhs_ragged_dimensions"},
    {Field::kRhsGroupDims, "ragged_dot_dimension_numbers.rhs_group_dimensions"},
    {Field::kOperandPrecision, "precision_config.operand_precision", kAnyOpcode,
     kZeroIsDefault},
    {Field::kDotAlgorithm, "precision_config.algorithm"},
    {Field::kWindow,
     "window.dimensions size stride padding_low padding_high base_dilation "
     "window_dilation window_reversal"},
    {Field::kFeatureGroupCount, "feature_group_count", kAnyOpcode,
     kZeroIsDefault},
    {Field::kBatchGroupCount, "batch_group_count", kAnyOpcode, kZeroIsDefault},
    {Field::kConvolutionKind, "conv_kind"},

    {Field::kEpsilon, "epsilon"},
    {Field::kFeatureIndex, "feature_index"},
    {Field::kFftType, "fft_type"},
    {Field::kFftLength, "fft_length"},
    {Field::kLower, "cholesky_options.lower", Opcode::kCholesky},
    {Field::kLower, "triangular_solve_options.lower"},
    {Field::kLeftSide, "triangular_solve_options.left_side"},
    {Field::kUnitDiagonal, "triangular_solve_options.unit_diagonal"},
    {Field::kTransposeA, "triangular_solve_options.transpose_a"},
    {Field::kIsStable, "is_stable"},
    {Field::kK, "k"},
    {Field::kLargest, "largest"},
    {Field::kTopKIsStable, "is_stable"},
    {Field::kIsReverse, "is_reverse"},
    {Field::kNumCarries, "num_carries"},
    {Field::kIsAssociative, "is_associative"},
    {Field::kDistribution, "distribution"},
    {Field::kRngAlgorithm, "rng_algorithm"},
    {Field::kDelta, "delta"},

    {Field::kChannelId, "channel_id", kAnyOpcode, kZeroIsDefault},
    {Field::kSourceTargetPairs, "source_target_pairs source target"},
    {Field::kConstrainLayout, "constrain_layout"},
    {Field::kUseGlobalDeviceIds, "use_global_device_ids"},
    {Field::kHasDynamicRoot, "has_dynamic_root"},
    {Field::kIsHostTransfer, "is_host_transfer"},
    {Field::kInfeedConfig, "infeed_config"},
    {Field::kOutfeedConfig, "outfeed_config"},
    {Field::kOutfeedShape, "outfeed_shape"},

    {Field::kCustomCallTarget, "custom_call_target"},
    {Field::kPaddingType, "padding_type"},
    {Field::kHasSideEffect, "custom_call_has_side_effect"},
    {Field::kSchedule, "custom_call_schedule"},
    {Field::kApiVersion, "custom_call_api_version", kAnyOpcode, kZeroIsDefault},
};

// What to do for one opcode.
struct Plan {
  void Add(Opcode opcode, Field field) {
    const Row* row = absl::c_find_if(kRows, [&](const Row& r) {
      return r.field == field && r.opcode.value_or(opcode) == opcode;
    });
    if (row != std::end(kRows)) {
      codecs.emplace_back(field, row->place, row->zero_is_default);
      places.push_back(codecs.back().outermost());
    }
    for (const SpecialField& special : SpecialFields()) {
      if (special.field != field) continue;
      specials.push_back(&special);
      for (const std::string_view name : absl::StrSplit(special.places, ' ')) {
        places.push_back(
            xla::HloInstructionProto::descriptor()->FindFieldByName(name));
      }
    }
  }

  bool HasSpecial(Field field) const {
    return absl::c_any_of(
        specials, [&](const SpecialField* s) { return s->field == field; });
  }

  std::vector<FieldCodec> codecs;
  std::vector<const SpecialField*> specials;
  std::vector<const google::protobuf::FieldDescriptor*> places;
};

std::array<Plan, kNumOpcodes> MakePlans() {
  std::array<Plan, kNumOpcodes> plans;
  for (int i = 0; i < kNumOpcodes; ++i) {
    const auto opcode = static_cast<Opcode>(i);
    for (const Field field : kCommonFields) plans[i].Add(opcode, field);
    for (const FieldUse& use : Info(opcode).fields)
      plans[i].Add(opcode, use.field);
  }
  return plans;
}

const Plan& PlanFor(Opcode opcode) {
  static const absl::NoDestructor<std::array<Plan, kNumOpcodes>> plans(
      MakePlans());
  return (*plans)[static_cast<int>(opcode)];
}

}  // namespace

absl::Status TakeFields(Opcode opcode, absl::Span<Instruction* const> operands,
                        xla::HloInstructionProto& proto, Context& context,
                        PropertiesBuilder& properties) {
  const Plan& plan = PlanFor(opcode);
  if (opcode == Opcode::kConvolution &&
      !proto.has_convolution_dimension_numbers()) {
    return InvalidArgument("convolution_dimension_numbers is missing");
  }
  for (const FieldCodec& codec : plan.codecs)
    HLOPIPE_RETURN_IF_ERROR(codec.Read(proto, context, properties));
  for (const SpecialField* special : plan.specials) {
    HLOPIPE_RETURN_IF_ERROR(WithContext(
        special->read(special->field, {proto, operands, context}, properties),
        Info(special->field).name));
  }
  for (const auto* place : plan.places)
    proto.GetReflection()->ClearField(&proto, place);
  return absl::OkStatus();
}

absl::Status PutFields(Opcode opcode, Properties properties,
                       xla::HloInstructionProto& proto) {
  const Plan& plan = PlanFor(opcode);
  for (const FieldCodec& codec : plan.codecs)
    HLOPIPE_RETURN_IF_ERROR(codec.Write(properties, proto));
  for (const SpecialField* special : plan.specials) {
    if (!properties.Has(special->field)) continue;
    HLOPIPE_RETURN_IF_ERROR(special->write(special->field, properties, proto));
  }
  // Other opcodes need even an empty window; this one would print it.
  if (opcode == Opcode::kCustomCall && !properties.Has(Field::kWindow))
    proto.clear_window();
  return absl::OkStatus();
}

bool FieldsDependOnOperands(Opcode opcode) {
  return PlanFor(opcode).HasSpecial(Field::kPermuteSliceSizes);
}

bool IsInFieldTable(Opcode opcode, Field field) {
  const Plan& plan = PlanFor(opcode);
  return plan.HasSpecial(field) ||
         absl::c_any_of(plan.codecs, [&](const FieldCodec& codec) {
           return codec.field() == field;
         });
}

}  // namespace hlopipe::internal
