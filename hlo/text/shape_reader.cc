#include "hlo/text/shape_reader.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "hlo/base/errors.h"
#include "hlo/base/suggest.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/layout_details.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/shape.h"
#include "hlo/text/record_text.h"

namespace hlopipe::text_internal {

bool ShapeReader::AtShape() {
  const std::string_view word = scanner_.PeekWord();
  if (word.empty()) return scanner_.Peek() == '(';
  const char after = scanner_.PeekAfter(word);
  return after == '[' || (after == '(' && word == "b");
}

Shape ShapeReader::Read(int depth) {
  if (scanner_.Peek() == '(') return ReadList('(', ')', depth);
  return scanner_.rest().starts_with("b(") ? ReadBuffer() : ReadCachedArray();
}

Shape ShapeReader::ReadList(char open, char close, int depth) {
  const char* const start = scanner_.Mark();
  if (depth == kMaxTupleDepth) {
    scanner_.Fail(
        start, ResourceExhausted("tuples are nested deeper than the limit of ",
                                 kMaxTupleDepth));
  }
  absl::InlinedVector<Shape, 16> elements;
  scanner_.List(open, close, [&] { elements.push_back(Read(depth + 1)); });
  if (!scanner_.ok()) return {};
  return Validated(start, Shape::Tuple(context_, elements));
}

Shape ShapeReader::ReadBuffer() {
  scanner_.Expect("b(");
  const Shape array = ReadArray(/*layout_may_stand_apart=*/true);
  scanner_.Expect(')');
  return scanner_.ok() ? Shape::Buffer(array) : Shape();
}

Shape ShapeReader::ReadCachedArray() {
  const std::string_view rest = scanner_.rest();
  size_t size = rest.find(']') + 1;
  const bool has_layout = size + 1 < rest.size() && rest[size] == '{' &&
                          (IsDigit(rest[size + 1]) || rest[size + 1] == ':');
  if (has_layout) size = rest.find('}', size) + 1;
  const Shape array = arrays_.Get(scanner_, rest.substr(0, size), [&] {
    return ReadArray(/*layout_may_stand_apart=*/false);
  });
  return scanner_.Peek() == '{' && !has_layout && AtLayout() ? ReadLayout(array)
                                                             : array;
}

Shape ShapeReader::ReadBeforeElements() {
  return ReadArray(/*layout_may_stand_apart=*/false);
}

ElementType ShapeReader::ReadElementType() {
  const std::string_view name = scanner_.Word("a shape");
  const std::optional<ElementType> type = ElementTypeNamed(name);
  if (type) return *type;
  if (scanner_.Peek() != '[') {
    scanner_.Seek(name.data());
    scanner_.Expected("a shape");
    return ElementType::kInvalid;
  }
  std::vector<std::string_view> names;
  for (const ElementTypeInfo& info : kElementTypes) names.push_back(info.name);
  scanner_.Refuse(name.data(), "unknown element type '", name, "'",
                  DidYouMean(name, names));
  return ElementType::kInvalid;
}

Shape ShapeReader::ReadArray(bool layout_may_stand_apart) {
  const char* const start = scanner_.Mark();
  const ElementType type = ReadElementType();
  DimVector dims;
  uint64_t dynamic_mask = 0;
  scanner_.List('[', ']', [&] {
    if (dims.size() == kMaxRank) {
      return scanner_.Fail(
          start,
          ResourceExhausted("the rank is above the limit of ", kMaxRank));
    }
    if (scanner_.Eat('?')) return dims.push_back(kUnboundedSize);
    if (scanner_.Eat("<=")) dynamic_mask |= uint64_t{1} << dims.size();
    if (scanner_.Peek() == '-')
      scanner_.Refuse(scanner_.Mark(), "a dimension has no negative size");
    dims.push_back(scanner_.Int());
  });
  if (!scanner_.ok()) return {};
  const Shape array =
      Validated(start, Shape::Array(context_, type, dims, {}, dynamic_mask));
  const bool may_have_layout =
      layout_may_stand_apart || scanner_.Adjacent() == '{';
  return may_have_layout && AtLayout() ? ReadLayout(array) : array;
}

// The other thing that may follow a shape is the body of a computation.
bool ShapeReader::AtLayout() {
  if (scanner_.Peek() != '{') return false;
  const char first = scanner_.PeekAfter(scanner_.rest().substr(0, 1));
  return IsDigit(first) || first == ':' || first == '}' || first == '-';
}

Shape ShapeReader::ReadLayout(Shape array) {
  const char* const start = scanner_.Mark();
  scanner_.Expect('{');
  DimVector order;
  while (scanner_.Peek() != ':' && scanner_.Peek() != '}') {
    order.push_back(scanner_.Int());
    if (!scanner_.Eat(',')) break;
  }
  LayoutDetails details;
  if (scanner_.Eat(':')) ReadText(scanner_, details);
  scanner_.Expect('}');
  if (!scanner_.ok()) return {};
  if (order.size() != array.rank() || !IsPermutation(order)) {
    scanner_.Refuse(start, "the layout of ", array, " must name each of its ",
                    array.rank(), " dimensions once");
    return {};
  }
  return array.WithLayout({order, &details});
}

Shape ShapeReader::Validated(const char* start, Shape shape) {
  scanner_.Fail(start, shape.Validate());
  return scanner_.ok() ? shape : Shape();
}

}  // namespace hlopipe::text_internal
