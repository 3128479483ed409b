// What a backend's custom calls mean, so that the verifier, sharding, cost
// estimates and the evaluator can treat them as they do an opcode.
//
//     CustomCalls calls;
//     calls.Add("chip.relu", {.check = CheckRelu, .evaluate = Relu});
//
// The functions keep no state, since several threads may call them at once.

#ifndef HLOPIPE_HLO_OPS_CUSTOM_CALLS_H_
#define HLOPIPE_HLO_OPS_CUSTOM_CALLS_H_

#include <functional>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ops/dimension_map.h"

namespace hlopipe {

// Any part may be left out. The others see only calls that `check` accepts.
struct CustomCallDefinition {
  // Whether its operands, result and fields fit together.
  std::function<absl::Status(const Instruction* call)> check;
  // Its sharding rule. Without one, each device computes all of it.
  std::function<DimensionMap(const Instruction* call)> dimension_map;
  // Arithmetic operations, as hlo/cost counts them.
  std::function<double(const Instruction* call)> flops;
  // The reference implementation. The result has the call's shape.
  std::function<absl::StatusOr<Literal>(const Instruction* call,
                                        absl::Span<const Literal> operands)>
      evaluate;
};

class CustomCalls {
 public:
  // `name` is the `custom_call_target`. One that is taken gets the new meaning.
  void Add(std::string_view name, CustomCallDefinition definition);
  bool Defines(std::string_view name) const {
    return definitions_.contains(name);
  }
  // Null unless `instruction` is a custom call of one of them.
  const CustomCallDefinition* Find(const Instruction* instruction) const;

 private:
  absl::flat_hash_map<std::string, CustomCallDefinition> definitions_;
};

// The map of an opcode, or of a custom call that `calls` has a rule for.
// `calls` may be null.
DimensionMap DimensionMapOf(const Instruction* instruction,
                            const CustomCalls* calls);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_OPS_CUSTOM_CALLS_H_
