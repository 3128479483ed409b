#include "hlo/mlir/bytecode/properties.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/types/span.h"
#include "hlo/ir/element_type.h"
#include "hlo/mlir/bytecode/container.h"
#include "hlo/mlir/bytecode/cursor.h"
#include "hlo/mlir/bytecode/decoder.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::bytecode {
namespace {

struct Layout {
  std::string_view op;
  // A name ends in `?` if the property is optional or has a default.
  std::string_view properties;
};

// Ends the name of a property that divides operands or results into two groups.
constexpr std::string_view kSegments = "SegmentSizes";

// Sorted by op. One that gained properties has a row for each stage, and their
// number tells which was written. MHLO has rows only where StableHLO's differ.
constexpr Layout kLayouts[] = {
    {"arith.addf", "fastmath?"},
    {"arith.addf", "fastmath? roundingmode?"},
    {"arith.addi", "overflowFlags?"},
    {"arith.constant", "value"},
    {"arith.divf", "fastmath?"},
    {"arith.divf", "fastmath? roundingmode?"},
    {"arith.divsi", "isExact?"},
    {"arith.divui", "isExact?"},
    {"arith.extui", "nonNeg?"},
    {"arith.index_castui", "nonNeg?"},
    {"arith.mulf", "fastmath?"},
    {"arith.mulf", "fastmath? roundingmode?"},
    {"arith.muli", "overflowFlags?"},
    {"arith.subf", "fastmath?"},
    {"arith.subf", "fastmath? roundingmode?"},
    {"arith.subi", "overflowFlags?"},
    {"arith.trunci", "overflowFlags?"},
    {"builtin.module", "sym_name? sym_visibility?"},
    {"chlo.broadcast_*", "broadcast_dimensions?"},
    {"chlo.broadcast_compare",
     "broadcast_dimensions? compare_type? comparison_direction"},
    {"chlo.constant", "value"},
    {"chlo.constant_like", "value"},
    {"chlo.ragged_dot", "precision_config? ragged_dot_dimension_numbers"},
    {"chlo.scan",
     "dimension is_associative? is_reverse? operandSegmentSizes "
     "resultSegmentSizes scan_dim_size?"},
    {"chlo.top_k", "k"},
    {"chlo.top_k", "is_stable? k"},
    {"func.call", "callee"},
    {"func.call", "arg_attrs? callee res_attrs?"},
    {"func.call", "arg_attrs? callee no_inline? res_attrs?"},
    {"func.func",
     "arg_attrs? function_type res_attrs? sym_name sym_visibility?"},
    {"func.func",
     "arg_attrs? function_type no_inline? res_attrs? sym_name "
     "sym_visibility?"},
    {"mhlo.all_to_all",
     "channel_handle? concat_dimension? replica_groups split_count? "
     "split_dimension?"},
    {"mhlo.async_start", "called_computation execution_thread"},
    {"mhlo.copy", "cross_program_prefetch_index?"},
    {"mhlo.custom_call",
     "api_version? backend_config? call_target_name called_computations? "
     "custom_call_schedule? has_side_effect? operand_layouts? "
     "output_operand_aliases? result_layouts?"},
    {"mhlo.custom_call",
     "api_version? backend_config? call_target_name called_computations? "
     "custom_call_schedule? has_side_effect? operand_layouts? "
     "output_operand_aliases? result_layouts? result_tilings?"},
    {"mhlo.domain", "entry_metadata exit_metadata kind"},
    {"mhlo.fusion", "fusion_kind? output_operand_aliases?"},
    {"mhlo.ragged_dot", "precision_config? ragged_dot_dimension_numbers"},
    {"mhlo.scan",
     "dimension is_associative? is_reverse? operandSegmentSizes "
     "resultSegmentSizes scan_dim_size?"},
    {"mhlo.topk", "k largest?"},
    {"mhlo.topk", "is_stable? k largest?"},
    {"mhlo.trace", "tag"},
    {"mhlo.xla.rng_get_and_update_state", "delta"},
    {"sdy.all_gather", "gathering_axes out_sharding"},
    {"sdy.all_reduce", "out_sharding reduction_axes"},
    {"sdy.all_reduce", "out_sharding reduction_axes reduction_op?"},
    {"sdy.all_slice", "out_sharding slicing_axes"},
    {"sdy.all_to_all", "out_sharding params"},
    {"sdy.collective_permute", "out_sharding"},
    {"sdy.constant", "value"},
    {"sdy.data_flow_edge", "sharding?"},
    {"sdy.manual_computation", "in_shardings manual_axes out_shardings"},
    {"sdy.mesh", "mesh sym_name"},
    {"sdy.named_computation", "in_shardings? name out_shardings?"},
    {"sdy.propagation_barrier", "allowed_direction"},
    {"sdy.reduce_scatter", "out_sharding reduce_scatter_axes"},
    {"sdy.reduce_scatter", "out_sharding reduce_scatter_axes reduction_op?"},
    {"sdy.replicated_to_unreduced", "axes out_sharding"},
    {"sdy.reshard", "sharding"},
    {"sdy.sharded_to_unreduced", "axes out_sharding"},
    {"sdy.sharding_constraint", "sharding"},
    {"sdy.sharding_group", "group_id"},
    {"shape.broadcast", "error?"},
    {"shape.const_shape", "shape"},
    {"stablehlo.all_gather",
     "all_gather_dim channel_handle? replica_groups use_global_device_ids?"},
    {"stablehlo.all_reduce",
     "channel_handle? replica_groups use_global_device_ids?"},
    {"stablehlo.all_to_all",
     "channel_handle? concat_dimension replica_groups split_count "
     "split_dimension"},
    {"stablehlo.batch_norm_grad", "epsilon feature_index"},
    {"stablehlo.batch_norm_inference", "epsilon feature_index"},
    {"stablehlo.batch_norm_training", "epsilon feature_index"},
    {"stablehlo.broadcast", "broadcast_sizes"},
    {"stablehlo.broadcast_in_dim", "broadcast_dimensions"},
    {"stablehlo.cbrt", "result_accuracy?"},
    {"stablehlo.cholesky", "lower?"},
    {"stablehlo.collective_broadcast", "channel_handle? replica_groups"},
    {"stablehlo.collective_broadcast",
     "channel_handle? has_dynamic_root? replica_groups"},
    {"stablehlo.collective_permute", "channel_handle? source_target_pairs"},
    {"stablehlo.collective_reduce",
     "channel_handle? has_dynamic_root? replica_groups "
     "use_global_device_ids?"},
    {"stablehlo.compare", "compare_type? comparison_direction"},
    {"stablehlo.composite",
     "composite_attributes? decomposition name version?"},
    {"stablehlo.concatenate", "dimension"},
    {"stablehlo.constant", "value"},
    {"stablehlo.convolution",
     "batch_group_count dimension_numbers feature_group_count "
     "lhs_dilation? padding? precision_config? rhs_dilation? "
     "window_reversal? window_strides?"},
    {"stablehlo.cosine", "result_accuracy?"},
    {"stablehlo.cross-replica-sum", "replica_groups"},
    {"stablehlo.custom_call",
     "api_version? backend_config? call_target_name called_computations? "
     "has_side_effect? operand_layouts? output_operand_aliases? "
     "result_layouts?"},
    {"stablehlo.custom_call",
     "api_version? backend_config? call_target_name called_computations? "
     "has_side_effect? operand_layouts? output_operand_aliases? "
     "result_layouts? result_tilings?"},
    {"stablehlo.dot", "precision_config?"},
    {"stablehlo.dot_general", "dot_dimension_numbers precision_config?"},
    {"stablehlo.dot_general",
     "algorithm? dot_dimension_numbers precision_config?"},
    {"stablehlo.dynamic_broadcast_in_dim",
     "broadcast_dimensions known_expanding_dimensions? "
     "known_nonexpanding_dimensions?"},
    {"stablehlo.dynamic_conv",
     "batch_group_count dimension_numbers feature_group_count "
     "lhs_dilation? precision_config? rhs_dilation? window_reversal? "
     "window_strides?"},
    {"stablehlo.dynamic_conv",
     "batch_group_count dimension_numbers feature_group_count "
     "lhs_dilation? padding? precision_config? rhs_dilation? "
     "window_reversal? window_strides?"},
    {"stablehlo.dynamic_gather", "dimension_numbers indices_are_sorted?"},
    {"stablehlo.dynamic_iota", "iota_dimension"},
    {"stablehlo.dynamic_slice", "slice_sizes"},
    {"stablehlo.einsum", "einsum_config"},
    {"stablehlo.exponential", "result_accuracy?"},
    {"stablehlo.exponential_minus_one", "result_accuracy?"},
    {"stablehlo.fft", "fft_length fft_type"},
    {"stablehlo.gather", "dimension_numbers indices_are_sorted? slice_sizes"},
    {"stablehlo.get_dimension_size", "dimension"},
    {"stablehlo.get_tuple_element", "index"},
    {"stablehlo.infeed", "infeed_config? layout?"},
    {"stablehlo.iota", "iota_dimension"},
    {"stablehlo.log", "result_accuracy?"},
    {"stablehlo.log_plus_one", "result_accuracy?"},
    {"stablehlo.logistic", "result_accuracy?"},
    {"stablehlo.map", "dimensions"},
    {"stablehlo.outfeed", "outfeed_config?"},
    {"stablehlo.pad", "edge_padding_high edge_padding_low interior_padding"},
    {"stablehlo.recv", "channel_handle is_host_transfer?"},
    {"stablehlo.recv", "channel_handle is_host_transfer? source_target_pairs?"},
    {"stablehlo.reduce", "dimensions"},
    {"stablehlo.reduce_precision", "exponent_bits mantissa_bits"},
    {"stablehlo.reduce_scatter",
     "channel_handle? replica_groups scatter_dimension "
     "use_global_device_ids?"},
    {"stablehlo.reduce_window",
     "base_dilations? padding? window_dilations? window_dimensions "
     "window_strides?"},
    {"stablehlo.reverse", "dimensions"},
    {"stablehlo.rng", "rng_distribution"},
    {"stablehlo.rng_bit_generator", "rng_algorithm"},
    {"stablehlo.rsqrt", "result_accuracy?"},
    {"stablehlo.scatter",
     "indices_are_sorted? scatter_dimension_numbers unique_indices?"},
    {"stablehlo.select_and_scatter",
     "padding? window_dimensions? window_strides?"},
    {"stablehlo.send", "channel_handle is_host_transfer?"},
    {"stablehlo.send", "channel_handle is_host_transfer? source_target_pairs?"},
    {"stablehlo.set_dimension_size", "dimension"},
    {"stablehlo.sine", "result_accuracy?"},
    {"stablehlo.slice", "limit_indices start_indices strides"},
    {"stablehlo.sort", "dimension? is_stable?"},
    {"stablehlo.sqrt", "result_accuracy?"},
    {"stablehlo.tan", "result_accuracy?"},
    {"stablehlo.tanh", "result_accuracy?"},
    {"stablehlo.torch_index_select", "batch_dims dim"},
    {"stablehlo.transpose", "permutation"},
    {"stablehlo.triangular_solve", "left_side lower transpose_a unit_diagonal"},
    {"stablehlo.unary_einsum", "einsum_config"},
};
static_assert(std::ranges::is_sorted(kLayouts, {}, &Layout::op));

absl::Span<const Layout> LayoutsOf(std::string_view op) {
  const auto rows = std::ranges::equal_range(kLayouts, op, {}, &Layout::op);
  if (!rows.empty()) return {rows.begin(), rows.size()};
  if (op.starts_with("chlo.broadcast_")) return LayoutsOf("chlo.broadcast_*");
  if (op.starts_with("mhlo."))
    return LayoutsOf(absl::StrCat("stable", op.substr(1)));
  return {};
}

// Each property is one number, but for packed segments.
size_t CountProperties(Cursor in) {
  size_t count = 0;
  for (; !in.at_end(); ++count) in.Unsigned();
  return count;
}

// The sizes are all listed, or those that are not zero with their places.
const Attribute* DecodeSegments(Decoder& decoder, Cursor& in) {
  constexpr uint64_t kMaxPlaceBits = 8;
  const absl::Span<int64_t> sizes = decoder.tree().NewArray<int64_t>(2);
  const auto [count, is_sparse] = in.UnsignedAndFlag();
  const uint64_t place_bits = is_sparse && count > 0 ? in.Unsigned() : 0;
  if (count > sizes.size() || place_bits > kMaxPlaceBits)
    in.Fail("the sizes of the groups of values are malformed");
  for (uint64_t i = 0; i < count && in.ok(); ++i) {
    const uint64_t both = in.Unsigned();
    const uint64_t place = is_sparse ? both & ((1U << place_bits) - 1) : i;
    if (in.CheckIndex(place, sizes.size(), "group of values"))
      sizes[place] = static_cast<int32_t>(both >> place_bits);
  }
  return decoder.Integers(sizes, decoder.tree().Element(ElementType::kS32));
}

}  // namespace

