// The value of a field as text. There is a case for each FieldKind, and none
// for any opcode. Callees are not among an instruction's properties, and are
// left to the callers.

#ifndef HLOPIPE_HLO_TEXT_FIELD_TEXT_H_
#define HLOPIPE_HLO_TEXT_FIELD_TEXT_H_

#include <string>
#include <string_view>

#include "hlo/ir/context.h"
#include "hlo/ir/field.h"
#include "hlo/ir/properties.h"
#include "hlo/ir/shape.h"
#include "hlo/text/scanner.h"
#include "hlo/text/shape_reader.h"
#include "hlo/text/text_buffer.h"

namespace hlopipe::text_internal {

class FieldReader {
 public:
  FieldReader(Scanner& scanner, ShapeReader& shapes, Context& context)
      : scanner_(scanner), shapes_(shapes), context_(context) {}

  void Read(Field field, PropertiesBuilder& properties);

 private:
  DimVector ReadEnums(const FieldInfo& info);
  DimVector ReadPairs();
  std::string_view ReadString(Field field);

  Scanner& scanner_;
  ShapeReader& shapes_;
  Context& context_;
  std::string scratch_;
};

void AppendField(Field field, Properties properties, TextBuffer& buffer);

}  // namespace hlopipe::text_internal

#endif  // HLOPIPE_HLO_TEXT_FIELD_TEXT_H_
