// Which nodes of a later graph do the work of which of an earlier one, as far
// as that is known yet.

#ifndef HLOPIPE_PASSES_COMPARE_MATCHING_H_
#define HLOPIPE_PASSES_COMPARE_MATCHING_H_

#include <vector>

#include "passes/compare/finding.h"
#include "passes/compare/flat_graph.h"

namespace hlopipe::internal {

struct Match {
  NodeId before = kNoNode;
  NodeId after = kNoNode;
  MatchBasis basis = MatchBasis::kNone;
  bool certain = false;
};

// An earlier node's *heir* is the first later one that was matched with it, and
// that one's *source* is the earlier node. Further matches are copies, parts of
// an expansion, and merges.
class Matching {
 public:
  Matching(const FlatGraph& before, const FlatGraph& after)
      : before(before),
        after(after),
        heirs_(before.size(), kNoNode),
        sources_(after.size(), kNoNode) {}

  void Add(const Match& match) {
    matches_.push_back(match);
    if (!has_heir(match.before)) heirs_[match.before] = match.after;
    if (!has_source(match.after)) sources_[match.after] = match.before;
  }

  NodeId heir(NodeId earlier) const { return heirs_[earlier]; }
  NodeId source(NodeId later) const { return sources_[later]; }
  bool has_heir(NodeId earlier) const { return heir(earlier) != kNoNode; }
  bool has_source(NodeId later) const { return source(later) != kNoNode; }
  const std::vector<Match>& matches() const { return matches_; }

  const FlatGraph& before;
  const FlatGraph& after;

 private:
  std::vector<NodeId> heirs_;
  std::vector<NodeId> sources_;
  std::vector<Match> matches_;
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_PASSES_COMPARE_MATCHING_H_
