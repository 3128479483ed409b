#include "hlo/mlir/bytecode/records.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <string_view>

#include "absl/types/span.h"
#include "hlo/mlir/bytecode/container.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::bytecode {
namespace {

using enum Encoding;

constexpr Field Sparse(std::string_view name, Encoding encoding,
                       std::string_view content = {}) {
  return {name, encoding, content, true};
}

constexpr Record Enumeration(std::string_view name,
                             absl::Span<const std::string_view> cases) {
  return {name, {}, cases};
}

// --- Enumerations.

constexpr std::string_view kAccuracyModes[] = {"DEFAULT", "HIGHEST",
                                               "TOLERANCE"};
constexpr std::string_view kComparisonTypes[] = {
    "NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"};
constexpr std::string_view kDirections[] = {"EQ", "NE", "GE", "GT", "LE", "LT"};
constexpr std::string_view kDomainKinds[] = {"sharding"};
constexpr std::string_view kFftTypes[] = {"FFT", "IFFT", "RFFT", "IRFFT"};
constexpr std::string_view kFusionKinds[] = {"kLoop", "kInput", "kOutput",
                                             "kCustom"};
constexpr std::string_view kPrecisions[] = {"DEFAULT", "HIGH", "HIGHEST"};
constexpr std::string_view kRngAlgorithms[] = {"DEFAULT", "THREE_FRY",
                                               "PHILOX"};
constexpr std::string_view kRngDistributions[] = {"", "UNIFORM", "NORMAL"};
constexpr std::string_view kTransposes[] = {"TRANSPOSE_INVALID", "NO_TRANSPOSE",
                                            "TRANSPOSE", "ADJOINT"};

// --- The fields of StableHLO's records, most of which MHLO and VHLO share.

constexpr Field kAccuracy[] = {Sparse("atol", kDouble),
                               Sparse("rtol", kDouble),
                               Sparse("ulps", kInteger),
                               {"mode", kAttribute, "result_accuracy_mode"}};
constexpr Field kAlias[] = {{"output_tuple_indices", kIntegers},
                            {"operand_index", kInteger},
                            {"operand_tuple_indices", kIntegers}};
constexpr Field kAxisRef[] = {
    {"name", kString}, {"sub_axis_info", kAttributeIfBool, "sub_axis_info"}};
constexpr Field kBounds[] = {{"bounds", kIntegers}};
constexpr Field kChannel[] = {{"handle", kInteger}, {"type", kInteger}};
constexpr Field kConv[] = {
    {"input_batch_dimension", kInteger},
    {"input_feature_dimension", kInteger},
    {"input_spatial_dimensions", kIntegers},
    {"kernel_input_feature_dimension", kInteger},
    {"kernel_output_feature_dimension", kInteger},
    {"kernel_spatial_dimensions", kIntegers},
    {"output_batch_dimension", kInteger},
    {"output_feature_dimension", kInteger},
    {"output_spatial_dimensions", kIntegers},
};
constexpr Field kDot[] = {
    Sparse("lhs_batching_dimensions", kIntegers),
    Sparse("rhs_batching_dimensions", kIntegers),
    Sparse("lhs_contracting_dimensions", kIntegers),
    Sparse("rhs_contracting_dimensions", kIntegers),
};
constexpr Field kDotAlgorithm[] = {
    {"lhs_precision_type", kType},
    {"rhs_precision_type", kType},
    {"accumulation_type", kType},
    {"lhs_component_count", kInteger},
    {"rhs_component_count", kInteger},
    {"num_primitive_operations", kInteger},
    {"allow_imprecise_accumulation", kBool},
};
constexpr Field kGather[] = {
    Sparse("offset_dims", kIntegers),
    Sparse("collapsed_slice_dims", kIntegers),
    Sparse("operand_batching_dims", kIntegers),
    Sparse("start_indices_batching_dims", kIntegers),
    Sparse("start_index_map", kIntegers),
    Sparse("index_vector_dim", kInteger),
};
constexpr Field kMesh[] = {{"axes", kArrayAttribute, "mesh_axis"},
                           {"device_ids", kAttributeIfBool, "dense"}};
constexpr Field kMeshAxis[] = {{"name", kString}, {"size", kInteger}};
constexpr Field kMeshGroups[] = {{"mesh", kMeshOrName},
                                 {"axes", kAttributes, "axis_ref"}};
constexpr Field kScatter[] = {
    Sparse("update_window_dims", kIntegers),
    Sparse("inserted_window_dims", kIntegers),
    Sparse("input_batching_dims", kIntegers),
    Sparse("scatter_indices_batching_dims", kIntegers),
    Sparse("scatter_dims_to_operand_dims", kIntegers),
    Sparse("index_vector_dim", kInteger),
};
constexpr Field kSubAxis[] = {{"pre_size", kInteger}, {"size", kInteger}};

// In these tables a record's place is its code.
constexpr Record kStablehlo[] = {
    {},
    {"stablehlo.channel_handle", kChannel},
    Enumeration("stablehlo.comparison_direction", kDirections),
    Enumeration("stablehlo.comparison_type", kComparisonTypes),
    {"stablehlo.conv", kConv},
    {"stablehlo.dot", kDot},
    Enumeration("stablehlo.fft_type", kFftTypes),
    {"stablehlo.gather", kGather},
    Enumeration("stablehlo.precision", kPrecisions),
    Enumeration("stablehlo.rng_algorithm", kRngAlgorithms),
    Enumeration("stablehlo.rng_distribution", kRngDistributions),
    {"stablehlo.scatter", kScatter},
    Enumeration("stablehlo.transpose", kTransposes),
    {"stablehlo.type_extensions", kBounds},
    {"stablehlo.output_operand_alias", kAlias},
    {"stablehlo.dot_algorithm", kDotAlgorithm},
    Enumeration("stablehlo.result_accuracy_mode", kAccuracyModes),
    {"stablehlo.result_accuracy", kAccuracy},
    {"stablehlo.replica_group_mesh_axes", kMeshGroups},
    {"stablehlo.sub_axis_info", kSubAxis},
    {"stablehlo.axis_ref", kAxisRef},
    {"stablehlo.mesh_axis", kMeshAxis},
    {"stablehlo.mesh", kMesh},
};

// --- VHLO. The gaps are its twins of builtin attributes.

constexpr Field kVhloAxisRef[] = {
    {"name", kAttribute, "string"},
    {"sub_axis_info", kAttributeIfNumber, "sub_axis_info"}};
constexpr Field kVhloMesh[] = {{"axes", kArrayAttribute, "mesh_axis"},
                               {"device_ids", kOptionalAttribute, "dense"}};
constexpr Field kVhloMeshAxis[] = {{"name", kAttribute, "string"},
                                   {"size", kInteger}};
constexpr Field kVhloMeshGroups[] = {{"mesh", kMeshOrName},
                                     {"axes", kArrayAttribute, "axis_ref"}};

constexpr Record kVhlo[] = {
    {},
    {},
    {},
    Enumeration("stablehlo.comparison_direction", kDirections),
    Enumeration("stablehlo.comparison_type", kComparisonTypes),
    {},
    {},
    Enumeration("stablehlo.fft_type", kFftTypes),
    {},
    {},
    {"stablehlo.output_operand_alias", kAlias},
    Enumeration("stablehlo.precision", kPrecisions),
    Enumeration("stablehlo.rng_algorithm", kRngAlgorithms),
    Enumeration("stablehlo.rng_distribution", kRngDistributions),
    {},
    {},
    Enumeration("stablehlo.transpose", kTransposes),
    {},
    {"stablehlo.type_extensions", kBounds},
    Enumeration("stablehlo.result_accuracy_mode", kAccuracyModes),
    {"stablehlo.result_accuracy", kAccuracy},
    {"stablehlo.sub_axis_info", kSubAxis},
    {"stablehlo.axis_ref", kVhloAxisRef},
    {"stablehlo.replica_group_mesh_axes", kVhloMeshGroups},
    {"stablehlo.mesh_axis", kVhloMeshAxis},
    {"stablehlo.mesh", kVhloMesh},
};

// --- CHLO and MHLO.

constexpr Record kChlo[] = {
    Enumeration("chlo.comparison_direction", kDirections),
    Enumeration("chlo.comparison_type", kComparisonTypes),
};

constexpr Field kResultAlias[] = {{"arg_tuple_indices", kIntegers},
                                  {"result_index", kInteger},
                                  {"result_tuple_indices", kIntegers},
                                  {"is_must_alias", kBoolAsNumber}};
constexpr Field kOriginalArray[] = {{"instruction_name", kAttribute, "string"},
                                    {"shape_index", kIntegers}};
constexpr Field kOriginalElement[] = {
    {"shape_index", kIntegers},
    {"original_array", kOptionalAttribute, "original_array"}};
constexpr Field kOriginalValue[] = {
    {"is_synthetic_call", kBool},
    {"elements", kAttributes, "original_value_element"}};

constexpr Record kMhlo[] = {
    {"mhlo.result_alias", kResultAlias},
    {"mhlo.channel_handle", kChannel},
    Enumeration("mhlo.comparison_direction", kDirections),
    Enumeration("mhlo.comparison_type", kComparisonTypes),
    {"mhlo.conv", kConv},
    {"mhlo.dot", kDot},
    Enumeration("mhlo.fft_type", kFftTypes),
    {"mhlo.gather", kGather},
    Enumeration("mhlo.precision", kPrecisions),
    Enumeration("mhlo.rng_algorithm", kRngAlgorithms),
    Enumeration("mhlo.rng_distribution", kRngDistributions),
    {"mhlo.scatter", kScatter},
    Enumeration("mhlo.transpose", kTransposes),
    {"mhlo.type_extensions", kBounds},
    Enumeration("mhlo.kind", kDomainKinds),
    Enumeration("mhlo.fusion_kind", kFusionKinds),
    {"mhlo.output_operand_alias", kAlias},
    Enumeration("mhlo.result_accuracy_mode", kAccuracyModes),
    {"mhlo.result_accuracy", kAccuracy},
    {"mhlo.replica_group_mesh_axes", kMeshGroups},
    {"mhlo.sub_axis_info", kSubAxis},
    {"mhlo.axis_ref", kAxisRef},
    {"mhlo.original_array", kOriginalArray},
    {"mhlo.original_value_element", kOriginalElement},
    {"mhlo.original_value", kOriginalValue},
};

// --- Shardy.

constexpr Field kSdyAllToAll[] = {{"axes", kAttributes, "axis_ref"},
                                  {"src_dim", kInteger},
                                  {"tgt_dim", kInteger}};
constexpr Field kSdyAllToAlls[] = {{"value", kAttributes, "all_to_all_param"}};
constexpr Field kSdyAxes[] = {{"value", kAttributes, "axis_ref"}};
constexpr Field kSdyAxesLists[] = {{"value", kAttributes, "axis_ref_list"}};
constexpr Field kSdyAxisRef[] = {
    {"name", kString}, {"sub_axis_info", kOptionalAttribute, "sub_axis_info"}};
constexpr Field kSdyDimension[] = {{"axes", kAttributes, "axis_ref"},
                                   {"is_closed", kBool},
                                   {"priority", kOptionalInteger}};
constexpr Field kSdyDimMapping[] = {{"factor_indices", kIntegers}};
constexpr Field kSdyManualAxes[] = {{"value", kAttributes, "string"}};
constexpr Field kSdyMesh[] = {{"axes", kAttributes, "mesh_axis"},
                              Sparse("device_ids", kIntegers)};
constexpr Field kSdyRule[] = {
    Sparse("factor_sizes", kIntegers),
    {"operand_mappings", kAttributes, "tensor_mapping"},
    {"result_mappings", kAttributes, "tensor_mapping"},
    Sparse("reduction_factors", kIntegers),
    Sparse("need_replication_factors", kIntegers),
    Sparse("permutation_factors", kIntegers),
    Sparse("blocked_propagation_factors", kIntegers),
    Sparse("is_custom_rule", kBool),
};
// Earlier versions have the first three and the first four.
constexpr Field kSdySharding[] = {
    {"mesh_or_ref", kMeshOrName},
    {"dim_shardings", kAttributes, "dimension_sharding"},
    Sparse("replicated_axes", kAttributes, "axis_ref"),
    Sparse("unreduced_axes", kAttributes, "axis_ref"),
    Sparse("reduction_op", kReduction),
};
constexpr Field kSdyShardings[] = {{"shardings", kAttributes, "sharding"}};
constexpr Field kSdyTensorMapping[] = {
    {"dim_mappings", kAttributes, "dim_mapping"}};

constexpr Record kSdy[] = {
    {"sdy.manual_axes", kSdyManualAxes},
    {"sdy.mesh_axis", kMeshAxis},
    {"sdy.mesh", kSdyMesh},
    {"sdy.sub_axis_info", kSubAxis},
    {"sdy.axis_ref", kSdyAxisRef},
    {"sdy.dimension_sharding", kSdyDimension},
    {"sdy.sharding", {kSdySharding, 3}},
    {"sdy.sharding_per_value", kSdyShardings},
    {"sdy.dim_mapping", kSdyDimMapping},
    {"sdy.tensor_mapping", kSdyTensorMapping},
    {"sdy.op_sharding_rule", kSdyRule},
    {"sdy.axis_ref_list", kSdyAxes},
    {"sdy.list_of_axis_ref_lists", kSdyAxesLists},
    {"sdy.all_to_all_param", kSdyAllToAll},
    {"sdy.all_to_all_param_list", kSdyAllToAlls},
    {"sdy.sharding", {kSdySharding, 4}},
    {"sdy.sharding_per_value", kSdyShardings},
    {"sdy.sharding", kSdySharding},
};

absl::Span<const Record> RecordsOf(Dialect dialect) {
  switch (dialect) {
    case Dialect::kChlo:
      return kChlo;
    case Dialect::kMhlo:
      return kMhlo;
    case Dialect::kSdy:
      return kSdy;
    case Dialect::kStablehlo:
      return kStablehlo;
    case Dialect::kVhlo:
      return kVhlo;
    default:
      return {};
  }
}

}  // namespace

const Record* FindRecord(Dialect dialect, uint64_t code) {
  const absl::Span<const Record> records = RecordsOf(dialect);
  if (code >= records.size() || records[code].name.empty()) return nullptr;
  return &records[code];
}

const Record* FindStablehloRecord(std::string_view name) {
  const Record* record = std::ranges::find(kStablehlo, name, &Record::name);
  return record == std::end(kStablehlo) ? nullptr : record;
}

bool IsShown(const Field& field, const Attribute* value) {
  if (value == nullptr) return false;
  if (!field.is_sparse) return true;
  if (value->kind == Attribute::Kind::kInteger) return value->integer != 0;
  if (value->kind == Attribute::Kind::kFloat) return value->real != 0;
  return !value->integers.empty() || !value->items.empty();
}

}  // namespace hlopipe::mir::bytecode
