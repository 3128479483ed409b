// The arithmetic behind ValueRanges: what is known of one number, and what
// follows for the result of an elementwise operation.

#ifndef HLOPIPE_COMPILER_TF2XLA_NUMBER_FACTS_H_
#define HLOPIPE_COMPILER_TF2XLA_NUMBER_FACTS_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "compiler/tf2xla/value_ranges.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"

namespace hlopipe::internal {

// A sum of multiples of unknown numbers, and a constant. It wraps as the type
// of its value does.
struct LinearForm {
  friend bool operator==(const LinearForm&, const LinearForm&) = default;

  // Pairs of an unknown and its factor, in the order of the unknowns.
  absl::InlinedVector<std::pair<int, int64_t>, 1> terms;
  int64_t constant = 0;
};

struct Fact {
  Range range;
  LinearForm form;
};

// Makes facts, and numbers the unknowns in them. Equal operations on equal
// operands give the same unknown.
class FactAlgebra {
 public:
  // A number that is related to no other.
  Fact Fresh(Range range, ElementType type);
  // The same number for the same key.
  Fact Named(std::vector<int64_t> key, Range range, ElementType type);

  // Whether Apply knows the opcode.
  static bool Knows(Opcode opcode);
  // One element of an elementwise instruction.
  Fact Apply(const Instruction* instruction, absl::Span<const Fact> operands);
  // For a binary opcode that has no fields.
  Fact Apply(Opcode opcode, ElementType type, const Fact& a, const Fact& b);
  // See ValueRanges::Offset.
  std::optional<Range> Offset(const Fact& sum, const Fact& base) const;

 private:
  Fact Opaque(Opcode opcode, ElementType type, absl::Span<const Fact> operands,
              Range range);
  std::optional<Fact> Linear(const LinearForm& form, Range range,
                             ElementType type) const;
  Range RangeOf(const LinearForm& form) const;
  Range Difference(const Fact& a, const Fact& b) const;
  std::optional<LinearForm> Product(const Fact& a, const Fact& b);
  Fact Extreme(Opcode opcode, ElementType type, const Fact& a, const Fact& b);
  Fact Converted(const Fact& x, ElementType from, ElementType to);
  Range Compared(const Instruction* compare, const Fact& a,
                 const Fact& b) const;

  std::vector<Range> unknowns_;
  absl::flat_hash_map<std::vector<int64_t>, Fact> named_;
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_NUMBER_FACTS_H_
