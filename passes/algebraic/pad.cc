// Pads, and the windows that can do their work.

#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "passes/algebraic/dims.h"
#include "passes/algebraic/families.h"
#include "passes/algebraic/match.h"
#include "passes/core/analyses.h"
#include "passes/rules/definition.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;
using match::Both, match::Match, match::Op, match::Var;

bool OnlyAddsEdges(const Instruction* pad) {
  return absl::c_all_of(pad->Get(field::kPadding), [](const PaddingDim& dim) {
    return dim.low >= 0 && dim.high >= 0 && dim.interior == 0;
  });
}

// pad(x, v) => x or slice(x), where it adds nothing
constexpr RuleDefinition kPadToSlice = {
    .name = "pad-to-slice",
    .roots = {kPad},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      if (root->shape().is_empty_array()) return false;
      Instruction* x = root->operand(0);
      absl::InlinedVector<SliceDim, 6> slice;
      for (const auto [low, high, interior] : root->Get(field::kPadding)) {
        const int64_t size = x->shape().dim(std::ssize(slice));
        if (low > 0 || high > 0 || (interior > 0 && size > 1)) return false;
        slice.push_back({-low, size + high});
      }
      return rewriter.Replace(rewriter.Slice(x, slice));
    }};

// pad(empty, v), pad(broadcast(v), v) => broadcast(v)
constexpr RuleDefinition kPadOfPadding = {
    .name = "pad-of-padding",
    .roots = {kPad},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* x = root->operand(0);
      Instruction* value = root->operand(1);
      const bool repeats = x->is(kBroadcast) && AreSame(x->operand(0), value);
      return (repeats || x->shape().is_empty_array()) &&
             rewriter.Replace(rewriter.Broadcast(value, root->shape().dims()),
                              Instructions(&x, repeats ? 1 : 0));
    }};

// pad(pad(x, v), v) => pad(x, v)
constexpr RuleDefinition kPadOfPad = {
    .name = "pad-of-pad",
    .roots = {kPad},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, v, inner;
      const auto matched =
          Match(root, Op(kPad, Both(inner, Op(kPad, x, v)), v));
      if (!matched || !OnlyAddsEdges(root)) return false;
      absl::InlinedVector<PaddingDim, 6> padding;
      for (const auto [low, high, interior] : inner->Get(field::kPadding)) {
        // Elements that the inner pad cuts off would reappear.
        if (low < 0 || high < 0) return false;
        const PaddingDim more = root->Get(field::kPadding)[padding.size()];
        padding.push_back({low + more.low, high + more.high, interior});
      }
      return rewriter.Replace(rewriter.Pad(x, root->operand(1), padding),
                              matched.absorbed());
    }};

// Lets the root's window, which slides along `dims`, pad its first operand.
bool PadInWindow(Instruction* root, Rewriter& rewriter, Dims dims) {
  Instruction* pad = root->operand(0);
  if (!OnlyAddsEdges(pad) || pad->operand(0)->shape().is_empty_array())
    return false;
  const absl::Span<const WindowDim> old = root->Get(field::kWindow);
  std::vector<WindowDim> window(old.begin(), old.end());
  for (int64_t dim = 0; dim < pad->shape().rank(); ++dim) {
    const PaddingDim padding = pad->Get(field::kPadding)[dim];
    if (padding == PaddingDim{}) continue;
    const int64_t i = PositionOf(dims, dim);
    if (i < 0 || window[i].base_dilation != 1) return false;
    window[i].padding_low += padding.low;
    window[i].padding_high += padding.high;
  }
  Instruction* const operands[] = {pad->operand(0), root->operand(1)};
  InstructionSpec spec = root->spec();
  spec.operands = operands;
  spec.properties = PropertiesBuilder(rewriter.context(), spec.properties)
                        .Set(field::kWindow, window)
                        .Build();
  return rewriter.Replace(rewriter.Emit(spec), {pad});
}

