#include "hlo/io/json.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <ios>
#include <limits>
#include <memory>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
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

// The parser does not say where a value starts, but it has read no further than
// one character past the last one when it reports that.
class TreeReader final : public nlohmann::json_sax<Value> {
 public:
  TreeReader(std::string_view name, std::string_view text)
      : name_(name), text_(text), stream_(std::string(text)) {}

  absl::StatusOr<JsonNode> Read() {
    // The parser would take it for the end of the text.
    if (const size_t zero = text_.find('\0'); zero != text_.npos)
      return JsonErrorAt(name_, text_, zero, "JSON has no zero bytes");
    if (!Value::sax_parse(stream_, this)) return error_;
    return std::move(root_);
  }

  bool null() override { return Add({}); }
  bool boolean(bool value) override { return Add({Kind::kBool, value}); }
  bool number_integer(int64_t value) override {
    return Add({Kind::kInteger, value});
  }
  bool number_unsigned(uint64_t value) override {
    return value > std::numeric_limits<int64_t>::max()
               ? Add({Kind::kReal})
               : number_integer(static_cast<int64_t>(value));
  }
  bool number_float(double, const std::string&) override {
    return Add({Kind::kReal});
  }
  bool string(std::string& text) override {
    return Add({.kind = Kind::kString, .text = text});
  }
  bool binary(binary_t&) override { return true; }
  bool start_array(size_t) override { return Add({Kind::kArray}); }
  bool start_object(size_t) override { return Add({Kind::kObject}); }
  bool end_array() override { return Close(); }
  bool end_object() override { return Close(); }

  bool key(std::string& name) override {
    key_ = name;
    key_offset_ = NextOffset();
    return open_.back().keys.insert(name).second ||
           Fail(key_offset_, absl::StrCat("\"", absl::CHexEscape(name),
                                          "\" is given twice"));
  }
  bool parse_error(size_t read, const std::string&,
                   const Value::exception& error) override {
    // Its words come after a place and a dash, and may quote any bytes.
    std::string_view words = error.what();
    const size_t dash = words.find(" - ");
    words.remove_prefix(dash != words.npos ? dash + 3 : words.find("] ") + 2);
    return Fail(std::max<size_t>(read, 1) - 1,
                words.substr(0, std::min(words.find("; last read"),
                                         size_t{kLongestMessage})));
  }

 private:
  using Kind = JsonNode::Kind;
  struct Open {
    JsonNode* node;
    absl::flat_hash_set<std::string> keys;
  };
  static constexpr size_t kMaxDepth = 32;
  static constexpr size_t kLongestMessage = 200;

  // Where the token that was just read starts.
  size_t NextOffset() {
    const size_t start = text_.find_first_not_of(" \t\r\n,:", read_);
    read_ = stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
    return start;
  }
  bool Fail(size_t offset, std::string_view message) {
    error_ = JsonErrorAt(name_, text_, offset, message);
    return false;
  }
  bool Add(JsonNode node) {
    node.offset = NextOffset();
    if (!open_.empty() && open_.back().node->kind == Kind::kObject) {
      node.key = key_;
      node.offset = key_offset_;
    }
    JsonNode& added =
        open_.empty() ? root_ : open_.back().node->children.emplace_back();
    added = std::move(node);
    if (added.kind != Kind::kArray && added.kind != Kind::kObject) return true;
    open_.push_back({&added});
    return open_.size() <= kMaxDepth ||
           Fail(added.offset, "this is nested too deeply");
  }
  bool Close() {
    NextOffset();
    open_.pop_back();
    return true;
  }

  const std::string_view name_, text_;
  std::istringstream stream_;
  size_t read_ = 0;
  JsonNode root_;
  std::vector<Open> open_;
  std::string key_;
  size_t key_offset_ = 0;
  absl::Status error_;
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

absl::StatusOr<JsonNode> ParseJson(std::string_view name,
                                   std::string_view text) {
  return TreeReader(name, text).Read();
}

absl::Status JsonErrorAt(std::string_view name, std::string_view text,
                         size_t offset, std::string_view message) {
  const std::string_view before = text.substr(0, offset);
  // Without a line break this is -1, just before the first column.
  const size_t line_break = before.rfind('\n');
  return InvalidArgument(name, ":", absl::c_count(before, '\n') + 1, ":",
                         before.size() - line_break, ": error: ", message);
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
