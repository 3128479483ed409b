// Builds, prints and reads JSON.
//
//     const Json point = Json::Object({{"name", name}, {"x", 1}});
//     std::cout << point.ToString();
//
// nlohmann/json does the work. This wrapper keeps its large header in one file,
// and offers only what cannot fail, since without exceptions its errors abort.

#ifndef HLOPIPE_HLO_IO_JSON_H_
#define HLOPIPE_HLO_IO_JSON_H_

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace hlopipe {

// A value to print. Printing recurses, so the code must fix how deeply values
// nest, and never the input.
class Json {
 public:
  struct Member;

  Json(std::nullptr_t);
  Json(bool value);
  Json(int64_t number);
  Json(double number);
  template <std::integral Integer>
  Json(Integer number) : Json(static_cast<int64_t>(number)) {}

  // A string may hold any bytes. A byte XX that is not part of valid UTF-8 is
  // printed as the lone surrogate \udcXX, as by Python's "surrogateescape", so
  // that none is lost. '<' is printed as an escape too, which makes the result
  // safe inside an HTML <script> element.
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}

  Json(Json&&) noexcept;
  Json& operator=(Json&&) noexcept;
  ~Json();

  static Json StringOrNullIfEmpty(std::string_view text) {
    return text.empty() ? Json(nullptr) : Json(text);
  }

  // Moves the values out of `members`, whose keys must differ. They are printed
  // in this order.
  static Json Object(absl::Span<Member> members);
  template <size_t kSize>
  static Json Object(Member (&&members)[kSize]) {
    return Object(absl::Span<Member>(members, kSize));
  }

  // An array of `to_json(item)` for each of `items`.
  template <typename Range, typename ToJson>
  static Json Array(const Range& items, ToJson to_json) {
    Json array = EmptyArray();
    for (const auto& item : items) array.Append(to_json(item));
    return array;
  }
  template <typename Range>
  static Json Array(const Range& items) {
    return Array(items, [](const auto& item) { return Json(item); });
  }

  // Without any white space, as in {"a":1,"b":[2]}.
  std::string ToString() const;
  // With a line for each member and each element, and a newline at the end.
  std::string ToIndentedString() const;

 private:
  struct Tree;

  explicit Json(Tree tree);
  static Json EmptyArray();
  void Append(Json element);

  std::unique_ptr<Tree> tree_;
};

struct Json::Member {
  std::string_view key;
  Json value;
};

// A value that was read, which knows its place.
struct JsonNode {
  enum class Kind { kNull, kBool, kInteger, kReal, kString, kArray, kObject };

  Kind kind = Kind::kNull;
  // Of a bool, or of a whole number that fits; any other is a kReal.
  int64_t integer = 0;
  std::string text;                // Of a string.
  std::vector<JsonNode> children;  // The elements, or the members.
  std::string key;                 // Of a member.
  size_t offset = 0;               // Where it, or its key, starts in the text.
};

// Fails on a key that an object has twice, and on deep nesting. Errors are
// those of JsonErrorAt.
absl::StatusOr<JsonNode> ParseJson(std::string_view name,
                                   std::string_view text);

// "NAME:LINE:COLUMN: error: MESSAGE"
absl::Status JsonErrorAt(std::string_view name, std::string_view text,
                         size_t offset, std::string_view message);

struct JsonKey {
  std::string name;  // With its escapes resolved.
  bool is_top_level;
};

// The keys of the object in `text` and of all objects inside it, in order.
// Nothing if `text` is not a JSON object. It may be nested to any depth.
std::optional<std::vector<JsonKey>> KeysOfJsonObject(std::string_view text);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IO_JSON_H_
