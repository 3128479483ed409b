#include "hlo/text/source_map.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/excerpt.h"
#include "hlo/ir/error_site.h"
#include "hlo/text/scanner.h"

namespace hlopipe {
namespace {

// Where an operand starts in the list that `text` starts with.
std::optional<size_t> FindOperand(std::string_view text, size_t index) {
  text_internal::Scanner scanner(text);
  std::string scratch;
  scanner.Expect('(');
  for (size_t i = 0; i < index; ++i) {
    // An operand may be a shape and a name.
    while (scanner.ok() && !scanner.Eat(',')) {
      if (!scanner.Eat('%')) scanner.RawValue(scratch);
    }
  }
  if (scanner.Peek() == ')' || !scanner.ok()) return std::nullopt;
  return scanner.Mark() - text.data();
}

}  // namespace

void SourceMap::Reset(std::string_view file_name) {
  file_name_ = file_name;
  places_.clear();
}

void SourceMap::Record(uint32_t instruction_id, size_t offset,
                       size_t operands_offset) {
  const size_t distance = operands_offset - offset;
  // Instructions that the parser makes up belong to the next one in the text.
  while (places_.size() <= instruction_id)
    places_.push_back({offset, distance >> 24 == 0 ? distance : 0});
}

absl::Status SourceMap::Locate(const absl::Status& status,
                               std::string_view text) const {
  const ErrorSite site = GetErrorSite(status);
  if (!site.instruction_id || *site.instruction_id >= places_.size())
    return status;
  const Place place = places_[*site.instruction_id];
  size_t offset = place.offset;
  const size_t operands = offset + place.to_operands;
  if (operands >= text.size()) return status;
  if (site.operand_index && place.to_operands != 0) {
    if (const auto found =
            FindOperand(text.substr(operands), *site.operand_index))
      offset = operands + *found;
  }
  return ErrorAtOffset(status, file_name_, text, offset);
}

absl::Status ErrorAtOffset(const absl::Status& status,
                           std::string_view file_name, std::string_view text,
                           size_t offset) {
  const std::string_view before = text.substr(0, offset);
  const size_t line_start = before.rfind('\n') + 1;
  std::string_view line = text.substr(line_start);
  line = line.substr(0, line.find('\n'));
  if (line.ends_with('\r')) line.remove_suffix(1);
  const size_t column = std::min(before.size() - line_start, line.size());
  absl::Status placed(
      status.code(),
      absl::StrCat(file_name, ":", absl::c_count(before, '\n') + 1, ":",
                   column + 1, ": error: ", status.message(), "\n",
                   Excerpt(line, column)));
  status.ForEachPayload([&](std::string_view url, const absl::Cord& payload) {
    placed.SetPayload(url, payload);
  });
  return placed;
}

}  // namespace hlopipe
