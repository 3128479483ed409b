// A function: a list of instructions, some its parameters and one its root.
//
// The list is always in an order in which it could run: operands and control
// predecessors come first. So a loop over it needs no traversal, and in a
// scheduled module it is the schedule. Only its Module changes a computation.

#ifndef HLOPIPE_HLO_IR_COMPUTATION_H_
#define HLOPIPE_HLO_IR_COMPUTATION_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "hlo/ir/instruction.h"

namespace hlopipe {

class Module;

// The loop body may add instructions, and erase the current one or earlier
// ones.
class InstructionRange {
 public:
  struct Iterator {
    Instruction* operator*() const { return current; }
    void operator++() {
      do current = current->next();
      while (current != nullptr && current->is_erased());
    }
    bool operator==(const Iterator&) const = default;
    Instruction* current;
  };

  explicit InstructionRange(Instruction* first) : first_(first) {}
  Iterator begin() const { return {first_}; }
  Iterator end() const { return {nullptr}; }

 private:
  Instruction* first_;
};

class Computation {
 public:
  Computation(const Computation&) = delete;
  Computation& operator=(const Computation&) = delete;

  // Dense and never reused within the module.
  uint32_t id() const { return id_; }
  std::string_view name() const { return name_; }
  const Module& module() const { return *module_; }
  // Empty for the main thread.
  std::string_view execution_thread() const { return execution_thread_; }

  InstructionRange instructions() const { return InstructionRange(first_); }
  Instruction* first() const { return first_; }
  Instruction* last() const { return last_; }
  size_t size() const { return size_; }

  // Null only while the computation is being built.
  Instruction* root() const { return root_; }
  absl::Span<Instruction* const> parameters() const { return parameters_; }
  Instruction* parameter(size_t i) const { return parameters_[i]; }

  // How often instructions name it as a callee.
  size_t num_callers() const { return num_callers_; }
  // Whether any of its instructions has a callee.
  bool has_calls() const { return num_calls_ > 0; }
  bool is_erased() const { return erased_; }

 private:
  friend class Module;

  Computation() = default;

  Module* module_ = nullptr;
  uint32_t id_ = 0;
  uint32_t size_ = 0;
  uint32_t num_callers_ = 0;
  uint32_t num_calls_ = 0;
  uint32_t callee_id_limit_ = 0;  // No callee has or had an id from here on.
  bool erased_ = false;
  Instruction* first_ = nullptr;
  Instruction* last_ = nullptr;
  Instruction* root_ = nullptr;
  std::vector<Instruction*> parameters_;
  std::string name_;
  std::string_view execution_thread_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_COMPUTATION_H_
