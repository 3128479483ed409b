// Reads the words, numbers, strings and punctuation of HLO text.
//
// There are no tokens: the grammar asks for what it expects next, and gets
// views into the text. Blanks and comments are skipped before each item.
//
// The first error sticks and moves the scanner to the end of the text, where
// nothing matches and every loop ends. So a reader checks `ok()` only before it
// relies on what it has read.

#ifndef HLOPIPE_HLO_TEXT_SCANNER_H_
#define HLOPIPE_HLO_TEXT_SCANNER_H_

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "absl/base/attributes.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"

#ifdef __SSE2__
#include <emmintrin.h>

#include <utility>

#include "absl/status/statusor.h"
#endif

namespace hlopipe::text_internal {

// Metadata and names store their sizes in 32 bits.
inline constexpr size_t kMaxStringSize = size_t{1} << 31;

inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }
inline bool IsWordStart(char c) {
  return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_';
}
inline bool IsWordPart(char c) {
  static constexpr auto kTable = [] {
    std::array<bool, 256> table = {};
    for (char part : std::string_view("_.-0123456789")) table[part] = true;
    for (int i = 0; i < 26; ++i) table['a' + i] = table['A' + i] = true;
    return table;
  }();
  return kTable[static_cast<unsigned char>(c)];
}

// The first character from `at` on that is no part of a word.
inline const char* WordEnd(const char* at, const char* end) {
#ifdef __SSE2__
  // Names vary in length, so a loop over their characters is mispredicted.
  using Bytes = uint8_t __attribute__((vector_size(16)));
  for (Bytes bytes; end - at >= sizeof(bytes); at += sizeof(bytes)) {
    std::memcpy(&bytes, at, sizeof(bytes));
    const auto parts = ((bytes | 0x20) - 'a' < 26) | (bytes - '0' < 10) |
                       (bytes - '-' < 2) | (bytes == '_');
    const auto size = std::countr_one<uint32_t>(
        _mm_movemask_epi8(std::bit_cast<__m128i>(parts)));
    if (size < sizeof(bytes)) return at + size;
  }
#endif
  while (at != end && IsWordPart(*at)) ++at;
  return at;
}

class Scanner {
 public:
  explicit Scanner(std::string_view text)
      : text_(text), next_(text.data()), end_(text.data() + text.size()) {}

  // --- Errors.

  bool ok() const { return status_.ok(); }
  const absl::Status& status() const { return status_; }
  size_t error_offset() const { return error_offset_; }
  void Fail(const char* at, absl::Status status);
  template <typename... Parts>
  ABSL_ATTRIBUTE_COLD void Refuse(const char* at, const Parts&... parts) {
    if (ok()) Fail(at, InvalidArgument(parts...));
  }
  // The value, or else a default one and the error `at` that place.
  template <typename T>
  T Check(const char* at, absl::StatusOr<T> result) {
    if (result.ok()) return *std::move(result);
    Fail(at, result.status());
    return T();
  }
  // "expected WHAT, found ..." at the next item.
  ABSL_ATTRIBUTE_COLD void Expected(std::string_view what);

  // --- Looking and moving.

  std::string_view text() const { return text_; }
  const char* position() const { return next_; }
  std::string_view rest() const { return {next_, end_}; }
  void Seek(const char* position) {
    if (ok()) next_ = position;
  }
  // The very next character, even a blank; NUL at the end.
  char Adjacent() const { return next_ != end_ ? *next_ : '\0'; }
  // The first character of the next item; NUL at the end.
  char Peek() {
    if (Adjacent() > '/') return *next_;
    if (Adjacent() == ' ') ++next_;
    if (Adjacent() <= ' ' || Adjacent() == '/') SkipBlanks();
    return Adjacent();
  }
  // Where the next item starts.
  const char* Mark() {
    Peek();
    return next_;
  }
  bool AtEnd() { return Mark() == end_; }
  // Empty if the next item is not a word.
  std::string_view PeekWord() {
    if (!IsWordStart(Peek())) return {};
    return {next_, WordEnd(next_, end_)};
  }
  // From the next item through the first `last`; empty if there is none.
  std::string_view PeekThrough(char last) {
    Peek();
    return rest().substr(0, rest().find(last) + 1);
  }
  // The first character of the item after `piece`, a view into the text.
  char PeekAfter(std::string_view piece);

