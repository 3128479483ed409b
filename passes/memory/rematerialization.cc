// Goes through the program, and wherever more is alive than may be, drops the
// value that frees most for longest. It is computed again for its next reader,
// from what is alive then anyway, or from smaller values that are kept instead.
// That makes new, lower peaks, so rounds repeat.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <queue>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "hlo/base/status_macros.h"
#include "passes/alias/buffer_uses.h"
#include "passes/alias/leaves.h"
#include "passes/alias/memory_hint.h"
#include "passes/core/placer.h"
#include "passes/memory/memory_passes.h"
#include "passes/memory/packing.h"
#include "passes/memory/timeline.h"
#include "passes/schedule/heap.h"
#include "passes/schedule/liveness.h"

namespace hlopipe {
namespace {

using enum Opcode;

// How many instructions may run again for one value, bitcasts included.
constexpr size_t kMaxRecipe = 8;
// How many may be looked at to find those.
constexpr int kMaxSearch = 64;
constexpr int kMaxRounds = 16;
constexpr size_t kMaxGrowth = 8;

using Times = absl::InlinedVector<int32_t, 2>;

// The first of the ascending `times` after `time`.
std::optional<int64_t> FirstAfter(const Times& times, int64_t time) {
  const auto found = absl::c_upper_bound(times, time);
  return found == times.end() ? std::nullopt : std::optional(*found);
}

class Round {
 public:
  Round(const Timeline& timeline, const MemorySpace& space, Placer& placer)
      : timeline_(timeline),
        blocks_(timeline.blocks()),
        padding_(space.alignment),
        placer_(placer),
        states_(blocks_.size()),
        changes_(timeline.steps().size() + 1) {
    for (int64_t time = 0; time < std::ssize(timeline.steps()); ++time)
      NoteAccesses(time);
    for (size_t i = 0; i < blocks_.size(); ++i)
      states_[i].last = blocks_[i].last;
    int64_t alive = 0, between_steps = 0;
    timeline_.Sweep(
        [&](int32_t block) { alive += BytesOf(block); },
        [&](int64_t) {
          alive_before_.push_back(between_steps);
          between_steps = alive;
          peak_ = std::max(peak_, alive);
        },
        [&](int32_t block) { between_steps = alive -= BytesOf(block); });
  }

  // Returns whether it changed anything.
  bool Run(int64_t limit) {
    timeline_.Sweep([&](int32_t block) { alive_ += BytesOf(block); },
                    [&](int64_t time) { Relieve(time, limit); },
                    [&](int32_t block) { alive_ -= BytesOf(block); });
    // The latest first, since what a recipe reads may die once it is dropped.
    absl::c_sort(drops_, [](const Dropped& a, const Dropped& b) {
      return a.block > b.block;
    });
    for (const Dropped& dropped : drops_) Recompute(dropped);
    return !drops_.empty();
  }

 private:
  struct State {
    Times reads;
    Times writes;
    int64_t last =
        0;  // Later than the block's, if a recipe has come to read it.
    // From this step on it also has readers that are not its users.
    int64_t handed_on = std::numeric_limits<int64_t>::max();
    bool must_stay = false;
    bool is_dropped = false;
  };
  struct Dropped {
    int32_t block;
    int64_t next_read;
    std::vector<Instruction*> recipe;
    std::vector<int32_t> sources;  // The blocks that the recipe reads.
    int64_t kept_bytes = 0;        // Of those that must live longer for it.
    int searches_left = kMaxSearch;
  };

  int64_t BytesOf(int32_t block) const {
    return SpaceOf(blocks_[block].shape) == 0
               ? padding_.Aligned(blocks_[block].bytes)
               : 0;
  }

  void NoteAccesses(int64_t time) {
    const Instruction* step = timeline_.steps()[time];
    if (step->shape().is_array() &&
        (step->is_root() || (step->is(kBitcast) && !MayRunAgain(step))))
      states_[timeline_.BlocksOf(step)[0]].must_stay = true;
    if (step->is(kBitcast) || step->is(kGetTupleElement)) return;
    const bool hands_on = PassesBuffersOn(step) || HasNestedSteps(step) ||
                          StartsAsync(step->opcode());
    for (const Instruction* operand : step->operands()) {
      if (!operand->shape().is_array()) continue;
      State& state = states_[timeline_.BlocksOf(operand)[0]];
      if (hands_on) state.handed_on = std::min(state.handed_on, time);
      state.reads.push_back(static_cast<int32_t>(time));
    }
    if (PassesBuffersOn(step) || HasNestedSteps(step) || step->is(kParameter))
      return;
    for (const int32_t block : timeline_.BlocksOf(step))
      states_[block].writes.push_back(static_cast<int32_t>(time));
  }

