// Remembers where the parser found each instruction, so that a later error can
// be shown in the text.
//
//   SourceMap map;
//   HLOPIPE_ASSIGN_OR_RETURN(auto module,
//                            ParseModule(text, {.source_map = &map}));
//   HLOPIPE_RETURN_IF_ERROR(map.Locate(VerifyModule(*module), text));
//
// It holds offsets and not the text. A const one may be shared among threads.

#ifndef HLOPIPE_HLO_TEXT_SOURCE_MAP_H_
#define HLOPIPE_HLO_TEXT_SOURCE_MAP_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace hlopipe {

class SourceMap {
 public:
  // The size of the largest text whose offsets fit.
  static constexpr uint64_t kMaxTextSize = uint64_t{1} << 40;

  // If `status` has the ErrorSite of a parsed instruction, the same status with
  // the message `file:line:column: error: ...`, the line, and a caret under the
  // operand or the instruction. Any other status is returned as it is. `text`
  // is what was parsed.
  absl::Status Locate(const absl::Status& status, std::string_view text) const;

  // For the parser. The offsets are those of the instruction and of its '('.
  void Reset(std::string_view file_name);
  void Record(uint32_t instruction_id, size_t offset, size_t operands_offset);

 private:
  struct Place {
    uint64_t offset : 40 = 0;
    uint64_t to_operands : 24 = 0;  // 0 if it is too far.
  };

  std::string file_name_;
  std::vector<Place> places_;  // By instruction id.
};

// `status` with its message placed at an offset of `text`, in the form above.
// Of a long line only the part around the place is shown.
absl::Status ErrorAtOffset(const absl::Status& status,
                           std::string_view file_name, std::string_view text,
                           size_t offset);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_TEXT_SOURCE_MAP_H_
