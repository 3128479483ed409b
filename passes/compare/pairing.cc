#include "passes/compare/pairing.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <queue>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "passes/compare/origins.h"

namespace hlopipe::internal {
namespace {

// What speaks for a pair.
constexpr int kAdjacent = 6;  // For each input that is paired, and for a user.
constexpr int kNear = 2;      // With one or two unpaired nodes between.
constexpr int kSameBody = 12;
constexpr int kSameOrigin = 10;
constexpr int kOtherOrigin = -8;
constexpr int kSameKind = 6;
constexpr int kSameHeavyKind = 18;  // Rewrites seldom do away with these.
constexpr int kSameName = 5;
constexpr int kSameHints =
    3;  // Less than an adjacent pair has over a near one.
constexpr int kSameHintsOnGlue = 9;  // One reshape is much like another.
constexpr int kSameOperation = 2;
constexpr int kSameExtent = 1;
constexpr int kEnough = 8;
// What only lets a pair wait for better ones.
constexpr int kUnneeded = -8;   // Its work is likelier to have been removed.
constexpr int kIntoLoop = -12;  // Passes move work out of loops, if anywhere.
constexpr int kCopy = -3;       // Another node may still lack an heir.

// Of the nodes near a pair, up to so many pairs are weighed whatever they are.
constexpr size_t kMaxUnlikePairs = 100;

// A pass may leave what it replaced in place, so the dead match the dead only.
uint64_t SiteKey(const FlatGraph& graph, NodeId id) {
  const FlatNode& node = graph[id];
  return absl::HashOf(node.instruction->name(), node.kind, node.extent,
                      node.lane, node.is_live, graph.scopes[node.scope].path);
}

// Compilers give out the names of removed instructions again, and some steps
// number all anew, so a name alone settles nothing.
uint64_t SurroundingsKey(const FlatGraph& graph, NodeId id) {
  const Instruction* instruction = graph[id].instruction;
  uint64_t key = SiteKey(graph, id);
  if (graph[id].role == Role::kConstant)
    key = absl::HashOf(key, graph[id].operation);
  if (WrapsCallee(instruction->opcode()))
    return absl::HashOf(key, instruction->callee()->name());
  if (graph[id].lane >= 0)
    return absl::HashOf(key, instruction->operand(graph[id].lane)->name());
  for (const Instruction* operand : instruction->operands())
    key = absl::HashOf(key, operand->name());
  return key;
}

// How the pairs that have been made bear on one that has not.
struct Evidence {
  int above() const { return inputs[0] + inputs[1] + inputs[2]; }
  int total() const { return above() + user + body; }
  // In code that repeats, all is near all and much shares an operand. So only
  // links that single out the pair add up, and all others stay below one such.
  int firm_total() const {
    int firm = body + (user == kAdjacent ? kAdjacent : 0);
    int shared = 0;
    for (size_t slot = 0; slot < inputs.size(); ++slot) {
      if (inputs[slot] != kAdjacent) continue;
      firm += has_rivals[slot] ? 0 : kAdjacent;
      shared += has_rivals[slot];
    }
    return firm + std::min(total() - firm, kNear) + shared;
  }

  // From the first, the second and any further input of the later node.
  std::array<int8_t, 3> inputs = {};
  // Whether that input has another user that is like the later node.
  std::array<bool, 3> has_rivals = {};
  int8_t user = 0;
  int8_t body = 0;         // From the work inside a loop or a conditional.
  bool is_unique = false;  // No other node has the kind and origin of either.
};

struct Proposal {
  // Of equals, the earlier nodes go first.
  bool operator<(const Proposal& other) const {
    return std::tie(priority, evidence, other.new_id, other.old_id) <
           std::tie(other.priority, other.evidence, new_id, old_id);
  }

  int priority;
  int evidence;
  NodeId old_id;
  NodeId new_id;
};

int8_t Weight(int distance, bool same_slot) {
  const int weight = distance == 0 ? kAdjacent : distance <= 2 ? kNear : 1;
  return static_cast<int8_t>(same_slot ? weight : (weight + 1) / 2);
}

class Pairer {
 public:
  Pairer(Matching& matching, const Links& before, const Links& after,
         Links::Level level)
      : matching_(matching),
        before_(matching.before),
        after_(matching.after),
        old_links_(before),
        new_links_(after),
        is_glue_(level == Links::kWithGlue),
        open_twins_(before_.size()) {
    for (NodeId id = 0; id < before_.size(); ++id)
      open_twins_[before_[id].twin] += IsOldOpen(id);
  }

