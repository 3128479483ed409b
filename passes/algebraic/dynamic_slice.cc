// Dynamic slices and updates. Their starts are clamped to fit.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "passes/algebraic/families.h"
#include "passes/algebraic/integer_range.h"
#include "passes/algebraic/match.h"
#include "passes/rules/definition.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;

// The part of its first operand that a dynamic slice reads or an update writes.
struct Region {
  explicit Region(const Instruction* access)
      : bounds(access->operand(0)->shape().dims()),
        sizes((access->is(kDynamicSlice) ? access : access->operand(1))
                  ->shape()
                  .dims()),
        starts(access->operands().subspan(access->is(kDynamicSlice) ? 1 : 2)) {}

  // Whether each start is an operand of its own. HLO also allows one vector.
  bool HasScalarStarts() const {
    return starts.size() == sizes.size() &&
           (starts.empty() || starts[0]->shape().is_scalar());
  }

  std::optional<int64_t> KnownStart(size_t dim) const {
    const int64_t last = bounds[dim] - sizes[dim];
    if (last == 0) return 0;
    if (!HasScalarStarts() || starts[dim]->literal() == nullptr)
      return std::nullopt;
    return static_cast<int64_t>(
        std::clamp<absl::int128>(RangeOf(starts[dim]).low, 0, last));
  }

  std::optional<DimVector> KnownStarts() const {
    DimVector known;
    for (size_t dim = 0; dim < sizes.size(); ++dim) {
      const std::optional<int64_t> start = KnownStart(dim);
      if (!start) return std::nullopt;
      known.push_back(*start);
    }
    return known;
  }

  bool IsSameAs(const Region& other) const {
    return bounds == other.bounds && sizes == other.sizes &&
           absl::c_equal(starts, other.starts, AreSame);
  }

  Dims bounds;
  Dims sizes;
  Instructions starts;
};

// dynamic-slice(x, constants) => slice(x)
constexpr RuleDefinition kKnownDynamicSlice = {
    .name = "known-dynamic-slice",
    .roots = {kDynamicSlice},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      const Region region(root);
      const std::optional<DimVector> starts = region.KnownStarts();
      if (!starts) return false;
      absl::InlinedVector<SliceDim, 6> slice;
      for (int64_t start : *starts)
        slice.push_back({start, start + region.sizes[slice.size()]});
      return rewriter.Replace(rewriter.Slice(root->operand(0), slice));
    }};

// dynamic-slice(broadcast(x)) => broadcast(x), or else broadcast of x's slice
constexpr RuleDefinition kDynamicSliceOfBroadcast = {
    .name = "dynamic-slice-of-broadcast",
    .roots = {kDynamicSlice},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* broadcast = root->operand(0);
      if (!broadcast->is(kBroadcast)) return false;
      const Region region(root);
      const Dims mapping = broadcast->dimensions();
      const DimVector sizes = Pick(region.sizes, mapping);
      Instruction* x = broadcast->operand(0);
      if (sizes != x->shape().dims()) {
        if (!broadcast->has_one_use() || !region.HasScalarStarts())
          return false;
        std::vector<Instruction*> starts;
        for (int64_t dim : mapping) starts.push_back(region.starts[dim]);
        x = rewriter.DynamicSlice(x, starts, sizes);
      }
      return rewriter.Replace(rewriter.Broadcast(x, region.sizes, mapping),
                              {broadcast});
    }};

// dynamic-slice(dynamic-update-slice(x, u, i), i) => u
constexpr RuleDefinition kReadWhatWasWritten = {
    .name = "read-what-was-written",
    .roots = {kDynamicSlice},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* write = root->operand(0);
      return write->is(kDynamicUpdateSlice) &&
             Region(root).IsSameAs(Region(write)) &&
             rewriter.Replace(write->operand(1), {write});
    }};

// dynamic-update-slice(x, u, i) => u if that covers x, and x if it is empty
constexpr RuleDefinition kTrivialUpdate = {
    .name = "trivial-update",
    .roots = {kDynamicUpdateSlice},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* update = root->operand(1);
      if (update->shape().dims() == root->shape().dims())
        return rewriter.Replace(update);
      return update->shape().is_empty_array() &&
             rewriter.Replace(root->operand(0));
    }};

// dynamic-update-slice(x, dynamic-slice(x, i), i) => x
constexpr RuleDefinition kWriteWhatWasRead = {
    .name = "write-what-was-read",
    .roots = {kDynamicUpdateSlice},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* read = root->operand(1);
      return read->is(kDynamicSlice) && read->operand(0) == root->operand(0) &&
             Region(root).IsSameAs(Region(read)) &&
             rewriter.Replace(root->operand(0), {read});
    }};

// dynamic-update-slice(dynamic-update-slice(x, u, i), v, i) =>
// dynamic-update-slice(x, v, i)
constexpr RuleDefinition kOverwrite = {
    .name = "overwrite",
    .roots = {kDynamicUpdateSlice},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* first = root->operand(0);
      return IsSole(first, kDynamicUpdateSlice) &&
             Region(root).IsSameAs(Region(first)) &&
             rewriter.Replace(
                 rewriter.DynamicUpdateSlice(
                     first->operand(0), root->operand(1), Region(root).starts),
                 {first});
    }};

// dynamic-update-slice(broadcast(v), u, constants) => pad(u, v)
constexpr RuleDefinition kUpdateToPad = {
    .name = "update-to-pad",
    .roots = {kDynamicUpdateSlice},
    .rewrite = [](Instruction* root, Rewriter& rewriter) {
      Instruction* background = root->operand(0);
      if (!background->is(kBroadcast) ||
          !background->operand(0)->shape().is_scalar())
        return false;
      const Region region(root);
      const std::optional<DimVector> starts = region.KnownStarts();
      if (!starts) return false;
      absl::InlinedVector<PaddingDim, 6> padding;
      for (int64_t start : *starts) {
        const size_t dim = padding.size();
        padding.push_back(
            {start, region.bounds[dim] - region.sizes[dim] - start});
      }
      return rewriter.Replace(
          rewriter.Pad(root->operand(1), background->operand(0), padding),
          {background});
    }};

}  // namespace

std::vector<Rule> DynamicSliceRules() {
  return MakeRules<kKnownDynamicSlice, kDynamicSliceOfBroadcast,
                   kReadWhatWasWritten, kTrivialUpdate, kWriteWhatWasRead,
                   kOverwrite, kUpdateToPad>();
}

}  // namespace hlopipe::algebraic
