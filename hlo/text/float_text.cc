#include "hlo/text/float_text.h"

#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "fast_float/fast_float.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/float_format.h"
#include "hlo/text/append.h"
#include "hlo/text/scanner.h"

namespace hlopipe::text_internal {
namespace {

uint64_t MantissaMask(ElementType type) {
  return (uint64_t{1} << Info(type).mantissa_bits) - 1;
}

uint64_t PlainNan(ElementType type, bool negative) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  return EncodeFloat(type, std::copysign(nan, negative ? -1.0 : 1.0));
}

// `text` is `nan` or `-nan(0x3)`.
uint64_t NanBits(Scanner& scanner, ElementType type, std::string_view text) {
  const uint64_t plain = PlainNan(type, text[0] == '-');
  if (Info(type).non_finite == NonFinite::kNone)
    scanner.Refuse(text.data(), type, " has no NaN");
  const size_t open = text.find('(');
  if (open == std::string_view::npos) return plain;
  uint64_t payload = 0;
  if (!absl::SimpleHexAtoi(text.substr(open + 1, text.size() - open - 2),
                           &payload) ||
      payload == 0 || payload > MantissaMask(type)) {
    scanner.Refuse(text.data(), "this is not the payload of a NaN of ", type);
  }
  if (Info(type).non_finite != NonFinite::kIeee) return plain;
  return (plain & ~MantissaMask(type)) | payload;
}

void AppendNan(ElementType type, uint64_t bits, std::string& out) {
  const bool negative = std::signbit(DecodeFloat(type, bits));
  out += negative ? "-nan" : "nan";
  if (bits != PlainNan(type, negative))
    absl::StrAppend(&out, "(0x", absl::Hex(bits & MantissaMask(type)), ")");
}

void AppendShortest(float value, std::string& out) {
  char digits[32];
  const char* const end = std::to_chars(digits, digits + sizeof(digits), value,
                                        std::chars_format::general)
                              .ptr;
  out.append(digits, end - digits);
}

// Appends the digits if they read back as `bits`.
bool TryDigits(ElementType type, uint64_t bits, double value, int precision,
               std::string& out) {
  char digits[32];
  const char* const end = std::to_chars(digits, digits + sizeof(digits), value,
                                        std::chars_format::general, precision)
                              .ptr;
  double read = 0;
  fast_float::from_chars(digits, end, read);
  if (EncodeFloat(type, read) != bits) return false;
  out.append(digits, end - digits);
  return true;
}

bool TryFewDigits(ElementType type, uint64_t bits, double value,
                  std::string& out) {
  // `100` reads better than `1e+02`.
  constexpr double kLargestPlainInteger = 99999;
  if (std::abs(value) <= kLargestPlainInteger && value == std::trunc(value)) {
    AppendInt(static_cast<int64_t>(value), out);
    return true;
  }
  if (type == ElementType::kF32) {
    // Readers round to a double first. Of all floats only this one then comes
    // back as another from its shortest digits.
    constexpr float kRoundedWrongly = 7.038531e-26F;
    if (std::abs(value) == kRoundedWrongly) return false;
    AppendShortest(static_cast<float>(value), out);
    return true;
  }
  // Types without infinities take every larger number for their largest.
  if (type == ElementType::kF64 || std::abs(value) == LargestFinite(type))
    return false;
  constexpr int kEnoughForNarrowTypes = 5;
  for (int precision = 1; precision <= kEnoughForNarrowTypes; ++precision) {
    if (TryDigits(type, bits, value, precision, out)) return true;
  }
  return false;
}

}  // namespace

uint64_t ReadFloat(Scanner& scanner, ElementType type) {
  const char* const start = scanner.Mark();
  double value = scanner.Double();
  if (!scanner.ok()) return 0;
  const std::string_view text(start, scanner.position());
  if (std::isnan(value)) return NanBits(scanner, type, text);
  // XLA reads it as an integer, which has no sign. A negative zero is `-0.0`.
  if (text == "-0") value = 0;
  const uint64_t bits = EncodeFloat(type, value);
  if (std::isfinite(value) && !std::isfinite(DecodeFloat(type, bits)))
    scanner.Refuse(start, text, " is out of the range of ", type);
  return bits;
}

void AppendFloat(ElementType type, uint64_t bits, std::string& out) {
  const double value = DecodeFloat(type, bits);
  if (std::isnan(value)) return AppendNan(type, bits, out);
  if (value == 0 || std::isinf(value) || !TryFewDigits(type, bits, value, out))
    AppendDouble(value, out);
}

}  // namespace hlopipe::text_internal
