// What one instruction does with buffers, once XLA has inserted its copies.
//
// A leaf is an array of a value. Leaves count from 0 through nested tuples.

#ifndef HLOPIPE_PASSES_ALIAS_BUFFER_USES_H_
#define HLOPIPE_PASSES_ALIAS_BUFFER_USES_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"

namespace hlopipe {

// An instruction does more with a leaf of an operand than to read it.
struct BufferUse {
  size_t operand;
  int64_t leaf;
  // The leaf of the instruction's own value that lies in that buffer.
  std::optional<int64_t> result;
  // If not, the result is the operand's leaf, unchanged.
  bool overwrites = true;
};

// Those of an update, a scatter, a fusion that ends in one, the steps of an
// asynchronous operation, and whatever has `output_to_operand_aliasing`. Those
// of control flow follow from its callees; see AliasAnalysis.
std::vector<BufferUse> InPlaceUses(const Instruction* instruction);

// The same for the whole program, whose operands are the entry's parameters.
std::vector<BufferUse> Donations(const Module& module);

// Whether it only computes values or passes them on, and a backend runs it
// inside a fusion as well as outside.
bool OnlyReads(const Instruction* instruction);

// Whether it would be right with its result in the buffer of that operand: it
// reads each element only to write the same one.
bool MayShareBuffer(const Instruction* instruction, size_t operand);

// The parameter of a loop's body, a branch, a call or a fusion that has the
// buffers of that operand. Null for any other operand.
const Instruction* ParameterFor(const Instruction* user, size_t index);

// The number of the leaf at the end of `path`.
int64_t FirstLeafAt(Shape shape, absl::Span<const int64_t> path);

// An instruction whose use of buffers is the backend's own affair, such as an
// unknown one or the copy of a tuple. Null if there is none.
const Instruction* FindUnknownBufferUse(const Module& module);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_ALIAS_BUFFER_USES_H_
