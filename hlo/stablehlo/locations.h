// Metadata as locations, and back, in XLA's form:
//
//     loc("op_type:"("op_name"(callsite("f"("a.py":7:1) at "g"("a.py":2:4)))))
//
// In place of the stack there may be just a position, `"a.py":7:1`.

#ifndef HLOPIPE_HLO_STABLEHLO_LOCATIONS_H_
#define HLOPIPE_HLO_STABLEHLO_LOCATIONS_H_

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "hlo/ir/context.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/module_config.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::stablehlo_internal {

// The first `op_name` in a location; empty if it has none.
std::string_view NameIn(mir::Location location);
// For messages: `"jit(f)/add", model.py:7:1`.
std::string Describe(mir::Location location);

// As the `stack_frame_id` of carried metadata: see the location.
inline constexpr int32_t kStackInLocation = -1;

class LocationWriter {
 public:
  LocationWriter(mir::Tree& tree, const StackFrameIndex& frames)
      : tree_(tree), frames_(frames) {}

  mir::Location Of(Metadata metadata);
  // The metadata as HLO text if its location would be read as other metadata,
  // and else nothing. A stack is left to the location.
  std::string Unsaid(Metadata metadata);

 private:
  mir::Location Convert(const OpMetadata& metadata);
  mir::Location Stack(int32_t frame_id);
  mir::Location Frame(int32_t location_id);
  mir::Location Position(std::string_view file,
                         const StackFrameIndex::Location& place);
  mir::Location Named(std::string_view name, mir::Location child);

  mir::Tree& tree_;
  const StackFrameIndex& frames_;
  absl::flat_hash_map<Metadata, mir::Location> known_;
  absl::flat_hash_map<int32_t, mir::Location> stacks_;
  absl::flat_hash_map<int32_t, mir::Location> places_;
  absl::flat_hash_map<std::pair<mir::Location, mir::Location>, mir::Location>
      calls_;
};

// Adds the stacks that it meets to `frames`.
class LocationReader {
 public:
  LocationReader(const mir::Tree& tree, Context& context,
                 StackFrameIndex& frames);

  Metadata Of(mir::Location location) {
    if (location == nullptr) return {};
    Metadata& known = known_[location->id];
    if (known.empty()) known = Convert(location);
    return known;
  }
  // The id of the stack in it, even of one frame without an `op_name`, which
  // `Of` takes for a name and a position. 0 if there is none.
  int32_t InnermostFrame(mir::Location location);

 private:
  using NameIds = absl::flat_hash_map<std::string_view, int32_t>;

  Metadata Convert(mir::Location location);
  // The innermost of the frames in `stack`, when it is called from `parent`.
  int32_t FrameId(mir::Location stack, int32_t parent);
  int32_t PlaceId(mir::Location frame);

  Context& context_;
  StackFrameIndex& frames_;
  std::vector<Metadata> known_;  // By the location's id.
  // By the location's id: of a frame its place, and of a call its innermost
  // frame. 0 if it is not known.
  std::vector<int32_t> ids_;
  // The same for a call below a parent, and for one without frames.
  absl::flat_hash_map<std::pair<uint32_t, int32_t>, int32_t> other_calls_;
  NameIds file_ids_, function_ids_;
  absl::flat_hash_map<std::array<int32_t, 6>, int32_t> place_ids_;
  absl::flat_hash_map<std::pair<int32_t, int32_t>, int32_t> frame_ids_;
  std::vector<int> depths_ = {0};  // By frame id.
  std::string name_;
};

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_HLO_STABLEHLO_LOCATIONS_H_
