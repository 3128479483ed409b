// Gives the values of XlaOps that are known while the program is being built,
// and tells why others are not.
//
//     ConstantEvaluator constants;
//     if (!constants.IsConstant(size)) {
//       const Instruction* parameter = constants.Dependence(size).back();
//     }
//     HLOPIPE_ASSIGN_OR_RETURN(Literal value, constants.Evaluate(size));
//
// An op is constant unless it depends on a parameter, a side effect or the
// device. An element of a tuple depends only on what was put in its place, and
// the size of a static dimension on nothing.
//
// Each instruction is looked at once, however often it is asked for. The ops
// must be valid, and of one builder and its sub-builders, which must outlive
// the evaluator.

#ifndef HLOPIPE_HLO_BUILDER_CONSTANT_EVALUATOR_H_
#define HLOPIPE_HLO_BUILDER_CONSTANT_EVALUATOR_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"

namespace hlopipe {

class ConstantEvaluator {
 public:
  struct Limits {
    int64_t work_per_instruction = int64_t{1} << 24;
    // The memory of all computed values together; constants are not counted.
    int64_t bytes = int64_t{1} << 28;
    // After so many evaluations have hit a limit, no further one is tried.
    int failures = 16;
  };

  ConstantEvaluator() = default;
  explicit ConstantEvaluator(const Limits& limits) : remaining_(limits) {}

  // Says that `op` always has the value of `earlier`: the parameter of a loop's
  // body, say, that of an invariant outside.
  void AssumeEqual(XlaOp op, XlaOp earlier);

  bool IsConstant(XlaOp op);
  // A path from `op`, through operands, to a parameter or an effect that it
  // depends on. Empty if it is constant.
  std::vector<const Instruction*> Dependence(XlaOp op);

  // InvalidArgument if it is not constant, ResourceExhausted past the limits.
  absl::StatusOr<Literal> Evaluate(XlaOp op);

 private:
  using Inputs = absl::InlinedVector<const Instruction*, 4>;

  struct Facts {
    // The instruction whose value it only passes on, if any.
    const Instruction* same = nullptr;
    // Null if it is constant; else itself, or an input that is not.
    const Instruction* varies_with = nullptr;
    bool is_classified = false;
    std::optional<absl::StatusOr<Literal>> value;
  };

  const Instruction* Original(const Instruction* instruction) const;
  Inputs InputsOf(const Instruction* instruction) const;
  void Classify(const Instruction* instruction, const XlaBuilder& builder);
  absl::StatusOr<Literal> Compute(const Instruction* instruction);

  Limits remaining_;
  absl::flat_hash_map<const Instruction*, Facts> facts_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_BUILDER_CONSTANT_EVALUATOR_H_
