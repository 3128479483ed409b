// The state of one call of LowerGraph, which runs the kernels of bodies.

#ifndef HLOPIPE_COMPILER_TF2XLA_LOWERING_H_
#define HLOPIPE_COMPILER_TF2XLA_LOWERING_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/graph/function_library.h"
#include "compiler/tf2xla/body.h"
#include "compiler/tf2xla/body_library.h"
#include "compiler/tf2xla/budget.h"
#include "compiler/tf2xla/hint_ledger.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/lower_options.h"
#include "compiler/tf2xla/region.h"
#include "compiler/tf2xla/value.h"
#include "compiler/tf2xla/value_ranges.h"
#include "hlo/builder/constant_evaluator.h"
#include "passes/core/attribute_policy.h"

namespace hlopipe::internal {

struct LoopPlans;

// What the nodes of a function take over from its caller.
struct Scope {
  std::string prefix;  // "caller/"
  AttributeSet attributes;
  Sharding sharding;
  int depth = 0;
  int caller = HintLedger::kNoEntry;
};

class Lowering {
 public:
  // The arguments must outlive it.
  Lowering(const FunctionLibrary& functions, const KernelRegistry& kernels,
           const LowerOptions& options, int64_t work_limit);

  const LowerOptions& options() const { return options_; }
  BodyLibrary& library() { return library_; }
  Budget& budget() { return budget_; }
  HintLedger& ledger() { return ledger_; }
  Region& entry() { return entry_; }
  Context& context() const { return entry_.builder().context(); }
  // Whether the node being lowered is one that TensorFlow would give to XLA: it
  // is inside a function that was traced with `jit_compile=True`.
  bool must_compile() const { return must_compile_; }

  // Lowers the body into the region, and gives its results.
  absl::StatusOr<Values> Run(const Body& body,
                             absl::Span<const Value> arguments,
                             const Scope& scope, Region& region);

  // `annotations` without the pinned keys.
  Annotations WithoutPinned(Annotations annotations) const;

  // The value of an array at compile time. An error continues a sentence whose
  // subject is the array: "depends on the feed 'x'".
  absl::StatusOr<Literal> Evaluate(XlaOp array);
  std::optional<Literal> TryEvaluate(XlaOp array);
  // What is known of an array that has no such value.
  ValueRanges& ranges() { return ranges_; }

  // A constant in the region or, if it is a weight, in the entry.
  XlaOp Constant(const Literal& literal, Region& region);
  bool IsWeight(const Literal& literal) const;

  Resource& AddResource(Resource resource) {
    return resources_.emplace_back(std::move(resource));
  }
  // The variable of a VarHandleOp or VariableV2 whose full name is `name`. If
  // it has a value, that is a constant with the annotations of `region`'s
  // builder.
  absl::StatusOr<Resource*> Variable(const tf::NodeDef& node,
                                     std::string_view name, ElementType type,
                                     Region& region);
  Resource& AddVariable(const tf::NodeDef& node, std::string_view name,
                        ElementType type, Value initial);

  std::deque<Resource>& resources() { return resources_; }

  // What kernels remember from one node to the next.
  struct Memo {
    // A u64[] of the entry: the first counter of seeded random ops.
    XlaOp stream_start;
    // Whether some node has had a dynamic input.
    bool has_dynamic_sizes = false;
    // See DynamicContext::NoteAxes.
    absl::flat_hash_map<const Instruction*, std::vector<XlaOp>> axes;
    // The lookup tables, by their shared names or else those of their nodes.
    absl::flat_hash_map<std::string, Resource*> tables;
    // By the full name of an AsString, the integers that it last spelled out.
    absl::flat_hash_map<std::string, XlaOp> decimals;
    // The Assert and CheckNumerics nodes that have been lowered to nothing.
    absl::flat_hash_set<const tf::NodeDef*> checks_left_out;
  };
  Memo& memo() { return memo_; }
  // For the function being lowered. Null outside of loops.
  LoopPlans*& loop_plans() { return loop_plans_; }

  // Says, once for each node, that its sharding reaches none of its results.
  void WarnOfUnfitSharding(std::string_view node);
  // Says in one line how many checks have been left out, if any.
  void WarnOfChecksLeftOut() const;

  // Spends what has been emitted since the last call.
  absl::Status ChargeInstructions();

 private:
  const FunctionLibrary& functions_;
  const LowerOptions& options_;
  const AttributePolicies default_policies_;
  const AttributePolicies& policies_;
  HintLedger ledger_;
  Memo memo_;
  LoopPlans* loop_plans_ = nullptr;
  absl::flat_hash_set<std::string> warned_of_;
  Budget budget_;
  ConstantEvaluator constants_;
  ValueRanges ranges_{constants_};
  Region entry_;
  BodyLibrary library_;
  bool must_compile_ = false;
  uint32_t charged_instructions_ = 0;
  std::deque<Resource> resources_;
  absl::flat_hash_map<std::string, Resource*> variable_of_node_;
  absl::flat_hash_map<std::string, Resource*> variable_of_shared_name_;
};

// Whether the value may be that of a tensor of the type.
bool HasType(const Value& value, tf::DataType type);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_LOWERING_H_
