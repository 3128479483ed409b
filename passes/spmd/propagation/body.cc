#include "passes/spmd/propagation/body.h"

#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "passes/core/markers.h"
#include "passes/core/rewriter.h"

namespace hlopipe::spmd {
namespace {

using enum Opcode;

// The most instructions that are copied for one use.
constexpr uint32_t kMaxCopied = 24;

// A group, or a constraint without users, speaks of the value for all its uses.
bool IsConstrainedInPlace(const Instruction* value) {
  for (const Instruction* user : value->users()) {
    if (user->is(kCustomCall) && IsShardingConstraint(user) &&
        ((user->num_uses() == 0 && !user->is_root()) ||
         user->sharding().group()))
      return true;
  }
  return false;
}

}  // namespace

class Body::Builder {
 public:
  Builder(Body& body, bool copies_scalars, Rewriter& rewriter)
      : body_(body), copies_scalars_(copies_scalars), rewriter_(rewriter) {}

  void Run() {
    const Computation* computation = body_.computation_;
    facts_.reserve(computation->size());
    body_.nodes_.reserve(computation->size());
    for (Instruction* parameter : computation->parameters()) Add(parameter);
    for (Instruction* instruction : computation->instructions()) {
      if (!instruction->is(kParameter)) Add(instruction);
    }
    body_.root_ = facts_[computation->root()->id()].node;
  }

 private:
  struct Facts {
    uint32_t node = 0;
    // How many instructions a copy takes; 0 if there are to be no copies.
    uint8_t copied = 0;
    bool is_constant = false;  // It depends on no parameter.
    bool is_used = false;
  };

  void Add(Instruction* instruction) {
    const Opcode opcode = instruction->opcode();
    Facts facts = {.is_used = instruction->is_root()};
    facts.is_constant = opcode == kConstant || opcode == kIota ||
                        opcode == kPartitionId || opcode == kReplicaId ||
                        opcode == kBroadcast || opcode == kReshape ||
                        opcode == kSlice || IsElementwise(opcode);
    uint32_t copied = 1;
    absl::InlinedVector<uint32_t, 4> operands;
    for (const Instruction* operand : instruction->operands()) {
      Facts& of_operand = facts_[operand->id()];
      facts.is_constant &= of_operand.is_constant;
      copied += of_operand.copied;
      operands.push_back(std::exchange(of_operand.is_used, true)
                             ? CopyOf(operand)
                             : of_operand.node);
    }
    facts.node = AddNode(instruction, operands, /*is_copy=*/false);
    const bool is_splat =
        opcode == kBroadcast && instruction->operand(0)->shape().is_scalar();
    if ((facts.is_constant || is_splat) && copied <= kMaxCopied &&
        MayCopy(instruction)) {
      facts.copied = copied;
    } else if (!instruction->shape().is_scalar()) {
      facts.is_constant = false;
    }
    facts_[instruction->id()] = facts;
  }

  bool MayCopy(const Instruction* instruction) const {
    return instruction->shape().is_array() &&
           (copies_scalars_ || instruction->shape().rank() > 0) &&
           instruction->sharding().empty() &&
           !instruction->has_control_edges() &&
           !rewriter_.IsPinned(instruction) &&
           !IsConstrainedInPlace(instruction);
  }

  // kMaxCopied bounds the recursion.
  uint32_t CopyOf(const Instruction* instruction) {
    const Facts facts = facts_[instruction->id()];
    if (facts.copied == 0) return facts.node;
    absl::InlinedVector<uint32_t, 4> operands;
    for (const Instruction* operand : instruction->operands())
      operands.push_back(CopyOf(operand));
    return AddNode(body_.instruction(facts.node), operands, /*is_copy=*/true);
  }

  uint32_t AddNode(Instruction* instruction,
                   absl::Span<const uint32_t> operands, bool is_copy) {
    body_.nodes_.push_back(
        {instruction, static_cast<uint32_t>(body_.operands_.size()), is_copy});
    body_.operands_.insert(body_.operands_.end(), operands.begin(),
                           operands.end());
    return body_.nodes_.size() - 1;
  }

  Body& body_;
  const bool copies_scalars_;
  Rewriter& rewriter_;
  absl::flat_hash_map<uint32_t, Facts> facts_;  // By instruction id.
};

Body::Body(const Computation* computation, bool copies_scalars,
           Rewriter& rewriter)
    : computation_(computation) {
  Builder(*this, copies_scalars, rewriter).Run();
}

}  // namespace hlopipe::spmd
