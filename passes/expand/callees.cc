// Instructions that only run their callee: on elements, on slices, or once.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "passes/expand/expansion.h"
#include "passes/expand/families.h"

namespace hlopipe {
namespace {

using enum Opcode;

bool InlineMap(Expansion& e) {
  return e.Finish(e.Apply(e.root()->callee(), e.Operands()));
}

bool ScanInLoop(Expansion& e) {
  const Instruction* root = e.root();
  const size_t num_carries = root->Get(field::kNumCarries);
  const size_t num_inputs = root->num_operands() - num_carries;
  const std::vector<Shape> results = e.results();
  const size_t num_outputs = results.size() - num_carries;
  const int64_t dimension = root->dimensions()[0];
  const int64_t length = e.Operand(0).dim(dimension);
  // The state is the outputs so far, and then the carries.
  Expansion::Loop loop = {"scan", length, e.Operands()};
  loop.inputs.resize(num_inputs);
  for (size_t i = 0; i < results.size(); ++i)
    loop.state.push_back(
        i < num_outputs
            ? Zeros(e.builder(), results[i])
            : ConvertElementType(e.Operand(num_inputs + i - num_outputs),
                                 results[i].type()));
  return e.Finish(e.Repeat(loop, [&](Index trip, XlaOps inputs, XlaOps state) {
    const Index index =
        root->Get(field::kIsReverse) ? trip * -1 + (length - 1) : trip;
    XlaOpVector slices;
    for (const XlaOp input : inputs)
      slices.push_back(ElementAlong(input, dimension, index));
    XlaOpVector next =
        e.Call(root->callee(), JoinOps(slices, state.last(num_carries)));
    for (size_t i = 0; i < num_outputs; ++i)
      next[i] = WithElementAlong(state[i], next[i], dimension, index);
    return next;
  }));
}

// map(x...), to_apply=f => the instructions of f, on whole arrays
constexpr RuleDefinition kInlineMap = {.name = "inline-map",
                                       .roots = {kMap},
                                       .traits = Rule::kAnyShape,
                                       .rewrite = Expand<InlineMap>};

// scan(x..., carry...) => a loop over the slices of x
constexpr RuleDefinition kScanToLoop = {.name = "scan-to-loop",
                                        .roots = {kScan},
                                        .traits = Rule::kAnyShape,
                                        .rewrite = Expand<ScanInLoop>};

// call(x...) or fusion(x...) => the instructions of its body
constexpr RuleDefinition kInline = {
    .name = "inline",
    .roots = {kCall, kFusion},
    .traits = Rule::kAnyShape | Rule::kInlines,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      return root->callee()->execution_thread() ==
                 root->parent()->execution_thread() &&
             rewriter.MayInline(root) &&
             rewriter.ReplaceUnguarded(rewriter.CopyBody(
                 root->callee(), root->operands(), /*scope=*/root));
    }};

}  // namespace

std::vector<Rule> MapExpansions() { return MakeRules<kInlineMap>(); }
std::vector<Rule> ScanExpansions() { return MakeRules<kScanToLoop>(); }
std::vector<Rule> CallExpansions() { return MakeRules<kInline>(); }

}  // namespace hlopipe
