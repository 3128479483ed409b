#include "hlo/mlir/text/elements_writer.h"

#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "fast_float/fast_float.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/float_format.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"

namespace hlopipe::mir::text_internal {
namespace {

constexpr std::string_view kHexDigits = "0123456789ABCDEF";
// MLIR's own limit, past which it writes bytes in hexadecimal.
constexpr int64_t kMostListed = 100;

void AppendElement(const Literal& literal, int64_t i, std::string& out) {
  const ElementType type = ComponentType(literal.type());
  const auto append_float = [&](int64_t component) {
    uint64_t bits = 0;
    std::memcpy(&bits, literal.bytes().data() + component * ByteWidth(type),
                ByteWidth(type));
    AppendFloat(type, bits, out);
  };
  if (IsComplex(literal.type())) {
    out += '(';
    append_float(2 * i);
    out += ',';
    append_float(2 * i + 1);
    out += ')';
  } else if (IsFloat(type)) {
    append_float(i);
  } else {
    AppendInteger(type, literal.GetInt(i), out);
  }
}

void AppendList(const Literal& literal, Dims dims, int64_t& next,
                std::string& out) {
  if (dims.empty()) return AppendElement(literal, next++, out);
  out += '[';
  for (int64_t i = 0; i < dims[0]; ++i) {
    if (i > 0) out += ", ";
    AppendList(literal, dims.subspan(1), next, out);
  }
  out += ']';
}

void AppendHex(const Literal& literal, std::string& out) {
  const int bits = BitWidth(literal.type());
  const int mask = bits < 8 ? (1 << bits) - 1 : 0xff;
  out += "\"0x";
  size_t next = out.size();
  out.resize(next + 2 * literal.bytes().size());
  for (const char byte : literal.bytes()) {
    out[next++] = kHexDigits[(byte & mask) / 16];
    out[next++] = kHexDigits[(byte & mask) % 16];
  }
  out += '"';
}

}  // namespace

void AppendInteger(ElementType type, int64_t value, std::string& out) {
  if (type == ElementType::kPred) {
    out += value != 0 ? "true" : "false";
  } else if (IsUnsigned(type)) {
    absl::StrAppend(&out, static_cast<uint64_t>(value));
  } else {
    absl::StrAppend(&out, value);
  }
}

void AppendFloat(ElementType type, uint64_t bits, std::string& out) {
  const double value = DecodeFloat(type, bits);
  // MLIR's usual digits, those that any f32 needs, and those of any f64.
  for (const int precision : {6, 8, 16}) {
    if (!std::isfinite(value)) break;
    char digits[32];
    const char* const end =
        std::to_chars(digits, std::end(digits), value,
                      std::chars_format::scientific, precision)
            .ptr;
    double read = 0;
    fast_float::from_chars(digits, end, read);
    if (EncodeFloat(type, read) != bits) continue;
    out.append(digits, end - digits);
    return;
  }
  out += "0x";
  for (int shift = (BitWidth(type) - 1) / 4 * 4; shift >= 0; shift -= 4)
    out += kHexDigits[bits >> shift & 15];
}

void AppendElements(const Literal& literal, std::string& out) {
  if (literal.element_count() == 0) return;
  const Literal compact = literal.Compact();
  if (compact.is_splat()) return AppendElement(compact, 0, out);
  // Versions of MLIR differ in how they pack single bits.
  if (literal.element_count() > kMostListed && BitWidth(literal.type()) > 1)
    return AppendHex(literal, out);
  int64_t next = 0;
  AppendList(literal, literal.dims(), next, out);
}

}  // namespace hlopipe::mir::text_internal
