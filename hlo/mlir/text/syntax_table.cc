#include "hlo/mlir/text/syntax_table.h"

#include <string_view>

#include "absl/types/span.h"
#include "hlo/mlir/text/format.h"

namespace hlopipe::mir::text_internal {
namespace {

constexpr std::string_view kStable = "stablehlo";
constexpr std::string_view kBoth = "stablehlo mhlo";
constexpr std::string_view kGeneric;

constexpr std::string_view kUnary = " %@attributes : @same";
constexpr std::string_view kBinary = " %, %@attributes : @same";
constexpr std::string_view kFunctional = " %*@attributes : @functional";
constexpr std::string_view kArrow =
    " %*@attributes : @operand_types -> @result_types";
constexpr std::string_view kCast =
    " %@attributes : @operand_types to @result_types";
constexpr std::string_view kReturn = "@attributes(? %* : @operand_types?)";

constexpr OpRow kOps[] = {
    // --- MLIR's own.
    {"builtin", "module", "(? $sym_name:name?)@keyword_attributes @region"},
    {"builtin", "unrealized_conversion_cast",
     "(? %* : @operand_types?) to @result_types@attributes"},
    {"func", "func", "@function"},
    {"func", "call", " $callee:symbol(%*)@attributes : @functional"},
    {"func sdy", "return", kReturn},
    {"arith chlo mhlo sdy stablehlo", "constant", "@attributes @constant"},
    {"arith",
     "addi andi divsi divui maxsi maxui minsi minui muli ori remsi remui subi "
     "xori addf divf mulf subf",
     kBinary},
    {"arith", "extsi extui index_cast index_castui trunci", kCast},
    {"shape", "broadcast num_elements shape_of", kArrow},
    {"shape", "const_shape", "@attributes $shape:shape : @result_types"},
    {"tensor", "cast", kCast},
    {"tensor", "dim", "@attributes %, % : @dim"},
    {"tensor", "extract", " %[%*]@attributes : @extract"},
    {"tensor", "from_elements", "(? %*?)@attributes : @from_elements"},

    // --- StableHLO, and MHLO where it is alike.
    {kBoth,
     "abs cbrt ceil convert cosine count_leading_zeros exponential "
     "exponential_minus_one floor imag log log_plus_one logistic negate not "
     "popcnt real round_nearest_afz round_nearest_even rsqrt sign sine sqrt "
     "tan tanh uniform_dequantize uniform_quantize",
     kUnary},
    {kBoth,
     "add and atan2 divide maximum minimum multiply or power remainder "
     "shift_left shift_right_arithmetic shift_right_logical subtract xor",
     kBinary},
    {kBoth,
     "bitcast_convert dynamic_pad dynamic_reshape dynamic_update_slice "
     "is_finite real_dynamic_slice reshape",
     kFunctional},
    {kBoth, "create_token partition_id replica_id",
     "@attributes : @result_types"},
    {kBoth, "after_all", "(? %*?)@attributes : @same"},
    {kStable, "broadcast",
     " %, sizes = $broadcast_sizes:ints@attributes : @functional"},
    {kStable, "broadcast_in_dim",
     " %, dims = $broadcast_dimensions:ints@attributes : @functional"},
    {kStable, "cholesky", " %(?, lower = $lower:bool?)@attributes : @same"},
    {kBoth, "clamp", " %, %, %@attributes : @same"},
    {kBoth, "compare",
     " $comparison_direction:comparison_direction, %, %"
     "(?, $compare_type:comparison_type?)@attributes : @functional"},
    {kBoth, "complex", " %, %@attributes : @complex"},
    {kBoth, "composite",
     " $name:string(? %*?)(? (@regions)?)@attributes : @functional"},
    {kStable, "concatenate",
     " %*, dim = $dimension:i64@attributes : @functional"},
    {kBoth, "convolution",
     "(%, %) dim_numbers = $dimension_numbers:conv_layouts, "
     "window = {@window}@attributes : @functional"},
    {kBoth, "custom_call",
     " $call_target_name:name(%*)@attributes : @functional"},
    {kStable, "dot",
     " %, %(?, precision = [$precision_config:precision*]?)"
     "@attributes : @functional"},
    {kStable, "dot_general",
     " %, %, $dot_dimension_numbers:dot_dims"
     "(?, precision = [$precision_config:precision*]?)"
     "(?, algorithm = $algorithm:dot_algorithm?)@attributes : @functional"},
    {kStable, "dynamic_broadcast_in_dim",
     " %, %, dims = $broadcast_dimensions:ints@attributes : @functional"},
    {kStable, "dynamic_iota",
     " %, dim = $iota_dimension:i64@attributes : @functional"},
    {kStable, "dynamic_slice",
     " %*, sizes = $slice_sizes:ints@attributes : @functional"},
    {kStable, "einsum unary_einsum",
     " %*, config = $einsum_config:string@attributes : @functional"},
    {kStable, "fft",
     " %, type = $fft_type:fft_type, length = $fft_length:ints"
     "@attributes : @functional"},
    {kStable, "get_dimension_size set_dimension_size",
     " %*, dim = $dimension:i64@attributes : @functional"},
    {kBoth, "get_tuple_element", " %[$index:i32]@attributes : @functional"},
    {kStable, "iota", " dim = $iota_dimension:i64@attributes : @result_types"},
    {kBoth, "optimization_barrier",
     "@attributes(? %* : @pairwise?)@no_operands"},
    {kStable, "pad",
     " %, %, low = $edge_padding_low:ints, high = $edge_padding_high:ints, "
     "interior = $interior_padding:ints@attributes : @functional"},
    {kBoth, "reduce", "@reduce"},
    {kBoth, "reduce_precision",
     " %, format = @exponent_mantissa@attributes : @same"},
    {kBoth, "return", "(? %*?)@attributes(? : @operand_types?)"},
    {kStable, "reverse", " %, dims = $dimensions:ints@attributes : @same"},
    {kStable, "rng",
     " %, %, %, distribution = $rng_distribution:rng_distribution"
     "@attributes : @functional"},
    {kStable, "rng_bit_generator",
     " %, algorithm = $rng_algorithm:rng_algorithm@attributes : @functional"},
    {kBoth, "select", " %, %, %@attributes : @select"},
    {kStable, "slice", " % @ranges@attributes : @functional"},
    {kStable, "transpose",
     " %, dims = $permutation:ints@attributes : @functional"},
    {kBoth, "tuple", "(? %*?)@attributes : @tuple"},
    {kBoth, "while", "@while"},

    // An op that has only the generic syntax needs a row just to have its
    // properties printed apart from its other attributes.
    {kBoth, "all_gather", kGeneric,
     "all_gather_dim channel_handle replica_groups use_global_device_ids"},
    {kBoth, "all_reduce", kGeneric,
     "channel_handle replica_groups use_global_device_ids"},
    {kBoth, "all_to_all", kGeneric,
     "channel_handle concat_dimension replica_groups split_count "
     "split_dimension"},
    {kBoth, "collective_broadcast", kGeneric, "channel_handle replica_groups"},
    {kBoth, "cross-replica-sum", kGeneric, "replica_groups"},
    {kBoth, "collective_permute", kGeneric,
     "channel_handle source_target_pairs"},
    {kBoth, "reduce_scatter", kGeneric,
     "channel_handle replica_groups scatter_dimension use_global_device_ids"},
    {kBoth, "batch_norm_grad batch_norm_inference batch_norm_training",
     kGeneric, "epsilon feature_index"},
    {kBoth, "dynamic_conv", kGeneric,
     "batch_group_count dimension_numbers feature_group_count lhs_dilation "
     "precision_config rhs_dilation window_reversal window_strides"},
    {kBoth, "dynamic_gather", kGeneric, "dimension_numbers indices_are_sorted"},
    {kBoth, "gather", kGeneric,
     "dimension_numbers indices_are_sorted slice_sizes"},
    {kBoth, "infeed", kGeneric, "infeed_config layout"},
    {kBoth, "map", kGeneric, "dimensions"},
    {kBoth, "outfeed", kGeneric, "outfeed_config"},
    {kBoth, "recv send", kGeneric, "channel_handle is_host_transfer"},
    {kBoth, "reduce_window", kGeneric,
     "base_dilations padding window_dilations window_dimensions "
     "window_strides"},
    {kBoth, "scatter", kGeneric,
     "indices_are_sorted scatter_dimension_numbers unique_indices"},
    {kBoth, "select_and_scatter", kGeneric,
     "padding window_dimensions window_strides"},
    {kBoth, "sort", kGeneric, "dimension is_stable"},
    {kBoth, "torch_index_select", kGeneric, "batch_dims dim"},
    {kBoth, "triangular_solve", kGeneric,
     "left_side lower transpose_a unit_diagonal"},

    // --- MHLO alone.
    {"mhlo", "acos acosh asin asinh atanh copy cosh erf sinh", kUnary},
    {"mhlo", "mulhi", kBinary},
    {"mhlo", "add_dependency bitcast", kFunctional},
    {"mhlo", "topk",
     "(%, k = $k:i64(?, largest = $largest:bool?)"
     "(?, is_stable = $is_stable:bool?))"
     "@attributes : @operand_types -> (@result_types)"},
    {"mhlo", "trace", " %, $tag:string@attributes : @operand_types"},

    // --- CHLO.
    {"chlo",
     "_asin_acos_kernel acos acosh asin asinh atan atanh bessel_i1e conj cosh "
     "digamma erf erf_inv erfc is_inf is_neg_inf is_pos_inf lgamma mulhi "
     "next_after polygamma sinh square tan zeta",
     kArrow},
    {"chlo",
     "broadcast_add broadcast_and broadcast_atan2 broadcast_compare "
     "broadcast_complex broadcast_divide broadcast_maximum broadcast_minimum "
     "broadcast_multiply broadcast_next_after broadcast_or broadcast_polygamma "
     "broadcast_power broadcast_remainder broadcast_select "
     "broadcast_shift_left broadcast_shift_right_arithmetic "
     "broadcast_shift_right_logical broadcast_subtract broadcast_xor "
     "broadcast_zeta",
     kFunctional},
    {"chlo", "constant_like", kGeneric, "value"},
    {"chlo", "ragged_dot", kGeneric,
     "precision_config ragged_dot_dimension_numbers"},
    {"chlo mhlo", "scan",
     "@scan_operands dimension=$dimension:i64@keyword_attributes @region : "
     "@functional@scan_results"},
    {"chlo", "top_k",
     "(%, k = $k:i64(?, is_stable = $is_stable:bool?))"
     "@attributes : @operand_types -> (@result_types)"},

    // --- Shardy.
    {"sdy", "all_gather",
     " $gathering_axes:list_of_axis_ref_lists % "
     "out_sharding=$out_sharding:sharding@attributes : @same"},
    {"sdy", "all_reduce",
     "(? $reduction_op:reduction?) $reduction_axes:axis_ref_list % "
     "out_sharding=$out_sharding:sharding@attributes : @same"},
    {"sdy", "all_slice",
     " $slicing_axes:list_of_axis_ref_lists % "
     "out_sharding=$out_sharding:sharding@attributes : @same"},
    {"sdy", "all_to_all",
     " $params:all_to_all_param_list % "
     "out_sharding=$out_sharding:sharding@attributes : @same"},
    {"sdy", "collective_permute",
     " % out_sharding=$out_sharding:sharding@attributes : @same"},
    {"sdy", "data_flow_edge",
     " %(? sharding=$sharding:sharding?)@attributes : @same"},
    {"sdy", "func_data_flow_edge", kUnary},
    {"sdy", "manual_computation",
     "(%*) in_shardings=$in_shardings:shardings "
     "out_shardings=$out_shardings:shardings "
     "manual_axes=$manual_axes:manual_axes @body@attributes : @functional"},
    {"sdy", "mesh", " $sym_name:name = $mesh:mesh@attributes"},
    {"sdy", "named_computation",
     "<$name:string>(%*)(? in_shardings=$in_shardings:shardings?)"
     "(? out_shardings=$out_shardings:shardings?) "
     "@body@attributes : @functional"},
    {"sdy", "propagation_barrier",
     " % allowed_direction=$allowed_direction:direction@attributes : @same"},
    {"sdy", "reduce_scatter",
     "(? $reduction_op:reduction?) $reduce_scatter_axes:list_of_axis_ref_lists "
     "% out_sharding=$out_sharding:sharding@attributes : @same"},
    {"sdy", "replicated_to_unreduced",
     " $axes:axis_ref_list % "
     "out_sharding=$out_sharding:sharding@attributes : @same"},
    {"sdy", "reshard sharding_constraint",
     " % $sharding:sharding@attributes : @same"},
    {"sdy", "sharded_to_unreduced",
     " $axes:list_of_axis_ref_lists % "
     "out_sharding=$out_sharding:sharding@attributes : @same"},
    {"sdy", "sharding_group",
     " % group_id=$group_id:i64@attributes : @operand_types"},
};

constexpr AttributeRow kAttributes[] = {
    // --- Enumerations.
    {"stablehlo mhlo chlo", "comparison_direction comparison_type precision",
     "@case"},
    {kBoth, "fft_type transpose", "@case"},
    {kBoth, "result_accuracy_mode", "<@case>"},
    {kStable, "rng_algorithm rng_distribution", "@case"},
    {"mhlo", "rng_algorithm rng_distribution", "<@case>"},
    {"mhlo", "custom_call_schedule dequantize_mode fusion_kind kind", "@case"},

    // --- StableHLO, MHLO and CHLO.
    {kBoth, "axis_ref", "$name:string$sub_axis_info:sub_axis_info",
     Fields::kNamed},
    {kBoth, "channel_handle", "$handle:i64$type:i64", Fields::kNamed},
    {kBoth, "conv", "<@conv_layouts>"},
    {kBoth, "conv_layouts", "@conv_layouts", Fields::kInOrder, "conv"},
    {"mhlo", "cross_program_prefetch", "$parameter:i64$indices:ints$offset:i64",
     Fields::kNamed},
    {kBoth, "dot",
     "$lhs_batching_dimensions:ints$rhs_batching_dimensions:ints"
     "$lhs_contracting_dimensions:ints$rhs_contracting_dimensions:ints",
     Fields::kNamedSparse},
    {kBoth, "dot_algorithm",
     "<lhs_precision_type = $lhs_precision_type:type, "
     "rhs_precision_type = $rhs_precision_type:type, "
     "accumulation_type = $accumulation_type:type, "
     "lhs_component_count = $lhs_component_count:i64, "
     "rhs_component_count = $rhs_component_count:i64, "
     "num_primitive_operations = $num_primitive_operations:i64, "
     "allow_imprecise_accumulation = $allow_imprecise_accumulation:bool>"},
    {kStable, "dot_dims",
     "(?batching_dims = $lhs_batching_dimensions:ints x "
     "$rhs_batching_dimensions:ints, ?)"
     "contracting_dims = $lhs_contracting_dimensions:ints x "
     "$rhs_contracting_dimensions:ints",
     Fields::kInOrderSparse, "dot"},
    {kBoth, "gather",
     "$offset_dims:ints$collapsed_slice_dims:ints$operand_batching_dims:ints"
     "$start_indices_batching_dims:ints$start_index_map:ints"
     "$index_vector_dim:i64",
     Fields::kNamedSparse},
    {kStable, "mesh",
     "<axes=[$axes:mesh_axis*](?, device_ids=$device_ids:any?)>"},
    {kStable, "mesh_axis", "$name:string$size:i64", Fields::kNamed},
    {kBoth, "output_operand_alias",
     "<output_tuple_indices = $output_tuple_indices:ints, "
     "operand_index = $operand_index:i64, "
     "operand_tuple_indices = $operand_tuple_indices:ints>"},
    {"chlo", "ragged_dot",
     "$lhs_batching_dimensions:ints$rhs_batching_dimensions:ints"
     "$lhs_contracting_dimensions:ints$rhs_contracting_dimensions:ints"
     "$lhs_ragged_dimensions:ints$rhs_group_dimensions:ints",
     Fields::kNamedSparse},
    {"mhlo", "ragged_dot",
     "$dot_dimension_numbers:any$lhs_ragged_dimensions:ints"
     "$rhs_group_dimensions:ints",
     Fields::kNamedSparse},
    {kBoth, "replica_group_mesh_axes", "$mesh:any$axes:any", Fields::kNamed},
    {kBoth, "result_accuracy",
     "<(?atol = $atol:f64, ?)(?rtol = $rtol:f64, ?)(?ulps = $ulps:i64, ?)"
     "mode = $mode:any>",
     Fields::kInOrderSparse},
    {kBoth, "scatter",
     "$update_window_dims:ints$inserted_window_dims:ints"
     "$input_batching_dims:ints$scatter_indices_batching_dims:ints"
     "$scatter_dims_to_operand_dims:ints$index_vector_dim:i64",
     Fields::kNamedSparse},
    {"stablehlo mhlo sdy", "sub_axis_info", "($pre_size:i64)$size:i64"},
    {kBoth, "type_extensions", "<bounds = $bounds:ints>"},

    // --- Shardy.
    {"sdy", "all_to_all_param",
     "{$axes:axis_ref*}: $src_dim:i64->$tgt_dim:i64"},
    {"sdy", "all_to_all_param_list", "[$value:all_to_all_param*]"},
    {"sdy", "axis_ref", "$name:string(?:$sub_axis_info:sub_axis_info?)"},
    {"sdy", "axis_ref_list", "{$value:axis_ref*}"},
    {"sdy", "dim_mapping", "$factor_indices:factor_word"},
    {"sdy", "dimension_sharding", "@dimension_sharding"},
    {"sdy", "list_of_axis_ref_lists", "[$value:axis_ref_list*]"},
    {"sdy", "manual_axes", "{$value:string*}"},
    {"sdy", "mesh", "<[$axes:mesh_axis*](?, device_ids=$device_ids:ints?)>"},
    {"sdy", "mesh_axis", "$name:string=$size:i64"},
    {"sdy", "op_sharding_rule",
     "<($operand_mappings:tensor_mapping*)->($result_mappings:tensor_mapping*)"
     "(? {$factor_sizes:factor_sizes}?)"
     "(? reduction={$reduction_factors:factors}?)"
     "(? need_replication={$need_replication_factors:factors}?)"
     "(? permutation={$permutation_factors:factors}?)"
     "(? blocked_propagation={$blocked_propagation_factors:factors}?)"
     "(?, custom$is_custom_rule:flag?)>"},
    {"sdy", "sharding",
     "<$mesh_or_ref:mesh_or_name, [$dim_shardings:dimension_sharding*]"
     "(?, replicated={$replicated_axes:axis_ref*}?)"
     "(?, unreduced=(?$reduction_op:reduction?){$unreduced_axes:axis_ref*}?)"
     "(?, replicated={$replicated_axes:axis_ref*}?)>"},
    {"sdy", "sharding_per_value", "<[$shardings:sharding*]>"},
    {"sdy", "shardings", "[$shardings:sharding*]", Fields::kInOrder,
     "sharding_per_value"},
    {"sdy", "tensor_mapping", "[$dim_mappings:dim_mapping*]"},
};

}  // namespace

absl::Span<const OpRow> OpRows() { return kOps; }
absl::Span<const AttributeRow> AttributeRows() { return kAttributes; }

}  // namespace hlopipe::mir::text_internal
