// A custom call that runs on the host, in a handler of XLA's foreign function
// interface (FFI). JAX's `ffi_call`, its LAPACK routines, `debug.print` and
// callbacks to Python all reach a plugin in this form.
//
//     // In Backend::Load:
//     HLOPIPE_ASSIGN_OR_RETURN(auto call, HostCall::Bind(instruction));
//     // In Program::Run:
//     HLOPIPE_RETURN_IF_ERROR(call->Run(operands, results, launch.context));
//
// A HostCall does not refer to its module, and may run on many threads at once.
// It returns when the handler is done, so effects happen in the order of calls.

#ifndef HLOPIPE_COMPILER_PJRT_HOST_CALL_H_
#define HLOPIPE_COMPILER_PJRT_HOST_CALL_H_

#include <cstdint>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"

namespace hlopipe::pjrt {

// What a handler may ask about the run that it is part of.
struct HostCallContext {
  int device = 0;  // For the backend to set; at first, the launch's first.
  int64_t run_id = 0;
  // The caller's objects, by the ids of their types.
  absl::Span<const std::pair<int64_t, void*>> user_data;
};

class HostCall {
 public:
  // How the caller's arrays lie in memory. They are rearranged if the handler
  // needs another order.
  enum class Layouts { kRowMajor, kAsInShapes };

  // Whether `instruction` is a custom call whose target has a handler.
  static bool HasHandler(const Instruction* instruction);
  // Fails with NotFound if it has none, or if its attributes are malformed with
  // InvalidArgument. Errors, those of runs too, start with the call's name.
  static absl::StatusOr<std::unique_ptr<HostCall>> Bind(
      const Instruction* call, Layouts layouts = Layouts::kRowMajor);

  virtual ~HostCall() = default;

  // One host address for each array of the operands, and of the result, depth
  // first. Tokens have none. Operands stay as they are, but for one that has
  // the address of a result which `output_to_operand_aliasing` pairs it with.
  virtual absl::Status Run(absl::Span<void* const> operands,
                           absl::Span<void* const> results,
                           const HostCallContext& context) const = 0;
  // The same on literals, which are row-major. `shape` is the call's.
  absl::StatusOr<Literal> Evaluate(Shape shape,
                                   absl::Span<const Literal> operands,
                                   const HostCallContext& context = {}) const;
};

// For a backend that computes on literals: the value of `shape` that is at the
// front of `addresses`, on the host. Both remove the addresses that they use.
Literal ReadValue(Shape shape, absl::Span<void* const>& addresses);
void WriteValue(const Literal& value, absl::Span<void* const>& addresses);

}  // namespace hlopipe::pjrt

#endif  // HLOPIPE_COMPILER_PJRT_HOST_CALL_H_
