#include "passes/compare/leftovers.h"

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "passes/compare/origins.h"

namespace hlopipe::internal {
namespace {

// The first node that was filed under each key.
class Index {
 public:
  void Add(uint64_t key, NodeId id) { first_.try_emplace(key, id); }
  NodeId Find(uint64_t key) const {
    const auto entry = first_.find(key);
    return entry == first_.end() ? kNoNode : entry->second;
  }

 private:
  absl::flat_hash_map<uint64_t, NodeId> first_;
};

// Finds for a node a twin that has been matched, if it can with its own hints.
class MatchedTwins {
 public:
  void Add(const FlatNode& twin, NodeId partner, AttributeSet partners_hints) {
    index_.Add(absl::HashOf(twin.twin), partner);
    index_.Add(absl::HashOf(twin.twin, twin.origin), partner);
    index_.Add(absl::HashOf(twin.twin, partners_hints), partner);
  }
  // Returns the twin's partner in the other graph.
  NodeId Find(const FlatNode& node) const {
    NodeId found = index_.Find(absl::HashOf(node.twin, node.owed));
    if (found == kNoNode)
      found = index_.Find(absl::HashOf(node.twin, node.origin));
    return found == kNoNode ? index_.Find(absl::HashOf(node.twin)) : found;
  }

 private:
  Index index_;
};

class PartMatcher {
 public:
  PartMatcher(Matching& matching, const Links& before, const Links& after)
      : matching_(matching),
        before_(matching.before),
        after_(matching.after),
        old_links_(before),
        new_links_(after),
        is_untouched_(before_.size()),
        made_for_(after_.size(), kNoNode) {}

  void Run() && {
    for (const Match& match : matching_.matches()) {
      const FlatNode& old = before_[match.before];
      const FlatNode& node = after_[match.after];
      is_untouched_[match.before] = match.basis == MatchBasis::kName;
      if (old.is_work() && old.kind == node.kind)
        twins_.Add(node, match.before, old.owed);
    }
    for (NodeId id = 0; id < before_.size(); ++id) {
      const FlatNode& old = before_[id];
      if (!old.is_live || !old.is_work()) continue;
      if (!old.owed.empty()) labelled_.Add(absl::HashOf(old.owed), id);
      if (old.origin == 0) continue;
      labelled_.Add(absl::HashOf(old.origin, old.owed), id);
      if (old.is_core()) labelled_.Add(absl::HashOf(old.origin), id);
    }
    const NodeId result = old_links_.Source(before_.result);
    if (IsRewritten(result))
      made_for_[new_links_.Source(after_.result)] = result;
    for (NodeId id = after_.size(); id-- > 0;) {
      const FlatNode& node = after_[id];
      if (!node.is_live) continue;
      const bool is_paired = matching_.has_source(id);
      if (!is_paired && node.is_work()) MatchPart(id);
      if (!node.is_core()) continue;
      for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
        NodeId& purpose = made_for_[new_links_.Input(id, slot)];
        if (purpose != kNoNode) continue;
        purpose = is_paired                  ? PurposeOfInput(id, slot)
                  : matching_.has_source(id) ? matching_.source(id)
                                             : made_for_[id];
      }
    }
  }

 private:
  bool IsRewritten(NodeId old_id) const {
    return before_[old_id].is_work() && !is_untouched_[old_id];
  }

  bool IsInReducer(NodeId old_id) const {
    return before_.scopes[before_[old_id].scope].is_reducer;
  }

  bool IsAltered(NodeId old_id) const {
    return !matching_.has_heir(old_id) ||
           after_[matching_.heir(old_id)].operation !=
               before_[old_id].operation;
  }

  // What new work in front of the paired `user` was made for: the user, or the
  // operand that it had.
  NodeId PurposeOfInput(NodeId user, size_t slot) const {
    const NodeId old_user = matching_.source(user);
    const NodeId own = IsRewritten(old_user) ? old_user : kNoNode;
    if (before_[old_user].inputs.size() != after_[user].inputs.size())
      return own;
    const NodeId operand = old_links_.Input(old_user, slot);
    if (!IsRewritten(operand) || IsInReducer(operand) != IsInReducer(old_user))
      return own;
    return own == kNoNode || (!IsAltered(own) && IsAltered(operand)) ? operand
                                                                     : own;
  }

  void MatchPart(NodeId id) {
    const FlatNode& node = after_[id];
    const NodeId copied = twins_.Find(node);
    Match match = {copied, id, MatchBasis::kStructure, /*certain=*/true};
    if (copied == kNoNode || before_[copied].owed != node.owed) {
      // Glue and setup that a rewrite adds do none of the earlier work.
      if (!node.is_core() || node.is_setup) return;
      match = ByOrigin(id, copied);
      if (match.before == kNoNode) match = ByPosition(id, copied);
    }
    if (match.before != kNoNode) matching_.Add(match);
  }

