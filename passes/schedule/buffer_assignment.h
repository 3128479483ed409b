// Gives the temporaries of a module their places in one block of memory, so
// that those that are live together do not overlap.
//
//   HLOPIPE_ASSIGN_OR_RETURN(auto assignment, BufferAssignment::Of(module));
//   const Frame& frame = assignment.FrameOf(module.entry());
//   char* scratch = Allocate(frame.bytes);
//
// Each computation has a frame, as on a stack, which holds its temporaries and,
// while it calls them, the frames of its callees. Parameters, constants and
// results lie wherever the caller keeps them. The order of the instructions is
// taken as the schedule; the module must not change while this is in use.

#ifndef HLOPIPE_PASSES_SCHEDULE_BUFFER_ASSIGNMENT_H_
#define HLOPIPE_PASSES_SCHEDULE_BUFFER_ASSIGNMENT_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "hlo/ir/module.h"
#include "passes/schedule/liveness.h"

namespace hlopipe {

struct Frame {
  static constexpr int64_t kElsewhere = -1;

  Liveness liveness;
  // For each of liveness.buffers(); kElsewhere unless it is a temporary.
  std::vector<int64_t> offsets;
  // For each buffer: the last of those that take over its memory, one from the
  // other; itself if none does. Only where that is a temporary is it placed.
  std::vector<int64_t> homes;
  // By the id of a caller: where its callees' frames start. A fusion needs
  // none.
  absl::flat_hash_map<uint32_t, int64_t> callee_offsets;
  int64_t bytes = 0;
};

class BufferAssignment {
 public:
  // Gives Frame::homes for a computation, or nothing if no buffer is shared.
  using Homes = std::function<std::vector<int64_t>(const Computation*)>;

  // Offsets are multiples of `alignment`. Fails if a frame is beyond any
  // memory.
  static absl::StatusOr<BufferAssignment> Of(const Module& module,
                                             int64_t alignment = 64,
                                             const Homes& homes = nullptr);

  const Frame& FrameOf(const Computation* computation) const {
    return frames_.at(computation->id());
  }

 private:
  absl::flat_hash_map<uint32_t, Frame> frames_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_SCHEDULE_BUFFER_ASSIGNMENT_H_
