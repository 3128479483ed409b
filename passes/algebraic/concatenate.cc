// Concatenations.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "passes/algebraic/families.h"
#include "passes/algebraic/match.h"
#include "passes/rules/definition.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;

// A chain of n concatenations would otherwise take n * n steps to flatten.
constexpr size_t kMaxFlattenedOperands = 64;

int64_t JoinedDim(const Instruction* concatenate) {
  return concatenate->dimensions()[0];
}

// concatenate(x) => x;  concatenate(x, empty, y) => concatenate(x, y)
constexpr RuleDefinition kDropEmptyPieces = {
    .name = "drop-empty-pieces",
    .roots = {kConcatenate},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const auto is_empty = [](const Instruction* piece) {
        return piece->shape().is_empty_array();
      };
      if (root->num_operands() == 1) return rewriter.Replace(root->operand(0));
      if (is_empty(root) || absl::c_none_of(root->operands(), is_empty))
        return false;
      std::vector<Instruction*> pieces(root->operands().begin(),
                                       root->operands().end());
      std::erase_if(pieces, is_empty);
      return rewriter.Replace(rewriter.Concatenate(pieces, JoinedDim(root)));
    }};

// concatenate(concatenate(x, y), z) => concatenate(x, y, z)
constexpr RuleDefinition kFlattenConcatenate = {
    .name = "flatten-concatenate",
    .roots = {kConcatenate},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const auto is_nested = [&](const Instruction* piece) {
        return IsSole(piece, kConcatenate) &&
               JoinedDim(piece) == JoinedDim(root);
      };
      if (absl::c_none_of(root->operands(), is_nested)) return false;
      std::vector<Instruction*> pieces;
      std::vector<Instruction*> nested;
      for (Instruction* piece : root->operands()) {
        if (is_nested(piece)) {
          nested.push_back(piece);
          pieces.insert(pieces.end(), piece->operands().begin(),
                        piece->operands().end());
        } else {
          pieces.push_back(piece);
        }
      }
      return pieces.size() <= kMaxFlattenedOperands &&
             rewriter.Replace(rewriter.Concatenate(pieces, JoinedDim(root)),
                              nested);
    }};

// Whether `b` is the slice that goes on along `dim` where the slice `a` ends.
bool Continues(const Instruction* a, const Instruction* b, int64_t dim) {
  if (!a->is(kSlice) || !b->is(kSlice) || a->operand(0) != b->operand(0))
    return false;
  for (int64_t i = 0; i < a->shape().rank(); ++i) {
    const SliceDim first = a->Get(field::kSlice)[i];
    const SliceDim second = b->Get(field::kSlice)[i];
    if (i != dim ? first != second
                 : first.stride != 1 || second.stride != 1 ||
                       first.limit != second.start)
      return false;
  }
  return true;
}

// concatenate(..., x[a:b], x[b:c], ...) => concatenate(..., x[a:c], ...)
constexpr RuleDefinition kJoinAdjacentSlices = {
    .name = "join-adjacent-slices",
    .roots = {kConcatenate},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const int64_t dim = JoinedDim(root);
      const Instructions old = root->operands();
      const auto continues = [&](const Instruction* a, const Instruction* b) {
        return Continues(a, b, dim);
      };
      if (absl::c_adjacent_find(old, continues) == old.end()) return false;
      std::vector<Instruction*> pieces;
      std::vector<Instruction*> joined;
      for (size_t first = 0, last = 0; first < old.size(); first = ++last) {
        while (last + 1 < old.size() && continues(old[last], old[last + 1]))
          ++last;
        if (first == last) {
          pieces.push_back(old[first]);
          continue;
        }
        const absl::Span<const SliceDim> head = old[first]->Get(field::kSlice);
        std::vector<SliceDim> slice(head.begin(), head.end());
        slice[dim].limit = old[last]->Get(field::kSlice)[dim].limit;
        pieces.push_back(rewriter.Slice(old[first]->operand(0), slice));
        joined.insert(joined.end(), old.begin() + first,
                      old.begin() + last + 1);
      }
      return rewriter.Replace(rewriter.Concatenate(pieces, dim), joined);
    }};

// concatenate(x, x, ...) => broadcast(x), where x is one element thick
constexpr RuleDefinition kConcatenateCopies = {
    .name = "concatenate-copies",
    .roots = {kConcatenate},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* x = root->operand(0);
      return x->shape().dim(JoinedDim(root)) == 1 &&
             absl::c_count(root->operands(), x) ==
                 std::ssize(root->operands()) &&
             rewriter.Replace(
                 rewriter.BroadcastSequence(x, root->shape().dims()));
    }};

// concatenate(broadcast(v), x, broadcast(v)) => pad(x, v), with one or both
constexpr RuleDefinition kConcatenateToPad = {
    .name = "concatenate-to-pad",
    .roots = {kConcatenate},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      if (root->num_operands() > 3) return false;
      const auto is_border = [](const Instruction* piece) {
        return piece->is(kBroadcast) && piece->operand(0)->shape().is_scalar();
      };
      const int64_t dim = JoinedDim(root);
      Instructions pieces = root->operands();
      absl::InlinedVector<PaddingDim, 6> padding(root->shape().rank());
      absl::InlinedVector<Instruction*, 2> borders;
      if (is_border(pieces.front())) {
        padding[dim].low = pieces.front()->shape().dim(dim);
        borders.push_back(pieces.front());
        pieces.remove_prefix(1);
      }
      if (pieces.size() == 2 && is_border(pieces.back())) {
        padding[dim].high = pieces.back()->shape().dim(dim);
        borders.push_back(pieces.back());
        pieces.remove_suffix(1);
      }
      if (pieces.size() != 1 || borders.empty()) return false;
      Instruction* value = borders.front()->operand(0);
      return AreSame(value, borders.back()->operand(0)) &&
             rewriter.Replace(rewriter.Pad(pieces[0], value, padding), borders);
    }};

}  // namespace

std::vector<Rule> ConcatenateRules() {
  return MakeRules<kDropEmptyPieces, kFlattenConcatenate, kJoinAdjacentSlices,
                   kConcatenateCopies, kConcatenateToPad>();
}

}  // namespace hlopipe::algebraic
