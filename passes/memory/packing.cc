#include "passes/memory/packing.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/ir/error_site.h"
#include "passes/alias/leaves.h"
#include "passes/core/describe.h"
#include "passes/core/target.h"
#include "passes/schedule/heap.h"

namespace hlopipe {

absl::StatusOr<std::vector<MemorySpace>> SpacesOf(const Target* target) {
  std::vector<MemorySpace> spaces = {{.name = "main", .alignment = 64}};
  if (target == nullptr) return spaces;
  absl::flat_hash_set<int64_t> numbers;
  for (const MemorySpace& space : target->memory().spaces()) {
    if (space.number < 0 || !numbers.insert(space.number).second)
      return InvalidArgument("memory space ", space.name,
                             " needs a number of its own, from 0 on, not ",
                             space.number);
    if (space.alignment < 1 || space.alignment > int64_t{1} << 30)
      return InvalidArgument("memory space ", space.name, ": an alignment of ",
                             space.alignment, " bytes is out of range");
    (space.number == 0 ? spaces[0] : spaces.emplace_back()) = space;
  }
  absl::flat_hash_set<std::string_view> names;
  for (const MemorySpace& space : spaces) {
    if (!names.insert(space.name).second)
      return InvalidArgument("two memory spaces have the name ", space.name);
  }
  return spaces;
}

Packing Pack(const Timeline& timeline, const MemorySpace& space,
             absl::Span<int64_t> offsets) {
  const absl::Span<const Block> blocks = timeline.blocks();
  std::vector<int64_t> own_offsets(offsets.empty() ? blocks.size() : 0);
  if (offsets.empty()) offsets = absl::MakeSpan(own_offsets);
  Heap heap(space.alignment);
  Packing packing;
  int64_t alive = 0;
  timeline.Sweep(
      [&](int32_t i) {
        if (SpaceOf(blocks[i].shape) != space.number) return;
        offsets[i] = heap.Allocate(blocks[i].bytes);
        alive += heap.Aligned(blocks[i].bytes);
      },
      [&](int64_t time) {
        if (alive > packing.peak) packing = {.peak = alive, .peak_time = time};
      },
      [&](int32_t i) {
        if (SpaceOf(blocks[i].shape) != space.number) return;
        heap.Free(offsets[i], blocks[i].bytes);
        alive -= heap.Aligned(blocks[i].bytes);
      });
  packing.bytes = heap.size();
  return packing;
}

absl::Status CheckFits(const Timeline& timeline, const MemorySpace& space,
                       const Packing& packing) {
  if (packing.bytes <= space.capacity) return absl::OkStatus();
  constexpr size_t kShown = 8;
  std::vector<const Block*> alive;
  for (const Block& block : timeline.blocks()) {
    if (block.bytes > 0 && SpaceOf(block.shape) == space.number &&
        block.first <= packing.peak_time && packing.peak_time <= block.last)
      alive.push_back(&block);
  }
  absl::c_stable_sort(alive, [](const Block* a, const Block* b) {
    return a->bytes > b->bytes;
  });
  const Instruction* at = timeline.steps()[packing.peak_time];
  std::string message = absl::StrCat(
      "the program needs ", packing.bytes, " bytes of ", space.name,
      ", and may have ", space.capacity, ". At its peak, ", at->name(), ", ",
      packing.peak, " bytes are alive:");
  for (size_t i = 0; i < std::min(alive.size(), kShown); ++i) {
    absl::StrAppend(&message, "\n  ", alive[i]->bytes,
                    " bytes: ", DescribeWithSource(alive[i]->definition));
  }
  if (alive.size() > kShown)
    absl::StrAppend(&message, "\n  and ", alive.size() - kShown, " more");
  return AtInstruction(ResourceExhausted(message), at);
}

}  // namespace hlopipe
