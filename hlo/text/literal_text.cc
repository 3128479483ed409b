#include "hlo/text/literal_text.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"
#include "hlo/text/append.h"
#include "hlo/text/float_text.h"
#include "hlo/text/scanner.h"
#include "hlo/text/shape_reader.h"
#include "hlo/text/text_buffer.h"

namespace hlopipe::text_internal {
namespace {

// Whether an array has no elements, but too many rows to give each its braces.
// It is written as if elided: to XLA too that is its one possible value.
bool IsLongEmptyArray(Dims dims) {
  constexpr int64_t kMostEmptyRows = 64;
  const size_t zero = absl::c_find(dims, 0) - dims.begin();
  return zero < dims.size() &&
         CheckedElementCount(dims.first(zero)) > kMostEmptyRows;
}

bool EatElision(Scanner& scanner) {
  const char* const start = scanner.Mark();
  if (scanner.Eat('{') && scanner.Eat("...")) {
    scanner.Expect('}');
    return true;
  }
  scanner.Seek(start);
  return false;
}

uint64_t ReadInteger(Scanner& scanner, ElementType type) {
  const char* const start = scanner.Mark();
  const bool negative = scanner.EatAdjacent('-');
  const uint64_t magnitude = scanner.Digits();
  const int bits = BitWidth(type) - (IsSigned(type) ? 1 : 0);
  const uint64_t largest = bits == 0 ? 0 : ~uint64_t{0} >> (64 - bits);
  uint64_t limit = largest;
  if (negative) limit = IsSigned(type) ? largest + 1 : 0;
  // XLA lets a u64 be written as the s64 of the same bits.
  if (negative && type == ElementType::kU64) limit = uint64_t{1} << 63;
  if (magnitude > limit) {
    scanner.Refuse(start, negative ? "-" : "", magnitude,
                   " is out of the range of ", type);
  }
  if (IsWordPart(scanner.Adjacent()))
    scanner.Refuse(start, "expected an integer, since the type is ", type);
  return negative ? -magnitude : magnitude;
}

// Reads the nested lists of one array.
class ArrayReader {
 public:
  ArrayReader(Scanner& scanner, Shape shape, char* data)
      : scanner_(scanner),
        shape_(shape),
        type_(shape.type()),
        width_(ByteWidth(ComponentType(type_))),
        next_(data) {}

  void Read(int64_t dimension) {
    if (dimension == shape_.rank()) return ReadElement();
    const int64_t size = shape_.dim(dimension);
    scanner_.Expect('{');
    for (int64_t i = 0; i < size && scanner_.ok(); ++i) {
      if (scanner_.Peek() == '}')
        return RefuseCount(dimension, absl::StrCat(i));
      Read(dimension + 1);
      scanner_.Eat(',');
      scanner_.ReportProgress();
    }
    if (scanner_.Peek() == ')' || scanner_.AtEnd()) scanner_.Expected("'}'");
    if (!scanner_.Eat('}')) RefuseCount(dimension, "more");
  }

 private:
  void RefuseCount(int64_t dimension, std::string_view found) {
    scanner_.Refuse(scanner_.Mark(), "dimension ", dimension, " of ", shape_,
                    " has ", shape_.dim(dimension), " elements, found ", found);
  }

  void ReadElement() {
    if (IsFloat(type_)) return Store(ReadFloat(scanner_, type_));
    if (IsInteger(type_)) return Store(ReadInteger(scanner_, type_));
    if (type_ == ElementType::kPred) {
      const bool value =
          IsDigit(scanner_.Peek()) ? scanner_.Int() != 0 : scanner_.Bool();
      return Store(value ? 1 : 0);
    }
    scanner_.Expect('(');
    Store(ReadFloat(scanner_, ComponentType(type_)));
    scanner_.Expect(',');
    Store(ReadFloat(scanner_, ComponentType(type_)));
    scanner_.Expect(')');
  }

  void Store(uint64_t bits) {
    std::memcpy(next_, &bits, width_);
    next_ += width_;
  }

