// A computation as if each use of a constant had a constant of its own.
//
// CSE merges equal constants, iotas and splats, and small expressions of them.
// Their users have nothing to do with each other, and must not come to share a
// sharding. The copies exist only here; those whose shardings turn out to
// differ are made in the end.

#ifndef HLOPIPE_PASSES_SPMD_PROPAGATION_BODY_H_
#define HLOPIPE_PASSES_SPMD_PROPAGATION_BODY_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "passes/core/rewriter.h"

namespace hlopipe::spmd {

class Body {
 public:
  // With `copies_scalars`, scalar constants and device ids count too, as they
  // must if their users may be in different manual regions.
  Body(const Computation* computation, bool copies_scalars, Rewriter& rewriter);

  const Computation* computation() const { return computation_; }

  // Its nodes are numbered with the parameters first, and operands before their
  // users. A copy of the computation has the same numbers.
  uint32_t size() const { return nodes_.size(); }
  uint32_t root() const { return root_; }
  Instruction* instruction(uint32_t node) const {
    return nodes_[node].instruction;
  }
  // The node of an instruction comes before those of its copies.
  bool is_copy(uint32_t node) const { return nodes_[node].is_copy; }
  absl::Span<const uint32_t> operands(uint32_t node) const {
    return {operands_.data() + nodes_[node].first_operand,
            instruction(node)->num_operands()};
  }

 private:
  class Builder;

  struct Node {
    Instruction* instruction;
    uint32_t first_operand;
    bool is_copy;
  };

  const Computation* computation_;
  std::vector<Node> nodes_;
  std::vector<uint32_t> operands_;
  uint32_t root_ = 0;
};

}  // namespace hlopipe::spmd

#endif  // HLOPIPE_PASSES_SPMD_PROPAGATION_BODY_H_
