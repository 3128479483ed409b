// The rows from which format.h's formats are made.

#ifndef HLOPIPE_HLO_MLIR_TEXT_SYNTAX_TABLE_H_
#define HLOPIPE_HLO_MLIR_TEXT_SYNTAX_TABLE_H_

#include <string_view>

#include "absl/types/span.h"
#include "hlo/mlir/text/format.h"

namespace hlopipe::mir::text_internal {

// Lists are words with spaces between them. A row holds for each of its names
// in each of its dialects.
struct OpRow {
  std::string_view dialects;
  std::string_view names;
  std::string_view format;      // Empty if there is only the generic syntax.
  std::string_view properties;  // For that case.
};

struct AttributeRow {
  std::string_view dialects;
  std::string_view names;
  std::string_view format;
  Fields fields = Fields::kInOrder;
  // If not empty, the row is a second way to write this attribute, which only
  // other formats use.
  std::string_view stands_for;
};

absl::Span<const OpRow> OpRows();
absl::Span<const AttributeRow> AttributeRows();

}  // namespace hlopipe::mir::text_internal

#endif  // HLOPIPE_HLO_MLIR_TEXT_SYNTAX_TABLE_H_
