// The words, numbers and strings of MLIR text.
//
// The first error is kept and moves the scanner to the end of the text, where
// nothing matches. So readers just go on, and their loops end by themselves.
// Every method but `Adjacent` first skips white space and comments.

#ifndef HLOPIPE_HLO_MLIR_TEXT_SCANNER_H_
#define HLOPIPE_HLO_MLIR_TEXT_SCANNER_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"

namespace hlopipe::mir::text_internal {

inline constexpr std::array<bool, 256> kWordCharacters = [] {
  std::array<bool, 256> table{};
  for (int c = 0; c < 26; ++c) table['a' + c] = table['A' + c] = true;
  for (const char c : std::string_view("0123456789_$.")) table[c] = true;
  return table;
}();

inline bool IsWordCharacter(char c) {
  return kWordCharacters[static_cast<unsigned char>(c)];
}
constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }
inline bool StartsWord(char c) {
  return IsWordCharacter(c) && !IsDigit(c) && c != '$' && c != '.';
}
// Negative for what is no hexadecimal digit.
constexpr int HexValue(char c) {
  if (IsDigit(c)) return c - '0';
  const char lower = static_cast<char>(c | 0x20);
  return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

// A number as it is written. What it means depends on a type that may follow.
struct Number {
  enum class Form : uint8_t { kDecimal, kHex, kReal };

  const char* at = nullptr;
  Form form = Form::kDecimal;
  bool negative = false;
  uint64_t magnitude = 0;  // Unless kReal.
  double real = 0;         // With its sign; unless kHex.
};

class Scanner {
 public:
  explicit Scanner(std::string_view text)
      : text_(text), next_(text.data()), end_(text.data() + text.size()) {}

  std::string_view text() const { return text_; }
  const char* position() const { return next_; }
  std::string_view rest() const { return {next_, end_}; }
  void MoveTo(const char* position) {
    if (ok()) next_ = position;
  }

  // Where the next token starts.
  const char* Mark() {
    if (next_ != end_ && *next_ == ' ') ++next_;
    if (next_ != end_ && (*next_ <= ' ' || *next_ == '/')) SkipBlanks();
    return next_;
  }
  bool AtEnd() { return Mark() == end_; }
  // The first character of the next token, or NUL.
  char Peek() { return AtEnd() ? '\0' : *next_; }
  // Whether `c` follows without a blank.
  bool Adjacent(char c) const { return next_ != end_ && *next_ == c; }

  bool Try(char c) {
    if (Peek() != c) return false;
    ++next_;
    return true;
  }
  void Expect(char c) {
    if (!Try(c)) Expected(absl::StrCat("'", std::string_view(&c, 1), "'"));
  }
  // All of `tokens` or nothing, however they are spaced in the text.
  bool Try(std::string_view tokens);
  void Expect(std::string_view tokens);

  // Calls `item` for each in a list with commas, up to and with `close`.
  template <typename Item>
  void List(char close, Item item) {
    if (Try(close)) return;
    do {
      item();
    } while (Try(','));
    Expect(close);
  }

  // Such as `func.func`. Empty if there is none.
  std::string_view TryWord() {
    const char* const start = Mark();
    if (next_ == end_ || !StartsWord(*next_)) return {};
    const char* at = start;
    while (at != end_ && IsWordCharacter(*at)) ++at;
    next_ = at;
    return {start, at};
  }
  std::string_view Word(std::string_view what);
  // The name that stands right after `%`, `#`, `!` or `^`.
  std::string_view Suffix() {
    const char* const start = next_;
    const char* at = start;
    while (at != end_ && (IsWordCharacter(*at) || *at == '-')) ++at;
    next_ = at;
    if (at == start) Expected("a name");
    return {start, at};
  }

  Number ReadNumber();
  int64_t Integer();
  // Decimal digits alone, as before the `x` of a dimension.
  int64_t Digits();
  // What stands between the quotes, with its escapes.
  std::string_view RawString();
  // What stands between the bracket that is next and its partner.
  std::string_view Bracketed();

  bool ok() const { return error_at_ == nullptr; }
  const std::string& error() const { return error_; }
  size_t error_offset() const { return error_at_ - text_.data(); }
  template <typename... Parts>
  [[gnu::cold, gnu::noinline]] void Refuse(const char* at,
                                           const Parts&... parts) {
    if (!ok()) return;
    error_ = absl::StrCat(parts...);
    error_at_ = at;
    next_ = end_;
  }
  [[gnu::cold]] void Expected(std::string_view what);

 private:
  void SkipBlanks();

  std::string_view text_;
  const char* next_;
  const char* end_;
  const char* error_at_ = nullptr;
  std::string error_;
};

}  // namespace hlopipe::mir::text_internal

#endif  // HLOPIPE_HLO_MLIR_TEXT_SCANNER_H_
