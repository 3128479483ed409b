// Code that computes one element of an instruction from elements of its
// operands, and so on back to what is in memory. This is what makes a fusion
// one loop.

#ifndef HLOPIPE_COMPILER_CPU_CODEGEN_ELEMENTS_H_
#define HLOPIPE_COMPILER_CPU_CODEGEN_ELEMENTS_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "compiler/cpu/codegen/builder.h"
#include "compiler/cpu/codegen/index.h"
#include "compiler/cpu/plan/plan.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"

namespace hlopipe::cpu_internal {

class Elements {
 public:
  // What is used up of the limits on one kernel.
  struct Effort {
    int depth = 0;
    int64_t elements = 0;
  };

  Elements(Indexer& indexer, Effort& effort)
      : indexer_(indexer), effort_(effort) {}

  Builder& builder() const { return indexer_.builder(); }
  Indexer& indexer() const { return indexer_; }

  // Says where the value is: for each leaf a buffer, or a scalar that is every
  // element.
  void Bind(const Instruction* instruction, const Values& leaves) {
    bound_[instruction] = leaves;
  }

  // From now on, `element` is every element of what is bound to `buffer`.
  void Rebind(Value buffer, Value element) {
    for (auto& [instruction, leaves] : bound_)
      absl::c_replace(leaves, buffer, element);
  }

  // The element at `position` of each leaf, in its stored form. The position
  // must be in range when the code runs.
  Values LeavesAt(const Instruction* instruction, const Index& position);
  Value At(const Instruction* array, const Index& position) {
    return LeavesAt(array, position)[0];
  }
  // The same for a value that may be of another precision than its user wants.
  Value At(const Instruction* array, const Index& position, ElementType type);

  // The result of a computation on scalars.
  Values Apply(const Computation* computation, const Values& arguments);

  // Fails the program, and returns zeros in place of the instruction's
  // elements.
  Values Refuse(const Instruction* instruction, std::string_view what = {});

 private:
  struct Known {
    Values leaves;
    int64_t scope;
  };

  Values Compute(const Instruction* instruction, const Index& position);
  Values OperandsAt(const Instruction* instruction, const Index& position);
  Values Zeros(Shape shape);

  Indexer& indexer_;
  Effort& effort_;
  absl::flat_hash_map<const Instruction*, Values> bound_;
  absl::flat_hash_map<std::pair<const Instruction*, std::vector<int64_t>>,
                      Known>
      known_;
};

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_CODEGEN_ELEMENTS_H_
