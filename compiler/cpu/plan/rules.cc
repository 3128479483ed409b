#include "compiler/cpu/plan/rules.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "compiler/cpu/plan/lapack.h"
#include "compiler/cpu/plan/library.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ops/algebra.h"
#include "hlo/ops/dot.h"
#include "hlo/ops/reduction.h"
#include "hlo/ops/window.h"
#include "passes/core/match.h"
#include "passes/core/rewriter.h"
#include "passes/rules/definition.h"

namespace hlopipe::cpu_internal {
namespace {

using enum Opcode;
using match::Both, match::Either, match::Match, match::Op, match::Where;

bool IsForLibrary(const Instruction* instruction) {
  return (!instruction->is(kDot) && !instruction->is(kConvolution)) ||
         IsLargeProduct(instruction);
}

// op(narrow operands) => convert(op(f32 operands)), and likewise for mixed
// types
constexpr RuleDefinition kWidenForLibrary = {
    .name = "widen-for-library",
    .roots = {kDot, kConvolution, kCholesky, kTriangularSolve},
    .traits = Rule::kAnyShape,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const auto is_inexact = [](const Instruction* value) {
        return IsFloat(ComponentType(value->type()));
      };
      if (!is_inexact(root) || !absl::c_all_of(root->operands(), is_inexact) ||
          !IsForLibrary(root))
        return false;
      ElementType type =
          BitWidth(root->type()) < 32 ? ElementType::kF32 : root->type();
      for (const Instruction* operand : root->operands()) {
        if (BitWidth(operand->type()) > BitWidth(type)) type = operand->type();
      }
      const auto has_type = [&](const Instruction* value) {
        return value->type() == type;
      };
      if (has_type(root) && absl::c_all_of(root->operands(), has_type))
        return false;
      std::vector<Instruction*> operands;
      for (Instruction* operand : root->operands())
        operands.push_back(rewriter.Convert(operand, type));
      return rewriter.Replace(rewriter.Convert(
          rewriter.EmitLike(root, operands,
                            root->shape().WithElementType(type)),
          root->type()));
    }};

// dot(a, b) => dot(transpose(a), transpose(b)), with the dimensions in the
// order batch, free, contracting
constexpr RuleDefinition kTransposeForLibrary = {
    .name = "transpose-for-library",
    .roots = {kDot},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      if (!IsFloat(ComponentType(root->type())) || !IsLargeProduct(root) ||
          AsLibraryCall(root))
        return false;
      PropertiesBuilder properties(rewriter.context(), root->properties());
      const auto in_order = [&](size_t side) {
        const DotOperand operand(root, side);
        const int64_t batch = std::ssize(operand.batch);
        properties.Set(DotRoles::kBatchFields[side], Sequence(batch))
            .Set(DotRoles::kContractingFields[side],
                 Sequence(std::ssize(operand.contracting),
                          batch + std::ssize(operand.free)));
        return rewriter.Transpose(
            operand.value,
            JoinDims({operand.batch, operand.free, operand.contracting}));
      };
      Instruction* lhs = in_order(0);
      Instruction* rhs = in_order(1);
      return (lhs != root->operand(0) || rhs != root->operand(1)) &&
             rewriter.Replace(rewriter.Emit(
                 {kDot, root->shape(), {lhs, rhs}, properties.Build()}));
    }};

// convolution(x, k) that crops x or reverses k =>
// convolution(pad(x), reverse(k)). The runtime crops an input that it dilates.
constexpr RuleDefinition kPadForLibrary = {
    .name = "pad-for-library",
    .roots = {kConvolution},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      if (root->type() != ElementType::kF32 || !IsLargeProduct(root))
        return false;
      const ConvolutionView convolution(root);
      const absl::Span<const WindowDim> given = convolution.window().dims();
      std::vector<WindowDim> window(given.begin(), given.end());
      std::vector<PaddingDim> padding(convolution.input_shape().rank());
      DimVector reversed;
      for (size_t d = 0; d < window.size(); ++d) {
        WindowDim& dim = window[d];
        if (std::exchange(dim.reversed, 0))
          reversed.push_back(convolution.kernel().spatial[d]);
        if (!convolution.window().DilatesInput() &&
            std::min(dim.padding_low, dim.padding_high) < 0)
          padding[convolution.input().spatial[d]] = {
              std::exchange(dim.padding_low, 0),
              std::exchange(dim.padding_high, 0)};
      }
      if (absl::c_equal(window, given)) return false;
      Instruction* zero =
          rewriter.Constant(Literal::FromInt(root->operand(0)->type(), 0));
      return rewriter.Replace(rewriter.Emit(
          {kConvolution,
           root->shape(),
           {rewriter.Pad(root->operand(0), zero, padding),
            rewriter.Reverse(root->operand(1), reversed)},
           PropertiesBuilder(rewriter.context(), root->properties())
               .Set(field::kWindow, window)
               .Build()}));
    }};

