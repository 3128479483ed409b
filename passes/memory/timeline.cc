#include "passes/memory/timeline.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/numeric/int128.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/error_site.h"
#include "passes/alias/buffer_uses.h"
#include "passes/alias/disjoint_sets.h"
#include "passes/alias/leaves.h"
#include "passes/schedule/liveness.h"

namespace hlopipe {
namespace {

using enum Opcode;

// 0 .. keys.size() - 1 by their keys, which are less than `limit`; stable.
std::vector<int32_t> SortedByKey(absl::Span<const int64_t> keys, size_t limit) {
  std::vector<int32_t> starts(limit + 1), sorted(keys.size());
  for (const int64_t key : keys) ++starts[key + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (size_t i = 0; i < keys.size(); ++i)
    sorted[starts[keys[i]]++] = static_cast<int32_t>(i);
  return sorted;
}

}  // namespace

int64_t BytesInMemory(Shape array) {
  if (!array.is_tiled() && !array.is_dynamic()) return array.ByteSize();
  // The first tile covers the most minor dimensions.
  absl::Span<const int64_t> tile;
  if (array.is_tiled()) tile = array.layout_details().tiles[0];
  const auto times = [](absl::int128 a, absl::int128 b) {
    return std::min<absl::int128>(a * b, kMaxBufferBytes);
  };
  absl::int128 bytes = ByteWidth(array.type());
  for (int64_t i = 0; i < std::max(array.rank(), std::ssize(tile)); ++i) {
    const absl::int128 size =
        i < array.rank() ? array.dim(array.minor_to_major()[i]) : 1;
    const int64_t step =
        i < std::ssize(tile) ? std::max<int64_t>(tile.rbegin()[i], 1) : 1;
    bytes = times(bytes, (size + step - 1) / step * step);
  }
  return static_cast<int64_t>(bytes) +
         (array.is_dynamic() ? 4 * array.rank() : 0);
}

// Each array that is made is a block at first, and those in one place are then
// joined.
class Timeline::Builder {
 public:
  explicit Builder(const Module& module) : module_(module), timeline_(module) {}

  absl::StatusOr<Timeline> Build() && {
    arrays_.reserve(module_.entry()->size());
    for (frames_ = {{nullptr, 0, module_.entry()->first()}};;) {
      Instruction* const instruction = frames_.back().next;
      if (instruction != nullptr) {
        frames_.back().next = instruction->next();
        HLOPIPE_RETURN_IF_ERROR(Visit(instruction));
      } else if (frames_.size() > 1) {
        Return();
      } else {
        break;
      }
    }
    KeepSignature();
    HLOPIPE_RETURN_IF_ERROR(JoinArrays());
    return std::move(timeline_);
  }

 private:
  struct Frame {
    Instruction* caller;
    size_t callee;
    Instruction* next;
  };

  int64_t now() const { return std::ssize(timeline_.steps_) - 1; }
  absl::Span<const int32_t> ArraysOf(const Instruction* value) const {
    return timeline_.leaves_[value];
  }

  absl::Status Visit(Instruction* instruction) {
    timeline_.steps_.push_back(instruction);
    timeline_.times_[instruction->id()] = static_cast<int32_t>(now());
    const Frame frame = frames_.back();
    if (PassesBuffersOn(instruction)) {
      timeline_.leaves_.PassOn(instruction);
    } else if (instruction->is(kParameter) && frame.caller != nullptr) {
      const size_t index = frame.caller->is(kConditional)
                               ? frame.callee + 1
                               : instruction->Get(field::kParameterNumber);
      timeline_.leaves_.Share(instruction, frame.caller->operand(index));
    } else {
      for (const Instruction* operand : instruction->operands()) Read(operand);
      return HasNestedSteps(instruction) ? Enter(instruction)
                                         : Define(instruction);
    }
    return absl::OkStatus();
  }

  void Read(const Instruction* value) {
    for (const int32_t array : ArraysOf(value)) {
      arrays_[array].last = now();
      ++arrays_[array].reads;
    }
  }

  absl::Status Define(Instruction* instruction) {
    timeline_.leaves_.Define(instruction,
                             places_.Add(instruction->shape().leaf_count()));
    for (const Shape leaf : LeavesOf(instruction->shape())) {
      if (leaf.is_dynamic() &&
          absl::c_linear_search(leaf.dims(), kUnboundedSize)) {
        return AtInstruction(InvalidArgument(instruction->name(), " is ", leaf,
                                             ", whose size has no bound"),
                             instruction);
      }
      arrays_.push_back({instruction, leaf, BytesInMemory(leaf), now(), now(),
                         0, 1,
                         instruction->is(kConstant) ? Block::Kind::kConstant
                                                    : Block::Kind::kTemporary});
    }
    for (const BufferUse& use : InPlaceUses(instruction)) {
      if (!use.result) continue;
      places_.Join(ArraysOf(instruction->operand(use.operand))[use.leaf],
                   ArraysOf(instruction)[*use.result]);
    }
    return absl::OkStatus();
  }