  // --- Punctuation and keywords. `Eat...` tells whether it was there.

  bool EatAdjacent(char c) {
    if (Adjacent() != c) return false;
    ++next_;
    return true;
  }
  bool Eat(char c) {
    Peek();
    return EatAdjacent(c);
  }
  bool Eat(std::string_view punctuation);
  bool EatWord(std::string_view word) {
    if (Peek() != word.front() || PeekWord() != word) return false;
    next_ += word.size();
    return true;
  }
  void Expect(char c) {
    if (!Eat(c)) ExpectedOneOf({&c, 1});
  }
  void Expect(std::string_view punctuation);
  // `key=`
  void ExpectKey(std::string_view key);

  // Calls `read_item` for each item of a list with commas.
  template <typename ReadItem>
  void List(char open, char close, ReadItem read_item) {
    Expect(open);
    while (!Eat(close) && ok()) {
      read_item();
      if (!Eat(',') && Peek() != close) {
        const char either[] = {',', close};
        ExpectedOneOf({either, 2});
      }
    }
  }

  // --- Values. `what` says in an error what was expected.

  std::string_view Word(std::string_view what) {
    const std::string_view word = PeekWord();
    if (word.empty()) Expected(what);
    next_ += word.size();
    return word;
  }
  // A word, with or without a '%' before it.
  std::string_view Name(std::string_view what) {
    Eat('%');
    return Word(what);
  }
  // `key=`
  std::string_view Key() {
    const std::string_view key = Word("the name of an attribute");
    Expect('=');
    return key;
  }
  // The index in `names` of the next word, in either case.
  int64_t Enum(absl::Span<const std::string_view> names);
  bool Bool();
  int64_t Int(int64_t least = std::numeric_limits<int64_t>::min(),
              int64_t most = std::numeric_limits<int64_t>::max());
  int32_t Int32();
  // Without a sign.
  uint64_t Digits();
  // Also `inf` and `nan`.
  double Double();
  template <typename Vector = std::vector<int64_t>>
  Vector Ints(char open, char close,
              int64_t least = std::numeric_limits<int64_t>::min()) {
    Vector values;
    List(open, close, [&] { values.push_back(Int(least)); });
    return values;
  }

  // These return a view into the text where they can, and else into `scratch`.

  // In double or single quotes, with the escapes of C.
  std::string_view String(std::string& scratch);
  // A string, or `{...}` as it stands.
  std::string_view StringOrBraced(std::string& scratch);
  // The value of an attribute whose syntax is not known, as it stands.
  std::string_view RawValue(std::string& scratch);

  std::string String() {
    std::string scratch;
    return std::string(String(scratch));
  }

  // --- Progress.

  void SetProgress(const std::function<void(size_t)>* progress);
  // Cheap enough to call for each instruction or element.
  void ReportProgress() {
    if (next_ - text_.data() >= next_report_) Report();
  }

 private:
  void SkipBlanks();
  ABSL_ATTRIBUTE_COLD void ExpectedOneOf(std::string_view characters);
  void Report();

  std::string_view text_;
  const char* next_;
  const char* end_;
  absl::Status status_;
  size_t error_offset_ = 0;
  const std::function<void(size_t)>* progress_ = nullptr;
  int64_t next_report_ = std::numeric_limits<int64_t>::max();
};

// The size, with its quotes, of the string that `text` starts with; 0 if it
// does not end.
size_t QuotedSize(std::string_view text);
// Likewise of a `{...}`, in which braces within double quotes do not count.
size_t BracedSize(std::string_view text);

}  // namespace hlopipe::text_internal

#endif  // HLOPIPE_HLO_TEXT_SCANNER_H_
