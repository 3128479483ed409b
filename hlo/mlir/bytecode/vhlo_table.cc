#include "hlo/mlir/bytecode/vhlo_table.h"

#include <algorithm>
#include <iterator>
#include <string_view>

namespace hlopipe::mir::bytecode {
namespace {

using enum Default;
using enum Form;

constexpr VhloAttribute kAccuracy = {"result_accuracy", kSame, kFirstCase, 2};
constexpr VhloAttribute kChannelId = {"channel_id", kChannel, kZero};
constexpr VhloAttribute kGlobalIds = {"use_global_device_ids", kUnit, kZero};
constexpr VhloAttribute kPrecisions = {"precision_config", kSame, kFirstCase};
constexpr VhloAttribute kStrides = {"window_strides", kIntegers, kOne};

constexpr VhloOp kOps[] = {
    {"abs"},
    {"add"},
    {"after_all"},
    {"all_gather", 2, {{"all_gather_dim"}, kChannelId, {"replica_groups"}, kGlobalIds}},
    {"all_reduce", 2, {kChannelId, {"replica_groups"}, kGlobalIds}},
    {"all_to_all", 2, {kChannelId, {"concat_dimension"}, {"replica_groups"}, {"split_count"}, {"split_dimension"}}},
    {"and"},
    {"async_done"},
    {"async_start"},
    {"atan2"},
    {"batch_norm_grad", 1, {{"epsilon"}, {"feature_index"}}},
    {"batch_norm_inference", 1, {{"epsilon"}, {"feature_index"}}},
    {"batch_norm_training", 1, {{"epsilon"}, {"feature_index"}}},
    {"bitcast_convert"},
    {"broadcast", 1, {{"broadcast_sizes", kIntegers}}},
    {"broadcast_in_dim", 1, {{"broadcast_dimensions", kIntegers}}},
    {"call", 1, {{"callee", kSymbol}}},
    {"case"},
    {"cbrt", 2, {kAccuracy}},
    {"ceil"},
    {"cholesky", 1, {{"lower", kSame, kZero}}},
    {"clamp"},
    {"collective_broadcast", 2, {kChannelId, {"has_dynamic_root", kUnit, kZero, 2}, {"replica_groups"}}},
    {"collective_permute", 1, {kChannelId, {"source_target_pairs"}}},
    {"collective_reduce", 1, {kChannelId, {"has_dynamic_root", kUnit, kZero}, {"replica_groups"}, kGlobalIds}},
    {"compare", 1, {{"compare_type", kSame, kFirstCase}, {"comparison_direction"}}},
    {"complex"},
    {"composite", 2, {{"composite_attributes", kSame, kEmpty}, {"decomposition", kSymbol}, {"name"}, {"version", kSame, kZero}}},
    {"concatenate", 1, {{"dimension"}}},
    {"constant", 1, {{"value"}}},
    {"convert"},
    {"convolution", 1, {{"batch_group_count"}, {"feature_group_count"}, {"input_batch_dimension", kGathered}, {"input_feature_dimension", kGathered}, {"input_spatial_dimensions", kGathered}, {"kernel_input_feature_dimension", kGathered}, {"kernel_output_feature_dimension", kGathered}, {"kernel_spatial_dimensions", kGathered}, {"lhs_dilation", kIntegers, kOne}, {"output_batch_dimension", kGathered}, {"output_feature_dimension", kGathered}, {"output_spatial_dimensions", kGathered}, {"padding", kSame, kZero}, kPrecisions, {"rhs_dilation", kIntegers, kOne}, {"window_reversal", kIntegers, kZero}, kStrides}, {{"dimension_numbers", "stablehlo.conv"}}},
    {"cosine", 2, {kAccuracy}},
    {"count_leading_zeros"},
    {"create_token"},
    {"cross-replica-sum", 1, {{"replica_groups"}}},
    {"custom_call", 2, {{"api_version", kSame, kOne}, {"backend_config", kSame, kEmpty}, {"call_target_name"}, {"called_computations", kSymbols, kEmpty}, {"has_side_effect", kSame, kZero}, {"operand_layouts", kSame, kNoLayoutsAtAll}, {"output_operand_aliases", kSame, kEmpty}, {"result_layouts", kSame, kNoLayoutsAtAll}, {"result_tilings", kSame, kEmpty, 2}}},
    {"divide"},
    {"dot", 1, {kPrecisions}},
    {"dot_general", 2, {{"accumulation_type", kGathered, kNone, 2}, {"allow_imprecise_accumulation", kGathered, kNone, 2}, {"lhs_batching_dimensions", kGathered}, {"lhs_component_count", kGathered, kNone, 2}, {"lhs_contracting_dimensions", kGathered}, {"lhs_precision_type", kGathered, kNone, 2}, {"num_primitive_operations", kGathered, kNone, 2}, kPrecisions, {"rhs_batching_dimensions", kGathered}, {"rhs_component_count", kGathered, kNone, 2}, {"rhs_contracting_dimensions", kGathered}, {"rhs_precision_type", kGathered, kNone, 2}}, {{"algorithm", "stablehlo.dot_algorithm"}, {"dot_dimension_numbers", "stablehlo.dot"}}},
    {"dynamic_broadcast_in_dim", 1, {{"broadcast_dimensions", kIntegers}, {"known_expanding_dimensions", kIntegers, kEmpty}, {"known_nonexpanding_dimensions", kIntegers, kEmpty}}},
    {"dynamic_conv", 2, {{"batch_group_count"}, {"feature_group_count"}, {"input_batch_dimension", kGathered}, {"input_feature_dimension", kGathered}, {"input_spatial_dimensions", kGathered}, {"kernel_input_feature_dimension", kGathered}, {"kernel_output_feature_dimension", kGathered}, {"kernel_spatial_dimensions", kGathered}, {"lhs_dilation", kIntegers, kOne}, {"output_batch_dimension", kGathered}, {"output_feature_dimension", kGathered}, {"output_spatial_dimensions", kGathered}, {"padding", kSame, kAny, 1, 1}, kPrecisions, {"rhs_dilation", kIntegers, kOne}, {"window_reversal", kIntegers, kZero}, kStrides}, {{"dimension_numbers", "stablehlo.conv"}}},
    {"dynamic_gather", 2, {{"collapsed_slice_dims", kGathered}, {"index_vector_dim", kGathered}, {"indices_are_sorted", kSame, kZero}, {"offset_dims", kGathered}, {"operand_batching_dims", kGathered, kNone, 2}, {"start_index_map", kGathered}, {"start_indices_batching_dims", kGathered, kNone, 2}}, {{"dimension_numbers", "stablehlo.gather"}}},
    {"dynamic_iota", 1, {{"iota_dimension"}}},
    {"dynamic_pad"},
    {"dynamic_reshape"},
    {"dynamic_slice", 1, {{"slice_sizes", kIntegers}}},
    {"dynamic_update_slice"},
    {"einsum", 1, {{"einsum_config"}}},
    {"exponential", 2, {kAccuracy}},
    {"exponential_minus_one", 2, {kAccuracy}},
    {"fft", 1, {{"fft_length", kIntegers}, {"fft_type"}}},
    {"floor"},
    {"func", 1, {{"arg_attrs", kSame, kEmpty}, {"function_type"}, {"res_attrs", kSame, kEmpty}, {"sym_name"}, {"sym_visibility", kSame, kEmpty}}},
    {"gather", 2, {{"collapsed_slice_dims", kGathered}, {"index_vector_dim", kGathered}, {"indices_are_sorted", kSame, kZero}, {"offset_dims", kGathered}, {"operand_batching_dims", kGathered, kNone, 2}, {"slice_sizes", kIntegers}, {"start_index_map", kGathered}, {"start_indices_batching_dims", kGathered, kNone, 2}}, {{"dimension_numbers", "stablehlo.gather"}}},
    {"get_dimension_size", 1, {{"dimension"}}},
    {"get_tuple_element", 1, {{"index"}}},
    {"if"},
    {"imag"},
    {"infeed", 1, {{"infeed_config", kSame, kEmpty}, {"layout", kSame, kEmpty}}},
    {"iota", 1, {{"iota_dimension"}}},
    {"is_finite"},
    {"log", 2, {kAccuracy}},
    {"log_plus_one", 2, {kAccuracy}},
    {"logistic", 2, {kAccuracy}},
    {"map", 1, {{"dimensions", kIntegers}}},
    {"maximum"},
    {"minimum"},
    {"multiply"},
    {"negate"},
    {"not"},
    {"optimization_barrier"},
    {"or"},
    {"outfeed", 1, {{"outfeed_config", kSame, kEmpty}}},
    {"pad", 1, {{"edge_padding_high", kIntegers}, {"edge_padding_low", kIntegers}, {"interior_padding", kIntegers}}},
    {"partition_id"},
    {"popcnt"},
    {"power"},
    {"real"},
    {"real_dynamic_slice"},
    {"recv", 2, {{"channel_id", kChannel}, {"channel_type", kGathered}, {"is_host_transfer", kSame, kZero}, {"source_target_pairs", kSame, kEmpty, 2}}},
    {"reduce", 1, {{"dimensions", kIntegers}}},
    {"reduce_precision", 1, {{"exponent_bits"}, {"mantissa_bits"}}},
    {"reduce_scatter", 1, {kChannelId, {"replica_groups"}, {"scatter_dimension"}, kGlobalIds}},
    {"reduce_window", 1, {{"base_dilations", kIntegers, kOne}, {"padding", kSame, kZero}, {"window_dilations", kIntegers, kOne}, {"window_dimensions", kIntegers}, kStrides}},
    {"remainder"},
    {"replica_id"},
    {"reshape"},
    {"return"},
    {"reverse", 1, {{"dimensions", kIntegers}}},
    {"rng", 1, {{"rng_distribution"}}},
    {"rng_bit_generator", 1, {{"rng_algorithm"}}},
    {"round_nearest_afz"},
    {"round_nearest_even"},
    {"rsqrt", 2, {kAccuracy}},
    {"scatter", 2, {{"index_vector_dim", kGathered}, {"indices_are_sorted", kSame, kZero}, {"input_batching_dims", kGathered, kNone, 2}, {"inserted_window_dims", kGathered}, {"scatter_dims_to_operand_dims", kGathered}, {"scatter_indices_batching_dims", kGathered, kNone, 2}, {"unique_indices", kSame, kZero}, {"update_window_dims", kGathered}}, {{"scatter_dimension_numbers", "stablehlo.scatter"}}},
    {"select"},
    {"select_and_scatter", 1, {{"padding", kSame, kZero}, {"window_dimensions", kIntegers}, kStrides}},
    {"send", 2, {{"channel_id", kChannel}, {"channel_type", kGathered}, {"is_host_transfer", kSame, kZero}, {"source_target_pairs", kSame, kEmpty, 2}}},
    {"set_dimension_size", 1, {{"dimension"}}},
    {"shift_left"},
    {"shift_right_arithmetic"},
    {"shift_right_logical"},
    {"sign"},
    {"sine", 2, {kAccuracy}},
    {"slice", 1, {{"limit_indices", kIntegers}, {"start_indices", kIntegers}, {"strides", kIntegers}}},
    {"sort", 1, {{"dimension", kSame, kMinusOne}, {"is_stable", kSame, kZero}}},
    {"sqrt", 2, {kAccuracy}},
    {"subtract"},
    {"tan", 2, {kAccuracy}},
    {"tanh", 2, {kAccuracy}},
    {"torch_index_select", 1, {{"batch_dims"}, {"dim"}}},
    {"transpose", 1, {{"permutation", kIntegers}}},
    {"triangular_solve", 1, {{"left_side"}, {"lower"}, {"transpose_a"}, {"unit_diagonal"}}},
    {"tuple"},
    {"unary_einsum", 1, {{"einsum_config"}}},
    {"uniform_dequantize"},
    {"uniform_quantize"},
    {"while"},
    {"xor"},
};
static_assert(std::ranges::is_sorted(kOps, {}, &VhloOp::name));
static_assert(std::ranges::all_of(kOps, [](const VhloOp& op) {
  return std::ranges::is_sorted(op.attributes, {}, &VhloAttribute::name);
}));

}  // namespace

const VhloOp* FindVhloOp(std::string_view name) {
  const VhloOp* op = std::ranges::lower_bound(kOps, name, {}, &VhloOp::name);
  return op != std::end(kOps) && op->name == name ? op : nullptr;
}

}  // namespace hlopipe::mir::bytecode
