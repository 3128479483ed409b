#include "hlo/proto/special_fields.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/aliasing.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/field_records.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/origin.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/ir/sharding.h"
#include "hlo/proto/devices.h"
#include "hlo/proto/messages.h"
#include "hlo/proto/recovery_table.h"
#include "hlo/proto/shapes.h"
#include "hlo/proto/sharding.h"

namespace hlopipe::internal {
namespace {

using Proto = xla::HloInstructionProto;

// A custom call may leave some without a label, `?`, as cuDNN's vectorized
// convolutions do.
bool AreDistinctDimensions(Dims dims) {
  return absl::c_all_of(dims, [&](int64_t dim) {
    return dim >= 0 && dim < kMaxRank && absl::c_count(dims, dim) == 1;
  });
}

absl::Status ReadDimLabels(Field, const FieldSource& source,
                           PropertiesBuilder& properties) {
  if (!source.proto.has_convolution_dimension_numbers())
    return absl::OkStatus();
  const auto& proto = source.proto.convolution_dimension_numbers();
  const auto list = [](int64_t first, int64_t second, const auto& spatial) {
    DimVector dims = {first, second};
    dims.insert(dims.end(), spatial.begin(), spatial.end());
    return dims;
  };
  const DimVector input =
      list(proto.input_batch_dimension(), proto.input_feature_dimension(),
           proto.input_spatial_dimensions());
  const DimVector kernel = list(proto.kernel_output_feature_dimension(),
                                proto.kernel_input_feature_dimension(),
                                proto.kernel_spatial_dimensions());
  const DimVector output =
      list(proto.output_batch_dimension(), proto.output_feature_dimension(),
           proto.output_spatial_dimensions());
  constexpr size_t kMaxLabels =
      12;  // Text has a digit for a spatial dimension.
  for (const Dims dims : {Dims(input), Dims(kernel), Dims(output)}) {
    if (dims.size() != input.size() || dims.size() > kMaxLabels ||
        !AreDistinctDimensions(dims)) {
      return InvalidArgument(
          "the input, the kernel and the output must each name ", input.size(),
          " different dimensions, and at most ", kMaxLabels);
    }
  }
  properties.Set(field::kDimLabels, {input, kernel, output});
  return absl::OkStatus();
}

absl::Status WriteDimLabels(Field, Properties properties, Proto& instruction) {
  const auto [input, kernel, output] = properties.Get(field::kDimLabels);
  auto& proto = *instruction.mutable_convolution_dimension_numbers();
  proto.set_input_batch_dimension(input[0]);
  proto.set_input_feature_dimension(input[1]);
  CopyTo(input.subspan(2), proto.mutable_input_spatial_dimensions());
  proto.set_kernel_output_feature_dimension(kernel[0]);
  proto.set_kernel_input_feature_dimension(kernel[1]);
  CopyTo(kernel.subspan(2), proto.mutable_kernel_spatial_dimensions());
  proto.set_output_batch_dimension(output[0]);
  proto.set_output_feature_dimension(output[1]);
  CopyTo(output.subspan(2), proto.mutable_output_spatial_dimensions());
  return absl::OkStatus();
}

absl::Status ReadLayoutConstraints(Field, const FieldSource& source,
                                   PropertiesBuilder& properties) {
  if (!source.proto.constrain_layout()) return absl::OkStatus();
  std::vector<Shape> shapes;
  for (const xla::ShapeProto& shape :
       source.proto.operand_shapes_with_layout()) {
    HLOPIPE_ASSIGN_OR_RETURN(shapes.emplace_back(),
                             ShapeFromProto(source.context, shape));
  }
  properties.Set(field::kOperandLayoutConstraints,
                 Shape::Tuple(source.context, shapes));
  return absl::OkStatus();
}

absl::Status WriteLayoutConstraints(Field, Properties properties,
                                    Proto& proto) {
  proto.set_constrain_layout(true);
  for (const Shape shape :
       properties.Get(field::kOperandLayoutConstraints).elements()) {
    ShapeToProto(shape, *proto.add_operand_shapes_with_layout());
  }
  return absl::OkStatus();
}

absl::Status ReadGroups(Field, const FieldSource& source,
                        PropertiesBuilder& properties) {
  HLOPIPE_ASSIGN_OR_RETURN(
      const ReplicaGroups groups,
      ReplicaGroupsFromProto(source.context, source.proto));
  properties.Set(field::kReplicaGroups, groups);
  return absl::OkStatus();
}

absl::Status WriteGroups(Field, Properties properties, Proto& proto) {
  return ReplicaGroupsToProto(properties.Get(field::kReplicaGroups), proto);
}

// --- Fields that point to a record. Each has a `Get`, which gives the default
// record if the message says nothing, and a `Put`.

absl::StatusOr<BoolList> GetReplication(const FieldSource& source) {
  const auto& leaves =
      source.proto.parameter_replication().replicated_at_leaf_buffers();
  return BoolList{{leaves.begin(), leaves.end()}};
}

absl::Status PutReplication(const BoolList& list, Proto& proto) {
  CopyTo(list.values, proto.mutable_parameter_replication()
                          ->mutable_replicated_at_leaf_buffers());
  return absl::OkStatus();
}

// The sizes lie in one list. Each input has a slice for each of its start
// indices.
absl::StatusOr<IntLists> GetSliceSizes(const FieldSource& source) {
  Dims sizes = source.proto.dynamic_slice_sizes();
  if (sizes.empty()) return IntLists();
  if (source.operands.size() != 4)
    return InvalidArgument("slices need 4 operands");
  const Shape inputs = source.operands[0]->shape(),
              starts = source.operands[2]->shape();
  IntLists result;
  const auto take = [&](Shape input, Shape start) {
    const bool is_nested =
        !start.elements().empty() && start.element(0).is_tuple();
    for (size_t i = 0;
         i < (is_nested ? start.elements().size() : 1) && !sizes.empty(); ++i) {
      result.lists.push_back(ToVector(sizes.subspan(0, input.rank())));
      sizes.remove_prefix(result.lists.back().size());
    }
  };
  if (!inputs.is_tuple()) take(inputs, starts);
  for (size_t i = 0;
       i < inputs.elements().size() && i < starts.elements().size(); ++i) {
    take(inputs.element(i), starts.element(i));
  }
  if (!sizes.empty())
    return InvalidArgument("there are more than the operands have dimensions");
  return result;
}

absl::Status PutSliceSizes(const IntLists& sizes, Proto& proto) {
  for (const auto& list : sizes.lists)
    proto.mutable_dynamic_slice_sizes()->Add(list.begin(), list.end());
  return absl::OkStatus();
}

absl::StatusOr<ResultAccuracy> GetAccuracy(const FieldSource& source) {
  if (!source.proto.has_result_accuracy()) return ResultAccuracy();
  const xla::ResultAccuracy& proto = source.proto.result_accuracy();
  if (!proto.has_tolerance()) return ResultAccuracy{.highest = true};
  const auto& tolerance = proto.tolerance();
  return ResultAccuracy{
      .tolerance = {
          {{tolerance.atol()}, {tolerance.rtol()}, tolerance.ulps()}}};
}

absl::Status PutAccuracy(const ResultAccuracy& accuracy, Proto& proto) {
  if (accuracy.tolerance) {
    auto* tolerance = proto.mutable_result_accuracy()->mutable_tolerance();
    tolerance->set_atol(accuracy.tolerance->atol.value);
    tolerance->set_rtol(accuracy.tolerance->rtol.value);
    tolerance->set_ulps(accuracy.tolerance->ulps);
  } else if (accuracy.highest) {
    proto.mutable_result_accuracy()->set_mode(xla::ResultAccuracy::HIGHEST);
  }
  return absl::OkStatus();
}

absl::StatusOr<StatisticsViz> GetStatistics(const FieldSource& source) {
  const xla::StatisticsViz& proto = source.proto.statistics_viz();
  if (proto.statistics().empty()) return StatisticsViz();
  StatisticsViz viz = {proto.stat_index_to_visualize()};
  for (const auto& entry : proto.statistics()) {
    if (!IsValidAttributeKey(entry.stat_name()) ||
        entry.stat_name() == "visualizing_index")
      return InvalidArgument("HLO text cannot hold the name \"",
                             absl::CEscape(entry.stat_name()), "\"");
    viz.statistics.push_back({entry.stat_name(), {entry.stat_val()}});
  }
  return viz;
}

absl::Status PutStatistics(const StatisticsViz& viz, Proto& proto) {
  proto.mutable_statistics_viz()->set_stat_index_to_visualize(
      viz.visualizing_index);
  for (const auto& [name, value] : viz.statistics) {
    xla::Statistic* entry = proto.mutable_statistics_viz()->add_statistics();
    entry->set_stat_name(name);
    entry->set_stat_val(value.value);
  }
  return absl::OkStatus();
}

absl::StatusOr<SparsityConfig> GetSparsity(const FieldSource& source) {
  const xla::SparsityConfig& proto = source.proto.sparsity_config();
  const auto get =
      [](const auto& side) -> absl::StatusOr<SparsityConfig::Operand> {
    HLOPIPE_RETURN_IF_ERROR(
        CheckNotNegative({side.num_non_zero(), side.block_size(),
                          side.dimension(), side.stride()},
                         "each number"));
    return SparsityConfig::Operand{side.num_non_zero(), side.block_size(),
                                   side.dimension(), side.stride()};
  };
  SparsityConfig config;
  if (proto.has_lhs()) {
    HLOPIPE_ASSIGN_OR_RETURN(config.lhs, get(proto.lhs()));
  }
  if (proto.has_rhs()) {
    HLOPIPE_ASSIGN_OR_RETURN(config.rhs, get(proto.rhs()));
  }
  return config;
}

absl::Status PutSparsity(const SparsityConfig& config, Proto& proto) {
  const auto put = [](const SparsityConfig::Operand& operand, auto* side) {
    side->set_num_non_zero(operand.num_non_zero);
    side->set_block_size(operand.block_size);
    side->set_dimension(operand.dimension);
    side->set_stride(operand.stride);
  };
  if (config.lhs)
    put(*config.lhs, proto.mutable_sparsity_config()->mutable_lhs());
  if (config.rhs)
    put(*config.rhs, proto.mutable_sparsity_config()->mutable_rhs());
  return absl::OkStatus();
}

// What text calls the entry, the proto calls the exit. XLA prints a side
// without a sharding as `{}`.
absl::StatusOr<ShardingDomain> GetDomain(const FieldSource& source) {
  const Proto& proto = source.proto;
  const auto side = [&](bool is_given, const xla::OpSharding& sharding) {
    return is_given ? ShardingFromProto(source.context, sharding)
                    : Sharding::Tuple(source.context, {});
  };
  ShardingDomain domain;
  HLOPIPE_ASSIGN_OR_RETURN(domain.entry, side(proto.has_domain_exit_sharding(),
                                              proto.domain_exit_sharding()));
  HLOPIPE_ASSIGN_OR_RETURN(domain.exit, side(proto.has_domain_entry_sharding(),
                                             proto.domain_entry_sharding()));
  return domain;
}

absl::Status PutDomain(const ShardingDomain& domain, Proto& proto) {
  const auto is_given = [](Sharding side) {
    return side.is_tuple() ? !side.leaves().empty() : !side.empty();
  };
  if (is_given(domain.entry)) {
    HLOPIPE_ASSIGN_OR_RETURN(*proto.mutable_domain_exit_sharding(),
                             ShardingToProto(domain.entry));
  }
  if (is_given(domain.exit)) {
    HLOPIPE_ASSIGN_OR_RETURN(*proto.mutable_domain_entry_sharding(),
                             ShardingToProto(domain.exit));
  }
  return absl::OkStatus();
}

absl::StatusOr<OperandAliasing> GetAliasing(const FieldSource& source) {
  OperandAliasing aliasing;
  for (const auto& entry : source.proto.output_operand_aliasing()) {
    for (const Dims numbers :
         {Dims(entry.output_shape_index()), Dims(entry.operand_shape_index())})
      HLOPIPE_RETURN_IF_ERROR(CheckNotNegative(numbers, "an index"));
    HLOPIPE_RETURN_IF_ERROR(
        CheckNotNegative({entry.operand_index()}, "operand_index"));
    aliasing.entries.push_back({ToVector(entry.output_shape_index()),
                                entry.operand_index(),
                                ToVector(entry.operand_shape_index())});
  }
  return aliasing;
}

absl::Status PutAliasing(const OperandAliasing& aliasing, Proto& proto) {
  for (const OperandAlias& entry : aliasing.entries) {
    xla::OutputOperandAliasing* added = proto.add_output_operand_aliasing();
    CopyTo(entry.output_index, added->mutable_output_shape_index());
    added->set_operand_index(entry.operand);
    CopyTo(entry.operand_index, added->mutable_operand_shape_index());
  }
  return absl::OkStatus();
}

// The proto lists the leaves, so an index that it skips is an empty tuple.
absl::StatusOr<OriginalValue> GetOrigin(const FieldSource& source) {
  if (!source.proto.has_original_value()) return OriginalValue();
  constexpr int64_t kMaxSkipped = 16;
  const xla::OriginalValueProto& proto = source.proto.original_value();
  if (proto.is_synthetic_call())
    return OriginalValue{.is_synthetic_call = true};
  OriginalValue::Node root = {.is_tuple = true};
  for (const auto& leaf : proto.elements()) {
    if (leaf.shape_index_size() > kMaxTupleDepth)
      return ResourceExhausted("it is nested too deep");
    OriginalValue::Node* node = &root;
    for (const int64_t index : leaf.shape_index()) {
      const int64_t size = node->elements.size();
      if (!node->is_tuple || index < 0 || index > size + kMaxSkipped) {
        return InvalidArgument("its leaves do not form a tree");
      }
      if (index >= size) node->elements.resize(index + 1, {.is_tuple = true});
      node = &node->elements[index];
    }
    *node = {};
    if (leaf.has_original_array()) {
      HLOPIPE_ASSIGN_OR_RETURN(node->array,
                               OriginalArrayFromProto(leaf.original_array()));
    }
  }
  return OriginalValue{.root = std::move(root)};
}

absl::Status PutLeaves(const OriginalValue::Node& node, DimVector index,
                       xla::OriginalValueProto& proto) {
  if (node.is_tuple) {
    index.push_back(0);
    for (const OriginalValue::Node& element : node.elements) {
      HLOPIPE_RETURN_IF_ERROR(PutLeaves(element, index, proto));
      ++index.back();
    }
    return absl::OkStatus();
  }
  auto* leaf = proto.add_elements();
  CopyTo(index, leaf->mutable_shape_index());
  if (!node.array) return absl::OkStatus();
  return OriginalArrayToProto(*node.array, *leaf->mutable_original_array());
}

absl::Status PutOrigin(const OriginalValue& value, Proto& proto) {
  proto.mutable_original_value()->set_is_synthetic_call(
      value.is_synthetic_call);
  return value.is_synthetic_call || !value.root
             ? absl::OkStatus()
             : PutLeaves(*value.root, {}, *proto.mutable_original_value());
}

template <typename Record, absl::StatusOr<Record> (*get)(const FieldSource&),
          absl::Status (*put)(const Record&, Proto&)>
constexpr SpecialField RecordField(FieldKey<const Record*> key,
                                   std::string_view places) {
  const auto read = [](Field field, const FieldSource& source,
                       PropertiesBuilder& properties) -> absl::Status {
    HLOPIPE_ASSIGN_OR_RETURN(Record record, get(source));
    properties.Set(KeyOf<const Record*>(field),
                   source.context.InternRecord(std::move(record)));
    return absl::OkStatus();
  };
  const auto write = [](Field field, Properties properties, Proto& proto) {
    return put(*properties.Get(KeyOf<const Record*>(field)), proto);
  };
  return {key.field, places, read, write};
}

constexpr SpecialField kSpecialFields[] = {
    {Field::kDimLabels, "convolution_dimension_numbers", ReadDimLabels,
     WriteDimLabels},
    {Field::kOperandLayoutConstraints,
     "constrain_layout operand_shapes_with_layout", ReadLayoutConstraints,
     WriteLayoutConstraints},
    {Field::kReplicaGroups,
     "replica_groups collective_device_list iota_collective_device_list "
     "mesh_axes_replica_group_list",
     ReadGroups, WriteGroups},
    RecordField<BoolList, GetReplication, PutReplication>(
        field::kParameterReplication, "parameter_replication"),
    RecordField<IntLists, GetSliceSizes, PutSliceSizes>(
        field::kPermuteSliceSizes, "dynamic_slice_sizes"),
    RecordField<ResultAccuracy, GetAccuracy, PutAccuracy>(
        field::kResultAccuracy, "result_accuracy"),
    RecordField<StatisticsViz, GetStatistics, PutStatistics>(field::kStatistics,
                                                             "statistics_viz"),
    RecordField<SparsityConfig, GetSparsity, PutSparsity>(
        field::kSparsityConfig, "sparsity_config"),
    RecordField<ShardingDomain, GetDomain, PutDomain>(
        field::kDomain, "domain_entry_sharding domain_exit_sharding"),
    RecordField<OperandAliasing, GetAliasing, PutAliasing>(
        field::kOutputToOperandAliasing, "output_operand_aliasing"),
    RecordField<OriginalValue, GetOrigin, PutOrigin>(field::kOriginalValue,
                                                     "original_value"),
};

}  // namespace

absl::Span<const SpecialField> SpecialFields() { return kSpecialFields; }

}  // namespace hlopipe::internal