// convolution(x, k) that pads x => convolution(pad(x), k), for a loop that then
// need not ask where it is
constexpr RuleDefinition kPadFilter = {
    .name = "pad-filter",
    .roots = {kConvolution},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const ConvolutionView convolution(root);
      Instruction* input = root->operand(0);
      if (!IsFilter(root) || input->shape().is_empty_array()) return false;
      const absl::Span<const WindowDim> given = convolution.window().dims();
      std::vector<WindowDim> window(given.begin(), given.end());
      std::vector<PaddingDim> padding(input->shape().rank());
      for (size_t d = 0; d < window.size(); ++d) {
        const int64_t spatial = convolution.input().spatial[d];
        if (std::max(window[d].padding_low, window[d].padding_high) >
            input->shape().dim(spatial))
          return false;
        padding[spatial] = {std::exchange(window[d].padding_low, 0),
                            std::exchange(window[d].padding_high, 0)};
      }
      if (absl::c_equal(window, given)) return false;
      Instruction* zero = rewriter.Constant(Literal::FromInt(input->type(), 0));
      return rewriter.Replace(rewriter.Emit(
          {kConvolution,
           root->shape(),
           {rewriter.Pad(input, zero, padding), root->operand(1)},
           PropertiesBuilder(rewriter.context(), root->properties())
               .Set(field::kWindow, window)
               .Build()}));
    }};

// Whether only get-tuple-elements use it, and none of them for these elements.
bool LeavesUnused(const Instruction* tuple, Dims elements) {
  for (const Instruction* user : tuple->users()) {
    if (!user->is(kGetTupleElement) ||
        absl::c_linear_search(elements, user->Get(field::kTupleIndex)))
      return false;
  }
  return !tuple->is_root();
}

// svd(x) without vectors => the same, with no room for them. JAX asks for full
// ones, which dwarf a tall matrix.
constexpr RuleDefinition kDropSingularVectors = {
    .name = "drop-singular-vectors",
    .roots = {kCustomCall},
    .traits = Rule::kAnyShape,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      if (!GivesOnlySingularValues(root) || !LeavesUnused(root, {2, 3}) ||
          root->shape().element(2).is_empty_array())
        return false;
      std::vector<Shape> shapes(root->shape().elements().begin(),
                                root->shape().elements().end());
      for (const int i : {2, 3}) {
        DimVector dims(shapes[i].dims().begin(), shapes[i].dims().end());
        dims.end()[i == 2 ? -1 : -2] = 0;
        shapes[i] = Shape::Array(rewriter.context(), shapes[i].type(), dims);
      }
      return rewriter.ReplaceElements(
          rewriter.EmitLike(root, root->operands(),
                            Shape::Tuple(rewriter.context(), shapes)),
          {0, 1, -1, -1, 4});
    }};

// Whether it is the reducer of JAX's argmax (`order` is kGt) or argmin (kLt),
// which takes a NaN for the extreme, and of equals the first.
bool FindsExtreme(const Computation* reducer, Direction order) {
  const auto parameter = [=](size_t number) {
    return Where([=](const Instruction* value) {
      return value == reducer->parameter(number);
    });
  };
  const auto compares = [=](size_t lhs, Direction direction, size_t rhs) {
    return Where([=](const Instruction* value) {
      return value->is(kCompare) &&
             value->operand(0) == reducer->parameter(lhs) &&
             value->operand(1) == reducer->parameter(rhs) &&
             value->Get(field::kDirection) == direction &&
             value->Get(field::kComparisonType) != ComparisonType::kTotalOrder;
    });
  };
  const bool has_nans = IsFloat(reducer->parameter(0)->type());
  const auto wins =
      Either(Op(kOr, compares(0, order, 2), compares(0, Direction::kNe, 0)),
             Both(compares(0, order, 2),
                  Where([=](const Instruction*) { return !has_nans; })));
  const auto is_first =
      Op(kAnd, compares(0, Direction::kEq, 2), compares(1, Direction::kLt, 3));
  return static_cast<bool>(Match(
      reducer->root(),
      Op(kTuple, Op(kSelect, wins, parameter(0), parameter(2)),
         Op(kSelect, Op(kOr, wins, is_first), parameter(1), parameter(3)))));
}