  bool MayRunAgain(const Instruction* op) const {
    Rewriter& rewriter = placer_.rewriter();
    return op->shape().is_array() && SpaceOf(op->shape()) == 0 &&
           (op->is(kBitcast) ||
            (!PassesBuffersOn(op) && !op->is(kParameter) &&
             !op->is(kConstant) && !op->is(kCustomCall) && !op->is(kCall) &&
             !HasNestedSteps(op) && !ContinuesAsync(op->opcode()) &&
             !rewriter.call_graph().Holds(
                 op, CallGraph::kSideEffect | CallGraph::kDeviceDependent) &&
             InPlaceUses(op).empty())) &&
           !op->has_control_edges() && !rewriter.IsPinned(op);
  }

  void Relieve(int64_t time, int64_t limit) {
    now_ = time;
    for (alive_ += changes_[time]; alive_ > limit && !idle_.empty();) {
      const auto [gain, block, next_read] = idle_.top();
      idle_.pop();
      if (next_read > time) TryToDrop(block, next_read);
    }
    OfferIdleBlocks(time);
  }

  // Counts `bytes` as alive from that step on, or from now if it is past.
  void AddFrom(int64_t time, int64_t bytes) {
    (time <= now_ ? alive_ : changes_[time]) += bytes;
  }

  // The arrays that this step has touched rest until their next reads.
  void OfferIdleBlocks(int64_t time) {
    const Instruction* step = timeline_.steps()[time];
    if (PassesBuffersOn(step)) return;
    const auto offer = [&](const Instruction* value) {
      if (!value->shape().is_array()) return;
      const int32_t i = timeline_.BlocksOf(value)[0];
      const Block& block = blocks_[i];
      const std::optional<int64_t> next = FirstAfter(states_[i].reads, time);
      if (!next || *next == time + 1 || states_[i].must_stay ||
          block.writes > 1 || block.kind != Block::Kind::kTemporary ||
          BytesOf(i) == 0)
        return;
      const double cost = IsProduct(block.definition->opcode()) ? 4 : 1;
      idle_.emplace(static_cast<double>(block.bytes) *
                        static_cast<double>(*next - time) / cost,
                    i, *next);
    };
    offer(step);
    absl::c_for_each(step->operands(), offer);
  }

  void TryToDrop(int32_t block, int64_t next_read) {
    State& state = states_[block];
    Instruction* definition = blocks_[block].definition;
    if (state.must_stay || state.is_dropped || next_read > state.handed_on ||
        MemoryHintOf(definition))
      return;
    Dropped dropped = {block, next_read};
    if (!AddToRecipe(definition, 1, dropped) ||
        dropped.kept_bytes >= BytesOf(block) ||
        alive_before_[next_read] + dropped.kept_bytes + ScratchOf(dropped) >
            peak_)
      return;
    for (const int32_t i : dropped.sources) {
      State& source = states_[i];
      source.must_stay = true;
      if (source.last >= next_read) continue;
      AddFrom(source.last + 1, BytesOf(i));
      AddFrom(next_read + 1, -BytesOf(i));
      source.last = next_read;
    }
    AddFrom(now_, -BytesOf(block));
    AddFrom(next_read, BytesOf(block));
    state.is_dropped = true;
    drops_.push_back(std::move(dropped));
  }

  // The most that the steps before a recipe's last may take meanwhile.
  int64_t ScratchOf(const Dropped& dropped) const {
    int64_t bytes = -BytesOf(dropped.block);
    for (const Instruction* op : dropped.recipe) {
      if (!op->is(kBitcast)) bytes += BytesOf(timeline_.BlocksOf(op)[0]);
    }
    return bytes;
  }

  // After a failure `dropped` may have grown.
  bool AddToRecipe(Instruction* op, size_t depth, Dropped& dropped) const {
    if (absl::c_linear_search(dropped.recipe, op)) return true;
    if (dropped.recipe.size() + depth > kMaxRecipe ||
        --dropped.searches_left < 0 || !MayRunAgain(op))
      return false;
    for (Instruction* operand : op->operands()) {
      if (!operand->shape().is_array() ||
          !AddOperand(operand, timeline_.TimeOf(op), depth, dropped))
        return false;
    }
    dropped.recipe.push_back(op);
    return true;
  }