  void Run() && {
    for (const Match& match : matching_.matches()) Spread(match);
    if (!is_glue_) PairParameters();
    WeighInputs(old_links_.Source(before_.result),
                new_links_.Source(after_.result), /*same_slot=*/true);
    FileByOrigin();
    PairAllWithEvidence();
    // What is left is cut off from all pairs, or has many like it.
    for (NodeId id = 0; id < after_.size(); ++id) {
      if (!IsNewOpen(id)) continue;
      PairWithoutEvidence(id);
      PairAllWithEvidence();
    }
  }

 private:
  // Open earlier nodes that share a key.
  struct Bucket {
    std::vector<NodeId> nodes;
    size_t paired = 0;  // So many at the front are no longer open.
    int later_nodes = 0;
    bool is_unanimous = true;  // All are owed the same.
  };

  bool IsOldOpen(NodeId id) const {
    const FlatNode& node = before_[id];
    return node.is_live && !matching_.has_heir(id) &&
           (is_glue_ ? node.is_work() : node.is_core());
  }
  bool IsNewOpen(NodeId id) const {
    const FlatNode& node = after_[id];
    return node.is_live && !matching_.has_source(id) &&
           (is_glue_ ? node.role == Role::kGlue : node.is_core());
  }

  // Walks go through work that has no pair, which a pass may have added or
  // removed, and through what it may have moved glue across.
  bool Passes(const FlatNode& node, bool is_paired) const {
    return node.is_work() &&
           (!is_paired || (is_glue_ && node.is_core() &&
                           IsElementwise(node.instruction->opcode())));
  }
  auto PassesOld() const {
    return [this](NodeId id) {
      return Passes(before_[id], matching_.has_heir(id));
    };
  }
  auto PassesNew() const {
    return [this](NodeId id) {
      return Passes(after_[id], matching_.has_source(id));
    };
  }

  void Pair(const Match& match) {
    open_twins_[before_[match.before].twin] -= IsOldOpen(match.before);
    matching_.Add(match);
    Spread(match);
  }

  void PairParameters() {
    if (before_.parameters.size() != after_.parameters.size()) return;
    for (size_t i = 0; i < after_.parameters.size(); ++i) {
      const NodeId old_id = before_.parameters[i];
      const NodeId new_id = after_.parameters[i];
      if (IsOldOpen(old_id) && IsNewOpen(new_id))
        Pair({old_id, new_id, MatchBasis::kStructure, /*certain=*/true});
    }
  }

  // --- Evidence.

  void Spread(Match match) {
    const FlatNode& old = before_[match.before];
    const FlatNode& node = after_[match.after];
    if (old_links_.Source(match.before) != match.before ||
        new_links_.Source(match.after) != match.after || !node.is_live ||
        node.role == Role::kConstant)
      return;
    if (spread_down_.emplace(old.twin, node.twin).second) SpreadDown(match);
    if (node.is_work()) WeighOwners(old, node);
    const size_t old_count = old.inputs.size();
    const size_t new_count = node.inputs.size();
    const auto weigh = [&](size_t i, size_t j) {
      WeighInputs(old_links_.Input(match.before, i),
                  new_links_.Input(match.after, j), SameSlot(node, i, j));
    };
    // Operands may have been swapped, added or dropped.
    if (std::max(old_count, new_count) <= 4) {
      for (size_t i = 0; i < old_count; ++i) {
        for (size_t j = 0; j < new_count; ++j) weigh(i, j);
      }
    } else if (old_count == new_count) {
      for (size_t i = 0; i < old_count; ++i) weigh(i, i);
    }
  }

  // A loop whose state has changed is best known by the work inside it.
  void WeighOwners(const FlatNode& old, const FlatNode& node) {
    const NodeId old_id = before_.scopes[old.scope].owner;
    const NodeId new_id = after_.scopes[node.scope].owner;
    if (old_id == kNoNode || new_id == kNoNode || !IsOldOpen(old_id) ||
        !IsNewOpen(new_id) || before_[old_id].kind != after_[new_id].kind)
      return;
    Evidence& evidence = evidence_[{old_id, new_id}];
    if (std::exchange(evidence.body, kSameBody) == 0)
      Propose(old_id, new_id, evidence);
  }

