#include "hlo/verify/device_checks.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/field.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/shape.h"
#include "hlo/text/codec.h"
#include "hlo/text/mesh.h"
#include "hlo/text/replica_groups.h"
#include "hlo/text/sharding_parts.h"
#include "hlo/verify/ordering_operand.h"

namespace hlopipe::verify_internal {
namespace {

int64_t CountSetting(const ModuleConfig& config, std::string_view key) {
  for (const ModuleConfig::Setting& setting : config.settings) {
    int64_t count = 0;
    if (setting.key == key && absl::SimpleAtoi(setting.value, &count))
      return count;
  }
  return 1;
}

int64_t SizeOf(const Mesh& mesh) {
  DimVector sizes;
  for (const Mesh::Axis& axis : mesh.axes) sizes.push_back(axis.size);
  return CheckedElementCount(sizes);
}

absl::Status CheckDistinct(std::vector<int64_t> devices) {
  absl::c_sort(devices);
  const auto twice = absl::c_adjacent_find(devices);
  if (twice == devices.end()) return absl::OkStatus();
  return InvalidArgument("device ", *twice, " is named twice");
}

// Over how many devices it is spread; 0 if it splits nothing, and so means the
// same for any number.
int64_t DevicesOf(const ShardingParts& leaf) {
  if (leaf.named) {
    const bool splits =
        absl::c_any_of(leaf.named->dimensions,
                       [](const auto& tiles) { return !tiles.axes.empty(); });
    return splits ? SizeOf(leaf.named->mesh) : 0;
  }
  const int64_t subgroups = std::ssize(leaf.last_tile_dims) +
                            (leaf.replicate_on_last_tile_dim ? 1 : 0);
  const Dims tiles = leaf.tile_dims;
  const bool splits =
      CheckedElementCount(tiles.first(tiles.size() - subgroups)) != 1;
  return splits ? CheckedElementCount(tiles) : 0;
}

absl::Status CheckDevices(const ShardingParts& sharding, int64_t partitions) {
  for (const ShardingParts& element : sharding.elements)
    HLOPIPE_RETURN_IF_ERROR(CheckDevices(element, partitions));
  HLOPIPE_RETURN_IF_ERROR(CheckDistinct(sharding.devices));
  if (partitions == 1) return absl::OkStatus();
  if (const int64_t count = DevicesOf(sharding);
      count != 0 && count != partitions)
    return InvalidArgument("it is for ", count,
                           " devices, but num_partitions is ", partitions);
  for (const int64_t device : sharding.devices) {
    if (device >= partitions)
      return InvalidArgument("it names device ", device,
                             ", but num_partitions is ", partitions);
  }
  return absl::OkStatus();
}

// By what factor an all-gather grows its data, or a reduce-scatter shrinks it;
// 0 if the shapes do not tell.
int64_t ResizeFactor(const Instruction* collective) {
  Shape result = collective->shape();
  if (collective->is(Opcode::kAllGatherStart)) result = result.element(1);
  if (result.is_tuple()) result = result.element(0);
  const int64_t dimension = collective->dimensions()[0];
  const int64_t before = collective->operand(0)->shape().dim(dimension);
  const int64_t after = result.dim(dimension);
  if (before <= 0 || after <= 0) return 0;
  return std::max(before, after) / std::min(before, after);
}

// A group has `size` devices or, unless `is_exact`, a multiple of that.
absl::Status CheckGroupSize(const Instruction* collective, int64_t size,
                            bool is_exact) {
  if (collective->is(Opcode::kAllToAll)) {
    const int64_t arrays = std::ssize(collective->operands()) -
                           (HasOrderingOperand(collective->spec()) ? 1 : 0);
    if (collective->dimensions().empty()) {
      if (arrays == size) return absl::OkStatus();
      return InvalidArgument("has ", arrays, " arrays for a group of ", size,
                             " devices");
    }
    const int64_t length =
        collective->operand(0)->shape().dim(collective->dimensions()[0]);
    if (length == kUnboundedSize || length % size == 0) return absl::OkStatus();
    return InvalidArgument("cannot split ", length, " elements among ", size,
                           " devices");
  }
  const int64_t factor = ResizeFactor(collective);
  if (factor == 0 || (is_exact ? factor == size : factor % size == 0))
    return absl::OkStatus();
  return InvalidArgument("its shapes are for ", factor,
                         " devices, but a group has ", size);
}

}  // namespace

DeviceChecker::DeviceChecker(const ModuleConfig& config)
    : replicas_(CountSetting(config, "replica_count")),
      partitions_(CountSetting(config, "num_partitions")) {}

absl::Status DeviceChecker::CheckSharding(const Instruction* instruction) {
  const Sharding sharding = instruction->sharding();
  if (instruction->shape().is_token() || !checked_.insert(sharding).second)
    return absl::OkStatus();
  HLOPIPE_ASSIGN_OR_RETURN(const auto parts,
                           FromText<ShardingParts>(sharding.text()));
  return WithContext(CheckDevices(parts, partitions_), "sharding");
}

absl::StatusOr<DeviceChecker::Groups> DeviceChecker::Measure(
    std::string_view replica_groups) {
  HLOPIPE_ASSIGN_OR_RETURN(const auto parts,
                           FromText<ReplicaGroups>(replica_groups));
  Groups groups;
  if (parts.form == ReplicaGroups::Form::kIota) {
    groups.devices = parts.group_count * parts.group_size;
    groups.size = parts.group_size;
  } else if (parts.form == ReplicaGroups::Form::kMesh) {
    DimVector sizes;
    for (const MeshAxisRef& axis : parts.axes)
      sizes.push_back(axis.size != 0 ? axis.size
                                     : parts.mesh.axes[axis.index].size);
    groups.devices = SizeOf(parts.mesh);
    groups.size = CheckedElementCount(sizes);
  } else {
    std::vector<int64_t> ids;
    for (const std::vector<int64_t>& group : parts.groups) {
      if (group.empty()) return InvalidArgument("a group is empty");
      if (ids.empty()) groups.size = std::ssize(group);
      groups.is_uniform &= std::ssize(group) == groups.size;
      ids.insert(ids.end(), group.begin(), group.end());
    }
    HLOPIPE_RETURN_IF_ERROR(CheckDistinct(ids));
    groups.devices = std::ssize(ids);
    if (!ids.empty()) groups.highest_id = *absl::c_max_element(ids);
  }
  return groups;
}

absl::Status DeviceChecker::CheckCollective(const Instruction* collective) {
  const std::string_view text = collective->Get(field::kReplicaGroups);
  if (!groups_.contains(text)) {
    const absl::StatusOr<Groups> measured = Measure(text);
    if (!measured.ok()) return WithContext(measured.status(), "replica_groups");
    groups_[text] = *measured;
  }
  const Groups groups = groups_[text];

  // The ids are those of replicas, of partitions, or of both at once. With a
  // channel, a group of replicas takes in all their partitions.
  const bool has_channel = collective->Get(field::kChannelId) >= 0;
  int64_t ids = replicas_;
  bool spans_partitions = false;
  if (collective->Get(field::kUseGlobalDeviceIds)) {
    ids = CheckedElementCount({replicas_, partitions_});
  } else if (collective->is(Opcode::kAllToAll) ||
             collective->is(Opcode::kRaggedAllToAll)) {
    if (has_channel) ids = partitions_;
  } else {
    spans_partitions = has_channel;
  }
  if (ids > 1 && groups.devices > 0 &&
      (groups.devices != ids || groups.highest_id >= ids))
    return InvalidArgument("replica_groups must name each of the ", ids,
                           " devices once");

  if (collective->is(Opcode::kAllReduce) ||
      collective->is(Opcode::kAllReduceStart) ||
      collective->is(Opcode::kRaggedAllToAll))
    return absl::OkStatus();
  if (!groups.is_uniform)
    return InvalidArgument("replica_groups must all have the same size");
  int64_t size = groups.devices > 0 ? groups.size : ids;
  if (spans_partitions) size = CheckedElementCount({size, partitions_});
  if (size <= 1) return absl::OkStatus();
  return CheckGroupSize(collective, size,
                        /*is_exact=*/!spans_partitions || partitions_ > 1);
}

}  // namespace hlopipe::verify_internal
