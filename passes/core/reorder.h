// A computation's list is an order in which it can run. So a rewrite of several
// instructions may have to move what stands between them.

#ifndef HLOPIPE_PASSES_CORE_REORDER_H_
#define HLOPIPE_PASSES_CORE_REORDER_H_

#include <optional>
#include <vector>

#include "hlo/builder/emitter.h"
#include "hlo/ir/instruction.h"
#include "passes/core/transaction.h"

namespace hlopipe {

// The list from the first of them to the last. Empty, and an error, if they are
// not live instructions of one computation.
std::vector<Instruction*> StretchOf(Transaction& transaction,
                                    Instructions instructions);

// The others in the stretch that depend on one of `old_values`, in order.
// Nothing, and a refusal, if a tentative instruction does.
std::optional<std::vector<Instruction*>> ReadersToMove(Transaction& transaction,
                                                       Instructions old_values,
                                                       Instructions stretch);

void MoveBehindRoot(Transaction& transaction, Instructions instructions);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_REORDER_H_