  // `copied` is the source of a twin, and has other hints; or none.
  Match ByOrigin(NodeId id, NodeId copied) const {
    const FlatNode& node = after_[id];
    if (node.origin == 0) return {};
    const auto match = [&](NodeId source, bool certain = true) {
      return Match{source, id, MatchBasis::kOrigin, certain};
    };
    const NodeId near = NearWithOrigin(id);
    if (near != kNoNode && before_[near].owed == node.owed) return match(near);
    const NodeId alike = labelled_.Find(absl::HashOf(node.origin, node.owed));
    if (copied != kNoNode && SameOrigin(before_[copied], node) &&
        (alike == kNoNode || matching_.has_heir(alike)))
      return match(copied);
    // That it has no hints is no sign of belonging to distant work without any.
    if (alike != kNoNode && (near == kNoNode || !node.owed.empty()))
      return match(alike);
    if (near != kNoNode) return match(near);
    return match(labelled_.Find(absl::HashOf(node.origin)), /*certain=*/false);
  }

  Match ByPosition(NodeId id, NodeId copied) const {
    const FlatNode& node = after_[id];
    if (copied != kNoNode) return {copied, id, MatchBasis::kStructure};
    NodeId source = made_for_[id];
    // A partitioner adds such a collective to finish its operand.
    if (const Opcode opcode = node.instruction->opcode();
        IsCollective(opcode) && Accumulates(opcode)) {
      const auto is_open = [&](NodeId at) { return !matching_.has_source(at); };
      for (const Neighbour& input : new_links_.Up(id, is_open)) {
        const NodeId partial = matching_.source(input.node);
        if (partial == kNoNode || IsInReducer(partial)) continue;
        if (IsRewritten(partial)) source = partial;
        break;
      }
    }
    // Hints that some earlier work had are a better clue than its place.
    if (!node.own.empty() &&
        (source == kNoNode || before_[source].owed != node.owed)) {
      const NodeId alike = labelled_.Find(absl::HashOf(node.owed));
      if (alike != kNoNode) source = alike;
    }
    return {source, id, MatchBasis::kPosition};
  }

  // The source of a neighbour that has the origin of `id`, if it can one with
  // its hints too.
  NodeId NearWithOrigin(NodeId id) const {
    const FlatNode& node = after_[id];
    const auto is_open = [&](NodeId at) { return !matching_.has_source(at); };
    NodeId best = kNoNode;
    const auto consider = [&](NodeId old_id) {
      if (old_id == kNoNode || !before_[old_id].is_work() ||
          !SameOrigin(before_[old_id], node))
        return;
      if (best == kNoNode || (before_[best].owed != node.owed &&
                              before_[old_id].owed == node.owed))
        best = old_id;
    };
    consider(made_for_[id]);
    for (const Neighbour& user : new_links_.Down(id, is_open))
      consider(matching_.source(user.node));
    for (const Neighbour& input : new_links_.Up(id, is_open))
      consider(matching_.source(input.node));
    return best;
  }

  Matching& matching_;
  const FlatGraph& before_;
  const FlatGraph& after_;
  const Links& old_links_;
  const Links& new_links_;
  std::vector<bool> is_untouched_;  // By earlier node.
  // By later node: the earlier one whose rewrite it seems to serve.
  std::vector<NodeId> made_for_;
  MatchedTwins twins_;
  Index labelled_;  // Earlier work by its origin, its hints, and both.
};

class MergeMatcher {
 public:
  MergeMatcher(Matching& matching, const Links& before, const Links& after)
      : matching_(matching),
        before_(matching.before),
        after_(matching.after),
        old_links_(before),
        new_links_(after),
        is_used_(before_.size()),
        stand_in_(before_.size(), kNoNode) {}

  void Run() && {
    for (const Match& match : matching_.matches()) {
      const FlatNode& old = before_[match.before];
      if (old.is_work() && matching_.heir(match.before) == match.after &&
          (old.is_core() || old.kind == after_[match.after].kind))
        twins_.Add(old, match.after, after_[match.after].owed);
    }
    is_used_[before_.result] = true;
    stand_in_[old_links_.Source(before_.result)] =
        new_links_.Source(after_.result);
    for (NodeId id = before_.size(); id-- > 0;) {
      const FlatNode& old = before_[id];
      if (!old.is_live) continue;
      // Work whose users have all vanished is gone, whatever else has its
      // value.
      if (is_used_[id] || stand_in_[id] != kNoNode) {
        if (old.is_work() && !matching_.has_heir(id)) MatchMerge(id);
        if (LacksItsOperation(id)) AddUncertain(id, FindConsumer(id));
      }
      TellInputs(id);
    }
  }

 private:
  void TellInputs(NodeId id) {
    const FlatNode& old = before_[id];
    const NodeId heir = matching_.heir(id);
    const bool is_aligned = heir != kNoNode && after_[heir].kind == old.kind &&
                            after_[heir].inputs.size() == old.inputs.size();
    // A tuple that has shrunk may have dropped any of its elements.
    const bool uses_inputs = old.is_work() ? heir != kNoNode : is_aligned;
    for (size_t slot = 0; slot < old.inputs.size(); ++slot) {
      if (uses_inputs) is_used_[old.inputs[slot]] = true;
      if (!old.is_core()) continue;
      const NodeId input = old_links_.Input(id, slot);
      if (is_aligned) {
        stand_in_[input] = new_links_.Input(heir, slot);
      } else if (heir == kNoNode && old.is_work() &&
                 stand_in_[input] == kNoNode &&
                 before_[input].extent == old.extent) {
        stand_in_[input] = stand_in_[id];  // It may have been an identity.
      }
    }
  }