// reduce-window(pad(x, v), v) => reduce-window(x, v), where v is the identity
constexpr RuleDefinition kPadIntoReduceWindow = {
    .name = "pad-into-reduce-window",
    .roots = {kReduceWindow},
    .may_change = kOrderOfTerms,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Var x, v;
      if (!Match(root, Op(kReduceWindow, Op(kPad, x, v), v))) return false;
      const std::optional<Opcode> opcode = ReducerOpcode(root->callee());
      return opcode && IsIdentityOf(*opcode, v) &&
             PadInWindow(root, rewriter, Sequence(x->shape().rank()));
    }};

bool IsKnownFinite(const Instruction* value) {
  if (IsDiscrete(value->type())) return true;
  const Literal* literal = ConstantOf(value);
  if (literal == nullptr || !IsFloat(value->type())) return false;
  const int64_t count = literal->is_splat() ? 1 : literal->element_count();
  for (int64_t i = 0; i < count; ++i) {
    if (!std::isfinite(literal->GetDouble(i))) return false;
  }
  return true;
}

// convolution(pad(x, 0), k) => convolution(x, k), where k is finite: a backend
// may skip a window's padding, and so never make 0 * inf.
constexpr RuleDefinition kPadIntoConvolution = {
    .name = "pad-into-convolution",
    .roots = {kConvolution},
    .may_change = kOrderOfTerms,
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const Instruction* pad = root->operand(0);
      return pad->is(kPad) && IsSplatOf(pad->operand(1), 0) &&
             IsKnownFinite(root->operand(1)) &&
             PadInWindow(root, rewriter,
                         root->Get(field::kDimLabels).input.subspan(2));
    }};

// The one dimension in which two pads differ, if there is just one.
std::optional<int64_t> DifferingDim(const Instruction* a,
                                    const Instruction* b) {
  std::optional<int64_t> found;
  for (int64_t dim = 0; dim < a->shape().rank(); ++dim) {
    if (a->Get(field::kPadding)[dim] == b->Get(field::kPadding)[dim]) continue;
    if (found) return std::nullopt;
    found = dim;
  }
  return found;
}

// pad(x, 0) + pad(y, 0) => pad(concatenate(x, y), 0), where y starts as x ends
constexpr RuleDefinition kSumOfPads = {
    .name = "sum-of-pads",
    .roots = {kAdd},
    .needs_operand = {kPad},
    .may_change = kSignOfZero,
    .rewrite = [](Instruction* root, Rewriter& rewriter, Analyses& analyses) {
      Instruction* first = root->operand(0);
      Instruction* second = root->operand(1);
      for (const Instruction* pad : {first, second}) {
        if (!IsSole(pad, kPad) || !IsSplatOf(pad->operand(1), 0) ||
            !OnlyAddsEdges(pad))
          return false;
      }
      const std::optional<int64_t> dim = DifferingDim(first, second);
      if (!dim) return false;
      const auto edges = [&](const Instruction* pad) {
        return pad->Get(field::kPadding)[*dim];
      };
      if (edges(first).low > edges(second).low) std::swap(first, second);
      if (edges(first).high + edges(second).low != root->shape().dim(*dim) ||
          !analyses.MayChangeSignOfZero())
        return false;
      const absl::Span<const PaddingDim> old = first->Get(field::kPadding);
      std::vector<PaddingDim> padding(old.begin(), old.end());
      padding[*dim].high = edges(second).high;
      Instruction* joined =
          rewriter.Concatenate({first->operand(0), second->operand(0)}, *dim);
      return rewriter.Replace(rewriter.Pad(joined, first->operand(1), padding),
                              root->operands());
    }};

}  // namespace

std::vector<Rule> PadRules() {
  return MakeRules<kPadToSlice, kPadOfPadding, kPadOfPad, kSumOfPads,
                   kPadIntoReduceWindow, kPadIntoConvolution>();
}

}  // namespace hlopipe::algebraic
