// One operation together with the values of its operands: what kernels take.

#ifndef HLOPIPE_HLO_EVAL_OPERATION_H_
#define HLOPIPE_HLO_EVAL_OPERATION_H_

#include <cstddef>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/numeric/int128.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/eval/budget.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"

namespace hlopipe::eval_internal {

using Values = absl::InlinedVector<Literal, 3>;

struct Device {
  uint32_t replica = 0;
  uint32_t partition = 0;
  absl::uint128 rng_state = 0x7012395;  // Where XLA's CPU backend starts.
};

// What the operations on one device share.
class Runtime {
 public:
  virtual absl::StatusOr<Literal> Call(const Computation* computation,
                                       Values arguments) = 0;

  Budget& budget() { return budget_; }
  Device& device() { return device_; }

 protected:
  Runtime(Budget& budget, Device& device) : budget_(budget), device_(device) {}
  ~Runtime() = default;

 private:
  Budget& budget_;
  Device& device_;
};

struct Operation : InstructionSpec {
  const Literal& operator[](size_t i) const { return values[i]; }
  template <typename T>
  T Get(FieldKey<T> key) const {
    return properties.Get(key);
  }
  Dims dimensions() const { return Get(field::kDimensions); }
  // For an operation that yields one array or a tuple of them.
  Shape result(size_t i) const {
    return shape.is_tuple() ? shape.element(i) : shape;
  }
  Literal Pack(absl::Span<const Literal> results) const {
    return shape.is_tuple() ? Literal::Tuple({results.begin(), results.end()})
                            : results[0];
  }

  absl::Span<Literal> values;  // Of the operands. A kernel may consume them.
  Runtime& runtime;
};

// An unknown attribute could change what any operation means.
absl::Status CheckAttributesAreKnown(const InstructionSpec& spec);

// Evaluates any operation but those that the interpreter enters itself: calls,
// conditionals and loops.
absl::StatusOr<Literal> Apply(Operation op);

// What a kernel will take, apart from the work of callees.
Cost EstimateCost(const Operation& op);

}  // namespace hlopipe::eval_internal

#endif  // HLOPIPE_HLO_EVAL_OPERATION_H_