  Scanner& scanner_;
  const Shape shape_;
  const ElementType type_;
  const size_t width_;
  char* next_;
};

Literal ReadArray(Scanner& scanner, Shape shape) {
  const char* const start = scanner.Mark();
  if (!shape.is_array() || absl::c_count(shape.dims(), kUnboundedSize) > 0) {
    scanner.Refuse(start, "there are no literals of shape ", shape);
  } else if (EatElision(scanner)) {
    if (shape.is_empty_array())
      return Literal::Uninitialized(shape.type(), shape.dims());
    scanner.Refuse(start, "only a whole constant can be elided");
  } else if (shape.element_count() > std::ssize(scanner.rest())) {
    // Memory is spent only on elements that can be there.
    scanner.Refuse(start, "the input ends before the ", shape.element_count(),
                   " elements of ", shape);
  }
  if (!scanner.ok()) return {};
  Literal literal = Literal::Uninitialized(shape.type(), shape.dims());
  ArrayReader(scanner, shape, literal.mutable_data()).Read(0);
  return scanner.ok() ? literal : Literal();
}

Literal ReadValue(Scanner& scanner, Shape shape) {
  if (shape.is_token()) {
    scanner.EatWord("token");
    return Literal::Token();
  }
  if (!shape.is_tuple()) return ReadArray(scanner, shape);
  std::vector<Literal> elements;
  scanner.Expect('(');
  for (Shape element : shape.elements()) {
    if (!elements.empty()) scanner.Expect(',');
    elements.push_back(ReadValue(scanner, element));
  }
  scanner.Expect(')');
  return Literal::Tuple(std::move(elements));
}

Literal ReadTyped(Scanner& scanner, ShapeReader& shapes, int depth) {
  if (scanner.Peek() != '(') {
    const Shape shape = shapes.ReadBeforeElements();
    return scanner.ok() ? ReadValue(scanner, shape) : Literal();
  }
  if (depth == kMaxTupleDepth) {
    scanner.Refuse(scanner.Mark(), "a literal is nested at most ",
                   kMaxTupleDepth, " deep");
  }
  std::vector<Literal> elements;
  scanner.List('(', ')', [&] {
    elements.push_back(ReadTyped(scanner, shapes, depth + 1));
  });
  return Literal::Tuple(std::move(elements));
}

// Writes the nested lists of one array.
class ArrayWriter {
 public:
  ArrayWriter(const Literal& literal, TextBuffer& buffer)
      : literal_(literal),
        buffer_(buffer),
        out_(buffer.text()),
        type_(ComponentType(literal.type())),
        width_(ByteWidth(type_)) {
    // Finding the digits of a narrow float is slow, and there are few of them.
    constexpr int64_t kCountThatRepaysATable = 1024;
    if (IsFloat(type_) && width_ <= 2 &&
        literal.element_count() >= kCountThatRepaysATable << (2 * width_))
      known_floats_.resize(size_t{1} << (8 * width_));
  }

  void Write(int64_t dimension) {
    if (dimension == literal_.rank()) return WriteElement();
    const int64_t size = literal_.dims()[dimension];
    const bool spaced = literal_.rank() > 1 && size > 0;
    out_ += spaced ? "{ " : "{";
    for (int64_t i = 0; i < size && buffer_.Drain(); ++i) {
      if (i > 0) out_ += ", ";
      Write(dimension + 1);
    }
    out_ += spaced ? " }" : "}";
  }

 private:
  void WriteElement() {
    const int64_t i = literal_.is_splat() ? 0 : next_++;
    if (IsComplex(literal_.type())) {
      out_ += '(';
      WriteFloat(2 * i);
      out_ += ", ";
      WriteFloat(2 * i + 1);
      out_ += ')';
    } else if (IsFloat(type_)) {
      WriteFloat(i);
    } else if (type_ == ElementType::kPred && literal_.rank() == 0) {
      out_ += literal_.GetInt() != 0 ? "true" : "false";
    } else if (type_ == ElementType::kU64) {
      absl::StrAppend(&out_, literal_.stored<uint64_t>()[i]);
    } else {
      AppendInt(literal_.GetInt(i), out_);
    }
  }

  void WriteFloat(int64_t i) {
    uint64_t bits = 0;
    std::memcpy(&bits, literal_.bytes().data() + i * width_, width_);
    if (known_floats_.empty()) return AppendFloat(type_, bits, out_);
    std::string& digits = known_floats_[bits];
    if (digits.empty()) AppendFloat(type_, bits, digits);
    out_ += digits;
  }

  const Literal& literal_;
  TextBuffer& buffer_;
  std::string& out_;
  const ElementType type_;
  const int64_t width_;
  int64_t next_ = 0;
  std::vector<std::string> known_floats_;
};

void AppendTuple(const Literal& tuple, std::string& out,
                 absl::FunctionRef<void(const Literal&)> append_element) {
  out += "( ";
  AppendList(tuple.elements(), ", ", out, append_element);
  out += " )";
}

}  // namespace

std::optional<Literal> ReadElements(Scanner& scanner, Shape shape) {
  const bool has_value = IsLongEmptyArray(shape.dims()) && !shape.is_dynamic();
  if (!has_value && EatElision(scanner)) return std::nullopt;
  return ReadValue(scanner, shape);
}

Literal ReadTypedLiteral(Scanner& scanner, ShapeReader& shapes) {
  return ReadTyped(scanner, shapes, 0);
}

void AppendElements(const Literal& literal, TextBuffer& buffer) {
  if (literal.is_tuple()) {
    AppendTuple(literal, buffer.text(), [&](const Literal& element) {
      AppendElements(element, buffer);
    });
  } else if (IsLongEmptyArray(literal.dims())) {
    buffer.text() += kElidedElements;
  } else if (IsArrayType(literal.type())) {
    ArrayWriter(literal, buffer).Write(0);
  } else {
    buffer.text() += Name(literal.type());
  }
}

void AppendTypedLiteral(const Literal& literal, bool with_layouts,
                        TextBuffer& buffer) {
  std::string& out = buffer.text();
  if (literal.is_tuple()) {
    return AppendTuple(literal, out, [&](const Literal& element) {
      AppendTypedLiteral(element, with_layouts, buffer);
    });
  }
  out += Name(literal.type());
  AppendInts(literal.dims(), out, "[]");
  if (with_layouts && literal.rank() > 0) {
    DimVector row_major = Sequence(literal.rank());
    absl::c_reverse(row_major);
    AppendInts(row_major, out);
  }
  out += ' ';
  AppendElements(literal, buffer);
}

}  // namespace hlopipe::text_internal