void DecodeProperties(Decoder& decoder, std::string_view op, Cursor& in,
                      std::vector<NamedAttribute>& attributes) {
  const absl::Span<const Layout> layouts = LayoutsOf(op);
  if (layouts.empty()) return in.FailAsUnknown("this op");
  const size_t count = CountProperties(in);
  const Layout* layout = std::ranges::find_if(layouts, [&](const Layout& row) {
    return absl::StrContains(row.properties, kSegments) ||
           std::ranges::count(row.properties, ' ') + 1 == count;
  });
  if (layout == layouts.end())
    return in.FailAsUnknown("a form of this op with ", count, " properties");
  std::vector<std::string_view> packed;  // They follow all the others.
  for (std::string_view name : absl::StrSplit(layout->properties, ' ')) {
    if (name.ends_with(kSegments) &&
        decoder.container().version >= kWithPackedSegments) {
      packed.push_back(name);
    } else if (!name.ends_with('?')) {
      attributes.push_back({name, decoder.ReadAttribute(in)});
    } else if (const Attribute* value = decoder.ReadOptionalAttribute(in)) {
      attributes.push_back({name.substr(0, name.size() - 1), value});
    }
  }
  for (const std::string_view name : packed)
    attributes.push_back({name, DecodeSegments(decoder, in)});
}

}  // namespace hlopipe::mir::bytecode
