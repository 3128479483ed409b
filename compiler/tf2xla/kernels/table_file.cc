#include "compiler/tf2xla/kernels/table_file.h"

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "hlo/base/errors.h"

namespace hlopipe::kernels {
namespace {

constexpr int64_t kLineNumber = -1;
constexpr int64_t kWholeLine = -2;

std::optional<std::string_view> FieldOf(std::string_view line, char delimiter,
                                        int64_t column) {
  if (column == kWholeLine) return line;
  for (const std::string_view field : absl::StrSplit(line, delimiter)) {
    if (column-- == 0) return field;
  }
  return std::nullopt;
}

// The parsers ignore white space around a number, such as a carriage return.
bool Parse(std::string_view field, uint64_t offset, int64_t i,
           Literal& numbers) {
  if (int32_t value;
      numbers.type() == ElementType::kS32 && absl::SimpleAtoi(field, &value)) {
    numbers.SetInt(i, value + offset);
  } else if (int64_t value; numbers.type() == ElementType::kS64 &&
                            absl::SimpleAtoi(field, &value)) {
    numbers.SetInt(i, value);
  } else if (double value;
             IsFloat(numbers.type()) && absl::SimpleAtod(field, &value)) {
    numbers.SetDouble(i, value);
  } else {
    return false;
  }
  return true;
}

}  // namespace

absl::StatusOr<Literal> ReadTableColumn(std::string_view text,
                                        const TableFileFormat& format,
                                        int64_t column, ElementType type) {
  std::vector<std::string_view> lines = absl::StrSplit(text, '\n');
  if (!lines.empty() && lines.back().empty()) lines.pop_back();
  if (format.lines > std::ssize(lines))
    return InvalidArgument("it has ", lines.size(), " lines, not ",
                           format.lines);
  if (format.lines >= 0) lines.resize(format.lines);
  const uint64_t offset = format.offset;
  Literal numbers = Literal::Uninitialized(type, {std::ssize(lines)});
  for (int64_t i = 0; i < lines.size(); ++i) {
    if (column == kLineNumber) {
      numbers.SetInt(i, i + offset);
      continue;
    }
    const auto field = FieldOf(lines[i], format.delimiter, column);
    if (!field)
      return InvalidArgument("line ", i + 1, " has no field ", column);
    if (!Parse(*field, offset, i, numbers)) {
      return InvalidArgument("line ", i + 1, " has '",
                             absl::CHexEscape(field->substr(0, 40)),
                             "', which is no ", type);
    }
  }
  return numbers;
}

}  // namespace hlopipe::kernels
