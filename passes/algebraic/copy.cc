// Instructions that only wrap a value or an operation.

#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "passes/algebraic/families.h"
#include "passes/algebraic/replace.h"
#include "passes/layout/moves.h"
#include "passes/rules/definition.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;

// copy(x) => x, before layout assignment
constexpr RuleDefinition kIdentityCopy = {
    .name = "identity-copy",
    .roots = {kCopy},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      return !rewriter.layouts_fixed() &&
             root->shape() == root->operand(0)->shape() &&
             rewriter.Replace(root->operand(0));
    }};

// copy(copy(x)) => copy(x) or x, where both only change the order in memory
constexpr RuleDefinition kMergeCopies = {
    .name = "merge-copies",
    .roots = {kCopy},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* inner = root->operand(0);
      // At a later stage they may be there for their buffers.
      if (rewriter.stage() != Stage::kLaidOut || !inner->is(kCopy) ||
          !ChangesOnlyOrder(root) || !ChangesOnlyOrder(inner))
        return false;
      Instruction* x = inner->operand(0);
      return rewriter.Replace(x->shape() == root->shape()
                                  ? x
                                  : rewriter.Emit({kCopy, root->shape(), {x}}),
                              {inner});
    }};

// bitcast(x) => x, with its own shape and layout
constexpr RuleDefinition kBitcastToItself = {
    .name = "bitcast-to-itself",
    .roots = {kBitcast},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      return root->shape() == root->operand(0)->shape() &&
             rewriter.Replace(root->operand(0));
    }};

// bitcast(bitcast(x)) => bitcast(x), and so for a reshape or a transpose that
// moves no bytes
constexpr RuleDefinition kMergeBitcasts = {
    .name = "merge-bitcasts",
    .roots = {kBitcast, kReshape, kTranspose},
    .needs_operand = {kBitcast},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* inner = root->operand(0);
      // Between types, a narrow one may not hold all bits.
      return inner->is(kBitcast) && inner->type() == root->type() &&
             (root->is(kBitcast) || MovesNoBytes(root)) &&
             rewriter.Replace(
                 rewriter.Emit({kBitcast, root->shape(), inner->operands()}),
                 {inner});
    }};

// map(x, y), to_apply=op => op(x, y)
constexpr RuleDefinition kMapToElementwise = {
    .name = "map-to-elementwise",
    .roots = {kMap},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const Computation* body = root->callee();
      Instruction* op = body->root();
      if (body->size() != body->parameters().size() + 1 ||
          !IsElementwise(op->opcode()) || !root->shape().is_array() ||
          rewriter.layouts_fixed() || op->has_control_edges())
        return false;
      absl::InlinedVector<Instruction*, 3> operands;
      for (const Instruction* parameter : op->operands())
        operands.push_back(
            root->operand(parameter->Get(field::kParameterNumber)));
      return rewriter.Replace(rewriter.Copy(op, operands, /*scope=*/root));
    }};

// sort(x) => x, along a dimension without two elements to order
constexpr RuleDefinition kSortOfOne = {
    .name = "sort-of-one",
    .roots = {kSort},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* x = root->operand(0);
      return x->shape().dim(root->dimensions()[0]) <= 1 &&
             rewriter.Replace(root->shape().is_tuple()
                                  ? rewriter.Tuple(root->operands())
                                  : x);
    }};

// get-dimension-size(x) => constant, where the size is static
constexpr RuleDefinition kStaticSize = {
    .name = "static-size",
    .roots = {kGetDimensionSize},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const int64_t size = root->operand(0)->shape().dim(root->dimensions()[0]);
      return ReplaceBySplat(rewriter, Literal::FromInt(root->type(), size));
    }};

}  // namespace

std::vector<Rule> CopyRules() {
  return MakeRules<kIdentityCopy, kMergeCopies, kBitcastToItself,
                   kMergeBitcasts, kMapToElementwise, kSortOfOne,
                   kStaticSize>();
}

}  // namespace hlopipe::algebraic
