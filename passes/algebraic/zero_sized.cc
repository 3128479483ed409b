// Replaces arrays without elements by constants.

#include <vector>

#include "passes/algebraic/families.h"
#include "passes/rules/definition.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;

// op(...) => {}, where the result has no elements and the work no effects
constexpr RuleDefinition kEmptyResult = {
    .name = "empty-result",
    .needs_in_module =
        [](const Module& module) {
          return module.context().has_empty_arrays();
        },
    .traits = Rule::kAnyShape,
    .rewrite =
        [](Instruction* root, Rewriter& rewriter) {
          const Shape shape = root->shape();
          if (!shape.is_empty_array() || shape.is_dynamic() ||
              root->is(kConstant) || root->is(kParameter) ||
              IsBarrier(root->opcode()) ||
              rewriter.call_graph().Holds(
                  root, CallGraph::kSideEffect | CallGraph::kDeviceDependent))
            return false;
          return rewriter.Replace(rewriter.Constant(
              Literal::Uninitialized(shape.type(), shape.dims())));
        }};

}  // namespace

std::vector<Rule> ZeroSizedRules() { return MakeRules<kEmptyResult>(); }

}  // namespace hlopipe::algebraic
