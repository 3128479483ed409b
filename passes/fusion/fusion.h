// Groups instructions that a backend can run as one loop, and ungroups them.
//
// A fusion carries the merged attributes of its members, which keep their own.
// So it stops where a `keep` key changes. With the policy `layer=union`:
//
//   a = negate(x), frontend_attributes={layer="a"}
//   b = abs(a), frontend_attributes={layer="b"}
// =>
//   f = fusion(x), kind=kLoop, calls=..., frontend_attributes={layer="a,b"}

#ifndef HLOPIPE_PASSES_FUSION_FUSION_H_
#define HLOPIPE_PASSES_FUSION_FUSION_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "absl/types/span.h"
#include "hlo/ir/instruction.h"
#include "passes/core/pass.h"
#include "passes/core/registry.h"

namespace hlopipe {

// The question whether a fusion should grow by one more member.
struct FusionCandidate {
  // Only members use it, and the policies allow it.
  const Instruction* producer;
  // So far: the root first, and each after its users.
  absl::Span<Instruction* const> members;
  // How many values from outside the fusion would read with it.
  int64_t operand_count;
  // Whether a member reads its elements more than once, as a broadcast does, so
  // that they would be computed more than once.
  bool is_recomputed;
};

using FusionCost = std::function<bool(const FusionCandidate& candidate)>;

// Whether nothing but its opcode and its attributes could keep it out of one.
bool MayBeInFusion(const Instruction* instruction);

// Limits the size of a fusion, and recomputes only what is cheap.
FusionCost DefaultFusionCost(int64_t max_members = 256,
                             int64_t max_operands = 64);

// `fusion`: elementwise operations and data movement fuse into a `kLoop`
// fusion, or into a `kInput` one that ends in one of `reductions`. Work is
// never duplicated; scalar constants and their broadcasts are copied into the
// fusions that read them.
std::unique_ptr<Pass> MakeFusion(FusionCost should_fuse = DefaultFusionCost(),
                                 std::vector<Opcode> reductions = {
                                     Opcode::kReduce});

// `defuser`: replaces every fusion by its members. They gain only the hints
// that were put on the fusion itself: those whose key no member has.
std::unique_ptr<Pass> MakeDefuser();

void RegisterFusionPasses(PassRegistry& registry);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_FUSION_FUSION_H_
