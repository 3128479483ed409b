// A kernel is a function that computes one instruction, often a fusion, from
// buffers into buffers.

#ifndef HLOPIPE_COMPILER_CPU_CODEGEN_KERNEL_H_
#define HLOPIPE_COMPILER_CPU_CODEGEN_KERNEL_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "compiler/cpu/codegen/elements.h"
#include "compiler/cpu/codegen/folds.h"

namespace hlopipe::cpu_internal {

// Gives memory for `count` elements that nothing else uses while the kernel
// runs.
using ScratchSource = absl::FunctionRef<Value(ElementType type, int64_t count)>;

// Makes the kernel, and calls it from where `host` stands. `operands` are the
// leaves of each operand, as Elements::Bind takes them, but null for a splat
// constant. The results of UpdatedOperands hold those operands already. A
// result may be the very buffer of an operand, where overwrites.h allows that.
mlir::func::CallOp CallKernel(Builder& host, const Instruction* instruction,
                              absl::Span<const Values> operands,
                              const Values& results, ScratchSource scratch);

// Makes a Combiner for arrays of `type`, from the reducer of a collective, and
// returns its name.
std::string AddCombiner(Program& program, const Instruction* collective,
                        ElementType type);

// About how many scalar operations the instruction takes.
double WorkOf(const Instruction* instruction);

// What the code of a kernel's body is made with.
class Kernel {
 public:
  Kernel(Elements& elements, mlir::Block& body, const Values& results,
         const Instruction* instruction, bool is_large)
      : elements_(elements),
        body_(body),
        results_(results),
        instruction_(instruction),
        is_large_(is_large) {}

  Elements& elements() const { return elements_; }
  Indexer& indexer() const { return elements_.indexer(); }
  Builder& builder() const { return elements_.builder(); }
  const Values& results() const { return results_; }
  const Instruction* instruction() const { return instruction_; }
  // Of a fusion, its root; else the instruction itself.
  const Instruction* root() const;

  // A loop to `count`. Loops with the same `nest` must have the same count.
  void ForEach(int nest, int64_t count,
               absl::FunctionRef<void(const Index&)> body) const;

  // The part of [0, count) that is this thread's; all of it if the kernel is
  // small. To be asked once at most.
  std::pair<Value, Value> Share(int64_t count);
  // Runs `body` for this thread's Share of all coordinates in `dims`.
  void ForEachTask(Dims dims, absl::FunctionRef<void(const Coordinates&)> body);
  // What Share was asked for, if threads share it; else 0.
  int64_t shared_count() const { return shared_count_; }

 private:
  Elements& elements_;
  mlir::Block& body_;
  Values results_;
  const Instruction* instruction_;
  bool is_large_;
  int64_t shared_count_ = 0;
};

// The greatest divisor of `size` that is not above `limit`.
int64_t StripWidth(int64_t size, int64_t limit);

// The bodies. maps.cc:
void EmitMap(Kernel& kernel);
// updates.cc:
void EmitDynamicUpdateSlice(Kernel& kernel);
void EmitScatter(Kernel& kernel);
void EmitSelectAndScatter(Kernel& kernel);
// sort.cc, for a sort or a topk. `scratch` has two s64 for each element of an
// operand.
void EmitSort(Kernel& kernel, Value scratch);
// random.cc:
void EmitRandomBits(Kernel& kernel);

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_CODEGEN_KERNEL_H_
