// How the dialects encode their own attributes, as tables: a code, and then an
// enumeration's case or the fields of a record.

#ifndef HLOPIPE_HLO_MLIR_BYTECODE_RECORDS_H_
#define HLOPIPE_HLO_MLIR_BYTECODE_RECORDS_H_

#include <cstdint>
#include <string_view>

#include "absl/types/span.h"
#include "hlo/mlir/bytecode/container.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::bytecode {

enum class Encoding : uint8_t {
  kInteger,
  kOptionalInteger,  // With a flag that says whether it is there.
  kIntegers,
  kReduction,  // Shardy's sum, max or min, which a tree has as an i32.
  kBool,
  kBoolAsNumber,
  kDouble,
  kString,
  kType,
  kAttribute,
  kOptionalAttribute,  // With a flag that says whether it is there.
  kAttributeIfBool,    // After a kBool that says so.
  kAttributeIfNumber,  // After a kBoolAsNumber that says so.
  kAttributes,         // A list of them.
  kArrayAttribute,     // One that is a list.
  kMeshOrName,
};

struct Field {
  std::string_view name;
  Encoding encoding;
  // What an attribute, or each in a list, must be: a record of this name, or a
  // "string" or "dense" constant.
  std::string_view content;
  // As in text, a tree lacks such a field if it is zero or empty.
  bool is_sparse = false;
};

struct Record {
  std::string_view name;  // As in a tree. Empty if the code is unused.
  absl::Span<const Field> fields;
  absl::Span<const std::string_view> cases;  // Of an enumeration, by value.
};

// Null if there is none. VHLO's records are named as StableHLO's.
const Record* FindRecord(Dialect dialect, uint64_t code);
const Record* FindStablehloRecord(std::string_view name);

// Whether a tree has `field` when it has `value`, which may be null.
bool IsShown(const Field& field, const Attribute* value);

}  // namespace hlopipe::mir::bytecode

#endif  // HLOPIPE_HLO_MLIR_BYTECODE_RECORDS_H_
