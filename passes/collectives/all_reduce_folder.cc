#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/replica_groups.h"
#include "passes/collectives/collectives.h"
#include "passes/collectives/questions.h"
#include "passes/core/instruction_index.h"
#include "passes/core/rewriter.h"

namespace hlopipe {
namespace {

using collectives::Signature;
using Lists = ReplicaGroups::Lists;

// A group of `outer` sums up some groups of `inner`. It may have none of those
// twice, and two that share one must have the same ones.
std::optional<Lists> FoldLists(const Lists& inner, const Lists& outer) {
  absl::flat_hash_map<int64_t, size_t> group_of;
  for (size_t group = 0; group < inner.size(); ++group) {
    for (const int64_t id : inner[group]) group_of[id] = group;
  }
  Lists folded;
  std::vector<std::vector<size_t>> parts_of_folded;
  std::vector<std::optional<size_t>> folded_into(inner.size());
  for (const std::vector<int64_t>& group : outer) {
    std::vector<size_t> parts;
    for (const int64_t id : group) {
      const auto part = group_of.extract(id);
      if (!part) return std::nullopt;
      parts.push_back(part.mapped());
    }
    if (parts.empty()) return std::nullopt;
    absl::c_sort(parts);
    if (const std::optional<size_t> known = folded_into[parts[0]]) {
      if (parts_of_folded[*known] != parts) return std::nullopt;
      continue;
    }
    std::vector<int64_t> ids;
    for (const size_t part : parts) {
      if (std::exchange(folded_into[part], folded.size())) return std::nullopt;
      ids.insert(ids.end(), inner[part].begin(), inner[part].end());
    }
    absl::c_sort(ids);
    folded.push_back(std::move(ids));
    parts_of_folded.push_back(std::move(parts));
  }
  if (!group_of.empty()) return std::nullopt;
  return folded;
}

// Empty if they do not fold.
ReplicaGroups Fold(Context& context, ReplicaGroups inner, ReplicaGroups outer) {
  if (inner.empty() || outer.empty()) return {};
  const absl::StatusOr<Lists> first = inner.ToLists(), second = outer.ToLists();
  const std::optional<Lists> lists =
      first.ok() && second.ok() ? FoldLists(*first, *second) : std::nullopt;
  if (!lists) return {};
  // One group of all devices has a compact form.
  const int64_t count = std::ssize((*lists)[0]);
  if (lists->size() == 1 && (*lists)[0].back() == count - 1)
    return ReplicaGroups::Iota(context, 1, count, *DeviceList::Iota({count}))
        .value_or(ReplicaGroups());
  return ReplicaGroups::Of(context, *lists).value_or(ReplicaGroups());
}

class AllReduceFolder : public Pass {
 public:
  std::string_view name() const override { return "all-reduce-folder"; }

  absl::Status Run(Rewriter& rewriter) const override {
    Folds folds;
    for (const Computation* computation :
         collectives::ComputationsToRewrite(rewriter, Opcode::kAllReduce)) {
      if (computation->is_erased()) continue;
      for (Instruction* outer :
           IndexOf(rewriter).Find(computation, {Opcode::kAllReduce})) {
        while (outer != nullptr && !outer->is_erased())
          outer = Rewrite(outer, folds, rewriter);
      }
    }
    return absl::OkStatus();
  }

 private:
  using Folds = absl::flat_hash_map<std::pair<ReplicaGroups, ReplicaGroups>,
                                    ReplicaGroups>;

  static bool IsFoldable(const Instruction* value, const Rewriter& rewriter) {
    return collectives::IsPlain(value, Opcode::kAllReduce, rewriter) &&
           collectives::SimpleReduction(value) != nullptr &&
           collectives::MayReorderTerms(value, rewriter);
  }

  // Returns the new all-reduce; null if nothing was done.
  static Instruction* Rewrite(Instruction* outer, Folds& folds,
                              Rewriter& rewriter) {
    Instruction* inner = outer->operand(0);
    if (!inner->has_one_use() || !IsFoldable(outer, rewriter) ||
        !IsFoldable(inner, rewriter))
      return nullptr;
    Signature first(inner, rewriter), second(outer, rewriter);
    const std::pair both = {std::exchange(first.groups, {}),
                            std::exchange(second.groups, {})};
    if (first != second) return nullptr;
    const auto [fold, is_new] = folds.try_emplace(both);
    if (is_new)
      fold->second = Fold(rewriter.context(), both.first, both.second);
    if (fold->second.empty()) return nullptr;
    rewriter.Begin(outer);
    Instruction* folded = rewriter.Emit(
        {Opcode::kAllReduce, outer->shape(), inner->operands(),
         PropertiesBuilder(rewriter.context(), outer->properties())
             .Set(field::kReplicaGroups, fold->second)
             .Build(),
         outer->callees()});
    return rewriter.Replace(folded, {inner}) ? folded : nullptr;
  }
};

}  // namespace

std::unique_ptr<Pass> MakeAllReduceFolder() {
  return std::make_unique<AllReduceFolder>();
}

}  // namespace hlopipe
