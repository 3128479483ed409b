#include "passes/memory/space_choice.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "passes/schedule/heap.h"

namespace hlopipe {
namespace {

// A block that fills a space may rest there this many steps for each access,
// and a smaller one longer in proportion.
constexpr double kMaxIdleSteps = 32;

// A number for each step, and the largest in any range of steps.
class StepMaxima {
 public:
  explicit StepMaxima(size_t steps) : steps_(steps), tree_(2 * steps) {}

  void Add(size_t step, double amount) {
    size_t node = steps_ + step;
    for (tree_[node] += amount; node > 1; node /= 2)
      tree_[node / 2] = std::max(tree_[node], tree_[node ^ 1]);
  }

  double Largest(size_t first, size_t last) const {
    double largest = 0;
    for (size_t low = steps_ + first, high = steps_ + last + 1; low < high;
         low /= 2, high /= 2) {
      if (low % 2 == 1) largest = std::max(largest, tree_[low++]);
      if (high % 2 == 1) largest = std::max(largest, tree_[--high]);
    }
    return largest;
  }

 private:
  size_t steps_;
  std::vector<double> tree_;
};

// Fills one space. It makes the very requests of a Heap that Pack will make
// once the copies are there, so what fits here fits there.
class Filler {
 public:
  Filler(const Timeline& timeline, const SpaceDemands& demands,
         const MemorySpace& space, std::vector<int64_t> spaces_of_blocks)
      : timeline_(timeline),
        blocks_(timeline.blocks()),
        space_(space),
        heap_(space.alignment),
        reserved_(timeline.steps().size()),
        spaces_(std::move(spaces_of_blocks)),
        offsets_(blocks_.size()),
        is_needed_elsewhere_(blocks_.size()) {
    for (const Demand& need : demands.needs) {
      if (need.space != space.number) {
        is_needed_elsewhere_[need.block] = true;
      } else if (spaces_[need.block] != space.number) {
        needs_.push_back(&need);
        needs_by_block_[need.block].push_back(&need);
        Reserve(need, 1);
      }
    }
    for (size_t i = 0; i < blocks_.size(); ++i) {
      if (spaces_[i] == space.number) ReserveFixed(blocks_[i], 1);
    }
  }

  // Blocks that may lie anywhere get at most that share of the space. Returns
  // whether all fits.
  bool Fill(double share) {
    room_ = share * static_cast<double>(space_.capacity);
    timeline_.Sweep([&](int32_t block) { Begin(block); },
                    [&](int64_t time) { EndStep(time); },
                    [&](int32_t block) {
                      if (spaces_[block] == space_.number)
                        heap_.Free(offsets_[block], blocks_[block].bytes);
                    });
    return heap_.size() <= space_.capacity;
  }

  std::vector<int64_t> TakeSpaces() { return std::move(spaces_); }

 private:
  int64_t TimeOf(const Demand& need) const {
    return timeline_.TimeOf(need.instruction);
  }
  void Reserve(const Demand& need, double sign) {
    reserved_.Add(TimeOf(need),
                  sign * static_cast<double>(heap_.Aligned(need.bytes)));
  }
  void ReserveFixed(const Block& block, double sign) {
    reserved_.Add(block.first,
                  sign * static_cast<double>(heap_.Aligned(block.bytes)));
  }

  void Begin(int32_t i) {
    const Block& block = blocks_[i];
    MakeCopies(block.first, /*up_to_result=*/i);
    if (spaces_[i] == space_.number) {
      ReserveFixed(block, -1);
    } else if (spaces_[i] != kAnySpace || !Admit(i)) {
      return;
    }
    spaces_[i] = space_.number;
    offsets_[i] = heap_.Allocate(block.bytes);
  }

  bool Admit(int32_t i) {
    const Block& block = blocks_[i];
    const double idle_steps = static_cast<double>(block.last - block.first) /
                              static_cast<double>(block.reads + block.writes);
    if (block.kind != Block::Kind::kTemporary || block.bytes == 0 ||
        is_needed_elsewhere_[i] ||
        idle_steps * static_cast<double>(block.bytes) > kMaxIdleSteps * room_)
      return false;
    // In the space, it needs no copies.
    absl::Span<const Demand* const> own;
    if (const auto found = needs_by_block_.find(i);
        found != needs_by_block_.end())
      own = found->second;
    for (const Demand* need : own) Reserve(*need, -1);
    const auto end = static_cast<double>(heap_.OffsetFor(block.bytes) +
                                         heap_.Aligned(block.bytes));
    if (end + reserved_.Largest(block.first, block.last) <= room_) return true;
    for (const Demand* need : own) Reserve(*need, 1);
    return false;
  }

  // Those of the step's operands, and of its results before that block.
  void MakeCopies(int64_t time, int32_t up_to_result) {
    for (; next_need_ < needs_.size(); ++next_need_) {
      const Demand& need = *needs_[next_need_];
      if (TimeOf(need) > time || (!need.operand && need.block >= up_to_result))
        return;
      if (spaces_[need.block] == space_.number) continue;
      Reserve(need, -1);
      copies_.emplace_back(heap_.Allocate(need.bytes), need.bytes);
    }
  }

  void EndStep(int64_t time) {
    MakeCopies(time, static_cast<int32_t>(blocks_.size()));
    for (const auto& [offset, bytes] : copies_) heap_.Free(offset, bytes);
    copies_.clear();
  }

  const Timeline& timeline_;
  const absl::Span<const Block> blocks_;
  const MemorySpace& space_;
  Heap heap_;
  double room_ = 0;
  // By step: the bytes that must still find room then.
  StepMaxima reserved_;
  // By block.
  std::vector<int64_t> spaces_;
  std::vector<int64_t> offsets_;
  std::vector<bool> is_needed_elsewhere_;
  absl::flat_hash_map<int32_t, std::vector<const Demand*>> needs_by_block_;

  std::vector<const Demand*> needs_;
  size_t next_need_ = 0;
  std::vector<std::pair<int64_t, int64_t>> copies_;  // Offsets and sizes.
};

}  // namespace

std::vector<int64_t> ChooseSpaces(const Timeline& timeline,
                                  const SpaceDemands& demands,
                                  absl::Span<const MemorySpace> spaces) {
  std::vector<const MemorySpace*> fast;
  for (const MemorySpace& space : spaces) {
    if (space.capacity < spaces[0].capacity) fast.push_back(&space);
  }
  absl::c_stable_sort(fast, [](const MemorySpace* a, const MemorySpace* b) {
    return a->capacity < b->capacity;
  });
  std::vector<int64_t> chosen = demands.fixed;
  for (const MemorySpace* space : fast) {
    // Where pinned blocks break the space up, it takes fewer of the others.
    for (const double share : {1.0, 0.5}) {
      Filler filler(timeline, demands, *space, chosen);
      if (!filler.Fill(share)) continue;
      chosen = filler.TakeSpaces();
      break;
    }
  }
  absl::c_replace(chosen, kAnySpace, int64_t{0});
  return chosen;
}

}  // namespace hlopipe
