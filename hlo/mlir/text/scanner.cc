#include "hlo/mlir/text/scanner.h"

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "fast_float/fast_float.h"

namespace hlopipe::mir::text_internal {

void Scanner::SkipBlanks() {
  const char* at = next_;
  while (at != end_) {
    if (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r') {
      ++at;
    } else if (*at == '/' && end_ - at > 1 && at[1] == '/') {
      at =
          std::find_if(at, end_, [](char c) { return c == '\n' || c == '\r'; });
    } else {
      break;
    }
  }
  next_ = at;
}

bool Scanner::Try(std::string_view tokens) {
  if (rest().starts_with(tokens) && !IsWordCharacter(tokens.back())) {
    next_ += tokens.size();
    return true;
  }
  const char* const start = next_;
  bool in_word = false;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i] == ' ') continue;
    if (!in_word) Mark();
    in_word = IsWordCharacter(tokens[i]);
    bool matches = Adjacent(tokens[i]);
    if (matches) ++next_;
    if (in_word &&
        (i + 1 == tokens.size() || !IsWordCharacter(tokens[i + 1]))) {
      in_word = false;
      matches &= next_ == end_ || !IsWordCharacter(*next_);
    }
    if (!matches) {
      next_ = start;
      return false;
    }
  }
  return true;
}

void Scanner::Expect(std::string_view tokens) {
  if (!Try(tokens))
    Expected(absl::StrCat("'", absl::StripAsciiWhitespace(tokens), "'"));
}

std::string_view Scanner::Word(std::string_view what) {
  const std::string_view word = TryWord();
  if (word.empty()) Expected(what);
  return word;
}

Number Scanner::ReadNumber() {
  Number number{.at = Mark()};
  number.negative = Try('-');
  if (!IsDigit(Peek())) {
    Expected("a number");
    return number;
  }
  const bool hex =
      end_ - next_ > 2 && rest().starts_with("0x") && HexValue(next_[2]) >= 0;
  const auto [end, error] =
      hex ? std::from_chars(next_ + 2, end_, number.magnitude, 16)
          : std::from_chars(next_, end_, number.magnitude);
  if (!hex && end != end_ && *end == '.') {
    number.form = Number::Form::kReal;
    next_ = fast_float::from_chars(next_, end_, number.real).ptr;
  } else {
    number.form = hex ? Number::Form::kHex : Number::Form::kDecimal;
    number.real = static_cast<double>(number.magnitude);
    next_ = end;
    if (error != std::errc())
      Refuse(number.at, "this integer has more than 64 bits");
  }
  if (number.negative) number.real = -number.real;
  return number;
}

int64_t Scanner::Integer() {
  const Number number = ReadNumber();
  constexpr uint64_t kLargest = std::numeric_limits<int64_t>::max();
  if (number.form == Number::Form::kReal) {
    Refuse(number.at, "expected an integer");
  } else if (number.magnitude > kLargest + (number.negative ? 1 : 0)) {
    Refuse(number.at, "this integer is out of the range of i64");
  }
  return static_cast<int64_t>(number.negative ? -number.magnitude
                                              : number.magnitude);
}

int64_t Scanner::Digits() {
  int64_t value = 0;
  if (!IsDigit(Peek())) {
    Expected("a number");
  } else if (const auto [end, error] = std::from_chars(next_, end_, value);
             error == std::errc()) {
    next_ = end;
  } else {
    Refuse(next_, "this integer is out of the range of i64");
  }
  return value;
}

std::string_view Scanner::RawString() {
  if (!Try('"')) {
    Expected("a string");
    return {};
  }
  const std::string_view text = rest();
  for (size_t quote = text.find('"'); quote != std::string_view::npos;
       quote = text.find('"', quote + 1)) {
    const std::string_view inside = text.substr(0, quote);
    const size_t backslashes = quote - (inside.find_last_not_of('\\') + 1);
    if (backslashes % 2 == 1) continue;
    if (inside.find('\n') != std::string_view::npos) break;
    next_ += quote + 1;
    return inside;
  }
  Refuse(next_ - 1, "this string does not end on its line");
  return {};
}

std::string_view Scanner::Bracketed() {
  constexpr std::string_view kOpeners = "<([{";
  constexpr std::string_view kClosers = ">)]}";
  const char* const start = Mark();
  std::string closers;
  do {
    const char c = Peek();
    if (c == '"') {
      RawString();
    } else if (rest().starts_with("->")) {
      next_ += 2;
    } else if (const size_t i = kOpeners.find(c); i != std::string_view::npos) {
      closers += kClosers[i];
      ++next_;
    } else if (closers.empty() || AtEnd()) {
      Refuse(start, "this bracket is not closed");
    } else if (kClosers.find(c) != std::string_view::npos) {
      Expect(closers.back());
      closers.pop_back();
    } else {
      ++next_;
    }
  } while (ok() && !closers.empty());
  if (!ok() || *start == '"' || *start == '-') return {};
  return {start + 1, next_ - 1};
}

void Scanner::Expected(std::string_view what) {
  if (!ok()) return;
  if (AtEnd()) return Refuse(next_, "expected ", what, ", but the text ends");
  constexpr ptrdiff_t kLongestShown = 40;
  const char* last = next_ + 1;
  while (last != end_ && last - next_ < kLongestShown && IsWordCharacter(*last))
    ++last;
  Refuse(next_, "expected ", what, ", but found '",
         absl::CHexEscape(std::string_view(next_, last)), "'");
}

}  // namespace hlopipe::mir::text_internal