  void MatchMerge(NodeId id) {
    const FlatNode& old = before_[id];
    const NodeId twin = twins_.Find(old);
    if (twin != kNoNode &&
        (is_used_[id] || after_[stand_in_[id]].twin == after_[twin].twin))
      return matching_.Add({id, twin, MatchBasis::kMerge, /*certain=*/true});
    if (old.is_core() && IsDoneByStandIn(id)) AddUncertain(id, stand_in_[id]);
  }

  void AddUncertain(NodeId id, NodeId host) {
    if (host != kNoNode)
      matching_.Add({id, host, MatchBasis::kMerge, /*certain=*/false});
  }

  // Whether it is a product or a collective, and has at most a light heir, such
  // as a slice of a larger result.
  bool LacksItsOperation(NodeId id) const {
    const Opcode opcode = before_[id].instruction->opcode();
    return before_[id].role == Role::kHeavy &&
           (IsProduct(opcode) || IsCollective(opcode)) &&
           (!matching_.has_heir(id) ||
            after_[matching_.heir(id)].role != Role::kHeavy);
  }

  // Whether its users now use an operation of its kind on its operands. That
  // must not be one of those itself, as x is of x + 0.
  bool IsDoneByStandIn(NodeId id) const {
    const NodeId stand_in = stand_in_[id];
    if (stand_in == kNoNode || after_[stand_in].kind != before_[id].kind)
      return false;
    // Its inputs have not been looked at yet, and may have been merged too.
    const auto heir_of = [&](NodeId at) {
      return matching_.has_heir(at) ? matching_.heir(at)
                                    : twins_.Find(before_[at]);
    };
    const Neighbours above =
        old_links_.Up(id, [&](NodeId at) { return heir_of(at) == kNoNode; });
    const auto is_above = [&](NodeId later) {
      return absl::c_any_of(above, [&](const Neighbour& input) {
        const NodeId heir = heir_of(input.node);
        return heir != kNoNode && after_[heir].twin == after_[later].twin;
      });
    };
    bool shares_any = false;
    for (size_t slot = 0; slot < after_[stand_in].num_operands(); ++slot) {
      const NodeId input = new_links_.Input(stand_in, slot);
      if (after_[input].is_setup) continue;
      if (!is_above(input)) return false;
      shares_any = true;
    }
    return shares_any && !is_above(stand_in);
  }

  // A new operation of its kind that all its operands flow into, as when two
  // dots become one of concatenated weights, or two all-reduces one of a sum.
  NodeId FindConsumer(NodeId id) const {
    const FlatNode& old = before_[id];
    const auto is_light = [&](NodeId at) {
      return after_[at].role == Role::kLight;
    };
    std::vector<NodeId> hosts;
    bool is_first = true;
    for (size_t slot = 0; slot < old.num_operands(); ++slot) {
      const NodeId input = old_links_.Input(id, slot);
      if (before_[input].is_setup) continue;
      if (!matching_.has_heir(input)) return kNoNode;
      std::vector<NodeId> common;
      for (const Neighbour& user :
           new_links_.Down(matching_.heir(input), is_light)) {
        const FlatNode& node = after_[user.node];
        if (user.distance <= 1 && node.kind == old.kind && IsNew(user.node) &&
            (is_first || absl::c_linear_search(hosts, user.node)))
          common.push_back(user.node);
      }
      hosts = std::move(common);
      is_first = false;
    }
    return hosts.empty() ? kNoNode : hosts.front();
  }

  // Whether it has an operand that its source did not have.
  bool IsNew(NodeId id) const {
    const NodeId source = matching_.source(id);
    if (source == kNoNode ||
        before_[source].inputs.size() != after_[id].inputs.size())
      return true;
    for (size_t slot = 0; slot < after_[id].inputs.size(); ++slot) {
      const NodeId old_input = old_links_.Input(source, slot);
      const NodeId input = new_links_.Input(id, slot);
      if (!after_[input].is_setup && matching_.has_heir(old_input) &&
          after_[matching_.heir(old_input)].twin != after_[input].twin)
        return true;
    }
    return false;
  }

  Matching& matching_;
  const FlatGraph& before_;
  const FlatGraph& after_;
  const Links& old_links_;
  const Links& new_links_;
  std::vector<bool> is_used_;  // By earlier node: whether a user survives.
  // By earlier node: what the heir of one of its users uses in its place.
  std::vector<NodeId> stand_in_;
  MatchedTwins twins_;
};

}  // namespace

void MatchParts(Matching& matching, const Links& before, const Links& after) {
  PartMatcher(matching, before, after).Run();
}

void MatchMerges(Matching& matching, const Links& before, const Links& after) {
  MergeMatcher(matching, before, after).Run();
}

}  // namespace hlopipe::internal
