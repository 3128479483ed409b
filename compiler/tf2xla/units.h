// Groups the nodes of one zone, and of the zones inside it, into what is
// lowered in one piece.
//
// A *unit* is a node of the zone itself, a loop, or the nodes of one
// `conditional`: those in the branches of one selector that edges connect.
//
// The gradient of a TF1 `cond` is in the same branches as the forward pass, and
// reads its values, but needs what its Merge gives first. Where that is so, the
// branches are cut into several units, one after the other.

#ifndef HLOPIPE_COMPILER_TF2XLA_UNITS_H_
#define HLOPIPE_COMPILER_TF2XLA_UNITS_H_

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/tf2xla/body.h"
#include "compiler/tf2xla/zones.h"

namespace hlopipe::internal {

class Units {
 public:
  // The body and the zones must outlive it.
  static absl::StatusOr<Units> Group(const Body& body, const Zones& zones,
                                     int zone, absl::Span<const int> members);

  // The nodes of each unit, in the order that they have among the members.
  const std::vector<std::vector<int>>& nodes() const { return nodes_; }

  // The units that the nodes in `roots` need, each after those that it needs.
  absl::StatusOr<std::vector<int>> Order(absl::Span<const int> roots) const;

 private:
  // Members with equal labels make a unit.
  Units(const Body& body, const Zones& zones, absl::Span<const int> members,
        absl::Span<const int> labels);

  void AppendNeeded(int unit, std::vector<int>& sources) const;
  // For each member: how many Merges that lead into `zone` there are, at most,
  // on a path from it.
  absl::StatusOr<std::vector<int>> MergesAhead(
      int zone, absl::Span<const int> members) const;

  const Body* body_;
  const Zones* zones_;
  std::vector<std::vector<int>> nodes_;
  absl::flat_hash_map<int, int> unit_of_node_;
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_UNITS_H_
