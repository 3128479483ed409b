#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "hlo/base/errors.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/layout_details.h"
#include "hlo/ir/limits.h"
#include "hlo/text/record_text.h"
#include "hlo/text/scanner.h"

namespace hlopipe::text_internal {
namespace {

void SkipLevelTypes(Scanner& scanner) {
  static constexpr std::string_view kLevels[] = {"D", "C", "S", "H"};
  scanner.List('(', ')', [&] {
    scanner.Enum(kLevels);
    scanner.Eat('+');
    scanner.Eat('~');
  });
}

void ReadTiles(Scanner& scanner, LayoutDetails& details) {
  do {
    std::vector<int64_t>& tile = details.tiles.emplace_back();
    scanner.List('(', ')', [&] {
      tile.push_back(scanner.Eat('*') ? LayoutDetails::kCombinedDimension
                                      : scanner.Int(0));
    });
  } while (scanner.Peek() == '(');
}

void ReadSplits(Scanner& scanner, LayoutDetails& details) {
  do {
    scanner.Expect('(');
    const int64_t dimension = scanner.Int(0, kMaxRank - 1);
    details.splits.push_back({dimension, scanner.Ints(':', ')', 0)});
  } while (scanner.Peek() == '(');
}

int64_t ReadNumber(Scanner& scanner) {
  scanner.Expect('(');
  const int64_t number = scanner.Int(0);
  scanner.Expect(')');
  return number;
}

ElementType ReadIntegerType(Scanner& scanner) {
  scanner.Expect('(');
  const ElementType type =
      ElementTypeNamed(scanner.PeekWord()).value_or(ElementType::kInvalid);
  if (!IsInteger(type)) scanner.Expected("an integer type");
  scanner.Word("an integer type");
  scanner.Expect(')');
  return type;
}

}  // namespace

void ReadText(Scanner& scanner, LayoutDetails& details) {
  if (scanner.EatWord("D")) SkipLevelTypes(scanner);
  if (scanner.EatWord("T")) ReadTiles(scanner, details);
  if (scanner.EatWord("L"))
    details.tail_padding_alignment = std::max<int64_t>(ReadNumber(scanner), 1);
  if (scanner.Eat('#')) details.index_type = ReadIntegerType(scanner);
  if (scanner.Eat('*')) details.pointer_type = ReadIntegerType(scanner);
  if (scanner.EatWord("E")) details.element_size_in_bits = ReadNumber(scanner);
  if (scanner.EatWord("S")) details.memory_space = ReadNumber(scanner);
  if (scanner.EatWord("SC")) ReadSplits(scanner, details);
  if (scanner.PeekWord() == "P") {
    scanner.Fail(scanner.Mark(),
                 Unimplemented("physical shapes belong to sparse arrays, which "
                               "neither XLA nor hlopipe supports"));
  }
  if (scanner.EatWord("M"))
    details.dynamic_shape_metadata_prefix_bytes = ReadNumber(scanner);
}

}  // namespace hlopipe::text_internal