Instruction* ReduceBy(Opcode opcode, Instruction* input, Dims dimensions,
                      Rewriter& rewriter) {
  Instruction* identity =
      rewriter.Constant(*IdentityElement(opcode, input->type()));
  return rewriter.Reduce(
      input, identity, dimensions,
      rewriter.NewComputation(
          Name(opcode), {identity->shape(), identity->shape()},
          [&](Instructions pair) {
            return rewriter.Binary(opcode, pair[0], pair[1]);
          }));
}

// argmax(x) along rows => min(iota where x is max(x) or NaN), and likewise
// argmin. Both of these reductions are vectorized.
constexpr RuleDefinition kSplitArgmax = {
    .name = "split-argmax",
    .roots = {kReduce},
    .traits = Rule::kAnyShape,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      constexpr int64_t kLeastLength = 16, kLeastCount = 1 << 10;
      if (root->num_operands() != 4 || root->dimensions().size() != 1)
        return false;
      Instruction *x = root->operand(0), *iota = root->operand(1);
      const Shape shape = x->shape();
      const int64_t d = root->dimensions()[0];
      const Computation* reducer = root->callee();
      const bool is_max = FindsExtreme(reducer, Direction::kGt);
      const Opcode fold = is_max ? kMaximum : kMinimum;
      if (d != LastLongDimension(shape) || shape.dim(d) < kLeastLength ||
          shape.dim(d) >> 31 != 0 || shape.element_count() < kLeastCount ||
          (!is_max && !FindsExtreme(reducer, Direction::kLt)) ||
          !(IsFloat(x->type()) || IsInteger(x->type())) ||
          reducer->parameter(0)->type() != x->type() ||
          reducer->parameter(2)->type() != x->type() ||
          !IdentityElement(fold, x->type()) || !iota->is(kIota) ||
          iota->Get(field::kIotaDimension) != d || !IsInteger(iota->type()) ||
          BitWidth(iota->type()) < 32 ||
          !IsIdentityOf(fold, root->operand(2)) ||
          !IsSplatOf(root->operand(3), 0) || !LeavesUnused(root, {0}))
        return false;
      Instruction* extreme =
          rewriter.Broadcast(ReduceBy(fold, x, {d}, rewriter), shape.dims(),
                             ReductionView(root).kept_dims());
      Instruction* is_extreme =
          rewriter.Binary(kOr, rewriter.Compare(Direction::kEq, x, extreme),
                          rewriter.Compare(Direction::kNe, x, x));
      Instruction* index = ReduceBy(
          kMinimum,
          rewriter.Select(
              is_extreme, rewriter.Iota(iota->shape(), d),
              rewriter.Splat(iota->shape(), static_cast<double>(shape.dim(d)))),
          {d}, rewriter);
      return rewriter.ReplaceElements(rewriter.Tuple({index}), {-1, 0});
    }};

