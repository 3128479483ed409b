#include "hlo/mlir/text/elements_reader.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "absl/types/span.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/float_format.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/text/builtin.h"
#include "hlo/mlir/text/scanner.h"

namespace hlopipe::mir::text_internal {
namespace {

uint64_t Mask(ElementType type) {
  return ~uint64_t{0} >> (64 - BitWidth(type));
}

// The low bits of `bits`, extended as a literal stores them.
int64_t Extend(uint64_t bits, ElementType type) {
  const int unused = 64 - BitWidth(type);
  return IsSigned(type) ? static_cast<int64_t>(bits << unused) >> unused
                        : static_cast<int64_t>(bits & Mask(type));
}

class ListReader {
 public:
  ListReader(Scanner& scanner, Literal& literal)
      : scanner_(scanner),
        component_(ComponentType(literal.type())),
        is_complex_(IsComplex(literal.type())),
        next_(literal.mutable_data()) {}

  // Stores no more elements than `dims` have.
  void Read(Dims dims) {
    if (dims.empty()) return ReadElement();
    const char* const start = scanner_.Mark();
    scanner_.Expect('[');
    int64_t size = 0;
    scanner_.List(']', [&] {
      if (++size <= dims[0]) return Read(dims.subspan(1));
      scanner_.Refuse(start, "this list has more than its type's ", dims[0],
                      " elements");
    });
    if (size < dims[0]) {
      scanner_.Refuse(start, "this list has ", size,
                      " elements, but its type has ", dims[0]);
    }
  }

 private:
  void ReadElement() {
    if (!is_complex_) return ReadComponent();
    scanner_.Expect('(');
    ReadComponent();
    scanner_.Expect(',');
    ReadComponent();
    scanner_.Expect(')');
  }

  void ReadComponent() {
    const uint64_t bits =
        IsFloat(component_)
            ? ToFloatBits(scanner_, scanner_.ReadNumber(), component_)
            : ReadInteger(scanner_, component_);
    std::memcpy(next_, &bits, ByteWidth(component_));
    next_ += ByteWidth(component_);
  }

  Scanner& scanner_;
  ElementType component_;
  bool is_complex_;
  char* next_;
};

void DecodeHex(Scanner& scanner, std::string_view digits, char* out) {
  static constexpr std::array<int8_t, 256> kValues = [] {
    std::array<int8_t, 256> values{};
    for (int c = 0; c < 256; ++c)
      values[c] = static_cast<int8_t>(HexValue(static_cast<char>(c)));
    return values;
  }();
  int all = 0;
  for (size_t i = 0; i < digits.size() / 2; ++i) {
    const int byte = kValues[static_cast<uint8_t>(digits[2 * i])] * 16 |
                     kValues[static_cast<uint8_t>(digits[2 * i + 1])];
    all |= byte;
    out[i] = static_cast<char>(byte);
  }
  if (all < 0)
    scanner.Refuse(digits.data(), "these are not all hexadecimal digits");
}

// MLIR long stored eight elements of i1 in a byte.
Literal DecodeBits(Scanner& scanner, std::string_view digits, Dims dims) {
  Literal literal = Literal::Uninitialized(ElementType::kPred, dims);
  char* const data = literal.mutable_data();
  DecodeHex(scanner, digits, data);
  for (int64_t i = literal.element_count() - 1; i >= 0; --i)
    data[i] = static_cast<char>(data[i / 8] >> (i % 8) & 1);
  return literal;
}

}  // namespace

int64_t ToInteger(Scanner& scanner, const Number& number, ElementType type) {
  const uint64_t largest = !number.negative   ? Mask(type)
                           : IsUnsigned(type) ? 0
                                              : Mask(type) / 2 + 1;
  if (number.form == Number::Form::kReal) {
    scanner.Refuse(number.at, "expected an integer, for ", NameOfElement(type));
  } else if (number.magnitude > largest) {
    scanner.Refuse(number.at, "this integer is out of the range of ",
                   NameOfElement(type));
  }
  return Extend(number.negative ? -number.magnitude : number.magnitude, type);
}

uint64_t ToFloatBits(Scanner& scanner, const Number& number, ElementType type) {
  if (number.form != Number::Form::kHex) {
    // This type has no zero. MLIR takes its least value for it, not its NaN.
    if (type == ElementType::kF8E8M0FNU && number.real == 0) return 0;
    return EncodeFloat(type, number.real);
  }
  if (number.negative || number.magnitude > Mask(type))
    scanner.Refuse(number.at, "these are not the bits of ",
                   NameOfElement(type));
  return number.magnitude & Mask(type);
}

int64_t ReadInteger(Scanner& scanner, ElementType type) {
  if (BitWidth(type) == 1) {
    if (scanner.Try("true")) return Extend(1, type);
    if (scanner.Try("false")) return 0;
  }
  return ToInteger(scanner, scanner.ReadNumber(), type);
}

Literal ReadElements(Scanner& scanner, const char* end, ElementType type,
                     Dims dims) {
  const int64_t count = CheckedElementCount(dims);
  const char* const start = scanner.Mark();
  if (start == end && count == 0) return Literal::Uninitialized(type, dims);
  if (scanner.Peek() == '"') {
    const std::string_view text = scanner.RawString();
    if (text.starts_with("0x"))
      return DecodeElements(scanner, text.substr(2), type, dims);
    scanner.Refuse(start, "expected hexadecimal digits after \"0x");
    return {};
  }
  const bool is_splat = scanner.Peek() != '[';
  if (!is_splat && count > end - start) {
    scanner.Refuse(start, "this list is too short for its type's ", count,
                   " elements");
    return {};
  }
  Literal literal = Literal::Uninitialized(type, is_splat ? Dims() : dims);
  ListReader(scanner, literal).Read(literal.dims());
  return is_splat && !dims.empty() ? literal.Splat(dims) : literal;
}

Literal DecodeElements(Scanner& scanner, std::string_view digits,
                       ElementType type, Dims dims) {
  const uint64_t count = CheckedElementCount(dims);
  const uint64_t width = 2 * static_cast<uint64_t>(ByteWidth(type));
  if (type == ElementType::kPred && digits.size() == (count + 7) / 8 * 2)
    return DecodeBits(scanner, digits, dims);
  const bool is_splat = digits.size() != count * width;
  if (is_splat && digits.size() != width) {
    scanner.Refuse(digits.data(), "these are ", digits.size(),
                   " digits, but the type's ", count, " elements take ",
                   count * width);
    return {};
  }
  Literal literal = Literal::Uninitialized(type, is_splat ? Dims() : dims);
  DecodeHex(scanner, digits, literal.mutable_data());
  if (BitWidth(type) < 8) {
    for (char& byte : absl::MakeSpan(literal.mutable_data(), digits.size() / 2))
      byte = static_cast<char>(Extend(static_cast<uint8_t>(byte), type));
  }
  return is_splat ? literal.Splat(dims) : literal;
}

}  // namespace hlopipe::mir::text_internal
