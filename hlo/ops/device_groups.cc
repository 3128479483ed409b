#include "hlo/ops/device_groups.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/sharding.h"
#include "hlo/ops/collective.h"

namespace hlopipe {
namespace {

using Ids = CollectiveView::Ids;
using Lists = ReplicaGroups::Lists;

constexpr std::string_view kPairsHint = "_xla_send_recv_source_target_pairs";
constexpr int64_t kMaxListedDevices = int64_t{1} << 20;

bool IsTransfer(const Instruction* instruction) {
  return instruction->is(Opcode::kSend) || instruction->is(Opcode::kRecv);
}

Ids IdsOf(const Instruction* instruction) {
  if (!IsTransfer(instruction)) return CollectiveView(instruction).ids();
  return instruction->Get(field::kChannelId) > 0 ? Ids::kPartitions
                                                 : Ids::kReplicas;
}

int64_t CountOf(Ids ids, DeviceGrid grid) {
  if (ids == Ids::kDevices) return grid.count();
  return ids == Ids::kPartitions ? grid.partitions : grid.replicas;
}

// `{{0,1},{1,2}}`
absl::StatusOr<Lists> ParsePairs(std::string_view hint) {
  const std::string compact = absl::StrReplaceAll(hint, {{" ", ""}});
  Lists pairs;
  if (compact == "{}") return pairs;
  std::string_view text = compact;
  bool ok =
      absl::ConsumePrefix(&text, "{{") && absl::ConsumeSuffix(&text, "}}");
  for (std::string_view pair : absl::StrSplit(text, "},{")) {
    const std::pair<std::string_view, std::string_view> ends =
        absl::StrSplit(pair, absl::MaxSplits(',', 1));
    std::vector<int64_t>& ids = pairs.emplace_back(2);
    ok = ok && absl::SimpleAtoi(ends.first, &ids[0]) &&
         absl::SimpleAtoi(ends.second, &ids[1]);
  }
  if (ok) return pairs;
  return InvalidArgument(kPairsHint, " must be like {{0,1},{1,2}}");
}

absl::StatusOr<Lists> NamedPairs(const Instruction* instruction) {
  if (IsTransfer(instruction))
    return ParsePairs(*instruction->attributes().Find(kPairsHint));
  const Dims ids = instruction->Get(field::kSourceTargetPairs);
  Lists pairs;
  for (size_t i = 0; i + 1 < ids.size(); i += 2)
    pairs.push_back({ids[i], ids[i + 1]});
  return pairs;
}

absl::StatusOr<Lists> NamedGroups(const Instruction* instruction,
                                  int64_t id_count) {
  if (HasPairs(instruction)) return NamedPairs(instruction);
  const ReplicaGroups groups = CollectiveView(instruction).groups();
  if (!groups.empty()) return groups.ToLists();
  const DimVector all = Sequence(id_count);
  return Lists{{all.begin(), all.end()}};
}

int64_t HighestNamed(const Instruction* instruction) {
  int64_t highest = instruction->Get(field::kReplicaGroups).highest_device();
  for (const int64_t id : instruction->Get(field::kSourceTargetPairs))
    highest = std::max(highest, id);
  if (!IsTransfer(instruction)) return highest;
  for (const auto& pair : NamedPairs(instruction).value_or(Lists()))
    highest = std::max({highest, pair[0], pair[1]});
  return highest;
}

}  // namespace

DeviceGrid DeviceGridOf(const Module& module) {
  DeviceGrid needed;
  int64_t devices = 1;
  const auto raise = [](int64_t& count, int64_t highest) {
    count = std::max(count, std::min(highest, int64_t{1} << 40) + 1);
  };
  for (const Computation* computation : module.computations()) {
    for (const Instruction* instruction : computation->instructions()) {
      const Sharding sharding = instruction->sharding();
      raise(needed.partitions, sharding.highest_device());
      for (const Sharding leaf : sharding.leaves())
        raise(needed.partitions, leaf.highest_device());
      if (!CollectiveView::Accepts(instruction->opcode()) &&
          !HasPairs(instruction))
        continue;
      const Ids ids = IdsOf(instruction);
      raise(ids == Ids::kDevices      ? devices
            : ids == Ids::kPartitions ? needed.partitions
                                      : needed.replicas,
            HighestNamed(instruction));
    }
  }
  const ModuleConfig& config = module.config();
  DeviceGrid grid = needed;
  if (config.replica_count > 1) grid.replicas = config.replica_count;
  if (config.num_partitions > 1) grid.partitions = config.num_partitions;
  if (config.num_partitions <= 1) {
    raise(grid.partitions, (devices - 1) / grid.replicas);
  } else if (config.replica_count <= 1) {
    raise(grid.replicas, (devices - 1) / grid.partitions);
  }
  return grid;
}

bool HasPairs(const Instruction* instruction) {
  if (IsTransfer(instruction))
    return !instruction->Get(field::kIsHostTransfer) &&
           instruction->attributes().Find(kPairsHint);
  return instruction->is(Opcode::kCollectivePermute) ||
         instruction->is(Opcode::kCollectivePermuteStart);
}

absl::StatusOr<Lists> GroupsOf(const Instruction* instruction,
                               DeviceGrid grid) {
  if (grid.count() < 0 || grid.count() > kMaxListedDevices)
    return ResourceExhausted("there are too many devices to list");
  const Ids ids = IdsOf(instruction);
  const int64_t id_count = CountOf(ids, grid);
  HLOPIPE_ASSIGN_OR_RETURN(const Lists named,
                           NamedGroups(instruction, id_count));
  // An id is `stride` devices from the next, and stands for `width` of them.
  const bool of_replicas = ids != Ids::kPartitions && ids != Ids::kDevices;
  const int64_t stride = of_replicas ? grid.partitions : 1;
  const int64_t width = ids == Ids::kReplicasWithAllPartitions ? stride : 1;
  // The groups repeat in each partition, or in each replica.
  const int64_t repeats = grid.count() / (id_count * width);
  const int64_t shift = of_replicas ? 1 : grid.partitions;
  Lists groups;
  for (int64_t repeat = 0; repeat < repeats; ++repeat) {
    for (const std::vector<int64_t>& list : named) {
      std::vector<int64_t>& group = groups.emplace_back();
      for (const int64_t id : list) {
        if (id < 0 || id >= id_count)
          return InvalidArgument("it names device ", id, ", but there are ",
                                 id_count);
        for (int64_t i = 0; i < width; ++i)
          group.push_back(id * stride + repeat * shift + i);
      }
    }
  }
  return groups;
}

int64_t GroupSizeOf(const Instruction* collective, DeviceGrid grid) {
  const CollectiveView view(collective);
  const int64_t named = view.groups().empty() ? CountOf(view.ids(), grid)
                                              : view.groups().group_size(0);
  return view.ids() == Ids::kReplicasWithAllPartitions
             ? CheckedElementCount({named, grid.partitions})
             : named;
}

}  // namespace hlopipe