// reduce(x) to few elements => reduce(reduce(reshape(x))), with many in
// between, since threads divide a reduction among them by its results.
constexpr RuleDefinition kSplitReduction = {
    .name = "split-reduction",
    .roots = {kReduce},
    .may_change = kOrderOfTerms,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      constexpr int64_t kParts = 64, kLeastSteps = 1 << 13;
      if (root->num_operands() != 2 || root->dimensions().empty() ||
          root->shape().is_empty_array())
        return false;
      Instruction* input = root->operand(0);
      const int64_t split = std::ranges::min(root->dimensions());
      const int64_t steps =
          input->shape().element_count() / root->shape().element_count();
      // Partial sums in a narrow type would be rounded.
      if (steps < kLeastSteps || input->shape().element_count() < 1 << 18 ||
          IsNarrowFloat(root->type()) || input->type() != root->type() ||
          CheckedElementCount(input->shape().dims().first(split)) > 1)
        return false;
      int64_t parts = kParts;
      while (input->shape().dim(split) % parts != 0) --parts;
      const std::optional<Opcode> reducer = ReducerOpcode(root->callee());
      const std::optional<Literal> identity =
          reducer ? IdentityElement(*reducer, root->type()) : std::nullopt;
      if (parts == 1 || !identity) return false;

      DimVector dims(input->shape().dims().begin(),
                     input->shape().dims().end()),
          reduced;
      dims[split] /= parts;
      dims.insert(dims.begin(), parts);
      for (int64_t d : root->dimensions()) reduced.push_back(d + 1);
      Instruction* partial = rewriter.Reduce(rewriter.Reshape(input, dims),
                                             rewriter.Constant(*identity),
                                             reduced, root->callee());
      return rewriter.Replace(
          rewriter.Reduce(partial, root->operand(1), {0}, root->callee()));
    }};

// concatenate(many) => concatenate(concatenate(some), ...), so that the
// operands can be fused instead of being a kernel each
constexpr RuleDefinition kSplitConcatenate = {
    .name = "split-concatenate",
    .roots = {kConcatenate},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      constexpr size_t kMaxOperands = 64;
      if (root->num_operands() <= kMaxOperands) return false;
      const int64_t dimension = root->dimensions()[0];
      std::vector<Instruction*> parts;
      for (size_t i = 0; i < root->num_operands(); i += kMaxOperands)
        parts.push_back(rewriter.Concatenate(
            root->operands().subspan(i, kMaxOperands), dimension));
      return rewriter.Replace(rewriter.Concatenate(parts, dimension));
    }};

// f(b), g(b) => f(b'), g(b), where b is a broadcast or an iota
constexpr RuleDefinition kCopyBroadcast = {
    .name = "copy-broadcast",
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      if (!IsElementwise(root->opcode())) return false;
      for (size_t i = 0; i < root->num_operands(); ++i) {
        Instruction* operand = root->operand(i);
        if ((operand->is(kBroadcast) || operand->is(kIota)) &&
            !operand->has_one_use() && !rewriter.IsPinned(operand))
          return rewriter.ReplaceOperand(
              i, rewriter.Copy(operand, operand->operands()));
      }
      return false;
    }};

// reshape(x) => bitcast(x)
constexpr RuleDefinition kAliasReshape = {
    .name = "alias-reshape",
    .roots = {kReshape},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      return root->type() == root->operand(0)->type() &&
             rewriter.Replace(
                 rewriter.Emit({kBitcast, root->shape(), root->operands()}));
    }};

// broadcast(constant) => constant, for a kernel, which holds it in a register.
// Any other user would have it written out in the object.
constexpr RuleDefinition kSplatBroadcast = {
    .name = "splat-broadcast",
    .roots = {kBroadcast},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const Literal* literal = root->operand(0)->literal();
      return literal != nullptr && root->operand(0)->shape().is_scalar() &&
             literal->type() == root->type() && !root->is_root() &&
             root->has_one_use() &&
             IsElementwise(root->first_use()->user()->opcode()) &&
             rewriter.Replace(
                 rewriter.Constant(literal->Splat(root->shape().dims())));
    }};

}  // namespace

std::unique_ptr<Pass> MakeCanonicalizer() {
  return MakeRulePass(
      "cpu-canonicalizer",
      MakeRules<kWidenForLibrary, kTransposeForLibrary, kPadForLibrary,
                kPadFilter, kDropSingularVectors, kSplitArgmax, kSplitReduction,
                kSplitConcatenate>());
}

std::unique_ptr<Pass> MakeBroadcastCopier() {
  return MakeRulePass("cpu-broadcast-copier", MakeRules<kCopyBroadcast>());
}

std::unique_ptr<Pass> MakeLeftoverRemover() {
  return MakeRulePass("cpu-leftover-remover",
                      MakeRules<kAliasReshape, kSplatBroadcast>());
}

bool IsNarrowFloat(ElementType type) {
  return IsFloat(type) && BitWidth(type) < 32;
}

}  // namespace hlopipe::cpu_internal
