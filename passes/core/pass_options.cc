#include "passes/core/pass_options.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"

namespace hlopipe {
namespace {

constexpr std::string_view kSeparators = ", ";

// Takes the next `name`, `name=value` or `name=[a,b]` from `text`.
std::string_view TakeItem(std::string_view& text) {
  size_t end = text.find_first_of(", [");
  if (end != text.npos && text[end] == '[')
    end = text.find_first_of(kSeparators, text.find(']'));
  const std::string_view item = text.substr(0, end);
  text.remove_prefix(item.size());
  return item;
}

bool HasBracket(std::string_view text) {
  return text.find_first_of("[]") != text.npos;
}

// Returns what the value must be, if it is not that.
std::optional<std::string_view> Assign(PassOption& option,
                                       std::optional<std::string_view> value) {
  if (int64_t* number = std::get_if<int64_t>(&option.value)) {
    if (!value || value == "true" || value == "false") {
      *number = value != "false";
    } else if (!absl::SimpleAtoi(*value, number) || *number < 0) {
      return "true, false or a number from 0";
    }
  } else if (std::holds_alternative<std::string>(option.value)) {
    if (!value || HasBracket(*value)) return "a word";
    option.value = std::string(*value);
  } else {
    if (value && value->starts_with('[') && value->ends_with(']'))
      value = value->substr(1, value->size() - 2);
    if (!value || HasBracket(*value)) return "a word or a list, as in [a,b]";
    option.value = PassOption::List(absl::StrSplit(
        *value, absl::ByAnyChar(kSeparators), absl::SkipEmpty()));
  }
  return std::nullopt;
}

}  // namespace

std::string PassOption::ToString() const {
  if (const int64_t* number = std::get_if<int64_t>(&value))
    return absl::StrCat(name, "=", *number);
  if (const List* list = std::get_if<List>(&value))
    return absl::StrCat(name, "=[", absl::StrJoin(*list, ","), "]");
  return absl::StrCat(name, "=", *std::get_if<std::string>(&value));
}

absl::StatusOr<PassOptionValues> PassOptionValues::Parse(
    std::string_view pass, absl::Span<const PassOption> declared,
    std::string_view text) {
  PassOptionValues values;
  values.options_.assign(declared.begin(), declared.end());
  while (!text.empty()) {
    if (absl::ConsumePrefix(&text, ",") || absl::ConsumePrefix(&text, " "))
      continue;
    const std::string_view item = TakeItem(text);
    const std::string_view name = item.substr(0, item.find('='));
    const auto option = absl::c_find_if(
        values.options_,
        [&](const PassOption& candidate) { return candidate.name == name; });
    if (declared.empty()) return InvalidArgument(pass, " takes no options");
    if (option == values.options_.end()) {
      const auto append_name = [](std::string* names, const PassOption& known) {
        names->append(known.name);
      };
      return InvalidArgument(pass, " has no option '", name, "'; it takes ",
                             absl::StrJoin(declared, ", ", append_name));
    }
    std::optional<std::string_view> value;
    if (name != item) value = item.substr(name.size() + 1);
    if (const std::optional<std::string_view> wanted = Assign(*option, value))
      return InvalidArgument("option '", name, "' of ", pass, " must be ",
                             *wanted, ", not '", value.value_or(""), "'");
  }
  return values;
}

}  // namespace hlopipe
