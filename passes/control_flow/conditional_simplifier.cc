#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/ops/control_flow.h"
#include "passes/cleanup/unused_results.h"
#include "passes/control_flow/control_flow.h"
#include "passes/control_flow/loop.h"
#include "passes/core/guards.h"
#include "passes/rules/definition.h"

namespace hlopipe {
namespace {

std::optional<size_t> BranchTaken(ConditionalView conditional) {
  const size_t count = conditional.branches().size();
  const Literal* selector = conditional.selector()->literal();
  if (count == 1) return 0;
  if (selector == nullptr) return std::nullopt;
  return BranchFor(*selector, count);
}

// conditional(constant, ...) => the branch that it takes
constexpr RuleDefinition kKnownBranch = {
    .name = "known-branch",
    .roots = {Opcode::kConditional},
    .traits = Rule::kAnyShape | Rule::kInlines,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const ConditionalView conditional(root);
      const std::optional<size_t> branch = BranchTaken(conditional);
      // A conditional in a scheduling group must stay for the scheduler to
      // find.
      if (!branch || root->attributes().Find("_scheduling_group_id") ||
          !rewriter.MayInline(root))
        return false;
      return rewriter.ReplaceUnguarded(
          rewriter.CopyBody(conditional.branches()[*branch],
                            {conditional.argument(*branch)}, /*scope=*/root));
    }};

// get-tuple-element(conditional(...)) => x, if every branch just returns x
constexpr RuleDefinition kCommonResult = {
    .name = "common-result",
    .roots = {Opcode::kGetTupleElement},
    .traits = Rule::kAnyShape,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* conditional = root->operand(0);
      if (!conditional->is(Opcode::kConditional) || !root->shape().is_array() ||
          rewriter.layouts_fixed())
        return false;
      Instruction* common = nullptr;
      std::vector<Instruction*> on_the_way = {conditional};
      for (size_t i = 0; i < conditional->callees().size(); ++i) {
        Instruction* results = conditional->callee(i)->root();
        if (!results->is(Opcode::kTuple)) return false;
        Instruction* result = results->operand(root->Get(field::kTupleIndex));
        Instruction* value = ConditionalView(conditional).argument(i);
        if (const std::optional<int64_t> element = Loop::ElementReadBy(result);
            element && value->is(Opcode::kTuple)) {
          on_the_way.insert(on_the_way.end(), {value, result->operand(0)});
          value = value->operand(*element);
        } else if (!result->is(Opcode::kParameter)) {
          return false;
        }
        if (common != nullptr && common != value) return false;
        common = value;
        on_the_way.insert(on_the_way.end(), {result, results});
      }
      return rewriter.ReplaceUnguarded(common, on_the_way);
    }};

// For each element of a branch's argument, whether the branch reads it or has
// side effects that must wait for it.
std::vector<bool> NeededElements(const Computation* branch,
                                 const Instruction* argument,
                                 const CallGraph& call_graph) {
  std::vector<bool> needed = UsedElements(branch->parameter(0));
  if (!call_graph.HasSideEffect(branch)) return needed;
  for (size_t i = 0; i < needed.size(); ++i)
    needed[i] = needed[i] || MayOrderEffects(argument->operand(i));
  return needed;
}

bool MayNarrow(const Instruction* argument, const Instruction* parameter) {
  if (!argument->is(Opcode::kTuple) || !argument->sharding().empty() ||
      !parameter->sharding().empty() || parameter->has_control_edges())
    return false;
  for (const Instruction* user : parameter->users()) {
    if (user->has_control_edges()) return false;
  }
  return true;
}

// conditional(p, tuple(x, y), ...) => conditional(p, tuple(x), ...), where the
// branch does not read y
constexpr RuleDefinition kUnreadArguments = {
    .name = "unread-arguments",
    .roots = {Opcode::kConditional},
    .traits = Rule::kAnyShape,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      if (rewriter.layouts_fixed() || SaysMoreThanItsValue(root) ||
          rewriter.call_graph().Holds(root, CallGraph::kSendOrRecv))
        return false;
      std::vector<Instruction*> operands(root->operands().begin(),
                                         root->operands().end());
      std::vector<Computation*> branches(root->callees().begin(),
                                         root->callees().end());
      for (size_t i = 0; i < branches.size(); ++i) {
        const Computation* branch = branches[i];
        Instruction*& argument = operands[i + 1];
        if (!MayNarrow(argument, branch->parameter(0))) continue;
        const std::vector<bool> read =
            NeededElements(branch, argument, rewriter.call_graph());
        if (!absl::c_linear_search(read, false)) continue;
        const DimVector new_indices = IndicesAmongKept(read);
        const auto renumber =
            [&](Instruction* original,
                Instructions inputs) -> std::optional<Instruction*> {
          const std::optional<int64_t> element = Loop::ElementReadBy(original);
          if (!element) return std::nullopt;
          return rewriter.CopyAs(
              original, {Opcode::kGetTupleElement,
                         {},
                         inputs,
                         Properties::Of(rewriter.context(), field::kTupleIndex,
                                        new_indices[*element])});
        };
        argument = rewriter.CopyAs(
            argument,
            {Opcode::kTuple, {}, OnlyKept(argument->operands(), read)});
        branches[i] = rewriter.NewComputation(
            branch->name(), {argument->shape()},
            [&](Instructions parameters) {
              return rewriter.CopyBody(branch, parameters, nullptr, renumber);
            },
            branch);
      }
      return branches != root->callees() &&
             rewriter.ReplaceUnguarded(
                 rewriter.CopyAs(root, {Opcode::kConditional,
                                        {},
                                        operands,
                                        root->properties(),
                                        branches}));
    }};

}  // namespace

std::unique_ptr<Pass> MakeConditionalSimplifier() {
  return MakeRulePass(
      "simplify-conditional",
      MakeRules<kKnownBranch, kUnreadArguments, kCommonResult>());
}

}  // namespace hlopipe