  // A value that was read at `then` is still there, or is made again, or is
  // kept until it is needed: whichever takes least memory.
  bool AddOperand(Instruction* value, int64_t then, size_t depth,
                  Dropped& dropped) const {
    const int32_t source = timeline_.BlocksOf(value)[0];
    const State& state = states_[source];
    const int64_t later = dropped.next_read;
    const bool is_intact =
        !state.is_dropped &&
        FirstAfter(state.writes, then).value_or(later) >= later;
    if (is_intact && (state.last >= later ||
                      absl::c_linear_search(dropped.sources, source))) {
      dropped.sources.push_back(source);
      return true;
    }
    // Other spaces are not counted here, and may have no room.
    const bool may_keep = is_intact && SpaceOf(value->shape()) == 0 &&
                          !MemoryHintOf(blocks_[source].definition);
    const size_t steps = dropped.recipe.size();
    const size_t sources = dropped.sources.size();
    const int64_t if_kept = dropped.kept_bytes + BytesOf(source);
    if (AddToRecipe(value, depth + 1, dropped) &&
        (!may_keep || dropped.kept_bytes < if_kept))
      return true;
    dropped.recipe.resize(steps);
    dropped.sources.resize(sources);
    dropped.sources.push_back(source);
    dropped.kept_bytes = if_kept;
    return may_keep;
  }

  // A reader may get the value through bitcasts, which are made again too.
  void Recompute(const Dropped& dropped) {
    if (timeline_.steps()[dropped.next_read]->is_erased()) return;
    std::vector<Instruction*> recipe = dropped.recipe;
    Placer::Copies copies;
    for (const int64_t time : states_[dropped.block].reads) {
      Instruction* user = timeline_.steps()[time];
      if (time < dropped.next_read || user->is_erased()) continue;
      for (size_t i = 0; i < user->num_operands(); ++i) {
        Instruction* operand = user->operand(i);
        const Instruction* value = operand;
        while (value->is(kBitcast)) value = value->operand(0);
        if (value != blocks_[dropped.block].definition) continue;
        const size_t end = recipe.size();
        for (Instruction* view = operand;
             view->is(kBitcast) && !copies.contains(view);
             view = view->operand(0))
          recipe.push_back(view);
        std::reverse(recipe.begin() + end, recipe.end());
        placer_.Recompute(user, i, recipe, operand->shape(), copies);
        recipe.clear();
      }
    }
  }

  const Timeline& timeline_;
  const absl::Span<const Block> blocks_;
  const Heap padding_;
  Placer& placer_;
  std::vector<State> states_;  // By block.
  // Before this round: the peak, and by step what is alive when it begins.
  int64_t peak_ = 0;
  std::vector<int64_t> alive_before_;
  // During it: the step, what is alive then, and what later steps will add.
  int64_t now_ = 0;
  int64_t alive_ = 0;
  std::vector<int64_t> changes_;
  // What dropping a block would gain, the block, and its next read.
  std::priority_queue<std::tuple<double, int32_t, int64_t>> idle_;
  std::vector<Dropped> drops_;
};

// What no rematerialization can free.
int64_t BytesThroughout(const Timeline& timeline) {
  int64_t bytes = 0;
  for (const Block& block : timeline.blocks()) {
    if (block.first == 0 && block.last + 1 == std::ssize(timeline.steps()) &&
        SpaceOf(block.shape) == 0)
      bytes += block.bytes;
  }
  return bytes;
}

}  // namespace

absl::Status Rematerialize(Placer& placer, int64_t limit) {
  const Module& module = placer.module();
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<MemorySpace> spaces,
                           SpacesOf(placer.rewriter().target()));
  MemorySpace main = spaces[0];
  if (limit > 0) main.capacity = limit;
  if (main.capacity > kMaxBufferBytes) return absl::OkStatus();
  const size_t max_instructions = kMaxGrowth * module.instruction_count();
  int64_t aim = main.capacity;
  for (int round = 0;; ++round) {
    HLOPIPE_ASSIGN_OR_RETURN(const Timeline timeline, Timeline::Of(module));
    const Packing packing = Pack(timeline, main);
    if (packing.bytes <= main.capacity || !placer.MayBegin())
      return absl::OkStatus();
    // The gaps between the blocks take room too.
    if (packing.peak <= aim)
      aim = packing.peak - (packing.bytes - main.capacity);
    if (round == kMaxRounds || module.instruction_count() > max_instructions ||
        module.buffer_stage() == BufferStage::kAssigned ||
        BytesThroughout(timeline) > main.capacity ||
        !Round(timeline, main, placer).Run(aim))
      return limit > 0 ? CheckFits(timeline, main, packing) : absl::OkStatus();
  }
}

}  // namespace hlopipe
