// What several of the collective passes need to know.

#ifndef HLOPIPE_PASSES_COLLECTIVES_QUESTIONS_H_
#define HLOPIPE_PASSES_COLLECTIVES_QUESTIONS_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/replica_groups.h"
#include "passes/core/rewriter.h"

namespace hlopipe::collectives {

// By computation id: whether its collectives may merge and move. They may not
// if one could meet another instruction, as in a conditional that communicates
// in several branches; nor near a send or a recv, at which devices wait for one
// another in an order of their own; nor if it is sealed.
std::vector<bool> WhereCollectivesMayMove(const Rewriter& rewriter);
// Those computations. None if the module lacks `opcode`.
std::vector<Computation*> ComputationsToRewrite(const Rewriter& rewriter,
                                                Opcode opcode);

// Whether it has that opcode and one array, and its value is all that matters.
bool IsPlain(const Instruction* collective, Opcode opcode,
             const Rewriter& rewriter);

// The root of its reducer, if that only applies a commutative and associative
// opcode to its parameters, in the type of the collective.
const Instruction* SimpleReduction(const Instruction* collective);

// Its fields, for an instruction that has another value.
Properties FieldsOf(const Instruction* collective);

// Equal for plain collectives that do the same to their operands.
struct Signature {
  Signature(const Instruction* collective, Rewriter& rewriter);

  bool operator==(const Signature&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Signature& self) {
    return H::combine(std::move(hash), self.type, self.fields, self.groups,
                      self.reduction, self.reducer, self.reducer_hints);
  }

  ElementType type;
  Properties fields;  // But for the groups, and which channel it is on.
  ReplicaGroups groups;
  // A simple reducer goes by its opcode and hints, any other by its id.
  std::optional<Opcode> reduction;
  uint32_t reducer = 0;
  AttributeSet reducer_hints;
};

// Whether the terms of that reduction may be taken in another order.
bool MayReorderTerms(const Instruction* collective, const Rewriter& rewriter);

// The collective that an async-start runs, if that is all that it does.
Instruction* WrappedCollective(const Instruction* start);
// Whether it is the start of a collective, in either form.
bool StartsCollective(const Instruction* instruction);

}  // namespace hlopipe::collectives

#endif  // HLOPIPE_PASSES_COLLECTIVES_QUESTIONS_H_
