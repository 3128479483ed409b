#include "hlo/io/json.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/types/span.h"
#include "nlohmann/json.hpp"
#include "utf8_validity.h"

namespace hlopipe {
namespace {

using Value = nlohmann::ordered_json;

// nlohmann/json aborts on a string that is not UTF-8, and cannot be asked for
// an escape. So it gets '<' in place of the `\u` of each escape that we want,
// and RestoreEscapes turns that back. No other '<' is left in its output.
std::string MarkEscapes(std::string_view text) {
  std::string marked;
  while (true) {
    const size_t valid = utf8_range::SpanStructurallyValid(text);
    const std::string_view run = text.substr(0, valid);
    if (absl::StrContains(run, '<')) {
      marked += absl::StrReplaceAll(run, {{"<", "<003c"}});
    } else {
      marked += run;
    }
    if (valid == text.size()) return marked;
    absl::StrAppend(&marked, "<dc",
                    absl::Hex(static_cast<uint8_t>(text[valid])));
    text.remove_prefix(valid + 1);
  }
}

std::string RestoreEscapes(std::string json) {
  if (absl::StrContains(json, '<')) absl::StrReplaceAll({{"<", "\\u"}}, &json);
  return json;
}

// The parser reports events without recursing, and builds no tree.
class KeyCollector final : public nlohmann::json_sax<Value> {
 public:
  std::vector<JsonKey> TakeKeys() { return std::move(keys_); }

  bool start_object(size_t) override {
    ++depth_;
    return true;
  }
  bool end_object() override {
    --depth_;
    return true;
  }
  bool key(std::string& name) override {
    keys_.push_back({name, depth_ == 1});
    return true;
  }
  bool parse_error(size_t, const std::string&,
                   const Value::exception&) override {
    return false;
  }

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(int64_t) override { return true; }
  bool number_unsigned(uint64_t) override { return true; }
  bool number_float(double, const std::string&) override { return true; }
  bool string(std::string&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool start_array(size_t) override { return true; }
  bool end_array() override { return true; }

 private:
  std::vector<JsonKey> keys_;
  size_t depth_ = 0;
};

}  // namespace

struct Json::Tree {
  Value value;
};

Json::Json(Tree tree) : tree_(std::make_unique<Tree>(std::move(tree))) {}
Json::Json(std::nullptr_t) : Json(Tree{nullptr}) {}
Json::Json(bool value) : Json(Tree{value}) {}
Json::Json(int64_t number) : Json(Tree{number}) {}
Json::Json(double number) : Json(Tree{number}) {}
Json::Json(std::string_view text) : Json(Tree{MarkEscapes(text)}) {}
Json::Json(Json&&) noexcept = default;
Json& Json::operator=(Json&&) noexcept = default;
Json::~Json() = default;

Json Json::Object(absl::Span<Member> members) {
  // This map is a vector. Its own insertion would search it for each key, and
  // growing it would copy the values.
  Value::object_t object;
  object.reserve(members.size());
  for (Member& member : members)
    object.emplace_back(MarkEscapes(member.key),
                        std::move(member.value.tree_->value));
  return Json(Tree{std::move(object)});
}

Json Json::EmptyArray() { return Json(Tree{Value::array()}); }

void Json::Append(Json element) {
  tree_->value.push_back(std::move(element.tree_->value));
}

std::string Json::ToString() const {
  return RestoreEscapes(tree_->value.dump());
}

std::string Json::ToIndentedString() const {
  return RestoreEscapes(tree_->value.dump(/*indent=*/2)) + '\n';
}

std::optional<std::vector<JsonKey>> KeysOfJsonObject(std::string_view text) {
  KeyCollector collector;
  // The parser would take a zero byte for the end of the text.
  if (!absl::StripLeadingAsciiWhitespace(text).starts_with('{') ||
      absl::StrContains(text, '\0') || !Value::sax_parse(text, &collector))
    return std::nullopt;
  return collector.TakeKeys();
}

}  // namespace hlopipe
