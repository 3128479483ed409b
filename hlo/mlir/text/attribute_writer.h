// Prints all of MLIR text but its ops: types, attributes and locations.

#ifndef HLOPIPE_HLO_MLIR_TEXT_ATTRIBUTE_WRITER_H_
#define HLOPIPE_HLO_MLIR_TEXT_ATTRIBUTE_WRITER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/text/format.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::text_internal {

class AttributeWriter {
 public:
  explicit AttributeWriter(std::string& out) : out_(out) {}

  // Calls `write` for each of `items`, with commas between them.
  template <typename Items, typename Write>
  void List(const Items& items, Write write) {
    bool is_first = true;
    for (const auto& item : items) {
      if (!is_first) out_ += ", ";
      is_first = false;
      write(item);
    }
  }

  // --- attribute_writer.cc

  void WriteType(const Type* type);
  void WriteTypes(absl::Span<const Type* const> types);
  void WriteSignature(absl::Span<const Type* const> inputs,
                      absl::Span<const Type* const> results);
  void WriteAttribute(const Attribute* attribute);
  void WriteDictionary(NamedAttributes fields);
  void WriteString(std::string_view text);
  void WriteSymbol(std::string_view name);
  // `[1, ?]`
  void WriteIntegers(Dims values, ElementType type = ElementType::kS64);

  // Writes `loc(#loc1)`, and remembers what that alias stands for.
  void WriteLocationAlias(Location location);
  // A line for each alias so far.
  const std::string& alias_definitions() const { return alias_definitions_; }

  // --- dialect_writer.cc

  // False, perhaps after writing some of it, if the step cannot say `value`.
  // Null stands for zero or an empty list.
  bool WriteValue(const Step& step, const Attribute* value);

 private:
  void WriteNewType(const Type* type);
  void WriteShapedType(const Type* type);
  void WriteQuantizedType(const Type* type);
  void WriteNumber(const Attribute* number);
  void WriteSize(int64_t size);
  // `write_inner` is for the locations within it.
  template <typename WriteInner>
  void WriteLocation(Location location, WriteInner write_inner);
  void WriteWholeLocation(Location location);
  uint32_t AliasOf(Location location);

  void WriteDialectAttribute(const Attribute* attribute);
  void WriteFormatted(const AttributeFormat& format,
                      const Attribute* attribute);
  void WriteFields(Steps steps, const Attribute* attribute);
  void WriteConvLayouts(const Attribute* attribute);
  void WriteDimensionSharding(const Attribute* attribute);
  bool WriteItem(const Step& step, const Attribute* value);
  void WriteFactors(Spelling spelling, Dims values);

  std::string& out_;
  std::vector<std::string> type_texts_;  // By id; empty if not yet made.
  std::vector<uint32_t> aliases_;  // By a location's id; 0 if it has none.
  uint32_t num_aliases_ = 0;
  std::string alias_definitions_;
};

// For messages, so a very long one is cut.
std::string TypeText(const Type* type);

}  // namespace hlopipe::mir::text_internal

#endif  // HLOPIPE_HLO_MLIR_TEXT_ATTRIBUTE_WRITER_H_
