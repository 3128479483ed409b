#include "passes/schedule/buffer_assignment.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "passes/schedule/heap.h"

namespace hlopipe {
namespace {

int64_t BytesForCall(const Instruction* caller,
                     const BufferAssignment& assignment) {
  int64_t bytes = 0;
  if (caller->is(Opcode::kFusion)) return 0;
  for (const Computation* callee : caller->callees())
    bytes = std::max(bytes, assignment.FrameOf(callee).bytes);
  return bytes;
}

Frame LayOut(const Computation* computation, const BufferAssignment& assignment,
             int64_t alignment, std::vector<int64_t> homes) {
  Frame frame = {Liveness(computation)};
  const absl::Span<const Buffer> buffers = frame.liveness.buffers();
  frame.offsets.assign(buffers.size(), Frame::kElsewhere);
  frame.homes = std::move(homes);
  while (frame.homes.size() < buffers.size())
    frame.homes.push_back(std::ssize(frame.homes));
  std::vector<std::vector<size_t>> ending_at(computation->size());
  Heap heap(alignment);
  size_t next = 0;
  int64_t position = 0;
  for (const Instruction* instruction : computation->instructions()) {
    for (; next < buffers.size() && buffers[next].first == position; ++next) {
      const int64_t home = frame.homes[next];
      if (buffers[home].kind != Buffer::Kind::kTemporary) continue;
      if (frame.offsets[home] == Frame::kElsewhere) {
        frame.offsets[home] = heap.Allocate(buffers[home].bytes);
        ending_at[buffers[home].last].push_back(home);
      }
      frame.offsets[next] = frame.offsets[home];
    }
    if (const int64_t bytes = BytesForCall(instruction, assignment); bytes > 0)
      heap.Free(frame.callee_offsets[instruction->id()] = heap.Allocate(bytes),
                bytes);
    if (heap.size() > kMaxBufferBytes) break;
    for (size_t ended : ending_at[position++])
      heap.Free(frame.offsets[ended], buffers[ended].bytes);
  }
  frame.bytes = heap.size();
  return frame;
}

}  // namespace

absl::StatusOr<BufferAssignment> BufferAssignment::Of(const Module& module,
                                                      int64_t alignment,
                                                      const Homes& homes) {
  if (alignment < 1 || alignment > int64_t{1} << 30)
    return InvalidArgument("an alignment of ", alignment,
                           " bytes is out of range");
  BufferAssignment assignment;
  for (const Computation* computation : module.ComputationsInPostOrder()) {
    Frame frame = LayOut(computation, assignment, alignment,
                         homes ? homes(computation) : std::vector<int64_t>());
    if (frame.bytes > kMaxBufferBytes)
      return ResourceExhausted(computation->name(), " needs more than ",
                               kMaxBufferBytes, " bytes");
    assignment.frames_.emplace(computation->id(), std::move(frame));
  }
  return assignment;
}

}  // namespace hlopipe