  static bool SameSlot(const FlatNode& user, size_t i, size_t j) {
    // The transpose of a product is a product with its operands swapped.
    const Opcode opcode = user.instruction->opcode();
    return i == j || (std::max(i, j) == 1 &&
                      (IsCommutative(opcode) || IsProduct(opcode)));
  }

  // `new_id` is used where `old_id` was.
  void WeighInputs(NodeId old_id, NodeId new_id, bool same_slot) {
    if (matching_.has_source(new_id)) return;
    WeighAll(old_links_.Up(old_id, PassesOld()),
             new_links_.Up(new_id, PassesNew()),
             [&](const Neighbour& old, const Neighbour& now, Evidence& sum) {
               sum.user = std::max(
                   sum.user, Weight(old.distance + now.distance, same_slot));
             });
  }

  void SpreadDown(Match match) {
    const Neighbours later = new_links_.Down(match.after, PassesNew());
    // By kind and origin: the open user that has them, or none if several do.
    absl::flat_hash_map<uint64_t, NodeId> sole_user;
    for (const Neighbour& now : later) {
      if (now.distance > 0 || !IsNewOpen(now.node)) continue;
      NodeId& user =
          sole_user.try_emplace(OriginKey(after_[now.node]), now.node)
              .first->second;
      if (user != now.node) user = kNoNode;
    }
    WeighAll(old_links_.Down(match.before, PassesOld()), later,
             [&](const Neighbour& old, const Neighbour& now, Evidence& sum) {
               const int slot = std::min(now.slot, 2);
               if (now.distance == 0)
                 sum.has_rivals[slot] =
                     sole_user[OriginKey(after_[now.node])] != now.node;
               int8_t& weight = sum.inputs[slot];
               weight = std::max(weight, Weight(old.distance + now.distance,
                                                SameSlot(after_[now.node],
                                                         old.slot, now.slot)));
             });
  }

  template <typename Add>
  void WeighAll(const Neighbours& earlier, const Neighbours& later, Add add) {
    const bool is_crowded = earlier.size() * later.size() > kMaxUnlikePairs;
    for (const Neighbour& now : later) {
      if (!IsNewOpen(now.node)) continue;
      const FlatNode& node = after_[now.node];
      for (const Neighbour& old : earlier) {
        if (!IsOldOpen(old.node) && !IsCopy(old.node, now.node)) continue;
        if (is_crowded && before_[old.node].kind != node.kind &&
            !SameOrigin(before_[old.node], node))
          continue;
        Evidence& evidence = evidence_[{old.node, now.node}];
        const int total = evidence.total();
        add(old, now, evidence);
        if (evidence.total() > total) Propose(old.node, now.node, evidence);
      }
    }
  }

  // Whether `new_id` repeats the heir of `old_id`, as fusion makes it do.
  bool IsCopy(NodeId old_id, NodeId new_id) const {
    if (!matching_.has_heir(old_id)) return false;
    const FlatNode& heir = after_[matching_.heir(old_id)];
    const FlatNode& node = after_[new_id];
    return heir.twin == node.twin && heir.owed == node.owed &&
           heir.origin == node.origin;
  }

  // --- Choosing.

  void Propose(NodeId old_id, NodeId new_id, const Evidence& evidence) {
    const FlatNode& old = before_[old_id];
    const FlatNode& node = after_[new_id];
    if (!MayPair(old, node, evidence)) return;
    if (evidence.total() + Likeness(old, node) < kEnough) return;
    proposals_.push(
        {Priority(old_id, new_id, evidence), evidence.total(), old_id, new_id});
  }

  int Priority(NodeId old_id, NodeId new_id, const Evidence& evidence) const {
    const FlatNode& old = before_[old_id];
    const FlatNode& node = after_[new_id];
    // A tuple, say, has no metadata, yet must not wait behind all that has.
    const bool is_plain = evidence.user == kAdjacent && old.kind == node.kind &&
                          (node.is_work() ? old.origin == 0 && node.origin == 0
                                          : !SameOrigin(old, node));
    const bool enters_loop = before_.scopes[old.scope].owner == kNoNode &&
                             after_.scopes[node.scope].owner != kNoNode;
    return evidence.firm_total() + Likeness(old, node) +
           (is_plain ? kSameOrigin : 0) +
           (node.is_needed && !old.is_needed ? kUnneeded : 0) +
           (enters_loop ? kIntoLoop : 0) +
           (matching_.has_heir(old_id) ? kCopy : 0);
  }

