// Finds where a part of an array came from, when the array is put together of
// many pieces. An answer takes logarithmic time, so that n slices of a
// concatenation of n pieces, or of one that grew in n steps, do not take n * n.
//
// It remembers what it has seen. Rewrites keep values, so that stays right.

#ifndef HLOPIPE_PASSES_CORE_PIECES_H_
#define HLOPIPE_PASSES_CORE_PIECES_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"

namespace hlopipe {

class Pieces {
 public:
  // Each limit is just past the last element.
  using Region = absl::InlinedVector<SliceDim, 6>;

  // An array that holds all of a region of `whole`, which is a concatenate or a
  // pad; `region` becomes its place there. It is an operand, or lies further
  // down below instructions that all have the attributes of `whole`. Null if
  // there is none, or if `whole` is opaque (guards.h).
  Instruction* Find(Instruction* whole, Region& region);

 private:
  struct Node;

  // Says that the elements within `window` are those of `to`, moved by `shift`.
  struct Link {
    bool Holds(const Region& region) const;
    Link Then(const Link& next) const;

    const Node* to = nullptr;
    Region window;
    DimVector shift;
  };

  // A concatenate, a pad or a slice. Each has a main operand, its largest.
  // Where that is a node too they form a chain, which has shortcuts as a
  // skew-binary list does.
  struct Node {
    Instruction* value = nullptr;
    bool is_opaque = false;
    std::vector<int64_t> ends;  // Of a concatenate's pieces.
    int64_t depth = 0;          // The links below it.
    Link step, shortcut;
  };

  const Node& NodeOf(Instruction* value);
  const Node& AddNode(Instruction* value, const Node* below);
  static Link LinkToOperand(const Node& node, size_t index);

  std::deque<Node> nodes_;
  absl::flat_hash_map<uint32_t, const Node*> by_id_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_PIECES_H_
