// The memories and the control flow of one device, for a simulator that runs a
// program from its assigned bytes. The simulator supplies the arithmetic:
//
//     SimulatedDevice device(module, plan);
//     HLOPIPE_RETURN_IF_ERROR(device.Start(arguments));
//     while (const Instruction* op = device.Next()) {
//       HLOPIPE_ASSIGN_OR_RETURN(
//           Literal value, EvaluateInstruction(op, device.ReadOperands(op)));
//       HLOPIPE_RETURN_IF_ERROR(device.Write(op, value));
//     }
//     Literal result = device.Read(module.entry()->root());
//
// It holds nothing but bytes, in the order that each layout gives; tiles only
// take their room. So a plan in which two live arrays overlap computes wrong
// values. simulator.h steps several devices together.

#ifndef HLOPIPE_PASSES_MEMORY_SIMULATED_DEVICE_H_
#define HLOPIPE_PASSES_MEMORY_SIMULATED_DEVICE_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "passes/memory/memory_plan.h"

namespace hlopipe {

class SimulatedDevice {
 public:
  // Both must outlive it. It takes as much memory as the plan does.
  SimulatedDevice(const Module& module, const MemoryPlan& plan);

  // Writes the arguments, and begins the program anew.
  absl::Status Start(absl::Span<const Literal> arguments);
  // The next instruction that computes or copies something, or null at the end.
  // It loads constants and follows loops, branches and calls by itself.
  const Instruction* Next();

  // These take instructions that have allocations.
  Literal Read(const Instruction* value) const;
  std::vector<Literal> ReadOperands(const Instruction* instruction) const;
  // Fails unless `literal` has the instruction's type and dimensions.
  absl::Status Write(const Instruction* value, const Literal& literal);

  // The first element of an array, for a unit that works on the bytes itself.
  // It is aligned as far as its space is, up to 8 bytes.
  template <typename T>
  T* AddressOf(const Instruction* array) {
    const Allocation place = plan_.AllocationsOf(array)[0];
    return reinterpret_cast<T*>(memories_[place.space].data() + place.offset);
  }

 private:
  struct Frame {
    const Instruction* caller;
    size_t callee;
    const Instruction* next;
  };

  void Enter(const Instruction* caller, size_t callee);
  size_t FirstCalleeOf(const Instruction* caller) const;
  Literal ReadLeaves(Shape shape, const Allocation*& allocation) const;
  bool WriteLeaves(Shape shape, const Literal& literal,
                   const Allocation*& allocation);

  const Module& module_;
  const MemoryPlan& plan_;
  absl::flat_hash_map<int64_t, std::string> memories_;  // By space.
  std::vector<Frame> frames_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_MEMORY_SIMULATED_DEVICE_H_