  bool MayPair(const FlatNode& old, const FlatNode& node,
               const Evidence& evidence) const {
    if (old.is_work() != node.is_work()) return false;
    if (!old.is_work()) return old.kind == node.kind;
    if (before_.scopes[old.scope].is_reducer !=
        after_.scopes[node.scope].is_reducer)
      return false;
    const bool same_hints = !node.owed.empty() && old.owed == node.owed;
    const bool is_labelled = same_hints || SameOrigin(old, node);
    // What a rewrite works out from constants is no work of the program's.
    if (node.is_setup != old.is_setup && !SameName(old, node) &&
        (!is_labelled || old.kind != node.kind))
      return false;
    // Partitioning adds much setup, and one piece of it is like another.
    if (node.is_setup && old.owed != node.owed && !is_labelled &&
        !SameName(old, node) && evidence.user != kAdjacent)
      return false;
    const bool is_in_place = evidence.user == kAdjacent &&
                             old.extent == node.extent &&
                             !OriginsConflict(old, node);
    if (!is_glue_) return old.kind == node.kind || is_labelled || is_in_place;
    // Compilers add glue without hints anywhere, with a neighbour's metadata.
    if (same_hints) return true;
    if (old.kind != node.kind) return is_in_place && SameOrigin(old, node);
    return !OriginsConflict(old, node) &&
           (evidence.user == kAdjacent || old.owed == node.owed ||
            old.extent == node.extent);
  }

  int Likeness(const FlatNode& old, const FlatNode& node) const {
    int score = 0;
    if (old.kind == node.kind)
      score += old.role == Role::kHeavy ? kSameHeavyKind : kSameKind;
    if (SameOrigin(old, node)) score += kSameOrigin;
    if (OriginsConflict(old, node)) score += kOtherOrigin;
    if (SameName(old, node)) score += kSameName;
    if (old.operation == node.operation) score += kSameOperation;
    if (old.extent == node.extent) score += kSameExtent;
    if (old.owed == node.owed)
      score += node.owed.empty() ? 1 : is_glue_ ? kSameHintsOnGlue : kSameHints;
    return score;
  }

  static bool SameName(const FlatNode& old, const FlatNode& node) {
    return old.instruction->name() == node.instruction->name();
  }

  void PairAllWithEvidence() {
    while (!proposals_.empty()) {
      const auto [priority, total, old_id, new_id] = proposals_.top();
      proposals_.pop();
      if (!IsNewOpen(new_id)) continue;
      if (!IsOldOpen(old_id) &&
          (!IsCopy(old_id, new_id) || open_twins_[before_[old_id].twin] > 0))
        continue;
      const Evidence evidence = evidence_[{old_id, new_id}];
      // The earlier node may have got an heir since.
      if (Priority(old_id, new_id, evidence) < priority) {
        Propose(old_id, new_id, evidence);
      } else {
        Pair(Explain(old_id, new_id, evidence));
      }
    }
  }

  Match Explain(NodeId old_id, NodeId new_id, const Evidence& evidence) const {
    const FlatNode& old = before_[old_id];
    const FlatNode& node = after_[new_id];
    const bool same_kind = old.kind == node.kind;
    const bool same_origin = SameOrigin(old, node);
    const bool same_name = same_kind && SameName(old, node);
    // Any two of these leave no doubt.
    const int signs = same_origin + same_name + evidence.is_unique +
                      (same_kind && old.role == Role::kHeavy) +
                      (same_kind && old.operation == node.operation &&
                       evidence.total() >= kAdjacent) +
                      std::min(evidence.above() / kAdjacent, 2) +
                      (evidence.user == kAdjacent) + (evidence.body > 0);
    MatchBasis basis = MatchBasis::kPosition;
    if (same_kind) basis = MatchBasis::kStructure;
    if (same_origin) basis = MatchBasis::kOrigin;
    if (same_name) basis = MatchBasis::kName;
    if (same_kind && node.lane >= 0 &&
        node.instruction->num_operands() > old.instruction->num_operands())
      basis = MatchBasis::kCombined;
    return {old_id, new_id, basis,
            signs >= 2 && basis != MatchBasis::kPosition};
  }