  absl::Status Enter(Instruction* caller) {
    for (const Computation* callee : caller->callees()) {
      if (callee->num_callers() == 1) continue;
      return AtInstruction(
          InvalidArgument(caller->name(), " shares ", callee->name(),
                          " with another caller, although it works in place"),
          caller);
    }
    frames_.push_back({caller, 0, caller->callee(0)->first()});
    return absl::OkStatus();
  }

  void Return() {
    Frame& frame = frames_.back();
    Instruction* const caller = frame.caller;
    const Instruction* root = caller->callee(frame.callee)->root();
    timeline_.steps_.push_back(caller);
    Read(root);
    if (frame.callee == 0) {
      timeline_.leaves_.Share(caller,
                              caller->is(kWhile) ? caller->operand(0) : root);
    } else {
      for (size_t i = 0; i < ArraysOf(root).size(); ++i)
        places_.Join(ArraysOf(caller)[i], ArraysOf(root)[i]);
      Read(caller);
    }
    if (++frame.callee == caller->callees().size()) return frames_.pop_back();
    frame.next = caller->callee(frame.callee)->first();
  }

  // The caller's arrays outlast the program, unless it has given them away.
  void KeepSignature() {
    const Computation* entry = module_.entry();
    absl::flat_hash_set<int32_t> given_away;
    for (const auto& [number, path] : module_.config().donors) {
      if (number < 0 || number >= std::ssize(entry->parameters())) continue;
      const Instruction* parameter = entry->parameter(number);
      if (const Shape shape = parameter->shape().At(path);
          shape && shape.is_array())
        given_away.insert(
            ArraysOf(parameter)[FirstLeafAt(parameter->shape(), path)]);
    }
    for (const Instruction* parameter : entry->parameters()) {
      for (const int32_t array : ArraysOf(parameter)) {
        arrays_[array].kind = Block::Kind::kSignature;
        arrays_[array].first = 0;
        if (!given_away.contains(array)) arrays_[array].last = now();
      }
    }
    for (const int32_t array : ArraysOf(entry->root())) {
      arrays_[array].kind = Block::Kind::kSignature;
      arrays_[array].last = now();
    }
    for (const BufferUse& use : Donations(module_))
      places_.Join(ArraysOf(entry->parameter(use.operand))[use.leaf],
                   ArraysOf(entry->root())[*use.result]);
  }

  absl::Status JoinArrays() {
    std::vector<int32_t> places;  // The first array of each.
    absl::int128 total = 0;
    for (int32_t i = 0; i < places_.size(); ++i) {
      Block &array = arrays_[i], &block = arrays_[places_.Find(i)];
      total += array.bytes;
      if (array.kind == Block::Kind::kConstant && SpaceOf(array.shape) == 0) {
        array.first = 0;
        array.last = now();
      }
      if (&array == &block) {
        places.push_back(i);
        continue;
      }
      block.bytes = std::max(block.bytes, array.bytes);
      block.first = std::min(block.first, array.first);
      block.last = std::max(block.last, array.last);
      block.reads += array.reads;
      block.writes += array.writes;
      block.kind = std::max(block.kind, array.kind);
    }
    // Half, so that no sum of sizes and their padding overflows.
    if (total > kMaxBufferBytes / 2)
      return ResourceExhausted(module_.name(), " makes more than ",
                               kMaxBufferBytes / 2, " bytes of arrays");
    std::vector<int64_t> firsts, lasts;
    for (const int32_t place : places) firsts.push_back(arrays_[place].first);
    std::vector<int32_t> numbers(arrays_.size());
    timeline_.blocks_.reserve(places.size());
    for (const int32_t i : SortedByKey(firsts, now() + 1)) {
      numbers[places[i]] = static_cast<int32_t>(lasts.size());
      lasts.push_back(timeline_.blocks_.emplace_back(arrays_[places[i]]).last);
    }
    for (int32_t i = 0; i < places_.size(); ++i)
      numbers[i] = numbers[places_.Find(i)];
    timeline_.leaves_.Renumber(numbers);
    timeline_.by_last_ = SortedByKey(lasts, now() + 1);
    return absl::OkStatus();
  }

  const Module& module_;
  Timeline timeline_;
  std::vector<Frame> frames_;
  std::vector<Block> arrays_;
  DisjointSets places_;  // Of arrays_.
};

absl::StatusOr<Timeline> Timeline::Of(const Module& module) {
  if (module.buffer_stage() == BufferStage::kNone)
    return InvalidArgument(module.name(),
                           " does not work in place yet; run `place` first");
  return Builder(module).Build();
}

}  // namespace hlopipe
