// Runs computations: the order of instructions, the lifetime of their values,
// and control flow, which uses a stack of its own rather than recursion.

#ifndef HLOPIPE_HLO_EVAL_INTERPRETER_H_
#define HLOPIPE_HLO_EVAL_INTERPRETER_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/eval/operation.h"
#include "hlo/eval/plan.h"

namespace hlopipe::eval_internal {

// Names `instruction` in `status`, unless that names one already.
absl::Status Blame(const absl::Status& status, const Instruction* instruction);

// That `values` fit `places`, which are the arguments or operands of `owner`.
absl::Status CheckValues(absl::Span<const Literal> values,
                         absl::Span<Instruction* const> places,
                         std::string_view noun, std::string_view owner);

// What all interpreters of one evaluation share.
struct Evaluation {
  explicit Evaluation(const EvaluationOptions& options)
      : budget(options),
        custom_calls(options.custom_calls),
        random_draws(options.random_draws),
        earlier_draws(random_draws != nullptr ? *random_draws : 0) {}

  Budget budget;
  const CustomCalls* custom_calls;
  uint64_t* random_draws;
  const uint64_t earlier_draws;  // What `random_draws` began with.
  absl::flat_hash_map<uint32_t, std::unique_ptr<Plan>> plans;
  // Only if there are several devices: at which instructions to pause.
  bool (*involves_others)(const Instruction*) = nullptr;
  // If set, as DeviceOptions::outside.
  std::function<absl::StatusOr<Literal>(
      const Instruction*, absl::Span<const Literal>, const Device&)>
      outside;
};

// After an error it may only be destroyed.
class Interpreter final : public Runtime {
 public:
  struct Pause {
    enum Reason : uint8_t {
      kFinished,  // `values` holds the result.
      // It has come to `instruction`, whose operands are `values`, and takes
      // it as promised that the result will be put into `slot`.
      kAsks,
      kAwaits,  // It cannot go on until the promise for `slot` is fulfilled.
    };

    Reason reason;
    size_t slot = 0;
    const Instruction* instruction = nullptr;
    Values values;
  };

  Interpreter(Evaluation& evaluation, Device& device);
  ~Interpreter();

  // --- On a device that is alone.

  absl::StatusOr<Literal> Evaluate(const Instruction* instruction,
                                   Values operands);
  absl::StatusOr<Literal> Evaluate(const InstructionSpec& spec,
                                   Values operands);
  absl::StatusOr<Literal> Call(const Computation* computation,
                               Values arguments) override;

  // --- On one of several, which take turns.

  // `caller` is a call or an async-start.
  absl::Status Start(const InstructionSpec& caller, Values operands);
  absl::StatusOr<Pause> Resume();
  // `shape` is that of the instruction whose value it is.
  absl::Status Fulfil(size_t slot, Shape shape, Literal value);

 private:
  struct Frame;

  const Plan& PlanOf(const Computation* computation);
  // Pushes a frame for the first callee that `caller` runs.
  absl::Status Enter(const InstructionSpec& caller, Values operands);
  void Push(const InstructionSpec& caller, const Computation* callee,
            Values arguments, Literal saved = {});
  // Runs until so many frames are left, and gives the value of the last one
  // that was popped; or until there is a pause.
  absl::StatusOr<Literal> Run(size_t outer_frames);
  // A reducer or the like runs on the stack of its kernel, and so cannot.
  bool MayPause() const {
    return evaluation_.involves_others != nullptr && nesting_ == 0;
  }
  // Pauses if what comes next reads a value that is only promised.
  bool AwaitsPromise();
  absl::Status RunStep();
  // For any instruction that is not entered. It may consume `operands`.
  absl::StatusOr<Literal> Compute(const Instruction* instruction,
                                  Values& operands);
  absl::StatusOr<Literal> DrawAfterEarlierRuns(const Instruction* instruction,
                                               Values& operands);
  absl::Status FinishStep(Literal value);
  // Pops the top frame. Gives nothing if a loop pushed another in its place.
  std::optional<Literal> Leave();

  Evaluation& evaluation_;
  std::vector<Frame> frames_;
  std::vector<Literal> slots_;  // Of all frames.
  int nesting_ = 0;
  Shape result_shape_;  // Of what was started.
  std::optional<Pause> pause_;
};

}  // namespace hlopipe::eval_internal

#endif  // HLOPIPE_HLO_EVAL_INTERPRETER_H_