  // --- Nodes that are alike, wherever they are.

  static uint64_t OriginKey(const FlatNode& node) {
    return absl::HashOf(node.origin, node.kind);
  }

  void FileByOrigin() {
    const auto file = [&](uint64_t key, NodeId id) {
      Bucket& bucket = buckets_[key];
      bucket.nodes.push_back(id);
      bucket.is_unanimous &= before_[bucket.nodes[0]].owed == before_[id].owed;
    };
    for (NodeId id = 0; id < before_.size(); ++id) {
      const FlatNode& old = before_[id];
      if (!IsOldOpen(id) || !old.is_work()) continue;
      file(SiteKey(before_, id), id);
      if (old.origin == 0) continue;
      file(OriginKey(old), id);
      file(absl::HashOf(OriginKey(old), old.owed), id);
    }
    if (is_glue_) return;
    std::vector<std::pair<Bucket*, NodeId>> found;
    for (NodeId id = 0; id < after_.size(); ++id) {
      Bucket* bucket = IsNewOpen(id) ? Find(OriginKey(after_[id])) : nullptr;
      if (bucket != nullptr && ++bucket->later_nodes == 1)
        found.emplace_back(bucket, id);
    }
    for (const auto& [bucket, id] : found) {
      if (bucket->nodes.size() > 1 || bucket->later_nodes > 1) continue;
      Evidence& evidence = evidence_[{bucket->nodes[0], id}];
      evidence.is_unique = true;
      Propose(bucket->nodes[0], id, evidence);
    }
  }

  // Null unless it has an open node, which is then `nodes[paired]`.
  Bucket* Find(uint64_t key) {
    const auto entry = buckets_.find(key);
    if (entry == buckets_.end()) return nullptr;
    Bucket& bucket = entry->second;
    for (; bucket.paired < bucket.nodes.size(); ++bucket.paired) {
      if (IsOldOpen(bucket.nodes[bucket.paired])) return &bucket;
    }
    return nullptr;
  }

  void PairWithoutEvidence(NodeId id) {
    const FlatNode& node = after_[id];
    if (const Bucket* named = Find(SiteKey(after_, id));
        named != nullptr && !OriginsConflict(before_[named->nodes[0]], node)) {
      return Pair({named->nodes[named->paired], id, MatchBasis::kName,
                   SameOrigin(before_[named->nodes[0]], node)});
    }
    const Bucket* alike = Find(absl::HashOf(OriginKey(node), node.owed));
    if (alike == nullptr && !is_glue_) alike = Find(OriginKey(node));
    if (alike != nullptr) {
      Pair({alike->nodes[alike->paired], id, MatchBasis::kOrigin,
            alike->is_unanimous});
    }
  }

  Matching& matching_;
  const FlatGraph& before_;
  const FlatGraph& after_;
  const Links& old_links_;
  const Links& new_links_;
  const bool is_glue_;
  std::vector<int> open_twins_;  // By the first of some earlier twins.
  absl::flat_hash_set<std::pair<NodeId, NodeId>> spread_down_;
  absl::flat_hash_map<std::pair<NodeId, NodeId>, Evidence> evidence_;
  std::priority_queue<Proposal> proposals_;
  absl::flat_hash_map<uint64_t, Bucket> buckets_;
};

}  // namespace

void PairByName(Matching& matching) {
  const FlatGraph& before = matching.before;
  const FlatGraph& after = matching.after;
  absl::flat_hash_map<uint64_t, NodeId> named;
  named.reserve(before.size());
  for (NodeId id = 0; id < before.size(); ++id)
    named.try_emplace(SurroundingsKey(before, id), id);
  for (NodeId id = 0; id < after.size(); ++id) {
    const auto entry = named.find(SurroundingsKey(after, id));
    if (entry != named.end() &&
        !OriginsConflict(before[entry->second], after[id]))
      matching.Add({entry->second, id, MatchBasis::kName, /*certain=*/true});
  }
}

void PairByEvidence(Matching& matching, const Links& before, const Links& after,
                    Links::Level level) {
  Pairer(matching, before, after, level).Run();
}

}  // namespace hlopipe::internal
