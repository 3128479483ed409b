// Finds, for each node of a TF1 graph, in which branches and loops it is.
//
// A *zone* is the top level, one side of the Switches on one selector, or the
// frame of a loop. Zones nest. A node is in the innermost zone of its inputs;
// Switch and Enter lead into a zone, and Merge and Exit out of it.
//
// A Switch inside a branch of its own selector leads nowhere: one output stays
// in that zone, and the others are in the *dead* one, whose nodes never run.

#ifndef HLOPIPE_COMPILER_TF2XLA_ZONES_H_
#define HLOPIPE_COMPILER_TF2XLA_ZONES_H_

#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/tf2xla/body.h"
#include "compiler/tf2xla/node_order.h"

namespace hlopipe::internal {

struct Zone {
  static constexpr int kTop = 0;
  static constexpr int kDead = 1;

  bool is_frame() const { return depth > 0 && num_branches == 0; }

  int parent = kTop;
  int depth = 0;
  // The branches of one selector are consecutive zones, from `first`. For a
  // frame it is the zone itself.
  int first = kTop;
  int num_branches = 0;
  Endpoint selector;
  int opener = 0;  // The first Switch or Enter.
};

// All nodes but the arguments, each after its inputs but for back edges. The
// inputs of all Enters of a frame come before any of these.
absl::StatusOr<std::vector<int>> OrderNodes(const Body& body);

class Zones {
 public:
  // `order` is that of OrderNodes.
  static absl::StatusOr<Zones> Find(const Body& body, const Origins& origins,
                                    absl::Span<const int> order);

  const Zone& operator[](int zone) const { return zones_[zone]; }
  // The zone that takes care of the node. For a Switch or an Enter that is the
  // outer one, and for a Merge or an Exit the inner one.
  int Home(int node) const { return home_[node]; }
  // The zone of the nodes that use the value.
  int Of(Endpoint value) const { return of_value_[body_->ValueOf(value)]; }
  // The zone at that depth which contains `zone`, or is `zone`.
  int Ancestor(int zone, int depth) const;
  // The zone directly inside `zone` that has the node, or else `zone`.
  int Child(int zone, int node) const {
    return Ancestor(home_[node], zones_[zone].depth + 1);
  }

  // For a Merge: the number of its first input in its own zone, or else 0.
  int LiveInput(int merge) const;
  // Whether it is the Switch of a loop's variable.
  bool IsLoopSwitch(const BodyNode& node) const;
  // Whether it is a Merge that ends branches.
  bool JoinsBranches(int node) const {
    return body_->nodes[node].role == Role::kMerge &&
           home_[node] != Of({node, 0});
  }
  // Whether it is a Merge or an Exit that leads out into `zone`.
  bool Leaves(int node, int zone) const {
    return (JoinsBranches(node) || body_->nodes[node].role == Role::kExit) &&
           Of({node, 0}) == zone;
  }

 private:
  Zones(const Body& body, const Origins& origins);

  // A selector that is true exactly when `merge` passes on `input`.
  struct IndexTest {
    int merge;
    int input;
  };

  void SetOutputs(int node, int zone);
  std::optional<IndexTest> AsIndexTest(Endpoint selector) const;
  // The branch of that selector which `zone` is in, if any.
  std::optional<int> EnclosingBranch(int zone, Endpoint selector,
                                     int num_branches) const;
  // The zone of a Merge's input that is there before any other could be.
  std::optional<int> ZoneOfEarlyInput(const BodyNode& merge) const;
  absl::Status Place(int node);
  absl::Status PlaceSwitch(int node, int zone);
  absl::Status PlaceEnter(int node);
  absl::Status PlaceTrigger(int node);
  absl::Status PlaceMerge(int node);
  absl::StatusOr<int> Inner(int a, int b) const;
  absl::StatusOr<int> ZoneOfInputs(const BodyNode& node) const;
  absl::StatusOr<int> AddZones(int parent, int opener, int num_branches,
                               Endpoint selector);

  const Body* body_;
  const Origins* origins_;
  std::vector<Zone> zones_;
  std::vector<int> home_;
  // By node: the zone of the nodes that have a control input from it.
  std::vector<int> after_;
  std::vector<int> of_value_;
  absl::flat_hash_map<std::tuple<int, int, int>, int> branches_;
  absl::flat_hash_map<std::string_view, std::vector<int>> enters_;
  absl::flat_hash_map<std::string_view, int> frames_;
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_ZONES_H_
