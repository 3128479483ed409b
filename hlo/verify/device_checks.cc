#include "hlo/verify/device_checks.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/field.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"
#include "hlo/ops/collective.h"

namespace hlopipe::verify_internal {
namespace {

using Ids = CollectiveView::Ids;

absl::Status CheckDevices(Sharding sharding, int64_t partitions) {
  for (const Sharding leaf : sharding.leaves())
    HLOPIPE_RETURN_IF_ERROR(CheckDevices(leaf, partitions));
  // One that splits nothing means the same for any number of devices.
  const bool splits = CheckedElementCount(sharding.tile_counts()) != 1;
  if (splits && sharding.device_count() != partitions)
    return InvalidArgument("it is for ", sharding.device_count(),
                           " devices, but num_partitions is ", partitions);
  const bool names_devices = splits ||
                             sharding.kind() == Sharding::Kind::kMaximal ||
                             !sharding.devices().ids().empty();
  if (names_devices && sharding.highest_device() >= partitions)
    return InvalidArgument("it names device ", sharding.highest_device(),
                           ", but num_partitions is ", partitions);
  return absl::OkStatus();
}

// Returns whether the groups are all of one size. The compact forms are sound
// by construction, and have no lists.
absl::StatusOr<bool> CheckLists(ReplicaGroups groups) {
  std::vector<int64_t> ids;
  bool is_uniform = true;
  for (const std::vector<int64_t>& group : groups.lists()) {
    if (group.empty()) return InvalidArgument("a group is empty");
    is_uniform &= group.size() == groups.lists()[0].size();
    ids.insert(ids.end(), group.begin(), group.end());
  }
  HLOPIPE_RETURN_IF_ERROR(CheckDistinctDevices(ids));
  return is_uniform;
}

// By what factor an all-gather grows its data, or a reduce-scatter shrinks it;
// 0 if the shapes do not tell.
int64_t ResizeFactor(const Instruction* collective) {
  Shape result = CollectiveView(collective).result_shape();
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
    const int64_t arrays = std::ssize(CollectiveView(collective).data());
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

absl::Status DeviceChecker::CheckSharding(const Instruction* instruction) {
  const Sharding sharding = instruction->sharding();
  if (partitions_ == 1 || instruction->shape().is_token() ||
      !checked_shardings_.insert(sharding).second)
    return absl::OkStatus();
  return WithContext(CheckDevices(sharding, partitions_), "sharding");
}

absl::Status DeviceChecker::CheckPermute(const Instruction* permute) const {
  const bool of_partitions = CollectiveView(permute).ids() == Ids::kPartitions;
  const int64_t count = of_partitions ? partitions_ : replicas_;
  for (const int64_t device : permute->Get(field::kSourceTargetPairs)) {
    if (count > 1 && device >= count)
      return InvalidArgument(
          "source_target_pairs names device ", device, ", but ",
          of_partitions ? "num_partitions" : "replica_count", " is ", count);
  }
  return absl::OkStatus();
}

absl::Status DeviceChecker::CheckCollective(const Instruction* collective) {
  const CollectiveView view(collective);
  const ReplicaGroups groups = view.groups();
  if (!checked_groups_.contains(groups)) {
    const absl::StatusOr<bool> is_uniform = CheckLists(groups);
    if (!is_uniform.ok())
      return WithContext(is_uniform.status(), "replica_groups");
    checked_groups_[groups] = *is_uniform;
  }

  int64_t ids = view.ids() == Ids::kPartitions ? partitions_ : replicas_;
  if (view.ids() == Ids::kDevices) {
    if (groups.empty())
      return InvalidArgument("use_global_device_ids needs replica_groups");
    ids = CheckedElementCount({replicas_, partitions_});
  }
  const int64_t count = ids > 1 ? ids : groups.device_count();
  if (!groups.empty() &&
      (groups.device_count() != count || groups.highest_device() >= count))
    return InvalidArgument("replica_groups must name each of the ", count,
                           " devices from 0 to ", count - 1, " once");

  if (view.kind() == Opcode::kAllReduce ||
      view.kind() == Opcode::kRaggedAllToAll)
    return absl::OkStatus();
  if (!checked_groups_[groups])
    return InvalidArgument("replica_groups must all have the same size");
  int64_t size = groups.empty() ? ids : groups.group_size(0);
  const bool spans_partitions = view.ids() == Ids::kReplicasWithAllPartitions;
  if (spans_partitions) size = CheckedElementCount({size, partitions_});
  if (size <= 1) return absl::OkStatus();
  return CheckGroupSize(collective, size,
                        /*is_exact=*/!spans_partitions || partitions_ > 1);
}

}  // namespace hlopipe::verify_internal
