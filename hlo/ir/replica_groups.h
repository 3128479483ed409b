// Which devices take part together in a collective.
//
//     ReplicaGroups groups = all_reduce->Get(field::kReplicaGroups);
//     for (int64_t g = 0; g < groups.group_count(); ++g)
//       leaders.push_back(groups.Member(g, 0));
//
// An immutable one-word handle into a Context. The default one has no groups,
// which means that all devices are in one. Only ToLists spells out a compact
// form. Whether the groups suit a collective is for CheckXlaConstraints.

#ifndef HLOPIPE_HLO_IR_REPLICA_GROUPS_H_
#define HLOPIPE_HLO_IR_REPLICA_GROUPS_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/ir/context.h"
#include "hlo/ir/devices.h"

namespace hlopipe {

class ReplicaGroups {
 public:
  using Lists = std::vector<std::vector<int64_t>>;

  enum class Form : uint8_t {
    kLists,  // {{0,1},{2,3}}
    kIota,   // [4,2]<=[2,4]T(1,0)
    kMesh,   // mesh['x'=2,'y'=4] {'x'}
  };

  ReplicaGroups() = default;

  // Fails on a negative id.
  static absl::StatusOr<ReplicaGroups> Of(Context& context, Lists lists);
  // The devices of `iota`, one group after the other.
  static absl::StatusOr<ReplicaGroups> Iota(Context& context,
                                            int64_t group_count,
                                            int64_t group_size,
                                            DeviceList iota);
  // A group is the devices that differ only along `axes`.
  static absl::StatusOr<ReplicaGroups> Along(Context& context, Mesh mesh,
                                             std::vector<MeshAxisRef> axes);

  bool empty() const { return record_ == nullptr; }
  int64_t group_count() const;
  // Only listed groups can differ in size.
  int64_t group_size(int64_t group) const;
  int64_t Member(int64_t group, int64_t position) const;
  // In all groups together.
  int64_t device_count() const;
  // -1 if there is none.
  int64_t highest_device() const;
  // Fails if a compact form stands for more than a million devices.
  absl::StatusOr<Lists> ToLists() const;

  // The form in which it was made, and what that was made of.
  Form form() const;
  const Lists& lists() const;
  const DeviceList& iota() const;
  const Mesh& mesh() const;
  absl::Span<const MeshAxisRef> axes() const;

  // The forms count too.
  friend bool operator==(ReplicaGroups, ReplicaGroups) = default;
  template <typename H>
  friend H AbslHashValue(H hash, ReplicaGroups groups) {
    return H::combine(std::move(hash), groups.record_);
  }
  // `groups`, of another context, as a handle into `context`.
  friend ReplicaGroups Import(Context& context, ReplicaGroups groups);

 private:
  struct Record;

  ReplicaGroups(Context& context, Record record);
  const Record& record() const;

  const Record* record_ = nullptr;
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_REPLICA_GROUPS_H_
